//! A built kernel, as a child process that takes calls. Generated code never runs in our own process.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use tilescope_compiler::dump::Dump;
use tilescope_compiler::protocol::{self, CallArgument, CallReply};
use tilescope_compiler::{Compiled, File};
use tilescope_semantics::Limits;

use super::cache::Cache;
use super::toolchain;
use tilescope_model::Job;
use tilescope_output::{ChildProcess, TemporaryFolder};

/// The exit status of a kernel that has said what went wrong.
const FAULT: i32 = 3;

#[derive(Clone, Copy)]
pub(super) struct ProcessOptions {
    pub threads: usize,
    pub limits: Limits,
    /// The descriptor of an open file that holds arguments. The process inherits it.
    pub shared_file: Option<i32>,
}

/// Without a choice, one for each core.
pub(super) fn thread_count(chosen: Option<usize>) -> usize {
    chosen.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into))
}

/// After an error it has ended.
pub(super) struct KernelProcess {
    child: ChildProcess,
    /// The program ends when this pipe closes, and so cannot outlive us.
    requests: BufWriter<ChildStdin>,
    replies: BufReader<ChildStdout>,
    /// Where it writes the bytes of an argument dump, once a call has asked for one.
    dump_folder: Option<TemporaryFolder>,
}

/// What a call leaves for `dfx_outputs`.
pub(super) struct Recording {
    pub files: Vec<File>,
    pub dumps: Vec<Dump>,
    pub dumped_bytes: PathBuf,
}

impl KernelProcess {
    pub fn start(compiled: &Compiled, options: ProcessOptions, job: &Job) -> Result<KernelProcess, String> {
        let cache = Cache::open()?;
        let program = toolchain::build(&compiled.code, &cache, job)?;
        let numbers = [options.threads as u64, options.limits.memory as u64, options.limits.steps];
        let mut command = Command::new(&program);
        command.args(numbers.map(|number| number.min(i64::MAX as u64).to_string()));
        command.arg(options.shared_file.unwrap_or(-1).to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let not_started = |error: io::Error| format!("{} cannot be started: {}", program.display(), error.kind());
        let mut child = ChildProcess::spawn(&mut command).map_err(not_started)?;
        let (requests, replies) =
            child.stdin.take().zip(child.stdout.take()).ok_or("the compiled kernel has no pipes")?;
        let (requests, replies) = (BufWriter::new(requests), BufReader::new(replies));
        let mut process = KernelProcess { child, requests, replies, dump_folder: None };
        // The program's file goes with the cache's work folder. Under QEMU, `spawn` returns before it has been opened.
        protocol::wait_for_start(&mut process.replies).map_err(|error| process.failure(&error))?;
        Ok(process)
    }

    fn dumped_bytes(&self) -> Option<PathBuf> {
        Some(self.dump_folder.as_ref()?.path().join("args.bin"))
    }

    pub fn call(
        &mut self,
        mut arguments: impl Iterator<Item = CallArgument>,
        dumps: bool,
    ) -> Result<CallReply, String> {
        if dumps && self.dump_folder.is_none() {
            let no_folder = |error: io::Error| format!("there is no temporary folder for the dump: {}", error.kind());
            self.dump_folder = Some(TemporaryFolder::new().map_err(no_folder)?);
        }
        let dump = self.dumped_bytes().filter(|_| dumps);
        let sent = protocol::write_call(&mut self.requests, dump.as_deref(), &mut arguments);
        sent.and_then(|()| protocol::read_call_reply(&mut self.replies)).map_err(|error| self.failure(&error))
    }

    /// That of the last call.
    pub fn recording(&mut self, compiled: &Compiled) -> Result<Recording, String> {
        let sent = self.requests.write_all(protocol::TRACE_REQUEST).and_then(|()| self.requests.flush());
        let trace =
            sent.and_then(|()| protocol::read_trace(&mut self.replies)).map_err(|error| self.failure(&error))?;
        let dumped_bytes = self.dumped_bytes().unwrap_or_default();
        Ok(Recording { files: trace.files(compiled), dumps: trace.dumps(compiled), dumped_bytes })
    }

    fn failure(&mut self, error: &io::Error) -> String {
        if error.kind() == io::ErrorKind::InvalidData {
            return "the compiled kernel's report is damaged".into();
        }
        let mut said = Vec::new();
        let _ = self.child.stderr.take().map(|mut pipe| pipe.read_to_end(&mut said));
        let said = String::from_utf8_lossy(&said);
        match self.child.wait() {
            Ok(status) if status.code() == Some(FAULT) => said.into(),
            Ok(status) => format!("the compiled kernel stopped ({status}). {said}"),
            Err(error) => format!("the compiled kernel was lost: {}", error.kind()),
        }
    }
}

impl Drop for KernelProcess {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
