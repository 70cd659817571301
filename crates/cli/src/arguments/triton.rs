//! The options of the commands about Triton's kernels. Those of `parse` and `info` are TritonParse's.

use std::path::PathBuf;

use clap::Args;
use tilescope_workspace::{KernelsQuery, ParseQuery, Selection};

#[derive(Debug, Args)]
pub struct KernelsOptions {
    /// Only this trace or cache
    #[arg(long, value_name = "NAME")]
    build: Option<String>,
    /// Describe this kernel, by name, by its number from 1, or by the start of its hash
    #[arg(long, value_name = "KERNEL")]
    kernel: Option<String>,
    /// Only kernels whose name, hash or variant contains this text, in any case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// List the launches; only those that meet conditions such as 'n>=128,x.shape[0]=8'
    #[arg(long, value_name = "CONDITIONS", num_args = 0..=1, default_missing_value = "")]
    launches: Option<String>,
    /// Give each line of each stage its source line
    #[arg(long)]
    lines: bool,
    /// The most rows in each list [default: 40; with --json, all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

impl KernelsOptions {
    pub fn most(&self, is_json: bool) -> usize {
        self.top.unwrap_or(if is_json { usize::MAX } else { 40 })
    }

    pub fn query(&self, is_json: bool) -> KernelsQuery {
        KernelsQuery {
            selection: Selection { build: self.build.clone(), kernel: self.kernel.clone(), function: None },
            filter: self.filter.clone(),
            wants_lines: self.lines,
            launches: self.launches.clone().map(|conditions| (conditions, self.most(is_json))),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Rank(Option<u32>);

fn rank(text: &str) -> Result<Rank, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        Ok(Rank(None))
    } else {
        text.parse().map(|it| Rank(Some(it))).or(Err("give a number or `none`"))
    }
}

#[derive(Debug, Args)]
pub struct ParseOptions {
    /// A trace, or a folder of them
    pub source: PathBuf,
    /// The folder to write [default: a new temporary one]
    #[arg(long, short, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Replace an earlier result in that folder
    #[arg(long)]
    overwrite: bool,
    /// Only this rank; `none` for processes without one
    #[arg(long, short, value_name = "N", value_parser = rank)]
    rank: Option<Rank>,
    /// Every rank (the default)
    #[arg(long)]
    all_ranks: bool,
    /// Only kernels whose names match one of these, such as 'matmul*,*norm*'
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', value_parser = |text: &str| glob::Pattern::new(text.trim()))]
    kernel_allowlist: Vec<glob::Pattern>,
    /// Keep what a process traced before it had a rank apart from that rank
    #[arg(long)]
    pub no_pre_init_attribution: bool,
    /// Give each file's numbers of kernels and launches
    #[arg(long, short)]
    pub verbose: bool,
    /// Accepted and not used: frames come from the trace itself
    #[arg(long, value_name = "FOLDER")]
    pub torch_trace_dir: Option<PathBuf>,
    /// Accepted and not used: FileCheck is not run
    #[arg(long, value_name = "FILE")]
    pub procedure_checks: Option<PathBuf>,
}

impl From<&ParseOptions> for ParseQuery {
    fn from(options: &ParseOptions) -> ParseQuery {
        ParseQuery {
            out: options.out.clone(),
            overwrites: options.overwrite,
            rank: options.rank.filter(|_| !options.all_ranks).map(|rank| rank.0),
            allowed_names: options.kernel_allowlist.clone(),
        }
    }
}
