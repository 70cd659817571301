//! The user's own text that a page would hold: the files that builds and logs name, and stages that are source.

use std::collections::BTreeSet;
use std::io;

use rustc_hash::FxHashMap;
use tilescope_analysis::passes::Kernel;
use tilescope_model::{Document, Job, StageKind};
use tilescope_workspace::requests::cycles::{BlockSourceRequest, CyclesRequest};
use tilescope_workspace::requests::stages::SourceRequest;
use tilescope_workspace::sources::overflow_in_source;
use tilescope_workspace::{Answer, Request, RequestError, Workspace};

use super::recorder::Recorder;
use crate::privacy::named_files;

#[derive(Default)]
pub(super) struct Sources {
    /// Where each was found, or else the name under which it was recorded.
    pub names: BTreeSet<String>,
    /// Each request, with the position of its answer.
    requests: Vec<(SourceRequest, usize)>,
    answers: Vec<Result<Answer, RequestError>>,
    /// Of the runs of cycles whose C was found.
    blocks: Vec<BlockSourceRequest>,
}

/// The texts of a kernel's stages that are the user's source as it was written.
pub(super) fn source_texts(kernel: Kernel<'_>) -> Vec<Document> {
    let build = &kernel.open.build;
    let stages = kernel.stages.iter().filter(|stage| stage.kind == StageKind::Source);
    let own = stages.flat_map(|stage| [stage.input, stage.output]).flatten();
    let of_jit = kernel.jit.as_ref().and_then(|jit| Some(jit.source.as_ref()?.text));
    own.chain(of_jit).chain(build.script.as_ref().map(|it| it.source)).chain(build.sources.values().copied()).collect()
}

impl Sources {
    pub fn of(workspace: &Workspace, job: &Job) -> Sources {
        let mut sources = Sources::default();
        // Finding a file walks folders, and hundreds of kernels name the same few.
        let mut known = FxHashMap::default();
        for kernel in workspace.all_kernels() {
            if kernel.stages.iter().any(|stage| stage.kind == StageKind::Source) {
                sources.names.insert(format!("the source of {} in {}", kernel.name, kernel.open.name));
            }
            let entry = workspace.build(&kernel.open.name).ok().map(|(entry, _)| entry);
            let overflow = entry.and_then(|entry| overflow_in_source(entry, kernel, &workspace.options));
            for file in named_files(kernel).into_iter().chain(overflow.map(|location| location.file)) {
                let own = kernel.jit.as_ref().and_then(|jit| jit.source.as_ref()).filter(|own| own.path == file);
                let key = (&kernel.open.name, file.clone(), own.map(|own| (own.text, own.first_line)));
                let request = SourceRequest { kernel: kernel.into(), file };
                let answer = *known.entry(key).or_insert_with(|| {
                    let found = request.answer(workspace, job);
                    sources.names.extend(found.iter().map(|found| found.path.clone().unwrap_or(request.file.clone())));
                    sources.answers.push(found.map(|found| Answer::Source(found.into())));
                    sources.answers.len() - 1
                });
                sources.requests.push((request, answer));
            }
        }
        for entry in &workspace.runs {
            let Some((profile, _)) = entry.cycles() else { continue };
            let cycles = CyclesRequest { run: entry.name.clone() }.answer(workspace, job);
            let Some(path) = cycles.ok().and_then(|cycles| cycles.source) else { continue };
            sources.names.insert(path);
            let labels = profile.blocks.iter().map(|block| block.label.clone());
            sources.blocks.extend(labels.map(|label| BlockSourceRequest { run: entry.name.clone(), label }));
        }
        sources
    }

    pub fn record(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.part("source files", &self.requests, |batch, (request, answer)| {
            batch.tell(request.clone(), &self.answers[*answer]);
        })?;
        recorder.part("blocks of C", &self.blocks, |batch, request| {
            // Each parses its file anew.
            batch.spend(200_000);
            batch.ask(request.clone());
        })
    }
}
