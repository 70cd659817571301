import { useComputed, useSignal, useSignalEffect } from "@preact/signals";
import { Keyboard, Moon, PanelLeft, PanelRight, Search, Sun } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useCommands } from "../components/commands";
import { Button, Spacer, Tabs } from "../components/controls";
import { useWindowEvent } from "../components/hooks";
import { Splitter } from "../components/Splitter";
import { Answered, ProvenanceBadge } from "../components/text";
import { useApp, usePreference } from "../state/app";
import { isTriton } from "../state/opened";
import type { ViewState } from "../state/view-state";
import { CompareView } from "../views/compare/CompareView";
import { Details } from "./Details";
import { GraphView } from "../views/graph/GraphView";
import { KernelsView } from "../views/kernels/KernelsView";
import { LinkedView } from "../views/linked/LinkedView";
import { MemoryView } from "../views/memory/MemoryView";
import { PassesView } from "../views/passes/PassesView";
import { TensorView } from "../views/tensor/TensorView";
import { TimelineView } from "../views/timeline/TimelineView";
import { AboutPage } from "./AboutPage";
import { ArrowsNotice } from "./ArrowsNotice";
import { BuildDrawer, LayoutDrawer } from "./BuildDrawer";
import { DropTarget, FileActions, NoticeBar, OpenButton } from "./Files";
import { ChiefFindings } from "./Findings";
import { Help } from "./Help";
import { LinkNotice, MissingPlace, useMissingPlace } from "./LinkCheck";
import { Palette } from "./Palette";
import { RunDrawer } from "./RunDrawer";
import { Sidebar } from "./Sidebar";

/** Below this there is no room for three columns. */
const NARROW = 1000;
const VIEW_TABS = [
  { id: "timeline", title: "Timeline" },
  { id: "graph", title: "Task graph" },
  { id: "kernels", title: "Kernels" },
  { id: "passes", title: "Passes" },
  { id: "source", title: "Linked source" },
  { id: "memory", title: "Memory" },
  { id: "tensor", title: "Tensor" },
  { id: "compare", title: "Compare" },
] as const;

