// Compiled kernels beside NumPy. Neither time includes making the inputs.

import { join } from "node:path";
import { ROOT, TILESCOPE } from "../drive";
import { measure } from "./measure";
import { isWanted, options, printHeading, printRow, REPEATS } from "./report";

const KERNELS = [
  ["softmax", "ROWS", 16384, 1024],
  ["rms_norm", "ROWS", 16384, 1024],
  ["swiglu", "ROWS", 16384, 1024],
  ["matmul", "SIZE", 2048, 2048],
] as const;

export function raceNumpy(): void {
  const python = options.numpy;
  if (!python || !isWanted("compiled kernels")) return;
  printHeading("Compiled, FP32", "Threads", "tilescope", "NumPy", "Ratio");
  for (const [name, constant, rows, width] of KERNELS) {
    for (const threads of [1, 2]) {
      const run = ["run", join(ROOT, `examples/kernels/${name}.py`), `--constant=${constant}=${rows}`, "--json"];
      const seconds = () => {
        const { output } = measure([TILESCOPE, ...run, `--threads=${threads}`]);
        return (JSON.parse(output) as { compiled: { cpu_time_us: number } }).compiled.cpu_time_us / 1e6;
      };
      const own = Math.min(...Array.from({ length: REPEATS }, seconds));
      const script = [join(ROOT, "python/bench/kernels.py"), name, `${rows}`, `${width}`];
      const peer = Number(measure(["env", `OPENBLAS_NUM_THREADS=${threads}`, python, ...script]).output);
      const times = [own, peer].map((it) => `${(it * 1e3).toFixed(1)} ms`);
      printRow(`${name}, ${rows}×${width}`, `${threads}`, ...times, `${(peer / own).toFixed(2)}×`);
    }
  }
}
