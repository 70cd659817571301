//! Tells what a file is from its first bytes. Names only settle what content leaves open.

use tilescope_model::{CycleProfile, Finding};

use crate::file_names::plain_name;
use crate::producer::{Content, FileKind, Outline, Role, Sample};
use crate::producers::kinds;
use crate::{Error, Result, Source, json};

#[derive(Debug)]
pub enum Recognition {
    Known(&'static FileKind),
    /// Named like a producer's file, but not readable as one.
    Broken(&'static FileKind, Error),
    /// Something else; the error says what, for a user who asked for this very file.
    Foreign(Error),
}

/// All that is read, for messages.
pub const READABLE: &str =
    "swimlane records, a task graph, a trace, a runtime's log or dump, a log of cycles or a compiler's dump";

pub fn recognise(source: &Source) -> Recognition {
    let name = plain_name(source.path());
    let named = kinds().find(|kind| (kind.has_usual_name)(source.path(), &name));
    let error = match (Sample::of(source), named) {
        // The first file in an archive would pass for the whole, with its header as noise before it.
        (Ok(sample), _) if is_tar_archive(&sample.head) => source.error("it is a tar archive; unpack it first"),
        (Ok(sample), _) => match (by_content(&sample), named) {
            (Some(kind), _) => return Recognition::Known(kind),
            // The reader can say where it goes wrong.
            (None, Some(kind)) if sample.starts_like_json() || matches!(kind.content, Content::Text(_)) => {
                return Recognition::Known(kind);
            }
            (None, _) => source.error(what_else(&sample.head)),
        },
        (Err(error), Some(kind)) if kind.reads_past_damage && error.is_damage() => return Recognition::Known(kind),
        (Err(error), _) => error,
    };
    match named {
        Some(kind) => Recognition::Broken(kind, error),
        None => Recognition::Foreign(error),
    }
}

/// POSIX and GNU end the mark in different ways.
fn is_tar_archive(head: &[u8]) -> bool {
    matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0"))
}

fn by_content(sample: &Sample) -> Option<&'static FileKind> {
    let as_text = || kinds().find(|kind| matches!(kind.content, Content::Text(is_own) if is_own(sample)));
    if sample.starts_like_json() { as_json(sample).or_else(as_text) } else { as_text().or_else(|| as_json(sample)) }
}

fn as_json(sample: &Sample) -> Option<&'static FileKind> {
    let kind_of = |outline: &Outline| {
        kinds().find(|kind| matches!(kind.content, Content::Json(is_own) if is_own(outline, sample)))
    };
    let start = json::document_start(&sample.head)?;
    let outline = Outline::of(sample.head[start..].to_vec());
    match kind_of(&outline) {
        None if outline.is_partial && sample.starts_like_json() => {
            kind_of(&Outline::of(sample.long_head()[start..].to_vec()))
        }
        kind => kind,
    }
}

/// Reads a file that the user calls a log of cycles. Its counts may start too late for it to be recognised, so each
/// producer of such logs is tried.
pub fn read_cycles(source: &Source, findings: &mut Vec<Finding>) -> Result<CycleProfile> {
    let mut candidates = Vec::from_iter(kinds());
    if let Recognition::Known(recognised) = recognise(source) {
        candidates.sort_by_key(|kind| *kind != recognised);
    }
    let mut readings = Vec::new();
    for kind in candidates {
        let Role::CycleLog(read) = kind.role else { continue };
        let mut own_findings = Vec::new();
        let profile = read(source, &mut own_findings);
        let has_samples = profile.as_ref().is_ok_and(|profile| profile.runs.iter().any(|run| !run.samples.is_empty()));
        if has_samples {
            readings.clear();
        }
        readings.push((profile, own_findings));
        if has_samples {
            break;
        }
    }
    let (profile, own_findings) = readings.swap_remove(0);
    findings.extend(own_findings);
    profile
}

fn what_else(head: &[u8]) -> String {
    let text = head.trim_ascii();
    if text.is_empty() {
        "it is empty".into()
    } else if text.starts_with(b"version https://git-lfs") {
        "it is a Git LFS pointer, not the file itself; run `git lfs pull`".into()
    } else if text.starts_with(b"<") {
        "it is an HTML or XML page; download the raw file".into()
    } else if head.contains(&0) {
        "it holds NUL bytes; if it is text, save it as UTF-8, or as UTF-16 with a byte order mark".into()
    } else if let Some(start) = json::document_start(head) {
        let keys = Outline::of(head[start..].to_vec()).keys;
        let keys: Vec<String> = keys.iter().map(|key| format!("`{key:.40}`")).collect();
        let keys = tilescope_model::wording::listed(&keys, 4);
        format!("it is JSON with the keys {keys}, but not {READABLE}")
    } else {
        format!("it is not {READABLE}")
    }
}
