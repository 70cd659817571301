//! Tells what a file is from its first bytes. Names only settle what content leaves open.

use std::collections::BTreeSet;
use std::path::Path;

use memchr::memmem;
use tilescope_model::Producer;

use crate::json::{self, Stop, Stream};
use crate::{Error, Source, builds, cycles};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    SwimlaneRecords,
    /// A Chrome trace that the runtime's converter made from records.
    DerivedTrace,
    ChromeTrace,
    CycleLog,
    Deps,
    NameMap,
    Pmu,
    HostPhases,
    HostLog,
    DispatchProgram,
    DispatchIdentity,
    /// PyPTO's printed IR.
    Snapshot,
    /// `.tltrace.json`.
    CompileRecord,
    CompileEvents,
    /// One side of a pass, from `TL_LOWER_TRACE`.
    LowerTraceDump,
    /// TileLang's printed IR.
    TirDump,
    LlvmLog,
    MlirLog,
    /// TritonParse's events, raw or parsed.
    TritonTrace,
    /// One of a kernel's files in Triton's cache or dump folder.
    TritonStage,
    /// One process's part of our own capture.
    Capture,
}

impl FileKind {
    /// Whether it has times of its own, and no companions.
    pub fn stands_alone(self) -> bool {
        matches!(self, FileKind::ChromeTrace | FileKind::CycleLog)
    }

    pub fn is_of_compiler(self) -> bool {
        self >= FileKind::Snapshot
    }
}

#[derive(Debug)]
pub enum Recognition {
    Known(FileKind),
    /// Named like a file of ours, but not readable as one.
    Broken(FileKind, Error),
    /// Something else; the error says what, for a user who asked for this very file.
    Foreign(Error),
}

/// All that is read, for messages.
pub const READABLE: &str = "swimlane records, a task graph, a trace, a log of cycles or a compiler's dump";

/// JSON whose first keys say nothing is followed this far. A profiler may put a large table before its events.
const MOST_UNDECIDED: u64 = 8 << 20;
const EVENT_TYPE: &str = "\"event_type\":";

pub fn recognise(source: &Source) -> Recognition {
    let named = by_name(source.path());
    // These may be empty, and only their names tell which pass and side they are.
    if let Some(kind @ (FileKind::LowerTraceDump | FileKind::TritonStage)) = named {
        return Recognition::Known(kind);
    }
    let error = match source.head(json::MOST_PREAMBLE) {
        Ok(head) => match (by_content(source, &head), named) {
            (Some(FileKind::ChromeTrace), Some(FileKind::DerivedTrace)) => {
                return Recognition::Known(FileKind::DerivedTrace);
            }
            (Some(kind), _) => return Recognition::Known(kind),
            // The reader can say where it goes wrong.
            (None, Some(kind))
                if is_json(&head) || matches!(kind, FileKind::Pmu | FileKind::HostLog | FileKind::Snapshot) =>
            {
                return Recognition::Known(kind);
            }
            (None, _) => source.error(what_else(&head)),
        },
        // Its reader goes on after a damaged member.
        Err(error) if error.is_damage() && named == Some(FileKind::TritonTrace) => {
            return Recognition::Known(FileKind::TritonTrace);
        }
        Err(error) => error,
    };
    match named {
        Some(kind) => Recognition::Broken(kind, error),
        None => Recognition::Foreign(error),
    }
}

fn by_name(path: &Path) -> Option<FileKind> {
    let name = &builds::plain_name(path)[..];
    let is_numbered = builds::is_numbered(path);
    let is_in_dump = path.parent().is_some_and(|folder| builds::plain_name(folder).starts_with("passes_dump"));
    let is = |prefix: &str, suffix: &str| name.starts_with(prefix) && name.ends_with(suffix);
    let is_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| is(prefix, ".json"));
    Some(match name {
        _ if is_any(&["chip_swimlane_records", "l2_swimlane_records", "l2_perf_records", "perf_swimlane_"]) => {
            FileKind::SwimlaneRecords
        }
        _ if is_any(&["merged_swimlane", "CPM_", "l3_swimlane"]) => FileKind::DerivedTrace,
        _ if is_any(&["serving-strace-swimlane"]) || is("", ".trace.json") => FileKind::ChromeTrace,
        _ if is_any(&["name_map"]) => FileKind::NameMap,
        _ if is("host.", ".log") || is("host_clock_alignment.", ".log") => FileKind::HostLog,
        _ if name.rsplit('.').next() == Some(builds::CAPTURE_EXTENSION) => FileKind::Capture,
        _ if is("", ".tltrace.json") => FileKind::CompileRecord,
        _ if is_numbered && ["_before.tir", "_after.tir", "_codegen_after.cpp"].iter().any(|end| is("", end)) => {
            FileKind::LowerTraceDump
        }
        _ if is_numbered && is_in_dump && is("", ".py") => FileKind::Snapshot,
        _ if builds::TraceName::of(path) != builds::TraceName::Chosen => FileKind::TritonTrace,
        _ if [".ttir", ".ttgir", ".llir"].iter().any(|end| is("", end)) => FileKind::TritonStage,
        // Other compilers write these too.
        _ if [".source", ".ptx", ".amdgcn", ".sass"].iter().any(|end| is("", end))
            && ["ttir", "ttgir"].iter().any(|it| path.with_extension(it).is_file()) =>
        {
            FileKind::TritonStage
        }
        "deps.json" => FileKind::Deps,
        "pmu.csv" => FileKind::Pmu,
        "dispatch_program.json" => FileKind::DispatchProgram,
        "dispatch_identity.json" => FileKind::DispatchIdentity,
        _ => return None,
    })
}

