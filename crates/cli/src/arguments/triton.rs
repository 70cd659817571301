//! The options of `parse`, `info` and `reproduce`, which are TritonParse's.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tilescope_export::{ParseQuery, ReproduceQuery};
use tilescope_workspace::Selection;

use super::Input;

#[derive(Debug, Args)]
pub struct InfoOptions {
    #[command(flatten)]
    pub input: Input,
    /// List the launches of this name
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Only launches that meet conditions such as 'num_warps=4,x.shape[0]=8'
    #[arg(long, value_name = "CONDITIONS", requires = "kernel")]
    pub args_list: Option<String>,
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
    /// Do not give each of torch.compile's frames a file of its own
    #[arg(long)]
    no_split: bool,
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
            keeps_frames_together: options.no_split,
            rank: options.rank.filter(|_| !options.all_ranks).map(|rank| rank.0),
            allowed_names: options.kernel_allowlist.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum KernelImport {
    /// The same as copy
    Default,
    /// Copy the kernel and all that it calls
    Copy,
    /// Also compile the recorded TTIR in place of the source's
    OverrideTtir,
}

#[derive(Debug, Args)]
pub struct ReproduceOptions {
    #[command(flatten)]
    pub input: Input,
    /// Only this trace or capture
    #[arg(long, value_name = "NAME")]
    build: Option<String>,
    /// The kernel, by name, by its number from 1, or by the start of its hash
    #[arg(long, value_name = "KERNEL")]
    kernel: Option<String>,
    /// Which of its launches, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    launch_id: usize,
    /// The launch on this line of the file, from 0
    #[arg(long, value_name = "N", conflicts_with_all = ["kernel", "launch_id"])]
    line: Option<u32>,
    /// The script goes into a folder of the kernel's name, in this one
    #[arg(long = "out", short, visible_alias = "out-dir", value_name = "FOLDER", default_value = "repro_output")]
    out_dir: PathBuf,
    /// A file with TritonParse's placeholders
    #[arg(long, value_name = "FILE", default_value = "example")]
    template: PathBuf,
    #[arg(long, value_name = "HOW", default_value = "default")]
    kernel_import: KernelImport,
    /// Do not write the launch as JSON beside the script, which never needs it
    #[arg(long)]
    embed_context: bool,
}

impl ReproduceOptions {
    pub fn query(&self) -> Result<ReproduceQuery> {
        ensure!(
            self.template.as_os_str() != "tritonbench",
            "the `tritonbench` template is TritonParse's; give the path of its file"
        );
        let read = || {
            std::fs::read_to_string(&self.template).with_context(|| format!("cannot read {}", self.template.display()))
        };
        Ok(ReproduceQuery {
            selection: Selection { build: self.build.clone(), kernel: self.kernel.clone(), ..Selection::default() },
            line: self.line,
            launch_id: self.launch_id,
            out: self.out_dir.clone(),
            template: (self.template.as_os_str() != "example").then(read).transpose()?,
            overrides_ir: self.kernel_import == KernelImport::OverrideTtir,
            writes_context: !self.embed_context,
        })
    }
}
