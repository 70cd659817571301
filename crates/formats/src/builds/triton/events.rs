//! Reads a trace's lines on all cores. Each thread keeps values of its own, and they are joined at the end.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Document, Finding, Language, Texts, Value, Values};

use super::interning::{Interner, split};
use super::stages::language_of;
use crate::input::LineBatches;
use crate::{Error, Result, Source, json};

/// Reading is serial, and cannot feed more.
const MOST_THREADS: usize = 8;
/// What `parse` adds to an event, and works out again.
const DERIVED_FIELDS: [&str; 5] =
    ["occurrence_id", "launch_group_hash", "autotune_launch_type", "source_mappings", "ir_stages"];

pub(in crate::builds) enum Content {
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

pub(in crate::builds) struct Event {
    pub line: u64,
    /// In a parsed file, its place in the raw one.
    pub occurrence: Option<u64>,
    pub fields: Value,
    pub content: Content,
}

enum Skip {
    Blank,
    Derived,
    Noise,
    Unknown,
    Damaged { is_short: bool },
}

#[derive(Default)]
struct Share {
    interner: Interner,
    events: Vec<Event>,
    skipped: Vec<(u64, Skip)>,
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
            let next = lines.lock().unwrap_or_else(PoisonError::into_inner).fill(&mut batch)?;
            let Some(first) = next else { return Ok(share) };
            let text = std::str::from_utf8(&batch).map_or_else(|_| String::from_utf8_lossy(&batch), Into::into);
            for (line, text) in (first..).zip(text.split_terminator('\n')) {
                match event(line, text, &mut share.interner, &shared_texts) {
                    Ok(event) => share.events.push(event),
                    Err(Skip::Blank | Skip::Derived) => {}
                    Err(skip) => share.skipped.push((line, skip)),
                }
            }
        }
    };
    let shares: Vec<Share> =
        (0..rayon::current_num_threads().min(MOST_THREADS)).into_par_iter().map(work).collect::<Result<_>>()?;
    let (mut events, mut skipped) = (Vec::new(), Vec::new());
    for share in shares {
        let translate = values.absorb(share.interner.values);
        events.extend(share.events.into_iter().map(|event| Event { fields: translate(event.fields), ..event }));
        skipped.extend(share.skipped);
    }
    events.sort_by_key(|event| (event.occurrence.unwrap_or(event.line), event.line));
    skipped.sort_by_key(|it| it.0);
    let lines = lines.into_inner().unwrap_or_else(PoisonError::into_inner);
    let last_line = events.iter().map(|event| event.line).max().unwrap_or(0);
    let stops_short =
        skipped.pop_if(|(line, skip)| *line > last_line && matches!(skip, Skip::Damaged { is_short: true }));
    findings.extend((stops_short.is_some() || lines.was_cut_off()).then(|| json::cut_off(source)));
    findings.extend(lines.damage().map(|error| {
        Finding::new(
            Code::CutOff,
            format!("The rest of the file cannot be read: {}. What came before was read.", error.cause),
        )
        .in_file(source.path())
    }));
    report(&skipped, source, findings);
    Ok((events, lines.damage().is_some() || lines.was_cut_off()))
}

fn report(skipped: &[(u64, Skip)], source: &Source, findings: &mut Vec<Finding>) {
    let kind = |skip: &Skip| match skip {
        Skip::Noise => (Code::TextAroundData, "of other text ignored"),
        Skip::Unknown => (Code::UnknownRecords, "with an unknown `event_type` left out"),
        _ => (Code::InvalidRecords, "left out for not being whole JSON"),
    };
    for code in [Code::InvalidRecords, Code::UnknownRecords, Code::TextAroundData] {
        let mut own = skipped.iter().filter(|it| kind(&it.1).0 == code);
        if let Some((line, skip)) = own.next() {
            let count = own.count() + 1;
            let message = format!("{} {}.", counted(count, "line"), kind(skip).1);
            findings.push(Finding::new(code, message).at(source.path(), Some(*line)).counting(count));
        }
    }
}

fn event(line: u64, text: &str, interner: &mut Interner, texts: &Mutex<&mut Texts>) -> Result<Event, Skip> {
    let text = text.trim_matches(|it: char| it.is_ascii_whitespace() || it == '\0' || it == '\u{FEFF}');
    let start = if text.starts_with('{') { Some(0) } else { json::document_start(text.as_bytes()) };
    let start = start.ok_or(if text.is_empty() { Skip::Blank } else { Skip::Noise })?;
    let mut fields = split(&text[start..]).map_err(|error| Skip::Damaged { is_short: error.is_eof() })?;
    let field = |fields: &[(&str, &'_ str)], name: &str| fields.iter().position(|it| it.0 == name);
    let occurrence = field(&fields, "occurrence_id").and_then(|at| fields[at].1.parse().ok());
    fields.retain(|it| !DERIVED_FIELDS.contains(&it.0));
    let mut keep = |kept: &[&str]| interner.object(fields.iter().copied().filter(|it| kept.contains(&it.0)), 0);
    let (fields, content) = match field(&fields, "event_type").map(|at| fields[at].1.trim_matches('"')) {
        Some("launch") => (interner.object(fields, 0), Content::Launch),
        Some("autotune") => (interner.object(fields, 0), Content::Autotune),
        Some("autotune_analysis") => (keep(&["name", "autotune_result"]), Content::AutotuneAnalysis),
        Some("ir_analysis") => (keep(&["hash", "ir_analysis"]), Content::IrAnalysis),
        Some("compilation") if fields.contains(&("is_fake", "true")) => return Err(Skip::Derived),
        Some("compilation") => {
            let payload = fields.remove(field(&fields, "payload").ok_or(Skip::Damaged { is_short: false })?).1;
            compilation(fields, payload, interner, texts).map_err(|_| Skip::Damaged { is_short: false })?
        }
        Some("launch_diff" | "roofline" | "autotune_summary" | "compilation_diff" | "trace_diff") => {
            return Err(Skip::Derived);
        }
        _ => return Err(Skip::Unknown),
    };
    Ok(Event { line, occurrence, fields, content })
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
        Some(texts.lock().unwrap_or_else(PoisonError::into_inner).add(&text?, language))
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
    let values = &mut interner.values;
    let fields = [values.fields(outer).to_vec(), vec![(values.texts.intern("payload"), payload)]].concat();
    Ok((values.add_object(&fields), Content::Compilation { files, code }))
}
