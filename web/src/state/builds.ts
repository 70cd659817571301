import { computed } from "@preact/signals";
import { fullness } from "../format";
import type { BuildInfo, BuildPlace, Focus, KernelRef, SourcePlace, StageRef, StageSide } from "../host/types";
import { chainOf, linesFrom } from "./links";
import { isTriton, type Opened } from "./opened";
import { partOf } from "./resource";
import { update, type ViewState } from "./view-state";

const NO_LINES = { lines: [], side: "output" } satisfies Partial<ViewState>;
const NOTHING_SELECTED = { ...NO_LINES, source: null, finding: null } satisfies Partial<ViewState>;
/** The choices that hold for one kernel only. */
const NOTHING_CHOSEN = {
  ...NOTHING_SELECTED,
  stage: null,
  baseline: null,
  fn: null,
  panes: null,
  mapStage: null,
  space: null,
  platform: null,
  tile: null,
  launch: null,
  where: "",
} satisfies Partial<ViewState>;

/** The build, kernel and stage that are shown, with the answers about them that several views need. */
export class Builds {
  readonly details;
  readonly stages;
  readonly plan;
  /** Of a Triton build. */
  readonly kernels;
  /** Of a Triton kernel. */
  readonly kernelDetails;
  /** The lines of the text that is shown, with the source that each comes from. */
  readonly sourceMap;
  /** Those on the selected line, if it is one of TTGIR. */
  readonly layouts;

  constructor(private readonly app: Opened) {
    const { state } = app;
    this.details = app.resource(() => (this.info.value ? { kind: "build", build: this.info.value.name } : null));
    this.stages = app.resource(
      () => this.kernel.value && { kind: "stages", kernel: this.kernel.value, focus: this.focus.value },
    );
    this.kernels = app.resource(() => {
      const build = this.info.value;
      return build && (isTriton(build) || app.view.value === "kernels") ? { kind: "kernels", build: build.name } : null;
    });
    this.kernelDetails = app.resource(() => this.kernel.value && { kind: "kernel_details", kernel: this.kernel.value });
    const memory = app.resource(() => {
      const [position, platform] = [state.mapStage.value, state.platform.value];
      return this.kernel.value && { kind: "memory", ...this.kernel.value, position, platform };
    });
    this.plan = computed(() =>
      partOf(memory.value, ({ plans: [plan], memory, findings }) => plan && { ...plan, memory, findings }),
    );
    this.layouts = app.resource(() => {
      const [at, line] = [this.at.value, state.lines.value[0]];
      const isMlir = this.stages.value.value?.stages[at?.stage ?? -1]?.language === "mlir";
      return at && isMlir && line !== undefined ? { kind: "layouts", at, side: state.side.value, line } : null;
    });
    this.sourceMap = app.resource(
      () => this.at.value && { kind: "source_map", at: this.at.value, side: state.side.value },
    );
  }

  /** The one that was chosen, or that of the run, or the first. */
  readonly info = computed(() => {
    const builds = this.app.catalog.value.value?.builds ?? [];
    const wanted = this.app.state.build.value ?? this.app.entry.value?.build;
    const prefersTriton = this.app.view.value === "kernels" || !this.app.entry.value;
    return (
      builds.find(({ name }) => name === wanted) ?? builds.find((it) => prefersTriton && isTriton(it)) ?? builds[0]
    );
  });

  readonly kernel = computed((): KernelRef | null => {
    const details = this.details.value.value;
    if (!details) return null;
    const failed = details.compilations.findIndex(({ status }) => status === "failed");
    const compilation = this.app.state.compilation.value ?? Math.max(0, failed);
    return { build: details.name, compilation: compilation < details.compilations.length ? compilation : 0 };
  });

  readonly focus = computed((): Focus => {
    const { fn, renumbering } = this.app.state;
    return this.app.view.value === "passes"
      ? { function: fn.value, ignores_numbering: !renumbering.value }
      : { function: null, ignores_numbering: false };
  });

  private readonly namedStage = computed(() => this.details.value.value?.named_stage ?? null);

  /** The position of the one that was chosen or named, or that failed, or else of the first change. */
  readonly stage = computed((): number | null => {
    const chosen = this.app.state.stage.value ?? this.namedStage.value;
    const stages = this.stages.value.value?.stages;
    if (!stages) return this.app.state.stage.value;
    const first = [
      chosen !== null && chosen < stages.length ? chosen : -1,
      stages.findLastIndex(({ status }) => status === "failed"),
      // A dump may just end, with no stage that failed.
      this.stages.value.value?.status === "failed" ? stages.length - 1 : -1,
      stages.findIndex(({ changed }) => changed),
      stages.length - 1,
    ];
    return first.find((at) => at >= 0) ?? null;
  });

  readonly stageRow = computed(() => this.stages.value.value?.stages[this.stage.value ?? -1]);

  /** The stage whose text is shown, in either view. */
  readonly at = computed((): StageRef | null => {
    const stage = this.app.view.value === "memory" ? this.plan.value.value?.stage : this.stage.value;
    return this.kernel.value && stage != null ? { ...this.kernel.value, stage } : null;
  });

  /** The selected lines, unless they are on the old side of a diff. */
  readonly outputLines = computed(() => (this.app.state.side.value === "output" ? this.app.state.lines.value : []));

