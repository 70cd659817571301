// From a diff's rows to what is drawn: one column or two, with unchanged runs folded.

import type { DiffRow, StageSide, TextDiff } from "../../host/types";
import { type Stretch, typeAnnotations } from "./syntax";

const CONTEXT = 3;
/** A fold that hides fewer lines would save nothing. */
const SHORTEST_FOLD = 4;

export interface Cell {
  side: StageSide;
  number: number;
  /** In one column, an unchanged line has a number on each side. */
  oldNumber?: number | null;
  text: string;
  marks: [number, number][];
  change: "same" | "added" | "removed";
  /** The words of a search, in a line that has them all. */
  found: [number, number][];
  /** What is not drawn as it is: shared indentation, and types. */
  hidden: Stretch[];
}

export type Item =
  { cells: (Cell | null)[]; startsChange: boolean } | { row: number; folded: number; cells?: undefined };

export interface Arrangement {
  isSplit: boolean;
  foldsTypes: boolean;
  /** Of the search, in lower case. */
  words: string[];
  /** Whether a row must stay in sight, though it has not changed. */
  isKept: (row: DiffRow, at: number) => boolean;
}

function sharedIndentation(lines: string[]): number {
  let least = Infinity;
  for (const line of lines) {
    const depth = line.search(/\S/);
    if (depth >= 0) least = Math.min(least, depth);
  }
  return least === Infinity ? 0 : least;
}

/** In order. There are none unless the text has each of the words. */
function placesOf(words: string[], text: string): [number, number][] {
  const places: [number, number][] = [];
  const lowered = words.length > 0 ? text.toLowerCase() : "";
  for (const word of words) {
    if (!lowered.includes(word)) return [];
    for (let at = lowered.indexOf(word); at >= 0; at = lowered.indexOf(word, at + word.length))
      places.push([at, Math.min(at + word.length, text.length)]);
  }
  return places.sort(([a], [b]) => a - b);
}

export function arrange(diff: TextDiff, { isSplit, foldsTypes, words, isKept }: Arrangement): Item[] {
  const { rows } = diff;
  const margins = {
    input: sharedIndentation(rows.filter((row) => row.before !== null).map((row) => row.old_text ?? row.text)),
    output: sharedIndentation(rows.filter((row) => row.after !== null).map((row) => row.text)),
  };
  const cell = (row: DiffRow, side: StageSide): Cell | null => {
    const isOld = side === "input";
    const [number, text] = isOld ? [row.before, row.old_text ?? row.text] : [row.after, row.text];
    if (number === null) return null;
    const margin = { start: 0, end: Math.min(margins[side], text.length), as: "" };
    const marks = row.marks?.[isOld ? 0 : 1] ?? [];
    const found = placesOf(words, text);
    // A type that has changed, or that was searched for, is what the reader wants to see.
    const noticed = found.length > 0 ? [...marks, ...found] : marks;
    const isQuiet = (type: Stretch) => !noticed.some(([start, end]) => start < type.end && type.start < end);
    return {
      side: diff.is_input ? "input" : side,
      number,
      text,
      marks,
      found,
      change: row.change === "same" ? "same" : isOld ? "removed" : "added",
      hidden: [margin, ...(foldsTypes ? typeAnnotations(text, diff.language).filter(isQuiet) : [])],
    };
  };

  const isShown = rows.map(() => diff.added + diff.removed === 0);
  rows.forEach((row, at) => {
    if (row.change !== "same" || isKept(row, at) || placesOf(words, row.text).length > 0)
      isShown.fill(true, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
  });
  const items: Item[] = [];
  for (let at = 0; at < rows.length; at++) {
    const next = isShown[at] || isShown[at - 1] === false ? at : isShown.indexOf(true, at);
    const folded = (next < 0 ? rows.length : next) - at;
    if (folded >= SHORTEST_FOLD) {
      items.push({ row: at, folded });
      at += folded - 1;
      continue;
    }
    const row = rows[at] as DiffRow;
    const [old, own] = [cell(row, "input"), cell(row, "output")];
    const lines = isSplit
      ? [[old, own]]
      : row.change === "same" && own
        ? [[{ ...own, oldNumber: row.before }]]
        : [[old], [own]].filter(([cell]) => cell);
    lines.forEach((cells, part) => {
      const startsChange = part === 0 && row.change !== "same" && (rows[at - 1]?.change ?? "same") === "same";
      items.push({ cells, startsChange });
    });
  }
  return items;
}

export function drawnText(cell: Cell | null): string {
  if (!cell) return "";
  let [drawn, from] = ["", 0];
  for (const { start, end, as } of cell.hidden) {
    drawn += cell.text.slice(from, start) + as;
    from = end;
  }
  return drawn + cell.text.slice(from);
}

/** How many lines a text takes when it is broken at spaces, and within words that are longer than a line. */
export function wrappedLines(text: string, columns: number): number {
  let lines = 1;
  for (let start = 0; text.length - start > columns; lines++) {
    const space = text.lastIndexOf(" ", start + columns);
    start = space >= start ? space + 1 : start + columns;
    while (text[start] === " ") start++;
  }
  return lines;
}
