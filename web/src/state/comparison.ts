import { computed } from "@preact/signals";
import type { Baseline, KernelRef, RunSet, StageDifference, StageRef } from "../host/types";
import type { Builds } from "./builds";
import type { Opened } from "./opened";

export type ComparedKind = "runs" | "builds";

export interface Sides {
  before: string;
  after: string;
}

/** What Compare sets side by side. A diff that it opened in Passes goes on using its answers. */
export class Comparison {
  readonly ofBuilds;
  readonly ofKernels;

  constructor(
    private readonly app: Opened,
    private readonly builds: Builds,
  ) {
    this.ofBuilds = app.resource(() => {
      if (app.view.value === "compare") return this.sides.value && { kind: "compare_builds", ...this.sides.value };
      const [before, after] = this.diffedKernels.value;
      return before && after ? { kind: "compare_builds", before: before.build, after: after.build } : null;
    });
    this.ofKernels = app.resource(() => {
      const [before, after] = app.view.value === "compare" ? (app.state.pair.value ?? []) : this.diffedKernels.value;
      return before && after ? { kind: "compare_kernels", before, after } : null;
    });
  }

  /** Those that stand for the opened paths come first, in the order in which the paths were given. */
  private readonly runSets = computed((): RunSet[] => {
    const catalog = this.app.catalog.value.value;
    if (!catalog) return [];
    const opened = catalog.opened_sides.run_sets.flatMap((id) => catalog.run_sets.filter((set) => set.id === id));
    return [...new Set([...opened, ...catalog.run_sets])];
  });

  private readonly buildNames = computed(() => this.app.catalog.value.value?.builds.map(({ name }) => name) ?? []);

  readonly offersBothKinds = computed(() => this.runSets.value.length > 1 && this.buildNames.value.length > 1);

  readonly kind = computed((): ComparedKind => {
    if (!this.offersBothKinds.value) return this.buildNames.value.length > 1 ? "builds" : "runs";
    const opened = this.app.catalog.value.value?.opened_sides;
    const onlyBuildsPairUp = !!opened?.builds && opened.run_sets.length < 2;
    return (this.app.state.comparesBuilds.value ?? onlyBuildsPairUp) ? "builds" : "runs";
  });

  readonly sides = computed((): Sides | null => (this.kind.value === "builds" ? this.buildSides() : this.runSides()));

  private buildSides(): Sides | null {
    const { state, catalog } = this.app;
    const names = [...(catalog.value.value?.opened_sides.builds ?? []), ...this.buildNames.value];
    const before = names.find((name) => name === state.before.value) ?? names[0];
    const after = names.find((name) => name === state.after.value) ?? names.find((name) => name !== before);
    return before !== undefined && after !== undefined ? { before, after } : null;
  }

  /** Runs of unlike kinds are paired only if a link names them or nothing else is open. The answer is then a refusal. */
  private runSides(): Sides | null {
    const { state } = this.app;
    const sets = this.runSets.value;
    const before = sets.find(({ id }) => id === state.before.value) ?? sets[0];
    if (!before) return null;
    const separate = sets.filter((set) => !set.runs.some((run) => before.runs.includes(run)));
    const after =
      sets.find(({ id }) => id === state.after.value) ??
      separate.find((set) => this.areAlike(before, set)) ??
      separate[0] ??
      sets.find((set) => set !== before);
    return after ? { before: before.id, after: after.id } : null;
  }

  private readonly kindOfRun = computed(
    () => new Map(this.app.catalog.value.value?.entries.map(({ name, kind }) => [name, kind])),
  );

  private areAlike(first: RunSet, second: RunSet): boolean {
    const kinds = new Set(first.runs.map((run) => this.kindOfRun.value.get(run)));
    return second.runs.some((run) => kinds.has(this.kindOfRun.value.get(run)));
  }

  /** What a side can be set to. Before needs a like run somewhere, and After must be like Before. */
  choices(side: keyof Sides): string[] {
    if (this.kind.value === "builds") return this.buildNames.value;
    const sets = this.runSets.value;
    const sides = this.sides.value;
    const isOffered = (set: RunSet) =>
      sets.some(
        (other) => (side === "before" ? other !== set : other.id === sides?.before) && this.areAlike(set, other),
      );
    return sets.filter((set) => set.id === sides?.[side] || isOffered(set)).map(({ id }) => id);
  }

  /** After stays, unless it is not like the new Before. */
  chooseBefore(before: string): void {
    const after = this.sides.value?.after ?? null;
    const [first, second] = [before, after].map((id) => this.runSets.value.find((set) => set.id === id));
    const areUnlike = this.kind.value === "runs" && !!first && !!second && !this.areAlike(first, second);
    this.builds.update({ before, after: areUnlike ? null : after });
  }

  /** What the stage is compared with. */
  readonly baseline = computed((): Baseline => {
    // Generated code has no line in common with its input.
    const usual = this.builds.stageRow.value?.kind === "codegen" ? "nothing" : "input";
    const foreign = this.foreignBaseline.value;
    if (!foreign) return this.app.state.baseline.value ?? usual;
    const counterpart = this.shownStagePair.value?.positions[0] ?? null;
    return counterpart === null ? usual : { ...foreign, stage: counterpart };
  });

  /** The baseline, if it is a stage of another kernel than the one that is shown. */
  readonly foreignBaseline = computed((): StageRef | null => {
    const baseline = this.app.state.baseline.value;
    const kernel = this.builds.kernel.value;
    if (!kernel || baseline === null || typeof baseline === "string") return null;
    return baseline.build === kernel.build && baseline.compilation === kernel.compilation ? null : baseline;
  });

  private readonly diffedKernels = computed((): KernelRef[] => {
    const before = this.foreignBaseline.value;
    const after = this.builds.kernel.value;
    return before && after ? [{ build: before.build, compilation: before.compilation }, after] : [];
  });

  private readonly diffedReply = computed(() => {
    const [before, after] = this.diffedKernels.value;
    if (!before || !after) return null;
    return before.build === after.build ? this.ofKernels.value : this.ofBuilds.value;
  });

  /** Whether it is not yet known which stage of the other kernel goes with the one that is shown. */
  readonly isPairingStages = computed(() => {
    const reply = this.diffedReply.value;
    return reply !== null && !reply.value && !reply.failure;
  });

  /** The row of the comparison that has the stage which is shown. */
  readonly shownStagePair = computed((): StageDifference | undefined => {
    const [before, after] = this.diffedKernels.value;
    const kernel = this.diffedReply.value?.value?.compilations.find(
      ({ positions }) => positions[0] === before?.compilation && positions[1] === after?.compilation,
    );
    return kernel?.stages.find(({ positions }) => positions[1] === this.builds.stage.value);
  });
}
