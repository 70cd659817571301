use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory};

use super::CommandLine;
use crate::arguments::Shared;
use crate::command::Run;
use crate::reply;

#[derive(Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Run for Completions {
    fn run(self, _: &Shared) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "tilescope", &mut script);
        reply::write_out(&String::from_utf8(script)?).map(|()| ExitCode::SUCCESS)
    }
}
