// What is chosen for one text, function, kernel or build is never applied to another.

import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import { button, details, follow, inAddress, region, tab, tableRow, textOf } from "./window";

const EXAMPLE = join(ROOT, "examples/feed-forward");
const RECORDED = join(ROOT, "crates/cli/tests/recorded");

const heading = (page: Page) => textOf(page.locator(".stage-heading"));
const selectedLines = (page: Page, name: string) => region(page, name).locator('[aria-current="true"]');
const picker = (page: Page, name: string) => page.getByRole("combobox", { name, exact: true });
const clickLine = (page: Page, text: string) =>
  region(page, "Code").locator(".code-cell", { hasText: text }).first().locator(".code-gutter").click();

test("a line that is selected in Passes selects its own tile in Memory, or none", async () => {
  const page = await follow("view=passes&stage=32&baseline=nothing&fn=rms_norm", [EXAMPLE]);
  await clickLine(page, "pl.tile.row_expand_div(");
  await tab(page, "Memory").click();
  await textOf(details(page).locator("h2")).toBe("unit__tile");
  await textOf(selectedLines(page, "IR")).toContain("pl.tile.row_expand_div(");
  expect(await picker(page, "Snapshot").inputValue()).toBe("32");

  // No tile has a buffer this early.
  await tab(page, "Passes").click();
  await region(page, "Stages").getByText("ConvertTensorToTileOps").click();
  await heading(page).toContain("ConvertTensorToTileOps");
  await page.locator('.code-holder[aria-busy="false"]').waitFor();
  await clickLine(page, "pl.tile.row_expand_div(");
  await inAddress(page, "lines").not.toBeNull();
  await tab(page, "Memory").click();
  await textOf(region(page, "IR")).toContain("pl.tile.");
  expect(await selectedLines(page, "IR").count()).toBe(0);
  expect(await details(page).locator("h2").count()).toBe(0);
});

test("a tile that is selected in Memory leads to its own line in Passes, even by way of the timeline", async () => {
  const page = await follow("view=memory&fn=rms_norm&stage=11", [EXAMPLE]);
  await page.locator('.tile[aria-label="unit__tile"]').click();
  await tab(page, "Timeline").click();
  await tab(page, "Passes").click();
  await heading(page).toContain("AllocateMemoryAddr");
  await textOf(selectedLines(page, "Code")).toContain("pl.tile.row_expand_div(");
});

test("a line on the old side of a diff is not taken for one of the stage's own", async () => {
  const page = await follow("view=passes&stage=35&panes=[35]", [EXAMPLE]);
  await region(page, "Code").locator(".removed .code-gutter").first().click();
  await inAddress(page, "side").toBe("input");
  await tab(page, "Linked source").click();
  await region(page, "AllocateMemoryAddr").locator(".code-cell").first().waitFor();
  expect(await page.locator('.linked-pane [aria-current="true"]').count()).toBe(0);
  await tab(page, "Memory").click();
  await inAddress(page, "lines").toBeNull();
});

test("a platform that is chosen for one build is not applied to the next", async () => {
  const page = await follow("view=memory&build=oversize", [join(RECORDED, "oversize"), join(RECORDED, "rotation")]);
  await picker(page, "Platform").selectOption("a5");
  await heading(page).toContain("of 245,760");
  await picker(page, "Build").selectOption("rotation");
  await heading(page).toContain("of 188,416");
  expect(await picker(page, "Platform").inputValue()).toBe("a2a3");
});

test("the details beside the memory map follow its snapshot and its platform", async () => {
  const page = await follow("view=memory&fn=rms_norm", [EXAMPLE]);
  const meter = details(page).getByRole("button", { name: /^Vec/ });
  const inList = region(page, "Functions by fullness").locator('[aria-selected="true"] .meter-value');
  const seen = new Set<string>();
  const expectNewFigure = async () => {
    await expect.poll(async () => seen.has(await inList.innerText())).toBe(false);
    const share = await inList.innerText();
    seen.add(share);
    await textOf(meter.locator(".meter-value")).toBe(share);
  };
  await expectNewFigure();
  await picker(page, "Snapshot").selectOption("32");
  await expectNewFigure();
  await picker(page, "Platform").selectOption("a5");
  await expectNewFigure();

  await meter.click();
  await inAddress(page, "space").toBe("Vec");
  await inAddress(page, "mapStage").toBe(32);
  await inAddress(page, "platform").toBe("a5");
});

test("Verify's marks stand only beside the function that was verified", async () => {
  const page = await follow("view=passes&fn=rms_norm", [EXAMPLE]);
  const marks = () => expect.poll(() => region(page, "Stages").getByRole("img", { name: "right" }).count());
  const verdict = page.getByRole("status", { name: "Verdict" });
  await button(page, "Verify").click();
  await textOf(verdict).toContain("rms_norm is right");
  await marks().toBeGreaterThan(0);

  await picker(page, "Function").selectOption("down_proj");
  await textOf(page.locator(".pane-footer")).toContain("down_proj");
  await marks().toBe(0);
  expect(await verdict.count()).toBe(0);
  await picker(page, "Function").selectOption("rms_norm");
  await marks().toBeGreaterThan(0);
});

test("conditions take the table's columns and spellings, refuse the rest, and stay with their kernel", async () => {
  const page = await follow("compilation=1", [join(ROOT, "examples/triton-mlp/triton-sm90")]);
  const box = page.getByRole("textbox", { name: /^Conditions/ });
  const positions = () =>
    expect.poll(() =>
      page.getByRole("grid", { name: "Launches" }).locator(".table-row > :first-child").allInnerTexts(),
    );
  const expectLaunches = async (conditions: string, expected: string[]) => {
    await box.fill("rows=0");
    await textOf(page.getByRole("toolbar", { name: "Launches" })).toBe("0 launches");
    await box.fill(conditions);
    await positions().toEqual(expected);
  };
  await expectLaunches("role=benchmark", ["0"]);
  for (const conditions of ["x.dtype=float16", "x=float16 128×64", "grid=2", "bytes>2,000", "rows=128 and depth=64"])
    await expectLaunches(conditions, ["0", "1", "2"]);

  await box.fill("rwos=128");
  await textOf(page.locator(".drawer .failed")).toMatch(/^No launch has rwos; there are x, weight, out, rows/);
  await positions().toEqual([]);

  await tableRow(page, "BLOCK=128").click();
  await expect.poll(() => box.inputValue()).toBe("");
  await positions().toEqual(["0", "1", "2"]);
});
