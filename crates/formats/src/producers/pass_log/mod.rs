//! LLVM's and MLIR's pass logs: banners, each followed by the text of the unit that a pass ran on.

mod banner;
mod dumps;
mod known;
mod stages;

use crate::log_lines::{lines_with, without_escapes};
use tilescope_model::wording::counted;
use tilescope_model::{Build, Code, Compiler, Failure, Finding, Status, Texts};

use crate::dumps::conclude;
use crate::producer::{BuildFiles, BuildFormat, Content, FileKind, Producer, Role, Sample};
use crate::{Result, Source};
use banner::{Banner, Dialect};

pub struct PassLogs;

static LLVM_LOG: FileKind = FileKind {
    id: "pass-log",
    noun: "pass log",
    content: Content::Text(|sample| compiler_of(sample) == Some(Compiler::Llvm)),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::Build(&BuildFormat::new(Compiler::Llvm, read)),
};

pub(super) static MLIR_LOG: FileKind = FileKind {
    id: "pass-log",
    noun: "pass log",
    content: Content::Text(|sample| compiler_of(sample) == Some(Compiler::Mlir)),
    has_usual_name: |_, _| false,
    reads_past_damage: false,
    role: Role::Build(&BuildFormat::new(Compiler::Mlir, read)),
};

impl Producer for PassLogs {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 2] = [&LLVM_LOG, &MLIR_LOG];
        &KINDS
    }
}

/// By the first banner.
fn compiler_of(sample: &Sample) -> Option<Compiler> {
    let mut banners = lines_with(sample.log_text(), "IR Dump ")
        .filter_map(|line| Banner::parse(banner::banner_and_rest(&without_escapes(&String::from_utf8_lossy(line))).0));
    Some(if banners.next()?.dialect == Dialect::Llvm { Compiler::Llvm } else { Compiler::Mlir })
}

fn read(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let mut texts = Texts::default();
    let build = read_into(&files.stages[0], &mut texts, findings)?;
    Ok(Build { texts, ..build })
}

/// The result's stages refer to `texts`.
pub(super) fn read_into(source: &Source, texts: &mut Texts, findings: &mut Vec<Finding>) -> Result<Build> {
    let log = dumps::read(source, texts)?;
    let mut build = Build { compilations: stages::assemble(&log, source, texts), ..Build::default() };
    if build.compilations.iter().all(|compilation| compilation.stages.is_empty()) {
        return Err(source.error("it has no pass's dump"));
    }
    if let Some(report) = &log.crash {
        let running = report.lines().filter_map(|line| line.split_once("Running pass")).next_back();
        let message =
            running.map_or("The compiler crashed.".into(), |(_, pass)| format!("The compiler crashed in pass{pass}"));
        let error =
            Failure { phase: "process".into(), message, traceback: Some(tilescope_model::Quoted(report.clone())) };
        if let Some(compilation) = build.compilations.last_mut() {
            compilation.status = Status::Failed;
            if let Some(stage) = compilation.stages.last_mut().filter(|stage| stage.status != Status::Succeeded) {
                (stage.status, stage.error) = (Status::Failed, Some(error.clone()));
            }
        }
        build.error = Some(error);
    } else if log.is_cut_off {
        build.compilations.iter_mut().rev().take(1).for_each(|last| last.status = Status::Interrupted);
        findings.push(crate::json::cut_off(source));
    }
    if let Some(&(line, _)) = log.other_lines.first() {
        let message = format!("{} between the dumps went to the log.", counted(log.other_lines.len(), "line"));
        findings.push(Finding::new(Code::TextAroundData, message).at(source.path(), Some(line)));
    }
    let entry = |(_, text): (u64, String)| tilescope_model::LogEntry {
        stream: "stderr".into(),
        text: text + "\n",
        ..Default::default()
    };
    build.logs = log.other_lines.into_iter().map(entry).collect();
    conclude(&mut build);
    Ok(build)
}
