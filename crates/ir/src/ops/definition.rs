//! What each operation must say of itself.

use super::effects::Effects;
use super::evaluation::{Evaluated, Evaluation};
use super::fields::{Argument, CallSite};
use super::indexed::IndexedCopy;
use super::typing::{Inferred, TypeTable, Typing, require_integers, wrong_type};
use crate::diagnostic::Diagnostic;
use crate::scalar::{Expr, ValueId};
use crate::types::ArrayType;

/// The `operation!` macro derives this.
pub trait Fields {
    /// The fields that a call would give, by name.
    fn arguments(&self) -> Vec<(&'static str, Argument)>;
    fn for_each_operand(&self, visit: &mut dyn FnMut(&Expr));
    fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr));
    /// The operands that are not scalars.
    fn arrays(&self, types: &dyn TypeTable) -> Vec<ValueId>;
}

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
    fn indexed_copy(&self, typing: &Typing) -> Option<Result<IndexedCopy, Diagnostic>> {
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

/// An operation that is an [`IndexedCopy`].
pub(super) trait Indexed {
    /// The type of its result, and how that is filled.
    fn plan(&self, typing: &Typing) -> Result<(ArrayType, IndexedCopy), Diagnostic>;

    fn effects(&self, arrays: Vec<ValueId>) -> Effects {
        Effects::reading(arrays)
    }
}

impl<Copy: Indexed + Fields> Operation for Copy {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (result, copy) = self.plan(typing)?;
        if result.data_type.bits() < 8 || result.rank() > IndexedCopy::MAX_AXES as usize {
            return Err(wrong_type("Elements of 4 bits cannot be gathered or scattered."));
        }
        for lookup in &copy.lookups {
            require_integers(&typing.array(lookup.array)?)?;
        }
        Ok(vec![result.into()])
    }

    fn effects(&self, types: &dyn TypeTable) -> Effects {
        Indexed::effects(self, self.arrays(types))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let copy = run.with_typing(|typing| self.plan(typing))?.1;
        copy.evaluate(run)
    }

    fn indexed_copy(&self, typing: &Typing) -> Option<Result<IndexedCopy, Diagnostic>> {
        Some(self.plan(typing).map(|(_, copy)| copy))
    }
}
