// The axis, and all that is drawn under and over the slices.

import { clamp, decimal, duration, roundStep, time, unitFor } from "../../format";
import type { Arrow } from "../../host/types";
import { paintRows } from "./paint-rows";
import { bandOf, type Scene, tilesAcross, xOf } from "./scene";
import { ROWS_PER_BAND } from "./tiles";

export const AXIS_HEIGHT = 24;
const TICK_SPACING = 96;
const FLAG_HEIGHT = 16;

function ticksOf({ window, width, zero }: Scene): { at: number; label: string }[] {
  const start = Math.max(0, window[0]) - zero;
  const end = window[1] - zero;
  const step = roundStep(((window[1] - window[0]) / width) * TICK_SPACING);
  const unit = unitFor(Math.max(-start, end));
  const decimals = Math.max(0, Math.ceil(Math.log10(unit.nanos / step) - 1e-9));
  const first = Math.ceil(start / step);
  const tick = (shown: number) => ({
    at: zero + shown,
    label: `${decimal(shown / unit.nanos, decimals)} ${unit.name}`,
  });
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, index) => tick((first + index) * step));
}

function verticalLine(context: CanvasRenderingContext2D, x: number, top: number, bottom: number, colour: string): void {
  context.fillStyle = colour;
  context.fillRect(Math.round(x), top, 1, bottom - top);
}

export function paintLanes(context: CanvasRenderingContext2D, scene: Scene): void {
  const { colours, sight } = scene;
  for (const { at } of ticksOf(scene)) verticalLine(context, xOf(scene, at), 0, sight.height, colours.grid);
  for (const box of sight.lanes.filter((box) => box.rowHeight > 8))
    context.fillRect(0, box.y + box.height, scene.width, 1);
  paintRows(context, scene);
  paintWrongTasks(context, scene);
  paintStretches(context, scene);
  paintRange(context, scene);
  for (const at of scene.markers) verticalLine(context, xOf(scene, at), 0, sight.height, colours.marker);
  if (scene.selected) {
    const { y, height, isHidden } = scene.whereIs(scene.selected.row);
    const [left = 0, right = 0] = [scene.selected.start_ns, scene.selected.end_ns].map((at) =>
      Math.round(clamp(xOf(scene, at), -4, scene.width + 4)),
    );
    Object.assign(context, { strokeStyle: colours.text, lineWidth: 2 });
    if (!isHidden) context.strokeRect(left, y + 1, Math.max(2, right - left), height - 1);
  }
  Object.assign(context, { lineWidth: 1, globalAlpha: scene.arrows.length > 40 ? 0.4 : 0.75 });
  for (const arrow of scene.arrows) paintArrow(context, scene, arrow);
  context.globalAlpha = 1;
}

function paintWrongTasks(context: CanvasRenderingContext2D, scene: Scene): void {
  Object.assign(context, { strokeStyle: scene.colours.error, lineWidth: 3 });
  const x = (at: number) => Math.round(clamp(xOf(scene, at), -4, scene.width + 4));
  for (const store of scene.wrong) {
    for (const { row, y, box } of scene.rows) {
      const pieces = tilesAcross(scene, [bandOf(row)]).flatMap((key) => store.piecesFor(key));
      for (const mark of pieces.flatMap(({ tile }) => tile.marks[row % ROWS_PER_BAND] ?? [])) {
        context.strokeRect(x(mark.start), y + 2, Math.max(2, x(mark.end) - x(mark.start)), box.rowHeight - 3);
      }
    }
  }
}

function paintStretches(context: CanvasRenderingContext2D, scene: Scene): void {
  Object.assign(context, { fillStyle: scene.colours.marker, globalAlpha: 0.25 });
  for (const stretch of scene.stretches) {
    const [left = 0, right = 0] = stretch.map((at) => clamp(xOf(scene, at), -2, scene.width + 1));
    context.fillRect(left, 0, Math.max(1, right - left), scene.sight.height);
  }
  context.globalAlpha = 1;
}

