//! The list of passes.

use tilescope_ir::{Function, Program};
use tilescope_model::Platform;

use super::{
    addresses, carries, coalescing, exits, inlining, matmuls, memrefs, mixed, outlining, overlaps, returning, reuse,
    simplify, spaces, splitting, tiles, unrolling,
};
use crate::refusal::Result;

pub(crate) struct Context<'a> {
    pub entry: &'a str,
    pub platform: Platform,
}

type Pass = fn(&mut Program, &Context) -> Result<()>;
type FunctionPass = fn(&mut Function, Platform) -> Result<()>;

fn on_all(program: &mut Program, context: &Context, pass: FunctionPass) -> Result<()> {
    program.functions.iter_mut().try_for_each(|function| pass(function, context.platform))
}

fn on_kernels(program: &mut Program, context: &Context, pass: FunctionPass) -> Result<()> {
    let mut kernels = program.functions.iter_mut().filter(|function| function.kind.is_on_core());
    kernels.try_for_each(|kernel| pass(kernel, context.platform))
}

/// The passes before it copy code without typing it again.
pub(crate) const FIRST_TYPED_PASS: &str = "Simplify";

pub(crate) const PIPELINE: &[(&str, Pass)] = &[
    ("CtrlFlowTransform", |program, context| on_all(program, context, exits::run)),
    ("InlineFunctions", |program, context| inlining::run(program, context.entry, context.platform)),
    ("UnrollLoops", |program, context| on_all(program, context, unrolling::run)),
    (FIRST_TYPED_PASS, |program, context| simplify::run(program, context.entry, context.platform)),
    ("OutlineIncoreScopes", |program, context| outlining::run(program, context.platform)),
    ("ReturnThroughParameters", |program, context| returning::run(program, context.platform)),
    ("Simplify", |program, context| simplify::run(program, context.entry, context.platform)),
    ("ConvertTensorToTileOps", |program, context| {
        overlaps::run(program);
        on_kernels(program, context, tiles::run)
    }),
    ("AutoTileMatmulL0", |program, context| on_kernels(program, context, matmuls::run)),
    ("InferTileMemorySpace", |program, context| on_kernels(program, context, spaces::run)),
    ("ExpandMixedKernel", |program, context| mixed::run(program, context.platform)),
    ("SplitVectorKernel", |program, _| {
        splitting::run(program);
        Ok(())
    }),
    ("CopyCarries", |program, context| on_kernels(program, context, carries::run)),
    ("CoalesceCopies", |program, context| on_kernels(program, context, coalescing::run)),
    ("InitMemRef", |program, context| on_kernels(program, context, memrefs::run)),
    ("MemoryReuse", |program, context| on_kernels(program, context, reuse::run)),
    ("AllocateMemoryAddr", |program, context| on_kernels(program, context, addresses::run)),
];
