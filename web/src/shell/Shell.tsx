import { useSignal, useSignalEffect } from "@preact/signals";
import { Keyboard, Moon, PanelLeft, PanelRight, Sun } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useCommands } from "../components/commands";
import { Button, Spacer, Tabs } from "../components/controls";
import { useWindowEvent } from "../components/hooks";
import { Splitter } from "../components/Splitter";
import { Answered, ProvenanceBadge } from "../components/text";
import { useApp } from "../state/app";
import { CompareView } from "../views/compare/CompareView";
import { Details } from "../views/details/Details";
import { GraphView } from "../views/graph/GraphView";
import { TimelineView } from "../views/timeline/TimelineView";
import { Drawer } from "./Drawer";
import { DropTarget, FileActions, NoticeBar, OpenButton } from "./Files";
import { ChiefFindings } from "./Findings";
import { Help } from "./Help";
import { Sidebar } from "./Sidebar";

/** Below this there is no room for three columns. */
const NARROW = 1000;
const VIEW_TABS = [
  { id: "timeline", title: "Timeline" },
  { id: "graph", title: "Task graph" },
  { id: "compare", title: "Compare" },
] as const;

export function Shell(): JSX.Element {
  const app = useApp();
  const actions = useMemo(() => new FileActions(app), [app]);
  const isNarrow = useSignal(innerWidth < NARROW);
  const [showsSidebar, showsDetails, showsHelp] = [useSignal(!isNarrow.value), useSignal(true), useSignal(false)];
  const [sidebarWidth, detailsWidth] = [useSignal(216), useSignal(264)];
  useWindowEvent("resize", () => (isNarrow.value = innerWidth < NARROW));
  useSignalEffect(() => {
    // In a narrow window the sidebar covers the view, so it makes way once something is chosen in it.
    if (isNarrow.value) void [app.shown.value, app.state.finding.value];
    showsSidebar.value = !isNarrow.value;
  });
  useSignalEffect(() => {
    document.title = [app.shown.value, "tilescope"].filter(Boolean).join(" · ");
  });
  useCommands("Window", [
    { keys: ["Escape"], label: "Clear the selection and the search", run: () => app.select({ search: "" }) },
    { keys: ["?"], label: "Show these keys", run: () => (showsHelp.value = true) },
  ]);

  const view = app.view.value;
  const isDark = app.theme.value === "dark";
  return (
    <div class={isNarrow.value ? "shell narrow" : "shell"}>
      <header class="title-bar">
        <Button
          label="Runs and findings"
          icon={PanelLeft}
          pressed={showsSidebar.value}
          onClick={() => (showsSidebar.value = !showsSidebar.value)}
        />
        <span class="brand">tilescope</span>
        <h1 class="ellipsis">{app.shown.value}</h1>
        {app.entry.value && <ProvenanceBadge provenance={app.entry.value.provenance} />}
        <Spacer />
        <Tabs label="Views" tabs={VIEW_TABS} current={view} onChange={(view) => app.update({ view })} />
        <Spacer />
        <OpenButton actions={actions} />
        <Button
          label={isDark ? "Light theme" : "Dark theme"}
          icon={isDark ? Sun : Moon}
          onClick={() => app.setTheme(isDark ? "light" : "dark")}
        />
        <Button label="Keys" hint="Keys (?)" icon={Keyboard} onClick={() => (showsHelp.value = true)} />
        {!isNarrow.value && (
          <Button
            label="Details"
            icon={PanelRight}
            pressed={showsDetails.value}
            onClick={() => (showsDetails.value = !showsDetails.value)}
          />
        )}
      </header>
      <NoticeBar actions={actions} />
      <Answered reply={app.catalog.value}>
        {(catalog) => (
          <div class="columns">
            {showsSidebar.value && (
              <>
                <nav class="sidebar" style={{ width: sidebarWidth.value }}>
                  <Sidebar catalog={catalog} />
                </nav>
                {!isNarrow.value && <Splitter label="Width of the sidebar" pane="left" size={sidebarWidth} />}
              </>
            )}
            <main>
              {view !== "compare" && <ChiefFindings />}
              {view === "timeline" ? (
                <TimelineView />
              ) : view === "graph" ? (
                <GraphView key={app.entry.value?.name} />
              ) : (
                <CompareView catalog={catalog} />
              )}
              {view !== "compare" && <Drawer isNarrow={isNarrow} />}
            </main>
            {showsDetails.value && !isNarrow.value && view !== "compare" && (
              <>
                <Splitter label="Width of the details" pane="right" size={detailsWidth} />
                <aside aria-label="Details" style={{ width: detailsWidth.value }}>
                  <Details />
                </aside>
              </>
            )}
          </div>
        )}
      </Answered>
      <DropTarget actions={actions} />
      {showsHelp.value && <Help onClose={() => (showsHelp.value = false)} />}
    </div>
  );
}
