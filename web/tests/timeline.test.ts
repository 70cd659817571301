import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { painted } from "../tools/drive";
import {
  ATTENTION,
  clickLane,
  column,
  DECODE,
  details,
  dragBetween,
  fullInk,
  inAddress,
  ink,
  newPage,
  open,
  pointIn,
  scratchFolder,
  searchBox,
  textOf,
} from "./window";

test("the demo opens on its timeline, labelled synthetic, with its functions as text and scheduler lanes folded", async () => {
  const page = await open("demo");
  await textOf(page.getByRole("banner")).toMatch(/decode\s+synthetic/);
  await textOf(details(page)).toMatch(/864 slices on 72 cores[^]*attention_aiv/);
  const groups = await page
    .locator(".group-header")
    .evaluateAll((all) => all.map((it) => it.getAttribute("aria-expanded")));
  expect(groups.slice(0, 4)).toEqual(["true", "false", "false", "true"]);
  await fullInk(page).toBeGreaterThan(0.25);
});

test("a click selects a slice and lights all blocks of its task; Back and a link restore it", async () => {
  const page = await open(DECODE);
  const before = await ink(page);
  await clickLane(page, "AIC 3", ATTENTION);
  await textOf(details(page)).toMatch(/^attention_aic\s+Worker View · AIC · AIC 3[^]*Slices\s+72[^]*Mean on AIV1/);
  await fullInk(page).toBeLessThan(before.full / 3);
  expect((await ink(page)).full).toBeGreaterThan(0.02);
  await inAddress(page, "slice").toMatchObject({ run: "decode", track: 0 });

  const linked = await newPage();
  await linked.goto(page.url());
  await textOf(details(linked)).toMatch(/^attention_aic/);

  await page.keyboard.press(".");
  await textOf(details(page)).toMatch(/^out_proj/);
  await expect.poll(() => page.url()).not.toBe(linked.url());
  await page.goBack();
  await textOf(details(page)).toMatch(/^attention_aic/);
  await page.keyboard.press("Escape");
  await fullInk(page).toBeCloseTo(before.full, 3);
});

test("search finds by part of a name, by loose letters and by task, and steps both ways", async () => {
  const page = await open(DECODE);
  const count = page.locator(".text-box output");
  await page.keyboard.press("/");
  await page.keyboard.type("swiglu");
  await textOf(count).toBe("96");
  await inAddress(page, "window").toBeNull();
  await page.keyboard.press("Enter");
  await textOf(count).toBe("1 of 96");
  await textOf(details(page)).toMatch(/^swiglu/);
  await page.keyboard.press("Shift+Enter");
  await textOf(count).toBe("96 of 96");
  for (const [text, found] of [
    ["qkvprj", "100"],
    ["r2t0", "16"],
    ["rms_norm(r2t0)", "16"],
    ["attention aiv", "96"],
    ["zzz", "none"],
  ] as const) {
    await searchBox(page).fill(text);
    await textOf(count).toBe(found);
  }
});

test("keys, the wheel and the minimap zoom and pan", async () => {
  const page = await open(DECODE);
  const window = () => JSON.parse(new URLSearchParams(new URL(page.url()).hash.slice(1)).get("window") ?? "[0,0]");
  const point = await pointIn(page, "AIC 3", ATTENTION);
  await page.mouse.click(point.x, point.y);
  await textOf(details(page)).toMatch(/^attention_aic/);
  await page.keyboard.press("f");
  await expect.poll(() => window()[1] - window()[0]).toBeGreaterThan(38_000);
  const [start, end] = window();
  expect(end - start).toBeLessThan(52_000);
  await page.keyboard.press("d");
  await expect.poll(() => window()[0]).toBeGreaterThan(start);
  expect(window()[1] - window()[0]).toBeCloseTo(end - start, -1);
  await page.keyboard.press("w");
  await expect.poll(() => window()[1] - window()[0]).toBeLessThan((end - start) * 0.9);
  await page.keyboard.press("0");
  await inAddress(page, "window").toBeNull();

  // Zooming keeps what is under the pointer there.
  await page.keyboard.down("Control");
  for (let turn = 0; turn < 8; turn++) await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await inAddress(page, "window").not.toBeNull();
  await textOf(page.getByRole("tooltip")).toMatch(/^attention_aic/);

  const map = await page.locator(".minimap-plot").boundingBox();
  if (!map) throw new Error("no minimap");
  await dragBetween(page, { x: map.x + map.width / 2, y: map.y + 9 }, { x: map.x + map.width * 0.75, y: map.y + 9 });
  await expect.poll(() => window()[1] / window()[0]).toBeCloseTo(1.5, 1);
});

