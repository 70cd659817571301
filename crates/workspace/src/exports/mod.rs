//! Writes what is open for other people and other programs.

mod graph;
mod page;
mod partitions;
mod record;
mod rows;
mod trace;

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tilescope_formats::exports::write_csv;
use tilescope_model::Finding;
use tilescope_model::wording::listed;

use crate::output::{Writer, refuse_input, write_whole};
use crate::privacy::redact_row;
use crate::studies::ranked;
use crate::{QueryError, Workspace};
pub use page::{About, PageOptions, PlannedPage};
pub use partitions::{Partitioning, export_parquet};
pub use rows::TableName;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Exported {
    pub files: Vec<WrittenFile>,
    /// Those that a page embeds.
    pub sources: Vec<String>,
    pub left_out: Vec<page::LeftOut>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
pub struct WrittenFile {
    pub path: String,
    pub bytes: u64,
    /// These two are for CSV and Parquet.
    pub table: Option<&'static str>,
    pub rows: Option<usize>,
}

/// Which runs and which build to write; all, where neither is named.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chosen<'a> {
    pub run: Option<&'a str>,
    pub build: Option<&'a str>,
}

fn only<T>(mut all: Vec<T>, name: impl Fn(&T) -> &str, holds: &str, option: &str) -> Result<T, QueryError> {
    let names = listed(&Vec::from_iter(all.iter().map(name)), 8);
    let one = all.pop().filter(|_| all.is_empty());
    one.ok_or_else(|| QueryError::Invalid(format!("{holds}; choose with {option} among {names}")))
}

impl Workspace {
    /// One build, as `.tltrace.json`.
    pub fn export_record(&self, build: Option<&str>, out: &Path) -> Result<Exported, QueryError> {
        let entry = only(self.select_builds(build)?, |it| &it.found.name, "a record holds one build", "--build")?;
        let (_, open) = self.build(&entry.found.name)?;
        let exported = self.export(out, |writer| self.write_redacted_record(open, writer).map(|()| None))?;
        Ok(Exported { findings: self.build_findings(build), ..exported })
    }

    /// Without a table, the slices or, if there is no run, the stages.
    pub fn export_csv(&self, table: Option<TableName>, chosen: Chosen, out: &Path) -> Result<Exported, QueryError> {
        let is_of_runs = chosen.build.is_none() && self.entries.iter().any(|entry| entry.subject.is_some());
        let table = table.unwrap_or(if is_of_runs { TableName::Slices } else { TableName::Stages });
        let mut parts = Vec::new();
        let mut findings = self.input_findings().to_vec();
        if table.is_of_builds() {
            for entry in self.select_builds(chosen.build)? {
                let kernels = entry.open().into_iter().flat_map(|open| open.kernels());
                parts.extend(kernels.map(|kernel| (rows::rank_of(kernel), rows::of_kernel(table, kernel))));
            }
            findings.extend(self.build_findings(chosen.build));
        } else {
            for entry in self.select(chosen.run)? {
                parts.push((entry.rank, rows::of_entry(table, entry)));
                findings.extend((table != TableName::Slices).then(|| entry.graph_findings()).into_iter().flatten());
            }
        }
        let rows = parts.into_iter().flat_map(|(rank, rows)| rows.map(move |row| [vec![rank.into()], row].concat()));
        let mut rows = rows.map(|row| redact_row(self.options.redactor.as_deref(), row)).peekable();
        rows.peek().ok_or_else(|| QueryError::Unavailable(format!("there are no {} to write", table.as_str())))?;
        let headings = ["rank"].into_iter().chain(table.columns().iter().map(|column| column.0));
        let exported = self.export(out, |writer| Ok(Some((table, write_csv(headings, rows, writer)?))))?;
        Ok(Exported { findings: ranked(findings), ..exported })
    }

    /// `write` returns the table that it wrote, if it was one, and the number of its rows.
    fn export(
        &self,
        out: &Path,
        write: impl FnOnce(&mut Writer) -> io::Result<Option<(TableName, usize)>>,
    ) -> Result<Exported, QueryError> {
        // A named file that could not be read is not among the sources.
        let named = self.paths.iter().map(PathBuf::as_path).filter(|path| path.is_file());
        refuse_input(out, self.sources.iter().map(|source| source.path()).chain(named))?;
        let mut content = None;
        let bytes = write_whole(out, |writer| {
            content = write(writer)?;
            Ok(())
        })?;
        let (table, rows) = content.map(|(table, rows)| (table.as_str(), rows)).unzip();
        Ok(Exported {
            files: vec![WrittenFile { path: out.display().to_string(), bytes, table, rows }],
            findings: self.input_findings().to_vec(),
            ..Exported::default()
        })
    }
}
