import { type Signal, useSignal, useSignalEffect } from "@preact/signals";
import { ChevronDown, ChevronUp, ListFilter } from "lucide-preact";
import type { ComponentType, JSX } from "preact";
import { useCommands } from "../components/commands";
import { Button, Select, Spacer, Tabs, TextBox, Toolbar } from "../components/controls";
import { Splitter } from "../components/Splitter";
import { useApp } from "../state/app";
import { Details } from "../views/details/Details";
import { CriticalPathPanel } from "../views/schedule/CriticalPathPanel";
import { PhasesPanel } from "../views/schedule/PhasesPanel";
import { SchedulingPanel } from "../views/schedule/SchedulingPanel";
import { WhatIfPanel } from "../views/schedule/WhatIfPanel";
import { FunctionsTable } from "../views/tables/FunctionsTable";
import { RangeTable } from "../views/tables/RangeTable";
import { WorkersTable } from "../views/tables/WorkersTable";

interface Panel {
  id: string;
  title: string;
  Content: ComponentType<{ filter: string }>;
}

/** The tables under the view. In a narrow window the details are one of them. */
export function Drawer({ isNarrow }: { isNarrow: Signal<boolean> }): JSX.Element | null {
  const app = useApp();
  const height = useSignal(Math.round(Math.min(250, innerHeight * 0.27)));
  const [isOpen, filter] = [useSignal(true), useSignal("")];
  useCommands("Tables", [{ keys: ["q"], label: "Show or hide the tables", run: () => (isOpen.value = !isOpen.value) }]);
  useSignalEffect(() => {
    const hasDetails = [app.state.slice, app.state.task, app.state.finding].some((it) => it.value !== null);
    // A table that made the selection stays, so that one can go on to its next row.
    const isFromTable = document.activeElement?.closest(".drawer");
    if (isNarrow.value && hasDetails && !isFromTable) app.update({ panel: "details" });
  });

  const { kind, name } = app.entry.value ?? {};
  const candidates: (Panel | false)[] = [
    kind === "serving" && { id: "workers", title: "Workers", Content: WorkersTable },
    !!kind && { id: "functions", title: "Functions", Content: FunctionsTable },
    kind === "run" && { id: "path", title: "Critical path", Content: CriticalPathPanel },
    kind === "run" && { id: "phases", title: "Phases", Content: PhasesPanel },
    (kind === "run" || kind === null) && { id: "scheduling", title: "Scheduling", Content: SchedulingPanel },
    kind === "run" && { id: "what-if", title: "What if", Content: WhatIfPanel },
    !!kind && { id: "range", title: "Range", Content: RangeTable },
    isNarrow.value && { id: "details", title: "Details", Content: Details },
  ];
  const panels = candidates.filter((panel) => !!panel);
  const panel = panels.find(({ id }) => id === app.state.panel.value) ?? panels[0];
  if (!panel) return null;
  const runs = app.board.value?.runs ?? [];
  const show = (id: string) => {
    [isOpen.value, filter.value] = [true, ""];
    app.update({ panel: id });
  };
  return (
    <>
      {isOpen.value && <Splitter label="Height of the tables" pane="below" size={height} />}
      <section class="drawer" aria-label="Tables" style={{ height: isOpen.value ? height.value : undefined }}>
        <Toolbar label="Tables">
          <Tabs label="Tables" tabs={panels} current={isOpen.value ? panel.id : undefined} onChange={show} />
          <Spacer />
          {runs.length > 1 && (
            <Select
              label="Run"
              value={name ?? ""}
              options={runs.map((run) => [run, run] as const)}
              onChange={(run) => app.update({ run })}
            />
          )}
          {isOpen.value && panel.id !== "details" && (
            <TextBox label="Filter" icon={ListFilter} value={filter.value} onChange={(text) => (filter.value = text)} />
          )}
          <Button
            label={isOpen.value ? "Hide the tables" : "Show the tables"}
            icon={isOpen.value ? ChevronDown : ChevronUp}
            onClick={() => (isOpen.value = !isOpen.value)}
          />
        </Toolbar>
        {isOpen.value && <panel.Content key={`${panel.id}/${app.shown.value}`} filter={filter.value} />}
      </section>
    </>
  );
}
