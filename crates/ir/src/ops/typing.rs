//! What an operation may ask as it infers its results' types, and how it says that its operands are wrong.

use std::cell::RefCell;

use tilescope_model::{Code, Platform};

use crate::diagnostic::Diagnostic;
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Type, format_shape};

pub(super) type Inferred = Result<Vec<Type>, Diagnostic>;

pub trait TypeTable {
    fn type_of(&self, value: ValueId) -> &Type;
}

/// What is known of an operation's operands.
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
