//! Follows one line through the stages: back to the one that made it, and on to the one that removed it.

use std::sync::Arc;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_model::{Document, InputBasis, Stage, StageKind};
use ts_rs::TS;

use super::Kernel;
use crate::diff::{self, Pair};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "StageSide")]
pub enum Side {
    Input,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum LineEvent {
    /// It is in the earliest text on record.
    Present,
    Introduced,
    Changed,
    Moved,
    Removed,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct LineHistory {
    pub stage: usize,
    pub event: LineEvent,
    pub is_certain: bool,
    /// Where the line is afterwards; for a removed one, where it was.
    pub side: Side,
    pub line: u32,
    pub text: String,
}

/// A text, and a position in it from 0.
type Cursor = (Document, usize);

impl Kernel<'_> {
    /// In the order of the stages. Nested stages are passed over, as their parents hold their result.
    pub fn history(&self, at: usize, side: Side, line: u32) -> Option<Vec<LineHistory>> {
        let stage = &self.stages[at];
        let start = (if side == Side::Input { stage.input } else { stage.output }?, line.checked_sub(1)? as usize);
        self.open.build.texts.line_ids(start.0).get(start.1)?;
        let is_outer = |&other: &usize| self.stages[other].depth == 0;
        let outer = (0..=at).rfind(is_outer).unwrap_or(0);
        let earlier: Vec<_> = (0..outer).filter(is_outer).chain((side == Side::Output).then_some(at)).rev().collect();
        let later = (side == Side::Input).then_some(at).into_iter().chain((at + 1..self.stages.len()).filter(is_outer));
        if self.stages.len() <= 256 {
            self.stages.par_iter().for_each(|stage| _ = self.alignment(stage));
        }
        let mut events = self.follow(start, earlier, Side::Output);
        events.reverse();
        events.extend(self.follow(start, later.collect(), Side::Input));
        Some(events)
    }

    /// Enters each stage at `entry`, and leaves it at its other side.
    fn follow(&self, mut cursor: Cursor, stages: Vec<usize>, entry: Side) -> Vec<LineHistory> {
        let (mut events, mut earliest) = (Vec::new(), None);
        let event = |stage: usize, event, side, (document, at): Cursor| {
            let text = self.open.build.texts.line(self.open.build.texts.line_ids(document)[at]).trim().to_owned();
            let is_certain = event == LineEvent::Present || self.stages[stage].input_basis != InputBasis::Stale;
            LineHistory { stage, event, is_certain, side, line: at as u32 + 1, text }
        };
        let is_forward = entry == Side::Input;
        for at in stages {
            let stage = &self.stages[at];
            if is_forward && self.is_one_half_of_a_split(at) {
                continue;
            }
            let (near, far) = if is_forward { (stage.input, stage.output) } else { (stage.output, stage.input) };
            let Some(entered) = near.and_then(|near| self.find_again(cursor, near)) else { continue };
            let (Some(far), Some(pairs)) =
                (far.filter(|far| far.language == entered.0.language), self.alignment(stage))
            else {
                if !is_forward && stage.kind == StageKind::Codegen {
                    events.push(event(at, LineEvent::Introduced, entry, entered));
                    return events;
                }
                (cursor, earliest) = (entered, Some(event(at, LineEvent::Present, entry, entered)));
                continue;
            };
            let sides = |pair: &Pair| if is_forward { (pair.old, pair.new) } else { (pair.new, pair.old) };
            let pair = pairs.iter().find(|pair| sides(pair).0 == Some(entered.1));
            let (near_lines, far_lines) = (self.open.lines(entered.0), self.open.lines(far));
            let text = near_lines[entered.1].trim();
            let elsewhere = || {
                pairs
                    .iter()
                    .filter(|it| !it.is_same)
                    .filter_map(|it| sides(it).1)
                    .find(|&it| far_lines[it].trim() == text)
            };
            let (kind, left) = match pair.map(|pair| (pair.is_same, sides(pair).1)) {
                Some((true, Some(left))) => (None, left),
                Some((_, Some(left))) if far_lines[left].trim() == text => (Some(LineEvent::Moved), left),
                other => match (elsewhere().filter(|_| text.len() > 12), other) {
                    (Some(left), _) => (Some(LineEvent::Moved), left),
                    (_, Some((_, Some(left)))) => (Some(LineEvent::Changed), left),
                    _ => {
                        events.push(event(
                            at,
                            if is_forward { LineEvent::Removed } else { LineEvent::Introduced },
                            entry,
                            entered,
                        ));
                        return events;
                    }
                },
            };
            cursor = (far, left);
            events.extend(kind.map(|kind| event(at, kind, Side::Output, if is_forward { cursor } else { entered })));
            earliest = Some(event(at, LineEvent::Present, Side::Input, cursor));
        }
        events.extend(earliest.filter(|_| !is_forward));
        events
    }

    fn alignment(&self, stage: &Stage) -> Option<Arc<Vec<Pair>>> {
        let (input, output) = stage.input.zip(stage.output)?;
        let align = || diff::align(&self.open.lines(input), &self.open.lines(output));
        Some(self.open.alignments.get([input.text, output.text], align))
    }

    /// The same line of the same function, in a text that may hold more or less of the program.
    fn find_again(&self, (document, at): Cursor, other: Document) -> Option<Cursor> {
        if other.text == document.text {
            return Some((other, at));
        }
        let (own, others) = (self.open.lines(document), self.open.lines(other));
        let function = document.language.functions(&own).into_iter().find(|it| it.lines.contains(&at));
        let (start, range) = match function {
            _ if other.language != document.language => return None,
            Some(function) => (
                function.lines.start,
                other.language.functions(&others).into_iter().find(|it| it.name == function.name)?.lines,
            ),
            None => (0, 0..others.len()),
        };
        let repeats = own[start..at].iter().filter(|line| **line == own[at]).count();
        range.filter(|&it| others[it] == own[at]).nth(repeats).map(|it| (other, it))
    }
}
