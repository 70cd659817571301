import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execFileSync } from "node:child_process";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { painted, ROOT, TILESCOPE } from "../tools/drive";
import {
  button,
  chooseFinding,
  details,
  follow,
  inAddress,
  newPage,
  open,
  region,
  scratchFolder,
  searchBox,
  start,
  tab,
  tableRow,
  textOf,
} from "./window";

const DEVICE = join(ROOT, "crates/cli/tests/recorded/device");
const EXAMPLE = join(ROOT, "examples/wrong-task");

const heatMap = (page: Page) => page.locator('.heat-map canvas[aria-busy="false"]');

/** Points at an element of a tensor that is in sight whole. */
async function pointAt(page: Page, [row, column]: number[], [rows, columns]: number[]) {
  const box = await heatMap(page).boundingBox();
  const x = 56 + ((column + 0.5) / columns) * (box.width - 56);
  await heatMap(page).hover({ position: { x, y: 22 + ((row + 0.5) / rows) * (box.height - 22) } });
}

function redPixels(page: Page, canvas: string) {
  return page.locator(canvas).evaluate((own: HTMLCanvasElement) => {
    const { data } = own.getContext("2d").getImageData(0, 0, own.width, own.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
      count += Number(data[at] > 170 && data[at + 1] < 70 && data[at + 3] > 0);
    return count;
  });
}

test("the demo's wrong task leads from its finding to the heat map and to the source line", async () => {
  const page = await open("demo");
  await chooseFinding(page, "Wrong task");
  await pointAt(page, [30, 5], [32, 64]);
  const values = region(page, "Values");
  await textOf(values).toContain("[30, 5]");
  const [found, expected] = /Value\s+(\S+)\s+Expected\s+(\S+)/
    .exec(await values.innerText())
    .slice(1)
    .map(Number);
  // The fault left out the division by the row's sum.
  expect(found).toBeGreaterThan(2 * expected);
  await pointAt(page, [3, 5], [32, 64]);
  await textOf(values).toMatch(/\[3, 5\][^]*Error\s+0\n/);

  await pointAt(page, [30, 5], [32, 64]);
  await page.keyboard.press("w");
  await inAddress(page, "part").toEqual([
    [15, 31],
    [3, 35],
  ]);
  await tab(page, "Values").click();
  await inAddress(page, "layer").toBe("values");

  await button(page, "kernel.py:22").click();
  await textOf(region(page, "Source").locator('[aria-current="true"]')).toContain("pl.row_expand_div(raised");
});

test("a wrong task is marked on the timeline and in the graph, and its details lead to its IR", async () => {
  const page = await follow("board=wrong-task&panel=dump", ["demo"]);
  await textOf(page.locator(".panel-summary")).toContain("3 right, 1 wrong");
  await expect.poll(() => redPixels(page, "canvas.lanes")).toBeGreaterThan(20);
  await tab(page, "Task graph").click();
  await expect.poll(() => page.locator(".whole .node.wrong").count()).toBe(1);
  await page.locator(".whole .node.wrong").click();
  await textOf(details(page)).toContain("shares has");
  await button(page, "Its statement").click();
  await textOf(page.locator('main [aria-current="true"]').filter({ hasText: "pl.tile" })).toContain("store");
});

test("a dump with no times, no graph and no program still shows its tensors", async () => {
  const folder = scratchFolder();
  cpSync(join(EXAMPLE, "dfx_outputs/args_dump"), join(folder, "args_dump"), { recursive: true });
  const page = await follow("", [folder]);
  await page.locator(".table-row").last().click();
  await details(page).getByRole("button", { name: "32×64 FP16" }).click();
  await pointAt(page, [0, 0], [32, 64]);
  await textOf(region(page, "Values")).toMatch(/\[0, 0\]\s+Value\s+-?\d/);
});

test("an output that differs from --expect opens in the tensor view", async () => {
  const folder = scratchFolder();
  execFileSync(TILESCOPE, ["run", join(EXAMPLE, "kernel.py"), "--out", folder], { stdio: "ignore" });
  const expected = readFileSync(join(folder, "out.npy"));
  // The last element becomes 2 in FP16.
  expected.writeUInt16LE(0x4000, expected.length - 2);
  writeFileSync(join(folder, "out.npy"), expected);
  const given = ["--inputs", join(folder, "inputs"), "--expect", folder];
  const page = await newPage();
  await page.goto((await start("run", join(EXAMPLE, "kernel.py"), ...given, "--open")).url);
  await pointAt(page, [31, 63], [32, 64]);
  await textOf(region(page, "Values")).toMatch(/\[31, 63\][^]*Expected\s+2\n/);
});

test("the result of a wrong pass opens in the tensor view", async () => {
  const page = await follow("view=passes", [join(ROOT, "crates/cli/tests/recorded/rotation")]);
  await button(page, "Verify").click();
  await button(page, "Show the values").click();
  await heatMap(page).waitFor();
  await expect.poll(() => tab(page, "Error").getAttribute("aria-selected")).toBe("true");
  await textOf(region(page, "Values")).not.toMatch(/Least\s+0\s+Greatest\s+0\s/);
});

test("a failure names its stuck task, and leads to it", async () => {
  const page = await open(EXAMPLE, join(DEVICE, "hang.log"));
  await chooseFinding(page, "Runtime failure");
  await textOf(page.locator(".failures")).toMatch(/SCHEDULER_TIMEOUT[^]*It holds up\s+weigh/);
  await page.locator(".failures").getByRole("button", { name: "softmax" }).click();
  await textOf(details(page).locator("h2")).toContain("softmax");
});

test("a function's slice leads to its in-core trace", async () => {
  const page = await open(EXAMPLE, join(DEVICE, "funcs"));
  await region(page, "Runs").getByRole("button", { name: /cpu$/ }).click();
  await painted(page);
  await searchBox(page).fill("softmax");
  await page.keyboard.press("Enter");
  await details(page).getByRole("button", { name: "trace.json" }).click();
  await textOf(tableRow(page, "busiest")).toMatch(/MTE2, busiest\s+2\s+7\.500\s+75\.0%/);
  await page.getByText("VECTOR waits").waitFor();
});

test("scope statistics are plotted against the rings' sizes, and a log lists its calls", async () => {
  const page = await follow("panel=rings", [join(DEVICE, "counted")]);
  await textOf(page.locator(".ring").last()).toMatch(/at most 7 of 15[^]*at most 6,144 of 8,192, 75\.0%/);
  expect(await page.locator(".ring").last().locator("rect").count()).toBe(6);

  const log = await open(join(DEVICE, "calls.log"));
  await textOf(log.locator(".table-row").last()).toMatch(/500\.00\s+50\.00\s+300\.00\s+230\.00/);
});
