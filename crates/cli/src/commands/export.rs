//! `export`: chooses the format, and says what was written.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use indicatif::HumanBytes;
use serde::Serialize;
use tilescope_assets::{PAGE, SCRIPT, STYLES};
use tilescope_model::wording::{counted, listed};
use tilescope_workspace::analysis::graph::EdgeMode;
use tilescope_workspace::{
    Chosen, Exported, OpenOptions, PageOptions, Partitioning, PrivacyReport, PrivateData, Redactor, TableName,
    Workspace, export_parquet,
};

use super::{explained, open_owned, progress_bar, running};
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
    private_data: &'a PrivacyReport,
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
    let redactor = (!options.include_private).then(Arc::<Redactor>::default);
    let opening = OpenOptions { redactor: redactor.clone(), ..shared.open_options() };
    // Freeing a workspace takes a while, and the process is about to end.
    let open = |opening| open_owned(paths, opening).map(|workspace| &*Box::leak(Box::new(workspace)));
    let of_all = |write: &dyn Fn(&Workspace) -> Result<Exported>| {
        let workspace = open(opening.clone())?;
        explained(workspace, write(workspace))
    };
    // The private data that this format has a place for. Tables and timelines have only names.
    let mut included = Vec::from(PrivateData::IN_PATHS);
    let mut page_report = None;
    let exported = &match format {
        Format::Html => {
            let workspace = open(opening)?;
            let (exported, report) = explained(workspace, write_page(workspace, options))?;
            page_report = Some(report);
            exported
        }
        Format::Perfetto => of_all(&|it| Ok(it.export_trace(run, out)?))?,
        Format::Dot => of_all(&|it| Ok(it.export_dot(run, options.edges.map_or(EdgeMode::Full, Into::into), out)?))?,
        Format::Csv => of_all(&|it| Ok(it.export_csv(table, Chosen { run, build }, out)?))?,
        Format::Tltrace => {
            // A file that would be replaced may belong to a run, which must then be known as an input.
            let workspace = open(OpenOptions { skips_runs: !out.exists(), ..opening })?;
            let exported = workspace.export_record(build, out)?;
            included = workspace.private_data(build).into_iter().collect();
            Exported { sources: workspace.recorded_script(build).into_iter().collect(), ..exported }
        }
        Format::Parquet => {
            let partitioning = Partitioning { label: options.label.clone(), rank: options.rank, table };
            export_parquet(paths, opening, progress_bar()?, &partitioning, out)??
        }
    };
    let private_data = &page_report.unwrap_or_else(|| match redactor {
        Some(redactor) => {
            let is_relevant = |kind: &PrivateData| format == Format::Tltrace || included.contains(kind);
            PrivacyReport::new([], redactor.removed().into_iter().filter(is_relevant))
        }
        None => PrivacyReport::new(included, []),
    });
    let answer = &Answer { out: out.display().to_string(), format: name.get_name(), exported, private_data };
    Reply { answer, findings: &exported.findings }.print(shared, |page| {
        let bytes = HumanBytes(exported.files.iter().map(|file| file.bytes).sum());
        let rows = TableName::ALL.into_iter().filter_map(|table| {
            let own = exported.files.iter().filter(|file| file.table == Some(table.as_str()));
            let count = own.filter_map(|file| file.rows).reduce(|a, b| a + b)?;
            Some(format!(", {} of {}", counted(count, "row"), table.as_str()))
        });
        page.prose(&format!("Wrote {} ({bytes}{}).", answer.out, String::from_iter(rows)));
        describe_contents(page, answer, options);
    })
}

fn describe_contents(page: &mut Page, answer: &Answer, options: &ExportOptions) {
    let PrivacyReport { included, left_out } = answer.private_data;
    let sources = answer.exported.sources.len();
    let mut held = Vec::from_iter(included.iter().map(|kind| kind.to_string()));
    if sources > 0 {
        held.insert(0, counted(sources, "source file"));
    }
    if !held.is_empty() {
        page.prose(&format!("It holds {}.", listed(&held, usize::MAX)));
    }
    if !left_out.is_empty() {
        let remedy = if options.include_private {
            "--no-source always leaves these out"
        } else {
            "To put these in, add --include-private"
        };
        page.prose(&format!("Left out: {}. {remedy}.", listed(left_out, usize::MAX)));
    }
}

fn write_page(workspace: &Workspace, options: &ExportOptions) -> Result<(Exported, PrivacyReport)> {
    let page = workspace.plan_page(PageOptions {
        embeds_source: !options.no_source,
        most_bytes: options.max_size.unwrap_or(USUAL_PAGE_SIZE),
        link: options.link.clone().unwrap_or_default(),
    })?;
    announce(&page.sources());
    let (before, after) = frame().context("the page's template has changed")?;
    let exported = running(|_| page.write([&before, &after], &options.out))?;
    Ok((exported, page.privacy_report()))
}

fn announce(sources: &[String]) {
    if sources.is_empty() {
        return;
    }
    let mut page = Page::for_stderr();
    page.line(format!("Embedding {}:", counted(sources.len(), "source file")));
    sources.iter().for_each(|source| page.line(format!("  {}", plain(source))));
    page.line(dim("--no-source leaves source out."));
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
