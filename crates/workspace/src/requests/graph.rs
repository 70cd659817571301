//! What the view of a task graph asks.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tilescope_analysis::graph::{Argument, EdgeDetails, Graph, Picture, PictureOptions, TaskDetails, TaskMatches};
use tilescope_formats::read_record;
use tilescope_model::{Job, TaskId};
use ts_rs::TS;

use crate::{InPage, Request, RequestError, RunEntry, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct PictureRequest {
    pub run: String,
    pub options: PictureOptions,
}

impl Request for PictureRequest {
    type Answer = Picture;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.run(&self.run)?.graph()?.picture(&self.options, workspace.palette()))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct TaskRequest {
    pub run: String,
    pub task: TaskId,
}

impl Request for TaskRequest {
    type Answer = TaskDetails;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        task_details(workspace, workspace.run(&self.run)?, self.task)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct EdgeRequest {
    pub run: String,
    pub pred: TaskId,
    pub succ: TaskId,
}

impl Request for EdgeRequest {
    type Answer = Option<EdgeDetails>;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.run(&self.run)?.graph()?.edge_between(self.pred, self.succ))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct FindTasksRequest {
    pub run: String,
    pub text: String,
}

impl Request for FindTasksRequest {
    type Answer = TaskMatches;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Searching the task graph");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.run(&self.run)?.graph()?.find_tasks(&self.text))
    }
}

pub(super) fn task_details(workspace: &Workspace, entry: &RunEntry, id: TaskId) -> Result<TaskDetails, RequestError> {
    let graph = entry.graph()?;
    let missing = || RequestError::Unavailable("the task graph does not have this task".into());
    let mut details = graph.task_details(id, workspace.palette()).ok_or_else(missing)?;
    details.timing = entry.schedule().ok().and_then(|schedule| schedule.task_timing(id));
    let record =
        entry.graph_file.as_ref().zip(details.record).and_then(|(it, record)| read_record(&it.source, record).ok());
    details.arguments = arguments(graph, id, &record.unwrap_or_default()["args"]);
    Ok(details)
}

fn arguments(graph: &Graph, task: TaskId, recorded: &Value) -> Vec<Argument> {
    let recorded = recorded.as_array().map(Vec::as_slice).unwrap_or_default();
    let text = |value: &Value| value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string));
    let numbers = |value: &Value| value.as_array()?.iter().map(Value::as_i64).collect();
    // The runtime allocates an `OUTPUT`, so only the edges say which tensor it became.
    let is_allocated = |argument: &Value| argument["type"] == "OUTPUT";
    let created = graph.created_tensor(task).filter(|_| recorded.iter().filter(|it| is_allocated(it)).count() == 1);
    let argument = |(position, it): (usize, &Value)| Argument {
        index: it["idx"].as_u64().map_or(position, |index| index as usize),
        direction: text(&it["type"]).unwrap_or_default(),
        tensor: text(&it["tensor_id"])
            .and_then(|id| graph.tensor_name(id.parse().ok()?))
            .or(created.clone().filter(|_| is_allocated(it))),
        data_type: text(&it["dtype"]),
        shape: numbers(&it["shape"]),
        strides: numbers(&it["strides"]),
        offset: text(&it["start_offset"]),
    };
    recorded.iter().enumerate().map(argument).collect()
}
