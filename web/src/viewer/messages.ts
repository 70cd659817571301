import type { LocalFile } from "../host/host";
import type { ClientMessage } from "../host/types";

/** The worker puts the files under `folder`, and the engine opens that. */
interface OpenMessage {
  type: "open";
  id: number;
  folder: string;
  files: LocalFile[];
  /** The run that the page shows. */
  run: string;
}

export type EngineMessage = ClientMessage | OpenMessage;

export interface ToWorker {
  module: WebAssembly.Module;
  message: EngineMessage;
}

/** A line of the engine's output, or why the engine has stopped for good. */
export type FromWorker = { line: string } | { crash: string };
