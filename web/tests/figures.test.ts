// The figures about a run agree with each other, and with what was typed.

import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { TILESCOPE } from "../tools/drive";
import { type InventedTask, writeRun } from "./invented-run";
import { button, column, DECODE, details, inAddress, open, region, scratchFolder, tab, textOf } from "./window";

const numberIn = (text: string | undefined) => Number(/-?[\d,.]+/.exec(text ?? "")?.[0].replaceAll(",", ""));
const drawerSummary = (page: Page) => page.locator(".drawer .panel-summary");

/** Clicks a step of the critical path, and checks that the details give the start that its row gives. */
async function startOfStep(page: Page, row: number) {
  await page.getByRole("grid", { name: "Steps" }).locator(".table-row").nth(row).click();
  const inTable = numberIn((await column(page, 1))[row]);
  const inDetails = details(page).locator('dt:text-is("Start") + dd').first();
  await expect.poll(async () => numberIn(await inDetails.innerText())).toBeCloseTo(inTable, 2);
  return inTable;
}

test("the critical path, the phases, the axis, the details and the commands count from one zero", async () => {
  const { runs } = JSON.parse(execFileSync(TILESCOPE, ["critical-path", DECODE, "--json"], { encoding: "utf8" }));
  const page = await open(DECODE);
  await tab(page, "Critical path").click();
  expect(await startOfStep(page, 2)).toBeCloseTo(runs[0].observed_path[2].start_us, 2);

  await tab(page, "Phases").click();
  await page.getByRole("grid", { name: "Phases" }).locator(".table-row").nth(1).click();
  const from = numberIn((await column(page, 2))[1]);
  await tab(page, "Range").click();
  await textOf(drawerSummary(page)).toContain(`${from.toFixed(2)} µs to `);

  // The axis is a canvas, so its labels are read as they are drawn.
  await page.evaluate(() => {
    const fillText = CanvasRenderingContext2D.prototype.fillText;
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
      document.body.dataset.drawn = `${document.body.dataset.drawn ?? ""}|${text}`;
      fillText.call(this, text, x, y);
    };
  });
  await page.keyboard.press("m");
  await expect.poll(() => page.locator("body").getAttribute("data-drawn")).toContain(`|${from.toFixed(2)} µs`);
});

test("on a timeline of several ranks, each rank's path counts from the axis's zero", async () => {
  const folder = scratchFolder();
  const tasks: InventedTask[] = [
    { name: "first", slices: [[0, 0, 10]] },
    { name: "second", slices: [[0, 12, 20]], after: [0] },
  ];
  writeRun(join(folder, "rank0/d0"), ["aic", "aiv", "aiv"], tasks);
  // Its records begin before its first slice.
  cpSync(join(DECODE, "dfx_outputs"), join(folder, "rank1/d0"), { recursive: true });
  const page = await open(folder);
  await tab(page, "Critical path").click();
  expect(await startOfStep(page, 1)).toBe(12);
  await page.getByRole("combobox", { name: "Run" }).selectOption("rank1/d0");
  await textOf(page.getByRole("grid", { name: "Steps" })).toContain("rms_norm");
  expect(await startOfStep(page, 0)).toBeGreaterThan(0);
});

test("a limit stands beside bounds that bear it out, and a bound is not called a saving", async () => {
  // One task runs five waves of 20 µs on two cubes, so its span is longer than a core's work.
  const slices = Array.from({ length: 10 }, (_, block): [number, number, number] => {
    const start = 21 * Math.floor(block / 2);
    return [block % 2, start, start + 20];
  });
  const page = await open(writeRun(scratchFolder(), ["aic", "aic"], [{ name: "matmul", slices }]));
  await tab(page, "Phases").click();
  await textOf(drawerSummary(page)).toMatch(
    /^Bound by cube capacity\s+dependency path 20.00 µs if no block waited for a core · AIC work 100.00 µs a core$/,
  );
  const finding = region(page, "Findings").getByRole("button", { name: /Bound by cube capacity/ });
  await textOf(finding).toMatch(/lower bound 100 µs$/);
  await finding.click();
  await textOf(details(page)).toMatch(/Lower bound\s+100.00 µs/);
  expect(await details(page).innerText()).not.toMatch(/at stake/i);
});

