import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import {
  ATTENTION,
  clickLane,
  column,
  DECODE,
  details,
  fullInk,
  inAddress,
  ink,
  newPage,
  open,
  scratchFolder,
  searchBox,
  start,
  tab,
  tableRow,
  textOf,
} from "./window";

const node = (page: Page, name: string | RegExp) => page.locator(".whole").getByRole("button", { name, exact: true });
const footer = (page: Page) => page.locator(".graph > .panel-summary");

/** Pixels as dark as an arrow, with no labels drawn. */
function darkPixels(page: Page) {
  return page.locator("canvas.lanes").evaluate((canvas: HTMLCanvasElement) => {
    const data = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    return data.filter((red, at) => at % 4 === 0 && red < 60 && (data[at + 3] ?? 0) > 60).length;
  });
}

test("a selected task has arrows to the chosen depth, and its edges have reasons", async () => {
  const page = await open(DECODE);
  await page.getByRole("combobox", { name: "Slice labels" }).selectOption("none");
  const depth = page.getByRole("combobox", { name: "Depth of dependencies" });
  await depth.selectOption("0");
  await clickLane(page, "AIC 3", ATTENTION);
  await details(page).getByRole("button", { name: "Show all" }).first().click();
  await textOf(details(page)).toMatch(
    /12 predecessors[^]*tensormap: wrote T\d+[^]*Redundant\. The order also follows[^]*MIX SPMD ×24/i,
  );
  await expect.poll(() => darkPixels(page)).toBeGreaterThan(0);
  const outline = await darkPixels(page);
  await depth.selectOption("2");
  await expect.poll(() => darkPixels(page)).toBeGreaterThan(outline + 500);
  await details(page)
    .getByRole("button", { name: /^merge_heads/ })
    .click();
  await textOf(details(page)).toMatch(/^merge_heads\s+Worker View/);
});

test("the graph opens folded, lights neighbours, expands, and shares its selection with the timeline", async () => {
  const page = await open(DECODE);
  await tab(page, "Task graph").click();
  await textOf(page.locator(".graph")).toMatch(/100 tasks/);
  await node(page, "qkv_proj").hover();
  await expect.poll(() => page.locator(".lit .node .name").allTextContents()).toEqual(["rms_norm", "qkv_proj", "rope"]);

  await searchBox(page).fill("r2t65");
  await textOf(page.locator(".text-box output")).toBe("1");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await expect.poll(() => node(page, "attention r2t65").getAttribute("aria-pressed")).toBe("true");
  await textOf(footer(page)).toMatch(/^14 of \d+ tasks/);
  const edges = () => page.locator(".whole .edge").count();
  const all = await edges();
  await page.getByRole("combobox", { name: "Edge mode" }).selectOption("omitted");
  await expect.poll(edges).toBe(10);
  await page.getByRole("combobox", { name: "Edge mode" }).selectOption("full");
  await expect.poll(edges).toBe(all);

  await node(page, /^merge_heads/).click();
  await tab(page, "Timeline").click();
  await textOf(details(page)).toMatch(/^merge_heads\s+Worker View/);
  await page.locator("canvas.lanes").hover();
  await page.mouse.wheel(0, -5000);
  await clickLane(page, "AIC 3", ATTENTION);
  await textOf(details(page)).toMatch(/^attention_aic/);
  await details(page).getByRole("button", { name: "show", exact: true }).click();
  await expect.poll(() => node(page, "attention r2t65").getAttribute("aria-pressed")).toBe("true");
});

test("Enter goes to a task, though it comes before the matches do", async () => {
  const page = await open(DECODE);
  await tab(page, "Task graph").click();
  await node(page, "qkv_proj").waitFor();
  await searchBox(page).evaluate((input: HTMLInputElement) => {
    input.value = "r2t65";
    input.dispatchEvent(new Event("input", { bubbles: true }));
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  });
  await expect.poll(() => node(page, "attention r2t65").getAttribute("aria-pressed")).toBe("true");
  await textOf(footer(page)).toMatch(/^14 of .* in the whole graph/);
});

test("a task graph alone opens on its picture, in either direction", async () => {
  const page = await newPage();
  const folder = scratchFolder(join(DECODE, "dfx_outputs"));
  rmSync(join(folder, "chip_swimlane_records.json"));
  await page.goto((await start(folder)).url);
  const step = async () => {
    const [first, second] = [await node(page, "rms_norm").boundingBox(), await node(page, "qkv_proj").boundingBox()];
    return first && second && (second.x - first.x > second.y - first.y ? "right" : "down");
  };
  await expect.poll(step).toBe("right");
  await page.getByRole("button", { name: "Lay out from the top down" }).click();
  await expect.poll(step).toBe("down");
});

test("the critical path is lit and listed, and a gap, a phase and a chain are drawn", async () => {
  const page = await open(DECODE);
  const before = await ink(page);
  await tab(page, "Critical path").click();
  await page.getByRole("button", { name: "Highlight the path" }).click();
  await fullInk(page).toBeLessThan(before.full / 2);
  await tableRow(page, "attention r2t65").first().click();
  await textOf(details(page)).toMatch(/Critical path\s+static and observed/);

  await page.getByRole("combobox", { name: "What to list" }).selectOption("gaps");
  const longest = Number((await column(page, 3))[0]);
  await page.locator(".table-row").first().click();
  await inAddress(page, "range").toSatisfy((range) => Math.abs(range?.span[1] - range?.span[0] - longest * 1000) < 2);
  await page.getByRole("spinbutton", { name: "Shortest gap in µs" }).fill("500");
  await page.getByText("Nothing to list").waitFor();

  await tab(page, "Phases").click();
  await tableRow(page, "attention").click();
  await inAddress(page, "highlight").toMatchObject({ functions: ["attention_aic", "attention_aiv"] });
  await tab(page, "Scheduling").click();
  await tableRow(page, "kv_append").first().click();
  await inAddress(page, "highlight").toSatisfy((highlight) => highlight?.tasks?.length === 4);
});

test("what if gives a range and says that it is an estimate", async () => {
  const page = await open(DECODE);
  await tab(page, "What if").click();
  await page.getByRole("spinbutton", { name: "Factor for attention" }).fill("0.5");
  await textOf(page.locator(".estimate")).toMatch(
    /^Saves (5\d|6\d)\.\d+ µs to [^]*is off by [^]*an estimate[^]*bandwidth/,
  );
  await page.getByRole("button", { name: "Reset" }).click();
  await inAddress(page, "scales").toBeNull();
});

test("two runs are compared side by side", async () => {
  const page = await newPage();
  await page.goto((await start("compare", DECODE, join(ROOT, "examples/decode-tuned"), "--open")).url);
  await textOf(page.getByRole("status")).toMatch(/% faster\s+With so few runs/);
  expect((await column(page, 0)).slice(0, 2)).toEqual(["attention_aiv", "qkv_proj"]);
  await page.getByRole("button", { name: "Swap" }).click();
  await textOf(page.getByRole("status")).toMatch(/% slower/);
});
