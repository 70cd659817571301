// Generated from the Rust types by crates/workspace/tests/typescript.rs. Do not edit.

export type Alignment = { "state": "one_clock" } | { "state": "aligned", note: string, } | { "state": "unaligned", note: string, };

export type Answer = { "kind": "catalog", "value": Catalog } | { "kind": "findings", "value": Array<Finding> } | { "kind": "overview", "value": Overview } | { "kind": "functions", "value": Functions } | { "kind": "workers", "value": Workers } | { "kind": "layout", "value": Layout } | { "kind": "tile", "value": Tile } | { "kind": "slice", "value": SliceDetails } | { "kind": "hover", "value": SliceDetails } | { "kind": "lit_tile", "value": Tile } | { "kind": "search", "value": SearchHit } | { "kind": "range", "value": RangeStatistics };

export type Arrow = { from_row: number, from_ns: number, to_row: number, to_ns: number, };

/**
 * A file that was found.
 */
export type Artifact = { kind: ArtifactKind, path: string, bytes: number,
/**
 * False for one that was unreadable or passed over, such as a merged trace beside its records.
 */
used: boolean, };

export type ArtifactKind = "swimlane-records" | "merged-trace" | "serving-trace" | "chrome-trace" | "deps" | "name-map" | "pmu" | "host-phases" | "host-log" | "dispatch-program" | "dispatch-identity";

export type BoardInfo = { id: string, runs: Array<string>, };

/**
 * What is open, without any analysis.
 */
export type Catalog = { artifacts: Array<Artifact>, entries: Array<EntryInfo>,
/**
 * Those of several ranks come first.
 */
boards: Array<BoardInfo>, };

/**
 * What kind of thing was found. The spellings are public, and `docs/findings.md` explains each.
 */
export type Code = "unreadable-file" | "cut-off" | "text-around-data" | "repaired-records" | "invalid-records" | "unknown-records" | "duplicate-records" | "dropped-records" | "no-slices" | "no-scheduler-row" | "overlapping-slices" | "unfinished-slices" | "missing-deps" | "missing-names" | "several-name-maps" | "several-files" | "deps-mismatch" | "pmu-mismatch" | "unaligned-clocks" | "recorded-path" | "uneven-vector-halves" | "straggler-rank";

export type CoreKindRow = { kind: string, count: number, total_us: number, min_us: number, max_us: number, mean_us: number,
/**
 * Percentiles are by nearest rank, so each is a duration that occurred.
 */
p50_us: number, p95_us: number, };

export type CounterMean = { name: string, mean: number, };

export type Engine = "AIC" | "AIV";

export type EngineUse = { engine: Engine,
/**
 * On the chip, where the file says; else those that ran a slice.
 */
cores: number, cores_used: number, busy_us: number,
/**
 * Busy time over `cores` times the makespan.
 */
busy: number, };

export type EntryInfo = { name: string,
/**
 * `None` for a task graph without timing.
 */
kind: SubjectKind | null, provenance: Provenance, file: string, graph_tasks: number | null, };

/**
 * What to light on a timeline to see a finding.
 */
export type Evidence = { functions: Array<string>, tasks: Array<TaskId>,
/**
 * Start and end, in µs from the run's first slice.
 */
window_us: [number, number] | null, };

export type Field = { name: string, value: FieldValue, };

export type FieldValue = { "text": string } | { "duration_us": number } | { "time_ns": number };

/**
 * Something that the user should know: a fault in the input, or a reason why the run is slow.
 */
export type Finding = { severity: Severity, code: Code, message: string, location: Location | null,
/**
 * The run that it is about.
 */
run: string | null,
/**
 * How many records, slices or tasks it covers.
 */
count: number | null,
/**
 * The time that mending it could save, at most.
 */
at_stake_us: number | null, remedy: string | null, evidence: Evidence | null, };

/**
 * A function's number within one program. It means nothing in another run.
 */
export type FunctionId = number;

