//! Serves the commands that only read as MCP tools, on standard input and output.
//!
//! Each call runs this program again. So it sees the files as they are now, it can be cancelled, and an idle server
//! holds no memory.

mod tools;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use tilescope_model::wording::listed;

use crate::arguments::Shared;
use crate::reply::GATE_FAILED;
use tools::{TOOLS, Tool};

/// About 2,500 tokens.
const PAGE_LENGTH: usize = 8000;
const LONGEST_LINE: usize = 600;

struct Server {
    paths: Vec<PathBuf>,
    /// The limits and source roots that the server was given.
    shared: Vec<OsString>,
}

pub fn serve(paths: Vec<PathBuf>, shared: &Shared) -> Result<ExitCode> {
    for path in &paths {
        ensure!(path.exists(), "{}: there is no such file or folder", path.display());
    }
    let server = Server { paths, shared: shared.reading_options() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let running = server.serve(rmcp::transport::stdio()).await.context("no MCP client began a session")?;
        Ok(running.waiting().await.map(|_| ExitCode::SUCCESS)?)
    });
    runtime.shutdown_background();
    outcome
}

impl Server {
    /// The text, and whether it is an answer.
    async fn call(&self, tool: &Tool, given: &Map<String, Value>) -> Result<(String, bool)> {
        let page = given.get("page").filter(|it| !it.is_null()).map_or(Some(1), Value::as_u64);
        let page = page.filter(|&page| page > 0).context("`page` counts from 1")?;
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command.args(&self.shared).args(tool.command_line(given, &self.paths)?).env("NO_COLOR", "1");
        let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await?;
        let text = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned());
        let has_answered = output.status.success() || output.status.code() == Some(GATE_FAILED.into());
        Ok((page_of(text.join("\n\n").trim_matches('\n'), page as usize)?, has_answered))
    }
}

/// Whole lines, and a last one that says how to go on.
fn page_of(text: &str, number: usize) -> Result<String> {
    let mut pages = vec![String::new()];
    for line in text.lines() {
        let kept = &line[..line.floor_char_boundary(LONGEST_LINE)];
        let line = format!("{kept}{}\n", if kept.len() < line.len() { "…" } else { "" });
        match pages.last_mut().filter(|page| page.len() + line.len() <= PAGE_LENGTH) {
            Some(page) => *page += &line,
            None => pages.push(line),
        }
    }
    let count = pages.len();
    let page = pages.into_iter().nth(number - 1).with_context(|| format!("the last page is {count}"))?;
    Ok(if count == 1 {
        page
    } else {
        format!("{page}[Page {number} of {count}. Narrow the question, or give `page`.]")
    })
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let paths = Vec::from_iter(self.paths.iter().map(|path| path.display().to_string()));
        let instructions = format!(
            "Reads the accelerator runs, traces and compiler output under {}, as they are at each call. Start with \
             `summary`. A command or option that an answer names is a tool or an argument here, with _ for -.",
            listed(&paths, 8)
        );
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tilescope", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let described = |tool: &Tool| {
            let (about, schema) = tool.describe();
            let annotations = ToolAnnotations::new().read_only(true).idempotent(true).open_world(false);
            rmcp::model::Tool::new(tool.name(), about, schema).annotate(annotations)
        };
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(described).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TOOLS.iter().find(|tool| tool.name() == request.name);
        let tool =
            tool.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None))?;
        let given = request.arguments.unwrap_or_default();
        let outcome = context.ct.run_until_cancelled(self.call(tool, &given)).await.context("cancelled").flatten();
        let (text, has_answered) = outcome.unwrap_or_else(|error| (format!("{error:#}"), false));
        let content = vec![ContentBlock::text(text)];
        Ok(if has_answered { CallToolResult::success(content) } else { CallToolResult::error(content) }.into())
    }
}
