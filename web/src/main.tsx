import { render } from "preact";
import { recordedHost, type Recording } from "./host/recorded";
import { serverHost } from "./host/server";
import { Shell } from "./shell/Shell";
import { followAddressBar } from "./state/address-bar";
import { App, AppContext } from "./state/app";
import { createViewState } from "./state/view-state";
import "./styles/tokens.css";
import "./styles/components.css";
import "./styles/shell.css";
import "./styles/timeline.css";
import "./styles/graph.css";
import "./styles/compare.css";
import "./styles/code.css";
import "./styles/builds.css";

const recording = document.getElementById("recording")?.textContent;
const app = new App(recording ? recordedHost(JSON.parse(recording) as Recording) : serverHost(), createViewState());
followAddressBar(app.state);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => app.setTheme(prefersDark.matches ? "dark" : "light");
prefersDark.addEventListener("change", followSystem);
followSystem();

render(
  <AppContext.Provider value={app}>
    <Shell />
  </AppContext.Provider>,
  document.getElementById("app") ?? document.body,
);
