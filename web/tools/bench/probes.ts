// What probes add to a network, in instructions: QEMU's counter has no cache and no pipeline.

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT, TILESCOPE } from "../drive";
import { isWanted, options, printHeading, printRow } from "./report";

const EXAMPLE = join(ROOT, "examples/mlp-cycles");

/** Of the last inference. */
function instructions(network: string, ...flags: string[]): number {
  const sources = [network, join(EXAMPLE, "main.c"), `-I${EXAMPLE}`];
  const log = execFileSync(join(ROOT, "scripts/run-rv32"), [...sources, ...flags], { encoding: "utf8" });
  return Number([...log.matchAll(/Runtime: (\d+)/g)].at(-1)?.[1]);
}

export function measureProbes(): void {
  const python = options.deeploy;
  if (!python || !isWanted("probes")) return;
  mkdirSync(options.inputs, { recursive: true });
  const [network, probed] = [join(EXAMPLE, "Network.c"), resolve(options.inputs, "Network.c")];
  const plain = instructions(network);
  const row = (title: string, count: number) =>
    printRow(title, count.toLocaleString("en"), `${((count / plain - 1) * 100).toFixed(2)}%`);
  const instrumented = (...args: string[]) => (
    execFileSync(TILESCOPE, ["instrument", network, "--out", probed, ...args]),
    probed
  );

  printHeading("Probes on the example's network", "Instructions", "Added");
  row("None", plain);
  row("`--report manual`", instructions(instrumented("--report", "manual"), "-DREPORT_HERE"));
  row("The default, with its printing", instructions(instrumented()));
  row("`--style deeploy`, with its printing", instructions(instrumented("--style", "deeploy")));
  execFileSync(python, ["-B", join(ROOT, "python/tests/probes/network.py"), probed, "--profiled"], { stdio: "ignore" });
  row("Deeploy's own", instructions(probed, "-Wno-format"));
}