test("on a CPU, a chain is reported only if the other thread is idle", async () => {
  const chain = [0, 1, 2, 3].map((at): InventedTask => ({
    name: "update",
    slices: [[0, 11 * at, 11 * at + 10]],
    after: at > 0 ? [at - 1] : [],
  }));
  const alone = await open(writeRun(scratchFolder(), ["cpu", "cpu"], chain));
  // Two threads would need 20 µs for its 43.
  await textOf(region(alone, "Findings")).toMatch(/while the other threads are nearly idle, for 43.0 µs.\s+23.0 µs/);

  const busy = await open(
    writeRun(scratchFolder(), ["cpu", "cpu"], [...chain, { name: "other", slices: [[1, 0, 42]] }]),
  );
  await textOf(region(busy, "Findings")).toMatch(/Bound by/);
  expect(await region(busy, "Findings").innerText()).not.toContain("Serial chain");
  await tab(busy, "Phases").click();
  await textOf(busy.getByRole("grid", { name: "Phases" })).toContain("Thread use");
  expect(await busy.locator(".drawer").innerText()).not.toMatch(/vector|cube/i);
});

test("an estimate is shown only for the factor that is in its box", async () => {
  const page = await open(DECODE);
  await tab(page, "What if").click();
  const box = page.getByRole("spinbutton", { name: "Factor for attention" });
  const estimate = () => textOf(page.locator(".estimate"));
  const type = async (text: string) => {
    await box.selectText();
    await page.keyboard.type(text);
  };
  await type("0,5");
  await inAddress(page, "scales").toContainEqual({ function: "attention_aic", factor: 0.5 });
  await estimate().toMatch(/^Saves/);

  await box.fill("");
  await estimate().toMatch(/^Give a function a factor/);
  for (const text of ["-2", "1,000", "half"]) {
    await box.fill("0.5");
    await estimate().toMatch(/^Saves/);
    await type(text);
    await estimate().toMatch(/^The factor for attention must be a number that is not negative/);
    await inAddress(page, "scales").toBeNull();
  }
  await button(page, "Reset").click();
  await box.press("ArrowDown");
  await expect.poll(() => box.inputValue()).toBe("0.9");

  await tab(page, "Critical path").click();
  await page.getByRole("combobox", { name: "What to list" }).selectOption("gaps");
  const shortestGap = page.getByRole("spinbutton", { name: "Shortest gap in µs" });
  await shortestGap.fill("0,5");
  await inAddress(page, "gap").toBe(0.5);
  await shortestGap.fill("-1");
  await textOf(page.locator(".drawer .empty")).toMatch(/must be a number/);
});

test("a list of gaps that is cut says how many there are", async () => {
  // The first 2,000 gaps take 2 µs, and the last 100 take 1 µs.
  const tasks = Array.from({ length: 2101 }, (_, at): InventedTask => {
    const start = 2 * at + Math.min(at, 2000);
    return { name: "link", slices: [[0, start, start + 1]], after: at > 0 ? [at - 1] : [] };
  });
  const page = await open(writeRun(scratchFolder(), ["aic"], tasks));
  await tab(page, "Critical path").click();
  await page.getByRole("combobox", { name: "What to list" }).selectOption("gaps");
  const shortestGap = page.getByRole("spinbutton", { name: "Shortest gap in µs" });
  await shortestGap.fill("0");
  await textOf(drawerSummary(page)).toContain("the longest 2,000 of the path's 2,100 gaps");
  await shortestGap.fill("3");
  await textOf(drawerSummary(page)).not.toContain("the longest");
});
