import { useSignal, useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { searchInCode, startSearch, useCommands } from "../components/commands";
import { NARROW, useWindowEvent, useWindowSize } from "../components/hooks";
import { Splitter } from "../components/Splitter";
import { Answered } from "../components/text";
import { App, useApp, useArranged, usePreference } from "../state/app";
import { CompareView } from "../views/compare/CompareView";
import { GraphView } from "../views/graph/GraphView";
import { KernelsView } from "../views/kernels/KernelsView";
import { LinkedView } from "../views/linked/LinkedView";
import { MemoryView } from "../views/memory/MemoryView";
import { PassesView } from "../views/passes/PassesView";
import { RanksView } from "../views/ranks/RanksView";
import { TensorView } from "../views/tensor/TensorView";
import { TimelineView } from "../views/timeline/TimelineView";
import { t } from "../words/translate";
import { ArrowsNotice } from "./ArrowsNotice";
import { BuildDrawer } from "./BuildDrawer";
import { Details } from "./Details";
import { DropTarget, FileActions, NoticeBar, Welcome } from "./Files";
import { Findings } from "./Findings";
import { Help } from "./Help";
import { LinkNotice, MissingPlace, useMissingPlace } from "./LinkCheck";
import { Palette } from "./Palette";
import { RunDrawer } from "./RunDrawer";
import { Sidebar } from "./Sidebar";
import type { OpenDialog } from "./TitleBar";
import { TitleBar } from "./TitleBar";

/** From this width on, a run's view can spare the room for the sidebar. */
const WIDE = 1400;

function View({ isNarrow }: { isNarrow: boolean }): JSX.Element {
  const app = useApp();
  switch (app.view.value) {
    case "timeline":
      return (
        <>
          {app.host.exported && <ArrowsNotice />}
          <TimelineView />
          <RunDrawer isNarrow={isNarrow} />
        </>
      );
    case "graph":
      return (
        <>
          {!app.hasOnlyTables.value && <GraphView key={app.entry.value?.name} />}
          <RunDrawer isNarrow={isNarrow} />
        </>
      );
    case "ranks":
      return <RanksView />;
    case "kernels":
      return <KernelsView />;
    case "passes":
      return <PassesView isNarrow={isNarrow} drawer={<BuildDrawer isNarrow={isNarrow} />} />;
    case "source":
      return <LinkedView isNarrow={isNarrow} />;
    case "memory":
      return <MemoryView isNarrow={isNarrow} drawer={<BuildDrawer isNarrow={isNarrow} />} />;
    case "tensor":
      return <TensorView />;
    case "compare":
      return <CompareView />;
  }
}

function useWindowCommands(app: App, open: (dialog: OpenDialog) => void): void {
  useCommands(t`Window`, [
    { keys: ["/"], label: t`Search this view; then Enter and Shift+Enter`, run: startSearch },
    { keys: ["Ctrl+F"], label: t`Search in the code`, run: () => void searchInCode() },
    { keys: ["Escape"], label: t`Clear the selection and the search`, run: () => app.select({ search: "" }) },
    { keys: ["g"], label: t`Go to a function, kernel, pass, file or command; also Ctrl+K`, run: () => open("palette") },
    { keys: ["?"], label: t`Show these keys`, run: () => open("help") },
  ]);
  useWindowEvent("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.shiftKey) return;
    if (event.key === "f" && searchInCode()) event.preventDefault();
    // VS Code's own chords start with this key.
    if (event.key === "k" && !app.host.isInEditor) {
      event.preventDefault();
      open("palette");
    }
  });
}

export function Shell(): JSX.Element {
  const app = useApp();
  const actions = useMemo(() => new FileActions(app), [app]);
  const { width } = useWindowSize();
  const isNarrow = width < NARROW;
  const dialog = useSignal<OpenDialog>(null);
  const showsDetails = usePreference("details are shown", true);
  const sidebarWidth = usePreference("width of the sidebar", 216);
  const detailsWidth = usePreference("width of the details", 280);

  const wantsSidebar = useArranged<boolean | null>(app.showsBuild.value ? "sidebar beside a build" : "sidebar", null);
  // A build's views have a list of their own, and code needs the room.
  const showsSidebar = wantsSidebar.value ?? (width >= WIDE && !app.showsBuild.value);
  // In a narrow window the sidebar covers the view, so it makes way once something is chosen in it.
  useLayoutEffect(() => void (isNarrow && (wantsSidebar.value = null)), [isNarrow, app.title.value, wantsSidebar]);
  useSignalEffect(() => {
    document.title = [app.title.value, "tilescope"].filter(Boolean).join(" · ");
  });
  useWindowCommands(app, (chosen) => (dialog.value = chosen));

  const missingPlace = useMissingPlace();
  const hasDetails = ["timeline", "graph", "memory"].includes(app.view.value) && !isNarrow && !missingPlace;
  return (
    <div class={isNarrow ? "shell narrow" : "shell"}>
      <TitleBar
        {...{ actions, isNarrow, showsSidebar, dialog }}
        toggleSidebar={() => (wantsSidebar.value = !showsSidebar)}
        showsDetails={hasDetails ? showsDetails : null}
      />
      <NoticeBar actions={actions} />
      <LinkNotice />
      <Answered reply={app.catalog.value}>
        {(catalog) =>
          app.isEmpty.value ? (
            <Welcome actions={actions} />
          ) : (
            <div class="columns">
              {showsSidebar && (
                <nav class="sidebar" aria-label={t`Runs and files`} style={{ width: sidebarWidth.value }}>
                  <Sidebar catalog={catalog} actions={actions} />
                  {!isNarrow && <Splitter label={t`Width of the sidebar`} pane="left" width={sidebarWidth} />}
                </nav>
              )}
              <main>
                {app.view.value !== "compare" && <Findings />}
                {missingPlace ? <MissingPlace {...missingPlace} /> : <View isNarrow={isNarrow} />}
              </main>
              {showsDetails.value && hasDetails && (
                <aside aria-label={t`Details`} style={{ width: detailsWidth.value }}>
                  <Splitter label={t`Width of the details`} pane="right" width={detailsWidth} />
                  <Details />
                </aside>
              )}
            </div>
          )
        }
      </Answered>
      <DropTarget actions={actions} />
      {dialog.value === "palette" && <Palette onClose={() => (dialog.value = null)} />}
      {dialog.value === "help" && <Help onClose={() => (dialog.value = null)} />}
    </div>
  );
}
