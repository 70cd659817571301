// Each finding, row and search leads somewhere.

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ROOT, TILESCOPE } from "../tools/drive";
import { example, exported, offline } from "./exported";
import { writeRun } from "./invented-run";
import {
  button,
  chooseFinding,
  column,
  DECODE,
  details,
  dropText,
  inAddress,
  openAt,
  region,
  scratchFolder,
  searchBox,
  tab,
  tableRow,
  textOf,
} from "./window";

const RECORDED = join(ROOT, "crates/cli/tests/recorded");

const views = (page: Page) =>
  expect.poll(() => page.getByRole("tablist", { name: "Views" }).getByRole("tab").allInnerTexts());

test("of 200 ranks the straggler comes first, like findings are one, and a cell leads to its slices", async () => {
  const folder = scratchFolder();
  for (let rank = 0; rank < 200; rank++) {
    const end = rank === 137 ? 900 : 400 + (rank % 7);
    writeRun(
      join(folder, `rank${rank}/d0`),
      ["aic", "aic"],
      [
        { name: "embed", slices: [[0, 0, 100]] },
        { name: "experts", slices: [[0, 100, end]], after: [0] },
      ],
    );
  }
  const page = await openAt("view=ranks", [folder], 1440, 1000);
  expect((await column(page, 0))[0]).toBe("rank137/d0");
  expect((await page.getByRole("columnheader").allInnerTexts()).slice(4)).toEqual(["experts µs", "embed µs"]);
  const bound = region(page, "Findings").getByRole("button", { name: /Bound by dependencies/ });
  await textOf(bound).toMatch(/rank\d+\/d0 and 199 other ranks/);
  await tableRow(page, "rank137").getByRole("button", { name: "800.00" }).click();
  await inAddress(page, "highlight").toEqual({ run: "rank137/d0", functions: ["experts"] });
});

test("the timeline and the graph find the same, and a found neighbourhood is not faded", async () => {
  const page = await openAt("", [DECODE]);
  const found = page.locator(".text-box output").first();
  for (const view of ["Timeline", "Task graph"]) {
    await tab(page, view).click();
    for (const [text, count] of [
      ["attention r2t65", /^\d+$/],
      ["zzz", /^none$/],
      ["qkvprj", /^\d+$/],
      ["attention r2t0", /^none$/],
    ] as const) {
      await searchBox(page).fill(text);
      await textOf(found).toMatch(count);
    }
  }
  await searchBox(page).fill("attention r2t65");
  await textOf(found).toBe("1");
  await searchBox(page).press("Enter");
  await textOf(page.locator(".graph > .panel-summary")).toMatch(/^14 of/);
  expect(await page.locator(".whole.dimmed").count()).toBe(0);
  await page.getByRole("combobox", { name: "Depth of dependencies" }).selectOption({ label: "Depth: all" });
  await expect.poll(() => page.locator(".whole .node").count()).toBeGreaterThan(50);
});

test("a folded edge says why it is there", async () => {
  const page = await openAt("view=graph", [DECODE]);
  await page.locator(".whole .edge").first().dispatchEvent("click");
  await textOf(page.locator(".graph")).toMatch(/rms_norm[^]*qkv_proj[^]*tensormap: wrote/);
});

test("a search in code reaches a line that is not in the document yet", async () => {
  const page = await openAt("view=passes&stage=40&baseline=nothing", [example("feed-forward")]);
  expect(await region(page, "Code").innerText()).not.toContain("def rms_norm");
  await page.keyboard.press("Control+f");
  await page.keyboard.type("def rms_norm(");
  await page.keyboard.press("Enter");
  await textOf(page.locator(".code-search output")).toBe("1 of 1");
  await textOf(region(page, "Code")).toContain("def rms_norm(");
  await page.keyboard.press("Escape");
  await textOf(region(page, "Code").locator('[aria-current="true"]')).toContain("def rms_norm(");
});

test("a finding shades each stretch that it counts, and an edge against time has an arrow", async () => {
  const folder = scratchFolder();
  const late = [0, 1, 2].map((at) => ({
    name: "step",
    slices: [[0, at * 100, at * 100 + 40]],
    after: at ? [at - 1] : [],
  }));
  writeRun(join(folder, "a-idle"), ["aic"], late);
  writeRun(
    join(folder, "b-early"),
    ["aic", "aic"],
    [
      { name: "produce", slices: [[0, 0, 100]] },
      { name: "consume", slices: [[1, 40, 140]], after: [0] },
    ],
  );
  const page = await openAt("board=a-idle", [folder]);
  await chooseFinding(page, /Idle while ready/);
  await textOf(details(page)).toContain("Its 2 stretches are shaded.");

  await chooseFinding(page, /Edge against time/);
  await inAddress(page, "board").toBe("b-early");
  const redPixels = () =>
    page.locator("canvas.lanes").evaluate((canvas: HTMLCanvasElement) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, at) => at % 4 === 0 && red > 160 && data[at + 1] < 70 && data[at + 3] > 128).length;
    });
  await expect.poll(redPixels).toBeGreaterThan(20);
  await page.keyboard.press("Escape");
  await expect.poll(redPixels).toBe(0);
});

