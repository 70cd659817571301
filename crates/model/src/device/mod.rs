//! What the device's runtime records besides times: arguments, failures, rings and the pipes within a core.

mod dump;
mod log;
mod pipes;
mod scopes;

pub use dump::{ArgumentDump, ArgumentRecord, ArgumentRole, DumpStage, Payload, reach};
pub use log::{Benchmark, Invocation, Resource, Rounds, RuntimeFailure, RuntimeLog, StalledTask, TaskState};
pub use pipes::{Activity, CoreTrace, PipeEvent, PipeTrace, PmuTotals};
pub use scopes::{RING_COUNT, RingSizes, ScopeRecord, ScopeStatistics};

/// Those of one run, or of one log. Any may be missing.
#[derive(Debug, Default)]
pub struct DeviceRecords {
    pub dump: Option<ArgumentDump>,
    pub scopes: Option<ScopeStatistics>,
    pub pmu: Option<PmuTotals>,
    pub log: Option<RuntimeLog>,
    pub pipes: Option<PipeTrace>,
}

impl DeviceRecords {
    /// The file that stands for a run which has no times and no graph. `None` if there are no records.
    pub fn file(&self) -> Option<&std::path::Path> {
        let files = [
            self.dump.as_ref().map(|dump| &dump.file),
            self.scopes.as_ref().map(|scopes| &scopes.file),
            self.pmu.as_ref().map(|pmu| &pmu.file),
            self.log.as_ref().map(|log| &log.file),
        ];
        files.into_iter().flatten().next().map(|file| file.as_path())
    }
}
