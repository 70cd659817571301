// The tables about the selected kernel.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { codeColumn, countColumn, textColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Badge, Empty } from "../../components/text";
import { decimal, duration } from "../../format";
import type { KernelDetails, LaunchField, StackFrame, TunedConfig } from "../../host/types";
import { useApp } from "../../state/app";
import { t, translated } from "../../words/translate";

interface Filtered {
  filter: string;
}

interface DetailsTableProps<Row> extends Filtered {
  label: string;
  rowsOf: (details: KernelDetails) => Row[];
  columns: Column<Row>[];
  lack: string;
  onSelect?: (row: Row) => void;
}

function DetailsTable<Row>({ rowsOf, lack, ...table }: DetailsTableProps<Row>): JSX.Element {
  const reply = useApp().builds.kernelDetails.value;
  const rows = useMemo(() => (reply.value ? rowsOf(reply.value) : []), [reply.value]);
  return (
    <Answered reply={reply}>
      {() => (rows.length > 0 ? <Table {...table} rows={rows} /> : <Empty>{lack}</Empty>)}
    </Answered>
  );
}

const pairColumns = (name: string): Column<string[]>[] => [
  textColumn(name, 300, (row) => row[0] ?? ""),
  codeColumn(t`Value`, (row) => row[1] ?? ""),
];

export function MetadataPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label={t`Metadata`}
      filter={filter}
      rowsOf={(it) => it.metadata}
      columns={pairColumns(t`Setting`)}
      lack={t`No metadata was recorded.`}
    />
  );
}

function spread({ distinct, values, range }: LaunchField): string {
  if (distinct === 1) return values[0]?.[0] ?? "";
  if (range && distinct > values.length) return t`${range[0]} to ${range[1]}`;
  const counts = values.map(([value, count]) => `${value ?? t`absent`} ×${decimal(count)}`);
  return [...counts, ...(distinct > values.length ? ["…"] : [])].join(",  ");
}

const FIELD_COLUMNS: Column<LaunchField>[] = [
  {
    ...textColumn<LaunchField>(t`Field`, 300, (row) => row.path),
    render: ({ path, distinct }) => (
      <span class={distinct > 1 ? "ellipsis" : "ellipsis muted"} title={path}>
        {path.replace(/^extracted_args\./, "")}
      </span>
    ),
  },
  textColumn(t`Result`, 72, (row) => (row.distinct > 1 ? t`varies` : t`same`)),
  countColumn(t`Distinct`, (row) => row.distinct),
  codeColumn(t`Values, with their numbers of launches`, spread),
];

export function LaunchDiffPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label={t`Launch diff`}
      filter={filter}
      rowsOf={(it) => it.launch_fields}
      columns={FIELD_COLUMNS}
      lack={t`No launch of this kernel was recorded.`}
    />
  );
}

type Trial = TunedConfig & { key: string; cost: string | null };

const TRIAL_COLUMNS: Column<Trial>[] = [
  textColumn(t`Key`, 320, (row) => row.key),
  textColumn(t`Tuning took`, 100, (row) => row.cost),
  { heading: t`Kernel`, width: 64, value: (row) => (row.compilation === null ? null : row.compilation + 1) },
  { heading: t`Median ms`, width: 96, value: (row) => row.median_ms, render: (row) => decimal(row.median_ms ?? 0, 4) },
  {
    heading: t`Result`,
    width: 80,
    value: (row) => (row.is_winner ? t`winner` : ""),
    render: (row) => row.is_winner && <Badge>{t`winner`}</Badge>,
  },
  codeColumn(t`Configuration`, (row) => row.config),
];

export function TuningPanel({ filter }: Filtered): JSX.Element {
  const { builds } = useApp();
  const trials = ({ tunings }: KernelDetails) =>
    tunings.flatMap(({ key, configs, duration_ms, is_cached }, at) => {
      const cost = is_cached ? t`cached` : duration_ms === null ? null : duration(duration_ms * 1e3);
      return configs.map((config) => ({ ...config, key: key ?? t`Tuning ${at + 1}`, cost }));
    });
  return (
    <DetailsTable
      label={t`Autotuning`}
      filter={filter}
      rowsOf={trials}
      columns={TRIAL_COLUMNS}
      lack={t`No autotuning of this kernel was recorded.`}
      onSelect={(row) => row.compilation !== null && builds.show(builds.info.value?.name ?? "", row.compilation)}
    />
  );
}

function analyses({ loop_schedules, buffer_operations, procedure_checks }: KernelDetails): string[][] {
  const loops = loop_schedules.flatMap(({ prologue, loop_body, epilogue }, at) =>
    Object.entries({ prologue, body: loop_body, epilogue }).flatMap(([part, lines]) =>
      lines.map((line) => [t`Loop ${at + 1}, ${translated(part)}`, line]),
    ),
  );
  const buffers = Object.entries(buffer_operations ?? {}).map(([key, value]) => [
    t`Buffer operations: ${key.replaceAll("_", " ")}`,
    String(value),
  ]);
  return [...loops, ...buffers, ...procedure_checks.map(([path, value]) => [t`Check ${path}`, value])];
}

export function AnalysesPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label={t`IR analyses`}
      filter={filter}
      rowsOf={analyses}
      columns={pairColumns(t`Analysis`)}
      lack={t`This kernel has no loop with loads or dots, and no AMDGCN.`}
    />
  );
}

const FRAME_COLUMNS: Column<StackFrame>[] = [
  textColumn(t`Function`, 160, (row) => row.name),
  textColumn(t`Place`, 480, (row) => `${row.file}:${row.line}`),
  codeColumn(t`Line`, (row) => row.loc),
];

export function StackPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label={t`Stack`}
      filter={filter}
      rowsOf={(it) => it.stack}
      columns={FRAME_COLUMNS}
      lack={t`No stack was recorded for this compilation.`}
    />
  );
}
