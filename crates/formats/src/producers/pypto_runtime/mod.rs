//! What PyPTO's runtime writes when profiling is on. `docs/reference/formats.md` lists the files and their generations.

mod argument_dump;
mod deps;
mod dispatch;
mod edges;
mod grouping;
mod host_log;
mod host_phases;
mod joining;
mod kernel_config;
mod kinds;
mod log;
mod merged;
mod name_map;
mod pmu;
mod records;
mod scope_statistics;
mod trace;

use tilescope_model::IdLayout;

pub(super) use grouping::PyptoRuntime;
pub(super) use joining::read_run;

fn id_layout(runtime: &str) -> IdLayout {
    if runtime == "host_build_graph" { IdLayout::HostGraph } else { IdLayout::Ring }
}
