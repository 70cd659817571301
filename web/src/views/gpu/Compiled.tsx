// The way from a kernel in a profiler's trace to its compilation.
import type { JSX } from "preact";
import { countColumn, textColumn, timeColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Empty, type Fact, Facts } from "../../components/text";
import { counted, decimal, duration, MICROSECONDS } from "../../format";
import type { Candidate, CompiledLaunches } from "../../host/types";
import { useApp } from "../../state/app";
import { useGpuTime } from "../../state/per-run";
import { t, translated } from "../../words/translate";
import { highlightOfRow } from "./columns";

const MAX_IN_DETAILS = 4;

function Candidates({ row }: { row: CompiledLaunches }): JSX.Element {
  const { builds } = useApp();
  if (row.candidates.length === 0)
    return <span class="muted">{t`None: another ${row.differs_in.map(translated).join(", ")}`}</span>;
  const link = ({ build, compilation, hash, agrees_in }: Candidate) => (
    <button
      key={`${build}/${compilation}`}
      type="button"
      class="link"
      title={t`In ${build}. It has the same ${["name", ...agrees_in].map(translated).join(", ")}`}
      onClick={(event) => {
        event.stopPropagation();
        builds.open(build, compilation);
      }}
    >
      {hash?.slice(0, 8) ?? `#${compilation + 1}`}
    </button>
  );
  return (
    <span class="candidates">
      {row.candidates.length > 1 && t`One of ${row.candidates.length}:`}
      {row.candidates.map(link)}
    </span>
  );
}

function rateColumn(heading: string, rate: (row: CompiledLaunches) => number | null): Column<CompiledLaunches> {
  const hint = t`What a launch asks for, over its mean time. Masked and cached elements count`;
  return { heading, hint, width: 76, value: rate, render: (row) => decimal(rate(row) ?? 0, 2) };
}

const COLUMNS: Column<CompiledLaunches>[] = [
  textColumn(t`Kernel`, 170, (row) => row.name),
  textColumn(t`Grid`, 96, (row) => row.grid?.join("×") ?? null),
  countColumn(t`Count`, (row) => row.count),
  timeColumn(t`Mean`, MICROSECONDS, (row) => row.mean_us),
  rateColumn("GB/s", (row) => row.gigabytes_per_second),
  rateColumn("TFLOP/s", (row) => row.teraflops),
  {
    heading: t`Compilation`,
    width: 220,
    grows: true,
    value: (row) => row.candidates.map(({ hash, compilation }) => hash ?? compilation + 1).join(" "),
    render: (row) => <Candidates row={row} />,
  },
];

export function CompiledPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const light = (row: CompiledLaunches) => app.light(highlightOfRow(row));
  return (
    <Answered reply={useGpuTime()}>
      {({ compiled }) =>
        compiled.length === 0 ? (
          <Empty>{t`No open build has a kernel of this trace.`}</Empty>
        ) : (
          <Table label={t`Compiled kernels`} rows={compiled} columns={COLUMNS} filter={filter} onSelect={light} />
        )
      }
    </Answered>
  );
}

function CompiledFacts({ label }: { label: string }): JSX.Element {
  const rows = useGpuTime().value?.compiled.filter((row) => row.label === label || row.name === label) ?? [];
  const facts = (row: CompiledLaunches): Fact[] => [
    [t`Compilation`, <Candidates row={row} />],
    [t`Mean`, duration(row.mean_us)],
    ["GB/s", row.gigabytes_per_second !== null && decimal(row.gigabytes_per_second, 2)],
    ["TFLOP/s", row.teraflops !== null && decimal(row.teraflops, 2)],
  ];
  const title = ({ count, grid }: CompiledLaunches) =>
    `${counted(count, "time")}${grid ? t` with the grid ${grid.join("×")}` : ""}`;
  return (
    <>
      {rows.slice(0, MAX_IN_DETAILS).map((row, at) => (
        <Facts key={at} title={title(row)} facts={facts(row)} />
      ))}
    </>
  );
}

/** For the details of a slice or of a function. */
export function CompiledAs({ label }: { label: string }): JSX.Element | null {
  const app = useApp();
  const hasBuilds = (app.catalog.value.value?.builds.length ?? 0) > 0;
  return hasBuilds && app.entry.value?.has_gpu_events ? <CompiledFacts label={label} /> : null;
}
