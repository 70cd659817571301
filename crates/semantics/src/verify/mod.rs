//! Runs every snapshot of a build on the same inputs, and finds the first that gives another result.

mod blame;
mod cases;
mod drift;
mod not_modelled;
mod references;
mod results;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilescope_ir::data::TensorPair;
use tilescope_ir::ops::Op;
use tilescope_ir::{Cause, Direction, Fault, Function, FunctionKind, Program};

use crate::Result;
use crate::compare::{Difference, Tolerance};
use crate::inputs::{Draw, Supplied, entry_of};
use crate::interpreter::{Input, Mode, Reuse, Settings, TaskRecords};
use blame::Trial;
use cases::{CallSites, Case};
use drift::{drift, roundings};
use results::Results;

pub use blame::Blame;
pub use not_modelled::{NotModelled, not_modelled};

pub struct Snapshot<'a> {
    pub program: Arc<Program>,
    /// The first part of its text that was not understood.
    pub problem: Option<String>,
    pub lines: Vec<&'a str>,
    /// How its tiles lie in memory, once they share any.
    pub memory: Option<Mode>,
    /// How many chips its host has, if that is known.
    pub world_size: Option<usize>,
    /// Whether its file ends early or has no text. Its program is then empty.
    pub is_cut_off: bool,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Right,
    Wrong {
        mode: Mode,
        difference: Difference,
        /// Whether it is wrong only by FP32's tolerance, which holds for a pass that changes no rounding.
        is_drift: bool,
    },
    Unchecked(String),
    /// It does not hold the function.
    Absent,
}

#[derive(Debug, Default)]
pub struct Verification {
    /// By snapshot.
    pub verdicts: Vec<Verdict>,
    /// The snapshot whose result the others were held to, unless that was given.
    pub reference: Option<usize>,
    /// For the first wrong one.
    pub blame: Option<Blame>,
    pub wrong_values: Option<TensorPair>,
    /// The lines of the reference's operations that no input reached.
    pub unreached: Vec<u32>,
    /// The inputs that nobody gave.
    pub generated: Vec<String>,
    /// How many runs it took.
    pub runs: usize,
    /// How many tasks those could share, and how many of them differ and so had to be run.
    pub tasks: usize,
    pub distinct_tasks: usize,
}

pub struct Verifier<'a> {
    snapshots: &'a [Snapshot<'a>],
    supplied: &'a Supplied,
    tolerance: &'a Tolerance,
    settings: Settings<'a>,
    records: TaskRecords,
    /// By snapshot. One dry run serves all its functions.
    calls: Mutex<BTreeMap<usize, Arc<CallSites>>>,
}

impl Snapshot<'_> {
    /// `None` if it does not hold the function.
    fn subject(&self, function: Option<&str>) -> Option<Result<&Function>> {
        if self.is_cut_off {
            return Some(Err(Fault::invalid("its file is cut off, or cannot be read")));
        }
        if let Some(problem) = self.problem.as_ref().filter(|_| function.is_none() && self.program.functions.is_empty())
        {
            return Some(Err(Fault::invalid(problem)));
        }
        function.map_or_else(|| Some(entry_of(&self.program)), |name| self.program.function(name).map(Ok))
    }

    /// Whether all of its text was understood.
    fn is_whole(&self) -> bool {
        self.problem.is_none() && !self.program.functions.is_empty()
    }

    /// The functions that run on cores, with a cube and its vector half as one.
    fn kernels(&self) -> impl Iterator<Item = &str> {
        let functions = &self.program.functions;
        let groups = functions.iter().filter(|function| function.kind == FunctionKind::Group);
        let halves = Vec::from_iter(groups.flat_map(Function::callees));
        let on_cores = functions.iter().filter(|function| function.kind.is_on_core());
        on_cores.map(|function| function.name.as_str()).filter(move |name| !halves.contains(name))
    }

    fn text_of(&self, function: &Function) -> Vec<&[&str]> {
        self.program
            .with_callees(function)
            .iter()
            .filter_map(|it| self.lines.get(it.span.lines.first as usize - 1..it.span.lines.last as usize))
            .collect()
    }
}

