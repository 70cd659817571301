//! What PyPTO's runtime writes when profiling is on. `docs/formats.md` lists the files and their generations.

mod deps;
mod dispatch;
mod edges;
mod host_log;
mod host_phases;
mod merged;
mod name_map;
pub(crate) mod pmu;
mod records;
mod trace;

pub use deps::read_tasks;
pub use dispatch::{DispatchIdentity, read_dispatch_identity, read_dispatch_program};
pub use edges::read_graph;
pub use host_log::{HostLog, read_host_log};
pub use host_phases::{HostPhases, read_host_phases};
pub use name_map::{NameMap, read_name_map};
pub use pmu::{PmuRow, PmuTable, read_pmu};
pub use records::read_records;
pub use trace::{Timed, read_trace};

use tilescope_model::IdLayout;

fn id_layout(runtime: &str) -> IdLayout {
    if runtime == "host_build_graph" { IdLayout::HostGraph } else { IdLayout::Ring }
}
