//! Tells each task which of its tensors a caller may give the same bytes for, as in `step(y, y)`. Later passes would
//! take such a tensor to stay as it is while the other is written.

use tilescope_ir::alias::Aliases;
use tilescope_ir::{Function, Instruction, Program};

pub(super) fn run(program: &mut Program) {
    // Each function comes after those that it calls.
    for position in (0..program.functions.len()).rev() {
        let (callees, [caller, ..]) = program.functions.split_at_mut(position) else { continue };
        let aliases = Aliases::of(caller);
        for call in caller.body.walk().filter_map(Instruction::call) {
            let Some(callee) = callees.iter_mut().find(|callee| callee.name == call.callee) else { continue };
            let tensors = Vec::from_iter(
                call.arguments
                    .iter()
                    .map(|argument| argument.as_value().filter(|value| caller.array(*value).is_some())),
            );
            for (second, tensor) in tensors.iter().enumerate() {
                let Some(class) = tensor.map(|tensor| aliases.class_of(tensor)) else { continue };
                for first in (0..second).filter(|first| tensors[*first].is_some_and(|other| class.contains(&other))) {
                    mark(callee, [first, second]);
                }
            }
        }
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
