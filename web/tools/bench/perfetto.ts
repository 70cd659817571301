// Loads a trace into Perfetto's own trace processor, the WebAssembly build of its UI, and totals slices by name.
//
//     perfetto.ts FOLDER_WITH_engine_bundle.js TRACE

import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";

const [folder = "", trace = ""] = process.argv.slice(2);
const SQL = `select 'slices=' || sum(n) || ';' from (
  select count(*) n, sum(dur), min(dur), max(dur), avg(dur) from slice group by name)`;
// Field and method numbers of TraceProcessorRpc, in Perfetto's trace_processor.proto.
const FIELD = { message: 1, sequence: 1, request: 2, traceData: 101, query: 103, sql: 1 };
const METHOD = { append: 1, finalize: 2, query: 3 };

interface Port {
  onmessage?: (event: { data: unknown }) => void;
  postMessage?: (reply: Uint8Array) => void;
}

/** The bundle is a web worker, so it gets the little of a worker's world that it uses. */
async function startEngine(onReply: (reply: Uint8Array) => void): Promise<Port> {
  const read = (name: string) => readFileSync(join(folder, name));
  class Request {
    response?: Buffer;
    open = (_: string, name: string) => (this.response = read(name));
    send = () => undefined;
  }
  const self: Port & { location: object } = { location: { href: "http://127.0.0.1/" } };
  const fetch = (name: string) =>
    Promise.resolve(new Response(read(name), { headers: { "content-type": "application/wasm" } }));
  const world = { self, fetch, XMLHttpRequest: Request, WorkerGlobalScope: Object, process: undefined };
  compileFunction(read("engine_bundle.js").toString(), Object.keys(world)).call(null, ...Object.values(world));
  await new Promise((resolve) => setTimeout(resolve, 50));
  const port: Port = { postMessage: onReply };
  self.onmessage?.({ data: port });
  return port;
}

const varint = (number: number): number[] =>
  number < 128 ? [number] : [(number & 127) | 128, ...varint(number >>> 7)];
const numberField = (field: number, value: number) => Buffer.from([...varint(field << 3), ...varint(value)]);
const bytesField = (field: number, bytes: Buffer) =>
  Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(bytes.length)]), bytes]);

let replies = "";
const port = await startEngine((reply) => (replies += Buffer.from(reply).toString("latin1")));
let sequence = 0;
function call(method: number, ...fields: Buffer[]): void {
  const message = Buffer.concat([
    numberField(FIELD.sequence, sequence++),
    numberField(FIELD.request, method),
    ...fields,
  ]);
  port.onmessage?.({ data: bytesField(FIELD.message, message) });
}
for await (const chunk of createReadStream(trace, { highWaterMark: 4 << 20 }))
  call(METHOD.append, bytesField(FIELD.traceData, chunk as Buffer));
call(METHOD.finalize);
call(METHOD.query, bytesField(FIELD.query, bytesField(FIELD.sql, Buffer.from(SQL))));
console.log(/slices=(\d+);/.exec(replies)?.[1]);