test("dragging measures a range of the lanes that it crosses", async () => {
  const page = await open(DECODE);
  await dragBetween(
    page,
    await pointIn(page, "AIC 2", ATTENTION - 0.005),
    await pointIn(page, "AIC 5", ATTENTION + 0.005),
  );
  await textOf(page.locator(".panel-summary")).toMatch(/4 slices in 4 lanes · AIC 100% busy/);
  expect(await column(page, 0)).toEqual(["attention_aic"]);
  await page.keyboard.press("m");
  await inAddress(page, "markers").toHaveLength(2);
});

test("markers go on the axis and at a task's bounds, and come off again", async () => {
  const page = await open(DECODE);
  await page.locator("canvas.axis").click({ position: { x: 600, y: 12 } });
  await inAddress(page, "markers").toHaveLength(1);
  await page.locator("canvas.axis").click({ position: { x: 610, y: 12 } });
  await inAddress(page, "markers").toBeNull();
  await clickLane(page, "AIC 3", ATTENTION, "right");
  await page.getByRole("menuitem", { name: "Mark whole task" }).click();
  const span = Number(/Span\s+([\d.]+)/.exec(await details(page).innerText())?.[1]);
  await inAddress(page, "markers").toSatisfy((markers) => markers?.[1] - markers?.[0] === Math.round(span * 1000));
});

test("a pinned lane stays while the rest scroll, and groups fold", async () => {
  const page = await open(DECODE);
  const lane = page.locator(".lane-header").filter({ has: page.getByText("AIC 7", { exact: true }) });
  await lane.hover();
  await lane.getByRole("button", { name: /^Pin/ }).click();
  await page.locator(".timeline-scroller").evaluate((scroller) => scroller.scrollTo(0, 1e4));
  await page.getByText("AIV 71").waitFor();
  await clickLane(page, "AIC 7", ATTENTION);
  await textOf(details(page)).toMatch(/^attention_aic[^]*AIC 7/);
  await page.locator(".timeline-scroller").evaluate((scroller) => scroller.scrollTo(0, 0));
  await page.getByRole("button", { name: /^AICPU Scheduler/ }).click();
  await page.getByText("ready AIC").waitFor();
  await page.getByRole("button", { name: /^Worker View · AIC/ }).click();
  await page.getByText("AIC 3", { exact: true }).waitFor({ state: "detached" });
});

test("setup and labels can be switched", async () => {
  const page = await open(DECODE);
  await clickLane(page, "AIC 3", ATTENTION);
  await page.getByRole("button", { name: "Zoom to slice" }).click();
  await page.keyboard.press("Escape");
  await fullInk(page).toBeGreaterThan(0.15);
  await painted(page);
  const shown = await ink(page);
  await page.getByRole("button", { name: "Setup", exact: true }).click();
  await expect.poll(async () => (await ink(page)).faint).toBeLessThan(shown.faint - 0.002);
  await page.getByRole("combobox", { name: "Slice labels" }).selectOption("none");
  await fullInk(page).toBeGreaterThan(shown.full + 0.002);
});

test("the picture holds every unfolded lane", async () => {
  const page = await open(DECODE);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Save as PNG" }).click(),
  ]);
  const picture = readFileSync(await download.path());
  expect([download.suggestedFilename(), picture.toString("latin1", 1, 4)]).toEqual(["decode.png", "PNG"]);
  expect(picture.readUInt32BE(20)).toBeGreaterThan(2 * 72 * 15);
});

test("overlapping slices can each be chosen, flows can be followed, and markup stays text", async () => {
  const file = join(scratchFolder(), "trace.json");
  const markup = "<img src=x onerror=alert(1)>";
  const slice = (name: string, tid: number, ts: number, dur: number) => ({
    ph: "X",
    name,
    pid: 1,
    tid,
    ts,
    dur,
    args: { note: markup },
  });
  const flow = (ph: string, tid: number, ts: number) => ({ ph, name: "launch", id: 1, pid: 1, tid, ts, bp: "e" });
  writeFileSync(
    file,
    JSON.stringify([
      slice("first", 1, 0, 60),
      slice("second", 1, 40, 60),
      slice(markup, 2, 70, 10),
      flow("s", 1, 10),
      flow("f", 2, 71),
    ]),
  );
  const page = await open(file);
  const { x, y } = await pointIn(page, "thread 1", 0.5);
  await page.mouse.click(x, y + 24);
  await textOf(details(page)).toMatch(/^second/);
  await page.mouse.click(x, y);
  await textOf(details(page)).toMatch(/^first/);
  await page.keyboard.press("]");
  await textOf(details(page).getByRole("heading", { level: 2 })).toBe(markup);
  expect(await page.locator("img").count()).toBe(0);
});

test("the help lists the keys, and a damaged link opens the defaults", async () => {
  const page = await open(DECODE);
  await page.goto(`${page.url()}#window=[5]&markers=7&labels=loud&slice={"run":1}&board=gone`);
  await page.reload();
  await fullInk(page).toBeGreaterThan(0.25);
  await page.keyboard.press("?");
  await textOf(page.getByRole("dialog")).toMatch(/Zoom in and out\s+WS[^]*Shift\+M/);
});
