// The window's speed, measured in a real browser.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { painted, serve, type Served } from "../drive";
import type { Cost } from "./measure";

/** A hash of the lanes' pixels, which must not be blank. */
async function drawnPixels(page: Page): Promise<number> {
  const [coloured, hash] = await page.locator("canvas.lanes").evaluate((canvas: HTMLCanvasElement) => {
    // Reading the canvas itself would move it off the GPU.
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy?.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(
      copy?.getImageData(0, 0, canvas.width, canvas.height).data.buffer ?? new ArrayBuffer(0),
    );
    const count = pixels.filter((pixel) => Math.abs((pixel & 255) - ((pixel >> 16) & 255)) > 24).length;
    return [count / pixels.length, pixels.reduce((hash, pixel) => (hash * 31 + pixel) | 0, 0)] as const;
  });
  if (!(coloured > 0.01)) throw new Error("the timeline is blank");
  return hash;
}

export function peakMegabytes({ child }: Served): number {
  const status = process.platform === "linux" ? readFileSync(`/proc/${child.pid}/status`, "utf8") : "";
  return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
}

/** A locator looks less and less often, which would add to the time. */
async function lanesArePainted(page: Page): Promise<void> {
  await page.waitForFunction(() => document.querySelector('canvas.lanes[aria-busy="false"]'), null, { timeout: 0 });
}

/** From choosing a folder in the viewer's single file until the lanes are painted. Its memory is not measured. */
export async function firstFrameInViewer(browser: Browser, viewer: string, folder: string): Promise<Cost> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(pathToFileURL(viewer).href);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByText("Choose a folder").click()]);
  const began = performance.now();
  await chooser.setFiles(folder);
  await lanesArePainted(page);
  const seconds = (performance.now() - began) / 1000;
  await drawnPixels(page);
  await page.close();
  return { seconds, megabytes: NaN, output: "" };
}

/** From starting the binary until the lanes are painted. The browser is already running. */
export async function firstFrame(browser: Browser, path: string): Promise<Cost> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const began = performance.now();
  const server = await serve(path);
  await page.goto(server.url);
  await lanesArePainted(page);
  const seconds = (performance.now() - began) / 1000;
  const megabytes = peakMegabytes(server);
  await drawnPixels(page);
  await Promise.all([page.close(), server.stop()]);
  return { seconds, megabytes, output: "" };
}

export interface Smoothness {
  framesPerSecond: number;
  workP95: number;
  largestReply: number;
  /** The binary's peak. */
  megabytes: number;
}

interface Observed {
  frames: { startTime: number; duration: number }[];
  /** When each key was down, by the page's clock. */
  held: { from: number; to: number }[];
  largestReply: number;
}

const OBSERVE = `
  window.observed = { frames: [], held: [], largestReply: 0 };
  new PerformanceObserver((list) => observed.frames.push(...list.getEntries().map((it) => it.toJSON()))).observe({ type: "measure" });
  addEventListener("keydown", () => observed.held.push({ from: performance.now() }), true);
  addEventListener("keyup", () => (observed.held.at(-1).to = performance.now()), true);
  window.WebSocket = class extends WebSocket {
    constructor(url) {
      super(url);
      this.addEventListener("message", ({ data }) => (observed.largestReply = Math.max(observed.largestReply, data.length)));
    }
  };`;

/** Zooms in step by step, panning both ways at each, by holding the keys. */
export async function scriptedPan(browser: Browser, path: string): Promise<Smoothness> {
  const [server, page] = await Promise.all([serve(path), browser.newPage({ viewport: { width: 1920, height: 1080 } })]);
  await page.addInitScript(OBSERVE);
  await page.goto(server.url);
  await painted(page);
  await page.locator('.findings[aria-busy="false"]').waitFor({ state: "attached", timeout: 0 });
  await page.locator(".waiting").first().waitFor({ state: "detached", timeout: 0 });
  await page.evaluate("observed.frames = []; observed.largestReply = 0");
  let pixels = await drawnPixels(page);
  for (let step = 0; step < 4; step++) {
    for (const [key, milliseconds] of [
      ["w", 450],
      ["d", 1500],
      ["a", 1000],
    ] as const) {
      await page.keyboard.press(key, { delay: milliseconds });
      await painted(page);
      const earlier = pixels;
      if ((pixels = await drawnPixels(page)) === earlier) throw new Error("the timeline did not move");
    }
  }
  const { frames, held, largestReply } = await page.evaluate<Observed>("observed");
  const megabytes = peakMegabytes(server);
  await Promise.all([page.close(), server.stop()]);
  const total = { frames: 0, seconds: 0 };
  for (const { from, to } of held) {
    // The wait for a key's first frame is not part of the rate.
    const starts = frames.map(({ startTime }) => startTime).filter((start) => from <= start && start < to);
    total.frames += starts.length - 1;
    total.seconds += (Math.max(...starts) - Math.min(...starts)) / 1000;
  }
  const work = frames.map(({ duration }) => duration);
  const workP95 = work.sort((a, b) => a - b)[Math.floor(work.length * 0.95)] ?? NaN;
  return { framesPerSecond: total.frames / total.seconds, workP95, largestReply, megabytes };
}
