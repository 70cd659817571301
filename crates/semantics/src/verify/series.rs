//! One program or function through all snapshots: finds a reference, runs the rest, and gives each a verdict.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilescope_ir::data::TensorPair;
use tilescope_ir::ops::Op;
use tilescope_ir::{Cause, DataType, Function};
use tilescope_model::Job;

use super::blame::{self, Blame, Trial};
use super::cases::Case;
use super::drift::{Drift, drift, roundings};
use super::results::Results;
use super::{Verdict, Verification, Verifier};
use crate::Result;
use crate::compare::Difference;
use crate::interpreter::{Mode, Reuse};

/// A snapshot, and how it is run.
type Run = (usize, Mode);

/// `None` for a run that is right.
type Outcome = Result<Option<Miss>>;

#[derive(Clone)]
struct Miss {
    case: usize,
    difference: Difference,
    is_drift: bool,
}

pub(super) struct Series<'v, 'a> {
    verifier: &'v Verifier<'a>,
    is_one_function: bool,
    /// By snapshot. `None` where there is nothing to run.
    functions: Vec<Option<&'a Function>>,
    /// By snapshot, the first one with the same text. Only that one is run.
    twins: Vec<Option<usize>>,
    verdicts: Vec<Verdict>,
    references: Vec<(Case, Results)>,
}

