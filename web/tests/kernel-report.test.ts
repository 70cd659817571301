import { join } from "node:path";
import { test } from "vitest";
import { ROOT } from "../tools/drive";
import { follow, inAddress, region, tab, tableRow, textOf } from "./window";

async function openRecording(link = "") {
  const page = await follow(link, [join(ROOT, "crates/cli/tests/recorded/report/sm80")]);
  const selectedLine = () => textOf(region(page, "Source").locator('[aria-current="true"]'));
  return { page, selectedLine };
}

test("a finding leads to its source line, with the report beside it and its remedy below", async () => {
  const { page, selectedLine } = await openRecording();
  await page.getByText("converts the layout of 32×32 f32").click();
  await selectedLine().toMatch(/!st128 cvt.*tl\.trans\(tile\)/s);
  await textOf(region(page, "Tables")).toContain("Move the transpose");
  await tab(page, "Report").click();
  await textOf(tableRow(page, "kernels.py:39")).toMatch(/conversion-in-loop\s+yes\s.*128.*1, shared/s);
});

test("a row of the report leads from the list of kernels to its line", async () => {
  const { page, selectedLine } = await openRecording("compilation=3&panel=report");
  await textOf(region(page, "Tables")).toContain("holds 10 blocks (40 of 64 warps), limited by registers");
  await tableRow(page, "tl.dot(").click();
  await inAddress(page, "view").toBe("source");
  await selectedLine().toMatch(/ mma.*tl\.dot\(/s);
});

test("a comparison of two kernels opens on their resources and the rows that differ", async () => {
  const { page, selectedLine } = await openRecording();
  await page.getByLabel("Compare with").selectOption("1");
  await textOf(page.getByLabel("Resources")).toContain("Registers 14 → 20");
  const row = tableRow(page, "kernels.py:14");
  await textOf(row).toMatch(/loads 128 bits\s+loads 32 bits\s+narrow-access/);
  await row.click();
  await selectedLine().toContain("!ld32");
});
