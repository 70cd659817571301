//! The commands that start from a kernel's source.

mod check;
mod run;

use std::process::ExitCode;

use anyhow::Result;

use crate::arguments::{ProgramCommand, Shared};

pub fn run(command: &ProgramCommand, shared: &Shared) -> Result<ExitCode> {
    match command {
        ProgramCommand::Check(options) => check::run(options, shared),
        ProgramCommand::Run(options) => run::run(options, shared),
    }
}
