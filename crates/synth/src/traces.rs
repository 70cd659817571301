//! Chrome traces: a large general one, and a small one in the shape of pypto-serving's.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::files::write_list;

fn write_trace(file: &Path, events: impl IntoIterator<Item = String>) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(file)?);
    write!(out, r#"{{"metadata": {{"synthetic": true}}, "traceEvents": "#)?;
    write_list(&mut out, events)?;
    writeln!(out, "}}")?;
    out.flush()
}

/// Operators of three kernels each, on 64 threads.
pub fn write_chrome_trace(file: &Path, slices: usize) -> io::Result<()> {
    const THREADS: usize = 64;
    let mut random = Rng::with_seed(1);
    let mut clocks = [0u64; THREADS];
    let operators = (0..).flat_map(|index: usize| {
        let thread = index % THREADS;
        let event = |category: &str, number: usize, start: u64, end: u64| {
            let (ts, dur) = (start as f64 / 1e3, (end - start) as f64 / 1e3);
            format!(
                r#"{{"name":"{category}_{number}","cat":"{category}","ph":"X","ts":{ts:.3},"dur":{dur:.3},"pid":{},"tid":{thread},"args":{{"step":{index},"stream":{thread}}}}}"#,
                thread / 16
            )
        };
        let start = clocks[thread] + random.u64(200..4000);
        let mut now = start;
        let mut kernel = |_| {
            let (number, from) = (random.usize(..200), now + random.u64(100..900));
            now = from + 500 + number as u64 * random.u64(80..120);
            event("kernel", number, from, now)
        };
        let [first, second, third] = [0; 3].map(&mut kernel);
        clocks[thread] = now + 300;
        [event("operator", index % 37, start, clocks[thread]), first, second, third]
    });
    write_trace(file, operators.take(slices))
}

/// Pairs of an operator and the kernel that it launches, joined by a flow. Each pair has a name of its own.
pub fn write_many_names(file: &Path, slices: usize) -> io::Result<()> {
    let events = (0..slices / 2).flat_map(|index| {
        let event = |phase: &str, category: &str, name: &str, pid: u32, rest: &str| {
            let ts = 10 * index + pid as usize;
            format!(r#"{{"ph":"{phase}","cat":"{category}","name":"{name}","pid":{pid},"tid":1,"ts":{ts},{rest}}}"#)
        };
        let name = format!("fused_{index}");
        let link = format!(r#""id":{index},"bp":"e""#);
        [
            event("X", "cpu_op", &name, 1, r#""dur":6"#),
            event("s", "ac2g", "ac2g", 1, &link),
            event("X", "kernel", &name, 2, r#""dur":3"#),
            event("f", "ac2g", "ac2g", 2, &link),
        ]
    });
    write_trace(file, events)
}

/// One request on two workers: a prefill, and then steps of decoding.
pub fn write_serving_trace(file: &Path) -> io::Result<()> {
    let mut random = Rng::with_seed(1);
    let name = |kind: &str, pid: u32, tid: u32, name: &str| json!({ "ph": "M", "name": kind, "pid": pid, "tid": tid, "args": { "name": name } });
    let span = |name: &str, category: &str, pid: u32, start: u64, duration: u64, args: Value| json!({ "ph": "X", "name": name, "cat": category, "pid": pid, "tid": pid, "ts": start, "dur": duration, "args": args });
    let mut events = Vec::new();
    for (pid, process) in [(1, "pypto-serving-api"), (2, "serving-worker-0"), (3, "serving-worker-1")] {
        events.extend([name("process_name", pid, pid, process), name("thread_name", pid, pid, "MainThread")]);
    }
    let mut now = 400;
    for step in 0..24 {
        let scheduling = random.u64(150..600);
        events.push(span("scheduler.schedule", "scheduler", 1, now, scheduling, json!({ "step_id": step })));
        now += scheduling + 100;
        let (phase, typical) = if step == 0 { ("prefill", 96_000) } else { ("decode", 21_000) };
        let ends = [2, 3].map(|pid| {
            let duration = typical + random.u64(..typical / 6) + if (step, pid) == (14, 3) { 26_000 } else { 0 };
            events.extend([
                span(&format!("WorkerProcess.batch_{phase}"), "worker", pid, now, duration, json!({ "step_id": step })),
                span(&format!("PyptoExecutor.run_{phase}"), "executor", pid, now + 300, duration - 900, json!({})),
                span(&format!("{phase}.main"), "kernel", pid, now + 3_000, duration - 4_200, json!({})),
            ]);
            now + duration
        });
        now = ends[0].max(ends[1]) + 200;
    }
    events.push(span("http.completions", "request", 1, 0, now, json!({ "max_tokens": 24 })));
    write_trace(file, events.iter().map(Value::to_string))
}
