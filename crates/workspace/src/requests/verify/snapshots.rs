//! A build's snapshots, made ready for the interpreter.

use std::sync::Arc;

use rayon::prelude::*;
use tilescope_analysis::passes::Kernel;
use tilescope_ir::Program;
use tilescope_model::{BuildPlace, Cancelled, Code, Document, Finding, Job, Language, Status};
use tilescope_semantics::source::set_world_size;
use tilescope_semantics::verify::Snapshot;
use tilescope_semantics::{Mode, Settings};

use crate::{InputQuery, RequestError};

/// A stage's position, and its snapshot unless that is cut off.
pub(super) type Dumped = (usize, Option<Document>);

pub(super) fn no_snapshots(kernel: Option<Kernel>) -> RequestError {
    let reason = kernel.map(|kernel| kernel.why_no_snapshots("only PyPTO's snapshots can be run"));
    RequestError::Unavailable(reason.unwrap_or_else(|| "no compilation was recorded".into()))
}

pub(super) fn settings_of<'j>(kernel: Kernel, inputs: &InputQuery, job: &'j Job) -> Settings<'j> {
    let platform = kernel.assumed_platform();
    Settings { limits: inputs.limits, platform, job: Some(job) }
}

/// The stages that have a snapshot, or should have one.
pub(super) fn dumped_stages(kernel: Kernel) -> Vec<Dumped> {
    let is_pypto = |document: Document| document.language == Language::Pypto;
    if !kernel.stages.iter().any(|stage| stage.output.is_some_and(is_pypto)) {
        return Vec::new();
    }
    let mut dumped = Vec::from_iter(kernel.snapshots().map(|(at, document)| (at, Some(document))));
    for (at, stage) in kernel.stages.iter().enumerate() {
        if stage.status == Status::Interrupted && stage.output.is_none_or(is_pypto) {
            dumped.push((at, None));
        }
    }
    dumped.sort_by_key(|(at, _)| *at);
    dumped
}

/// PyPTO's code generators pass over a `break` or a `continue` that its passes have left, though each snapshot is right.
pub(super) fn dropped_jumps(kernel: Kernel, stages: &[Dumped]) -> Option<Finding> {
    let &(last, document) = stages.last()?;
    kernel.stages[..=last].iter().find(|stage| stage.name == "CtrlFlowTransform")?;
    let mut lines = Vec::new();
    for function in &kernel.open.program(document?)?.functions {
        for statement in function.statements() {
            if statement.is_jump() {
                lines.push(statement.lines.first);
            }
        }
    }
    if lines.is_empty() {
        return None;
    }
    let message = "The last snapshot still has a `break` or a `continue`, and PyPTO generates no code for those.";
    let finding = Finding::new(Code::DroppedJump, message).remedy("Put the rest of the loop's body under an `if`.");
    Some(kernel.locate(finding.counting(lines.len()), BuildPlace { lines, ..kernel.place(Some(last)) }))
}

/// A snapshot's typed IR, and the first part of its text that was not understood.
fn lowered(kernel: Kernel, document: Option<Document>, world_size: Option<u32>) -> (Arc<Program>, Option<String>) {
    let Some(document) = document else { return Default::default() };
    let syntax = kernel.open.program(document).unwrap_or_default();
    let problem = syntax.problems.first().map(|first| format!("line {} cannot be read: {}", first.line, first.message));
    let mut program = kernel.open.lower(document, &syntax);
    if let Some(chips) = world_size {
        set_world_size(Arc::make_mut(&mut program), chips.into());
    }
    (program, problem)
}

pub(super) fn snapshots_of<'a>(
    kernel: Kernel<'a>,
    stages: &[Dumped],
    world_size: Option<u32>,
    job: &Job,
) -> Result<Vec<Snapshot<'a>>, Cancelled> {
    let world_size = world_size.or(kernel.world_size);
    let runs = Vec::from_iter(stages.chunk_by(|a, b| a.1 == b.1));
    job.begin("Reading snapshots", runs.len() as u64);
    let read = |same_text: &&[Dumped]| {
        job.check()?;
        let program = lowered(kernel, same_text[0].1, world_size);
        job.advance(1);
        Ok(program)
    };
    let programs: Vec<_> = runs.par_iter().map(read).collect::<Result<_, Cancelled>>()?;
    let mut snapshots = Vec::new();
    for (same_text, (program, problem)) in runs.into_iter().zip(programs) {
        for &(at, document) in same_text {
            let is_reused = kernel.stages[..=at].iter().any(|stage| stage.name.ends_with("MemoryReuse"));
            let has_addresses = kernel.has_addresses(at, &program);
            snapshots.push(Snapshot {
                program: program.clone(),
                problem: problem.clone(),
                lines: document.map(|document| kernel.open.lines(document)).unwrap_or_default(),
                memory: if has_addresses { Some(Mode::Addresses) } else { is_reused.then_some(Mode::Buffers) },
                world_size: world_size.map(|chips| chips as usize),
                is_cut_off: document.is_none(),
            });
        }
    }
    Ok(snapshots)
}
