//! Chrome traces, as PyTorch, Proton, pypto-serving and many others write them.

use super::pypto_runtime;
use crate::chrome;
use crate::producer::{Content, FileKind, Producer, Role};

pub struct Profilers;

static CHROME_TRACE: FileKind = FileKind {
    id: "chrome-trace",
    noun: "Chrome trace",
    content: Content::Json(|outline, _| chrome::is_trace(outline)),
    has_usual_name: |_, name| {
        name.ends_with(".trace.json") || (name.starts_with("serving-strace-swimlane") && name.ends_with(".json"))
    },
    reads_past_damage: false,
    // Only its end may show that it was converted from PyPTO's records.
    role: Role::Trace(pypto_runtime::read_run),
};

impl Producer for Profilers {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 1] = [&CHROME_TRACE];
        &KINDS
    }
}
