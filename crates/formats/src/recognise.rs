//! Tells what a file is from its first bytes. Names only settle what content leaves open.

use std::collections::BTreeSet;

use memchr::memmem;

use crate::json::{self, Stop, Stream};
use crate::{Error, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    SwimlaneRecords,
    /// A Chrome trace that the runtime's converter made from records.
    DerivedTrace,
    ChromeTrace,
    Deps,
    NameMap,
    Pmu,
    HostPhases,
    HostLog,
    DispatchProgram,
    DispatchIdentity,
}

#[derive(Debug)]
pub enum Recognition {
    Known(FileKind),
    /// Named like a file of ours, but not readable as one.
    Broken(FileKind, Error),
    /// Something else; the error says what, for a user who asked for this very file.
    Foreign(Error),
}

/// JSON whose first keys say nothing is followed this far. A profiler may put a large table before its events.
const MOST_UNDECIDED: u64 = 8 << 20;

pub fn recognise(source: &Source) -> Recognition {
    let named = by_name(&source.path().file_name().unwrap_or_default().to_string_lossy());
    let error = match source.head(json::MOST_PREAMBLE) {
        Ok(head) => match (by_content(source, &head), named) {
            (Some(FileKind::ChromeTrace), Some(FileKind::DerivedTrace)) => {
                return Recognition::Known(FileKind::DerivedTrace);
            }
            (Some(kind), _) => return Recognition::Known(kind),
            // The reader can say where it goes wrong.
            (None, Some(kind)) if is_json(&head) || matches!(kind, FileKind::Pmu | FileKind::HostLog) => {
                return Recognition::Known(kind);
            }
            (None, _) => source.error(what_else(&head)),
        },
        Err(error) => error,
    };
    match named {
        Some(kind) => Recognition::Broken(kind, error),
        None => Recognition::Foreign(error),
    }
}

fn by_name(name: &str) -> Option<FileKind> {
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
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
    let Some(start) = json::document_start(head) else {
        return crate::pypto::pmu::find_header(head).map(|_| FileKind::Pmu);
    };
    let mut outline = Outline::of(head[start..].to_vec());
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
}

impl Outline {
    fn of(bytes: Vec<u8>) -> Outline {
        let mut outline = Outline::default();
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
        } else if any(&["callable_id_to_name"]) {
            FileKind::NameMap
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
    } else if let Some(start) = json::document_start(head) {
        let keys = Outline::of(head[start..].to_vec()).keys;
        let keys: Vec<String> = keys.iter().map(|key| format!("`{key:.40}`")).collect();
        let keys = tilescope_model::wording::listed(&keys, 4);
        format!("it is JSON with the keys {keys}, but not swimlane records, a task graph or a Chrome trace")
    } else {
        "it is not swimlane records, a task graph or a Chrome trace".into()
    }
}
