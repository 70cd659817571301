// Generated from the Rust types by crates/cli/tests/typescript.rs. Do not edit.

/**
 * What an exported page says of itself.
 */
export type About = {
/**
 * The version of tilescope that wrote it.
 */
writer: string, link: string, embeds_source: boolean, sources: Array<string>, left_out: Array<LeftOut>, private_data: PrivacyReport,
/**
 * By kind of query, what of it the page cannot answer.
 */
needs_binary: { [key in string]: string }, };

export type Accuracy = {
/**
 * `|found - expected| / |expected|`, over the values that are finite in both. `None` if that divides by 0.
 */
relative_l2: number | null, cosine: number | null, shares_over: Array<ShareOver>, };

/**
 * Files that were opened together from the window.
 */
export type AddedFolder = {
/**
 * What a request to close or to rename it gives.
 */
id: string, name: string, };

export type Alignment = { "state": "one_clock" } | { "state": "aligned", note: string, } | { "state": "unaligned", note: string, };

export type Answer = { "kind": "catalog", "value": Catalog } | { "kind": "summary", "value": Reply<Summary> } | { "kind": "layout", "value": Layout } | { "kind": "overview", "value": Overview } | { "kind": "functions", "value": Reply<Functions> } | { "kind": "gpu", "value": Reply<GpuTimes> } | { "kind": "workers", "value": Reply<Workers> } | { "kind": "cycles", "value": Cycles } | { "kind": "deps", "value": Reply<PerRun<Deps>> } | { "kind": "critical_path", "value": Reply<PerRun<PathReport>> } | { "kind": "scheduling", "value": Reply<PerRun<Reports>> } | { "kind": "diagnose", "value": Reply<Diagnosis> } | { "kind": "calls", "value": Calls } | { "kind": "rings", "value": Reply<Rings> } | { "kind": "pipes", "value": Reply<Pipes> } | { "kind": "dump", "value": Reply<Dumps> } | { "kind": "tensor", "value": TensorPicture } | { "kind": "build", "value": BuildDetails } | { "kind": "kernels", "value": Reply<Kernels> } | { "kind": "kernel_details", "value": KernelDetails } | { "kind": "memory", "value": Reply<Memory> } | { "kind": "verify", "value": Reply<Verified> } | { "kind": "compare", "value": Reply<Comparisons> } | { "kind": "compare_builds", "value": BuildComparison } | { "kind": "compare_kernels", "value": BuildComparison } | { "kind": "compare_launches", "value": Reply<LaunchComparison> | null } | { "kind": "tile", "value": Tile } | { "kind": "lit_tile", "value": Tile } | { "kind": "slice", "value": SliceDetails } | { "kind": "hover", "value": SliceDetails } | { "kind": "search", "value": SearchHit } | { "kind": "range", "value": RangeStatistics } | { "kind": "arrows", "value": Array<Arrow> } | { "kind": "path_arrows", "value": Array<Arrow> } | { "kind": "arrows_against_time", "value": Array<Arrow> } | { "kind": "block_source", "value": BlockSource } | { "kind": "picture", "value": Picture } | { "kind": "task", "value": TaskDetails } | { "kind": "edge", "value": EdgeDetails | null } | { "kind": "find_tasks", "value": TaskMatches } | { "kind": "stages", "value": StageList } | { "kind": "text", "value": TextDiff } | { "kind": "tiles", "value": Array<NamedTile> } | { "kind": "layouts", "value": Array<LayoutPicture> } | { "kind": "source_map", "value": LineLinks } | { "kind": "source", "value": SourceFile } | { "kind": "find_text", "value": Finds } | { "kind": "history", "value": Array<LineHistory> } | { "kind": "function", "value": CompiledFunction } | { "kind": "launches", "value": LaunchPage } | { "kind": "launch", "value": LaunchDetails } | { "kind": "reproducer", "value": ReproducerScript } | { "kind": "marks", "value": Marks } | { "kind": "locate", "value": string | null };

export type Argument = { index: number, direction: string,
/**
 * `T3`, by its position in the file.
 */
tensor: string | null, data_type: string | null, shape: Array<number> | null, strides: Array<number> | null, offset: string | null, };

/**
 * It is not the declared direction: PyPTO makes many outputs `inout`, to order their writers.
 */
export type ArgumentRole = "input" | "output" | "inout";

export type Arrow = { from_row: number, from_ns: number, to_row: number, to_ns: number,
/**
 * Whether it is a dependency that the timing contradicts.
 */
is_against_time: boolean, };

export type ArrowsAgainstTimeRequest = { board: string, run: string, };

export type ArrowsRequest = { board: string, run: string, task: TaskId, depth: number, };

/**
 * A file, or a folder of dumps, that was found.
 */
export type Artifact = { kind: string, path: string, bytes: number,
/**
 * False for one that was unreadable or passed over, such as a merged trace beside its records.
 */
used: boolean, };

/**
 * A folder of files, such as a name map, that the user added to a run which was already open.
 */
export type Attachment = {
/**
 * What a request to close it gives.
 */
id: string,
/**
 * The records that it completes.
 */
run_file: string, files: Array<Artifact>, };

/**
 * What a stage's output is compared with.
 */
export type Baseline = "nothing" | "input" | "previous" | StageRef;

/**
 * The output of `PYPTO_BENCH=1`.
 */
export type Benchmark = { line: number,
/**
 * `None` if the harness could not measure it.
 */
effective_us: Rounds | null, };

export type BlockSource = { path: string, text: TextDiff,
/**
 * Of a tiled block, the line of its loop over the tiles.
 */
tile_loop: number | null, };

export type BlockSourceRequest = { run: string, label: string, };

export type Blocker = "data-wait" | "core-wait" | "front-gap";

export type BoardInfo = { id: string, runs: Array<string>, };

/**
 * How many of an AMD kernel's accesses to global memory go through buffer instructions.
 */
export type BufferOperations = {
/**
 * `all_buffer`, `partial`, `none`, or `unknown` if there is no access.
 */
status: string, buffer_load_count: number, buffer_store_count: number, buffer_atomic_count: number, global_load_count: number, global_store_count: number, global_atomic_count: number, };

export type BuildComparison = { before: string, after: string, compilations: Array<KernelComparison>, new_compilations: Array<string>, vanished_compilations: Array<string>, };

export type BuildDetails = {
/**
 * The stage of the first compilation whose file the user named.
 */
named_stage: number | null,
/**
 * The path of the script that was run, as recorded.
 */
script: string | null, environment: Array<[string, string]>, logs: Quoted<Array<LogEntry>>,
/**
 * Whether any of its kernels has something for these two views.
 */
has_memory_map: boolean, has_source_lines: boolean, name: string, path: string, producer: Compiler, is_capture: boolean, status: Status, provenance: Provenance, duration_ms: number | null, error: Failure | null, compilations: Array<KernelOverview>, };

export type BuildInfo = { name: string, producer: Compiler, path: string, has_triton: boolean, };

export type BuildMap = { build: string, compilation: number, function: string, space: Space, limit_bytes: number | null,
/**
 * The highest address in use, plus one.
 */
peak_bytes: number,
/**
 * The most bytes that hold needed data at once, with the reserved ones; and the line at which they do.
 */
peak_live_bytes: number, peak_live_line: number,
/**
 * Of the function.
 */
first_line: number, last_line: number, reserved: Array<Reserved>, buffers: Array<TileBuffer>,
/**
 * A line, and the live bytes from there on.
 */
live_bytes: Array<[number, number]>, clobbers: Array<Clobber>, };

export type BuildOverview = { name: string, path: string, producer: Compiler, is_capture: boolean, status: Status, provenance: Provenance, duration_ms: number | null, error: Failure | null, compilations: Array<KernelOverview>, };

/**
 * What to show of a build to see a finding.
 */
export type BuildPlace = { name: string,
/**
 * Positions, from 0.
 */
compilation: number, stage: number | null, function: string | null, space: Space | null,
/**
 * In the stage's text.
 */
lines: Array<number>, };

export type BuildRequest = { build: string, };

/**
 * A source file as a build saw it. The lines of sites and problems count in this text, whatever was edited since.
 */
export type BuiltFile = { build: string,
/**
 * Where it is here.
 */
path: string,
/**
 * Tells this build from a later one in the same place. It counts milliseconds.
 */
built_at: number | null,
/**
 * Empty if the file has been edited, and the build has no copy. A trace has only the lines of its kernels.
 */
lines: Array<string | null>, };

export type Cache = "hit" | "miss" | "disabled" | "not-applicable" | "unknown";

export type CallFailure = {
/**
 * The log's name, and the line of the first cause.
 */
log: string, line: number,
/**
 * The runtime's own. On a chip, Python raises another.
 */
code: number, name: string | null, cause: string, remedy: string,
/**
 * The run whose files named the tasks.
 */
run: string | null, stuck: NamedTask | null,
/**
 * Where its function is.
 */
source: SourcePlace | null,
/**
 * Those that cannot start before it ends, as far as the log or a task graph says.
 */
waiting: Array<NamedTask>,
/**
 * What was full.
 */
ring: number | null, resource: Resource | null, capacity: number | null, requested: number | null,
/**
 * What the program needs of that at least.
 */
needed: number | null, };

export type Calls = { invocations: Array<InLog<Invocation>>, benchmarks: Array<InLog<Benchmark>>, };

export type CallsRequest = { run: string, };

export type Candidate = { build: string,
/**
 * Its position, from 0.
 */
compilation: number, hash: string | null,
/**
 * The traits that were compared, besides the name.
 */
agrees_in: Array<string>, };

export type Catalog = { artifacts: Array<Artifact>, entries: Array<EntryInfo>,
/**
 * Those of several ranks come first.
 */
boards: Array<BoardInfo>, run_sets: Array<RunSet>, builds: Array<BuildInfo>, opened_sides: OpenedSides, attachments: Array<Attachment>, added: Array<AddedFolder>,
/**
 * The outputs that differ from `run --expect`.
 */
mismatches: Array<string>, };

export type CatalogRequest = Record<symbol, never>;

export type Chain = { length: number, tasks: Array<TaskName>,
/**
 * Its first start and last end.
 */
window_us: [number, number] | null,
/**
 * The time between its tasks, which merging them would save.
 */
gaps_us: number | null, };

export type Change = { before: Spread | null, after: Spread | null,
/**
 * Of the means. An absent side counts as 0.
 */
difference: number,
/**
 * Over the mean before.
 */
relative: number | null, verdict: Verdict, };

/**
 * A task was given other values than the last writer of that tensor had left.
 */
export type ChangedTensor = { writer: string, writer_function: string, reader: string, difference: Difference, id: TaskId, label: string, function: string, argument: number,
/**
 * Its name or, without a program, `argument 2`.
 */
parameter: string, };

