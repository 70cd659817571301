import { decimal, roundStep } from "../../format";
import type { BuildMap, TileBuffer } from "../../host/types";
import type { ViewState } from "../../state/view-state";

/** No stretch between two tiles' edges is drawn smaller than this share of all, when small tiles are enlarged. */
const LEAST_SHARE = 1 / 32;
const RESERVED_SHARE = 1 / 8;

export function binaryBytes(count: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, count)) / 10));
  const value = count / 1024 ** power;
  return `${decimal(value, Number.isInteger(value) ? 0 : 1)} ${["B", "KiB", "MiB", "GiB"][power] ?? ""}`;
}

/** A buffer whose offset is not known still has a place on the map. */
export function startOf({ offset, drawn_at }: TileBuffer): number {
  return offset ?? drawn_at ?? 0;
}

export function overlap(one: TileBuffer, other: TileBuffer): boolean {
  return startOf(one) < startOf(other) + other.used_bytes && startOf(other) < startOf(one) + one.used_bytes;
}

/** From an address to a share of the height, and the addresses at which a tile starts or ends. */
export function addressScale(map: BuildMap, scale: ViewState["addresses"]): [(address: number) => number, number[]] {
  const top = Math.max(1, map.peak_bytes, scale === "capacity" ? (map.limit_bytes ?? 0) : 0);
  const starts = [...map.buffers.map(startOf), ...map.reserved.map(({ offset }) => offset)];
  const ends = map.buffers.flatMap((it) => [startOf(it) + it.size, startOf(it) + it.used_bytes]);
  ends.push(...map.reserved.map(({ offset, size }) => offset + size));
  const edges = [...new Set([0, top, ...starts, ...(scale === "even" ? ends : [])])].sort((a, b) => a - b);
  if (scale !== "even") return [(address) => address / top, edges];
  // A reserved ring holds no tiles to look at, so it gets little room however large it is.
  const isReserved = (address: number) =>
    map.reserved.some(({ offset, size }) => offset <= address && address < offset + size);
  const forTiles = Math.max(1, top - map.reserved.reduce((sum, { size }) => sum + size, 0));
  const heights = [0];
  for (const [at, end] of edges.slice(1).entries()) {
    const start = edges[at] ?? 0;
    const height = isReserved(start) ? forTiles * RESERVED_SHARE : Math.max(end - start, forTiles * LEAST_SHARE);
    heights.push((heights[at] ?? 0) + height);
  }
  const share = (address: number) => {
    const at = Math.min(
      edges.length - 2,
      edges.findLastIndex((edge) => edge <= address),
    );
    const [low = 0, high = top, from = 0, to = top] = [edges[at], edges[at + 1], heights[at], heights[at + 1]];
    return (from + ((address - low) / (high - low)) * (to - from)) / (heights.at(-1) ?? top);
  };
  return [share, edges];
}

/** Round line numbers, about `spacing` lines apart. */
export function lineTicks(first: number, last: number, spacing: number): number[] {
  const step = roundStep(spacing);
  const start = Math.ceil(first / step) * step;
  return Array.from({ length: Math.max(0, Math.floor((last - start) / step) + 1) }, (_, at) => start + at * step);
}
