//! The tables of functions and of serving workers, sorted and filtered.

use serde::{Deserialize, Serialize};
use tilescope_analysis::SubjectKind;
use tilescope_analysis::functions::{FunctionRow, FunctionTable};
use tilescope_analysis::statistics::Statistics;
use tilescope_analysis::workers::{WorkerRow, worker_rows};
use ts_rs::TS;

use crate::{QueryError, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SortKey {
    Name,
    Count,
    Total,
    Mean,
    Min,
    Max,
    P50,
    P95,
    Share,
    Setup,
    Head,
    Tail,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct TableOrder {
    /// Numbers go from the greatest down, names from A.
    pub sort: Option<SortKey>,
    pub reverse: Option<bool>,
    /// Text that a row's name must contain, in any case.
    pub filter: Option<String>,
    pub top: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct TableQuery {
    pub run: Option<String>,
    pub order: Option<TableOrder>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Functions {
    pub runs: Vec<FunctionTable>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Workers {
    pub workers: Vec<WorkerRow>,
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

impl TableOrder {
    fn apply<R: Row>(&self, rows: &mut Vec<R>) {
        if let Some(filter) = self.filter.as_ref().map(|filter| filter.to_lowercase()) {
            rows.retain(|row| row.names().iter().any(|name| name.to_lowercase().contains(&filter)));
        }
        match self.sort {
            Some(SortKey::Name) => rows.sort_by(|a, b| a.names().cmp(&b.names())),
            Some(key) => rows.sort_by(|a, b| value(b, key).total_cmp(&value(a, key))),
            None => {}
        }
        if self.reverse == Some(true) {
            rows.reverse();
        }
        rows.truncate(self.top.unwrap_or(usize::MAX));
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

impl Workspace {
    /// A serving trace is not a run, so it is listed only when it is asked for or is all there is.
    pub fn functions(&self, query: &TableQuery) -> Result<Functions, QueryError> {
        let entries = self.select(query.run.as_deref())?;
        let mut runs: Vec<FunctionTable> =
            entries.iter().filter_map(|it| it.function_table(self.palette())).cloned().collect();
        if runs.iter().any(|run| run.kind != SubjectKind::Serving) {
            runs.retain(|run| run.kind != SubjectKind::Serving);
        }
        if runs.is_empty() {
            let reason = "there is a task graph, but no timing; record with RunConfig(enable_chip_swimlane=4)";
            return Err(QueryError::Unavailable(reason.into()));
        }
        runs.iter_mut().for_each(|run| query.order.iter().for_each(|order| order.apply(&mut run.functions)));
        Ok(Functions { runs })
    }

    pub fn workers(&self, query: &TableQuery) -> Result<Workers, QueryError> {
        let subjects = self.select(query.run.as_deref())?.into_iter().filter_map(|entry| entry.subject.as_ref());
        let mut workers: Vec<_> = subjects.flat_map(|subject| worker_rows(subject, self.palette())).collect();
        if workers.is_empty() {
            let reason = "there is no serving trace with `WorkerProcess.*` spans; pypto-serving writes one as \
                          serving-strace-swimlane.json. For a run's cores, see `functions` and `summary`";
            return Err(QueryError::Unavailable(reason.into()));
        }
        query.order.iter().for_each(|order| order.apply(&mut workers));
        Ok(Workers { workers })
    }
}
