import { t } from "../words/translate";
import { Cancelled, type Host, type HostEvent, Unavailable, type Watch } from "./host";
import type { ClientMessage, ServerMessage } from "./types";

interface Pending {
  resolve: (value: unknown) => void;
  reject: (error: Error) => void;
  watch: Watch;
}

/** Pairs requests with their replies, over any transport that carries the envelope. */
export class Channel {
  private readonly pending = new Map<number, Pending>();
  private readonly listeners: ((event: HostEvent) => void)[] = [];
  private lastId = 0;
  private isClosed = false;

  constructor(private readonly send: (request: ClientMessage) => void) {}

  readonly query: Host["query"] = (query, watch) =>
    this.request((id) => this.send({ type: "query", id, query }), watch) as Promise<never>;

  readonly reload = async (watch?: Watch): Promise<void> => {
    await this.request((id) => this.send({ type: "reload", id }), watch);
  };

  readonly closeFolder = async (folder: string): Promise<void> => {
    await this.request((id) => this.send({ type: "close", id, folder }));
  };

  readonly rename = async (folder: string, name: string): Promise<void> => {
    await this.request((id) => this.send({ type: "rename", id, folder, name }));
  };

  readonly listen = (listener: (event: HostEvent) => void): void => {
    this.listeners.push(listener);
  };

  receive(message: ServerMessage): void {
    if (!("id" in message) || (message.type === "progress" && message.id === null)) return this.announce(message);
    const pending = this.pending.get(message.id ?? -1);
    if (message.type === "progress") return pending?.watch.onProgress?.(message.progress);
    this.pending.delete(message.id ?? -1);
    switch (message.type) {
      case "answer":
        return pending?.resolve(message.answer.value);
      case "done":
        return pending?.resolve(undefined);
      case "cancelled":
        return pending?.reject(new Cancelled("cancelled"));
      case "unavailable":
        return pending?.reject(new Unavailable(message.reason));
      case "error":
        return pending?.reject(new Error(message.reason));
    }
  }

  close(): void {
    this.isClosed = true;
    this.pending.forEach(({ reject }) => reject(stopped()));
    this.pending.clear();
    this.announce({ type: "disconnected" });
  }

  announce(event: HostEvent): void {
    this.listeners.forEach((listener) => listener(event));
  }

  /** Waits for the reply to the message that `sendWith` sends. */
  request(sendWith: (id: number) => void, watch: Watch = {}): Promise<unknown> {
    if (this.isClosed) return Promise.reject(stopped());
    const id = ++this.lastId;
    watch.abort?.addEventListener("abort", () => this.pending.has(id) && this.send({ type: "cancel", id }));
    return new Promise((resolve, reject) => {
      this.pending.set(id, { resolve, reject, watch });
      sendWith(id);
    });
  }
}

function stopped(): Error {
  return new Unavailable(t`tilescope is no longer running`);
}
