// The workspace's runs, builds, traces and captures. Names find them quickly; what they hold is the binary's to say.

import { readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as vscode from "vscode";

export interface Recording {
  kind: "run" | "build" | "trace" | "capture";
  path: string;
  modified: number;
}

// The files that a producer writes. The editor also opens what other tools make of them, such as `merged_swimlane.json`.
const NAMES = [
  "*swimlane_records*.json",
  "l2_perf_records.json",
  "perf_swimlane_*.json",
  "serving-strace-swimlane.json",
  "00_frontend.py",
  "*.tltrace.json",
  "dedicated_log_triton_trace*",
  "*.tscap",
];
const PATTERN = `**/{${NAMES.join(",")}}`;
const SKIPPED = "**/{node_modules,.git,site-packages}/**";
const MOST_FILES = 5000;
const SETTLE_MS = 500;

function recordingOf(file: string): Omit<Recording, "modified"> {
  const above = (pattern: RegExp) => pattern.exec(file)?.[1] ?? dirname(file);
  if (file.endsWith(".tscap")) return { kind: "capture", path: dirname(file) };
  if (file.endsWith(".tltrace.json")) return { kind: "build", path: file };
  if (file.endsWith(".py")) return { kind: "build", path: dirname(file) };
  if (file.includes("dedicated_log_triton_trace"))
    return { kind: "trace", path: above(/^(.*)[\\/]rank_\d+[\\/][^\\/]*$/) };
  return file.endsWith("strace-swimlane.json")
    ? { kind: "run", path: file }
    : { kind: "run", path: above(/^(.*dfx_outputs)[\\/]/) };
}

export class Recordings {
  /** The newest comes first. */
  all: Recording[] = [];
  /** Where the captures that are started here go. */
  readonly captures: string;
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onChange = this.changes.event;
  private timer?: NodeJS.Timeout;

  constructor(context: vscode.ExtensionContext) {
    this.captures = join((context.storageUri ?? context.globalStorageUri).fsPath, "captures");
    const later = () => (this.timer ??= setTimeout(() => void this.refresh(), SETTLE_MS));
    // Of a folder that is moved or deleted, only the folder is reported.
    const [files, anything] = [PATTERN, "**"].map((it) => vscode.workspace.createFileSystemWatcher(it)) as [
      vscode.FileSystemWatcher,
      vscode.FileSystemWatcher,
    ];
    files.onDidCreate(later);
    files.onDidChange(later);
    anything.onDidDelete(
      ({ fsPath }) => this.all.some(({ path }) => path.startsWith(fsPath) || fsPath.startsWith(path)) && later(),
    );
    anything.onDidCreate(
      ({ fsPath }) =>
        void stat(fsPath).then(
          (it) => it.isDirectory() && later(),
          () => undefined,
        ),
    );
    context.subscriptions.push(files, anything, vscode.workspace.onDidChangeWorkspaceFolders(later));
    void this.refresh();
  }

  async refresh(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const own = (await readdir(this.captures).catch(() => [])).map((name) => join(this.captures, name, "run.tscap"));
    const files = (await vscode.workspace.findFiles(PATTERN, SKIPPED, MOST_FILES)).map(({ fsPath }) => fsPath);
    const found = new Map<string, Recording>();
    // A capture links to the builds that it made, which are listed where they are.
    const isLinked = (file: string) =>
      files.some((it) => it.endsWith("run.tscap") && file.startsWith(join(dirname(it), "builds")));
    for (const file of [...own, ...files.filter((it) => !it.includes("builds") || !isLinked(it))]) {
      const [recording, modified] = [recordingOf(file), (await stat(file).catch(() => undefined))?.mtimeMs];
      if (modified !== undefined && modified > (found.get(recording.path)?.modified ?? -1))
        found.set(recording.path, { ...recording, modified });
    }
    const all = [...found.values()].sort((a, b) => b.modified - a.modified);
    if (JSON.stringify(all) === JSON.stringify(this.all)) return;
    this.all = all;
    this.changes.fire();
  }
}
