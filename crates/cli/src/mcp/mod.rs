//! Serves the commands that only read as MCP tools: JSON-RPC, a message a line, on standard input and output.
//!
//! Tools need four methods and one notification. The protocol's SDK would add minutes to every release build for them.

mod replies;
mod structured;
mod text;
mod tools;

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, Scope};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};
use tilescope_model::wording::listed;
use tilescope_model::{Job, Progress, lock};
use tilescope_server::{WorkspaceCache, run_apart, with_progress};
use tilescope_workspace::OpenOptions;

use crate::arguments::Shared;
use crate::command::Tool;
use crate::opener::Opener;
use crate::reply::MAX_WARNINGS;
use crate::signals;
use crate::terminal::Page;
use replies::Replies;
use text::{page_of, plain_text};
use tools::OfferedTool;

/// They agree on all that is used here. The latest comes first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const NOT_JSON: i32 = -32700;
const NOT_A_REQUEST: i32 = -32600;
const NO_SUCH_METHOD: i32 = -32601;
const WRONG_PARAMETERS: i32 = -32602;

struct Server {
    paths: Vec<PathBuf>,
    /// With the limits and source roots that the server was given.
    options: OpenOptions,
    tools: Vec<OfferedTool>,
    cache: WorkspaceCache,
    /// Of the calls that are running, by their request's id.
    jobs: Mutex<BTreeMap<String, Job>>,
}

