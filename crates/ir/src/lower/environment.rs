//! What lowering needs to know of the file around a function.

use std::sync::Arc;

use tilescope_model::Platform;
use tilescope_syntax::{DataType, Expression, Function, FunctionKind, Keyword, keyword};

use crate::types::ArrayType;

pub type DefinitionId = usize;

/// Whose rules a function's text follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The compiler printed it. Its annotations are the truth, and it breaks none of the front end's rules.
    Printed,
    /// The `@pl.jit` family.
    Jit,
    /// `@pl.function`.
    Function,
}

#[derive(Clone)]
pub struct Definition<'a> {
    pub syntax: &'a Function,
    /// Without `pl.`: `jit`, `jit.incore`, `function`. A snapshot's functions have none.
    pub decorator: &'a str,
    pub defaults: &'a [Keyword],
    pub file: Option<Arc<str>>,
    /// Why a part of its text cannot be read.
    pub problem: Option<String>,
}

impl Definition<'_> {
    pub fn dialect(&self) -> Dialect {
        match self.decorator {
            "" => Dialect::Printed,
            decorator if decorator.starts_with("jit") => Dialect::Jit,
            _ => Dialect::Function,
        }
    }

    pub fn kind(&self) -> FunctionKind {
        match self.decorator {
            "jit" => FunctionKind::Orchestration,
            "jit.incore" | "jit.extern" => FunctionKind::InCore,
            "jit.inline" | "inline" => FunctionKind::Inline,
            _ => self.syntax.kind,
        }
    }

    fn option(&self, name: &str) -> Option<&str> {
        keyword(&self.syntax.options, name)?.as_member()
    }

    pub(super) fn is_on_host(&self) -> bool {
        self.decorator == "jit.host" || self.option("level") == Some("HOST")
    }

    /// The language that its body is in, if that is not PyPTO's.
    pub fn foreign_language(&self) -> Option<&'static str> {
        if self.decorator == "jit.extern" || keyword(&self.syntax.options, "external_source").is_some() {
            return Some("C++");
        }
        (self.is_on_host() && self.option("role") == Some("SubWorker")).then_some("Python")
    }
}

/// What an expression with no local name in it stands for.
#[derive(Clone, Debug)]
pub enum Global {
    /// A literal, or a list of them. A name in it is that of a `pl.dynamic`.
    Constant(Expression),
    Function(DefinitionId),
    /// Only running the file would tell. It holds the first name whose value could not be worked out.
    Unknown(String),
    Missing,
}

#[allow(unused_variables)]
pub trait Environment {
    fn definition(&self, id: DefinitionId) -> Definition<'_>;

    /// As the function `from` sees it.
    fn lookup(&self, from: DefinitionId, expression: &Expression) -> Global;

    fn platform(&self) -> Platform;

    /// The names that a misspelt one may have been meant for.
    fn names(&self, from: DefinitionId) -> Vec<String> {
        Vec::new()
    }

    /// The type that the user gave for an entry's parameter whose annotation does not say.
    fn given_type(&self, parameter: &str) -> Option<ArrayType> {
        None
    }

    /// The shape of the argument that an entry is called with, and its elements' type if the user said.
    fn argument(&self, entry: DefinitionId, parameter: &str) -> Option<(&[usize], Option<DataType>)> {
        None
    }

    /// How many chips the host has, if the user said.
    fn world_size(&self) -> Option<i64> {
        None
    }
}
