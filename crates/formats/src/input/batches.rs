//! Whole lines, a few hundred kilobytes at a time, for threads to take turns at.

use std::io::Read;

use super::{Source, Text};
use crate::{Error, Result};

const BATCH_BYTES: u64 = 512 << 10;

pub(crate) struct LineBatches<'a> {
    source: &'a Source,
    text: Text,
    /// The start of a line that the last batch could not hold whole.
    rest: Vec<u8>,
    next_line: u64,
    has_ended: bool,
    damage: Option<Error>,
}

impl Source {
    pub(crate) fn line_batches(&self) -> Result<LineBatches<'_>> {
        Ok(self.batches_of(self.open_at(0)?))
    }

    /// Of the compressed members that are whole.
    pub(crate) fn salvaged_line_batches(&self) -> Result<LineBatches<'_>> {
        let file = std::fs::File::open(self.path()).map_err(|error| self.io_error(&error))?;
        Ok(self.batches_of(Text::by_members(file, self.size, &self.options)))
    }

    fn batches_of(&self, text: Text) -> LineBatches<'_> {
        LineBatches { source: self, text, rest: Vec::new(), next_line: 1, has_ended: false, damage: None }
    }
}

impl LineBatches<'_> {
    /// Returns the number of the batch's first line, or `None` after the last.
    pub fn fill(&mut self, batch: &mut Vec<u8>) -> Result<Option<u64>> {
        batch.clear();
        batch.append(&mut self.rest);
        while !self.has_ended {
            let (held, limit) = (batch.len(), self.source.limits().record_size);
            let outcome = (&mut self.text).take(BATCH_BYTES).read_to_end(batch);
            self.has_ended = !matches!(outcome, Ok(1..));
            match outcome.map_err(|error| self.source.io_error(&error)) {
                Err(error) if error.is_damage() && (self.next_line > 1 || !batch.is_empty()) => {
                    self.damage = Some(error)
                }
                Err(error) => return Err(error),
                Ok(_) => {}
            }
            if memchr::memchr(b'\n', &batch[held..]).map_or(batch.len(), |at| held + at) as u64 > limit {
                self.has_ended = true;
                return Err(self.source.line_too_long(self.next_line));
            }
            if let Some(last) = memchr::memrchr(b'\n', &batch[held..]).filter(|_| !self.has_ended) {
                self.rest.extend(batch.drain(held + last + 1..));
                break;
            }
        }
        let first = self.next_line;
        self.next_line += memchr::memchr_iter(b'\n', batch).count() as u64;
        Ok((!batch.is_empty()).then_some(first))
    }

    pub fn was_cut_off(&self) -> bool {
        self.text.was_cut_off()
    }

    /// Why a compressed stream could be read only so far.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }
}
