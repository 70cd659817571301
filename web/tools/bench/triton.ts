// The speed of reading Triton's traces, and of scrolling through their launches.

import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, writeSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Browser } from "playwright-core";
import { ROOT, serve, TILESCOPE } from "../drive";
import { peakMegabytes } from "./frames";
import { type Cost, measure } from "./measure";
import { command, isWanted, options, type Peer, printHeading, printRow, race, sizeOf } from "./report";

/** The example's last kernel under many names, with its launch repeated at ever new sizes and addresses. */
function trace(kernels: number, launches: number): string {
  const folder = resolve(options.inputs, `triton-${launches}`);
  if (existsSync(folder)) return folder;
  const example = join(ROOT, "examples/triton-mlp/triton-sm90");
  const text = gunzipSync(readFileSync(join(example, readdirSync(example)[0] ?? ""))).toString();
  const [compilation = "", launch = ""] = text.trimEnd().split("\n").slice(-2);
  const hash = /"hash":"(\w+)"/.exec(compilation)?.[1] ?? "";
  mkdirSync(folder, { recursive: true });
  const file = openSync(join(folder, "dedicated_log_triton_trace_bench_.ndjson"), "w");
  for (let at = 0; at < launches; at++) {
    const [kernel, address] = [String(at % kernels), (at % 4096).toString(16).padStart(3, "0")];
    const own = launch.replaceAll("1008", String(at % 1000)).replace(/(?<="data_ptr":"0x)\w{3}/g, address);
    const events = `${at < kernels ? `${compilation}\n` : ""}${own}\n`;
    writeSync(
      file,
      events.replace(/\bmix\b/g, `mix_${kernel}`).replaceAll(hash, createHash("sha256").update(kernel).digest("hex")),
    );
  }
  closeSync(file);
  return folder;
}

export const tritonTrace = (scale: number): string => trace(600 * scale, 43_000 * scale);

export async function raceTriton(): Promise<void> {
  const out = resolve(options.inputs, "parsed");
  const parse = (program: string[], path: string) => {
    rmSync(out, { recursive: true, force: true });
    return measure([...program, "parse", path, "-o", out]);
  };
  const readLines =
    "import glob, json, sys; kept = [json.loads(line) for line in open(glob.glob(sys.argv[1] + '/*')[0])]";
  let cost: Cost | undefined;
  const peer = (path: string): Peer =>
    options.tritonparse
      ? ["TritonParse `parse`", () => (cost ??= parse([options.tritonparse ?? "", "-m", "tritonparse"], path))]
      : ["baseline: Python's `json.loads`", () => (cost ??= measure(["python3", "-c", readLines, path]))];
  const input = () => tritonTrace(1);
  await race("`kernels`, a Triton trace", input, command("kernels"), peer);
  await race("`parse`, the same Triton trace", input, (path) => parse([TILESCOPE], path), peer);
  rmSync(out, { recursive: true, force: true });
}

// Scrolls ten rows a frame, and counts the frames in which the last row in sight had not come.
const SCROLL = `new Promise((resolve) => {
  const [table, began] = [document.querySelector('[role="grid"][aria-label="Launches"]'), performance.now()];
  let [frames, late] = [0, 0];
  const step = () => {
    if (table.querySelector(".table-row:last-child")?.getBoundingClientRect().bottom < table.getBoundingClientRect().bottom - 24) late++;
    table.scrollTop += 240;
    if (++frames < 300) requestAnimationFrame(step);
    else resolve([frames / (performance.now() - began) * 1000, late / frames, table.scrollTop]);
  };
  step();
})`;

export async function scrollLaunches(browser: Browser): Promise<void> {
  if (!isWanted("Triton launches")) return;
  const [path, page] = [trace(6, 600_000), await browser.newPage({ viewport: { width: 1920, height: 1080 } })];
  const began = performance.now();
  const server = await serve(path);
  await page.goto(server.url);
  await page.getByRole("grid", { name: "Launches" }).locator(".table-row").first().waitFor({ timeout: 0 });
  const seconds = (performance.now() - began) / 1000;
  const [rate = NaN, late = NaN, scrolled] = await page.evaluate<number[]>(SCROLL);
  if (scrolled !== 300 * 240) throw new Error("the table did not scroll");
  printHeading("Triton's launches", "To the first rows", "Memory", "Frames a second", "Frames with rows missing");
  const megabytes = peakMegabytes(server).toFixed(0);
  printRow(
    `600,000 (${sizeOf(path)})`,
    `${seconds.toFixed(1)} s`,
    `${megabytes} MB`,
    rate.toFixed(1),
    `${(late * 100).toFixed(0)}%`,
  );
  await Promise.all([page.close(), server.stop()]);
}
