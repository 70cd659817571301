//! Runs a compiled kernel in a child process, and leaves its build and its timeline.

use anyhow::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_compiler::Compiled;
use tilescope_compiler::protocol::{CallArgument, CallReply};
use tilescope_ir::data::{Dense, Elements};
use tilescope_ir::{Diagnostic, Place};
use tilescope_model::{Code, Finding};
use tilescope_semantics::run::{Arguments, Options, Outcome};
use tilescope_semantics::source::Entry;
use tilescope_syntax::names;

use super::Kernel;
use super::build_folder::BuildFolder;
use super::process::{KernelProcess, ProcessOptions, thread_count};
use tilescope_model::Job;
use tilescope_output::{TemporaryFolder, WriteError};

/// These are this CPU's times, and say nothing of an NPU's.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Execution {
    pub threads: usize,
    pub tasks: usize,
    /// From before the first submission until the last task had ended.
    pub cpu_time_us: f64,
}

/// Builds the program and calls it once. `out` gets its timeline.
fn call_once(
    compiled: &Compiled,
    arguments: &Arguments,
    options: ProcessOptions,
    out: Option<&BuildFolder>,
    dumps: bool,
    job: &Job,
) -> Result<CallReply> {
    let mut process = KernelProcess::start(compiled, options, job).map_err(Error::msg)?;
    let bytes = arguments.all.iter().map(|argument| CallArgument::Bytes(argument.bytes()));
    let reply = process.call(bytes, dumps).map_err(Error::msg)?;
    if let Some(out) = out {
        out.add_timeline(&process.recording(compiled).map_err(Error::msg)?)?;
    }
    Ok(reply)
}

impl Kernel<'_> {
    /// The snapshots explain a failure, so they are written even without `out`.
    pub(super) fn write_failed_build(
        &self,
        compiled: &Compiled,
        out: Option<&BuildFolder>,
    ) -> Result<Vec<Finding>, WriteError> {
        let Some(out) = out else {
            let scratch = TemporaryFolder::new().map_err(WriteError::at(&std::env::temp_dir()))?;
            return self.write_failed_build(compiled, Some(&BuildFolder::new(scratch.path(), self.path, self.query)));
        };
        out.add_build(&compiled.files())?;
        out.commit()?;
        Ok(self.failure_of(compiled, out.path()))
    }

    /// The inner error is why it did not compile. After a run that succeeds, the caller commits `out`.
    pub(super) fn execute(
        &self,
        entry: &Entry,
        out: Option<&BuildFolder>,
        threads: Option<usize>,
        dumps: bool,
        options: &Options,
        job: &Job,
    ) -> Result<Result<(Outcome, Execution), Vec<Finding>>> {
        if let Some(out) = out {
            out.start_build()?;
        }
        let arguments = Arguments::of(&entry.program, entry.function(), &self.supplied, options.settings)
            .map_err(|fault| self.fault(&fault))?;
        let (compiled, _) = self.compile(entry, &arguments, arguments.integer_scalars(true));
        if compiled.failure.is_some() {
            return Ok(Err(self.write_failed_build(&compiled, out)?));
        }
        arguments.require_room(options.settings.limits).map_err(|it| self.fault(&it))?;
        let threads = thread_count(threads);
        out.iter().try_for_each(|out| out.add_build(&compiled.files()))?;
        let process_options = ProcessOptions { threads, limits: options.settings.limits, shared_file: None };
        let reply = call_once(&compiled, &arguments, process_options, out, dumps, job);
        if reply.is_err() {
            // The build is worth a look even if it did not run.
            out.into_iter().try_for_each(BuildFolder::commit)?;
        }
        let reply = reply?;

        let outputs = reply.outputs.into_iter().map(|(position, bytes)| {
            let argument = &arguments.all[position];
            (argument.name.clone(), argument.holding(&bytes))
        });
        let results = reply.returned.into_iter().map(|tensor| {
            let elements = Elements::decode(&tensor.bytes, tensor.data_type);
            (names::of_returned(tensor.position), Dense::new(tensor.data_type, &tensor.shape, elements))
        });
        let mut outcome = arguments
            .outcome(outputs.chain(results).collect(), &self.supplied, options)
            .map_err(|it| self.fault(&it))?;
        for (source, message) in &reply.warnings {
            let place = Place {
                function: compiled.entry.clone(),
                line: source.line,
                source: Some(source.clone()),
                target: None,
            };
            outcome.hazards.push((place, Diagnostic::new(Code::IndexPastEnd, message)));
        }
        let cpu_time_us = reply.nanoseconds as f64 / 1e3;
        Ok(Ok((outcome, Execution { threads, tasks: reply.tasks, cpu_time_us })))
    }
}
