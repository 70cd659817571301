import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { commandSets, writtenKey } from "../components/commands";
import { Dialog } from "../components/Dialog";
import { matching } from "../components/searching";
import { Empty } from "../components/text";
import { clamp, fileName, folderOf, stageTitle } from "../format";
import { type App, useApp } from "../state/app";
import { kernelOptions } from "../views/passes/StageList";
import { t } from "../words/translate";
import { showView, viewTabs } from "./views";

const MOST_LISTED = 60;

interface Choice {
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

/** With those that have nothing to show, since they say what would fill them. */
function views(app: App): Choice[] {
  return viewTabs(app).map(({ id, title }) => ({ name: title, kind: t`View`, choose: () => showView(app, id) }));
}

/** A file leads to the run or the build that it is part of. */
function files(app: App): Choice[] {
  const { artifacts = [], entries = [], builds = [] } = app.catalog.value.value ?? {};
  const runInFolder = new Map(entries.map(({ file, name }) => [folderOf(file), name]));
  const runOfFile = new Map(entries.map(({ file, name }) => [file, name]));
  const choices: Choice[] = [];
  for (const { path } of artifacts) {
    const build = builds.find((build) => build.path === path)?.name;
    const run = runOfFile.get(path) ?? runInFolder.get(folderOf(path));
    const name = `${fileName(path)} (${build ?? run})`;
    if (build)
      choices.push({
        name,
        kind: t`File`,
        choose: () => app.builds.open(build),
      });
    else if (run) choices.push({ name, kind: t`File`, choose: () => app.show(run) });
  }
  return choices;
}

function ofRuns(app: App): Choice[] {
  const choices: Choice[] = [];
  for (const { name } of app.catalog.value.value?.entries ?? []) {
    choices.push({ name, kind: t`Run`, choose: () => app.show(name) });
  }
  for (const { label } of app.functions.value.value?.runs[0]?.functions ?? []) {
    const choose = () => {
      app.update({ view: "timeline" });
      app.light({ functions: [label] });
    };
    choices.push({ name: label, kind: t`Function`, choose });
  }
  return choices;
}

function ofBuilds({ builds, catalog }: App): Choice[] {
  const choices: Choice[] = [];
  for (const { name } of catalog.value.value?.builds ?? []) {
    choices.push({ name, kind: t`Build`, choose: () => builds.open(name) });
  }
  const kernel = builds.kernel.value;
  if (!kernel) return choices;
  for (const [position, name] of kernelOptions(builds)) {
    choices.push({ name, kind: t`Kernel`, choose: () => builds.show(kernel.build, Number(position)) });
  }
  for (const fn of builds.stages.value.value?.functions ?? []) {
    const choose = () => builds.show(kernel.build, kernel.compilation, { view: "passes", fn });
    choices.push({ name: fn, kind: t`Its passes`, choose });
  }
  for (const [stage, row] of builds.stages.value.value?.stages.entries() ?? []) {
    const choose = () => builds.show(kernel.build, kernel.compilation, { view: "passes", stage });
    choices.push({ name: stageTitle(row), kind: t`Pass`, choose });
  }
  return choices;
}

/** A name that starts with the text comes first, and then the shorter. */
function bestMatches(choices: Choice[], text: string): Choice[] {
  const wanted = text.trim().toLowerCase();
  if (wanted === "") return choices;
  const found = matching(choices, wanted, ({ name, kind }) => [name, kind]);
  const rank = ({ name }: Choice) => (name.toLowerCase().startsWith(wanted) ? 0 : 1e6) + name.length;
  return found.sort((a, b) => rank(a) - rank(b));
}

/** Finds a view, a command, a run, a function, a build, a kernel, a pass or a file by its name. */
export function Palette({ onClose }: { onClose: () => void }): JSX.Element {
  const app = useApp();
  const [text, cursor] = [useSignal(""), useSignal(0)];
  const list = useRef<HTMLDivElement>(null);
  const found = bestMatches(
    [...views(app), ...ofRuns(app), ...ofBuilds(app), ...commands(), ...files(app)],
    text.value,
  ).slice(0, MOST_LISTED);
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
    <Dialog title={t`Go to`} onClose={onClose}>
      <input
        class="palette-text"
        autofocus
        role="combobox"
        aria-label={t`Name or command`}
        aria-expanded
        aria-controls="palette-choices"
        aria-activedescendant={found.length > 0 ? `palette-choice-${cursor.value}` : undefined}
        placeholder={t`A function, kernel, pass, run, file, view or command`}
        spellcheck={false}
        autocomplete="off"
        value={text.value}
        onInput={(event) => ([text.value, cursor.value] = [event.currentTarget.value, 0])}
        onKeyDown={pressKey}
      />
      <div id="palette-choices" class="palette-choices" role="listbox" aria-label={t`Choices`} ref={list}>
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
      </div>
      {found.length === 0 && <Empty>{t`Nothing has that name.`}</Empty>}
    </Dialog>
  );
}
