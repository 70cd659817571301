import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { type AnswerOf, type Host, type QueryKind, type QueryOf, reasonOf, Unavailable } from "../host/host";
import type { Progress } from "../host/types";

/** An answer that follows its query. With neither a value nor a failure, it is on its way or was not asked for. */
export interface Outcome<Value> {
  value?: Value;
  failure?: { reason: string; isUnavailable: boolean };
  /** Of long work, while it goes on. */
  progress?: Progress;
}

export function isSettled({ value, failure }: Outcome<unknown>): boolean {
  return value !== undefined || failure !== undefined;
}

/** The same outcome, with a part of its value. */
export function partOf<Whole, Part>(
  { value, ...rest }: Outcome<Whole>,
  pick: (whole: Whole) => Part | undefined,
): Outcome<Part> {
  return value === undefined ? rest : { value: pick(value) };
}

export type Ask<Kind extends QueryKind> = ({ kind: Kind } & QueryOf<Kind>) | null;

/**
 * Asks again whenever the query or the generation changes, and never shows the answer to an earlier one.
 * After growth it asks again too, but the answer stays until another has come.
 * Nothing is asked until something reads the signal.
 */
export function resource<Kind extends QueryKind>(
  host: Pick<Host, "query">,
  generation: ReadonlySignal<number>,
  growth: ReadonlySignal<number>,
  ask: () => Ask<Kind>,
): ReadonlySignal<Outcome<AnswerOf<Kind>>> {
  const key = computed(() => JSON.stringify([generation.value, ask()]));
  const underway = signal<{ key: string; progress: Progress } | null>(null);
  let answeredAt = 0;
  let stop: (() => void) | undefined;
  const follow = () => {
    const [asked, grown] = [key.value, growth.value];
    const query = (JSON.parse(asked) as [number, Ask<Kind>])[1];
    if (query === null || (latest.peek().key === asked && answeredAt === grown)) return;
    const abort = new AbortController();
    const settle = (reply: Outcome<AnswerOf<Kind>>) => {
      if (abort.signal.aborted) return;
      answeredAt = grown;
      // A view scrolls back to the start of a new text, so the same text must stay the same object.
      const isSame = latest.peek().key === asked && JSON.stringify(latest.peek().reply) === JSON.stringify(reply);
      if (!isSame) latest.value = { key: asked, reply };
    };
    const onProgress = (progress: Progress) => {
      if (!abort.signal.aborted) underway.value = { key: asked, progress };
    };
    host.query<Kind>(query, { abort: abort.signal, onProgress }).then(
      (value) => settle({ value }),
      (error) => settle({ failure: { reason: reasonOf(error), isUnavailable: error instanceof Unavailable } }),
    );
    return () => {
      abort.abort();
      underway.value = null;
    };
  };
  let isWatched = false;
  // Deferred, because a signal is first watched in the middle of computing whatever reads it.
  const setWatched = (value: boolean) => {
    isWatched = value;
    queueMicrotask(() => {
      if (isWatched) stop ??= effect(follow);
      else stop = void stop?.();
    });
  };
  const latest = signal<{ key: string; reply: Outcome<AnswerOf<Kind>> }>(
    { key: "", reply: {} },
    { watched: () => setWatched(true), unwatched: () => setWatched(false) },
  );
  const waiting = {};
  return computed(() => {
    if (latest.value.key === key.value) return latest.value.reply;
    return underway.value?.key === key.value ? { progress: underway.value.progress } : waiting;
  });
}
