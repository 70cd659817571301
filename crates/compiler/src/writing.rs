//! Makes new IR: expressions, names, and statements that keep the place of the one that they come from.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::names::in_source;
use tilescope_ir::{
    BinaryOperator, Block, Call, Callee, DataType, Expression, Function, Lines, Statement, StatementKind, Target, Type,
};
use tilescope_model::{SourcePlace, Space};

use crate::refusal::{Result, refuse};
use crate::types::Types;

/// Inlining, unrolling and early exits copy code, and each could do so without end.
const MOST_STATEMENTS: usize = 100_000;

pub(crate) fn name(name: &str) -> Expression {
    Expression::Name(name.into())
}

pub(crate) fn integer(value: impl Into<i128>) -> Expression {
    Expression::Integer(value.into())
}

pub(crate) fn binary(operator: BinaryOperator, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, [left, right].into())
}

pub(crate) fn data_type(data_type: DataType) -> Expression {
    Expression::Symbol(data_type.as_str().into())
}

pub(crate) fn memory(space: Space) -> Expression {
    Expression::Symbol(format!("Mem.{}", space.as_str()))
}

pub(crate) fn origin(rank: usize) -> Expression {
    Expression::List(vec![integer(0); rank])
}

pub(crate) fn builtin<const N: usize, const M: usize>(
    path: &str,
    arguments: [Expression; N],
    keywords: [(&str, Expression); M],
) -> Call {
    let keywords = keywords.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    Call { callee: Callee::Builtin(path.into()), arguments: arguments.into(), keywords }
}

pub(crate) fn value(call: Call) -> Expression {
    Expression::Call(call.into())
}

pub(crate) fn target(name: &str) -> Target {
    Target { name: name.into(), annotation: None }
}

pub(crate) fn assignment(name: &str, value: Expression) -> StatementKind {
    StatementKind::Assign { targets: vec![target(name)], value }
}

/// Binds all of them at once.
pub(crate) fn assignments(targets: Vec<Target>, mut values: Vec<Expression>) -> StatementKind {
    let value = if values.len() == 1 { values.remove(0) } else { Expression::Tuple(values) };
    if targets.is_empty() { StatementKind::Pass } else { StatementKind::Assign { targets, value } }
}

pub(crate) fn statement(kind: StatementKind, source: &Option<SourcePlace>) -> Statement {
    Statement { kind, lines: Lines::default(), source: source.clone(), comments: Vec::new() }
}

/// Ends a block with a yield, unless there is nothing to yield.
pub(crate) fn close(block: &mut Block, results: Vec<(Target, Expression)>, source: &Option<SourcePlace>) {
    let (targets, values): (Vec<_>, _) = results.into_iter().unzip();
    block.extend((!targets.is_empty()).then(|| statement(StatementKind::Yield { targets, values }, source)));
}

/// Takes the yield off a block's end.
pub(crate) fn open(block: &mut Block) -> Vec<(Target, Expression)> {
    match block.pop_if(|it| matches!(it.kind, StatementKind::Yield { .. })).map(|it| it.kind) {
        Some(StatementKind::Yield { targets, values }) => targets.into_iter().zip(values).collect(),
        _ => Vec::new(),
    }
}

/// The yield at a block's end.
pub(crate) fn results(block: &[Statement]) -> Vec<(&Target, &Expression)> {
    match block.last().map(|it| &it.kind) {
        Some(StatementKind::Yield { targets, values }) => targets.iter().zip(values).collect(),
        _ => Vec::new(),
    }
}

/// A carry, which has no annotation, or the result of a loop or a branch.
pub(crate) enum Join<'a> {
    Carry(&'a str),
    Result(&'a mut Target),
}

impl Join<'_> {
    pub fn name(&self) -> &str {
        match self {
            Join::Carry(name) => name,
            Join::Result(target) => &target.name,
        }
    }

    pub fn annotate(self, annotation: Option<Type>) {
        if let Join::Result(target) = self {
            target.annotation = annotation;
        }
    }
}

/// The values that a loop's heading or a yield hands on.
pub(crate) fn joined(statement: &mut Statement) -> Vec<(Join<'_>, &mut Expression)> {
    match &mut statement.kind {
        StatementKind::For(looped) => {
            looped.carries.iter_mut().map(|it| (Join::Carry(&it.name), &mut it.initial)).collect()
        }
        StatementKind::Yield { targets, values } => targets.iter_mut().map(Join::Result).zip(values).collect(),
        _ => Vec::new(),
    }
}

/// What a function returns at its end.
pub(crate) fn returned(function: &Function) -> &[Expression] {
    match function.body.last().map(|it| &it.kind) {
        Some(StatementKind::Return(values)) => values,
        _ => &[],
    }
}

pub(crate) fn substitute(expression: &mut Expression, values: &FxHashMap<String, Expression>) {
    expression.rewrite(&mut |it| {
        if let Some(value) = it.as_name().and_then(|it| values.get(it)) {
            *it = value.clone();
        }
    });
}

pub(crate) fn substitute_in(block: &mut Block, values: &FxHashMap<String, Expression>) {
    tilescope_ir::for_each_statement(block, &mut |it| {
        it.inputs_mut().into_iter().for_each(|input| substitute(input, values));
    });
}

