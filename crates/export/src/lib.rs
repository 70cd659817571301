//! Writes what is open for other people and other programs.

mod cells;
mod csv;
mod gpu_rows;
mod graph;
mod page;
mod parsed;
mod partitions;
mod privacy;
mod record;
mod reproducing;
mod rows;
mod trace;

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::Finding;
use tilescope_model::wording::listed;
use tilescope_output::{Writer, refuse_input, write_whole};
use tilescope_workspace::Workspace;

pub use csv::Chosen;
pub use page::{About, PageOptions, PlannedPage};
pub use parsed::{ParseQuery, Parsed, parse};
pub use partitions::{Partitioning, export_parquet};
pub use privacy::{PrivacyReport, PrivateData, Redactor, private_data, recorded_script};
pub use reproducing::{ReproduceQuery, Reproduced, reproduce};
pub use rows::TableName;

pub struct Exporter<'a> {
    pub workspace: &'a Workspace,
    /// The one that was the workspace's filter of builds. Without one, private data goes in.
    pub redactor: Option<Arc<Redactor>>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Exported {
    pub files: Vec<WrittenFile>,
    /// Those that a page embeds.
    pub sources: Vec<String>,
    pub left_out: Vec<page::LeftOut>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WrittenFile {
    pub path: String,
    pub bytes: u64,
    /// These two are for CSV and Parquet.
    pub table: Option<&'static str>,
    pub rows: Option<usize>,
}

fn only<T>(mut all: Vec<T>, name: impl Fn(&T) -> &str, holds: &str, option: &str) -> Result<T> {
    let names = listed(&Vec::from_iter(all.iter().map(name)), 8);
    let one = all.pop().filter(|_| all.is_empty());
    one.ok_or_else(|| anyhow!("{holds}; choose with {option} among {names}"))
}

impl Exporter<'_> {
    /// `write` returns the table that it wrote, if it was one, and the number of its rows.
    fn write(
        &self,
        out: &Path,
        write: impl FnOnce(&mut Writer) -> io::Result<Option<(TableName, usize)>>,
    ) -> Result<Exported> {
        refuse_input(out, self.workspace.input_files())?;
        let mut content = None;
        let bytes = write_whole(out, |writer| {
            content = write(writer)?;
            Ok(())
        })?;
        let (table, rows) = content.map(|(table, rows)| (table.as_str(), rows)).unzip();
        Ok(Exported {
            files: vec![WrittenFile { path: out.display().to_string(), bytes, table, rows }],
            findings: self.workspace.input_findings.to_vec(),
            ..Exported::default()
        })
    }
}