export type CheckedDump = { name: string, level: number | null,
/**
 * The build or the file that the tasks were held to.
 */
program: string | null,
/**
 * Whether the tasks are in the order of submission. If nothing gives that order, they go by id.
 */
is_in_order: boolean, tasks: Array<CheckedTask>, first_wrong: WrongOutput | null, changed_between: Array<ChangedTensor>, first_nan: FirstNan | null, };

export type CheckedTask = { id: TaskId, label: string, function: string, verdict: Judgement,
/**
 * Why it is unchecked.
 */
reason: string | null, wrong: WrongOutput | null, arguments: Array<DumpedArgument>, };

export type ClientMessage = { "type": "query", id: number, query: Query, } | { "type": "cancel", id: number, } | { "type": "reload", id: number, } | { "type": "close", id: number, folder: string, } | { "type": "rename", id: number, folder: string, name: string, };

export type Clobber = {
/**
 * The buffer of the tile that is lost.
 */
base: string,
/**
 * The bytes that are overwritten.
 */
offset: number, size: number,
/**
 * The statement that overwrites it, and the tile that it writes.
 */
write_line: number, writer: string,
/**
 * The first statement that reads it afterwards, and its name there.
 */
read_line: number, read_as: string, };

/**
 * What kind of thing was found. The spellings are public, and `docs/reference/findings.md` explains each.
 */
export type Code = "unreadable-file" | "cut-off" | "changed-while-read" | "text-around-data" | "repaired-records" | "invalid-records" | "unknown-records" | "duplicate-records" | "dropped-records" | "no-slices" | "no-scheduler-row" | "overlapping-slices" | "unfinished-slices" | "missing-deps" | "missing-names" | "name-map-mismatch" | "several-name-maps" | "several-files" | "deps-mismatch" | "pmu-mismatch" | "unaligned-clocks" | "recorded-path" | "dependency-cycle" | "edge-against-time" | "level-too-low" | "not-analysed" | "incomplete-page" | "bound-by-cores" | "bound-by-dependencies" | "bound-by-stalls" | "last-wave" | "idle-while-ready" | "tiny-tasks" | "serial-chain" | "uneven-blocks" | "uneven-vector-halves" | "straggler-rank" | "gpu-launched-late" | "gpu-synchronised" | "gpu-waiting" | "exposed-communication" | "exposed-copies" | "dominant-kernel" | "compile-failed" | "compile-unfinished" | "missing-snapshot" | "duplicate-snapshot" | "leftover-files" | "no-passes" | "repeated-compile" | "compiler-warning" | "perf-hint" | "launch-without-hash" | "launch-without-compilation" | "refused-launch" | "missing-launches" | "many-compilations" | "register-spills" | "narrow-access" | "no-matrix-units" | "conversion-in-loop" | "collector-fault" | "missing-pypto" | "unknown-version" | "code-mismatch" | "not-recorded" | "timeline-not-saved" | "incomplete-reproducer" | "unparsed-ir" | "assumed-platform" | "memory-overflow" | "memory-clobber" | "possible-clobber" | "unchecked-memory" | "syntax-error" | "unsupported-syntax" | "undefined-name" | "escaped-name" | "unknown-operation" | "bad-arguments" | "missing-annotation" | "shape-mismatch" | "type-mismatch" | "window-past-end" | "misplaced-operation" | "stale-output" | "mixed-stores" | "failed-assertion" | "no-kernel" | "undeclared-output" | "unwritten-output" | "rebound-output" | "mixed-types" | "unwritten-read" | "index-past-end" | "undefined-result" | "stale-name" | "dropped-jump" | "shared-cache-line" | "unaligned-rows" | "opaque-call" | "misused-kernel" | "deadlock" | "unsupported-operation" | "factory-program" | "not-checked" | "pipe-hazard" | "pipe-deadlock" | "flag-left-set" | "sync-unchecked" | "needless-sync" | "generated-inputs" | "saved-arguments" | "not-finite" | "wrong-result" | "wrong-pass" | "unchecked-stage" | "unchecked-output" | "different-launch" | "unchecked-order" | "race" | "wrong-output" | "wrong-task" | "changed-tensor" | "unchecked-task" | "runtime-failure" | "ring-too-small" | "open-scope" | "unknown-demand" | "empty-trace" | "bound-by-pipe" | "idle-pipes" | "likely-wrap" | "probes-overflowed" | "unparsed-c" | "cold-run" | "bound-by-dma" | "assumed-clock" | "single-runs" | "unmatched-runs" | "regression" | "undecided";

export type CompareBuildsRequest = { before: string, after: string, };

export type CompareKernelsRequest = { before: KernelRef, after: KernelRef, };

export type CompareLaunchesRequest = { before: string, after: string, };

/**
 * Each side is the id of a [`RunSet`].
 */
export type CompareSetsRequest = { before: string, after: string, };

export type Comparisons = {
/**
 * One for each rank and dispatch that both sides have.
 */
comparisons: Array<NamedComparison>, builds: Array<BuildComparison>, dumps: Array<DumpComparison>,
/**
 * How many pairs of launches wrote the same numbers, before the first that did not.
 */
equal_launches: number, first_different_launch: DifferentLaunch | null, };

export type CompiledFunction = { build: string, name: string,
/**
 * The position of the last stage that has its IR.
 */
last_stage: number, memory: Array<SpaceUse>, source: FunctionSource | null,
/**
 * `None` if the build has hints, and nothing to say which function each is about.
 */
hints: Array<Diagnostic> | null, timings: Array<FunctionTiming>, };

/**
 * Launches that look alike, of a kernel whose name some open build has.
 */
export type CompiledLaunches = { name: string,
/**
 * What the timeline calls it, if that is not its name.
 */
label: string | null, mean_us: number,
/**
 * The compilations that it can be. With several, the trace does not tell which.
 */
candidates: Array<Candidate>,
/**
 * With no candidate, the traits in which the nearest compilation of its name differs.
 */
differs_in: Array<string>,
/**
 * What a launch asks for, over the mean time. They are null unless all candidates and launches agree on the work.
 */
gigabytes_per_second: number | null, teraflops: number | null, inductor: InductorKernel | null, count: number, total_us: number, grid: [number, number, number] | null, block: [number, number, number] | null,
/**
 * Of one thread.
 */
registers: number | null,
/**
 * Of one block, static and dynamic together.
 */
shared_bytes: number | null, };

export type Compiler = "pypto" | "tilelang" | "triton" | "llvm" | "mlir" | "python";

export type CoreKindRow = { kind: string, count: number, total_us: number, min_us: number, max_us: number, mean_us: number,
/**
 * Percentiles are by nearest rank, so each is a duration that occurred.
 */
p50_us: number, p95_us: number, };

export type CorePipes = { run: string, name: string, function: string | null,
/**
 * From its first instruction to its last.
 */
span_us: number,
/**
 * `None` if no pipe moved or computed data.
 */
busiest: string | null, cross_core_wait_us: number, pipes: Array<PipeUse>, };

/**
 * From one slice's end to the start of the next, where that was already dispatched to the core.
 */
export type CoreSwitches = { core: number, label: string, count: number, mean_us: number, total_us: number, };

export type CounterMean = { name: string, mean: number, };

export type CriticalPathRequest = {
/**
 * List stalls longer than this many µs as gaps
 */
gap: number,
/**
 * List every task's slack
 */
slack?: boolean,
/**
 * Estimate the run with a function's time multiplied: 0.5 is twice as fast. May be repeated
 */
scale?: Array<Scale>,
/**
 * Only this run, or those below it (`rank0` for `rank0/d1`)
 */
run?: string | null,
/**
 * The most rows in each list [default: 10; with --json, all]
 */
top?: number | null, };

export type Culprit = { function: string,
/**
 * In the snapshot.
 */
line: number, text: string,
/**
 * What it sets or, for a reader, what it reads.
 */
name: string | null, source: SourcePlace | null, };

export type CycleGroup = { name: string | null, total_cycles: number, share: number, };

export type Cycles = {
/**
 * The C file, if it was found.
 */
source: string | null, provenance: Provenance, runs: number,
/**
 * Of the outermost samples, over all runs.
 */
total_cycles: number, operations: Array<Operation>, tiled: Array<Tiled>,
/**
 * A node's levels together, and the nodes of one operator together. Both come greatest first.
 */
nodes: Array<CycleGroup>, types: Array<CycleGroup>, runtime_cycles: Array<number>, errors: Array<number>, counter: string | null, probe_cycles: number | null, clock_hz: number | null, is_reconstructed: boolean, };

/**
 * About the log that a run of the workspace comes from. A command gives the log itself, to [`of_log`].
 */
export type CyclesRequest = { run: string, };

export type Deps = { listed: EdgeList | null, task: TaskDetails | null,
/**
 * Allocations count.
 */
tasks: number, edges: number,
/**
 * The file's rows, of which an edge can have many.
 */
edge_rows: number,
/**
 * Edges that a longer path implies. With a cycle, this and the next three are null.
 */
implied_edges: number | null,
/**
 * Implied, and keeping no buffer alive: the mode Omitted.
 */
redundant_edges: number | null,
/**
 * The mode Omitted DF.
 */
redundant_dataflow_edges: number | null,
/**
 * Implied, but left in the mode Reduced for the buffers that they keep alive.
 */
kept_for_lifetime: number | null, cycle: Array<TaskName> | null, kinds: Array<KindCount>,
/**
 * Tasks with more than one block, of any kind.
 */
spmd_tasks: number, };

export type DepsRequest = {
/**
 * List the edges of this mode, each with its reasons and the path that implies it
 */
edges?: EdgeMode | null,
/**
 * Show one task's tensors, predecessors and successors, by label (r2t13) or id
 */
task?: string | null,
/**
 * Only this run, or those below it (`rank0` for `rank0/d1`)
 */
run?: string | null,
/**
 * The most rows in each list [default: 10; with --json, all]
 */
top?: number | null, };

export type DeviceTime = { id: number, events: number,
/**
 * Of its first event, from the start of the trace.
 */
start_us: number,
/**
 * From the start of its first event to the end of its last.
 */
span_us: number,
/**
 * The time in which any stream works. It is the sum of the next three.
 */
busy_us: number,
/**
 * A kernel that is not communication runs, or a fill.
 */
compute_us: number,
/**
 * Communication runs, and nothing computes.
 */
exposed_communication_us: number,
/**
 * Only copies run.
 */
exposed_copy_us: number,
/**
 * Communication runs, hidden or not.
 */
communication_us: number, communication_kernels: number,
/**
 * The span less the busy time. It is the sum of the next four.
 */
idle_us: number, gap_count: number, name: string | null,
/**
 * Major and minor: 9 and 0 for `sm_90`, and 9 and 4 for `gfx942`.
 */
capability: [number, number] | null, warp_size: number | null,
/**
 * The host had not yet launched the next event.
 */
launched_late_us: number,
/**
 * The same, because the host had waited for the GPU.
 */
synchronised_us: number,
/**
 * The next event was launched, but had not started.
 */
waiting_us: number,
/**
 * The next event's launch is not in the trace.
 */
unexplained_us: number, };

