//! Says which program a device's records are held to.

use std::path::{Path, PathBuf};
use tilescope_workspace::ProgramChoice;

use anyhow::{Result, ensure};
use clap::Args;
use tilescope_workspace::values::existing;
use tilescope_workspace::{ChipProgram, LimitOptions, OpenOptions};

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
    pub fn of_file(&self, path: &Path, options: &OpenOptions) -> Result<ChipProgram<'static>> {
        tilescope_driver::read_program(path, &self.source.query(None), options)
    }

    /// Calls `ask` with what these options say.
    pub fn with_choice<T>(&self, opener: &Opener, ask: impl FnOnce(&ProgramChoice) -> Result<T>) -> Result<T> {
        let (options, limits) = (&opener.options, self.limits.limits());
        let supplied = || self.source.query(None).inputs.supplied(options);
        let Some(path) = &self.program else {
            return ask(&ProgramChoice { given: None, supplied: supplied()?, limits });
        };
        let ask_about =
            |programs: &[ChipProgram]| ask(&ProgramChoice { given: Some(programs), limits, ..Default::default() });
        if !path.is_dir() {
            return ask_about(&[self.of_file(path, options)?]);
        }
        let build = opener.open(std::slice::from_ref(path), Needs::OnlyBuilds)?;
        let programs =
            ProgramChoice { supplied: supplied()?, ..Default::default() }.or_open(|| ChipProgram::all_in(&build));
        ensure!(
            !programs.is_empty(),
            "{}: it has no snapshots; compile with `RunConfig(dump_passes=True)`",
            path.display()
        );
        ask_about(&programs)
    }
}
