// A recorded build, and a changed copy to compare it with.

import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../tools/drive";

export const ROTATION = join(ROOT, "crates/cli/tests/recorded/rotation");

/** A copy of the build in which one buffer lies 6,144 bytes higher. */
export function writeGrownBuild(folder: string) {
  cpSync(ROTATION, folder, { recursive: true });
  for (const name of readdirSync(join(folder, "passes_dump")).sort().slice(35)) {
    const file = join(folder, "passes_dump", name);
    writeFileSync(file, readFileSync(file, "utf8").replaceAll("pl.const(2048,", "pl.const(8192,"));
  }
}
