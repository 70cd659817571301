//! What a verdict on a program leaves open, because the interpreter has no model of it.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_ir::Program;
use tilescope_ir::ops::{Op, UnaryFunction};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, TS)]
pub struct NotModelled {
    pub aspect: &'static str,
    pub description: &'static str,
}

/// Of the aspects, those that this program has.
pub fn not_modelled(program: &Program) -> Vec<NotModelled> {
    let has = |is_wanted: fn(&Op) -> bool| program.functions.iter().any(|function| function.body.ops().any(is_wanted));
    let is_approximate = |op: &Op| {
        use UnaryFunction::{Cos, Exp, Log, Reciprocal, Rsqrt, Sin, Sqrt};
        matches!(op, Op::Unary(unary) if [Exp, Log, Sin, Cos, Sqrt, Rsqrt, Reciprocal].contains(&unary.function))
    };
    let aspects = [
        (true, "device-code", "the generated device code, and the order of a core's pipes"),
        (true, "task-order", "any order of the tasks but that of their submission, which --races checks"),
        (true, "layouts", "the layouts of tiles, which lie row by row here"),
        (has(is_approximate), "approximations", "the device's approximations of exp, rsqrt and the like"),
        (
            has(|op| matches!(op, Op::Pop(_))),
            "queue-slots",
            "the bytes of a queue's slots, since a popped tile has its own here",
        ),
        (
            has(|op| matches!(op, Op::Notify(_) | Op::RemoteStore(_) | Op::RemoteCopy(_) | Op::Collective(_))),
            "fences",
            "caches and fences between chips, since a write is seen at once here",
        ),
    ];
    let present = aspects.into_iter().filter(|(is_present, ..)| *is_present);
    present.map(|(_, aspect, description)| NotModelled { aspect, description }).collect()
}
