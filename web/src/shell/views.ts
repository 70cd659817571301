// The window's views, and which of them have something to show.

import type { App } from "../state/app";
import { isTriton } from "../state/opened";
import { isSettled } from "../state/resource";
import type { ViewState } from "../state/view-state";
import { t } from "../words/translate";

export interface ViewTab {
  id: ViewState["view"];
  title: string;
  isOffered: boolean;
}

export function viewTabs(app: App): ViewTab[] {
  const { builds = [] } = app.catalog.value.value ?? {};
  // Reading a build would hold up a run's first frame.
  const build = app.showsBuild.value || isSettled(app.findings.value) ? app.builds.details.value.value : undefined;
  const mayHaveBoth = builds.length > 0 && app.builds.info.value?.producer !== "llvm";
  const tab = (id: ViewTab["id"], title: string, hasContent: boolean) => ({
    id,
    title,
    isOffered: hasContent || id === app.view.value,
  });
  return [
    tab("timeline", t`Timeline`, !!app.board.value),
    app.hasOnlyTables.value ? tab("graph", t`Tables`, true) : tab("graph", t`Task graph`, !!app.entry.value?.has_graph),
    tab("ranks", t`Ranks`, !!(app.rankTable.value ?? app.gpuJob.value)),
    tab("kernels", t`Kernels`, builds.some(isTriton)),
    tab("passes", t`Passes`, builds.length > 0),
    tab("source", t`Linked source`, build?.has_source_lines ?? mayHaveBoth),
    tab("memory", t`Memory`, build?.has_memory_map ?? mayHaveBoth),
    tab("tensor", t`Tensor`, app.dumps.isAnyOpen.value || app.dumps.tensor.value !== null),
    tab("compare", t`Compare`, app.comparison.sides.value !== null),
  ];
}

export function showView(app: App, view: ViewTab["id"]): void {
  const shown = app.builds.info.value;
  const triton = app.catalog.value.value?.builds.find(isTriton);
  if (view === "kernels" && shown && triton && !isTriton(shown)) app.builds.show(triton.name, null, { view });
  else app.update({ view });
}
