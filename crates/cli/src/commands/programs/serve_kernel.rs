use std::io::{self, BufRead};
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use crate::arguments::{ServeKernelOptions, Shared};

pub fn run(options: &ServeKernelOptions, shared: &Shared) -> Result<ExitCode> {
    let (sender, requests) = mpsc::channel();
    // It ends the process even in the middle of a call, so that a kernel never outlives Python.
    let listen = move || {
        let _ = io::stdin().lock().lines().map_while(Result::ok).try_for_each(|request| sender.send(request));
        tilescope_workspace::clean_up_before_exit();
        std::process::exit(0);
    };
    std::thread::Builder::new().spawn(listen).context("cannot start a thread")?;

    let spinner = ProgressBar::new_spinner();
    let progress = |done, all| match done < all {
        true => spinner.set_message(super::compiling_message(done, all)),
        false => spinner.finish_and_clear(),
    };
    let (path, replies) = (&options.compile.path, &mut io::stdout().lock());
    // Python has gone if a reply cannot be written.
    let _ = tilescope_workspace::serve_kernel(
        path,
        &options.query(),
        &shared.open_options(),
        &progress,
        &requests,
        replies,
    );
    Ok(ExitCode::SUCCESS)
}