impl<'v, 'a> Series<'v, 'a> {
    pub fn new(verifier: &'v Verifier<'a>, name: Option<&str>) -> Self {
        let (mut functions, mut twins, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
        let mut first_with_text = FxHashMap::default();
        for (at, snapshot) in verifier.snapshots.iter().enumerate() {
            let (function, verdict) = match snapshot.subject(name) {
                Some(Ok(function)) => (Some(function), Verdict::Right),
                Some(Err(fault)) => (None, Verdict::Unchecked(fault.to_string())),
                // A pass may inline a function. A snapshot that was not understood may only seem to lack it.
                None if !snapshot.is_whole() && !first_with_text.is_empty() => {
                    (None, Verdict::Unchecked("the function is not in the part of it that can be read".into()))
                }
                None => (None, Verdict::Absent),
            };
            functions.push(function);
            twins.push(function.map(|function| *first_with_text.entry(snapshot.text_of(function)).or_insert(at)));
            verdicts.push(verdict);
        }
        Series { verifier, is_one_function: name.is_some(), functions, twins, verdicts, references: Vec::new() }
    }

    pub fn verify(mut self) -> Verification {
        let job = self.verifier.settings.job.cloned().unwrap_or_default();
        job.begin("Running the first snapshot", 0);
        let Some(first) = self.find_reference() else {
            return Verification { verdicts: self.verdicts, ..Verification::default() };
        };
        let (first_case, first_results) = &self.references[0];
        let is_given = self.verifier.supplied.expected.keys().any(|name| first_results.has_output(name));
        let generated = first_case.inputs.iter().filter(|input| input.is_generated);
        let generated = generated.map(|input| input.name.clone()).collect();
        let reference = (!is_given).then_some(first);

        let outcomes = self.run_all(first, reference, &job);
        let (blame, wrong_values) = self.give_verdicts(first, &outcomes);
        let compared = self.verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Right | Verdict::Wrong { .. }));
        if let Some(gap) = self.verifier.gap_in(&self.references, compared.count() == 1) {
            self.leave_unchecked(0, &gap);
        }
        Verification {
            reference,
            blame,
            wrong_values,
            runs: outcomes.len() * self.references.len(),
            unreached: self.unreached_lines(first),
            generated,
            verdicts: self.verdicts,
            ..Verification::default()
        }
    }

    /// Takes back the verdict of each snapshot, from `first` on, in which nothing wrong was found.
    fn leave_unchecked(&mut self, first: usize, reason: &str) {
        for verdict in &mut self.verdicts[first..] {
            if matches!(verdict, Verdict::Right) {
                *verdict = Verdict::Unchecked(reason.into());
            }
        }
    }

    /// Keeps the results of the first snapshot that runs, and returns its position.
    fn find_reference(&mut self) -> Option<usize> {
        for at in 0..self.functions.len() {
            let Some((function, twin)) = self.functions[at].zip(self.twins[at]) else { continue };
            if twin < at {
                self.verdicts[at] = self.verdicts[twin].clone();
                continue;
            }
            match self.verifier.references(at, function, self.is_one_function) {
                Ok(references) => {
                    self.references = references;
                    return Some(at);
                }
                // No pass makes a program small enough, and each try takes long.
                Err(fault) if fault.cause == Cause::Limit => {
                    self.leave_unchecked(at, &fault.to_string());
                    return None;
                }
                Err(fault) => self.verdicts[at] = Verdict::Unchecked(fault.to_string()),
            }
        }
        None
    }

    /// By value, and then in memory if the snapshot has a plan.
    fn runs_of(&self, at: usize) -> Vec<Run> {
        let Some(twin) = self.twins[at] else { return Vec::new() };
        let modes = [Some(Mode::Value), self.verifier.snapshots[at].memory];
        modes.into_iter().flatten().map(|mode| (twin, mode)).collect()
    }

    fn run_all(&self, first: usize, reference: Option<usize>, job: &Job) -> FxHashMap<Run, Outcome> {
        let runs = BTreeSet::from_iter((first..self.functions.len()).flat_map(|at| self.runs_of(at)));
        // Neighbours share most of their tasks, so each thread starts on a stretch of them.
        let mut runs = Vec::from_iter(runs);
        runs.sort_by_key(|&(at, mode)| (mode, at));
        job.begin("Running snapshots", runs.len() as u64);
        let with_outcome = |(at, mode): Run| {
            let is_reference = Some(at) == reference && mode == Mode::Value;
            let outcome = if is_reference { Ok(None) } else { self.judge(at, self.functions[at]?, mode) };
            job.advance(1);
            Some(((at, mode), outcome))
        };
        runs.into_par_iter().with_max_len(1).filter_map(with_outcome).collect()
    }

    fn results(&self, at: usize, function: &Function, mode: Mode, case: &Case) -> Result<Results> {
        let Verifier { snapshots, records, settings, .. } = self.verifier;
        Results::of(&snapshots[at].program, function, case, mode, *settings, Some(Reuse { records, takes_over: true }))
    }

    /// The first case that goes wrong, or else the first that drifts.
    fn judge(&self, at: usize, function: &Function, mode: Mode) -> Outcome {
        let Verifier { tolerance, supplied, .. } = self.verifier;
        let looks_for_drift = tolerance.is_default() && supplied.expected.is_empty();
        let mut drifting = None;
        for (number, (case, reference)) in self.references.iter().enumerate() {
            let results = self.results(at, function, mode, case)?;
            if let Some(difference) = results.first_difference(reference, tolerance, |_| true)? {
                return Ok(Some(Miss { case: number, difference, is_drift: false }));
            }
            if looks_for_drift && drifting.is_none() {
                drifting =
                    drift(&results, reference)?.map(|difference| Miss { case: number, difference, is_drift: true });
            }
        }
        Ok(drifting)
    }

    fn roundings_at(&self, at: usize) -> Option<Vec<DataType>> {
        Some(roundings(&self.verifier.snapshots[at].program, self.functions[at]?))
    }

    /// Returns the cause and the values of the first wrong snapshot.
    fn give_verdicts(
        &mut self,
        first: usize,
        outcomes: &FxHashMap<Run, Outcome>,
    ) -> (Option<Blame>, Option<TensorPair>) {
        let (mut evidence, mut last_right, mut drift) = (None, None, Drift::None);
        for at in first..self.functions.len() {
            let runs = self.runs_of(at);
            let Some(by_value) = runs.first() else { continue };
            match &outcomes[by_value] {
                Ok(None) => drift = Drift::None,
                Ok(Some(miss)) if miss.is_drift => {
                    drift.go_on(|| last_right.and_then(|before| self.roundings_at(before)) != self.roundings_at(at));
                }
                _ => {}
            }
            let failure = runs.iter().find_map(|run| match &outcomes[run] {
                Ok(Some(miss)) if miss.is_drift && drift == Drift::Excused => None,
                outcome => Some((run.1, outcome.clone().transpose()?)),
            });
            match failure {
                None => last_right = Some(at),
                Some((Mode::Value, Err(fault))) => self.verdicts[at] = Verdict::Unchecked(fault.to_string()),
                Some((_, Err(fault))) => self.verdicts[at] = Verdict::Unchecked(format!("{fault} (in memory)")),
                Some((mode, Ok(miss))) => {
                    evidence.get_or_insert_with(|| {
                        (self.blame(last_right, at, mode, &miss), self.wrong_values(at, mode, &miss))
                    });
                    self.verdicts[at] = Verdict::Wrong { mode, difference: miss.difference, is_drift: miss.is_drift };
                }
            }
        }
        evidence.unwrap_or_default()
    }

    fn blame(&self, last_right: Option<usize>, wrong: usize, mode: Mode, miss: &Miss) -> Option<Blame> {
        let trial = |at: usize| {
            Some(Trial {
                program: &self.verifier.snapshots[at].program,
                function: self.functions[at]?,
                case: &self.references[miss.case].0,
                settings: self.verifier.settings,
            })
        };
        match mode {
            Mode::Value => blame::by_value(trial(last_right?)?, trial(wrong)?, &miss.difference),
            _ => blame::in_memory(trial(wrong)?, mode),
        }
    }

    /// Keeping them for every wrong snapshot would take too much memory, so the first is run once more.
    fn wrong_values(&self, at: usize, mode: Mode, miss: &Miss) -> Option<TensorPair> {
        let (case, reference) = &self.references[miss.case];
        self.results(at, self.functions[at]?, mode, case).ok()?.beside(reference, &miss.difference.output)
    }

    fn unreached_lines(&self, at: usize) -> Vec<u32> {
        let Some(function) = self.functions[at] else { return Vec::new() };
        let mut lines = Vec::new();
        for part in self.verifier.snapshots[at].program.with_callees(function) {
            for instruction in part.body.walk() {
                let line = instruction.span.lines.first;
                let computes = instruction.op().is_some_and(|op| !matches!(op, Op::Let(_) | Op::Alias(_)));
                if computes && !self.references.iter().any(|(_, results)| results.reached.contains(&line)) {
                    lines.push(line);
                }
            }
        }
        lines.dedup();
        lines
    }
}
