//! The list of passes.

use tilescope_ir::verify::verify;
use tilescope_ir::{Function, Program};
use tilescope_model::Platform;

use super::naming::make_names_unique;
use super::{
    addresses, carries, coalescing, exits, inlining, matmuls, memrefs, mixed, outlining, overlaps, returning, reuse,
    simplify, spaces, splitting, tiles, unrolling,
};
use crate::refusal::{Refusal, Result};

struct Context<'a> {
    entry: &'a str,
    platform: Platform,
}

type ProgramPass = fn(&mut Program, &Context) -> Result<()>;
type FunctionPass = fn(&mut Function, Platform) -> Result<()>;

fn on_all(program: &mut Program, context: &Context, pass: FunctionPass) -> Result<()> {
    program.functions.iter_mut().try_for_each(|function| pass(function, context.platform))
}

fn on_kernels(program: &mut Program, context: &Context, pass: FunctionPass) -> Result<()> {
    let mut kernels = program.functions.iter_mut().filter(|function| function.kind.is_on_core());
    kernels.try_for_each(|kernel| pass(kernel, context.platform))
}

/// The passes before it copy code without typing it again.
const FIRST_TYPED_PASS: &str = "Simplify";

const PIPELINE: &[(&str, ProgramPass)] = &[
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

/// One step of the pipeline.
#[derive(Clone, Copy)]
pub struct Pass {
    position: usize,
}

impl Pass {
    /// In order. One name may come twice.
    pub fn all() -> impl Iterator<Item = Pass> {
        (0..PIPELINE.len()).map(|position| Pass { position })
    }

    pub fn name(self) -> &'static str {
        PIPELINE[self.position].0
    }

    /// `program` must be as the passes before this one leave it. With debug assertions, the result is verified.
    pub fn run(self, program: &Program, entry: &str, platform: Platform) -> Result<Program> {
        let mut program = program.clone();
        PIPELINE[self.position].1(&mut program, &Context { entry, platform })?;
        program.functions.iter_mut().for_each(make_names_unique);
        if cfg!(debug_assertions) {
            let is_typed = PIPELINE[..=self.position].iter().any(|(name, _)| *name == FIRST_TYPED_PASS);
            verify(&program, is_typed.then_some(platform))
                .map_err(|reason| Refusal::new(format!("this pass breaks the IR: {reason}")))?;
        }
        Ok(program)
    }
}
