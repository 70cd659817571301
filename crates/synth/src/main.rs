use std::io;
use std::path::PathBuf;

use clap::Parser;
use tilescope_synth::{RunShape, RunSpec};

/// Writes synthetic inputs for tilescope.
#[derive(Parser)]
enum Command {
    /// A PyPTO run: records, deps.json and a name map
    Run {
        folder: PathBuf,
        #[arg(long)]
        slices: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Make a function faster or slower
        #[arg(long, value_name = "FUNCTION=FACTOR", value_parser = scale)]
        scale: Vec<(String, f64)>,
    },
    /// A Chrome trace of nested slices
    Trace {
        file: PathBuf,
        #[arg(long)]
        slices: usize,
    },
    /// A trace as PyTorch's profiler writes it, of about 170 kB a step
    Kineto {
        file: PathBuf,
        #[arg(long)]
        steps: usize,
    },
    /// A PyPTO run of an extreme shape
    Shape {
        shape: RunShape,
        folder: PathBuf,
        #[arg(long)]
        slices: usize,
    },
    /// A Chrome trace in which every operator and its kernel have a name of their own
    Names {
        file: PathBuf,
        #[arg(long)]
        slices: usize,
    },
    /// A PyPTO snapshot whose tiles are all live together
    LiveTiles {
        file: PathBuf,
        #[arg(long)]
        tiles: usize,
    },
    /// The built-in examples
    Examples { folder: PathBuf },
}

fn scale(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, factor)| Some((name.to_owned(), factor.parse().ok()?)));
    parsed.ok_or("expected FUNCTION=FACTOR")
}

fn main() -> io::Result<()> {
    match Command::parse() {
        Command::Run { folder, slices, seed, scale } => {
            tilescope_synth::write_run(&folder, &RunSpec { slices, seed, scales: scale }).map(drop)
        }
        Command::Trace { file, slices } => tilescope_synth::write_chrome_trace(&file, slices),
        Command::Kineto { file, steps } => tilescope_synth::write_kineto_trace(&file, steps),
        Command::Shape { shape, folder, slices } => tilescope_synth::write_shaped_run(&folder, shape, slices),
        Command::Names { file, slices } => tilescope_synth::write_many_names(&file, slices),
        Command::LiveTiles { file, tiles } => tilescope_synth::write_live_tiles(&file, tiles),
        Command::Examples { folder } => tilescope_synth::write_examples(&folder),
    }
}
