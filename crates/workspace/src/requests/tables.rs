//! The tables of functions and of serving workers, sorted and filtered.

use crate::NO_TIMING;
use std::num::NonZero;

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::SubjectKind;
use tilescope_analysis::functions::{FunctionRow, FunctionTable};
use tilescope_analysis::statistics::Statistics;
use tilescope_analysis::workers::{WorkerRow, worker_rows};
use tilescope_model::Job;
use ts_rs::TS;

use crate::{InPage, Reply, Request, RequestError, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SortKey {
    Name,
    Count,
    Total,
    Share,
    Mean,
    P50,
    P95,
    Min,
    Max,
    Setup,
    Head,
    Tail,
}

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct TableOptions {
    /// Only this run, or those below it (`rank0` for `rank0/d1`)
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// Sort by this column, greatest first
    #[arg(long, value_name = "COLUMN")]
    pub sort: Option<SortKey>,
    /// Reverse the order
    #[arg(long)]
    #[ts(as = "Option<bool>", optional)]
    pub reverse: bool,
    /// Only rows whose name contains this text, in any case
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Only the first rows
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize, TS)]
pub struct FunctionsRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub table: TableOptions,
    /// Split each function by kind of core: AIC, AIV0 and AIV1
    #[arg(long)]
    #[serde(skip)]
    pub by_core_kind: bool,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize, TS)]
pub struct WorkersRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub table: TableOptions,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Functions {
    pub runs: Vec<FunctionTable>,
    /// How many rows `--top` left out, in all runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub unlisted: Option<NonZero<usize>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Workers {
    pub workers: Vec<WorkerRow>,
    /// How many rows `--top` left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub unlisted: Option<NonZero<usize>>,
}

trait Row {
    fn names(&self) -> [&str; 2];
    fn statistics(&self) -> &Statistics;
    /// For the keys that not every table has.
    fn extra(&self, _: SortKey) -> Option<f64> {
        Some(self.statistics().total_us)
    }
}

impl Row for FunctionRow {
    fn names(&self) -> [&str; 2] {
        [&self.label, ""]
    }

    fn statistics(&self) -> &Statistics {
        &self.durations.statistics
    }

    fn extra(&self, key: SortKey) -> Option<f64> {
        match key {
            SortKey::Setup => self.mean_setup_us,
            SortKey::Head => self.mean_head_us,
            SortKey::Tail => self.mean_tail_us,
            _ => Some(self.share),
        }
    }
}

impl Row for WorkerRow {
    fn names(&self) -> [&str; 2] {
        [&self.name, &self.task]
    }

    fn statistics(&self) -> &Statistics {
        &self.durations.statistics
    }
}

impl TableOptions {
    pub fn of_run(name: &str) -> TableOptions {
        TableOptions { run: Some(name.into()), ..TableOptions::default() }
    }

    /// Returns how many rows `--top` left out.
    fn apply<R: Row>(&self, rows: &mut Vec<R>) -> usize {
        if let Some(filter) = self.filter.as_ref().map(|filter| filter.to_lowercase()) {
            rows.retain(|row| row.names().iter().any(|name| name.to_lowercase().contains(&filter)));
        }
        match self.sort {
            Some(SortKey::Name) => rows.sort_by(|a, b| a.names().cmp(&b.names())),
            Some(key) => rows.sort_by(|a, b| value(b, key).total_cmp(&value(a, key))),
            None => {}
        }
        if self.reverse {
            rows.reverse();
        }
        let count = rows.len();
        rows.truncate(self.top.unwrap_or(count));
        count - rows.len()
    }
}

fn value(row: &impl Row, key: SortKey) -> f64 {
    let statistics = row.statistics();
    match key {
        SortKey::Count => statistics.count as f64,
        SortKey::Total => statistics.total_us,
        SortKey::Mean => statistics.mean_us,
        SortKey::Min => statistics.min_us,
        SortKey::Max => statistics.max_us,
        SortKey::P50 => statistics.p50_us,
        SortKey::P95 => statistics.p95_us,
        _ => row.extra(key).unwrap_or(f64::NEG_INFINITY),
    }
}

impl Request for FunctionsRequest {
    type Answer = Reply<Functions>;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "tables of functions",
        list: |workspace| {
            let of_run = |name| Self { table: TableOptions::of_run(name), by_core_kind: false };
            workspace.runs.iter().map(|run| of_run(&run.name)).collect()
        },
    };

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let mut runs: Vec<FunctionTable> = Vec::new();
        for entry in workspace.select_runs(self.table.run.as_deref())? {
            job.check()?;
            runs.extend(entry.function_table(workspace.palette()).cloned());
        }
        // A serving trace is not a run, so it is listed only when it is asked for or is all there is.
        if runs.iter().any(|run| run.kind != SubjectKind::Serving) {
            runs.retain(|run| run.kind != SubjectKind::Serving);
        }
        if runs.is_empty() {
            return Err(RequestError::Unavailable(NO_TIMING.into()));
        }
        let unlisted = NonZero::new(runs.iter_mut().map(|run| self.table.apply(&mut run.functions)).sum());
        Ok(Reply { answer: Functions { runs, unlisted }, findings: workspace.input_findings.clone() })
    }
}

impl Request for WorkersRequest {
    type Answer = Reply<Workers>;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "tables of workers",
        list: |workspace| workspace.runs.iter().map(|run| Self { table: TableOptions::of_run(&run.name) }).collect(),
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let entries = workspace.select_runs(self.table.run.as_deref())?;
        let subjects = entries.into_iter().filter_map(|entry| entry.subject.as_ref());
        let mut workers = Vec::from_iter(subjects.flat_map(|subject| worker_rows(subject, workspace.palette())));
        if workers.is_empty() {
            let reason = "there is no serving trace with `WorkerProcess.*` spans; pypto-serving writes one as \
                          serving-strace-swimlane.json. For other times, see `functions` and `summary`";
            return Err(RequestError::Unavailable(reason.into()));
        }
        let unlisted = NonZero::new(self.table.apply(&mut workers));
        Ok(Reply { answer: Workers { workers, unlisted }, findings: workspace.input_findings.clone() })
    }
}
