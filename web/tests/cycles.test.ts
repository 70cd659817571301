import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import { column, details, open, searchBox, tableRow, textOf } from "./window";

test("a log of cycles has a table and a timeline, and a block leads to its C", async () => {
  const page = await open(join(ROOT, "examples/mlp-cycles"));
  await textOf(page.locator(".title-bar")).toContain("simulated");
  await textOf(tableRow(page, "embed")).toMatch(/MatMul\s+3\s/);
  expect((await column(page, 0))[0]).toBe("embed");

  await searchBox(page).fill("act2");
  await page.keyboard.press("Enter");
  await details(page).getByRole("button", { name: "Show its C" }).click();
  const code = page.getByRole("region", { name: "C source", exact: true });
  await textOf(code).toContain("(Name: act2, Op: Relu)");
  expect(await code.innerText()).not.toContain("Name: head");
});
