//! The faults that show only when loops run: indices past the end, reads of what nothing wrote, blocks that share a
//! cache line, and deadlocks.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tilescope_ir::data::{Array, Dense};
use tilescope_ir::ops::{Op, Value};
use tilescope_ir::{Cause, Diagnostic, Direction, Fault, Function, Lines, Place, Program, Span, Type};
use tilescope_model::wording::{listed, sentence};
use tilescope_model::{Code, Platform};

use super::report::Reports;
use crate::inputs::{Draw, Supplied, parameter_keys};
use crate::interpreter::{Input, Interpreter, Limits, Mode, Settings, Site, Watcher};
use crate::rings::{Script, check_rings};

/// The steps that the entries of one file share. They are few enough to check as the user types.
const MAX_STEPS: u64 = 20_000;
/// What each entry gets, however many there are.
const MIN_STEPS: u64 = 4_000;
const MAX_MEMORY: usize = 256 << 20;
/// A core writes this many bytes back at once, when one element of them changes.
const CACHE_LINE: usize = 64;

/// A read of what nothing wrote: where it is, and the name of what it reads.
type UnwrittenRead = (Place, String);

#[derive(Default)]
struct Auditor {
    wants_only_ends: bool,
    /// How many storages the entry was given, once it has begun.
    parameters: Option<usize>,
    found: Vec<(Place, Diagnostic)>,
    /// By storage, from the first byte written to the last of each write.
    written: FxHashMap<usize, Vec<Range<usize>>>,
    /// The storages whose values come from an unwritten read.
    tainted: FxHashMap<usize, UnwrittenRead>,
    pending: Option<UnwrittenRead>,
    /// By task, storage and cache line, the block that set an element there.
    line_owners: FxHashMap<(usize, usize, usize), i64>,
}

impl Auditor {
    fn add(&mut self, place: Place, diagnostic: Diagnostic) {
        if !self.found.iter().any(|(known, other)| *known == place && other.code == diagnostic.code) {
            self.found.push((place, diagnostic));
        }
    }

    fn claim_cache_line(&mut self, site: Site, array: &Array) {
        let Some(task) = site.task.filter(|_| array.storage.is_global) else { return };
        let owner = *self.line_owners.entry((task, array.storage.id, array.offset / CACHE_LINE)).or_insert(site.block);
        if owner != site.block {
            let name = &array.storage.name;
            let message = format!(
                "Blocks {owner} and {} set elements of `{name}` in one cache line. Each core writes all {CACHE_LINE} bytes back, so one undoes the other.",
                site.block
            );
            let remedy = format!("Give each block {CACHE_LINE} bytes of its own, or set the elements in one task.");
            self.add(site.place(), Diagnostic::new(Code::SharedCacheLine, message).about(name).remedy(remedy));
        }
    }
}

impl<'p> Watcher<'p> for Auditor {
    fn read(&mut self, site: Site<'p>, array: &Array, _: &Dense) {
        let (storage, span) = (&array.storage, array.region().span());
        let overlaps = |written: &Range<usize>| written.start < span.end && span.start < written.end;
        let is_written = || self.written.get(&storage.id).is_some_and(|all| all.iter().any(overlaps));
        if storage.starts_undefined.get() && !array.valid.contains(&0) && !span.is_empty() && !is_written() {
            self.pending.get_or_insert_with(|| (site.place(), storage.name.clone()));
        } else if self.pending.is_none() {
            self.pending = self.tainted.get(&storage.id).cloned();
        }
    }

    fn write(&mut self, site: Site<'p>, array: &Array, values: &Dense, is_atomic: bool) {
        // The caller may clear an output for its tasks to add to.
        if is_atomic && Some(array.storage.id) >= self.parameters {
            self.read(site, array, values);
        }
        if matches!(site.op(), Some(Op::Write(_))) {
            self.claim_cache_line(site, array);
        }
        let (storage, span) = (&array.storage, array.region().span());
        if storage.starts_undefined.get() {
            let spans = self.written.entry(storage.id).or_default();
            match spans.last_mut().filter(|last| last.start <= span.end && span.start <= last.end) {
                Some(last) => *last = last.start.min(span.start)..last.end.max(span.end),
                None => spans.push(span),
            }
        }
        // These take only a part of an operand, or go on to replace a part of it.
        let discards = site.op().is_some_and(|op| {
            matches!(
                op,
                Op::Assemble(_)
                    | Op::Select(_)
                    | Op::FillPad(_)
                    | Op::ScatterAlong(_)
                    | Op::ScatterMask(_)
                    | Op::ScatterRows(_)
            )
        });
        match self.pending.take() {
            Some((place, name)) if storage.is_global => {
                let subject = if name.is_empty() { "This".into() } else { format!("`{name}`") };
                let message = format!("{subject} is read before anything writes it, and the result is stored.");
                let remedy = "Write it first. If the caller fills it, declare it as `pl.InOut`.";
                self.add(place, Diagnostic::new(Code::UnwrittenRead, message).about(name).remedy(remedy));
            }
            Some(taint) if !discards => _ = self.tainted.insert(storage.id, taint),
            _ => {}
        }
    }

    fn end_operation(&mut self) {
        self.pending = None;
    }

    fn warn(&mut self, site: Site<'p>, hazard: Diagnostic) {
        self.add(site.place(), hazard);
    }

