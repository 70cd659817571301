// The speed of checking and compiling a kernel, and of verifying its build.

import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT, TILESCOPE } from "../drive";
import { measure, medianOf } from "./measure";
import { command, isWanted, options, type Peer, printHeading, printRow, race, REPEATS, written } from "./report";

const EXAMPLE = join(ROOT, "examples/feed-forward");
const BLOCK = join(ROOT, "examples/transformer-block/kernel.py");
/** The longest file of one layer, and the layer that takes in the most code. */
const LARGEST_LAYERS = ["prefill_cp_csa.py", "prefill_cp_layer.py"];
const SOFTMAX = `import pypto.language as pl

@pl.jit
def softmax(x: pl.Tensor[[32, 128], pl.FP32], y: pl.Out[pl.Tensor[[32, 128], pl.FP32]]):
    with pl.at(level=pl.Level.CORE_GROUP):
        weights = pl.exp(pl.row_expand_sub(x, pl.row_max(x)))
        y[:] = pl.row_expand_div(weights, pl.row_sum(weights))
    return y

if __name__ == "__main__":
    from pypto.runtime import RunConfig
    softmax.compile(config=RunConfig(dump_passes=True, save_kernels=True, save_kernels_dir=__file__[:-3]))
`;

// It prints how long the validator took, which leaves out the import of torch.
const VALIDATE = `
import sys, time, torch
from pypto.debug.torch_codegen import validate_pass_ir_codegen_results
x = torch.randn(32, 128)
began = time.perf_counter()
validate_pass_ir_codegen_results(sys.argv[1], {"x": x, "y": torch.zeros_like(x)}, {"y": x.softmax(1)})
print("\\n", time.perf_counter() - began)`;

export async function raceVerify(): Promise<void> {
  const [python, build] = [options.pypto, resolve(options.inputs, "softmax")];
  if (!python) return;
  const compile = () => {
    mkdirSync(options.inputs, { recursive: true });
    writeFileSync(`${build}.py`, SOFTMAX);
    measure([python, `${build}.py`]);
    return join(build, "passes_dump");
  };
  const validate = (dump: string) => {
    const cost = measure([python, "-c", VALIDATE, dump]);
    return { ...cost, seconds: Number(cost.output.trim().split(/\s+/).at(-1)) };
  };
  const peer = (dump: string): Peer => ["PyPTO's validator, after its import", () => validate(dump)];
  await race("`verify`, 50 snapshots of a softmax", compile, command("verify"), peer);
}

export async function timePrograms(): Promise<void> {
  const built = resolve(options.inputs, "built");
  const rows: [string, string[]][] = [
    ["`check`, the feed-forward example", ["check", join(EXAMPLE, "kernel.py")]],
    ["`run`, the same", ["run", join(EXAMPLE, "kernel.py")]],
    ["`compile`, the same", ["compile", join(EXAMPLE, "kernel.py"), "--out", built]],
    ["`compile`, the transformer block", ["compile", BLOCK, "--out", built]],
    ["`verify`, PyPTO's build of the feed-forward example", ["verify", EXAMPLE]],
  ];
  if (options.dump) rows.push(["`verify --each-function`, the dump", ["verify", "--each-function", options.dump]]);
  for (const layer of options.models ? LARGEST_LAYERS : []) {
    const file = join(options.models ?? "", "models/deepseek_v4_flash_mtp", layer);
    rows.push([`\`check\`, pypto-lib's \`${layer}\``, ["check", file]]);
  }
  printHeading("Work", "tilescope");
  for (const [title, args] of rows.filter(([title]) => isWanted(title)))
    printRow(title, written(await medianOf(REPEATS, () => measure([TILESCOPE, ...args, "--json"]))));
}
