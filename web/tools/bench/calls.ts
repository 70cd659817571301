// Kernels that are called from Python: warm calls, and pypto-lib's own scripts beside their PyTorch references.

import { mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT, TILESCOPE } from "../drive";
import { measure, medianOf } from "./measure";
import { isWanted, options, printHeading, printRow } from "./report";

const SCRIPTS = [
  "examples/advanced/gemm_eltwise",
  "examples/advanced/multi_proj",
  "examples/intermediate/softmax",
  "models/deepseek_v3_2/prefill_back",
  "models/deepseek_v4_flash_dspark/decode_sparse_attn_swa",
  "models/deepseek_v4_flash_dspark/dspark_proj",
  "models/deepseek_v4_flash_mtp/decode_csa",
  "models/deepseek_v4_flash_mtp/expert_shared",
  "models/deepseek_v4_flash_mtp/hc_pre",
  "models/deepseek_v4_flash_mtp/prefill_swa",
  "models/deepseek_v4_flash_mtp/qkv_proj_rope",
];

const milliseconds = (seconds: number): string => `${(seconds * 1e3).toPrecision(3)} ms`;

function emptyFolder(name: string): string {
  const folder = resolve(options.inputs, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

export function raceCalls(): void {
  if (!options.torch || !isWanted("warm calls")) return;
  const variables = [
    `TILESCOPE=${TILESCOPE}`,
    `PYTHONPATH=${join(ROOT, "python")}`,
    `PYPTO_PROG_BUILD_DIR=${emptyFolder("called")}`,
  ];
  const { output } = measure(["env", ...variables, options.torch, "-B", join(ROOT, "python/bench/calls.py")]);
  printHeading("A warm call", "tilescope", "Beside it", "Its time over ours");
  for (const line of output.trim().split("\n")) {
    const row = JSON.parse(line) as { title: string; own: number; peer_name: string; peer: number };
    const ratio = `${(row.peer / row.own).toPrecision(2)}×`;
    printRow(row.title, milliseconds(row.own), `${row.peer_name}: ${milliseconds(row.peer)}`, ratio);
  }
}

/** The harness prints the time of each stage. A script may test several kernels. */
function secondsOf(stage: string, output: string): number {
  const times = [...output.matchAll(new RegExp(`${stage} done \\(([\\d.]+)s`, "g"))];
  return times.reduce((sum, [, seconds]) => sum + Number(seconds), 0);
}

export function raceScripts(): void {
  const { torch: python, models } = options;
  if (!python || !models || !isWanted("scripts")) return;
  const cache = emptyFolder("cache");
  const run = (script: string) => {
    const variables = [`PYTHONPATH=${resolve(models)}`, "PYTHONDONTWRITEBYTECODE=1", `TILESCOPE_CACHE=${cache}`];
    const capture = ["capture", "--host", "--tensor-quota=0", "--python", python, "--out", emptyFolder("captured")];
    const seeded = [join(ROOT, "python/bench/seeded.py"), join(models, `${script}.py`)];
    return measure(["env", ...variables, TILESCOPE, ...capture, ...seeded]).output;
  };
  // This compiles the runtime, which all kernels share.
  run("examples/beginner/hello_world");
  printHeading("Script", "Its first run", "A later run", "Its reference", "Ratio");
  let logarithms = 0;
  for (const script of SCRIPTS) {
    const [first, later] = [run(script), run(script)];
    const [own, reference] = [secondsOf("runtime", later), secondsOf("golden", later)];
    // The harness rounds to 0.01 s.
    const ratio = Math.max(reference, 0.005) / Math.max(own, 0.005);
    logarithms += Math.log(ratio);
    const times = [secondsOf("runtime", first), own, reference].map((seconds) => `${seconds.toFixed(2)} s`);
    printRow(`\`${script.replace(/^\w+\//, "")}\``, ...times, `${ratio.toFixed(1)}×`);
  }
  printRow("Geometric mean", "", "", "", `${Math.exp(logarithms / SCRIPTS.length).toFixed(1)}×`);
}

/** Each build is a folder with PyPTO's `passes_dump`. */
export async function verifyBuilds(): Promise<void> {
  if (!options.build || !isWanted("`verify` of a model")) return;
  printHeading("Build", "`verify`", "One `run`", "Ratio");
  for (const build of options.build) {
    const run = ["run", join(build, "passes_dump/00_frontend.py"), "--inputs", join(build, "call_arguments")];
    const all = await medianOf(3, () => measure([TILESCOPE, "verify", build]));
    const one = await medianOf(3, () => measure([TILESCOPE, ...run]));
    const times = [all, one].map(({ seconds }) => `${seconds.toPrecision(2)} s`);
    printRow(`\`${build.split("/").at(-1) ?? ""}\``, ...times, `${(all.seconds / one.seconds).toFixed(1)}×`);
  }
}
