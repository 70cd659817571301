//! The `tilescope` binary. It turns arguments into requests, and prints or serves the answers.

mod arguments;
mod child;
mod command;
mod commands;
mod mcp;
mod opener;
mod progress;
mod reply;
mod schema;
mod signals;
mod tabulate;
mod terminal;

use std::process::ExitCode;

fn main() -> ExitCode {
    let commands::CommandLine { command, shared } = commands::parse();
    let outcome = signals::clean_up_on_signal().and_then(|()| command.run(&shared));
    outcome.unwrap_or_else(|error| reply::fail(&error, &shared))
}
