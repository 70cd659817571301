//! Runs the passes in turn, keeps a snapshot after each, and generates C from the last.

use std::time::{Duration, Instant};

use tilescope_ir::{FunctionKind, Program, print};
use tilescope_model::{Platform, SourcePlace};

use crate::c::{self, File};
use crate::entry::{self, Target};
use crate::passes::{Pass, make_names_unique, planned};
use crate::refusal::Refusal;

/// The program after a pass.
pub(crate) struct Snapshot {
    pub pass: &'static str,
    pub text: String,
    /// By line, from 1.
    pub spans: Vec<(u32, SourcePlace)>,
    pub took: Duration,
}

pub struct Compiled {
    pub entry: String,
    /// After the last pass that succeeded.
    pub program: Program,
    pub platform: Platform,
    /// The C, with its runtime. There is none after a failure.
    pub code: Vec<File>,
    /// The pass that failed, and why.
    pub failure: Option<(&'static str, Refusal)>,
    /// The functions that are submitted, by the number that the runtime reports.
    pub(crate) tasks: Vec<(String, FunctionKind)>,
    pub(crate) snapshots: Vec<Snapshot>,
    pub(crate) took: Duration,
}

impl Compiled {
    fn record(&mut self, pass: &'static str, took: Duration) {
        let printed = print::to_syntax(&self.program).printed();
        self.snapshots.push(Snapshot { pass, spans: printed.spans, text: printed.text, took });
    }

    fn run_passes(&mut self) -> Result<(), (&'static str, Refusal)> {
        for pass in Pass::all() {
            let began = Instant::now();
            self.program =
                pass.run(&self.program, &self.entry, self.platform).map_err(|refusal| (pass.name(), refusal))?;
            self.record(pass.name(), began.elapsed());
        }
        Ok(())
    }

    fn build(&mut self, has_plan: bool) -> Result<(), (&'static str, Refusal)> {
        self.record("frontend", Duration::ZERO);
        if has_plan {
            planned::adapt(&mut self.program, &self.entry, self.platform).map_err(|refusal| ("codegen", refusal))?;
        } else {
            self.run_passes()?;
        }
        let generated =
            c::generate(&self.program, &self.entry, self.platform).map_err(|refusal| ("codegen", refusal))?;
        (self.code, self.tasks) = (generated.files, generated.tasks);
        Ok(())
    }
}

/// A program whose tiles have addresses goes through no pass: its C is written for those addresses.
pub fn compile(program: &Program, target: &Target) -> Compiled {
    let began = Instant::now();
    let has_plan = entry::has_plan(program);
    let (mut program, entry) = entry::prepared(program, target);
    if !has_plan {
        entry::forget_plan(&mut program);
    }
    program.functions.iter_mut().for_each(make_names_unique);
    let mut compiled = Compiled {
        entry,
        program,
        platform: target.platform,
        code: Vec::new(),
        failure: None,
        tasks: Vec::new(),
        snapshots: Vec::new(),
        took: Duration::ZERO,
    };
    compiled.failure = compiled.build(has_plan).err();
    compiled.took = began.elapsed();
    compiled
}
