//! What would be slow on the device, and what this compiler does otherwise than it was asked to.

use tilescope_ir::ops::Op;
use tilescope_ir::{Function, FunctionKind, Instruction, Kind, Loop, LoopKind, Program, RangeStyle};

use crate::passes::obstacle;

/// The device moves global memory in lines of this many bytes.
const LINE_BYTES: u64 = 512;

/// As the lines of `perf_hints.log`.
pub(crate) fn of(program: &Program) -> String {
    let mut lines: Vec<String> = Vec::new();
    for function in &program.functions {
        let found =
            function.body.walk().filter_map(|instruction| Some((instruction, hint_for(function, instruction)?)));
        for (instruction, hint) in found.chain(unsplit(function)) {
            let place = instruction
                .span
                .source()
                .map_or(String::new(), |source| format!(" at {}:{}:1", source.file, source.line));
            let line = format!("[perf_hint {hint}{place}\n");
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines.concat()
}

fn hint_for(function: &Function, instruction: &Instruction) -> Option<String> {
    let (verb, tile, tensor) = match &instruction.kind {
        Kind::Op(Op::Load(load)) => ("load", instruction.result()?, load.input),
        Kind::Op(Op::Store(store)) => ("store", store.source, store.target),
        Kind::Op(Op::Assemble(_)) if !function.kind.is_on_core() => {
            let cause = "the entry waits for the tasks before it, to copy this itself";
            return Some(format!("TS002] CopyInEntry: {cause}. Pass the window to the task that writes it."));
        }
        Kind::Loop(Loop { kind: LoopKind::Counted(range), .. }) if range.style == RangeStyle::Pipeline => {
            let cause = "here the stages run in turn and share their buffers";
            return Some(format!("TS003] Pipeline: {cause}. On the device each stage needs its own."));
        }
        _ => return None,
    };
    let (tile, tensor) = (function.tile(tile)?, function.array(tensor)?);
    let columns = &tile.dimensions.last()?.extent;
    let bytes = columns.count()? as u64 * tile.data_type.bits() / 8;
    // Whole rows follow each other, and a longer piece cannot be had.
    (bytes < LINE_BYTES && *columns != tensor.dimensions.last()?.extent).then(|| {
        let cause = format!("this {verb} moves rows of {bytes} bytes, and the device moves lines of {LINE_BYTES}");
        format!("TS001] ShortRows: {cause}. Take wider windows.")
    })
}

fn unsplit(function: &Function) -> Option<(&Instruction, String)> {
    let is_wanted = function.kind == FunctionKind::Aiv && function.lanes() == 1 && function.has_partner();
    let instruction = obstacle(function, function.attributes.split.filter(|_| is_wanted)?)?;
    Some((
        instruction,
        "TS004] Unsplit: this cannot be halved between the vector lanes, so one lane does all the work.".into(),
    ))
}
