import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ROOT, TILESCOPE } from "../tools/drive";
import { ROTATION, writeGrownBuild } from "./rotation";
import {
  button,
  column,
  details,
  follow,
  inAddress,
  newPage,
  open,
  openAt,
  region,
  scratchFolder,
  searchBox,
  start,
  tableRow,
  textOf,
} from "./window";

const EXAMPLE = join(ROOT, "examples/feed-forward");
const RECORDED = join(ROOT, "crates/cli/tests/recorded");

const heading = (page: Page) => textOf(page.locator(".stage-heading"));
const selectedLine = (page: Page, name: string) => textOf(region(page, name).locator('[aria-current="true"]').first());
const stageNames = (page: Page) => region(page, "Stages").locator(".table-row > :nth-child(2) .named").allInnerTexts();

async function openBuild(path: string, link = "", width = 1440) {
  const page = await follow(link, [path], width);
  await page.locator(".code-cell").first().waitFor();
  return page;
}

test("a slice leads to its IR, its memory and its source line, and back", async () => {
  const page = await open(EXAMPLE);
  await textOf(page.locator(".title-bar")).toContain("synthetic");
  await searchBox(page).fill("rms_norm");
  await page.keyboard.press("Enter");
  await inAddress(page, "slice").not.toBeNull();

  await button(page, "IR").click();
  await textOf(region(page, "Code")).toContain("def rms_norm(");
  expect(await region(page, "Code").innerText()).not.toContain("def down_proj(");
  await inAddress(page, "view").toBe("passes");

  await page.goBack();
  await details(page).getByRole("button", { name: "Memory" }).click();
  await heading(page).toContain("rms_norm");
  await page.locator('.tile[aria-label="unit__tile"]').click();
  await selectedLine(page, "IR").toContain("pl.tile.row_expand_div(");

  await button(page, "kernel.py:20").click();
  await selectedLine(page, "Source").toContain("unit = pl.row_expand_div(rows,");

  await details(page).locator(".facts", { hasText: "synthetic" }).getByRole("button").click();
  await inAddress(page, "view").toBeNull();
  await textOf(details(page).locator("h2")).toBe("rms_norm");
});

test("in the demo, the slowest slice of a compiled run leads to its passes, its memory and its source line", async () => {
  const page = await open("demo");
  await page.locator(".list-row", { hasText: "transformer-block" }).first().click();
  await expect.poll(() => page.locator(".title-bar").textContent()).toContain("transformer-blockcpu");
  await textOf(page.locator(".minimap")).toBe("CPU busy");
  const run = join(ROOT, "examples/transformer-block");
  const { runs } = JSON.parse(
    execFileSync(TILESCOPE, ["functions", run, "--sort=max", "--json"], { encoding: "utf8" }),
  );
  const { name } = runs[0].functions[0];
  await tableRow(page, name).getByTitle("Go to the longest slice").click();
  await inAddress(page, "slice").not.toBeNull();

  await button(page, "IR").first().click();
  await textOf(region(page, "Code")).toContain(`def ${name}`);
  await expect.poll(() => stageNames(page)).toContain("MemoryReuse");
  await inAddress(page, "view").toBe("passes");

  await page.goBack();
  await details(page).getByRole("button", { name: "Memory" }).first().click();
  await heading(page).toContain(name);
  await page.locator(".tile").first().click();
  const place = page.getByRole("button", { name: /^kernel\.py:\d+$/ }).first();
  const line = Number((await place.innerText()).split(":")[1]);
  await place.click();
  const text = readFileSync(join(run, "kernel.py"), "utf8").split("\n")[line - 1]?.trim();
  expect(text).toMatch(/ = /);
  await selectedLine(page, "Source").toContain(text);
});