export type DiagnoseRequest = Record<symbol, never>;

export type Diagnosis = { failures: Array<CallFailure>, };

/**
 * A compiler's warning or performance hint.
 */
export type Diagnostic = { rule: string | null, message: string,
/**
 * In the stage's own text.
 */
line: number | null, source: SourcePlace | null, };

export type DiffRow = { change: LineChange,
/**
 * Line numbers, from 1.
 */
before: number | null, after: number | null,
/**
 * The new text, or that of a removed line.
 */
text: string,
/**
 * The old text of a line that both sides have, if it differs.
 */
old_text?: string,
/**
 * For a changed line, the changed stretches of the old text and of the new, in UTF-16 units.
 */
marks?: [Array<[number, number]>, Array<[number, number]>], };

export type Difference = { output: string, wrong: number, compared: number,
/**
 * It is `null` in JSON if the value is not finite.
 */
largest_error: number,
/**
 * Where that is, and the two values there.
 */
at: Array<number>, expected: number, found: number,
/**
 * Where all the wrong values lie, by axis.
 */
axes: Array<WrongIndices>, accuracy: Accuracy,
/**
 * Why its gate fails, if it has one.
 */
gate: string | null, };

export type DifferentLaunch = {
/**
 * Among all launches of its rank in the first capture, from 0.
 */
position: number, rank: number | null, kernel: string,
/**
 * The first tensor in its signature to which it wrote other numbers.
 */
argument: string,
/**
 * Whether its grid, its scalars, and the tensors that it may read, were equal before. `None` if that cannot be told.
 */
inputs_equal: boolean | null,
/**
 * The first input that was not.
 */
different_input: string | null,
/**
 * The first capture stands for the expected values. `None` if the two differ in size or type.
 */
difference: Difference | null, };

export type DifferentRecord = { label: string, function: string, argument: number, stage: DumpStage, message: string,
/**
 * The side before stands for the expected values. `None` if the two differ in shape, or are scalars.
 */
difference: Difference | null, };

export type DumpComparison = { before: string, after: string,
/**
 * Whether "first" goes by the order of submission. Without a task graph, it goes by id.
 */
is_in_order: boolean,
/**
 * These count records. One is not compared if a side lacks it or its bytes.
 */
compared: number, differing: number, not_compared: number, first_different: DifferentRecord | null, };

export type DumpRequest = {
/**
 * Only this run, or those below it
 */
run?: string | null,
/**
 * Only this task, such as r1t4, with all its arguments
 */
task?: TaskId | null, };

export type DumpStage = "before" | "after";

export type DumpedArgument = { argument: number, parameter: string | null, role: ArgumentRole, stage: DumpStage, data_type: string, shape: Array<number>,
/**
 * A scalar's, as it was dumped. PyPTO passes a float as its bits.
 */
value: string | null,
/**
 * A tensor's, or why the dump does not have its values.
 */
statistics: TensorStatistics | null, missing: string | null, };

export type Dumps = { runs: Array<CheckedDump>, };

/**
 * A task whose predecessors all allow it to be dispatched before they finish.
 */
export type EarlyDispatch = { slices: number,
/**
 * Null if a predecessor has no timing.
 */
early_slices: number | null,
/**
 * From its first dispatch to its predecessors' last finish, if it was early.
 */
lead_us: number | null, window_us: [number, number] | null, id: TaskId, label: string,
/**
 * Its function, or what it is if it has none.
 */
name: string, };

export type EdgeDetails = { pred: TaskName, succ: TaskName, reasons: Array<Reason>,
/**
 * Null in a graph with a cycle.
 */
fate: Fate | null,
/**
 * For an implied edge, the tasks between its ends on a shortest other path.
 */
implied_by: Array<TaskName> | null,
/**
 * Those cut from the middle of a long `implied_by`.
 */
implied_by_left_out: number, };

export type EdgeList = { mode: EdgeMode, total: number, edges: Array<EdgeDetails>, };

export type EdgeMode = "full" | "reduced" | "omitted" | "reduced-df" | "omitted-df";

export type EdgeRequest = { run: string, pred: TaskId, succ: TaskId, };

export type EdgeSource = "explicit" | "creator" | "tensormap" | "unknown";

/**
 * A line that only one side has.
 */
export type EditedLine = { is_added: boolean, place: SourcePlace,
/**
 * Null only in a page that was exported without source.
 */
text: Quoted<string> | null, };

export type Engine = "AIC" | "AIV" | "CPU";

export type EngineBound = { engine: Engine, limit: Limit, cores: number, work_us: number, bound_us: number, };

export type EngineOverhead = { engine: Engine, share: number, time_us: number, };

export type EngineUse = { engine: Engine,
/**
 * On the chip, where the file says; else those that ran a slice.
 */
cores: number, are_all_cores: boolean, cores_used: number, busy_us: number,
/**
 * Busy time over `cores` times the makespan.
 */
busy: number, };

export type EntryInfo = { name: string,
/**
 * `None` if it has no times.
 */
kind: SubjectKind | null, provenance: Provenance, file: string, has_graph: boolean, build: string | null,
/**
 * What it has of the device's other records.
 */
has_dump: boolean, has_scopes: boolean, has_pipes: boolean, is_log: boolean, has_gpu_events: boolean,
/**
 * The function that it is an in-core trace of.
 */
traced_function: string | null, };

/**
 * What to light on a timeline to see a finding.
 */
export type Evidence = { functions: Array<string>, tasks: Array<TaskId>,
/**
 * Whether it is the static critical path.
 */
static_path: boolean,
/**
 * Start and end, in µs from the run's first slice.
 */
window_us: [number, number] | null,
/**
 * The argument of the first task whose dumped values show it.
 */
argument?: [number, DumpStage],
/**
 * Where the time at stake was lost, if that is not in one place.
 */
stretches?: Stretches, };

/**
 * The line that a finding is about.
 */
export type Excerpt = { text: string,
/**
 * Of what is at fault, in characters from 0, and without the end.
 */
start: number, end: number, };

export type Failure = { phase: string, message: string, traceback: Quoted<string> | null, };

/**
 * What reduction makes of an edge.
 */
export type Fate = "needed" | "redundant" | "redundant_by_dataflow" | "kept_for_lifetime";

export type Field = { name: string, value: FieldValue, };

export type FieldChange = { path: string, values: [string | null, string | null], };

export type FieldValue = { "text": string } | { "duration_us": number } | { "time_ns": number };

export type FindTasksRequest = { run: string, text: string, };

export type FindTextRequest = { kernel: KernelRef, text: string, focus: Focus, };

/**
 * Something that the user should know: a fault in the input or the program, or a reason why the run is slow.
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
 * How much of the makespan it accounts for.
 */
at_stake_us: number | null,
/**
 * Whether that time is the least that the run can take, and not a possible saving.
 */
is_lower_bound?: boolean, remedy: string | null, evidence: Evidence | null,
/**
 * The build that it is about.
 */
build: BuildPlace | null, excerpt?: Quoted<Excerpt>, };

export type Finds = { kernel: string, finds: Array<TextFind>, };

/**
 * The first task that leaves a NaN where there was none.
 */
export type FirstNan = { count: number, at: Array<number>,
/**
 * An input of that task that holds NaNs too.
 */
from_input: string | null,
/**
 * Without a replay, the NaNs may lie in a part that the task does not write.
 */
is_written: boolean, id: TaskId, label: string, function: string, argument: number,
/**
 * Its name or, without a program, `argument 2`.
 */
parameter: string, };

export type FirstWrong = { index: number | null, name: string, mode: "value" | "memory", difference: Difference, message: string,
/**
 * The one whose value went wrong, or that overwrote live data.
 */
statement: Culprit | null,
/**
 * The one that then read that data.
 */
reader: Culprit | null, place: BuildPlace, };

/**
 * What counts as a change.
 */
export type Focus = { function: string | null,
/**
 * And source locations.
 */
ignores_numbering: boolean, };

export type FunctionChange = {
/**
 * Null for all the slices that have no name: their ids cannot be matched.
 */
name: string | null,
/**
 * The name or a stand-in for it, after the category if two functions of a trace share the name.
 */
label: string,
/**
 * Of a kernel or an operator: what the timelines call it.
 */
timeline_labels?: Array<string>, hue: Hue, count: Change, total_us: Change, mean_us: Change, };

/**
 * A function's number within one program. It means nothing in another run.
 */
export type FunctionId = number;

export type FunctionPipes = { run: string, name: string, slices: number, total_cycles: number,
/**
 * `None` if the counters are of another event, or are all 0.
 */
busiest: string | null, busy_share: { [key in string]: number } | null,
/**
 * The sum of each counter.
 */
counters: { [key in string]: number }, };

export type FunctionRequest = { kernel: KernelRef, name: string, };

export type FunctionRow = { name: string | null, id: FunctionId | null,
/**
 * In a trace, its events' `cat`.
 */
category: string | null,
/**
 * The name, or a stand-in for it. If two functions of a trace share a name, it starts with the category.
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

export type FunctionSource = {
/**
 * The first line that any of its statements comes from, in the file that most do.
 */
place: SourcePlace, lines: Array<number>, };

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

export type FunctionTiming = { run: string, provenance: Provenance, function: string, count: number, total_us: number, mean_us: number, max_us: number, share: number, longest: SliceRef, };

export type Functions = { runs: Array<FunctionTable>, };

export type FunctionsRequest = {
/**
 * Only this run, or those below it (`rank0` for `rank0/d1`)
 */
run?: string | null,
/**
 * Sort by this column, greatest first
 */
sort?: SortKey | null,
/**
 * Reverse the order
 */
reverse?: boolean,
/**
 * Only rows whose name contains this text, in any case
 */
filter?: string | null,
/**
 * Only the first rows
 */
top?: number | null, };

/**
 * The stall before a step.
 */
export type Gap = { length_us: number, kind: Blocker, blocker: TaskName | null,
/**
 * Until the scheduler saw the blocker finish.
 */
detection_us: number | null,
/**
 * From then until it dispatched the task.
 */
scheduling_us: number | null,
/**
 * From then until the core started it.
 */
pickup_us: number | null, };

/**
 * Times are sums over a trace's devices.
 */
