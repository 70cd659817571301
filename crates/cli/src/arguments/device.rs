//! Says which program a device's records are held to.

use std::path::{Path, PathBuf};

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
    pub limits: LimitOptions,
}

impl ProgramOptions {
    pub fn of_file(&self, path: &Path, options: &OpenOptions) -> Result<ChipProgram<'static>> {
        Ok(tilescope_driver::read_program(path, &self.source.query(None), options)?)
    }

    /// With the shapes and values that the options give.
    pub fn completed<'a>(&self, programs: Vec<ChipProgram<'a>>, options: &OpenOptions) -> Result<Vec<ChipProgram<'a>>> {
        let supplied = self.source.query(None).inputs.supplied(options)?;
        Ok(programs.into_iter().map(|program| program.given(supplied.clone())).collect())
    }

    /// Calls `ask` with the programs of --program, if that is given.
    pub fn with_programs<T>(
        &self,
        opener: &Opener,
        ask: impl FnOnce(Option<&[ChipProgram]>) -> Result<T>,
    ) -> Result<T> {
        let options = &opener.options;
        let Some(path) = &self.program else { return ask(None) };
        if !path.is_dir() {
            return ask(Some(&[self.of_file(path, options)?]));
        }
        let build = opener.open(std::slice::from_ref(path), Needs::OnlyBuilds)?;
        let programs = self.completed(ChipProgram::all_in(&build), options)?;
        ensure!(
            !programs.is_empty(),
            "{}: it has no snapshots; compile with `RunConfig(dump_passes=True)`",
            path.display()
        );
        ask(Some(&programs))
    }
}
