//! Asks requests and keeps their answers, within a page's size.

use std::io;
use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_formats::exports::{Recording, Tokens};
use tilescope_model::Job;
use tilescope_workspace::requests::AnswerValue;
use tilescope_workspace::{Answer, Query, RequestError, Workspace};
use ts_rs::TS;

use super::in_order::map_in_order;
use crate::privacy::Redaction;

/// Answers that repeat take no room, but they take time. So a page's size also buys a number of steps, such as one
/// slice looked at, for each part of it.
const STEPS_PER_BYTE: u64 = 8;
/// What the least request costs.
const STEPS_PER_REQUEST: u64 = 2000;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct LeftOut {
    pub what: &'static str,
    pub kept: usize,
    /// `None` where counting would take as long as keeping.
    pub total: Option<usize>,
}

pub(super) struct Recorder<'a> {
    workspace: &'a Workspace,
    redaction: &'a Redaction,
    job: &'a Job,
    recording: Recording<'a>,
    room: u64,
    /// The JSON of the requests that earlier parts hold.
    kept: FxHashSet<String>,
    left_out: Vec<LeftOut>,
}

/// The answers for one item of a part. A page holds all of them, or none.
pub(super) struct Batch<'a> {
    workspace: &'a Workspace,
    redaction: &'a Redaction,
    kept: &'a FxHashSet<String>,
    answers: Vec<serde_json::Result<Answered>>,
    steps: u64,
}

struct Answered {
    json: String,
    query: Tokens,
    answer: Result<Tokens, String>,
}

fn json_of(query: &Query) -> String {
    serde_json::to_string(query).unwrap_or_default()
}

impl Batch<'_> {
    pub fn leaves_out_source(&self) -> bool {
        self.redaction.removes_source
    }

    /// Counts work that the size of an answer does not show.
    pub fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps as u64);
    }

    /// Whether an earlier part holds it.
    pub fn has(&self, request: impl Into<Query>) -> bool {
        self.kept.contains(&json_of(&request.into()))
    }

    /// Returns the answer, if the request is new and has one.
    pub fn ask(&mut self, request: impl Into<Query>) -> Option<Answer> {
        let query = request.into();
        let json = json_of(&query);
        if self.kept.contains(&json) {
            return None;
        }
        let mut answer = query.answer(self.workspace, &Job::default());
        if let Ok(Answer::Text(text)) = &mut answer {
            // A diff's marks are positions in the lines as they were before their paths were shortened.
            for row in text.rows.iter_mut().filter(|row| row.marks.is_some()) {
                if row.old_text.iter().chain([&row.text]).any(|line| self.redaction.would_change(line)) {
                    row.marks = None;
                }
            }
        }
        self.answers.push(self.answered(json, &query, &answer));
        answer.ok()
    }

    /// For an answer that was come by in another way, or that is withheld.
    pub fn tell(&mut self, request: impl Into<Query>, answer: &Result<Answer, RequestError>) {
        let query = request.into();
        self.answers.push(self.answered(json_of(&query), &query, answer));
    }

    fn answered(
        &self,
        json: String,
        query: &Query,
        answer: &Result<Answer, RequestError>,
    ) -> serde_json::Result<Answered> {
        let answer = match answer {
            Ok(answer) => Ok(Tokens::of(&AnswerValue(answer), self.redaction.removes_source)?),
            Err(reason) => Err(reason.to_string()),
        };
        Ok(Answered { json, query: Tokens::of(query, false)?, answer })
    }
}

impl<'a> Recorder<'a> {
    pub fn new(
        workspace: &'a Workspace,
        redaction: &'a Redaction,
        recording: Recording<'a>,
        room: u64,
        job: &'a Job,
    ) -> Self {
        Recorder { workspace, redaction, job, recording, room, kept: FxHashSet::default(), left_out: Vec::new() }
    }

    pub fn finish(self) -> (Recording<'a>, Vec<LeftOut>) {
        (self.recording, self.left_out)
    }

    /// A part whose items are requests.
    pub fn all<R: Into<Query> + Send>(
        &mut self,
        what: &'static str,
        requests: impl IntoIterator<Item = R>,
    ) -> io::Result<()> {
        self.part(what, requests, |batch, request| drop(batch.ask(request)))
    }

    /// Records items until the part is full, and notes it if some are left.
    pub fn part<T: Send>(
        &mut self,
        what: &'static str,
        items: impl IntoIterator<Item = T>,
        ask: impl Fn(&mut Batch, T) + Sync,
    ) -> io::Result<()> {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        self.counted_part(what, items, most.filter(|&most| most == least), ask)
    }

    pub fn counted_part<T: Send>(
        &mut self,
        what: &'static str,
        items: impl Iterator<Item = T>,
        total: Option<usize>,
        ask: impl Fn(&mut Batch, T) + Sync,
    ) -> io::Result<()> {
        // Each kind of part is only its own small loop. All share the one below, which keeps the build short.
        let ask = &ask;
        let mut askers = items.map(|item| Box::new(move |batch: &mut Batch| ask(batch, item)) as Asker);
        self.record_part(what, &mut askers, total)
    }

    fn record_part(
        &mut self,
        what: &'static str,
        askers: &mut dyn Iterator<Item = Asker>,
        total: Option<usize>,
    ) -> io::Result<()> {
        let Recorder { workspace, redaction, job, recording, room, kept, left_out } = self;
        recording.flush()?;
        // A part may take half of the room that was left, so that later parts get some too.
        let full_at = recording.bytes().midpoint(*room);
        let mut steps_left = room.saturating_mul(STEPS_PER_BYTE);
        let mut added = FxHashSet::default();
        let mut item_count = 0;
        job.begin("Recording answers", total.unwrap_or(0) as u64);

        let answer = |ask: Asker| {
            let mut batch = Batch { workspace, redaction, kept, answers: Vec::new(), steps: 0 };
            ask(&mut batch);
            (batch.answers, batch.steps)
        };
        let outcome = map_in_order(askers, answer, |(answers, steps)| {
            if recording.bytes() >= full_at || steps_left == 0 {
                left_out.push(LeftOut { what, kept: item_count, total });
                return ControlFlow::Break(Ok(()));
            }
            steps_left = steps_left.saturating_sub(steps.saturating_add(answers.len() as u64 * STEPS_PER_REQUEST));
            item_count += 1;
            job.advance(1);
            match add_new(recording, answers, &mut added) {
                Ok(()) => ControlFlow::Continue(()),
                error => ControlFlow::Break(error),
            }
        });
        kept.extend(added);
        outcome.break_value().unwrap_or(Ok(()))
    }
}

type Asker<'a> = Box<dyn FnOnce(&mut Batch) + Send + 'a>;

fn add_new(
    recording: &mut Recording,
    answers: Vec<serde_json::Result<Answered>>,
    added: &mut FxHashSet<String>,
) -> io::Result<()> {
    for answered in answers {
        let Answered { json, query, answer } = answered?;
        if added.insert(json) {
            recording.add(&query, answer.as_ref().map_err(String::as_str))?;
        }
    }
    Ok(())
}
