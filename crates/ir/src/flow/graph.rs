//! The graph of steps.

use tilescope_syntax::Lines;

use crate::program::{Function, Instruction, Loop};
use crate::scalar::{Expr, ValueId};
use crate::types::ArrayType;

/// A position among a function's tiles.
pub type TileId = usize;
pub type StepId = usize;

#[derive(Debug)]
pub struct Flow<'a> {
    pub function: &'a Function,
    pub tiles: Vec<Tile<'a>>,
    /// In the order of the text.
    pub steps: Vec<Step<'a>>,
    pub definitions: Vec<Definition<'a>>,
    /// The steps as the text nests them.
    pub body: Vec<Node<'a>>,
    pub(super) roots: Vec<TileId>,
    /// By [`ValueId`].
    pub(super) tile_ids: Vec<Option<TileId>>,
}

#[derive(Debug)]
pub enum Node<'a> {
    Step(StepId),
    Return(StepId),
    Break,
    Continue,
    If {
        test: StepId,
        condition: &'a Expr,
        arms: [Vec<Node<'a>>; 2],
    },
    Loop {
        /// Passes the initial values on to the carries.
        entry: StepId,
        header: &'a Loop,
        body: Vec<Node<'a>>,
        /// Passes the carries on to the results.
        exit: StepId,
    },
}

/// A value that lies in a core's memory. Old compilers left such values as tensors, each with a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Tile<'a> {
    pub value: ValueId,
    pub name: &'a str,
    /// Its own type, or else that of the tile that it stands for.
    pub ty: &'a ArrayType,
    pub storage: Storage,
    /// The definition that gave it that type.
    pub definition: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Own,
    SameAs(TileId),
    /// A part of that tile.
    Within(TileId),
    /// A queue's ring, whatever its type says.
    Ring,
}

/// A place where a tile gets a type of its own. Both arms of an `if` define their results.
#[derive(Debug)]
pub struct Definition<'a> {
    pub tile: TileId,
    pub ty: &'a ArrayType,
    pub step: StepId,
}

#[derive(Debug, Default)]
pub struct Step<'a> {
    pub lines: Lines,
    pub instruction: Option<&'a Instruction>,
    pub reads: Vec<TileId>,
    /// The tiles whose bytes it overwrites.
    pub writes: Vec<TileId>,
    pub defines: Vec<TileId>,
    /// New tiles with the old ones that they stand for, all at once.
    pub passes_on: Vec<(TileId, TileId)>,
    /// Operands that it is meant to change, or might be.
    pub updates: Vec<TileId>,
    /// Every tile that its text names.
    pub mentions: Vec<TileId>,
    pub next: Vec<StepId>,
}

impl Step<'_> {
    pub fn binds(&self, tile: TileId) -> bool {
        self.defines.contains(&tile) || self.passes_on.iter().any(|&(new, _)| new == tile)
    }
}

impl Flow<'_> {
    /// The tile whose bytes this one shares.
    pub fn root(&self, tile: TileId) -> TileId {
        self.roots[tile]
    }

    pub fn tile_of(&self, value: ValueId) -> Option<TileId> {
        self.tile_ids[value.index()]
    }
}
