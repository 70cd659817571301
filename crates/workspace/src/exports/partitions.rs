//! A tree of Parquet files: `slices/run=d0/rank=3/part.parquet`.
//!
//! A file's place follows from its run's name alone, so nodes can write their ranks into one tree without a lock, and
//! writing a rank again replaces it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tilescope_formats::exports::{partition_value, write_parquet};

use super::rows::{self, Rows, SCHEMA_VERSION};
use super::{Exported, TableName, WrittenFile, write_file};
use crate::entry::Entry;
use crate::find::Capture;
use crate::in_turns::open_in_turns;
use crate::studies::ranked;
use crate::{OpenError, OpenOptions, Progress, QueryError};

#[derive(Clone, Debug, Default)]
pub struct Partitioning {
    /// Goes before each run's name, to keep one job from another.
    pub label: Option<String>,
    /// For what states no rank of its own.
    pub rank: Option<u32>,
    /// All, if none is named.
    pub table: Option<TableName>,
}

struct Tree<'a> {
    root: &'a Path,
    options: &'a Partitioning,
    written: Mutex<BTreeSet<PathBuf>>,
}

/// Holds only a few runs at a time.
pub fn export_parquet(
    paths: &[PathBuf],
    opening: OpenOptions,
    progress: impl Fn(Progress) + Send,
    options: &Partitioning,
    root: &Path,
) -> Result<Result<Exported, QueryError>, OpenError> {
    let tree = Tree { root, options, written: Mutex::default() };
    let visit = |capture: &Capture, entry: &Entry| (tree.add_entry(capture, entry), entry.graph_findings());
    let (workspace, visited) = open_in_turns(paths, opening, progress, visit)?;
    let (mut files, of_graphs): (Vec<_>, Vec<_>) = visited.into_iter().unzip();
    let mut findings = [workspace.input_findings(), &of_graphs.concat()].concat();
    for build in workspace.builds.iter().filter(|_| tree.tables(true).next().is_some()) {
        findings.extend(build.findings());
        let mut by_rank: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for kernel in build.open().into_iter().flat_map(|open| open.kernels()) {
            by_rank.entry(rows::rank_of(kernel).or(options.rank)).or_default().push(kernel);
        }
        for (rank, kernels) in &by_rank {
            let rows = |table| Box::new(kernels.iter().flat_map(move |&kernel| rows::of_kernel(table, kernel))) as Rows;
            files.push(tree.add(true, &build.found.name, *rank, "part", rows));
        }
    }
    Ok(files.into_iter().collect::<Result<Vec<_>, _>>().map(|files| files.concat()).and_then(|files| {
        match files.len() {
            0 => Err(QueryError::Unavailable("there are no rows to write".into())),
            _ => Ok(Exported { files, findings: ranked(findings), ..Exported::default() }),
        }
    }))
}

impl Tree<'_> {
    fn tables(&self, of_builds: bool) -> impl Iterator<Item = TableName> {
        let is_wanted = move |table: &TableName| self.options.table.is_none_or(|only| only == *table);
        TableName::ALL.into_iter().filter(is_wanted).filter(move |table| table.is_of_builds() == of_builds)
    }

    /// `node1/rank3/d0` is the run `d0`, in a file named after its node: ranks may be numbered anew on each.
    fn add_entry(&self, capture: &Capture, entry: &Entry) -> Result<Vec<WrittenFile>, QueryError> {
        let place = capture.place.rank_and_dispatch().map(|(rank, _)| rank).unwrap_or_default();
        let run =
            Vec::from_iter(entry.name.split('/').filter(|part| !place.split('/').any(|it| it == *part))).join("/");
        let node = place.split_once('/').map_or("part", |(node, _)| node);
        let run = if run.is_empty() { "run" } else { &run };
        self.add(false, run, entry.rank.or(self.options.rank), node, |table| rows::of_entry(table, entry))
    }

    fn add<'a>(
        &self,
        of_builds: bool,
        run: &str,
        rank: Option<u32>,
        file: &str,
        rows: impl Fn(TableName) -> Rows<'a>,
    ) -> Result<Vec<WrittenFile>, QueryError> {
        let run = self.options.label.as_ref().map_or(run.into(), |label| format!("{label}/{run}"));
        let [run_value, rank] =
            [Some(run.clone()), rank.map(|it| it.to_string())].map(|it| partition_value(it.as_deref()));
        let mut files = Vec::new();
        for table in self.tables(of_builds) {
            let mut rows = rows(table).peekable();
            if rows.peek().is_none() {
                continue;
            }
            let path = self.root.join(format!("{}/run={run_value}/rank={rank}/{file}.parquet", table.as_str()));
            if !self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone()) {
                let reason = format!("two inputs are both `{run}` on one rank; export each with a --label of its own");
                return Err(QueryError::Invalid(reason));
            }
            let version = ("tilescope.schema_version", SCHEMA_VERSION.to_string());
            files
                .push(write_file(&path, |out| Ok(Some((table, write_parquet(table.columns(), rows, version, out)?))))?);
        }
        Ok(files)
    }
}
