//! The commands that keep running, to answer a page.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_discovery::Inputs;
use tilescope_output::TemporaryFolder;
use tilescope_server::http::Server;
use tilescope_server::{Connection, watched_session};
use tilescope_session::Session;
use tilescope_workspace::Reply;

use crate::arguments::{Input, Shared, Window};
use crate::command::{Run, SchemaOf, schema_of};
use crate::progress::with_progress_bar;
use crate::terminal::{Page, dim};
use crate::{reply, signals};

#[derive(Args)]
pub struct Open {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
struct Served {
    /// The window's address. The reply is one line, and comes before the window is served.
    url: String,
}

impl Run for Open {
    const SCHEMA: Option<SchemaOf> = schema_of::<Served>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        open_alone(&self.input.paths, "", &self.window, shared)
    }
}

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    window: Window,
}

impl Run for Demo {
    const SCHEMA: Option<SchemaOf> = schema_of::<Served>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        open_alone(&[examples()?.path().to_owned()], "", &self.window, shared)
    }
}

#[derive(Args)]
pub struct Serve {
    #[arg(required_unless_present = "demo", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Serve the built-in examples
    #[arg(long)]
    demo: bool,
    /// One JSON message a line, on standard input and output
    #[arg(long, required = true)]
    stdio: bool,
}

impl Run for Serve {
    fn run(self, shared: &Shared) -> Result<ExitCode> {
        if self.demo { serve_stdio(&[examples()?.path().to_owned()], shared) } else { serve_stdio(&self.paths, shared) }
    }
}

fn start_session(paths: &[PathBuf], shared: &Shared) -> Result<Arc<Session>> {
    let workspace =
        with_progress_bar(|job| tilescope_workspace::open(&Inputs::new(paths), shared.open_options(), job))?;
    Ok(watched_session(workspace))
}

/// For a command that prints no other answer.
pub fn open_alone(paths: &[PathBuf], link: &str, window: &Window, shared: &Shared) -> Result<ExitCode> {
    ensure!(shared.csv.is_none(), "--csv needs a command that prints an answer, such as `functions`");
    open(paths, link, window, shared)
}

/// `link` is the view to start on, as the address holds it.
pub fn open(paths: &[PathBuf], link: &str, window: &Window, shared: &Shared) -> Result<ExitCode> {
    // A port that is taken should not cost a long load first.
    let server = Server::bind(window.port)?;
    let session = start_session(paths, shared)?;
    let url = server.url() + link;
    let status = {
        let workspace = session.workspace();
        let reply = Reply { answer: Served { url: url.clone() }, findings: workspace.input_findings.clone() };
        if shared.json {
            reply::write_out(&(serde_json::to_string(&reply)? + "\n"))?;
        } else {
            reply::warn(&reply.findings);
            reply::write_out(&format!("{url}\n"))?;
        }
        reply::status(&reply.findings, shared)
    };
    if status != ExitCode::SUCCESS {
        return Ok(status);
    }
    let mut page = Page::for_stderr();
    let launch = || has_display() && open::that_detached(&url).is_ok();
    if !window.no_browser && !launch() {
        let port = server.port();
        page.line(dim(&format!("No browser here. From another machine: ssh -L {port}:127.0.0.1:{port} THIS_HOST")));
    }
    page.line(dim("Press Ctrl+C to stop."));
    reply::write_err(&page);
    server.run(session, signals::told_to_stop())?;
    Ok(status)
}

/// Without one, the system's opener would start a text browser in this terminal.
fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "WSL_DISTRO_NAME"].into_iter().any(is_set)
}

/// The folder is removed when it is dropped.
fn examples() -> Result<TemporaryFolder> {
    let unwritable = "cannot write the example to a temporary folder";
    let folder = TemporaryFolder::new().context(unwritable)?;
    folder.fill(tilescope_assets::write_examples).context(unwritable)?;
    // These builds are made afresh. Their runs were recorded, so that the demo needs no C compiler.
    for example in ["transformer-block", "wrong-task"].map(|name| folder.path().join(name)) {
        tilescope_driver::compile(
            &example.join("kernel.py"),
            &Default::default(),
            Some(&example),
            &Default::default(),
        )?;
    }
    Ok(folder)
}

fn serve_stdio(paths: &[PathBuf], shared: &Shared) -> Result<ExitCode> {
    let session = start_session(paths, shared)?;
    signals::exit_when_reader_leaves();
    let connection = Connection::new(session, |message| {
        // If the editor has gone, standard input ends too.
        let _ = writeln!(io::stdout(), "{}", message.to_json());
    });
    for line in io::stdin().lock().lines() {
        let line = line.context("cannot read standard input")?;
        if !line.trim().is_empty() {
            connection.receive(&line);
        }
    }
    connection.finish();
    Ok(ExitCode::SUCCESS)
}
