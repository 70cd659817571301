//! Puts what was found into words, with one finding for each cause.

use std::collections::BTreeMap;
use std::path::Path;
use tilescope_model::wording::{counted, listed};

use tilescope_model::{Code, Finding};

use crate::graph::{Access, Decision, Graph, Pipe, Step};
use crate::limits::Unchecked;
use crate::needless::Group;
use crate::order::{Decisions, Hazard, Outcome, Unpaired};
use crate::region::Memory;
use crate::syntax::Line;

const MAX_DECISIONS_NAMED: usize = 3;
const MAX_GROUPS_NAMED: usize = 12;

/// What the findings are about.
pub struct Subject<'a> {
    pub file: &'a str,
    pub function: &'a str,
}

impl Subject<'_> {
    fn finding(&self, code: Code, line: Line, message: String) -> Finding {
        Finding::new(code, message).at(Path::new(self.file), Some(line.into()))
    }

    pub fn unchecked(&self, unchecked: &Unchecked) -> Finding {
        let Unchecked { line, reason, .. } = unchecked;
        let message = format!("The synchronisation of `{}` was not checked: at line {line}, {reason}.", self.function);
        self.finding(Code::SyncUnchecked, *line, message)
    }

    pub fn faults(&self, graph: &Graph, outcome: &Outcome) -> Vec<Finding> {
        let mut findings = Vec::new();
        findings.extend(outcome.deadlocks.iter().map(|wait| self.deadlock(wait)));
        // One missing wait leaves many pairs unordered, and the first of them is where the wait belongs.
        let mut by_pipes: BTreeMap<(Pipe, Pipe), Vec<&Hazard>> = BTreeMap::new();
        for hazard in &outcome.hazards {
            let pipes = (graph.accesses[hazard.earlier].pipe, graph.accesses[hazard.later].pipe);
            by_pipes.entry(pipes).or_default().push(hazard);
        }
        let mut groups: Vec<_> = by_pipes.into_values().collect();
        groups.sort_by_key(|hazards| graph.accesses[hazards[0].later].line);
        findings.extend(groups.iter().map(|hazards| self.hazard(graph, hazards)));
        findings.extend(outcome.left_set.iter().map(|set| self.left_set(set)));
        findings.extend(outcome.unchecked.iter().map(|unchecked| self.unchecked(unchecked)));
        findings
    }

    fn hazard(&self, graph: &Graph, hazards: &[&Hazard]) -> Finding {
        let earlier = &graph.accesses[hazards[0].earlier];
        let later = &graph.accesses[hazards[0].later];
        let place = match later.memory {
            Memory::Local(buffer) => format!("{} of {buffer}", earlier.region.shared_with(later.region)),
            Memory::Global { .. } => "a window of global memory".to_owned(),
        };
        let (later_verb, earlier_verb) = match (earlier.writes, later.reads) {
            (true, true) => ("reads", "writing"),
            (true, false) => ("writes", "writing"),
            (false, _) => ("writes", "reading"),
        };
        let is_repeated = earlier.line > later.line || earlier == later;
        let trip = if is_repeated { ", from an earlier trip or call," } else { "" };
        let mut message = format!(
            "In `{}`, {} {later_verb} {place} while {}{trip} may still be {earlier_verb} there{}.",
            self.function,
            describe(later),
            describe(earlier),
            when(&hazards[0].decisions),
        );
        match hazards.len() - 1 {
            0 => {}
            1 => message += " One more pair of lines on the same pipes is unordered.",
            more => message += &format!(" {more} more pairs of lines on the same pipes are unordered."),
        }
        self.finding(Code::PipeHazard, later.line, message)
            .counting(hazards.len())
            .remedy(remedy(graph, earlier, later))
    }

    fn deadlock(&self, Unpaired { flag, line, decisions }: &Unpaired) -> Finding {
        let message = format!(
            "In `{}`, `wait_flag{flag}` at line {line} finds its flag not set{}, and the kernel never ends.",
            self.function,
            when(decisions),
        );
        let remedy =
            format!("Put one `set_flag{flag}` before each wait. A loop's first trip needs one before the loop.");
        self.finding(Code::PipeDeadlock, *line, message).remedy(remedy)
    }

    fn left_set(&self, Unpaired { flag, line, decisions }: &Unpaired) -> Finding {
        let message = format!(
            "In `{}`, `set_flag{flag}` at line {line} leaves its flag set{}: there are more sets than waits.",
            self.function,
            when(decisions),
        );
        let remedy =
            format!("Add the missing `wait_flag{flag}`, or delete the set. A later kernel could take the flag.");
        self.finding(Code::FlagLeftSet, *line, message).remedy(remedy)
    }

    pub fn needless(&self, groups: &[Group]) -> Option<Finding> {
        let first = *groups.first()?.first()?;
        let mut parts = Vec::new();
        for group in groups.iter().take(MAX_GROUPS_NAMED) {
            let lines: Vec<String> = group.iter().map(Line::to_string).collect();
            parts.push(format!("{} {}", if lines.len() == 1 { "line" } else { "lines" }, listed(&lines, usize::MAX)));
        }
        if groups.len() > MAX_GROUPS_NAMED {
            parts.push(format!("and {}", counted(groups.len() - MAX_GROUPS_NAMED, "more group")));
        }
        let message = format!(
            "In `{}`, these flags and barriers add no order that the data needs: {}.",
            self.function,
            parts.join("; ")
        );
        let remedy = "They can all be deleted. Delete a wait only together with the other lines of its group.";
        Some(self.finding(Code::NeedlessSync, first, message).counting(groups.len()).remedy(remedy))
    }
}

fn describe(access: &Access) -> String {
    format!("`{}` at line {} (pipe {})", access.instruction, access.line, access.pipe.name())
}

fn remedy(graph: &Graph, earlier: &Access, later: &Access) -> String {
    if earlier.pipe != later.pipe {
        let pipes = format!("PIPE_{}, PIPE_{}", earlier.pipe.name(), later.pipe.name());
        let (first, second) = (earlier.line, later.line);
        return format!(
            "Put `set_flag({pipes}, id)` after line {first}, and `wait_flag({pipes}, id)` before line {second}."
        );
    }
    let mut remedy = format!("Put `pipe_barrier(PIPE_V)` before line {}.", later.line);
    if !graph.nodes.iter().any(|node| matches!(node.step, Step::Barrier(Pipe::V))) {
        remedy += " If the kernel is for a5, it needs none.";
    }
    remedy
}

fn when(decisions: &Decisions) -> String {
    if decisions.is_empty() {
        return String::new();
    }
    // A loop that makes no trip is what authors overlook most, so it is named before later decisions.
    let mut chosen: Vec<usize> = (0..decisions.len()).rev().collect();
    chosen.sort_by_key(|&at| decisions[at].1 != Decision::Trips(0));
    chosen.truncate(MAX_DECISIONS_NAMED);
    chosen.sort();
    let mut parts = Vec::new();
    for (line, decision) in chosen.into_iter().map(|at| decisions[at]) {
        parts.push(match decision {
            Decision::Branch(holds) => format!("the condition at line {line} is {holds}"),
            Decision::Trips(0) => format!("the loop at line {line} makes no trip"),
            Decision::Trips(1) => format!("the loop at line {line} makes one trip"),
            Decision::Trips(trips) => format!("the loop at line {line} makes {trips} trips"),
        });
    }
    format!(", for example when {}", listed(&parts, usize::MAX))
}
