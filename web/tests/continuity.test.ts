// What is on screen outlasts Reload, Back and a change of view or run, and keys go where the user means them to.
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { painted, ROOT } from "../tools/drive";
import {
  button,
  column,
  DECODE,
  details,
  inAddress,
  open,
  region,
  screen,
  searchBox,
  tab,
  tableRow,
  textOf,
} from "./window";

const BUILD = join(ROOT, "examples/feed-forward");
const TUNED = join(ROOT, "examples/decode-tuned");

/** The history is written a moment after the last change. */
const saved = (page: Page) => page.waitForTimeout(400);
const scrollTop = (page: Page) => page.locator(".timeline-scroller").evaluate((lanes) => lanes.scrollTop);
const selectedRow = (page: Page) => page.locator('.table-row[aria-selected="true"]');

async function scrollLanes(page: Page, top: number) {
  await page.locator(".timeline-scroller").evaluate((lanes, top) => lanes.scrollTo({ top }), top);
}

async function inSmallWindow(...paths: string[]) {
  const page = await open(...paths);
  await page.setViewportSize({ width: 1280, height: 560 });
  return page;
}

async function wholeScreen(page: Page) {
  const looks = await page.evaluate(() => ({
    theme: document.documentElement.dataset.theme,
    scrollTop: document.querySelector(".timeline-scroller")?.scrollTop,
  }));
  return { ...(await screen(page)), ...looks };
}

/** The screen, once it has stopped changing. */
async function settled(page: Page) {
  for (let before = ""; ;) {
    await saved(page);
    const now = await wholeScreen(page);
    if (JSON.stringify(now) === before && (await page.locator(".waiting").count()) === 0) return now;
    before = JSON.stringify(now);
  }
}

test.each([1, 2, 3])("after any actions, Reload and Back give the same screen (seed %i)", async (seed) => {
  const page = await inSmallWindow(DECODE);
  let random = seed * 7919;
  const below = (count: number) => (random = (random * 48271) % 2147483647) % count;
  const actions = [
    () => scrollLanes(page, below(200)),
    () => button(page, "Zoom in").click(),
    () => searchBox(page).fill(["attention", "norm", ""][below(3)] ?? ""),
    () => tab(page, ["Functions", "Critical path", "Phases"][below(3)] ?? "").click(),
    () => page.getByRole("textbox", { name: "Filter" }).fill("a"),
    () => page.getByRole("button", { name: /^(Dark|Light) theme$/ }).click(),
    async () => {
      await tab(page, "Critical path").click();
      await page.getByRole("combobox", { name: "What to list" }).selectOption(["gaps", "static"][below(2)] ?? "");
    },
  ];
  for (let step = 0; step < 8; step++) await actions[below(actions.length)]?.();
  const expected = await settled(page);

  await page.reload();
  await painted(page);
  expect(await settled(page)).toEqual(expected);
  await tab(page, "Task graph").click();
  await settled(page);
  await page.goBack();
  await painted(page);
  expect(await settled(page)).toEqual(expected);
});

test("the lanes stay where they were, and one Back leaves the graph of a selected task", async () => {
  const page = await inSmallWindow(DECODE);
  await searchBox(page).fill("attention");
  await searchBox(page).press("Enter");
  await textOf(details(page)).toMatch(/^attention/);
  const expected = await settled(page);
  await tab(page, "Task graph").click();
  await settled(page);
  await page.goBack();
  expect(await settled(page)).toEqual(expected);

  await page.keyboard.press("Escape");
  await scrollLanes(page, 90);
  await tab(page, "Task graph").click();
  await tab(page, "Timeline").click();
  await expect.poll(() => scrollTop(page)).toBe(90);
});

test("markers stay with their run, through Back and a visit to another", async () => {
  const page = await open(DECODE, TUNED);
  await tableRow(page, "attention").first().click();
  await saved(page);
  await page.locator("canvas.axis").click({ position: { x: 200, y: 8 } });
  await inAddress(page, "markers").toHaveLength(1);
  await page.goBack();
  await inAddress(page, "highlight").toBeNull();
  await inAddress(page, "markers").toHaveLength(1);

  const runs = region(page, "Runs").getByRole("button");
  await runs.nth(1).click();
  await inAddress(page, "markers").toBeNull();
  await runs.nth(0).click();
  await inAddress(page, "markers").toHaveLength(1);
});

