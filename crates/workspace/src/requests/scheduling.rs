//! `scheduling`: chains, early dispatch, setups and the scheduler's overhead.

use clap::Args;
use serde::{Deserialize, Serialize};
use tilescope_analysis::schedule::{Reports, reports};
use tilescope_model::{Code, Finding, Job};
use ts_rs::TS;

use super::per_run::{PerRun, Rows, answer_each, needs_level_two};
use crate::request::MAX_ROWS;
use crate::{InPage, Reply, Request, RequestError, Workspace};

#[derive(Clone, Debug, Args, Serialize, Deserialize, TS)]
pub struct SchedulingRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub rows: Rows,
}

impl SchedulingRequest {
    /// As the window asks.
    pub fn of_run(name: &str) -> SchedulingRequest {
        SchedulingRequest { rows: Rows { run: Some(name.into()), top: Some(MAX_ROWS) } }
    }
}

impl Request for SchedulingRequest {
    type Answer = Reply<PerRun<Reports>>;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "reports on scheduling",
        list: |workspace| workspace.runs.iter().map(|run| Self::of_run(&run.name)).collect(),
    };
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        answer_each(workspace, &self.rows, job, |entry, findings| {
            if entry.is_trace() {
                return Err(entry.not_a_run());
            }
            let schedule = entry.schedule();
            if let Err(reason) = &schedule {
                let message = format!("Some reports are missing: {reason}.");
                findings.push(Finding::new(Code::NotAnalysed, message).in_run(&entry.name));
            }
            findings.extend(needs_level_two(entry, "Measuring early dispatch and scheduler overhead"));
            let (run, graph) = (entry.run().map(AsRef::as_ref), entry.graph().ok().map(AsRef::as_ref));
            Ok(reports(run, graph, schedule.ok(), self.rows.limit()))
        })
    }
}
