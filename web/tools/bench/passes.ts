// The speed of reading compilations, and of stepping through one.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Browser } from "playwright-core";
import { ROOT, serve, TILESCOPE } from "../drive";
import { measure, medianOf } from "./measure";
import {
  command,
  isWanted,
  options,
  type Peer,
  printHeading,
  printRow,
  race,
  REPEATS,
  sizeOf,
  written,
} from "./report";

const COPIES = 22;

const dump = (): string => (options.dump ? resolve(options.dump) : generatedDump(1));

/** The example's dump with its functions repeated under other names, to the size of `layers` of a model. */
export function generatedDump(layers: number): string {
  const path = resolve(options.inputs, `passes_dump-${layers}`);
  const example = join(ROOT, "examples/feed-forward/passes_dump");
  if (existsSync(path)) return path;
  mkdirSync(path, { recursive: true });
  for (const name of readdirSync(example)) {
    const [head = "", body = ""] = readFileSync(join(example, name), "utf8").split(/(?<=^class .*\n)/m);
    const copy = (at: number) => body.replace(/\b(?=[a-z]\w*__)|(?<=def |self\.)/g, `layer${at}_`);
    writeFileSync(join(path, name), head + Array.from({ length: COPIES * layers }, (_, at) => copy(at)).join(""));
  }
  return path;
}

/** Each pass changes one line of sixty. */
function record(count: number): string {
  const path = resolve(options.inputs, `record-${count}.tltrace.json`);
  if (existsSync(path)) return path;
  const lines = Array.from({ length: 60 }, (_, at) => `    buffer_${at}[i] = buffer_${at}[i] + T.float32(0)\n`);
  const stages = Array.from({ length: count }, (_, sequence) => {
    const beforeText = lines.join("");
    lines[sequence % 60] = `    buffer_${sequence % 60}[i] = T.float32(${sequence})\n`;
    return {
      sequence,
      kind: "pass",
      name: `Pass${sequence % 40}`,
      status: "succeeded",
      beforeText,
      afterText: lines.join(""),
    };
  });
  const kernels = [{ name: "kernel", status: "succeeded", stages }];
  mkdirSync(options.inputs, { recursive: true });
  writeFileSync(path, JSON.stringify({ schemaVersion: 1, provenance: "mock", status: "succeeded", kernels }));
  return path;
}

const DIFF_EACH_PAIR =
  'old=; for new in "$0"/*.py; do [ -z "$old" ] || git diff --no-index "$old" "$new" >/dev/null; old=$new; done';

export async function racePasses(): Promise<void> {
  const git = (path: string): Peer => ["`git diff` on each pair", () => measure(["sh", "-c", DIFF_EACH_PAIR, path])];
  await race("`passes`, a PyPTO dump", dump, command("passes"), git);
  const exportPage = (path: string) =>
    measure([TILESCOPE, "export", path, "--out", resolve(options.inputs, "page.html")]);
  await race("`export` of a page, the same dump", dump, exportPage, git);
  const [python, page] = [options.pypto, resolve(options.inputs, "ir_trace.html")];
  if (!python) return;
  const irTrace = (path: string): Peer => [
    "PyPTO `ir_trace`",
    () => measure([python, "-m", "pypto.tools.ir_trace", path, "-o", page]),
  ];
  await race("`passes`, the same dump", dump, command("passes"), irTrace);
  rmSync(page, { force: true });
}

export async function growRecords(): Promise<void> {
  if (!isWanted("growth of records")) return;
  printHeading("`passes` on a record", "Time and memory", "Time a stage");
  for (const count of [500, 2000, 5000]) {
    const cost = await medianOf(REPEATS, () => command("passes")(record(count)));
    printRow(
      `${count} stages (${sizeOf(record(count))})`,
      written(cost),
      `${((cost.seconds / count) * 1e6).toFixed(0)} µs`,
    );
  }
}

// From the key until the frame after the new text is in the page.
const STEP = `new Promise((resolve) => {
  const [began, holder] = [performance.now(), document.querySelector(".code-holder")];
  const observer = new MutationObserver(() => {
    if (holder.ariaBusy !== "false") return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  });
  observer.observe(holder, { attributeFilter: ["aria-busy"] });
  dispatchEvent(new KeyboardEvent("keydown", { key: "j" }));
})`;

/** The milliseconds of each step through a dump that was just opened, shortest first. */
async function timeSteps(browser: Browser): Promise<number[]> {
  const [server, page] = await Promise.all([
    serve(dump()),
    browser.newPage({ viewport: { width: 1920, height: 1080 } }),
  ]);
  await page.goto(`${server.url}#view=passes&stage=0`);
  await page.locator(".code-cell").first().waitFor();
  await page.waitForTimeout(1000);
  const times: number[] = [];
  const passes = readdirSync(dump()).filter((name) => name.endsWith(".py")).length - 1;
  while (times.length < passes) {
    times.push(await page.evaluate<number>(STEP));
    if ((await page.locator(".code-cell").count()) === 0) throw new Error("the stage is blank");
  }
  await Promise.all([page.close(), server.stop()]);
  return times.sort((a, b) => a - b);
}

export async function stepThroughPasses(browser: Browser): Promise<void> {
  if (!isWanted("step")) return;
  printHeading("Stepping to the next pass", "Median", "Slowest");
  for (let run = 1; run <= REPEATS; run++) {
    const times = await timeSteps(browser);
    printRow(
      `Run ${run}: ${times.length} passes (${sizeOf(dump())})`,
      ...[times[times.length >> 1], times.at(-1)].map((time) => `${time?.toFixed(0)} ms`),
    );
  }
}
