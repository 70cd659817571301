//! One screenful: what was found, how long it took, where the time went, and what to do about it.

use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use tilescope_discovery::Inputs;
use tilescope_workspace::Reply;
use tilescope_workspace::requests::summary::SummaryRequest;

use tilescope_analysis::SubjectKind;
use tilescope_analysis::gpu::GpuTime;
use tilescope_analysis::gpu::ranks::GpuJob;
use tilescope_analysis::overview::Overview;
use tilescope_model::wording::{counted, listed, percent};
use tilescope_model::{Compiler, Engine, Finding};
use tilescope_workspace::requests::summary::Summary;

use super::functions::{share_heading, size};
use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, Unit, dim, plain};

/// More runs than this get a row each instead of a section.
const MAX_SECTIONS: usize = 2;
const MAX_ROWS: usize = 32;
const MAX_WORKERS: usize = 6;
const MAX_KERNELS: usize = 8;
const MAX_FINDINGS: usize = 6;
/// For the kinds of file of which a summary says little or nothing.
const FURTHER_COMMANDS: [(&str, &str); 3] = [
    ("argument-dump", "The argument dump is not checked here; `tilescope dump` does that."),
    ("scope-statistics", "`tilescope rings` shows how full the rings were."),
    ("pmu", "`tilescope pipes` shows the counters of each function."),
];

impl Question for SummaryRequest {
    type Paths = Input;
    type Answer = Summary;
    const WRITES_FINDINGS: bool = true;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        match opener.cache {
            Some(_) => opener.ask(self, &input.paths, Needs::Everything),
            None => Ok(self.answer_streaming(&Inputs::new(&input.paths), opener.options.clone(), opener.job)?),
        }
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer, &reply.findings);
    }
}

fn write(page: &mut Page, summary: &Summary, findings: &[Finding]) {
    let mut kinds = BTreeMap::new();
    summary.artifacts.iter().for_each(|artifact| *kinds.entry((artifact.order, artifact.noun)).or_default() += 1);
    let found: Vec<String> = kinds.into_iter().map(|((_, noun), count)| counted(count, noun)).collect();
    page.prose(&format!("Found {}.", listed(&found, usize::MAX)));
    super::ranks::write(page, &summary.dispatches);
    super::gpu::write_jobs(page, &summary.gpu_jobs);
    // Many ranks have their rows in the tables above.
    let wide = summary.dispatches.iter().filter(|it| it.ranks.len() > super::ranks::MAX_RANKS);
    let ranked = BTreeSet::from_iter(wide.flat_map(|it| &it.ranks).map(|rank| &rank.name));
    // A log has its calls in a table of their own.
    let mut runs = Vec::from_iter(summary.runs.iter().filter(|run| run.kind != SubjectKind::Log));
    if runs.len() > MAX_SECTIONS {
        runs.retain(|run| !ranked.contains(&run.name));
        write_gpu_rows(page, &runs, &summary.gpu_jobs);
        runs.retain(|run| run.gpu.is_none());
        write_rows(page, &runs);
    } else {
        runs.iter().for_each(|run| write_section(page, run, if runs.len() == 1 { 8 } else { 4 }));
    }
    super::calls::write(page, &summary.calls);
    if !summary.workers.is_empty() {
        page.gap();
        page.table(&super::workers::table(&summary.workers[..summary.workers.len().min(MAX_WORKERS)]));
        if summary.workers.len() > MAX_WORKERS {
            page.line(dim(&format!(
                "… and {} more; `tilescope workers` lists all.",
                summary.workers.len() - MAX_WORKERS
            )));
        }
    }
    for graph in summary.untimed.iter().filter(|entry| entry.has_graph) {
        page.heading(&graph.name);
        page.prose("A task graph without timing; `tilescope deps` describes it.");
    }
    for (kind, advice) in FURTHER_COMMANDS {
        if summary.artifacts.iter().any(|artifact| artifact.kind == kind && artifact.used) {
            page.gap();
            page.prose(advice);
        }
    }
    let kernels = || {
        summary
            .builds
            .iter()
            .filter(|build| build.producer != Compiler::Triton)
            .flat_map(|build| build.compilations.iter().map(move |kernel| (build, kernel)))
    };
    page.gap();
    for build in summary.builds.iter().filter(|build| build.producer == Compiler::Triton) {
        let (name, kernels) = (build.provenance.label(&build.name), counted(build.compilations.len(), "kernel"));
        let launches = counted(build.compilations.iter().filter_map(|it| it.launches).sum(), "launch");
        page.prose(&format!("{name}: Triton, {kernels} and {launches}; `tilescope kernels` lists them."));
    }
    for (build, kernel) in kernels().take(MAX_KERNELS) {
        let name = build.provenance.label(&format!("{} in {}", kernel.name, build.name));
        page.prose(&format!("{name}: {}", super::passes::outcome(kernel, Some(build))));
    }
    if kernels().count() > MAX_KERNELS {
        page.line(dim(&format!("… and {} more; `tilescope passes` lists all.", kernels().count() - MAX_KERNELS)));
    }
    page.gap();
    if findings.is_empty() {
        page.line("No findings.");
    }
    page.findings(findings, MAX_FINDINGS);
}

