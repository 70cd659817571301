//! `critical-path`: what limits a run, and what a faster function would gain.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::schedule::{CriticalPath, Limits, PathKind, PathOptions, Scale, WhatIf};
use tilescope_model::Job;
use ts_rs::TS;

use super::per_run::{PerRun, Rows, answer_each, needs_level_two};
use crate::request::MAX_ROWS;
use crate::values::{not_negative, scale};
use crate::{InPage, Reply, Request, RequestError, Workspace};

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct CriticalPathRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub rows: Rows,
    /// List stalls longer than this many µs as gaps
    #[arg(long, value_name = "US", default_value_t = 1.0, value_parser = not_negative)]
    pub gap: f64,
    /// List the steps of a path instead of its gaps
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    pub steps: Option<PathKind>,
    /// List every task's slack
    #[arg(long)]
    #[ts(as = "Option<bool>", optional)]
    pub slack: bool,
    /// Estimate the run with a function's time multiplied: 0.5 is twice as fast. May be repeated
    #[arg(long, value_name = "FUNCTION=FACTOR", value_parser = scale)]
    #[ts(as = "Option<Vec<Scale>>", optional)]
    pub scale: Vec<Scale>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct PathReport {
    #[serde(flatten)]
    pub path: CriticalPath,
    pub limits: Limits,
    pub what_if: Option<WhatIf>,
}

impl Request for CriticalPathRequest {
    type Answer = Reply<PerRun<PathReport>>;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "critical paths",
        list: |workspace| {
            // The window takes every gap, and filters them itself.
            Rows::of_each_run(workspace, Some(MAX_ROWS))
                .map(|rows| Self { rows, gap: 0.0, ..Self::default() })
                .collect()
        },
    };
    const NEEDS_BINARY: Option<&'static str> = Some("Estimating a change");
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let options = PathOptions { gap_threshold_us: self.gap, max_steps: self.rows.limit(), lists_slack: self.slack };
        let reply = answer_each(workspace, &self.rows, job, |entry, findings| {
            // What these two make is kept for other requests, so each is finished once it has begun.
            let _ = entry.graph();
            job.check()?;
            let schedule = entry.schedule()?;
            job.check()?;
            let (path, limits) =
                rayon::join(|| schedule.critical_path(options, workspace.palette()), || schedule.limits().clone());
            findings.extend(schedule.edges_against_time());
            findings.extend(needs_level_two(entry, "Splitting gaps into detection, scheduling and pickup"));
            let what_if = (!self.scale.is_empty()).then(|| schedule.what_if(&self.scale));
            Ok(PathReport { path, limits, what_if: what_if.transpose().map_err(RequestError::Invalid)? })
        })?;

        let entries = workspace.select_runs(self.rows.run.as_deref())?;
        let schedules = Vec::from_iter(entries.into_iter().filter_map(|entry| entry.schedule().ok()));
        for Scale { function, .. } in &self.scale {
            if !schedules.iter().any(|schedule| schedule.has_function(function)) {
                let names = schedules[0].function_names();
                return Err(RequestError::Invalid(format!("no function is called `{function}`; there are {names}")));
            }
        }
        Ok(reply)
    }
}
