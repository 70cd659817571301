//! Serves the commands that only read as MCP tools: JSON-RPC, a message a line, on standard input and output.
//!
//! Tools need four methods and one notification. The protocol's SDK would add minutes to every release build for them.

mod calls;
mod replies;
mod tools;

use std::ffi::OsString;
use std::io::{self, BufRead};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread::{self, Scope};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use tilescope_model::wording::listed;

use crate::arguments::Shared;
use calls::{Calls, page_of};
use replies::Replies;
use tools::{TOOLS, Tool};

/// They agree on all that is used here. The latest comes first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const NOT_JSON: i32 = -32700;
const NOT_A_REQUEST: i32 = -32600;
const NO_SUCH_METHOD: i32 = -32601;
const WRONG_PARAMETERS: i32 = -32602;

struct Server {
    paths: Vec<PathBuf>,
    /// The limits and source roots that the server was given.
    shared: Vec<OsString>,
    calls: Calls,
}

pub fn serve(paths: Vec<PathBuf>, shared: &Shared) -> Result<ExitCode> {
    for path in &paths {
        ensure!(path.exists(), "{}: there is no such file or folder", path.display());
    }
    let server = Server { paths, shared: shared.reading_options(), calls: Calls::default() };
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

fn described(tool: &Tool) -> Value {
    let (description, schema) = tool.describe();
    let annotations = json!({ "readOnlyHint": true, "idempotentHint": true, "openWorldHint": false });
    json!({ "name": tool.name(), "description": description, "inputSchema": schema, "annotations": annotations })
}

impl Server {
    fn receive<'a>(&'a self, message: &Value, replies: &Arc<Replies>, scope: &'a Scope<'a, '_>) {
        let (id, given) = (&message["id"], &message["params"]);
        match message["method"].as_str() {
            None => replies.refuse(id, NOT_A_REQUEST, "expected a request, with a `method`"),
            Some("notifications/cancelled") => self.calls.cancel(&given["requestId"].to_string()),
            Some(_) if id.is_null() => {}
            Some("initialize") => replies.answer(id, self.introduction(&given["protocolVersion"])),
            Some("ping") => replies.answer(id, json!({})),
            Some("tools/list") => replies.answer(id, json!({ "tools": Value::from_iter(TOOLS.iter().map(described)) })),
            Some("tools/call") => match TOOLS.iter().find(|tool| given["name"] == tool.name()) {
                Some(tool) => {
                    let arguments = given["arguments"].as_object().cloned().unwrap_or_default();
                    if let Err(error) = self.call(id.clone(), tool, &arguments, replies.clone(), scope) {
                        replies.answer_with_text(id, Err(error));
                    }
                }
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

    fn call<'a>(
        &'a self,
        id: Value,
        tool: &Tool,
        given: &Map<String, Value>,
        replies: Arc<Replies>,
        scope: &'a Scope<'a, '_>,
    ) -> Result<()> {
        let page = given.get("page").filter(|it| !it.is_null()).map_or(Some(1), Value::as_u64);
        let page = page.filter(|&page| page > 0).context("`page` counts from 1")? as usize;
        let words = [self.shared.clone(), tool.command_line(given, &self.paths)?].concat();
        let output = self.calls.start(&id.to_string(), &words)?;
        scope.spawn(move || {
            if let Some((text, has_answered)) = self.calls.finish(&id.to_string(), output) {
                replies.answer_with_text(&id, page_of(&text, page).map(|page| (page, has_answered)));
            }
        });
        Ok(())
    }
}
