//! The arguments of each task, as they were before it was dispatched and after it ended.

use std::ops::Range;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{FunctionId, TaskId};

#[derive(Debug, Default)]
pub struct ArgumentDump {
    /// The manifest.
    pub file: PathBuf,
    /// The file with the tensors' bytes. They stay there until a task is looked at.
    pub bytes_file: Option<PathBuf>,
    /// 1 has only marked arguments, 2 has all, and 3 has all records but only marked bytes.
    pub level: Option<u8>,
    /// Sorted by task, argument and stage.
    pub records: Vec<ArgumentRecord>,
    /// Whether records are known to be missing.
    pub is_incomplete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum DumpStage {
    Before,
    After,
}

/// It is not the declared direction: PyPTO makes many outputs `inout`, to order their writers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum ArgumentRole {
    Input,
    Output,
    Inout,
}

#[derive(Clone, Debug)]
pub struct ArgumentRecord {
    pub task: TaskId,
    /// One for each of the task's cores.
    pub functions: Vec<FunctionId>,
    /// Tensors come first, and then scalars.
    pub index: u16,
    pub role: ArgumentRole,
    pub stage: DumpStage,
    /// In PyPTO's spelling, such as `FP32`.
    pub data_type: String,
    pub shape: Vec<usize>,
    /// These two count elements, and say where the view lay in its tensor. Its bytes are dumped row by row.
    pub strides: Vec<usize>,
    pub offset: usize,
    /// The tensor that it is a view of, if a task graph says.
    pub tensor: Option<u64>,
    pub payload: Payload,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payload {
    Bytes {
        offset: u64,
        size: u64,
    },
    /// Why a tensor has no bytes that can be trusted.
    Missing(&'static str),
    Integer(i128),
    /// It has only six digits.
    Float(f64),
}

impl ArgumentRecord {
    /// Whether it shows what the task was given. If not, it shows what the task left.
    pub fn is_before(&self) -> bool {
        self.stage == DumpStage::Before
    }

    /// In elements of its tensor, from the first of the view to its last.
    pub fn span(&self) -> Range<usize> {
        self.offset..self.offset.saturating_add(reach(&self.shape, &self.strides))
    }

    /// Whether both are views of one tensor, and do not lie wholly apart.
    pub fn may_overlap(&self, other: &ArgumentRecord) -> bool {
        let is_apart = || self.span().start.max(other.span().start) >= self.span().end.min(other.span().end);
        self.tensor.is_some() && self.tensor == other.tensor && (self.data_type != other.data_type || !is_apart())
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.payload, Payload::Integer(_) | Payload::Float(_))
    }
}

impl ArgumentDump {
    pub fn records_of(&self, task: TaskId) -> &[ArgumentRecord] {
        let first = self.records.partition_point(|record| record.task < task);
        let end = self.records.partition_point(|record| record.task <= task);
        &self.records[first..end]
    }
}

/// How many elements lie from the first of a view to its last, with both.
pub fn reach(shape: &[usize], strides: &[usize]) -> usize {
    if shape.contains(&0) {
        return 0;
    }
    let steps = shape.iter().zip(strides).map(|(extent, stride)| extent.saturating_sub(1).saturating_mul(*stride));
    steps.fold(1, usize::saturating_add)
}
