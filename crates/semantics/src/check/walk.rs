//! Goes through a program as PyPTO would after inlining, and applies the rules for each operation.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::ops::Op;
use tilescope_ir::{
    Block, Diagnostic, Expr, Function, FunctionKind, Instruction, Kind, Loop, LoopKind, Placement, Program, RangeStyle,
    ScopeKind, Span, ValueId,
};
use tilescope_model::{Code, Platform};

use super::provenance::{Application, Lanes, Provenance, Variation};
use super::report::Reports;
use super::{capacity, mixed_types, refusals};

/// An inline function is checked where it is called, but no more often than this.
const MAX_VISITS: usize = 16;

/// It leaves out the functions that are named in `checked`.
pub(crate) fn check_operations(
    program: &Program,
    entry: &Function,
    checked: &[String],
    platform: Platform,
    reports: &mut Reports,
) {
    let mut checker = Checker {
        program,
        checked,
        platform,
        reports,
        numbers: 0,
        visits: FxHashMap::default(),
        stores: Stores::default(),
    };
    checker.function(
        entry,
        Vec::new(),
        Surroundings {
            placement: entry.placement,
            is_split: entry.kind == FunctionKind::Inline,
            is_dead: false,
            lanes: Lanes::NoRegion,
            task: 0,
            is_constant_fill: false,
        },
    );
}

#[derive(Clone, Copy)]
struct Surroundings {
    placement: Placement,
    is_split: bool,
    /// Whether PyPTO drops this code before its later passes, as it does under a condition that is never true.
    is_dead: bool,
    lanes: Lanes,
    task: usize,
    /// Whether it is a loop that only sets elements to constants, which PyPTO may turn into one store.
    is_constant_fill: bool,
}

fn lanes_of(task: &Block) -> Lanes {
    if task.has_lane_region() { Lanes::Outside } else { Lanes::NoRegion }
}

/// PyPTO makes one store of a loop that sets whole blocks of 32 bytes to constants.
fn is_constant_fill(function: &Function, looped: &Loop) -> bool {
    let trips = if let LoopKind::Counted(range) = &looped.kind { range.trips() } else { None };
    looped.body.instructions.iter().all(|instruction| match instruction.op() {
        Some(Op::Write(write)) => {
            let bytes = function.array(write.input).map(|target| target.data_type.bytes() as u64);
            write.value.number().is_some()
                && trips.zip(bytes).is_none_or(|(trips, bytes)| trips.wrapping_mul(bytes).is_multiple_of(32))
        }
        other => matches!(other, Some(Op::Let(_))),
    })
}

/// The tensors that the task at hand writes.
#[derive(Default)]
struct Stores {
    in_bulk: FxHashSet<usize>,
    by_element: FxHashSet<usize>,
}

struct Checker<'a> {
    program: &'a Program,
    checked: &'a [String],
    platform: Platform,
    reports: &'a mut Reports,
    numbers: usize,
    visits: FxHashMap<&'a str, usize>,
    stores: Stores,
}

struct Frame<'a> {
    function: &'a Function,
    known: FxHashMap<ValueId, Provenance>,
}

impl Frame<'_> {
    fn provenance(&self, operand: &Expr) -> Provenance {
        operand.as_value().and_then(|value| self.known.get(&value)).cloned().unwrap_or_default()
    }

    /// What holds of a value that a loop or a branch hands on. PyPTO's rules do not see through those to a slice.
    fn hand_on(&mut self, targets: &[ValueId], values: &[Expr]) {
        for (target, value) in targets.iter().zip(values) {
            let variation = Variation::MayBeConstant;
            self.known
                .insert(*target, Provenance { slice_of: None, is_filled: false, variation, ..self.provenance(value) });
        }
    }
}