export type GpuChange = { span_us: Change, busy_us: Change, idle_us: Change, exposed_communication_us: Change,
/**
 * By the size of the change in total time. A `label` is the short name.
 */
kernels: Array<FunctionChange>,
/**
 * The same, for the GPU time that each operator launched.
 */
operators: Array<FunctionChange>, };

export type GpuFit = { name: string, products: string, limit_bytes: number, fits: boolean, };

export type GpuGap = { device: number,
/**
 * From the start of the trace.
 */
start_us: number, duration_us: number,
/**
 * The greatest of its parts.
 */
cause: IdleCause,
/**
 * The short name of the event that ends it.
 */
next_kernel: string,
/**
 * The operator that launched that event.
 */
next_operator: string | null,
/**
 * The call in which the host had waited for the GPU.
 */
synchronising_call: string | null,
/**
 * The innermost slices of the host that cover most of its part of the gap, from the inside out.
 */
host: Array<string>,
/**
 * The host had not yet launched the next event.
 */
launched_late_us: number,
/**
 * The same, because the host had waited for the GPU.
 */
synchronised_us: number,
/**
 * The next event was launched, but had not started.
 */
waiting_us: number,
/**
 * The next event's launch is not in the trace.
 */
unexplained_us: number, };

export type GpuJob = {
/**
 * The folder of its traces. It is empty if all traces are of one job.
 */
name: string,
/**
 * Those that communicate least come first, as the others wait for them.
 */
ranks: Array<GpuRank>, };

/**
 * Times are sums over the rank's devices.
 */
export type GpuRank = {
/**
 * Of its run.
 */
name: string, rank: number, is_straggler: boolean,
/**
 * The median communication time of the other ranks, less its own. It is null unless all ranks run the same number
 * of communication kernels.
 */
waited_for_us: number | null, span_us: number, compute_us: number, communication_us: number, communication_kernels: number, exposed_communication_us: number, idle_us: number, };

export type GpuRequest = {
/**
 * Only this run, or those below it (`rank0` for `rank0/d1`)
 */
run?: string | null,
/**
 * The most rows in each list [default: 10; with --json, all]
 */
top?: number | null, };

export type GpuRun = {
/**
 * The kernels whose names an open build has, by total time.
 */
compiled: Array<CompiledLaunches>, compiled_count: number,
/**
 * As the trace states it, in a distributed job.
 */
rank: number | null,
/**
 * Those with a GPU event, by id.
 */
devices: Array<DeviceTime>,
/**
 * The longest, from all devices.
 */
gaps: Array<GpuGap>,
/**
 * With the copies and fills, by total time.
 */
kernels: Array<KernelTime>, kernel_count: number,
/**
 * By the GPU time that they launched.
 */
operators: Array<OperatorTime>, operator_count: number,
/**
 * The GPU time that no operator launched, such as a graph's replay.
 */
without_operator_us: number,
/**
 * GPU events whose launch is not in the trace.
 */
events_without_launch: number, steps: Array<StepTime>, step_count: number, };

export type GpuTime = {
/**
 * As the trace states it, in a distributed job.
 */
rank: number | null,
/**
 * Those with a GPU event, by id.
 */
devices: Array<DeviceTime>,
/**
 * The longest, from all devices.
 */
gaps: Array<GpuGap>,
/**
 * With the copies and fills, by total time.
 */
kernels: Array<KernelTime>, kernel_count: number,
/**
 * By the GPU time that they launched.
 */
operators: Array<OperatorTime>, operator_count: number,
/**
 * The GPU time that no operator launched, such as a graph's replay.
 */
without_operator_us: number,
/**
 * GPU events whose launch is not in the trace.
 */
events_without_launch: number, steps: Array<StepTime>, step_count: number, };

export type GpuTimes = {
/**
 * The ranks of a job are in the order of its table.
 */
runs: Array<OfRun<GpuRun>>,
/**
 * Those with several ranks.
 */
jobs: Array<GpuJob>, };

export type GpuWork = "compute" | "communication" | "copy" | "fill";

export type GraphChange = { tasks: Change, edges: Change, redundant_edges: Change | null,
/**
 * Pairs of functions with an edge between them on one side only.
 */
new_dependencies: Array<[string, string]>, vanished_dependencies: Array<[string, string]>, };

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
 * The tasks on a critical path of `run`. Whoever knows the path puts them in `tasks`.
 */
path?: PathKind,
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

export type HistoryRequest = { at: StageRef, side: StageSide, line: number, };

/**
 * Like [`SliceRequest`], but reads no file, which in a compressed one can take a while. A page asks that instead.
 */
export type HoverRequest = { board: string, slice: SliceRef, };

/**
 * An index into the page's colours.
 */
export type Hue = number;

export type IdleCause = "launched_late" | "synchronised" | "waiting" | "unexplained";

export type InLog<T> = { run: string, } & T;

/**
 * What Inductor records on the operator that launches one of its Triton kernels.
 */
export type InductorKernel = { kernel_file: string | null, num_warps: number | null, num_stages: number | null,
/**
 * Such as `XBLOCK=2,R0_BLOCK=2048`.
 */
kernel_kwargs: string | null, };

/**
 * How well a stage's input is known.
 */
export type InputBasis = "recorded" | "previous" | "stale";

/**
 * The calls of one operator with like inputs.
 */
export type InputsTime = {
/**
 * The type and shape of each tensor, such as `float[8, 64], float[64]`.
 */
inputs: string, count: number, gpu_us: number, };

/**
 * One call of a program on one chip.
 */
export type Invocation = { pid: number,
/**
 * Its turn within the process.
 */
number: number,
/**
 * A digest of the program that was called.
 */
program: string,
/**
 * The whole call, as the host saw it.
 */
host_us: number | null,
/**
 * The part of that in which the device had the call.
 */
device_us: number | null,
/**
 * From the start of orchestration or scheduling to the end of both. Teams quote this.
 */
effective_us: number | null, bind_us: number | null, orch_us: number | null, sched_us: number | null, };

export type JitChanges = { hashes: [string | null, string | null],
/**
 * In the kernel and the functions that it calls. Null if a side holds no source, as a cache does not.
 */
edited_lines: Array<EditedLine> | null, resources: ResourceChanges, report: Array<ReportChange>, launches: [number, number], metadata: Array<FieldChange>, launch_fields: Array<FieldChange>, source_lines: Quoted<Array<SourceLineChange>>, };

export type Judgement = "right" | "wrong" | "unchecked";

export type KernelComparison = { name: string,
/**
 * Before and after, as in all pairs here. Positions are from 0.
 */
positions: [number, number], statuses: [Status, Status],
/**
 * PyPTO's, where the build names it.
 */
platforms: [string | null, string | null],
/**
 * The first stage whose result differs by more than the numbers of temporaries, or that one side lacks.
 */
first_difference: StageDifference | null, stages: Array<StageDifference>,
/**
 * Whether both sides have a memory map. If not, `memory` is empty and says nothing.
 */
is_memory_compared: boolean,
/**
 * The spaces whose use differs.
 */
memory: Array<MemoryChange>,
/**
 * For Triton's kernels.
 */
jit: JitChanges | null, };

export type KernelDetails = { metadata: Array<[string, string]>,
/**
 * The outermost frame comes first.
 */
stack: Array<StackFrame>, launch_fields: Array<LaunchField>, tunings: Array<TuningReport>, loop_schedules: Quoted<Array<LoopSchedule>>, buffer_operations: BufferOperations | null,
/**
 * As a parsed trace holds them.
 */
procedure_checks: Array<[string, string]>,
/**
 * Its resources and its blocks on a multiprocessor, in words.
 */
headline: string, lines: Array<ReportLine>,
/**
 * What the recording cannot tell, and what would.
 */
unknown: Array<string>, };

export type KernelDetailsRequest = { kernel: KernelRef, };

export type KernelOverview = { name: string, status: Status, cache: Cache, cache_source: string | null, passes: number, changing_passes: number,
/**
 * Whether it is PyPTO's IR, which has a memory map.
 */
is_pypto: boolean, error: Failure | null,
/**
 * These two are known of Triton's kernels.
 */
hash: string | null, launches: number | null, };

export type KernelRef = { build: string,
/**
 * Its position, from 0.
 */
compilation: number, };

export type KernelTime = {
/**
 * Whole, as in the trace.
 */
name: string, short_name: string,
/**
 * What the timeline calls it, if that is not its name.
 */
label: string | null, hue: Hue, kind: GpuWork,
/**
 * Of the time of all GPU events.
 */
share: number,
/**
 * The operator that launched most of its time.
 */
operator: string | null,
/**
 * By total time. Copies and fills have none.
 */
launch_shapes: Array<LaunchShape>, count: number, total_us: number, min_us: number, max_us: number, mean_us: number,
/**
 * Percentiles are by nearest rank, so each is a duration that occurred.
 */
p50_us: number, p95_us: number, };

export type Kernels = { provenance: Provenance, kernels: Array<ListedKernel>, tunings: Array<TuningReport>, };

export type KernelsRequest = {
/**
 * Only this trace or cache
 */
build?: string | null,
/**
 * Describe this kernel, by name, by its number from 1, or by the start of its hash
 */
kernel?: string | null,
/**
 * With --kernel, print all its settings too
 */
settings?: boolean,
/**
 * Only kernels whose name, hash or variant contains this text, in any case
 */
filter?: string | null,
/**
 * List the launches; only those that meet conditions such as 'n>=128,x.shape[0]=8'
 */
launches?: string | null,
/**
 * Give each line of each stage its source line
 */
lines?: boolean,
/**
 * The most rows in each table. JSON always has all kernels [default: 40; with --json, all]
 */
top?: number | null, };

export type KindCount = { kind: TaskKind, count: number, };

export type LaneLayout = { name: string, detail: string | null,
/**
 * For a reference to one of its slices. A counter has none.
 */
track: number | null, first_row: number, rows: number,
/**
 * A counter's least and greatest value, with zero among them.
 */
scale: [number, number] | null, };

export type Language = "pypto" | "python" | "cpp" | "llvm" | "mlir" | "ptx" | "amdgcn" | "sass" | "text";

export type LaunchComparison = {
/**
 * How many pairs of launches wrote the same numbers, before the first that did not.
 */
equal_launches: number, first_different_launch: DifferentLaunch | null, };

export type LaunchDetails = {
/**
 * Each argument with its fields, statistics included.
 */
arguments: Array<[string, Array<[string, string]>]>, stack: Array<StackFrame>, };

export type LaunchField = { path: string, distinct: number,
/**
 * The commonest, each with its number of launches. `None` is for launches that lack the field.
 */
values: Array<[string | null, number]>,
/**
 * The least and the greatest, if all are numbers.
 */
range: [number, number] | null, };

