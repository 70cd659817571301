use tilescope_model::SourcePlace;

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
    /// How often the body runs, if that is a constant.
    pub fn trips(&self) -> Option<u64> {
        if !matches!(self.range.builtin()?, "range" | "parallel" | "unroll" | "pipeline") {
            return None;
        }
        let bounds: Vec<i128> =
            self.range.arguments.iter().map(|it| it.constant().map(i128::from)).collect::<Option<_>>()?;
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

    /// The call that it makes or assigns.
    pub fn call(&self) -> Option<&Call> {
        match &self.kind {
            StatementKind::Assign { value, .. } | StatementKind::Evaluate(value) => value.as_call(),
            _ => None,
        }
    }
}

impl Function {
    /// Every statement, in the order of the text.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        let mut waiting: Vec<&Statement> = self.body.iter().rev().collect();
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(next.blocks().into_iter().flatten().rev());
            Some(next)
        })
    }
}

impl Program {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    /// Whether all of a function was understood.
    pub fn is_whole(&self, function: &Function) -> bool {
        !self.problems.iter().any(|problem| function.lines.contains(problem.line))
    }
}
