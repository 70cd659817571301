//! Runs a compiled kernel in a child process, and leaves its build and its timeline.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::Serialize;
use tilescope_compiler::Compiled;
use tilescope_compiler::trace::Trace;
use tilescope_ir::{Diagnostic, Place};
use tilescope_model::{Code, Finding};
use tilescope_semantics::run::{Arguments, Options, Outcome};
use tilescope_semantics::source::Entry;
use tilescope_semantics::{Dense, Elements, Limits};

use super::build_folder::{BuildFolder, replace_timeline};
use super::cache::Cache;
use super::{Kernel, ProgramError, toolchain};
use crate::output::{ChildProcess, TemporaryFolder, WriteError};

/// The exit status of a kernel that has said what went wrong.
const FAULT: i32 = 3;

/// These are this CPU's times, and say nothing of an NPU's.
#[derive(Debug, Serialize)]
pub struct Execution {
    pub threads: usize,
    pub tasks: usize,
    /// From before the first submission until the last task had ended.
    pub cpu_time_us: f64,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// Builds the program, runs it, and returns what it wrote.
fn report_of(compiled: &Compiled, arguments: &Arguments, threads: usize, limits: Limits) -> Result<Vec<u8>, String> {
    let cache = Cache::open()?;
    let program = toolchain::build(&compiled.code, &cache)?;
    let options = [threads as u64, limits.memory as u64, limits.steps].map(|it| it.min(i64::MAX as u64).to_string());
    let mut command = Command::new(&program);
    command.args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = ChildProcess::spawn(&mut command)
        .map_err(|error| format!("{} cannot be started: {}", program.display(), error.kind()))?;
    // The program ends when this pipe closes, and so cannot outlive us. The pipe stays open until it has finished.
    let mut input = child.stdin.take();
    if let Some(pipe) = &mut input {
        // It reads all its input before it writes. If it ends before that, its status says why.
        let _ = arguments.all.iter().try_for_each(|argument| pipe.write_all(&argument.bytes()));
    }
    let output = child.wait_with_output().map_err(|error| format!("the compiled kernel was lost: {}", error.kind()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(FAULT) => Err(said.into()),
        _ => Err(format!("the compiled kernel stopped ({}). {said}", output.status)),
    }
}

impl Kernel<'_> {
    /// The snapshots explain a failure, so they are written even without `out`.
    fn write_failed_build(&self, compiled: &Compiled, out: Option<&BuildFolder>) -> Result<Vec<Finding>, WriteError> {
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
        earlier_build: Option<&Path>,
        threads: Option<usize>,
        options: &Options,
    ) -> Result<Result<(Outcome, Execution), Vec<Finding>>, ProgramError> {
        if let Some(out) = out {
            out.start_build()?;
        }
        let (arguments, compiled) = self.compile(entry)?;
        if compiled.failure.is_some() {
            return Ok(Err(self.write_failed_build(&compiled, out)?));
        }
        arguments.require_room(options.settings.limits).map_err(|it| self.fault(&it))?;
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into));
        let report = report_of(&compiled, &arguments, threads, options.settings.limits);
        let trace = match &report {
            Ok(report) => Trace::parse(report).ok_or("the compiled kernel's report is damaged".into()),
            Err(reason) => Err(reason.clone()),
        };
        if let Some(out) = out {
            out.add_build(&compiled.files())?;
            match &trace {
                Ok(trace) => out.add_timeline(&trace.files(&compiled, threads))?,
                // The build is worth a look even if it did not run.
                Err(_) => out.commit()?,
            }
        }
        let trace = trace.map_err(ProgramError::Invalid)?;
        let mut findings = Vec::new();
        if let Some(build) = earlier_build.filter(|build| build.is_dir()) {
            findings.extend(replace_timeline(build, &trace.files(&compiled, threads)));
        }
        let outputs =
            trace.outputs.iter().map(|&(at, bytes)| (arguments.all[at].name.clone(), arguments.all[at].holding(bytes)));
        let results = trace
            .results
            .iter()
            .map(|(at, of, shape, bytes)| (format!("ret{at}"), Dense::new(*of, shape, Elements::decode(bytes, *of))));
        let mut outcome = arguments
            .outcome(outputs.chain(results).collect(), &self.supplied, options)
            .map_err(|it| self.fault(&it))?;
        for (source, message) in &trace.warnings {
            let place = Place {
                function: compiled.entry.clone(),
                line: source.line,
                source: Some(source.clone()),
                target: None,
            };
            outcome.hazards.push((place, Diagnostic::new(Code::IndexPastEnd, message)));
        }
        let cpu_time_us = trace.nanoseconds as f64 / 1e3;
        Ok(Ok((outcome, Execution { threads, tasks: trace.tasks(), cpu_time_us, findings })))
    }
}
