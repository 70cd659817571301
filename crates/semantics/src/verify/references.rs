//! Chooses the inputs on which snapshots are compared, and works out their right results.

use std::collections::BTreeSet;
use tilescope_model::lock;

use tilescope_ir::{Cause, DataType, Fault, Function};

use super::Verifier;
use super::cases::{CallSites, Case};
use super::results::Results;
use crate::Result;
use crate::inputs::Draw;
use crate::interpreter::{Mode, Reuse};

/// A run of more steps is not repeated on extreme values.
const LONG_RUN: u64 = 1_000_000;

/// A run of fewer steps takes no time to speak of.
const SHORT_RUN: u64 = 20_000;

type Reference = (Case, Results);

fn has_drawn(case: &Case, is_wanted: impl Fn(DataType) -> bool) -> bool {
    case.inputs.iter().any(|input| input.is_generated && is_wanted(input.data_type))
}

/// A dry run does not see where an index into a tile leads. So if the real run strays, or gives no number at all,
/// smaller indices are tried.
fn with_indices_in_range(draw: Draw, run: &dyn Fn(Draw) -> Result<Reference>) -> Result<(Draw, Reference)> {
    let first = run(draw)?;
    let is_in_range = |(_, results): &Reference| !results.reads_outside && results.finite > 0;
    if !is_in_range(&first) && has_drawn(&first.0, |of| !of.is_float() && of.bits() >= 16) && first.1.steps < LONG_RUN {
        for greatest_index in Draw::INDICES.into_iter().filter(|&index| index < draw.greatest_index) {
            let smaller = Draw { greatest_index, ..draw };
            if let Some(reference) = run(smaller).ok().filter(is_in_range) {
                return Ok((smaller, reference));
            }
        }
    }
    Ok((draw, first))
}

/// `run` gives a draw's reference. Another draw joins the first only if it shows more.
fn varied(draw: Draw, run: &dyn Fn(Draw) -> Result<Reference>, is_thorough: bool) -> Result<Vec<Reference>> {
    let (draw, first) = with_indices_in_range(draw, run)?;
    let has_floats = has_drawn(&first.0, DataType::is_float);
    let has_integers = has_drawn(&first.0, |of| !of.is_float());
    let mut references = vec![first];
    for floats in Draw::FLOATS.into_iter().skip(1).filter(|_| has_floats) {
        let fewest = references.last().map_or(0, |it| it.1.not_finite);
        references.extend(
            (fewest > 0).then(|| run(Draw { floats, ..draw }).ok()).flatten().filter(|it| it.1.not_finite < fewest),
        );
    }
    if is_thorough && references[0].1.steps < LONG_RUN {
        references.extend(
            Draw::EXTREMES.into_iter().filter(|_| has_floats).filter_map(|floats| run(Draw { floats, ..draw }).ok()),
        );
        for greatest_index in [1, 0].into_iter().filter(|_| has_integers) {
            let other = run(Draw { greatest_index, ..draw }).ok().filter(|it| reaches_more(it, &references));
            references.extend(other);
        }
    }
    Ok(references)
}

/// Real values may be mild, or mere zeros. Generated floats then join them, beside the real integers.
fn ranges_beside_saved(results: &Results) -> Vec<(f32, f32)> {
    if results.steps < SHORT_RUN {
        return [Draw::FLOATS[0], Draw::FLOATS[1]].into_iter().chain(Draw::EXTREMES).collect();
    }
    Vec::from_iter(results.is_blank().then_some(Draw::FLOATS[0]))
}

fn reaches_more(reference: &Reference, others: &[Reference]) -> bool {
    reference.1.reached.iter().any(|line| others.iter().all(|it| !it.1.reached.contains(line)))
}

