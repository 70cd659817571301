use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use tilescope_workspace::{Limits, OpenOptions, SortKey};

const EXAMPLES: &str = "\
Examples:
  tilescope demo                   Open a built-in example
  tilescope build/dfx_outputs      Open a run in the browser
  tilescope summary build          See where the time went
  tilescope functions build --json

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
    /// Answer an editor's queries
    #[command(hide = true)]
    Serve {
        #[command(flatten)]
        input: Input,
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

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum SortColumn {
    Name,
    Count,
    Total,
    Share,
    Mean,
    P50,
    P95,
    Min,
    Max,
    Setup,
    Head,
    Tail,
}

impl From<SortColumn> for SortKey {
    fn from(column: SortColumn) -> SortKey {
        match column {
            SortColumn::Name => SortKey::Name,
            SortColumn::Count => SortKey::Count,
            SortColumn::Total => SortKey::Total,
            SortColumn::Share => SortKey::Share,
            SortColumn::Mean => SortKey::Mean,
            SortColumn::P50 => SortKey::P50,
            SortColumn::P95 => SortKey::P95,
            SortColumn::Min => SortKey::Min,
            SortColumn::Max => SortKey::Max,
            SortColumn::Setup => SortKey::Setup,
            SortColumn::Head => SortKey::Head,
            SortColumn::Tail => SortKey::Tail,
        }
    }
}

#[derive(Clone, Debug, Args)]
pub struct Shared {
    /// Print the answer as JSON
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Exit with 1 if any finding is an error or a warning
    #[arg(long, global = true, help_heading = "Output")]
    pub strict: bool,
    /// Refuse a larger file [default: 32G]
    #[arg(long, global = true, help_heading = "Limits", value_name = "SIZE", value_parser = size)]
    max_file_size: Option<u64>,
    /// Refuse a file that is larger once decompressed [default: 32G]
    #[arg(long, global = true, help_heading = "Limits", value_name = "SIZE", value_parser = size)]
    max_unpacked_size: Option<u64>,
    /// Refuse a larger record or line [default: 256M]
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
    pub fn open_options(&self) -> OpenOptions {
        let OpenOptions { limits, most_files } = OpenOptions::default();
        OpenOptions {
            limits: Limits {
                file_size: self.max_file_size.unwrap_or(limits.file_size),
                decoded_size: self.max_unpacked_size.unwrap_or(limits.decoded_size),
                record_size: self.max_record_size.unwrap_or(limits.record_size),
                nesting: self.max_nesting.unwrap_or(limits.nesting),
            },
            most_files: self.max_files.map_or(most_files, |most| most as usize),
        }
    }
}

fn size(text: &str) -> Result<u64, String> {
    let upper = text.to_uppercase();
    let number = upper.trim_end_matches('B').trim_end_matches('I');
    let power = number.chars().last().and_then(|unit| "KMGT".find(unit)).map_or(0, |position| position + 1);
    let digits = &number[..number.len() - power.min(1)];
    let bytes = digits.trim().parse::<u64>().ok().and_then(|count| count.checked_mul(1 << (10 * power)));
    bytes.filter(|&bytes| bytes < 1 << 62).ok_or_else(|| "expected a size such as 4096, 500M or 64G".into())
}

/// Parses the command line, on which `open` may be left out.
pub fn parse() -> Arguments {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    Arguments::try_parse_from(&words).unwrap_or_else(|error| {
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
    })
}
