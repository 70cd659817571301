//! The traces of CANN's operator simulator, which show each instruction of one kernel on the pipes of its cores:
//!
//! ```text
//! funcs/<function>/collect/out/OPPROF_*/simulator/trace.json                 all cores
//! funcs/<function>/collect/out/OPPROF_*/simulator/core0.veccore0/trace.json  the same events of one core
//! ```

mod events;
mod lanes;

use std::path::Path;

use tilescope_model::paths::{above, folder_of};

use crate::file_names::folder_name;
use crate::producer::{Content, File, FileKind, Producer, Role, RunContent, RunFiles, Search, Timed};
use crate::{Result, Source, chrome};

pub struct OperatorSimulator;

static IN_CORE_TRACE: FileKind = FileKind {
    id: "in-core-trace",
    noun: "in-core trace",
    content: Content::Json(|outline, _| {
        chrome::is_trace(outline) && outline.has_all(&["profilingType", "schemaVersion"])
    }),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::Trace(read),
};

impl Producer for OperatorSimulator {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 1] = [&IN_CORE_TRACE];
        &KINDS
    }

    fn add_folder(&self, files: Vec<File>, folder: &Path, root: &Path, search: &mut Search) -> Result<()> {
        let may_repeat = !files.is_empty() && folder != root && core_name(folder).is_some();
        if may_repeat && search.folders.files_in(&above(folder, 1))?.iter().any(|file| file.kind == &IN_CORE_TRACE) {
            search.passed_over.extend(files);
        } else {
            search.add_all(&files, root);
        }
        Ok(())
    }
}

fn core_name(folder: &Path) -> Option<String> {
    Some(folder_name(folder)).filter(|name| name.starts_with("core") && name.contains('.'))
}

fn function_name(file: &Path) -> Option<String> {
    let path = std::path::absolute(file).ok()?;
    let folder = path.ancestors().find(|folder| folder.parent().is_some_and(|above| above.ends_with("funcs")))?;
    Some(folder_name(folder))
}

fn read(files: &RunFiles) -> RunContent {
    let Some(file) = &files.timed else { return RunContent::default() };
    let source: &Source = &file.source;
    let mut pipes = None;
    let mut content = RunContent::of_file(source, |findings| {
        let only_core = core_name(folder_of(source.path())).unwrap_or_else(|| "core".into());
        let instructions = events::read(source, &only_core, findings)?;
        let (trace, mut pipe_trace) = lanes::lay_out(instructions, source.path());
        pipe_trace.function = function_name(source.path());
        pipes = Some(pipe_trace);
        Ok(Timed::Trace(trace.into()))
    });
    content.device.pipes = pipes;
    content
}
