//! What the built program reports (see `runtime/main.c`), and the files of `dfx_outputs` that say the same.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tilescope_ir::{DataType, FunctionKind};

use tilescope_model::SourcePlace;

use crate::c::File;
use crate::compilation::Compiled;

#[derive(Default)]
pub struct Trace<'a> {
    /// The position of each parameter that is a result, with its bytes.
    pub outputs: Vec<(usize, &'a [u8])>,
    /// What the entry returned besides, by its position.
    pub results: Vec<(usize, DataType, Vec<usize>, &'a [u8])>,
    /// Where the result on the device would be undefined.
    pub warnings: Vec<(SourcePlace, String)>,
    /// From before the first submission until the last task had ended.
    pub nanoseconds: i64,
    tensors: Vec<(DataType, i64)>,
    tasks: Vec<Task>,
    /// From, to, and the argument of the latter.
    edges: Vec<[i64; 3]>,
    /// Thread, task, start and end.
    slices: Vec<[i64; 4]>,
}

struct Task {
    kernel: i64,
    blocks: i64,
    /// -1 unless a host's entry chose one.
    rank: i64,
    /// Position, tensor, accesses, offset, and then each axis' extent and stride.
    arguments: Vec<Vec<i64>>,
}

/// The runtime's own names for them.
fn type_name(of: DataType) -> String {
    of.as_str().replace("FP", "FLOAT").replace("BF", "BFLOAT")
}

impl<'a> Trace<'a> {
    /// `None` if it is not a whole report.
    pub fn parse(mut report: &'a [u8]) -> Option<Trace<'a>> {
        let mut trace = Trace::default();
        while !report.is_empty() {
            let line = report.split_off(..=report.iter().position(|it| *it == b'\n')?)?;
            let words = Vec::from_iter(str::from_utf8(line).ok()?.split_whitespace());
            let numbers = Vec::from_iter(words.iter().filter_map(|it| it.parse::<i64>().ok()));
            let data_type = words.iter().find_map(|it| DataType::named(it));
            match (*words.first()?, &numbers[..]) {
                ("tensor", &[_, bytes]) => trace.tensors.push((data_type?, bytes)),
                ("task", &[kernel, blocks, rank]) => {
                    trace.tasks.push(Task { kernel, blocks, rank, arguments: Vec::new() })
                }
                ("argument", [_, _, _, _, ..]) => trace.tasks.last_mut()?.arguments.push(numbers),
                ("edge", &[from, to, argument]) => trace.edges.push([from, to, argument]),
                ("slice", &[thread, task, start, end]) => trace.slices.push([thread, task, start, end]),
                ("start", [time]) => trace.nanoseconds -= time,
                ("end", [time]) => trace.nanoseconds += time,
                ("warning", &[bytes, line]) => {
                    let text = String::from_utf8_lossy(report.split_off(..bytes as usize)?);
                    let (file, message) = text.split_once('\0')?;
                    trace.warnings.push((SourcePlace { file: file.into(), line: line as u32 }, message.into()));
                }
                ("output", &[bytes, at]) => trace.outputs.push((at as usize, report.split_off(..bytes as usize)?)),
                ("result", [bytes, at, shape @ ..]) => {
                    trace.results.push((
                        *at as usize,
                        data_type?,
                        shape.iter().map(|it| *it as usize).collect(),
                        report.split_off(..*bytes as usize)?,
                    ));
                }
                _ => return None,
            }
        }
        Some(trace)
    }

    pub fn tasks(&self) -> usize {
        self.tasks.len()
    }

    pub fn files(&self, compiled: &Compiled, threads: usize) -> Vec<File> {
        let names = serde_json::Map::from_iter(
            compiled.tasks.iter().enumerate().map(|(at, it)| (at.to_string(), it.0.clone().into())),
        );
        let name_map = json!({ "level": 2, "orchestrator_name": compiled.entry, "callable_id_to_name": names });
        let of_rank = |rank: i64| {
            let folder = if rank < 0 { "dfx_outputs".into() } else { format!("dfx_outputs/rank{rank}/d0") };
            let files = [
                ("chip_swimlane_records", self.records(rank, threads)),
                ("deps", self.graph(rank, compiled)),
                ("name_map", name_map.clone()),
            ];
            files.map(|(name, content)| File { path: format!("{folder}/{name}.json"), text: format!("{content}\n") })
        };
        BTreeSet::from_iter(self.tasks.iter().map(|it| it.rank)).into_iter().flat_map(of_rank).collect()
    }

    fn is_of(&self, rank: i64, task: i64) -> bool {
        self.tasks[task as usize].rank == rank
    }

    fn records(&self, rank: i64, threads: usize) -> Value {
        let slices = self.slices.iter().filter(|it| self.is_of(rank, it[1]));
        json!({
            "chip_swimlane_level": 1,
            "metadata": { "platform": "cpu", "clock_freq_hz": 1_000_000_000, "num_cores": threads, "core_types": vec!["cpu"; threads] },
            "aicore_tasks": Vec::from_iter((1..).zip(slices).map(|(number, &[thread, task, start, end])| [thread, task, number, start, end])),
        })
    }

    fn argument(&self, argument: &[i64]) -> Value {
        let [shape, strides] = [4, 5].map(|first| Vec::from_iter(argument.iter().skip(first).step_by(2)));
        json!({
            "idx": argument[0], "type": (["INPUT", "INPUT", "OUTPUT_EXISTING", "INOUT"][argument[2] as usize]),
            "tensor_id": (argument[1] + 1).to_string(), "dtype": type_name(self.tensors[argument[1] as usize].0),
            "shape": shape, "start_offset": argument[3].to_string(), "strides": strides,
        })
    }

    fn graph(&self, rank: i64, compiled: &Compiled) -> Value {
        let tasks = (0..).zip(&self.tasks).filter(|it| it.1.rank == rank).map(|(id, task): (i64, _)| {
            let is_cube = compiled.tasks[task.kernel as usize].1 == FunctionKind::Aic;
            let (kernels, arguments) = (if is_cube { [task.kernel, -1, -1] } else { [-1, task.kernel, -1] }, task.arguments.iter().map(|it| self.argument(it)));
            json!({ "task_id": id.to_string(), "scope": "auto", "kernel_ids": kernels, "block_num": task.blocks, "args": Vec::from_iter(arguments) })
        });
        let tensors = (1..).zip(&self.tensors).map(|(id, (data_type, bytes)): (i64, _)| {
            json!({ "tensor_id": id.to_string(), "version": 0, "dtype": type_name(*data_type), "buffer_numel": (bytes / data_type.bytes() as i64).to_string() })
        });
        let edges = self.edges.iter().filter(|it| self.is_of(rank, it[0]) && self.is_of(rank, it[1])).map(|&[from, to, argument]| {
            let tensor = self.tasks[to as usize].arguments.iter().find(|it| it[0] == argument).map(|it| (it[1] + 1).to_string());
            json!({ "pred": from.to_string(), "succ": to.to_string(), "arg": argument, "source": "tensormap", "tensor_id": tensor })
        });
        json!({ "tasks": Vec::from_iter(tasks), "tensors": Vec::from_iter(tensors), "edges": Vec::from_iter(edges) })
    }
}
