// The benchmark's options, and the rows that it prints.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT, TILESCOPE } from "../drive";
import { type Cost, measure, medianOf } from "./measure";

export const { values: options } = parseArgs({
  options: {
    simpler: { type: "string" },
    perfetto: { type: "string" },
    pypto: { type: "string" },
    tritonparse: { type: "string" },
    tracelens: { type: "string" },
    numpy: { type: "string" },
    torch: { type: "string" },
    models: { type: "string" },
    build: { type: "string", multiple: true },
    deeploy: { type: "string" },
    viewer: { type: "string" },
    dump: { type: "string" },
    inputs: { type: "string", default: join(ROOT, "target/bench") },
    only: { type: "string", default: "" },
  },
});
export const REPEATS = 5;

export type Peer = [name: string, run: () => Cost];

function filesOf(path: string): string[] {
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesOf(join(path, name))) : [path];
}

export function jsonLoad(path: string): Peer {
  const script = "import json, sys; kept = [json.load(open(name)) for name in sys.argv[1:]]";
  return ["baseline: Python's `json.load`", () => measure(["python3", "-c", script, ...filesOf(path)])];
}

export const printRow = (...cells: string[]): void => console.log(`| ${cells.join(" | ")} |`);
export const written = ({ seconds, megabytes }: Cost): string =>
  `${seconds.toPrecision(3)} s, ${megabytes.toFixed(0)} MB`;
export function sizeOf(path: string): string {
  const bytes = filesOf(path).reduce((sum, file) => sum + statSync(file).size, 0);
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(0)} kB` : `${(bytes / 1e6).toFixed(0)} MB`;
}
export const isWanted = (title: string): boolean => new RegExp(options.only).test(title);
export const command =
  (name: string) =>
  (path: string): Cost =>
    measure([TILESCOPE, name, path, "--json"]);

export function printHeading(...cells: string[]): void {
  console.log();
  printRow(...cells);
  printRow(...cells.map(() => "---"));
}

export async function race(
  title: string,
  find: () => string,
  ours: (path: string) => Cost | Promise<Cost>,
  peerOn: (path: string) => Peer,
): Promise<void> {
  if (!isWanted(title)) return;
  const path = find();
  const [name, runPeer] = peerOn(path);
  const [own, peer] = [await medianOf(REPEATS, () => ours(path)), runPeer()];
  const memory = peer.megabytes / own.megabytes;
  const share = memory >= 1 ? `1/${memory.toFixed(1)} of the memory` : `${(1 / memory).toFixed(1)}× the memory`;
  const speed = Number((peer.seconds / own.seconds).toPrecision(3));
  printRow(`${title} (${sizeOf(path)})`, written(own), `${name}: ${written(peer)}`, `${speed}× faster, ${share}`);
}

/** `inputAt` gives the input at 1 or 10 times its size. */
export async function grow(
  title: string,
  inputAt: (scale: number) => string,
  ours: (path: string) => Cost | Promise<Cost>,
): Promise<void> {
  if (!isWanted(`growth of ${title}`)) return;
  const [smaller, larger] = [inputAt(1), inputAt(10)];
  const [small, large] = [await medianOf(REPEATS, () => ours(smaller)), await medianOf(3, () => ours(larger))];
  printRow(
    title,
    `${sizeOf(smaller)}: ${written(small)}`,
    `${sizeOf(larger)}: ${written(large)}`,
    `${(large.seconds / small.seconds).toFixed(1)}×, ${(large.megabytes / small.megabytes).toFixed(1)}×`,
  );
}
