//! What would be slow on the device, and what this compiler does otherwise than it was asked to.

use tilescope_ir::operations::Meaning;
use tilescope_ir::{Function, FunctionKind, Program, Statement, StatementKind};

use crate::passes::lanes::{obstacle, wanted_axis};
use crate::types::Types;

/// The device moves global memory in lines of this many bytes.
const CACHE_LINE: u64 = 512;

/// As the lines of `perf_hints.log`.
pub(crate) fn of(program: &Program) -> String {
    let mut lines: Vec<String> = Vec::new();
    for function in &program.functions {
        let types = Types::of(function);
        let found = function.statements().filter_map(|it| {
            Some((it, short_rows(it, &types).or_else(|| waiting(function, it)).or_else(|| serial(it))?))
        });
        for (statement, hint) in found.chain(unsplit(function)) {
            let place = statement.source.as_ref().map_or(String::new(), |it| format!(" at {}:{}:1", it.file, it.line));
            let line = format!("[perf_hint {hint}{place}\n");
            lines.extend(Some(line).filter(|it| !lines.contains(it)));
        }
    }
    lines.concat()
}

fn short_rows(statement: &Statement, types: &Types) -> Option<String> {
    let call = statement.call().filter(|it| matches!(it.meaning(), Some(Meaning::Load | Meaning::Store)))?;
    let (verb, tile, tensor) = match statement.targets().first().filter(|_| call.meaning() == Some(Meaning::Load)) {
        Some(loaded) => ("load", loaded.annotation.as_ref()?.as_tile()?, types.shaped(call.operand("input")?)?),
        None => ("store", types.tile(call.operand("source")?)?, types.shaped(call.operand("target")?)?),
    };
    let bytes = tile.shape.last()?.count()? * tile.data_type.bytes() as u64;
    // Whole rows follow each other, and a longer piece cannot be had.
    (bytes < CACHE_LINE && tile.shape.last() != tensor.shape.last()).then(|| {
        format!("TS001] ShortRows: this {verb} moves rows of {bytes} bytes, and the device moves lines of {CACHE_LINE}. Take wider windows.")
    })
}

fn waiting(function: &Function, statement: &Statement) -> Option<String> {
    let is_copy = statement.call()?.meaning() == Some(Meaning::Assemble) && !function.kind.is_on_core();
    is_copy.then(|| "TS002] CopyInEntry: the entry waits for the tasks before it, to copy this itself. Pass the window to the task that writes it.".into())
}

fn serial(statement: &Statement) -> Option<String> {
    let StatementKind::For(looped) = &statement.kind else { return None };
    (looped.range.builtin() == Some("pipeline"))
        .then(|| "TS003] Pipeline: here the stages run in turn and share their buffers. On the device each stage needs its own.".into())
}

fn unsplit(function: &Function) -> Option<(&Statement, String)> {
    let is_wanted = function.kind == FunctionKind::Aiv && function.lanes() == 1 && function.uses_queues();
    let statement = obstacle(function, wanted_axis(function).filter(|_| is_wanted)?)?;
    Some((
        statement,
        "TS004] Unsplit: this cannot be halved between the vector lanes, so one lane does all the work.".into(),
    ))
}
