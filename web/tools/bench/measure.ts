import { spawnSync } from "node:child_process";

export interface Cost {
  seconds: number;
  megabytes: number;
  output: string;
}

// Node cannot read a child's peak memory; Python's standard library can.
const METER = `
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print("\\n", time.perf_counter() - began, peak, file=sys.stderr)
sys.exit(status)`;

export function measure(command: string[]): Cost {
  const done = spawnSync("python3", ["-c", METER, ...command], { encoding: "utf8", maxBuffer: 1 << 30 });
  if (done.status !== 0) throw new Error(`${command.join(" ")} failed:\n${done.stderr.slice(-2000)}`);
  const [seconds = NaN, bytes = NaN] = done.stderr.trim().split(/\s+/).slice(-2).map(Number);
  return { seconds, megabytes: bytes / 1e6, output: done.stdout };
}

/** The run that took the median time. */
export async function medianOf(times: number, run: () => Cost | Promise<Cost>): Promise<Cost> {
  const costs: Cost[] = [];
  while (costs.length < times) costs.push(await run());
  return costs.sort((a, b) => a.seconds - b.seconds)[Math.floor(times / 2)] as Cost;
}
