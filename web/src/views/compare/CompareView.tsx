import { ListFilter } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { nameColumn, textColumn } from "../../components/columns";
import { Select, Spacer, Tabs, TextBox, Toolbar } from "../../components/controls";
import { Table } from "../../components/Table";
import { Answered, Empty } from "../../components/text";
import { duration, percent } from "../../format";
import type { Change, NamedComparison as Comparison } from "../../host/types";
import { useApp, useQuery, useArranged } from "../../state/app";
import type { Sides as Pair } from "../../state/comparison";
import { LIMIT_NAMES } from "../schedule/PhasesPanel";
import { changeColumns, type ChangeRow } from "./change-columns";
import { CompareBuilds, ComparePair } from "./CompareBuilds";
import { DifferentLaunch } from "./DifferentLaunch";
import { SidePicker } from "./SidePicker";
import { UseStrip } from "./UseStrip";

const TABLES = [
  { id: "total_us", title: "Total µs" },
  { id: "mean_us", title: "Mean µs" },
  { id: "count", title: "Count" },
  { id: "path", title: "On critical path µs" },
  { id: "run", title: "Whole run" },
  { id: "dependencies", title: "Dependencies" },
] as const;
const GPU_TABLES = [
  { id: "kernels", title: "Kernels µs" },
  { id: "operators", title: "Operators' GPU µs" },
] as const;
type TableId = (typeof TABLES | typeof GPU_TABLES)[number]["id"];

export function CompareView(): JSX.Element {
  const app = useApp();
  const sides = app.comparison.sides.value;
  const [before, after] = app.state.pair.value ?? [];
  if (before && after) return <ComparePair pair={[before, after]} />;
  if (!sides)
    return (
      <Empty>
        Open or drop a second run or build to compare with, or start with: tilescope compare BEFORE AFTER --open
      </Empty>
    );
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
      <Toolbar label="Compare">
        <SidePicker sides={sides} />
        {all.length > 1 && (
          <Select
            label="Rank and dispatch"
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
  const size = `${percent(Math.abs(relative ?? 0), 1)} ${difference > 0 ? "slower" : "faster"}`;
  if (verdict === "same") return ["The same makespan", ""];
  if (verdict === "noise") return ["No change can be shown", `${size} is within the spread of the runs.`];
  return [
    size,
    verdict === "unconfirmed" ? "With so few runs, this may be noise. Open a folder of repeated runs for each." : "",
  ];
}

function busyTimes({ before, after }: Change): string {
  return `${duration(before?.mean ?? 0)} before, ${duration(after?.mean ?? 0)} after`;
}

function rowsOf(
  { functions, critical_path: path, gpu, graph, makespan_us, slices }: Comparison,
  table: TableId,
): ChangeRow[] {
  if (table === "kernels" || table === "operators")
    return gpu?.[table].map(({ label, hue, total_us }) => ({ name: label, hue, change: total_us, decimals: 2 })) ?? [];
  if (table === "path")
    return path?.functions.map(({ name, hue, time_us }) => ({ name, hue, change: time_us, decimals: 2 })) ?? [];
  if (table !== "run" && table !== "dependencies") {
    return functions.map((row) => ({
      name: row.label,
      hue: row.hue,
      change: row[table],
      decimals: table === "count" ? 0 : 2,
    }));
  }
  const totals = {
    "Makespan µs": makespan_us,
    "GPU span µs": gpu?.span_us,
    "GPU busy µs": gpu?.busy_us,
    "GPU idle µs": gpu?.idle_us,
    "Exposed communication µs": gpu?.exposed_communication_us,
    "Static path µs": path?.static_us,
    "Observed compute µs": path?.observed_compute_us,
    "Observed stall µs": path?.observed_stall_us,
    Slices: slices,
    Tasks: graph?.tasks,
    Edges: graph?.edges,
    "Redundant edges": graph?.redundant_edges,
  };
  return Object.entries(totals).flatMap(([name, change]) =>
    change ? [{ name, change, hue: 12, decimals: name.endsWith("µs") ? 2 : 0 }] : [],
  );
}

function Sides({ comparison }: { comparison: Comparison }): JSX.Element {
  const usualTable = comparison.gpu ? "kernels" : "total_us";
  const table = useArranged<TableId>(`table of changes/${usualTable}`, usualTable);
  const filter = useArranged("filter of changes", "");
  const { before, after, makespan_us: makespan, gpu, graph, critical_path } = comparison;
  const longestUs = Math.max(makespan.before?.max ?? 0, makespan.after?.max ?? 0);
  const isIncomplete = before.is_incomplete || after.is_incomplete;
  const [verdict, caveat] = isIncomplete ? ["No change can be shown", "A run is incomplete."] : headline(makespan);
  const [limitBefore, limitAfter] = critical_path?.binding.map((limit) => LIMIT_NAMES[limit]) ?? [];
  const rows = useMemo(() => rowsOf(comparison, table.value), [comparison, table.value]);
  const pairs = useMemo(
    () => [
      ...(graph?.new_dependencies.map((pair) => [...pair, "new"]) ?? []),
      ...(graph?.vanished_dependencies.map((pair) => [...pair, "vanished"]) ?? []),
    ],
    [graph],
  );
  const tables = gpu ? [...GPU_TABLES, ...TABLES.filter(({ id }) => id !== "path" && id !== "dependencies")] : TABLES;
  const isOfFunctions = table.value !== "run";
  const entries = useApp().catalog.value.value?.entries ?? [];
  const hasTasks = entries.some(({ kind }) => kind === "run" || kind === null);
  const first = isOfFunctions
    ? nameColumn<ChangeRow>("Function", (row) => row.name, gpu ? 340 : undefined)
    : textColumn<ChangeRow>("Quantity", 190, (row) => row.name);
  const pairColumns = ["Predecessor", "Successor", "Verdict"].map((heading, at) =>
    textColumn<string[]>(heading, 220, (pair) => pair[at] ?? ""),
  );
  return (
    <>
      <p class="panel-summary" role="status">
        <strong>{verdict}</strong> {caveat}{" "}
        {limitBefore !== limitAfter && `The limit moved from ${limitBefore} to ${limitAfter}.`}
        {gpu && !isIncomplete && `The GPU's busy time: ${busyTimes(gpu.busy_us)}.`}
      </p>
      <UseStrip title="Before" side={before} makespan={makespan.before} longestUs={longestUs} />
      <UseStrip title="After" side={after} makespan={makespan.after} longestUs={longestUs} />
      <Toolbar label="Tables">
        <Tabs label="Tables" tabs={tables} current={table.value} onChange={(id) => (table.value = id)} />
        <Spacer />
        <TextBox label="Filter" icon={ListFilter} value={filter.value} onChange={(text) => (filter.value = text)} />
      </Toolbar>
      {(table.value === "path" && !critical_path) || (table.value === "dependencies" && !graph) ? (
        <Empty>
          {hasTasks
            ? "This needs a task graph beside every run. Record it with enable_dep_gen=True."
            : "Only PyPTO's runs have a task graph."}
        </Empty>
      ) : table.value === "dependencies" ? (
        <Table key="pairs" label="Changed dependencies" rows={pairs} columns={pairColumns} filter={filter.value} />
      ) : (
        <Table
          key={table.value}
          label="Changes"
          rows={rows}
          columns={[first, ...changeColumns(rows, isOfFunctions)]}
          filter={filter.value}
        />
      )}
    </>
  );
}
