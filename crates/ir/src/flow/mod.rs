//! How tiles flow through a function: a graph of steps, and which values each step leaves to be read later.
//!
//! Passing a value on, as `x = y`, a view, a carry or a yield does, moves no data and is not a read.

mod build;
mod liveness;

use crate::{Expression, Function, Lines, Loop, Shaped, Statement};
pub use liveness::{Change, Liveness, Point, Sweep};

pub type ValueId = usize;
pub type StepId = usize;

#[derive(Debug, Default)]
pub struct Flow<'a> {
    pub values: Vec<Value<'a>>,
    /// In the order of the text.
    pub steps: Vec<Step<'a>>,
    pub definitions: Vec<Definition<'a>>,
    /// The steps as the text nests them.
    pub body: Vec<Node<'a>>,
    roots: Vec<ValueId>,
}

#[derive(Debug)]
pub enum Node<'a> {
    Step(StepId),
    Return(StepId),
    Break,
    Continue,
    If {
        test: StepId,
        condition: &'a Expression,
        arms: [Vec<Node<'a>>; 2],
    },
    Loop {
        /// Passes the initial values on to the carries.
        entry: StepId,
        /// A `while` has none.
        header: Option<&'a Loop>,
        body: Vec<Node<'a>>,
        /// Passes the carries on to the results.
        exit: StepId,
    },
}

/// A tile under one name.
#[derive(Debug)]
pub struct Value<'a> {
    pub name: &'a str,
    /// Its own annotation, or else that of the value that it stands for.
    pub tile: &'a Shaped,
    pub storage: Storage,
    /// The definition that gave it that type.
    pub definition: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Own,
    SameAs(ValueId),
    /// A part of that value.
    Within(ValueId),
    /// A queue's ring, whatever its annotation says.
    Ring,
}

/// A place where a tile is annotated. Both branches of an `if` define their results.
#[derive(Debug)]
pub struct Definition<'a> {
    pub value: ValueId,
    pub tile: &'a Shaped,
    pub step: StepId,
}

#[derive(Debug, Default)]
pub struct Step<'a> {
    pub lines: Lines,
    pub statement: Option<&'a Statement>,
    pub reads: Vec<ValueId>,
    /// The values whose bytes it overwrites.
    pub writes: Vec<ValueId>,
    pub defines: Vec<ValueId>,
    /// New values with the old ones that they stand for, all at once.
    pub passes_on: Vec<(ValueId, ValueId)>,
    /// Operands that it is meant to change, or might be.
    pub updates: Vec<ValueId>,
    /// Every value that its text names.
    pub mentions: Vec<ValueId>,
    pub next: Vec<StepId>,
}

impl Step<'_> {
    pub fn binds(&self, value: ValueId) -> bool {
        self.defines.contains(&value) || self.passes_on.iter().any(|&(new, _)| new == value)
    }
}

impl<'a> Flow<'a> {
    pub fn of(function: &'a Function) -> Flow<'a> {
        build::flow(function)
    }

    /// The value whose bytes this one shares.
    pub fn root(&self, value: ValueId) -> ValueId {
        self.roots[value]
    }
}