export function Shell(): JSX.Element {
  const app = useApp();
  const actions = useMemo(() => new FileActions(app), [app]);
  const isNarrow = useSignal(innerWidth < NARROW);
  const [showsSidebar, showsHelp, showsPalette] = [useSignal(!isNarrow.value), useSignal(false), useSignal(false)];
  const showsDetails = usePreference("details are shown", true);
  const sidebarWidth = usePreference("width of the sidebar", 216);
  const detailsWidth = usePreference("width of the details", 264);
  useWindowEvent("resize", () => (isNarrow.value = innerWidth < NARROW));
  useSignalEffect(() => {
    // In a narrow window the sidebar covers the view, so it makes way once something is chosen in it.
    if (isNarrow.value) void [app.shown.value, app.state.finding.value, app.state.build.value];
    // A build's views have a list of their own, and code needs the room.
    showsSidebar.value = !isNarrow.value && !app.showsBuild.value;
  });
  const title = useComputed(() => (app.showsBuild.value && app.builds.info.value?.name) || app.shown.value);
  useSignalEffect(() => {
    document.title = [title.value, "tilescope"].filter(Boolean).join(" · ");
  });
  useCommands("Window", [
    { keys: ["Escape"], label: "Clear the selection and the search", run: () => app.select({ search: "" }) },
    {
      keys: ["g"],
      label: "Go to a function, kernel, pass or command; also Ctrl+K",
      run: () => (showsPalette.value = true),
    },
    { keys: ["?"], label: "Show these keys", run: () => (showsHelp.value = true) },
  ]);

  useWindowEvent("keydown", (event) => {
    // VS Code's own chords start with this key.
    if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || app.host.isInEditor) return;
    event.preventDefault();
    showsPalette.value = true;
  });

  const view = app.view.value;
  const missingPlace = useMissingPlace();
  const provenance = (app.showsBuild.value ? app.builds.details.value.value : app.entry.value)?.provenance;
  const { entries = [], builds = [] } = app.catalog.value.value ?? {};
  const isOffered: Partial<Record<typeof view, boolean>> = {
    timeline: entries.length > 0,
    graph: entries.length > 0,
    kernels: builds.some(isTriton),
    source: builds.length > 0,
    tensor: app.dumps.isAnyOpen.value || app.dumps.tensor.value !== null,
  };
  const tabs = VIEW_TABS.filter(({ id }) => isOffered[id] ?? true).map((tab) =>
    tab.id === "graph" && app.hasOnlyTables.value ? { ...tab, title: "Tables" } : tab,
  );
  const showView = (view: ViewState["view"]) => {
    const [shown, triton] = [app.builds.info.value, builds.find(isTriton)];
    if (view === "kernels" && shown && triton && !isTriton(shown)) app.builds.show(triton.name, null, { view });
    else app.update({ view });
  };
  const hasDetails = ["timeline", "graph", "memory"].includes(view) && !isNarrow.value && !missingPlace;
  const isDark = app.theme.value === "dark";
  const switchTheme = () => {
    const theme = isDark ? "light" : "dark";
    // In an editor, a setting holds the choice.
    if (app.host.isInEditor) app.setTheme(theme);
    else app.chosenTheme.value = theme;
  };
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
        <h1 class="ellipsis">{title.value}</h1>
        {provenance && <ProvenanceBadge provenance={provenance} />}
        <Spacer />
        <Tabs label="Views" tabs={tabs} current={view} onChange={showView} />
        <Spacer />
        {app.host.exported ? (
          <AboutPage about={app.host.exported} />
        ) : (
          !app.host.isInEditor && <OpenButton actions={actions} />
        )}
        <Button label={isDark ? "Light theme" : "Dark theme"} icon={isDark ? Sun : Moon} onClick={switchTheme} />
        <Button
          label="Go to"
          hint="Go to a function, kernel, pass or command (G)"
          icon={Search}
          onClick={() => (showsPalette.value = true)}
        />
        <Button label="Keys" hint="Keys (?)" icon={Keyboard} onClick={() => (showsHelp.value = true)} />
        {!isNarrow.value && (
          <Button
            label="Details"
            icon={PanelRight}
            pressed={showsDetails.value}
            unavailable={!hasDetails && "This view has no details beside it"}
            onClick={() => (showsDetails.value = !showsDetails.value)}
          />
        )}
      </header>
      <NoticeBar actions={actions} />
      <LinkNotice />
      <Answered reply={app.catalog.value}>
        {(catalog) => (
          <div class="columns">
            {showsSidebar.value && (
              <>
                <nav class="sidebar" style={{ width: sidebarWidth.value }}>
                  <Sidebar catalog={catalog} actions={actions} />
                </nav>
                {!isNarrow.value && <Splitter label="Width of the sidebar" pane="left" size={sidebarWidth} />}
              </>
            )}
            <main>
              {view !== "compare" && <ChiefFindings />}
              {view === "timeline" && app.host.exported && <ArrowsNotice />}
              {view === "timeline" ? (
                <TimelineView />
              ) : view === "graph" ? (
                !app.hasOnlyTables.value && <GraphView key={app.entry.value?.name} />
              ) : view === "tensor" ? (
                <TensorView />
              ) : missingPlace ? (
                <MissingPlace {...missingPlace} />
              ) : view === "kernels" ? (
                <KernelsView />
              ) : view === "source" ? (
                <LinkedView isNarrow={isNarrow.value} />
              ) : view === "passes" ? (
                <PassesView isNarrow={isNarrow.value} drawer={<BuildDrawer isNarrow={isNarrow.value} />} />
              ) : view === "memory" ? (
                <MemoryView isNarrow={isNarrow.value} drawer={<BuildDrawer isNarrow={isNarrow.value} />} />
              ) : (
                <CompareView />
              )}
              {view === "source" && <LayoutDrawer />}
              {(view === "timeline" || view === "graph") && <RunDrawer isNarrow={isNarrow} />}
            </main>
            {showsDetails.value && hasDetails && (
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
      {showsPalette.value && (
        <Palette
          views={tabs.map(({ id, title }) => ({ name: title, kind: "View", choose: () => showView(id) }))}
          onClose={() => (showsPalette.value = false)}
        />
      )}
      {showsHelp.value && <Help onClose={() => (showsHelp.value = false)} />}
    </div>
  );
}
