mod builds;
mod capture;
mod cycles;
mod export;
mod programs;
mod triton;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory, Parser, Subcommand};
use tilescope_workspace::analysis::schedule::Scale;
use tilescope_workspace::{Limits, OpenOptions};

use crate::values::{EdgeModeName, PathName, SortColumn, not_negative, pair, percentage, scale, size};
pub use builds::{MemoryOptions, PassesOptions};
pub use capture::CaptureOptions;
pub use cycles::InstrumentOptions;
pub use export::{ExportOptions, Format};
pub use programs::*;
pub use triton::{KernelsOptions, ParseOptions, ReproduceOptions};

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
  tilescope kernels ~/.triton/cache
  tilescope capture --open train.py --size 128
  tilescope instrument Network.c --out probed/Network.c
  tilescope cycles run.log --clock-hz 240M
  tilescope compare before after --fail-above 10%
  tilescope export build --out report.html

Exit status: 0 answered; 1 a gate such as --strict failed; 2 wrong usage or nothing readable.";

/// A workbench for people who write accelerator kernels.
#[derive(Debug, Parser)]
#[command(name = "tilescope", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(override_usage = "tilescope [open] <PATH>...\n       tilescope <COMMAND> [OPTIONS] <PATH>...")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show all that lies under the paths in the browser (the default)
    Open {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        window: Window,
    },
    /// Show a built-in example in the browser
    Demo {
        #[command(flatten)]
        window: Window,
    },
    /// Say what was found, where the time went, and what to change
    Summary {
        #[command(flatten)]
        input: Input,
    },
    /// List time by function
    Functions {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        table: TableOptions,
        /// Split each function by kind of core: AIC, AIV0 and AIV1
        #[arg(long)]
        by_core_kind: bool,
    },
    /// List a serving trace's time by worker and task
    Workers {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        table: TableOptions,
    },
    /// Count a task graph's edges, and find those that other paths imply
    Deps {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        rows: Rows,
        /// List the edges of this mode, each with its reasons and the path that implies it
        #[arg(long, value_name = "MODE")]
        edges: Option<EdgeModeName>,
        /// Show one task's tensors, predecessors and successors, by label (r2t13) or id
        #[arg(long, value_name = "TASK")]
        task: Option<String>,
    },
    /// Find the critical path, what limits the run, and what a faster function would gain
    CriticalPath {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        rows: Rows,
        /// List stalls longer than this many µs as gaps
        #[arg(long, value_name = "US", default_value_t = 1.0, value_parser = not_negative)]
        gap: f64,
        /// List the steps of a path instead of its gaps
        #[arg(long, value_name = "PATH")]
        steps: Option<PathName>,
        /// List every task's slack
        #[arg(long)]
        slack: bool,
        /// Estimate the run with a function's time multiplied: 0.5 is twice as fast. May be repeated
        #[arg(long, value_name = "FUNCTION=FACTOR", value_parser = scale)]
        scale: Vec<Scale>,
    },
    /// Report chains that could be merged, early dispatch, setup times and scheduler overhead
    Scheduling {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        rows: Rows,
    },
    /// List a compilation's stages, and show what each changed
    Passes {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: PassesOptions,
    },
    /// Map a PyPTO build's tiles, and find overflows and overwritten data
    Memory {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: MemoryOptions,
    },
    #[command(flatten)]
    Program(ProgramCommand),
    /// Run each snapshot of a PyPTO build, and name the first pass that changes the result
    Verify {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: VerifyOptions,
    },
    /// List the kernels of a Triton trace or cache, with their launches and tuning
    Kernels {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: KernelsOptions,
    },
    /// Run a Python script, and record its TileLang, Triton and PyPTO compilations and its Triton launches
    Capture(CaptureOptions),
    /// Write a script that replays one Triton launch on its own
    Reproduce {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: ReproduceOptions,
    },
    /// Write a Triton trace in TritonParse's parsed layout, for tools that read it
    Parse(ParseOptions),
    /// Count a Triton trace's launches by name, as TritonParse does
    Info {
        #[command(flatten)]
        input: Input,
        /// List the launches of this name
        #[arg(long, value_name = "NAME")]
        kernel: Option<String>,
        /// Only launches that meet conditions such as 'num_warps=4,x.shape[0]=8'
        #[arg(long, value_name = "CONDITIONS", requires = "kernel")]
        args_list: Option<String>,
    },
    /// Wrap the blocks of a C file in cycle probes
    Instrument(InstrumentOptions),
    /// List where the cycles went, from the log of our probes or of Deeploy's
    Cycles {
        /// [default: standard input]
        log: Option<PathBuf>,
        /// The most rows in each table
        #[arg(long, value_name = "N", default_value_t = 24)]
        top: usize,
    },
    /// Write a page to share, a Perfetto trace, a graph, or tables as CSV or Parquet
    Export {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: ExportOptions,
    },
    /// Say what changed between two runs, two folders of repeated runs, two builds or two kernels
    Compare {
        before: PathBuf,
        #[arg(required_unless_present = "kernels")]
        after: Option<PathBuf>,
        /// Compare one kernel of each side, by name, number or hash. Without AFTER, both are in BEFORE
        #[arg(long, value_name = "A,B", value_parser = pair, conflicts_with_all = ["fail_above", "open"])]
        kernels: Option<[String; 2]>,
        /// Exit with 1 unless the runs show that the makespan rose by at most this
        #[arg(long, value_name = "PERCENT", value_parser = percentage)]
        fail_above: Option<f64>,
        /// Print Markdown, for a pull request
        #[arg(long, conflicts_with_all = ["json", "csv"])]
        markdown: bool,
        /// The most rows in each table
        #[arg(long, value_name = "N", default_value_t = 12)]
        top: usize,
        /// Show both side by side in the browser
        #[arg(long, conflicts_with_all = ["fail_above", "markdown"])]
        open: bool,
        #[command(flatten)]
        window: Window,
    },
    /// Serve the commands that only read as tools for a coding assistant, over MCP on standard input and output
    Mcp {
        #[command(flatten)]
        input: Input,
    },
    /// Print a script that completes tilescope's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Answer an editor's queries
    #[command(hide = true)]
    Serve {
        #[arg(required_unless_present = "demo", value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Serve the built-in examples
        #[arg(long)]
        demo: bool,
        /// One JSON message a line, on standard input and output
        #[arg(long, required = true)]
        stdio: bool,
    },
}

