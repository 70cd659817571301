import { computed, type ReadonlySignal } from "@preact/signals";
import type { CheckedTask, TaskId, TensorRef, WrongOutput } from "../host/types";
import type { Builds } from "./builds";
import type { Opened } from "./opened";
import { partOf } from "./resource";
import type { TaskRef } from "./view-state";

/** The verdicts on the tasks of argument dumps, and the tensor that is shown. */
export class Dumps {
  readonly reply;

  /** A replay of every task takes long, so it starts only once `isWanted`. */
  constructor(
    private readonly app: Opened,
    private readonly builds: Builds,
    isWanted: ReadonlySignal<boolean>,
  ) {
    this.reply = app.resource(() => (this.isAnyOpen.value && isWanted.value ? { kind: "dump" } : null));
  }

  readonly isAnyOpen = computed(() => this.app.catalog.value.value?.entries.some(({ has_dump }) => has_dump) ?? false);

  /** That of the run whose tables are shown. */
  readonly shown = computed(() =>
    partOf(this.reply.value, ({ runs }) => runs.find(({ name }) => name === this.app.entry.value?.name)),
  );

  /** By run. */
  readonly wrongTasks = computed(() => {
    const wrong = new Map<string, CheckedTask[]>();
    for (const { name, tasks } of this.reply.value.value?.runs ?? []) {
      const own = tasks.filter(({ verdict }) => verdict === "wrong");
      if (own.length > 0) wrong.set(name, own);
    }
    return wrong;
  });

  /** The one that was chosen, or else the first that is known to be wrong, or else the first that was dumped. */
  readonly tensor = computed((): TensorRef | null => {
    if (this.app.state.tensor.value) return this.app.state.tensor.value;
    const [mismatch] = this.app.catalog.value.value?.mismatches ?? [];
    if (mismatch !== undefined) return { of: "output", name: mismatch };
    const dump = this.reply.value.value?.runs.find(({ first_wrong }) => first_wrong);
    if (dump?.first_wrong) return outputOf(dump.name, dump.first_wrong);
    for (const { name, tasks } of this.reply.value.value?.runs ?? []) {
      const task = tasks.find((task) => task.arguments.length > 0);
      const first = task?.arguments[0];
      if (task && first) return { of: "task", run: name, task: task.id, argument: first.argument, stage: first.stage };
    }
    return null;
  });

  task({ run, id }: TaskRef): CheckedTask | undefined {
    return this.reply.value.value?.runs.find(({ name }) => name === run)?.tasks.find((task) => task.id === id);
  }

  showTensor(tensor: TensorRef): void {
    this.builds.update({ view: "tensor", tensor, layer: null, part: null });
  }

  /** Shows the statement that should have written the worst value, and with `panel` its source line. */
  showStatement({ place, source }: WrongOutput, panel: "source" | null): void {
    if (place) this.builds.showPlace(place, { baseline: "nothing", ...(panel && { panel, source }) });
  }
}

export function outputOf(run: string, { id, argument }: { id: TaskId; argument: number }): TensorRef {
  return { of: "task", run, task: id, argument, stage: "after" };
}