test("Reload keeps Verify's result and the search among the stages", async () => {
  const page = await open(BUILD);
  await tab(page, "Passes").click();
  await button(page, "Verify").click();
  await page.getByRole("textbox", { name: "Search stages" }).fill("memory");
  await expect.poll(() => page.getByRole("columnheader").count(), { timeout: 60_000 }).toBeGreaterThan(3);
  await settled(page);
  const before = await region(page, "Stages").innerText();
  await page.reload();
  await textOf(region(page, "Stages")).toBe(before);
});

test("after a search or a list of choices, a key is a shortcut again", async () => {
  const page = await open(BUILD);
  await tab(page, "Passes").click();
  const search = page.getByRole("textbox", { name: "Search stages" });
  await search.fill("e");
  await search.press("Enter");
  const found = await selectedRow(page).innerText();
  await page.keyboard.press("j");
  await textOf(selectedRow(page)).not.toBe(found);
  expect(await search.inputValue()).toBe("e");

  await page.getByRole("combobox", { name: "Which stages" }).focus();
  await page.keyboard.press("k");
  await textOf(selectedRow(page)).toBe(found);

  await page.getByRole("columnheader", { name: "Stage" }).getByRole("button").click();
  const sorted = await column(page, 1);
  await page.locator(".table-row").first().click();
  await page.keyboard.press("j");
  await textOf(selectedRow(page).locator("> :nth-child(2)")).toBe(sorted[1]);
});

test("arrow keys walk a table without waiting for details, and the lines of code", async () => {
  const page = await open(DECODE);
  for (const table of ["Critical path", "Phases"]) {
    await tab(page, table).click();
    await page.locator(".table-row").first().click();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await expect.poll(() => selectedRow(page).getAttribute("aria-rowindex")).toBe("4");
  }

  const build = await open(BUILD);
  await tab(build, "Passes").click();
  await build.locator(".code-cell[data-side=output]").first().click();
  const current = build.locator('.code-cell[aria-current="true"]').last();
  const line = Number(await current.getAttribute("data-line"));
  await build.keyboard.press("ArrowDown");
  await inAddress(build, "lines").toEqual([line + 1]);
});

test("the keys for arrows keep to a lit path, and reach each successor", async () => {
  const page = await open(DECODE);
  await tab(page, "Critical path").click();
  await page.locator(".table-row").first().click();
  for (const row of ["3", "4"]) {
    await details(page)
      .getByText(/^\d+ successors?$/)
      .waitFor();
    await page.keyboard.press("]");
    await expect.poll(() => selectedRow(page).getAttribute("aria-rowindex")).toBe(row);
  }

  await page.locator(".table-row").first().click();
  await button(page, "Highlight the path").click();
  await searchBox(page).fill((await column(page, 0))[0]?.split(" ").at(-1) ?? "");
  await searchBox(page).press("Enter");
  await details(page)
    .getByText(/^\d+ successors?$/)
    .waitFor();
  const slices = new Set<string>();
  for (const key of ["]", "}"]) {
    slices.add((await settled(page)).address);
    await page.keyboard.press(key);
  }
  expect(slices.add((await settled(page)).address).size).toBe(3);
});

test("the palette finds a pass, a function and a command", async () => {
  const page = await open(BUILD);
  const choose = async (text: string) => {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "Name or command" }).fill(text);
    await page
      .getByRole("option", { selected: true })
      .filter({ hasText: new RegExp(text.split(" ")[0] ?? "", "i") })
      .waitFor();
    await page.keyboard.press("Enter");
  };
  await choose("rms_norm function");
  await inAddress(page, "highlight").toEqual({ functions: ["rms_norm"] });
  await choose("memoryreuse");
  await textOf(selectedRow(page)).toContain("MemoryReuse");
  await choose("search this view");
  await page.keyboard.type("Init");
  expect(await page.getByRole("textbox", { name: "Search stages" }).inputValue()).toBe("Init");
});

test("the findings above a view can be folded, and stay so", async () => {
  const page = await open(DECODE);
  await button(page, "Fold the findings").click();
  await page.reload();
  await textOf(region(page, "Findings")).toMatch(/^\d+ findings?\s+All \d+$/);
});
