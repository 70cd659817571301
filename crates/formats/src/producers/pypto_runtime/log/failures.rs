//! The runtime's lines about a failed call. One call prints many, and the first `FATAL` or timeout is its cause:
//!
//! ```text
//! FATAL: Task Allocator Deadlock - Heap Exhausted! ring=2         the cause
//!   Heap ring 2: top=0, tail=0, size=3072, used=0, available=3072 its figures
//! PTO2 runtime failed: orch_error_code=2 sched_error_code=0 …     the host's summary, which an abort leaves out
//! RuntimeError: finalize_native_run failed with code -2           the end
//! ```

use tilescope_model::device::{RuntimeFailure, StalledTask, TaskState};
use tilescope_model::{FunctionId, TaskId};

use super::{field, number};

pub(super) const MARKS: [&str; 7] = ["FATAL", SUMMARY, TIMEOUT, SUB_CLASS, DRIVER_ERROR, STREAM_TIMEOUT, RAISED];
const SUMMARY: &str = "PTO2 runtime failed";
const TIMEOUT: &str = "TIMEOUT_EXIT ";
const SUB_CLASS: &str = "PTO2 scheduler timeout sub_class=";
const DRIVER_ERROR: &str = "ACL error detail: ";
const STREAM_TIMEOUT: &str = "Stream sync timeout: stream=";
const RAISED: &str = "_native_run failed with code ";
const SCHEDULER_TIMEOUT: u32 = 100;
const STREAM_SYNC_TIMEOUT: u32 = 507_046;
/// The runtime's own codes lie below this, and the driver's above.
const FIRST_DRIVER_CODE: u32 = 100_000;

/// What follows `FATAL: `, and the code that it stands for.
const CAUSES: [(&str, u32); 10] = [
    ("Graph Heap Exhausted", 2),
    ("Task Window Exhausted", 3),
    ("Fanin Capacity Exhausted", 4),
    ("Scope Deadlock", 1),
    ("Task Allocator Deadlock - Heap Exhausted", 2),
    ("Task Allocator Deadlock - Task Ring Full", 3),
    ("Fanin Spill Pool", 4),
    ("Dependency Pool", 4),
    ("Invalid Arg", 5),
    ("TensorMap Entry Pool", 11),
];

/// The code of the failure that this line reports, if it reports one.
pub(super) fn code_in(line: &str) -> Option<u32> {
    if let Some((_, cause)) = line.split_once("FATAL: ") {
        let known = CAUSES.iter().find(|(start, _)| cause.starts_with(start)).map(|(_, code)| *code);
        // Other programs print that word too. The runtime names its source file.
        let is_of_runtime = line.contains("[ERROR] ") && (line.contains(".cpp:") || line.contains(".h:"));
        return known.or(is_of_runtime.then_some(0));
    }
    if line.contains(STREAM_TIMEOUT) {
        return Some(STREAM_SYNC_TIMEOUT);
    }
    if line.contains(DRIVER_ERROR) {
        return number_after(line, DRIVER_ERROR);
    }
    if let Some((_, code)) = line.split_once(RAISED) {
        return number_after(&format!(" {}", code.trim_start_matches('-')), " ");
    }
    if line.contains("FATAL(code=") {
        return number(line, "latched").filter(|&code| code != 0).or(number_after(line, "FATAL(code="));
    }
    if (line.contains(TIMEOUT) && line.contains("[STALL ")) || line.contains(SUB_CLASS) {
        return Some(SCHEDULER_TIMEOUT);
    }
    let summary = line.split_once(SUMMARY)?.1;
    let mut codes = ["orch_error_code", "sched_error_code", "rc"].into_iter().filter_map(|key| number(summary, key));
    codes.find(|&code: &i32| code != 0).map(i32::unsigned_abs)
}

