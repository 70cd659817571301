//! The options of the commands about compilers' output.

use clap::Args;
use tilescope_model::{Platform, Space};
use tilescope_workspace::{MemoryQuery, PassesQuery, Selection, StageChoice};

use crate::values::{platform, space};

#[derive(Debug, Args)]
pub struct Choice {
    /// Only this build
    #[arg(long, value_name = "NAME")]
    build: Option<String>,
    /// Only this kernel, by name, by its number from 1, or by the start of its hash
    #[arg(long, value_name = "KERNEL")]
    kernel: Option<String>,
    /// Only this function, followed through outlining and splitting
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
}

impl From<&Choice> for Selection {
    fn from(Choice { build, kernel, function }: &Choice) -> Selection {
        Selection { build: build.clone(), kernel: kernel.clone(), function: function.clone() }
    }
}

#[derive(Debug, Args)]
pub struct PassesOptions {
    #[command(flatten)]
    pub choice: Choice,
    /// Print what a stage changed. STAGE is its number, its name, or NAME#2 for a repeated one
    #[arg(long, value_name = "STAGE", group = "output")]
    diff: Option<String>,
    /// What to compare with: input, previous, or another stage [default: input]
    #[arg(long, value_name = "STAGE", requires = "diff")]
    against: Option<String>,
    /// Unchanged lines around each change
    #[arg(long, value_name = "N", default_value_t = 3)]
    pub context: usize,
    /// Print a stage's text
    #[arg(long, value_name = "STAGE", group = "output")]
    show: Option<String>,
    /// Name the stages that introduced or removed this text
    #[arg(long, value_name = "TEXT", group = "output", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    find: Option<String>,
    /// List the compiler's performance hints and warnings
    #[arg(long, group = "output")]
    pub hints: bool,
    /// Print the recorded output and tracebacks
    #[arg(long, group = "output")]
    logs: bool,
    /// Leave out the stages that changed nothing
    #[arg(long, group = "output")]
    pub changed: bool,
    /// List only the stages that changed nothing
    #[arg(long, group = "output")]
    pub unchanged: bool,
    /// Do not count renumbered temporaries or source locations as a change
    #[arg(long)]
    ignore_numbering: bool,
}

impl From<&PassesOptions> for PassesQuery {
    fn from(options: &PassesOptions) -> PassesQuery {
        let diff =
            options.diff.clone().map(|it| StageChoice::Diff(it, options.against.clone().unwrap_or("input".into())));
        PassesQuery {
            selection: (&options.choice).into(),
            ignores_numbering: options.ignore_numbering,
            stage: diff.or(options.show.clone().map(StageChoice::Show)),
            find: options.find.clone(),
            wants_logs: options.logs,
        }
    }
}

#[derive(Debug, Args)]
pub struct MemoryOptions {
    #[command(flatten)]
    pub choice: Choice,
    /// Map this snapshot [default: the one after AllocateMemoryAddr, or else the last]
    #[arg(long, value_name = "STAGE")]
    stage: Option<String>,
    /// Only this space: Vec, Mat, Left, Right, Acc, Bias, LeftScale or RightScale
    #[arg(long, value_parser = space)]
    space: Option<Space>,
    /// Take the capacities of a2a3 or a5 [default: the build's]
    #[arg(long, value_parser = platform)]
    platform: Option<Platform>,
    /// The most rows in the overview
    #[arg(long, value_name = "N", default_value_t = 24)]
    pub top: usize,
}

impl From<&MemoryOptions> for MemoryQuery {
    fn from(MemoryOptions { choice, stage, space, platform, .. }: &MemoryOptions) -> MemoryQuery {
        MemoryQuery { selection: choice.into(), stage: stage.clone(), space: *space, platform: *platform }
    }
}
