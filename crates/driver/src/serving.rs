//! Serves the Python API: compiles one kernel, and then runs its calls until the caller has gone.
//!
//! Requests and replies are lines of JSON. Tensors lie in a file in memory that Python shares with the kernel's
//! process, so a request holds only their offsets.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;
use tilescope_semantics::given_scalar;

use anyhow::{Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tilescope_compiler::Compiled;
use tilescope_compiler::protocol::{CallArgument, CallReply};
use tilescope_ir::{Number, Type};
use tilescope_model::{Code, Finding};
use tilescope_semantics::source::DryRun;

use super::build_folder::replace_timeline;
use super::compiling::Destination;
use super::process::{KernelProcess, ProcessOptions, thread_count};
use super::{Kernel, SourceQuery};
use tilescope_model::Job;
use tilescope_workspace::OpenOptions;

/// So many calls save their timeline before they return. That takes far longer than a small call.
const EAGER_CALLS: usize = 4;
/// A later call's is saved once no other has come for so long.
const PAUSE: Duration = Duration::from_millis(250);

pub struct ServeQuery {
    pub source: SourceQuery,
    /// The build folder. Without it, a new one.
    pub out: Option<PathBuf>,
    /// Whether `out` holds a build of this kernel already, and gets only timelines.
    pub keeps_build: bool,
    pub threads: Option<usize>,
    pub shared_file: i32,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    /// For each parameter, a tensor's offset or a scalar's value. JSON has no infinity, so a float is a text.
    Call(Vec<Value>),
    /// The same, with an argument dump beside its timeline.
    DumpedCall(Vec<Value>),
    SaveTimeline,
}

struct Server<'a> {
    compiled: Compiled,
    build: PathBuf,
    options: ProcessOptions,
    job: &'a Job,
    process: Option<KernelProcess>,
    calls: usize,
    has_unsaved_timeline: bool,
    /// Those that go into the next reply.
    findings: Vec<Finding>,
}

impl Server<'_> {
    fn arguments(&self, given: &[Value]) -> Result<Vec<CallArgument>, String> {
        let entry = self.compiled.program.function(&self.compiled.entry).ok_or("the kernel has no entry")?;
        let mut arguments = Vec::new();
        for (position, parameter) in entry.parameters.iter().enumerate() {
            let given = given.get(position).unwrap_or(&Value::Null);
            let float = given.as_str().and_then(|text| text.parse().ok()).or(given.as_f64());
            let (number, data_type) = match (entry.ty(parameter.value), given.as_i64(), float) {
                (Type::Scalar(data_type), Some(integer), _) => (Number::Integer(integer), *data_type),
                (Type::Scalar(data_type), _, Some(float)) if data_type.is_float() => (Number::Float(float), *data_type),
                (_, Some(offset), _) => {
                    arguments.push(CallArgument::Shared(offset));
                    continue;
                }
                (ty, ..) => {
                    let name = tilescope_syntax::names::in_source(entry.name_of(parameter.value));
                    return Err(format!("`{name}` is {ty}, and {given} is not"));
                }
            };
            arguments.push(CallArgument::Bytes(given_scalar(number, data_type).bytes()));
        }
        Ok(arguments)
    }

    fn call(&mut self, given: &[Value], dumps: bool) -> Result<CallReply, String> {
        let arguments = self.arguments(given)?;
        let mut process = match self.process.take() {
            Some(process) => process,
            None => KernelProcess::start(&self.compiled, self.options, self.job)?,
        };
        let reply = process.call(arguments.into_iter(), dumps)?;
        for (source, message) in &reply.warnings {
            self.findings.push(Finding::new(Code::IndexPastEnd, message).at_source(Some(source)));
        }
        self.process = Some(process);
        self.has_unsaved_timeline = true;
        self.calls += 1;
        if self.calls <= EAGER_CALLS || dumps {
            self.save_timeline();
        }
        Ok(reply)
    }

    fn save_timeline(&mut self) {
        let is_wanted = std::mem::take(&mut self.has_unsaved_timeline) && self.build.is_dir();
        let Some(process) = self.process.as_mut().filter(|_| is_wanted) else { return };
        match process.recording(&self.compiled) {
            Ok(recording) => self.findings.extend(replace_timeline(&self.build, &recording)),
            Err(_) => self.process = None,
        }
    }

    /// The bytes of the tensors that a call returned follow its line.
    fn answer(&mut self, request: &str, replies: &mut dyn Write) -> io::Result<()> {
        let outcome = match serde_json::from_str(request) {
            Ok(Request::Call(given)) => self.call(&given, false),
            Ok(Request::DumpedCall(given)) => self.call(&given, true),
            Ok(Request::SaveTimeline) => {
                self.save_timeline();
                Ok(CallReply::default())
            }
            Err(error) => Err(error.to_string()),
        };
        let (returned, error) = outcome.map_or_else(|error| (Vec::new(), Some(error)), |reply| (reply.returned, None));
        let described = Vec::from_iter(returned.iter().map(
            |tensor| json!({ "dtype": tensor.data_type.as_str(), "shape": tensor.shape, "bytes": tensor.bytes.len() }),
        ));
        let findings = std::mem::take(&mut self.findings);
        write_reply(replies, &json!({ "returned": described, "findings": findings, "error": error }))?;
        returned.iter().try_for_each(|tensor| replies.write_all(&tensor.bytes))?;
        replies.flush()
    }
}

fn write_reply(replies: &mut dyn Write, reply: &Value) -> io::Result<()> {
    replies.write_all(format!("{reply}\n").as_bytes())
}

/// Gives the first reply, which is that of `compile` with the entry's parameters, and a server if it compiled.
fn start<'a>(
    path: &Path,
    query: &ServeQuery,
    options: &OpenOptions,
    job: &'a Job,
) -> Result<(Value, Option<Server<'a>>)> {
    let destination = match &query.out {
        _ if query.keeps_build => Destination::Nowhere,
        Some(out) => Destination::Folder(out),
        None => Destination::NewFolder,
    };
    let (built, compiled) = Kernel::read(path, &query.source, DryRun::Yes, options)?.build(destination)?;
    let parameters = compiled.as_ref().map(Compiled::parameters);
    let reply = json!({ "built": built, "parameters": parameters, "findings": built.findings });
    let (threads, limits) = (thread_count(query.threads), query.source.inputs.limits);
    let server = compiled.map(|compiled| Server {
        compiled,
        build: query.out.clone().or(built.out.map(PathBuf::from)).unwrap_or_default(),
        options: ProcessOptions { threads, limits, shared_file: Some(query.shared_file) },
        job,
        process: None,
        calls: 0,
        has_unsaved_timeline: false,
        findings: Vec::new(),
    });
    Ok((reply, server))
}

pub fn serve_kernel(
    path: &Path,
    query: &ServeQuery,
    options: &OpenOptions,
    job: &Job,
    requests: &Receiver<String>,
    replies: &mut dyn Write,
) -> io::Result<()> {
    let failed = |error: Error| (json!({ "error": error.to_string(), "findings": [] }), None);
    let (reply, server) = start(path, query, options, job).unwrap_or_else(failed);
    write_reply(replies, &reply)?;
    replies.flush()?;
    let Some(mut server) = server else { return Ok(()) };
    loop {
        let patience = if server.has_unsaved_timeline { PAUSE } else { Duration::MAX };
        match requests.recv_timeout(patience) {
            Ok(request) => server.answer(&request, replies)?,
            Err(RecvTimeoutError::Timeout) => server.save_timeline(),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
