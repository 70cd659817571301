import { effect } from "@preact/signals";
import { deserialise, serialise, update, type ViewSignals } from "./view-state";

const SETTLE_MS = 150;

/** Keeps the view state in the address, with a step in the history for each new selection. */
export function followAddressBar(state: ViewSignals): void {
  const selection = () =>
    JSON.stringify(
      [
        state.view,
        state.board,
        state.task,
        state.focus,
        state.slice,
        state.highlight,
        state.finding,
        state.build,
        state.compilation,
        state.stage,
        state.fn,
      ].map((it) => it.peek()),
    );
  let lastSelection = "";
  let timer = 0;
  const read = () => {
    clearTimeout(timer);
    update(state, deserialise(location.hash.slice(1)));
    lastSelection = selection();
  };
  read();
  addEventListener("popstate", read);
  effect(() => {
    const hash = serialise(state);
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      if (hash === location.hash.slice(1)) return;
      history[selection() === lastSelection ? "replaceState" : "pushState"](null, "", `#${hash}`);
      lastSelection = selection();
    }, SETTLE_MS);
  });
}
