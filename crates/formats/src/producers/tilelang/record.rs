//! `.tltrace.json`.

use tilescope_model::{Build, Compilation, Compiler, Finding, Language, Provenance, Status, Texts};

use super::schema::{EntryRecord, ErrorRecord, StageRecord, VERSION, set_environment};
use crate::json::{self, Ending, Stop, Stream};
use crate::{Result, Source};

pub(in crate::producers) fn read_record(source: &Source, findings: &mut Vec<Finding>) -> Result<Build> {
    let (mut build, mut has_kernels) = (Build { status: Status::Running, ..Build::default() }, false);
    let ending = json::read_document(source, findings, |stream| {
        stream.object(|stream, key| {
            has_kernels |= key == "kernels";
            read_field(stream, key, &mut build)
        })
    })?;
    if !has_kernels {
        return Err(source.error(ending.explain("it has no `kernels`")));
    }
    if ending == Ending::CutOff && build.status == Status::Running {
        build.status = Status::Interrupted;
    }
    finish(&mut build);
    Ok(build)
}

pub(super) fn read_field(stream: &mut Stream, key: &str, build: &mut Build) -> Result<(), Stop> {
    match key {
        "schemaVersion" => match stream.value::<serde_json::Value>()? {
            version if version == VERSION => {}
            version => return Err(stream.invalid(format!("only version {VERSION} is read, and this is {version}"))),
        },
        "id" => build.id = stream.value()?,
        "provenance" => {
            let is_mock = stream.value::<Option<String>>()?.as_deref() == Some("mock");
            build.provenance = if is_mock { Provenance::Synthetic } else { Provenance::Recorded };
        }
        "createdAt" => build.created_at = stream.value()?,
        "endedAt" => build.ended_at = stream.value()?,
        "status" => build.status = stream.value()?,
        "durationMs" => build.duration_ms = stream.value()?,
        "entry" => build.script = stream.value::<EntryRecord>()?.into_script(&mut build.texts),
        "environment" => set_environment(build, &stream.value()?),
        "error" => build.error = stream.value::<Option<ErrorRecord>>()?.map(Into::into),
        "logs" => stream.rows(|record| record.parse(), |entry| build.logs.push(entry))?,
        "kernels" => stream.array(|stream| {
            let mut kernel = Compilation { status: Status::Running, ..Compilation::default() };
            let outcome = stream.object(|stream, key| read_kernel_field(stream, key, &mut kernel, &mut build.texts));
            build.compilations.push(kernel);
            outcome
        })?,
        _ => stream.skip()?,
    }
    Ok(())
}

pub(super) fn read_kernel_field(
    stream: &mut Stream,
    key: &str,
    kernel: &mut Compilation,
    texts: &mut Texts,
) -> Result<(), Stop> {
    match key {
        "name" => kernel.name = stream.value()?,
        "symbol" => kernel.symbol = stream.value()?,
        "status" => kernel.status = stream.value()?,
        "cache" => kernel.cache = stream.value()?,
        "cacheSource" => kernel.cache_source = stream.value()?,
        "stages" => stream.rows(|it| it.parse::<StageRecord>(), |it| kernel.stages.push(it.into_stage(texts)))?,
        _ => stream.skip()?,
    }
    Ok(())
}

/// Orders the stages, and gives whatever was still running the run's own ending.
pub(super) fn finish(build: &mut Build) {
    let ending = if build.status == Status::Succeeded { Status::Interrupted } else { build.status };
    for kernel in &mut build.compilations {
        kernel.stages.sort_by_key(|stage| stage.sequence);
        let statuses = kernel.stages.iter_mut().map(|stage| &mut stage.status).chain([&mut kernel.status]);
        statuses.filter(|status| **status == Status::Running).for_each(|status| *status = ending);
    }
    let mut languages = build.compilations.iter().flat_map(|it| &it.stages).filter_map(|it| Some(it.shown()?.language));
    build.producer = match languages.next() {
        Some(Language::Pypto) => Compiler::Pypto,
        Some(Language::Llvm) => Compiler::Llvm,
        Some(Language::Mlir) => Compiler::Mlir,
        _ => Compiler::Tilelang,
    };
    // In a record that we wrote of another compiler, the phase holds the unit.
    for stage in
        build.compilations.iter_mut().flat_map(|it| &mut it.stages).filter(|_| build.producer != Compiler::Tilelang)
    {
        stage.unit = stage.phase.take();
    }
}
