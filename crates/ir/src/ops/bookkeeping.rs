//! What changes no value here: declarations of buffers, hints, and the ordering of pipes and tasks. Also the
//! operation that stands for whatever has no known meaning.

use tilescope_model::Space;
use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::Effects;
use super::evaluation::{Evaluated, Evaluation, Value};
use super::signature::*;
use super::typing::*;
use crate::diagnostic::{Cause, Fault};
use crate::scalar::{Expr, ValueId};
use crate::types::Type;

pub(super) const SET_UP: Namespaces = &["", "system"];

operation! {
    pub struct Allocate { memory_space: Option<Space>, size: Option<Expr> }
    signatures [
        signature(IN_BOTH, "alloc(memory_space, size, pinned=)", "Declares a buffer"),
        signature(IN_BOTH, "alloc(...)", "The same, in old compilers"),
    ]
}

impl Operation for Allocate {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Handle)
    }

    fn evaluate(&self, _: &mut Evaluation) -> Evaluated {
        Ok(Value::NOTHING)
    }
}

operation! {
    pub struct ReserveBuffer { name: Option<String>, size: i64, base: Option<i64> }
    signatures [
        signature(SET_UP, "reserve_buffer(name=, size, base=)", "Reserves a queue's ring"),
        signature(SET_UP, "reserve_buffer(name=, size, ...)", "The same, where the compiler chooses its address"),
    ]
}

impl Operation for ReserveBuffer {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Scalar(DataType::Int32))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().observable()
    }

    fn evaluate(&self, _: &mut Evaluation) -> Evaluated {
        Ok(Value::NOTHING)
    }
}

operation! {
    /// Its variant is the type of its result. Nothing here waits for a pipe or a task, so its operands do not matter.
    pub struct Hint(result: DataType) {}
    signatures {
        use DataType::{Bool, Int32, TaskId};
        [
            variant(IN_SYSTEM, "fence(...)", Int32, "Waits for writes"),
            variant(IN_SYSTEM, "cacheinvalid(...)", Int32, "Drops cache lines"),
            variant(IN_SYSTEM, "sync_src(...)", Int32, "Orders a core's pipes"),
            variant(IN_SYSTEM, "sync_dst(...)", Int32, "The same"),
            variant(IN_SYSTEM, "set_flag(...)", Int32, "The same"),
            variant(IN_SYSTEM, "wait_flag(...)", Int32, "The same"),
            variant(IN_SYSTEM, "bar_v(...)", Int32, "The same"),
            variant(IN_SYSTEM, "bar_m(...)", Int32, "The same"),
            variant(IN_SYSTEM, "bar_all(...)", Int32, "The same"),
            variant(IN_SYSTEM, "set_ffts(...)", Int32, "Gives events room to work in"),
            variant(SET_UP, "import_peer_buffer(...)", Int32, "Names the other side's ring"),
            variant(IN_SYSTEM, "task_invalid(...)", TaskId, "The id of no task"),
            variant(IN_SYSTEM, "task_dummy(...)", TaskId, "A task that only waits"),
            variant(
                IN_SYSTEM,
                "task_is_valid(...)",
                Bool,
                "Whether an id is that of a task, which only guards a dependency",
            ),
            variant(ON_TENSORS, "dump_tag(...)", Int32, "Marks a tensor for dumping"),
            variant(&["prefetch"], "make_context(...)", Int32, "Fills the cache ahead of time"),
            variant(&["prefetch"], "async_prefetch(...)", Int32, "The same"),
            variant(&["prefetch"], "session(...)", Int32, "The same"),
            variant(&["prefetch"], "wait(...)", Bool, "The same"),
        ]
    }
}

impl Operation for Hint {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Scalar(self.result))
    }

    fn evaluate(&self, _: &mut Evaluation) -> Evaluated {
        Ok(self.value().into())
    }
}

impl Hint {
    /// Every wait has ended at once, and every id is 0.
    pub fn value(&self) -> i64 {
        i64::from(self.result == DataType::Bool)
    }
}

operation! {
    /// A call with no known meaning. It may read and change each operand, and it cannot be run.
    pub struct Opaque {
        name: String,
        /// Why it has none. Without a reason, it depends on a value that is not known.
        reason: Option<String>,
        operands: Vec<ValueId>,
    }
    signatures []
}

impl Operation for Opaque {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Unknown)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading(self.operands.iter().copied()).observable()
    }

    fn evaluate(&self, _: &mut Evaluation) -> Evaluated {
        Err(self.fault())
    }
}

impl Opaque {
    pub fn fault(&self) -> Fault {
        self.reason.as_ref().map_or_else(Fault::unknown, |reason| Fault::new(Cause::Unsupported, reason))
    }
}
