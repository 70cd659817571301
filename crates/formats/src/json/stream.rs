//! Walks the outer levels of a document, holding little more than the value at hand.

use std::io::{self, Read};
use std::ops::Range;

use serde::de::{DeserializeOwned, IgnoredAny};
use tilescope_model::RecordRef;

use super::kineto::Unescaped;
use super::records::{Record, RecordError, parse_mending};
use super::scan::Scanner;
use crate::input::Text;
use crate::{Error, Limits, Source};

const SECOND_DOCUMENT: &str = "a second JSON document starts here; keep one in each file";
const FIRST_READ: usize = 16 << 10;
const LARGEST_READ: usize = 128 << 10;
/// Of earlier records, for the batch that they are part of.
const MAX_KEPT: u64 = 1 << 20;

/// How far to look for the end of one of Kineto's events, or for another document.
const LOOKAHEAD: usize = 64 << 10;

/// Whether the quotes in a record tell where its strings end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quoting {
    Strict,
    /// The names and arguments of Kineto's events may hold any text.
    Kineto,
}

/// Why a walk ended before the document did.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The reader has what it came for.
    Enough,
    CutOff,
    Invalid {
        offset: u64,
        cause: String,
    },
    Io(io::Error),
}

impl Stop {
    pub fn into_error(self, source: &Source) -> Error {
        match self {
            Stop::Enough | Stop::CutOff => source.error("it ends in the middle of a value"),
            Stop::Invalid { offset, cause } => source.error_at(offset, cause),
            Stop::Io(error) => source.io_error(&error),
        }
    }
}

pub(crate) struct Stream {
    text: Text,
    buffer: Vec<u8>,
    /// The offset of `buffer[0]` in the file's text.
    base: u64,
    /// The offset of the next byte to look at.
    at: u64,
    /// Bytes from this offset on stay in the buffer, even once passed.
    pub(super) keep_from: Option<u64>,
    next_read: usize,
    depth: u32,
    limits: Limits,
    pub quoting: Quoting,
    pub(super) repaired: usize,
    pub(super) first_repaired: Option<RecordRef>,
}

impl Stream {
    pub fn over(bytes: Vec<u8>, limits: Limits) -> Stream {
        Stream::new(Text::in_memory(bytes), 0, limits)
    }

    pub(super) fn new(text: Text, offset: u64, limits: Limits) -> Stream {
        Stream {
            text,
            buffer: Vec::new(),
            base: offset,
            at: offset,
            keep_from: None,
            next_read: FIRST_READ,
            depth: 0,
            limits,
            quoting: Quoting::Strict,
            repaired: 0,
            first_repaired: None,
        }
    }

    pub fn offset(&self) -> u64 {
        self.at
    }

    /// After a cut: whether it came between two values of a file that is otherwise whole.
    pub fn is_spent(&self) -> bool {
        self.rest().is_empty() && !self.text.was_cut_off()
    }

