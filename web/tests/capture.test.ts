import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import { newPage, scratchFolder, start, textOf } from "./window";

const RECORDED = join(ROOT, "crates/cli/tests/recorded/capture-1");

test("a capture fills in as it grows, and a launch gives its reproducer", async () => {
  const folder = scratchFolder(RECORDED);
  const [file, page] = [join(folder, "process.tscap"), await newPage()];
  const text = readFileSync(file, "utf8");
  const cut = text.indexOf("\n", text.indexOf("tl.FlattenBuffer")) + 1;
  writeFileSync(file, text.slice(0, cut));
  await page.goto(`${(await start(folder)).url}#view=passes&stage=0`);
  await textOf(page.locator(".pane-footer")).toContain("interrupted");
  await page
    .locator(".code-cell")
    .first()
    .evaluate((cell) => cell.setAttribute("data-seen", ""));

  appendFileSync(file, text.slice(cut));
  await page.getByRole("tab", { name: "Kernels" }).waitFor();
  await textOf(page.locator(".pane-footer")).toContain("of 61 passes changed halve");
  expect(await page.locator(".code-cell[data-seen]").count()).toBe(1);

  await page.getByRole("tab", { name: "Kernels" }).click();
  await page.getByRole("grid", { name: "Launches" }).locator(".table-row").last().click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Save a reproducer" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toContain("def plus_one(");
  await textOf(page.getByRole("alert")).toContain("--kernel 2 --launch-id 1");
});

test("TileLang's source, IR and generated code are linked", async () => {
  const page = await newPage();
  await page.goto(`${(await start(RECORDED)).url}#view=source&compilation=0`);
  await page.locator(".code-cell", { hasText: "* 0.5" }).first().locator(".code-gutter").click();
  await textOf(page.locator(".linked-pane").last().locator(".lit")).toContain("dst[");
});
