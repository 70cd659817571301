// `tilescope mcp`, through the protocol's own client.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, SYNTH, TILESCOPE } from "../tools/drive";
import { scratchFolder } from "./scratch";

const EXAMPLES = join(ROOT, "examples");

async function connect(...args: string[]) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: TILESCOPE, args: ["mcp", ...args] }));
  onTestFinished(() => client.close());
  const call = async (name: string, given: Record<string, unknown> = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: given });
    return { text: (content as { text: string }[])[0]?.text ?? "", isError };
  };
  // Once it has listed the tools, the client holds each structured result to its tool's schema.
  await client.listTools();
  const data = async (name: string, given: Record<string, unknown> = {}) =>
    JSON.parse(JSON.stringify((await client.callTool({ name, arguments: given })).structuredContent));
  return { client, call, data };
}

test("every tool answers briefly, and changes no file", async () => {
  const folder = scratchFolder(EXAMPLES);
  cpSync(join(ROOT, "crates/cli/tests/recorded/device"), folder, { recursive: true });
  cpSync(join(ROOT, "crates/cli/tests/recorded/gpu"), join(folder, "gpu"), { recursive: true });
  const stamps = () =>
    readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, String(name))).mtimeMs]);
  const [before, { client, call }] = [stamps(), await connect(folder)];
  const calls: Record<string, [Record<string, unknown>, RegExp]> = {
    summary: [{}, /^Found /],
    functions: [{ run: "decode", sort: "count", filter: "gate", by_core_kind: true }, /gate_proj.* 96 /],
    gpu: [{ path: "gpu", top: 3 }, /0 \(straggler\)/],
    workers: [{}, /^Worker /m],
    deps: [{ run: "decode", edges: "omitted", top: 2 }, /edges/],
    critical_path: [{ path: "decode", scale: ["attention=0.5", "gate_proj=2"], gap: 0.5 }, /attention/],
    scheduling: [{ run: "decode" }, /chain/i],
    passes: [{ build: "feed-forward", diff: "MemoryReuse", function: "rms_norm" }, /^\W*\d*\s*\+.*MemRef/m],
    memory: [{ build: "feed-forward", function: "rms_norm" }, /unit__tile/],
    check: [{ kernel: "feed-forward/kernel.py" }, /no (errors|mistakes|findings)/i],
    verify: [{ path: "feed-forward", function: "rms_norm" }, /rms_norm/],
    dump: [{ path: "wrong-task", task: "r0t2" }, /softmax r0t2/],
    diagnose: [{ path: "hang.log" }, /SCHEDULER_TIMEOUT/],
    rings: [{ path: "feed-forward" }, /RunConfig/],
    pipes: [{ path: "counted" }, /gather.*mte2/],
    kernels: [{ build: "triton-sm90" }, /Launches/],
    cycles: [{ log: "mlp-cycles/mlp.log" }, /MatMul/],
    compare: [{ before: "decode", after: "decode-tuned" }, /faster/],
  };
  const { tools } = await client.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations?.readOnlyHint])).toEqual(
    Object.keys(calls).map((name) => [name, true]),
  );
  for (const { name, inputSchema } of tools) {
    const [given = {}, expected = /./] = calls[name] ?? [];
    expect(Object.keys(inputSchema.properties ?? {})).toEqual(expect.arrayContaining(Object.keys(given)));
    const { text, isError } = await call(name, given);
    expect({ name, isError, text }).toEqual({ name, isError: false, text: expect.stringMatching(expected) });
    expect(text.length).toBeLessThan(8100);
  }
  expect(stamps()).toEqual(before);
  expect(tools.find(({ name }) => name === "functions")?.inputSchema.properties).toMatchObject({
    sort: { enum: expect.arrayContaining(["p95"]) },
    top: { type: "integer" },
    reverse: { type: "boolean" },
  });
}, 300_000);

