//! The options of `capture`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::Window;
use tilescope_workspace::values::{folder, size};

#[derive(Debug, Args)]
pub struct CaptureOptions {
    /// The script and its own arguments. Options for tilescope go before it
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT")]
    pub command: Vec<OsString>,
    /// SCRIPT is a module's name, as in `python -m`
    #[arg(short = 'm')]
    pub is_module: bool,
    /// The folder to record into [default: a new one in tilescope-captures]
    #[arg(long, short, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    /// The interpreter [default: the active one]
    #[arg(long, value_name = "PROGRAM")]
    pub python: Option<PathBuf>,
    /// The script's working folder
    #[arg(long, value_name = "FOLDER", value_parser = folder)]
    pub cwd: Option<PathBuf>,
    /// Let `import pypto` give tilescope's own API, which compiles and runs kernels on this CPU
    #[arg(long)]
    pub host: bool,
    /// Compile again what is in TileLang's or Triton's cache
    #[arg(long)]
    pub no_cache: bool,
    /// Only kernels whose names match one of these, such as 'matmul*,*norm*'
    #[arg(long = "kernel", value_name = "GLOBS", value_delimiter = ',')]
    pub kernels: Vec<String>,
    /// The most bytes of tensors that one process saves: of each PyPTO build's first call, and with --tensors
    #[arg(long, value_name = "SIZE", value_parser = size, default_value = "1G")]
    pub tensor_quota: u64,
    /// Show the capture in the browser while it grows
    #[arg(long)]
    pub open: bool,
    /// For an editor: the script gets no input, and is interrupted when ours ends
    #[arg(long, hide = true)]
    pub supervised: bool,
    #[command(flatten)]
    pub window: Window,
    /// Record the IR at each pass, and so compile everything again
    #[arg(long, help_heading = "Triton")]
    pub passes: bool,
    /// Disassemble NVIDIA kernels
    #[arg(long, help_heading = "Triton")]
    pub sass: bool,
    /// Leave out the launches
    #[arg(long, help_heading = "Triton", conflicts_with_all = ["statistics", "tensors"])]
    pub no_launches: bool,
    /// Record each tensor's range, mean and deviation. This waits for the device at each launch
    #[arg(long, help_heading = "Triton")]
    pub statistics: bool,
    /// Save each launch's tensors before and after it runs, for `reproduce` and `compare`
    #[arg(long, help_heading = "Triton")]
    pub tensors: bool,
}
