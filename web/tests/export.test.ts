// An exported page, opened from its file with the network off.

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { Recording } from "../src/host/recording";
import { painted, ROOT, SYNTH } from "../tools/drive";
import { example, exported, offline, unpacked } from "./exported";
import {
  ATTENTION,
  button,
  clickLane,
  DECODE,
  details,
  fullInk,
  ink,
  inAddress,
  newPage,
  region,
  scratchFolder,
  searchBox,
  start,
  tab,
  tableRow,
  textOf,
} from "./window";

test("a slice leads to its memory map, its source line and its passes", async () => {
  const { file, reply } = exported(example("feed-forward"));
  expect([reply.sources, reply.left_out]).toEqual([[example("feed-forward/kernel.py")], []]);
  const page = await offline(file);
  await painted(page);
  await tableRow(page, "rms_norm").getByTitle("Go to the longest slice").click();
  await details(page).getByRole("button", { name: "Memory" }).click();
  await page.locator('.tile[aria-label="unit__tile"]').click();
  await button(page, "kernel.py:20").click();
  await textOf(region(page, "Source")).toContain("unit = pl.row_expand_div(rows,");
  await button(page, "IR").last().click();
  await inAddress(page, "view").toBe("passes");
  await textOf(region(page, "Code")).toContain("def rms_norm(");
});

// The lightly optimised test build needs minutes to export a whole model.
const SLOW = { timeout: 1_200_000 };

test("a whole model's build fits in 5 MB, and leads from a slice to its memory map", SLOW, async ({ skip }) => {
  const build = process.env.TILESCOPE_MODEL_BUILD;
  if (!build) return skip("TILESCOPE_MODEL_BUILD names no build folder with a run, and none may be shipped");
  const { file } = exported(build);
  expect(statSync(file).size).toBeLessThan(5e6);
  const page = await offline(file);
  await painted(page);
  await page.getByRole("gridcell").getByTitle("Go to the longest slice").first().click();
  await inAddress(page, "slice").not.toBeNull();
  const name = await details(page).locator("h2").innerText();
  await details(page).getByRole("button", { name: "Memory" }).first().click();
  await textOf(page.locator(".stage-heading")).toContain(name);
  await page.locator(".tile").first().click();
  await textOf(region(page, "IR").locator('[aria-current="true"]').first()).toContain(": Tile");
});

test("the timeline lights, steps and zooms, and says what needs the binary", async () => {
  const page = await offline(exported(DECODE).file);
  await fullInk(page).toBeGreaterThan(0.25);
  await painted(page);
  await clickLane(page, "AIC 3", ATTENTION);
  await textOf(details(page)).toMatch(/^attention_aic/);
  await fullInk(page).toBeLessThan(0.15);
  await tableRow(page, "gate_proj").getByRole("gridcell").first().click();
  await button(page, "Previous match").click();
  await textOf(page.locator(".text-box output")).toBe("96 of 96");
  await textOf(details(page)).toMatch(/^gate_proj/);

  await searchBox(page).fill("rope");
  await expect
    .poll(() => page.locator(".text-box output").getAttribute("title"))
    .toBe("Searching the timeline needs a running tilescope.");
  await button(page, "Exported").click();
  await textOf(page.getByRole("dialog")).toContain("Estimating a change");
});

test("each view reads as it does with the binary behind it", async () => {
  const paths = ["decode", "decode-tuned", "feed-forward", "triton-mlp", "mlp-cycles", "serving"].map(example);
  const [page, live, { url }] = [
    await offline(exported(...paths, "--include-private").file),
    await newPage(),
    await start(...paths),
  ];
  const kernels = JSON.stringify([0, 1].map((compilation) => ({ build: "triton-sm90", compilation })));
  const links = {
    "board=decode&panel=path": "Observed",
    "board=decode&panel=scheduling": "Single-dependency chains",
    "board=decode&view=graph&scope=tasks&edges=reduced": "attention",
    "board=serving-strace-swimlane.json&panel=workers": "Worker",
    "board=mlp.log/run1&panel=cycles": "MatMul",
    "view=compare": "faster",
    "view=compare&comparesBuilds=true&before=triton-gfx942&after=triton-sm90": "first differ",
    [`view=compare&pair=${kernels}`]: "After: 2 ",
    "view=passes&build=feed-forward&stage=11&fn=rms_norm&renumbering=false": "pl.tile.load",
    "view=passes&build=feed-forward&stage=20&baseline=previous": "unchanged lines",
    "view=memory&build=feed-forward&mapStage=33&platform=a5": "Mat",
    "view=kernels&build=triton-sm90&compilation=1&launch=0": "Launch 0",
    "view=source&build=triton-sm90&compilation=1": "tl.load",
  };
  for (const [link, expected] of Object.entries(links)) {
    await live.goto(`${url}#${link}`);
    await page.evaluate((hash) => (location.hash = hash), link);
    await textOf(page.locator("main")).toContain(expected);
    const shown = (it: Page) => it.locator(".columns").innerText();
    await expect
      .poll(async () => [await shown(page), await shown(live)], { message: link })
      .toSatisfy(([a, b]) => a === b && !a.includes("Working…"));
  }
}, 300_000);

test("a close zoom is drawn as the binary draws it", async () => {
  const link = "window=[100000,101500]";
  const [page, live] = [await offline(exported(DECODE).file, link), await newPage()];
  await live.goto(`${(await start(DECODE)).url}#${link}`);
  const pixels = (it: Page) => it.locator("canvas.lanes").evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  await fullInk(page).toBeGreaterThan(0.05);
  await expect.poll(async () => (await pixels(page)) === (await pixels(live))).toBe(true);
});

