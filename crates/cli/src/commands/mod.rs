//! The list of commands.

mod accuracy;
mod calls;
mod capture;
mod check;
mod compare;
mod compare_builds;
mod completions;
mod critical_path;
mod cycles;
mod deps;
mod diagnose;
mod dump;
mod explain;
mod export;
mod functions;
mod gpu;
mod kernels;
mod memory;
mod passes;
mod pipes;
mod programs;
mod ranks;
mod rings;
mod scheduling;
mod shared_memory;
mod summary;
mod tritonparse;
mod verify;
mod window;
mod workers;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand};
use tilescope_workspace::requests;

use crate::arguments::{self, Input, Shared};
use crate::command::{Ask, Run, SchemaOf, Tool};
use crate::reply;
use crate::schema::json_schema;

macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident($arguments:ty),)*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($(#[$attribute])* $name($arguments),)*
        }

        impl Command {
            pub fn run(self, shared: &Shared) -> Result<ExitCode> {
                match self {
                    $(Command::$name(arguments) => arguments.run(shared),)*
                }
            }

            /// For each command in turn.
            fn tools() -> Vec<Option<Tool>> {
                vec![$(<$arguments as Run>::TOOL,)*]
            }

            /// For each command in turn.
            fn schemas() -> Vec<Option<SchemaOf>> {
                vec![$(<$arguments as Run>::SCHEMA,)*]
            }
        }
    };
}

commands! {
    /// Show all that lies under the paths in the browser (the default)
    Open(window::Open),
    /// Show a built-in example in the browser
    Demo(window::Demo),
    /// Say what was found, where the time went, and what to change
    Summary(Ask<requests::summary::SummaryRequest>),
    /// List time by function
    Functions(Ask<requests::tables::FunctionsRequest>),
    /// Say where a GPU's time goes, and why it idles, from a trace of PyTorch's profiler
    Gpu(Ask<requests::gpu::GpuRequest>),
    /// List a serving trace's time by worker and task
    Workers(Ask<requests::tables::WorkersRequest>),
    /// Count a task graph's edges, and find those that other paths imply
    Deps(Ask<requests::deps::DepsRequest>),
    /// Find the critical path, what limits the run, and what a faster function would gain
    CriticalPath(Ask<requests::critical_path::CriticalPathRequest>),
    /// Report chains that could be merged, early dispatch, setup times and scheduler overhead
    Scheduling(Ask<requests::scheduling::SchedulingRequest>),
    /// List a compilation's stages, and show what each changed
    Passes(Ask<requests::passes::PassesRequest>),
    /// Map a PyPTO build's tiles or a GPU kernel's shared memory, and find overflows and overwritten data
    Memory(Ask<requests::memory::MemoryRequest>),
    /// Find the mistakes in PyPTO kernels without running the file, and missing waits in generated C++
    Check(Ask<check::Check>),
    /// Compile a PyPTO kernel to C for this CPU, with a snapshot after each pass
    Compile(arguments::CompileOptions),
    /// Run a PyPTO kernel on this CPU
    Run(arguments::RunOptions),
    /// Run each snapshot of a PyPTO build, and name the first pass that changes the result
    Verify(Ask<requests::verify::VerifyRequest>),
    /// Replay each task of an argument dump, and name the first that is wrong on the device
    Dump(dump::DumpCommand),
    /// Say why a run hung or died, from its log
    Diagnose(Ask<diagnose::Diagnose>),
    /// Work out how large the runtime's rings must be, from a kernel, a build or scope statistics
    Rings(Ask<rings::RingSizes>),
    /// Say which pipe limits a core, from an in-core trace or pmu.csv
    Pipes(Ask<requests::pipes::PipesRequest>),
    /// List the kernels of a Triton trace or cache, with their launches and tuning
    Kernels(Ask<requests::kernels::KernelsRequest>),
    /// Run a Python script, and record its TileLang, Triton and PyPTO compilations and its Triton launches
    Capture(arguments::CaptureOptions),
    /// Write a script that replays one Triton launch on its own
    Reproduce(arguments::ReproduceOptions),
    /// Write a Triton trace in TritonParse's parsed layout, for tools that read it
    Parse(arguments::ParseOptions),
    /// Count a Triton trace's launches by name, as TritonParse does
    Info(arguments::InfoOptions),
    /// Wrap the blocks of a C file in cycle probes
    Instrument(arguments::InstrumentOptions),
    /// List where the cycles went, from the log of our probes or of Deeploy's
    Cycles(Ask<cycles::CyclesOfLog>),
    /// Write a page to share, a Perfetto trace, a graph, or tables as CSV or Parquet
    Export(arguments::ExportOptions),
    /// Say what changed between two runs, two folders of repeated runs, two builds, kernels, logs or dumps
    Compare(compare::CompareCommand),
    /// Say what a finding's code means, with an example and a fix
    Explain(explain::Explain),
    /// Print the JSON Schema of a command's --json
    Schema(PrintSchema),
    /// Serve the commands that only read as tools for a coding assistant, over MCP on standard input and output
    Mcp(Mcp),
    /// Print a script that completes tilescope's commands in a shell
    Completions(completions::Completions),
    /// Answer an editor's queries
    #[command(hide = true)]
    Serve(window::Serve),
    /// For the Python API: compile a kernel, and then take its calls on standard input
    #[command(hide = true)]
    ServeKernel(arguments::ServeKernelOptions),
    /// For the pass for Deeploy: print the C runtime of the cycle probes
    #[command(hide = true)]
    ProbesRuntime(cycles::ProbesRuntime),
}

