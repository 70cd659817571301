import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import { follow, inAddress, region, scratchFolder, tab, tableRow, textOf } from "./window";

const EXAMPLE = join(ROOT, "examples/triton-mlp");

const click = (page: Page, pane: string, text: string) =>
  region(page, pane).locator(".code-cell", { hasText: text }).first().locator(".code-gutter").click();
const lit = (page: Page, pane: string) =>
  expect.poll(async () =>
    (await region(page, pane).locator(".lit .code-text").allInnerTexts()).map((it) => it.trim().split(/\s+/).join(" ")),
  );
const selected = (page: Page) => textOf(region(page, "Source").locator('[aria-current="true"]'));

// Only the lines in sight are in the document.
const openTrace = (path: string, link = "") => follow(link, [path], 1440, 1400);

test("a Python line lights its PTX, and PTX leads back by call site or by innermost line", async () => {
  const page = await openTrace(EXAMPLE, "build=triton-sm90");
  await tableRow(page, "BLOCK=128").click();
  await page.getByRole("button", { name: "Source and IR" }).click();
  await click(page, "Source", "second = gate(");
  await lit(page, "ptx").toEqual([
    "add.s64 %rd2, %rd5, %rd7;",
    "mov.u32 %r2, 0x0;",
    "@%p1 ld.global.b32 { %r2 }, [ %rd2 + 0 ];",
    "abs.f32 %r13, %r2;",
    "add.f32 %r14, %r13, 0f3F800000;",
    "div.full.f32 %r15, %r2, %r14;",
    "mul.f32 %r16, %r15, %r2;",
  ]);
  await selected(page).toMatch(/^\s*34\s+\d+\s+7\s/);

  await click(page, "ptx", "div.full.f32 %r12");
  await selected(page).toContain("first = gate(");
  await textOf(page.locator(".pane-footer")).toBe("mlp.py:8, inlined at mlp.py:13, inlined at mlp.py:33");
  await tab(page, "By innermost line").click();
  await selected(page).toContain("return x / (1 + tl.abs(x))");
  await lit(page, "ptx").toContain("div.full.f32 %r15, %r2, %r14;");
  await lit(page, "ptx").not.toContain("mul.f32 %r16, %r15, %r2;");

  await page.getByRole("button", { name: "Add a stage" }).click();
  await lit(page, "sass").not.toEqual([]);
});

test("a Python line lights its AMDGCN, and the reverse", async () => {
  const page = await openTrace(EXAMPLE, "view=source&build=triton-gfx942&compilation=2");
  await click(page, "Source", "at = tl.program_id(0) * BLOCK");
  await lit(page, "amdgcn").toEqual([
    "s_and_b32 s2, s9, 64",
    "v_and_or_b32 v0, v0, 63, s2",
    "v_lshl_or_b32 v0, s14, 7, v0",
  ]);
  await click(page, "amdgcn", "buffer_load_dword v1");
  await selected(page).toContain("second = gate(");
  await lit(page, "ttgir").toContainEqual(expect.stringContaining("amdg.buffer_load %b"));
});

test("PyPTO's source, snapshot and generated code are linked in the same view", async () => {
  const page = await openTrace(join(ROOT, "examples/feed-forward"), "view=source");
  await click(page, "Source", "unit = pl.row_expand_div(");
  await expect
    .poll(() => page.locator(".linked-pane .lit").allInnerTexts())
    .toContainEqual(expect.stringContaining("pl.tile.row_expand_div("));
});

test("the generated code beside a function is that of its own file", async () => {
  const page = await openTrace(join(ROOT, "examples/feed-forward"), "view=source&fn=rms_norm_spmd");
  await expect.poll(() => page.locator(".linked-pane").last().innerText()).toContain("@rms_norm");
});

test("a long launch table scrolls, filters, and shows a launch's statistics", async () => {
  const [folder, trace] = [scratchFolder(), join(EXAMPLE, "triton-sm90")];
  const lines = gunzipSync(readFileSync(join(trace, readdirSync(trace)[0] ?? "")))
    .toString()
    .trimEnd()
    .split("\n");
  const launches = Array.from({ length: 5000 }, (_, at) => lines.at(-1)?.replace('"value":1008', `"value":${at}`));
  writeFileSync(join(folder, "trace.ndjson"), [lines.at(-2), ...launches].join("\n"));
  const page = await openTrace(folder);
  const table = page.getByRole("grid", { name: "Launches" });
  await table.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await textOf(table.locator(".table-row").last()).toMatch(/^4,999\s.*4999$/s);
  expect(await table.locator(".table-row").count()).toBeLessThan(60);

  await page.getByRole("textbox", { name: /^Conditions/ }).fill("count>=1234, count<1236");
  await expect.poll(() => table.locator(".table-row > :last-child").allInnerTexts()).toEqual(["1234", "1235"]);
  await table.locator(".table-row").last().click();
  await textOf(region(page, "Launch")).toMatch(/Launch 1,235.*mean.*std/s);
  await tab(page, "Launch diff").click();
  await textOf(tableRow(page, "count.value")).toMatch(/varies\s+5,000\s+0 to 4999/);
});

test("a tuning leads to its winner, and two kernels to their differences", async () => {
  const page = await openTrace(join(EXAMPLE, "triton-sm90"));
  await tab(page, "Autotuning").click();
  await tableRow(page, "winner").click();
  await inAddress(page, "compilation").toBe(1);
  await page.getByLabel("Compare with").selectOption("0");
  await tab(page, /^Metadata/).click();
  await textOf(tableRow(page, "ROWS")).toMatch(/64\s+32/);
  await tab(page, /^Source lines/).click();
  await tableRow(page, "tl.dot(").first().click();
  await selected(page).toContain("total += tl.dot(");
});
