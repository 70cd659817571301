// The tables about the selected kernel.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { codeColumn, countColumn, textColumn } from "../../components/columns";
import { type Column, Table } from "../../components/Table";
import { Answered, Badge, Empty } from "../../components/text";
import { decimal, duration } from "../../format";
import type { KernelDetails, LaunchField, StackFrame, TunedConfig } from "../../host/types";
import { useApp, useQuery } from "../../state/app";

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
  const reply = useQuery(({ builds: { kernel } }) => kernel.value && { kind: "kernel_details", kernel: kernel.value });
  const rows = useMemo(() => (reply.value ? rowsOf(reply.value) : []), [reply.value]);
  return (
    <Answered reply={reply}>
      {() => (rows.length > 0 ? <Table {...table} rows={rows} /> : <Empty>{lack}</Empty>)}
    </Answered>
  );
}

const pairColumns = (name: string): Column<string[]>[] => [
  textColumn(name, 300, (row) => row[0] ?? ""),
  codeColumn("Value", (row) => row[1] ?? ""),
];

export function MetadataPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label="Metadata"
      filter={filter}
      rowsOf={(it) => it.metadata}
      columns={pairColumns("Setting")}
      lack="No metadata was recorded."
    />
  );
}

function spread({ distinct, values, range }: LaunchField): string {
  if (distinct === 1) return values[0]?.[0] ?? "";
  if (range && distinct > values.length) return range.join(" to ");
  const counts = values.map(([value, count]) => `${value ?? "absent"} ×${decimal(count)}`);
  return [...counts, ...(distinct > values.length ? ["…"] : [])].join(",  ");
}

const FIELD_COLUMNS: Column<LaunchField>[] = [
  {
    ...textColumn<LaunchField>("Field", 300, (row) => row.path),
    render: ({ path, distinct }) => (
      <span class={distinct > 1 ? "ellipsis" : "ellipsis muted"} title={path}>
        {path.replace(/^extracted_args\./, "")}
      </span>
    ),
  },
  textColumn("Result", 72, (row) => (row.distinct > 1 ? "varies" : "same")),
  countColumn("Distinct", (row) => row.distinct),
  codeColumn("Values, with their numbers of launches", spread),
];

export function LaunchDiffPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label="Launch diff"
      filter={filter}
      rowsOf={(it) => it.launch_fields}
      columns={FIELD_COLUMNS}
      lack="No launch of this kernel was recorded."
    />
  );
}

type Trial = TunedConfig & { key: string; cost: string | null };

const TRIAL_COLUMNS: Column<Trial>[] = [
  textColumn("Key", 320, (row) => row.key),
  textColumn("Tuning took", 100, (row) => row.cost),
  { heading: "Kernel", width: 64, value: (row) => (row.compilation === null ? null : row.compilation + 1) },
  { heading: "Median ms", width: 96, value: (row) => row.median_ms, render: (row) => decimal(row.median_ms ?? 0, 4) },
  {
    heading: "Result",
    width: 80,
    value: (row) => (row.is_winner ? "winner" : ""),
    render: (row) => row.is_winner && <Badge>winner</Badge>,
  },
  codeColumn("Configuration", (row) => row.config),
];

export function TuningPanel({ filter }: Filtered): JSX.Element {
  const { builds } = useApp();
  const trials = ({ tunings }: KernelDetails) =>
    tunings.flatMap(({ key, configs, duration_ms, is_cached }, at) => {
      const cost = is_cached ? "cached" : duration_ms === null ? null : duration(duration_ms * 1e3);
      return configs.map((config) => ({ ...config, key: key ?? `Tuning ${at + 1}`, cost }));
    });
  return (
    <DetailsTable
      label="Autotuning"
      filter={filter}
      rowsOf={trials}
      columns={TRIAL_COLUMNS}
      lack="No autotuning of this kernel was recorded."
      onSelect={(row) => row.compilation !== null && builds.show(builds.info.value?.name ?? "", row.compilation)}
    />
  );
}

function analyses({ loop_schedules, buffer_operations, procedure_checks }: KernelDetails): string[][] {
  const loops = loop_schedules.flatMap(({ prologue, loop_body, epilogue }, at) =>
    Object.entries({ prologue, body: loop_body, epilogue }).flatMap(([part, lines]) =>
      lines.map((line) => [`Loop ${at + 1}, ${part}`, line]),
    ),
  );
  const buffers = Object.entries(buffer_operations ?? {}).map(([key, value]) => [
    `Buffer operations: ${key.replaceAll("_", " ")}`,
    String(value),
  ]);
  return [...loops, ...buffers, ...procedure_checks.map(([path, value]) => [`Check ${path}`, value])];
}

export function AnalysesPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label="IR analyses"
      filter={filter}
      rowsOf={analyses}
      columns={pairColumns("Analysis")}
      lack="This kernel has no loop with loads or dots, and no AMDGCN."
    />
  );
}

const FRAME_COLUMNS: Column<StackFrame>[] = [
  textColumn("Function", 160, (row) => row.name),
  textColumn("Place", 480, (row) => `${row.file}:${row.line}`),
  codeColumn("Line", (row) => row.loc),
];

export function StackPanel({ filter }: Filtered): JSX.Element {
  return (
    <DetailsTable
      label="Stack"
      filter={filter}
      rowsOf={(it) => it.stack}
      columns={FRAME_COLUMNS}
      lack="No stack was recorded for this compilation."
    />
  );
}
