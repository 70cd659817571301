//! `deps`: a task graph's edges, and those that other paths imply.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::graph::{EdgeList, EdgeMode, GraphSummary, TaskDetails};
use tilescope_model::{Job, TaskId};
use ts_rs::TS;

use super::graph::task_details;
use super::per_run::{PerRun, Rows, answer_each};
use crate::{InPage, Reply, Request, RequestError, Workspace};

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct DepsRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub rows: Rows,
    /// List the edges of this mode, each with its reasons and the path that implies it
    #[arg(long, value_name = "MODE")]
    pub edges: Option<EdgeMode>,
    /// Show one task's tensors, predecessors and successors, by label (r2t13) or id
    #[arg(long, value_name = "TASK")]
    pub task: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Deps {
    #[serde(flatten)]
    pub summary: GraphSummary,
    pub listed: Option<EdgeList>,
    pub task: Option<TaskDetails>,
}

impl Request for DepsRequest {
    type Answer = Reply<PerRun<Deps>>;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "counts of edges",
        list: |workspace| Rows::of_each_run(workspace, None).map(|rows| Self { rows, ..Self::default() }).collect(),
    };
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let parse = |text: &str| {
            TaskId::parse(text).ok_or_else(|| RequestError::Invalid(format!("`{text}` is not a task's label or id")))
        };
        let task = self.task.as_deref().map(parse).transpose()?;
        let reply = answer_each(workspace, &self.rows, job, |entry, _| {
            let graph = entry.graph()?;
            job.check()?;
            Ok(Deps {
                summary: graph.summary(),
                listed: self.edges.map(|mode| graph.list_edges(mode, self.rows.limit())),
                task: task.and_then(|task| task_details(workspace, entry, task).ok()),
            })
        })?;
        match &self.task {
            Some(text) if reply.answer.runs.iter().all(|run| run.answer.task.is_none()) => {
                Err(RequestError::Invalid(format!("no task is called `{text}`")))
            }
            _ => Ok(reply),
        }
    }
}
