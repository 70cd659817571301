// Slices are not drawn one by one. Each row is written as a single line of pixels, which is then stretched to the
// row's height, so that a frame costs the same however many slices it shows.

import { contextOf } from "../../components/canvas";
import { decimal } from "../../format";
import type { LabelMode, Span } from "../../state/view-state";
import type { RowBox } from "./lanes";
import { bandOf, bandsInSight, type Scene, tilesAcross, xOf } from "./scene";
import { type Mark, type Piece, ROWS_PER_BAND } from "./tiles";

const OPACITY = { dimmed: 0.25, setup: 0.4, unfinished: 0.55, edge: 0.3, sparse: 0.4 };
const SHORTEST_LABELLED_ROW = 12;
const LABEL_PADDING = 2;
const FEWEST_LETTERS = 2;

const lines = document.createElement("canvas");
let image = new ImageData(1, 1);

interface Layer {
  pieces: Piece[];
  opacity: number;
}

/** For each band, what to paint from the bottom up. A place dims only once its lit tile is here. */
function layersOf(scene: Scene): Map<number, Layer[]> {
  const layersFor = (band: number) => {
    const places = tilesAcross(scene, [band], 1).map((key) => ({
      all: scene.tiles.piecesFor(key),
      lit: scene.lit?.piecesFor(key) ?? [],
    }));
    const under = places.map(({ all, lit }) => ({ pieces: all, opacity: lit.length > 0 ? OPACITY.dimmed : 1 }));
    return [...under, { pieces: places.flatMap(({ lit }) => lit), opacity: 1 }];
  };
  return new Map([...bandsInSight(scene)].map((band) => [band, layersFor(band)]));
}

export function paintRows(context: CanvasRenderingContext2D, scene: Scene): void {
  const layers = layersOf(scene);
  const width = Math.round(scene.width * scene.ratio);
  if (image.width !== width || image.height < scene.rows.length) {
    image = new ImageData(width, Math.max(1, scene.rows.length));
    Object.assign(lines, { width, height: image.height });
  }
  const pixels = new Uint32Array(image.data.buffer).fill(0);
  scene.rows.forEach(({ row }, at) => {
    const line = pixels.subarray(at * width, (at + 1) * width);
    for (const { pieces, opacity } of layers.get(bandOf(row)) ?? []) {
      for (const piece of pieces) writeMarks(line, piece, row % ROWS_PER_BAND, opacity, scene);
    }
  });
  contextOf(lines).putImageData(image, 0, 0);

  context.imageSmoothingEnabled = false;
  context.font = `11px ${scene.colours.font}`;
  context.textBaseline = "middle";
  const snap = (y: number) => Math.round(y * scene.ratio) / scene.ratio;
  scene.rows.forEach((row, at) => {
    const { y, box } = row;
    const own = layers.get(bandOf(row.row)) ?? [];
    if (box.isPinned && !scene.rows[at - 1]?.box.isPinned) {
      context.fillStyle = scene.colours.surface;
      context.fillRect(0, 0, scene.width, scene.sight.pinnedHeight);
    }
    if (box.lane.scale) return paintCounter(context, scene, row, box.lane.scale, own);
    const gap = box.rowHeight >= 18 ? 2 : box.rowHeight >= 3 ? 1 : 0;
    context.drawImage(lines, 0, at, width, 1, 0, snap(y + gap), scene.width, snap(box.rowHeight - gap));
    if (scene.labels !== "none" && box.rowHeight >= SHORTEST_LABELLED_ROW) paintLabels(context, scene, row, own, gap);
  });
  context.globalAlpha = 1;
}

