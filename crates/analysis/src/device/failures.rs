//! The runtime's error codes, in plain words.

use tilescope_model::device::{Resource, RuntimeFailure};
use tilescope_model::wording::{grouped, sentence};

const RINGS: &str = "`tilescope rings KERNEL` works out sizes that are enough.";
const SLOW_OR_STUCK: &str = "Look for a wait that nothing ends: `tilescope check` finds those in the kernel and in its \
    generated C++. If the kernel is only slow, as on the simulator,";
const ASYNCHRONOUS: &str =
    "Check the task's asynchronous transfers: each needs a valid event, and a task may register only a few.";

pub fn name_of(code: u32) -> Option<&'static str> {
    Some(match code {
        1 => "SCOPE_DEADLOCK",
        2 => "HEAP_RING_DEADLOCK",
        3 => "FLOW_CONTROL_DEADLOCK",
        4 => "DEP_POOL_OVERFLOW",
        5 => "INVALID_ARGS",
        7 => "REQUIRE_SYNC_START_INVALID",
        8 => "TENSOR_WAIT_TIMEOUT",
        9 => "EXPLICIT_ORCH_FATAL",
        10 => "SCOPE_TASKS_OVERFLOW",
        11 => "TENSORMAP_OVERFLOW",
        100 => "SCHEDULER_TIMEOUT",
        101 => "ASYNC_COMPLETION_INVALID",
        102 => "ASYNC_WAIT_OVERFLOW",
        103 => "ASYNC_REGISTRATION_FAILED",
        104 => "READY_QUEUE_OVERFLOW",
        107_022 => "ACL_ERROR_RT_DEVICE_TASK_ABORT",
        207_001 => "ACL_ERROR_RT_MEMORY_ALLOCATION",
        507_000 => "ACL_ERROR_RT_INTERNAL_ERROR",
        507_014 => "ACL_ERROR_RT_AICORE_TIMEOUT",
        507_015 => "ACL_ERROR_RT_AICORE_EXCEPTION",
        507_017 => "ACL_ERROR_RT_AICPU_TIMEOUT",
        507_018 => "ACL_ERROR_RT_AICPU_EXCEPTION",
        507_046 => "ACL_ERROR_RT_STREAM_SYNC_TIMEOUT",
        507_899 => "ACL_ERROR_RT_DRV_INTERNAL_ERROR",
        _ => return None,
    })
}

/// The driver's codes say little, and the cause is mostly in the device's own log.
fn driver_failure(code: u32) -> Option<(&'static str, &'static str)> {
    const DEVICE_LOG: &str = "The cause is in the device's own log. Open that beside this one.";
    Some(match code {
        107_022 | 507_899 => ("The device had failed earlier.", "Look for the first failure on this device."),
        207_001 => {
            ("The device has no more memory.", "Use smaller tensors or rings, or stop what else uses the device.")
        }
        507_015 => (
            "A kernel crashed on its core, as after an access outside its memory.",
            "The device's own log names it. `tilescope check` and `tilescope run` find windows that leave their tensor.",
        ),
        507_014 => ("A kernel ran past the driver's timeout.", DEVICE_LOG),
        507_000 | 507_017 | 507_046 => ("The device did not finish the call in time.", DEVICE_LOG),
        507_018 => ("The runtime stopped on the device, and the host was not told why.", DEVICE_LOG),
        _ => return None,
    })
}

pub fn resource_of(code: u32) -> Option<Resource> {
    match code {
        1 | 3 => Some(Resource::TaskWindow),
        2 => Some(Resource::Heap),
        4 => Some(Resource::DepPool),
        _ => None,
    }
}

fn full_heap(failure: &RuntimeFailure, ring: &str) -> String {
    let (Some(size), Some(used), Some(requested)) = (failure.capacity, failure.used, failure.requested) else {
        return format!("The heap of {ring} is full.");
    };
    let [heap, held, wanted] = [size, used, requested].map(grouped);
    if requested > size {
        format!("One allocation asks for {wanted} bytes, and the whole heap of {ring} has {heap}.")
    } else if used.saturating_add(requested) <= size {
        format!(
            "The heap of {ring} has no room for {wanted} bytes in one piece. It has {heap} bytes, and the {held} that \
             are in use lie in the middle."
        )
    } else {
        format!("The heap of {ring} is full: {held} of its {heap} bytes are in use, and {wanted} more are asked for.")
    }
}

