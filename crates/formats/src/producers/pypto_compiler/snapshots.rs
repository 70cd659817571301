//! `passes_dump/`: the whole program before any pass, and after each.

use std::path::Path;

use tilescope_model::{Code, Compilation, Document, Finding, InputBasis, Language, Stage, StageKind, Status, Texts};

use crate::dumps::{add_dump, check_numbers, dump_text, location, without_text};
use crate::file_names::numbered;
use crate::{Result, Source};

pub(super) fn read(
    sources: &[&Source],
    folder: &Path,
    texts: &mut Texts,
    findings: &mut Vec<Finding>,
) -> Result<Compilation> {
    let mut stages: Vec<Stage> = Vec::new();
    let mut previous: Option<(Option<u32>, Document)> = None;
    for &source in sources {
        let (index, name) = numbered(source.path());
        let text = dump_text(source, findings).map(|text| without_noise(text, source, findings));
        let is_unfinished = text.as_deref().is_none_or(stops_short);
        let output = text.map(|text| add_dump(text, Language::Pypto, texts));
        let is_cut_off =
            is_unfinished || previous.zip(output).is_some_and(|((_, old), new)| lacks_its_end(old, new, texts));
        if is_cut_off {
            let message = if output.is_some() { "The snapshot is cut off." } else { "The snapshot has no text." };
            findings.push(Finding::new(Code::CutOff, message).in_file(source.path()));
        }
        let follows = previous.is_none_or(|(before, _)| before.and_then(|it| it.checked_add(1)) == index);
        stages.push(Stage {
            name: name.trim_start_matches("after_").to_owned(),
            kind: if name == "frontend" || index.is_none() { StageKind::Frontend } else { StageKind::Pass },
            index,
            status: if is_cut_off { Status::Interrupted } else { Status::Succeeded },
            input: previous.map(|(_, text)| text),
            input_basis: if follows { InputBasis::Recorded } else { InputBasis::Stale },
            output,
            location: location(source, None),
            ..Stage::default()
        });
        previous = output.filter(|_| !is_cut_off).map(|output| (index, output)).or(previous);
    }
    check_numbers(&stages.iter().filter_map(|stage| stage.index).collect::<Vec<_>>(), folder, findings);
    let first = stages.iter().find_map(|stage| stage.output);
    let first = first.ok_or_else(|| without_text(sources.iter().copied(), folder))?;
    let class = texts.lines(first).into_iter().find_map(|line| line.strip_prefix("class ")?.split([':', '(']).next());
    let name = class.map_or("program", |name| name.trim_start_matches("_jit_")).to_owned();
    Ok(Compilation { name, stages, ..Compilation::default() })
}

/// A printed program that was saved from a terminal may have log lines after it, or before it. The latter become
/// comments, so that the lines keep their numbers.
fn without_noise(text: String, source: &Source, findings: &mut Vec<Finding>) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let is_code = |line: &&str| line.is_empty() || line.starts_with([' ', '\t', '#', '@', ')']);
    let start = lines.iter().position(|line| line.starts_with("# pypto.program")).unwrap_or(0);
    let class = lines.iter().position(|line| line.starts_with("class ")).map_or(lines.len(), |at| at + 1);
    let is_noise = |line: &&str| !is_code(line) && !line.starts_with("class ") && !line.starts_with("def ");
    let end = lines[class..].iter().position(is_noise).map_or(lines.len(), |after| class + after).max(start);
    let has_more_code =
        lines[end..].iter().any(|line| line.starts_with("    @pl.") || line.starts_with("        return"));
    let end = if has_more_code { lines.len() } else { end };
    if lines[..start].iter().all(is_code) && end == lines.len() {
        return text;
    }
    findings.push(Finding::new(Code::TextAroundData, "Text around the program was ignored.").in_file(source.path()));
    let before = lines[..start].iter().map(|line| format!("# {line}\n"));
    before.chain(lines[start..end].iter().map(|line| format!("{line}\n"))).collect()
}

/// An editor may drop the last line break, so the last statement must also be unfinished.
fn stops_short(text: &str) -> bool {
    let Some(last) = text.lines().rev().map(str::trim).find(|line| !line.is_empty()) else { return true };
    let is_open = last.matches(['(', '[']).count() > last.matches([')', ']']).count() || last.ends_with([':', ',']);
    let is_ending = last.starts_with("return") || last.ends_with([')', '"']) || last == "pass";
    is_open || last.starts_with('@') || (!text.ends_with('\n') && !is_ending)
}

/// A cut between two lines shows against the snapshot before: the text stops within a function, or has lost its entry.
fn lacks_its_end(old: Document, new: Document, texts: &Texts) -> bool {
    let rest = texts.line_ids(old).strip_prefix(texts.line_ids(new)).and_then(<[_]>::first);
    let has_entry = |text| {
        texts.lines(text).iter().any(|line| line.get(..64).unwrap_or(line).contains("FunctionType.Orchestration"))
    };
    rest.is_some_and(|&next| texts.line(next).starts_with("        "))
        || (old != new && has_entry(old) && !has_entry(new))
}
