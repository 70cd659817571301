// This must stay the first import.
import "./state/language";

import { effect } from "@preact/signals";
import { render } from "preact";
import { editorHost } from "./host/editor";
import { type Host, reasonOf } from "./host/host";
import { recordedHost } from "./host/recorded";
import { Recording } from "./host/recording";
import { serverHost } from "./host/server";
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
import { language, t } from "./words/translate";

const root = document.getElementById("app") ?? document.body;
const editor = typeof acquireVsCodeApi === "undefined" ? null : acquireVsCodeApi();

function start(host: Host): void {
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

const packed = document.getElementById("recording")?.textContent;
if (packed) {
  Recording.unpack(packed).then(
    (recording) => start(recordedHost(recording)),
    (error) => render(<p class="empty failed">{t`This page cannot be read: ${reasonOf(error)}`}</p>, root),
  );
} else {
  start(editor ? editorHost(editor) : serverHost());
}
