//! `verify`: the first pass that changes a build's result, or the races in a run of it.

mod races;
mod saved_calls;
mod snapshots;
mod verdicts;

use clap::Args;
use serde::{Deserialize, Serialize};
use tilescope_analysis::passes::Kernel;
use tilescope_model::wording::listed;
use tilescope_model::{Code, Compiler, Finding, Job, Severity, ranked};
use tilescope_semantics::Supplied;
use tilescope_semantics::verify::{Verifier, not_modelled};
use ts_rs::TS;

use crate::values::world_size;
use crate::{
    BuildEntry, GivenInputs, InPage, InputQuery, Reply, Request, RequestError, RunningOptions, Selection, TensorRef,
    Workspace,
};
pub use races::Races;
use races::races_of;
use saved_calls::{add_saved_call, note_about};
use snapshots::{dropped_jumps, dumped_stages, no_snapshots, settings_of, snapshots_of};
pub use verdicts::{Culprit, Judgement, StageVerdict, Verified, VerifiedSubject};
use verdicts::{add_subject, subject};

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct VerifyRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
    /// Verify each kernel alone, which suits a large model
    #[arg(long, conflicts_with = "function")]
    #[ts(as = "Option<bool>", optional)]
    pub each_function: bool,
    /// Instead, look for tasks that touch the same bytes and that deps.json does not order, and count the bytes moved
    #[arg(long, conflicts_with_all = ["function", "each_function", "expect", "build", "kernel"])]
    #[ts(as = "Option<bool>", optional)]
    pub races: bool,
    /// With --races, only this run
    #[arg(long, value_name = "NAME", requires = "races")]
    pub run: Option<String>,
    /// How many chips the host has, which is a snapshot's only constant [default: as in distributed_meta.json]
    #[arg(long, value_name = "world_size=N", value_parser = world_size, conflicts_with = "races")]
    pub constant: Option<u32>,
    /// Generate the inputs, even if a capture saved those of a real call with the build
    #[arg(long)]
    #[ts(as = "Option<bool>", optional)]
    pub synthetic: bool,
    #[command(flatten)]
    #[serde(skip)]
    pub given: GivenInputs,
    #[command(flatten)]
    #[serde(skip)]
    pub running: RunningOptions,
}

impl Request for VerifyRequest {
    type Answer = Reply<Verified>;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Verifying, and counting bytes and races");
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let inputs = InputQuery { ignores_saved_call: self.synthetic, ..self.given.query(Some(&self.running)) };
        let verification = Verification { request: self, workspace, inputs, job };
        let mut reply = if self.races { verification.find_races()? } else { verification.verify_snapshots()? };
        reply.findings = ranked(reply.findings);
        Ok(reply)
    }
}

impl Reply<Verified> {
    /// Whether all that was asked about was read, checked and found right.
    pub fn has_passed(&self) -> bool {
        use Code::{DroppedJump, LeftoverFiles, Race, UncheckedOrder, UncheckedStage, UnreadableFile, WrongPass};
        let fails = [WrongPass, DroppedJump, Race, UncheckedStage, UncheckedOrder, UnreadableFile, LeftoverFiles];
        !self.findings.iter().any(|finding| fails.contains(&finding.code))
    }
}

struct Verification<'a> {
    request: &'a VerifyRequest,
    workspace: &'a Workspace,
    inputs: InputQuery,
    job: &'a Job,
}

