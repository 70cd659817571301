//! The runtime's kinds of file, and how each is told.

use super::{log, pmu, read_run};
use crate::chrome;
use crate::producer::{Content, FileKind, Outline, Role, Sample};

pub(super) const DEPS_NAME: &str = "deps.json";
pub(super) const PMU_NAME: &str = "pmu.csv";
pub(super) const ARGUMENT_DUMP_NAME: &str = "args_dump.json";
pub(super) const SCOPE_STATISTICS_NAME: &str = "scope_stats.jsonl";
pub(super) const DISPATCH_PROGRAM_NAME: &str = "dispatch_program.json";
pub(super) const DISPATCH_IDENTITY_NAME: &str = "dispatch_identity.json";

pub(super) static ALL: [&FileKind; 12] = [
    &RECORDS,
    &MERGED_TRACE,
    &DEPS,
    &NAME_MAP,
    &PMU,
    &HOST_PHASES,
    &HOST_LOG,
    &DISPATCH_PROGRAM,
    &DISPATCH_IDENTITY,
    &ARGUMENT_DUMP,
    &SCOPE_STATISTICS,
    &RUNTIME_LOG,
];

fn is_json_named(name: &str, prefixes: &[&str]) -> bool {
    name.ends_with(".json") && prefixes.iter().any(|prefix| name.starts_with(prefix))
}

pub(super) static RECORDS: FileKind = FileKind {
    id: "swimlane-records",
    noun: "records file",
    content: Content::Json(is_records),
    has_usual_name: |_, name| {
        is_json_named(name, &["chip_swimlane_records", "l2_swimlane_records", "l2_perf_records", "perf_swimlane_"])
    },
    reads_past_damage: false,
    role: Role::Records(read_run),
};

fn is_records(outline: &Outline, _: &Sample) -> bool {
    let has_tasks = outline.has_any(&["aicore_tasks.[]", "aicpu_scheduler_phases", "aicpu_orchestrator_phases"])
        || outline.has_all(&["tasks.core_id", "tasks.start_time_us"])
        || outline.has_all(&["aicore_tasks", "metadata"]);
    has_tasks && !chrome::is_trace(outline)
}

/// A Chrome trace that the runtime's converter made from records.
pub(super) static MERGED_TRACE: FileKind = FileKind {
    id: "merged-trace",
    noun: "merged trace",
    content: Content::Json(is_merged_trace),
    has_usual_name: |_, name| is_named_as_merged(name),
    reads_past_damage: false,
    role: Role::Records(read_run),
};

fn is_named_as_merged(name: &str) -> bool {
    is_json_named(name, &["merged_swimlane", "CPM_", "l3_swimlane"])
}

fn is_merged_trace(outline: &Outline, sample: &Sample) -> bool {
    let has_own_lanes = || sample.contains("Worker View\"") || sample.contains("\"AICore View\"");
    chrome::is_trace(outline) && (has_own_lanes() || is_named_as_merged(&sample.name))
}

pub(super) static DEPS: FileKind = FileKind {
    id: "deps",
    noun: "task graph",
    content: Content::Json(is_deps),
    has_usual_name: |_, name| name == DEPS_NAME,
    reads_past_damage: false,
    role: Role::TaskGraph(read_run),
};

fn is_deps(outline: &Outline, _: &Sample) -> bool {
    let has_tasks = outline.has_any(&["tasks.task_id"]) && outline.has_any(&["tasks.kernel_ids", "tasks.scope"]);
    (has_tasks || outline.has_all(&["edges.pred", "edges.succ"])) && !chrome::is_trace(outline)
}

pub(super) static NAME_MAP: FileKind = FileKind {
    id: "name-map",
    noun: "name map",
    content: Content::Json(|outline, _| outline.has_any(&["callable_id_to_name"]) && !chrome::is_trace(outline)),
    has_usual_name: |_, name| is_json_named(name, &["name_map"]),
    reads_past_damage: false,
    role: Role::Companion,
};

pub(super) static PMU: FileKind = FileKind {
    id: "pmu",
    noun: "PMU table",
    content: Content::Text(|sample| pmu::find_header(&sample.head).is_some()),
    has_usual_name: |_, name| name == PMU_NAME,
    reads_past_damage: false,
    role: Role::Untimed(read_run),
};

pub(super) static HOST_PHASES: FileKind = FileKind {
    id: "host-phases",
    noun: "host phase file",
    content: Content::Json(|outline, _| outline.has_all(&["inv", "records.start_ns"])),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::Companion,
};

/// Only its name tells it. A terminal's log of some other run has the same lines, and would misplace this one.
pub(super) static HOST_LOG: FileKind = FileKind {
    id: "host-log",
    noun: "host log",
    content: Content::Text(|_| false),
    has_usual_name: |_, name| is_named_as_host_log(name),
    reads_past_damage: false,
    role: Role::Companion,
};

fn is_named_as_host_log(name: &str) -> bool {
    name.ends_with(".log") && (name.starts_with("host.") || name.starts_with("host_clock_alignment."))
}

/// What a script printed. It belongs to no folder, since it holds every call that the script made.
pub(super) static RUNTIME_LOG: FileKind = FileKind {
    id: "runtime-log",
    noun: "runtime log",
    content: Content::Text(|sample| !is_named_as_host_log(&sample.name) && log::is_runtime_log(sample)),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::Trace(log::read),
};

pub(super) static ARGUMENT_DUMP: FileKind = FileKind {
    id: "argument-dump",
    noun: "argument dump",
    content: Content::Json(|outline, _| outline.has_all(&["args.task_id", "args.arg_index", "args.stage"])),
    has_usual_name: |_, name| name == ARGUMENT_DUMP_NAME,
    reads_past_damage: false,
    role: Role::Untimed(read_run),
};

pub(super) static SCOPE_STATISTICS: FileKind = FileKind {
    id: "scope-statistics",
    noun: "scope file",
    content: Content::Json(|outline, _| outline.has_all(&["task_window_max", "heap_max"])),
    has_usual_name: |_, name| name == SCOPE_STATISTICS_NAME,
    reads_past_damage: false,
    role: Role::Untimed(read_run),
};

/// Only its name tells it, since any file may have a `program`.
pub(super) static DISPATCH_PROGRAM: FileKind = FileKind {
    id: "dispatch-program",
    noun: "program name",
    content: Content::Json(|_, _| false),
    has_usual_name: |_, name| name == DISPATCH_PROGRAM_NAME,
    reads_past_damage: false,
    role: Role::Companion,
};

pub(super) static DISPATCH_IDENTITY: FileKind = FileKind {
    id: "dispatch-identity",
    noun: "identity file",
    content: Content::Json(|outline, _| outline.has_all(&["run_id", "task_slot", "endpoint_dispatch_id"])),
    has_usual_name: |_, name| name == DISPATCH_IDENTITY_NAME,
    reads_past_damage: false,
    role: Role::Companion,
};