function paintRange(context: CanvasRenderingContext2D, scene: Scene): void {
  if (!scene.range) return;
  const { span, lanes } = scene.range;
  const [left = 0, right = 0] = span.map((at) => clamp(xOf(scene, at), -1, scene.width + 1));
  const chosen = new Set(lanes);
  const boxes = lanes
    ? [...scene.sight.lanes, ...scene.sight.pinned].filter((box) => chosen.has(box.lane.number))
    : [{ y: 0, height: scene.sight.height }];
  Object.assign(context, { fillStyle: scene.colours.accent, globalAlpha: 0.14 });
  for (const box of boxes) context.fillRect(left, box.y, right - left, box.height);
  context.globalAlpha = 1;
  for (const x of [left, right]) verticalLine(context, x, 0, scene.sight.height, scene.colours.accent);
}

function paintArrow(context: CanvasRenderingContext2D, scene: Scene, arrow: Arrow): void {
  const [from, to] = [scene.whereIs(arrow.from_row), scene.whereIs(arrow.to_row)];
  // Far off the screen, a curve loses precision and takes long to draw.
  const x = (at: number) => clamp(xOf(scene, at), -4 * scene.width, 5 * scene.width);
  const [x0, y0, x1, y1] = [x(arrow.from_ns), from.y + from.height / 2, x(arrow.to_ns), to.y + to.height / 2];
  // Between neighbours on one row it would only cover their names.
  if (y0 === y1 && x1 - x0 < 12 && !arrow.is_against_time) return;
  const bend = clamp(Math.abs(x1 - x0) / 2, 18, 120);
  context.strokeStyle = context.fillStyle = arrow.is_against_time ? scene.colours.error : scene.colours.text;
  context.setLineDash(arrow.is_against_time ? [4, 2] : []);
  context.beginPath();
  context.moveTo(x0, y0);
  context.bezierCurveTo(x0 + bend, y0, x1 - bend, y1, x1 - 4, y1);
  context.stroke();
  context.setLineDash([]);
  context.beginPath();
  context.arc(x0, y0, 1.75, 0, 2 * Math.PI);
  context.moveTo(x1, y1);
  context.lineTo(x1 - 6, y1 - 3);
  context.lineTo(x1 - 6, y1 + 3);
  context.fill();
}

export interface Flag {
  at: number;
  left: number;
  right: number;
}

/** Returns where the markers' flags are, for clicks. */
export function paintAxis(context: CanvasRenderingContext2D, scene: Scene): Flag[] {
  const { colours } = scene;
  context.font = `11px ${colours.font}`;
  context.textBaseline = "middle";
  const flag = (text: string, left: number, colour: string) => {
    const width = context.measureText(text).width + 8;
    context.fillStyle = colour;
    context.beginPath();
    context.roundRect(left, AXIS_HEIGHT - FLAG_HEIGHT - 2, width, FLAG_HEIGHT, 2);
    context.fill();
    context.fillStyle = colours.surface;
    context.fillText(text, left + 4, AXIS_HEIGHT - FLAG_HEIGHT / 2 - 1.5);
    return left + width;
  };
  for (const { at, label } of ticksOf(scene)) {
    verticalLine(context, xOf(scene, at), 8, AXIS_HEIGHT, colours.line);
    context.fillStyle = colours.muted;
    context.fillText(label, Math.round(xOf(scene, at)) + 5, AXIS_HEIGHT / 2 + 2);
  }
  const flags = scene.markers.map((at, index) => {
    const x = Math.round(xOf(scene, at));
    const label = time(at - scene.zero);
    const width = context.measureText(label).width + 8;
    // The first of two close markers flies its flag to the left.
    const isCrowded = Math.min(xOf(scene, scene.markers[index + 1] ?? Infinity), scene.width) < x + width;
    const left = isCrowded && x > width && x <= scene.width ? x - width + 1 : x;
    verticalLine(context, x, 8, AXIS_HEIGHT, colours.marker);
    return { at, left, right: flag(label, left, colours.marker) };
  });
  if (scene.range) {
    const [start, end] = scene.range.span;
    const [left = 0, right = 0] = [start, end].map((at) => clamp(xOf(scene, at), 0, scene.width));
    const text = duration((end - start) / 1000);
    const width = context.measureText(text).width + 8;
    context.fillStyle = colours.accent;
    context.fillRect(left, AXIS_HEIGHT - 3, right - left + 1, 3);
    flag(text, clamp((left + right - width) / 2, 0, scene.width - width), colours.accent);
  }
  return flags;
}