export type LaunchPage = {
/**
 * How many pass the filter.
 */
total: number,
/**
 * The arguments' names.
 */
arguments: Array<string>, rows: Array<LaunchRow>, };

export type LaunchRequest = { kernel: KernelRef, position: number, };

export type LaunchRole = "plain" | "benchmark" | "winner";

export type LaunchRow = {
/**
 * Among the kernel's launches, from 0.
 */
position: number, role: LaunchRole, time: string | null, grid: string | null, arguments: Array<string | null>, bytes: number | null,
/**
 * Of its dots.
 */
flops: number | null, };

/**
 * The launches of one kernel that look alike. They tell the variants of a Triton kernel apart, which share a name.
 */
export type LaunchShape = { inductor: InductorKernel | null, count: number, total_us: number, grid: [number, number, number] | null, block: [number, number, number] | null,
/**
 * Of one thread.
 */
registers: number | null,
/**
 * Of one block, static and dynamic together.
 */
shared_bytes: number | null, };

export type LaunchesRequest = { kernel: KernelRef, filter: string, start: number, count: number, };

export type Layer = "values" | "expected" | "error";

export type Layout = { duration_ns: number, alignment: Alignment, parts: Array<PartLayout>, groups: Array<GroupLayout>, minimap: Array<UseSeries>, };

/**
 * Row by row.
 */
export type LayoutCells = { "memory": "registers", lanes: number, threads: Array<number>, registers: Array<number>, } | { "memory": "shared", offsets: Array<number>, banks: Array<number>, };

export type LayoutPicture = {
/**
 * Such as `128×64 f16, #blocked1`.
 */
title: string,
/**
 * What the layout amounts to, or why it cannot be drawn.
 */
summary: string,
/**
 * The rows and the columns that are drawn.
 */
size: [number, number], cells: LayoutCells | null, };

export type LayoutRequest = { board: string, };

export type LayoutsRequest = { at: StageRef, side: StageSide, line: number, };

export type LeftOut = { what: string, kept: number,
/**
 * `None` where counting would take as long as keeping.
 */
total: number | null, };

export type Limit = "cube-cores" | "vector-cores" | "threads" | "dependencies" | "scheduling";

export type Limits = { dependency_bound_us: number,
/**
 * The longest path if each task took only as long as its longest slice, with no wave waiting for cores.
 */
unqueued_path_us: number,
/**
 * Whether the static path outlasts each engine's work only because its blocks wait for cores. The unqueued path
 * is then the bound that the dependencies set.
 */
is_path_queued: boolean, engine_bounds: Array<EngineBound>,
/**
 * What explains most of the makespan, and how much of it.
 */
binding: Limit, bound_us: number,
/**
 * In order of time. Like phases of a program that repeats itself are one entry.
 */
phases: Array<Phase>, };

export type LineChange = "same" | "changed" | "added" | "removed";

export type LineEvent = "present" | "introduced" | "changed" | "moved" | "removed";

export type LineHistory = { stage: number, event: LineEvent, is_certain: boolean,
/**
 * Where the line is afterwards; for a removed one, where it was.
 */
side: StageSide, line: number, text: string, };

/**
 * A source map, with each distinct chain once.
 */
export type LineLinks = {
/**
 * The innermost frame comes first.
 */
chains: Array<Array<SourcePlace>>,
/**
 * A line from 1, the position of its chain, and whether it is an instruction.
 */
lines: Array<[number, number, boolean]>, };

/**
 * A flow between the slice and another.
 */
export type Link = { name: string, is_incoming: boolean, other: SliceRef, other_name: string, arrow: Arrow, };

export type ListedKernel = { build: string,
/**
 * Its position, from 0.
 */
compilation: number, name: string, hash: string | null, rank: number | null, status: Status, launches: number, stages: Array<string>,
/**
 * The paths of the launches' fields that vary.
 */
launch_diff: Array<string>,
/**
 * What tells it from the other kernels of its name.
 */
variant: string, target: string | null, num_warps: number | null, num_stages: number | null, shared_bytes: number | null,
/**
 * Null for a target whose limits are not known, and without the registers.
 */
residency: Residency | null, compile_ms: number | null,
/**
 * How often it was compiled or loaded from the disk cache, and how many of those were loads.
 */
requests: number, cache_hits: number,
/**
 * As `torch.compile` logs it: frame/compilation, and `_attempt` after the first.
 */
torch_frame: string | null,
/**
 * A thread's vector registers.
 */
registers: number | null, scalar_registers: number | null,
/**
 * Spilt registers; from SASS, the instructions that store them.
 */
spills: number | null,
/**
 * Waves on each SIMD.
 */
occupancy: number | null, };

/**
 * The slices of a tile that a highlight lights.
 */
export type LitTileRequest = { board: string, key: TileKey, highlight: Highlight, };

/**
 * For an editor: where a file that a build names is on this machine.
 */
export type LocateRequest = { build: string, file: string, };

export type Location = { file: string, line: number | null, };

export type LogEntry = { timestamp: string, stream: string, text: string, };

/**
 * The loads and dots of a pipelined loop, as source lines, in the order in which they run.
 */
export type LoopSchedule = { prologue: Array<string>, loop_body: Array<string>, epilogue: Array<string>, };

export type Marks = { sites: Array<Site>, problems: Array<Problem>, files: Array<BuiltFile>, };

/**
 * For an editor. It gives paths on this machine.
 */
export type MarksRequest = Record<symbol, never>;

export type Memory = { plans: Array<MemoryPlan>, memory: Array<BuildMap>, };

export type MemoryChange = { function: string, space: Space, limit_bytes: number | null, peak_bytes: [number | null, number | null], peak_live_bytes: [number | null, number | null], };

export type MemoryPlan = { build: string, compilation: number, kernel: string,
/**
 * Its position, from 0. Lines are those of its text.
 */
stage: number, stage_name: string,
/**
 * PyPTO's platform, or a GPU's target.
 */
platform: string, is_platform_assumed: boolean,
/**
 * Whether the compiler has not given addresses yet, so that the buffers are laid end to end as it would.
 */
is_projected: boolean,
/**
 * For shared memory, the GPUs of the same maker. Compiled for another, a kernel may need more or less.
 */
gpus?: Array<GpuFit>, };

export type MemoryRequest = {
/**
 * Map this snapshot [default: the one that gave addresses, or else the last]
 */
stage?: string | null,
/**
 * The same, by its position among the stages, from 0.
 */
position?: number | null,
/**
 * Only this space: Vec, Mat, Left, Right, Acc, Bias, LeftScale, RightScale or Shared
 */
space?: Space | null,
/**
 * Take the capacities of a2a3 or a5 [default: the build's]
 */
platform?: Platform | null,
/**
 * Only this build
 */
build?: string | null,
/**
 * Only this kernel, by name, by its number from 1, or by the start of its hash
 */
kernel?: string | null,
/**
 * Only the kernel at this position, from 0.
 */
compilation?: number | null,
/**
 * Only this function, followed through outlining and splitting
 */
function?: string | null, };

export type NamedComparison = {
/**
 * The rank and dispatch; empty on one chip.
 */
name: string, before: Side, after: Side, makespan_us: Change, slices: Change,
/**
 * Only logs have these, and they have none of the others. Teams quote the effective time.
 */
effective_us?: Change, device_us?: Change, host_us?: Change,
/**
 * By the size of the change in total time.
 */
functions: Array<FunctionChange>,
/**
 * Null unless every run has a task graph.
 */
critical_path: PathChange | null, graph: GraphChange | null,
/**
 * Only if every run is a trace with GPU events.
 */
gpu?: GpuChange, };

export type NamedTask = { id: TaskId, label: string, function: string | null, };

export type NamedTile = { name: string,
/**
 * Of its function.
 */
first_line: number, last_line: number, space: Space | null,
/**
 * Its base, offset and size.
 */
memref: string | null, shape: Array<string>, valid_shape: Array<string> | null, data_type: string, blayout: string | null, slayout: string | null, fractal: number | null, pad: string | null, };

export type NotModelled = { aspect: string, description: string, };

export type OfRun<T> = { name: string, provenance: Provenance, } & T;

export type OpenedSides = {
/**
 * The run set that stands for each opened path with runs, in the order in which the paths were given.
 */
run_sets: Array<string>,
/**
 * A build from each of the first two paths that have one.
 */
builds: [string, string] | null, };

export type Operation = { name: string, label: string, op: string | null,
/**
 * The fewest samples that held one of its own.
 */
depth: number, count: number, total_cycles: number, self_cycles: number, min_cycles: number, median_cycles: number, max_cycles: number,
/**
 * Of its own cycles, so that shares add up to one.
 */
share: number, total_us: number | null, };

export type OperatorTime = { name: string,
/**
 * What the timeline calls it, if that is not its name.
 */
label: string | null, hue: Hue,
/**
 * The calls that launched at least one GPU event.
 */
count: number, events: number,
/**
 * The sum of those events' durations.
 */
gpu_us: number,
/**
 * Of the time of all GPU events.
 */
share: number,
/**
 * By GPU time. It is empty unless the profiler recorded shapes.
 */
shapes: Array<InputsTime>, };

/**
 * The runtime's own measure, as shares of the makespan.
 */
export type Overhead = {
/**
 * An engine is in overhead while one of its tasks waits for dispatch and one of its cores is idle.
 */
engines: Array<EngineOverhead>,
/**
 * Every engine is.
 */
all_overhead: number,
/**
 * Every engine with waiting work is.
 */
has_overhead: number, switches: Array<CoreSwitches>, };

export type Overview = { name: string, kind: SubjectKind, provenance: Provenance, format: string, level: number | null, program: string | null, epoch: string | null, clock_hz: number | null, slices: number, cores: number, makespan_us: number | null, core_use: Array<EngineUse>, schedulers: Array<SchedulerLoad>, function_count: number, top_functions: Array<TopFunction>,
/**
 * Of a trace with GPU events, with the first rows of each list.
 */
gpu?: GpuTime, };

/**
 * One run's part of the summary. It does not wait for any finding.
 */
export type OverviewRequest = { run: string, };

export type PartLayout = { run: string, provenance: Provenance,
/**
 * Times in findings and reports count from here.
 */
first_slice_ns: number, has_tasks: boolean, has_setup: boolean, };

export type PathArrowsRequest = { board: string, run: string, path: PathKind, };

export type PathChange = { static_us: Change, observed_compute_us: Change, observed_stall_us: Change,
/**
 * Of each side's first run.
 */
binding: [Limit, Limit],
/**
 * Compute and stall on the observed path, by the size of the change.
 */
functions: Array<PathFunctionChange>, };

export type PathFunctionChange = { name: string,
/**
 * What its tasks run: a mixed kernel has two functions.
 */
functions: Array<string>, hue: Hue, time_us: Change, };

