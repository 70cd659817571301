import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import { details, follow, region, tab, tableRow, textOf } from "./window";

const TRACE = join(ROOT, "examples/triton-mlp/triton-sm90");

test("the memory map of a Triton kernel has its shared buffers, their source and the GPUs that it fits", async () => {
  const page = await follow("view=memory&panel=tiles", [TRACE]);
  await textOf(page.locator(".stage-heading")).toMatch(/projected[^]*of 232,448 .* on sm_90/);
  await textOf(details(page)).toMatch(/sm_86, .*\s+fits/);
  await page.locator(".tile").first().click();
  await textOf(details(page)).toMatch(/mlp\.py:\d+[^]*Address\s+not known/);
  expect(await tableRow(page, "ttg.local_alloc").count()).toBeGreaterThan(1);
});

test("a line of TTGIR shows who holds each element, and the banks of a shared buffer", async () => {
  const page = await follow("view=memory", [TRACE]);
  await page.locator(".tile").first().click();
  await tab(page, "Layout").click();
  const status = page.getByRole("status", { name: "Layout" });
  await page.getByRole("img", { name: "Layout" }).hover({ position: { x: 2 * 22 + 5, y: 5 } });
  await textOf(status).toBe("[0, 2]: byte 4, in bank 1");

  await tab(page, "Linked source").click();
  await region(page, "ttgir").getByText("tt.make_range").first().click();
  await textOf(status).toMatch(/^Each of \d+ threads holds/);
  await page.getByRole("img", { name: "Layout" }).hover({ position: { x: 5, y: 5 } });
  await textOf(status).toBe("[0, 0]: thread 0 (warp 0, lane 0), register 0");
});
