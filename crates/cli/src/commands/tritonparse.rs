//! `parse`, `info` and `reproduce`, whose lines keep the shape that scripts written for TritonParse look for.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use tilescope_export::Parsed;
use tilescope_model::wording::counted;
use tilescope_workspace::OpenOptions;
use tilescope_workspace::requests::info::{Info, info};

use crate::arguments::{InfoOptions, ParseOptions, ReproduceOptions, Shared};
use crate::command::{Run, SchemaOf, schema_of};
use crate::opener::{Needs, Opener};
use crate::progress::with_progress_bar;
use crate::reply;
use crate::terminal::{Page, plain};

impl Run for ParseOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<Parsed>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let options = OpenOptions { joins_early_files: !self.no_pre_init_attribution, ..shared.open_options() };
        let answer = &with_progress_bar(|job| {
            let workspace =
                Opener::new(options, None, job).open(std::slice::from_ref(&self.source), Needs::OnlyBuilds)?;
            job.begin("Writing", 0);
            anyhow::Ok(tilescope_export::parse(&workspace, &(&self).into())?)
        })?;
        remark_on_unused(&self);
        reply::print(answer, &answer.findings, shared, |page| write_parsed(page, answer, self.verbose))
    }
}

impl Run for InfoOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<Info>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let (paths, conditions) = (&self.input.paths, self.args_list.as_deref());
        let reply = with_progress_bar(|job| {
            let workspace = Opener::new(shared.open_options(), None, job).open(paths, Needs::OnlyBuilds)?;
            anyhow::Ok(info(&workspace, self.kernel.as_deref(), conditions.unwrap_or_default(), job)?)
        })?;
        reply::print(&reply.answer, &reply.findings, shared, |page| {
            write_info(page, &reply.answer, &paths[0], conditions)
        })
    }
}

impl Run for ReproduceOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<tilescope_export::Reproduced>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let answer = &with_progress_bar(|job| {
            let workspace = Opener::new(shared.open_options(), None, job).open(&self.input.paths, Needs::OnlyBuilds)?;
            anyhow::Ok(tilescope_export::reproduce(&workspace, &self.query()?, job)?)
        })?;
        reply::print(answer, &answer.findings, shared, |page| {
            page.line(plain(&answer.repro_script.display().to_string()))
        })
    }
}

fn remark_on_unused(options: &ParseOptions) {
    if options.torch_trace_dir.is_some() {
        reply::remark("--torch-trace-dir is not used: a kernel has a frame only if the trace gives it one.");
    }
    if options.procedure_checks.is_some() {
        reply::remark("--procedure-checks is not used: only the checks that the trace holds are kept.");
    }
}

fn write_parsed(page: &mut Page, answer: &Parsed, is_verbose: bool) {
    for file in &answer.files {
        let counts = format!(": {}, {}", counted(file.kernels, "kernel"), counted(file.launches, "launch"));
        page.line(plain(&format!("Wrote {}{}", file.path.display(), if is_verbose { &counts } else { "" })));
    }
    page.line(plain(&format!("tritonparse log file list: {}", answer.file_list.display())));
}

fn write_info(page: &mut Page, answer: &Info, path: &Path, conditions: Option<&str>) {
    let (path, rule) = (plain(&path.display().to_string()), "-".repeat(60));
    page.line(format!("Using trace file: {path}\n"));
    let Some((launches, kernel)) = answer.launches.as_ref().zip(answer.kernels.first()) else {
        page.line(format!("Kernels in {path}:\n{rule}"));
        for kernel in &answer.kernels {
            let ids = kernel.launches.checked_sub(1).map_or(String::new(), |last| format!(" (id: 0-{last})"));
            page.line(format!("  {:30} {:3} launches{ids}", plain(&kernel.name), kernel.launches));
        }
        return;
    };
    page.line(format!("Launches for '{}':\n{rule}", plain(&kernel.name)));
    let has_ranks = launches.iter().any(|it| it.rank != launches[0].rank);
    for launch in launches {
        let grid = launch.grid.as_ref().map_or("N/A".into(), |grid| format!("{grid:?}"));
        let rank = launch.rank.filter(|_| has_ranks).map_or(String::new(), |rank| format!("  rank={rank}"));
        page.line(format!("  id={:3}  line {:5}  grid={grid}{rank}", launch.id, launch.line));
    }
    page.line(format!("{rule}\nTotal: {} of {} launches.", launches.len(), kernel.launches));
    conditions.into_iter().for_each(|it| page.line(format!("Filtered by: {}", plain(it))));
}
