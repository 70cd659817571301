import { download, type Host, Unavailable } from "./host";
import type { Answer, Query } from "./types";

export type Recording = { query: Query; answer: Answer }[];

/** Answers from a recording in the page itself. Whatever it lacks is unavailable. */
export function recordedHost(recording: Recording): Host {
  const answers = new Map(recording.map(({ query, answer }) => [canonical(query), answer.value]));
  return {
    query: (query) => {
      const answer = answers.get(canonical(query));
      if (answer === undefined) return Promise.reject(new Unavailable("This needs a running tilescope"));
      return Promise.resolve(answer as never);
    },
    save: download,
  };
}

/** The same text for equal queries, whatever the order of their keys. */
function canonical(query: Query): string {
  const isRecord = (value: unknown): value is object => value instanceof Object && !Array.isArray(value);
  const sorted = (value: object) => Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify(query, (_, value: unknown) => (isRecord(value) ? sorted(value) : value));
}
