import type { About, Answer, Progress, Query, ServerMessage } from "./types";

/** In a list that the window shows. `MAX_ROWS` in `crates/workspace/src/request.rs` is the same. */
export const MAX_ROWS = 2000;

export type QueryKind = Query["kind"];
export type QueryOf<Kind extends QueryKind> = Extract<Query, { kind: Kind }>;
export type AnswerOf<Kind extends QueryKind> = { [Each in Answer as Each["kind"]]: Each["value"] }[Kind];

export type HostEvent =
  | Extract<ServerMessage, { type: "progress" | "changed" | "loaded" | "grown" }>
  | { type: "disconnected" }
  | { type: "failed"; reason: string }
  | { type: "progress"; progress: Progress; cancel: () => void };

export interface LocalFile {
  /** Relative to what was dropped or chosen. */
  path: string;
  file: File;
}

/** How whoever asked for long work follows it. */
export interface Watch {
  abort?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export class Cancelled extends Error {}

/** The question is sound, but this host or these files cannot answer it. The message says what could. */
export class Unavailable extends Error {}

/** All that the views know of where they run. A host leaves out what it cannot do. */
export interface Host {
  query: <Kind extends QueryKind>(query: { kind: Kind } & QueryOf<Kind>, watch?: Watch) => Promise<AnswerOf<Kind>>;
  save: (name: string, content: Blob) => void;
  /** An editor opens files itself. */
  isInEditor?: boolean;
  /** The viewer holds dropped files in the page, so a reload of the page closes them. */
  losesFilesOnReload?: () => boolean;
  /** An address that opens the examples. */
  examples?: string;
  /** What an exported page says of itself. */
  exported?: About;
  listen?: (listener: (event: HostEvent) => void) => void;
  reload?: (watch?: Watch) => Promise<void>;
  /** Files that only complete a run, such as a name map, go to `shownRun`. Others are listed under `name`. */
  open?: (files: LocalFile[], name: string, shownRun: string) => Promise<void>;
  /** These two take the id of such a folder. */
  close?: (folder: string) => Promise<void>;
  rename?: (folder: string, name: string) => Promise<void>;
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
