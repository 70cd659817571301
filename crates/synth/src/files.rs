//! A run's three files, in the arrays shape, which the runtime's own tools read too.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::json;

use crate::chip::{CLUSTERS, CORES, Schedule, TICKS_PER_MICROSECOND, thread_of};
use crate::program::{FUNCTIONS, Task};

const TENSORS: usize = 1024;
const WEIGHTS: usize = TENSORS;

/// Writes `[a,b,…]`, an element to a line.
pub fn write_list(out: &mut impl Write, elements: impl IntoIterator<Item = String>) -> io::Result<()> {
    out.write_all(b"[")?;
    for (index, element) in elements.into_iter().enumerate() {
        write!(out, "{}\n{element}", if index == 0 { "" } else { "," })?;
    }
    out.write_all(b"]")
}

pub fn write_records(folder: &Path, tasks: &[Task], schedule: &Schedule) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(folder.join("chip_swimlane_records.json"))?);
    let metadata = json!({
        "synthetic": true,
        "clock_freq_hz": (TICKS_PER_MICROSECOND * 1e6) as u64,
        "num_cores": CORES,
        "core_types": (0..CORES).map(|core| if core < CLUSTERS { "aic" } else { "aiv" }).collect::<Vec<_>>(),
        "core_to_thread": (0..CORES).map(thread_of).collect::<Vec<_>>(),
    });
    let rows =
        || schedule.cores.iter().enumerate().flat_map(|(core, own)| (1..).zip(own).map(move |(n, it)| (core, n, it)));
    write!(out, "{{\"chip_swimlane_level\": 4,\n\"metadata\": {metadata},\n\"aicore_tasks\": ")?;
    write_list(
        &mut out,
        rows().map(|(core, n, it)| {
            format!("[{core}, {}, {n}, {}, {}, {}]", tasks[it.task].id, it.start, it.end, it.setup)
        }),
    )?;
    write!(out, ",\n\"aicpu_tasks\": ")?;
    write_list(&mut out, rows().map(|(core, n, it)| format!("[{core}, {n}, {}, {}]", it.dispatch, it.finish)))?;
    write!(out, ",\n\"aicpu_scheduler_phases\": [")?;
    for (thread, phases) in schedule.threads.iter().enumerate() {
        write!(out, "{}", if thread == 0 { "" } else { "," })?;
        let records = phases.iter().enumerate().map(|(index, it)| {
            let pops = if it.kind == "dispatch" { format!(r#""pop_hit": {}, "pop_miss": 0, "#, it.items) } else { String::new() };
            let before = index.checked_sub(1).map_or([0; 3], |before| phases[before].queued);
            format!(
                r#"{{"kind": "{}", "start_cycles": {}, "end_cycles": {}, "loop_iter": {index}, "tasks_processed": {}, {pops}"shared_at_start": {before:?}, "shared_at_end": {:?}}}"#,
                it.kind, it.start, it.end, it.items, it.queued
            )
        });
        write_list(&mut out, records)?;
    }
    write!(out, "],\n\"aicpu_orchestrator_phases\": [")?;
    let submissions = tasks.iter().zip(&schedule.submissions).enumerate().map(|(index, (task, (start, end)))| {
        format!(r#"{{"submit_idx": {index}, "task_id": {}, "start_cycles": {start}, "end_cycles": {end}}}"#, task.id)
    });
    write_list(&mut out, submissions)?;
    writeln!(out, "]}}")?;
    out.flush()
}

/// Buffers are reused in a ring, as the runtime's are.
fn output_of(task: usize) -> usize {
    task % TENSORS
}

fn tensor_id(tensor: usize) -> u64 {
    (tensor as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn view(prefix: &str) -> String {
    format!(r#""{prefix}shape":[16,512],"{prefix}start_offset":"0","{prefix}strides":[512,1]"#)
}

pub fn write_deps(folder: &Path, tasks: &[Task]) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(folder.join("deps.json"))?);
    let submitted = || tasks.iter().enumerate().filter(|(_, task)| task.blocks > 0);
    write!(out, "{{\"tasks\":")?;
    write_list(&mut out, submitted().map(|(index, task)| describe_task(index, task)))?;
    write!(out, ",\n\"tensors\":")?;
    let tensors = (0..TENSORS.min(tasks.len())).chain([WEIGHTS]).map(|tensor| {
        let (id, address) = (tensor_id(tensor), 0x1200_0000_0000 + tensor * 0x8000);
        format!(
            r#"{{"tensor_id":"{id}","buffer_addr":"{address}","version":0,"dtype":"BFLOAT16","buffer_numel":"8192"}}"#
        )
    });
    write_list(&mut out, tensors)?;
    write!(out, ",\n\"edges\":")?;
    write_list(&mut out, submitted().flat_map(|(index, task)| describe_edges(tasks, index, task)))?;
    writeln!(out, "}}")?;
    out.flush()
}

fn describe_task(index: usize, task: &Task) -> String {
    let inputs = task.inputs.iter().map(|&input| ("INPUT", output_of(input)));
    let own = [("OUTPUT_EXISTING", output_of(index)), ("INPUT", WEIGHTS)].into_iter().filter(|_| task.width() > 0);
    let arguments = inputs.chain(own).enumerate().map(|(at, (direction, tensor))| {
        format!(
            r#"{{"idx":{at},"type":"{direction}","tensor_id":"{}","dtype":"BFLOAT16",{}}}"#,
            tensor_id(tensor),
            view("")
        )
    });
    format!(
        r#"{{"task_id":"{}","scope":"auto","early_dispatch":{},"kernel_ids":{:?},"block_num":{},"args":[{}]}}"#,
        task.id,
        task.early_dispatch,
        task.kernels.map(|kernel| kernel.map_or(-1, |id| id as i64)),
        task.blocks,
        arguments.collect::<Vec<_>>().join(",")
    )
}

fn describe_edges(tasks: &[Task], index: usize, task: &Task) -> Vec<String> {
    let edge = |from: usize, rest: String| format!(r#"{{"pred":"{}","succ":"{}",{rest}}}"#, tasks[from].id, task.id);
    let used = |at: usize, source: &str, tensor: usize| {
        let id = tensor_id(output_of(tensor));
        format!(
            r#""arg":{at},"source":"{source}","tensor_id":"{id}","consumer_dtype":"BFLOAT16",{}"#,
            view("consumer_")
        )
    };
    let declared = task.after.iter().map(|&from| edge(from, r#""arg":-1,"source":"explicit""#.into()));
    let read = task.inputs.iter().enumerate().flat_map(|(at, &from)| {
        let written =
            edge(from, format!(r#"{},"overlap":"covered",{}"#, used(at, "tensormap", from), view("producer_")));
        tasks[from].owner.map(|owner| edge(owner, used(at, "creator", from))).into_iter().chain([written])
    });
    let owned = task.owner.map(|owner| edge(owner, used(task.inputs.len(), "creator", index)));
    declared.chain(read).chain(owned).collect()
}

pub fn write_name_map(folder: &Path, tasks: &[Task]) -> io::Result<()> {
    let names: serde_json::Map<_, _> = BTreeSet::from_iter(tasks.iter().flat_map(|task| task.kernels).flatten())
        .into_iter()
        .map(|id| (id.to_string(), FUNCTIONS[id].0.into()))
        .collect();
    let map = json!({ "level": 2, "orchestrator_name": null, "callable_id_to_name": names });
    std::fs::write(folder.join("name_map.json"), format!("{map:#}\n"))
}
