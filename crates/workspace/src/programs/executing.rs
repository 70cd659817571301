//! Runs a compiled kernel in a child process, and leaves its build and its timeline.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::Serialize;
use tilescope_compiler::trace::Trace;
use tilescope_model::Finding;
use tilescope_semantics::run::{Arguments, Options, Outcome};
use tilescope_semantics::source::Entry;
use tilescope_semantics::{Dense, Elements, Limits};

use super::compiling::{require_replaceable, unwritable, write_build};
use super::{Kernel, ProgramError, toolchain};

/// The exit status of a kernel that has said what went wrong.
const FAULT: i32 = 3;

/// These are this CPU's times, and say nothing of an NPU's.
#[derive(Debug, Serialize)]
pub struct Execution {
    pub threads: usize,
    pub tasks: usize,
    /// From before the first submission until the last task had ended.
    pub cpu_time_us: f64,
}

fn report_of(program: &Path, arguments: &Arguments, threads: usize, limits: Limits) -> Result<Vec<u8>, String> {
    let options = [threads as u64, limits.memory as u64, limits.steps].map(|it| it.min(i64::MAX as u64).to_string());
    let child =
        Command::new(program).args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| format!("{} cannot be started: {}", program.display(), error.kind()))?;
    // It reads all its input before it writes. If it ends before that, its status says why.
    child
        .stdin
        .take()
        .into_iter()
        .for_each(|mut pipe| _ = arguments.all.iter().try_for_each(|it| pipe.write_all(&it.bytes())));
    let output = child.wait_with_output().map_err(|error| format!("the compiled kernel was lost: {}", error.kind()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(FAULT) => Err(said.into()),
        _ => Err(format!("the compiled kernel stopped ({}). {said}", output.status)),
    }
}

impl Kernel<'_> {
    /// The inner error is why it did not compile.
    pub(super) fn execute(
        &self,
        entry: &Entry,
        out: Option<&Path>,
        threads: Option<usize>,
        options: &Options,
    ) -> Result<Result<(Outcome, Execution), Vec<Finding>>, ProgramError> {
        out.iter().try_for_each(|out| require_replaceable(out, self.path))?;
        let (arguments, compiled) = self.compile(entry)?;
        let scratch = tempfile::Builder::new()
            .prefix("tilescope-")
            .tempdir()
            .map_err(|it| unwritable(&std::env::temp_dir(), &it))?;
        if compiled.failure.is_some() {
            let out = out.unwrap_or(scratch.path());
            return write_build(out, compiled.files()).map(|()| Err(self.failure_of(&compiled, out)));
        }
        arguments.require_room(options.limits).map_err(|it| self.fault(&it))?;
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into));
        let report = toolchain::build(&compiled.code, scratch.path())
            .and_then(|it| report_of(&it, &arguments, threads, options.limits));
        let trace = report
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|it| Trace::parse(it).ok_or("the compiled kernel's report is damaged".into()));
        // The build is worth a look even if it did not run.
        let files =
            || compiled.files().into_iter().chain(trace.iter().flat_map(|it| it.files(&compiled, threads))).collect();
        out.iter().try_for_each(|out| write_build(out, files()))?;
        let trace = trace.map_err(ProgramError::Invalid)?;
        let outputs =
            trace.outputs.iter().map(|&(at, bytes)| (arguments.all[at].name.clone(), arguments.all[at].holding(bytes)));
        let results = trace
            .results
            .iter()
            .map(|(at, of, shape, bytes)| (format!("ret{at}"), Dense::new(*of, shape, Elements::decode(bytes, *of))));
        let outcome = arguments
            .outcome(&compiled.program, outputs.chain(results).collect(), &self.supplied, options)
            .map_err(|it| self.fault(&it))?;
        Ok(Ok((outcome, Execution { threads, tasks: trace.tasks(), cpu_time_us: trace.nanoseconds as f64 / 1e3 })))
    }
}
