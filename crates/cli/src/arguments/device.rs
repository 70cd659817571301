//! Says which program a device's records are held to.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use tilescope_driver::read_program;
use tilescope_workspace::values::existing;
use tilescope_workspace::{ChipProgram, LimitOptions, ProgramChoice};

use super::SourceOptions;
use crate::opener::{Needs, Opener};

#[derive(Debug, Args)]
pub struct ProgramOptions {
    /// The kernel's file or its build folder [default: the build that is open]
    #[arg(long, value_name = "KERNEL_OR_BUILD", value_parser = existing)]
    pub program: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    limits: LimitOptions,
}

impl ProgramOptions {
    /// Calls `ask` with what these options say. `kernels` are the files of further programs.
    pub fn with_choice<T>(
        &self,
        kernels: &[PathBuf],
        opener: &Opener,
        ask: impl FnOnce(&ProgramChoice) -> Result<T>,
    ) -> Result<T> {
        let (options, limits, query) = (&opener.options, self.limits.limits(), self.source.query(None));
        let supplied = || query.inputs.supplied(options);
        let build;
        let mut programs = Vec::new();
        match &self.program {
            None if kernels.is_empty() => return ask(&ProgramChoice { given: None, supplied: supplied()?, limits }),
            None => {}
            Some(folder) if folder.is_dir() => {
                build = opener.open(std::slice::from_ref(folder), Needs::OnlyBuilds)?;
                let choice = ProgramChoice { supplied: supplied()?, ..Default::default() };
                programs = choice.or_open(|| ChipProgram::all_in(&build));
                ensure!(
                    !programs.is_empty(),
                    "{}: it has no snapshots; compile with `RunConfig(dump_passes=True)`",
                    folder.display()
                );
            }
            Some(file) => programs.push(read_program(file, &query, options)?),
        }
        for file in kernels {
            programs.push(read_program(file, &query, options)?);
        }
        ask(&ProgramChoice { given: Some(&programs), limits, ..Default::default() })
    }
}
