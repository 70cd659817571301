//! A tree of Parquet files: `slices/run=d0/rank=3/part.parquet`.
//!
//! A file's place follows from its run's name alone, so nodes can write their ranks into one tree. Two jobs often have
//! runs of one name, so each partition of each job has a record of its own, and a job replaces only its own files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use anyhow::{Result, anyhow, bail};
use sha2::{Digest, Sha256};
use tilescope_formats::exports::{partition_value, write_parquet};
use tilescope_formats::{Source, canonical};

use super::cells::Rows;
use super::rows::{self, SCHEMA_VERSION};
use super::{Exported, TableName, WrittenFile};
use crate::Redactor;
use crate::privacy::{redact_name, redact_row};
use tilescope_discovery::Inputs;
use tilescope_formats::producer::RunFiles;
use tilescope_model::ranked;
use tilescope_model::{Job, lock};
use tilescope_output::{OutputFolder, WriteError};
use tilescope_workspace::RunEntry;
use tilescope_workspace::{OpenOptions, open_streaming};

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
    folder: OutputFolder,
    options: &'a Partitioning,
    redactor: Option<&'a Redactor>,
    written: Mutex<BTreeSet<String>>,
}

/// The rows of one run or build, on one rank.
struct Partition<'a> {
    is_of_builds: bool,
    run: &'a str,
    rank: Option<u32>,
    file_stem: &'a str,
    /// The file or folder that the rows come from, and the files that were read.
    origin: &'a Path,
    sources: &'a [Source],
}

/// Holds only a few runs at a time.
pub fn export_parquet(
    inputs: &Inputs,
    opening: OpenOptions,
    redactor: Option<&Redactor>,
    job: &Job,
    options: &Partitioning,
    root: &Path,
) -> Result<Exported> {
    let folder = OutputFolder::new(root, []);
    let tree = Tree { root, folder, options, redactor, written: Mutex::default() };
    let visit = |files: &RunFiles, entry: &RunEntry| (tree.add_entry(files, entry), entry.graph_findings());
    let (workspace, visited) = open_streaming(inputs, opening, job, visit)?;
    let (mut files, of_graphs): (Vec<_>, Vec<_>) = visited.into_iter().unzip();
    let mut findings = [workspace.input_findings.clone(), of_graphs.concat()].concat();
    for build in workspace.builds.iter().filter(|_| tree.tables(true).next().is_some()) {
        findings.extend(build.findings());
        let mut by_rank: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for kernel in build.open().into_iter().flat_map(|open| open.kernels()) {
            by_rank.entry(rows::rank_of(kernel).or(options.rank)).or_default().push(kernel);
        }
        for (rank, kernels) in &by_rank {
            let rows = |table| Box::new(kernels.iter().flat_map(move |&kernel| rows::of_kernel(table, kernel))) as Rows;
            let partition = Partition {
                is_of_builds: true,
                run: &build.files.name,
                rank: *rank,
                file_stem: "part",
                origin: &build.files.path,
                sources: &build.files.stages,
            };
            files.push(tree.add(&partition, rows));
        }
    }
    Ok(Exported { files: tree.commit(files)?, findings: ranked(findings), ..Exported::default() })
}

impl Tree<'_> {
    fn tables(&self, of_builds: bool) -> impl Iterator<Item = TableName> {
        let is_wanted = move |table: &TableName| self.options.table.is_none_or(|only| only == *table);
        TableName::ALL.into_iter().filter(is_wanted).filter(move |table| table.is_of_builds() == of_builds)
    }

    /// `node1/rank3/d0` is the run `d0`, in a file named after its node: ranks may be numbered anew on each.
    fn add_entry(&self, files: &RunFiles, entry: &RunEntry) -> Result<Vec<WrittenFile>> {
        let place = files.place.rank_and_dispatch().map(|(rank, _)| rank).unwrap_or_default();
        let run =
            Vec::from_iter(entry.name.split('/').filter(|part| !place.split('/').any(|it| it == *part))).join("/");
        let graph = entry.graph_file.as_ref().map(|graph| &graph.source);
        let main_source = files.timed.as_ref().map(|file| &file.source).or(graph);
        let partition = Partition {
            is_of_builds: false,
            run: if run.is_empty() { "run" } else { &run },
            rank: entry.rank.or(self.options.rank),
            file_stem: place.split_once('/').map_or("part", |(node, _)| node),
            origin: main_source.map_or(Path::new(""), Source::path),
            sources: main_source.map_or(&[], std::slice::from_ref),
        };
        self.add(&partition, |table| rows::of_entry(table, entry))
    }

    /// A job is known by its label and the path of its input. Without a label, the next job may have written to the
    /// same path, so the input must also be unchanged.
    fn record_name(&self, partition: &Partition, place: &str) -> String {
        let origin = canonical(partition.origin);
        let mut job = Sha256::new().chain_update(origin.as_os_str().as_encoded_bytes()).chain_update([0]);
        job.update(place);
        if self.options.label.is_none() {
            for source in partition.sources {
                let modified = source.modified().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                job.update(source.size().to_le_bytes());
                job.update(modified.unwrap_or_default().as_nanos().to_le_bytes());
            }
        }
        format!("tables-{:.32x}", job.finalize())
    }

    fn add<'a>(&self, partition: &Partition, rows: impl Fn(TableName) -> Rows<'a>) -> Result<Vec<WrittenFile>> {
        let run = redact_name(self.redactor, partition.run);
        let run = match &self.options.label {
            Some(label) => format!("{label}/{run}"),
            None => run.to_string(),
        };
        let rank = partition_value(partition.rank.map(|rank| rank.to_string()).as_deref());
        let place = format!("run={}/rank={rank}/{}.parquet", partition_value(Some(&run)), partition.file_stem);
        let record_name = self.record_name(partition, &place);
        // A table that the new run lacks must not keep the old run's rows.
        if self.options.table.is_none() {
            self.folder.replace_all(&record_name);
        }
        let mut files = Vec::new();
        for table in self.tables(partition.is_of_builds) {
            let mut rows = rows(table).map(|row| redact_row(self.redactor, row)).peekable();
            if rows.peek().is_none() {
                continue;
            }
            let path = format!("{}/{place}", table.as_str());
            if !lock(&self.written).insert(path.clone()) {
                let reason = format!("two inputs are both `{run}` on one rank; export each with a --label of its own");
                bail!(reason);
            }
            let version = ("tilescope.schema_version", SCHEMA_VERSION.to_string());
            let mut row_count = 0;
            let bytes = self.folder.write(&record_name, &path, |writer| {
                row_count = write_parquet(table.columns(), rows, version, writer)?;
                Ok(())
            })?;
            let path = self.root.join(path).display().to_string();
            files.push(WrittenFile { path, bytes, table: Some(table.as_str()), rows: Some(row_count) });
        }
        Ok(files)
    }

    /// The tree gets all the partitions, or none.
    fn commit(&self, partitions: Vec<Result<Vec<WrittenFile>>>) -> Result<Vec<WrittenFile>> {
        let mut files = Vec::new();
        for partition in partitions {
            files.extend(partition?);
        }
        if files.is_empty() {
            bail!("there are no rows to write");
        }
        match self.folder.commit() {
            Ok(()) => Ok(files),
            Err(WriteError::Foreign(path)) => Err(anyhow!(
                "{} holds the rows of another job, and so is not replaced; give this job a --label of its own, or \
                 move that file away",
                path.display()
            )),
            Err(error) => Err(error.into()),
        }
    }
}