#[derive(Debug, Args)]
pub struct Input {
    /// A file, its folder, or any folder above
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Window {
    /// The port to listen on, on this machine only [default: any free one]
    #[arg(long)]
    pub port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    pub no_browser: bool,
}

#[derive(Debug, Args)]
pub struct Rows {
    /// Only this run, or those below it (`rank0` for `rank0/d1`)
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// The most rows in each list [default: 10; with --json, all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
}

impl Rows {
    pub fn most(&self, shared: &Shared) -> usize {
        self.top.unwrap_or(if shared.json { usize::MAX } else { 10 })
    }
}

#[derive(Debug, Args)]
pub struct TableOptions {
    /// Only this run, or those below it (`rank0` for `rank0/d1`)
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// Sort by this column, greatest first
    #[arg(long, value_name = "COLUMN")]
    pub sort: Option<SortColumn>,
    /// Reverse the order
    #[arg(long)]
    pub reverse: bool,
    /// Only rows whose name contains this text, in any case
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Only the first rows
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
}

#[derive(Clone, Debug, Args)]
pub struct Shared {
    /// Print the answer as JSON
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Print one list of that JSON as CSV, such as `functions`, `stages` or `findings`
    #[arg(long, global = true, help_heading = "Output", value_name = "LIST", conflicts_with = "json")]
    pub csv: Option<String>,
    /// Exit with 1 if any finding is an error or a warning
    #[arg(long, global = true, help_heading = "Output")]
    pub strict: bool,
    /// Look for source files in this folder too. May be repeated
    #[arg(long, global = true, help_heading = "Output", value_name = "FOLDER", value_parser = crate::values::folder)]
    pub source_root: Vec<PathBuf>,
    /// The rate at which a log's cycles were counted, such as 240M
    #[arg(long, global = true, help_heading = "Output", value_name = "RATE", value_parser = crate::values::rate)]
    clock_hz: Option<f64>,
    /// Refuse a larger file [default: 32G]
    #[arg(long, global = true, help_heading = "Limits", value_name = "SIZE", value_parser = size)]
    max_file_size: Option<u64>,
    /// Refuse a file that is larger once decompressed [default: 32G]
    #[arg(long, global = true, help_heading = "Limits", value_name = "SIZE", value_parser = size)]
    max_unpacked_size: Option<u64>,
    /// Refuse a larger record, line or snapshot [default: 256M]
    #[arg(long, global = true, help_heading = "Limits", value_name = "SIZE", value_parser = size)]
    max_record_size: Option<u64>,
    /// Refuse JSON that nests deeper [default: 100]
    #[arg(long, global = true, help_heading = "Limits", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=500))]
    max_nesting: Option<u32>,
    /// Refuse a folder with more files below it [default: 500000]
    #[arg(long, global = true, help_heading = "Limits", value_name = "N")]
    max_files: Option<u32>,
}

impl Shared {
    /// Those about reading, spelt for another run of this program.
    pub fn reading_options(&self) -> Vec<OsString> {
        let numbers = [
            ("--clock-hz", self.clock_hz.map(|rate| rate.to_string())),
            ("--max-file-size", self.max_file_size.map(|most| most.to_string())),
            ("--max-unpacked-size", self.max_unpacked_size.map(|most| most.to_string())),
            ("--max-record-size", self.max_record_size.map(|most| most.to_string())),
            ("--max-nesting", self.max_nesting.map(|most| most.to_string())),
            ("--max-files", self.max_files.map(|most| most.to_string())),
        ];
        let numbers = numbers.into_iter().filter_map(|(option, value)| Some([option.into(), value?.into()]));
        numbers.chain(self.source_root.iter().map(|root| ["--source-root".into(), root.into()])).flatten().collect()
    }

