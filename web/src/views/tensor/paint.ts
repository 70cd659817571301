import type { Colours } from "../../components/canvas";
import { significant } from "../../format";
import type { ShownNumber, TensorPicture } from "../../host/types";
import type { Span } from "../../state/view-state";
import { type Frame, indexOf, MARGIN, type Pair, xOf, yOf } from "./frame";

/** Text stays readable on the strongest shade. */
const STRONGEST = 0.8;
const ROOM_FOR_A_NUMBER = { width: 62, height: 15 };
const TICK_SPACING = { x: 64, y: 28 };

function cellsAcross({ part: [, [start, end]], cell }: TensorPicture): number {
  return Math.ceil((end - start) / cell[1]);
}

/** The cell's position in the picture's lists. */
export function cellAt(picture: TensorPicture, [row, column]: Pair): number | undefined {
  const [rows, columns] = picture.part;
  if (row < rows[0] || row >= rows[1] || column < columns[0] || column >= columns[1]) return undefined;
  const down = Math.floor((row - rows[0]) / picture.cell[0]);
  return down * cellsAcross(picture) + Math.floor((column - columns[0]) / picture.cell[1]);
}

function boxOf(picture: TensorPicture, frame: Frame, cell: number): [number, number, number, number] {
  const [rows, columns] = picture.part;
  const row = rows[0] + Math.floor(cell / cellsAcross(picture)) * picture.cell[0];
  const column = columns[0] + (cell % cellsAcross(picture)) * picture.cell[1];
  const [left, top] = [Math.round(xOf(frame, column)), Math.round(yOf(frame, row))];
  const right = Math.round(xOf(frame, Math.min(column + picture.cell[1], columns[1])));
  const bottom = Math.round(yOf(frame, Math.min(row + picture.cell[0], rows[1])));
  return [left, top, Math.max(1, right - left), Math.max(1, bottom - top)];
}

function numberIn({ layer, found, expected, shades, full_shade }: TensorPicture, cell: number): ShownNumber {
  if (layer !== "error") return (layer === "values" ? found : expected)?.[cell] ?? "";
  const shade = shades[cell];
  return shade == null ? (found[cell] ?? "") : shade * full_shade;
}

function ticks([start, end]: Span, room: number): number[] {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2((end - start) / Math.max(1, room))));
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.ceil(end / step) - first }, (_, count) => (first + count) * step);
}

function paintIndices(context: CanvasRenderingContext2D, { shape }: TensorPicture, frame: Frame): void {
  const [rows, columns] = frame.part;
  context.textAlign = "left";
  for (const column of ticks(columns, (frame.width - MARGIN.x) / TICK_SPACING.x)) {
    context.fillRect(Math.round(xOf(frame, column)), MARGIN.y - 5, 1, 5);
    context.fillText(String(column), xOf(frame, column) + 4, MARGIN.y / 2);
  }
  context.textAlign = "right";
  for (const row of ticks(rows, (frame.height - MARGIN.y) / TICK_SPACING.y)) {
    context.fillRect(MARGIN.x - 5, Math.round(yOf(frame, row)), 5, 1);
    context.fillText(indexOf(row, shape.slice(0, -1)).join(","), MARGIN.x - 8, yOf(frame, row) + 7, MARGIN.x - 10);
  }
}

/** The picture may be of another part than the frame, while a zoom waits for its answer. */
export function paintHeatMap(
  context: CanvasRenderingContext2D,
  picture: TensorPicture,
  frame: Frame,
  colours: Colours,
): void {
  Object.assign(context, { font: `11px ${colours.font}`, textBaseline: "middle", fillStyle: colours.muted });
  paintIndices(context, picture, frame);
  context.save();
  context.beginPath();
  context.rect(MARGIN.x, MARGIN.y, frame.width, frame.height);
  context.clip();
  context.textAlign = "center";
  // With the cube root, an error shows beside one that is a thousand times as large, and rounding noise does not.
  const strengthOf = (shade: number) => Math.abs(picture.layer === "error" ? Math.cbrt(shade) : shade);
  picture.shades.forEach((shade, cell) => {
    const [x, y, width, height] = boxOf(picture, frame, cell);
    context.fillStyle = shade === null ? colours.text : shade < 0 ? colours.accent : colours.error;
    context.globalAlpha = shade === null ? 1 : STRONGEST * strengthOf(shade);
    context.fillRect(x, y, width, height);
    if (width < ROOM_FOR_A_NUMBER.width || height < ROOM_FOR_A_NUMBER.height) return;
    Object.assign(context, { globalAlpha: 1, fillStyle: shade === null ? colours.surface : colours.text });
    context.fillText(significant(numberIn(picture, cell), 4), x + width / 2, y + height / 2);
  });
  context.restore();
  context.strokeStyle = colours.line;
  context.strokeRect(MARGIN.x + 0.5, MARGIN.y + 0.5, frame.width - MARGIN.x - 1, frame.height - MARGIN.y - 1);
}
