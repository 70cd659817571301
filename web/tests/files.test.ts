import { copyFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { painted, ROOT } from "../tools/drive";
import {
  ATTENTION,
  chooseFinding,
  clickLane,
  DECODE,
  details,
  dropText,
  newPage,
  open,
  scratchFolder,
  searchBox,
  start,
  tableRow,
  textOf,
} from "./window";

const OUTPUTS = join(DECODE, "dfx_outputs");
const RUN_FILES = ["chip_swimlane_records.json", "deps.json", "name_map.json"];

test("a changed file is offered for reloading, and so is a new one", async () => {
  const folder = scratchFolder(OUTPUTS);
  const page = await open(folder);
  const names = join(folder, "name_map.json");
  writeFileSync(join(folder, "notes.txt"), "not a run");
  writeFileSync(names, readFileSync(names, "utf8").replace("attention_aiv", "renamed"));
  await textOf(page.locator(".notice")).toMatch(/^name_map.json changed on disk/);
  expect(await tableRow(page, "renamed").count()).toBe(0);
  await page.getByRole("button", { name: "Reload" }).click();
  await tableRow(page, "renamed").waitFor();
  await page.locator(".notice").waitFor({ state: "detached" });

  copyFileSync(join(ROOT, "examples/serving/serving-strace-swimlane.json"), join(folder, "new.json"));
  await textOf(page.locator(".notice")).toMatch(/^new.json changed on disk/);
});

test("files can be opened from a dialog or dropped, and a wrong one says why", async () => {
  const page = await open(join(ROOT, "examples/serving"));
  await page.getByRole("button", { name: "Open" }).click();
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("menuitem", { name: "Files…" }).click(),
  ]);
  await chooser.setFiles(RUN_FILES.map((name) => join(OUTPUTS, name)));
  await tableRow(page, "attention_aiv").waitFor();

  const drop = (text: string) => dropText(page, "追踪.json", text);
  await drop('{"traceEvents": [\n{"ph": X}]}');
  await textOf(page.getByRole("alert")).toMatch(/^追踪.json:2:8: expected value/);
  await drop('[{"ph": "X", "name": "dropped_slice", "ts": 0, "dur": 5}]');
  await tableRow(page, "dropped_slice").waitFor();
  expect(await page.getByRole("region", { name: "Runs" }).getByRole("button").count()).toBe(3);
});

test("a name map that is opened later completes the run that is shown, even after another path has gone", async () => {
  const [folder, doomed] = [scratchFolder(OUTPUTS), scratchFolder(join(ROOT, "examples/serving"))];
  rmSync(join(folder, "name_map.json"));
  const page = await open(folder, doomed);
  await tableRow(page, "function 5").waitFor();
  rmSync(join(doomed, "serving-strace-swimlane.json"));
  await page.getByRole("button", { name: "Open", exact: true }).click();
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("menuitem", { name: "Files…" }).click(),
  ]);
  await chooser.setFiles(join(OUTPUTS, "name_map.json"));
  await tableRow(page, "attention_aiv").waitFor();
  await chooseFinding(page, /Unreadable file/);
});

test("ranks open together, marked unaligned, and a stopped binary is noticed", async () => {
  const folder = scratchFolder();
  for (const rank of ["rank0", "rank1"]) cpSync(OUTPUTS, join(folder, rank, "d0"), { recursive: true });
  const [server, page] = [await start(folder), await newPage()];
  await page.goto(server.url);
  await page.getByText("unaligned clocks", { exact: true }).waitFor();
  await searchBox(page).fill("rope");
  await textOf(page.locator(".text-box output")).toBe("40");
  await page
    .getByRole("region", { name: "Runs" })
    .getByRole("button", { name: /^rank1/ })
    .click();
  await textOf(details(page)).toMatch(/^rank1\/d0/);
  await server.stop();
  await textOf(page.locator(".notice")).toMatch(/has stopped/);
});

test("a narrow window keeps the timeline and moves the details under it", async () => {
  const page = await newPage(700);
  await page.goto((await start(DECODE)).url);
  await page.getByRole("region", { name: "Findings" }).waitFor();
  await painted(page);
  await clickLane(page, "AIC 3", ATTENTION);
  await textOf(page.locator(".drawer .details")).toMatch(/^attention_aic/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(700);
});
