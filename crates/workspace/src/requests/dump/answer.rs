//! What `dump` answers.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::TensorStatistics;
use tilescope_model::device::{ArgumentRole, DumpStage};
use tilescope_model::{BuildPlace, Location, SourcePlace, TaskId};
use tilescope_semantics::Difference;
use ts_rs::TS;

use crate::requests::verify::Judgement;

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Dumps {
    pub runs: Vec<CheckedDump>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CheckedDump {
    pub name: String,
    pub level: Option<u8>,
    /// The build or the file that the tasks were held to.
    pub program: Option<String>,
    /// Whether the tasks are in the order of submission. If nothing gives that order, they go by id.
    pub is_in_order: bool,
    pub tasks: Vec<CheckedTask>,
    pub first_wrong: Option<WrongOutput>,
    pub changed_between: Vec<ChangedTensor>,
    pub first_nan: Option<FirstNan>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CheckedTask {
    pub id: TaskId,
    pub label: String,
    pub function: String,
    pub verdict: Judgement,
    /// Why it is unchecked.
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub reason: Option<String>,
    pub wrong: Option<WrongOutput>,
    pub arguments: Vec<DumpedArgument>,
    #[serde(skip)]
    pub changed: Vec<ChangedTensor>,
    #[serde(skip)]
    pub nan: Option<FirstNan>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct DumpedArgument {
    pub argument: u16,
    pub parameter: Option<String>,
    pub role: ArgumentRole,
    pub stage: DumpStage,
    pub data_type: String,
    pub shape: Vec<usize>,
    /// A scalar's, as it was dumped. PyPTO passes a float as its bits.
    pub value: Option<String>,
    /// A tensor's, or why the dump does not have its values.
    pub statistics: Option<TensorStatistics>,
    pub missing: Option<String>,
}

/// One argument of one task.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct ArgumentOfTask {
    pub id: TaskId,
    pub label: String,
    pub function: String,
    pub argument: u16,
    /// Its name or, without a program, `argument 2`.
    pub parameter: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct WrongOutput {
    #[serde(flatten)]
    pub of: ArgumentOfTask,
    pub difference: Difference,
    /// The statement that should have written the worst value: in the user's source, and in the build.
    pub source: Option<SourcePlace>,
    pub place: Option<BuildPlace>,
    #[serde(skip)]
    pub location: Option<Location>,
}

/// A task was given other values than the last writer of that tensor had left.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct ChangedTensor {
    pub writer: String,
    pub writer_function: String,
    pub reader: String,
    /// The reader's.
    #[serde(flatten)]
    pub of: ArgumentOfTask,
    pub difference: Difference,
}

/// The first task that leaves a NaN where there was none.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FirstNan {
    #[serde(flatten)]
    pub of: ArgumentOfTask,
    pub count: usize,
    pub at: Vec<usize>,
    /// An input of that task that holds NaNs too.
    pub from_input: Option<String>,
    /// Without a replay, the NaNs may lie in a part that the task does not write.
    pub is_written: bool,
}