export type PathKind = "static" | "observed";

export type PathReport = { limits: Limits, what_if: WhatIf | null, makespan_us: number, static_us: number,
/**
 * With the stall, it makes up the makespan.
 */
observed_compute_us: number, observed_stall_us: number, stall: Stall,
/**
 * Dependencies that the timing does not bear out, and that are on neither path.
 */
dropped_edges: number, functions: Array<TimeOnPath>, static_steps: number, static_path: Array<Step>, observed_steps: number, observed_path: Array<Step>, gap_count: number,
/**
 * Longest first.
 */
gaps: Array<Step>, timed_tasks: number,
/**
 * Every timed task, least slack first, if asked for.
 */
tasks: Array<Step> | null, };

export type PerRun<T> = { runs: Array<OfRun<T>>, };

export type Phase = { limit: Limit,
/**
 * Its chief tasks, by time, and their functions.
 */
names: Array<string>, functions: Array<string>,
/**
 * How often it occurs, and for how long in all.
 */
count: number, total_us: number, share: number,
/**
 * Its first occurrence.
 */
window_us: [number, number], cube_use: number, vector_use: number, };

export type Picture = { scope: Scope, can_show_all_tasks: boolean, shows_allocations: boolean, nodes: Array<PictureNode>, edges: Array<PictureEdge>, };

export type PictureEdge = {
/**
 * Indexes into the nodes.
 */
from: number, to: number, count: number,
/**
 * Whether a longer path implies all that it stands for.
 */
is_implied: boolean,
/**
 * Between folded nodes, the two tasks of one edge that it stands for.
 */
example: [TaskId, TaskId] | null, };

export type PictureNode = {
/**
 * For a folded node, its first task.
 */
task: TaskName, functions: Array<string>, count: number, kind: TaskKind, blocks: number | null, hue: Hue, allows_early_dispatch: boolean, eligible_for_early_dispatch: boolean,
/**
 * Its edges to tasks that are not in the picture.
 */
hidden_edges: number, layer: number, across: number, };

export type PictureOptions = {
/**
 * By the graph's size, if null or impossible.
 */
scope: Scope | null, focus: TaskId | null, depth: number, mode: EdgeMode,
/**
 * If null, they are shown unless the graph is folded, where they would lead everywhere.
 */
allocations: boolean | null, };

export type PictureRequest = { run: string, options: PictureOptions, };

export type PipeUse = { name: string, instructions: number,
/**
 * The time in which any of its instructions ran, and that as a share of the core's span.
 */
busy_us: number, busy_share: number,
/**
 * By the pipe whose flags it waited for.
 */
waited_us: { [key in string]: number }, };

export type Pipes = {
/**
 * From in-core traces, which are simulated.
 */
cores: Array<CorePipes>,
/**
 * From `pmu.csv`.
 */
functions: Array<FunctionPipes>, };

export type PipesRequest = {
/**
 * Only this run, or those below it
 */
run?: string | null, };

/**
 * Where a slice is drawn.
 */
export type Placed = { slice: SliceRef, row: number, start_ns: number, end_ns: number, };

export type Platform = "a2a3" | "a5";

export type PmuMeans = {
/**
 * The slices that have counters.
 */
slices: number, counters: Array<CounterMean>, };

export type Presence = "present" | "introduced" | "more" | "fewer" | "removed";

/**
 * Which kinds of private data an export holds, and which it was cleared of.
 */
export type PrivacyReport = { included: Array<string>, left_out: Array<string>, };

export type Problem = {
/**
 * The build whose source file it is in.
 */
build: string | null, path: string, line: number | null, severity: Severity, code: Code, message: string, };

export type Progress = {
/**
 * What is being done, such as `Reading`.
 */
step: string, done: number,
/**
 * 0 if it is not known.
 */
total: number, };

/**
 * Where times came from. Anything but `Recorded` is labelled wherever it shows.
 */
export type Provenance = "recorded" | "simulated" | "synthetic" | "cpu";

/**
 * Any request, as it travels to a server.
 */
export type Query = { "kind": "catalog" } & CatalogRequest | { "kind": "summary" } & SummaryRequest | { "kind": "layout" } & LayoutRequest | { "kind": "overview" } & OverviewRequest | { "kind": "functions" } & FunctionsRequest | { "kind": "gpu" } & GpuRequest | { "kind": "workers" } & WorkersRequest | { "kind": "cycles" } & CyclesRequest | { "kind": "deps" } & DepsRequest | { "kind": "critical_path" } & CriticalPathRequest | { "kind": "scheduling" } & SchedulingRequest | { "kind": "diagnose" } & DiagnoseRequest | { "kind": "calls" } & CallsRequest | { "kind": "rings" } & RingsRequest | { "kind": "pipes" } & PipesRequest | { "kind": "dump" } & DumpRequest | { "kind": "tensor" } & TensorRequest | { "kind": "build" } & BuildRequest | { "kind": "kernels" } & KernelsRequest | { "kind": "kernel_details" } & KernelDetailsRequest | { "kind": "memory" } & MemoryRequest | { "kind": "verify" } & VerifyRequest | { "kind": "compare" } & CompareSetsRequest | { "kind": "compare_builds" } & CompareBuildsRequest | { "kind": "compare_kernels" } & CompareKernelsRequest | { "kind": "compare_launches" } & CompareLaunchesRequest | { "kind": "tile" } & TileRequest | { "kind": "lit_tile" } & LitTileRequest | { "kind": "slice" } & SliceRequest | { "kind": "hover" } & HoverRequest | { "kind": "search" } & SearchRequest | { "kind": "range" } & RangeRequest | { "kind": "arrows" } & ArrowsRequest | { "kind": "path_arrows" } & PathArrowsRequest | { "kind": "arrows_against_time" } & ArrowsAgainstTimeRequest | { "kind": "block_source" } & BlockSourceRequest | { "kind": "picture" } & PictureRequest | { "kind": "task" } & TaskRequest | { "kind": "edge" } & EdgeRequest | { "kind": "find_tasks" } & FindTasksRequest | { "kind": "stages" } & StagesRequest | { "kind": "text" } & TextRequest | { "kind": "tiles" } & TilesRequest | { "kind": "layouts" } & LayoutsRequest | { "kind": "source_map" } & SourceMapRequest | { "kind": "source" } & SourceRequest | { "kind": "find_text" } & FindTextRequest | { "kind": "history" } & HistoryRequest | { "kind": "function" } & FunctionRequest | { "kind": "launches" } & LaunchesRequest | { "kind": "launch" } & LaunchRequest | { "kind": "reproducer" } & ReproducerRequest | { "kind": "marks" } & MarksRequest | { "kind": "locate" } & LocateRequest;

/**
 * What quotes the user's source, or may: a stack frame's line, or what a script printed. A page without source has
 * `null` or an empty list in its place.
 */
export type Quoted<T> = T;

export type Race = { tensor: string,
/**
 * Each of these has the one that was submitted first, and the other.
 */
functions: [string, string], accesses: [string, string],
/**
 * In the last snapshot.
 */
lines: [number, number], count: number, pairs: Array<[TaskName, TaskName]>,
/**
 * If the blocks of one task race, two of those blocks. Each pair then has one task twice.
 */
blocks: [number, number] | null, bytes: number, };

export type Races = { name: string, build: string, tasks: number, races: Array<Race>,
/**
 * Why there may be more races than these.
 */
unchecked: string | null, traffic: Array<Traffic>,
/**
 * The integer inputs that were generated, on which addresses and counts may depend.
 */
generated: Array<string>, };

export type RangeRequest = { board: string, start_ns: number, end_ns: number, lanes: Array<number> | null, };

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
 * Of the time that its group of lanes was busy inside the range.
 */
share: number, };

export type RangeStatistics = { slices: number, lanes: number, usage: Array<ResourceUse>,
/**
 * By time inside the range, greatest first.
 */
rows: Array<RangeRow>, rows_left_out: number, };

export type RankRow = { name: string, is_straggler: boolean, makespan_us: number | null,
/**
 * The most that a function which is not a wait takes over its median on the other ranks; and that function.
 */
excess_us: number | null, excess_function: string | null,
/**
 * In the order of `functions`.
 */
function_us: Array<number | null>, };

/**
 * One dispatch on all its ranks. A function's time is that during which it ran on any core.
 */
export type RankTable = { name: string,
/**
 * Those that differ most between ranks come first.
 */
functions: Array<RankedFunction>,
/**
 * The straggler, and then by excess.
 */
ranks: Array<RankRow>, };

export type Ranked<Row> = { total: number, rows: Array<Row>, };

export type RankedFunction = { name: string, median_us: number, min_us: number, max_us: number, };

export type Reason = { source: EdgeSource, argument: number | null, tensor: string | null, text: string, };

/**
 * A command's answer, as `--json` prints it. Its keys are public.
 */
export type Reply<T> = { findings: Array<Finding>, } & T;

/**
 * A row of the report that differs. A side without such a row is null.
 */
export type ReportChange = { places: [SourcePlace | null, SourcePlace | null], summaries: [string | null, string | null], text: Quoted<string> | null, new_findings: Array<Code>, vanished_findings: Array<Code>, };

/**
 * Inlined code counts at its outermost call.
 */
export type ReportLine = { text: Quoted<string> | null,
/**
 * The distinct widths of one thread's accesses to global memory. Copies into shared memory are loads.
 */
loads_bits: Array<number>, stores_bits: Array<number>, atomics_bits: Array<number>,
/**
 * Copies of whole tiles (TMA), which have no width.
 */
tile_loads: number, tile_stores: number,
/**
 * How many trips its loads run ahead of their loop. Null without a load in a loop, or if it cannot be told.
 */
pipeline_depth: number | null,
/**
 * How many stand in the last stage, whatever the loops' trips.
 */
matrix_instructions: number,
/**
 * Null without TTGIR.
 */
layout_conversions: number | null,
/**
 * Whether any of those goes through shared memory.
 */
converts_through_shared: boolean | null,
/**
 * Its part of the kernel's `spills`. Null without SASS, unless the kernel has none.
 */
spills: number | null,
/**
 * Whether any of what the row counts is in a loop.
 */
in_loop: boolean, findings: Array<Code>,
/**
 * The row in words, and in as few letters as fit beside a line of code.
 */
summary: string, label: string, file: string, line: number, };

/**
 * A report that the files cannot give is null.
 */
export type Reports = { chains: Ranked<Chain> | null, early_dispatch: Ranked<EarlyDispatch> | null, longest_setups: Ranked<Setup> | null, largest_setup_shares: Ranked<Setup> | null, overhead: Overhead | null, };

/**
 * For the window, which can hand over one file.
 */