export type FunctionRow = { name: string | null, id: FunctionId | null,
/**
 * The name, or a stand-in for it.
 */
label: string, hue: Hue,
/**
 * Of all the functions' time; in a trace, of self time.
 */
share: number,
/**
 * In a trace, the total less the time in nested slices.
 */
self_us: number | null, total_with_setup_us: number | null, mean_setup_us: number | null,
/**
 * From dispatch to start.
 */
mean_head_us: number | null,
/**
 * From end to finish.
 */
mean_tail_us: number | null,
/**
 * From dispatch to finish.
 */
mean_latency_us: number | null, by_core_kind: Array<CoreKindRow>, pmu: PmuMeans | null, histogram: Histogram, shortest: SliceRef, longest: SliceRef, count: number, total_us: number, min_us: number, max_us: number, mean_us: number,
/**
 * Percentiles are by nearest rank, so each is a duration that occurred.
 */
p50_us: number, p95_us: number, };

export type FunctionTable = { name: string, kind: SubjectKind, provenance: Provenance, slices: number,
/**
 * Cores that ran a slice; in a trace, threads.
 */
cores: number,
/**
 * From the first start to the last end, without setup.
 */
makespan_us: number | null,
/**
 * By total time, greatest first.
 */
functions: Array<FunctionRow>, };

export type Functions = { runs: Array<FunctionTable>, };

export type GroupLayout = { run: string, name: string, detail: string | null, starts_folded: boolean, lanes: Array<LaneLayout>, };

/**
 * A slice is lit if it meets every condition that is given.
 */
export type Highlight = { run?: string,
/**
 * The name of a group of lanes, such as a serving worker.
 */
group?: string, functions?: Array<string>, tasks?: Array<TaskId>,
/**
 * Words, each of which must match the slice's name or its task.
 */
search?: string, };

/**
 * Counts in bins that run from the shortest duration to the longest.
 */
export type Histogram = {
/**
 * Whether the bins are equal in ratio, not in length.
 */
logarithmic: boolean, counts: Array<number>, };

/**
 * An index into the page's colours.
 */
export type Hue = number;

export type LaneLayout = { name: string, detail: string | null,
/**
 * For a reference to one of its slices. A counter has none.
 */
track: number | null, first_row: number, rows: number,
/**
 * A counter's least and greatest value, with zero among them.
 */
scale: [number, number] | null, };

export type Layout = { duration_ns: number, alignment: Alignment, parts: Array<PartLayout>, groups: Array<GroupLayout>, minimap: Array<UseSeries>, };

/**
 * A flow between the slice and another.
 */
export type Link = { name: string, is_incoming: boolean, other: SliceRef, other_name: string, arrow: Arrow, };

export type Location = { file: string, line: number | null, };

export type Message = { "type": "answer", id: number, answer: Answer, } | { "type": "done", id: number, } | { "type": "cancelled", id: number, } | { "type": "unavailable", id: number, reason: string, } | { "type": "error", id: number | null, reason: string, } | { "type": "progress", progress: Progress, } | { "type": "changed", files: Array<string>, } | { "type": "loaded" };

export type Overview = { name: string, kind: SubjectKind, provenance: Provenance, format: string, level: number | null, program: string | null, epoch: string | null, clock_hz: number | null, slices: number, cores: number, makespan_us: number | null, core_use: Array<EngineUse>, schedulers: Array<SchedulerLoad>, function_count: number, top_functions: Array<TopFunction>, };

export type PartLayout = { run: string, provenance: Provenance,
/**
 * Times in findings and reports count from here.
 */
first_slice_ns: number, has_tasks: boolean, has_setup: boolean, };

/**
 * Where a slice is drawn.
 */
export type Placed = { slice: SliceRef, row: number, start_ns: number, end_ns: number, };

export type PmuMeans = {
/**
 * The slices that have counters.
 */
slices: number, counters: Array<CounterMean>, };

export type Progress = { done_bytes: number, total_bytes: number, };

/**
 * Where times came from. Anything but `Recorded` is labelled wherever it shows.
 */