test("the viewer starts at the first change, and keys and filters step through the stages", async () => {
  const page = await openBuild(EXAMPLE, "view=passes");
  await heading(page).toMatch(/^4 ConvertToSSA/);
  await page.keyboard.press("j");
  await heading(page).toMatch(/^5 Simplify#1\s+no change/);
  await page.keyboard.press("J");
  await heading(page).toMatch(/^7 FlattenCallExpr/);

  await page.getByLabel("Which stages").selectOption("unchanged");
  await expect.poll(() => stageNames(page)).not.toContain("ConvertToSSA");
  await page.getByLabel("Which stages").selectOption("changed");
  await page.getByLabel("Search stages").fill("outline");
  await expect.poll(() => stageNames(page)).toEqual(["OutlineIncoreScopes", "OutlineClusterScopes"]);
  await page.getByLabel("Function", { exact: true }).selectOption("down_proj");
  await expect.poll(() => stageNames(page)).toEqual(["OutlineIncoreScopes"]);
});

test("a diff marks words, folds what is unchanged, and has one column when narrow or asked", async () => {
  const page = await openBuild(EXAMPLE, "view=passes&stage=25&foldTypes=false");
  const code = region(page, "Code");
  const cellsInRow = () =>
    expect.poll(() => code.locator(".code-row:has(.added)").first().locator(".code-cell").count());
  await expect.poll(() => code.locator(".added mark").allInnerTexts()).toEqual([", split=", "1"]);
  await cellsInRow().toBe(2);
  await button(page, "Side by side").click();
  await cellsInRow().toBe(1);

  await page.keyboard.press("t");
  await textOf(code).toContain(": Tile… = ");
  await code.locator(".code-fold").first().click();
  await code.evaluate((element) => element.scrollTo(0, 0));
  await textOf(code).toContain("# pypto.program");
  await page.keyboard.press("n");
  await code.locator(".added").waitFor();

  await page.getByLabel("Compare with").selectOption("0");
  await expect.poll(() => code.locator(".added").count()).toBeGreaterThan(1);

  await button(page, "Copy").click();
  const snapshot = readFileSync(join(EXAMPLE, "passes_dump/25_after_StampTfreeSplit.py"), "utf8");
  await page.evaluate(() => document.body.appendChild(document.createElement("textarea")).focus());
  await page.keyboard.press("Control+v");
  await expect.poll(() => page.locator("textarea").inputValue()).toBe(snapshot);

  const narrow = await openBuild(EXAMPLE, "view=passes&stage=25", 700);
  expect(await narrow.locator(".code-row:has(.added) .code-cell").count()).toBe(1);
});

test("a line and a text lead to the pass that made them, and a tile shows its implicit layout", async () => {
  const page = await openBuild(
    EXAMPLE,
    "view=passes&stage=35&baseline=nothing&fn=gated_aic&wrap=false&foldTypes=false",
  );
  const pushed = region(page, "Code").locator(".code-cell", { hasText: "tpush_to_aiv" });
  const call = await pushed.locator(".call").first().boundingBox();
  await page.mouse.move(call.x + call.width + 30, call.y + 6);
  await textOf(page.getByRole("tooltip")).toMatch(/Acc.*col_major.*row_major.*1024/s);

  await pushed.locator(".code-gutter").click();
  await tableRow(page, "Introduced").click();
  await heading(page).toMatch(/^22 ExpandMixedKernel/);
  await selectedLine(page, "Code").toContain("tpush_to_aiv");

  await page.getByLabel("Which pass made…").fill("aiv_shard");
  await tableRow(page, "Removed").click();
  await textOf(region(page, "Code").locator('.removed[aria-current="true"]')).toContain("aiv_shard");
});

test("a clobber opens on the map with both statements, and a line lights its tiles", async () => {
  const page = await openBuild(join(RECORDED, "rotation"));
  await region(page, "Findings").getByRole("button").first().click();
  await page.getByRole("img", { name: "Line 19 overwrites behind__ssa_v3, which line 20 reads" }).waitFor();
  await expect.poll(() => region(page, "IR").locator('[aria-current="true"]').count()).toBe(2);

  await region(page, "IR").locator(".code-cell", { hasText: "pl.tile.add(" }).locator(".code-gutter").click();
  const lit = () => page.locator(".tile:not(.dimmed)").evaluateAll((tiles) => tiles.map((tile) => tile.ariaLabel));
  await expect.poll(lit).toEqual(["ahead__ssa_v3_mv", "behind__ssa_v3_mv", "t__tile"]);
});

test("an overflow shows above the capacity, until a larger platform is chosen", async () => {
  const page = await openBuild(join(RECORDED, "oversize"), "view=memory");
  await heading(page).toMatch(/projected\s+196,608 bytes of 188,416/);
  expect(await page.locator(".limit.exceeded").count()).toBe(1);
  await page.getByLabel("Platform").selectOption("a5");
  await heading(page).toContain("of 245,760");
  expect(await page.locator(".limit.exceeded").count()).toBe(0);
});

test("a failed stage shows its input and its error, as text", async () => {
  const folder = scratchFolder();
  const markup = "<img src=x onerror=alert(1)>";
  const stage = { kind: "pass", name: markup, status: "failed", beforeText: `${markup}\n`, error: { message: markup } };
  const kernels = [
    { name: "sound", status: "succeeded", stages: [] },
    { name: "broken", status: "failed", stages: [stage] },
  ];
  const [entry, logs] = [{ path: "a.py", source: "run_it()\n" }, [{ text: "starting\n" }]];
  writeFileSync(
    join(folder, "a.tltrace.json"),
    JSON.stringify({ schemaVersion: 1, status: "failed", entry, logs, kernels }),
  );
  const page = await openBuild(folder);
  await textOf(page.locator(".stage-error")).toBe(markup);
  await textOf(page.locator(".code-holder .notice")).toBe("The stage failed, so this is its input.");
  expect(await page.locator("img, .removed").count()).toBe(0);
  await page.getByRole("tab", { name: "Logs" }).click();
  await textOf(region(page, "Logs")).toContain("starting");
  await page.getByRole("tab", { name: "Source", exact: true }).click();
  await textOf(region(page, "Source")).toContain("run_it()");
  await page.getByRole("combobox", { name: "Kernel" }).selectOption("0");
  await textOf(page.locator(".pane-footer")).toContain("sound");
});

test("two builds lead to their first difference and their change in memory", async () => {
  const folder = scratchFolder();
  cpSync(ROTATION, join(folder, "new"), { recursive: true });
  writeGrownBuild(join(folder, "old"));
  const page = await newPage();
  await page.goto(`${(await start(folder)).url}#view=compare`);
  await expect.poll(async () => (await column(page, 4)).at(-1)).toBe("+6,144");
  await button(page, "AllocateMemoryAddr").click();
  await textOf(region(page, "Code").locator(".added mark").first()).toBe("8192");
});

test("Verify marks each stage, and opens the wrong statement in the diff and on the memory map", async () => {
  const page = await openBuild(join(RECORDED, "rotation"));
  await button(page, "Verify").click();
  await textOf(page.getByRole("status", { name: "Verdict" })).toMatch(/MemoryReuse.*wrong in memory.*overwrites/s);
  await heading(page).toContain("MemoryReuse");
  await selectedLine(page, "Code").toContain("pl.tile.move(");
  const mark = (stage: string) => tableRow(page, stage).getByRole("img").getAttribute("aria-label");
  expect([await mark("InitMemRef"), await mark("MemoryReuse")]).toEqual(["right", "wrong"]);

  await button(page, "Show on the memory map").click();
  await inAddress(page, "view").toBe("memory");
  await selectedLine(page, "IR").toContain("pl.tile.move(");
  await page.goBack();
  await textOf(page.getByRole("status", { name: "Verdict" })).toContain("wrong in memory");
});

test("a Verify that would take hours shows its progress, and can be cancelled", async () => {
  const page = await openBuild(join(RECORDED, "../fixtures/endless"));
  await button(page, "Verify").click();
  const verdict = page.getByRole("status", { name: "Verdict" });
  await verdict.getByRole("progressbar").waitFor();
  await tableRow(page, "frontend").click();
  await heading(page).toContain("frontend");
  await button(page, "Cancel").click();
  await verdict.waitFor({ state: "detached" });
});

test("counting bytes fills the table of functions, and looks for races", async () => {
  const page = await open(EXAMPLE);
  await button(page, "Count bytes").click();
  await textOf(page.getByRole("status", { name: "Races" })).toBe("No race among 11 tasks.");
  await textOf(tableRow(page, "rms_norm")).toMatch(/66 kB\s+33 kB/);
});

test("bytes can be counted when the link names a table that a run does not have", async () => {
  const page = await openAt("panel=line", [EXAMPLE], 1440, 1000);
  await button(page, "Count bytes").waitFor();
});

test("the stages are saved with the numbers that they show, and with no size where none is known", async () => {
  const folder = join(scratchFolder(), "passes_dump");
  cpSync(join(EXAMPLE, "passes_dump"), folder, { recursive: true });
  rmSync(join(folder, "01_after_InlineFunctions.py"));
  const page = await openBuild(folder);
  const stages = region(page, "Stages");
  await stages.locator(".table-row").first().hover();
  const save = stages.getByRole("button", { name: "Save as CSV" });
  const [download] = await Promise.all([page.waitForEvent("download"), save.click()]);
  const rows = readFileSync(await download.path(), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  expect(rows.slice(0, 3).map(([number]) => number)).toEqual(["#", "0", "2"]);
  expect(rows.map(([, , lines]) => lines)).not.toContain("-1");
});
