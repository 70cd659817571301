import { type Signal, useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { Select } from "../components/controls";
import { useApp } from "../state/app";
import { Details } from "./Details";
import { DumpPanel } from "../views/device/DumpPanel";
import { CallsPanel, FailuresPanel } from "../views/device/LogPanels";
import { PipesPanel } from "../views/device/PipesPanel";
import { RingsPanel } from "../views/device/RingsPanel";
import { CompiledPanel } from "../views/gpu/Compiled";
import { GapsPanel, GpuTimePanel } from "../views/gpu/GpuPanel";
import { RanksPanel } from "../views/gpu/RanksPanel";
import { CriticalPathPanel } from "../views/schedule/CriticalPathPanel";
import { PhasesPanel } from "../views/schedule/PhasesPanel";
import { SchedulingPanel } from "../views/schedule/SchedulingPanel";
import { WhatIfPanel } from "../views/schedule/WhatIfPanel";
import { BlockSourcePanel, CyclesTable } from "../views/tables/CyclesTable";
import { FunctionsTable } from "../views/tables/FunctionsTable";
import { RangeTable } from "../views/tables/RangeTable";
import { CountBytesButton } from "../views/tables/traffic";
import { WorkersTable } from "../views/tables/WorkersTable";
import { Drawer, type Panel } from "../components/Drawer";

const PIPES: Panel = { id: "pipes", title: "Pipes", Content: PipesPanel };

/** The tables under the timeline or the graph. In a narrow window the details are one of them. */
export function RunDrawer({ isNarrow }: { isNarrow: Signal<boolean> }): JSX.Element {
  const app = useApp();
  useSignalEffect(() => {
    const hasDetails = [app.state.slice, app.state.task, app.state.finding].some((it) => it.value !== null);
    // A table that made the selection stays, so that one can go on to its next row.
    const isFromTable = document.activeElement?.closest(".drawer");
    if (isNarrow.value && hasDetails && !isFromTable && !app.showsBuild.peek()) app.update({ panel: "details" });
  });

  const { kind, name, is_log, has_dump, has_gpu_events, has_graph, has_pipes, has_scopes } = app.entry.value ?? {};
  const hasFailed = app.findings.value.value?.some(({ code, run }) => code === "runtime-failure" && run === name);
  const hasBuilds = (app.catalog.value.value?.builds.length ?? 0) > 0;
  const gpuTraces = app.catalog.value.value?.entries.filter((entry) => entry.has_gpu_events) ?? [];
  const panels: (Panel | false)[] = [
    !!hasFailed && { id: "failures", title: "Failures", Content: FailuresPanel, isWhole: true },
    !!is_log && { id: "calls", title: "Calls", Content: CallsPanel },
    kind === "pipes" && PIPES,
    kind === "serving" && { id: "workers", title: "Workers", Content: WorkersTable },
    kind === "cycles" && { id: "cycles", title: "Cycles", Content: CyclesTable },
    kind === "cycles" && { id: "c", title: "C", Content: BlockSourcePanel, isWhole: true },
    !!has_gpu_events && { id: "gpu", title: "GPU time", Content: GpuTimePanel },
    !!has_gpu_events && hasBuilds && { id: "compiled", title: "Compiled", Content: CompiledPanel },
    !!has_gpu_events && { id: "gaps", title: "Gaps", Content: GapsPanel },
    !!has_gpu_events && gpuTraces.length > 1 && { id: "ranks", title: "Ranks", Content: RanksPanel },
    !!kind && { id: "functions", title: "Functions", Content: FunctionsTable },
    !!has_dump && { id: "dump", title: "Dump", Content: DumpPanel },
    !!has_pipes && kind !== "pipes" && PIPES,
    !!has_scopes && { id: "rings", title: "Rings", Content: RingsPanel, isWhole: true },
    kind === "run" && { id: "path", title: "Critical path", Content: CriticalPathPanel },
    kind === "run" && { id: "phases", title: "Phases", Content: PhasesPanel },
    (kind === "run" || (kind === null && !!has_graph)) && {
      id: "scheduling",
      title: "Scheduling",
      Content: SchedulingPanel,
    },
    kind === "run" && { id: "what-if", title: "What if", Content: WhatIfPanel },
    !!kind && { id: "range", title: "Range", Content: RangeTable },
    isNarrow.value && { id: "details", title: "Details", Content: Details, isWhole: true },
  ];
  const runs = app.board.value?.runs ?? [];
  return (
    // A log of cycles has few lanes, and leaves room for its C.
    <Drawer
      key={kind === "cycles"}
      panels={panels}
      share={kind === "cycles" ? 0.55 : 0.27}
      isAlone={app.hasOnlyTables.value}
    >
      {kind === "run" && (app.state.panel.value ?? "functions") === "functions" && <CountBytesButton />}
      {runs.length > 1 && (
        <Select
          label="Run"
          value={name ?? ""}
          options={runs.map((run) => [run, run] as const)}
          onChange={(run) => app.update({ run })}
        />
      )}
    </Drawer>
  );
}
