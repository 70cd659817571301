//! Asks queries and keeps their answers, within a page's size.

use std::io;

use serde::Deserialize;
use serde_json::Value;
use tilescope_formats::exports::Recording;

use super::LeftOut;
use super::redaction::Redaction;
use crate::privacy::Context;
use crate::{Answer, Query, QueryError, Workspace};

/// Answers that repeat take no room, but they take time. So a page's size also buys a number of steps, such as one
/// slice looked at, for each part of it.
const STEPS_PER_BYTE: u64 = 8;
/// What the least query costs.
const STEPS_PER_QUERY: u64 = 2000;

pub(super) struct Recorder<'a> {
    workspace: &'a Workspace,
    recording: Recording,
    redaction: &'a Redaction,
    room: u64,
    /// These two are of the part in hand.
    full_at: u64,
    steps: u64,
    left_out: Vec<LeftOut>,
}

impl<'a> Recorder<'a> {
    pub fn new(workspace: &'a Workspace, redaction: &'a Redaction, room: u64) -> Recorder<'a> {
        Recorder {
            workspace,
            recording: Recording::default(),
            redaction,
            room,
            full_at: room,
            steps: 0,
            left_out: Vec::new(),
        }
    }

    pub fn finish(self) -> (Recording, Vec<LeftOut>) {
        (self.recording, self.left_out)
    }

    pub fn leaves_out_source(&self) -> bool {
        self.redaction.removes_source
    }

    /// Counts work that the size of an answer does not show.
    pub fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps as u64);
    }

    /// A part may take half of the room that was left, so that later parts get some too.
    pub fn is_full(&self) -> bool {
        self.recording.bytes() >= self.full_at || self.steps >= self.room.saturating_mul(STEPS_PER_BYTE)
    }

    /// Records items until the part is full, and notes it if some are left.
    pub fn part<T>(
        &mut self,
        what: &'static str,
        items: impl IntoIterator<Item = T>,
        record: impl FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        self.counted_part(what, items, most.filter(|&most| most == least), record)
    }

    pub fn counted_part<T>(
        &mut self,
        what: &'static str,
        items: impl Iterator<Item = T>,
        total: Option<usize>,
        mut record: impl FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.recording.flush()?;
        (self.full_at, self.steps) = (self.recording.bytes().midpoint(self.room), 0);
        for (kept, item) in items.enumerate() {
            if self.is_full() {
                self.left_out.push(LeftOut { what, kept, total });
                break;
            }
            record(self, item)?;
        }
        Ok(())
    }

    pub fn has(&mut self, query: &Value) -> bool {
        let key = self.key(query);
        self.recording.has(&key)
    }

    /// A part whose items are queries.
    pub fn all(&mut self, what: &'static str, queries: impl IntoIterator<Item = Value>) -> io::Result<()> {
        self.part(what, queries, |recorder, query| recorder.ask(query).map(drop))
    }

    /// Returns the answer, if the query is new and has one.
    pub fn ask(&mut self, query: Value) -> io::Result<Option<Answer>> {
        let key = self.key(&query);
        if self.recording.has(&key) {
            return Ok(None);
        }
        let answer = self.workspace.answer(Query::deserialize(&query)?);
        self.keep(&key, &answer)?;
        Ok(answer.ok())
    }

    /// For an answer that was come by in another way, or that is withheld.
    pub fn tell(&mut self, query: &Value, answer: &Result<Answer, QueryError>) -> io::Result<()> {
        let key = self.key(query);
        self.keep(&key, answer)
    }

    fn key(&self, query: &Value) -> Value {
        let mut key = query.clone();
        self.redaction.apply(&mut key, Context::Code);
        key
    }

    fn keep(&mut self, key: &Value, answer: &Result<Answer, QueryError>) -> io::Result<()> {
        self.steps += STEPS_PER_QUERY;
        let mut value = match answer {
            Ok(answer) => serde_json::to_value(answer)?["value"].take(),
            Err(reason) => reason.to_string().into(),
        };
        match answer {
            // A tile's marks are in base 64, which has slashes.
            Ok(Answer::Tile(_) | Answer::LitTile(_)) => self.redaction.apply(&mut value["captions"], Context::Code),
            Ok(_) => self.redaction.apply(&mut value, Context::Code),
            Err(_) => self.redaction.apply(&mut value, Context::Prose),
        }
        self.recording.add(key, answer.as_ref().map(|_| &value).map_err(|_| value.as_str().unwrap_or_default()))
    }
}