    pub fn invalid(&self, cause: impl Into<String>) -> Stop {
        Stop::Invalid { offset: self.at, cause: cause.into() }
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            let rest = self.rest();
            match rest.iter().position(|byte| !byte.is_ascii_whitespace()) {
                Some(skipped) => {
                    let byte = rest[skipped];
                    self.at += skipped as u64;
                    // A crash can leave a file padded with zeros.
                    return if byte == 0 { Err(Stop::CutOff) } else { Ok(byte) };
                }
                None => {
                    self.at += rest.len() as u64;
                    self.fill()?;
                }
            }
        }
    }

    /// At an array, the first byte inside it.
    pub fn peek_first_element(&mut self) -> Result<Option<u8>, Stop> {
        if self.peek()? != b'[' {
            return Ok(None);
        }
        let bracket = self.at;
        (self.keep_from, self.at) = (Some(bracket), bracket + 1);
        let first = self.peek();
        (self.keep_from, self.at) = (None, bracket);
        first.map(Some)
    }

    /// Calls `field` with each key; it must consume the value. `null` counts as an empty object.
    pub fn object(&mut self, mut field: impl FnMut(&mut Stream, &str) -> Result<(), Stop>) -> Result<(), Stop> {
        self.container(b'{', b'}', |stream| {
            if stream.peek()? != b'"' {
                return Err(stream.invalid("expected a key in double quotes"));
            }
            let key: String = stream.value()?;
            stream.expect(b':')?;
            field(stream, &key).map_err(|stop| match stop {
                Stop::Invalid { offset, cause } if stream.depth == 1 => {
                    Stop::Invalid { offset, cause: format!("{cause}, in `{key}`") }
                }
                other => other,
            })
        })
    }

    /// Calls `element` at each element; it must consume it. `null` counts as an empty array.
    pub fn array(&mut self, element: impl FnMut(&mut Stream) -> Result<(), Stop>) -> Result<(), Stop> {
        self.container(b'[', b']', element)
    }

    /// Parses a value that is small enough to hold.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T, Stop> {
        let range = self.scan_value()?;
        let parse = |record: Record| record.parse::<T>();
        let (value, _) = parse_mending(self.bytes(range.clone()), range.start, parse)?;
        Ok(value)
    }

    /// Passes over a value of any size.
    pub fn skip(&mut self) -> Result<(), Stop> {
        match self.peek()? {
            b'{' => self.object(|stream, _| stream.skip()),
            b'[' => {
                self.array(|stream| if stream.peek()? == b'[' { stream.skip() } else { stream.scan_value().map(drop) })
            }
            _ => self.scan_value().map(drop),
        }
    }

    /// Passes over an array that was read before, without a look at what precedes its element `known`.
    pub fn skip_array_from(&mut self, known: Option<RecordRef>) -> Result<(), Stop> {
        self.array(|stream| {
            let offset = known.map_or(0, |record| record.0.get());
            while stream.at < offset {
                stream.at = offset.min(stream.at + stream.rest().len() as u64);
                if stream.at < offset {
                    stream.fill()?;
                }
            }
            stream.skip()
        })
    }

    /// After a document: whether an object follows, or the start of one that was cut off.
    pub fn is_before_object(&mut self) -> Result<bool, Stop> {
        let Some(inside) = self.look_ahead()?.trim_ascii_start().strip_prefix(b"{") else { return Ok(false) };
        if !matches!(inside.trim_ascii_start().first(), None | Some(b'"')) {
            return Ok(false);
        }
        self.peek().map(|_| true)
    }

    /// The error for a document that starts here.
    pub fn second_document(&self) -> Stop {
        self.invalid(SECOND_DOCUMENT)
    }

    /// The next [`LOOKAHEAD`] bytes, or as many as there are.
    fn look_ahead(&mut self) -> Result<&[u8], Stop> {
        while self.rest().len() < LOOKAHEAD {
            match self.fill() {
                Err(Stop::CutOff) => break,
                outcome => outcome?,
            }
        }
        let rest = self.rest();
        Ok(&rest[..rest.len().min(LOOKAHEAD)])
    }

    /// Reads to the end of the file, which also checks a compressed one. Returns whether text follows the document.
    pub(super) fn finish(&mut self) -> Result<bool, Stop> {
        let start = self.at;
        let mut after = self.rest().to_vec();
        (&mut self.text).take(super::MAX_PREAMBLE).read_to_end(&mut after).map_err(Stop::Io)?;
        let first = after.iter().position(|byte| !byte.is_ascii_whitespace() && !matches!(byte, 0 | 0x1A));
        let invalid = |at: usize, cause: &str| Err(Stop::Invalid { offset: start + at as u64, cause: cause.into() });
        match first {
            Some(at) if matches!(after[at], b',' | b']' | b'}') => invalid(at, "the JSON ends here, but data follows"),
            Some(at) if super::document_start(&after) == Some(at) => invalid(at, SECOND_DOCUMENT),
            _ => io::copy(&mut self.text, &mut io::sink()).map(|_| first.is_some()).map_err(Stop::Io),
        }
    }

    fn container(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Stream) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut has_more = self.enter(open, close)?;
        while has_more {
            item(self)?;
            has_more = self.step(close)?;
        }
        Ok(())
    }

    /// Steps into a container. Returns whether it has a first item.
    pub(super) fn enter(&mut self, open: u8, close: u8) -> Result<bool, Stop> {
        if self.peek()? == b'n' {
            return self.value::<()>().map(|()| false);
        }
        self.expect(open)?;
        self.depth += 1;
        self.check_nesting(0)?;
        self.leave(close).map(|has_left| !has_left)
    }

    /// Steps past an item. Returns whether another follows; a trailing comma is allowed.
    pub(super) fn step(&mut self, close: u8) -> Result<bool, Stop> {
        if self.leave(close)? {
            return Ok(false);
        }
        self.expect(b',')?;
        self.leave(close).map(|has_left| !has_left)
    }

    fn leave(&mut self, close: u8) -> Result<bool, Stop> {
        let is_closed = self.peek()? == close;
        if is_closed {
            self.at += 1;
            self.depth -= 1;
        }
        Ok(is_closed)
    }

    fn expect(&mut self, wanted: u8) -> Result<(), Stop> {
        let found = self.peek()?;
        if found != wanted {
            return Err(self.invalid(format!("expected `{}`, found `{}`", wanted as char, found.escape_ascii())));
        }
        self.at += 1;
        Ok(())
    }

    fn check_nesting(&self, inner: u32) -> Result<(), Stop> {
        let limit = self.limits.nesting;
        if self.depth + inner > limit {
            return Err(self.invalid(format!("values nest past the limit of {limit} levels (--max-nesting)")));
        }
        Ok(())
    }

    /// Brings the next value into the buffer and steps past it.
    pub(super) fn scan_value(&mut self) -> Result<Range<u64>, Stop> {
        self.peek()?;
        let mut scanner = Scanner::default();
        let mut scanned = 0;
        if self.quoting == Quoting::Kineto
            && let Some(Unescaped { name, arguments }) = Unescaped::find(self.look_ahead()?)
        {
            for skipped in [Some(name), arguments].into_iter().flatten() {
                if scanner.feed(&self.rest()[scanned..skipped.start]).is_some() {
                    return Err(self.invalid("the event ends before its `args`"));
                }
                scanned = skipped.end;
            }
        }
        let length = loop {
            let end = scanner.feed(&self.rest()[scanned..]).map(|end| scanned + end);
            scanned = end.unwrap_or(self.rest().len());
            self.check_nesting(scanner.deepest)?;
            if scanned as u64 > self.limits.record_size {
                let limit = self.limits.record_size;
                let cause = format!("one record is past the limit of {limit} bytes (--max-record-size)");
                return Err(self.explain_runaway(scanned, self.invalid(cause)));
            }
            match end {
                Some(0) => return Err(self.invalid("expected a value")),
                Some(length) => break length,
                None => self.fill().map_err(|stop| self.explain_runaway(scanned, stop))?,
            }
        };
        self.at += length as u64;
        Ok(self.at - length as u64..self.at)
    }

    /// A lost quote or bracket makes a value run on to the end of the file, which must not pass for a cut.
    fn explain_runaway(&self, scanned: usize, otherwise: Stop) -> Stop {
        let rest = &self.rest()[..scanned];
        let held = rest.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
        let check = |record: Record| match serde_json::from_str::<IgnoredAny>(record.text()) {
            // A cut inside a number can leave `1.` or `-`, which is a syntax error at the very end.
            Err(error) if !error.is_eof() => Some(RecordError::from_json(&error, record.text()))
                .filter(|error| error.offset + 12 < record.text().len())
                .map_or(Ok(()), Err),
            _ => Ok(()),
        };
        parse_mending(&rest[..held], self.at, check).err().unwrap_or(otherwise)
    }

    pub(super) fn bytes(&self, range: Range<u64>) -> &[u8] {
        &self.buffer[(range.start - self.base) as usize..(range.end - self.base) as usize]
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[(self.at - self.base) as usize..]
    }

    fn fill(&mut self) -> Result<(), Stop> {
        let keep_from = self.keep_from.unwrap_or(self.at);
        self.buffer.drain(..(keep_from - self.base) as usize);
        self.base = keep_from;
        let (filled, limit) = (self.buffer.len(), self.limits.record_size);
        // Only white space, which is kept with the records around it, can have taken the buffer this far.
        if filled as u64 > limit.saturating_mul(2).saturating_add(MAX_KEPT) {
            return Err(
                self.invalid(format!("white space runs on past the limit of {limit} bytes (--max-record-size)"))
            );
        }
        self.buffer.resize(filled + self.next_read, 0);
        let outcome = self.text.read(&mut self.buffer[filled..]);
        let count = *outcome.as_ref().unwrap_or(&0);
        self.buffer.truncate(filled + count);
        // Asking for about what the decoder gives keeps the zeroing above in proportion.
        self.next_read = (count * 2).clamp(FIRST_READ, LARGEST_READ);
        match outcome {
            Ok(0) => Err(Stop::CutOff),
            Ok(_) => Ok(()),
            Err(error) => Err(Stop::Io(error)),
        }
    }
}
