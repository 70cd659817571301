// Gives the worker one request at a time.
//
// A static site cannot share memory with a worker, so the engine has one thread and cannot be interrupted. To stop
// it, or after it has crashed, a new worker starts, and is given the same files again.

import type { Channel } from "../host/channel";
import { reasonOf } from "../host/host";
import type { ServerMessage } from "../host/types";
import { t } from "../words/translate";
import type { EngineMessage, FromWorker, ToWorker } from "./messages";
import EngineWorker from "./worker?worker&inline";

/** A cancelled request may run on for this long, or for as long as opening the files again would take. */
const LEAST_PATIENCE_MS = 1000;

interface Work {
  message: EngineMessage;
  /** Nobody waits for the reply to a request that was cancelled, or that is repeated for a new worker. */
  state: "wanted" | "cancelled" | "repeated";
}

export class Engine {
  private worker = this.newWorker();
  private queue: Work[] = [];
  private running: (Work & { startedAt: number }) | undefined;
  /** The requests that changed what is open. */
  private history: EngineMessage[] = [];
  private historyMs = 0;

  constructor(
    private readonly module: Promise<WebAssembly.Module>,
    private readonly channel: Channel,
  ) {}

  send(message: EngineMessage): void {
    if (message.type === "cancel") return this.cancel(message.id);
    this.queue.push({ message, state: "wanted" });
    this.startNext();
  }

  private cancel(id: number): void {
    this.queue = this.queue.filter(({ message }) => message.id !== id);
    const work = this.running;
    if (work?.message.id === id) {
      work.state = "cancelled";
      setTimeout(() => this.running === work && this.restart(), Math.max(LEAST_PATIENCE_MS, this.historyMs));
    }
    this.channel.receive({ type: "cancelled", id });
  }

  private newWorker(): Worker {
    const worker = new EngineWorker();
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if (worker !== this.worker) return;
      if ("crash" in data) this.recoverFrom(data.crash);
      else this.receive(JSON.parse(data.line) as ServerMessage);
    };
    return worker;
  }

  private startNext(): void {
    const work = this.running ? undefined : this.queue.shift();
    if (!work) return;
    const running = (this.running = { ...work, startedAt: performance.now() });
    const { worker } = this;
    this.module.then(
      (module) => {
        running.startedAt = performance.now();
        worker.postMessage({ module, message: work.message } satisfies ToWorker);
      },
      (error) =>
        this.receive({ type: "error", id: work.message.id, reason: t`The viewer cannot start: ${reasonOf(error)}` }),
    );
  }

  private receive(reply: ServerMessage): void {
    const work = this.running;
    if (!work) return;
    const isLast = "id" in reply && reply.type !== "progress";
    if (isLast) this.running = undefined;
    if (work.state === "wanted") {
      if (reply.type === "done") {
        this.history.push(work.message);
        this.historyMs += performance.now() - work.startedAt;
      }
      this.channel.receive(reply);
    } else if (work.state === "repeated" && reply.type === "error") {
      return this.closeAll();
    }
    this.startNext();
  }

  private recoverFrom(crash: string): void {
    const work = this.running;
    if (work?.state === "repeated") return this.closeAll();
    this.restart();
    const reason = t`The browser could not finish this (${crash}). Install tilescope, and run \`tilescope PATH\`.`;
    if (work?.state === "wanted") this.channel.receive({ type: "error", id: work.message.id, reason });
  }

  /** For when the files cannot be read again, as after they have changed on disk. */
  private closeAll(): void {
    this.history = [];
    this.historyMs = 0;
    this.restart();
    this.channel.receive({ type: "loaded" });
    this.channel.announce({ type: "failed", reason: t`The open files could not be read again, so they were closed.` });
  }

  private restart(): void {
    this.worker.terminate();
    this.worker = this.newWorker();
    this.running = undefined;
    const repeated = this.history.map((message): Work => ({ message, state: "repeated" }));
    this.queue = [...repeated, ...this.queue.filter(({ state }) => state === "wanted")];
    this.startNext();
  }
}
