//! Chooses the inputs on which snapshots are compared, and works out their right results.

use std::collections::BTreeSet;

use tilescope_ir::Function;
use tilescope_model::wording::listed;

use super::Verifier;
use super::cases::{CallSites, Case};
use super::results::Results;
use crate::fault::{Cause, Result, invalid};
use crate::inputs::Draw;
use crate::machine::Mode;

/// A run of more steps is not repeated on extreme values. It takes about a tenth of a second.
const LONG_RUN: u64 = 1_000_000;

type Truth = (Case, Results);

/// `run` gives a draw's truth. Another draw joins the first only if it shows more.
fn varied(draw: Draw, run: &dyn Fn(Draw) -> Result<Truth>, is_thorough: bool) -> Result<Vec<Truth>> {
    let mut truths = vec![run(draw)?];
    let is_drawn =
        |is_float| truths[0].0.inputs.iter().any(|it| it.is_generated && it.data_type.is_float() == is_float);
    let (has_floats, has_integers) = (is_drawn(true), is_drawn(false));
    for floats in Draw::FLOATS.into_iter().skip(1).filter(|_| has_floats) {
        let fewest = truths.last().map_or(0, |it| it.1.not_finite);
        truths.extend(
            (fewest > 0).then(|| run(Draw { floats, ..draw }).ok()).flatten().filter(|it| it.1.not_finite < fewest),
        );
    }
    if is_thorough && truths[0].1.steps < LONG_RUN {
        truths.extend(
            Draw::EXTREMES.into_iter().filter(|_| has_floats).filter_map(|floats| run(Draw { floats, ..draw }).ok()),
        );
        for greatest_index in [1, 0].into_iter().filter(|_| has_integers) {
            let other = run(Draw { greatest_index, ..draw }).ok().filter(|it| reaches_more(it, &truths));
            truths.extend(other);
        }
    }
    Ok(truths)
}

fn reaches_more(truth: &Truth, others: &[Truth]) -> bool {
    truth.1.reached.iter().any(|line| others.iter().all(|it| !it.1.reached.contains(line)))
}

impl Verifier<'_> {
    /// Why a snapshot that agrees with these results has still not been shown to be right. `is_alone` says that no
    /// second snapshot could be compared with them.
    pub(super) fn gap_in(&self, truths: &[Truth], is_alone: bool) -> Option<String> {
        let (case, results) = truths.first()?;
        let computed = BTreeSet::from_iter(truths.iter().flat_map(|(_, results)| results.computed()));
        let files = listed(&Vec::from_iter(computed.iter().map(|name| format!("{name}.npy"))), 8);
        let expected = &self.supplied.expected;
        if !expected.is_empty() && !expected.keys().any(|name| results.has(name)) {
            return Some(format!("--expect has none of {files}"));
        }
        if computed.is_empty() {
            return None;
        }
        let is_known = |name: &str| results.has(name) || case.inputs.iter().any(|input| input.name == name);
        if let Some(stray) = expected.keys().find(|name| !is_known(name)) {
            return Some(format!("--expect lacks {files}, and its {stray}.npy is named after no parameter"));
        }
        if is_alone {
            return Some(format!("there is no other snapshot to compare it with; give {files} with --expect"));
        }
        let undefined = computed.iter().find(|name| !truths.iter().any(|(_, results)| results.defines(name)))?;
        Some(format!("all that it writes to `{undefined}` is NaN, so that output is not compared"))
    }

    /// The cases to run, each with the result of this snapshot.
    pub(super) fn truths(&self, at: usize, function: &Function, is_kernel: bool) -> Result<Vec<Truth>> {
        let (program, supplied) = (&*self.snapshots[at].program, self.supplied);
        let run = |case: Case| {
            Results::of(program, function, &case, Mode::Value, self.limits).map(|it| (case, it.into_truth()))
        };
        let mut truths = Vec::new();
        if is_kernel {
            let rehearse = || CallSites::of(program, supplied, self.limits).into();
            let sites =
                self.calls.lock().unwrap_or_else(|it| it.into_inner()).entry(at).or_insert_with(rehearse).clone();
            let calls = sites.calls_of(&function.name)?;
            for (number, call) in calls.iter().enumerate() {
                let attempt = |greatest_index| {
                    varied(
                        Draw { greatest_index, ..Draw::FIRST },
                        &|draw| run(call.case(function, supplied, draw)?),
                        number == 0,
                    )
                };
                let is_outside =
                    |it: &Result<_>| it.as_ref().is_err_and(|it: &crate::Fault| it.cause == Cause::OutOfBounds);
                let own =
                    Draw::INDICES.into_iter().map(attempt).find(|it| !is_outside(it)).unwrap_or_else(|| attempt(0))?;
                if number + 1 == calls.len() || reaches_more(&own[0], &truths) {
                    truths.extend(own);
                }
            }
        } else {
            let case =
                |draw| Ok(Case { inputs: supplied.inputs(function, draw, !supplied.expected.is_empty())?, blocks: 0 });
            truths = varied(supplied.draw_in_range(program, function, self.limits), &|draw| run(case(draw)?), true)?;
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
}
