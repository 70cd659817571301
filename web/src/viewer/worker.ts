// Runs `crates/viewer`. A request goes to its standard input, and each line of its output goes to the page.

import { ConsoleStdout, File, OpenFile, WASI } from "@bjorn3/browser_wasi_shim";
import { RootFolder } from "./file-system";
import type { FromWorker, ToWorker } from "./messages";

interface Exports extends WebAssembly.Exports {
  memory: WebAssembly.Memory;
  tilescope_open: () => void;
  tilescope_reply: () => void;
}

const post = (message: FromWorker) => postMessage(message);

let firstComplaint: string | undefined;
const root = new RootFolder();
const input = new OpenFile(new File([]));
const output = ConsoleStdout.lineBuffered((line) => post({ line }));
// A panic prints its place and its cause here, and so does an allocation that fails.
const errors = ConsoleStdout.lineBuffered((line) => (firstComplaint ??= line || undefined));
const system = new WASI([], [], [input, output, errors, root], { debug: false });

async function instantiate(module: WebAssembly.Module): Promise<Exports> {
  const calls: WebAssembly.ModuleImports = {};
  // JavaScript gets an address past 2 GiB as a negative number, which the shim does not expect.
  const unsigned = (value: unknown) => (typeof value === "number" ? value >>> 0 : value);
  for (const [name, call] of Object.entries(system.wasiImport)) {
    calls[name] = (...values: unknown[]) => call(...values.map(unsigned));
  }
  const exports = (await WebAssembly.instantiate(module, { wasi_snapshot_preview1: calls })).exports as Exports;
  system.initialize({ exports });
  return exports;
}

let instance: Promise<Exports> | undefined;

async function answer({ module, message }: ToWorker): Promise<void> {
  const engine = await (instance ??= instantiate(module));
  input.file = new File(new TextEncoder().encode(JSON.stringify({ ...message, files: undefined })));
  input.file_pos = 0n;
  if (message.type !== "open") return engine.tilescope_reply();
  for (const { path, file } of message.files) root.add(`${message.folder}/${path}`, file);
  engine.tilescope_open();
}

onmessage = ({ data }: MessageEvent<ToWorker>) => {
  answer(data).catch((error) => post({ crash: firstComplaint ?? String(error) }));
};
