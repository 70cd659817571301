//! The state of lowering: of the whole program, and of one function.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_syntax::{Call, Lines, Target};

use super::environment::{Definition, DefinitionId, Dialect, Environment};
use super::renaming::{Renaming, renaming};
use super::stale_reads::Read;
use crate::diagnostic::Diagnostic;
use crate::ops::{Argument, Op, Opaque};
use crate::program::{Block, Exit, Function, Instruction, Kind, Placement, Span};
use crate::scalar::{Affine, Expr, ValueId};
use crate::types::{Axis, Type};

pub(super) type Outcome<T> = Result<T, Diagnostic>;

#[derive(Debug)]
pub struct Report {
    /// The file, and the lines of the statement without those of its blocks.
    pub span: Span,
    pub diagnostic: Diagnostic,
}

/// What a call needs to know of a function that has been lowered.
#[derive(Clone)]
pub(super) struct Signature {
    /// In the program.
    pub name: String,
    pub results: Vec<Returned>,
}

#[derive(Clone)]
pub(super) struct Returned {
    pub ty: Type,
    /// The position of the parameter that it is.
    pub parameter: Option<usize>,
    /// Whether PyPTO knows it, once it has inlined the function.
    pub is_unrolled: bool,
}

type Specialization = (Vec<Type>, Signature);

/// A name that a function gives to another as an argument.
pub(super) struct PassedOn<'e> {
    pub name: &'e str,
    pub callee: DefinitionId,
    pub parameter: &'e str,
}

pub(super) struct Lowering<'e> {
    pub environment: &'e dyn Environment,
    /// Each comes after those that it calls.
    pub functions: Vec<(DefinitionId, Function)>,
    /// How many of them were lowered for earlier entries.
    pub earlier_functions: usize,
    pub reports: Vec<Report>,
    /// By definition and the constants that it was given, each with the types that it was given.
    pub signatures: FxHashMap<(DefinitionId, String), Vec<Specialization>>,
    /// The functions that are being lowered, each called by the one before.
    pub open: Vec<DefinitionId>,
    /// The functions that `@pl.jit` functions have called so far.
    pub called: FxHashSet<DefinitionId>,
    /// By caller, once it is asked for.
    pub passed_on: FxHashMap<DefinitionId, Vec<PassedOn<'e>>>,
    /// All specializations of a function share its renaming.
    renamings: FxHashMap<DefinitionId, Rc<Renaming<'e>>>,
}

impl<'e> Lowering<'e> {
    pub fn new(environment: &'e dyn Environment) -> Lowering<'e> {
        Lowering {
            environment,
            functions: Vec::new(),
            earlier_functions: 0,
            reports: Vec::new(),
            signatures: FxHashMap::default(),
            open: Vec::new(),
            called: FxHashSet::default(),
            passed_on: FxHashMap::default(),
            renamings: FxHashMap::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub value: Argument,
    /// Where it was first set, if that was in a block which may not have run.
    pub escaped: Option<(&'static str, u32)>,
    pub line: u32,
}

/// Where the extent that a `pl.dynamic` names can be had.
#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub array: ValueId,
    pub axis: usize,
    pub is_valid_extent: bool,
}

/// A `pl.yield_` that has not yet reached its loop or branch.
pub(super) struct Yielded<'e> {
    pub targets: &'e [Target],
    pub values: Vec<Argument>,
    pub span: Span,
}

/// A `with`, or a loop over cores, around the statement at hand.
pub(super) struct OpenScope<'e> {
    pub header: &'e Call,
    pub line: u32,
}

/// A loop around the statement at hand.
pub(super) struct OpenLoop<'e> {
    /// With their names.
    pub carries: Vec<(&'e str, ValueId)>,
    pub allows_jumps: bool,
}

/// One function, while it is lowered.
pub(super) struct Body<'l, 'e> {
    pub all: &'l mut Lowering<'e>,
    pub id: DefinitionId,
    pub definition: Definition<'e>,
    pub dialect: Dialect,
    pub function: Function,

    /// The block at hand. Nothing is added once it has an exit.
    pub instructions: Vec<Instruction>,
    pub exit: Option<(Exit, Vec<Expr>, Span)>,
    pub yielded: Option<Yielded<'e>>,
    pub scopes: Vec<OpenScope<'e>>,
    pub placement: Placement,
    /// That of the `pl.split_aiv` at hand.
    pub split: Option<Axis>,
    pub loops: Vec<OpenLoop<'e>>,
    /// Of the statement at hand, with and without its blocks.
    pub span: Span,
    pub heading: Lines,
    /// The call that is all of the value of the statement at hand.
    pub whole_call: Option<&'e Call>,
    /// Whether the statement at hand is under a condition that is never true.
    pub is_dead: bool,