/// `tools` has an item for each of the commands in `command_line`.
pub fn serve(
    paths: Vec<PathBuf>,
    shared: &Shared,
    mut command_line: clap::Command,
    tools: Vec<Option<Tool>>,
) -> Result<ExitCode> {
    for path in &paths {
        ensure!(path.exists(), "{}: there is no such file or folder", path.display());
    }
    // It gives each command the shared options.
    command_line.build();
    let commands = tools.into_iter().zip(command_line.get_subcommands());
    let server = Server {
        paths,
        options: shared.open_options(),
        tools: commands.filter_map(|(tool, command)| Some(OfferedTool::new(tool?, command))).collect(),
        cache: WorkspaceCache::new(shared.open_options()),
        jobs: Mutex::default(),
    };
    signals::exit_when_reader_leaves();
    thread::scope(|scope| {
        for line in io::stdin().lock().split(b'\n') {
            let line = line.context("cannot read standard input")?;
            match serde_json::from_slice(&line) {
                Ok(Value::Array(batch)) if !batch.is_empty() => {
                    let replies = Arc::new(Replies::to_batch());
                    batch.iter().for_each(|message| server.receive(message, &replies, scope));
                }
                Ok(message) => server.receive(&message, &Arc::new(Replies::to_single()), scope),
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(error) => Replies::to_single().refuse(&Value::Null, NOT_JSON, &error.to_string()),
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

impl Server {
    fn receive<'a>(&'a self, message: &Value, replies: &Arc<Replies>, scope: &'a Scope<'a, '_>) {
        let (id, given) = (&message["id"], &message["params"]);
        match message["method"].as_str() {
            None => replies.refuse(id, NOT_A_REQUEST, "expected a request, with a `method`"),
            Some("notifications/cancelled") => self.cancel(&given["requestId"]),
            Some(_) if id.is_null() => {}
            Some("initialize") => replies.answer(id, self.introduction(&given["protocolVersion"])),
            Some("ping") => replies.answer(id, json!({})),
            Some("tools/list") => {
                replies.answer(id, json!({ "tools": Value::from_iter(self.tools.iter().map(OfferedTool::describe)) }))
            }
            Some("tools/call") => match self.tools.iter().find(|tool| given["name"] == tool.name()) {
                Some(tool) => self.start(id.clone(), tool, given.clone(), replies.clone(), scope),
                None => replies.refuse(id, WRONG_PARAMETERS, &format!("there is no tool {}", given["name"])),
            },
            Some(other) => replies.refuse(id, NO_SUCH_METHOD, &format!("there is no method `{other}`")),
        }
    }

    fn introduction(&self, wanted: &Value) -> Value {
        let paths = Vec::from_iter(self.paths.iter().map(|path| path.display().to_string()));
        let instructions = format!(
            "Reads the accelerator runs, traces and compiler output under {}, as they are at each call. Start with \
             `summary`. A command or option that an answer names is a tool or an argument here, with _ for -.",
            listed(&paths, 8)
        );
        json!({
            "protocolVersion": VERSIONS.into_iter().find(|version| wanted == version).unwrap_or(VERSIONS[0]),
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "tilescope", "version": env!("CARGO_PKG_VERSION") },
            "instructions": instructions,
        })
    }

    fn jobs(&self) -> MutexGuard<'_, BTreeMap<String, Job>> {
        lock(&self.jobs)
    }

    fn cancel(&self, id: &Value) {
        if let Some(job) = self.jobs().remove(&id.to_string()) {
            job.cancel();
        }
    }

    fn start<'a>(
        &'a self,
        id: Value,
        tool: &'a OfferedTool,
        given: Value,
        replies: Arc<Replies>,
        scope: &'a Scope<'a, '_>,
    ) {
        if self.jobs().contains_key(&id.to_string()) {
            return replies.fail(&id, &format!("a call with the id {id} is still running"));
        }
        let job = self.jobs().entry(id.to_string()).or_default().clone();
        scope.spawn(move || {
            let report = progress_reporter(&given["_meta"]["progressToken"]);
            let result = with_progress(&job, report, || run_apart(|| self.call(tool, &given["arguments"], &job)));
            // A cancelled call gets no reply, and its id may be another's by now.
            let mut jobs = self.jobs();
            if job.is_cancelled() {
                return;
            }
            jobs.remove(&id.to_string());
            match result.map_err(|reason| anyhow!(reason)).and_then(|result| result) {
                Ok(result) => replies.answer(&id, result),
                Err(error) => replies.fail(&id, &format!("{error:#}")),
            }
        });
    }

    fn call(&self, tool: &OfferedTool, arguments: &Value, job: &Job) -> Result<Value> {
        let page = if arguments["page"].is_null() { Some(1) } else { arguments["page"].as_u64() };
        let page = page.filter(|&page| page > 0).context("`page` counts from 1")? as usize;
        let has_top = !arguments["top"].is_null();
        let arguments = tool.parse(&arguments.as_object().cloned().unwrap_or_default(), &self.paths)?;

        let clock_hz = arguments.get_one("clock_hz").copied().or(self.options.clock_hz);
        let opener = Opener::new(OpenOptions { clock_hz, ..self.options.clone() }, Some(&self.cache), job);
        let reply = match (tool.tool.call)(&arguments, &opener) {
            Ok(reply) => reply,
            Err(error) => {
                job.check()?;
                let mut explanation = Page::unbounded();
                explanation.findings(&opener.explanation(), MAX_WARNINGS);
                let text = format!("{error:#}\n{}", plain_text(&explanation));
                return Err(anyhow!(page_of(&text, 1)?.trim_end().to_owned()));
            }
        };
        Ok(json!({
            "content": [{ "type": "text", "text": page_of(&plain_text(&reply.page), page)? }],
            "structuredContent": structured::shortened(&reply.json.parse()?, &tool.output_schema, page == 1, has_top),
            "isError": false,
        }))
    }
}

/// The protocol wants a number that only rises. A job's count starts again at each step, so that goes in the message.
fn progress_reporter(token: &Value) -> impl FnMut(Option<Progress>) + Send {
    let mut report_count = 0;
    move |progress| {
        let Some(Progress { step, done, total }) = progress.filter(|_| !token.is_null()) else { return };
        report_count += 1;
        let message = if total > 1 { format!("{step}: {}%", done * 100 / total) } else { step.to_owned() };
        let params = json!({ "progressToken": token, "progress": report_count, "message": message });
        replies::send(&json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": params }));
    }
}
