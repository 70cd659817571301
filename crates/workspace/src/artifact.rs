use serde::Serialize;
use tilescope_formats::FileKind;
use ts_rs::TS;

/// A file, or a folder of dumps, that was found.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Artifact {
    pub kind: ArtifactKind,
    pub path: String,
    pub bytes: u64,
    /// False for one that was unreadable or passed over, such as a merged trace beside its records.
    pub used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ArtifactKind {
    SwimlaneRecords,
    MergedTrace,
    ServingTrace,
    ChromeTrace,
    CycleLog,
    Deps,
    NameMap,
    Pmu,
    HostPhases,
    HostLog,
    DispatchProgram,
    DispatchIdentity,
    PassesDump,
    CompileRecord,
    CompileEvents,
    LowerTrace,
    IrDump,
    PassLog,
    TritonTrace,
    TritonKernels,
    Capture,
}

impl From<FileKind> for ArtifactKind {
    fn from(kind: FileKind) -> ArtifactKind {
        match kind {
            FileKind::SwimlaneRecords => ArtifactKind::SwimlaneRecords,
            FileKind::DerivedTrace => ArtifactKind::MergedTrace,
            FileKind::ChromeTrace => ArtifactKind::ChromeTrace,
            FileKind::CycleLog => ArtifactKind::CycleLog,
            FileKind::Deps => ArtifactKind::Deps,
            FileKind::NameMap => ArtifactKind::NameMap,
            FileKind::Pmu => ArtifactKind::Pmu,
            FileKind::HostPhases => ArtifactKind::HostPhases,
            FileKind::HostLog => ArtifactKind::HostLog,
            FileKind::DispatchProgram => ArtifactKind::DispatchProgram,
            FileKind::DispatchIdentity => ArtifactKind::DispatchIdentity,
            FileKind::Snapshot => ArtifactKind::PassesDump,
            FileKind::CompileRecord => ArtifactKind::CompileRecord,
            FileKind::CompileEvents => ArtifactKind::CompileEvents,
            FileKind::LowerTraceDump => ArtifactKind::LowerTrace,
            FileKind::TirDump => ArtifactKind::IrDump,
            FileKind::LlvmLog | FileKind::MlirLog => ArtifactKind::PassLog,
            FileKind::TritonTrace => ArtifactKind::TritonTrace,
            FileKind::TritonStage => ArtifactKind::TritonKernels,
            FileKind::Capture => ArtifactKind::Capture,
        }
    }
}

impl ArtifactKind {
    pub fn noun(self) -> &'static str {
        match self {
            ArtifactKind::SwimlaneRecords => "records file",
            ArtifactKind::MergedTrace => "merged trace",
            ArtifactKind::ServingTrace => "serving trace",
            ArtifactKind::ChromeTrace => "Chrome trace",
            ArtifactKind::CycleLog => "cycle log",
            ArtifactKind::Deps => "task graph",
            ArtifactKind::NameMap => "name map",
            ArtifactKind::Pmu => "PMU table",
            ArtifactKind::HostPhases => "host phase file",
            ArtifactKind::HostLog => "host log",
            ArtifactKind::DispatchProgram => "program name",
            ArtifactKind::DispatchIdentity => "identity file",
            ArtifactKind::PassesDump => "PyPTO dump",
            ArtifactKind::CompileRecord => "compilation record",
            ArtifactKind::CompileEvents => "event stream",
            ArtifactKind::LowerTrace => "lowering trace",
            ArtifactKind::IrDump => "TileLang dump",
            ArtifactKind::PassLog => "pass log",
            ArtifactKind::TritonTrace => "Triton trace",
            ArtifactKind::Capture => "capture",
            ArtifactKind::TritonKernels => "Triton kernel folder",
        }
    }
}