    pub variables: FxHashMap<&'e str, Variable>,
    pub renaming: Rc<Renaming<'e>>,
    /// The stale reads that were reached, each with the value that it should get.
    pub stale_values: Vec<(Read<'e>, Lines, Argument)>,
    /// The first value of each version of a name, whose type later ones must keep. PyPTO's parser remembers it past
    /// the end of its block, unless that block yields.
    pub first_values: FxHashMap<(&'e str, u32), Argument>,
    /// For the name of a task within a `pl.scope` or a `pl.manual_scope`, the line of that scope.
    pub task_scopes: FxHashMap<&'e str, u32>,
    pub symbols: FxHashMap<String, Symbol>,
    /// The names that went to a function as an output, with that function and the line.
    pub spent: FxHashMap<&'e str, (String, u32)>,
    /// The last line on which each name is read.
    pub last_reads: FxHashMap<&'e str, u32>,

    /// The values that are another one under a new name, or after a write to it.
    pub same_as: FxHashMap<ValueId, ValueId>,
    /// The tiles that are a part of another.
    pub windows: FxHashSet<ValueId>,
    /// The scalars that PyPTO knows as it compiles: counters of `pl.unroll`, and what follows from them.
    pub unrolled: FxHashSet<ValueId>,
    pub sums: FxHashMap<ValueId, Affine>,
}

impl<'l, 'e> Body<'l, 'e> {
    pub fn new(all: &'l mut Lowering<'e>, id: DefinitionId, placement: Placement) -> Body<'l, 'e> {
        let definition = all.environment.definition(id);
        let syntax = definition.syntax;
        let span = Span { lines: syntax.lines, file: definition.file.clone() };
        let mut function = Function::new(&syntax.name, definition.kind(), placement, span.clone());
        function.heading = syntax.heading_lines();

        let mut last_reads = FxHashMap::default();
        for statement in syntax.statements() {
            for name in statement.names_read() {
                last_reads.insert(name, statement.lines.first);
            }
        }
        let renaming = all.renamings.entry(id).or_insert_with(|| renaming(syntax, definition.dialect()).into()).clone();
        Body {
            all,
            id,
            dialect: definition.dialect(),
            renaming,
            stale_values: Vec::new(),
            whole_call: None,
            is_dead: false,
            definition,
            heading: function.heading,
            function,
            instructions: Vec::new(),
            exit: None,
            yielded: None,
            scopes: Vec::new(),
            placement,
            split: None,
            loops: Vec::new(),
            span,
            variables: FxHashMap::default(),
            first_values: FxHashMap::default(),
            task_scopes: FxHashMap::default(),
            symbols: FxHashMap::default(),
            spent: FxHashMap::default(),
            last_reads,
            same_as: FxHashMap::default(),
            windows: FxHashSet::default(),
            unrolled: FxHashSet::default(),
            sums: FxHashMap::default(),
        }
    }

    pub fn is_source(&self) -> bool {
        self.dialect != Dialect::Printed
    }

    /// A snapshot breaks no rule of the front end, so nothing is reported of one.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.is_source() {
            let span = Span { lines: self.heading, file: self.span.file.clone() };
            self.all.reports.push(Report { span, diagnostic });
        }
    }

    pub fn push(&mut self, kind: Kind, results: Vec<ValueId>) {
        self.instructions.push(Instruction::new(kind, results, self.span.clone()));
    }

    /// An operation with one result, whose type is known to the caller.
    pub fn push_op(&mut self, op: impl Into<Op>, ty: Type) -> ValueId {
        let result = self.function.add_value("", ty);
        self.push(Kind::Op(op.into()), vec![result]);
        result
    }

    /// Stands for something with no meaning here. A run that reaches it stops with the `reason`.
    pub fn push_opaque(&mut self, name: &str, reason: Option<String>, operands: Vec<ValueId>) -> Argument {
        Argument::Operand(self.push_op(Opaque { name: name.into(), reason, operands }, Type::Unknown).into())
    }

    /// Lowers what `fill` adds into a block of its own.
    pub fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let outer = (std::mem::take(&mut self.instructions), self.exit.take(), self.span.clone(), self.heading);
        fill(self);
        let last_line = Span { lines: Lines { first: outer.2.lines.last, ..outer.2.lines }, ..outer.2.clone() };
        let (exit, values, exit_span) = self.exit.take().unwrap_or((Exit::Yield, Vec::new(), last_line));
        let instructions = std::mem::replace(&mut self.instructions, outer.0);
        (self.exit, self.span, self.heading) = (outer.1, outer.2, outer.3);
        Block::new(instructions, exit, values, exit_span)
    }

    pub fn type_of(&self, argument: &Argument) -> Type {
        argument.to_expr().map_or(Type::Unknown, |operand| self.function.expr_type(&operand))
    }

    /// For messages.
    pub fn describe(&self, argument: &Argument) -> String {
        match argument {
            Argument::List(_) => "a list".into(),
            Argument::Literal(literal) if argument.to_expr().is_none() => format!("`{literal}`"),
            Argument::Literal(literal) => format!("the scalar {literal}"),
            Argument::Operand(_) => self.type_of(argument).to_string(),
        }
    }

    /// The first value that this one is the same as.
    pub fn original(&self, operand: &Expr) -> Expr {
        let Some(mut value) = operand.as_value() else { return operand.clone() };
        while let Some(older) = self.same_as.get(&value) {
            value = *older;
        }
        value.into()
    }

    pub fn define(&mut self, name: &'e str, value: Argument) {
        self.spent.remove(name);
        self.task_scopes.remove(name);
        self.variables.insert(name, Variable { value, escaped: None, line: self.heading.first });
    }

    /// Gives a name a new value, and keeps what is known of where it was first set.
    pub fn rebind(&mut self, name: &'e str, value: Argument) {
        match self.variables.get_mut(name).filter(|variable| variable.escaped.is_none()) {
            Some(variable) => variable.value = value,
            None => self.define(name, value),
        }
    }
}
