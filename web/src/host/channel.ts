import { type Host, type HostEvent, Unavailable } from "./host";
import type { Message, Request } from "./types";

interface Pending {
  resolve: (value: unknown) => void;
  reject: (error: Error) => void;
}

/** Pairs requests with their replies, over any transport that carries the envelope. */
export class Channel {
  private readonly pending = new Map<number, Pending>();
  private readonly listeners: ((event: HostEvent) => void)[] = [];
  private lastId = 0;
  private isClosed = false;

  constructor(private readonly send: (request: Request) => void) {}

  readonly query: Host["query"] = (query, abort) => {
    const id = ++this.lastId;
    abort?.addEventListener("abort", () => this.pending.has(id) && this.send({ type: "cancel", id }));
    return this.request({ type: "query", id, query }) as Promise<never>;
  };

  readonly reload = async (): Promise<void> => {
    await this.request({ type: "reload", id: ++this.lastId });
  };

  readonly detach = async (attachment: string): Promise<void> => {
    await this.request({ type: "detach", id: ++this.lastId, attachment });
  };

  readonly listen = (listener: (event: HostEvent) => void): void => {
    this.listeners.push(listener);
  };

  receive(message: Message): void {
    if (!("id" in message)) return this.listeners.forEach((listener) => listener(message));
    const pending = this.pending.get(message.id ?? -1);
    this.pending.delete(message.id ?? -1);
    switch (message.type) {
      case "answer":
        return pending?.resolve(message.answer.value);
      case "done":
        return pending?.resolve(undefined);
      case "cancelled":
        return pending?.reject(new Error("cancelled"));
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
    this.listeners.forEach((listener) => listener({ type: "disconnected" }));
  }

  private request(request: Request): Promise<unknown> {
    if (this.isClosed) return Promise.reject(stopped());
    return new Promise((resolve, reject) => {
      this.pending.set(request.id, { resolve, reject });
      this.send(request);
    });
  }
}

function stopped(): Error {
  return new Unavailable("tilescope is no longer running");
}
