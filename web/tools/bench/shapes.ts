// Tenfold rows for inputs of extreme shapes: chains, barriers, many names and many live tiles.

import { join } from "node:path";
import { TILESCOPE } from "../drive";
import { generated, inScratchFolder } from "./inputs";
import { type Cost, measure } from "./measure";
import { command, grow } from "./report";

function shapedRun(shape: "chain" | "barrier" | "ignored-barrier"): (scale: number) => string {
  return (scale) => {
    const slices = String(20_000 * scale);
    return generated(`${shape}-${slices}`, (path) => ["shape", shape, path, "--slices", slices]);
  };
}

function manyNames(scale: number): string {
  const slices = String(20_000 * scale);
  return generated(`names-${slices}.json`, (path) => ["names", path, "--slices", slices]);
}

function liveTiles(scale: number): string {
  const tiles = String(1600 * scale);
  return generated(`live-tiles-${tiles}.py`, (path) => ["live-tiles", path, "--tiles", tiles]);
}

function exportAs(name: string, ...flags: string[]): (path: string) => Cost {
  return (path) =>
    inScratchFolder((folder) => measure([TILESCOPE, "export", path, "--out", join(folder, name), ...flags]));
}

function compareWithItself(path: string): Cost {
  return measure([TILESCOPE, "compare", path, path]);
}

export async function growShapes(): Promise<void> {
  const chain = shapedRun("chain");
  await grow("The `tasks` table, a chain of 20,000 tasks", chain, exportAs("tasks.csv", "--table", "tasks"));
  await grow("`summary`, the same chain", chain, command("summary"));
  const barrier = shapedRun("barrier");
  await grow("Perfetto export, a barrier with 10,000 tasks a side", barrier, exportAs("trace.json"));
  await grow("`summary`, the same barrier", barrier, command("summary"));
  await grow(
    "`critical-path`, a barrier that the timing ignores",
    shapedRun("ignored-barrier"),
    command("critical-path"),
  );
  await grow("`functions`, a Chrome trace of 20,000 functions", manyNames, command("functions"));
  await grow("`compare`, the same trace with itself", manyNames, compareWithItself);
  await grow("`memory`, a snapshot with 1,600 tiles that are live together", liveTiles, command("memory"));
}
