//! The user's own text that a page would hold: the files that builds and logs name, and stages that are source.

use std::collections::BTreeSet;
use std::io;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tilescope_analysis::passes::Kernel;
use tilescope_model::{Document, StageKind};

use super::builds::{Builds, reference};
use super::recorder::Recorder;
use crate::builds::KernelRef;
use crate::{Answer, QueryError, Workspace};

#[derive(Default)]
pub(super) struct Sources {
    /// Where each was found, or else the name under which it was recorded.
    pub names: BTreeSet<String>,
    /// Each query, with the position of its answer.
    queries: Vec<(Value, usize)>,
    answers: Vec<Result<Answer, QueryError>>,
    /// The runs of cycles whose C was found, and each block's label.
    blocks: Vec<(String, String)>,
}

/// The texts of a kernel's stages that are the user's source as it was written.
pub(super) fn source_texts(kernel: Kernel<'_>) -> Vec<Document> {
    let build = &kernel.open.build;
    let stages = kernel.stages.iter().filter(|stage| stage.kind == StageKind::Source);
    let own = stages.flat_map(|stage| [stage.input, stage.output]).flatten();
    let of_jit = kernel.jit.as_ref().and_then(|jit| Some(jit.source.as_ref()?.text));
    own.chain(of_jit).chain(build.script.as_ref().map(|it| it.source)).chain(build.sources.values().copied()).collect()
}

fn named_files(kernel: Kernel) -> BTreeSet<String> {
    let build = &kernel.open.build;
    let texts = rustc_hash::FxHashSet::from_iter(kernel.stages.iter().flat_map(|it| [it.input, it.output]).flatten());
    // A snapshot's lines are placed through the origins, which are listed anyway.
    let stated = texts.into_iter().filter(|text| text.language != tilescope_model::Language::Pypto || build.is_capture);
    let mapped = stated.flat_map(|text| kernel.line_links(text).chains).flatten();
    let origins = kernel.origins.values().flatten().map(|origin| origin.place.clone());
    let remarks = kernel.hints.iter().chain(kernel.stages.iter().flat_map(|stage| &stage.warnings));
    let places =
        mapped.chain(origins).chain(remarks.filter_map(|it| it.source.clone())).chain(kernel.error_place.clone());
    let of_jit = kernel.jit.as_ref().and_then(|jit| Some(jit.source.as_ref()?.path.clone()));
    let script = build.script.as_ref().map(|script| script.path.clone());
    places.map(|place| place.file.to_string()).chain(of_jit).chain(script).collect()
}

/// Those that were read and those that the builds name, but none that is also a run's or a build's name.
pub(super) fn paths_in(workspace: &Workspace) -> Vec<String> {
    let given = workspace.paths.iter().flat_map(|it| [Some(it.clone()), it.canonicalize().ok()]).flatten();
    let read = workspace.sources.iter().map(|it| it.path().to_owned());
    let mut paths = BTreeSet::from_iter(given.chain(read).map(|it| it.display().to_string()));
    paths.extend(workspace.artifacts.iter().map(|it| it.path.clone()));
    for kernel in Builds::of(workspace).kernels {
        paths.extend(named_files(kernel));
    }
    for name in workspace.entries.iter().map(|it| &it.name).chain(workspace.builds.iter().map(|it| &it.found.name)) {
        paths.remove(name);
    }
    paths.into_iter().collect()
}

impl Sources {
    pub fn of(workspace: &Workspace) -> Sources {
        // Finding a file walks folders, and hundreds of kernels name the same few.
        let (mut sources, mut known) = (Sources::default(), FxHashMap::default());
        for kernel in Builds::of(workspace).kernels {
            let at = KernelRef { build: kernel.open.name.clone(), compilation: kernel.position };
            if kernel.stages.iter().any(|stage| stage.kind == StageKind::Source) {
                sources.names.insert(format!("the source of {} in {}", kernel.name, at.build));
            }
            for file in named_files(kernel) {
                let own = kernel.jit.as_ref().and_then(|jit| jit.source.as_ref()).filter(|own| own.path == file);
                let key = (at.build.clone(), file.clone(), own.map(|own| (own.text, own.first_line)));
                let answer = *known.entry(key).or_insert_with(|| {
                    let found = workspace.source_file(&at, &file);
                    sources.names.extend(found.iter().map(|it| it.path.clone().unwrap_or(file.clone())));
                    sources.answers.push(found.map(|it| Answer::Source(it.into())));
                    sources.answers.len() - 1
                });
                sources.queries.push((json!({ "kind": "source", "kernel": reference(kernel), "file": file }), answer));
            }
        }
        for entry in &workspace.entries {
            let Some((profile, _)) = entry.cycles() else { continue };
            let Some(path) = workspace.cycles(&entry.name).ok().and_then(|cycles| cycles.source) else { continue };
            sources.names.insert(path);
            sources.blocks.extend(profile.blocks.iter().map(|block| (entry.name.clone(), block.label.clone())));
        }
        sources
    }

    pub fn record(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.part("source files", &self.queries, |it, (query, answer)| it.tell(query, &self.answers[*answer]))?;
        recorder.part("blocks of C", &self.blocks, |recorder, (run, label)| {
            // Each parses its file anew.
            recorder.spend(200_000);
            recorder.ask(json!({ "kind": "block_source", "run": run, "label": label })).map(drop)
        })
    }
}