test("--no-source leaves out source and folders, and the links still work", async () => {
  const home = join(scratchFolder(), "work (v1.2), 'private project'");
  for (const name of ["feed-forward", "triton-mlp", "tilelang-softmax", "mlp-cycles"])
    cpSync(example(name), join(home, name), { recursive: true });
  const secrets = [
    "private project",
    "unit = pl.row_expand_div(rows,",
    "tl.load(",
    "tl.dot(",
    "mix[(1,)](",
    "tile = T.alloc_fragment((TILE, WIDTH)",
    "DeeployNetwork_input_0",
  ];
  const whole = unpacked(exported(home, "--include-private").file);
  expect(secrets.filter((secret) => !whole.includes(secret))).toEqual([]);
  const { file, reply } = exported(
    home,
    "--no-source",
    "--link",
    `http://127.0.0.1:1/s3cr3t/#view=memory&build=feed-forward&fn=rms_norm&find=${encodeURIComponent(home)}/x.py`,
  );
  expect([reply.sources, [...secrets, "s3cr3t"].filter((secret) => unpacked(file).includes(secret))]).toEqual([[], []]);

  const page = await offline(file);
  await page.locator('.tile[aria-label="unit__tile"]').click();
  await button(page, "kernel.py:20").click();
  await textOf(page.locator(".drawer")).toContain("exported without source");
}, 300_000);

test("a page without folders still links IR to source, and says what it left out", async () => {
  const source = JSON.stringify({ file: "/home/user/triton-mlp/mlp.py", line: 24 });
  const link = `view=source&build=triton-sm90&compilation=1&source=${source}`;
  const { file } = exported(example("triton-mlp"), "--link", link);
  expect([ROOT, "/home/user", "host_example"].filter((secret) => unpacked(file).includes(secret))).toEqual([]);
  const page = await offline(file);
  const line = readFileSync(example("triton-mlp/mlp.py"), "utf8").split("\n")[23]?.trim();
  await textOf(region(page, "Source").locator('[aria-current="true"]')).toContain(line);
  await page.locator(".lit").first().waitFor();
  await button(page, "Exported").click();
  await textOf(page.getByRole("dialog")).toMatch(/Left out, as private[^]*environment variables[^]*User and host/i);
});

test("arrows that a page lacks are not dropped in silence", async () => {
  const page = await offline(exported(DECODE).file, "depth=2");
  await painted(page);
  await clickLane(page, "AIC 3", ATTENTION);
  await textOf(details(page)).toMatch(/^attention_aic/);
  const notice = page.locator(".notice", { hasText: "rrows" });
  expect(await notice.count()).toBe(0);
  const depth = page.getByLabel("Depth of dependencies");
  const picture = async () => {
    await painted(page);
    return page.locator("canvas.lanes").evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  };
  await depth.selectOption("5");
  await textOf(notice).toBe("Arrows are drawn 2 steps deep. Deeper ones need a running tilescope.");
  // The same canvas with and without its arrows shows that those two steps are drawn.
  await notice.evaluate((element: HTMLElement) => (element.style.display = "none"));
  await page.waitForTimeout(500);
  const deep = await picture();
  await depth.selectOption("0");
  await expect.poll(picture).not.toBe(deep);
  await depth.selectOption("2");
  await expect.poll(picture).toBe(deep);
});

test("a large run is cut to size, and the page says what it lacks", async () => {
  const folder = scratchFolder();
  execFileSync(SYNTH, ["run", folder, "--slices", "30000"]);
  const { file, reply } = exported(folder, "--max-size", "1M");
  expect(statSync(file).size).toBeLessThan(2 ** 20);
  expect(reply.findings.map(({ code }: { code: string }) => code)).toEqual(["incomplete-page"]);
  const page = await offline(file, "window=[1000000,1010000]");
  // Buckets of a wider zoom stand in for the slices, and are drawn faint.
  await expect.poll(async () => (await ink(page)).faint).toBeGreaterThan(0.2);
  await button(page, "Exported in part").click();
  await textOf(page.getByRole("dialog")).toMatch(/[\d,]+ of [\d,]+ slices' details/);
});

test("names stay text in the page and in the CSV that it saves", async () => {
  const trace = join(scratchFolder(), "<b>trace.json");
  const names = ["</script><img src=x onerror=alert(1)>", '=HYPERLINK("x"),1', "核函数"];
  const events = names.map((name, at) => ({ ph: "X", name, pid: 1, tid: 1, ts: at * 1e4, dur: 3000 - at * 500 }));
  writeFileSync(trace, JSON.stringify(events));
  const page = await offline(exported(trace).file);
  await tableRow(page, names[0] ?? "").hover();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Save as CSV").click()]);
  const lines = readFileSync(await download.path(), "utf8").split("\n");
  expect(lines[0]).toMatch(/^\uFEFF\w+,Count,Total ms,/);
  expect(lines.slice(1, 4).map((line) => line.split(/(?<=,1,[\d.]+),/)[0])).toEqual([
    `${names[0]},1,3`,
    `"'=HYPERLINK(""x""),1",1,2.5`,
    "核函数,1,2",
  ]);
  expect(await tab(page, "Timeline").count()).toBe(1);
  expect(await page.locator("img").count()).toBe(0);
});

test("version 1 of the recording reads as it did", async () => {
  const recording = await Recording.unpack(
    readFileSync(join(ROOT, "crates/cli/tests/recorded/exported/recording-1.json"), "utf8"),
  );
  const found = recording.find({ kind: "functions", run: "trace.json" });
  expect(found).toMatchObject({
    answer: { runs: [{ functions: [4, 3, 2, 1].map((it) => ({ name: `f${it}`, total_us: it })) }] },
  });
  expect(recording.find({ kind: "deps", run: "trace.json" })).toEqual({
    refusal: expect.stringContaining("no task graph"),
  });
});
