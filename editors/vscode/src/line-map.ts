// Follows the lines of a file through edits, with Heckel's method. A line that each text has just once is the same
// line, and so are its neighbours for as long as they are equal.
//
//   before          after
//   @jit       ─┐   @jit
//   def old():  │   def new():
//               └─▶ @jit
//                   def old():
//
// A diff would pair the first two decorators, and would lose a kernel that was moved.

/** Lines count from 1. `null` stands for a line whose text is not known. */
export class LineMap {
  private readonly forward = new Map<number, number>();
  private readonly backward = new Map<number, number>();

  constructor(before: readonly (string | null)[], after: readonly string[]) {
    const oldLines = before.map((line) => line?.trim() ?? null);
    const newLines = after.map((line) => line.trim());
    if (oldLines.length > 0 && !oldLines.includes(null) && oldLines.every((line, index) => line === newLines[index])) {
      oldLines.forEach((_, index) => this.pair(index + 1, index + 1));
      return;
    }
    const uniqueInNew = uniqueLines(newLines);
    for (const [text, oldLine] of uniqueLines(oldLines)) {
      const newLine = uniqueInNew.get(text);
      if (newLine !== undefined) this.pair(oldLine, newLine);
    }
    const isSame = (oldLine: number, newLine: number) =>
      typeof oldLines[oldLine - 1] === "string" && oldLines[oldLine - 1] === newLines[newLine - 1];
    // Upwards comes first, so that a decorator goes with the function below it.
    this.extend(-1, isSame);
    this.extend(1, isSame);
    // A line between two that are still two lines apart was edited in place.
    this.extend(1, (oldLine, newLine) => oldLines[oldLine - 1] !== null && this.now(oldLine + 1) === newLine + 1);
  }

  /** Where a line of the old text is now, unless it is gone. */
  now(oldLine: number): number | undefined {
    return this.forward.get(oldLine);
  }

  /** Where a line of the new text was, unless it is new. */
  atBuild(newLine: number): number | undefined {
    return this.backward.get(newLine);
  }

  private pair(oldLine: number, newLine: number): void {
    this.forward.set(oldLine, newLine);
    this.backward.set(newLine, oldLine);
  }

  private extend(step: 1 | -1, canPair: (oldLine: number, newLine: number) => boolean): void {
    // The loop also visits the pairs that it adds.
    for (const [oldLine, newLine] of this.forward) {
      const isFree = !this.forward.has(oldLine + step) && !this.backward.has(newLine + step);
      if (isFree && canPair(oldLine + step, newLine + step)) this.pair(oldLine + step, newLine + step);
    }
  }
}

/** The number of each line that has some text, and that no other line repeats. */
function uniqueLines(lines: readonly (string | null)[]): Map<string, number> {
  const unique = new Map<string, number>();
  const seen = new Set<string>();
  for (const [index, text] of lines.entries()) {
    if (!text) continue;
    if (seen.has(text)) unique.delete(text);
    else unique.set(text, index + 1);
    seen.add(text);
  }
  return unique;
}
