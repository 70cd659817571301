//! Writes synthetic runs and traces: the built-in examples, and inputs of any size for tests and benchmarks.
//!
//! Every time here is invented, and every file says so in `metadata.synthetic`. The crate shares no code with the
//! readers, so that it can check them.

mod chip;
mod files;
mod kineto;
mod program;
mod shapes;
mod traces;

use std::io;
use std::path::Path;

pub use kineto::write_kineto_trace;
pub use shapes::{RunShape, write_live_tiles, write_shaped_run};
pub use traces::{write_chrome_trace, write_many_names, write_serving_trace};

#[derive(Clone, Debug)]
pub struct RunSpec {
    pub slices: usize,
    pub seed: u64,
    /// Factors on the durations of functions, by name.
    pub scales: Vec<(String, f64)>,
}

impl RunSpec {
    pub fn new(slices: usize) -> RunSpec {
        RunSpec { slices, seed: 1, scales: Vec::new() }
    }
}

/// Writes the records, `deps.json` and name map of a decoder on a chip of 24 cube and 48 vector cores.
/// Returns its makespan in µs.
pub fn write_run(folder: &Path, spec: &RunSpec) -> io::Result<f64> {
    write_tasks(folder, &program::decoder(spec.slices), spec)
}

fn write_tasks(folder: &Path, tasks: &[program::Task], spec: &RunSpec) -> io::Result<f64> {
    let schedule = chip::simulate(tasks, spec);
    std::fs::create_dir_all(folder)?;
    files::write_records(folder, tasks, &schedule)?;
    files::write_deps(folder, tasks)?;
    files::write_name_map(folder, tasks)?;
    let slices = || schedule.cores.iter().flatten();
    let ticks = slices().map(|it| it.end).max().unwrap_or(0) - slices().map(|it| it.start).min().unwrap_or(0);
    Ok(ticks as f64 / chip::TICKS_PER_MICROSECOND)
}

/// Writes the runs and traces of the repository's `examples/`.
pub fn write_examples(folder: &Path) -> io::Result<()> {
    let spec = RunSpec::new(2 * program::SLICES_PER_LAYER);
    write_run(&folder.join("decode/dfx_outputs"), &spec)?;
    write_tasks(&folder.join("feed-forward/dfx_outputs"), &program::feed_forward(), &spec)?;
    // Something to compare it with.
    let scales = vec![("attention_aiv".into(), 0.7), ("qkv_proj".into(), 0.8)];
    write_run(&folder.join("decode-tuned/dfx_outputs"), &RunSpec { seed: 2, scales, ..spec })?;
    std::fs::create_dir_all(folder.join("serving"))?;
    write_serving_trace(&folder.join("serving/serving-strace-swimlane.json"))
}
