import type { KernelOverview, KernelRef, SourcePlace, StageRow } from "./host/types";
import type { Noun } from "./words/translate";
import { capitalised, nounFor, t, translated } from "./words/translate";

const formats = new Map<number, Intl.NumberFormat>();

/** `1,204.50`. The same in every locale, like the command line. */
export function decimal(value: number, decimals = 0): string {
  let format = formats.get(decimals);
  format ??= new Intl.NumberFormat("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  formats.set(decimals, format);
  return format.format(value);
}

/** `0.001235` or `1.235e-7`. A text, such as `NaN`, stays as it is. */
export function significant(value: number | string, digits: number): string {
  if (typeof value === "string") return value;
  // An integer, such as an index, is wrong if it is rounded.
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(digits)));
}

export function counted(count: number, noun: Noun): string {
  return `${decimal(count)} ${nounFor(count, noun)}`;
}

/** `12 rows`, or `the first 2,000 of 2,400` for a list that is cut. */
export function rowCount(shown: number, total: number): string {
  return shown < total ? t`the first ${decimal(shown)} of ${decimal(total)}` : counted(total, "row");
}

export function percent(share: number, decimals = 0): string {
  return `${decimal(share * 100, decimals)}%`;
}

export interface Unit {
  name: string;
  nanos: number;
}

export const MICROSECONDS = { name: "µs", nanos: 1e3 };
const MILLISECONDS = { name: "ms", nanos: 1e6 };
export const SECONDS = { name: "s", nanos: 1e9 };

export function unitFor(nanos: number): Unit {
  return Math.abs(nanos) >= 1e9 ? SECONDS : Math.abs(nanos) >= 1e7 ? MILLISECONDS : MICROSECONDS;
}

/** One unit for a whole table: the largest that even the least of these times reaches. */
export function unitForAll(micros: number[]): Unit {
  const reaches = (unit: Unit) => micros.length > 0 && micros.every((value) => value * 1e3 >= unit.nanos);
  return [SECONDS, MILLISECONDS].find(reaches) ?? MICROSECONDS;
}

/** `24.36 µs`, `171.91 ms`. */
export function duration(micros: number): string {
  const unit = unitFor(micros * 1e3);
  const value = (micros * 1e3) / unit.nanos;
  return `${decimal(value, Math.abs(value) < (unit === SECONDS ? 10 : 1) && Math.round(value * 1000) % 10 !== 0 ? 3 : 2)} ${unit.name}`;
}

/** With about three significant digits: `699 µs`, `42.7 µs`. */
export function roughDuration(micros: number): string {
  const unit = unitFor(micros * 1e3);
  const value = (micros * 1e3) / unit.nanos;
  return `${decimal(value, value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit.name}`;
}

/** A place on the axis, to the nanosecond. */
export function time(nanos: number): string {
  const unit = unitFor(nanos);
  return `${decimal(nanos / unit.nanos, Math.log10(unit.nanos)).replace(/(\.\d\d\d*?)0*$/, "$1")} ${unit.name}`;
}

/** `q_proj r2t13`. */
export function taskName({ name, label }: { name: string; label: string }): string {
  return `${name} ${label}`;
}

/** Such as "2 matmul: BLOCK=64". The detail tells kernels of one name apart. */
export function kernelLabel(position: number, name: string, detail: string): string {
  return detail ? `${position + 1} ${name}: ${detail}` : `${position + 1} ${name}`;
}

export function kernelTitle({ build, compilation }: KernelRef): string {
  return t`kernel ${compilation + 1} of ${build}`;
}

/** A pass keeps the name that its compiler gave it. */
export function translatedStage({ kind, name }: StageRow): string {
  return kind === "pass" ? name : translated(name);
}

export function stageTitle(row: StageRow): string {
  return row.occurrences > 1 ? `${translatedStage(row)}#${row.occurrence}` : translatedStage(row);
}

/** `BLOCK_SIZE_M=16, …_N=32`: a setting does not repeat the start of the one before it. */
export function shortVariant(variant: string): string {
  let previous = "";
  return variant.replace(/\b(\w+)(_[^_=\s]+=)/g, (whole, start: string, rest: string) => {
    const isRepeated = start === previous;
    previous = start;
    return isRepeated ? `…${rest}` : whole;
  });
}

export function bytes(count: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, count)) / 3));
  const value = count / 1000 ** power;
  return `${decimal(value, power > 0 && value < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB"][power] ?? ""}`;
}

export function fullness({ peak_bytes, limit_bytes }: { peak_bytes: number; limit_bytes: number | null }): number {
  return limit_bytes ? peak_bytes / limit_bytes : 0;
}

export function fileName(path: string): string {
  return path.split(/[\\/]/).pop() ?? path;
}

/** `kernel.py:20`. */
export function placeName({ file, line }: SourcePlace): string {
  return `${fileName(file)}:${line}`;
}

export function folderOf(path: string): string {
  return path.slice(0, -fileName(path).length);
}

/** Starts a reason from the binary with a capital, and ends it with a full stop. */
export function sentence(text: string): string {
  return capitalised(text) + (/[.?]$/.test(text) ? "" : ".");
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

export function wrapped(position: number, total: number): number {
  return ((position % total) + total) % total;
}

/** The step between an axis's ticks: the first of 1, 2, 5, 10, 20 and so on that reaches `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export function kernelState({
  status,
  cache,
  cache_source,
}: Pick<KernelOverview, "status" | "cache" | "cache_source">): string {
  const caching = { hit: t`${cache_source ?? ""} cache hit`.trim(), miss: t`cache miss`, disabled: t`cache off` };
  return [status !== "succeeded" && translated(status), cache in caching && caching[cache as keyof typeof caching]]
    .filter(Boolean)
    .join(", ");
}
