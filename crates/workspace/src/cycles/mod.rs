//! Logs of cycles, joined with the C that they measure.

mod instrumenting;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use tilescope_analysis::cycles::{self, CycleTable};
use tilescope_analysis::diff::{Excerpt, TextDiff};
use tilescope_formats::{Error, FileKind, ReadOptions, Source, read_cycles};
use tilescope_model::wording::listed;
use tilescope_model::{Code, CycleProfile, Finding, Language, Trace};
use tilescope_probes::Block;
use ts_rs::TS;

use crate::find::{Inputs, find, folder_of, walk_visible};
use crate::studies::ranked;
use crate::{OpenError, OpenOptions, QueryError, Workspace};
pub use instrumenting::{InstrumentQuery, Instrumented, instrument};

/// Of one log, in the window. The table and `compare` have all.
const MOST_TIMELINES: usize = 32;
/// Under one folder. The working folder may be a whole home.
const MOST_SEARCHED: usize = 20_000;
const MOST_PARSED: usize = 8;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Cycles {
    #[serde(flatten)]
    pub table: CycleTable,
    /// The C file, if it was found.
    pub source: Option<String>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct BlockSource {
    pub path: String,
    pub text: TextDiff,
}

/// A C file as it is without probes.
struct Measured {
    path: PathBuf,
    text: Vec<u8>,
    blocks: Vec<Block>,
}

/// The rate of the counter, where the counter tells.
pub(crate) fn clock_of(profile: &CycleProfile, stated: Option<f64>) -> Option<f64> {
    stated.or((profile.counter.as_deref() == Some("posix")).then_some(1e9))
}

/// Our report has a fingerprint of its file. For any other, it is the nearest `Network.c` that has all its blocks.
fn find_measured(profile: &CycleProfile, opened: &[PathBuf], options: &OpenOptions) -> Option<Measured> {
    let (name, fingerprint) = profile.source.as_ref().map_or(("Network.c", 0), |it| (&it.name, it.fingerprint));
    let folders = opened.iter().map(|it| if it.is_dir() { it } else { folder_of(it) });
    let near = (!opened.is_empty()).then(|| folder_of(&profile.file));
    let roots = options.source_roots.iter().map(PathBuf::as_path).chain(near).chain(folders).chain([Path::new(".")]);
    let named = |root| {
        let mut found = Vec::from_iter(
            walk_visible(root, false)
                .take(MOST_SEARCHED)
                .flatten()
                .filter(|it| it.file_type().is_file() && it.file_name() == name),
        );
        found.sort_by_key(|it| (it.depth(), it.path().to_owned()));
        found.into_iter().map(walkdir::DirEntry::into_path)
    };
    let read = |path: PathBuf| {
        let text = tilescope_probes::remove(&instrumenting::read_c(&path, options).ok()?).ok()?;
        let blocks = if fingerprint == 0 { tilescope_probes::blocks(&text).ok()? } else { Vec::new() };
        let is_known = |name: &str| blocks.iter().any(|it| it.name == name);
        // A block with no name comment has a name only in the log.
        let unknown =
            std::collections::BTreeSet::from_iter(profile.blocks.iter().map(|it| it.node()).filter(|it| !is_known(it)))
                .len();
        let has_all = unknown <= blocks.iter().filter(|it| it.op.is_none()).count()
            && profile.blocks.iter().any(|it| is_known(it.node()));
        (if fingerprint == 0 { has_all } else { tilescope_probes::fingerprint(&text) == fingerprint })
            .then_some(Measured { path, text, blocks })
    };
    roots.flat_map(named).take(MOST_PARSED).find_map(read)
}

fn answer(profile: &CycleProfile, opened: &[PathBuf], options: &OpenOptions) -> Cycles {
    let measured = find_measured(profile, opened, options);
    let op_of = |node: &str| measured.as_ref()?.blocks.iter().find(|it| it.name == node)?.op.clone();
    let table = cycles::table(profile, clock_of(profile, options.clock_hz), op_of);
    Cycles { table, source: measured.map(|it| it.path.display().to_string()), findings: Vec::new() }
}

/// `is_spooled` says that the file only holds what came on standard input.
pub fn cycles(log: &Path, is_spooled: bool, options: &OpenOptions) -> Result<Cycles, OpenError> {
    let log = &if log.is_dir() { only_log_under(log, options)? } else { log.to_owned() };
    let (mut findings, shown) = (Vec::new(), if is_spooled { Path::new("standard input") } else { log });
    let read = Source::new(log, &ReadOptions { limits: options.limits, ..ReadOptions::default() })
        .and_then(|it| read_cycles(&it, &mut findings));
    let profile = read.map_err(|error| Error { file: shown.into(), ..error })?;
    findings.extend(cycles::findings(&profile));
    findings.iter_mut().flat_map(|it| &mut it.location).for_each(|it| it.file = shown.display().to_string());
    Ok(Cycles {
        findings: ranked(findings),
        ..answer(&profile, &Vec::from_iter((!is_spooled).then(|| log.to_owned())), options)
    })
}

fn only_log_under(folder: &Path, options: &OpenOptions) -> Result<PathBuf, OpenError> {
    let inputs = Inputs { paths: vec![folder.to_owned()], is_lenient: true, ..Inputs::default() };
    let found = find(&inputs, &ReadOptions { limits: options.limits, ..ReadOptions::default() }, options.most_files)?;
    let logs = found.captures.iter().flat_map(|it| &it.timed).filter(|it| it.kind == FileKind::CycleLog);
    let cause = match &Vec::from_iter(logs.map(|it| it.source.path()))[..] {
        [only] => return Ok(only.into()),
        [] => "it holds no log of cycles".into(),
        several => {
            let paths = Vec::from_iter(several.iter().map(|it| it.display().to_string()));
            format!("it holds several logs of cycles; name one of {}", listed(&paths, 8))
        }
    };
    Err(Error::new(folder, cause).into())
}

/// One for each run that has a sample.
pub(crate) fn traces(source: &Source, clock_hz: Option<f64>, findings: &mut Vec<Finding>) -> Result<Vec<Trace>, Error> {
    let profile = Arc::new(read_cycles(source, findings)?);
    let (clock_hz, runs) = (
        clock_of(&profile, clock_hz),
        Vec::from_iter((0..profile.runs.len()).filter(|at| !profile.runs[*at].samples.is_empty())),
    );
    findings.extend(cycles::findings(&profile));
    if clock_hz.is_none() {
        let finding = Finding::new(
            Code::AssumedClock,
            "The log does not give its clock's rate, so times are at 1 GHz: 1 µs is 1,000 cycles.",
        );
        findings.push(finding.remedy("Give --clock-hz.").in_file(source.path()));
    }
    if runs.len() > MOST_TIMELINES {
        let message = format!(
            "Only the first {MOST_TIMELINES} of {} runs have a timeline. `cycles` and `compare` count all.",
            runs.len()
        );
        findings.push(Finding::new(Code::NotAnalysed, message).in_file(source.path()));
    }
    match runs.is_empty() {
        true => Err(Error::new(source.path(), "it has no count for any block; `tilescope cycles` shows what it has")),
        false => {
            Ok(runs.into_iter().take(MOST_TIMELINES).map(|run| cycles::trace_of(&profile, run, clock_hz)).collect())
        }
    }
}

impl Workspace {
    fn profile(&self, run: &str) -> Result<&CycleProfile, QueryError> {
        Ok(self.entry(run)?.cycles().ok_or_else(|| QueryError::Unavailable("this is not a log of cycles".into()))?.0)
    }

    pub(crate) fn cycles(&self, run: &str) -> Result<Cycles, QueryError> {
        Ok(answer(self.profile(run)?, &self.paths, &self.options))
    }

    pub(crate) fn block_source(&self, run: &str, label: &str) -> Result<BlockSource, QueryError> {
        let (profile, unavailable) = (self.profile(run)?, |reason: String| QueryError::Unavailable(reason));
        let block = profile
            .blocks
            .iter()
            .find(|it| it.label == label)
            .ok_or_else(|| QueryError::Invalid(format!("no block is `{label}`")))?;
        let name = profile.source.as_ref().map_or("Network.c", |it| &it.name);
        let missing = || {
            unavailable(format!(
                "no `{name}` under the open folders is the one that was measured; name its folder with `--source-root`"
            ))
        };
        let Measured { path, text, blocks } = find_measured(profile, &self.paths, &self.options).ok_or_else(missing)?;
        let named = || blocks.iter().find(|it| it.name == block.node()).map(|it| [it.first_line, it.last_line]);
        let [first, last] = block
            .lines
            .or_else(named)
            .ok_or_else(|| unavailable(format!("`{name}` has no comment that names this block")))?;
        let text = String::from_utf8_lossy(&text);
        let (numbers, lines) = (1..).zip(text.lines()).filter(|it| (first..=last).contains(&it.0)).unzip();
        Ok(BlockSource {
            path: path.display().to_string(),
            text: TextDiff::of_one(Excerpt { label: label.into(), language: Language::Cpp, numbers, lines }),
        })
    }
}
