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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HintKind {
    Command,
    Question,
    NoTask,
    /// It takes a slot in its ring, as any task does.
    DummyTask,
}

operation! {
    /// Nothing here waits for a pipe or a task, so its operands do not matter.
    pub struct Hint(kind: HintKind) {}
    signatures {
        use HintKind::*;
        [
            variant(IN_SYSTEM, "fence(...)", Command, "Waits for writes"),
            variant(IN_SYSTEM, "cacheinvalid(...)", Command, "Drops cache lines"),
            variant(IN_SYSTEM, "sync_src(...)", Command, "Orders a core's pipes"),
            variant(IN_SYSTEM, "sync_dst(...)", Command, "The same"),
            variant(IN_SYSTEM, "set_flag(...)", Command, "The same"),
            variant(IN_SYSTEM, "wait_flag(...)", Command, "The same"),
            variant(IN_SYSTEM, "bar_v(...)", Command, "The same"),
            variant(IN_SYSTEM, "bar_m(...)", Command, "The same"),
            variant(IN_SYSTEM, "bar_all(...)", Command, "The same"),
            variant(IN_SYSTEM, "set_ffts(...)", Command, "Gives events room to work in"),
            variant(SET_UP, "import_peer_buffer(...)", Command, "Names the other side's ring"),
            variant(IN_SYSTEM, "task_invalid(...)", NoTask, "The id of no task"),
            variant(IN_SYSTEM, "task_dummy(...)", DummyTask, "A task that only waits"),
            variant(
                IN_SYSTEM,
                "task_is_valid(...)",
                Question,
                "Whether an id is that of a task, which only guards a dependency",
            ),
            variant(ON_TENSORS, "dump_tag(...)", Command, "Marks a tensor for dumping"),
            variant(&["prefetch"], "make_context(...)", Command, "Fills the cache ahead of time"),
            variant(&["prefetch"], "async_prefetch(...)", Command, "The same"),
            variant(&["prefetch"], "session(...)", Command, "The same"),
            variant(&["prefetch"], "wait(...)", Question, "The same"),
        ]
    }
}

impl Operation for Hint {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Scalar(self.result()))
    }

    fn evaluate(&self, _: &mut Evaluation) -> Evaluated {
        Ok(self.value().into())
    }
}

impl Hint {
    pub fn result(&self) -> DataType {
        match self.kind {
            HintKind::Command => DataType::Int32,
            HintKind::Question => DataType::Bool,
            HintKind::NoTask | HintKind::DummyTask => DataType::TaskId,
        }
    }

    /// Every wait has ended at once, and every id is 0.
    pub fn value(&self) -> i64 {
        i64::from(self.kind == HintKind::Question)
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
