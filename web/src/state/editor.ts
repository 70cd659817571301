// Keeps the page in step with VS Code: its theme, its sidebar and its cursor.

import { effect } from "@preact/signals";
import { type EditorApi, onEditorMessage } from "../host/editor";
import type { Destination, ThemeChoice } from "../host/editor-messages";
import type { Site, SourcePlace } from "../host/types";
import type { App } from "./app";
import { possibleFunctions } from "./builds";
import type { KeptValues } from "./kept";
import { deserialise, serialise } from "./view-state";

function followTheme(app: App): void {
  let choice: ThemeChoice = "auto";
  const kindOf = () =>
    /^vscode-(dark|high-contrast)$/.test(document.body.dataset.vscodeThemeKind ?? "") ? "dark" : "light";
  const apply = () => {
    // The style sheet takes the editor's own colours while the page's theme is of the same kind.
    document.documentElement.dataset.editor = kindOf();
    app.setTheme(choice === "auto" ? kindOf() : choice);
  };
  document.getElementById("_defaultStyles")?.remove();
  new MutationObserver(apply).observe(document.body, {
    attributeFilter: ["data-vscode-theme-kind", "data-vscode-theme-name"],
  });
  onEditorMessage((message) => message.kind === "theme" && ((choice = message.theme), apply()));
  apply();
}

function go(app: App, { view, build, compilation, stage, function: fn, run }: Destination): void {
  if (run !== undefined) {
    app.show(run);
    app.update({ view });
    if (fn !== undefined) app.light({ functions: possibleFunctions(fn) });
  } else if (build !== undefined) {
    app.builds.show(build, compilation ?? null, { view, stage: stage ?? null, fn: fn ?? null });
  } else {
    app.builds.show(app.state.build.value, null, { view });
  }
}

export function followEditor(app: App, api: EditorApi): void {
  const { builds, state } = app;
  const saved = api.getState() as { link?: string; arrangement?: KeptValues } | undefined;
  app.arrangement.restore(saved?.arrangement ?? {});
  app.update(deserialise(saved?.link ?? document.body.dataset.link ?? ""));
  const paths: unknown = JSON.parse(document.body.dataset.paths ?? "[]");
  effect(() => api.setState({ paths, link: serialise(state), arrangement: app.arrangement.values() }));
  followTheme(app);

  effect(() => {
    const at = app.view.value === "passes" ? builds.at.value : null;
    if (at) api.postMessage({ kind: "stage", kernel: at, stage: at.stage });
  });

  // The editor is not sent to where it has just said that it is, nor to what was selected before a reload.
  let known = JSON.stringify(state.source.peek());
  effect(() => {
    const isWanted = app.showsBuild.value && (state.source.value !== null || state.lines.value.length > 0);
    const [place, kernel] = [isWanted ? builds.sourcePlace.value : null, builds.kernel.value];
    if (place && !kernel) return;
    if (place && kernel && JSON.stringify(place) !== known) api.postMessage({ kind: "source", kernel, place });
    known = JSON.stringify(place);
  });

  const marks = app.resource(() => (app.showsBuild.value ? { kind: "marks" } : null));
  let sites: Site[] = [];
  effect(() => void (sites = marks.value.value?.sites ?? []));
  const light = (path: string, line: number) => {
    const inFile = sites.filter((site) => site.path === path && site.build === builds.kernel.value?.build);
    const around = inFile.filter((site) => site.place.line <= line && line <= site.last_line);
    const site = around.find((it) => it.compilation === builds.kernel.value?.compilation) ?? around.at(-1);
    const file = inFile[0]?.place.file;
    if (file === undefined) return;
    const source: SourcePlace = { file, line };
    known = JSON.stringify(source);
    if (site && site.compilation !== builds.kernel.value?.compilation)
      builds.show(site.build, site.compilation, { source });
    // A function that is followed gives way to the one that the cursor is in.
    else builds.select({ source, stage: builds.stage.value, fn: state.fn.value && (site?.function ?? state.fn.value) });
  };
  onEditorMessage((message) => {
    if (message.kind === "go") go(app, message.to);
    if (message.kind === "cursor" && message.build === builds.kernel.value?.build) light(message.path, message.line);
  });
  api.postMessage({ kind: "ready" });
}
