// The files and folders that the benchmarks work on.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { SYNTH } from "../drive";
import { options } from "./report";

/**
 * An input is generated only if it is not there, so that others can be put in its place.
 * `words` gives the generator's arguments for the path.
 */
export function generated(name: string, words: (path: string) => string[]): string {
  const path = resolve(options.inputs, name);
  mkdirSync(options.inputs, { recursive: true });
  if (!existsSync(path)) execFileSync(SYNTH, words(path));
  return path;
}

export function inScratchFolder<Result>(work: (folder: string) => Result): Result {
  const folder = mkdtempSync(join(tmpdir(), "tilescope-bench-"));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