fn write_section(page: &mut Page, run: &Overview, most_functions: usize) {
    page.heading(&run.provenance.label(&run.name));
    if let Some(gpu) = &run.gpu {
        return write_gpu_section(page, gpu, most_functions);
    }
    let facts = [run.program.clone(), Some(run.format.clone()), run.level.map(|level| format!("level {level}"))];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    page.prose(&format!("{} ({})", size(run.kind, run.slices, run.cores, run.makespan_us), facts.join(", ")));
    for engine in &run.core_use {
        let idle = engine.cores - engine.cores_used;
        let idle = if idle > 0 { format!(", {idle} never used") } else { String::new() };
        let (name, cores) = (engine.engine.as_str(), engine.cores_in_words());
        let meter = meter(engine.busy, if page.is_narrow() { 8 } else { 24 });
        page.line(format!("{name} {meter} {:>4} busy, {cores}{idle}", percent(engine.busy)));
    }
    let top = &run.top_functions[..run.top_functions.len().min(most_functions)];
    if !top.is_empty() {
        let unit = Unit::fitting(top.iter().map(|row| row.mean_us));
        let mut table = Table::default();
        table
            .text("Function", top.iter().map(|row| &row.label))
            .shares(share_heading(top[0].self_us), top.iter().map(|row| row.share))
            .times("Self", unit, top.iter().map(|row| row.self_us))
            .counts("Count", top.iter().map(|row| row.count))
            .times("Total", unit, top.iter().map(|row| row.total_us))
            .times("Mean", unit, top.iter().map(|row| row.mean_us));
        page.gap();
        page.table(&table);
    }
    if run.function_count > top.len() {
        page.line(dim(&format!("… and {} more; `tilescope functions` lists all.", run.function_count - top.len())));
    }
}

/// The host's functions are left to `functions`: the top ones are mostly threads that wait.
fn write_gpu_section(page: &mut Page, gpu: &GpuTime, most_kernels: usize) {
    super::gpu::write_devices(page, &gpu.devices);
    page.gap();
    page.table(&super::gpu::kernels_table(&gpu.kernels[..gpu.kernels.len().min(most_kernels)]));
    page.line(dim(
        "`tilescope gpu` lists gaps, kernels, operators and steps, and `tilescope functions` the host's time.",
    ));
}

/// For the traces with GPU events that are in no table of ranks.
fn write_gpu_rows(page: &mut Page, runs: &[&Overview], jobs: &[GpuJob]) {
    let in_jobs = BTreeSet::from_iter(jobs.iter().flat_map(|job| &job.ranks).map(|rank| &rank.name));
    let others = runs.iter().filter(|run| !in_jobs.contains(&run.name));
    let rows = Vec::from_iter(others.filter_map(|run| Some((run.provenance.label(&run.name), run.gpu.as_ref()?))));
    super::gpu::write_runs(page, &rows);
}

fn write_rows(page: &mut Page, all: &[&Overview]) {
    if all.is_empty() {
        return;
    }
    page.gap();
    let runs = &all[..all.len().min(MAX_ROWS)];
    let busy =
        |engine| runs.iter().map(move |run| run.core_use.iter().find(|it| it.engine == engine).map(|it| it.busy));
    let name = |run: &&Overview| run.provenance.label(&run.name);
    let top =
        |run: &Overview| run.top_functions.first().map(|top| format!("{} ({})", plain(&top.label), percent(top.share)));
    let mut table = Table::default();
    table
        .text("Run", runs.iter().map(name))
        .times(
            "Makespan",
            Unit::fitting(runs.iter().filter_map(|run| run.makespan_us)),
            runs.iter().map(|run| run.makespan_us),
        )
        .counts("Slices", runs.iter().map(|run| run.slices))
        .shares("AIC busy", busy(Engine::Aic))
        .shares("AIV busy", busy(Engine::Aiv))
        .shares("CPU busy", busy(Engine::Cpu))
        .text("Top function", runs.iter().map(|run| top(run).unwrap_or_default()));
    page.table(&table);
    page.rest(all.len().saturating_sub(runs.len()), "more run");
}

fn meter(share: f64, cells: usize) -> String {
    let full = ((share * cells as f64).round() as usize).min(cells);
    "█".repeat(full) + &dim(&"░".repeat(cells - full))
}
