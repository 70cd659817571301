// Which rows and columns of a tensor are in sight, and where they lie on the canvas.

import { clamp } from "../../format";
import type { Part, Span } from "../../state/view-state";

/** The room for the indices, to the left and above. */
export const MARGIN = { x: 56, y: 22 };

/** A count of rows and one of columns, or a place in those units. */
export type Pair = [rows: number, columns: number];

export interface Frame {
  part: Part;
  width: number;
  height: number;
}

export function wholeOf([rows, columns]: Pair): Part {
  return [
    [0, rows],
    [0, columns],
  ];
}

export function xOf({ part: [, [start, end]], width }: Frame, column: number): number {
  return MARGIN.x + ((column - start) / (end - start)) * (width - MARGIN.x);
}

export function yOf({ part: [[start, end]], height }: Frame, row: number): number {
  return MARGIN.y + ((row - start) / (end - start)) * (height - MARGIN.y);
}

/** With the fractions of a row and of a column. */
export function placeAt({ part: [rows, columns], width, height }: Frame, { x, y }: { x: number; y: number }): Pair {
  const along = ([start, end]: Span, share: number) => start + share * (end - start);
  return [along(rows, (y - MARGIN.y) / (height - MARGIN.y)), along(columns, (x - MARGIN.x) / (width - MARGIN.x))];
}

function fitted(start: number, length: number, size: number): Span {
  const first = clamp(Math.round(start), 0, size - length);
  return [first, first + length];
}

/** A factor below 1 zooms in. What is at `about` stays there. */
export function zoomed(part: Part, size: Pair, factor: number, about: Pair): Part {
  const zoom = (axis: 0 | 1): Span => {
    const [start, end] = part[axis];
    // Rounding away from the old length lets a small step change a short axis too.
    const length = clamp((factor < 1 ? Math.floor : Math.ceil)((end - start) * factor), 1, size[axis]);
    return fitted(about[axis] - ((about[axis] - start) / (end - start)) * length, length, size[axis]);
  };
  return [zoom(0), zoom(1)];
}

export function moved(part: Part, size: Pair, by: Pair): Part {
  const move = (axis: 0 | 1) => fitted(part[axis][0] + by[axis], part[axis][1] - part[axis][0], size[axis]);
  return [move(0), move(1)];
}

/** An element's index on each axis. */
export function indexOf(position: number, shape: number[]): number[] {
  const index = [];
  let rest = position;
  for (const extent of shape.toReversed()) {
    index.unshift(rest % extent);
    rest = Math.floor(rest / extent);
  }
  return index;
}
