//! Tells each task which of its tensors a caller may give the same bytes for, as in `step(y, y)`. Later passes would
//! take such a tensor to stay as it is while the other is written.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::Op;
use tilescope_ir::{Function, Instruction, Program, ValueId};

pub(super) fn run(program: &mut Program) {
    // Each function comes after those that it calls.
    for position in (0..program.functions.len()).rev() {
        let (callees, [caller, ..]) = program.functions.split_at_mut(position) else { continue };
        let aliases = Aliases::of(caller);
        let births = Births::of(caller);
        for call in caller.body.walk().filter_map(Instruction::call) {
            let Some(callee) = callees.iter_mut().find(|callee| callee.name == call.callee) else { continue };
            let tensors = Vec::from_iter(
                call.arguments
                    .iter()
                    .map(|argument| argument.as_value().filter(|value| caller.array(*value).is_some())),
            );
            for (second, tensor) in tensors.iter().enumerate() {
                let Some(tensor) = *tensor else { continue };
                let class = aliases.class_of(tensor);
                let may_overlap = |other: ValueId| class.contains(&other) && !births.are_apart(tensor, other);
                for first in (0..second).filter(|first| tensors[*first].is_some_and(may_overlap)) {
                    mark(callee, [first, second]);
                }
            }
        }
    }
}

/// Where in the text each value is defined, and which of them are new tensors.
#[derive(Default)]
struct Births {
    positions: FxHashMap<ValueId, usize>,
    created: ValueSet,
}

impl Births {
    fn of(function: &Function) -> Births {
        let mut births = Births::default();
        for (position, instruction) in function.body.walk().enumerate() {
            births.positions.extend(instruction.definitions().into_iter().map(|value| (value, position)));
            births.created.extend(instruction.result().filter(|_| matches!(instruction.op(), Some(Op::Create(_)))));
        }
        births
    }

    /// A new tensor shares no bytes with an older value, though that may be a carry that holds the last trip's.
    fn are_apart(&self, first: ValueId, second: ValueId) -> bool {
        let is_newer = |own, other| self.created.contains(own) && self.positions.get(own) > self.positions.get(other);
        is_newer(&first, &second) || is_newer(&second, &first)
    }
}

fn mark(callee: &mut Function, positions: [usize; 2]) {
    let pair = positions.map(|position| callee.parameters[position].value);
    let written = Aliases::of(callee).written();
    let is_group = callee.callees().next().is_some();
    if is_group || pair.iter().any(|parameter| written.contains(parameter)) {
        let overlapping = &mut callee.attributes.overlapping;
        overlapping.extend(pair);
        overlapping.sort_unstable();
        overlapping.dedup();
    }
}
