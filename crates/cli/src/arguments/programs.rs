//! The options of the commands that give a PyPTO program its meaning.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use tilescope_model::Platform;
use tilescope_workspace::semantics::{Gate, Limits, Number, StatedShape, Tolerance};
use tilescope_workspace::{Engine, InputQuery, RunQuery, ServeQuery, SourceQuery, VerifyQuery};

use super::Window;
use super::builds::Choice;
use crate::values::{constant, existing, not_negative, platform, scalar, shape, size, world_size};

#[derive(Debug, Subcommand)]
pub enum ProgramCommand {
    /// Find the mistakes in PyPTO kernels, without running the file
    Check(CheckOptions),
    /// Compile a PyPTO kernel to C for this CPU, with a snapshot after each pass
    Compile(CompileOptions),
    /// Run a PyPTO kernel on this CPU
    Run(RunOptions),
    /// For the Python API: compile a kernel, and then take its calls on standard input
    #[command(hide = true)]
    ServeKernel(ServeKernelOptions),
}

#[derive(Debug, Args)]
pub struct Given {
    /// A folder of <parameter>.npy or <parameter>.pt, or one .npz or .pt with them all
    #[arg(long, value_name = "PATH", value_parser = existing)]
    inputs: Option<PathBuf>,
    /// The shape of a bare pl.Tensor, such as x=16x64:FP16; without a name, of all others. May be repeated
    #[arg(long, value_name = "[NAME=]DIMS[:TYPE]", value_parser = shape)]
    shape: Vec<StatedShape>,
    /// The value of a scalar parameter. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = scalar)]
    scalar: Vec<(String, Number)>,
}

#[derive(Debug, Args)]
pub struct Running {
    /// Compare the outputs with these arrays, which are given as for --inputs
    #[arg(long, value_name = "PATH", value_parser = existing)]
    expect: Option<PathBuf>,
    /// The relative tolerance [default: by type]
    #[arg(long, value_name = "SHARE", value_parser = not_negative)]
    rtol: Option<f64>,
    /// The absolute tolerance [default: the relative one, times the mean size of the expected values]
    #[arg(long, value_name = "VALUE", value_parser = not_negative)]
    atol: Option<f64>,
    /// Let a share of the values be wrong, as pypto-lib does: 'out=ratio_allclose(atol=1e-4, rtol=1/128)', or
    /// 'ratio_reldiff(diff_thd=0.01, pct_thd=0.05)' for all other outputs. May be repeated
    #[arg(long, value_name = "[NAME=]GATE")]
    gate: Vec<Gate>,
    /// For the inputs that are generated
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop a run that needs more memory [default: 4G]
    #[arg(long, help_heading = "Limits", value_name = "SIZE", value_parser = size)]
    max_memory: Option<u64>,
    /// Stop a run that takes more steps [default: 200000000]
    #[arg(long, help_heading = "Limits", value_name = "N")]
    max_steps: Option<u64>,
}

impl Given {
    fn query(&self, running: Option<&Running>) -> InputQuery {
        let given = InputQuery {
            inputs: self.inputs.clone(),
            shapes: self.shape.clone(),
            scalars: self.scalar.clone(),
            ..InputQuery::default()
        };
        let Some(it) = running else { return given };
        let limits = Limits {
            memory: it.max_memory.map_or(given.limits.memory, |it| it as usize),
            steps: it.max_steps.unwrap_or(given.limits.steps),
        };
        InputQuery {
            expect: it.expect.clone(),
            seed: it.seed,
            tolerance: Tolerance { relative: it.rtol, absolute: it.atol, gates: it.gate.clone() },
            limits,
            ..given
        }
    }
}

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
    given: Given,
}

impl SourceOptions {
    pub fn query(&self, running: Option<&Running>) -> SourceQuery {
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
pub struct CheckOptions {
    /// Kernel files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Read the file's text from standard input, as an editor does before it saves
    #[arg(long)]
    pub stdin: bool,
    #[command(flatten)]
    pub source: SourceOptions,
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
    /// What runs it [default: interpreter, or with --open or --threads compiled]
    #[arg(long)]
    engine: Option<EngineName>,
    /// How many threads run a compiled kernel's tasks [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Show the build and the timeline in the browser
    #[arg(long)]
    pub open: bool,
    #[command(flatten)]
    pub window: Window,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    running: Running,
}

impl RunOptions {
    pub fn query(&self) -> anyhow::Result<RunQuery> {
        let needs_code = self.open || self.threads.is_some();
        let is_compiled = self.engine.map_or(needs_code, |it| it == EngineName::Compiled);
        anyhow::ensure!(is_compiled || !needs_code, "--open and --threads need --engine compiled");
        anyhow::ensure!(!is_compiled || self.print.is_empty(), "--print needs --engine interpreter");
        Ok(RunQuery {
            engine: if is_compiled {
                Engine::Compiled { threads: self.threads.map(Into::into) }
            } else {
                Engine::Interpreter
            },
            source: self.source.query(Some(&self.running)),
            out: self.out.clone(),

            prints: self.print.clone(),
        })
    }
}

#[derive(Debug, Args)]
pub struct VerifyOptions {
    #[command(flatten)]
    choice: Choice,
    /// Verify each kernel alone, which suits a large model
    #[arg(long, conflicts_with = "function")]
    each_function: bool,
    /// Instead, look for tasks that touch the same bytes and that deps.json does not order, and count the bytes moved
    #[arg(long, conflicts_with_all = ["function", "each_function", "expect", "build", "kernel"])]
    pub races: bool,
    /// With --races, only this run
    #[arg(long, value_name = "NAME", requires = "races")]
    pub run: Option<String>,
    /// How many chips the host has, which is a snapshot's only constant [default: as in distributed_meta.json]
    #[arg(long, value_name = "world_size=N", value_parser = world_size, conflicts_with = "races")]
    constant: Option<u32>,
    /// Generate the inputs, even if a capture saved those of a real call with the build
    #[arg(long)]
    synthetic: bool,
    #[command(flatten)]
    given: Given,
    #[command(flatten)]
    running: Running,
}

impl From<&VerifyOptions> for VerifyQuery {
    fn from(options: &VerifyOptions) -> VerifyQuery {
        VerifyQuery {
            selection: (&options.choice).into(),
            takes_each_function: options.each_function,
            world_size: options.constant,
            inputs: InputQuery { ignores_saved_call: options.synthetic, ..options.given.query(Some(&options.running)) },
        }
    }
}
