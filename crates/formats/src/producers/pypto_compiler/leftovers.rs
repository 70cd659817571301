//! PyPTO does not empty a folder before it compiles into it. A compile that fails leaves the later files of the one
//! before it, which only their times give away.

use std::time::Duration;

use tilescope_model::{Code, Finding};

use crate::Source;
use crate::dumps::one_of_each_number;
use crate::file_names::plain_name;
use crate::producer::BuildFiles;

/// Less than any two compiles lie apart, and more than two files that were copied together.
const APART: Duration = Duration::from_millis(500);

fn is_older(source: &Source, than: &Source) -> bool {
    source.modified().zip(than.modified()).is_some_and(|(own, other)| own + APART < other)
}

/// The snapshots in order, and the companions.
pub(super) fn of_latest_compile<'a>(
    files: &'a BuildFiles,
    findings: &mut Vec<Finding>,
) -> (Vec<&'a Source>, Vec<Source>) {
    let (mut snapshots, mut companions) = (one_of_each_number(&files.stages, findings), files.companions.clone());
    let first = snapshots[0];
    // A copy gives its files times in any order. Two compiles give two runs of rising times, the second all earlier.
    let runs: Vec<_> = snapshots.chunk_by(|a, b| a.modified() <= b.modified()).collect();
    if let [latest @ [_, _, ..], leftovers @ [.., last]] = runs[..]
        && is_older(last, first)
    {
        let (from, count) = (plain_name(leftovers[0].path()), leftovers.len());
        let message = format!("The files from `{from}` on are left from an earlier compile, and were not used.");
        let finding = Finding::new(Code::LeftoverFiles, message).in_file(leftovers[0].path()).counting(count);
        findings.push(finding.remedy("Compile into an empty folder, so that two builds do not mix."));
        companions.retain(|source| !is_older(source, first));
        snapshots.truncate(latest.len());
    }
    let has_succeeded =
        companions.iter().any(|it| plain_name(it.path()) == "compiled_meta.json" && !is_older(it, first));
    companions.retain(|it| !(has_succeeded && plain_name(it.path()) == "codegen_errors.txt" && is_older(it, first)));
    (snapshots, companions)
}