fn is_json(head: &[u8]) -> bool {
    matches!(head.trim_ascii_start().first(), Some(b'{' | b'['))
}

fn by_content(source: &Source, head: &[u8]) -> Option<FileKind> {
    let of_text = || {
        let is_table = || crate::pypto::pmu::find_header(head).is_some();
        printed_ir(source, head).or_else(|| is_table().then_some(FileKind::Pmu))
    };
    match is_json(head) {
        true => json_kind(source, head).or_else(of_text),
        false => of_text().or_else(|| json_kind(source, head)),
    }
}

fn printed_ir(source: &Source, head: &[u8]) -> Option<FileKind> {
    let has_line = |start: &str| head.split(|&byte| byte == b'\n').any(|line| line.starts_with(start.as_bytes()));
    // A build's log may say much else before its first dump.
    let is_log = matches!(builds::plain_name(source.path()).rsplit('.').next(), Some("log" | "txt" | "out" | "err"));
    let further = || builds::producer_of_banners(&source.head(MOST_UNDECIDED).ok()?);
    let is_partial = head.len() as u64 == json::MOST_PREAMBLE;
    // Source and manuals quote such lines.
    let is_prose =
        matches!(builds::plain_name(source.path()).rsplit('.').next(), Some("c" | "h" | "py" | "md" | "rst"));
    let has_cycles = || {
        !is_prose
            && (cycles::is_in(head)
                || is_log && is_partial && source.head(MOST_UNDECIDED).is_ok_and(|it| cycles::is_in(&it)))
    };
    match builds::producer_of_banners(head).or_else(|| (is_log && is_partial).then(further)?) {
        Some(Producer::Llvm) => Some(FileKind::LlvmLog),
        Some(_) => Some(FileKind::MlirLog),
        None if has_line("# pypto.program:") => Some(FileKind::Snapshot),
        None if has_cycles() => Some(FileKind::CycleLog),
        None if has_line("# from tvm.script import") && !is_log => Some(FileKind::TirDump),
        None if builds::plain_name(source.path()).ends_with(".source") && has_line("  tt.func ") => {
            Some(FileKind::TritonStage)
        }
        None if is_triton_ir(source, head) => Some(FileKind::TritonStage),
        None => None,
    }
}

fn is_triton_ir(source: &Source, head: &[u8]) -> bool {
    let has_stage = |bytes: &[u8]| builds::stage_of_text(&String::from_utf8_lossy(bytes)).is_some();
    // LLVM IR names its producer only at its end.
    if head.starts_with(builds::LLVM_HEADING.as_bytes()) {
        return source.head(MOST_UNDECIDED).is_ok_and(|text| has_stage(&text));
    }
    memmem::find(head, b"tt.func ").is_some() && has_stage(head)
}

fn json_kind(source: &Source, head: &[u8]) -> Option<FileKind> {
    let start = json::document_start(head)?;
    let mut outline = Outline::of(head[start..].to_vec());
    let is_event = |at: usize| {
        let value = head[at + EVENT_TYPE.len()..].trim_ascii_start();
        [&b"\"compilation\""[..], b"\"launch\"", b"\"autotune\""].iter().any(|kind| value.starts_with(kind))
    };
    if outline.kind().is_none() && memmem::find_iter(head, EVENT_TYPE).any(is_event) {
        return Some(FileKind::TritonTrace);
    }
    if outline.kind().is_none() && outline.is_partial && is_json(head) {
        outline = Outline::of(source.head(MOST_UNDECIDED).ok()?.split_off(start));
    }
    let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    match outline.kind()? {
        FileKind::ChromeTrace if has("Worker View\"") || has("\"AICore View\"") => Some(FileKind::DerivedTrace),
        kind => Some(kind),
    }
}

