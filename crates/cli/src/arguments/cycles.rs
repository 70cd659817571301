//! The options of `instrument`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use tilescope_driver::InstrumentQuery;
use tilescope_probes::{Counter, Settings};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum CounterName {
    /// The platform's own uint32_t getCycles(void)
    #[value(name = "getCycles")]
    Platform,
    /// rdtsc
    #[value(name = "x86-64")]
    X86_64,
    /// cntvct_el0, a timer
    Aarch64,
    /// DWT_CYCCNT, which has 32 bits
    CortexM,
    /// mcycle, in machine mode
    Riscv,
    /// clock_gettime, in nanoseconds
    Posix,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Report {
    /// When the outermost measured function ends
    Auto,
    /// When your code calls void tilescope_report(void)
    Manual,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Style {
    /// With start times, nesting and cores
    Tilescope,
    /// Lines of `<name> took <N> cycles`
    Deeploy,
}

#[derive(Debug, Args)]
pub struct InstrumentOptions {
    #[arg(value_name = "FILE.c")]
    pub path: PathBuf,
    /// The file to write
    #[arg(long, short, value_name = "OUT.c")]
    out: PathBuf,
    /// Measure the functions whose names match, and not Deeploy's blocks. May be repeated
    #[arg(long, value_name = "GLOB")]
    function: Vec<glob::Pattern>,
    /// What counts
    #[arg(long, default_value = "getCycles", ignore_case = true)]
    counter: CounterName,
    /// When the counts are printed
    #[arg(long, default_value = "auto")]
    report: Report,
    /// How they are printed
    #[arg(long, default_value = "tilescope")]
    style: Style,
    /// The events that each core keeps, two for a block [default: those of one inference, or of 16 with --report manual; for other C, 4096]
    #[arg(long, value_name = "EVENTS", value_parser = value_parser!(u32).range(2..=1 << 26))]
    capacity: Option<u32>,
    /// How many cores run the probes
    #[arg(long, value_name = "N", requires = "core_id", value_parser = value_parser!(u32).range(1..=4096))]
    cores: Option<u32>,
    /// C for the number of the core at hand, such as 'pi_core_id()'
    #[arg(long, value_name = "EXPRESSION", requires = "cores", value_parser = expression)]
    core_id: Option<String>,
    /// Label the counts as a simulator's
    #[arg(long)]
    simulated: bool,
    /// Take the probes out, which gives back the original bytes
    #[arg(long, conflicts_with_all = ["function", "counter", "report", "style", "capacity", "cores", "simulated"])]
    pub remove: bool,
}

fn expression(text: &str) -> Result<String, &'static str> {
    Some(text.to_owned())
        .filter(|it| !["\n", "/*", "//"].iter().any(|part| it.contains(part)))
        .ok_or("expected one line of C, with no comment")
}

impl From<&InstrumentOptions> for InstrumentQuery {
    fn from(it: &InstrumentOptions) -> InstrumentQuery {
        let counter = match it.counter {
            CounterName::Platform => Counter::Platform,
            CounterName::X86_64 => Counter::X86_64,
            CounterName::Aarch64 => Counter::Aarch64,
            CounterName::CortexM => Counter::CortexM,
            CounterName::Riscv => Counter::Riscv,
            CounterName::Posix => Counter::Posix,
        };
        let settings = Settings {
            counter,
            is_manual: it.report == Report::Manual,
            in_deeploy_style: it.style == Style::Deeploy,
            is_simulated: it.simulated,
            capacity: it.capacity,
            cores: it.cores.zip(it.core_id.clone()),
            ..Settings::default()
        };
        InstrumentQuery { out: it.out.clone(), removes: it.remove, functions: it.function.clone(), settings }
    }
}
