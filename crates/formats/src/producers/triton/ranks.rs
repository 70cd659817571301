//! `dedicated_log_triton_trace_{USER}_rank_{N|none}_pid_{PID}_host_{HOST}_.ndjson`, or a file in `rank_{N}/`.

use std::path::Path;

use crate::Source;
use crate::file_names::plain_name;

/// Who named a trace. The files that TritonParse put in one folder are parts of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceName {
    Raw,
    Parsed,
    Chosen,
}

impl TraceName {
    pub fn of(path: &Path) -> TraceName {
        match plain_name(path) {
            name if name.ends_with("_mapped.ndjson")
                || (name.starts_with('f') && name.contains("_fc") && name.contains("_cai")) =>
            {
                TraceName::Parsed
            }
            name if name.starts_with("dedicated_log_triton_trace") && name.ends_with(".ndjson") => TraceName::Raw,
            _ => TraceName::Chosen,
        }
    }
}

/// The rank, and what names the process.
fn named_in(path: &Path) -> (Option<u32>, Option<String>) {
    let name = plain_name(path);
    let (rest, process) = name.rsplit_once("_pid_").map_or((&name[..], None), |(rest, process)| (rest, Some(process)));
    let own = rest.rsplit_once("_rank_").and_then(|(_, rank)| rank.split(['_', '.']).next()?.parse().ok());
    let of_folder = || plain_name(path.parent()?).strip_prefix("rank_")?.parse().ok();
    (own.or_else(of_folder), process.map(|it| it.rsplit_once("_.").map_or(it, |it| it.0).to_owned()))
}

/// The files in the order in which to read them. What a process wrote before it had a rank comes first and, if
/// `joins_early_files`, goes to that rank.
pub(super) fn ranked(sources: &[Source], joins_early_files: bool) -> Vec<(&Source, Option<u32>)> {
    let mut named: Vec<_> = sources.iter().map(|source| (source, named_in(source.path()))).collect();
    named.sort_by_key(|(source, (rank, _))| (*rank, source.path()));
    let later_rank = |process: &Option<String>| {
        named
            .iter()
            .find_map(|(_, (rank, other))| rank.filter(|_| joins_early_files && process.is_some() && other == process))
    };
    let mut files: Vec<_> =
        named.iter().map(|(source, (rank, process))| (*source, rank.or_else(|| later_rank(process)))).collect();
    files.sort_by_key(|it| it.1);
    files
}
