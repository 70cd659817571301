// What passes between the page and the VS Code extension. The extension imports these types too.

import type { KernelRef, ServerMessage, ClientMessage, SourcePlace } from "./types";

export type ThemeChoice = "auto" | "light" | "dark";

/** Where to go. What is left out of a build's place is chosen as on opening: the failure, or else the first change. */
export interface Destination {
  view: "timeline" | "kernels" | "passes" | "source" | "memory" | "compare";
  build?: string;
  compilation?: number;
  stage?: number;
  function?: string;
  run?: string;
}

export type FromPage =
  | { kind: "ready" }
  | { kind: "request"; request: ClientMessage }
  | { kind: "save"; name: string; bytes: Uint8Array }
  | { kind: "stage"; kernel: KernelRef; stage: number }
  | { kind: "source"; kernel: KernelRef; place: SourcePlace };

export type ToPage =
  | { kind: "reply"; message: ServerMessage }
  | { kind: "go"; to: Destination }
  | { kind: "cursor"; build: string; path: string; line: number }
  | { kind: "theme"; theme: ThemeChoice };
