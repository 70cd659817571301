//! What compilers write. Each producer's files become one [`Build`].

mod capture;
mod pass_log;
mod pypto;
mod reproducer;
mod skipped;
mod tilelang;
mod triton;

use std::path::{Path, PathBuf};

use tilescope_model::wording::listed;
use tilescope_model::{Build, Code, Document, Finding, Language, Location, Producer, Status, Texts};

use crate::{Error, FileKind, Result, Source};
pub(crate) use capture::EXTENSION as CAPTURE_EXTENSION;
pub use capture::{RunLog, ScriptRecord};
pub(crate) use pass_log::producer_of_banners;
pub use pypto::{OUTPUT_FOLDERS, find_companions};
pub use reproducer::{ReproducerOptions, write_reproducer};
pub use tilelang::write_record;
pub use triton::{Derived, Layout, ParsedFile, TraceName, write_parsed};
pub(crate) use triton::{LLVM_HEADING, stage_of_text};

/// The files of one build.
#[derive(Clone, Debug)]
pub struct BuildFiles {
    /// That of its stages' files.
    pub kind: FileKind,
    /// A record, a log, or a folder of dumps.
    pub path: PathBuf,
    pub stages: Vec<Source>,
    /// Generated code, reports and warnings; for Triton, pass logs.
    pub companions: Vec<Source>,
    /// Whether what a process traced before it had a rank belongs to that rank.
    pub joins_early_files: bool,
}

impl BuildFiles {
    pub fn producer(&self) -> Producer {
        match self.kind {
            FileKind::Snapshot => Producer::Pypto,
            FileKind::LlvmLog => Producer::Llvm,
            FileKind::MlirLog => Producer::Mlir,
            FileKind::Capture => Producer::Python,
            FileKind::TritonTrace | FileKind::TritonStage => Producer::Triton,
            _ => Producer::Tilelang,
        }
    }

    /// Whether this is a capture, and `capture --passes` wrote that log for it.
    pub fn owns_log(&self, log: &Path) -> bool {
        if self.kind != FileKind::Capture || !is_log_of_a_capture(log) {
            return false;
        }
        let folder = log.with_file_name(".").canonicalize();
        folder.is_ok_and(|folder| self.path.canonicalize().is_ok_and(|own| own == folder))
    }

    pub fn read(&self, findings: &mut Vec<Finding>) -> Result<Build> {
        let build = match self.kind {
            FileKind::Snapshot => pypto::read(self, findings),
            FileKind::LowerTraceDump => tilelang::read_lower_trace(self, findings),
            FileKind::TirDump => tilelang::read_dump_folder(self, findings),
            FileKind::CompileRecord => tilelang::read_record(&self.stages[0], findings),
            FileKind::CompileEvents => tilelang::read_events(&self.stages[0], findings),
            FileKind::Capture => capture::read(self, findings),
            FileKind::TritonTrace => triton::read_traces(self, findings),
            FileKind::TritonStage => triton::read_folders(self, findings),
            _ => pass_log::read(&self.stages[0], findings),
        };
        // A capture is only ever appended to, and is meant to be read while it grows.
        let whole_files = self.stages.iter().chain(&self.companions).filter(|_| self.kind != FileKind::Capture);
        findings.extend(whole_files.filter_map(Source::change_finding).take(1));
        let build = build?;
        let is_record = matches!(self.kind, FileKind::CompileRecord | FileKind::Capture);
        Ok(Build {
            path: self.path.clone(),
            producer: if is_record { build.producer } else { self.producer() },
            ..build
        })
    }
}

pub fn is_log_of_a_capture(path: &Path) -> bool {
    let name = plain_name(path);
    name.starts_with("triton-passes-") && name.ends_with(".log")
}

/// A file's name without the ending that compression gave it.
pub(crate) fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".gz").trim_end_matches(".zst").to_owned()
}

/// The `12` and `after_Simplify` of `12_after_Simplify.py`.
pub(crate) fn numbered(path: &Path) -> (Option<u32>, String) {
    let name = plain_name(path);
    let stem = name.rsplit_once('.').map_or(&name[..], |(stem, _)| stem);
    match stem.split_once('_').and_then(|(number, rest)| Some((number.parse().ok()?, rest))) {
        Some((number, rest)) => (Some(number), rest.to_owned()),
        None => (None, stem.to_owned()),
    }
}

pub fn is_numbered(path: &Path) -> bool {
    numbered(path).0.is_some()
}

fn location(source: &Source, line: Option<u64>) -> Option<Location> {
    Some(Location { file: source.path().display().to_string(), line })
}

