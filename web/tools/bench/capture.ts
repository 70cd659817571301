// What recording costs the script.

import { spawnSync } from "node:child_process";
import { readdirSync, rmSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { ROOT, TILESCOPE } from "../drive";
import { isWanted, options, printHeading, printRow, REPEATS } from "./report";

const out = resolve(options.inputs, "capture");
const bytesIn = (folder: string) => readdirSync(folder).reduce((sum, it) => sum + statSync(join(folder, it)).size, 0);

/** The numbers on the script's own line of standard error. */
function figures(program: string, ...args: string[]): number[] {
  const PYTHONPATH = ["python/tests", "examples/triton-mlp"].map((it) => join(ROOT, it)).join(delimiter);
  const env = { ...process.env, PYTHONPATH, PYTHONDONTWRITEBYTECODE: "1", TRITON_CACHE_DIR: `${out}-cache` };
  rmSync(out, { recursive: true, force: true });
  const done = spawnSync(program, args, { encoding: "utf8", env });
  const line = /^\d+\.\d+( \d+)?$/m.exec(done.stderr)?.[0];
  if (done.status !== 0 || !line) throw new Error(`${program} failed:\n${done.stderr.slice(-2000)}`);
  return line.split(" ").map(Number);
}

function median(run: () => number[]): number[] {
  return Array.from({ length: REPEATS }, run).sort(([a = 0], [b = 0]) => a - b)[REPEATS >> 1] ?? [];
}

export function measureCapture(): void {
  const python = options.tritonparse;
  if (!python || !isWanted("capture")) return;
  const captured = (...args: string[]) =>
    median(() => figures(TILESCOPE, "capture", "--python", python, "-o", out, ...args));
  const [launches, compiles] = [join(ROOT, "python/bench/launches.py"), join(ROOT, "python/bench/compiles.py")];

  const [plain = NaN, count = NaN] = median(() => figures(python, launches));
  const cost = ([micros = NaN]: number[]) => [micros - plain, bytesIn(out) / count] as const;
  const [ours, theirs] = [cost(captured(launches)), cost(median(() => figures(python, launches, "tritonparse", out)))];
  printHeading(`Added to a launch of ${plain.toFixed(0)} µs`, "tilescope", "TritonParse", "Ratio");
  for (const [at, title, unit] of [
    [0, "Time", "µs"],
    [1, "Size", "B"],
  ] as const) {
    printRow(
      title,
      ...[ours, theirs].map((it) => `${it[at].toFixed(0)} ${unit}`),
      `1/${(theirs[at] / ours[at]).toFixed(1)}`,
    );
  }

  printHeading("TileLang matmul", "Plain", "Captured", "Capture's size", "Against `.tltrace.json`");
  for (const [target, title] of [
    ["c", "Built for the CPU"],
    ["cuda", "Lowered for CUDA"],
  ] as const) {
    const [[alone = NaN], [recorded = NaN]] = [
      median(() => figures(python, compiles, target)),
      captured(compiles, target),
    ];
    const [size, record] = [bytesIn(out), `${out}.tltrace.json`];
    spawnSync(TILESCOPE, ["export", out, "--out", record]);
    printRow(
      title,
      `${alone.toFixed(2)} s`,
      `${recorded.toFixed(2)} s, ${(recorded / alone).toFixed(2)}×`,
      `${(size / 1e3).toFixed(0)} kB`,
      `1/${(statSync(record).size / size).toFixed(1)}`,
    );
  }
}
