// The work gets the room, and what is shortened can still be told apart.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { example } from "./exported";
import { writeRun } from "./invented-run";
import {
  button,
  column,
  DECODE,
  details,
  dragBetween,
  openAt,
  region,
  scratchFolder,
  searchBox,
  textOf,
} from "./window";

const boxOf = async (locator: Locator) => (await locator.first().boundingBox()) ?? { x: 0, y: 0, width: 0, height: 0 };

test.each([
  ["", ".timeline-scroller"],
  ["view=graph", ".graph"],
  ["view=passes", ".code"],
  ["view=source&build=triton-sm90", ".panes"],
])("with `%s`, the view is over half as high and as wide as the window", async (link, view) => {
  for (const width of [1280, 700]) {
    const box = await boxOf((await openAt(link, ["demo"], width)).locator(view));
    expect(box.width).toBeGreaterThan(width * 0.65);
    // At 700 px, the list of stages lies above the code.
    expect(box.height).toBeGreaterThan(720 * (width === 700 && view === ".code" ? 0.4 : 0.5));
  }
});

test("an empty panel takes no height, and a pane keeps the size that it is given", async () => {
  const page = await openAt("view=passes", [example("feed-forward")]);
  expect((await boxOf(region(page, "Tables"))).height).toBeLessThan(80);
  const before = await boxOf(region(page, "Stages"));
  const { x, y } = await boxOf(page.getByRole("separator", { name: "Size of pane 1" }));
  await dragBetween(page, { x, y: y + 50 }, { x: x + 100, y: y + 50 });
  await page.reload();
  await expect.poll(async () => (await boxOf(region(page, "Stages"))).width).toBeCloseTo(before.width + 100, -1);
});

test("what does not fit a toolbar is in its menu", async () => {
  const page = await openAt("", [DECODE], 520);
  expect(await button(page, "Save as PNG").isVisible()).toBe(false);
  await page.getByRole("toolbar", { name: "Timeline" }).getByRole("button", { name: "More controls" }).click();
  expect(await button(page, "Save as PNG").isVisible()).toBe(true);
  await expect.poll(() => page.locator(".more-menu:popover-open :focus").count()).toBe(1);
  await page.keyboard.press("Escape");
  expect(await page.locator(":focus").getAttribute("aria-label")).toBe("More controls");
});

test("names that begin alike are shortened to where they differ, and long times are in seconds", async () => {
  const names = ["q_proj", "k_proj", "v_proj"].map((end) => `model_layers_12_decoder_block_self_attention_${end}`);
  const tasks = names.map((name, at) => ({ name, slices: [[0, at * 4e6, at * 4e6 + 3e6]] }));
  const page = await openAt("", [writeRun(join(scratchFolder(), "run"), ["aic"], tasks)], 700);
  expect((await column(page, 0)).map((text) => /^model.*…(?:.*)(._proj)$/.exec(text)?.[1]).sort()).toEqual([
    "k_proj",
    "q_proj",
    "v_proj",
  ]);
  await page.getByRole("columnheader", { name: "Total s" }).waitFor();
  await page.setViewportSize({ width: 1280, height: 720 });
  await textOf(details(page)).toContain("11.00 s");
});

test("kernels are told apart by their variants", async () => {
  const page = await openAt("view=passes", [example("triton-mlp/triton-sm90")]);
  const options = await page.getByRole("combobox", { name: "Kernel" }).locator("option").allInnerTexts();
  expect(options.slice(0, 2)).toEqual([expect.stringMatching(/: \w+=/), expect.stringMatching(/: \w+=/)]);
});

test("a task's neighbours are in sight without scrolling, and the CSV button covers no cell", async () => {
  const page = await openAt("", [DECODE]);
  await searchBox(page).fill("attention_aic");
  await searchBox(page).press("Enter");
  expect((await boxOf(details(page).getByText(/^\d+ successors?$/))).y).toBeLessThan(700);
  const table = await boxOf(page.getByRole("grid"));
  expect((await boxOf(button(page, "Save as CSV"))).x).toBeGreaterThanOrEqual(table.x + table.width);
});

test("at 700 px, a task's predecessors are in sight, and the tables leave linked panes their room", async () => {
  const page = await openAt("panel=details", [DECODE], 700);
  await searchBox(page).fill("attention_aic");
  await searchBox(page).press("Enter");
  expect((await boxOf(page.locator(".drawer .neighbour"))).y).toBeLessThan(680);

  const linked = await openAt("view=source&build=triton-sm90", ["demo"], 700);
  await expect.poll(async () => (await boxOf(linked.locator(".panes"))).height).toBeGreaterThan(540);
  await linked.getByRole("tab", { name: "Report" }).click();
  await linked.getByRole("grid").waitFor();
});

test("the graph opens with readable text, and no edge runs behind a node", async () => {
  const page = await openAt("view=graph&scope=tasks", [DECODE]);
  const { scale, crossings } = await page.evaluate(() => {
    const faces = [...document.querySelectorAll(".whole .node .face")].map((face) => face.getBoundingClientRect());
    const paths = [...document.querySelectorAll<SVGPathElement>(".whole .edge .reach")];
    let crossings = 0;
    for (const path of paths) {
      for (let along = 0, length = path.getTotalLength(); along < length; along += 24) {
        const { x, y } = path.getPointAtLength(along).matrixTransform(path.getScreenCTM());
        crossings += faces.filter(
          (it) => x > it.left + 3 && x < it.right - 3 && y > it.top + 3 && y < it.bottom - 3,
        ).length;
      }
    }
    return { scale: paths[0].getScreenCTM().a, crossings };
  });
  expect(scale).toBeGreaterThanOrEqual(0.85);
  expect(crossings).toBe(0);
});

test("two kernels with one short name are numbered, and a long number is shown whole", async () => {
  const file = join(scratchFolder(), "trace.json");
  const kernel = (type: string, ts: number, dur: number) => ({
    ph: "X",
    cat: "kernel",
    name: `void scale<${type}>(${type}*)`,
    pid: 0,
    tid: 7,
    ts,
    dur,
    args: { device: 0, stream: 7, correlation: ts },
  });
  writeFileSync(file, JSON.stringify([kernel("float", 0, 21_873_930), kernel("int", 3e7, 2)]));
  const page = await openAt("", [file]);
  expect(await column(page, 0)).toEqual(["#1 scale", "#2 scale"]);
  const total = page.getByText("21,873,930.00", { exact: true }).first();
  expect(await total.evaluate((cell) => cell.scrollWidth <= cell.clientWidth)).toBe(true);
});

test.each([2, 3, 24])("a comparison shows its share whole when a kernel takes %i times as long", async (factor) => {
  const folder = scratchFolder();
  const traces = [10, 10 * factor].map((dur) => {
    const [file, args] = [join(folder, `trace-${dur}.json`), { device: 0, stream: 7, correlation: 1 }];
    writeFileSync(file, JSON.stringify([{ ph: "X", cat: "kernel", name: "copy", pid: 0, tid: 7, ts: 0, dur, args }]));
    return file;
  });
  const page = await openAt("view=compare", traces);
  const share = page
    .locator(".table-row")
    .getByText(/^\+[\d,.]+%$/)
    .first();
  expect(await share.evaluate((cell) => cell.scrollWidth <= cell.clientWidth)).toBe(true);
});
