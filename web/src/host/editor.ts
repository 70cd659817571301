import { Channel } from "./channel";
import type { FromPage, ToPage } from "./editor-messages";
import type { Host } from "./host";

export interface EditorApi {
  postMessage: (message: FromPage) => void;
  getState: () => unknown;
  setState: (state: unknown) => void;
}

declare global {
  /** Only VS Code defines it. */
  const acquireVsCodeApi: (() => EditorApi) | undefined;
}

export function onEditorMessage(listener: (message: ToPage) => void): void {
  addEventListener("message", (event) => listener(event.data as ToPage));
}

/** The extension, which relays to the binary. */
export function editorHost(api: EditorApi): Host {
  const channel = new Channel((request) => api.postMessage({ kind: "request", request }));
  onEditorMessage((message) => message.kind === "reply" && channel.receive(message.message));
  const save = (name: string, content: Blob) =>
    void content.arrayBuffer().then((bytes) => api.postMessage({ kind: "save", name, bytes: new Uint8Array(bytes) }));
  return { query: channel.query, reload: channel.reload, listen: channel.listen, save, isInEditor: true };
}