export type ReproducerRequest = { kernel: KernelRef, position: number, };

export type ReproducerScript = { name: string, text: string,
/**
 * What keeps it from being the same launch.
 */
warnings: Array<string>, };

/**
 * A queue's ring.
 */
export type Reserved = { name: string, offset: number, size: number, line: number, };

export type Residency = {
/**
 * On one multiprocessor, or one of AMD's compute units. It is 0 for a kernel that cannot be launched.
 */
blocks_per_unit: number, limited_by: ResidencyLimit,
/**
 * The warps of those blocks, and the most that the unit can hold.
 */
warps: number, max_warps: number, };

export type ResidencyLimit = "registers" | "shared" | "warps" | "blocks";

/**
 * What a ring can run out of.
 */
export type Resource = "task_window" | "heap" | "dep_pool";

/**
 * Each figure before and after.
 */
export type ResourceChanges = { targets: [string | null, string | null], registers: [number | null, number | null], spills: [number | null, number | null], shared_bytes: [number | null, number | null], blocks_per_unit: [number | null, number | null], };

export type ResourceUse = { name: string, busy: number, };

export type Ring = { ring: number,
/**
 * The most tasks and allocations that it holds at once, and the smallest window for that.
 */
slots: number, least_window: number,
/**
 * A smaller heap fails. With the second figure, the tensors fit wherever in the ring they begin.
 */
heap_bytes: number, enough_heap_bytes: number,
/**
 * The scopes that then hold it.
 */
scope_of_slots: Location | null, scope_of_heap: Location | null, };

export type RingSizes = {
/**
 * A window holds one task less than this.
 */
task_window: number, heap_bytes: number, dep_pool: number, };

export type RingUse = { run: string, ring: number, capacity: RingSizes,
/**
 * How many tasks its window holds.
 */
window_slots: number,
/**
 * How many of its scopes ended, and the most that one of them took.
 */
scopes: number, most_slots: number, most_heap_bytes: number, };

export type Rings = {
/**
 * From the program: one for each of the four, or none without a program. For several programs, the greatest.
 */
rings: Array<Ring>,
/**
 * Sizes that are enough. `None` without a program, or if its demand depends on what is not known.
 */
run_config: string | null,
/**
 * From scope statistics: each ring of each run, and each scope that ended.
 */
recorded: Array<RingUse>, scopes: Array<ScopeUse>, };

export type RingsRequest = {
/**
 * Only this run and its build
 */
run?: string | null, };

/**
 * The effective times of many rounds, in µs.
 */
export type Rounds = { rounds: number, min: number, median: number, mean: number, max: number, };

/**
 * Runs that can stand on one side of a comparison: one run, or all under a path that was opened.
 */
export type RunSet = { id: string, runs: Array<string>, };

/**
 * What became of a saved call's arguments.
 */
export type SavedArguments = { used: Array<string>,
/**
 * These were not saved, or do not fit the entry.
 */
missing: Array<string>, };

export type Scale = {
/**
 * A function, or a MIX task's two halves by their common name.
 */
function: string,
/**
 * On its durations: 0.5 is twice as fast.
 */
factor: number, };

export type SchedulerLoad = { id: number, records: number,
/**
 * Slices on the cores that it feeds, where the file says which those are.
 */
slices: number | null, };

export type SchedulingRequest = {
/**
 * Only this run, or those below it (`rank0` for `rank0/d1`)
 */
run?: string | null,
/**
 * The most rows in each list [default: 10; with --json, all]
 */
top?: number | null, };

export type Scope = "functions" | "tasks" | "around";

export type ScopeUse = { run: string,
/**
 * The file and line of the generated orchestration.
 */
site: string, depth: number, ring: number, slots: number,
/**
 * With any bytes that were skipped at the ring's end.
 */
heap_bytes: number, };

export type SearchHit = { total: number,
/**
 * From 0, in order of time.
 */
position: number, hit: Placed | null, };

export type SearchRequest = { board: string, highlight: Highlight, position: number, };

export type Section = { title: string, fields: Array<Field>, };

export type ServerMessage = { "type": "answer", id: number, answer: Answer, } | { "type": "done", id: number, } | { "type": "cancelled", id: number, } | { "type": "unavailable", id: number, reason: string, } | { "type": "error", id: number | null, reason: string, } | { "type": "progress", id: number | null, progress: Progress, } | { "type": "changed", files: Array<string>, } | { "type": "loaded" } | { "type": "grown" };

export type Setup = { slice: SliceRef, core: string, setup_us: number, duration_us: number,
/**
 * Of setup and duration together.
 */
share: number, id: TaskId, label: string,
/**
 * Its function, or what it is if it has none.
 */
name: string, };

export type Severity = "error" | "warning" | "note";

/**
 * Of the values whose relative difference, as `ratio_reldiff` takes it, is over a threshold.
 */
export type ShareOver = { threshold: number, share: number, };

/**
 * JSON has no NaN and no infinity.
 */
export type ShownNumber = number | string;

export type Side = { runs: Array<string>, provenance: Provenance,
/**
 * Whether a run is cut off or lacks records, so that its times may be too low.
 */
is_incomplete: boolean, };

/**
 * A kernel, or one of a PyPTO kernel's functions, with its lines.
 */
export type Site = { build: string, compilation: number, name: string, function: string | null,
/**
 * As recorded, and where that file is here.
 */
place: SourcePlace, last_line: number, path: string | null,
/**
 * A slice's mean, or the autotuner's median.
 */
time_us: number | null, time_provenance: Provenance, run: string | null, compile_ms: number | null, fullest: SpaceUse | null, shared_bytes: number | null, registers: number | null, residency: Residency | null,
/**
 * The lines of a Triton kernel's report, each with what it says.
 */
report: Array<[number, string]>, };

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

export type SliceRequest = { board: string, slice: SliceRef, };

export type SortKey = "name" | "count" | "total" | "share" | "mean" | "p50" | "p95" | "min" | "max" | "setup" | "head" | "tail";

export type SourceFile = {
/**
 * Where it was found; `None` if the build holds its text.
 */
path: string | null, text: TextDiff, };

export type SourceLineChange = { stage: string,
/**
 * The line's text, which is what pairs it, so that an edit above it makes no difference.
 */
text: string, places: [SourcePlace | null, SourcePlace | null], instructions: [number, number], };

export type SourceMapRequest = { at: StageRef, side: StageSide, };

/**
 * A place in a user's file, as recorded, perhaps on another machine.
 */
export type SourcePlace = { file: string, line: number, };

export type SourceRequest = { kernel: KernelRef, file: string, };

export type Space = "Vec" | "Mat" | "Left" | "LeftScale" | "Right" | "RightScale" | "Acc" | "Bias" | "DDR" | "Shared";

export type SpaceUse = { function: string, space: Space, peak_bytes: number, limit_bytes: number | null, };

export type Spread = { mean: number, min: number, max: number, runs: number, };

export type StackFrame = { file: string, line: number, name: string,
/**
 * The line's text.
 */
loc: Quoted<string> | null, };

export type StageDifference = { name: string, positions: [number | null, number | null], numbers: [number | null, number | null], differs: boolean,
/**
 * Between the two results.
 */
added: number | null, removed: number | null, };

export type StageKind = "source" | "frontend" | "pass" | "codegen" | "jit" | "cache";

export type StageList = { build: string, stages: Array<StageRow>,
/**
 * In any of its stages.
 */
functions: Array<string>, hints: Array<Diagnostic>, name: string, status: Status, cache: Cache, cache_source: string | null, passes: number, changing_passes: number,
/**
 * Whether it is PyPTO's IR, which has a memory map.
 */
is_pypto: boolean, error: Failure | null,
/**
 * These two are known of Triton's kernels.
 */
hash: string | null, launches: number | null, };

export type StageRef = { stage: number, build: string,
/**
 * Its position, from 0.
 */
compilation: number, };

export type StageRow = { name: string, kind: StageKind, language: Language | null, depth: number,
/**
 * The number in its file's name.
 */
index: number | null,
/**
 * What it is listed and chosen by: its index, or one more than the stage before.
 */
number: number,
/**
 * Which of the stages of this name it is, from 1, and how many there are.
 */
occurrence: number, occurrences: number, unit: string | null, phase: string | null, status: Status, changed: boolean | null, added: number | null, removed: number | null, input_basis: InputBasis | null, duration_ms: number | null, purpose: string | null, warnings: Array<Diagnostic>, error: Failure | null, location: Location | null, };

export type StageSide = "input" | "output";

export type StageVerdict = {
/**
 * Among the compilation's stages, from 0.
 */
position: number, index: number | null, name: string, verdict: Judgement,
/**
 * Whether it also ran with each tile in its planned bytes.
 */
in_memory: boolean, reason: string | null, };

export type StagesRequest = { kernel: KernelRef, focus: Focus, };

/**
 * The observed stall, by what was waited for and by where the time went.
 */
export type Stall = { data_wait_us: number, core_wait_us: number, front_gap_us: number,
/**
 * Until the scheduler saw the blocker finish.
 */
detection_us: number | null,
/**
 * From then until it dispatched the task.
 */
scheduling_us: number | null,
/**
 * From then until the core started it.
 */
pickup_us: number | null, };

export type Status = "succeeded" | "failed" | "cancelled" | "interrupted" | "running";

export type Step = { hue: Hue, slice: SliceRef, start_us: number, span_us: number, slack_us: number,
/**
 * On the observed path.
 */
gap: Gap | null, id: TaskId, label: string,
/**
 * Its function, or what it is if it has none.
 */
name: string, };

/**
 * One step on one device. A step that launched nothing has no row.
 */
export type StepTime = { name: string, device: number,
/**
 * The step's length on the host.
 */
host_us: number, events: number,
/**
 * Of its first GPU event, from the start of the trace.
 */
start_us: number,
/**
 * These are as for a device, but of the step's events alone.
 */
span_us: number, busy_us: number, idle_us: number, exposed_communication_us: number, };

export type Stretches = { count: number,
/**
 * Each start and end, in µs from the run's first slice.
 */
longest_us: Array<[number, number]>, };

export type SubjectKind = "run" | "trace" | "serving" | "cycles" | "log" | "pipes";

export type Summary = { artifacts: Array<Artifact>, runs: Array<Overview>,
/**
 * Those that ran on several ranks.
 */
dispatches: Array<RankTable>,
/**
 * The same for traces with GPU events.
 */
gpu_jobs: Array<GpuJob>,
/**
 * Of the serving traces.
 */
workers: Array<WorkerRow>,
/**
 * Task graphs, dumps and logs that have no timing beside them.
 */
untimed: Array<EntryInfo>,
/**
 * These three are of the runtime's logs.
 */
failures: Array<CallFailure>, builds: Array<BuildOverview>, invocations: Array<InLog<Invocation>>, benchmarks: Array<InLog<Benchmark>>, };

