//! Runs every snapshot of a build on the same inputs, and finds the first that gives another result.

mod blame;
mod cases;
mod results;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilescope_ir::{Function, FunctionKind, Program};

use crate::compare::{Difference, Tolerance};
use crate::fault::{Cause, Result, invalid};
use crate::inputs::{Draw, Supplied, entry_of};
use crate::machine::{Limits, Mode};
pub use blame::Blame;
use blame::Trial;
use cases::{CallSites, Case};
use results::Results;

pub struct Snapshot<'a> {
    pub program: Arc<Program>,
    pub lines: Vec<&'a str>,
    /// How its tiles lie in memory, once they share any.
    pub memory: Option<Mode>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Right,
    Wrong {
        mode: Mode,
        difference: Difference,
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
    pub truth: Option<usize>,
    /// For the first wrong one.
    pub blame: Option<Blame>,
    /// How many runs it took.
    pub runs: usize,
}

pub struct Verifier<'a> {
    snapshots: &'a [Snapshot<'a>],
    supplied: &'a Supplied,
    tolerance: Tolerance,
    limits: Limits,
    /// By snapshot. One rehearsal serves all its functions.
    calls: Mutex<BTreeMap<usize, Arc<CallSites>>>,
}

impl Snapshot<'_> {
    /// `None` if it does not hold the function.
    fn subject(&self, function: Option<&str>) -> Option<Result<&Function>> {
        function.map_or_else(|| Some(entry_of(&self.program)), |name| self.program.function(name).map(Ok))
    }

    /// The text of a function and of all that it calls.
    fn text_of(&self, function: &Function) -> Vec<&[&str]> {
        let (mut reached, mut at) = (vec![function], 0);
        while let Some(next) = reached.get(at) {
            for callee in next.callees().into_iter().filter_map(|name| self.program.function(name)) {
                if !reached.iter().any(|it| it.name == callee.name) {
                    reached.push(callee);
                }
            }
            at += 1;
        }
        reached.iter().filter_map(|it| self.lines.get(it.lines.first as usize - 1..it.lines.last as usize)).collect()
    }
}

