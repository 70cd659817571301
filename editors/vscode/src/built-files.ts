// Source files as each build saw them. A build's line numbers count in that text, and the editor's in today's.

import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { BuiltFile } from "../../../web/src/host/types";
import type { Backend } from "./backend";
import { LineMap } from "./line-map";
import { uriOf } from "./paths";

const STORAGE_KEY = "builtFiles";
const MAX_REMEMBERED = 40;

interface RememberedFile extends BuiltFile {
  /** The paths that were opened, as JSON. */
  opened: string;
}

export const linesOf = (text: string): string[] => text.split(/\r?\n/);

/** With the edits that are not saved yet. */
export async function currentLines(path: string): Promise<string[]> {
  const address = (await uriOf(path)).toString();
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === address);
  return linesOf(document?.getText() ?? (await readFile(path, "utf8").catch(() => "")));
}

const isSameFile = (one: BuiltFile, other: BuiltFile) =>
  one.path === other.path && one.build === other.build && one.built_at === other.built_at;

export class BuiltFiles {
  private readonly byBackend = new Map<Backend, BuiltFile[]>();
  /** A PyPTO dump has no copy of its source. Once that is edited, only this remembers it. The newest comes first. */
  private remembered: RememberedFile[];

  constructor(private readonly context: vscode.ExtensionContext) {
    this.remembered = context.workspaceState.get<RememberedFile[]>(STORAGE_KEY, []);
  }

  /** Takes the files from a backend's marks. */
  learn(backend: Backend, files: BuiltFile[]): void {
    const earlier = (file: BuiltFile) => this.remembered.find((other) => isSameFile(file, other));
    this.byBackend.set(
      backend,
      files.map((file) => earlier(file) ?? file),
    );
    const opened = JSON.stringify(backend.paths);
    const added = files.filter((file) => file.lines.length > 0 && !earlier(file)).map((file) => ({ ...file, opened }));
    if (added.length === 0) return;
    const isRebuilt = (old: RememberedFile) =>
      old.opened === opened && added.some(({ build, path }) => old.build === build && old.path === path);
    this.remembered = [...added, ...this.remembered.filter((old) => !isRebuilt(old))].slice(0, MAX_REMEMBERED);
    void this.context.workspaceState.update(STORAGE_KEY, this.remembered);
  }

  /** For a caller that may come before anything has asked for the backend's marks. */
  async learnIfUnknown(backend: Backend): Promise<void> {
    if (this.byBackend.has(backend)) return;
    const marks = await backend.query({ kind: "marks" }).catch(() => undefined);
    if (marks) this.learn(backend, marks.files);
  }

  /** The file as each of the backend's builds saw it. */
  versions(backend: Backend, path: string): BuiltFile[] {
    return this.byBackend.get(backend)?.filter((file) => file.path === path) ?? [];
  }

  /** Nothing if the build has no such source file. */
  version(backend: Backend, build: string | null, path: string): BuiltFile | undefined {
    return this.versions(backend, path).find((file) => file.build === build);
  }

  /** Where a build's line is now, unless it is gone or cannot be followed. */
  async lineNow(backend: Backend, build: string, path: string, line: number): Promise<number | undefined> {
    const file = this.version(backend, build, path);
    return file ? new LineMap(file.lines, await currentLines(path)).now(line) : line;
  }
}
