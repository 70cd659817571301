//! `export`: chooses the format, and says what was written.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use indicatif::HumanBytes;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::graph::EdgeMode;
use tilescope_assets::{PAGE, SCRIPT, STYLES};
use tilescope_discovery::Inputs;
use tilescope_export::{
    Chosen, Exported, Exporter, PageOptions, Partitioning, PrivacyReport, PrivateData, Redactor, TableName,
    export_parquet, private_data, recorded_script,
};
use tilescope_model::wording::{counted, listed};
use tilescope_workspace::{BuildFilter, OpenOptions};

use crate::arguments::{ExportOptions, Format, Shared};
use crate::command::{Run, SchemaOf, schema_of};
use crate::opener::{Needs, Opener};
use crate::progress::with_progress_bar;
use crate::reply;
use crate::terminal::{Page, dim, plain};

/// What most mail servers pass.
const USUAL_PAGE_SIZE: u64 = 25 << 20;
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:";

#[derive(Serialize, JsonSchema)]
struct Answer<'a> {
    out: String,
    format: &'a str,
    #[serde(flatten)]
    exported: &'a Exported,
    private_data: &'a PrivacyReport,
}

impl Run for ExportOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<Answer<'static>>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let out = &self.out;
        ensure!(
            out.as_os_str() != "-",
            "export writes a file, and not to standard output; for a table, a command's --csv does"
        );
        ensure!(shared.csv.is_none(), "--csv does not apply to export; end --out in .csv, and choose with --table");
        let format = self.format.or(Format::of(out)).with_context(|| {
            format!(
                "{}: end the name in .html, .json, .dot, .csv, .parquet or .tltrace.json, or give --format",
                out.display()
            )
        })?;
        let name = format.to_possible_value().unwrap_or_default();
        if let Some(option) = self.misplaced(format) {
            bail!("{option} does not apply to the format {}", name.get_name());
        }

        let (exported, private_data) = &export(&self, format, shared)?;
        let answer = &Answer { out: out.display().to_string(), format: name.get_name(), exported, private_data };
        reply::print(answer, &exported.findings, shared, |page| {
            let bytes = HumanBytes(exported.files.iter().map(|file| file.bytes).sum());
            let rows = TableName::ALL.into_iter().filter_map(|table| {
                let own = exported.files.iter().filter(|file| file.table == Some(table.as_str()));
                let count = own.filter_map(|file| file.rows).reduce(|a, b| a + b)?;
                Some(format!(", {} of {}", counted(count, "row"), table.as_str()))
            });
            page.prose(&format!("Wrote {} ({bytes}{}).", answer.out, String::from_iter(rows)));
            describe_contents(page, answer, &self);
        })
    }
}

fn export(options: &ExportOptions, format: Format, shared: &Shared) -> Result<(Exported, PrivacyReport)> {
    let (out, paths) = (&options.out, &options.input.paths);
    let (run, build, table) = (options.run.as_deref(), options.build.as_deref(), options.table);
    let redactor = (!options.include_private).then(Arc::<Redactor>::default);
    let build_filter = redactor.clone().map(|redactor| redactor as Arc<dyn BuildFilter>);
    let opening = OpenOptions { build_filter, ..shared.open_options() };

    // `places` is the private data that the format has a place for.
    let report = |places: Vec<PrivateData>| match &redactor {
        Some(redactor) => {
            let is_relevant = |kind: &PrivateData| format == Format::Tltrace || places.contains(kind);
            PrivacyReport::new([], redactor.removed().into_iter().filter(is_relevant))
        }
        None => PrivacyReport::new(places, []),
    };
    // Tables and timelines have only names.
    let of_names = |exported| (exported, report(PrivateData::IN_PATHS.into()));
    let with_workspace = |needs, write: &dyn Fn(&Exporter) -> Result<(Exported, PrivacyReport)>| {
        let workspace = with_progress_bar(|job| Opener::new(opening.clone(), None, job).open(paths, needs))?;
        let exporter = Exporter { workspace: &workspace, redactor: redactor.clone() };
        // When there is nothing to write, a file that could not be read is often why.
        write(&exporter).inspect_err(|_| reply::warn(&workspace.input_findings))
    };

    match format {
        Format::Html => with_workspace(Needs::Everything, &|exporter| write_page(exporter, options)),
        Format::Perfetto => with_workspace(Needs::Everything, &|exporter| Ok(of_names(exporter.trace(run, out)?))),
        Format::Dot => with_workspace(Needs::Everything, &|exporter| {
            Ok(of_names(exporter.dot(run, options.edges.unwrap_or(EdgeMode::Full), out)?))
        }),
        Format::Csv => with_workspace(Needs::Everything, &|exporter| {
            Ok(of_names(exporter.csv(table, Chosen { run, build }, out)?))
        }),
        Format::Tltrace => {
            // A file that would be replaced may belong to a run, which must then be known as an input.
            let needs = if out.exists() { Needs::Everything } else { Needs::OnlyBuilds };
            with_workspace(needs, &|exporter| {
                let sources = recorded_script(exporter.workspace, build).into_iter().collect();
                let exported = Exported { sources, ..exporter.record(build, out)? };
                Ok((exported, report(private_data(exporter.workspace, build).into_iter().collect())))
            })
        }
        Format::Parquet => {
            let partitioning = Partitioning { label: options.label.clone(), rank: options.rank, table };
            let inputs = Inputs::new(paths);
            let write =
                |job: &_| export_parquet(&inputs, opening.clone(), redactor.as_deref(), job, &partitioning, out);
            Ok(of_names(with_progress_bar(write)?))
        }
    }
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

fn write_page(exporter: &Exporter, options: &ExportOptions) -> Result<(Exported, PrivacyReport)> {
    let page_options = PageOptions {
        embeds_source: !options.no_source,
        max_bytes: options.max_size.unwrap_or(USUAL_PAGE_SIZE),
        link: options.link.clone().unwrap_or_default(),
    };
    let page = with_progress_bar(|job| exporter.plan_page(page_options, job))?;
    announce(&page.sources());
    let (before, after) = frame().context("the page's template has changed")?;
    let exported = with_progress_bar(|job| page.write([&before, &after], &options.out, job))?;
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
