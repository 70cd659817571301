//! Reads a trace's lines on all cores. Each thread keeps values of its own, and they are joined at the end.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use tilescope_model::{Code, Document, Finding, Language, Texts, Value, Values, lock};

use super::interning::{Interner, split};
use super::repeats::Repeats;
use super::stages::language_of;
use crate::input::LineBatches;
use crate::skipped::{Skip, SkippedLines};
use crate::{Error, Result, Source, json};

/// Reading is serial, and cannot feed more.
const MAX_THREADS: usize = 8;
/// What `parse` adds to an event, and works out again.
const DERIVED_FIELDS: [&str; 5] =
    ["occurrence_id", "launch_group_hash", "autotune_launch_type", "source_mappings", "ir_stages"];

pub(in crate::producers) enum Content {
    /// With its texts by file name, and its Python source.
    Compilation {
        files: Vec<(String, Document)>,
        code: Option<Document>,
    },
    Launch,
    Autotune,
    /// A parsed file's account of a tuning, or of a kernel's IR.
    AutotuneAnalysis,
    IrAnalysis,
}

pub(in crate::producers) struct Event {
    pub line: u64,
    /// In a parsed file, its place in the raw one.
    pub occurrence: Option<u64>,
    pub fields: Value,
    pub content: Content,
}

#[derive(Default)]
struct Share {
    interner: Interner,
    repeats: Repeats,
    events: Vec<Event>,
    skipped: SkippedLines,
}

/// In the order in which they happened.
pub(super) fn read(
    source: &Source,
    texts: &mut Texts,
    values: &mut Values,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Event>> {
    let mut attempt = |lines: Result<LineBatches>| {
        let mut own = Vec::new();
        read_lines(source, lines?, texts, values, &mut own).map(|(events, is_damaged)| (events, is_damaged, own))
    };
    let mut outcome = attempt(source.line_batches());
    if outcome.as_ref().map_or_else(Error::is_damage, |it| it.1) {
        let salvaged = attempt(source.salvaged_line_batches())?;
        if salvaged.0.len() > outcome.as_ref().map_or(0, |it| it.0.len()) {
            outcome = Ok(salvaged);
        }
    }
    let (events, _, own) = outcome?;
    findings.extend(own);
    Ok(events)
}

/// Also says whether it stopped at compressed data that it could not unpack.
fn read_lines(
    source: &Source,
    lines: LineBatches,
    texts: &mut Texts,
    values: &mut Values,
    findings: &mut Vec<Finding>,
) -> Result<(Vec<Event>, bool)> {
    let (lines, shared_texts) = (Mutex::new(lines), Mutex::new(texts));
    let work = |_| {
        let (mut share, mut batch) = (Share::default(), Vec::new());
        loop {
            let next = lock(&lines).fill(&mut batch)?;
            let Some(first) = next else { return Ok(share) };
            let text = std::str::from_utf8(&batch).map_or_else(|_| String::from_utf8_lossy(&batch), Into::into);
            let mut start = 0;
            for (line, end) in (first..).zip(memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()])) {
                match event(line, &text[std::mem::replace(&mut start, end + 1)..end], &mut share, &shared_texts) {
                    Ok(event) => share.events.extend(event),
                    Err(skip) => share.skipped.add(line, skip),
                }
            }
        }
    };
    let shares: Vec<Share> =
        (0..rayon::current_num_threads().min(MAX_THREADS)).into_par_iter().map(work).collect::<Result<_>>()?;
    let (mut events, mut skipped) = (Vec::new(), SkippedLines::default());
    for share in shares {
        let translate = values.absorb(share.interner.values);
        events.extend(share.events.into_iter().map(|event| Event { fields: translate(event.fields), ..event }));
        skipped.absorb(share.skipped);
    }
    events.sort_by_key(|event| (event.occurrence.unwrap_or(event.line), event.line));
    let lines = lines.into_inner().unwrap_or_else(PoisonError::into_inner);
    let last_line = events.iter().map(|event| event.line).max().unwrap_or(0);
    findings.extend((skipped.take_cut(last_line + 1) || lines.was_cut_off()).then(|| json::cut_off(source)));
    findings.extend(lines.damage().map(|error| {
        Finding::new(
            Code::CutOff,
            format!("The rest of the file cannot be read: {}. What came before was read.", error.cause),
        )
        .in_file(source.path())
    }));
    findings.extend(skipped.findings(source, "not being whole JSON", "`event_type`"));
    Ok((events, lines.damage().is_some() || lines.was_cut_off()))
}

