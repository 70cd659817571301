//! The faults that show only when loops run: indices past the end, reads of what nothing wrote, and deadlocks.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tilescope_ir::operations::{Binary, Meaning};
use tilescope_ir::{Direction, Function, Lines};
use tilescope_model::Code;
use tilescope_model::wording::{listed, sentence};

use super::Entry;
use super::report::{Mistake, Report};
use crate::compute::Dense;
use crate::fault::{Cause, Fault, Place, Site};
use crate::inputs::{Draw, Fill, Input, Supplied, parameter_keys};
use crate::machine::{Array, Limits, Machine, Mode, Value, Watcher};

/// Small enough to check as the user types.
const LIMITS: Limits = Limits { memory: 256 << 20, steps: 12_000 };

#[derive(Default)]
struct Auditor {
    wants_only_ends: bool,
    has_begun: bool,
    /// How many storages the entry was given.
    parameters: usize,
    faults: Vec<Fault>,
    /// By storage, from the first byte written to the last of each write.
    written: FxHashMap<usize, Vec<Range<usize>>>,
    /// The storages whose values come from an unwritten read: where that was, and of what.
    tainted: FxHashMap<usize, (Place, String)>,
    pending: Option<(Place, String)>,
    /// Those reads whose values were stored to a tensor.
    unwritten: Vec<(Place, String)>,
}

impl<'p> Watcher<'p> for Auditor {
    fn read(&mut self, site: Site<'p>, array: &Array, _: &Dense) {
        let (storage, span) = (&array.storage, array.region().span());
        let is_written = || {
            self.written
                .get(&storage.id)
                .is_some_and(|all| all.iter().any(|it| it.start < span.end && span.start < it.end))
        };
        if storage.starts_undefined.get() && !array.valid.contains(&0) && !is_written() {
            self.pending.get_or_insert_with(|| (site.place(), storage.name.clone()));
        } else if self.pending.is_none() {
            self.pending = self.tainted.get(&storage.id).cloned();
        }
    }

    fn write(&mut self, site: Site<'p>, meaning: Meaning, array: &Array, dense: &Dense, is_atomic: bool) {
        // The caller may clear an output for its tasks to add to.
        if is_atomic && array.storage.id >= self.parameters {
            self.read(site, array, dense);
        }
        let (storage, taint) = (&array.storage, self.pending.take());
        if storage.starts_undefined.get() {
            let (spans, span) = (self.written.entry(storage.id).or_default(), array.region().span());
            match spans.last_mut().filter(|it| it.start <= span.end && span.start <= it.end) {
                Some(last) => *last = last.start.min(span.start)..last.end.max(span.end),
                None => spans.push(span),
            }
        }
        // These take only a shape from an operand, or go on to replace part of it.
        let discards = matches!(
            meaning,
            Meaning::Zip(Binary::Second) | Meaning::Expand(_, Binary::Second) | Meaning::Assemble | Meaning::Select
        );
        match taint {
            Some(taint) if storage.is_global && !self.unwritten.contains(&taint) => self.unwritten.push(taint),
            Some(taint) if !storage.is_global && !discards => _ = self.tainted.insert(storage.id, taint),
            _ => {}
        }
    }

    fn call(&mut self, function: &'p Function, arguments: &[Value], _: i64) {
        // The first call is the entry's, whose outputs hold nothing yet.
        let outputs =
            arguments.iter().zip(&function.parameters).filter(|it| it.1.direction == Direction::Out && !self.has_begun);
        outputs.filter_map(|it| it.0.array().ok()).for_each(|it| it.storage.starts_undefined.set(true));
        if !std::mem::replace(&mut self.has_begun, true) {
            self.parameters = arguments.iter().filter(|it| it.array().is_ok()).count();
        }
    }

    fn forget_reads(&mut self) {
        self.pending = None;
    }

    fn wants_only_ends(&self) -> bool {
        self.wants_only_ends
    }

