// Runs the binary and a real browser, for the browser tests, the screenshots and the benchmark.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium, firefox, type FrameLocator, type Page } from "playwright-core";

// For the extension's tests, which have no Playwright of their own.
export type { FrameLocator, Locator, Page } from "playwright-core";

export const ROOT = resolve(import.meta.dirname, "../..");
const BUILD = join(resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target"), process.env.TILESCOPE_BUILD ?? "debug");
export const TILESCOPE = join(BUILD, "tilescope");
export const SYNTH = join(BUILD, "tilescope-synth");

export function findChromium(): string | undefined {
  const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const onMac = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  return process.env.CHROMIUM ?? [...onPath, ...onMac, chromium.executablePath()].find((path) => existsSync(path));
}

/** Chromium, unless `FIREFOX` names a Firefox. Playwright is pinned: from 1.65 on, it cannot drive Firefox 157. */
export function launchBrowser(...flags: string[]): Promise<Browser> {
  if (process.env.FIREFOX) return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX });
  const executablePath = findChromium();
  if (!executablePath) throw new Error("No Chromium was found. Install one, or set CHROMIUM to its path.");
  return chromium.launch({
    executablePath,
    args: ["--disable-quic", ...flags],
    ignoreDefaultArgs: ["--hide-scrollbars"],
  });
}

export interface Served {
  url: string;
  child: ChildProcess;
  stop: () => Promise<void>;
}

/** Runs `tilescope` with these arguments until it has printed its address. */
export async function serve(...args: string[]): Promise<Served> {
  const child = spawn(TILESCOPE, [...args, "--no-browser"], { stdio: ["ignore", "pipe", "pipe"] });
  let complaints = "";
  child.stderr.on("data", (text: Buffer) => (complaints += text.toString()));
  const kill = () => child.kill();
  process.on("exit", kill);
  const closed = once(child, "close").finally(() => process.off("exit", kill));
  const failed = closed.then(() => Promise.reject(new Error(`tilescope stopped: ${complaints}`)));
  const printed = new Promise<string>((resolve) =>
    createInterface(child.stdout).on("line", (line) => line.startsWith("http://") && resolve(line)),
  );
  const url = await Promise.race([printed, failed]);
  const stop = async () => {
    kill();
    await closed;
  };
  return { url, child, stop };
}

/** Waits until the lanes have been painted from the tiles of their own zoom level. */
export async function painted(page: Page | FrameLocator): Promise<void> {
  await page.locator('canvas.lanes[aria-busy="false"]').waitFor();
}
