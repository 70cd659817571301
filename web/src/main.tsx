import { render } from "preact";
import { editorHost } from "./host/editor";
import { recordedHost, type Recording } from "./host/recorded";
import { serverHost } from "./host/server";
import { Shell } from "./shell/Shell";
import { followAddressBar } from "./state/address-bar";
import { App, AppContext } from "./state/app";
import { followEditor } from "./state/editor";
import { createViewState } from "./state/view-state";
import "./styles/tokens.css";
import "./styles/components.css";
import "./styles/shell.css";
import "./styles/timeline.css";
import "./styles/graph.css";
import "./styles/compare.css";
import "./styles/code.css";
import "./styles/builds.css";
import "./styles/editor.css";

const recording = document.getElementById("recording")?.textContent;
const editor = typeof acquireVsCodeApi === "undefined" ? null : acquireVsCodeApi();
const host = editor ? editorHost(editor) : recording ? recordedHost(JSON.parse(recording) as Recording) : serverHost();
const app = new App(host, createViewState());

if (editor) {
  followEditor(app, editor);
} else {
  followAddressBar(app.state);
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => app.setTheme(prefersDark.matches ? "dark" : "light");
  prefersDark.addEventListener("change", followSystem);
  followSystem();
}

render(
  <AppContext.Provider value={app}>
    <Shell />
  </AppContext.Provider>,
  document.getElementById("app") ?? document.body,
);
