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
  /** What is not drawn as it is: shared indentation, and types. */
  hidden: Stretch[];
}

export type Item =
  { row: number; cells: (Cell | null)[]; startsChange: boolean } | { row: number; folded: number; cells?: undefined };

export interface Arrangement {
  isSplit: boolean;
  foldsTypes: boolean;
  /** Whether a row must stay in sight, though it has not changed. */
  isKept: (row: DiffRow, at: number) => boolean;
}

function sharedIndentation(lines: string[]): number {
  const depths = lines.filter((line) => line.trim()).map((line) => line.search(/\S/));
  return depths.reduce((least, depth) => Math.min(least, depth), depths[0] ?? 0);
}

export function arrange(diff: TextDiff, { isSplit, foldsTypes, isKept }: Arrangement): Item[] {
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
    return {
      side: diff.is_input ? "input" : side,
      number,
      text,
      marks: row.marks?.[isOld ? 0 : 1] ?? [],
      change: row.change === "same" ? "same" : isOld ? "removed" : "added",
      hidden: [margin, ...(foldsTypes ? typeAnnotations(text, diff.language) : [])],
    };
  };

  const isShown = rows.map(() => diff.added + diff.removed === 0);
  rows.forEach((row, at) => {
    if (row.change !== "same" || isKept(row, at)) isShown.fill(true, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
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
      items.push({ row: at, cells, startsChange });
    });
  }
  return items;
}

export function drawnText(cell: Cell | null): string {
  if (!cell) return "";
  return cell.hidden.map(({ end, as }, at) => as + cell.text.slice(end, cell.hidden[at + 1]?.start)).join("");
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
