use std::process::ExitCode;

use anyhow::Result;
use tilescope_driver::Built;
use tilescope_model::wording::{counted, grouped};

use crate::arguments::{CompileOptions, Shared};
use crate::command::{Run, SchemaOf, schema_of};
use crate::terminal::{Page, Table};

fn write(page: &mut Page, answer: &Built) {
    let (Some(entry), Some(out), Some(platform)) = (&answer.entry, &answer.out, answer.platform) else { return };
    let snapshots = counted(answer.snapshots.len(), "snapshot");
    if answer.functions.is_empty() {
        return page.prose(&format!("`{entry}` did not compile. The {snapshots} before the failure: tilescope {out}"));
    }
    page.heading(&format!("{entry}, compiled to C for the memories of {}", platform.as_str()));
    let memory = |it: &tilescope_driver::BuiltFunction| {
        Vec::from_iter(it.peak_bytes.iter().map(|(space, bytes)| format!("{} {}", space.as_str(), grouped(*bytes))))
            .join(", ")
    };
    let mut table = Table::default();
    table
        .text("Function", answer.functions.iter().map(|it| &it.name))
        .text("Kind", answer.functions.iter().map(|it| it.kind))
        .text("Bytes", answer.functions.iter().map(memory));
    page.table(&table);
    page.gap();
    for (name, value) in &answer.fixed_scalars {
        page.prose(&format!("It is compiled for `{name}` = {value} alone."));
    }
    page.prose(&format!("To see the code and its {snapshots}: tilescope {out}"));
}

impl Run for CompileOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<Built>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let answer = &tilescope_driver::compile(
            &self.path,
            &self.source.query(None),
            self.out.as_deref(),
            &shared.open_options(),
        )?;
        super::reply_with_excerpts(answer, &answer.findings, shared, |page| write(page, answer))
    }
}
