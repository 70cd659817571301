//! A PyPTO build folder: snapshots, and the code and reports beside them.

mod generated;
mod grouping;
mod leftovers;
mod manifest;
mod reports;
mod snapshots;

use tilescope_model::{Build, Compilation, Failure, Finding, Stage, Status};

use crate::Result;
use crate::dumps::conclude;
use crate::producer::BuildFiles;
pub(super) use grouping::PyptoCompiler;

fn read(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let mut build = Build::default();
    let (snapshots, companions) = leftovers::of_latest_compile(files, findings);
    let mut compilation = snapshots::read(&snapshots, &files.path, &mut build.texts, findings)?;
    generated::read(&companions, &mut compilation, &mut build, findings);
    reports::read(&companions, &mut compilation, &mut build, findings);
    if let Some(last) = last_before_stop(&compilation) {
        let text = last.output.map(|output| build.texts.lines(output)).unwrap_or_default();
        build.error = Some(stopped_after(&last.name, &text));
        compilation.status = Status::Failed;
    }
    build.compilations.push(compilation);
    conclude(&mut build);
    Ok(build)
}

/// PyPTO leaves no mark of a failure. Every pipeline has ended with addresses, and newer ones with runtime scopes.
fn last_before_stop(compilation: &Compilation) -> Option<&Stage> {
    let has = |name: &str| compilation.stages.iter().any(|stage| stage.name == name);
    let has_ended =
        has("MaterializeRuntimeScopes") || (has("AllocateMemoryAddr") && !has("MaterializeSemanticAliases"));
    let has_output = compilation.platform.is_some() || compilation.stages.iter().any(|stage| stage.unit.is_some());
    let is_series = compilation.stages.len() > 1 && compilation.stages[0].index == Some(0);
    compilation.stages.last().filter(|_| is_series && !has_ended && !has_output)
}

fn stopped_after(pass: &str, lines: &[&str]) -> Failure {
    let mut words = lines.iter().flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let message = match words.find_map(|word| word.strip_suffix("__FREE_VAR")) {
        Some(name) => format!("The dump ends after `{pass}`, where `{name}` is read but not always set."),
        None => format!("The dump ends after `{pass}`, and PyPTO does not save the reason."),
    };
    Failure { phase: pass.to_owned(), message, traceback: None }
}
