// The order of a table's rows, and the widths of its columns.

import type { ComponentChildren } from "preact";
import { abbreviator, numberNamesakes } from "./abbreviating";
import { matching } from "./searching";

/** A little more than the mean, in pixels. */
const LETTER_WIDTH = 7;
const DIGIT_WIDTH = 8;
const CELL_PADDING = 20;
export const NARROWEST_GROWING = 64;

export interface Column<Row> {
  heading: string;
  /** What it means. By default, the heading's definition in `words/terms.ts`. */
  hint?: string;
  width: number;
  /** Whether it takes whatever room the others leave, until it is resized. */
  grows?: boolean;
  /** What it sorts by. Text is also what the filter looks at. A column of nothing but nulls is left out. */
  value: (row: Row) => string | number | null;
  /** The text to show, where that is not `value`. */
  text?: (row: Row) => string;
  /** `text` is shortened to the column's width. */
  render?: (row: Row, text: string) => ComponentChildren;
  /** For CSV, where `value` only sorts, or is not in the heading's unit. */
  saved?: (row: Row) => number | null;
}

export interface Order {
  heading: string | undefined;
  isAscending: boolean;
}

export interface FittedColumn<Row> {
  /** Null for one that grows. */
  width: number | null;
  isNumeric: boolean;
  textOf: (row: Row) => string;
}

/** A number cannot be shortened, so its column grows to hold the greatest. */
function leastWidth<Row>(rows: Row[], { width, value, text }: Column<Row>): number {
  let [widest, greatest]: [Row | undefined, number] = [undefined, 0];
  for (const row of text ? rows : []) {
    const number = value(row);
    if (typeof number === "number" && Math.abs(number) > greatest) [widest, greatest] = [row, Math.abs(number)];
  }
  if (!text || !widest) return width;
  // A percent sign is nearly as wide as two digits.
  const digits = text(widest).length + Number(text(widest).includes("%"));
  return Math.max(width, CELL_PADDING + DIGIT_WIDTH * digits);
}

/** Columns of text take what room is spare, and shorten what still does not fit. `chosen` are the user's own widths. */
export function fitColumns<Row>(
  rows: Row[],
  columns: Column<Row>[],
  chosen: Record<string, number>,
  room: number,
): FittedColumn<Row>[] {
  const grows = (column: Column<Row>) => !!column.grows && !(column.heading in chosen);
  const widthOf = (column: Column<Row>) => chosen[column.heading] ?? leastWidth(rows, column);
  const growing = columns.filter(grows).length;
  let spare = room - columns.reduce((sum, column) => sum + (grows(column) ? 0 : widthOf(column)), 0);
  const growingWidth = Math.max(NARROWEST_GROWING, spare / growing);
  return columns.map((column) => {
    const wholeText = column.text ?? ((row: Row) => String(column.value(row)));
    if (!rows.some((row) => typeof column.value(row) === "string"))
      return { width: widthOf(column), isNumeric: true, textOf: wholeText };
    const distinct = numberNamesakes(rows.map((row) => [String(column.value(row)), wholeText(row)]));
    const distinctText = (row: Row) => distinct.get(String(column.value(row))) ?? wholeText(row);
    const texts = rows.map(distinctText);
    // A column that draws its own cells mostly puts a swatch or an icon before the text.
    const padding = CELL_PADDING * (column.render ? 2 : 1);
    let width = grows(column) ? growingWidth : widthOf(column);
    if (growing === 0 && !(column.heading in chosen)) {
      const wanted = padding + LETTER_WIDTH * texts.reduce((most, text) => Math.max(most, text.length), 0);
      const gain = Math.max(0, Math.min(spare, wanted - width));
      width += gain;
      spare -= gain;
    }
    const shorten = abbreviator(texts, Math.floor((width - padding) / LETTER_WIDTH));
    return { width: grows(column) ? null : width, isNumeric: false, textOf: (row) => shorten(distinctText(row)) };
  });
}

export function arrange<Row>(rows: Row[], columns: Column<Row>[], filter: string, order: Order): Row[] {
  const textsOf = (row: Row) => columns.map((column) => column.value(row)).filter((value) => typeof value === "string");
  const kept = matching(rows, filter, textsOf);
  const value = columns.find((column) => column.heading === order.heading)?.value;
  if (!value) return kept;
  const collator = new Intl.Collator("en", { numeric: true });
  return kept.sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    // Unknown values go last, whichever way the rest go.
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const ascending = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
    return order.isAscending ? ascending : -ascending;
  });
}
