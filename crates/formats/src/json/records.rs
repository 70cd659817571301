//! Parses the elements of a large array in parallel. Each thread reads a batch, parses it, and hands it on.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Mutex;

use serde::Deserialize;
use tilescope_model::{RecordRef, lock};

use super::kineto::mend_event;
use super::mending::mend;
use super::{Stop, Stream};

/// Small enough to stay in a core's cache from reading to parsing.
const BATCH_BYTES: u64 = 256 << 10;
/// Reading is serial, and cannot feed more.
const MAX_THREADS: usize = 8;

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
        RecordError { offset: line_start + error.column().saturating_sub(1), cause: cause_of(error) }
    }
}

/// Without its place, and short even if it quotes a long value.
pub(crate) fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).chars().take(200).collect()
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
    let after_mending = match parse(Record { text: &mend(bytes), offset }) {
        Ok(value) => return Ok((value, true)),
        Err(error) => error,
    };
    if let Some(Ok(value)) = mend_event(bytes).map(|text| parse(Record { text: &text, offset })) {
        return Ok((value, true));
    }
    let error = as_written.and_then(Result::err).unwrap_or(after_mending);
    Err(Stop::Invalid { offset: offset + error.offset as u64, cause: error.cause })
}

/// Whole records, as they lie in the file.
#[derive(Default)]
struct Batch {
    offset: u64,
    bytes: Vec<u8>,
    records: Vec<Range<usize>>,
}

#[derive(Default)]
struct Parsed<Chunk> {
    chunk: Chunk,
    /// The offsets of the records that had to be mended.
    mended: Vec<u64>,
    failure: Option<Stop>,
}

/// The reading end of the work on one array. Threads take turns at it.
struct Feed<'a> {
    stream: &'a mut Stream,
    batches_read: usize,
    /// How the array ended, once it has.
    ending: Option<Result<(), Stop>>,
}

/// The other end, which hands chunks on in the file's order.
struct Drain<Chunk, Consume> {
    consume: Consume,
    next: usize,
    early: BTreeMap<usize, Parsed<Chunk>>,
    mended: Vec<u64>,
    failure: Option<Stop>,
}

impl Stream {
    /// Consumes an array. `parse` adds a record to a chunk, on any thread, and must leave the chunk as it was if it
    /// fails. `consume` gets the chunks in the file's order. Neither may use the thread pool itself.
    pub fn records<Chunk: Default + Send>(
        &mut self,
        parse: impl Fn(&mut Chunk, Record) -> Result<(), RecordError> + Sync,
        consume: impl FnMut(Chunk) + Send,
    ) -> Result<(), Stop> {
        if !self.enter(b'[', b']')? {
            return Ok(());
        }
        let feed = Mutex::new(Feed { stream: self, batches_read: 0, ending: None });
        let drain = Mutex::new(Drain { consume, next: 0, early: BTreeMap::new(), mended: Vec::new(), failure: None });
        let work_once = |batch: &mut Batch| {
            let number = lock(&feed).fill(batch)?;
            let parsed = batch.parse(&parse);
            lock(&drain).add(number, parsed)
        };
        let work = || {
            let mut batch = Batch::default();
            while work_once(&mut batch).is_some() {}
        };
        // Most arrays fit in one batch, and are not worth waking a thread for.
        if work_once(&mut Batch::default()).is_some() && lock(&feed).ending.is_none() {
            rayon::scope(|scope| {
                (1..rayon::current_num_threads().min(MAX_THREADS)).for_each(|_| scope.spawn(|_| work()));
                work();
            });
        }
        let (mut feed, mut drain) = (lock(&feed), lock(&drain));
        feed.stream.repaired += drain.mended.len();
        let first = drain.mended.first().and_then(|&offset| NonZeroU64::new(offset)).map(RecordRef);
        feed.stream.first_repaired = feed.stream.first_repaired.or(first);
        drain.failure.take().map(Err).or(feed.ending.take()).unwrap_or(Ok(()))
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
}

impl Feed<'_> {
    /// Returns the batch's number, or `None` after the last.
    fn fill(&mut self, batch: &mut Batch) -> Option<usize> {
        if self.ending.is_some() {
            return None;
        }
        let stream = &mut *self.stream;
        let offset = stream.offset();
        stream.keep_from = Some(offset);
        batch.records.clear();
        while self.ending.is_none() && stream.offset() - offset < BATCH_BYTES {
            let has_more = stream.scan_value().and_then(|range| {
                batch.records.push((range.start - offset) as usize..(range.end - offset) as usize);
                stream.step(b']')
            });
            self.ending = match has_more {
                Ok(true) => None,
                other => Some(other.map(drop)),
            };
        }
        batch.offset = offset;
        stream.bytes(offset..stream.offset()).clone_into(&mut batch.bytes);
        stream.keep_from = None;
        self.batches_read += 1;
        Some(self.batches_read - 1)
    }
}

impl Batch {
    fn parse<Chunk: Default>(&self, parse: &impl Fn(&mut Chunk, Record) -> Result<(), RecordError>) -> Parsed<Chunk> {
        let mut parsed = Parsed::<Chunk>::default();
        // Checked once for all records, which is faster than for each.
        let text = std::str::from_utf8(&self.bytes).unwrap_or_default();
        for range in &self.records {
            let offset = self.offset + range.start as u64;
            if text.get(range.clone()).is_some_and(|text| parse(&mut parsed.chunk, Record { text, offset }).is_ok()) {
                continue;
            }
            match parse_mending(&self.bytes[range.clone()], offset, |record| parse(&mut parsed.chunk, record)) {
                Ok(((), was_mended)) => parsed.mended.extend(was_mended.then_some(offset)),
                Err(stop) => return Parsed { failure: Some(stop), ..parsed },
            }
        }
        parsed
    }
}

impl<Chunk, Consume: FnMut(Chunk)> Drain<Chunk, Consume> {
    /// Returns `None` once a record has failed.
    fn add(&mut self, number: usize, parsed: Parsed<Chunk>) -> Option<()> {
        self.early.insert(number, parsed);
        while self.failure.is_none()
            && let Some(parsed) = self.early.remove(&self.next)
        {
            (self.consume)(parsed.chunk);
            self.mended.extend(parsed.mended);
            (self.next, self.failure) = (self.next + 1, parsed.failure);
        }
        self.failure.is_none().then_some(())
    }
}
