// Looks things up in a text's source map. A chain runs from the innermost frame to the kernel's own line.

import type { LineLinks, SourcePlace } from "../host/types";

export function chainOf(links: LineLinks | undefined, line: number | undefined): SourcePlace[] {
  return links?.chains[links.lines.find(([own]) => own === line)?.[1] ?? -1] ?? [];
}

const framesOf = (chain: SourcePlace[], isInnermost: boolean) => (isInnermost ? chain.slice(0, 1) : chain);

/** The instructions that come from a source line; if there are none, whatever else does. */
export function linesFrom(links: LineLinks | undefined, { file, line }: SourcePlace, isInnermost: boolean): number[] {
  const hasPlace = links?.chains.map((chain) =>
    framesOf(chain, isInnermost).some((it) => it.line === line && it.file === file),
  );
  const all = links?.lines.filter(([, chain]) => hasPlace?.[chain]) ?? [];
  const instructions = all.filter(([, , isInstruction]) => isInstruction);
  return (instructions.length > 0 ? instructions : all).map(([line]) => line);
}

/** By line of that file. */
export function instructionCounts(
  links: LineLinks | undefined,
  file: string,
  isInnermost: boolean,
): Map<number, number> {
  const counts = new Map<number, number>();
  const own = links?.chains.map(
    (chain) => new Set(framesOf(chain, isInnermost).flatMap((it) => (it.file === file ? [it.line] : []))),
  );
  for (const [, chain, isInstruction] of links?.lines ?? []) {
    if (isInstruction) own?.[chain]?.forEach((line) => counts.set(line, (counts.get(line) ?? 0) + 1));
  }
  return counts;
}
