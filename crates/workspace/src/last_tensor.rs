//! The tensor that the window shows. Making one takes a replay, which a zoom should not repeat.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tilescope_ir::data::TensorPair;
use tilescope_model::device::DumpStage;
use tilescope_model::{TaskId, lock};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "of", rename_all = "lowercase")]
pub enum TensorRef {
    /// An argument in a dump.
    Task { run: String, task: TaskId, argument: u16, stage: DumpStage },
    /// The result that `verify` finds wrong after a pass.
    Pass { build: String, compilation: usize, function: Option<String> },
    /// The tensor of the first launch that differs between two captures.
    Launch { before: String, after: String },
    /// An output that differs from `run --expect`.
    Output { name: String },
}

#[derive(Default)]
pub(crate) struct LastTensor(Mutex<Option<(TensorRef, Arc<TensorPair>)>>);

impl LastTensor {
    pub fn get(&self, wanted: &TensorRef) -> Option<Arc<TensorPair>> {
        let last = lock(&self.0);
        last.as_ref().filter(|(own, _)| own == wanted).map(|(_, values)| values.clone())
    }

    pub fn set(&self, tensor: TensorRef, values: Arc<TensorPair>) {
        *lock(&self.0) = Some((tensor, values));
    }
}