    pub fn open_options(&self) -> OpenOptions {
        let OpenOptions { limits, most_files, skips_runs, joins_early_files, .. } = OpenOptions::default();
        OpenOptions {
            limits: Limits {
                file_size: self.max_file_size.unwrap_or(limits.file_size),
                decoded_size: self.max_unpacked_size.unwrap_or(limits.decoded_size),
                record_size: self.max_record_size.unwrap_or(limits.record_size),
                nesting: self.max_nesting.unwrap_or(limits.nesting),
            },
            most_files: self.max_files.map_or(most_files, |most| most as usize),
            source_roots: self.source_root.clone(),
            skips_runs,
            joins_early_files,
            clock_hz: self.clock_hz,
            redactor: None,
        }
    }
}

/// Parses the command line, on which `open` may be left out.
pub fn parse() -> Arguments {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let mut arguments = Arguments::try_parse_from(&words).unwrap_or_else(|error| {
        let has_command =
            words.iter().skip(1).any(|word| word == "help" || Arguments::command().find_subcommand(word).is_some());
        let is_misspelt = error.get(ContextKind::SuggestedSubcommand).is_some()
            && matches!(error.get(ContextKind::InvalidSubcommand), Some(ContextValue::String(word))
                if !Path::new(word).exists() && !word.contains(['/', '.']));
        if has_command || is_misspelt || !error.use_stderr() || words.len() < 2 {
            error.exit();
        }
        words.insert(1, "open".into());
        Arguments::parse_from(words)
    });
    // CSV is made from the JSON, so a command need not know of it.
    arguments.shared.json |= arguments.shared.csv.is_some();
    arguments
}
