import type { JSX } from "preact";
import { countColumn, shareColumn, textColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered } from "../../components/text";
import { decimal } from "../../format";
import type { CorePipes, FunctionPipes, PipeUse } from "../../host/types";
import { useQuery } from "../../state/app";
import { t } from "../../words/translate";

interface PipeRow extends PipeUse {
  core: CorePipes;
}

/** An instruction takes a few nanoseconds. */
const micros = (time: number) => decimal(time, 3);

function waitsOf({ waited_us }: PipeRow): string {
  return Object.entries(waited_us)
    .map(([source, time]) => `${source} ${micros(time)}`)
    .join(", ");
}

const TRACE_COLUMNS: Column<PipeRow>[] = [
  textColumn(t`Core`, 170, (row) => row.core.name),
  textColumn(t`Pipe`, 130, (row) => (row.name === row.core.busiest ? t`${row.name}, busiest` : row.name)),
  countColumn(t`Instructions`, (row) => row.instructions),
  { heading: t`Busy µs`, width: 90, value: (row) => row.busy_us, render: (row) => micros(row.busy_us) },
  shareColumn(t`Busy`, (row) => row.busy_share, t`Of the time from the core's first instruction to its last`),
  { ...textColumn(t`Waits for, µs`, 240, waitsOf), grows: true },
];

function counterColumns(functions: FunctionPipes[]): Column<FunctionPipes>[] {
  const pipes = [...new Set(functions.flatMap((row) => Object.keys(row.busy_share ?? {})))];
  const counters = pipes.length > 0 ? [] : Object.keys(functions[0]?.counters ?? {});
  return [
    textColumn(t`Function`, 190, (row) => row.name),
    countColumn(t`Slices`, (row) => row.slices),
    { ...countColumn<FunctionPipes>(t`Cycles`, (row) => row.total_cycles), width: 110 },
    textColumn(t`Busiest`, 80, (row) => row.busiest),
    ...pipes.map((pipe) =>
      shareColumn<FunctionPipes>(
        pipe,
        (row) => row.busy_share?.[pipe] ?? null,
        t`The share of the cycles in which this pipe worked`,
      ),
    ),
    ...counters.map((counter) =>
      countColumn<FunctionPipes>(counter, (row) => row.counters[counter] ?? null, t`The sum of this counter`),
    ),
  ];
}

export function PipesPanel({ filter }: { filter: string }): JSX.Element {
  return (
    <Answered reply={useQuery((app) => app.onRun({ kind: "pipes" }))}>
      {({ cores, functions }) => {
        if (cores.length === 0)
          return <Table label={t`Pipes`} rows={functions} columns={counterColumns(functions)} filter={filter} />;
        const rows = cores.flatMap((core) => core.pipes.map((pipe) => ({ ...pipe, core })));
        return <Table label={t`Pipes`} rows={rows} columns={TRACE_COLUMNS} filter={filter} />;
      }}
    </Answered>
  );
}
