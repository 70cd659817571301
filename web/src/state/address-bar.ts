import { batch, effect } from "@preact/signals";
import type { App } from "./app";
import type { KeptValues } from "./kept";
import { deserialise, serialise, update } from "./view-state";

const SETTLE_MS = 150;
const BEFORE_RELOAD = "tilescope-reload";
/** A change of one of these is a step in the history. */
const SELECTION = [
  "view",
  "board",
  "task",
  "focus",
  "slice",
  "highlight",
  "finding",
  "build",
  "compilation",
  "stage",
  "fn",
] as const;
const GESTURES = ["pointerdown", "click", "keydown", "input", "change", "drop"];

/** Keeps the view state in the address, and the arrangement beside it, with a step for each thing that the user selects. */
export function followAddressBar(app: App): void {
  const { state, arrangement } = app;
  const selection = () => JSON.stringify(SELECTION.map((key) => state[key].peek()));
  let lastSelection = "";
  let hasActed = false;
  let timer = 0;
  let write: (() => void) | undefined;

  const read = (isStep: boolean) => {
    write = undefined;
    const wanted = deserialise(location.hash.slice(1));
    // A link that was typed or followed has no arrangement.
    const kept = history.state as KeptValues | null;
    batch(() => {
      const notes = isStep && kept ? app.notesOn(wanted.board) : {};
      arrangement.restore(kept ?? {});
      update(state, { ...wanted, ...notes });
    });
    [lastSelection, hasActed] = [selection(), false];
  };
  read(false);
  addEventListener("popstate", () => read(true));

  const writeNow = () => {
    write?.();
    write = undefined;
  };
  // A quick second click is a step of its own, and the page itself may reload at once.
  for (const event of ["pointerdown", BEFORE_RELOAD]) addEventListener(event, writeNow, { capture: true });

  for (const gesture of GESTURES) addEventListener(gesture, () => (hasActed = true), { capture: true });

  effect(() => {
    const [hash, kept] = [serialise(state), arrangement.values()];
    write = () => {
      // What a view selects by itself, once its answer has come, belongs to the step that opened it.
      const isStep = hasActed && selection() !== lastSelection;
      const address = hash === location.hash.slice(1) ? location.href : `#${hash}`;
      history[isStep ? "pushState" : "replaceState"](kept, "", address);
      lastSelection = selection();
      hasActed &&= !isStep;
    };
    clearTimeout(timer);
    timer = window.setTimeout(writeNow, SETTLE_MS);
  });
}

/** The page comes back as it is now. */
export function reloadPage(): void {
  dispatchEvent(new Event(BEFORE_RELOAD));
  location.reload();
}
