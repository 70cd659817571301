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
    /// Those of a heading, which ends before what is inside it begins.
    pub fn before(self, inside: Lines) -> Lines {
        Lines { first: self.first, last: inside.first.saturating_sub(1).max(self.first) }
    }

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
    /// Whether it was printed as Buffer IR, whose buffers share data through their addresses.
    pub has_buffer_ir: bool,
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

    /// The names that its own line reads, with those in options and annotations.
    pub fn names_read(&self) -> Vec<&str> {
        let header = match &self.kind {
            StatementKind::With { scope, .. } => Some(scope),
            StatementKind::For(looped) => Some(&looped.range),
            _ => self.targets().first().and_then(|target| target.annotation.as_ref()?.as_shaped()?.view.as_ref()),
        };
        let options = header.into_iter().flat_map(|call| &call.keywords).map(|(_, value)| value);
        let mut names = Vec::new();
        self.expressions().into_iter().chain(options).for_each(|expression| expression.add_names_to(&mut names));
        names
    }

    /// The names that its own line binds.
    pub fn names_bound(&self) -> Vec<&str> {
        match &self.kind {
            StatementKind::For(looped) => looped
                .counter
                .iter()
                .chain(looped.carries.iter().map(|carry| &carry.name))
                .map(String::as_str)
                .collect(),
            StatementKind::With { task, .. } => task.iter().map(String::as_str).collect(),
            _ => self.targets().iter().map(|target| target.name.as_str()).collect(),
        }
    }

    /// Its own lines, without those of its blocks.
    pub fn heading_lines(&self) -> Lines {
        let Some(inside) = self.blocks().first().and_then(|block| block.first()) else { return self.lines };
        self.lines.before(inside.lines)
    }

    /// Whether it is a `break` or a `continue`.
    pub fn is_jump(&self) -> bool {
        matches!(self.kind, StatementKind::Break | StatementKind::Continue)
    }

    /// Every call in its expressions, however deep.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let mut waiting = self.expressions();
        let parts =
            std::iter::from_fn(move || waiting.pop().inspect(|next| next.for_each_part(|part| waiting.push(part))));
        parts.filter_map(Expression::as_call)
    }

    /// The call that it makes or assigns.
    pub fn call(&self) -> Option<&Call> {
        match &self.kind {
            StatementKind::Assign { value, .. } | StatementKind::Evaluate(value) => value.as_call(),
            _ => None,
        }
    }

    /// The name of the operation that it calls, without the namespace.
    pub fn operation_name(&self) -> Option<&str> {
        self.call()?.builtin()?.rsplit('.').next()
    }
}

impl Function {
    /// Those of its decorator and its signature.
    pub fn heading_lines(&self) -> Lines {
        self.body.first().map_or(self.lines, |inside| self.lines.before(inside.lines))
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

    /// Whether all of a function was understood.
    pub fn is_whole(&self, function: &Function) -> bool {
        !self.problems.iter().any(|problem| function.lines.contains(problem.line))
    }
}
