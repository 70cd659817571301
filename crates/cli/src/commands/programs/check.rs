use std::io::Read;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use tilescope_model::wording::{counted, listed};
use tilescope_model::{Finding, Severity};
use tilescope_workspace::Checked;

use crate::arguments::{CheckOptions, Shared};
use crate::reply::Reply;

const LONGEST_UNSAVED: u64 = 16 << 20;

fn unsaved() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(LONGEST_UNSAVED + 1).read_to_end(&mut bytes).context("cannot read standard input")?;
    ensure!(bytes.len() as u64 <= LONGEST_UNSAVED, "standard input is larger than 16 MiB, which no kernel file is");
    // An editor sends the text that it has decoded already, so a coding line does not apply.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn verdict(answer: &Checked) -> String {
    let count = |(severity, noun)| {
        Some(answer.findings.iter().filter(|it| it.severity == severity).count())
            .filter(|it| *it > 0)
            .map(|it| counted(it, noun))
    };
    let faults =
        Vec::from_iter([(Severity::Error, "error"), (Severity::Warning, "warning")].into_iter().filter_map(count));
    let (functions, files) = (answer.files.iter().map(|it| it.functions).sum(), counted(answer.files.len(), "file"));
    match (functions, faults.is_empty()) {
        (0, true) => format!("Found no `@pl.jit` function or `@pl.program` at the top level of {files}."),
        (0, false) => format!("Found {}.", listed(&faults, 2)),
        (_, true) => format!("Checked {} in {files}: no errors and no warnings.", counted(functions, "function")),
        (_, false) => format!("Checked {} in {files}: {}.", counted(functions, "function"), listed(&faults, 2)),
    }
}

pub fn run(options: &CheckOptions, shared: &Shared) -> Result<ExitCode> {
    ensure!(!options.stdin || options.paths.len() == 1, "--stdin stands in for one file; name only that");
    let answer = &tilescope_workspace::check(
        &options.paths,
        options.stdin.then(unsaved).transpose()?,
        &options.source.query(None),
        &shared.open_options(),
    )?;
    let reply = Reply { answer, findings: &answer.findings };
    let status = reply.print_whole(shared, |page| {
        page.excerpts(&answer.findings);
        page.gap();
        page.prose(&verdict(answer));
    })?;
    Ok(reply.failing_on(|it: &Finding| it.severity == Severity::Error, status))
}