    fn tolerates(&mut self, fault: &Fault) -> bool {
        if matches!(fault.cause, Cause::OutOfBounds | Cause::Deadlock)
            && self.faults.iter().all(|it| it.place != fault.place)
        {
            self.faults.push(fault.clone());
        }
        fault.cause != Cause::Limit
    }
}

/// What the user did not give is unknown, and not generated: no alarm may rest on a guess.
fn known_inputs(function: &Function, supplied: &Supplied) -> Result<Vec<Input>, Vec<String>> {
    let is_open = |(key, it): &(String, &tilescope_ir::Parameter)| {
        it.annotation
            .as_ref()
            .is_none_or(|it| it.as_shaped().is_some_and(|it| it.extents().is_none()) && supplied.type_of(key).is_none())
    };
    let open = Vec::from_iter(
        parameter_keys(function).into_iter().zip(&function.parameters).filter(is_open).map(|it| format!("`{}`", it.0)),
    );
    let inputs = open.is_empty().then(|| supplied.inputs(function, Draw::NOTHING, false).ok()).flatten().ok_or(open)?;
    Ok(inputs.into_iter().map(|it| if it.is_generated { Input { fill: Fill::Unknown, ..it } } else { it }).collect())
}

pub(super) fn rehearse(entry: &Entry, path: &str, supplied: &Supplied, report: &mut Report) {
    let Some(function) = entry.program.function(&entry.function) else { return };
    let mut add = |place: Option<&Place>, mistake| {
        let (path, line) =
            place.map_or((path, entry.line), |it| it.source.as_ref().map_or((path, it.line), |it| (&it.file, it.line)));
        report.add(
            path,
            Lines { first: line, last: if place.is_some() { line } else { function.lines.last } },
            mistake,
        );
    };
    let inputs = match known_inputs(function, supplied) {
        Ok(inputs) => inputs,
        Err(open) if open.is_empty() => return,
        Err(open) => {
            let message = format!(
                "The indices of `{}` are not checked, as the shapes of {} are not stated.",
                entry.name,
                listed(&open, 4)
            );
            return add(
                None,
                Mistake::new(Code::NotChecked, message).about(&entry.function).fix("Give --shape, or --inputs."),
            );
        }
    };
    let audit = |wants_only_ends| {
        let mut auditor = Auditor { wants_only_ends, ..Auditor::default() };
        let outcome =
            Machine::new(&entry.program, Mode::Rehearsal, LIMITS, &mut auditor).call_with(function, &inputs, 0);
        (auditor, outcome.is_err_and(|it| it.cause == Cause::Limit))
    };
    let (Auditor { mut faults, unwritten, .. }, is_cut) = audit(false);
    if is_cut {
        let (ends, is_cut) = audit(true);
        faults.extend(ends.faults.into_iter().filter(|it| it.cause == Cause::OutOfBounds));
        let how = if is_cut {
            "only its start was followed"
        } else {
            "after its start only the first and last trip of each loop were followed"
        };
        let mistake = Mistake::new(Code::NotChecked, format!("`{}` runs long, so {how}.", entry.name));
        add(None, mistake.about(&entry.function).fix("`tilescope run` follows all of it."));
    }
    for fault in faults {
        let mistake = match fault.cause {
            Cause::Deadlock => Mistake::new(Code::Deadlock, sentence(&fault.message))
                .fix("Each pop needs a push on the other side, before that side waits itself."),
            _ => Mistake::new(Code::IndexPastEnd, sentence(&fault.message))
                .fix("Shorten the loop, or give the last window a `valid_shape`."),
        };
        add(fault.place.as_deref(), mistake);
    }
    for (place, name) in unwritten {
        let mistake = Mistake::new(
            Code::UnwrittenRead,
            format!("`{name}` is read before anything writes it, and the result is stored."),
        );
        add(
            Some(&place),
            mistake.about(&name).fix("Write it first. If the caller fills it, declare it as `pl.InOut`."),
        );
    }
}
