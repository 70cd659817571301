// Compare sets the right things side by side.

import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import { writeRun } from "./invented-run";
import { ROTATION, writeGrownBuild } from "./rotation";
import { button, column, DECODE, newPage, region, scratchFolder, start, tab, tableRow, textOf } from "./window";

const TUNED = join(ROOT, "examples/decode-tuned");
const SERVING = join(ROOT, "examples/serving");
const TRITON = join(ROOT, "examples/triton-mlp");

const picker = (page: Page, name: string) => page.getByRole("combobox", { name, exact: true });
const offered = (page: Page, name: string) => expect.poll(() => picker(page, name).locator("option").allInnerTexts());
const sides = (page: Page) =>
  expect.poll(() => Promise.all([picker(page, "Before").inputValue(), picker(page, "After").inputValue()]));

async function openCompare(before: string, after: string) {
  const page = await newPage();
  await page.goto((await start("compare", before, after, "--open")).url);
  return page;
}

test("builds are compared in the order in which they were given, whatever their names", async () => {
  const folder = scratchFolder();
  cpSync(ROTATION, join(folder, "small"), { recursive: true });
  writeGrownBuild(join(folder, "large"));
  const grown = await openCompare(join(folder, "small"), join(folder, "large"));
  await sides(grown).toEqual(["small", "large"]);
  await expect.poll(async () => (await column(grown, 4)).at(-1)).toBe("+6,144");

  // These paths only lie beside the dumps.
  const shrunk = await openCompare(join(folder, "large/kernels"), join(folder, "small/kernels"));
  await expect.poll(async () => (await column(shrunk, 4)).at(-1)).toBe("-6,144");
});

test("only builds that both have a memory map are said to have the same memory", async () => {
  const folder = scratchFolder();
  for (const name of ["a", "b", "early"]) cpSync(ROTATION, join(folder, name), { recursive: true });
  for (const name of readdirSync(join(folder, "early/passes_dump")).sort().slice(5))
    rmSync(join(folder, "early/passes_dump", name));
  const same = await openCompare(join(folder, "a"), join(folder, "b"));
  await textOf(same.locator(".compare")).toContain("No change in memory");
  expect(await same.getByRole("separator", { name: "Size of pane 1" }).count()).toBe(0);

  const unknown = await openCompare(join(folder, "a"), join(folder, "early"));
  await textOf(unknown.locator(".compare")).toContain("Only before");
  expect(await unknown.locator(".compare").innerText()).not.toContain("No change in memory");
});

test("of several builds a side, two of one name are compared", async () => {
  const folder = scratchFolder();
  for (const name of ["old/attention", "old/mlp", "new/mlp", "new/norm"])
    cpSync(ROTATION, join(folder, name), { recursive: true });
  await sides(await openCompare(join(folder, "old"), join(folder, "new"))).toEqual(["old/mlp", "new/mlp"]);
});

test("runs keep their order when a file beside them is named", async () => {
  const page = await openCompare(join(TUNED, "dfx_outputs/deps.json"), join(DECODE, "dfx_outputs/deps.json"));
  await sides(page).toEqual(["decode-tuned", "decode"]);
  await textOf(page.getByRole("status")).toMatch(/% slower/);
});

test("a diff against another kernel follows the stage, and names the stage that it is against", async () => {
  const page = await newPage();
  const pair = JSON.stringify([0, 1].map((compilation) => ({ build: "triton-sm90", compilation })));
  await page.goto(`${(await start(join(TRITON, "triton-sm90"))).url}#view=compare&pair=${pair}`);
  const notice = page.getByRole("status", { name: "Baseline" });
  const removed = () =>
    expect.poll(async () => (await region(page, "Code").locator(".removed").allInnerTexts()).join("\n"));
  await tableRow(page, "ttgir").click();
  await textOf(notice).toMatch(/ttgir, of kernel 1 of triton-sm90/);
  await removed().toContain("tensor<");

  await region(page, "Stages").getByText("ptx", { exact: true }).click();
  await textOf(notice).toMatch(/ptx, of kernel 1 of triton-sm90/);
  await removed().toMatch(/\.reg |%r\d/);
  await removed().not.toContain("tensor<");
});

test("a stage that the other build lacks is not compared with any of its stages", async () => {
  const page = await openCompare(join(TRITON, "triton-gfx942"), join(TRITON, "triton-sm90"));
  const notice = page.getByRole("status", { name: "Baseline" });
  await tableRow(page, "ttgir").click();
  await textOf(notice).toMatch(/ttgir, of kernel \d of triton-gfx942/);
  await region(page, "Stages").getByText("ptx", { exact: true }).click();
  await textOf(notice).toMatch(/^No stage of kernel \d of triton-gfx942 matches this one/);
  await textOf(region(page, "Code")).toContain(".target sm_90");
  expect(await region(page, "Code").locator(".removed").count()).toBe(0);
});

test("only runs of one kind are offered for each other", async () => {
  const page = await newPage();
  const otherServing = join(scratchFolder(), "other.json");
  cpSync(join(SERVING, "serving-strace-swimlane.json"), otherServing);
  await page.goto(`${(await start(DECODE, SERVING, TUNED, otherServing)).url}#view=compare`);
  await sides(page).toEqual(["decode", "decode-tuned"]);
  await offered(page, "After").toEqual(["After: decode", "After: decode-tuned"]);

  await picker(page, "Before").selectOption("other.json");
  await sides(page).toEqual(["other.json", "serving-strace-swimlane.json"]);
  await offered(page, "After").toEqual(["After: serving-strace-swimlane.json", "After: other.json"]);
});

test("a run against a serving trace is refused, either way round", async () => {
  const page = await openCompare(DECODE, SERVING);
  const refusal = page.locator(".compare .empty:not(.waiting)");
  await textOf(refusal).toMatch(/serving trace/);
  await button(page, "Swap").click();
  await sides(page).toEqual(["serving-strace-swimlane.json", "decode"]);
  await textOf(refusal).toMatch(/serving trace/);
  expect(await page.locator(".compare").innerText()).not.toMatch(/slower|faster/);
});

test("a new dependency is listed as a change", async () => {
  const folder = scratchFolder();
  const write = (name: string, after: number[]) =>
    writeRun(
      join(folder, name),
      ["aic"],
      [
        { name: "first", slices: [[0, 0, 10]] },
        { name: "second", slices: [[0, 20, 30]], after },
        { name: "third", slices: [[0, 40, 50]], after: [1] },
      ],
    );
  const page = await openCompare(write("apart", []), write("chained", [0]));
  await tab(page, "Dependencies").click();
  const table = page.getByRole("grid", { name: "Changed dependencies" });
  await textOf(table).toMatch(/Predecessor\s+Successor\s+Change\s+first\s+second\s+new/);
});