fn timeout(failure: &RuntimeFailure, stuck: Option<&str>) -> (String, String) {
    let class = failure.sub_class.as_deref().and_then(|class| class.split(':').next());
    let cause = match (class, stuck) {
        (Some("S3"), _) => "Tasks are ready and cores are idle, but the scheduler dispatches none.",
        (Some("S4"), _) => "No task runs or is ready: all that are left wait for each other.",
        (Some("S5"), _) => "All submitted tasks have ended, and the orchestration neither submits more nor ends.",
        (Some("unknown"), None) => "The scheduler made no progress, and its own counts of tasks do not add up.",
        _ => {
            let core = failure.stuck_core.map_or(String::new(), |core| format!(" on core {core}"));
            let cause = sentence(&format!("{} started{core} and did not return", stuck.unwrap_or("a kernel")));
            // The runtime's own hint names a variable that it does not read.
            return (cause, format!("{SLOW_OR_STUCK} raise `SIMPLER_SCHEDULER_TIMEOUT_MS`."));
        }
    };
    (cause.into(), "Run it again with the log level `info`, which lists each task that is left.".into())
}

/// The cause and the remedy. `stuck` names the task that did not return, and `run_config` has sizes that are enough.
pub fn explain(failure: &RuntimeFailure, stuck: Option<&str>, run_config: Option<&str>) -> (String, String) {
    if let Some((cause, remedy)) = driver_failure(failure.code) {
        return (cause.into(), remedy.into());
    }
    let ring = failure.ring.map_or("a ring".into(), |ring| format!("ring {ring}"));
    let capacity = failure.capacity.map_or(String::new(), |size| format!(" of {}", grouped(size)));
    let said = failure.detail.as_ref().map_or(".".into(), |detail| format!(": {}.", detail.trim_end_matches('.')));
    let larger = |option: &str| match run_config {
        Some(config) => format!("Run it with `{config}`, which is enough for this program."),
        None => {
            format!("Raise `{option}`. The log cannot say how far, and the size that it suggests may fail too: {RINGS}")
        }
    };
    match failure.code {
        1 => (
            format!(
                "One scope has more tasks than the window{capacity} of {ring} holds. A scope frees nothing before it ends."
            ),
            larger("ring_task_window"),
        ),
        2 => (full_heap(failure, &ring), larger("ring_heap")),
        3 if failure.is_proved => (
            format!(
                "Nested scopes together fill the window{capacity} of {ring}, and the outer one frees nothing before it ends."
            ),
            larger("ring_task_window"),
        ),
        3 => (
            format!("The window{capacity} of {ring} is full, and none of its tasks was freed in time."),
            larger("ring_task_window"),
        ),
        4 => (
            format!("A task has more dependencies than the pool{capacity} has room for."),
            "Raise `ring_dep_pool`: the number of edges that `tilescope deps` counts is always enough. Or let a task \
             wait for fewer others, by joining them with `pl.system.task_dummy`."
                .into(),
        ),
        5 => (
            format!("The orchestration made a call that the runtime refuses{said}"),
            "Mend that call. No larger ring helps.".into(),
        ),
        7 => (
            format!("A task must start all its blocks at once, and has more blocks than there are cores{said}"),
            "Give it fewer blocks, or leave out `sync_start`.".into(),
        ),
        8 => (
            format!(
                "The orchestration waits to read or write a tensor, and {} did not return.",
                stuck.unwrap_or(if failure.writer_with_stuck_reader.is_some() {
                    "one of its readers"
                } else {
                    "a task that uses it"
                })
            ),
            format!("{SLOW_OR_STUCK} give it less work."),
        ),
        9 => (
            format!("The program itself reported a failure{said}"),
            "Look for that message in the orchestration.".into(),
        ),
        10 => (
            "The open scopes hold more tasks than the runtime can list.".into(),
            "Cut the work into more scopes.".into(),
        ),
        11 => (
            "The tasks that are alive write more tensors than the runtime can track.".into(),
            "Cut the work into more scopes, or order some tasks by hand in a `pl.manual_scope`.".into(),
        ),
        100 => timeout(failure, stuck),
        101..=103 => {
            ("A task's asynchronous completion could not be registered or followed.".into(), ASYNCHRONOUS.into())
        }
        104 => (
            "More tasks were ready at once than the scheduler's queue holds.".into(),
            "Use a smaller `ring_task_window`.".into(),
        ),
        0 => (format!("The runtime gave up{said}"), "Read the log from this line on.".into()),
        code => (
            format!("The runtime failed with code {code}, which tilescope does not know{said}"),
            "Read the log from this line on. On a chip, open the device's own log too.".into(),
        ),
    }
}
