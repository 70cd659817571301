import type { Highlight } from "../../host/types";
import { ChartGantt, ListFilter } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { nameColumn, textColumn } from "../../components/columns";
import { Button, Select, Spacer, Tabs, TextBox, Toolbar } from "../../components/controls";
import { Panes } from "../../components/Splitter";
import { Table } from "../../components/Table";
import { Answered, Empty } from "../../components/text";
import { duration, percent } from "../../format";
import type { Change, NamedComparison as Comparison } from "../../host/types";
import { useApp, useArranged, useQuery } from "../../state/app";
import { possibleFunctions } from "../../state/builds";
import type { Sides as Pair } from "../../state/comparison";
import { t } from "../../words/translate";
import { LIMIT_NAMES } from "../schedule/PhasesPanel";
import { changeColumns, type ChangeRow } from "./change-columns";
import { CompareBuilds, ComparePair } from "./CompareBuilds";
import { DifferentLaunch } from "./DifferentLaunch";
import { PairedTimelines } from "./PairedTimelines";
import { SidePicker } from "./SidePicker";
import { UseStrip } from "./UseStrip";

const TABLES = [
  { id: "total_us", title: t`Total µs` },
  { id: "mean_us", title: t`Mean µs` },
  { id: "count", title: t`Count` },
  { id: "path", title: t`On critical path µs` },
  { id: "run", title: t`Whole run` },
  { id: "dependencies", title: t`Dependencies` },
] as const;
const GPU_TABLES = [
  { id: "kernels", title: t`Kernels µs` },
  { id: "operators", title: t`Operators' GPU µs` },
] as const;
type TableId = (typeof TABLES | typeof GPU_TABLES)[number]["id"];

export function CompareView(): JSX.Element {
  const app = useApp();
  const sides = app.comparison.sides.value;
  const [before, after] = app.state.pair.value ?? [];
  if (before && after) return <ComparePair pair={[before, after]} />;
  if (!sides) {
    const canOpen = app.host.open !== undefined;
    return (
      <Empty>
        {canOpen
          ? t`Open or drop a second run or build to compare with, or start with: tilescope compare BEFORE AFTER --open`
          : t`Only one run or build is here, so there is nothing to compare.`}
      </Empty>
    );
  }
  if (app.comparison.kind.value === "runs") return <CompareRuns sides={sides} />;
  return (
    <>
      <DifferentLaunch />
      <CompareBuilds sides={sides} />
    </>
  );
}

function CompareRuns({ sides }: { sides: Pair }): JSX.Element {
  const reply = useQuery(({ comparison: { sides } }) => sides.value && { kind: "compare", ...sides.value });
  const dispatch = useArranged("compared dispatch", "");
  const all = reply.value?.comparisons ?? [];
  const shown = all.find(({ name }) => name === dispatch.value) ?? all[0];
  return (
    <div class="compare">
      <Toolbar label={t`Compare`}>
        <SidePicker sides={sides} />
        {all.length > 1 && (
          <Select
            label={t`Rank and dispatch`}
            value={shown?.name ?? ""}
            options={all.map(({ name }) => [name, name] as const)}
            onChange={(name) => (dispatch.value = name)}
          />
        )}
      </Toolbar>
      <Answered reply={reply}>{() => shown && <Sides key={!shown.gpu} comparison={shown} />}</Answered>
    </div>
  );
}

function headline({ verdict, difference, relative }: Change): [string, string] {
  const size =
    difference > 0
      ? t`${percent(Math.abs(relative ?? 0), 1)} slower`
      : t`${percent(Math.abs(relative ?? 0), 1)} faster`;
  if (verdict === "same") return [t`The same makespan`, ""];
  if (verdict === "noise") return [t`No change can be shown`, t`${size} is within the spread of the runs.`];
  return [
    size,
    verdict === "unconfirmed" ? t`With so few runs, this may be noise. Open a folder of repeated runs for each.` : "",
  ];
}

function busyTimes({ before, after }: Change): string {
  return t`${duration(before?.mean ?? 0)} before, ${duration(after?.mean ?? 0)} after`;
}

function rowsOf(
  { functions, critical_path: path, gpu, graph, makespan_us, slices }: Comparison,
  table: TableId,
): ChangeRow[] {
  if (table === "kernels" || table === "operators")
    return (
      gpu?.[table].map(({ name, label, hue, total_us, timeline_labels = [] }) => ({
        name: name ?? label,
        shortName: label,
        hue,
        change: total_us,
        decimals: 2,
        lit: { functions: timeline_labels },
      })) ?? []
    );
  if (table === "path")
    return (
      path?.functions.map(({ name, functions, hue, time_us }) => ({
        name,
        hue,
        change: time_us,
        decimals: 2,
        lit: { functions },
      })) ?? []
    );
  if (table !== "run" && table !== "dependencies") {
    return functions.map((row) => ({
      name: row.label,
      lit: { functions: [row.label] },
      hue: row.hue,
      change: row[table],
      decimals: table === "count" ? 0 : 2,
    }));
  }
  const times = [
    [t`Makespan`, makespan_us],
    [t`GPU span`, gpu?.span_us],
    [t`GPU busy`, gpu?.busy_us],
    [t`GPU idle`, gpu?.idle_us],
    [t`Exposed communication`, gpu?.exposed_communication_us],
    [t`Static path`, path?.static_us],
    [t`Observed compute`, path?.observed_compute_us],
    [t`Observed stall`, path?.observed_stall_us],
  ] as const;
  const counts = [
    [t`Slices`, slices],
    [t`Tasks`, graph?.tasks],
    [t`Edges`, graph?.edges],
    [t`Redundant edges`, graph?.redundant_edges],
  ] as const;
  const row = (name: string, change: Change | null | undefined, decimals: number) =>
    change ? [{ name, change, hue: 12, decimals, lit: null }] : [];
  const rows = [
    ...times.flatMap(([name, change]) => row(`${name} µs`, change, 2)),
    ...counts.flatMap(([name, change]) => row(name, change, 0)),
  ];
  return rows.sort((a, b) => Number(a.change.difference === 0) - Number(b.change.difference === 0));
}

