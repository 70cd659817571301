//! One table as CSV.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use tilescope_formats::exports::write_csv;
use tilescope_model::ranked;

use crate::privacy::redact_row;
use crate::{Exported, Exporter, TableName, rows};

/// Which runs and which build to write; all, where neither is named.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chosen<'a> {
    pub run: Option<&'a str>,
    pub build: Option<&'a str>,
}

impl Exporter<'_> {
    /// Without a table, the slices or, if there is no run, the stages.
    pub fn csv(&self, table: Option<TableName>, chosen: Chosen, out: &Path) -> Result<Exported> {
        let has_timing = self.workspace.runs.iter().any(|entry| entry.subject.is_some());
        let is_of_runs = chosen.run.is_some() || (chosen.build.is_none() && has_timing);
        let table = table.unwrap_or(if is_of_runs { TableName::Slices } else { TableName::Stages });
        if table.is_of_builds() && chosen.run.is_some() {
            bail!("the {} are of builds, so a run cannot choose among them", table.as_str());
        }
        if !table.is_of_builds() && chosen.build.is_some() {
            bail!("the {} are of runs, so a build cannot choose among them", table.as_str());
        }
        let mut parts = Vec::new();
        let mut findings = self.workspace.input_findings.to_vec();
        if table.is_of_builds() {
            for entry in self.workspace.select_builds(chosen.build)? {
                let kernels = entry.open().into_iter().flat_map(|open| open.kernels());
                parts.extend(kernels.map(|kernel| (rows::rank_of(kernel), rows::of_kernel(table, kernel))));
            }
            findings.extend(self.workspace.build_findings(chosen.build));
        } else {
            for entry in self.workspace.select_runs(chosen.run)? {
                parts.push((entry.rank, rows::of_entry(table, entry)));
                findings.extend((table != TableName::Slices).then(|| entry.graph_findings()).into_iter().flatten());
            }
        }
        let rows = parts.into_iter().flat_map(|(rank, rows)| rows.map(move |row| [vec![rank.into()], row].concat()));
        let mut rows = rows.map(|row| redact_row(self.redactor.as_deref(), row)).peekable();
        rows.peek().ok_or_else(|| anyhow!("there are no {} to write", table.as_str()))?;
        let headings = ["rank"].into_iter().chain(table.columns().iter().map(|column| column.0));
        let exported = self.write(out, |writer| Ok(Some((table, write_csv(headings, rows, writer)?))))?;
        Ok(Exported { findings: ranked(findings), ..exported })
    }
}
