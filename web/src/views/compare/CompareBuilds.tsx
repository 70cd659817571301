import { ArrowLeftRight, X } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { countColumn, textColumn } from "../../components/columns";
import { Button, Select, Toolbar } from "../../components/controls";
import { NARROW, useWindowSize } from "../../components/hooks";
import { Panes } from "../../components/Splitter";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Empty } from "../../components/text";
import { decimal, kernelLabel, kernelTitle, shortVariant } from "../../format";
import type { KernelComparison, KernelRef, MemoryChange, StageDifference } from "../../host/types";
import { useApp, useArranged, useQuery } from "../../state/app";
import type { Sides } from "../../state/comparison";
import { t, translated } from "../../words/translate";
import { ChangeSize } from "../passes/StageList";
import { JitTables } from "./JitTables";
import type { Places } from "./KernelChanges";
import { SidePicker } from "./SidePicker";

function verdict({ positions: [before, after], differs }: StageDifference): string {
  return before === null ? t`Only after` : after === null ? t`Only before` : differs ? t`Differs` : t`Same`;
}

const STAGE_COLUMNS: Column<StageDifference>[] = [
  { heading: "#", hint: t`The number of the stage`, width: 48, value: ({ numbers }) => numbers[1] ?? numbers[0] },
  { ...textColumn<StageDifference>(t`Stage`, 160, (row) => row.name), grows: true },
  {
    heading: t`Result`,
    width: 96,
    value: verdict,
    render: (row) => <span class={row.differs ? "" : "muted"}>{verdict(row)}</span>,
  },
  {
    heading: t`Lines`,
    hint: t`Added and removed`,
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
  { ...textColumn<MemoryChange>(t`Function`, 130, (row) => row.function), grows: true },
  textColumn(t`Space`, 60, (row) => row.space),
  countColumn(t`Bytes before`, (row) => row.peak_bytes[0]),
  countColumn(t`Bytes after`, (row) => row.peak_bytes[1]),
  growthColumn(t`Change`, (row) => row.peak_bytes),
  growthColumn(t`Live change`, (row) => row.peak_live_bytes),
];

export function CompareBuilds({ sides }: { sides: Sides }): JSX.Element {
  const reply = useApp().comparison.ofBuilds.value;
  const chosen = useArranged<number | null>(`compared kernel/${sides.before}/${sides.after}`, null);
  const { compilations = [], new_compilations = [], vanished_compilations = [] } = reply.value ?? {};
  const shown = compilations[chosen.value ?? compilations.findIndex((it) => it.first_difference)] ?? compilations[0];
  const unmatched = [
    ...new_compilations.map((name) => t`${name} is new`),
    ...vanished_compilations.map((name) => t`${name} has vanished`),
  ];
  return (
    <div class="compare">
      <Toolbar label={t`Compare`}>
        <SidePicker sides={sides} />
        {compilations.length > 1 && (
          <Select
            label={t`Kernel`}
            value={String(shown && compilations.indexOf(shown))}
            options={compilations.map(
              (it, at) =>
                [
                  String(at),
                  kernelLabel(it.positions[1], it.name, it.first_difference ? t`differs` : t`same`),
                ] as const,
            )}
            onChange={(at) => (chosen.value = Number(at))}
          />
        )}
        <span class="muted ellipsis">{unmatched.join("; ")}</span>
      </Toolbar>
      <Answered reply={reply}>
        {() =>
          shown ? <Kernels sides={sides} kernel={shown} /> : <Empty>{t`The builds have no kernel in common.`}</Empty>
        }
      </Answered>
    </div>
  );
}

function SideName({ side, kernel: { build, compilation } }: { side: string; kernel: KernelRef }): JSX.Element {
  const kernels = useQuery(() => ({ kind: "kernels", build })).value?.kernels;
  const row = kernels?.find((row) => row.compilation === compilation);
  const place = kernelTitle({ build, compilation });
  return (
    <span class="ellipsis" title={place}>
      {side}: {row ? kernelLabel(compilation, row.name, shortVariant(row.variant)) : place}
    </span>
  );
}

export function ComparePair({ pair: [before, after] }: { pair: [KernelRef, KernelRef] }): JSX.Element {
  const app = useApp();
  const reply = app.comparison.ofKernels.value;
  const kernel = reply.value?.compilations[0];
  return (
    <div class="compare">
      <Toolbar label={t`Compare`}>
        <SideName key={`before ${before.build}`} side={t`Before`} kernel={before} />
        <Button label={t`Swap`} icon={ArrowLeftRight} onClick={() => app.update({ pair: [after, before] })} />
        <SideName key={`after ${after.build}`} side={t`After`} kernel={after} />
        <Button label={t`Compare whole builds or runs`} icon={X} onClick={() => app.update({ pair: null })} />
      </Toolbar>
      <Answered reply={reply}>{(sides) => kernel && <Kernels sides={sides} kernel={kernel} />}</Answered>
    </div>
  );
}

function withoutDifference({ stages, jit }: KernelComparison): string {
  const isWhole = stages.length > 0 && (!jit || stages.every((stage) => stage.added !== null));
  return isWhole ? t`Every stage gives the same result.` : t`Some code could not be compared, for lack of text.`;
}

function Kernels({ sides, kernel }: { sides: Sides; kernel: KernelComparison }): JSX.Element {
  const { builds } = useApp();
  const first = kernel.first_difference;
  const isNarrow = useWindowSize().width < NARROW;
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
  const isSame = ({ differs, positions }: StageDifference) => !differs && !positions.includes(null);
  const rows = useMemo(() => kernel.stages.toSorted((a, b) => Number(isSame(a)) - Number(isSame(b))), [kernel]);
  const [platformBefore, platformAfter] = kernel.jit?.resources.targets ?? kernel.platforms;
  const stages = <Table label={t`Stages`} rows={rows} columns={STAGE_COLUMNS} onSelect={showStage} />;
  return (
    <>
      <p class="panel-summary">
        <strong>{first ? t`They first differ at` : withoutDifference(kernel)}</strong>
        {first && (
          <button type="button" class="link" onClick={() => showStage(first)}>
            {first.name}
          </button>
        )}
        {kernel.statuses[0] !== kernel.statuses[1] &&
          t`The first ${translated(kernel.statuses[0])}, and the second ${translated(kernel.statuses[1])}.`}
        {platformBefore !== platformAfter && (
          <strong>{t`The platform changed from ${platformBefore ?? t`unknown`} to ${platformAfter ?? t`unknown`}.`}</strong>
        )}
        {kernel.is_memory_compared && kernel.memory.length === 0 && <span>{t`No change in memory.`}</span>}
      </p>
      {kernel.jit ? (
        <Panes name="changes of a kernel" isStacked weights={[3, 1]}>
          <JitTables changes={kernel.jit} onLine={showLine} />
          {stages}
        </Panes>
      ) : (
        <Panes name="changes of a build" isStacked={isNarrow}>
          {stages}
          {kernel.memory.length > 0 && (
            <Table label={t`Memory`} rows={kernel.memory} columns={MEMORY_COLUMNS} onSelect={showMap} />
          )}
        </Panes>
      )}
    </>
  );
}