    /// The first call is the entry's, whose outputs hold nothing yet.
    fn call(&mut self, function: &'p Function, arguments: &[Value], _: i64, _: bool) {
        if self.parameters.is_some() {
            return;
        }
        self.parameters = Some(arguments.iter().filter_map(Value::as_array).count());
        for (argument, parameter) in arguments.iter().zip(&function.parameters) {
            let is_window = function.array(parameter.value).is_some_and(|array| array.is_distributed);
            if let Some(output) = argument.as_array().filter(|_| parameter.direction == Direction::Out && !is_window) {
                output.storage.starts_undefined.set(true);
            }
        }
    }

    fn wants_only_ends(&self) -> bool {
        self.wants_only_ends
    }

    fn tolerates(&mut self, fault: &Fault) -> bool {
        let found = match fault.cause {
            Cause::Deadlock => {
                Some((Code::Deadlock, "Each wait needs its signal or its push, before the other side waits itself."))
            }
            Cause::OutOfBounds => {
                Some((Code::IndexPastEnd, "Shorten the loop, or give the last window a `valid_shape`."))
            }
            _ => None,
        };
        if let Some(((code, remedy), place)) = found.zip(fault.place.as_deref()) {
            self.add(place.clone(), Diagnostic::new(code, sentence(&fault.message)).remedy(remedy));
        }
        fault.cause != Cause::Limit
    }
}

/// What the user did not give is unknown, and not generated: no alarm may rest on a guess. The error lists the
/// parameters whose shapes are missing.
fn known_inputs(function: &Function, supplied: &Supplied) -> Result<Vec<Input>, Vec<String>> {
    let mut open = Vec::new();
    for (key, parameter) in parameter_keys(function).into_iter().zip(&function.parameters) {
        let is_open = match function.ty(parameter.value) {
            Type::Array(array) => {
                array.known_shape().is_none() && supplied.extents(function, &key, parameter).contains(&None)
            }
            other => matches!(other, Type::Unranked(_) | Type::Unknown),
        };
        open.extend(is_open.then(|| format!("`{key}`")));
    }
    if !open.is_empty() {
        return Err(open);
    }
    supplied.inputs(function, Draw::NOTHING, false).map_err(|_| Vec::new())
}

pub(crate) fn dry_run_settings(platform: Platform, entries: usize) -> Settings<'static> {
    let steps = (MAX_STEPS / entries.max(1) as u64).max(MIN_STEPS);
    Settings { limits: Limits { memory: MAX_MEMORY, steps }, platform, job: None }
}

/// What a dry run found, and what it left out.
pub(crate) struct Audit {
    pub reports: Reports,
    pub gap: Option<Gap>,
}

fn add_all(reports: &mut Reports, found: Vec<(Place, Diagnostic)>) {
    for (place, diagnostic) in found {
        let line = place.source.as_ref().map_or(place.line, |source| source.line);
        reports.add(
            &Span { lines: Lines { first: line, last: line }, file: place.source.map(|source| source.file) },
            diagnostic,
        );
    }
}

/// Follows the indices of an entry, and what it asks of the rings. Those of the functions in `checked` are known already.
pub(crate) fn dry_run(
    program: &Program,
    entry: &Function,
    checked: &[String],
    supplied: &Supplied,
    settings: Settings,
    script: Script,
) -> Audit {
    let (too_small, mut audit) = rayon::join(
        || check_rings(program, entry, checked, supplied, settings.platform, script),
        || follow_indices(program, entry, supplied, settings),
    );
    add_all(&mut audit.reports, too_small);
    audit
}

fn follow_indices(program: &Program, entry: &Function, supplied: &Supplied, settings: Settings) -> Audit {
    let mut reports = Reports::default();
    let inputs = match known_inputs(entry, supplied) {
        Ok(inputs) => inputs,
        Err(open) => return Audit { reports, gap: (!open.is_empty()).then(|| Gap::Shapes(listed(&open, 4))) },
    };
    let audit = |wants_only_ends| {
        let mut auditor = Auditor { wants_only_ends, ..Auditor::default() };
        let outcome = Interpreter::new(program, Mode::DryRun, settings, &mut auditor).run(entry, &inputs, 0);
        (auditor.found, outcome.is_err_and(|fault| fault.cause == Cause::Limit))
    };
    let (mut found, is_cut) = audit(false);
    let mut gap = None;
    if is_cut {
        let (at_ends, is_cut) = audit(true);
        found.extend(at_ends.into_iter().filter(|(_, diagnostic)| diagnostic.code != Code::UnwrittenRead));
        gap = Some(if is_cut { Gap::AllButTheStart } else { Gap::MiddleTrips });
    }
    add_all(&mut reports, found);
    Audit { reports, gap }
}

/// What a dry run left out.
#[derive(PartialEq)]
pub(crate) enum Gap {
    /// All of it, since these parameters have no shape.
    Shapes(String),
    MiddleTrips,
    AllButTheStart,
}

impl Gap {
    /// One note for all the entries that have this kind of gap.
    pub fn note(&self, entries: &[&str]) -> Diagnostic {
        let names = listed(&Vec::from_iter(entries.iter().map(|name| format!("`{name}`"))), 4);
        let runs = if entries.len() == 1 { "runs long, so" } else { "run long, so in each" };
        let (message, remedy) = match self {
            Gap::Shapes(open) => (
                format!("The indices of {names} are not checked, as the shapes of {open} are not stated."),
                "Give --shape, or --inputs.",
            ),
            Gap::MiddleTrips => (
                format!("{names} {runs} after its start only the first and last trip of each loop were followed."),
                "`tilescope run` follows all of it.",
            ),
            Gap::AllButTheStart => {
                (format!("{names} {runs} only its start was followed."), "`tilescope run` follows all of it.")
            }
        };
        Diagnostic::new(Code::NotChecked, message).remedy(remedy)
    }
}
