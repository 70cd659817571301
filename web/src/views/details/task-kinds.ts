import type { TaskKind } from "../../host/types";
import { translated } from "../../words/translate";

/** `AIC`, `MIX SPMD ×24`, `dummy`. */
export function kindName({ kind, blocks }: { kind: TaskKind; blocks: number | null }): string {
  const name = ["aic", "aiv", "mix"].includes(kind) ? kind.toUpperCase() : translated(kind);
  return blocks !== null && blocks > 1 ? `${name} SPMD ×${blocks}` : name;
}
