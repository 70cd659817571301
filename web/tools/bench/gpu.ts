// The rows for `gpu`, on a synthetic trace in the layout of PyTorch's profiler.

import { generated } from "./inputs";
import { measure } from "./measure";
import { command, grow, jsonLoad, options, type Peer, race } from "./report";

/** The parts of TraceLens's report that `gpu` gives too. It prints the busy time in µs. */
const TRACELENS = `
import sys
from TraceLens import TreePerfAnalyzer
analyzer = TreePerfAnalyzer.from_file(sys.argv[1])
timeline = analyzer.get_df_gpu_timeline()
launchers = analyzer.get_df_kernel_launchers(include_kernel_details=True)
analyzer.get_df_kernel_launchers_summary(launchers)
analyzer.get_df_kernel_launchers_unique_args(launchers)
print()
print(1000 * timeline.set_index("type")["time ms"]["busy_time"])`;

function kinetoTrace(steps: number): string {
  return generated(`kineto-${steps}.json`, (path) => ["kineto", path, "--steps", String(steps)]);
}

function traceLens(trace: string): Peer {
  const python = options.tracelens;
  if (!python) return jsonLoad(trace);
  const run = () => {
    const cost = measure([python, "-c", TRACELENS, trace]);
    const ours = JSON.parse(command("gpu")(trace).output) as { runs: { devices: { busy_us: number }[] }[] };
    const [own, theirs] = [ours.runs[0]?.devices[0]?.busy_us ?? NaN, Number(cost.output.trim().split("\n").at(-1))];
    if (!(Math.abs(own / theirs - 1) < 1e-4)) throw new Error(`TraceLens finds ${theirs} µs busy, and we ${own}`);
    return cost;
  };
  return ["TraceLens's timeline and operator tables", run];
}

const STEPS = 1300;

export function raceGpu(): Promise<void> {
  const title = `\`gpu\`, a synthetic PyTorch trace of ${STEPS.toLocaleString("en")} steps`;
  return race(title, () => kinetoTrace(STEPS), command("gpu"), traceLens);
}

export function growGpu(): Promise<void> {
  const steps = Math.ceil(STEPS / 10);
  const title = `\`gpu\`, a synthetic PyTorch trace of ${steps.toLocaleString("en")} steps`;
  return grow(title, (scale) => kinetoTrace(steps * scale), command("gpu"));
}