/// A document's keys, and as `tasks.task_id` those of the first element of each of its arrays.
#[derive(Default)]
struct Outline {
    keys: BTreeSet<String>,
    is_partial: bool,
    /// At any depth.
    has_schema_version: bool,
}

impl Outline {
    fn of(bytes: Vec<u8>) -> Outline {
        let has_schema_version = memmem::find(&bytes, b"\"schemaVersion\"").is_some();
        let mut outline = Outline { has_schema_version, ..Outline::default() };
        let mut stream = Stream::over(bytes);
        let outcome = match stream.peek() {
            Ok(b'[') => outline.add_elements(&mut stream, ""),
            _ => stream.object(|stream, key| {
                outline.keys.insert(key.to_owned());
                outline.add_elements(stream, key)
            }),
        };
        outline.is_partial = matches!(outcome, Err(Stop::CutOff));
        outline
    }

    fn add_elements(&mut self, stream: &mut Stream, array: &str) -> Result<(), Stop> {
        if stream.peek()? != b'[' {
            return stream.skip();
        }
        let mut is_first = true;
        stream.array(|stream| match std::mem::take(&mut is_first) {
            true if stream.peek()? == b'{' => stream.object(|stream, key| {
                self.keys.insert(format!("{array}.{key}"));
                stream.skip()
            }),
            true if stream.peek()? == b'[' => {
                self.keys.insert(format!("{array}.[]"));
                stream.skip()
            }
            _ => stream.skip(),
        })
    }

    fn kind(&self) -> Option<FileKind> {
        let any = |keys: &[&str]| keys.iter().any(|&key| self.keys.contains(key));
        let all = |keys: &[&str]| keys.iter().all(|&key| self.keys.contains(key));
        Some(if any(&["traceEvents"]) || (any(&[".ph"]) && any(&[".pid", ".ts", ".name"])) {
            FileKind::ChromeTrace
        } else if any(&["aicore_tasks.[]", "aicpu_scheduler_phases", "aicpu_orchestrator_phases"])
            || all(&["tasks.core_id", "tasks.start_time_us"])
            || all(&["aicore_tasks", "metadata"])
        {
            FileKind::SwimlaneRecords
        } else if all(&["edges.pred", "edges.succ"])
            || (all(&["tasks.task_id"]) && any(&["tasks.kernel_ids", "tasks.scope"]))
        {
            FileKind::Deps
        } else if all(&["schemaVersion", "kernels"])
            || all(&["schemaVersion", "provenance"])
            || all(&["kernels.stages", "kernels.cache", "kernels.symbol"])
        {
            FileKind::CompileRecord
        } else if all(&["type", "record"]) && self.has_schema_version {
            FileKind::CompileEvents
        } else if any(&["callable_id_to_name"]) {
            FileKind::NameMap
        } else if all(&["event_type", "payload", "stack"]) {
            FileKind::TritonTrace
        } else if all(&["event", "version", "pid", "time"]) {
            FileKind::Capture
        } else if all(&["inv", "records.start_ns"]) {
            FileKind::HostPhases
        } else {
            return None;
        })
    }
}

fn what_else(head: &[u8]) -> String {
    let text = head.trim_ascii();
    if text.is_empty() {
        "it is empty".into()
    } else if text.starts_with(b"version https://git-lfs") {
        "it is a Git LFS pointer, not the file itself; run `git lfs pull`".into()
    } else if text.starts_with(b"<") {
        "it is an HTML or XML page; download the raw file".into()
    } else if head.get(257..262) == Some(b"ustar") {
        "it is a tar archive; unpack it first".into()
    } else if head.contains(&0) {
        "it holds NUL bytes; if it is text, save it as UTF-8, or as UTF-16 with a byte order mark".into()
    } else if let Some(start) = json::document_start(head) {
        let keys = Outline::of(head[start..].to_vec()).keys;
        let keys: Vec<String> = keys.iter().map(|key| format!("`{key:.40}`")).collect();
        let keys = tilescope_model::wording::listed(&keys, 4);
        format!("it is JSON with the keys {keys}, but not {READABLE}")
    } else {
        format!("it is not {READABLE}")
    }
}
