//! `dump`: the first task that is wrong on the device, from the arguments that its runtime dumped.

mod answer;
mod changes;
mod findings;
mod tasks;
mod values;
mod verdicts;

use crate::ProgramChoice;
use clap::Args;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tilescope_ir::data::TensorPair;
use tilescope_model::Compiler;
use tilescope_model::device::DumpStage;
use tilescope_model::{Code, Finding, Job, Severity, TaskId, ranked};
use tilescope_semantics::Limits;
use ts_rs::TS;

use crate::values::task;
use crate::{ChipProgram, InPage, Reply, Request, RequestError, RunEntry, Workspace};
pub use answer::{CheckedDump, CheckedTask, DumpedArgument, Dumps};
pub(super) use tasks::DumpedRun;
pub(super) use values::{read_tensor, unnamed};
use verdicts::Judge;

const NO_DUMP: &str = "there is no argument dump; record one with `RunConfig(enable_dump_args=2)`";

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct DumpRequest {
    /// Only this run, or those below it
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// Only this task, such as r1t4, with all its arguments
    #[arg(long, value_name = "TASK", value_parser = task)]
    pub task: Option<TaskId>,
}

impl Reply<Dumps> {
    /// With a program, a task that could not be checked has not passed. Without one, the tensors are only listed.
    pub fn has_passed(&self) -> bool {
        let is_held_to_program = |run: &Option<String>| {
            self.answer.runs.iter().any(|dump| Some(&dump.name) == run.as_ref() && dump.program.is_some())
        };
        let fails = |finding: &Finding| {
            finding.severity == Severity::Error
                || (finding.code == Code::UncheckedTask && is_held_to_program(&finding.run))
        };
        !self.findings.iter().any(fails)
    }
}

/// A build without `passes_dump` is no fault. One whose snapshots cannot be read has left the tasks unchecked.
fn unreadable_build(workspace: &Workspace, entry: &RunEntry) -> Option<Finding> {
    let build = workspace.builds.iter().find(|build| Some(&build.files.name) == entry.build.as_ref())?;
    let has_snapshots = build.files.format.compiler == Some(Compiler::Pypto);
    let finding = Finding::new(Code::UnreadableFile, "None of the build's snapshots is whole, so no task is checked.");
    has_snapshots.then(|| finding.remedy("Copy the build again, or compile it again.").in_file(build.path()))
}

impl DumpRequest {
    fn runs<'a>(&self, workspace: &'a Workspace) -> Result<Vec<&'a RunEntry>, RequestError> {
        workspace.runs_with(self.run.as_deref(), |entry| entry.device.dump.is_some(), NO_DUMP)
    }

    pub fn answer_for<'a>(
        &self,
        workspace: &'a Workspace,
        choice: &ProgramChoice<'a>,
        job: &Job,
    ) -> Result<Reply<Dumps>, RequestError> {
        let mut reply = Reply { answer: Dumps::default(), findings: workspace.input_findings.clone() };
        for entry in self.runs(workspace)? {
            let programs = choice.or_open(|| ChipProgram::of_run(workspace, entry));
            reply.findings.extend(unreadable_build(workspace, entry).filter(|_| programs.is_empty()));
            let judge = Judge::new(workspace, entry, &programs, choice.limits, job)?;
            let chosen = Vec::from_iter(judge.run.tasks.iter().filter(|task| self.task.is_none_or(|id| id == task.id)));
            if chosen.is_empty() && self.task.is_some() {
                continue;
            }
            job.begin("Replaying tasks", chosen.len() as u64);
            let check = |task: &&_| job.check().map(|()| judge.check(task)).inspect(|_| job.advance(1));
            let checked = chosen.par_iter().with_max_len(1).map(check).collect::<Result<Vec<_>, _>>()?;
            job.check()?;
            let dump = CheckedDump::new(&judge, checked);
            reply.findings.extend(findings::of(&dump, &judge).into_iter().map(|finding| finding.in_run(&entry.name)));
            reply.answer.runs.push(dump);
        }
        if reply.answer.runs.is_empty() {
            return Err(RequestError::Invalid("the dump has no such task".into()));
        }
        Ok(Reply { findings: ranked(reply.findings), ..reply })
    }

    /// One argument of the chosen task, as it was dumped. By default, as the task left it.
    pub fn tensor(
        &self,
        workspace: &Workspace,
        task: TaskId,
        argument: u16,
        stage: Option<DumpStage>,
    ) -> Result<TensorPair, RequestError> {
        let [entry] = self.runs(workspace)?[..] else {
            return Err(RequestError::Invalid("there are several dumps; choose one with --run".into()));
        };
        values::as_dumped(entry, task, argument, stage)
    }
}

impl Request for DumpRequest {
    type Answer = Reply<Dumps>;

    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Checking an argument dump");
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        self.answer_for(workspace, &ProgramChoice::default(), job)
    }
}

/// With the expected values, if the task can be replayed and writes this argument.
pub(super) fn dumped_values(
    workspace: &Workspace,
    entry: &RunEntry,
    task: TaskId,
    (argument, stage): (u16, DumpStage),
    job: &Job,
) -> Result<TensorPair, RequestError> {
    let programs = ChipProgram::of_run(workspace, entry);
    let judge = Judge::new(workspace, entry, &programs, Limits::default(), job);
    let replayed = judge.ok().and_then(|judge| judge.expected_values(task, argument, stage));
    replayed.map_or_else(|| values::as_dumped(entry, task, argument, Some(stage)), Ok)
}
