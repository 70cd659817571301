use tilescope_model::SourcePlace;

use crate::operations::Meaning;
use crate::{Call, Expression, Keyword, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub name: String,
    /// As they are spelt.
    pub imports: Vec<String>,
    /// What stands before the class, such as `n = pl.dynamic("n")`.
    pub declarations: Block,
    pub functions: Vec<Function>,
    pub problems: Vec<Problem>,
}

/// Text that is not part of the language.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub line: u32,
    pub message: String,
}

/// From 1, and inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lines {
    pub first: u32,
    pub last: u32,
}

impl Lines {
    pub fn contains(self, line: u32) -> bool {
        (self.first..=self.last).contains(&line)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    pub kind: FunctionKind,
    /// The decorator's keywords, but for `type`.
    pub options: Vec<Keyword>,
    pub takes_self: bool,
    pub parameters: Vec<Parameter>,
    pub returns: Option<Type>,
    pub body: Block,
    pub lines: Lines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Opaque,
    Orchestration,
    InCore,
    Aic,
    Aiv,
    Group,
    Spmd,
    Inline,
}

impl FunctionKind {
    /// Whether it runs on a core, and not on the control plane.
    pub fn is_on_core(self) -> bool {
        matches!(self, FunctionKind::InCore | FunctionKind::Aic | FunctionKind::Aiv | FunctionKind::Group)
    }

    const ALL: [FunctionKind; 8] = {
        use FunctionKind::*;
        [Opaque, Orchestration, InCore, Aic, Aiv, Group, Spmd, Inline]
    };

    pub fn as_str(self) -> &'static str {
        ["Opaque", "Orchestration", "InCore", "AIC", "AIV", "Group", "Spmd", "Inline"][self as usize]
    }

