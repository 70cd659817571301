// Unpacks the answers in an exported page. `crates/formats/src/exports/recording.rs` defines the packing.

import { t } from "../words/translate";
import type { About, Query } from "./types";

const VERSION = 1;

interface Packed {
  version: number;
  about: About;
  index: string;
  values: string;
}

export class Recording {
  private constructor(
    readonly about: About,
    private readonly index: Map<string, number>,
    private readonly lines: string[],
  ) {}

  static async unpack(text: string): Promise<Recording> {
    const { version, about, index, values } = JSON.parse(text) as Packed;
    if (version !== VERSION) throw new Error(t`its answers are in version ${version} of the format, not ${VERSION}`);
    const [entries, lines] = await Promise.all([inflatedLines(index), inflatedLines(values)]);
    const pairs = entries.map((entry) => entry.split("\t")).map(([query = "", line]) => [query, Number(line)] as const);
    return new Recording(about, new Map(pairs), lines);
  }

  /** The answer, the reason why the binary had none, or nothing if it was not asked. */
  find(query: Query): { answer: unknown } | { refusal: string } | undefined {
    const line = this.index.get(canonical(query));
    if (line === undefined) return undefined;
    return line < 0 ? { refusal: this.value(-line) as string } : { answer: this.value(line) };
  }

  private value(line: number | null | undefined): unknown {
    if (!line) return undefined;
    const stored: unknown = JSON.parse(this.lines[line] ?? "null");
    if (!Array.isArray(stored)) return stored;
    let sum = 0;
    const numbers = (stored.slice(1) as (number | null)[]).map((step) => (step === null ? null : (sum += step)));
    if (stored[0] === "n") return numbers;
    const parts = numbers.map((part) => this.value(part));
    if (stored[0] === "l") return parts;
    const [keys, ...fields] = parts as [string[], ...unknown[]];
    const object = (values: unknown[]) =>
      Object.fromEntries(keys.map((key, at) => [key, values[at]] as const).filter(([, value]) => value !== undefined));
    if (stored[0] === "o") return object(fields);
    const columns = fields as unknown[][];
    return columns[0]?.map((_, row) => object(columns.map((column) => column[row])));
  }
}

async function inflatedLines(base64: string): Promise<string[]> {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\n");
}

/** The same text for equal queries: keys in order, no nulls, and no option that is off. */
function canonical(query: Query): string {
  const isRecord = (value: unknown): value is object => value instanceof Object && !Array.isArray(value);
  const known = (value: object) => Object.entries(value).filter(([, field]) => field !== null);
  const sorted = (value: object) => Object.fromEntries(known(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  const isOff = (field: unknown) => field === false || (Array.isArray(field) && field.length === 0);
  const options = Object.fromEntries(Object.entries(query).filter(([, field]) => !isOff(field)));
  return JSON.stringify(options, (_, value: unknown) => (isRecord(value) ? sorted(value) : value));
}
