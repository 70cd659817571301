import { computed, type Signal } from "@preact/signals";
import type { FirstWrong, KernelRef } from "../host/types";
import type { Builds } from "./builds";
import type { Opened } from "./opened";
import { partOf } from "./resource";

/** The answers that take a run of the program, and so wait until the user asks. */
export class Verification {
  readonly reply;
  /** The bytes that the run's tasks touch. */
  readonly races;
  private readonly request: Signal<{ kernel: KernelRef; function: string | null } | null>;
  private readonly countedRun: Signal<string | null>;

  constructor(
    private readonly app: Opened,
    private readonly builds: Builds,
  ) {
    // These are in no link, so that opening one runs nothing.
    this.request = app.arrangement.field<typeof this.request.value>("verify", null);
    this.countedRun = app.arrangement.field<string | null>("count bytes", null);
    this.reply = app.resource(() => {
      const asked = this.asked.value;
      return asked && { kind: "verify", ...asked.kernel, function: asked.function };
    });
    const races = app.resource(() =>
      this.isCounting.value ? { kind: "verify", races: true, run: this.countedRun.value } : null,
    );
    this.races = computed(() => partOf(races.value, ({ runs }) => runs?.[0]));
  }

  /** What was asked about the kernel and the function that are shown. */
  readonly asked = computed(() => {
    const request = this.request.value;
    const isOfKernel = JSON.stringify(request?.kernel) === JSON.stringify(this.builds.kernel.value);
    return isOfKernel && request?.function === this.app.state.fn.value ? request : null;
  });

  readonly subject = computed(() => this.reply.value.value?.subjects[0]);

  readonly isCounting = computed(() => this.countedRun.value === this.app.entry.value?.name);

  /** The function that is followed, or else the whole program. */
  verify(): void {
    const kernel = this.builds.kernel.value;
    this.request.value = kernel && { kernel, function: this.app.state.fn.value };
  }

  cancelVerifying(): void {
    this.request.value = null;
  }

  cancelCounting(): void {
    this.countedRun.value = null;
  }

  countBytes(): void {
    this.countedRun.value = this.app.entry.value?.name ?? null;
  }

  showInDiff({ place }: FirstWrong): void {
    this.builds.showPlace({ ...place, space: null, function: this.asked.value?.function ?? null }, {});
  }

  showInMemory({ place }: FirstWrong): void {
    this.builds.showPlace(place, {});
  }
}