impl<'a> Checker<'a> {
    fn next_number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    /// Gives the provenance of its results.
    fn function(
        &mut self,
        function: &'a Function,
        given: Vec<Provenance>,
        mut around: Surroundings,
    ) -> Vec<Provenance> {
        if self.checked.contains(&function.name) {
            return Vec::new();
        }
        let visits = self.visits.entry(&function.name).or_default();
        *visits += usize::from(!around.is_dead || *visits < MAX_VISITS / 2);
        if *visits == MAX_VISITS + 1 {
            let message = format!(
                "`{}` is checked against only the first {MAX_VISITS} of the places that call it.",
                function.name
            );
            let heading = Span { lines: function.heading, ..function.span.clone() };
            self.reports.add(&heading, Diagnostic::new(Code::NotChecked, message).about(&function.name));
        }
        if *visits > MAX_VISITS || (around.is_dead && *visits >= MAX_VISITS / 2) {
            return Vec::new();
        }
        let is_inline = function.kind == FunctionKind::Inline;
        let mut frame = Frame { function, known: FxHashMap::default() };
        for (position, parameter) in function.parameters.iter().enumerate() {
            let number = self.next_number();
            let own = match function.tile(parameter.value) {
                Some(tile) => {
                    Provenance { buffer: number, is_computed: true, space: tile.space, ..Provenance::default() }
                }
                None => Provenance::global(number),
            };
            frame.known.insert(parameter.value, given.get(position).filter(|_| is_inline).cloned().unwrap_or(own));
        }
        if !is_inline {
            (around.placement, around.is_split) = (function.placement, function.attributes.split.is_some());
            self.stores = Stores::default();
            around.task = self.next_number();
            around.lanes =
                if function.placement == Placement::Core { lanes_of(&function.body) } else { Lanes::NoRegion };
        }
        self.block(&mut frame, &function.body, around);
        function.body.values.iter().filter(|_| is_inline).map(|value| frame.provenance(value)).collect()
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block, around: Surroundings) {
        for instruction in &block.instructions {
            match &instruction.kind {
                Kind::Op(op) => self.operation(frame, instruction, op, around),
                Kind::Call(call) => {
                    let given = Vec::from_iter(call.arguments.iter().map(|argument| frame.provenance(argument)));
                    let results = self
                        .program
                        .function(&call.callee)
                        .map_or(Vec::new(), |callee| self.function(callee, given.clone(), around));
                    for (position, result) in instruction.results.iter().enumerate() {
                        let own =
                            call.returned[position].map(|argument| &given[argument]).or(results.get(position)).cloned();
                        frame.known.insert(*result, own.unwrap_or_else(|| Provenance::global(self.next_number())));
                    }
                }
                Kind::If(branch) => {
                    let truth = branch.condition.number().map(|truth| truth.is_true());
                    for (arm, runs_when) in branch.arms.iter().zip([true, false]).rev() {
                        self.block(
                            frame,
                            arm,
                            Surroundings { is_dead: around.is_dead || truth == Some(!runs_when), ..around },
                        );
                        frame.hand_on(&instruction.results, &arm.values);
                    }
                }
                Kind::Loop(looped) => {
                    let never_runs = matches!(&looped.kind, LoopKind::Counted(range) if range.trips() == Some(0));
                    frame.hand_on(&looped.carries, &looped.initial);
                    if let LoopKind::Counted(range) = &looped.kind
                        && range.style != RangeStyle::Unroll
                        && range.trips().is_some_and(|trips| trips > 1)
                    {
                        frame.known.insert(range.counter, Provenance::scalar(Variation::Bounded));
                    }
                    let (is_dead, is_constant_fill) =
                        (around.is_dead || never_runs, is_constant_fill(frame.function, looped));
                    self.block(frame, &looped.body, Surroundings { is_dead, is_constant_fill, ..around });
                    frame.hand_on(&instruction.results, &looped.body.values);
                }
                Kind::Scope(scope) => {
                    let inside = match &scope.kind {
                        ScopeKind::Task(task) => {
                            self.stores = Stores::default();
                            let (is_split, lanes) = (task.split.is_some(), lanes_of(&scope.body));
                            Surroundings {
                                placement: Placement::Core,
                                is_split,
                                lanes,
                                task: self.next_number(),
                                ..around
                            }
                        }
                        ScopeKind::Lanes(split) => Surroundings {
                            placement: Placement::Core,
                            is_split: true,
                            lanes: Lanes::Inside(*split),
                            ..around
                        },
                        ScopeKind::Launch { .. } | ScopeKind::Rank(_) => around,
                    };
                    self.block(frame, &scope.body, inside);
                }
            }
        }
    }

    fn operation(&mut self, frame: &mut Frame<'a>, instruction: &Instruction, op: &Op, around: Surroundings) {
        let function = frame.function;
        let Some(effects) = function.effects(instruction) else { return };
        for result in &instruction.results {
            let number = self.next_number();
            let own = Provenance::of_result(
                function,
                (op, &effects),
                &|value| frame.provenance(&value.into()),
                around.placement,
                number,
            );
            let task = (around.placement == Placement::Core).then_some(around.task);
            frame.known.insert(*result, Provenance { task, ..own });
        }
        let application = Application {
            function,
            op,
            effects: &effects,
            result: instruction.result(),
            provenance: &|value| frame.provenance(&value.into()),
            placement: around.placement,
            platform: self.platform,
            is_split: around.is_split,
            lanes: around.lanes,
            task: around.task,
        };
        let mut verdict = refusals::when_parsed(&application);
        if verdict.is_ok() && !around.is_dead {
            verdict = refusals::in_later_passes(&application);
        }
        let mut found = Vec::from_iter(verdict.err().or_else(|| mixed_types::check(&application)));
        if around.placement == Placement::Core && !around.is_dead {
            let follows_overflow = self.reports.last_code() == Some(Code::MemoryOverflow);
            found.extend(capacity::check(&application, follows_overflow));
            if !around.is_constant_fill {
                found.extend(self.mixed_stores(&application));
            }
        }
        for diagnostic in found {
            self.reports.add(&instruction.span, diagnostic.about(application.spelling()));
        }
    }

    /// A store goes round the core's cache and `pl.write` goes through it, so one may undo the other.
    fn mixed_stores(&mut self, application: &Application) -> Option<Diagnostic> {
        let provenance = application.provenance;
        let (target, is_bulk) = match application.op {
            // PyPTO stages a tensor that is filled whole.
            Op::Assemble(store) if provenance(store.source).is_filled => {
                let [source, target] = [store.source, store.target].map(|value| application.function.array(value));
                (Some(store.target).filter(|_| source.zip(target).is_some_and(|(a, b)| a.has_other_shape(b)))?, true)
            }
            Op::Assemble(store) => (store.target, true),
            Op::Store(store) => (store.target, true),
            Op::Write(write) => (write.input, false),
            _ => return None,
        };
        let tensor = provenance(target).tensor?;
        let Stores { in_bulk, by_element } = &mut self.stores;
        let (own, other) = if is_bulk { (in_bulk, by_element) } else { (by_element, in_bulk) };
        (own.insert(tensor) && other.contains(&tensor)).then(|| {
            let name = application.function.name_of(target);
            let message = format!(
                "One task writes `{name}` both in windows and with `pl.write`, and the two do not see each other."
            );
            Diagnostic::new(Code::MixedStores, message)
                .about(name)
                .remedy("Write it in one way, or give each way a task of its own.")
        })
    }
}
