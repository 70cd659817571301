//! TileLang's lowering: the DevKit's records and event streams, and TileLang's own dump folders.

mod events;
mod folders;
mod record;
mod schema;
mod write;

use std::path::{Path, PathBuf};

use tilescope_model::Compiler;
use tilescope_model::paths::{above, folder_of};

use crate::Result;
use crate::dumps::folder_if_numbered;
use crate::file_names::{folder_name, is_numbered};
use crate::producer::{BuildFormat, Content, File, FileKind, Outline, Producer, Role, Sample, Search};
pub use write::write_record;

pub struct Tilelang;

impl Producer for Tilelang {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 4] = [&RECORD, &EVENTS, &LOWER_TRACE, &IR_DUMP];
        &KINDS
    }

    /// The DevKit makes its record from its events, so those are read only where it did not get that far.
    fn add_folder(&self, files: Vec<File>, _folder: &Path, root: &Path, search: &mut Search) -> Result<()> {
        let has_record = files.iter().any(|file| file.kind == &RECORD);
        let (spare, wanted): (Vec<File>, _) = files.into_iter().partition(|file| has_record && file.kind == &EVENTS);
        search.passed_over.extend(spare);
        search.add_all(&wanted, root);
        Ok(())
    }
}

static RECORD: FileKind = FileKind {
    id: "compile-record",
    noun: "compilation record",
    content: Content::Json(is_record),
    has_usual_name: |_, name| name.ends_with(".tltrace.json"),
    reads_past_damage: false,
    // `export` writes any compiler's build in this format.
    role: Role::Build(&BuildFormat {
        compiler: None,
        ..BuildFormat::new(Compiler::Tilelang, |files, findings| record::read_record(&files.stages[0], findings))
    }),
};

fn is_record(outline: &Outline, _: &Sample) -> bool {
    outline.has_all(&["schemaVersion", "kernels"])
        || outline.has_all(&["schemaVersion", "provenance"])
        || outline.has_all(&["kernels.stages", "kernels.cache", "kernels.symbol"])
}

static EVENTS: FileKind = FileKind {
    id: "compile-events",
    noun: "event stream",
    content: Content::Json(|outline, sample| {
        outline.has_all(&["type", "record"]) && sample.contains("\"schemaVersion\"")
    }),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::Build(&BuildFormat::new(Compiler::Tilelang, |files, findings| {
        events::read_events(&files.stages[0], findings)
    })),
};

/// One side of a pass, from `TL_LOWER_TRACE`. It may be empty, and only its name tells which pass and side it is.
static LOWER_TRACE: FileKind = FileKind {
    id: "lower-trace",
    noun: "lowering trace",
    content: Content::Text(|sample| is_side_of_a_pass(sample.path(), &sample.name)),
    has_usual_name: is_side_of_a_pass,
    reads_past_damage: true,
    role: Role::Build(&BuildFormat {
        path_of_build: root_of_lower_trace,
        ..BuildFormat::new(Compiler::Tilelang, folders::read_lower_trace)
    }),
};

fn is_side_of_a_pass(path: &Path, name: &str) -> bool {
    let is_generated_code = name
        .strip_suffix("_after.cpp")
        .is_some_and(|stem| folders::CODEGENS.iter().any(|codegen| stem.ends_with(codegen)));
    is_numbered(path) && (is_generated_code || name.ends_with("_before.tir") || name.ends_with("_after.tir"))
}

/// As much of `<script>/.run_records/<run>/<phase>/<file>` as is there.
fn root_of_lower_trace(file: &File) -> PathBuf {
    let phase = folder_of(file.path());
    if folder_name(&above(phase, 2)) == ".run_records" {
        above(phase, 3)
    } else if folder_name(&above(phase, 1)).starts_with("run_") {
        above(phase, 1)
    } else {
        phase.to_owned()
    }
}

/// TileLang's printed IR.
static IR_DUMP: FileKind = FileKind {
    id: "ir-dump",
    noun: "TileLang dump",
    content: Content::Text(|sample| {
        sample.has_line_starting("# from tvm.script import") && !sample.is_named_like_a_log()
    }),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::Build(&BuildFormat {
        path_of_build: folder_if_numbered,
        ..BuildFormat::new(Compiler::Tilelang, folders::read_dump_folder)
    }),
};