/// `None` for a blank line, and for what `parse` derived.
fn event(line: u64, text: &str, share: &mut Share, texts: &Mutex<&mut Texts>) -> Result<Option<Event>, Skip> {
    let Share { interner, repeats, .. } = share;
    let Some(text) = json::record_in(text)? else { return Ok(None) };
    if let Some(fields) = repeats.read(text, interner) {
        return Ok(Some(Event { line, occurrence: None, fields, content: Content::Launch }));
    }
    let mut fields = split(text)?;
    let count = fields.len();
    let field = |fields: &[(&str, &'_ str)], name: &str| fields.iter().position(|it| it.0 == name);
    let occurrence = field(&fields, "occurrence_id").and_then(|at| fields[at].1.parse().ok());
    fields.retain(|it| !DERIVED_FIELDS.contains(&it.0));
    let mut keep = |kept: &[&str]| interner.object(fields.iter().copied().filter(|it| kept.contains(&it.0)), 0);
    let (fields, content) = match field(&fields, "event_type").map(|at| fields[at].1.trim_matches('"')) {
        Some("launch") => {
            let (is_raw, launch) = (fields.len() == count, interner.object(fields, 0));
            if is_raw {
                repeats.remember(text, launch);
            }
            (launch, Content::Launch)
        }
        Some("autotune") => (interner.object(fields, 0), Content::Autotune),
        Some("autotune_analysis") => (keep(&["name", "autotune_result"]), Content::AutotuneAnalysis),
        Some("ir_analysis") => (keep(&["hash", "ir_analysis"]), Content::IrAnalysis),
        Some("compilation") if fields.contains(&("is_fake", "true")) => return Ok(None),
        Some("compilation") => {
            let payload = fields.remove(field(&fields, "payload").ok_or(Skip::Damaged)?).1;
            compilation(fields, payload, interner, texts).map_err(|_| Skip::Damaged)?
        }
        Some("launch_diff" | "roofline" | "autotune_summary" | "compilation_diff" | "trace_diff") => {
            return Ok(None);
        }
        _ => return Err(Skip::Unknown),
    };
    Ok(Some(Event { line, occurrence, fields, content }))
}

/// The texts go where a build's texts are, and the rest stays a value.
fn compilation(
    outer: Vec<(&str, &str)>,
    payload: &str,
    interner: &mut Interner,
    texts: &Mutex<&mut Texts>,
) -> serde_json::Result<(Value, Content)> {
    let add = |json: &str, language| {
        let text: Option<String> = serde_json::from_str(json).ok()?;
        Some(lock(texts).add(&text?, language))
    };
    let (mut files, mut code, mut rest) = (Vec::new(), None, Vec::new());
    for (key, text) in split(payload)?.into_iter().filter(|it| !DERIVED_FIELDS.contains(&it.0)) {
        let value = match key {
            "file_content" => {
                let named =
                    split(text)?.into_iter().map(|(name, json)| Some((name.to_owned(), add(json, language_of(name))?)));
                files = named.flatten().collect();
                continue;
            }
            "python_source" if text.starts_with('{') => {
                let (own, others): (Vec<_>, Vec<_>) = split(text)?.into_iter().partition(|it| it.0 == "code");
                code = own.first().and_then(|it| add(it.1, Language::Python));
                interner.object(others, 1)
            }
            _ => interner.value(text, 1, false),
        };
        rest.push((interner.values.texts.intern(key), value));
    }
    let (outer, payload) = (interner.object(outer, 0), interner.values.add_object(&rest));
    Ok((interner.values.with_field(outer, "payload", payload), Content::Compilation { files, code }))
}
