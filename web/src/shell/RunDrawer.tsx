import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Select } from "../components/controls";
import { Drawer, type Panel } from "../components/Drawer";
import { useApp } from "../state/app";
import { DumpPanel } from "../views/device/DumpPanel";
import { CallsPanel, FailuresPanel } from "../views/device/LogPanels";
import { PipesPanel } from "../views/device/PipesPanel";
import { RingsPanel } from "../views/device/RingsPanel";
import { CompiledPanel } from "../views/gpu/Compiled";
import { GapsPanel, GpuTimePanel } from "../views/gpu/GpuPanel";
import { RanksPanel } from "../views/ranks/RanksView";
import { CriticalPathPanel } from "../views/schedule/CriticalPathPanel";
import { PhasesPanel } from "../views/schedule/PhasesPanel";
import { SchedulingPanel } from "../views/schedule/SchedulingPanel";
import { WhatIfPanel } from "../views/schedule/WhatIfPanel";
import { BlockSourcePanel, CyclesTable } from "../views/tables/CyclesTable";
import { FunctionsTable } from "../views/tables/FunctionsTable";
import { RangeTable } from "../views/tables/RangeTable";
import { CountBytesButton } from "../views/tables/traffic";
import { WorkersTable } from "../views/tables/WorkersTable";
import { t } from "../words/translate";
import { Details } from "./Details";

const RANKS: Panel = { id: "ranks", title: t`Ranks`, Content: RanksPanel };
const PIPES: Panel = { id: "pipes", title: t`Pipes`, Content: PipesPanel };

/** The tables under the timeline or the graph. In a narrow window the details are one of them. */
export function RunDrawer({ isNarrow }: { isNarrow: boolean }): JSX.Element {
  const app = useApp();
  const selection = [app.state.slice.value, app.state.task.value, app.state.finding.value];
  const lastSelection = useRef(selection);
  useLayoutEffect(() => {
    const isNew = selection.some((part, at) => part !== null && part !== lastSelection.current[at]);
    lastSelection.current = selection;
    // A table that made the selection stays, so that one can go on to its next row.
    if (isNarrow && isNew && !document.activeElement?.closest(".drawer")) app.update({ panel: "details" });
  }, selection);

  const { kind, name, is_log, has_dump, has_gpu_events, has_graph, has_pipes, has_scopes } = app.entry.value ?? {};
  const hasFailed = app.findings.value.value?.some(({ code, run }) => code === "runtime-failure" && run === name);
  const hasBuilds = (app.catalog.value.value?.builds.length ?? 0) > 0;
  const runs = app.board.value?.runs ?? [];

  const panels: (Panel | false)[] = [
    runs.length > 1 && RANKS,
    !!hasFailed && { id: "failures", title: t`Failures`, Content: FailuresPanel, isWhole: true },
    !!is_log && { id: "calls", title: t`Calls`, Content: CallsPanel },
    kind === "pipes" && PIPES,
    kind === "serving" && { id: "workers", title: t`Workers`, Content: WorkersTable },
    kind === "cycles" && { id: "cycles", title: t`Cycles`, Content: CyclesTable },
    kind === "cycles" && { id: "c", title: t`C source`, Content: BlockSourcePanel, isWhole: true },
    !!has_gpu_events && { id: "gpu", title: t`GPU time`, Content: GpuTimePanel },
    !!has_gpu_events && hasBuilds && { id: "compiled", title: t`Compiled`, Content: CompiledPanel },
    !!has_gpu_events && { id: "gaps", title: t`Gaps`, Content: GapsPanel },
    runs.length <= 1 && !!(app.rankTable.value ?? app.gpuJob.value) && RANKS,
    !!kind && { id: "functions", title: t`Functions`, Content: FunctionsTable },
    !!has_dump && { id: "dump", title: t`Dump`, Content: DumpPanel },
    !!has_pipes && kind !== "pipes" && PIPES,
    !!has_scopes && { id: "rings", title: t`Rings`, Content: RingsPanel, isWhole: true },
    kind === "run" && { id: "path", title: t`Critical path`, Content: CriticalPathPanel },
    kind === "run" && { id: "phases", title: t`Phases`, Content: PhasesPanel },
    (kind === "run" || (kind === null && !!has_graph)) && {
      id: "scheduling",
      title: t`Scheduling`,
      Content: SchedulingPanel,
    },
    kind === "run" && { id: "what-if", title: t`What if`, Content: WhatIfPanel },
    !!kind && { id: "range", title: t`Range`, Content: RangeTable, isEmpty: !app.state.range.value },
    isNarrow && { id: "details", title: t`Details`, Content: Details, isWhole: true },
  ];
  return (
    // A log of cycles has few lanes, and leaves room for its C.
    <Drawer
      name={kind === "cycles" ? "cycles" : "run"}
      panels={panels}
      share={kind === "cycles" ? 0.55 : 0.25}
      isAlone={app.hasOnlyTables.value}
    >
      {(shownId) => (
        <>
          {kind === "run" && shownId === "functions" && <CountBytesButton />}
          {runs.length > 1 && shownId !== RANKS.id && (
            <Select
              label={t`Run`}
              value={name ?? ""}
              options={runs.map((run) => [run, run] as const)}
              onChange={(run) => app.update({ run })}
            />
          )}
        </>
      )}
    </Drawer>
  );
}