function writeMarks(line: Uint32Array, { tile, from, to }: Piece, row: number, opacity: number, scene: Scene): void {
  const [start, end] = scene.window;
  const scale = line.length / (end - start);
  const pixelAt = (time: number) => Math.round((time - start) * scale);
  const [left, right] = [pixelAt(from), pixelAt(to)];
  const fill = (colour: number, strength: number, first: number, last: number) => {
    const pixel = colour | ((strength * opacity * 255) << 24);
    for (let x = Math.max(first, 0), stop = Math.min(last, line.length); x < stop; x++) line[x] = pixel;
  };
  const thinnest = Math.round(scene.ratio);
  for (const mark of tile.marks[row] ?? []) {
    const [first, last] = [pixelAt(mark.start), pixelAt(mark.end)];
    const colour = scene.colours.pixels[mark.hue] ?? 0;
    if (mark.count > 1) {
      // A coarser tile's bucket can fill the piece while its one slice lies outside.
      const [opens, closes] = [pixelAt(mark.bucketStart), pixelAt(mark.bucketStart + tile.bucketWidth)];
      fill(colour, OPACITY.sparse + (1 - OPACITY.sparse) * mark.busy, Math.max(opens, left), Math.min(closes, right));
    }
    if (first > right + 8 || last < left - 8) continue;
    if (scene.showsSetup && mark.setup * scale >= 0.5) {
      const faint = colour | ((OPACITY.setup * opacity * 255) << 24);
      // Only into empty or fainter pixels: the slice before matters more.
      for (let x = Math.max(pixelAt(mark.start - mark.setup), 0), stop = Math.min(first, line.length); x < stop; x++) {
        if ((line[x] ?? 0) >>> 24 < faint >>> 24) line[x] = faint;
      }
    }
    if (mark.count > 1 && last - first <= thinnest) continue;
    const stop = Math.max(last, first + (mark.isInstant ? 2 : 1) * thinnest);
    // A long slice is in each tile that it crosses, and those may be dimmed differently.
    fill(colour, mark.isUnfinished ? OPACITY.unfinished : 1, Math.max(first, left), last > right ? right : stop);
    if (last - first >= 4 * thinnest && last <= right) fill(colour, OPACITY.edge, last - thinnest, last);
  }
}

function captionText([name, task]: [string, string], mode: LabelMode): string {
  if (mode === "task") return task || name;
  return mode === "both" ? `${name} ${task}`.trim() : name || task;
}

const textWidths = new Map<string, number>();

/** The text, or as much of it as fits with an ellipsis. */
function fitted(context: CanvasRenderingContext2D, text: string, room: number): string | undefined {
  const widthOf = (part: string) => {
    if (textWidths.size > 20_000) textWidths.clear();
    const width = textWidths.get(part) ?? context.measureText(part).width;
    textWidths.set(part, width);
    return width;
  };
  if (widthOf(text) <= room) return text;
  for (let letters = Math.ceil((text.length * room) / widthOf(text)); letters >= FEWEST_LETTERS; letters--) {
    // Where there is room for only a few letters, `gate` says more than `gat…`.
    const shortened =
      letters < 6 && /\w[_. ]/.test(text.slice(letters - 1, letters + 1))
        ? text.slice(0, letters)
        : `${text.slice(0, letters)}…`;
    if (widthOf(shortened) <= room && (letters > FEWEST_LETTERS || !shortened.endsWith("…"))) return shortened;
  }
  return undefined;
}

function paintLabels(
  context: CanvasRenderingContext2D,
  scene: Scene,
  { row, y, box }: RowBox,
  layers: Layer[],
  gap: number,
): void {
  const labelled = new Map<number, { mark: Mark; opacity: number }>();
  for (const { pieces, opacity } of layers) {
    for (const { tile } of pieces) {
      for (const mark of tile.marks[row % ROWS_PER_BAND] ?? [])
        if (mark.caption) labelled.set(mark.index, { mark, opacity });
    }
  }
  for (const { mark, opacity } of labelled.values()) {
    const left = Math.max(0, xOf(scene, mark.start)) + LABEL_PADDING;
    const room = Math.min(scene.width, xOf(scene, mark.end)) - left;
    const text = room > 12 && mark.caption && fitted(context, captionText(mark.caption, scene.labels), room);
    if (!text) continue;
    context.fillStyle = opacity < 1 ? scene.colours.muted : scene.colours["slice-text"];
    context.fillText(text, Math.round(left), y + (box.rowHeight + gap) / 2 + 0.5);
  }
}

function paintCounter(
  context: CanvasRenderingContext2D,
  scene: Scene,
  { row, y, box }: RowBox,
  [low, high]: Span,
  layers: Layer[],
): void {
  const yOf = (value: number) => y + box.rowHeight - 1 - ((value - low) / (high - low || 1)) * (box.rowHeight - 4);
  context.beginPath();
  for (const { tile, from, to } of layers.flatMap((layer) => layer.pieces)) {
    tile.values[row % ROWS_PER_BAND]?.forEach((value, bucket) => {
      const start = tile.start + bucket * tile.bucketWidth;
      const [left, right] = [xOf(scene, Math.max(start, from)), xOf(scene, Math.min(start + tile.bucketWidth, to))];
      if (value === null || right <= Math.max(left, 0) || left > scene.width) return;
      context.rect(left, Math.min(yOf(value), yOf(0)), right - left, Math.abs(yOf(value) - yOf(0)) + 1);
    });
  }
  context.fillStyle = scene.colours.hues[0] ?? "";
  context.fill();
  context.fillStyle = scene.colours.muted;
  context.fillText(decimal(high, Number.isInteger(high) ? 0 : 2), LABEL_PADDING, y + 8);
}
