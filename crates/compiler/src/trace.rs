//! The trace of a call, and the files of `dfx_outputs` that say the same.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use serde_json::json;
use tilescope_ir::{DataType, FunctionKind};

use crate::c::File;
use crate::compilation::Compiled;

#[derive(Default)]
pub struct Trace {
    pub(crate) threads: usize,
    /// Each with its bytes.
    pub(crate) tensors: Vec<(DataType, i64)>,
    pub(crate) tasks: Vec<Task>,
    /// From, to, and the argument of the latter, or -1.
    pub(crate) edges: Vec<[i64; 3]>,
    /// Thread, task, start and end.
    pub(crate) slices: Vec<[i64; 4]>,
}

#[derive(Default)]
pub(crate) struct Task {
    pub kernel: i64,
    pub blocks: i64,
    /// -1 unless a host's entry chose one.
    pub rank: i64,
    pub arguments: Vec<Argument>,
    /// Only a call that dumps has these two. Each scalar comes as an integer and as a float.
    pub scalars: Vec<(i64, f64)>,
    pub dumped: Vec<Dumped>,
}

/// A tensor that a task is given, as the program counts it.
pub(crate) struct Argument {
    /// Among the function's parameters.
    pub position: i64,
    pub tensor: usize,
    /// It has 1 for reads and 2 for writes.
    pub accesses: usize,
    pub offset: i64,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
}

/// The program counts 4-bit elements in pairs.
fn elements_per_count(data_type: DataType) -> i64 {
    if data_type.bits() < 8 { 2 } else { 1 }
}

pub(crate) fn shape_in_elements(counted: &[i64], data_type: DataType) -> Vec<i64> {
    let mut shape = counted.to_vec();
    if let Some(last) = shape.last_mut() {
        *last *= elements_per_count(data_type);
    }
    shape
}

impl Argument {
    pub fn in_elements(&self, data_type: DataType) -> Argument {
        let mut strides = self.strides.clone();
        for of_rows in strides.iter_mut().rev().skip(1) {
            *of_rows *= elements_per_count(data_type);
        }
        let offset = self.offset * elements_per_count(data_type);
        Argument { offset, shape: shape_in_elements(&self.shape, data_type), strides, ..*self }
    }
}

pub(crate) struct Dumped {
    /// Among the function's parameters.
    pub position: i64,
    pub is_after: bool,
    /// `None` if the tensor was too large.
    pub bytes: Option<Range<u64>>,
}

pub(crate) fn folder_of(rank: i64) -> String {
    if rank < 0 { "dfx_outputs".into() } else { format!("dfx_outputs/rank{rank}/d0") }
}

/// The device's runtime has its own names for them.
pub(crate) fn type_name(of: DataType) -> String {
    of.as_str().replace("FP", "FLOAT").replace("BF", "BFLOAT")
}

/// A JSON array. A run may have millions of items, so they go straight into text.
fn array<Item: std::fmt::Display>(items: impl IntoIterator<Item = Item>) -> String {
    let mut text = String::from("[");
    for item in items {
        let _ = write!(text, "{}{item}", if text.len() > 1 { "," } else { "" });
    }
    text + "]"
}

impl Trace {
    pub fn files(&self, compiled: &Compiled) -> Vec<File> {
        let names = compiled.tasks.iter().enumerate().map(|(number, (name, _))| (number.to_string(), json!(name)));
        let names = serde_json::Map::from_iter(names);
        let name_map = json!({ "level": 2, "orchestrator_name": compiled.entry, "callable_id_to_name": names });
        let mut files = Vec::new();
        for rank in BTreeSet::from_iter(self.tasks.iter().map(|task| task.rank)) {
            let folder = folder_of(rank);
            let mut add = |name: &str, text: String| {
                files.push(File { path: format!("{folder}/{name}.json"), text: text + "\n" })
            };
            add("chip_swimlane_records", self.records(rank));
            add("deps", self.graph(rank, compiled));
            add("name_map", name_map.to_string());
        }
        files
    }

    fn is_of(&self, rank: i64, task: i64) -> bool {
        self.tasks[task as usize].rank == rank
    }

    fn records(&self, rank: i64) -> String {
        let metadata = json!({
            "platform": "cpu",
            "clock_freq_hz": 1_000_000_000,
            "num_cores": self.threads,
            "core_types": vec!["cpu"; self.threads],
        });
        let slices = self.slices.iter().filter(|[_, task, ..]| self.is_of(rank, *task));
        let rows = array(
            (1..).zip(slices).map(|(number, &[thread, task, start, end])| array([thread, task, number, start, end])),
        );
        format!(r#"{{"chip_swimlane_level":1,"metadata":{metadata},"aicore_tasks":{rows}}}"#)
    }

    /// As on the device, `index` counts only tensors.
    fn argument(&self, index: usize, argument: &Argument) -> String {
        let data_type = self.tensors[argument.tensor].0;
        let Argument { tensor, accesses, offset, shape, strides, .. } = argument.in_elements(data_type);
        let access = ["INPUT", "INPUT", "OUTPUT_EXISTING", "INOUT"][accesses];
        let (tensor, data_type, shape, strides) = (tensor + 1, type_name(data_type), array(shape), array(strides));
        let place = format!(r#""shape":{shape},"start_offset":"{offset}","strides":{strides}"#);
        format!(r#"{{"idx":{index},"type":"{access}","tensor_id":"{tensor}","dtype":"{data_type}",{place}}}"#)
    }

    fn task(&self, id: usize, compiled: &Compiled) -> String {
        let Task { kernel, blocks, arguments, .. } = &self.tasks[id];
        let is_cube = compiled.tasks[*kernel as usize].1 == FunctionKind::Aic;
        let kernels = array(if is_cube { [*kernel, -1, -1] } else { [-1, *kernel, -1] });
        let arguments = array(arguments.iter().enumerate().map(|(index, argument)| self.argument(index, argument)));
        format!(r#"{{"task_id":"{id}","scope":"auto","kernel_ids":{kernels},"block_num":{blocks},"args":{arguments}}}"#)
    }

    fn edge(&self, [from, to, position]: [i64; 3]) -> String {
        let arguments = &self.tasks[to as usize].arguments;
        let cause = match arguments.iter().position(|argument| argument.position == position) {
            Some(index) => {
                format!(r#""arg":{index},"source":"tensormap","tensor_id":"{}""#, arguments[index].tensor + 1)
            }
            None => r#""arg":-1,"source":"explicit""#.into(),
        };
        format!(r#"{{"pred":"{from}","succ":"{to}",{cause}}}"#)
    }

    fn graph(&self, rank: i64, compiled: &Compiled) -> String {
        let own_tasks = (0..self.tasks.len()).filter(|id| self.tasks[*id].rank == rank);
        let tasks = array(own_tasks.map(|id| self.task(id, compiled)));
        let tensors = array((1..).zip(&self.tensors).map(|(id, (data_type, bytes)): (i64, _)| {
            let (name, count) =
                (type_name(*data_type), bytes / data_type.bytes() as i64 * elements_per_count(*data_type));
            format!(r#"{{"tensor_id":"{id}","version":0,"dtype":"{name}","buffer_numel":"{count}"}}"#)
        }));
        let own_edges = self.edges.iter().filter(|[from, to, _]| self.is_of(rank, *from) && self.is_of(rank, *to));
        let edges = array(own_edges.map(|edge| self.edge(*edge)));
        format!(r#"{{"tasks":{tasks},"tensors":{tensors},"edges":{edges}}}"#)
    }
}