export type Provenance = "recorded" | "simulated" | "synthetic";

export type Query = { "kind": "catalog", } | { "kind": "findings", } | { "kind": "overview", run: string, } | { "kind": "functions", run: string, } | { "kind": "workers", run: string, } | { "kind": "layout", board: string, } | { "kind": "tile", board: string, key: TileKey, } | { "kind": "slice", board: string, slice: SliceRef, } | { "kind": "hover", board: string, slice: SliceRef, } | { "kind": "lit_tile", board: string, key: TileKey, highlight: Highlight, } | { "kind": "search", board: string, highlight: Highlight, position: number, } | { "kind": "range", board: string, start_ns: number, end_ns: number, lanes: Array<number> | null, };

export type RangeRow = { run: string, group: string, name: string, hue: Hue,
/**
 * Slices that touch the range.
 */
count: number,
/**
 * Their time inside it.
 */
inside_us: number,
/**
 * Their mean whole duration.
 */
mean_us: number,
/**
 * Of the time inside the range in the same group of lanes.
 */
share: number, };

export type RangeStatistics = { slices: number, lanes: number, usage: Array<ResourceUse>,
/**
 * By time inside the range, greatest first.
 */
rows: Array<RangeRow>, rows_left_out: number, };

export type Request = { "type": "query", id: number, query: Query, } | { "type": "cancel", id: number, } | { "type": "reload", id: number, };

export type ResourceUse = { name: string, busy: number, };

export type SchedulerLoad = { id: number, records: number,
/**
 * Slices on the cores that it feeds, where the file says which those are.
 */
slices: number | null, };

export type SearchHit = { total: number,
/**
 * From 0, in order of time.
 */
position: number, hit: Placed | null, };

export type Section = { title: string, fields: Array<Field>, };

export type Severity = "error" | "warning" | "note";

export type SliceDetails = { placed: Placed, name: string, hue: Hue, lane: string,
/**
 * `None` for a slice that never ended.
 */
duration_us: number | null, task: TaskBounds | null, sections: Array<Section>, links: Array<Link>, previous: SliceRef | null, next: SliceRef | null, };

/**
 * One slice, on whichever timeline it is shown.
 */
export type SliceRef = { run: string,
/**
 * [`SliceRef::WORKER_VIEW`], [`SliceRef::SCHEDULER_VIEW`], or a number from [`Subject::numbered_tracks`].
 */
track: number, index: number, };

export type SubjectKind = "run" | "serving" | "trace";

export type TaskBounds = { id: TaskId, label: string, slices: number,
/**
 * From its first start to its last end, over all its blocks. `None` if it never ran on a core.
 */
bounds_ns: [number, number] | null, };

/**
 * A task's id within one capture. It is a string in JSON, because a double would merge distinct ids above 2^53.
 */
export type TaskId = string;

export type Tile = { rows: Array<TileRow>,
/**
 * A name and a task, either of which may be empty.
 */
captions: Array<[string, string]>, };

export type TileKey = {
/**
 * The first row, over 16.
 */
band: number,
/**
 * A bucket is 2^level nanoseconds wide.
 */
level: number,
/**
 * The start, over the width of a tile.
 */
column: number, };

export type TileRow = string | Array<number | null>;

export type TopFunction = { name: string | null, label: string, hue: Hue, count: number, total_us: number, mean_us: number, share: number, };

/**
 * How busy some lanes are over the whole timeline, in percent.
 */
export type UseSeries = { name: string, percent: Array<number>, };

export type WorkerRow = {
/**
 * The worker's process.
 */
name: string, task: string,
/**
 * The trace that it is from.
 */
run: string, provenance: Provenance, hue: Hue, histogram: Histogram, shortest: SliceRef, longest: SliceRef, count: number, total_us: number, min_us: number, max_us: number, mean_us: number,
/**
 * Percentiles are by nearest rank, so each is a duration that occurred.
 */
p50_us: number, p95_us: number, };

export type Workers = { workers: Array<WorkerRow>, };
