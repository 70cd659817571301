// One `tilescope serve --stdio` for a set of paths. It starts when it is asked something, and again if it dies.

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import type { AnswerOf, QueryKind, QueryOf } from "../../../web/src/host/host";
import type { ClientMessage, ServerMessage } from "../../../web/src/host/types";
import { t } from "../../../web/src/words/translate";
import { type Binary, settings, workspaceFolders } from "./binary";

type Listener = (message: ServerMessage) => void;

/** Stands for the built-in examples, in place of a path. */
export const DEMO = "--demo";
const IDLE_MS = 60_000;
/** One question that kills it this often will not be answered. */
const MOST_DEATHS = 3;

export class Backend implements vscode.Disposable {
  private readonly events = new vscode.EventEmitter<ServerMessage>();
  readonly onEvent = this.events.event;
  private readonly pending = new Map<number, { request: ClientMessage; tell: Listener }>();
  private process?: Promise<ChildProcessWithoutNullStreams>;
  private lastId = 0;
  private deaths = 0;
  private holders = 0;
  private idle?: NodeJS.Timeout;
  /** The files that are no longer as the process read them. Only a view keeps such a process. */
  changedFiles: string[] = [];

  constructor(
    private readonly binary: Binary,
    readonly paths: string[],
  ) {}

  get isHeld(): boolean {
    return this.holders > 0;
  }

  /** Keeps it running, and so watching its files. */
  hold(): vscode.Disposable {
    if (this.isStale) this.reload();
    this.holders++;
    return new vscode.Disposable(() => {
      this.holders--;
      this.reloadIfStale();
      this.stopLater();
    });
  }

  /** Many may ask, so the request gets an id of this process's own. Returns how to cancel it. */
  send(asked: ClientMessage, reply: Listener, onProgress?: Listener): () => void {
    const request = { ...asked, id: ++this.lastId };
    const tell = (message: ServerMessage) =>
      (message.type === "progress" ? onProgress : reply)?.({ ...message, id: asked.id } as ServerMessage);
    this.pending.set(request.id, { request, tell });
    this.write(request);
    return () => this.pending.has(request.id) && this.write({ type: "cancel", id: request.id });
  }

  query<Kind extends QueryKind>(query: { kind: Kind } & QueryOf<Kind>): Promise<AnswerOf<Kind>> {
    return new Promise((resolve, reject) =>
      this.send({ type: "query", id: 0, query }, (message) =>
        message.type === "answer"
          ? resolve(message.answer.value as AnswerOf<Kind>)
          : reject(new Error("reason" in message ? message.reason : message.type)),
      ),
    );
  }

  /** If nothing depends on what was read, the next question reads the files afresh. */
  forget(): void {
    if (!this.isHeld && this.pending.size === 0) this.dispose();
  }

  dispose(): void {
    clearTimeout(this.idle);
    // It ends once its input does, and cleans up after itself.
    void this.process?.then((child) => child.stdin.end()).catch(() => undefined);
    this.process = undefined;
    this.changedFiles = [];
  }

  private get isStale(): boolean {
    return !this.isHeld && this.changedFiles.length > 0;
  }

  /** Questions that wait are answered first, or files that never stop changing would get no answer. */
  private reloadIfStale(): void {
    if (this.isStale && this.pending.size === 0) this.reload();
  }

  private reload(): void {
    this.dispose();
    this.pending.forEach(({ request }) => this.write(request));
    this.events.fire({ type: "loaded" });
  }

  private stopLater(): void {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.forget(), IDLE_MS);
  }

  private write(request: ClientMessage): void {
    const process: Promise<ChildProcessWithoutNullStreams> = (this.process ??= this.start(
      () => this.process === process,
    ));
    process.then(
      (child) => child.stdin.write(`${JSON.stringify(request)}\n`),
      (error: Error) => this.process === process && this.fail(error.message),
    );
  }

  /** `isCurrent` turns false once the process is dropped, which may be before it has started. */
  private async start(isCurrent: () => boolean): Promise<ChildProcessWithoutNullStreams> {
    const isRecord = this.paths.every((path) => path.endsWith(".tltrace.json"));
    const limit = isRecord ? [`--max-file-size=${settings().get<number>("maxRecordSizeMiB", 1024)}M`] : [];
    const roots = workspaceFolders().map((folder) => `--source-root=${folder}`);
    const child = await this.binary.start(["serve", "--stdio", ...limit, ...roots, ...this.paths]);
    let complaints = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => (complaints = (complaints + text).slice(-4000)));
    createInterface(child.stdout).on("line", (line) => {
      // A process that was dropped still answers what it was asked, from the old files.
      if (isCurrent() && line.endsWith("}")) this.receive(JSON.parse(line) as ServerMessage);
    });
    child.on("close", (status, signal) => {
      if (!isCurrent()) return;
      this.process = undefined;
      this.changedFiles = [];
      const reason = complaints
        .replace(/^error: /gm, "")
        .trim()
        .replace("(--max-file-size)", "(tilescope.maxRecordSizeMiB)");
      if (status === 2) return this.fail(reason);
      const death = t`tilescope ended with ${signal ?? t`status ${String(status)}`}`;
      if (++this.deaths >= MOST_DEATHS)
        return this.fail(t`${death} each time. If memory ran out, open a smaller part. ${reason}`);
      // One that no view shows is not missed.
      if (this.isHeld) void vscode.window.showWarningMessage(t`${death}, and was restarted.`);
      this.pending.forEach(({ request }) => this.write(request));
      this.events.fire({ type: "loaded" });
    });
    return child;
  }

  private receive(message: ServerMessage): void {
    if (!("id" in message) || (message.type === "progress" && message.id === null)) {
      if (message.type === "changed") this.changedFiles = message.files;
      else if (message.type !== "progress") this.changedFiles = [];
      this.events.fire(message);
      return this.reloadIfStale();
    }
    const pending = this.pending.get(message.id ?? -1);
    if (message.type === "progress") return pending?.tell(message);
    this.pending.delete(message.id ?? -1);
    if (this.pending.size === 0) this.deaths = 0;
    pending?.tell(message);
    this.reloadIfStale();
    this.stopLater();
  }

  private fail(reason: string): void {
    [this.process, this.deaths] = [undefined, 0];
    for (const id of [...this.pending.keys()]) this.receive({ type: "error", id, reason });
  }
}

/** The views, the sidebar and the lenses share one process for the same paths. */
export class Backends implements vscode.Disposable {
  private readonly all = new Map<string, Backend>();
  private readonly changes = new vscode.EventEmitter<Backend>();
  /** Its answers are no longer what they were. */
  readonly onChange = this.changes.event;

  constructor(private readonly binary: Binary) {}

  of(...paths: string[]): Backend {
    const known = this.all.get(JSON.stringify(paths));
    if (known) return known;
    const backend = new Backend(this.binary, paths);
    backend.onEvent(({ type }) => {
      if (type === "loaded" || type === "grown") this.changes.fire(backend);
    });
    this.all.set(JSON.stringify(paths), backend);
    return backend;
  }

  dispose(): void {
    this.all.forEach((backend) => backend.dispose());
  }
}