/**
 * Its findings are the input's, and all those about speed and builds.
 */
export type SummaryRequest = Record<symbol, never>;

export type TaskBounds = { id: TaskId, label: string, slices: number,
/**
 * From its first start to its last end, over all its blocks. `None` if it never ran on a core.
 */
bounds_ns: [number, number] | null, };

export type TaskDetails = { hue: Hue, kind: TaskKind, functions: Array<string>, blocks: number | null, manual_scope: boolean,
/**
 * Whether its consumers may be staged before it finishes.
 */
allows_early_dispatch: boolean, eligible_for_early_dispatch: boolean,
/**
 * Filled in by a caller that can read `record`.
 */
arguments: Array<Argument>,
/**
 * Filled in by a caller that has the run.
 */
timing: TaskTiming | null, predecessor_count: number, predecessors: Array<EdgeDetails>, successor_count: number, successors: Array<EdgeDetails>, id: TaskId, label: string,
/**
 * Its function, or what it is if it has none.
 */
name: string, };

/**
 * A task's id within one capture. It is a string in JSON, because a double would merge distinct ids above 2^53.
 */
export type TaskId = string;

export type TaskKind = "aic" | "aiv" | "mix" | "dummy" | "allocation" | "unknown";

export type TaskMatches = { total: number, tasks: Array<TaskName>,
/**
 * Of all that match, each once.
 */
names: Array<string>, };

/**
 * A task, as it is shown in lists.
 */
export type TaskName = { id: TaskId, label: string,
/**
 * Its function, or what it is if it has none.
 */
name: string, };

export type TaskRequest = { run: string, task: TaskId, };

/**
 * A run's schedule gives it.
 */
export type TaskTiming = { first_slice: SliceRef, slices: number, start_us: number, span_us: number,
/**
 * How much longer it could take before it lengthened the static path.
 */
slack_us: number, is_on_static_path: boolean, is_on_observed_path: boolean, };

export type TensorOptions = {
/**
 * By default the error, if the tensor has one.
 */
layer: Layer | null,
/**
 * The rows and the columns that are shown, each with its start and its end. By default, all.
 */
part: [[number, number], [number, number]] | null, };

export type TensorPicture = { name: string, data_type: string, shape: Array<number>, layer: Layer,
/**
 * The rows and columns of the whole tensor, of the part that is shown, and of one cell.
 */
size: [number, number], part: [[number, number], [number, number]], cell: [number, number],
/**
 * Row by row, each cell stands for its element that lies furthest from 0 in the layer, so that no zoom hides a
 * fault. These lists have that element's position, its two values, and its shade: from -1 to 1, or `null` if it
 * is not finite.
 */
positions: Array<number>, found: Array<ShownNumber>, expected: Array<ShownNumber> | null, shades: Array<number | null>,
/**
 * What a shade of 1 stands for.
 */
full_shade: number,
/**
 * These two are of the layer in the part that is shown. The bins run from its least value to its greatest.
 */
statistics: TensorStatistics, histogram: Array<number>, };

export type TensorRef = { "of": "task", run: string, task: TaskId, argument: number, stage: DumpStage, } | { "of": "pass", build: string, compilation: number, function: string | null, } | { "of": "launch", before: string, after: string, } | { "of": "output", name: string, };

export type TensorRequest = { tensor: TensorRef, options: TensorOptions, };

export type TensorStatistics = {
/**
 * These three are of the finite values.
 */
min: number | null, max: number | null, mean: number | null, nan: number, infinite: number, };

export type TextDiff = {
/**
 * What the sides are. A text on its own has no `before`.
 */
before: string | null, after: string, language: Language, added: number, removed: number,
/**
 * Why it is not the diff that was asked for, or what to bear in mind.
 */
note: string | null,
/**
 * Whether the text on its own is a stage's input, as it has no output.
 */
is_input: boolean,
/**
 * The position of the stage that `before` is, if it was asked for as the previous one.
 */
previous_stage: number | null, rows: Array<DiffRow>, };

export type TextFind = {
/**
 * The stage's position, from 0.
 */
stage: number, number: number, name: string, unit: string | null, event: Presence,
/**
 * False where the stage's true input is not on record, so that an earlier pass may have done it.
 */
is_certain: boolean,
/**
 * How many lines hold the text.
 */
before: number | null, after: number,
/**
 * The first line that came, or else the first that went, which is then one of the input.
 */
line: number, text: string, };

export type TextRequest = { at: StageRef, baseline: Baseline, focus: Focus, };

export type Tile = { rows: Array<TileRow>,
/**
 * A name and a task, either of which may be empty.
 */
captions: Array<[string, string]>, };

export type TileBuffer = { name: string, base: string,
/**
 * `None` in shared memory, if nothing says where the compiler put it.
 */
offset: number | null,
/**
 * Where the map then draws it.
 */
drawn_at?: number,
/**
 * How many of its shape a pipeline keeps in shared memory. The size counts all.
 */
copies?: number,
/**
 * The MemRef's, which may be that of a shared buffer.
 */
size: number,
/**
 * The tile's own.
 */
used_bytes: number, first_line: number, last_line: number,
/**
 * The later lines that name it, or a carry that stands for it.
 */
uses: Array<number>, operation: string | null,
/**
 * Whether it is another name for a tile's bytes, or a view of them.
 */
is_alias: boolean, source: SourcePlace | null, shape: Array<string>, valid_shape: Array<string> | null, data_type: string, blayout: string | null, slayout: string | null, fractal: number | null, pad: string | null, };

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

export type TileRequest = { board: string, key: TileKey, };

export type TileRow = string | Array<number | null>;

export type Tiled = { name: string, buffering: string, ops: number, pre_cycles: number, kernel_cycles: number, post_cycles: number,
/**
 * Of the three, that before and after the kernel.
 */
dma_share: number, };

export type TilesRequest = { at: StageRef, side: StageSide, };

export type TimeOnPath = { name: string, functions: Array<string>, hue: Hue, static_us: number, observed_tasks: number, observed_compute_us: number, observed_stall_us: number,
/**
 * Compute and stall, over the makespan.
 */
share: number, };

export type TopFunction = { name: string | null, label: string, hue: Hue, count: number, total_us: number, self_us: number | null, mean_us: number, share: number, };

/**
 * Between a function's tasks and global memory.
 */
export type Traffic = { function: string,
/**
 * Its rows in the table of functions.
 */
rows: Array<string>, tasks: number, read_bytes: number, written_bytes: number,
/**
 * Over the total time of its slices, so for one core.
 */
gb_per_s: number | null, };

export type TunedConfig = { config: string, median_ms: number | null, is_winner: boolean,
/**
 * The position of the kernel that it was compiled to, if only one fits.
 */
compilation: number | null, };

export type TuningReport = { name: string, rank: number | null,
/**
 * Older tracers record no key and no times; the tuning is then told from its launches and their arguments.
 */
key: string | null, duration_ms: number | null, is_cached: boolean,
/**
 * The fastest comes first.
 */
configs: Array<TunedConfig>, };

export type Unchecked = { index: number | null, name: string, function: string | null, reason: string, };

/**
 * How busy some lanes are over the whole timeline, in percent.
 */
export type UseSeries = { name: string, percent: Array<number>, };

export type Verdict = "same" | "noise" | "unconfirmed" | "lower" | "higher" | "new" | "vanished";

export type Verified = {
/**
 * The earliest of any subject.
 */
first_wrong: FirstWrong | null, unchecked: Array<Unchecked>, subjects: Array<VerifiedSubject>,
/**
 * What even a snapshot that is right may still get wrong on the device.
 */
not_modelled: Array<NotModelled>,
/**
 * By run, with `--races`.
 */
runs?: Array<Races>, };

/**
 * A whole program, or one function.
 */
export type VerifiedSubject = { build: string, kernel: string, function: string | null,
/**
 * The stage whose result the others were held to; `None` if that was given, or if none ran.
 */
truth: string | null, runs: number,
/**
 * How many tasks those could share, and how many of them differ and so had to be run.
 */
tasks: number, distinct_tasks: number,
/**
 * `None` unless the inputs are those of a call that a capture saved.
 */
saved_arguments: SavedArguments | null,
/**
 * The inputs that nobody gave.
 */
generated: Array<string>,
/**
 * The lines of the truth's operations that no input reached.
 */
unreached: Array<number>, stages: Array<StageVerdict>, first_wrong: FirstWrong | null, };

export type VerifyRequest = {
/**
 * Verify each kernel alone, which suits a large model
 */
each_function?: boolean,
/**
 * Instead, look for tasks that touch the same bytes and that deps.json does not order, and count the bytes moved
 */
races?: boolean,
/**
 * With --races, only this run
 */
run?: string | null,
/**
 * How many chips the host has, which is a snapshot's only constant [default: as in distributed_meta.json]
 */
constant?: number | null,
/**
 * Generate the inputs, even if a capture saved those of a real call with the build
 */
synthetic?: boolean,
/**
 * Only this build
 */
build?: string | null,
/**
 * Only this kernel, by name, by its number from 1, or by the start of its hash
 */
kernel?: string | null,
/**
 * Only the kernel at this position, from 0.
 */
compilation?: number | null,
/**
 * Only this function, followed through outlining and splitting
 */
function?: string | null, };

export type WhatIf = { scales: Array<Scale>,
/**
 * The least and the greatest of the two estimates.
 */
makespan_us: [number, number], saving_us: [number, number],
/**
 * Keeps the recorded cores, order and delays.
 */
same_schedule_us: number,
/**
 * Schedules anew with median delays, and is corrected for its error on the unchanged run.
 */
rescheduled_us: number,
/**
 * That error, as a share of the makespan. Negative if it was too quick.
 */
rescheduling_error: number, caveat: string, };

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

export type WorkersRequest = {
/**
 * Only this run, or those below it (`rank0` for `rank0/d1`)
 */
run?: string | null,
/**
 * Sort by this column, greatest first
 */
sort?: SortKey | null,
/**
 * Reverse the order
 */
reverse?: boolean,
/**
 * Only rows whose name contains this text, in any case
 */
filter?: string | null,
/**
 * Only the first rows
 */
top?: number | null, };

/**
 * Along one axis, the indices that have a wrong value.
 */
export type WrongIndices = { first: number, last: number, count: number, };

export type WrongOutput = { difference: Difference,
/**
 * The statement that should have written the worst value: in the user's source, and in the build.
 */
source: SourcePlace | null, place: BuildPlace | null, id: TaskId, label: string, function: string, argument: number,
/**
 * Its name or, without a program, `argument 2`.
 */
parameter: string, };