impl<'a> Verifier<'a> {
    pub fn new(snapshots: &'a [Snapshot<'a>], supplied: &'a Supplied, tolerance: Tolerance, limits: Limits) -> Self {
        Verifier { snapshots, supplied, tolerance, limits, calls: Mutex::default() }
    }

    /// The functions that run on cores, with a cube and its vector half as one.
    pub fn kernels(&self) -> Vec<String> {
        let functions = || self.snapshots.last().into_iter().flat_map(|it| &it.program.functions);
        let halves =
            Vec::from_iter(functions().filter(|it| it.kind == FunctionKind::Group).flat_map(Function::callees));
        functions()
            .filter(|it| it.kind.is_on_core() && !halves.contains(&&it.name[..]))
            .map(|it| it.name.clone())
            .collect()
    }

    /// A cube's or a vector's half cannot run without the other.
    pub fn whole_of(&self, function: &str) -> String {
        let mut groups = self
            .snapshots
            .iter()
            .rev()
            .flat_map(|it| &it.program.functions)
            .filter(|it| it.kind == FunctionKind::Group);
        groups.find(|it| it.callees().contains(&function)).map_or(function, |it| &it.name).into()
    }

    /// Whether what the user gave fits the entry.
    pub fn check_inputs(&self) -> Result<()> {
        let Some(Ok(entry)) = self.snapshots.first().and_then(|it| it.subject(None)) else { return Ok(()) };
        self.supplied.require_known_names(entry)?;
        let (keys, expected) = (crate::inputs::parameter_keys(entry), &self.supplied.expected);
        if !expected.is_empty() && !expected.keys().any(|it| keys.contains(it) || it.starts_with("ret")) {
            return invalid(format!("no expected file is named after a parameter of `{}`", entry.name));
        }
        self.supplied
            .inputs(entry, Draw::FIRST, false)
            .err()
            .filter(|it| it.cause == Cause::Invalid)
            .map_or(Ok(()), Err)
    }

    /// The cases to run, each with the result of this snapshot.
    fn truths(&self, at: usize, function: &Function, is_kernel: bool) -> Result<Vec<(Case, Results)>> {
        let (program, supplied) = (&*self.snapshots[at].program, self.supplied);
        let run = |case: Result<Case>| {
            let case = case?;
            Results::of(program, function, &case, Mode::Value, self.limits).map(|it| (case, it.as_truth()))
        };
        // Another draw joins the first only if fewer of its results are NaN or infinite.
        let with_floats = |draw: Draw, case: &dyn Fn(Draw) -> Result<Case>| {
            let mut truths = vec![run(case(draw))?];
            for floats in Draw::FLOATS.into_iter().skip(1) {
                let fewest = truths.last().map_or(0, |it| it.1.not_finite);
                truths.extend(
                    (fewest > 0)
                        .then(|| run(case(Draw { floats, ..draw })).ok())
                        .flatten()
                        .filter(|it| it.1.not_finite < fewest),
                );
            }
            Ok(truths)
        };
        let mut truths = Vec::new();
        if is_kernel {
            let calls = self
                .calls
                .lock()
                .unwrap_or_else(|it| it.into_inner())
                .entry(at)
                .or_insert_with(|| CallSites::of(program, supplied, self.limits).into())
                .clone();
            for call in calls.calls_of(&function.name)? {
                let attempt = |greatest_index| {
                    with_floats(Draw { greatest_index, ..Draw::FIRST }, &|draw| call.case(function, supplied, draw))
                };
                let is_outside =
                    |it: &Result<_>| it.as_ref().is_err_and(|it: &crate::Fault| it.cause == Cause::OutOfBounds);
                truths.extend(
                    Draw::INDICES.into_iter().map(attempt).find(|it| !is_outside(it)).unwrap_or_else(|| attempt(0))?,
                );
            }
        } else {
            let is_expected = !supplied.expected.is_empty();
            let case = |draw| Ok(Case { inputs: supplied.inputs(function, draw, is_expected)?, blocks: 0 });
            truths = with_floats(supplied.draw_in_range(program, function, self.limits), &case)?;
        }
        if supplied.expected.keys().any(|name| truths[0].1.has(name)) {
            let (case, results) = truths.swap_remove(0);
            return Ok(vec![(case, results.corrected(&supplied.expected)?)]);
        }
        let wrote = truths.iter().any(|it| it.1.not_finite > 0);
        truths.retain(|it| it.1.finite > 0);
        match truths.is_empty() {
            true => invalid(if wrote { "all that it writes is NaN or infinite" } else { "it writes nothing" }),
            false => Ok(truths),
        }
    }

    /// The first case that goes wrong, with the storage and address of its worst element.
    fn judge(&self, at: usize, function: &Function, mode: Mode, truths: &[(Case, Results)]) -> Result<Option<Miss>> {
        for (number, (case, truth)) in truths.iter().enumerate() {
            let results = Results::of(&self.snapshots[at].program, function, case, mode, self.limits)?;
            if let Some(difference) = results.differs_from(truth, self.tolerance)? {
                return Ok(Some(Miss { case: number, element: results.address_of(&difference), difference }));
            }
        }
        Ok(None)
    }

    /// The whole program, or one function from the first snapshot that holds it.
    pub fn verify(&self, function: Option<&str>) -> Verification {
        let subjects = Vec::from_iter(self.snapshots.iter().map(|it| it.subject(function)));
        let held = |at: usize| subjects[at].as_ref().and_then(|it| it.as_ref().ok().copied());
        let mut verdicts = Vec::from_iter(subjects.iter().map(|subject| match subject {
            None => Verdict::Absent,
            Some(Ok(_)) => Verdict::Right,
            Some(Err(fault)) => Verdict::Unchecked(fault.to_string()),
        }));
        // Snapshots with the same text run once.
        let mut firsts = FxHashMap::default();
        let twins = Vec::from_iter(
            (0..subjects.len())
                .map(|at| held(at).map(|it| *firsts.entry(self.snapshots[at].text_of(it)).or_insert(at))),
        );

        let mut truth = None;
        for (at, subject) in (0..subjects.len()).filter_map(|at| Some((at, held(at)?))) {
            let earlier = twins[at].filter(|&twin| twin < at).map(|twin| verdicts[twin].clone());
            verdicts[at] = match earlier.ok_or(()).map_err(|()| self.truths(at, subject, function.is_some())) {
                Ok(verdict) => verdict,
                Err(Ok(truths)) => {
                    truth = Some((at, truths));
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
        let Some((first, truths)) = truth else { return Verification { verdicts, ..Verification::default() } };

        let is_given = self.supplied.expected.keys().any(|name| truths[0].1.has(name));
        let runs_of = |at: usize| {
            twins[at].into_iter().flat_map(move |twin| {
                [Some(Mode::Value), self.snapshots[at].memory].into_iter().flatten().map(move |mode| (twin, mode))
            })
        };
        let wanted = rustc_hash::FxHashSet::from_iter((first..subjects.len()).flat_map(runs_of));
        let judged = |(at, mode)| match (at, mode) == (first, Mode::Value) && !is_given {
            true => Some(((at, mode), Ok(None))),
            false => Some(((at, mode), self.judge(at, held(at)?, mode, &truths))),
        };
        let outcomes: FxHashMap<_, _> = Vec::from_iter(wanted).into_par_iter().filter_map(judged).collect();

        let (mut blame, mut last_right) = (None, None);
        for at in (first..subjects.len()).filter(|at| twins[*at].is_some()) {
            let trial = |at: usize, miss: &Miss| {
                Some(Trial {
                    program: &self.snapshots[at].program,
                    function: held(at)?,
                    case: &truths[miss.case].0,
                    limits: self.limits,
                })
            };
            match runs_of(at).find_map(|run| outcomes[&run].clone().transpose().map(|it| (run.1, it))) {
                None => last_right = Some(at),
                Some((mode, Err(fault))) => {
                    verdicts[at] =
                        Verdict::Unchecked(format!("{fault}{}", if mode == Mode::Value { "" } else { " (in memory)" }))
                }
                Some((mode, Ok(miss))) => {
                    blame.get_or_insert_with(|| match mode {
                        Mode::Value => blame::by_value(trial(last_right?, &miss)?, trial(at, &miss)?, miss.element),
                        _ => blame::in_memory(trial(at, &miss)?, mode),
                    });
                    verdicts[at] = Verdict::Wrong { mode, difference: miss.difference };
                }
            }
        }
        Verification {
            verdicts,
            truth: (!is_given).then_some(first),
            blame: blame.flatten(),
            runs: outcomes.len() * truths.len(),
        }
    }
}

#[derive(Clone)]
struct Miss {
    case: usize,
    element: (usize, usize),
    difference: Difference,
}
