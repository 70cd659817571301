import { computed, effect, type Signal, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { AnswerOf, Host, QueryKind } from "../host/host";
import type { Finding, Highlight, SliceRef } from "../host/types";
import { Builds } from "./builds";
import { Comparison } from "./comparison";
import { Dumps } from "./dumps";
import { Opened } from "./opened";
import { type Ask, isSettled, type Outcome, partOf } from "./resource";
import { Verification } from "./verification";
import { DEFAULTS, KEYS, type Span, type TaskRef, type ViewSignals, type ViewState } from "./view-state";

export type Theme = "light" | "dark";

const NOTHING_SELECTED = {
  slice: null,
  task: null,
  highlight: null,
  finding: null,
  range: null,
  lines: [],
  source: null,
} satisfies Partial<ViewState>;

const NOTES = ["markers", "scales"] as const;
/** These wait for the user's return to their run. */
const OF_A_RUN = [...NOTES, "window", "pinned", "toggled", "run", "scope", "focus", "allocations"] as const;
const OF_ALL_RUNS = ["labels", "setup", "squeezed", "before", "after", "comparesBuilds"] as const;

/** The keys, at any depth of the view state, that hold the name of a run or a build. */
const NAMING_KEYS = ["board", "run", "build", "before", "after"];

/** What the views share: the answers that several need, and the ways to select. */
export class App extends Opened {
  readonly theme = signal<Theme>("light");
  /** Null follows the system. */
  readonly chosenTheme = this.preferences.field<Theme | null>("theme", null);
  /** Rises with each change of colours: an editor has many themes of one kind. */
  readonly palette = signal(1);
  /** A request to bring the selected slice, the first lit one, the task or the range into sight once it can be. */
  readonly reveal = signal<"scroll" | "zoom" | "lane" | "lit" | "task" | "range" | null>(null);

  /** Only the viewer can have nothing open. */
  readonly isEmpty = computed(() => {
    const catalog = this.catalog.value.value;
    return catalog?.entries.length === 0 && catalog.builds.length === 0;
  });

  readonly summary;
  readonly findings;
  readonly layout;
  readonly details;
  readonly taskDetails;
  readonly functions;
  /** How many slices a search, a row or a finding lights, and the first of them. */
  readonly matches;
  readonly builds;
  readonly comparison: Comparison;
  readonly verification: Verification;
  readonly dumps: Dumps;

  constructor(host: Host, state: ViewSignals) {
    super(host, state);
    this.layout = this.resource(() => this.onBoard({ kind: "layout" }));
    // Findings can take a while, so they are asked for after what the first frame needs.
    const summary = this.resource(() => {
      const isReady = this.catalog.value.value && (!this.board.value || isSettled(this.layout.value));
      if (isReady) this.findingsWantedFor = this.generation.value;
      return this.findingsWantedFor === this.generation.value ? { kind: "summary" } : null;
    });
    this.summary = summary;
    this.findings = computed(() => partOf(summary.value, ({ findings }) => this.withThoseOfDumps(findings)));
    this.details = this.resource(() => state.slice.value && this.onBoard({ kind: "slice", slice: state.slice.value }));
    this.taskDetails = this.resource(
      () => this.graphTask.value && { kind: "task", run: this.graphTask.value.run, task: this.graphTask.value.id },
    );
    this.functions = this.resource(() => this.onRun({ kind: "functions" }));
    this.matches = this.resource(() => {
      const highlight = this.chosenHighlight.value;
      return highlight && this.onBoard({ kind: "search", highlight, position: 0 });
    });
    this.builds = new Builds(this);
    this.comparison = new Comparison(this, this.builds);
    this.verification = new Verification(this, this.builds);
    const isSummarised = computed(() => isSettled(summary.value));
    this.dumps = new Dumps(this, this.builds, isSummarised);
  }

  /** They come late and go last, so that a link's number of a finding keeps its meaning. */
  private withThoseOfDumps(findings: Finding[]): Finding[] {
    const known = new Set(findings.map(({ message }) => message));
    const ofDumps = this.dumps.reply.value.value?.findings.filter(({ message }) => !known.has(message)) ?? [];
    return ofDumps.length > 0 ? [...findings, ...ofDumps] : findings;
  }

  readonly title = computed(
    (): string | undefined =>
      (this.showsBuild.value && this.builds.info.value?.name) || (this.shown.value ?? this.builds.info.value?.name),
  );

  /** Each with its number, and the errors first. */
  readonly rankedFindings = computed(() => {
    const rank = ([, finding]: [number, Finding]) => Number(finding.severity !== "error");
    return [...(this.findings.value.value ?? []).entries()].sort((a, b) => rank(a) - rank(b));
  });

  private findingsWantedFor = -1;

  /** Where the axis shows 0: at the first slice, from which reports, exports and the commands count too. */
  readonly axisZeroNs = computed(() => {
    const starts = this.layout.value.value?.parts.map((part) => part.first_slice_ns) ?? [];
    return starts.length > 0 ? Math.min(...starts) : 0;
  });

  /** What to add to a time in a report to get the axis's. It is 0 but for a rank that starts after another. */
  readonly reportOffsetUs = computed(() => {
    const part = this.layout.value.value?.parts.find(({ run }) => run === this.entry.value?.name);
    return part ? (part.first_slice_ns - this.axisZeroNs.value) / 1000 : 0;
  });

  readonly finding = computed(() => {
    const index = this.state.finding.value;
    return index === null ? undefined : this.findings.value.value?.[index];
  });

  /** Where on the axis the selected finding's time was lost. */
  readonly stretches = computed((): Span[] => {
    const { run, evidence } = this.finding.value ?? {};
    if (!run || !this.board.value?.runs.includes(run)) return [];
    return evidence?.stretches?.longest_us.map((stretch) => this.onAxis(run, stretch)) ?? [];
  });

  /** The ranks of the dispatch that the shown run is part of. */
  readonly rankTable = computed(() => {
    const name = this.entry.value?.name;
    return this.summary.value.value?.dispatches.find(({ ranks }) => ranks.some((rank) => rank.name === name));
  });

  /** The same for a profiler's traces. */
  readonly gpuJob = computed(() => {
    const name = this.entry.value?.name;
    return this.summary.value.value?.gpu_jobs.find(({ ranks }) => ranks.some((rank) => rank.name === name));
  });

  /** The task that is selected, itself or by one of its slices. */
  readonly task = computed((): TaskRef | null => {
    const { task, placed } = this.details.value.value ?? {};
    return this.state.task.value ?? (task && placed ? { run: placed.slice.run, id: task.id } : null);
  });

  /** The same, if its run has a task graph. */
  readonly graphTask = computed(() => {
    const entry = this.catalog.value.value?.entries.find(({ name }) => name === this.task.value?.run);
    return entry?.has_graph ? this.task.value : null;
  });

  /** The search, or else a chosen row or finding. */
  readonly chosenHighlight = computed((): Highlight | null => {
    const search = this.state.search.value.trim();
    return search ? { search } : this.state.highlight.value;
  });

  /** What is lit: what was chosen, or else all slices of the selected task. */
  readonly highlight = computed((): Highlight | null => {
    const task = this.task.value;
    return this.chosenHighlight.value ?? (task && { run: task.run, tasks: [task.id] });
  });

  update(changes: Partial<ViewState>): void {
    this.builds.update(changes);
  }

  /** The style sheet changes first, because canvases read their colours from it. */
  setTheme(theme: Theme): void {
    document.documentElement.dataset.theme = theme;
    this.theme.value = theme;
    this.palette.value = this.palette.peek() + 1;
  }

  /** Lights some slices, and scrolls to the lane of the first. */
  light(highlight: Highlight): void {
    this.select({ highlight, search: "" });
    this.reveal.value = "lit";
  }

  /** Goes to a run, and to where it was left. */
  show(board: string): void {
    const view = this.state.view.value === "graph" ? "graph" : "timeline";
    if (board === this.shown.value) return this.update({ view });
    this.placeIn(this.shown.value).value = this.current(OF_A_RUN);
    this.update({ ...DEFAULTS, ...this.current(OF_ALL_RUNS), ...this.placeIn(board).value, board, view });
  }

  /** Keeps the user's place, and the notes on each run, when runs or builds get other names. */
  followRenaming(names: Map<string, string>): void {
    const renamed = (place: Partial<ViewState> | null) =>
      JSON.parse(JSON.stringify(place), (key, value: unknown) =>
        NAMING_KEYS.includes(key) && typeof value === "string" ? (names.get(value) ?? value) : value,
      ) as Partial<ViewState>;
    for (const [old, name] of names) this.placeIn(name).value = renamed(this.placeIn(old).value);
    this.update(renamed(this.current(KEYS)));
  }

  private placeIn(board: string | undefined): Signal<Partial<ViewState> | null> {
    return this.arrangement.field<Partial<ViewState> | null>(`place/${board ?? ""}`, null);
  }

  private current(keys: readonly (keyof ViewState)[]): Partial<ViewState> {
    return Object.fromEntries(keys.map((key) => [key, this.state[key].value]));
  }

  /** What the user has added to a run. Back returns to an earlier selection, and does not undo these. */
  notesOn(board: string | null): Partial<ViewState> {
    const id = board ?? this.catalog.value.value?.boards[0]?.id;
    const place = id === this.shown.value ? this.current(NOTES) : this.placeIn(id).value;
    return place ? Object.fromEntries(NOTES.map((key) => [key, place[key] ?? DEFAULTS[key]])) : {};
  }

  /** Replaces the whole selection. */
  select(selection: Partial<ViewState> = {}): void {
    this.update({ ...NOTHING_SELECTED, ...selection });
  }

  /** Selects a slice and brings it into sight, leaving what is lit as it is. */
  goTo(slice: SliceRef, how: "scroll" | "zoom" = "scroll"): void {
    this.update({ slice, task: null, range: null, run: this.runToKeep(slice.run) });
    this.reveal.value = how;
  }

  goToTask(task: TaskRef): void {
    this.select({ task, run: this.runToKeep(task.run) });
    this.reveal.value = "task";
  }

  /** Marks a stretch of a run on the timeline and zooms to it. `window` is in µs from the run's first slice. */
  showStretch(run: string, window: Span, selection: Partial<ViewState> = {}): void {
    // A run that has only just been shown has no axis yet.
    if (this.board.value && !isSettled(this.layout.value))
      return this.onceLaidOut(() => this.showStretch(run, window, selection));
    this.select({ view: "timeline", search: "", ...selection, range: { span: this.onAxis(run, window), lanes: null } });
    this.reveal.value = "range";
  }

  /** Nothing is done if the user has gone to another run meanwhile. */
  private onceLaidOut(act: () => void): void {
    const board = this.shown.value;
    const stop = effect(() => {
      if (board === this.shown.value && !isSettled(this.layout.value)) return;
      queueMicrotask(() => {
        stop();
        if (board === this.shown.value) act();
      });
    });
  }

  /** On a board of one run there is nothing to choose, and the link stays short. */
  runToKeep(run: string): string | null {
    return (this.board.value?.runs.length ?? 0) > 1 ? run : null;
  }

  private onAxis(run: string, [start, end]: Span): Span {
    const zero = this.layout.value.value?.parts.find((part) => part.run === run)?.first_slice_ns ?? 0;
    return [zero + Math.round(start * 1000), zero + Math.round(end * 1000)];
  }

  isAboutShown(finding: Finding): boolean {
    if (this.showsBuild.value)
      return finding.build ? finding.build.name === this.builds.info.value?.name : finding.run === null;
    if (finding.build) return finding.build.name === this.entry.value?.build && finding.severity !== "note";
    return finding.run === null || finding.run === this.shown.value || !!this.board.value?.runs.includes(finding.run);
  }

  mark(times: number[]): void {
    this.update({ markers: [...new Set([...this.state.markers.value, ...times])].sort((a, b) => a - b) });
  }
}

export const AppContext = createContext<App | null>(null);

export function useApp(): App {
  const app = useContext(AppContext);
  if (!app) throw new Error("a view was rendered outside the app");
  return app;
}

/** `ask` may read signals, but no props: it is kept from the first render. */
export function useQuery<Kind extends QueryKind>(ask: (app: App) => Ask<Kind>): Outcome<AnswerOf<Kind>> {
  const app = useApp();
  return useMemo(() => app.resource(() => ask(app)), [app]).value;
}

/** As `useSignal`, but Reload, Back and a return to the view restore it. */
export function useArranged<Value>(name: string, initial: Value): Signal<Value> {
  return useApp().arrangement.field(name, initial);
}

/** As `useSignal`, but it holds for every run, and after a reload. */
export function usePreference<Value>(name: string, initial: Value): Signal<Value> {
  return useApp().preferences.field(name, initial);
}