impl<'a> Verifier<'a> {
    pub fn new(
        snapshots: &'a [Snapshot<'a>],
        supplied: &'a Supplied,
        tolerance: &'a Tolerance,
        settings: Settings<'a>,
    ) -> Self {
        let records = TaskRecords::new(settings.limits.memory / 2);
        Verifier { snapshots, supplied, tolerance, settings, records, calls: Mutex::default() }
    }

    /// Those of the last snapshot. A damaged one may have lost some, so the snapshots before it then count too.
    pub fn kernels(&self) -> Vec<String> {
        let mut kernels = Vec::new();
        for snapshot in self.snapshots.iter().rev() {
            for name in snapshot.kernels() {
                let whole = self.whole_of(name);
                if !kernels.contains(&whole) {
                    kernels.push(whole);
                }
            }
            if snapshot.is_whole() {
                break;
            }
        }
        kernels
    }

    /// A cube's or a vector's half cannot run without the other.
    pub fn whole_of(&self, function: &str) -> String {
        let mut groups = self
            .snapshots
            .iter()
            .rev()
            .flat_map(|it| &it.program.functions)
            .filter(|it| it.kind == FunctionKind::Group);
        groups.find(|it| it.callees().any(|callee| callee == function)).map_or(function, |it| &it.name).into()
    }

    /// Whether what the user gave fits the entry.
    pub fn check_inputs(&self) -> Result<()> {
        let Some(Ok(entry)) = self.snapshots.first().and_then(|it| it.subject(None)) else { return Ok(()) };
        self.supplied.require_known_names(entry)?;
        let inputs = match self.supplied.inputs(entry, Draw::FIRST, true) {
            Err(fault) if fault.cause == Cause::Invalid => return Err(fault),
            inputs => inputs.unwrap_or_default(),
        };
        let files = |wanted: &dyn Fn(&Input, Direction) -> bool| {
            let chosen = inputs.iter().zip(&entry.parameters).filter(|(input, it)| wanted(input, it.direction));
            self.supplied.files_for(chosen.map(|it| &it.0.name))
        };
        let returned = (0..entry.body.values.len()).map(|position| format!("ret{position}"));
        let tensors = inputs.iter().filter(|input| !input.is_scalar).map(|input| input.name.clone());
        if !inputs.is_empty() {
            self.tolerance.require_outputs(&Vec::from_iter(tensors.chain(returned)))?;
        }
        let expected = &self.supplied.expected;
        let is_compared = |name: &String| {
            name.starts_with("ret")
                || inputs
                    .iter()
                    .zip(&entry.parameters)
                    .any(|(input, it)| input.name == *name && it.direction != Direction::In)
        };
        match files(&|it, _| it.is_generated) {
            _ if expected.is_empty() => Ok(()),
            _ if !expected.keys().any(is_compared) => {
                Err(Fault::invalid(format!("--expect has none of {}", files(&|_, it| it != Direction::In))))
            }
            missing if !missing.is_empty() => {
                Err(Fault::invalid(format!("--inputs lacks {missing}, so the outputs cannot be as expected")))
            }
            _ => Ok(()),
        }
    }

    /// The first case that goes wrong, or else the first that drifts.
    fn judge(
        &self,
        at: usize,
        function: &Function,
        mode: Mode,
        references: &[(Case, Results)],
    ) -> Result<Option<Miss>> {
        let looks_for_drift = self.tolerance.is_default() && self.supplied.expected.is_empty();
        let mut drifting = None;
        for (number, (case, reference)) in references.iter().enumerate() {
            let reuse = Some(Reuse { records: &self.records, takes_over: true });
            let results = Results::of(&self.snapshots[at].program, function, case, mode, self.settings, reuse)?;
            if let Some(difference) = results.differences_from(reference, self.tolerance)?.into_iter().next() {
                return Ok(Some(Miss { case: number, difference, is_drift: false }));
            }
            if looks_for_drift && drifting.is_none() {
                drifting =
                    drift(&results, reference)?.map(|difference| Miss { case: number, difference, is_drift: true });
            }
        }
        Ok(drifting)
    }

    /// Keeping them for every wrong snapshot would take too much memory, so the first is run once more.
    fn wrong_values(
        &self,
        at: usize,
        function: &Function,
        mode: Mode,
        (case, reference): &(Case, Results),
        miss: &Miss,
    ) -> Option<TensorPair> {
        let reuse = Some(Reuse { records: &self.records, takes_over: true });
        let results = Results::of(&self.snapshots[at].program, function, case, mode, self.settings, reuse).ok()?;
        results.beside(reference, &miss.difference.output)
    }

    /// The whole program, or one function from the first snapshot that holds it.
    pub fn verify(&self, function: Option<&str>) -> Verification {
        let counts_before = self.records.counts();
        let subjects = Vec::from_iter(self.snapshots.iter().map(|it| it.subject(function)));
        let held = |at: usize| subjects[at].as_ref().and_then(|it| it.as_ref().ok().copied());
        let mut verdicts = Vec::from_iter(subjects.iter().map(|subject| match subject {
            None => Verdict::Absent,
            Some(Ok(_)) => Verdict::Right,
            Some(Err(fault)) => Verdict::Unchecked(fault.to_string()),
        }));
        // A pass may inline a function. A snapshot that was not understood may only seem to lack it.
        let first_holder = (0..subjects.len()).find(|&at| held(at).is_some()).unwrap_or(subjects.len());
        for (verdict, snapshot) in verdicts.iter_mut().zip(self.snapshots).skip(first_holder) {
            if matches!(verdict, Verdict::Absent) && !snapshot.is_whole() {
                *verdict = Verdict::Unchecked("the function is not in the part of it that can be read".into());
            }
        }
        // Snapshots with the same text run once.
        let mut firsts = FxHashMap::default();
        let twins = Vec::from_iter(
            (0..subjects.len())
                .map(|at| held(at).map(|it| *firsts.entry(self.snapshots[at].text_of(it)).or_insert(at))),
        );

        let job = self.settings.job.cloned().unwrap_or_default();
        job.begin("Running the first snapshot", 0);
        let mut reference = None;
        for (at, subject) in (0..subjects.len()).filter_map(|at| Some((at, held(at)?))) {
            let earlier = twins[at].filter(|&twin| twin < at).map(|twin| verdicts[twin].clone());
            verdicts[at] = match earlier.ok_or(()).map_err(|()| self.references(at, subject, function.is_some())) {
                Ok(verdict) => verdict,
                Err(Ok(references)) => {
                    reference = Some((at, references));
                    break;
                }
                // No pass makes a program small enough, and each try takes long.
                Err(Err(fault)) if fault.cause == Cause::Limit => {
                    verdicts[at..]
                        .iter_mut()
                        .filter(|it| matches!(it, Verdict::Right))
                        .for_each(|it| *it = Verdict::Unchecked(fault.to_string()));
                    break;
                }
                Err(Err(fault)) => Verdict::Unchecked(fault.to_string()),
            };
        }
        let Some((first, references)) = reference else { return Verification { verdicts, ..Verification::default() } };

        let is_given = self.supplied.expected.keys().any(|name| references[0].1.has(name));
        let runs_of = |at: usize| {
            twins[at].into_iter().flat_map(move |twin| {
                [Some(Mode::Value), self.snapshots[at].memory].into_iter().flatten().map(move |mode| (twin, mode))
            })
        };
        // Neighbours share most of their tasks, so each thread starts on a stretch of them.
        let wanted = BTreeSet::from_iter((first..subjects.len()).flat_map(runs_of).map(|(at, mode)| (mode, at)));
        let judged = |(mode, at)| match (at, mode) == (first, Mode::Value) && !is_given {
            true => Some(((at, mode), Ok(None))),
            false => Some(((at, mode), self.judge(at, held(at)?, mode, &references))),
        };
        job.begin("Running snapshots", wanted.len() as u64);
        let runs = Vec::from_iter(wanted).into_par_iter().with_max_len(1);
        let outcomes: FxHashMap<_, _> = runs.filter_map(judged).inspect(|_| job.advance(1)).collect();

        let statements = held(first)
            .into_iter()
            .flat_map(|it| self.snapshots[first].program.with_callees(it))
            .flat_map(|function| function.body.walk());
        let operations = statements.filter(|own| own.op().is_some_and(|op| !matches!(op, Op::Let(_) | Op::Alias(_))));
        let lines = operations.map(|operation| operation.span.lines.first);
        let mut unreached =
            Vec::from_iter(lines.filter(|line| references.iter().all(|(_, results)| !results.reached.contains(line))));
        unreached.dedup();
        let generated = references[0].0.inputs.iter().filter(|it| it.is_generated).map(|it| it.name.clone()).collect();

        let (mut blame, mut wrong_values, mut last_right) = (None, None, None);
        // Later snapshots inherit a drift, so the pass that began it decides for them all.
        let (mut is_drifting, mut is_drift_excused) = (false, false);
        let roundings_at = |at: usize| held(at).map(|function| roundings(&self.snapshots[at].program, function));
        for at in (first..subjects.len()).filter(|at| twins[*at].is_some()) {
            match twins[at].map(|twin| &outcomes[&(twin, Mode::Value)]) {
                Some(Ok(None)) => (is_drifting, is_drift_excused) = (false, false),
                Some(Ok(Some(miss))) if miss.is_drift && !is_drifting => {
                    is_drifting = true;
                    is_drift_excused = last_right.and_then(roundings_at) != roundings_at(at);
                }
                _ => {}
            }
            let is_excused = |run: &_| is_drift_excused && matches!(&outcomes[run], Ok(Some(miss)) if miss.is_drift);
            let mut counted_runs = runs_of(at).filter(|run| !is_excused(run));
            let trial = |at: usize, miss: &Miss| {
                Some(Trial {
                    program: &self.snapshots[at].program,
                    function: held(at)?,
                    case: &references[miss.case].0,
                    settings: self.settings,
                })
            };
            match counted_runs.find_map(|run| outcomes[&run].clone().transpose().map(|it| (run.1, it))) {
                None => last_right = Some(at),
                Some((mode, Err(fault))) => {
                    verdicts[at] =
                        Verdict::Unchecked(format!("{fault}{}", if mode == Mode::Value { "" } else { " (in memory)" }))
                }
                Some((mode, Ok(miss))) => {
                    if blame.is_none() {
                        wrong_values = held(at)
                            .and_then(|function| self.wrong_values(at, function, mode, &references[miss.case], &miss));
                    }
                    blame.get_or_insert_with(|| match mode {
                        Mode::Value => blame::by_value(trial(last_right?, &miss)?, trial(at, &miss)?, &miss.difference),
                        _ => blame::in_memory(trial(at, &miss)?, mode),
                    });
                    verdicts[at] = Verdict::Wrong { mode, difference: miss.difference, is_drift: miss.is_drift };
                }
            }
        }
        let compared = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Right | Verdict::Wrong { .. }));
        if let Some(gap) = self.gap_in(&references, compared.count() == 1) {
            for verdict in verdicts.iter_mut().filter(|verdict| matches!(verdict, Verdict::Right)) {
                *verdict = Verdict::Unchecked(gap.clone());
            }
        }
        let counts = self.records.counts();
        Verification {
            verdicts,
            tasks: counts.0 - counts_before.0,
            distinct_tasks: counts.1 - counts_before.1,
            reference: (!is_given).then_some(first),
            blame: blame.flatten(),
            wrong_values,
            runs: outcomes.len() * references.len(),
            unreached,
            generated,
        }
    }
}

#[derive(Clone)]
struct Miss {
    case: usize,
    difference: Difference,
    is_drift: bool,
}
