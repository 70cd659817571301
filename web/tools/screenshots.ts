// Writes every view in light, in dark and at 700 px to screenshots/, and with --readme the README's picture too.

import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { launchBrowser, ROOT, serve } from "./drive";
import { SCREEN_NAMES, showScreen } from "./screens";

const LOOKS = [
  { look: "light", width: 1440, colorScheme: "light" },
  { look: "dark", width: 1440, colorScheme: "dark" },
  { look: "narrow", width: 700, colorScheme: "light" },
] as const;

const [server, browser] = await Promise.all([serve("demo"), launchBrowser()]);

async function shoot(view: string, { width, colorScheme }: (typeof LOOKS)[number], path: string): Promise<void> {
  const page = await browser.newPage({ viewport: { width, height: 900 }, colorScheme });
  await showScreen(page, server.url, view);
  await page.screenshot({ path });
  await page.close();
  console.log(path);
}

try {
  mkdirSync(join(ROOT, "screenshots"), { recursive: true });
  for (const view of SCREEN_NAMES) {
    for (const look of LOOKS) await shoot(view, look, join(ROOT, `screenshots/${view}-${look.look}.png`));
  }
  if (process.argv.includes("--readme")) await shoot("timeline", LOOKS[0], join(ROOT, "docs/timeline.png"));
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
