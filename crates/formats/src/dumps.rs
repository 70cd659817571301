//! What the readers of compilers' dumps share.

use std::path::{Path, PathBuf};

use tilescope_model::paths::folder_of;
use tilescope_model::wording::listed;
use tilescope_model::{Build, Code, Document, Finding, Language, Location, Status, Texts};

use crate::file_names::{is_numbered, numbered, plain_name};
use crate::producer::File;
use crate::{Error, Source};

/// Numbered dumps in one folder are one build. Any other is a build on its own.
pub(crate) fn folder_if_numbered(file: &File) -> PathBuf {
    if is_numbered(file.path()) { folder_of(file.path()) } else { file.path() }.to_owned()
}

pub(crate) fn location(source: &Source, line: Option<u64>) -> Option<Location> {
    Some(Location { file: source.path().display().to_string(), line })
}

/// A dump's text. One that is unreadable is reported, and one that is empty or cut off is as good as missing.
pub(crate) fn dump_text(source: &Source, findings: &mut Vec<Finding>) -> Option<String> {
    let (text, was_cut_off) = source.text().map_err(|error| findings.push(error.to_finding())).ok()?;
    if was_cut_off {
        findings.push(Finding::new(Code::CutOff, "The file is cut off, so it was left out.").in_file(source.path()));
    }
    (!was_cut_off && !text.trim().is_empty()).then_some(text)
}

/// For a folder in which no dump has any text. If they cannot be read, that is the cause to give.
pub(crate) fn without_text<'a>(sources: impl IntoIterator<Item = &'a Source>, folder: &Path) -> Error {
    sources.into_iter().find_map(|it| it.text().err()).unwrap_or_else(|| Error::new(folder, "no dump has any text"))
}

/// Whether a file ends in a line break is up to whoever last saved it. Generated C keeps its last blank lines, which git
/// would count; in IR they would make a pass look as if it had changed something.
pub(crate) fn add_dump(mut text: String, language: Language, texts: &mut Texts) -> Document {
    let kept = match language {
        Language::Cpp => text.strip_suffix('\n').unwrap_or(&text).trim_end_matches('\r'),
        _ => text.trim_end_matches(['\r', '\n']),
    };
    text.truncate(kept.len());
    texts.add(&(text + "\n"), language)
}

pub(crate) fn read_dump(
    source: &Source,
    language: Language,
    texts: &mut Texts,
    findings: &mut Vec<Finding>,
) -> Option<Document> {
    Some(add_dump(dump_text(source, findings)?, language, texts))
}

/// Reports the numbers that a series of dumps lacks or has twice.
pub(crate) fn check_numbers(numbers: &[u32], folder: &Path, findings: &mut Vec<Finding>) {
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
pub(crate) fn conclude(build: &mut Build) {
    let worst = |statuses: &mut dyn Iterator<Item = Status>| {
        statuses.max_by_key(|&it| (it == Status::Failed, it != Status::Succeeded)).unwrap_or_default()
    };
    for compilation in &mut build.compilations {
        compilation.status = worst(&mut compilation.stages.iter().map(|it| it.status).chain([compilation.status]));
    }
    build.status = worst(&mut build.compilations.iter().map(|it| it.status).chain([build.status]));
}

/// A folder that two compiles wrote to has some numbers twice. The newest file of each is used.
pub(crate) fn one_of_each_number<'a>(sources: &'a [Source], findings: &mut Vec<Finding>) -> Vec<&'a Source> {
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

/// A build of several files fails only if each of them does.
pub(crate) fn report_or_fail(mut errors: Vec<Error>, files: usize, findings: &mut Vec<Finding>) -> Result<(), Error> {
    if errors.len() == files {
        return Err(errors.swap_remove(0));
    }
    findings.extend(errors.iter().map(Error::to_finding));
    Ok(())
}
