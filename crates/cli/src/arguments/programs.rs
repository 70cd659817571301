//! The options of the commands that start from a kernel's source.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tilescope_driver::{Engine, RunQuery, ServeQuery, SourceQuery};
use tilescope_model::Platform;
use tilescope_workspace::values::{constant, platform, size};
use tilescope_workspace::{GivenInputs, RunningOptions};

use super::Window;

#[derive(Debug, Args)]
pub struct SourceOptions {
    /// The function to start from, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Take this for a module's constant. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = constant)]
    constant: Vec<(String, String)>,
    /// Take the capacities of a2a3 or a5 [default: a2a3]
    #[arg(long, value_parser = platform)]
    platform: Option<Platform>,
    /// For the Python API: the modules' texts, as it has them at run time
    #[arg(long, hide = true)]
    modules: Option<PathBuf>,
    #[command(flatten)]
    given: GivenInputs,
}

impl SourceOptions {
    pub fn query(&self, running: Option<&RunningOptions>) -> SourceQuery {
        SourceQuery {
            entry: self.entry.clone(),
            constants: self.constant.clone(),
            platform: self.platform,
            modules: self.modules.clone(),
            inputs: self.given.query(running),
        }
    }
}

#[derive(Debug, Args)]
pub struct CompileOptions {
    /// A kernel file, or a snapshot of PyPTO's printed IR
    #[arg(value_name = "KERNEL")]
    pub path: PathBuf,
    /// The build folder [default: a new one in $PYPTO_PROG_BUILD_DIR, or else in build_output]
    #[arg(long, short, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub source: SourceOptions,
}

#[derive(Debug, Args)]
pub struct ServeKernelOptions {
    #[command(flatten)]
    pub compile: CompileOptions,
    /// --out holds a build of this kernel already, and gets only timelines
    #[arg(long, requires = "out")]
    keep_build: bool,
    /// How many threads run the tasks [default: one for each core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The descriptor of the open file that holds the tensors
    #[arg(long)]
    shared_file: i32,
    /// Stop a call that needs more memory for itself
    #[arg(long, value_parser = size)]
    max_memory: u64,
}

impl ServeKernelOptions {
    pub fn query(&self) -> ServeQuery {
        let mut source = self.compile.source.query(None);
        source.inputs.limits.memory = self.max_memory as usize;
        let (out, threads) = (self.compile.out.clone(), self.threads.map(Into::into));
        ServeQuery { source, out, keeps_build: self.keep_build, threads, shared_file: self.shared_file }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum EngineName {
    /// It needs nothing else, and can show any value
    Interpreter,
    /// Generated C on a pool of threads. It needs a C compiler, and leaves its build and its timeline in --out
    Compiled,
}

#[derive(Debug, Args)]
pub struct RunOptions {
    /// A kernel file, or a snapshot of PyPTO's printed IR
    #[arg(value_name = "KERNEL")]
    pub path: PathBuf,
    /// Write each output to <parameter>.npy in this folder, and generated inputs to inputs/ below it
    #[arg(long, short, value_name = "FOLDER")]
    pub out: Option<PathBuf>,

    /// Show the values that a name takes. May be repeated
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
    /// What runs it [default: interpreter, or with --open, --threads or --dump-args compiled]
    #[arg(long)]
    engine: Option<EngineName>,
    /// How many threads run a compiled kernel's tasks [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Save each task's arguments beside the timeline, as the device's runtime does, for `tilescope dump`
    #[arg(long)]
    dump_args: bool,
    /// Show the build, the timeline and any output that differs from --expect in the browser
    #[arg(long)]
    pub open: bool,
    #[command(flatten)]
    pub window: Window,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    running: RunningOptions,
}

impl RunOptions {
    pub fn query(&self) -> anyhow::Result<RunQuery> {
        let needs_code = self.open || self.threads.is_some() || self.dump_args;
        let is_compiled = self.engine.map_or(needs_code, |it| it == EngineName::Compiled);
        anyhow::ensure!(is_compiled || !needs_code, "--open, --threads and --dump-args need --engine compiled");
        anyhow::ensure!(!self.dump_args || self.open || self.out.is_some(), "--dump-args needs --out or --open");
        anyhow::ensure!(!is_compiled || self.print.is_empty(), "--print needs --engine interpreter");
        Ok(RunQuery {
            engine: if is_compiled {
                Engine::Compiled { threads: self.threads.map(Into::into), dumps_arguments: self.dump_args }
            } else {
                Engine::Interpreter
            },
            source: self.source.query(Some(&self.running)),
            out: self.out.clone(),

            prints: self.print.clone(),
        })
    }
}
