// A link may name what is not there: it was typed by hand, or the files have changed since. That is always said.

import { useSignal } from "@preact/signals";
import { TriangleAlert, X } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Spacer } from "../components/controls";
import { useWindowEvent } from "../components/hooks";
import { Prose } from "../components/text";
import { counted } from "../format";
import { type App, useApp, useQuery } from "../state/app";
import { DEFAULTS, deserialise, KEYS, type ViewState } from "../state/view-state";
import { t } from "../words/translate";

interface Missing {
  message: string;
  /** What is shown in its place, if the user asks for that. */
  alternative: string;
  reset: Partial<ViewState>;
}

const NO_STAGE = { stage: null, mapStage: null, panes: null, lines: [] } satisfies Partial<ViewState>;
const NO_KERNEL = { ...NO_STAGE, compilation: null, fn: null } satisfies Partial<ViewState>;

function missingKernel({ state, builds }: App): Missing | null {
  const build = state.build.value;
  const shown = builds.info.value;
  if (shown && build !== null && build !== shown.name) {
    return {
      message: t`There is no build \`${build}\`.`,
      alternative: t`Show ${shown.name}`,
      reset: { ...NO_KERNEL, build: null },
    };
  }
  const details = builds.details.value.value;
  const compilation = state.compilation.value;
  const count = details?.compilations.length ?? 0;
  if (!details || count === 0 || compilation === null || compilation < count) return null;
  return {
    message: t`\`${details.name}\` has ${counted(count, "kernel")}, so there is no \`compilation=${compilation}\`.`,
    alternative: t`Show the build`,
    reset: NO_KERNEL,
  };
}

function useMissingStageOrFunction(): Missing | null {
  const { state, view } = useApp();
  const list = useQuery(({ builds: { kernel }, showsBuild }) =>
    showsBuild.value && kernel.value
      ? { kind: "stages", kernel: kernel.value, focus: { function: null, ignores_numbering: false } }
      : null,
  ).value;
  // The list lacks the functions that only generated code or a late stage defines.
  const compiled = useQuery(({ builds: { kernel }, state: { fn }, showsBuild }) =>
    showsBuild.value && kernel.value && fn.value !== null
      ? { kind: "function", kernel: kernel.value, name: fn.value }
      : null,
  );
  if (!list || view.value === "kernels") return null;
  const name = state.fn.value;
  if (name !== null && !list.functions.includes(name) && compiled.failure) {
    const message = t`\`${list.name}\` has no function \`${name}\`.`;
    return { message, alternative: t`Show its other functions`, reset: { fn: null, lines: [] } };
  }
  const chosen = view.value === "memory" ? [state.mapStage.value] : [state.stage.value];
  if (view.value === "source") chosen.push(...(state.panes.value ?? []));
  const stage = chosen.find((position) => position !== null && position >= list.stages.length);
  if (stage == null) return null;
  const message = t`\`${list.name}\` has ${counted(list.stages.length, "stage")}, so there is no \`stage=${stage}\`.`;
  return { message, alternative: t`Show its other stages`, reset: NO_STAGE };
}

/** The build, kernel, function or stage that the view should show, if it does not exist. */
export function useMissingPlace(): Missing | null {
  const app = useApp();
  const inKernel = useMissingStageOrFunction();
  return app.showsBuild.value ? (missingKernel(app) ?? inKernel) : null;
}

/** Stands in for the view, which would show something else. */
export function MissingPlace(missing: Missing): JSX.Element {
  const app = useApp();
  return (
    <p class="empty" role="alert">
      <span>
        <Prose text={missing.message} />{" "}
        <button type="button" class="link" onClick={() => app.update(missing.reset)}>
          {missing.alternative}
        </button>
      </span>
    </p>
  );
}

function isDefaultValue(key: keyof ViewState, text: string): boolean {
  return text === DEFAULTS[key] || text === JSON.stringify(DEFAULTS[key]) || Number(text || NaN) === DEFAULTS[key];
}

/** The fields of the address that are unknown, or whose values make no sense. */
function ignoredFields(): string[] {
  const link = location.hash.slice(1);
  const state = deserialise(link);
  const ignored = [];
  for (const [name, text] of new URLSearchParams(link)) {
    const key = KEYS.find((known) => known === name);
    if (!key || (state[key] === DEFAULTS[key] && !isDefaultValue(key, text))) ignored.push(`${name}=${text}`);
  }
  return ignored;
}

/** The runs and builds that the shown view should be about, and that are not open. */
function missingNames(app: App): string[] {
  const { state } = app;
  const catalog = app.catalog.value.value;
  if (!catalog || app.showsBuild.value) return [];
  const runs = catalog.entries.map(({ name }) => name);
  const boards = catalog.boards.map(({ id }) => id);
  const sides = [...catalog.run_sets.map(({ id }) => id), ...catalog.builds.map(({ name }) => name)];
  const isCompare = app.view.value === "compare";
  const wanted = isCompare ? [state.before.value, state.after.value] : [state.board.value, state.run.value];
  const known = isCompare ? sides : [...runs, ...boards];
  return wanted.filter((name): name is string => name !== null && !known.includes(name));
}

/** Says which parts of a link could not be followed. */
export function LinkNotice(): JSX.Element | null {
  const app = useApp();
  const ignored = useSignal(ignoredFields());
  const dismissed = useSignal("");
  useWindowEvent("popstate", () => (ignored.value = ignoredFields()));
  const sentences = missingNames(app).map((name) => t`\`${name}\` is not open, so something else is shown.`);
  if (ignored.value.length > 0) {
    const fields = ignored.value.map((field) => `\`${field}\``).join(", ");
    sentences.push(t`This part of the link means nothing, and was ignored: ${fields}.`);
  }
  const text = sentences.join(" ");
  if (text === "" || text === dismissed.value) return null;
  return (
    <div class="notice" role="alert">
      <TriangleAlert size={14} class="severity warning" aria-hidden />
      <span>
        <Prose text={text} />
      </span>
      <Spacer />
      <Button label={t`Dismiss`} icon={X} onClick={() => (dismissed.value = text)} />
    </div>
  );
}
