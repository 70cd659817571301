//! What an operation reads and writes, and whose bytes its result lies in.

use crate::scalar::{Expr, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessMode {
    Read,
    Write,
    /// It adds atomically.
    Add,
    /// It is room to work in: it is overwritten, and its content does not matter.
    Scratch,
}

/// A part of a tensor or a tile.
#[derive(Clone, Debug)]
pub struct Window {
    pub offset: Vec<Expr>,
    pub shape: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub value: ValueId,
    pub mode: AccessMode,
    /// `None` if it may be any part.
    pub window: Option<Window>,
    /// Whether the operand stays a tensor in global memory where the others are tiles.
    pub is_global: bool,
}

impl Access {
    pub fn changes(&self) -> bool {
        matches!(self.mode, AccessMode::Write | AccessMode::Add)
    }
}

/// Whose bytes a result lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aliasing {
    #[default]
    Own,
    /// Its own, and their content is undefined.
    Uninitialised,
    /// All the bytes of this operand, seen in another way.
    View(ValueId),
    /// Some of the bytes of this operand.
    Window(ValueId),
    /// This operand, which the operation changes.
    InPlace(ValueId),
    /// A changed copy of this operand. A memory plan gives the two one buffer.
    Tied(ValueId),
    /// A queue's ring.
    Ring,
}

impl Aliasing {
    /// The operand that it shares bytes with.
    pub fn shared(self) -> Option<ValueId> {
        match self {
            Aliasing::View(operand) | Aliasing::Window(operand) | Aliasing::InPlace(operand) => Some(operand),
            _ => None,
        }
    }

    /// The operand that it only looks at.
    pub fn viewed(self) -> Option<ValueId> {
        match self {
            Aliasing::View(operand) | Aliasing::Window(operand) => Some(operand),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub accesses: Vec<Access>,
    pub result: Aliasing,
    /// For [`Aliasing::Window`], the part that is seen. For [`Aliasing::Tied`], the part that is replaced.
    pub window: Option<Window>,
    /// Whether another core or rank can tell that it ran, so that it must stay though nothing uses its result.
    pub is_observable: bool,
}

impl Effects {
    pub(super) fn reading(operands: impl IntoIterator<Item = ValueId>) -> Effects {
        operands.into_iter().fold(Effects::default(), |effects, operand| effects.and(AccessMode::Read, operand, None))
    }

    pub(super) fn and(mut self, mode: AccessMode, value: ValueId, window: Option<Window>) -> Effects {
        self.accesses.push(Access { value, mode, window, is_global: false });
        self
    }

    pub(super) fn and_global(mut self, mode: AccessMode, value: ValueId, window: Option<Window>) -> Effects {
        self.accesses.push(Access { value, mode, window, is_global: true });
        self
    }

    pub(super) fn and_scratch(self, scratch: Option<ValueId>) -> Effects {
        scratch.into_iter().fold(self, |effects, value| effects.and(AccessMode::Scratch, value, None))
    }

    pub(super) fn giving(self, result: Aliasing) -> Effects {
        Effects { result, ..self }
    }

    pub(super) fn observable(self) -> Effects {
        Effects { is_observable: true, ..self }
    }

    /// Makes a tied result a change of its operand.
    pub fn change_in_place(&mut self, operand: ValueId) {
        let window = self.window.take();
        // A copy reads all of the operand, and a change of a part reads none.
        let copied = self.accesses.iter().position(|access| access.value == operand).filter(|_| window.is_some());
        if let Some(position) = copied {
            self.accesses.remove(position);
        }
        self.accesses.push(Access { value: operand, mode: AccessMode::Write, window, is_global: false });
        self.result = Aliasing::InPlace(operand);
    }

    /// The operands whose elements it changes.
    pub fn written(&self) -> impl Iterator<Item = ValueId> {
        self.accesses.iter().filter(|access| access.changes()).map(|access| access.value)
    }

    /// The operands whose content matters.
    pub fn read(&self) -> impl Iterator<Item = ValueId> {
        let reads = |access: &&Access| matches!(access.mode, AccessMode::Read | AccessMode::Add);
        self.accesses.iter().filter(reads).map(|access| access.value)
    }

    pub fn scratch(&self) -> impl Iterator<Item = ValueId> {
        self.accesses.iter().filter(|access| access.mode == AccessMode::Scratch).map(|access| access.value)
    }

    /// Whether it matters even if nothing uses its result.
    pub fn has_side_effect(&self) -> bool {
        self.is_observable || self.written().next().is_some()
    }
}