impl Verification<'_> {
    fn verify_snapshots(&self) -> Result<Reply<Verified>, RequestError> {
        let selection = &self.request.selection;
        let all_kernels = self.workspace.select_kernels(selection, self.job)?;
        let supplied = self.inputs.supplied(&self.workspace.options)?;
        let kernels = Vec::from_iter(all_kernels.iter().filter(|(_, kernel)| !dumped_stages(*kernel).is_empty()));
        if kernels.is_empty() {
            return Err(no_snapshots(all_kernels.first().map(|(_, kernel)| *kernel)));
        }

        let mut reply = Reply::<Verified>::default();
        for &&(entry, kernel) in &kernels {
            self.verify_kernel(entry, kernel, supplied.clone(), &mut reply)?;
        }
        if reply.answer.subjects.is_empty() {
            let names = listed(&Vec::from_iter(kernels.iter().map(|(_, kernel)| &kernel.name)), 4);
            let reason =
                format!("no snapshot of {names} holds such a kernel; they are outlined by `OutlineIncoreScopes`");
            return Err(RequestError::Unavailable(reason));
        }
        reply.answer.not_modelled.sort();
        reply.answer.not_modelled.dedup();

        // A file or folder that cannot be read may be a snapshot, or a whole build.
        let of_builds = self.workspace.build_findings(selection.build.as_deref());
        reply.findings.extend(of_builds.into_iter().filter(|finding| finding.code == Code::UnreadableFile));
        Ok(reply)
    }

    fn verify_kernel(
        &self,
        entry: &BuildEntry,
        kernel: Kernel,
        mut supplied: Supplied,
        reply: &mut Reply<Verified>,
    ) -> Result<(), RequestError> {
        let Verification { request, workspace, inputs, job } = self;
        let stages = dumped_stages(kernel);
        let snapshots = snapshots_of(kernel, &stages, request.constant, job)?;
        let saved = add_saved_call(workspace, (entry, kernel), &snapshots[0].program, inputs, &mut supplied)?;
        reply.findings.extend(saved.iter().map(|saved| kernel.locate(note_about(saved), kernel.place(None))));
        reply.answer.not_modelled.extend(snapshots.iter().flat_map(|snapshot| not_modelled(&snapshot.program)));

        let verifier = Verifier::new(&snapshots, &supplied, &inputs.tolerance, settings_of(kernel, inputs, job));
        let functions = match &request.selection.function {
            Some(name) => vec![Some(verifier.whole_of(name))],
            None if request.each_function => verifier.kernels().into_iter().map(Some).collect(),
            None => {
                verifier.check_inputs().map_err(|fault| RequestError::Invalid(fault.to_string()))?;
                vec![None]
            }
        };
        if functions.is_empty() {
            let message = format!("The last snapshot of `{}` holds no kernel to run alone.", kernel.name);
            reply.findings.push(kernel.locate(Finding::new(Code::UncheckedStage, message), kernel.place(None)));
        }
        for function in &functions {
            let mut found = verifier.verify(function.as_deref());
            job.check()?;
            if let Some(values) = found.wrong_values.take() {
                let (build, compilation) = (kernel.open.name.clone(), kernel.position);
                workspace
                    .last_tensor
                    .set(TensorRef::Pass { build, compilation, function: function.clone() }, values.into());
            }
            let subject = subject(kernel, &stages, &snapshots, function.as_deref(), found);
            if !subject.stages.is_empty() {
                add_subject(reply, kernel, VerifiedSubject { saved_arguments: saved.clone(), ..subject });
            }
        }
        reply.findings.extend(dropped_jumps(kernel, &stages));
        reply.findings.extend(entry.findings().into_iter().filter(|finding| finding.severity != Severity::Note));
        Ok(())
    }

    fn find_races(&self) -> Result<Reply<Verified>, RequestError> {
        let Verification { request, workspace, inputs, job } = self;
        let entries = match workspace.select_runs(request.run.as_deref()) {
            Err(_) if request.run.is_none() => Vec::new(),
            entries => entries?,
        };
        let mut reply = Reply::<Verified>::default();
        job.begin("Following each task's bytes", entries.len() as u64);
        for entry in &entries {
            if entry.has_graph() {
                let races = races_of(workspace, entry, inputs, job);
                job.check()?;
                let Reply { answer, findings } = races?;
                reply.answer.runs.push(answer);
                reply.findings.extend(findings);
            } else if !entry.is_trace() {
                let message = format!("`{}` has no `deps.json`, so its tasks are not checked.", entry.name);
                let remedy = "Record it with `enable_dep_gen=True`, or choose another with --run.";
                reply.findings.push(Finding::new(Code::UncheckedOrder, message).remedy(remedy).in_run(&entry.name));
            }
            job.advance(1);
        }

        if reply.answer.runs.is_empty() {
            let is_pypto = entries.iter().any(|entry| !entry.is_trace())
                || workspace.builds.iter().any(|build| build.compiler() == Compiler::Pypto);
            let reason = match is_pypto {
                true => "races need a run's `deps.json` beside the build; record with `enable_dep_gen=True`",
                false => "races are found only in PyPTO's runs",
            };
            return Err(RequestError::Unavailable(reason.into()));
        }
        let unreadable = workspace.input_findings.iter().filter(|finding| finding.code == Code::UnreadableFile);
        reply.findings.extend(unreadable.cloned());
        Ok(reply)
    }
}