const EXAMPLES: &str = "\
Examples:
  tilescope demo                   Open a built-in example
  tilescope build/dfx_outputs      Open a run in the browser
  tilescope summary build          See where the time went
  tilescope critical-path build --scale attention=0.5
  tilescope passes build --diff MemoryReuse
  tilescope memory build --function attention
  tilescope check kernel.py        Find mistakes, with no PyPTO and no NPU
  tilescope run kernel.py --print acc
  tilescope verify build           Find the pass that breaks the result
  tilescope dump build             Find the task that is wrong on the device
  tilescope diagnose run.log       See why it hung
  tilescope gpu trace.json.gz      See why a GPU idles
  tilescope kernels ~/.triton/cache
  tilescope capture --open train.py --size 128
  tilescope instrument Network.c --out probed/Network.c
  tilescope cycles run.log --clock-hz 240M
  tilescope compare before after --fail-above 10%
  tilescope export build --out report.html
  tilescope explain last-wave      Read about a finding

Exit status: 0 answered; 1 a gate such as --strict failed; 2 wrong usage or nothing readable.";

/// A workbench for people who write accelerator kernels.
#[derive(Parser)]
#[command(name = "tilescope", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(override_usage = "tilescope [open] <PATH>...\n       tilescope <COMMAND> [OPTIONS] <PATH>...")]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

/// Parses the command line, on which `open` may be left out.
pub fn parse() -> CommandLine {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let mut arguments = CommandLine::try_parse_from(&words).unwrap_or_else(|error| {
        let is_command = |word: &OsString| word == "help" || CommandLine::command().find_subcommand(word).is_some();
        // After a path, the name of a command is only another path or a value.
        let looked_at = if error.kind() == ErrorKind::InvalidSubcommand { 1 } else { words.len() };
        let has_command = words.iter().skip(1).take(looked_at).any(is_command);
        let is_misspelt = error.get(ContextKind::SuggestedSubcommand).is_some()
            && matches!(error.get(ContextKind::InvalidSubcommand), Some(ContextValue::String(word))
                if !Path::new(word).exists() && !word.contains(['/', '.']));
        if has_command || is_misspelt || !error.use_stderr() || words.len() < 2 {
            error.exit();
        }
        words.insert(1, "open".into());
        CommandLine::parse_from(words)
    });
    // CSV is made from the JSON, so a command need not know of it.
    arguments.shared.json |= arguments.shared.csv.is_some();
    arguments
}

#[derive(Args)]
pub struct Mcp {
    #[command(flatten)]
    input: Input,
}

impl Run for Mcp {
    fn run(self, shared: &Shared) -> Result<ExitCode> {
        crate::mcp::serve(self.input.paths, shared, CommandLine::command(), Command::tools())
    }
}

#[derive(Args)]
pub struct PrintSchema {
    /// Such as `summary`
    #[arg(value_name = "COMMAND")]
    name: String,
}

impl Run for PrintSchema {
    fn run(self, _: &Shared) -> Result<ExitCode> {
        let commands = CommandLine::command();
        let position = commands.get_subcommands().position(|command| command.get_name() == self.name);
        let position = position.with_context(|| format!("there is no command `{}`", self.name))?;
        let schema = Command::schemas()[position].with_context(|| format!("`{}` has no --json", self.name))?;
        reply::write_out(&reply::to_json(&json_schema(schema))?)?;
        Ok(ExitCode::SUCCESS)
    }
}
