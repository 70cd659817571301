// Writes every view in light, in dark and at 700 px to screenshots/, or with --manual the manual's pictures.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { BrowserContextOptions } from "playwright-core";
import { launchBrowser, ROOT, serve, SYNTH } from "./drive";
import { SCREEN_NAMES, settle, showScreen } from "./screens";

const LOOKS = [
  { look: "light", width: 1440, colorScheme: "light" },
  { look: "dark", width: 1440, colorScheme: "dark" },
  { look: "narrow", width: 700, colorScheme: "light" },
] as const;

/** Each picture of the manual, and the screen that it shows. */
const PICTURES = {
  timeline: "timeline",
  slice: "slice",
  "critical-path": "critical-path",
  graph: "graph",
  passes: "passes",
  memory: "memory",
  kernels: "kernels",
  "linked-source": "linked",
  tensor: "tensor",
  compare: "two-timelines",
  cycles: "cycles",
};

const [server, browser] = await Promise.all([serve("demo"), launchBrowser()]);

async function shoot(screen: string, path: string, options: BrowserContextOptions): Promise<void> {
  const page = await browser.newPage(options);
  await showScreen(page, server.url, screen);
  await page.screenshot({ path });
  await page.close();
  console.log(path);
}

async function shootAll(): Promise<void> {
  mkdirSync(join(ROOT, "screenshots"), { recursive: true });
  for (const screen of SCREEN_NAMES) {
    for (const { look, width, colorScheme } of LOOKS) {
      const path = join(ROOT, `screenshots/${screen}-${look}.png`);
      await shoot(screen, path, { viewport: { width, height: 900 }, colorScheme });
    }
  }
}

async function shootForManual(): Promise<void> {
  const options = { viewport: { width: 1280, height: 720 } };
  const pathOf = (name: string) => join(ROOT, `docs/pictures/${name}.png`);
  for (const [name, screen] of Object.entries(PICTURES)) await shoot(screen, pathOf(name), options);

  // The demo has no ranks and no GPU.
  const folder = mkdtempSync(join(tmpdir(), "tilescope-pictures-"));
  const [ranks, profile] = [join(folder, "ranks"), join(folder, "synthetic-profile.json")];
  for (let rank = 0; rank < 8; rank++) {
    const slowed = rank === 5 ? ["--scale", "attention_aiv=1.8"] : [];
    execFileSync(SYNTH, ["run", join(ranks, `rank${rank}/d0`), "--slices=864", `--seed=${rank + 1}`, ...slowed]);
  }
  execFileSync(SYNTH, ["kineto", profile, "--steps=2"]);
  for (const [name, path, link] of [
    ["ranks", ranks, "view=ranks"],
    ["gpu", profile, ""],
  ] as const) {
    const [other, page] = await Promise.all([serve(path), browser.newPage(options)]);
    await page.goto(`${other.url}#${link}`);
    await settle(page);
    await page.screenshot({ path: pathOf(name) }).finally(other.stop);
  }
  rmSync(folder, { recursive: true });

  const viewer = await browser.newPage({ viewport: { width: 1100, height: 400 } });
  await viewer.goto(pathToFileURL(join(ROOT, "dist/tilescope-viewer.html")).href);
  await settle(viewer);
  await viewer.screenshot({ path: pathOf("viewer") });
}

try {
  await (process.argv.includes("--manual") ? shootForManual() : shootAll());
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
