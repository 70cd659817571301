use std::io::{self, BufRead};
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::{Context, Result};

use crate::arguments::{ServeKernelOptions, Shared};
use crate::command::Run;
use crate::progress::with_progress_bar;

impl Run for ServeKernelOptions {
    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let (sender, requests) = mpsc::channel();
        // It ends the process even in the middle of a call, so that a kernel never outlives Python.
        let listen = move || {
            let _ = io::stdin().lock().lines().map_while(Result::ok).try_for_each(|request| sender.send(request));
            tilescope_output::clean_up_before_exit();
            std::process::exit(0);
        };
        std::thread::Builder::new().spawn(listen).context("cannot start a thread")?;

        let (path, replies) = (&self.compile.path, &mut io::stdout().lock());
        // Python has gone if a reply cannot be written.
        let _ = with_progress_bar(|job| {
            tilescope_driver::serve_kernel(path, &self.query(), &shared.open_options(), job, &requests, replies)
        });
        Ok(ExitCode::SUCCESS)
    }
}