/// The names of one function, and how much code was copied into it.
#[derive(Default)]
pub(crate) struct Names {
    taken: FxHashSet<String>,
    next: FxHashMap<String, usize>,
    copied: usize,
}

impl Names {
    pub fn of(function: &Function) -> Names {
        let own = function.statements().flat_map(Statement::names_bound);
        let taken = function.parameters.iter().map(|it| &it.name[..]).chain(own).map(String::from).collect();
        Names { taken, ..Names::default() }
    }

    fn first_free(&mut self, prefix: String, spell: impl Fn(&str, usize) -> String) -> String {
        let next = self.next.entry(prefix.clone()).or_default();
        loop {
            let name = spell(&prefix, *next);
            *next += 1;
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }

    /// `acc__ssa_v2`.
    pub fn version(&mut self, of: &str, role: &str) -> String {
        self.first_free(format!("{}__{role}_v", in_source(of)), |prefix, number| format!("{prefix}{number}"))
    }

    /// `acc__tile`, and then `acc__tile_1`.
    pub fn fresh(&mut self, of: &str, role: &str) -> String {
        let spell = |prefix: &str, number| if number == 0 { prefix.into() } else { format!("{prefix}_{number}") };
        self.first_free(format!("{}__{role}", in_source(of)), spell)
    }

    /// `acc_inline0`.
    pub fn inlined(&mut self, of: &str) -> String {
        self.first_free(format!("{}_inline", in_source(of)), |prefix, number| format!("{prefix}{number}"))
    }

    pub fn copy(&mut self, block: &[Statement]) -> Result<Block> {
        self.copied += 1 + tilescope_ir::statements_in(block).count();
        match self.copied > MOST_STATEMENTS {
            true => refuse(
                "it grows past 100,000 statements; use `pl.range` in place of `pl.unroll`, or fewer inline calls",
            ),
            false => Ok(block.to_vec()),
        }
    }
}

/// Rewrites a typed function statement by statement.
pub(crate) struct Writer {
    pub types: Types,
    pub names: Names,
    /// That of the statement that is being replaced.
    pub source: Option<SourcePlace>,
    block: Block,
}

impl Writer {
    pub fn new(function: &Function) -> Writer {
        Writer { types: Types::of(function), names: Names::of(function), source: None, block: Vec::new() }
    }

    pub fn push(&mut self, kind: StatementKind) {
        self.block.push(statement(kind, &self.source));
    }

    /// Statements that have their own places.
    pub fn append(&mut self, block: Block) {
        self.block.extend(block);
    }

    pub fn perform(&mut self, call: Call) {
        self.push(StatementKind::Evaluate(value(call)));
    }

    /// The target gets its type, and a tile lies in `space` if that is given.
    pub fn bind(&mut self, mut target: Target, call: Call, space: Option<Space>) -> Result<Expression> {
        let (value, bound) = (value(call), name(&target.name));
        let mut found = self.types.infer(&value, &target)?;
        if let Type::Tile(tile) = &mut found {
            tile.space = space.or(tile.space);
        }
        self.types.set(&target.name, found.clone());
        target.annotation = Some(found);
        self.push(StatementKind::Assign { targets: vec![target], value });
        Ok(bound)
    }

    /// Under a new name, which recalls `of`.
    pub fn define(&mut self, of: &str, role: &str, call: Call) -> Result<Expression> {
        let space = call.operand("target_memory").and_then(Expression::as_member).and_then(Space::named);
        let name = self.names.fresh(of, role);
        self.bind(target(&name), call, space)
    }

    pub fn moved(&mut self, tile: &Expression, space: Space, role: &str) -> Result<Expression> {
        let call = builtin("tile.move", [tile.clone()], [("target_memory", memory(space))]);
        self.define(tile.as_name().unwrap_or("t"), role, call)
    }

    /// Starts a block within the one at hand, which [`Writer::leave`] needs back.
    pub fn enter(&mut self) -> (Block, Option<SourcePlace>) {
        (std::mem::take(&mut self.block), self.source.clone())
    }

    pub fn leave(&mut self, (outer, source): (Block, Option<SourcePlace>)) -> Block {
        self.source = source;
        std::mem::replace(&mut self.block, outer)
    }
}

/// A pass that replaces each statement with any number of others.
pub(crate) trait Rewrite {
    fn writer(&mut self) -> &mut Writer;

    fn statement(&mut self, statement: Statement) -> Result<()>;

    fn block(&mut self, block: &mut Block) -> Result<()> {
        let outer = self.writer().enter();
        for statement in std::mem::take(block) {
            let source = statement.source.clone();
            self.writer().source = source.clone();
            self.statement(statement).map_err(|it| it.at(&source))?;
        }
        *block = self.writer().leave(outer);
        Ok(())
    }

    /// A block of a statement that is kept.
    fn inner(&mut self, block: &mut Block) -> Result<()> {
        self.block(block)
    }

    /// Keeps the statement, and rewrites what is inside it.
    fn keep(&mut self, mut statement: Statement) -> Result<()> {
        statement.blocks_mut().into_iter().try_for_each(|it| self.inner(it))?;
        self.writer().push(statement.kind);
        Ok(())
    }
}
