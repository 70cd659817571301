//! Streams one JSON document of any size.
//!
//! A reader walks the few outer levels with [`Stream`], and hands each large array to [`Stream::records`],
//! which cuts it at record boundaries and parses the pieces on all cores.

mod fields;
mod kineto;
mod mending;
mod records;
mod scalar;
mod scan;
mod stream;

use crate::skipped::Skip;
use tilescope_model::{Code, Finding, RecordRef};

use crate::tally::{Fault, Tally};
use crate::{Result, Source};
pub(crate) use fields::{Raw, for_each_field, split_each, split_fields};
pub(crate) use records::{Record, RecordError, cause_of};
pub(crate) use scalar::{Id, Int, Ints, Micros, Time};
pub(crate) use stream::{Quoting, Stop, Stream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Complete,
    CutOff,
}

impl Ending {
    /// The cause of an error about something that a cut could have taken.
    pub fn explain(self, lack: &str) -> String {
        match self {
            Ending::Complete => lack.to_owned(),
            Ending::CutOff => format!("it is cut off, and {lack}"),
        }
    }
}

const REPAIRED: Fault = Fault {
    code: Code::RepairedRecords,
    noun: "record",
    fate: "read after mending what JSON forbids, such as NaN, an unescaped character or text that is not UTF-8",
};

/// How far into a file its document may start.
pub(crate) const MAX_PREAMBLE: u64 = 64 << 10;

/// Runs `read` on the file's document. If the file ends early, whatever `read` has stored by then stands.
pub(crate) fn read_document(
    source: &Source,
    findings: &mut Vec<Finding>,
    read: impl FnOnce(&mut Stream) -> Result<(), Stop>,
) -> Result<Ending> {
    let head = source.head(MAX_PREAMBLE)?;
    if head.trim_ascii().is_empty() {
        return Err(source.error("it is empty"));
    }
    let start = document_start(&head).unwrap_or(0);
    let mut stream = Stream::new(source.open_at(start as u64)?, start as u64, source.limits());
    let outcome = read(&mut stream).and_then(|()| stream.finish());
    let mut tally = Tally::default();
    tally.add_many(REPAIRED, stream.repaired, stream.first_repaired);
    let (ending, has_text_after) = match outcome {
        Ok(has_text_after) => (Ending::Complete, has_text_after),
        Err(Stop::Enough) => (Ending::Complete, false),
        Err(Stop::CutOff) => (Ending::CutOff, false),
        Err(stop) => return Err(stop.into_error(source)),
    };
    tally.report(source, findings);
    if has_text_after || !head[..start].trim_ascii().is_empty() {
        findings.push(Finding::new(Code::TextAroundData, "Text around the JSON was ignored.").in_file(source.path()));
    }
    if ending == Ending::CutOff {
        findings.push(cut_off(source));
    }
    Ok(ending)
}

pub(crate) fn cut_off(source: &Source) -> Finding {
    Finding::new(Code::CutOff, "The file is cut off. Its complete records were read.")
        .in_file(source.path())
        .remedy("Copy it again, or reload once its producer has finished.")
}

/// The record in a line of JSON. `None` for a blank line. A crash may leave zeros at the end of a file.
pub(crate) fn record_in(line: &str) -> std::result::Result<Option<&str>, Skip> {
    let text = line.trim_matches(|letter: char| letter.is_ascii_whitespace() || letter == '\0');
    // A logger may have put something before it.
    let start = if text.starts_with('{') { Some(0) } else { document_start(text.as_bytes()) };
    match start {
        Some(start) => Ok(Some(&text[start..])),
        None if text.is_empty() => Ok(None),
        None => Err(Skip::Noise),
    }
}

/// Finds a document behind log lines such as `[INFO] saving {name}`: the first bracket that a key follows.
pub(crate) fn document_start(head: &[u8]) -> Option<usize> {
    let opens_object = |bytes: &[u8]| {
        let key = bytes.strip_prefix(b"{").and_then(|rest| rest.trim_ascii_start().strip_prefix(b"\""));
        let after_key = key.and_then(|key| Some(&key[memchr::memchr(b'"', key)? + 1..]));
        after_key.is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"))
    };
    memchr::memchr2_iter(b'{', b'[', head).find(|&at| match head[at] {
        b'{' => opens_object(&head[at..]),
        _ => opens_object(head[at + 1..].trim_ascii_start()),
    })
}

/// Loads one record that a reader left behind a handle.
pub fn read_record(source: &Source, record: RecordRef) -> Result<serde_json::Value> {
    if source.has_changed() {
        return Err(source.error("it has changed since it was opened"));
    }
    let offset = record.0.get();
    with_any_quoting(|quoting| {
        let mut stream = Stream::new(source.open_at(offset)?, offset, source.limits());
        stream.quoting = quoting;
        stream.value().map_err(|stop| stop.into_error(source))
    })
}

/// Reads strictly, which is faster, and reads again only after an error in the syntax.
pub(crate) fn with_any_quoting<T>(mut read: impl FnMut(Quoting) -> Result<T>) -> Result<T> {
    match read(Quoting::Strict) {
        Err(error) if error.place.is_some() => read(Quoting::Kineto),
        outcome => outcome,
    }
}
