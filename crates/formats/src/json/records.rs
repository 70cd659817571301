//! Parses the elements of a large array in parallel, while the next batch is read.

use std::num::NonZeroU64;
use std::ops::Range;

use rayon::prelude::*;
use serde::Deserialize;
use tilescope_model::RecordRef;

use super::{Stop, Stream};

const BATCH_BYTES: u64 = 2 << 20;
const RECORDS_PER_JOB: usize = 512;

/// One element of an array.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    text: &'a str,
    offset: u64,
}

impl<'a> Record<'a> {
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, RecordError> {
        serde_json::from_str(self.text).map_err(|error| RecordError::from_json(&error, self.text))
    }

    pub fn text(self) -> &'a str {
        self.text
    }

    pub fn handle(self) -> Option<RecordRef> {
        NonZeroU64::new(self.offset).map(RecordRef)
    }
}

#[derive(Debug)]
pub(crate) struct RecordError {
    /// From the start of the record.
    pub(super) offset: usize,
    cause: String,
}

impl RecordError {
    pub fn new(cause: impl Into<String>) -> RecordError {
        RecordError { offset: 0, cause: cause.into() }
    }

    pub(super) fn from_json(error: &serde_json::Error, text: &str) -> RecordError {
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        RecordError { offset: line_start + error.column().saturating_sub(1), cause: cause.chars().take(200).collect() }
    }
}

/// Parses a record as it is or, failing that, mended. Also returns whether it was mended.
pub(super) fn parse_mending<T>(
    bytes: &[u8],
    offset: u64,
    mut parse: impl FnMut(Record) -> Result<T, RecordError>,
) -> Result<(T, bool), Stop> {
    let as_written = std::str::from_utf8(bytes).ok().map(|text| parse(Record { text, offset }));
    if let Some(Ok(value)) = as_written {
        return Ok((value, false));
    }
    parse(Record { text: &mend(bytes), offset }).map(|value| (value, true)).map_err(|after_mending| {
        let error = as_written.and_then(Result::err).unwrap_or(after_mending);
        Stop::Invalid { offset: offset + error.offset as u64, cause: error.cause }
    })
}

/// Rewrites what Python's `json` and some profilers write but JSON forbids.
fn mend(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut mended = String::with_capacity(text.len());
    let (mut rest, mut in_string, mut escaped) = (&*text, false, false);
    while let Some(next) = rest.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && rest.starts_with(word));
        match word {
            Some(word) => mended.extend(["\"", word, "\""]),
            // A line break in a string is far more often a lost quote.
            None if in_string && next < ' ' && next != '\n' => mended += &format!("\\u{:04x}", next as u32),
            None => mended.push(next),
        }
        in_string ^= next == '"' && !escaped;
        escaped = in_string && next == '\\' && !escaped;
        rest = &rest[word.map_or(next.len_utf8(), str::len)..];
    }
    mended
}

#[derive(Default)]
struct Batch {
    offset: u64,
    bytes: Vec<u8>,
    records: Vec<Range<usize>>,
    /// How the array ended, if it did in this batch.
    ending: Option<Result<(), Stop>>,
}

#[derive(Default)]
struct Parsed<Chunk> {
    chunk: Chunk,
    mended: Vec<u64>,
    failure: Option<Stop>,
}

impl Stream {
    /// Consumes an array. `parse` adds a record to a chunk, on any thread, and must leave the chunk as it was if it
    /// fails. `consume` gets the chunks in the file's order.
    pub fn records<Chunk: Default + Send>(
        &mut self,
        parse: impl Fn(&mut Chunk, Record) -> Result<(), RecordError> + Sync,
        mut consume: impl FnMut(Chunk) + Send,
    ) -> Result<(), Stop> {
        if !self.enter(b'[', b']')? {
            return Ok(());
        }
        let (mut batch, mut next) = (Batch::default(), Batch::default());
        self.read_batch(&mut batch);
        loop {
            let is_last = batch.ending.is_some();
            let read_ahead = || (!is_last).then(|| self.read_batch(&mut next));
            let (_, mended) = rayon::join(read_ahead, || batch.parse(&parse, &mut consume));
            let mended = mended?;
            self.repaired += mended.len();
            self.first_repaired =
                self.first_repaired.or(mended.first().and_then(|&at| NonZeroU64::new(at)).map(RecordRef));
            match batch.ending.take() {
                Some(ending) => return ending,
                None => std::mem::swap(&mut batch, &mut next),
            }
        }
    }

    /// Like [`Stream::records`], for readers that make one row of each record.
    pub fn rows<Row: Send>(
        &mut self,
        parse: impl Fn(Record) -> Result<Row, RecordError> + Sync,
        mut consume: impl FnMut(Row) + Send,
    ) -> Result<(), Stop> {
        let push = |rows: &mut Vec<Row>, record: Record| parse(record).map(|row| rows.push(row));
        self.records(push, |rows| rows.into_iter().for_each(&mut consume))
    }

    fn read_batch(&mut self, batch: &mut Batch) {
        let offset = self.offset();
        self.keep_from = Some(offset);
        batch.records.clear();
        while batch.ending.is_none() && self.offset() - offset < BATCH_BYTES {
            let has_more = self.scan_value().and_then(|range| {
                batch.records.push((range.start - offset) as usize..(range.end - offset) as usize);
                self.step(b']')
            });
            batch.ending = match has_more {
                Ok(true) => None,
                other => Some(other.map(drop)),
            };
        }
        batch.offset = offset;
        self.bytes(offset..self.offset()).clone_into(&mut batch.bytes);
        self.keep_from = None;
    }
}

impl Batch {
    /// Returns the offsets of the records that had to be mended.
    fn parse<Chunk: Default + Send>(
        &self,
        parse: &(impl Fn(&mut Chunk, Record) -> Result<(), RecordError> + Sync),
        consume: &mut impl FnMut(Chunk),
    ) -> Result<Vec<u64>, Stop> {
        let parse_job = |ranges: &[Range<usize>]| {
            let mut parsed = Parsed::<Chunk>::default();
            for range in ranges {
                let offset = self.offset + range.start as u64;
                match parse_mending(&self.bytes[range.clone()], offset, |record| parse(&mut parsed.chunk, record)) {
                    Ok(((), was_mended)) => parsed.mended.extend(was_mended.then_some(offset)),
                    Err(stop) => return Parsed { failure: Some(stop), ..parsed },
                }
            }
            parsed
        };
        let mut mended = Vec::new();
        for parsed in self.records.par_chunks(RECORDS_PER_JOB).map(parse_job).collect::<Vec<_>>() {
            consume(parsed.chunk);
            mended.extend(parsed.mended);
            parsed.failure.map_or(Ok(()), Err)?;
        }
        Ok(mended)
    }
}
