import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useWindowEvent } from "./hooks";

export interface Command {
  /** Values of `KeyboardEvent.key`; for a command without `run`, a description of the gesture. */
  keys: string[];
  label: string;
  run?: (key: string) => void;
}

/** The commands of every mounted view, from which the help and the palette are written. */
export const commandSets = signal<{ title: string; commands: Command[] }[]>([]);

/** A value of `KeyboardEvent.key`, as it is printed on a keyboard. */
export function writtenKey(key: string): string {
  if (!/^[a-z]$/i.test(key)) return key === "Escape" ? "Esc" : key;
  return key === key.toUpperCase() ? `Shift+${key}` : key.toUpperCase();
}

/** Whether a key is meant for a field, a dialog or the browser. */
export function isForSomethingElse(event: KeyboardEvent): boolean {
  if (event.key === "Escape" && document.querySelector(":popover-open")) return true;
  // A list of choices keeps its arrows and Space, and gives up the letters.
  const fields = /^\S$/.test(event.key) ? "input, textarea, dialog" : "input, select, textarea, dialog";
  const isInField = event.target instanceof Element && event.target.closest(fields) !== null;
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  return isInField || isShortcut || event.defaultPrevented;
}

export function useCommands(title: string, commands: Command[]): void {
  const set = useRef({ title, commands }).current;
  set.commands = commands;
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

/** Opens the search of the code that has the focus, or else of the first in the view. Says whether there is any. */
export function searchInCode(): boolean {
  const frame = document.activeElement?.closest(".code-frame") ?? document.querySelector("main .code-frame");
  frame?.dispatchEvent(new Event("search"));
  return frame !== null;
}

/** Goes to the view's search field, unless the focus is in some code. */
export function startSearch(): void {
  const field = document.querySelector<HTMLInputElement>("main .text-box input");
  if (field && !document.activeElement?.closest(".code-frame")) field.select();
  else searchInCode();
}
