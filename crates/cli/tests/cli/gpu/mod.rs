//! Where a GPU's time goes, in traces from PyTorch's profiler.

mod compiled;
mod elsewhere;
mod properties;
mod times;

use serde_json::{Value, json};

use crate::support::Folder;

const TRACE: &str = "rank0.json";

/// The first rank of the recorded job, alone.
fn one_rank() -> Folder {
    let folder = Folder::recorded("gpu");
    folder.remove("rank1.json");
    folder
}

fn on_host(category: &str, name: &str, thread: u32, [start, end]: [i64; 2], correlation: u32) -> Value {
    let args = json!({ "correlation": correlation });
    json!({ "ph": "X", "cat": category, "name": name, "pid": 9, "tid": thread, "ts": start, "dur": end - start, "args": args })
}

fn launch(times: [i64; 2], correlation: u32) -> Value {
    on_host("cuda_runtime", "cudaLaunchKernel", 1, times, correlation)
}

fn on_gpu(category: &str, name: &str, stream: u32, [start, end]: [i64; 2], correlation: u32) -> Value {
    let args = json!({ "device": 0, "stream": stream, "correlation": correlation });
    json!({ "ph": "X", "cat": category, "name": name, "pid": 0, "tid": stream, "ts": start, "dur": end - start, "args": args })
}

fn kernel(name: &str, times: [i64; 2], correlation: u32) -> Value {
    on_gpu("kernel", name, 7, times, correlation)
}

fn trace_of(events: &[Value]) -> Folder {
    Folder::with(TRACE, &json!({ "traceEvents": events }))
}
