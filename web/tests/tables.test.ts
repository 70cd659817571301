import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import {
  chooseFinding,
  column,
  DECODE,
  details,
  dragBetween,
  fullInk,
  inAddress,
  ink,
  open,
  tableRow,
  textOf,
} from "./window";

test("functions sort, filter and resize", async () => {
  const page = await open(DECODE);
  await expect.poll(async () => (await column(page, 0))[0]).toBe("attention_aiv");
  await page.getByRole("button", { name: "Count" }).click();
  await expect.poll(async () => (await column(page, 0))[0]).toBe("qkv_proj");
  await page.getByRole("button", { name: "Count" }).click();
  await expect.poll(async () => (await column(page, 1))[0]).toBe("8");
  await page.getByRole("textbox", { name: "Filter" }).fill("NORM");
  await expect.poll(async () => (await column(page, 0)).sort()).toEqual(["add_norm", "rms_norm"]);

  const heading = page.getByRole("columnheader").first();
  const box = await heading.boundingBox();
  if (!box) throw new Error("no heading");
  await dragBetween(page, { x: box.x + box.width, y: box.y + 12 }, { x: box.x + box.width + 50, y: box.y + 12 });
  expect((await heading.boundingBox())?.width).toBe(box.width + 50);
});

test("a row lights its slices and shows its histogram; its extremes go to their slices", async () => {
  const page = await open(DECODE);
  const before = await ink(page);
  const row = tableRow(page, "qkv_proj");
  await row.getByText("qkv_proj").click();
  await fullInk(page).toBeLessThan(before.full / 3);
  await textOf(page.locator(".text-box output")).toBe("100");
  const bins = await details(page).locator(".histogram title").allTextContents();
  expect(bins.reduce((sum, bin) => sum + Number(/(\d+) slices?$/.exec(bin)?.[1]), 0)).toBe(100);
  for (const which of ["longest", "shortest"]) {
    const link = row.getByTitle(`Go to the ${which} slice`);
    await link.click();
    await textOf(details(page)).toMatch(new RegExp(`^qkv_proj[^]*Duration\\s+${await link.innerText()} µs`));
    await inAddress(page, "window").not.toBeNull();
  }
});

test("a serving trace opens on its workers", async () => {
  const page = await open(join(ROOT, "examples/serving"));
  const row = tableRow(page, "serving-worker-1").filter({ hasText: "batch_decode" });
  await row.getByTitle("Go to the longest slice").click();
  await textOf(details(page)).toMatch(/^WorkerProcess.batch_decode\s+serving-worker-1[^]*step_id\s+14/);
  await textOf(page.locator(".text-box output")).toBe("23");
});

test("a finding lights its evidence and says what to do", async () => {
  const page = await open(DECODE);
  await chooseFinding(page, /Uneven vector halves/);
  await textOf(details(page)).toMatch(/AIV0 takes[^]*pl\.split/);
  await inAddress(page, "highlight").toMatchObject({ functions: ["attention_aiv"] });
});
