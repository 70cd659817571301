import { computed } from "@preact/signals";
import type {
  Baseline,
  BuildInfo,
  BuildPlace,
  Focus,
  KernelRef,
  SourcePlace,
  StageRef,
  StageSide,
} from "../host/types";
import type { App } from "./app";
import { chainOf, linesFrom } from "./links";
import { DEFAULTS, type ViewState } from "./view-state";

const NOTHING_SELECTED = { lines: [], side: "output", source: null, finding: null } satisfies Partial<ViewState>;

/** The build, kernel and stage that are shown, with the answers about them that several views need. */
export class Builds {
  readonly details;
  readonly stages;
  readonly plan;
  /** The lines of the text that is shown, with the source that each comes from. */
  readonly sourceMap;

  constructor(private readonly app: App) {
    const { state } = app;
    this.details = app.resource(() => (this.info.value ? { kind: "build", build: this.info.value.name } : null));
    this.stages = app.resource(
      () => this.kernel.value && { kind: "stages", kernel: this.kernel.value, focus: this.focus.value },
    );
    this.plan = app.resource(() => {
      const options = { stage: state.mapStage.value ?? this.namedStage.value, platform: state.platform.value };
      return this.kernel.value && { kind: "memory", kernel: this.kernel.value, options };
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

  /** Generated code has no line in common with its input. */
  readonly baseline = computed(
    (): Baseline => this.app.state.baseline.value ?? (this.stageRow.value?.kind === "codegen" ? "nothing" : "input"),
  );

  /** The fullest first. */
  private readonly maps = computed(() =>
    [...(this.plan.value.value?.memory ?? [])].sort((a, b) => fullness(b) - fullness(a)),
  );

  private readonly chosenMaps = computed(() => {
    const whole = this.app.state.fn.value?.replace(/_spmd$/, "");
    return this.maps.value.filter((map) => [map.function, map.function.replace(/_ai[cv]$/, "")].includes(whole ?? ""));
  });

  /** The chosen function, if it has no map. */
  readonly absentFunction = computed(() => (this.chosenMaps.value.length > 0 ? null : this.app.state.fn.value));

  /** The chosen function and space, or the fullest. */
  readonly map = computed(() => {
    const [{ space }, all, own] = [this.app.state, this.maps.value, this.chosenMaps.value];
    return (
      own.find((map) => map.space === space.value) ?? own[0] ?? all.find((map) => map.clobbers.length > 0) ?? all[0]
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

  /** Goes to a kernel, and forgets what was chosen in another. */
  show(build: string, compilation: number | null, changes: Partial<ViewState> = {}): void {
    const { stage, mapStage, baseline, fn, space, panes, launch } = DEFAULTS;
    const view = this.app.showsBuild.value ? this.app.view.value : "passes";
    this.app.update({
      ...NOTHING_SELECTED,
      stage,
      mapStage,
      baseline,
      fn,
      space,
      panes,
      launch,
      view,
      build,
      compilation,
      ...changes,
    });
  }

  showPlace({ name, compilation, stage, function: fn, space, lines }: BuildPlace, changes: Partial<ViewState>): void {
    const view = stage === null ? this.firstView(name) : "passes";
    const place = space ? ({ view: "memory", mapStage: stage, space } as const) : ({ view } as const);
    this.show(name, compilation, { ...place, stage, fn, lines, ...changes });
  }

  firstView(build: string): "kernels" | "passes" {
    return this.app.catalog.value.value?.builds.some((it) => it.name === build && isTriton(it)) ? "kernels" : "passes";
  }

  select(changes: Partial<ViewState>): void {
    this.app.update({ ...NOTHING_SELECTED, ...changes });
  }

  /** The stage stays, as the list that chose it by default may change. */
  selectLine(side: StageSide, line: number, stage = this.stage.value): void {
    this.select({ stage, side, lines: [line] });
  }
}

export const isTriton = ({ has_triton }: BuildInfo): boolean => has_triton;

export function fullness({ peak_bytes, limit_bytes }: { peak_bytes: number; limit_bytes: number | null }): number {
  return limit_bytes ? peak_bytes / limit_bytes : 0;
}