test("a long answer comes in pages that make up the whole", async () => {
  const { call } = await connect(join(EXAMPLES, "decode"));
  const ask = (page: number) => call("deps", { edges: "full", top: 200, page });
  const count = Number(/\[Page 1 of (\d+)/.exec((await ask(1)).text)?.[1]);
  expect(count).toBeGreaterThan(1);
  let whole = "";
  for (let page = 1; page <= count; page++) whole += (await ask(page)).text.replace(/\[Page .*$/, "");
  expect(whole).toBe(
    execFileSync(TILESCOPE, ["deps", join(EXAMPLES, "decode"), "--edges=full", "--top=200"]).toString(),
  );
  expect(await ask(count + 1)).toEqual({ isError: true, text: `the last page is ${count}` });
});

test("a structured result has the command's own numbers, and counts what its lists lack", async () => {
  const folder = join(EXAMPLES, "decode");
  const { data } = await connect(folder);
  const whole = JSON.parse(
    execFileSync(TILESCOPE, ["deps", folder, "--edges=full", "--json"], { maxBuffer: 1e9 }).toString(),
  );
  const short = await data("deps", { edges: "full", top: 100_000 });
  const [rows, allRows] = [short, whole].map(({ runs }) => runs[0].listed.edges);
  expect(short.runs[0].edges).toBe(whole.runs[0].edges);
  expect(rows.length).toBeGreaterThan(3);
  expect(rows.length + short.left_out["runs.listed.edges"]).toBe(allRows.length);
  expect(allRows.slice(0, rows.length)).toMatchObject(rows);
  expect(JSON.stringify(short).length).toBeLessThanOrEqual(64_000);

  const [usual, all] = [await data("functions"), await data("functions", { top: 100 })];
  expect(all.left_out).toBeUndefined();
  const missing = (usual.unlisted ?? 0) + (usual.left_out?.["runs.functions"] ?? 0);
  expect(usual.runs[0].functions.length + missing).toBe(all.runs[0].functions.length);
  expect((await data("functions", { top: 2 })).unlisted).toBe(all.runs[0].functions.length - 2);
});

test("a search of a kernel's assembly gives its loads with their source lines, on one page", async () => {
  const { call, data } = await connect(join(EXAMPLES, "triton-mlp"));
  const given = { kernel: "3", show: "ptx", search: "ld.global" };
  expect((await call("passes", given)).text).not.toContain("[Page");
  const { rows } = (await data("passes", given)).text;
  const source = readFileSync(join(EXAMPLES, "triton-mlp/mlp.py"), "utf8").split("\n");
  expect(rows.length).toBeGreaterThan(0);
  for (const row of rows) {
    expect(row.text).toContain("ld.global");
    expect(source[row.source.line - 1]).toContain("tl.load");
  }
  const { after } = rows[0];
  const range = await data("passes", { kernel: "3", show: "ptx", lines: `${after}-${after + 2}` });
  expect(range.text.rows.map((row: { after: number }) => row.after)).toEqual([after, after + 1, after + 2]);
});

test("files that have not changed are not read again", async () => {
  const folder = scratchFolder();
  const file = join(folder, "trace.json");
  const write = (name: string) => {
    writeFileSync(file, JSON.stringify([{ ph: "X", name, pid: 1, tid: 1, ts: 0, dur: 5 }]));
    utimesSync(file, 1e9, 1e9);
  };
  write("first");
  const { call } = await connect(folder);
  expect((await call("functions")).text).toContain("first");
  // With its size and its time as they were, only a second reading could show the change.
  write("other");
  expect((await call("summary")).text).toContain("first");
  utimesSync(file, 2e9, 2e9);
  expect((await call("summary")).text).toContain("other");
});

test("a wrong call is explained, and nothing outside the served folder is read", async () => {
  const [folder, outside] = [scratchFolder(join(EXAMPLES, "decode")), scratchFolder(join(EXAMPLES, "serving"))];
  symlinkSync(outside, join(folder, "link"));
  const { client, call } = await connect(folder);
  const refusal = (text: string) => ({ isError: true, text: expect.stringContaining(text) });
  for (const path of [outside, "..", "link"])
    expect(await call("summary", { path })).toEqual(refusal("is not a file or folder under"));
  expect(await call("functions", { out: "x" })).toEqual(refusal("has no argument `out`"));
  expect(await call("functions", { run: "--json" })).toEqual(refusal("no run is called `--json`"));
  expect(await call("functions", { sort: "size" })).toEqual(refusal("possible values"));
  expect(await call("compare", { before: "." })).toEqual(refusal("`after` must be a path"));
  await expect(client.callTool({ name: "capture" })).rejects.toThrow("there is no tool");
});

test("each call sees the files as they are, within the server's limits", async () => {
  const folder = scratchFolder();
  const { call } = await connect(folder, "--max-file-size", "1M");
  expect((await call("functions")).isError).toBe(true);
  execFileSync(SYNTH, ["trace", join(folder, "trace.json"), "--slices", "100"]);
  expect((await call("functions")).text).toContain("100 slices");
  execFileSync(SYNTH, ["trace", join(folder, "trace.json"), "--slices", "30000"]);
  expect((await call("functions")).text).toContain("--max-file-size");
});

test("a cancelled call gets no reply, and a broken line does not end the session", () => {
  const call = (id: number, name: string) =>
    JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name } });
  const cancel = JSON.stringify({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } });
  const input = [call(1, "verify"), cancel, "{", "[]", '{"id":2,"method":"resources/list"}', call(3, "deps"), ""].join(
    "\n",
  );
  const lines = execFileSync(TILESCOPE, ["mcp", join(EXAMPLES, "feed-forward")], { input })
    .toString()
    .trim()
    .split("\n");
  const replies = lines
    .map((line) => JSON.parse(line))
    .map(({ id, error, result }) => [id, error?.code ?? result.isError]);
  expect(replies).toEqual([
    [null, -32700],
    [null, -32600],
    [2, -32601],
    [3, false],
  ]);
});

test("a long name is shortened, and every number stays", async () => {
  const folder = scratchFolder();
  const slice = (name: string, ts: number, dur: number) => ({ ph: "X", name, pid: 1, tid: 1, ts, dur });
  const events = [slice("gemm", 0, 462), slice(`elementwise<${"é, ".repeat(400)}half>`, 500, 137)];
  writeFileSync(join(folder, "trace.json"), JSON.stringify(events));
  const { call } = await connect(folder);
  for (const tool of ["functions", "summary"]) {
    const { text } = await call(tool);
    expect(text).toMatch(/^gemm .* 462\.00/m);
    expect(text).toMatch(/^elementwise<.*….*half> .* 137\.00/m);
    expect(Math.max(...text.split("\n").map((line) => Buffer.byteLength(line)))).toBeLessThanOrEqual(600);
  }
});

test("a batch gets one reply, with an answer to each of its requests", () => {
  const notification = { jsonrpc: "2.0", method: "notifications/initialized" };
  const batch = [
    { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "deps" } },
    notification,
    { jsonrpc: "2.0", id: 2, method: "ping" },
    { jsonrpc: "2.0", id: 3, method: "resources/list" },
  ];
  const input = `${JSON.stringify([notification])}\n${JSON.stringify(batch)}\n`;
  const output = execFileSync(TILESCOPE, ["mcp", join(EXAMPLES, "decode")], { input }).toString();
  const replies = JSON.parse(output) as { id: number }[];
  expect(replies.sort((a, b) => a.id - b.id)).toMatchObject([
    { id: 1, result: { isError: false } },
    { id: 2, result: {} },
    { id: 3, error: { code: -32601 } },
  ]);
});
