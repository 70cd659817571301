//! Whether the directions of a function's parameters tell the truth.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::alias::Aliases;
use tilescope_ir::ops::{Aliasing, Assemble, Op};
use tilescope_ir::{Diagnostic, Direction, Function, FunctionKind, Instruction, Level, Program, Span, Type, ValueId};
use tilescope_model::Code;

use super::report::Reports;

/// What a function does with a parameter.
#[derive(Clone, Copy, Default)]
struct Usage<'p> {
    /// The first instruction that writes it.
    written: Option<&'p Span>,
    /// Whether it goes to something that is not understood.
    escapes: bool,
    /// Where its name is given to another value.
    rebound: Option<&'p Span>,
}

type Usages<'p> = FxHashMap<&'p str, Vec<Usage<'p>>>;

pub(crate) fn check_outputs(program: &Program, entry: &Function, reports: &mut Reports) {
    let mut usages = Usages::default();
    for function in &program.functions {
        let mut own = usages_of(function, &usages);
        // The compiler works out the directions of all but an entry's parameters.
        let is_entry =
            function.name == entry.name && function.kind != FunctionKind::Inline && !function.kind.is_on_core();
        for (parameter, usage) in function.parameters.iter().zip(&mut own) {
            let is_window = function.array(parameter.value).is_some_and(|array| array.is_distributed);
            let found =
                mistake(function, parameter.value, parameter.direction, *usage, is_entry).filter(|_| !is_window);
            if let Some((span, diagnostic)) = found {
                reports.add(&span, diagnostic.about(function.name_of(parameter.value)));
                // Its caller has nothing to add.
                usage.escapes = true;
            }
        }
        usages.insert(&function.name, own);
    }
}

fn mistake(
    function: &Function,
    parameter: ValueId,
    direction: Direction,
    usage: Usage,
    is_entry: bool,
) -> Option<(Span, Diagnostic)> {
    let name = function.name_of(parameter);
    let (span, code, message, remedy) = match (direction, usage) {
        (Direction::In, Usage { written: Some(span), .. }) if is_entry => (
            span.clone(),
            Code::UndeclaredOutput,
            format!(
                "`{name}` is written, but it is not declared as an output, so the caller may never see the result."
            ),
            format!("Declare it as `{name}: pl.Out[…]`, or as `pl.InOut[…]` if it is read too."),
        ),
        (Direction::In, _) | (_, Usage { escapes: true, .. }) => return None,
        (_, Usage { written: Some(first), rebound: Some(span), .. })
            if first.lines.first < span.lines.first && is_entry =>
        {
            (
                span.clone(),
                Code::ReboundOutput,
                format!("This gives the name `{name}` to a new value, which never reaches the output."),
                format!("Write `{name}[:] = …`."),
            )
        }
        (_, Usage { written: Some(_), .. }) => return None,
        (_, Usage { rebound: Some(span), .. }) => (
            span.clone(),
            Code::ReboundOutput,
            format!("This gives the name `{name}` to a new value, and the output itself is never written."),
            format!("Write `{name}[:] = …`."),
        ),
        (Direction::InOut, _) => return None,
        (Direction::Out, _) => (
            Span { lines: function.heading, ..function.span.clone() },
            Code::UnwrittenOutput,
            format!("The output `{name}` is never written."),
            format!("Write `{name}[:] = …`, or store a tile to it."),
        ),
    };
    Some((span, Diagnostic::new(code, message).remedy(remedy)))
}

/// `x[a:b] = x[a:b]` changes nothing. Kernels write it so that the runtime orders their tasks as writers of `x`.
fn is_copied_onto_itself(function: &Function, store: &Assemble) -> bool {
    if store.atomic.0 || !function.name_of(store.source).is_empty() {
        return false;
    }
    let source = function.body.walk().find(|instruction| instruction.result() == Some(store.source));
    let Some(Op::Slice(slice)) = source.and_then(Instruction::op) else { return false };
    slice.input == store.target && slice.offset == store.offset
}

/// The operands that an instruction writes, and those that it may do anything to.
fn touched(function: &Function, instruction: &Instruction, known: &Usages) -> (Vec<ValueId>, Vec<ValueId>) {
    if let Some(call) = instruction.call() {
        let passed = call.arguments.iter().zip(known.get(&call.callee[..]).into_iter().flatten());
        let those = |is_wanted: fn(&Usage) -> bool| {
            passed
                .clone()
                .filter(|(_, usage)| is_wanted(usage))
                .filter_map(|(argument, _)| argument.as_value())
                .collect()
        };
        return (those(|usage| usage.written.is_some()), those(|usage| usage.escapes));
    }
    match (instruction.op(), function.effects(instruction)) {
        (Some(Op::Opaque(opaque)), _) => (Vec::new(), opaque.operands.clone()),
        (Some(Op::Assemble(store)), _) if is_copied_onto_itself(function, store) => (Vec::new(), Vec::new()),
        (_, Some(effects)) => (effects.written().collect(), Vec::new()),
        (_, None) => (Vec::new(), Vec::new()),
    }
}

fn usages_of<'p>(function: &'p Function, known: &Usages) -> Vec<Usage<'p>> {
    // The other half may write it, and a task that does nothing only makes the runtime allocate it.
    let is_unseen = matches!(function.kind, FunctionKind::Aic | FunctionKind::Aiv)
        || (function.kind.is_on_core() && function.body.instructions.is_empty());
    let aliases = Aliases::of(function);
    // A model's function has a hundred parameters, and few of its instructions can matter to any.
    let names = FxHashSet::from_iter(function.parameters.iter().map(|parameter| function.name_of(parameter.value)));
    let mut touches = Vec::new();
    for instruction in function.body.walk() {
        let (written, escaping) = touched(function, instruction, known);
        let takes_a_name = instruction.results.iter().any(|result| names.contains(function.name_of(*result)));
        if takes_a_name || !written.is_empty() || !escaping.is_empty() {
            touches.push((instruction, (written, escaping)));
        }
    }

    let usage_of = |parameter: ValueId| {
        let derived = aliases.derived([parameter]);
        let mut usage =
            Usage { escapes: is_unseen || function.ty(parameter).level() != Some(Level::Tensor), ..Usage::default() };
        for (instruction, (written, escaping)) in &touches {
            if written.iter().any(|value| derived.contains(value)) {
                usage.written.get_or_insert(&instruction.span);
            }
            usage.escapes |= escaping.iter().any(|value| derived.contains(value));
            let takes_name = |result: &&ValueId| {
                function.name_of(**result) == function.name_of(parameter) && !derived.contains(result)
            };
            let Some(other) = instruction.results.iter().find(takes_name).filter(|_| instruction.blocks().is_empty())
            else {
                continue;
            };
            let is_computed = function.effects(instruction).is_some_and(|effects| effects.result == Aliasing::Own);
            if *function.ty(*other) == Type::Unknown {
                usage.escapes = true;
            } else if is_computed || usage.written.is_none() {
                usage.rebound.get_or_insert(&instruction.span);
            }
        }
        usage
    };
    function.parameters.iter().map(|parameter| usage_of(parameter.value)).collect()
}
