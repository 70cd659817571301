// A real browser on the real binary, with the moves that tests share.

import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchBrowser, painted, ROOT, serve } from "../tools/drive";
import { settle } from "../tools/screens";

export { scratchFolder } from "./scratch";

export const DECODE = join(ROOT, "examples/decode");

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

const REPLY_DELAY_MS = Number(process.env.REPLY_DELAY_MS ?? 0);

/** As over SSH. */
function delayReplies(page: Page) {
  return page.routeWebSocket(/socket/, (socket) => {
    socket.connectToServer().onMessage((reply) => setTimeout(() => socket.send(reply), REPLY_DELAY_MS));
  });
}

/** A page that fails its test if it throws, breaks its content policy or asks anything of another origin. */
export async function newPage(width = 1440, height = 1000, locale = "en-US") {
  const page = await browser.newPage({ viewport: { width, height }, locale });
  if (REPLY_DELAY_MS > 0) await delayReplies(page);
  const complaints: string[] = [];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));
  page.on(
    "request",
    (request) => !/^(http:\/\/127\.0\.0\.1:|file:|blob:|data:)/.test(request.url()) && complaints.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(complaints).toEqual([]);
  });
  return page;
}

export async function start(...args: string[]) {
  const server = await serve(...args);
  onTestFinished(server.stop);
  return server;
}

export async function open(...args: string[]) {
  const page = await newPage();
  await page.goto((await start(...args)).url);
  await painted(page);
  await page.locator('.findings[aria-busy="false"]').waitFor({ state: "attached" });
  return page;
}

/** Starts a server, and opens a link without waiting for it. */
export async function follow(link: string, args: string[], width?: number, height?: number) {
  const page = await newPage(width, height);
  await page.goto(`${(await start(...args)).url.split("#")[0]}#${link}`);
  return page;
}

export async function openAt(link: string, paths: string[], width = 1280, height = 720) {
  const page = await follow(link, paths, width, height);
  await settle(page);
  return page;
}

/** Drops a file that has this text on the window. */
export async function dropText(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

/** Lists all findings, and clicks the first with this name. */
export async function chooseFinding(page: Page, name: string | RegExp) {
  const findings = region(page, "Findings");
  const all = findings.getByRole("button", { name: /^All \d+$/ });
  await expect
    .poll(async () => {
      if (await all.isVisible()) await all.click();
      return findings.getByRole("button", { name }).count();
    })
    .toBeGreaterThan(0);
  await findings.getByRole("button", { name }).first().click();
}

export const textOf = (locator: Locator) => expect.poll(() => locator.innerText());
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const tab = (page: Page, name: string | RegExp) => page.getByRole("tab", { name, exact: true });
export const details = (page: Page) => page.getByRole("complementary", { name: "Details" });
export const tableRow = (page: Page, name: string) => page.getByRole("row").filter({ hasText: name });
export const searchBox = (page: Page) => page.getByRole("textbox", { name: "Search function or task" });
export const column = (page: Page, at: number) => page.locator(`.table-row > :nth-child(${at + 1})`).allInnerTexts();

/** A field of the view state, as the address holds it. */
export function inAddress(page: Page, key: string) {
  return expect.poll(() => {
    const text = new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
    return text && /^[[{\d]/.test(text) ? JSON.parse(text) : text;
  });
}

/** The point in a lane at some share of the canvas's width. */
export async function pointIn(page: Page, lane: string, along: number) {
  const header = await page
    .locator(".lane-header")
    .filter({ has: page.getByText(lane, { exact: true }) })
    .last()
    .boundingBox();
  const canvas = await page.locator("canvas.lanes").boundingBox();
  if (!header || !canvas) throw new Error(`${lane} is not in sight`);
  return { x: canvas.x + along * canvas.width, y: header.y + 4 };
}

export async function clickLane(page: Page, lane: string, along: number, side: "left" | "right" = "left") {
  const { x, y } = await pointIn(page, lane, along);
  await page.mouse.click(x, y, { button: side });
}

export async function dragBetween(page: Page, from: { x: number; y: number }, to: { x: number; y: number }) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up();
}

/** The share of the canvas in a slice's full colour, and the share in a faint one: dimmed, or setup. */
export function ink(page: Page) {
  return page.locator("canvas.lanes").evaluate((canvas: HTMLCanvasElement) => {
    const data =
      canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? new Uint8ClampedArray();
    const shares = { full: 0, faint: 0 };
    for (let at = 0; at < data.length; at += 4) {
      const [red = 0, green = 0, blue = 0, alpha = 0] = data.subarray(at, at + 4);
      if (alpha > 40 && Math.max(red, green, blue) - Math.min(red, green, blue) > 24)
        shares[alpha === 255 ? "full" : "faint"] += 4 / data.length;
    }
    return shares;
  });
}

export const fullInk = (page: Page) => expect.poll(async () => (await ink(page)).full);

/** Where the example's first `attention` task lies across the whole timeline. */
export const ATTENTION = 0.17;

/** What must be the same after Reload. */
export function screen(page: Page) {
  return page.evaluate(() => ({
    address: location.hash,
    tabs: [...document.querySelectorAll('[role="tab"][aria-selected="true"]')].map((it) => it.textContent),
    fields: [...document.querySelectorAll<HTMLInputElement>("main input, main select")].map((it) => it.value),
    headings: [...document.querySelectorAll("h1, main h2, aside h2")].map((it) => it.textContent),
    rows: [...document.querySelectorAll('.table-row[aria-selected="true"]')].map((it) => it.textContent),
  }));
}
