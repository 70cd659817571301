import { batch, type Signal, signal } from "@preact/signals";
import type {
  Baseline,
  EdgeMode,
  Highlight,
  KernelRef,
  Layer,
  Platform,
  Scale,
  Scope,
  SliceRef,
  SourcePlace,
  Space,
  StageSide,
  TaskId,
  TensorRef,
} from "../host/types";

export type Span = [start: number, end: number];
/** Of a tensor. */
export type Part = [rows: Span, columns: Span];

const LABEL_MODES = ["function", "task", "both", "none"] as const;
export type LabelMode = (typeof LABEL_MODES)[number];

export const VIEWS = [
  "timeline",
  "graph",
  "ranks",
  "kernels",
  "passes",
  "source",
  "memory",
  "tensor",
  "compare",
] as const;
export const STAGE_FILTERS = ["all", "changed", "unchanged"] as const;
export const ADDRESS_SCALES = ["even", "used", "capacity"] as const;
export const PLATFORMS = ["a2a3", "a5"] as const;
export const EDGE_MODES = ["full", "reduced", "omitted", "reduced-df", "omitted-df"] as const;

/** A depth that reaches every task. */
export const ALL_STEPS = 1_000_000;

export interface TaskRef {
  run: string;
  id: TaskId;
}

export interface TimeRange {
  span: Span;
  /** Positions in the layout's order; null for all cores or threads. */
  lanes: number[] | null;
}

/** All that a link must hold to show the same thing. Times are nanoseconds from the timeline's left end. */
export interface ViewState {
  view: (typeof VIEWS)[number];
  board: string | null;
  /** Whose tables are shown, when the board has several runs. */
  run: string | null;
  panel: string | null;
  /** Null for the whole timeline. */
  window: Span | null;
  slice: SliceRef | null;
  /** Selected without one of its slices, as in the graph. */
  task: TaskRef | null;
  highlight: Highlight | null;
  finding: number | null;
  range: TimeRange | null;
  search: string;
  markers: number[];
  pinned: string[];
  /** Groups and lanes that the user has folded or unfolded. */
  toggled: string[];
  labels: LabelMode;
  setup: boolean;
  squeezed: boolean;
  /** How many steps of dependencies are drawn or lit around a task. */
  depth: number;
  /** Null lets the graph's size decide, here and for allocations. */
  scope: Scope | null;
  focus: TaskId | null;
  edges: EdgeMode;
  allocations: boolean | null;
  downward: boolean;
  /** The shortest gap that is listed, in µs. */
  gap: number;
  scales: Scale[];
  before: string | null;
  after: string | null;
  /** Null lets what was opened decide. */
  comparesBuilds: boolean | null;
  /** Null stands for the run's build, the kernel that failed or the first, and the first stage with a change. */
  build: string | null;
  compilation: number | null;
  stage: number | null;
  /** A stage of another kernel stands for whichever of its stages matches the one that is shown. */
  baseline: Baseline | null;
  fn: string | null;
  /** The selected lines of the stage's input or output. */
  lines: number[];
  side: StageSide;
  source: SourcePlace | null;
  find: string;
  stages: (typeof STAGE_FILTERS)[number];
  /** Whether renumbered temporaries count as a change. */
  renumbering: boolean;
  split: boolean;
  wrap: boolean;
  foldTypes: boolean;
  /** The snapshot, space and platform of the memory map. */
  mapStage: number | null;
  space: Space | null;
  platform: Platform | null;
  /** Which of the tiles that the selected line defines. */
  tile: string | null;
  addresses: (typeof ADDRESS_SCALES)[number];
  /** The stages beside the source. */
  panes: number[] | null;
  /** Whether inlined code belongs to its own line, and not to the calls that brought it. */
  innermost: boolean;
  launch: number | null;
  /** Conditions on the launches that are listed. */
  where: string;
  /** Two kernels to compare, in place of whole builds. */
  pair: KernelRef[] | null;
  /** Null stands for the first that is wrong, its error if it has one, and all of it. */
  tensor: TensorRef | null;
  layer: Layer | null;
  part: Part | null;
}

type Check = (value: unknown) => boolean;
const isString: Check = (value) => typeof value === "string";
const isBoolean: Check = (value) => typeof value === "boolean";
const oneOf =
  (values: readonly string[]): Check =>
  (value) =>
    values.includes(value as string);
const isIndex: Check = (value) => Number.isInteger(value) && (value as number) >= 0;
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const optional =
  (check: Check): Check =>
  (value) =>
    value == null || check(value);
const isSpan: Check = (value) =>
  listOf(Number.isFinite)(value) && (value as Span).length === 2 && (value as Span)[0] <= (value as Span)[1];
const shaped =
  (fields: Record<string, Check>): Check =>
  (value) =>
    value instanceof Object &&
    Object.entries(fields).every(([key, check]) => check((value as Record<string, unknown>)[key]));

const isStage = shaped({ build: isString, compilation: isIndex, stage: isIndex });

