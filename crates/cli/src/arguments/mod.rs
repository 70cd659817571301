//! The options of the commands that are no requests, and those that all commands take.

mod capture;
mod cycles;
mod device;
mod export;
mod programs;
mod triton;

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use tilescope_formats::Limits;
use tilescope_ir::data::TensorPair;
use tilescope_workspace::OpenOptions;
use tilescope_workspace::values::{folder, rate, size};

pub use capture::CaptureOptions;
pub use cycles::InstrumentOptions;
pub use device::ProgramOptions;
pub use export::{ExportOptions, Format};
pub use programs::{CompileOptions, RunOptions, ServeKernelOptions, SourceOptions};
pub use triton::{InfoOptions, ParseOptions, ReproduceOptions};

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
    #[arg(long, global = true, help_heading = "Output", value_name = "FOLDER", value_parser = folder)]
    pub source_root: Vec<PathBuf>,
    /// The rate at which a log's cycles were counted, such as 240M
    #[arg(long, global = true, help_heading = "Output", value_name = "RATE", value_parser = rate)]
    pub clock_hz: Option<f64>,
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
    /// What `run --open` hands to its window.
    #[arg(skip)]
    pub mismatches: Vec<Arc<TensorPair>>,
}

impl Shared {
    pub fn open_options(&self) -> OpenOptions {
        let usual = OpenOptions::default();
        OpenOptions {
            limits: Limits {
                file_size: self.max_file_size.unwrap_or(usual.limits.file_size),
                decoded_size: self.max_unpacked_size.unwrap_or(usual.limits.decoded_size),
                record_size: self.max_record_size.unwrap_or(usual.limits.record_size),
                nesting: self.max_nesting.unwrap_or(usual.limits.nesting),
            },
            max_files: self.max_files.map_or(usual.max_files, |count| count as usize),
            source_roots: self.source_root.clone(),
            clock_hz: self.clock_hz,
            mismatches: self.mismatches.clone(),
            ..usual
        }
    }
}
