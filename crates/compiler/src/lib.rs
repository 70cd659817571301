//! Compiles a PyPTO program for this CPU: small passes over the one IR, and then C from the last snapshot.
//!
//! Nothing here does I/O. It gives the files of a build folder, and reads what the built program reports. The C in
//! `runtime/` runs the tasks.

mod c;
mod entry;
mod hints;
mod links;
mod narrowing;
mod passes;
mod refusal;
mod reports;
pub mod trace;
mod types;
mod writing;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tilescope_ir::{Function, FunctionKind, Program};
use tilescope_model::{Platform, SourcePlace, Space};

pub use entry::Target;
pub use refusal::Refusal;

pub struct File {
    /// Within the build folder, with `/`.
    pub path: String,
    pub text: String,
}

/// The program after a pass.
struct Snapshot {
    pass: &'static str,
    text: String,
    /// By line, from 1.
    spans: Vec<(u32, SourcePlace)>,
    took: Duration,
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
    tasks: Vec<(String, FunctionKind)>,
    snapshots: Vec<Snapshot>,
    took: Duration,
}

impl Compiled {
    fn record(&mut self, pass: &'static str, took: Duration) {
        entry::declare_symbols(&mut self.program);
        let text = self.program.to_string();
        self.snapshots.push(Snapshot { pass, spans: self.program.spans(), text, took });
    }

    fn run_passes(&mut self, has_plan: bool) -> Result<(), (&'static str, Refusal)> {
        self.record("frontend", Duration::ZERO);
        for &(name, pass) in passes::PIPELINE.iter().filter(|_| !has_plan) {
            let (began, mut program) = (Instant::now(), self.program.clone());
            pass(&mut program, &passes::Context { entry: &self.entry, platform: self.platform })
                .map_err(|it| (name, it))?;
            self.program = program;
            self.record(name, began.elapsed());
        }
        if let Some(entry) = self.program.function(&self.entry) {
            let generated = c::generate(&self.program, entry, self.platform).map_err(|it| ("codegen", it))?;
            (self.code, self.tasks) = (generated.files, generated.tasks);
        }
        Ok(())
    }
}

/// What a function of the last snapshot needs of each space.
pub fn peak_bytes(function: &Function) -> BTreeMap<Space, u64> {
    passes::addresses::laid_out(function).1
}

/// A program whose tiles have addresses goes through no pass: its C is written for those addresses.
pub fn compile(program: &Program, target: &Target) -> Compiled {
    let (began, has_plan) = (Instant::now(), entry::has_plan(program));
    let (program, entry) = entry::prepared(program, target);
    let (code, tasks, snapshots, took) = Default::default();
    let mut compiled =
        Compiled { entry, program, platform: target.platform, code, failure: None, tasks, snapshots, took };
    compiled.failure = compiled.run_passes(has_plan).err();
    Compiled { took: began.elapsed(), ..compiled }
}