function Sides({ comparison }: { comparison: Comparison }): JSX.Element {
  const usualTable = comparison.gpu ? "kernels" : "total_us";
  const table = useArranged<TableId>(`table of changes/${usualTable}`, usualTable);
  const filter = useArranged("filter of changes", "");
  const { before, after, makespan_us: makespan, gpu, graph, critical_path } = comparison;
  const longestUs = Math.max(makespan.before?.max ?? 0, makespan.after?.max ?? 0);
  const isIncomplete = before.is_incomplete || after.is_incomplete;
  const [verdict, caveat] = isIncomplete ? [t`No change can be shown`, t`A run is incomplete.`] : headline(makespan);
  const [limitBefore, limitAfter] = critical_path?.binding.map((limit) => LIMIT_NAMES[limit]) ?? [];
  const rows = useMemo(() => rowsOf(comparison, table.value), [comparison, table.value]);
  const app = useApp();
  const showsTimelines = useArranged("timelines are compared", false);
  const highlight = useArranged<Highlight | null>("lit in both timelines", null);
  const showEvidence = ({ lit }: ChangeRow) => ([showsTimelines.value, highlight.value] = [true, lit]);
  const showDependency = ([pred = "", succ = "", change]: string[]) => {
    app.show((change === t`new` ? after : before).runs[0] ?? "");
    const functions = [pred, succ].flatMap(possibleFunctions);
    app.select({ view: "graph", scope: "functions", highlight: { functions }, search: "" });
  };
  const pairs = useMemo(
    () => [
      ...(graph?.new_dependencies.map((pair) => [...pair, t`new`]) ?? []),
      ...(graph?.vanished_dependencies.map((pair) => [...pair, t`vanished`]) ?? []),
    ],
    [graph],
  );
  const tables = gpu ? [...GPU_TABLES, ...TABLES.filter(({ id }) => id !== "path" && id !== "dependencies")] : TABLES;
  const isOfFunctions = table.value !== "run";
  const entries = app.catalog.value.value?.entries ?? [];
  const hasTasks = entries.some(({ kind }) => kind === "run" || kind === null);
  const first = isOfFunctions
    ? {
        ...nameColumn<ChangeRow>(t`Function`, (row) => row.name, gpu ? 340 : undefined),
        text: (row: ChangeRow) => row.shortName ?? row.name,
      }
    : textColumn<ChangeRow>(t`Quantity`, 190, (row) => row.name);
  const pairColumns = [t`Predecessor`, t`Successor`, t`Change`].map((heading, at) =>
    textColumn<string[]>(heading, 220, (pair) => pair[at] ?? ""),
  );
  const changes = (
    <div class="main-pane">
      <Toolbar label={t`Tables`}>
        <Tabs label={t`Tables`} tabs={tables} current={table.value} onChange={(id) => (table.value = id)} />
        <Spacer />
        <Button
          label={t`Timelines`}
          hint={t`Show the two timelines, one above the other`}
          icon={ChartGantt}
          spelt
          pressed={showsTimelines.value}
          onClick={() => (showsTimelines.value = !showsTimelines.value)}
        />
        <TextBox label={t`Filter`} icon={ListFilter} value={filter.value} onChange={(text) => (filter.value = text)} />
      </Toolbar>
      {(table.value === "path" && !critical_path) || (table.value === "dependencies" && !graph) ? (
        <Empty>
          {hasTasks
            ? t`This needs a task graph beside every run. Record it with enable_dep_gen=True.`
            : t`Only PyPTO's runs have a task graph.`}
        </Empty>
      ) : table.value === "dependencies" ? (
        <Table
          key="pairs"
          label={t`Changed dependencies`}
          rows={pairs}
          columns={pairColumns}
          filter={filter.value}
          onSelect={showDependency}
        />
      ) : (
        <Table
          key={table.value}
          label={t`Changes`}
          rows={rows}
          columns={[first, ...changeColumns(rows, isOfFunctions)]}
          filter={filter.value}
          isSelected={({ lit }) => lit !== null && JSON.stringify(lit) === JSON.stringify(highlight.value)}
          onSelect={showEvidence}
        />
      )}
    </div>
  );
  return (
    <>
      <p class="panel-summary" role="status">
        <strong>{verdict}</strong> {caveat}{" "}
        {limitBefore !== limitAfter && t`The limit moved from ${limitBefore ?? ""} to ${limitAfter ?? ""}.`}
        {gpu && !isIncomplete && t`The GPU's busy time: ${busyTimes(gpu.busy_us)}.`}
      </p>
      {showsTimelines.value ? (
        <Panes name="timelines and changes" isStacked weights={[2, 1]}>
          <PairedTimelines
            runs={[before.runs[0] ?? "", after.runs[0] ?? ""]}

            highlight={highlight}
          />
          {changes}
        </Panes>
      ) : (
        <>
          <UseStrip title={t`Before`} side={before} makespan={makespan.before} longestUs={longestUs} />
          <UseStrip title={t`After`} side={after} makespan={makespan.after} longestUs={longestUs} />
          {changes}
        </>
      )}
    </>
  );
}