test("a row of Compare says which way it went, and lights its slices in both timelines", async () => {
  const page = await openAt("view=compare", [DECODE, example("decode-tuned")]);
  await textOf(tableRow(page, "attention_aiv")).toContain("lower, unconfirmed");
  await textOf(tableRow(page, "out_proj")).toContain("about the same");
  await tableRow(page, "attention_aiv").click();
  await region(page, "Before").locator("canvas.lanes").waitFor();
  await region(page, "After").getByRole("button", { name: "After", exact: true }).click();
  await inAddress(page, "board").toBe("decode-tuned");
  await inAddress(page, "highlight").toEqual({ functions: ["attention_aiv"] });
});

test("a view is offered only where it has something to show", async () => {
  await views(await openAt("", [join(RECORDED, "llvm")])).not.toContain("Memory");
  await views(await openAt("", [example("serving")])).toEqual(["Timeline"]);
  await views(await offline(exported(DECODE).file)).toEqual(["Timeline", "Task graph"]);
});

test("a dropped run has its file's name, can be named, and can be closed", async () => {
  const page = await openAt("", [DECODE], 1440);
  const text = readFileSync(example("serving/serving-strace-swimlane.json"), "utf8");
  await dropText(page, "monday.json", text);
  const name = page.getByRole("textbox", { name: "Name of monday" });
  await inAddress(page, "board").toMatch(/^monday/);
  await page.locator("canvas.axis").click({ position: { x: 200, y: 8 } });
  // A search passes over a file with this ending, so the name is refused, and the run keeps its files.
  await name.fill("baseline.bin");
  await name.press("Enter");
  await page.getByRole("alert").waitFor();
  await name.fill("baseline");
  await name.press("Enter");
  await inAddress(page, "board").toBe("baseline");
  await inAddress(page, "markers").toHaveLength(1);
  await button(page, "Close baseline").click();
  await textOf(page.getByRole("banner")).toContain("decode");
  await expect.poll(() => region(page, "Runs").getByRole("button").count()).toBe(1);
});

test("an overflow leads to its source line", async () => {
  const folder = scratchFolder();
  cpSync(join(RECORDED, "oversize"), folder, { recursive: true });
  const page = await openAt("", [folder]);
  await chooseFinding(page, /Memory overflow/);
  await textOf(details(page)).toMatch(/IR line \d+/);
  await details(page)
    .getByRole("button", { name: /\.py:\d+$/ })
    .first()
    .click();
  await textOf(region(page, "Source").locator('[aria-current="true"]').first()).toContain("pl.");
});

test("a kernel's row in Compare lights that kernel alone", async () => {
  const page = await openAt(
    "view=compare",
    ["rank0.json", "rank1.json"].map((name) => join(RECORDED, "gpu", name)),
  );
  await tableRow(page, "triton_poi_fused_gelu_0").click();
  await region(page, "After").locator('canvas.lanes[aria-busy="false"]').waitFor();
  await region(page, "After").getByRole("button", { name: "After", exact: true }).click();
  const { runs } = JSON.parse(
    execFileSync(TILESCOPE, ["gpu", join(RECORDED, "gpu/rank1.json"), "--json"], { encoding: "utf8" }),
  );
  const { count } = runs[0].kernels.find(({ name }) => name === "triton_poi_fused_gelu_0");
  await textOf(page.locator(".text-box output")).toBe(String(count));
});

test("a finding of several ranks is one row, also beside one rank", async () => {
  const folder = scratchFolder();
  for (const rank of ["rank0", "rank1"])
    cpSync(join(DECODE, "dfx_outputs"), join(folder, rank, "d0"), { recursive: true });
  const page = await openAt("board=rank1/d0", [folder]);
  await chooseFinding(page, /Uneven vector halves/);
  await textOf(region(page, "Findings").getByRole("button", { name: /Uneven vector halves/ })).toContain(
    "rank1/d0 and 1 other rank",
  );
});