    pub fn named(name: &str) -> Option<FunctionKind> {
        FunctionKind::ALL.into_iter().find(|kind| kind.as_str() == name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub direction: Direction,
    pub annotation: Option<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// In the text that it was parsed from, with its body.
    pub lines: Lines,
    /// In the user's kernel. A snapshot does not say.
    pub source: Option<SourcePlace>,
    /// The comment lines above it, which PyPTO carries from the source through every pass.
    pub comments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Assign {
        targets: Vec<Target>,
        value: Expression,
    },
    /// Ends a loop's body or a branch. It gives the carries their next values all at once, and its targets name the
    /// results afterwards.
    Yield {
        targets: Vec<Target>,
        values: Vec<Expression>,
    },
    Evaluate(Expression),
    Return(Vec<Expression>),
    For(Box<Loop>),
    While {
        condition: Expression,
        body: Block,
    },
    If {
        condition: Expression,
        then: Block,
        otherwise: Block,
    },
    /// `pl.at`, `pl.spmd` or `pl.scope`.
    With {
        scope: Call,
        task: Option<String>,
        body: Block,
    },
    Break,
    Continue,
    Pass,
    Unparsed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    pub annotation: Option<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// `pl.while_` has none.
    pub counter: Option<String>,
    pub carries: Vec<Carry>,
    /// `pl.range(0, 8, 2)` or the like, without its `init_values`.
    pub range: Call,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Carry {
    pub name: String,
    pub initial: Expression,
}

impl Loop {
    /// The arguments of its range, if it counts as Python's `range` does.
    pub fn bounds(&self) -> Option<&[Expression]> {
        matches!(self.range.builtin()?, "range" | "parallel" | "unroll" | "pipeline").then_some(&self.range.arguments)
    }

    /// How often the body runs, if that is a constant.
    pub fn trips(&self) -> Option<u64> {
        Loop::trips_within(&self.bounds()?.iter().map(Expression::constant).collect::<Option<Vec<_>>>()?)
    }

    /// For the arguments of a `range`.
    pub fn trips_within(bounds: &[i64]) -> Option<u64> {
        let bounds = Vec::from_iter(bounds.iter().copied().map(i128::from));
        let (span, step) = match bounds[..] {
            [stop] => (stop, 1),
            [start, stop] => (stop - start, 1),
            [start, stop, step] if step != 0 => ((stop - start) * step.signum(), step.abs()),
            _ => return None,
        };
        u64::try_from((span.max(0) + step - 1) / step).ok()
    }
}

impl Statement {
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StatementKind::For(looped) => vec![&looped.body],
            StatementKind::While { body, .. } | StatementKind::With { body, .. } => vec![body],
            StatementKind::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    pub fn targets(&self) -> &[Target] {
        match &self.kind {
            StatementKind::Assign { targets, .. } | StatementKind::Yield { targets, .. } => targets,
            _ => &[],
        }
    }

    /// Those of its own line, without its blocks'.
    pub fn expressions(&self) -> Vec<&Expression> {
        match &self.kind {
            StatementKind::Assign { value, .. } | StatementKind::Evaluate(value) => vec![value],
            StatementKind::While { condition, .. } | StatementKind::If { condition, .. } => vec![condition],
            StatementKind::Yield { values, .. } | StatementKind::Return(values) => values.iter().collect(),
            StatementKind::For(looped) => {
                looped.range.arguments.iter().chain(looped.carries.iter().map(|it| &it.initial)).collect()
            }
            StatementKind::With { scope, .. } => scope.arguments.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Every call in its expressions, however deep.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let mut waiting = self.expressions();
        let parts = std::iter::from_fn(move || waiting.pop().inspect(|next| waiting.extend(next.parts())));
        parts.filter_map(Expression::as_call)
    }

    /// The call that it makes or assigns.
    pub fn call(&self) -> Option<&Call> {
        match &self.kind {
            StatementKind::Assign { value, .. } | StatementKind::Evaluate(value) => value.as_call(),
            _ => None,
        }
    }
}

impl Function {
    pub fn new(name: &str, kind: FunctionKind, parameters: Vec<Parameter>, body: Block) -> Function {
        let (options, lines) = Default::default();
        Function { name: name.into(), kind, options, takes_self: true, parameters, returns: None, body, lines }
    }

    /// The extents that its parameters' types name, and that a call binds.
    pub fn symbols(&self) -> Vec<&str> {
        let stated = self.parameters.iter().filter_map(|it| it.annotation.as_ref()?.as_shaped());
        let extents = stated.flat_map(|it| {
            it.shape.iter().chain(it.viewed("valid_shape").and_then(Expression::as_items).unwrap_or_default())
        });
        extents
            .filter_map(Expression::as_name)
            .filter(|name| self.parameters.iter().all(|it| it.name != *name))
            .collect()
    }

    fn has(&self, wanted: &[Meaning]) -> bool {
        self.statements().flat_map(Statement::calls).filter_map(Call::meaning).any(|it| wanted.contains(&it))
    }

    pub fn uses_queues(&self) -> bool {
        self.has(&[Meaning::Push, Meaning::Pop])
    }

    /// How many vector lanes each run it. Until the compiler has divided the work, one does all of it.
    pub fn lanes(&self) -> usize {
        let has_regions = self
            .statements()
            .any(|it| matches!(&it.kind, StatementKind::For(it) if it.range.builtin() == Some("split_aiv")));
        let is_dual = self.attribute("dual_aiv_dispatch").is_some_and(|it| it.constant() == Some(1));
        let is_split = self.attribute("split").is_some() || self.attribute("split_aiv").is_some();
        let is_divided = self.has(&[Meaning::Shard, Meaning::Join])
            || self.has(&[Meaning::Lane]) && (is_split || self.uses_queues());
        let has_two =
            matches!(self.kind, FunctionKind::Aiv | FunctionKind::InCore) && !has_regions && (is_dual || is_divided);
        if has_two { 2 } else { 1 }
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        statements_in(&self.body)
    }

    /// From `pl.func_attr`, or in old compilers from the decorator.
    pub fn attribute(&self, name: &str) -> Option<&Expression> {
        let stated = self.body.iter().map_while(|it| it.call().filter(|it| it.builtin() == Some("func_attr")));
        stated.flat_map(|it| &it.arguments).chain(crate::keyword(&self.options, "attrs")).find_map(|it| it.entry(name))
    }

    /// The functions that it calls or submits.
    pub fn callees(&self) -> Vec<&str> {
        self.statements().flat_map(Statement::calls).filter_map(Call::function).collect()
    }
}

/// Every statement, in the order of the text.
pub fn statements_in(block: &[Statement]) -> impl Iterator<Item = &Statement> {
    let mut waiting: Vec<&Statement> = block.iter().rev().collect();
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(next.blocks().into_iter().flatten().rev());
        Some(next)
    })
}

impl Program {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    /// Drops the functions that the entry does not call, however indirectly.
    pub fn keep_reached_from(&mut self, entry: &str) {
        let (mut reached, mut waiting) = (Vec::new(), vec![entry]);
        while let Some(name) = waiting.pop() {
            if !reached.iter().any(|it| it == name) {
                waiting.extend(self.function(name).into_iter().flat_map(Function::callees));
                reached.push(name.to_owned());
            }
        }
        self.functions.retain(|it| reached.contains(&it.name));
    }

    /// Whether all of a function was understood.
    pub fn is_whole(&self, function: &Function) -> bool {
        !self.problems.iter().any(|problem| function.lines.contains(problem.line))
    }
}
