// Fetches, unpacks and keeps tiles. `crates/analysis/src/timeline/tile.rs` defines the grid and the packing.

import { Unavailable } from "../../host/host";
import type { Tile, TileKey } from "../../host/types";

export const ROWS_PER_BAND = 16;
const BUCKETS = 256;
/** A bucket is between half this and this many pixels wide. */
const WIDEST_BUCKET = 3;
const HIGHEST_LEVEL = 53;
const MOST_KEPT = 400;
const MOST_IN_FLIGHT = 12;
const STAND_IN_LEVELS = 8;

export interface Mark {
  /** Slices that start in its bucket; 0 for one that comes in from before the tile. */
  count: number;
  bucketStart: number;
  start: number;
  end: number;
  setup: number;
  index: number;
  hue: number;
  isInstant: boolean;
  isUnfinished: boolean;
  /** From 0 to 1. */
  busy: number;
  caption: [name: string, task: string] | undefined;
}

export interface LoadedTile {
  start: number;
  bucketWidth: number;
  marks: Mark[][];
  /** A counter's rows have these instead. */
  values: ((number | null)[] | undefined)[];
}

/** A tile, and the part of the axis for which it is to be used. */
export interface Piece {
  tile: LoadedTile;
  from: number;
  to: number;
}

export function levelFor(nanosPerPixel: number): number {
  return Math.max(0, Math.floor(Math.log2(nanosPerPixel * WIDEST_BUCKET)));
}

export function tileWidth(level: number): number {
  return BUCKETS * 2 ** level;
}

function unpack(tile: Tile, key: TileKey): LoadedTile {
  const start = key.column * tileWidth(key.level);
  const bucketWidth = 2 ** key.level;
  const unpackRow = (packed: string): Mark[] => {
    const bytes = atob(packed);
    let at = 0;
    // Multiplied, not shifted: times pass 32 bits.
    const next = () => {
      for (let number = 0, scale = 1; ; scale *= 128) {
        const byte = bytes.charCodeAt(at++);
        number += (byte & 127) * scale;
        if (!(byte >= 128)) return number;
      }
    };
    const marks: Mark[] = [];
    while (at < bytes.length) {
      const count = next();
      const bucketStart = start + next() * bucketWidth;
      const from = bucketStart + next() * (count === 0 ? -1 : 1);
      const [end, setup, index, style] = [from + next(), next(), next(), next()];
      const [hue, isInstant, isUnfinished] = [style & 15, style >> 4 === 1, style >> 4 === 2];
      const busy = next() / 255;
      const caption = next();
      marks.push({
        count,
        bucketStart,
        start: from,
        end,
        setup,
        index,
        hue,
        isInstant,
        isUnfinished,
        busy,
        caption: caption ? tile.captions[caption - 1] : undefined,
      });
    }
    return marks;
  };
  return {
    start,
    bucketWidth,
    marks: tile.rows.map((row) => (typeof row === "string" ? unpackRow(row) : [])),
    values: tile.rows.map((row) => (typeof row === "string" ? undefined : row)),
  };
}

function nameOf({ level, band, column }: TileKey): string {
  return `${level}/${band}/${column}`;
}

export class TileStore {
  /** In order of last use. Null for one that the host does not have. */
  private readonly tiles = new Map<string, LoadedTile | null>();
  private readonly inFlight = new Map<string, AbortController>();

  constructor(
    private readonly fetch: (key: TileKey, abort?: AbortSignal) => Promise<Tile>,
    private readonly onArrival: () => void,
  ) {}

  /** Asks for these tiles, the first ones first, and gives up on any others. */
  want(keys: TileKey[]): void {
    const wanted = new Set(keys.map(nameOf));
    for (const [name, abort] of this.inFlight) if (!wanted.has(name)) abort.abort();
    for (const key of keys) {
      const name = nameOf(key);
      if (this.get(key) !== undefined || this.inFlight.has(name) || this.inFlight.size >= MOST_IN_FLIGHT) continue;
      const abort = new AbortController();
      this.inFlight.set(name, abort);
      void this.load(key, Math.max(MOST_KEPT, keys.length), abort.signal).then(() => {
        this.inFlight.delete(name);
        this.onArrival();
      });
    }
  }

  async loadAll(keys: TileKey[]): Promise<void> {
    await Promise.all(keys.filter((key) => this.get(key) === undefined).map((key) => this.load(key, Infinity)));
  }

  isSettled(keys: TileKey[]): boolean {
    return keys.every((key) => this.tiles.has(nameOf(key)));
  }

  /** The tile itself or, until it comes, what other levels have of its place. */
  piecesFor(key: TileKey): Piece[] {
    const from = key.column * tileWidth(key.level);
    const to = from + tileWidth(key.level);
    for (let up = 0; up <= STAND_IN_LEVELS; up++) {
      const tile = this.get({ band: key.band, level: key.level + up, column: Math.floor(key.column / 2 ** up) });
      if (tile) return [{ tile, from, to }];
    }
    return [0, 1].flatMap((half) => {
      const tile = this.get({ band: key.band, level: key.level - 1, column: 2 * key.column + half });
      return tile ? [{ tile, from: tile.start, to: tile.start + tileWidth(key.level - 1) }] : [];
    });
  }

  private get(key: TileKey): LoadedTile | null | undefined {
    const name = nameOf(key);
    const tile = this.tiles.get(name);
    if (tile !== undefined && this.tiles.delete(name)) this.tiles.set(name, tile);
    return tile;
  }

  /** An exported page lacks the tiles that would show no more than one above them. */
  private async nearest(key: TileKey, abort?: AbortSignal): Promise<LoadedTile> {
    try {
      return unpack(await this.fetch(key, abort), key);
    } catch (error) {
      if (!(error instanceof Unavailable) || key.level >= HIGHEST_LEVEL) throw error;
      const above = { band: key.band, level: key.level + 1, column: Math.floor(key.column / 2) };
      return this.get(above) ?? this.nearest(above, abort);
    }
  }

  private async load(key: TileKey, mostKept: number, abort?: AbortSignal): Promise<void> {
    try {
      this.tiles.set(nameOf(key), await this.nearest(key, abort));
    } catch {
      if (!abort?.aborted) this.tiles.set(nameOf(key), null);
    }
    for (const name of this.tiles.keys()) if (this.tiles.size > mostKept) this.tiles.delete(name);
  }
}
