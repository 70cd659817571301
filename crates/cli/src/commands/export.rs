//! `export`: chooses the format, and says what was written.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use indicatif::HumanBytes;
use serde::Serialize;
use tilescope_assets::{PAGE, SCRIPT, STYLES};
use tilescope_model::wording::counted;
use tilescope_workspace::analysis::graph::EdgeMode;
use tilescope_workspace::{Chosen, Exported, PageOptions, Partitioning, TableName, Workspace, export_parquet};

use super::{explained, open, open_builds, progress_bar, running};
use crate::arguments::{ExportOptions, Format, Shared};
use crate::reply::{self, Reply};
use crate::terminal::{Page, dim, plain};

/// What most mail servers pass.
const USUAL_PAGE_SIZE: u64 = 25 << 20;
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:";

#[derive(Serialize)]
struct Answer<'a> {
    out: String,
    format: &'a str,
    #[serde(flatten)]
    exported: &'a Exported,
}

pub fn run(paths: &[PathBuf], options: &ExportOptions, shared: &Shared) -> Result<ExitCode> {
    let out = &options.out;
    ensure!(
        out.as_os_str() != "-",
        "export writes a file, and not to standard output; for a table, a command's --csv does"
    );
    ensure!(shared.csv.is_none(), "--csv does not apply to export; end --out in .csv, and choose with --table");
    let format = options.format.or(Format::of(out)).with_context(|| {
        format!(
            "{}: end the name in .html, .json, .dot, .csv, .parquet or .tltrace.json, or give --format",
            out.display()
        )
    })?;
    let name = format.to_possible_value().unwrap_or_default();
    if let Some(option) = options.misplaced(format) {
        bail!("{option} does not apply to the format {}", name.get_name());
    }
    let (run, build, table) = (options.run.as_deref(), options.build.as_deref(), options.table.map(TableName::from));
    let of_all = |write: &dyn Fn(&Workspace) -> Result<Exported>| {
        let workspace = open(paths, shared)?;
        explained(workspace, write(workspace))
    };
    let exported = &match format {
        Format::Html => of_all(&|it| write_page(it, options))?,
        Format::Perfetto => of_all(&|it| Ok(it.export_trace(run, out)?))?,
        Format::Dot => of_all(&|it| Ok(it.export_dot(run, options.edges.map_or(EdgeMode::Full, Into::into), out)?))?,
        Format::Csv => of_all(&|it| Ok(it.export_csv(table, Chosen { run, build }, out)?))?,
        Format::Tltrace => open_builds(paths, shared, true)?.export_record(build, out)?,
        Format::Parquet => {
            let partitioning = Partitioning { label: options.label.clone(), rank: options.rank, table };
            export_parquet(paths, shared.open_options(), progress_bar()?, &partitioning, out)??
        }
    };
    let answer = &Answer { out: out.display().to_string(), format: name.get_name(), exported };
    Reply { answer, findings: &exported.findings }.print(shared, |page| {
        let bytes = HumanBytes(exported.files.iter().map(|file| file.bytes).sum());
        let rows = TableName::ALL.into_iter().filter_map(|table| {
            let own = exported.files.iter().filter(|file| file.table == Some(table.as_str()));
            let count = own.filter_map(|file| file.rows).reduce(|a, b| a + b)?;
            Some(format!(", {} of {}", counted(count, "row"), table.as_str()))
        });
        page.prose(&format!("Wrote {} ({bytes}{}).", answer.out, String::from_iter(rows)));
    })
}

fn write_page(workspace: &Workspace, options: &ExportOptions) -> Result<Exported> {
    let link = options.link.as_deref().unwrap_or_default();
    // An address without a view is still no view, and holds the server's token.
    let link = link.split_once('#').map_or(if link.contains("://") { "" } else { link }, |(_, view)| view);
    let has_path = |field: &str| ["=/", "=%2F", "%22%2F", "%22/", "\"/", "%5C"].iter().any(|it| field.contains(it));
    let link = Vec::from_iter(link.split('&').filter(|field| !(options.no_source && has_path(field)))).join("&");
    let most_bytes = options.max_size.unwrap_or(USUAL_PAGE_SIZE);
    let page = workspace.plan_page(PageOptions { embeds_source: !options.no_source, most_bytes, link });
    announce(&page.sources());
    let (before, after) = frame().context("the page's template has changed")?;
    Ok(running(|| page.write([&before, &after], &options.out))?)
}

fn announce(sources: &[String]) {
    if sources.is_empty() {
        return;
    }
    let mut page = Page::for_stderr();
    page.line(format!("Embedding {}:", counted(sources.len(), "source file")));
    sources.iter().for_each(|source| page.line(format!("  {}", plain(source))));
    page.line(dim("--no-source leaves source out, and shortens paths."));
    reply::write_err(&page);
}

/// The window's page with its styles and script inside it, before and after the place for the answers.
fn frame() -> Option<(String, String)> {
    let (head, rest) = PAGE.split_once(r#"<link rel="stylesheet" href="app.css" />"#)?;
    let (body, end) = rest.split_once(r#"<script defer src="app.js"></script>"#)?.1.split_once("</body>")?;
    // Either would end the element early.
    let script = SCRIPT.replace("</script", "<\\/script").replace("<!--", "\\x3C!--");
    let policy = format!(r#"<meta http-equiv="Content-Security-Policy" content="{POLICY}" />"#);
    Some((
        format!(r#"{head}{policy}<style>{STYLES}</style>{body}<script id="recording" type="application/json">"#),
        format!("</script>\n<script>{script}</script></body>{end}"),
    ))
}
