// Files that are dropped on a run.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../tools/drive";
import { writeRun } from "./invented-run";
import { button, DECODE, dropText, open, region, scratchFolder, tableRow, textOf } from "./window";

const OUTPUTS = join(DECODE, "dfx_outputs");
const NAMES = readFileSync(join(OUTPUTS, "name_map.json"), "utf8");
const RENAMED = NAMES.replace("rms_norm", "renamed_norm");

test("a name map that does not parse or does not fit is refused, and the names stay", async () => {
  const page = await open(DECODE);
  const unfit: [name: string, text: string, reason: RegExp][] = [
    ["broken.json", '{"level": 2, "callable_id_to_name": {"zero": "a"}}', /^broken.json:1:\d+: .*not a function id/],
    ["short.json", '{"level": 2, "callable_id_to_name": {"0": "a"}}', /^short.json: .*would have no name/],
    ["foreign.json", NAMES.replace("attention_aiv", "attention_aic"), /^foreign.json: .*of another program/],
    ["host.json", '{"level": 3, "callable_id_to_name": {"0": "a"}}', /^host.json: .*no use for it/],
  ];
  for (const [name, text, reason] of unfit) {
    await dropText(page, name, text);
    await textOf(page.getByRole("alert")).toMatch(reason);
  }
  await page.reload();
  await tableRow(page, "attention_aiv").waitFor();
  expect(await region(page, "Added files").count()).toBe(0);
});

test("another run's task graph is refused", async () => {
  const folder = scratchFolder(OUTPUTS);
  rmSync(join(folder, "deps.json"));
  const page = await open(folder);
  await dropText(page, "deps.json", readFileSync(join(ROOT, "examples/feed-forward/dfx_outputs/deps.json"), "utf8"));
  await textOf(page.getByRole("alert")).toMatch(/^deps.json: it was not added.*of another run/);
  await dropText(page, "deps.json", readFileSync(join(OUTPUTS, "deps.json"), "utf8"));
  await tableRow(page, "attention_aiv").waitFor();
});

test("a name map that fits is listed, and can be removed", async () => {
  const page = await open(DECODE);
  await dropText(page, "mine.json", RENAMED);
  await tableRow(page, "renamed_norm").waitFor();
  await textOf(region(page, "Files")).toMatch(/_map.json\s+not used/);
  await button(page, "Remove mine.json").click();
  await tableRow(page, "rms_norm").waitFor();
  expect(await region(page, "Added files").count()).toBe(0);
});

test("a name map does not outlast the records that it was added to", async () => {
  const folder = scratchFolder(OUTPUTS);
  const page = await open(folder);
  await dropText(page, "mine.json", RENAMED);
  await tableRow(page, "renamed_norm").waitFor();

  writeRun(folder, ["aic", "aiv", "aiv"], [{ name: "other_program", slices: [[1, 0, 10]] }]);
  await button(page, "Reload").click();
  await tableRow(page, "other_program").waitFor();
  await textOf(page.locator(".notice")).toMatch(/was removed: mine.json/);
  expect(await region(page, "Added files").count()).toBe(0);
});
