//! What `tilescope compile` adds to PyPTO's folder: each statement's place in the source, and why a compile failed.

use serde::Deserialize;
use tilescope_model::{Build, Compilation, Failure, Finding, Platform, SourcePlace, Status};

use crate::{Result, Source, json};

pub(super) const NAME: &str = "tilescope_build.json";
const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Failed {
    pass: String,
    message: String,
}

pub(super) fn read(
    source: &Source,
    compilation: &mut Compilation,
    build: &mut Build,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let (mut version, mut platform, mut failure) = (0, None, None::<Failed>);
    // By snapshot: its line, the file's position, and the line there.
    let (mut files, mut spans) = (Vec::<String>::new(), Vec::<Vec<(u32, usize, u32)>>::new());
    json::read_document(source, findings, |stream| {
        stream.object(|stream, key| match key {
            "version" => stream.value().map(|it| version = it),
            _ if version > VERSION => stream.skip(),
            "platform" => stream.value().map(|it: String| platform = Platform::named(&it)),
            "failure" => stream.value().map(|it| failure = it),
            "files" => stream.value().map(|it| files = it),
            "spans" => stream.array(|stream| stream.value().map(|it| spans.push(it))),
            _ => stream.skip(),
        })
    })?;
    source.require_version(version, VERSION)?;
    compilation.platform = compilation.platform.take().or(platform.map(|it| (it, source.path().into())));
    if let Some(Failed { pass, message }) = failure {
        (build.error, compilation.status) = (Some(Failure { phase: pass, message, traceback: None }), Status::Failed);
    }
    let files = Vec::from_iter(files.into_iter().map(std::sync::Arc::<str>::from));
    let outputs =
        Vec::from_iter(compilation.stages.iter().filter_map(|it| it.output.zip(spans.get(it.index? as usize))));
    let place =
        |&(own, file, line): &(u32, usize, u32)| Some((own, SourcePlace { file: files.get(file)?.clone(), line }));
    for (output, spans) in outputs {
        build.add_spans(output, spans.iter().filter_map(place));
    }
    Ok(())
}
