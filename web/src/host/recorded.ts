import { wrapped } from "../format";
import { t, translated } from "../words/translate";
import { download } from "./download";
import { type Host, Unavailable } from "./host";
import type { Recording } from "./recording";
import type { Query, SearchHit } from "./types";

/** A page holds the arrows of a task up to this many steps. */
export const MAX_RECORDED_DEPTH = 2;

/** Answers from a recording in the page itself. Whatever it lacks is unavailable. */
export function recordedHost(recording: Recording): Host {
  return {
    query: (query) => {
      const found = recording.find(asRecorded(query, recording)) ?? { refusal: lack(query, recording) };
      return "answer" in found
        ? Promise.resolve(found.answer as never)
        : Promise.reject(new Unavailable(found.refusal));
    },
    save: download,
    exported: recording.about,
  };
}

/** Of the queries that have one answer, the one that was recorded. */
function asRecorded(query: Query, recording: Recording): Query {
  if (query.kind === "hover") return { ...query, kind: "slice" };
  if (query.kind === "arrows") return { ...query, depth: Math.min(query.depth, MAX_RECORDED_DEPTH) };
  if (query.kind === "picture" && query.options.scope !== "around")
    return { ...query, options: { ...query.options, focus: null } };
  if (query.kind !== "search") return query;
  const first = recording.find({ ...query, position: 0 });
  const total = first && "answer" in first ? (first.answer as SearchHit).total : 0;
  return { ...query, position: total && wrapped(query.position, total) };
}

function lack(query: Query, { about }: Recording): string {
  if ((query.kind === "source" || query.kind === "block_source") && !about.embeds_source)
    return t`This page was exported without source`;
  const isLeftOut =
    query.kind === "arrows" ||
    (query.kind === "critical_path" && !query.scale?.length) ||
    (query.kind === "text" && typeof query.baseline === "string") ||
    (query.kind === "launches" && query.filter === "") ||
    (query.kind === "search" && query.highlight.search === undefined);
  const what = !isLeftOut && about.needs_binary[query.kind];
  return what
    ? t`${translated(what)} needs a running tilescope`
    : t`This was left out of the page, and needs a running tilescope`;
}
