// This must stay the first import.
import "./state/language";

import { effect } from "@preact/signals";
import { render } from "preact";
import type { EditorApi } from "./host/editor";
import type { Host } from "./host/host";
import { Shell } from "./shell/Shell";
import { followAddressBar } from "./state/address-bar";
import { App, AppContext } from "./state/app";
import { followEditor } from "./state/editor";
import { followStorage } from "./state/kept";
import { createViewState } from "./state/view-state";
import "./styles/builds.css";
import "./styles/code.css";
import "./styles/compare.css";
import "./styles/components.css";
import "./styles/device.css";
import "./styles/editor.css";
import "./styles/graph.css";
import "./styles/ranks.css";
import "./styles/shell.css";
import "./styles/timeline.css";
import "./styles/tokens.css";
import { language } from "./words/translate";

export const root = document.getElementById("app") ?? document.body;

/** Draws the window. */
export function start(host: Host, editor: EditorApi | null = null): void {
  const app = new App(host, createViewState());
  followStorage(app.preferences);
  document.documentElement.lang = language();
  if (editor) {
    followEditor(app, editor);
  } else {
    if (host.exported?.link && !location.hash) history.replaceState(null, "", `#${host.exported.link}`);
    followAddressBar(app);
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const followTheme = () => app.setTheme(app.chosenTheme.value ?? (prefersDark.matches ? "dark" : "light"));
    prefersDark.addEventListener("change", followTheme);
    effect(followTheme);
  }
  render(
    <AppContext.Provider value={app}>
      <Shell />
    </AppContext.Provider>,
    root,
  );
}