fn number_after<T: std::str::FromStr>(line: &str, words: &str) -> Option<T> {
    let rest = line.split_once(words)?.1.trim_start();
    rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// The two numbers of `3/4` or `4 / 4`.
fn fraction_after(line: &str, words: &str) -> Option<(u64, u64)> {
    Some((number_after(line, words)?, number_after(line.split_once(words)?.1, "/")?))
}

fn stalled_task(line: &str) -> Option<StalledTask> {
    let fields = line.split_once("] TASK ")?.1;
    let state = match field(fields, "state")? {
        "RUNNING" => TaskState::Running,
        "READY" => TaskState::Ready,
        _ => TaskState::Waiting,
    };
    let kernels = fields.split_once("kernels=[")?.1;
    let functions = ["aic:", "aiv0:", "aiv1:"].into_iter().filter_map(|slot| number_after(kernels, slot));
    Some(StalledTask { id: TaskId(number(fields, "task_id")?), state, functions: functions.map(FunctionId).collect() })
}

#[derive(Default)]
pub(super) struct Failures {
    ended: Vec<RuntimeFailure>,
    current: Option<RuntimeFailure>,
    /// Whether the current one has more than a summary, which a chip's host may print before its device's lines.
    has_cause: bool,
    has_summary: bool,
}

impl Failures {
    pub fn read(&mut self, line: &str, line_number: u64) {
        if line.contains("[CLOCK_ANCHOR]") || line.contains(" failed with code ") {
            // A traceback may repeat the error, so it counts only if the log has told of no failure.
            if let Some(code) = code_in(line).filter(|_| self.current.is_none() && self.ended.is_empty()) {
                self.begin_or_go_on(code, line, line_number);
            }
            return self.end_failure();
        }
        if let Some(code) = code_in(line) {
            self.begin_or_go_on(code, line, line_number);
        }
        if let Some(failure) = &mut self.current {
            read_figures(failure, line);
            read_tasks(failure, line);
        }
    }

    fn begin_or_go_on(&mut self, code: u32, line: &str, line_number: u64) {
        let is_cause = line.contains("FATAL") || line.contains(TIMEOUT);
        let is_summary = line.contains("orch_error_code=");
        // The host sums a call up once, after all that its device has said.
        if self.has_summary && (is_summary || (is_cause && self.has_cause)) {
            self.end_failure();
        }
        let failure = self.current.get_or_insert(RuntimeFailure { code, line: line_number, ..Default::default() });
        // The driver has one code for all that the runtime can say.
        if failure.code >= FIRST_DRIVER_CODE && code < FIRST_DRIVER_CODE {
            (failure.code, failure.line) = (code, line_number);
        }
        if is_cause && !self.has_cause {
            failure.code = code;
            failure.line = line_number;
            failure.ring = number(line, "ring").or(number_after(line, "(ring "));
            failure.detail = line.split_once("FATAL(").and_then(|(_, rest)| Some(rest.split_once("): ")?.1.into()));
            if code == 0 {
                failure.detail = line.split_once("FATAL: ").map(|(_, cause)| cause.into());
            }
        }
        self.has_cause |= is_cause;
        self.has_summary |= is_summary;
    }

    fn end_failure(&mut self) {
        self.ended.extend(self.current.take());
        self.has_cause = false;
        self.has_summary = false;
    }

    pub fn finish(mut self) -> Vec<RuntimeFailure> {
        self.end_failure();
        self.ended
    }
}

/// A report lists every resource, and only the one that the code names is at fault. The first figure counts.
fn read_figures(failure: &mut RuntimeFailure, line: &str) {
    let usage = match failure.code {
        1 => number_after(line, "Tasks in current scope (").zip(number_after(line, "task_window_size (")),
        2 if line.contains("Heap ring ") => number(line, "used").zip(number(line, "size")),
        3 if line.contains("Task window: ") => fraction_after(line, "used="),
        3 if line.contains("Task ring ") => fraction_after(line, "active="),
        4 | 11 => fraction_after(line, "Pool used:"),
        _ => None,
    };
    if let Some((used, capacity)) = usage.filter(|_| failure.capacity.is_none()) {
        failure.used = Some(used);
        failure.capacity = Some(capacity);
    }
    let requested = match failure.code {
        2 => number_after(line, "Requested:"),
        4 | 11 => number_after(line, "Needed:"),
        _ => None,
    };
    failure.requested = failure.requested.or(requested);
    failure.is_proved |= line.contains("Provable head-of-line deadlock");
    if failure.code == 5 && failure.detail.is_none() {
        failure.detail = line.split_once("] Error: ").map(|(_, error)| error.into());
    }
}

fn read_tasks(failure: &mut RuntimeFailure, line: &str) {
    if let Some((_, producer)) = line.split_once("producer (").filter(|_| failure.stuck_task.is_none()) {
        let place: Option<(u32, u32)> = number_after(producer, "ring=").zip(number_after(producer, "local="));
        let task = place.map(|(ring, local)| TaskId::in_ring(ring, local));
        // That producer has ended, and one of its readers has not.
        if line.contains("consumers of producer (") {
            failure.writer_with_stuck_reader = task;
        } else {
            failure.stuck_task = task;
        }
    }
    if (line.contains(TIMEOUT) || line.contains(SUB_CLASS)) && failure.sub_class.is_none() {
        failure.sub_class = field(line, "sub_class").map(String::from);
        // These are -1 if no task was running.
        failure.stuck_task = failure.stuck_task.or(number(line, "stuck_task_id").map(TaskId));
        failure.stuck_core = number(line, "stuck_core");
    }
    if let Some(task) = stalled_task(line) {
        failure.stalled.push(task);
    }
}
