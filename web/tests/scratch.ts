import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export function scratchFolder(copyOf?: string) {
  const folder = mkdtempSync(join(tmpdir(), "tilescope-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  if (copyOf) cpSync(copyOf, folder, { recursive: true });
  return folder;
}