  /** The stages whose tiles have buffers, with their positions. */
  readonly mappedStages = computed(() => {
    const snapshots = [...(this.stages.value.value?.stages ?? []).entries()].filter(
      ([, row]) => row.kind !== "codegen",
    );
    const first = snapshots.findIndex(([, row]) => row.name === "InitMemRef");
    // Shared memory is mapped at one stage only.
    if (first < 0 && snapshots.some(([, row]) => row.language !== null && row.language !== "pypto")) return [];
    return snapshots.slice(Math.max(0, first));
  });

  /** The fullest first. */
  private readonly maps = computed(() =>
    [...(this.plan.value.value?.memory ?? [])].sort((a, b) => fullness(b) - fullness(a)),
  );

  private readonly chosenMaps = computed(() =>
    this.maps.value.filter((map) => isPartOf(map.function, this.app.state.fn.value ?? "")),
  );

  /** The chosen function, if it has no map. */
  readonly absentFunction = computed(() => (this.chosenMaps.value.length > 0 ? null : this.app.state.fn.value));

  /** The chosen function and space, or those of the selected line, or the fullest. */
  readonly map = computed(() => {
    const all = this.maps.value;
    const own = this.chosenMaps.value;
    const line = this.app.state.lines.value[0] ?? -1;
    return (
      own.find((map) => map.space === this.app.state.space.value) ??
      all.find((map) => map.buffers.some((tile) => tile.first_line === line)) ??
      all.find((map) => map.first_line <= line && line <= map.last_line) ??
      own[0] ??
      all.find((map) => map.clobbers.length > 0) ??
      all[0]
    );
  });

  /** The function that the view is about, if it is about one. */
  readonly functionName = computed(() =>
    this.app.view.value === "memory" ? (this.map.value?.function ?? null) : this.app.state.fn.value,
  );

  /** The source line that was chosen, or that the selected line comes from. */
  readonly sourcePlace = computed((): SourcePlace | null => {
    const line = this.app.state.lines.value[0];
    return (
      this.app.state.source.value ??
      chainOf(this.sourceMap.value.value, line).at(this.app.state.innermost.value ? 0 : -1) ??
      null
    );
  });

  /** The lines that come from the chosen source line. */
  readonly linesOfSource = computed((): number[] => {
    const place = this.app.state.source.value;
    return place ? linesFrom(this.sourceMap.value.value, place, this.app.state.innermost.value) : [];
  });

  update(changes: Partial<ViewState>): void {
    update(this.app.state, { ...this.changesToCarryLines(changes), ...changes });
  }

  /**
   * A line's number holds only in its own text. This gives what must change along with `changes`, so that the selected
   * lines either stay with their text or are dropped.
   */
  private changesToCarryLines(changes: Partial<ViewState>): Partial<ViewState> {
    const { state } = this.app;
    if (!("view" in changes || "baseline" in changes) || "lines" in changes || state.lines.value.length === 0)
      return {};
    const isInMemory = this.app.view.value === "memory";
    const willBeInMemory = changes.view ? changes.view === "memory" : isInMemory;
    const stage = this.at.value?.stage ?? null;
    if (isInMemory && !willBeInMemory) return stage === null ? NO_LINES : { stage };
    if (willBeInMemory && !isInMemory) {
      const hasMap = state.side.value === "output" && this.mappedStages.value.some(([position]) => position === stage);
      return hasMap ? { mapStage: stage, space: null } : NO_LINES;
    }
    return changes.baseline && state.side.value === "input" ? NO_LINES : {};
  }

  /** Goes to a kernel, and forgets what was chosen in another. */
  show(build: string | null, compilation: number | null, changes: Partial<ViewState> = {}): void {
    const view = this.app.showsBuild.value ? this.app.view.value : "passes";
    this.update({ ...NOTHING_CHOSEN, view, build, compilation, ...changes });
  }

  /** As `show`, in the view that suits the build. */
  open(build: string, compilation: number | null = null): void {
    this.show(build, compilation, { view: this.firstViewOf(build) });
  }

  showPlace({ name, compilation, stage, function: fn, space, lines }: BuildPlace, changes: Partial<ViewState>): void {
    const view = stage === null ? this.firstViewOf(name) : "passes";
    const place = space ? ({ view: "memory", mapStage: stage, space } as const) : ({ view } as const);
    this.show(name, compilation, { ...place, stage, fn, lines, ...changes });
  }

  private firstViewOf(build: string): "kernels" | "passes" {
    return firstView(this.app.catalog.value.value?.builds.find(({ name }) => name === build));
  }

  select(changes: Partial<ViewState>): void {
    this.update({ ...NOTHING_SELECTED, ...changes });
  }

  /** The stage stays, as the list that chose it by default may change. */
  selectLine(side: StageSide, line: number, stage = this.stage.value): void {
    this.select({ stage, side, lines: [line] });
  }
}

export function firstView(build: BuildInfo | undefined): "kernels" | "passes" {
  return build && isTriton(build) ? "kernels" : "passes";
}

/** Whether `name` is that function, or its cube or vector half. */
export function isPartOf(name: string, functionName: string): boolean {
  return name === functionName || [name, name.replace(/_ai[cv]$/, "")].includes(functionName.replace(/_spmd$/, ""));
}

/** The functions that a task of this name may run. `a` may be split into halves, and `a+b` runs two functions. */
export function possibleFunctions(taskName: string): string[] {
  return taskName.split("+").flatMap((name) => [name, `${name}_aic`, `${name}_aiv`]);
}
