//! A program is a list of functions. The body of each is a block of instructions.

mod block;
mod function;
mod instruction;

use std::sync::Arc;

use tilescope_model::SourcePlace;
use tilescope_syntax::Lines;

pub use block::{Block, Exit};
pub use function::{Attributes, Function, Parameter, Placement, RuntimeScope, ValueInfo};
pub use instruction::{Call, If, Instruction, Kind, Loop, LoopKind, Range, RangeStyle, Scope, ScopeKind, Task};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub name: String,
    /// Each comes after those that it calls.
    pub functions: Vec<Function>,
}

impl Program {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    /// Drops each function that the named one does not call, however indirectly.
    pub fn keep_reached_from(&mut self, name: &str) {
        let reached = self.function(name).map_or(Vec::new(), |function| self.with_callees(function));
        let reached = Vec::from_iter(reached.into_iter().map(|function| function.name.clone()));
        self.functions.retain(|function| reached.contains(&function.name));
    }

    /// A function, and all that it calls, however indirectly.
    pub fn with_callees<'p>(&'p self, function: &'p Function) -> Vec<&'p Function> {
        let mut reached = vec![function];
        let mut next = 0;
        while let Some(caller) = reached.get(next) {
            for callee in caller.callees().filter_map(|name| self.function(name)) {
                if !reached.iter().any(|known| known.name == callee.name) {
                    reached.push(callee);
                }
            }
            next += 1;
        }
        reached
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    /// In the text that it was parsed from, with its blocks.
    pub lines: Lines,
    /// The user's file. A snapshot does not say.
    pub file: Option<Arc<str>>,
}

impl Span {
    pub fn source(&self) -> Option<SourcePlace> {
        Some(SourcePlace { file: self.file.clone()?, line: self.lines.first })
    }
}
