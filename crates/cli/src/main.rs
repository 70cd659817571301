//! The `tilescope` binary. It parses arguments, asks the workspace, and prints or serves the answers.

mod arguments;
mod child;
mod commands;
mod mcp;
mod reply;
mod server;
mod signals;
mod tabulate;
mod terminal;
mod values;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments = arguments::parse();
    let shared = arguments.shared.clone();
    let outcome = signals::clean_up_on_signal().and_then(|()| commands::run(arguments));
    outcome.unwrap_or_else(|error| reply::fail(&error, &shared))
}
