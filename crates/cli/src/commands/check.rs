use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tilescope_driver::Checked;
use tilescope_model::Severity;
use tilescope_model::wording::{counted, listed};
use tilescope_workspace::Reply;

use crate::arguments::SourceOptions;
use crate::command::{Absent, Question, ToolPath};
use crate::opener::Opener;
use crate::terminal::Page;

const LONGEST_UNSAVED: u64 = 16 << 20;

fn unsaved() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(LONGEST_UNSAVED + 1).read_to_end(&mut bytes).context("cannot read standard input")?;
    ensure!(bytes.len() as u64 <= LONGEST_UNSAVED, "standard input is larger than 16 MiB, which no kernel file is");
    // An editor sends the text that it has decoded already, so a coding line does not apply.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn verdict(Reply { answer, findings }: &Reply<Checked>) -> String {
    let count = |(severity, noun)| {
        Some(findings.iter().filter(|it| it.severity == severity).count())
            .filter(|it| *it > 0)
            .map(|it| counted(it, noun))
    };
    let faults =
        Vec::from_iter([(Severity::Error, "error"), (Severity::Warning, "warning")].into_iter().filter_map(count));
    let (functions, files) = (answer.files.iter().map(|it| it.functions).sum(), counted(answer.files.len(), "file"));
    match (functions, faults.is_empty()) {
        (0, true) => format!("Found no kernel at the top level of {files}."),
        (0, false) => format!("Found {}.", listed(&faults, 2)),
        (_, true) => format!("Checked {} in {files}: no errors and no warnings.", counted(functions, "function")),
        (_, false) => format!("Checked {} in {files}: {}.", counted(functions, "function"), listed(&faults, 2)),
    }
}

#[derive(Args)]
pub struct KernelFiles {
    /// Kernel files in Python or C++, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read the file's text from standard input, as an editor does before it saves
    #[arg(long)]
    stdin: bool,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    source: SourceOptions,
}

impl Question for Check {
    type Paths = KernelFiles;
    type Answer = Checked;
    const TOOL_PATHS: &'static [ToolPath] = &[ToolPath {
        name: "kernel",
        help: "A kernel's file in Python or C++, or a folder of them",
        when_absent: Absent::Refused,
    }];
    const WRITES_FINDINGS: bool = true;

    fn ask(&self, KernelFiles { paths, stdin }: &KernelFiles, opener: &Opener) -> Result<Reply<Checked>> {
        ensure!(!stdin || paths.len() == 1, "--stdin stands in for one file; name only that");
        let unsaved = stdin.then(unsaved).transpose()?;
        let mut answer =
            tilescope_driver::check(paths, unsaved, &self.source.query(None), &opener.options, opener.job)?;
        Ok(Reply { findings: std::mem::take(&mut answer.findings), answer })
    }

    fn write(&self, page: &mut Page, _: &KernelFiles, reply: &Reply<Checked>) {
        page.excerpts(&reply.findings);
        page.gap();
        page.prose(&verdict(reply));
    }

    fn has_passed(&self, reply: &Reply<Checked>) -> bool {
        reply.findings.iter().all(|finding| finding.severity != Severity::Error)
    }
}
