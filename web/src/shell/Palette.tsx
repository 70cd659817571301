import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { commandSets, writtenKey } from "../components/commands";
import { Dialog } from "../components/Dialog";
import { Empty } from "../components/text";
import { clamp } from "../format";
import { type App, useApp } from "../state/app";
import { kernelOptions, stageTitle } from "../views/passes/StageList";

const MOST_LISTED = 60;

export interface Choice {
  name: string;
  /** Such as "Pass" or "Function". It is searched too. */
  kind: string;
  key?: string;
  choose: () => void;
}

function commands(): Choice[] {
  const choices: Choice[] = [];
  for (const { title, commands } of commandSets.value) {
    for (const { keys, label, run } of commands) {
      if (!run) continue;
      // A command that asks for its key does something else for each.
      for (const key of run.length > 0 ? keys : keys.slice(0, 1)) {
        choices.push({ name: label, kind: title, key: writtenKey(key), choose: () => run(key) });
      }
    }
  }
  return choices;
}

function ofRuns(app: App): Choice[] {
  const choices: Choice[] = [];
  for (const { name } of app.catalog.value.value?.entries ?? []) {
    choices.push({ name, kind: "Run", choose: () => app.show(name) });
  }
  for (const { label } of app.functions.value.value?.runs[0]?.functions ?? []) {
    const choose = () => {
      app.update({ view: "timeline" });
      app.light({ functions: [label] });
    };
    choices.push({ name: label, kind: "Function", choose });
  }
  return choices;
}

function ofBuilds({ builds, catalog }: App): Choice[] {
  const choices: Choice[] = [];
  for (const { name } of catalog.value.value?.builds ?? []) {
    choices.push({ name, kind: "Build", choose: () => builds.show(name, null, { view: builds.firstView(name) }) });
  }
  const kernel = builds.kernel.value;
  if (!kernel) return choices;
  for (const [position, name] of kernelOptions(builds.details.value.value?.compilations ?? [])) {
    choices.push({ name, kind: "Kernel", choose: () => builds.show(kernel.build, Number(position)) });
  }
  for (const [stage, row] of builds.stages.value.value?.stages.entries() ?? []) {
    const choose = () => builds.show(kernel.build, kernel.compilation, { view: "passes", stage });
    choices.push({ name: stageTitle(row), kind: "Pass", choose });
  }
  return choices;
}

/** Those that have every word. A name that starts with the text comes first, and then the shorter. */
function matching(choices: Choice[], text: string): Choice[] {
  const wanted = text.trim().toLowerCase();
  if (wanted === "") return choices;
  const words = wanted.split(/\s+/);
  const found = choices.filter(({ name, kind }) =>
    words.every((word) => `${name} ${kind}`.toLowerCase().includes(word)),
  );
  const rank = ({ name }: Choice) => (name.toLowerCase().startsWith(wanted) ? 0 : 1e6) + name.length;
  return found.sort((a, b) => rank(a) - rank(b));
}

/** Finds a view, a command, a run, a function, a build, a kernel or a pass by its name. */
export function Palette({ views, onClose }: { views: Choice[]; onClose: () => void }): JSX.Element {
  const app = useApp();
  const [text, cursor] = [useSignal(""), useSignal(0)];
  const list = useRef<HTMLDivElement>(null);
  const found = matching([...views, ...ofRuns(app), ...ofBuilds(app), ...commands()], text.value).slice(0, MOST_LISTED);
  useLayoutEffect(() => list.current?.children[cursor.value]?.scrollIntoView({ block: "nearest" }), [cursor.value]);

  const choose = (choice: Choice | undefined) => {
    if (!choice) return;
    // While the dialog is open, a command cannot move the focus.
    list.current?.closest("dialog")?.close();
    onClose();
    choice.choose();
  };
  const pressKey = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    if (step) cursor.value = clamp(cursor.value + step, 0, found.length - 1);
    else choose(found[cursor.value]);
  };
  return (
    <Dialog title="Go to" onClose={onClose}>
      <input
        class="palette-text"
        autofocus
        role="combobox"
        aria-label="Name or command"
        aria-expanded
        aria-controls="palette-choices"
        aria-activedescendant={found.length > 0 ? `palette-choice-${cursor.value}` : undefined}
        placeholder="A function, kernel, pass, run, view or command"
        spellcheck={false}
        autocomplete="off"
        value={text.value}
        onInput={(event) => ([text.value, cursor.value] = [event.currentTarget.value, 0])}
        onKeyDown={pressKey}
      />
      <div id="palette-choices" class="palette-choices" role="listbox" aria-label="Choices" ref={list}>
        {found.map((choice, at) => (
          <div
            key={at}
            id={`palette-choice-${at}`}
            class="list-row"
            role="option"
            aria-selected={at === cursor.value}
            onClick={() => choose(choice)}
          >
            <span class="ellipsis">{choice.name}</span>
            {choice.key && <kbd>{choice.key}</kbd>}
            <span class="number muted">{choice.kind}</span>
          </div>
        ))}
        {found.length === 0 && <Empty>Nothing has that name.</Empty>}
      </div>
    </Dialog>
  );
}
