import type { Colours } from "../../components/canvas";
import type { Arrow, Placed, TileKey } from "../../host/types";
import type { LabelMode, Span, TimeRange } from "../../state/view-state";
import type { Geometry, RowBox } from "./lanes";
import { levelFor, ROWS_PER_BAND, type TileStore, tileWidth } from "./tiles";

/** One picture of the timeline: all that painting needs, for the screen or for a file. */
export interface Scene {
  width: number;
  ratio: number;
  window: Span;
  duration: number;
  /** Where the axis shows 0. */
  zero: number;
  sight: Geometry;
  rows: RowBox[];
  whereIs: (row: number) => { y: number; height: number; isHidden: boolean };
  tiles: TileStore;
  /** The lit slices, if any are. All others dim. */
  lit: TileStore | null;
  /** For each run that has some, the slices of the tasks that are wrong. */
  wrong: TileStore[];
  colours: Colours;
  labels: LabelMode;
  showsSetup: boolean;
  selected: Placed | undefined;
  arrows: Arrow[];
  range: TimeRange | null;
  /** Where a finding's time was lost. */
  stretches: Span[];
  markers: number[];
}

export function xOf({ window: [start, end], width }: Pick<Scene, "window" | "width">, time: number): number {
  return ((time - start) / (end - start)) * width;
}

export function timeAt({ window: [start, end], width }: Pick<Scene, "window" | "width">, x: number): number {
  return start + (x / width) * (end - start);
}

export function bandOf(row: number): number {
  return Math.floor(row / ROWS_PER_BAND);
}

/** The tiles of these bands across the window, and `spare` more on each side. */
export function tilesAcross(scene: Scene, bands: Iterable<number>, spare = 0): TileKey[] {
  const [start, end] = scene.window;
  const level = levelFor((end - start) / scene.width);
  const first = Math.max(0, Math.floor(start / tileWidth(level)) - spare);
  const last = Math.min(Math.floor(scene.duration / tileWidth(level)), Math.floor(end / tileWidth(level)) + spare);
  return [...bands].flatMap((band) =>
    Array.from({ length: last - first + 1 }, (_, at) => ({ band, level, column: first + at })),
  );
}

export function bandsInSight(scene: Scene): Set<number> {
  return new Set(scene.rows.map(({ row }) => bandOf(row)));
}
