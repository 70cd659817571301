//! What each operation must say of itself.

use std::cell::RefCell;

use tilescope_model::{Code, Platform};

use super::evaluation::{Evaluation, Value};
use super::fields::{Argument, CallSite};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Type, format_shape};

pub trait TypeTable {
    fn type_of(&self, value: ValueId) -> &Type;
}

/// The `operation!` macro derives this.
pub trait Fields {
    /// The fields that a call would give, by name.
    fn arguments(&self) -> Vec<(&'static str, Argument)>;
    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr));
    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr));
    /// The operands that are not scalars.
    fn arrays(&self, types: &dyn TypeTable) -> Vec<ValueId>;
}

pub(super) type Inferred = Result<Vec<Type>, Diagnostic>;
pub(super) type Evaluated = Result<Value, Fault>;

#[allow(unused_variables)]
pub trait Operation: Fields {
    /// The types of its results. The checker, the interpreter and the C emitter all ask this, each with what it knows.
    fn infer(&self, typing: &Typing) -> Inferred;

    /// Unless it says otherwise, it reads all of each operand and gives a new value.
    fn effects(&self, types: &dyn TypeTable) -> Effects {
        Effects::reading(self.arrays(types))
    }

    /// One that must wait for another core faults with `Cause::Deadlock` before it changes anything, and is tried again.
    fn evaluate(&self, run: &mut Evaluation) -> Evaluated;

    /// The primitive that a gather or a scatter is lowered to.
    fn indexed_copy(&self, typing: &Typing) -> Option<Result<super::indexed::IndexedCopy, Diagnostic>> {
        None
    }

    fn result_count(&self) -> usize {
        1
    }

    /// Makes it say what PyPTO generates code for, where that depends on more than the call. It returns a warning if
    /// that is not what the call suggests.
    fn canonicalize(&mut self, site: &CallSite) -> Option<Diagnostic> {
        None
    }
}

/// What [`Operation::infer`] may ask.
pub struct Typing<'a> {
    pub table: &'a dyn TypeTable,
    pub platform: Platform,
    arrays: &'a dyn Fn(ValueId) -> Option<ArrayType>,
    scalars: &'a dyn Fn(&Expr) -> Expr,
    hazards: RefCell<Vec<Diagnostic>>,
}

impl<'a> Typing<'a> {
    /// `arrays` and `scalars` give what is known of an operand.
    pub fn new(
        table: &'a dyn TypeTable,
        platform: Platform,
        arrays: &'a dyn Fn(ValueId) -> Option<ArrayType>,
        scalars: &'a dyn Fn(&Expr) -> Expr,
    ) -> Typing<'a> {
        Typing { table, platform, arrays, scalars, hazards: RefCell::default() }
    }

    pub fn take_hazards(&self) -> Vec<Diagnostic> {
        self.hazards.take()
    }

    pub(super) fn array(&self, value: ValueId) -> Result<ArrayType, Diagnostic> {
        let other = || wrong_type(format!("A tensor or a tile is needed, and this is {}.", self.table.type_of(value)));
        (self.arrays)(value).ok_or_else(other)
    }

    /// It must have two axes.
    pub(super) fn matrix(&self, value: ValueId) -> Result<ArrayType, Diagnostic> {
        let array = self.array(value)?;
        if array.rank() != 2 {
            return Err(wrong_shape(format!(
                "This needs two axes, and its operand is {}.",
                format_shape(&array.shape())
            )));
        }
        Ok(array)
    }

    /// `None` if the operand is a scalar.
    pub(super) fn array_operand(&self, operand: &Expr) -> Option<ArrayType> {
        (self.arrays)(operand.as_value()?)
    }

    pub(super) fn scalar(&self, operand: &Expr) -> Expr {
        (self.scalars)(operand)
    }

    pub(super) fn scalar_type(&self, operand: &Expr) -> Type {
        operand.ty(&|value| self.table.type_of(value))
    }

    pub(super) fn scalars(&self, operands: &[Expr]) -> Vec<Expr> {
        operands.iter().map(self.scalars).collect()
    }

    /// What is negative counts as nothing.
    pub(super) fn extents(&self, operands: &[Expr]) -> Vec<Expr> {
        operands.iter().map(|operand| self.scalar(operand).max(0)).collect()
    }

    /// PyPTO accepts the operation, but the device's result is undefined or is not what the call suggests.
    pub(super) fn hazard(&self, message: String, remedy: &str) {
        self.hazards.borrow_mut().push(Diagnostic::new(Code::UndefinedResult, message).remedy(remedy));
    }
}

pub(super) fn one(result: impl Into<Type>) -> Inferred {
    Ok(vec![result.into()])
}

pub(super) fn wrong_shape(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::ShapeMismatch, message)
}

pub(super) fn wrong_type(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::TypeMismatch, message)
}

pub(super) fn require_rank(what: &str, given: &[Expr], of: &ArrayType) -> Result<(), Diagnostic> {
    if given.len() == of.rank() {
        return Ok(());
    }
    let (level, shape) = (of.level.as_str(), format_shape(&of.shape()));
    Err(wrong_shape(format!("The {what} has {} axes, and the {level} has {}: it is {shape}.", given.len(), of.rank())))
}

pub(super) fn require_integers(array: &ArrayType) -> Result<(), Diagnostic> {
    if array.data_type.is_float() {
        return Err(wrong_type(format!("This needs integers, and its operand is {}.", array.data_type.as_str())));
    }
    Ok(())
}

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
