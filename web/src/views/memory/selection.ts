import type { BuildMap, TileBuffer } from "../../host/types";
import type { App } from "../../state/app";

/** The tile that the selected line defines. */
export function selectedTile({ builds, state }: App): TileBuffer | undefined {
  const own = builds.map.value?.buffers.filter((tile) => tile.first_line === state.lines.value[0]) ?? [];
  return own.find(({ name }) => name === state.tile.value) ?? own[0];
}

/** Whether a selected line, or the selected source line, defines or uses a tile. */
export function isLit({ builds, state }: App, tile: TileBuffer): boolean {
  const lines = [...state.lines.value, ...builds.linesOfSource.value];
  return lines.length === 0 || lines.some((line) => line === tile.first_line || tile.uses.includes(line));
}

export function selectTile({ builds }: App, map: BuildMap, { name, first_line }: TileBuffer): void {
  builds.select({ fn: map.function, space: map.space, tile: name, lines: [first_line] });
}

/** A line of IR leads to the space of the tile that it defines. */
export function selectLine({ builds }: App, line: number): void {
  const shown = builds.map.value;
  const maps = builds.plan.value.value?.memory.filter((map) => map.function === shown?.function) ?? [];
  const defining = maps.find((map) => map.buffers.some((tile) => tile.first_line === line)) ?? shown;
  builds.select({ fn: defining?.function, space: defining?.space, lines: [line] });
}
