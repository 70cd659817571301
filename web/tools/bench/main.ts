// Generates inputs, times tilescope beside whichever peers are given, and prints the tables of docs/benchmarks.md.

import { existsSync, linkSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { launchBrowser } from "../drive";
import { raceCalls, raceScripts, verifyBuilds } from "./calls";
import { measureCapture } from "./capture";
import { raceNumpy } from "./compiled";
import { firstFrame, firstFrameInViewer, scriptedPan } from "./frames";
import { growGpu, raceGpu } from "./gpu";
import { generated, inScratchFolder } from "./inputs";
import { measure, medianOf } from "./measure";
import { generatedDump, growRecords, racePasses, stepThroughPasses } from "./passes";
import { measureProbes } from "./probes";
import { raceVerify, timePrograms } from "./programs";
import { command, grow, isWanted, jsonLoad, options, type Peer, printHeading, printRow, race, sizeOf } from "./report";
import { growShapes } from "./shapes";
import { raceTriton, scrollLaunches, tritonTrace } from "./triton";

function input(kind: "run" | "trace", slices: number): string {
  const name = `${kind}-${slices}${kind === "trace" ? ".json" : ""}`;
  return generated(name, (path) => [kind, path, "--slices", String(slices)]);
}

/** The same run of 10,000 slices on each rank. */
function ranks(count: number): string {
  const [path, run] = [resolve(options.inputs, `ranks-${count}`), input("run", 10_000)];
  if (existsSync(path)) return path;
  for (let rank = 0; rank < count; rank++) {
    const folder = join(path, `rank${rank}/d0`);
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(run)) linkSync(join(run, name), join(folder, name));
  }
  return path;
}

// The package's own `__init__` imports the built runtime, which its tools do not need.
const RUN_SIMPLER_TOOL = `
import runpy, sys, types
package = sys.modules["simpler_setup"] = types.ModuleType("simpler_setup")
package.__path__ = [sys.argv.pop(1) + "/simpler_setup"]
runpy.run_module("simpler_setup.tools." + sys.argv.pop(1), run_name="__main__")`;

/** The tools write beside their input, so they get a scratch folder of links. */
function simpler(tool: string, run: string, args: (folder: string) => string[]): Peer {
  const checkout = options.simpler;
  if (!checkout) return jsonLoad(run);
  const runTool = () =>
    inScratchFolder((folder) => {
      for (const name of readdirSync(run)) symlinkSync(join(run, name), join(folder, name));
      return measure(["python3", "-B", "-c", RUN_SIMPLER_TOOL, resolve(checkout), tool, ...args(folder)]);
    });
  return [`simpler \`${tool}\``, runTool];
}

function perfetto(trace: string, slices: number): Peer {
  const folder = options.perfetto;
  if (!folder) return jsonLoad(trace);
  const runEngine = () => {
    const cost = measure([
      process.execPath,
      ...process.execArgv,
      join(import.meta.dirname, "perfetto.ts"),
      resolve(folder),
      trace,
    ]);
    if (Number(cost.output) !== slices) throw new Error(`Perfetto found ${cost.output.trim()} slices`);
    return cost;
  };
  return ["Perfetto's trace processor (wasm)", runEngine];
}

const browser = await launchBrowser();
const open = (path: string) => firstFrame(browser, path);

try {
  console.log(
    `${cpus().length} cores of ${cpus()[0]?.model.trim()}, Chromium ${browser.version()}. All inputs are synthetic${options.dump ? " but the dump" : ""}.`,
  );
  printHeading("Work", "tilescope", "Peer", "Ratio");
  const converter = (run: string) =>
    simpler("swimlane_converter", run, (at) => [
      join(at, "chip_swimlane_records.json"),
      "--func-names",
      join(at, "name_map.json"),
    ]);
  await race("`open` to the first drawn frame, 100,000 slices", () => input("run", 100_000), open, converter);
  await race(
    "`critical-path`, 100,000 slices",
    () => input("run", 100_000),
    command("critical-path"),
    (run) => simpler("critical_path", run, (at) => [at]),
  );
  const depsViewer = (run: string) =>
    simpler("deps_viewer", run, (at) => [
      join(at, "deps.json"),
      "--edge-mode",
      "omitted_dataflow",
      "-o",
      join(at, "out.txt"),
    ]);
  await race("`deps`, 10,000 slices", () => input("run", 10_000), command("deps"), depsViewer);
  await race(
    "`functions`, Chrome trace of 1,000,000 slices",
    () => input("trace", 1_000_000),
    command("functions"),
    (trace) => perfetto(trace, 1_000_000),
  );

  await raceGpu();
  await racePasses();
  await raceVerify();
  await raceTriton();
  await timePrograms();
  raceNumpy();
  raceCalls();
  raceScripts();
  await verifyBuilds();

  printHeading("Work", "Input", "Ten times that", "Growth in time and memory");
  const runAt = (scale: number) => input("run", 100_000 * scale);
  const traceAt = (scale: number) => input("trace", 1_000_000 * scale);
  await grow("`open`, a run of 100,000 slices", runAt, open);
  for (const name of ["critical-path", "deps"]) await grow(`\`${name}\`, the same run`, runAt, command(name));
  await grow("`summary`, 32 ranks of 10,000 slices", (scale) => ranks(32 * scale), command("summary"));
  await grow("`open`, a Chrome trace of 1,000,000 slices", traceAt, open);
  await grow("`functions`, the same Chrome trace", traceAt, command("functions"));
  await grow("`passes`, a generated PyPTO dump", generatedDump, command("passes"));
  await grow("`kernels`, a Triton trace of 43,000 launches", tritonTrace, command("kernels"));
  await growGpu();
  await growShapes();

  printHeading("Pan and zoom", "Frames a second", "A frame's work, p95", "Largest reply", "Memory");
  for (const [kind, slices] of [
    ["run", 1_000_000],
    ["trace", 1_000_000],
    ["trace", 10_000_000],
  ] as const) {
    const title = `${kind} of ${slices.toLocaleString("en")} slices`;
    if (!isWanted(`pan ${title}`)) continue;
    const { framesPerSecond, workP95, largestReply, megabytes } = await scriptedPan(browser, input(kind, slices));
    printRow(
      `A ${title}`,
      framesPerSecond.toFixed(1),
      `${workP95.toFixed(1)} ms`,
      `${(largestReply / 1000).toFixed(0)} kB`,
      `${megabytes.toFixed(0)} MB`,
    );
  }
  const { viewer } = options;
  if (viewer && isWanted("viewer")) {
    printHeading("To the first frame", "The viewer", "The binary", "Ratio");
    for (const slices of [100_000, 1_000_000]) {
      const run = input("run", slices);
      const inViewer = await medianOf(3, () => firstFrameInViewer(browser, viewer, run));
      const inBinary = await medianOf(3, () => open(run));
      const times = [inViewer, inBinary].map(({ seconds }) => `${seconds.toPrecision(2)} s`);
      const ratio = `${(inViewer.seconds / inBinary.seconds).toFixed(1)}×`;
      printRow(`A run of ${slices.toLocaleString("en")} slices (${sizeOf(run)})`, ...times, ratio);
    }
  }
  await growRecords();
  await stepThroughPasses(browser);
  await scrollLaunches(browser);
  measureCapture();
  measureProbes();
} finally {
  await browser.close();
}
