//! Small invented runs, written in any generation of the format. Times are µs.

use serde_json::{Value, json};

use crate::support::Folder;

pub const RECORDS: &str = "chip_swimlane_records.json";
pub const UPTIME: i64 = 4_000_000_000_000;

pub fn ticks(micros: f64) -> i64 {
    UPTIME + (micros * 50.0).round() as i64
}

pub fn task_id(task: usize) -> u64 {
    1 << 32 | task as u64
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generation {
    Joined,
    FiveColumns,
    Arrays,
    Streams,
    Epochs,
}

#[derive(Clone, Copy)]
pub struct Slice {
    pub task: usize,
    pub core: usize,
    pub function: usize,
    pub start: f64,
    pub end: f64,
    pub dispatch: f64,
    pub finish: f64,
}

/// A chip of `clusters` cube cores, followed by twice as many vector cores.
#[derive(Clone)]
pub struct Sketch {
    pub clusters: usize,
    pub names: Vec<String>,
    pub slices: Vec<Slice>,
    pub tasks: usize,
    pub edges: Vec<(usize, usize)>,
}

pub const SETUP: f64 = 0.2;

impl Sketch {
    pub fn new(clusters: usize) -> Sketch {
        Sketch { clusters, names: Vec::new(), slices: Vec::new(), tasks: 0, edges: Vec::new() }
    }

    /// Adds a task from its slices: function, core, start and end. Each is dispatched 0.5 µs before it starts,
    /// and seen to finish 0.3 µs after it ends.
    pub fn task(&mut self, slices: &[(&str, usize, f64, f64)], after: &[usize]) -> usize {
        for &(name, core, start, end) in slices {
            if !self.names.iter().any(|known| known == name) {
                self.names.push(name.to_owned());
            }
            let function = self.names.iter().position(|known| known == name).unwrap();
            self.slices.push(Slice {
                task: self.tasks,
                core,
                function,
                start,
                end,
                dispatch: start - 0.5,
                finish: end + 0.3,
            });
        }
        self.edges.extend(after.iter().map(|&before| (before, self.tasks)));
        self.tasks += 1;
        self.tasks - 1
    }

    /// `matmul` on both cubes, `softmax` three times on two vector cores, and a MIX task with three functions.
    pub fn standard() -> Sketch {
        let mut run = Sketch::new(2);
        let first = run.task(&[("matmul", 0, 10.0, 30.0)], &[]);
        let second = run.task(&[("matmul", 1, 11.0, 41.0)], &[]);
        let softmax = run.task(
            &[("softmax", 2, 43.0, 47.0), ("softmax", 5, 43.0, 48.0), ("softmax", 2, 49.0, 55.0)],
            &[first, second],
        );
        run.task(
            &[("fused_aic", 1, 57.0, 67.0), ("fused_add", 4, 57.0, 69.0), ("fused_mul", 5, 57.0, 70.5)],
            &[softmax],
        );
        run
    }

    pub fn core_type(&self, core: usize) -> &'static str {
        if core < self.clusters { "aic" } else { "aiv" }
    }

    pub fn deps(&self) -> Value {
        let task = |task: usize| {
            let own: Vec<&Slice> = self.slices.iter().filter(|slice| slice.task == task).collect();
            let is_mix = own.iter().any(|it| it.core < self.clusters) && own.iter().any(|it| it.core >= self.clusters);
            let mut kernels = [-1; 3];
            for slice in &own {
                let slot =
                    slice.core.checked_sub(self.clusters).map_or(0, |vector| if is_mix { 1 + vector % 2 } else { 1 });
                kernels[slot] = slice.function as i64;
            }
            let blocks = (own.len() / kernels.iter().filter(|&&it| it >= 0).count().max(1)).max(1);
            json!({ "task_id": task_id(task).to_string(), "scope": "auto", "early_dispatch": false, "kernel_ids": kernels, "block_num": blocks, "args": [] })
        };
        let edge = |&(from, to): &(usize, usize)| json!({ "pred": task_id(from).to_string(), "succ": task_id(to).to_string(), "arg": -1, "source": "explicit" });
        json!({ "tasks": (0..self.tasks).map(task).collect::<Value>(), "tensors": [], "edges": self.edges.iter().map(edge).collect::<Value>() })
    }

    pub fn name_map(&self) -> Value {
        let names = self.names.iter().enumerate().map(|(id, name)| (id.to_string(), name.as_str()));
        json!({ "level": 2, "orchestrator_name": null, "callable_id_to_name": Value::from_iter(names) })
    }

    pub fn records(&self, generation: Generation) -> Value {
        if generation == Generation::Joined {
            let task = |it: &Slice| {
                json!({ "task_id": task_id(it.task), "func_id": it.function, "core_id": it.core, "core_type": self.core_type(it.core),
                    "start_time_us": it.start, "end_time_us": it.end, "dispatch_time_us": it.dispatch, "finish_time_us": it.finish })
            };
            return json!({ "version": 2, "tasks": self.slices.iter().map(task).collect::<Value>() });
        }
        let (slice_columns, handoff_columns) = match generation {
            Generation::FiveColumns => (5, 4),
            Generation::Epochs => (7, 5),
            _ => (6, 4),
        };
        let (mut slices, mut handoffs) = (Vec::new(), Vec::new());
        for (register, it) in (1..).zip(&self.slices) {
            let (core, task) = (it.core as i64, task_id(it.task) as i64);
            slices.push(
                [core, task, register, ticks(it.start), ticks(it.end), (SETUP * 50.0) as i64, 1][..slice_columns]
                    .to_vec(),
            );
            handoffs.push([core, register, ticks(it.dispatch), ticks(it.finish), 1][..handoff_columns].to_vec());
        }
        let cores = 3 * self.clusters;
        let types: Vec<_> = (0..cores).map(|core| self.core_type(core)).collect();
        let metadata = json!({ "clock_freq_hz": 50_000_000, "num_cores": cores, "core_types": types });
        let mut records = json!({ "chip_swimlane_level": 2, "metadata": metadata, "aicore_tasks": slices });
        match generation {
            Generation::Streams | Generation::Epochs => {
                records["scheduler_tasks"] = json!({ "producer": "aicpu", "records": handoffs })
            }
            _ => records["aicpu_tasks"] = json!(handoffs),
        }
        records
    }

    /// Writes the three files into `prefix`, which is empty or ends in a slash.
    pub fn write(&self, folder: &Folder, prefix: &str) {
        folder.put(&format!("{prefix}{RECORDS}"), &self.records(Generation::Arrays));
        folder.put(&format!("{prefix}deps.json"), &self.deps());
        folder.put(&format!("{prefix}name_map.json"), &self.name_map());
    }

    pub fn folder(&self) -> Folder {
        let folder = Folder::new();
        self.write(&folder, "");
        folder
    }

    /// What the runtime's converter makes of the run. Tasks in `off_path` are renamed as in a CPM trace.
    pub fn merged_trace(&self, off_path: &[usize]) -> Value {
        let named = |kind: &str, pid: u32, tid: usize, name: &str| json!({ "ph": "M", "name": kind, "pid": pid, "tid": tid, "args": { "name": name } });
        let mut events =
            vec![named("process_name", 4, 0, "Worker View"), named("process_name", 3, 0, "Scheduler View")];
        for it in &self.slices {
            let is_spmd =
                self.slices.iter().filter(|other| (other.task, other.function) == (it.task, it.function)).count() > 1;
            let name = format!("{}{}(r1t{})", self.names[it.function], if is_spmd { "_spmd" } else { "" }, it.task);
            let hint = format!("Task:r1t{}, FuncId:{}, CoreId:{}", it.task, it.function, it.core);
            let shown = if off_path.contains(&it.task) { format!("·(r1t{})", it.task) } else { name.clone() };
            events.extend([
                named("thread_name", 4, it.core, &format!("{}_{}", self.core_type(it.core).to_uppercase(), it.core)),
                json!({ "ph": "X", "cat": "event", "name": shown, "pid": 4, "tid": it.core, "ts": it.start - SETUP, "dur": it.end - it.start + SETUP,
                    "args": { "event-hint": hint, "taskId": task_id(it.task), "local_setup_us": SETUP, "kernel-duration-us": it.end - it.start } }),
                json!({ "ph": "X", "cat": "event", "name": name, "pid": 3, "tid": it.core, "ts": it.dispatch, "dur": it.finish - it.dispatch,
                    "args": { "event-hint": hint, "taskId": task_id(it.task) } }),
            ]);
        }
        events.push(json!({ "ph": "X", "cat": "event", "name": "alloc(r1t99)", "pid": 4, "tid": 99, "ts": 1, "dur": 1, "args": { "event-hint": "alloc(r1t99)" } }));
        json!({ "traceEvents": events })
    }
}

/// The standard run's name, count, total, min and max, in the table's order.
pub fn standard_functions() -> Value {
    json!([
        ["matmul", 2, 50.0, 20.0, 30.0],
        ["softmax", 3, 15.0, 4.0, 6.0],
        ["fused_mul", 1, 13.5, 13.5, 13.5],
        ["fused_add", 1, 12.0, 12.0, 12.0],
        ["fused_aic", 1, 10.0, 10.0, 10.0]
    ])
}

pub fn function_rows(reply: &Value) -> Value {
    crate::support::pick(&reply["runs"][0]["functions"], &["name", "count", "total_us", "min_us", "max_us"])
}

pub fn phase(kind: &str, start: f64, end: f64) -> Value {
    json!({ "kind": kind, "start_cycles": ticks(start), "end_cycles": ticks(end), "loop_iter": 1, "tasks_processed": 1 })
}