impl Verifier<'_> {
    /// Why a snapshot that agrees with these results has still not been shown to be right. `is_alone` says that no
    /// second snapshot could be compared with them.
    pub(super) fn gap_in(&self, references: &[Reference], is_alone: bool) -> Option<String> {
        let (case, results) = references.first()?;
        let computed = BTreeSet::from_iter(references.iter().flat_map(|(_, results)| results.computed()));
        let files = self.supplied.files_for(&computed);
        let expected = &self.supplied.expected;
        if !expected.is_empty() && !expected.keys().any(|name| results.has_output(name)) {
            return Some(format!("--expect has none of {files}"));
        }
        if computed.is_empty() {
            return None;
        }
        let is_known = |name: &String| results.has(name) || case.inputs.iter().any(|input| input.name == *name);
        if let Some(fault) = self.supplied.misnamed_file(&computed, is_known) {
            return Some(fault);
        }
        if is_alone {
            return Some(format!("there is no other snapshot to compare it with; give {files} with --expect"));
        }
        let undefined = computed.iter().find(|name| !references.iter().any(|(_, results)| results.defines(name)))?;
        Some(format!("all that it writes to `{undefined}` is NaN, so that output is not compared"))
    }

    /// The cases to run, each with the result of this snapshot.
    pub(super) fn references(&self, at: usize, function: &Function, is_kernel: bool) -> Result<Vec<Reference>> {
        let (program, supplied) = (&*self.snapshots[at].program, self.supplied);
        let run = |case: Case| {
            let reuse = Some(Reuse { records: &self.records, takes_over: false });
            Results::of(program, function, &case, Mode::Value, self.settings, reuse)
                .map(|it| (case, it.into_reference()))
        };
        let mut references = Vec::new();
        if is_kernel {
            let dry_run = || CallSites::of(program, supplied, self.settings).into();
            let sites = lock(&self.calls).entry(at).or_insert_with(dry_run).clone();
            let calls = sites.calls_of(&function.name)?;
            let supplied = &supplied.for_one_kernel();
            for (number, call) in calls.iter().enumerate() {
                let attempt = |greatest_index| {
                    varied(
                        Draw { greatest_index, ..Draw::FIRST },
                        &|draw| run(call.case(function, supplied, draw)?),
                        number == 0,
                    )
                };
                let is_outside = |outcome: &Result<Vec<Reference>>| match outcome {
                    Ok(references) => references[0].1.reads_outside,
                    Err(fault) => fault.cause == Cause::OutOfBounds,
                };
                let own =
                    Draw::INDICES.into_iter().map(attempt).find(|it| !is_outside(it)).unwrap_or_else(|| attempt(0))?;
                if number + 1 == calls.len() || reaches_more(&own[0], &references) {
                    references.extend(own);
                }
            }
        } else {
            let case = |draw| {
                Result::Ok(Case { inputs: supplied.inputs(function, draw, !supplied.expected.is_empty())?, blocks: 0 })
            };
            let attempt = |draw| varied(draw, &|draw| run(case(draw)?), true);
            let draw = supplied.draw_in_range(program, function, self.settings);
            // A host's dynamic extents mostly count its chips.
            let for_chips = self.snapshots[at].world_size.and_then(|extent| attempt(Draw { extent, ..draw }).ok());
            references = match for_chips.filter(|references| !references[0].1.reads_outside) {
                Some(references) => references,
                None => attempt(draw)?,
            };
            if supplied.is_saved_call && supplied.expected.is_empty() {
                for floats in ranges_beside_saved(&references[0].1) {
                    references.extend(case(Draw { floats, replaces_saved_floats: true, ..draw }).and_then(run).ok());
                }
            }
        }
        let is_expected = |(_, results): &Reference| supplied.expected.keys().any(|name| results.has_output(name));
        if let Some(position) = references.iter().position(is_expected) {
            let (case, results) = references.swap_remove(position);
            return Ok(vec![(case, results.corrected(&supplied.expected)?)]);
        }
        let wrote = references.iter().any(|it| it.1.not_finite > 0);
        let has_integers = references.iter().any(|(case, _)| has_drawn(case, |of| !of.is_float()));
        references.retain(|(_, results)| results.finite > 0);
        if !references.is_empty() {
            return Ok(references);
        }
        let outcome = if wrote { "all that it writes is NaN or infinite" } else { "it writes nothing" };
        let advice = if has_integers { " with synthetic integers; give real ones with --inputs" } else { "" };
        Err(Fault::invalid(format!("{outcome}{advice}")))
    }
}