const TENSOR_SHAPES = [
  shaped({ of: oneOf(["task"]), run: isString, task: isString, argument: isIndex, stage: oneOf(["before", "after"]) }),
  shaped({ of: oneOf(["pass"]), build: isString, compilation: isIndex, function: optional(isString) }),
  shaped({ of: oneOf(["launch"]), before: isString, after: isString }),
  shaped({ of: oneOf(["output"]), name: isString }),
];
const isPart: Check = (value) =>
  listOf((span) => isSpan(span) && listOf(isIndex)(span))(value) && (value as Part).length === 2;

/** Each field's default, and what a link may set it to. */
const FIELDS: { [Key in keyof ViewState]: [ViewState[Key], Check] } = {
  view: ["timeline", oneOf(VIEWS)],
  board: [null, isString],
  run: [null, isString],
  panel: [null, isString],
  window: [null, isSpan],
  slice: [null, shaped({ run: isString, track: isIndex, index: isIndex })],
  highlight: [null, shaped({ functions: optional(listOf(isString)), tasks: optional(listOf(isString)) })],
  task: [null, shaped({ run: isString, id: isString })],
  finding: [null, isIndex],
  range: [null, shaped({ span: isSpan, lanes: optional(listOf(isIndex)) })],
  search: ["", isString],
  markers: [[], listOf(Number.isFinite)],
  pinned: [[], listOf(isString)],
  toggled: [[], listOf(isString)],
  labels: ["function", oneOf(LABEL_MODES)],
  setup: [true, isBoolean],
  squeezed: [false, isBoolean],
  depth: [1, isIndex],
  scope: [null, oneOf(["functions", "tasks", "around"])],
  focus: [null, isString],
  edges: ["full", oneOf(EDGE_MODES)],
  allocations: [null, isBoolean],
  downward: [false, isBoolean],
  gap: [1, Number.isFinite],
  scales: [[], listOf(shaped({ function: isString, factor: Number.isFinite }))],
  before: [null, isString],
  after: [null, isString],
  comparesBuilds: [null, isBoolean],
  build: [null, isString],
  compilation: [null, isIndex],
  stage: [null, isIndex],
  baseline: [null, (value) => oneOf(["nothing", "input", "previous"])(value) || isStage(value)],
  fn: [null, isString],
  lines: [[], listOf(isIndex)],
  side: ["output", oneOf(["input", "output"])],
  source: [null, shaped({ file: isString, line: isIndex })],
  find: ["", isString],
  stages: ["all", oneOf(STAGE_FILTERS)],
  renumbering: [true, isBoolean],
  split: [true, isBoolean],
  wrap: [true, isBoolean],
  foldTypes: [true, isBoolean],
  mapStage: [null, isIndex],
  space: [null, isString],
  platform: [null, oneOf(PLATFORMS)],
  tile: [null, isString],
  addresses: ["even", oneOf(ADDRESS_SCALES)],
  panes: [null, listOf(isIndex)],
  innermost: [false, isBoolean],
  launch: [null, isIndex],
  where: ["", isString],
  pair: [null, listOf(shaped({ build: isString, compilation: isIndex }))],
  tensor: [null, (value) => TENSOR_SHAPES.some((check) => check(value))],
  layer: [null, oneOf(["values", "expected", "error"])],
  part: [null, isPart],
};

export const KEYS = Object.keys(FIELDS) as (keyof ViewState)[];
export const DEFAULTS = Object.fromEntries(KEYS.map((key) => [key, FIELDS[key][0]])) as unknown as ViewState;

/** A signal for each field, so that a pan does not redraw a table. */
export type ViewSignals = { readonly [Key in keyof ViewState]: Signal<ViewState[Key]> };

export function createViewState(): ViewSignals {
  return Object.fromEntries(KEYS.map((key) => [key, signal(DEFAULTS[key])])) as unknown as ViewSignals;
}

export function update(state: ViewSignals, changes: Partial<ViewState>): void {
  batch(() => {
    for (const key of KEYS.filter((key) => key in changes)) {
      const field: Signal<unknown> = state[key];
      if (JSON.stringify(field.peek()) !== JSON.stringify(changes[key])) field.value = changes[key];
    }
  });
}

/** Only what differs from the defaults, as `key=value` with JSON for all but text. */
export function serialise(state: ViewSignals): string {
  const changed = KEYS.filter((key) => JSON.stringify(state[key].value) !== JSON.stringify(DEFAULTS[key]));
  const text = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  return new URLSearchParams(changed.map((key) => [key, text(state[key].value)])).toString();
}

/** A field that is missing or makes no sense gets its default. */
export function deserialise(text: string): ViewState {
  const given = new URLSearchParams(text);
  const read = (key: keyof ViewState): unknown => {
    const [fallback, isValid] = FIELDS[key];
    const raw = given.get(key);
    if (raw === null) return fallback;
    try {
      const value: unknown = isValid(raw) ? raw : JSON.parse(raw);
      return isValid(value) ? value : fallback;
    } catch {
      return fallback;
    }
  };
  return Object.fromEntries(KEYS.map((key) => [key, read(key)])) as unknown as ViewState;
}
