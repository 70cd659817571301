import { ArrowLeftRight, X } from "lucide-preact";
import type { JSX } from "preact";
import { countColumn, textColumn } from "../../components/columns";
import { Button, Select, Toolbar } from "../../components/controls";
import { type Column, Table } from "../../components/Table";
import { Answered, Empty } from "../../components/text";
import { decimal } from "../../format";
import type { KernelComparison, KernelRef, MemoryChange, StageDifference } from "../../host/types";
import { useApp, useArranged } from "../../state/app";
import type { Sides } from "../../state/comparison";
import { ChangeSize } from "../passes/StageList";
import { JitTables } from "./JitTables";
import type { Places } from "./KernelChanges";
import { SidePicker } from "./SidePicker";

function verdict({ positions: [before, after], differs }: StageDifference): string {
  return before === null ? "Only after" : after === null ? "Only before" : differs ? "Differs" : "Same";
}

const STAGE_COLUMNS: Column<StageDifference>[] = [
  { heading: "#", width: 48, value: ({ numbers }) => numbers[1] ?? numbers[0] },
  { ...textColumn<StageDifference>("Stage", 160, (row) => row.name), grows: true },
  {
    heading: "Result",
    width: 96,
    value: verdict,
    render: (row) => <span class={row.differs ? "" : "muted"}>{verdict(row)}</span>,
  },
  {
    heading: "Lines",
    width: 100,
    value: (row) => (row.added ?? 0) + (row.removed ?? 0),
    render: (row) => <ChangeSize {...row} />,
  },
];

const growth = ([before, after]: (number | null)[]) => (after ?? 0) - (before ?? 0);
const growthColumn = (heading: string, sides: (row: MemoryChange) => (number | null)[]): Column<MemoryChange> => ({
  ...countColumn<MemoryChange>(heading, (row) => growth(sides(row))),
  render: (row) => (growth(sides(row)) > 0 ? "+" : "") + decimal(growth(sides(row))),
});

const MEMORY_COLUMNS: Column<MemoryChange>[] = [
  { ...textColumn<MemoryChange>("Function", 130, (row) => row.function), grows: true },
  textColumn("Space", 60, (row) => row.space),
  countColumn("Bytes before", (row) => row.peak_bytes[0]),
  countColumn("Bytes after", (row) => row.peak_bytes[1]),
  growthColumn("Change", (row) => row.peak_bytes),
  growthColumn("Live change", (row) => row.peak_live_bytes),
];

export function CompareBuilds({ sides }: { sides: Sides }): JSX.Element {
  const reply = useApp().comparison.ofBuilds.value;
  const chosen = useArranged<number | null>(`compared kernel/${sides.before}/${sides.after}`, null);
  const { compilations = [], new_compilations = [], vanished_compilations = [] } = reply.value ?? {};
  const shown = compilations[chosen.value ?? compilations.findIndex((it) => it.first_difference)] ?? compilations[0];
  const unmatched = [
    ...new_compilations.map((name) => `${name} is new`),
    ...vanished_compilations.map((name) => `${name} has vanished`),
  ];
  return (
    <div class="compare">
      <Toolbar label="Compare">
        <SidePicker sides={sides} />
        {compilations.length > 1 && (
          <Select
            label="Kernel"
            value={String(shown && compilations.indexOf(shown))}
            options={compilations.map(
              (it, at) =>
                [String(at), `${it.positions[1] + 1} ${it.name}: ${it.first_difference ? "differs" : "same"}`] as const,
            )}
            onChange={(at) => (chosen.value = Number(at))}
          />
        )}
        <span class="muted ellipsis">{unmatched.join("; ")}</span>
      </Toolbar>
      <Answered reply={reply}>
        {() => (shown ? <Kernels sides={sides} kernel={shown} /> : <Empty>The builds have no kernel in common.</Empty>)}
      </Answered>
    </div>
  );
}

export function ComparePair({ pair: [before, after] }: { pair: [KernelRef, KernelRef] }): JSX.Element {
  const app = useApp();
  const reply = app.comparison.ofKernels.value;
  const kernel = reply.value?.compilations[0];
  return (
    <div class="compare">
      <Toolbar label="Compare">
        <span>Before: kernel {before.compilation + 1}</span>
        <Button label="Swap" icon={ArrowLeftRight} onClick={() => app.update({ pair: [after, before] })} />
        <span>
          After: kernel {after.compilation + 1}, {kernel?.name}
        </span>
        <Button label="Compare whole builds or runs" icon={X} onClick={() => app.update({ pair: null })} />
      </Toolbar>
      <Answered reply={reply}>{(sides) => kernel && <Kernels sides={sides} kernel={kernel} />}</Answered>
    </div>
  );
}

function withoutDifference({ stages, jit }: KernelComparison): string {
  const isWhole = stages.length > 0 && (!jit || stages.every((stage) => stage.added !== null));
  return isWhole ? "Every stage gives the same result." : "Some code could not be compared, for lack of text.";
}

function Kernels({ sides, kernel }: { sides: Sides; kernel: KernelComparison }): JSX.Element {
  const { builds } = useApp();
  const first = kernel.first_difference;
  const showStage = ({ positions: [before, after] }: StageDifference) => {
    if (after === null) return builds.show(sides.before, kernel.positions[0], { stage: before });
    const baseline = { build: sides.before, compilation: kernel.positions[0], stage: before ?? 0 };
    builds.show(sides.after, kernel.positions[1], { stage: after, baseline, renumbering: false });
  };
  const showLine = (places: Places, stage?: string) => {
    const side = places[1] ? 1 : 0;
    const pane = kernel.stages.find(({ name }) => name === stage)?.positions[side];
    builds.show(side ? sides.after : sides.before, kernel.positions[side], {
      view: "source",
      source: places[side] ?? null,
      panes: pane == null ? null : [pane],
    });
  };
  const showMap = (row: MemoryChange) => {
    const side = row.peak_bytes[1] === null ? 0 : 1;
    builds.show(side ? sides.after : sides.before, kernel.positions[side], {
      view: "memory",
      fn: row.function,
      space: row.space,
    });
  };
  const stages = <Table label="Stages" rows={kernel.stages} columns={STAGE_COLUMNS} onSelect={showStage} />;
  return (
    <>
      <p class="panel-summary">
        <strong>{first ? "They first differ at" : withoutDifference(kernel)}</strong>
        {first && (
          <button type="button" class="link" onClick={() => showStage(first)}>
            {first.name}
          </button>
        )}
        {kernel.statuses[0] !== kernel.statuses[1] &&
          `The first ${kernel.statuses[0]}, and the second ${kernel.statuses[1]}.`}
      </p>
      {kernel.jit ? (
        <div class="panes kernel-changes">
          <JitTables changes={kernel.jit} onLine={showLine} />
          {stages}
        </div>
      ) : (
        <div class="panes halves">
          {stages}
          {kernel.memory.length > 0 ? (
            <Table label="Memory" rows={kernel.memory} columns={MEMORY_COLUMNS} onSelect={showMap} />
          ) : (
            <Empty>No change in memory.</Empty>
          )}
        </div>
      )}
    </>
  );
}