/// A dump's text. One that is unreadable is reported, and one that is empty or cut off is as good as missing.
fn dump_text(source: &Source, findings: &mut Vec<Finding>) -> Option<String> {
    let (text, was_cut_off) = source.text().map_err(|error| findings.push(error.to_finding())).ok()?;
    if was_cut_off {
        findings.push(Finding::new(Code::CutOff, "The file is cut off, so it was left out.").in_file(source.path()));
    }
    (!was_cut_off && !text.trim().is_empty()).then_some(text)
}

/// For a folder in which no dump has any text. If they cannot be read, that is the cause to give.
fn without_text<'a>(sources: impl IntoIterator<Item = &'a Source>, folder: &Path) -> Error {
    sources.into_iter().find_map(|it| it.text().err()).unwrap_or_else(|| Error::new(folder, "no dump has any text"))
}

/// Whether a file ends in a line break is up to whoever last saved it. Generated C keeps its last blank lines, which git
/// would count; in IR they would make a pass look as if it had changed something.
fn add_dump(mut text: String, language: Language, texts: &mut Texts) -> Document {
    let kept = match language {
        Language::Cpp => text.strip_suffix('\n').unwrap_or(&text).trim_end_matches('\r'),
        _ => text.trim_end_matches(['\r', '\n']),
    };
    text.truncate(kept.len());
    texts.add(&(text + "\n"), language)
}

fn read_dump(source: &Source, language: Language, texts: &mut Texts, findings: &mut Vec<Finding>) -> Option<Document> {
    Some(add_dump(dump_text(source, findings)?, language, texts))
}

/// Reports the numbers that a series of dumps lacks or has twice.
fn check_numbers(numbers: &[u32], folder: &Path, findings: &mut Vec<Finding>) {
    let gaps = numbers.windows(2).filter(|pair| pair[1] - pair[0] > 1).map(|pair| (pair[0] + 1, pair[1] - 1));
    let gaps: Vec<_> =
        numbers.first().filter(|&&first| first > 0).map(|first| (0, first - 1)).into_iter().chain(gaps).collect();
    if numbers.len() > 1 && !gaps.is_empty() {
        let written = |&(from, to): &(u32, u32)| if from == to { from.to_string() } else { format!("{from} to {to}") };
        let listed = listed(&gaps.iter().map(written).collect::<Vec<_>>(), 6);
        let message = format!("There is no snapshot {listed}. What those passes changed shows in the next one's diff.");
        let count = gaps.iter().map(|(from, to)| (to - from) as usize + 1).sum();
        findings.push(Finding::new(Code::MissingSnapshot, message).in_file(folder).counting(count));
    }
}

/// Gives a build whose files state no outcome that of its stages.
fn conclude(build: &mut Build) {
    let worst = |statuses: &mut dyn Iterator<Item = Status>| {
        statuses.max_by_key(|&it| (it == Status::Failed, it != Status::Succeeded)).unwrap_or_default()
    };
    for compilation in &mut build.compilations {
        compilation.status = worst(&mut compilation.stages.iter().map(|it| it.status).chain([compilation.status]));
    }
    build.status = worst(&mut build.compilations.iter().map(|it| it.status).chain([build.status]));
}

/// A folder that two compiles wrote to has some numbers twice. The newest file of each is used.
fn one_of_each_number<'a>(sources: &'a [Source], findings: &mut Vec<Finding>) -> Vec<&'a Source> {
    let mut sources: Vec<_> = sources.iter().collect();
    // A copy is newer than its original, and has a longer name.
    let is_copy = |it: &Source| !numbered(it.path()).1.chars().all(|it| it.is_alphanumeric() || it == '_');
    sources.sort_by_cached_key(|it| (numbered(it.path()).0, is_copy(it), std::cmp::Reverse(it.modified())));
    let groups = sources.chunk_by(|a, b| numbered(a.path()).0 == numbered(b.path()).0);
    let spare: Vec<_> = groups.clone().flat_map(|group| &group[1..]).collect();
    if let Some(first) = spare.first() {
        let names: Vec<_> = spare.iter().map(|source| format!("`{}`", plain_name(source.path()))).collect();
        let message = format!("Several snapshots have the same number; left out: {}.", listed(&names, 4));
        let finding = Finding::new(Code::DuplicateSnapshot, message).in_file(first.path()).counting(spare.len());
        findings.push(finding.remedy("Compile into an empty folder, so that two builds do not mix."));
    }
    groups.map(|group| group[0]).collect()
}
