//! The passes, in order. Each leaves a program that the interpreter runs to the same result. Those that do what one of
//! PyPTO's does have its name.

pub(crate) mod addresses;
mod buffers;
mod carries;
mod coalescing;
pub(crate) mod dead_code;
mod exits;
mod flattening;
mod inlining;
mod interference;
mod joining;
pub(crate) mod lanes;
mod matmuls;
pub(crate) mod mixed;
pub(crate) mod normalising;
mod outlining;
mod overlaps;
mod returning;
mod reuse;
mod sharing;
mod simplifying;
mod slices;
mod spaces;
mod ssa;
mod tiles;
mod unrolling;

use tilescope_ir::{Function, Program};
use tilescope_model::Platform;

use crate::refusal::Result;
pub(crate) use buffers::end_of_attributes;

pub(crate) struct Context<'a> {
    pub entry: &'a str,
    pub platform: Platform,
}

type Pass = fn(&mut Program, &Context) -> Result<()>;

fn each(program: &mut Program, pass: impl FnMut(&mut Function) -> Result<()>) -> Result<()> {
    program.functions.iter_mut().try_for_each(pass)
}

fn on_cores(program: &mut Program, pass: impl FnMut(&mut Function) -> Result<()>) -> Result<()> {
    program.functions.iter_mut().filter(|it| it.kind.is_on_core()).try_for_each(pass)
}

pub(crate) const PIPELINE: &[(&str, Pass)] = &[
    ("NormalizeStmtStructure", |program, _| each(program, normalising::run)),
    ("CtrlFlowTransform", |program, _| each(program, exits::run)),
    ("FlattenCallExpr", |program, _| flattening::run(program)),
    ("InlineFunctions", inlining::run),
    ("UnrollLoops", |program, _| each(program, unrolling::run)),
    ("ConvertToSSA", |program, _| each(program, ssa::run)),
    ("Simplify", simplifying::run),
    ("OutlineIncoreScopes", outlining::run),
    ("ReturnThroughParameters", |program, _| returning::run(program)),
    ("Simplify", simplifying::run),
    ("ConvertTensorToTileOps", |program, _| {
        overlaps::run(program);
        on_cores(program, tiles::run)
    }),
    ("AutoTileMatmulL0", |program, context| on_cores(program, |it| matmuls::run(it, context.platform))),
    ("InferTileMemorySpace", |program, _| on_cores(program, spaces::run)),
    ("ExpandMixedKernel", |program, _| mixed::run(program)),
    ("SplitVectorKernel", |program, _| lanes::run(program)),
    ("CopyCarries", |program, _| on_cores(program, carries::run)),
    ("CoalesceCopies", |program, _| on_cores(program, coalescing::run)),
    ("InitMemRef", |program, _| on_cores(program, buffers::run)),
    ("MemoryReuse", |program, _| on_cores(program, reuse::run)),
    ("AllocateMemoryAddr", |program, context| on_cores(program, |it| addresses::run(it, context.platform))),
];
