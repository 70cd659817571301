//! The commands that keep running, to answer a page.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;
use tilescope_workspace::{Session, TemporaryFolder};

use super::open_owned;
use crate::arguments::{Shared, Window};
use crate::reply::{self, Reply};
use crate::server::Server;
use crate::terminal::{Page, dim};

/// `link` is the view to start on, as the address holds it.
pub fn open(paths: &[PathBuf], link: &str, window: &Window, shared: &Shared) -> Result<ExitCode> {
    // A port that is taken should not cost a long load first.
    let server = Server::bind(window.port)?;
    let session = Session::new(open_owned(paths, shared.open_options())?);
    let url = server.url() + link;
    let status = {
        let workspace = session.workspace();
        let reply = Reply { answer: &json!({ "url": url }), findings: workspace.input_findings() };
        if shared.json {
            reply::write_out(&(serde_json::to_string(&reply)? + "\n"))?;
        } else {
            reply::warn(reply.findings);
            reply::write_out(&format!("{url}\n"))?;
        }
        reply.status(shared)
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
    server.run(session, shared.open_options())?;
    Ok(status)
}

/// Without one, the system's opener would start a text browser in this terminal.
fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "WSL_DISTRO_NAME"].into_iter().any(is_set)
}

/// The folder is removed when it is dropped.
pub fn examples() -> Result<TemporaryFolder> {
    let unwritable = "cannot write the example to a temporary folder";
    let folder = TemporaryFolder::new().context(unwritable)?;
    folder.fill(tilescope_assets::write_examples).context(unwritable)?;
    // This example's build is made afresh. Its run was recorded, so that the demo needs no C compiler.
    let example = folder.path().join("transformer-block");
    tilescope_workspace::compile(&example.join("kernel.py"), &Default::default(), Some(&example), &Default::default())?;
    Ok(folder)
}

pub fn demo(window: &Window, shared: &Shared) -> Result<ExitCode> {
    open(&[examples()?.path().to_owned()], "", window, shared)
}

pub fn serve_stdio(paths: &[PathBuf], shared: &Shared) -> Result<ExitCode> {
    let session = Session::new(open_owned(paths, shared.open_options())?);
    let connection = session.connect(|message| {
        // If the editor has gone, standard input ends too.
        let _ = serde_json::to_string(message).map(|text| writeln!(io::stdout(), "{text}"));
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
