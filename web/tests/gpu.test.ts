import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { painted, ROOT } from "../tools/drive";
import { exported, offline } from "./exported";
import {
  chooseFinding,
  column,
  details,
  inAddress,
  open,
  region,
  scratchFolder,
  tab,
  tableRow,
  textOf,
} from "./window";

const JOB = join(ROOT, "crates/cli/tests/recorded/gpu");

test("a profiler's trace opens on its GPU, and each table leads to the timeline", async () => {
  const page = await open(join(JOB, "rank0.json"));
  await textOf(page.locator(".lane-header").first()).toContain("thread 7");
  await textOf(details(page)).toMatch(/GPU 0[^]*Launched late\s+67\.2%[^]*TOP KERNELS\s+sgemm_128x64/);
  await textOf(region(page, "Findings")).toMatch(/^GPU launched late\s+GPU 0 idles for 67%/);

  await tableRow(page, "triton_poi_fused_gelu_0").click();
  await inAddress(page, "highlight").toEqual({ functions: ["[kernel] triton_poi_fused_gelu_0"] });
  expect(await column(page, 0)).toContain("vectorized_elementwise_kernel<CUDAFunctor_add>");

  await page.getByRole("combobox", { name: "Grouping" }).selectOption("shape");
  await textOf(page.locator(".table-row").first()).toMatch(/aten::mm\s+1\s+300\.00\s+Half\[384, 64\]/);

  await tab(page, "Gaps").click();
  await tableRow(page, "load_batch").click();
  await inAddress(page, "range").toMatchObject({ span: [485_000, 2_035_000] });
});

test("in an exported page, a straggler leads to the ranks, and a rank to its trace", async () => {
  const page = await offline(exported(JOB).file);
  await tableRow(page, "sgemm_128x64").waitFor();
  await chooseFinding(page, "Straggler rank");
  await expect.poll(() => column(page, 0)).toEqual(["0, straggler", "1"]);
  await tableRow(page, "rank1.json").click();
  await painted(page);
  await inAddress(page, "board").toBe("rank1.json");
  await textOf(page.locator('.table-row[aria-selected="true"]')).toContain("rank1.json");
});

test("a comparison of two traces starts with their kernels", async () => {
  const page = await open(join(JOB, "rank0.json"), join(JOB, "rank1.json"));
  await tab(page, "Compare").click();
  await textOf(page.locator(".table-row").first()).toMatch(
    /^ncclDevKernel_AllReduce_Sum_f16_RING_LL\s+150\.00\s+650\.00/,
  );
});

test("a kernel of a trace leads to its compilation", async () => {
  const trace = join(scratchFolder(), "profile.json");
  const args = { device: 0, stream: 7, correlation: 1, grid: [1, 1, 1], "shared memory": 0 };
  const event = { ph: "X", cat: "kernel", name: "copy", pid: 0, tid: 7, ts: 0, dur: 2, args };
  writeFileSync(trace, JSON.stringify({ traceEvents: [event] }));
  const page = await open(trace, join(ROOT, "crates/cli/tests/recorded/capture-2"));
  await tab(page, "Compiled").click();
  await textOf(tableRow(page, "copy")).toMatch(/1×1×1\s+1\s+2\.00\s+2\.05/);
  await tableRow(page, "copy").getByText("1×1×1").click();
  await details(page).getByRole("button", { name: "43149201" }).click();
  await inAddress(page, "view").toBe("kernels");
  await textOf(page.locator('.table-row[aria-selected="true"]').first()).toContain("43149201");
});
