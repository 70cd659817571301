use crate::SourcePlace;
use std::cmp::Ordering;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::device::DumpStage;
use crate::{Quoted, Space, TaskId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

macro_rules! codes {
    ($($variant:ident = $text:literal, $severity:ident;)*) => {
        /// What kind of thing was found. The spellings are public, and `docs/reference/findings.md` explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema, TS)]
        pub enum Code {
            $(#[serde(rename = $text)] $variant,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Code::$variant => $text,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    UnreadableFile = "unreadable-file", Error;
    CutOff = "cut-off", Warning;
    ChangedWhileRead = "changed-while-read", Warning;
    TextAroundData = "text-around-data", Note;
    RepairedRecords = "repaired-records", Note;
    InvalidRecords = "invalid-records", Warning;
    UnknownRecords = "unknown-records", Note;
    DuplicateRecords = "duplicate-records", Warning;
    DroppedRecords = "dropped-records", Warning;
    NoSlices = "no-slices", Warning;
    NoSchedulerRow = "no-scheduler-row", Warning;
    OverlappingSlices = "overlapping-slices", Warning;
    UnfinishedSlices = "unfinished-slices", Warning;
    MissingDeps = "missing-deps", Note;
    MissingNames = "missing-names", Note;
    NameMapMismatch = "name-map-mismatch", Warning;
    SeveralNameMaps = "several-name-maps", Warning;
    SeveralFiles = "several-files", Warning;
    DepsMismatch = "deps-mismatch", Warning;
    PmuMismatch = "pmu-mismatch", Warning;
    UnalignedClocks = "unaligned-clocks", Note;
    RecordedPath = "recorded-path", Note;
    DependencyCycle = "dependency-cycle", Error;
    EdgeAgainstTime = "edge-against-time", Warning;
    LevelTooLow = "level-too-low", Note;
    NotAnalysed = "not-analysed", Note;
    IncompletePage = "incomplete-page", Note;
    BoundByCores = "bound-by-cores", Note;
    BoundByDependencies = "bound-by-dependencies", Note;
    BoundByStalls = "bound-by-stalls", Note;
    LastWave = "last-wave", Note;
    IdleWhileReady = "idle-while-ready", Note;
    TinyTasks = "tiny-tasks", Note;
    SerialChain = "serial-chain", Note;
    UnevenBlocks = "uneven-blocks", Note;
    UnevenVectorHalves = "uneven-vector-halves", Note;
    StragglerRank = "straggler-rank", Note;
    GpuLaunchedLate = "gpu-launched-late", Note;
    GpuSynchronised = "gpu-synchronised", Note;
    GpuWaiting = "gpu-waiting", Note;
    ExposedCommunication = "exposed-communication", Note;
    ExposedCopies = "exposed-copies", Note;
    DominantKernel = "dominant-kernel", Note;
    CompileFailed = "compile-failed", Error;
    CompileUnfinished = "compile-unfinished", Warning;
    MissingSnapshot = "missing-snapshot", Warning;
    DuplicateSnapshot = "duplicate-snapshot", Warning;
    LeftoverFiles = "leftover-files", Warning;
    NoPasses = "no-passes", Note;
    RepeatedCompile = "repeated-compile", Note;
    CompilerWarning = "compiler-warning", Note;
    PerfHint = "perf-hint", Note;
    LaunchWithoutHash = "launch-without-hash", Warning;
    LaunchWithoutCompilation = "launch-without-compilation", Note;
    RefusedLaunch = "refused-launch", Warning;
    MissingLaunches = "missing-launches", Warning;
    ManyCompilations = "many-compilations", Note;
    RegisterSpills = "register-spills", Note;
    NarrowAccess = "narrow-access", Note;
    NoMatrixUnits = "no-matrix-units", Note;
    ConversionInLoop = "conversion-in-loop", Note;
    CollectorFault = "collector-fault", Warning;
    MissingPypto = "missing-pypto", Warning;
    UnknownVersion = "unknown-version", Note;
    CodeMismatch = "code-mismatch", Warning;
    NotRecorded = "not-recorded", Note;
    TimelineNotSaved = "timeline-not-saved", Warning;
    IncompleteReproducer = "incomplete-reproducer", Warning;
    UnparsedIr = "unparsed-ir", Warning;
    AssumedPlatform = "assumed-platform", Note;
    MemoryOverflow = "memory-overflow", Error;
    MemoryClobber = "memory-clobber", Error;
    PossibleClobber = "possible-clobber", Warning;
    UncheckedMemory = "unchecked-memory", Warning;
    SyntaxError = "syntax-error", Error;
    UnsupportedSyntax = "unsupported-syntax", Error;
    UndefinedName = "undefined-name", Error;
    EscapedName = "escaped-name", Error;
    UnknownOperation = "unknown-operation", Error;
    BadArguments = "bad-arguments", Error;
    MissingAnnotation = "missing-annotation", Error;
    ShapeMismatch = "shape-mismatch", Error;
    TypeMismatch = "type-mismatch", Error;
    WindowPastEnd = "window-past-end", Error;
    MisplacedOperation = "misplaced-operation", Error;
    StaleOutput = "stale-output", Error;
    MixedStores = "mixed-stores", Error;
    FailedAssertion = "failed-assertion", Error;
    NoKernel = "no-kernel", Error;
    UndeclaredOutput = "undeclared-output", Warning;
    UnwrittenOutput = "unwritten-output", Warning;
    ReboundOutput = "rebound-output", Warning;
    MixedTypes = "mixed-types", Warning;
    UnwrittenRead = "unwritten-read", Warning;
    IndexPastEnd = "index-past-end", Warning;
    UndefinedResult = "undefined-result", Warning;
    StaleName = "stale-name", Warning;
    DroppedJump = "dropped-jump", Warning;
    SharedCacheLine = "shared-cache-line", Warning;
    UnalignedRows = "unaligned-rows", Warning;
    OpaqueCall = "opaque-call", Warning;
    MisusedKernel = "misused-kernel", Warning;
    Deadlock = "deadlock", Warning;
    UnsupportedOperation = "unsupported-operation", Note;
    FactoryProgram = "factory-program", Note;
    NotChecked = "not-checked", Note;
    PipeHazard = "pipe-hazard", Error;
    PipeDeadlock = "pipe-deadlock", Error;
    FlagLeftSet = "flag-left-set", Warning;
    SyncUnchecked = "sync-unchecked", Warning;
    NeedlessSync = "needless-sync", Note;
    GeneratedInputs = "generated-inputs", Note;
    SavedArguments = "saved-arguments", Note;
    NotFinite = "not-finite", Warning;
    WrongResult = "wrong-result", Error;
    WrongPass = "wrong-pass", Error;
    UncheckedStage = "unchecked-stage", Warning;
    UncheckedOutput = "unchecked-output", Warning;
    DifferentLaunch = "different-launch", Warning;
    UncheckedOrder = "unchecked-order", Warning;
    Race = "race", Error;
    WrongOutput = "wrong-output", Error;
    WrongTask = "wrong-task", Error;
    ChangedTensor = "changed-tensor", Error;
    UncheckedTask = "unchecked-task", Warning;
    RuntimeFailure = "runtime-failure", Error;
    RingTooSmall = "ring-too-small", Warning;
    OpenScope = "open-scope", Warning;
    UnknownDemand = "unknown-demand", Warning;
    EmptyTrace = "empty-trace", Warning;
    BoundByPipe = "bound-by-pipe", Note;
    IdlePipes = "idle-pipes", Note;
    LikelyWrap = "likely-wrap", Warning;
    ProbesOverflowed = "probes-overflowed", Warning;
    UnparsedC = "unparsed-c", Warning;
    ColdRun = "cold-run", Note;
    BoundByDma = "bound-by-dma", Note;
    AssumedClock = "assumed-clock", Note;
    SingleRuns = "single-runs", Note;
    UnmatchedRuns = "unmatched-runs", Warning;
    Regression = "regression", Error;
    Undecided = "undecided", Error;
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Location {
    #[serde(serialize_with = "crate::marking::prose")]
    pub file: String,
    pub line: Option<u64>,
}

impl From<&SourcePlace> for Location {
    fn from(source: &SourcePlace) -> Location {
        Location { file: source.file.to_string(), line: Some(source.line.into()) }
    }
}

/// The line that a finding is about.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Excerpt {
    pub text: String,
    /// Of what is at fault, in characters from 0, and without the end.
    pub start: usize,
    pub end: usize,
}

/// What to light on a timeline to see a finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, TS)]
pub struct Evidence {
    pub functions: Vec<String>,
    pub tasks: Vec<TaskId>,
    /// Whether it is the static critical path.
    pub static_path: bool,
    /// Start and end, in µs from the run's first slice.
    pub window_us: Option<[f64; 2]>,
    /// The argument of the first task whose dumped values show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub argument: Option<(u16, DumpStage)>,
    /// Where the time at stake was lost, if that is not in one place.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    #[schemars(skip)]
    pub stretches: Option<Stretches>,
}

impl Evidence {
    /// A finding names no more tasks than this.
    pub const MAX_TASKS: usize = 200;
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Stretches {
    pub count: usize,
    /// Each start and end, in µs from the run's first slice.
    pub longest_us: Vec<[f64; 2]>,
}

impl Stretches {
    const MAX_LISTED: usize = 200;

    /// `None` for fewer than two, since the evidence's window shows one.
    pub fn of(all_us: impl Iterator<Item = [f64; 2]>) -> Option<Stretches> {
        let mut longest_us = Vec::from_iter(all_us);
        let count = longest_us.len();
        longest_us.sort_by(|a, b| (b[1] - b[0]).total_cmp(&(a[1] - a[0])));
        longest_us.truncate(Self::MAX_LISTED);
        (count > 1).then_some(Stretches { count, longest_us })
    }
}

/// What to show of a build to see a finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, TS)]
pub struct BuildPlace {
    pub name: String,
    /// Positions, from 0.
    pub compilation: usize,
    pub stage: Option<usize>,
    pub function: Option<String>,
    pub space: Option<Space>,
    /// In the stage's text.
    pub lines: Vec<u32>,
}

/// Something that the user should know: a fault in the input or the program, or a reason why the run is slow.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    #[serde(serialize_with = "crate::marking::prose")]
    pub message: String,
    pub location: Option<Location>,
    /// The run that it is about.
    pub run: Option<String>,
    /// How many records, slices or tasks it covers.
    pub count: Option<usize>,
    /// How much of the makespan it accounts for.
    pub at_stake_us: Option<f64>,
    /// Whether that time is the least that the run can take, and not a possible saving.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub is_lower_bound: bool,
    #[serde(serialize_with = "crate::marking::prose")]
    pub remedy: Option<String>,
    pub evidence: Option<Evidence>,
    /// The build that it is about.
    pub build: Option<BuildPlace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub excerpt: Option<Quoted<Box<Excerpt>>>,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>) -> Finding {
        Finding {
            severity: code.severity(),
            code,
            message: message.into(),
            location: None,
            run: None,
            count: None,
            at_stake_us: None,
            is_lower_bound: false,
            remedy: None,
            evidence: None,
            build: None,
            excerpt: None,
        }
    }

    pub fn in_file(self, file: &Path) -> Finding {
        self.at(file, None)
    }

    pub fn at(self, file: &Path, line: Option<u64>) -> Finding {
        Finding { location: Some(Location { file: file.display().to_string(), line }), ..self }
    }

    /// Keeps the location that it has if the source is not known.
    pub fn at_source(self, source: Option<&SourcePlace>) -> Finding {
        Finding { location: source.map(Location::from).or(self.location), ..self }
    }

    pub fn in_run(self, run: &str) -> Finding {
        Finding { run: Some(run.to_owned()), ..self }
    }

    pub fn in_build(self, name: &str) -> Finding {
        let place = BuildPlace { name: name.to_owned(), ..self.build.unwrap_or_default() };
        Finding { build: Some(place), ..self }
    }

    pub fn counting(self, count: usize) -> Finding {
        Finding { count: Some(count), ..self }
    }

    pub fn at_stake(self, micros: f64) -> Finding {
        Finding { at_stake_us: Some(micros), ..self }
    }

    pub fn lower_bound(self, micros: f64) -> Finding {
        Finding { is_lower_bound: true, ..self.at_stake(micros) }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Finding {
        Finding { remedy: Some(remedy.into()), ..self }
    }

    pub fn evidence(self, evidence: Evidence) -> Finding {
        Finding { evidence: Some(evidence), ..self }
    }

    /// Most severe first, then by the time at stake.
    pub fn by_importance(a: &Finding, b: &Finding) -> Ordering {
        let stake = |finding: &Finding| finding.at_stake_us.unwrap_or(-1.0);
        // A straggler explains what is found on every other rank, and an overflow why a compile failed.
        let class = |it: &Finding| (it.severity, !matches!(it.code, Code::StragglerRank | Code::MemoryOverflow));
        class(a).cmp(&class(b)).then(stake(b).total_cmp(&stake(a)))
    }
}

/// The most important first, and each once: two passes over a file find the same faults.
pub fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = rustc_hash::FxHashSet::default();
    findings.retain(|finding| {
        let file = finding.location.as_ref().map(|location| location.file.clone());
        let compilation = finding.build.as_ref().map(|place| (place.name.clone(), place.compilation));
        seen.insert((finding.code, finding.message.clone(), file, finding.run.clone(), compilation))
    });
    findings.sort_by(Finding::by_importance);
    findings
}
