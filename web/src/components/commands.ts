import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useWindowEvent } from "./hooks";

export interface Command {
  /** Values of `KeyboardEvent.key`; for a command without `run`, a description of the gesture. */
  keys: string[];
  label: string;
  run?: (key: string) => void;
}

/** The commands of every mounted view, from which the help is written. */
export const commandSets = signal<{ title: string; commands: Command[] }[]>([]);

/** Whether a key is meant for a field, a dialog or the browser. */
export function isForSomethingElse(event: KeyboardEvent): boolean {
  const isInField = event.target instanceof Element && event.target.closest("input, select, textarea, dialog") !== null;
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  return isInField || isShortcut || event.defaultPrevented;
}

export function useCommands(title: string, commands: Command[]): void {
  const set = useRef({ title, commands }).current;
  useLayoutEffect(() => {
    commandSets.value = [...commandSets.value, set];
    return () => (commandSets.value = commandSets.value.filter((other) => other !== set));
  }, []);
  useWindowEvent("keydown", (event) => {
    const run = commands.find((command) => command.run && command.keys.includes(event.key))?.run;
    if (!run || isForSomethingElse(event)) return;
    event.preventDefault();
    run(event.key);
  });
}

/** The id of the shown view's search box. */
export const SEARCH_BOX = "view-search";
