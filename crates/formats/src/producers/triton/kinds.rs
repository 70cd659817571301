//! Triton's kinds of file, and which of them make one build.

use std::path::{Path, PathBuf};

use memchr::memmem;
use tilescope_model::Compiler;
use tilescope_model::paths::{above, folder_of};

use super::ranks::TraceName;
use super::renamed::{LLVM_HEADING, stage_of_text};
use super::{assemble, folders};
use crate::Result;
use crate::file_names::folder_name;
use crate::producer::{BuildFiles, BuildFormat, Content, File, FileKind, Outline, Producer, Role, Sample, Search};
use crate::producers::pass_log::MLIR_LOG;

const EVENT_TYPE: &str = "\"event_type\":";

pub struct Triton;

impl Producer for Triton {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 2] = [&TRACE, &STAGE];
        &KINDS
    }

    fn complete_builds(&self, builds: &mut Vec<BuildFiles>, _: &mut Search) -> Result<()> {
        for build in builds.iter_mut().filter(|build| build.kind == &TRACE) {
            // Parsed files beside raw ones hold the same events again.
            let has_raw = build.stages.iter().any(|source| TraceName::of(source.path()) == TraceName::Raw);
            build.stages.retain(|source| !has_raw || TraceName::of(source.path()) == TraceName::Raw);
        }

        // A pass log that no build has taken for its own may be of any of Triton's kernels.
        let is_taken = |log: &Path| builds.iter().flat_map(|build| &build.companions).any(|own| own.path() == log);
        let logs = builds.iter().filter(|build| build.kind == &MLIR_LOG && !is_taken(&build.path));
        let logs = Vec::from_iter(logs.flat_map(|log| log.stages.clone()));
        for build in builds.iter_mut().filter(|build| build.kind == &STAGE || build.format.has_triton_events) {
            build.companions.extend_from_slice(&logs);
        }
        Ok(())
    }
}

/// TritonParse's events, raw or parsed.
static TRACE: FileKind = FileKind {
    id: "triton-trace",
    noun: "Triton trace",
    content: Content::Json(has_events),
    has_usual_name: |path, _| TraceName::of(path) != TraceName::Chosen,
    reads_past_damage: true,
    role: Role::Build(&BuildFormat {
        path_of_build: folder_of_trace,
        has_triton_events: true,
        ..BuildFormat::new(Compiler::Triton, assemble::read_traces)
    }),
};

fn has_events(outline: &Outline, sample: &Sample) -> bool {
    let is_event = |at: usize| {
        let value = sample.head[at + EVENT_TYPE.len()..].trim_ascii_start();
        ["\"compilation\"", "\"launch\"", "\"autotune\""].iter().any(|kind| value.starts_with(kind.as_bytes()))
    };
    outline.has_all(&["event_type", "payload", "stack"]) || memmem::find_iter(&sample.head, EVENT_TYPE).any(is_event)
}

fn folder_of_trace(file: &File) -> PathBuf {
    let folder = folder_of(file.path());
    match TraceName::of(file.path()) {
        _ if file.is_named => file.path().to_owned(),
        TraceName::Chosen => file.path().to_owned(),
        TraceName::Parsed if folder_name(folder).starts_with("rank_") => above(folder, 1),
        TraceName::Parsed | TraceName::Raw => folder.to_owned(),
    }
}

/// One of a kernel's files in Triton's cache or dump folder.
static STAGE: FileKind = FileKind {
    id: "triton-kernels",
    noun: "Triton kernel folder",
    content: Content::Text(is_stage),
    has_usual_name: is_named_as_stage,
    reads_past_damage: true,
    role: Role::Build(&BuildFormat {
        path_of_build: folder_of_kernels,
        ..BuildFormat::new(Compiler::Triton, folders::read_folders)
    }),
};

fn is_named_as_stage(path: &Path, name: &str) -> bool {
    let has_ending = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    // Other compilers write these too.
    let is_beside_ir = || ["ttir", "ttgir"].iter().any(|ending| path.with_extension(ending).is_file());
    has_ending(&[".ttir", ".ttgir", ".llir"])
        || (has_ending(&[".source", ".ptx", ".amdgcn", ".sass"]) && is_beside_ir())
}

fn is_stage(sample: &Sample) -> bool {
    let is_own = |bytes: &[u8]| stage_of_text(&String::from_utf8_lossy(bytes)).is_some();
    // LLVM IR names its producer only at its end, so its name is tried first.
    if sample.head.starts_with(LLVM_HEADING.as_bytes()) {
        return is_named_as_stage(sample.path(), &sample.name) || is_own(sample.long_head());
    }
    let is_source = sample.name.ends_with(".source") && sample.has_line_starting("  tt.func ");
    is_source || (sample.contains("tt.func ") && is_own(&sample.head))
}

fn folder_of_kernels(file: &File) -> PathBuf {
    let folder = folder_of(file.path());
    if file.is_named {
        file.path().to_owned()
    } else if is_digest(&folder_name(folder)) {
        above(folder, 1)
    } else {
        folder.to_owned()
    }
}

/// Triton names a kernel's folder by a digest in base 32, 64 or 16.
fn is_digest(name: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_alphanumeric() || letter == '-' || letter == '_';
    matches!(name.len(), 32 | 43 | 52 | 64) && name.chars().all(is_digit)
}
