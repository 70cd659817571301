//! What was found, where the time went and what to change, from a digest of each run.

use clap::Args;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::device::scopes::open_scopes;
use tilescope_analysis::gpu::ranks::{GpuJob, GpuRank, jobs};
use tilescope_analysis::overview::Overview;
use tilescope_analysis::passes::BuildOverview;
use tilescope_analysis::ranks::{RankProfile, RankTable, rank_table};
use tilescope_analysis::workers::{WorkerRow, worker_rows};
use tilescope_analysis::{Palette, diagnosis};
use tilescope_discovery::Inputs;
use tilescope_model::{Cancelled, Code, Finding, Job, ranked};
use ts_rs::TS;

use super::calls::Calls;
use super::diagnose::{Failure, failures_in};
use super::pipes::Pipes;
use crate::run_entry::EntryInfo;
use crate::{
    Artifact, InPage, OpenError, OpenOptions, Reply, Request, RequestError, RunEntry, Workspace, open, open_streaming,
};

/// Its findings are the input's, and all those about speed and builds.
#[derive(Clone, Debug, Args, Serialize, Deserialize, TS)]
pub struct SummaryRequest {}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Summary {
    pub artifacts: Vec<Artifact>,
    pub runs: Vec<Overview>,
    /// Those that ran on several ranks.
    pub dispatches: Vec<RankTable>,
    /// The same for traces with GPU events.
    pub gpu_jobs: Vec<GpuJob>,
    /// Of the serving traces.
    pub workers: Vec<WorkerRow>,
    /// Task graphs, dumps and logs that have no timing beside them.
    pub untimed: Vec<EntryInfo>,
    /// These three are of the runtime's logs.
    pub failures: Vec<Failure>,
    #[serde(flatten)]
    pub calls: Calls,
    pub builds: Vec<BuildOverview>,
}

/// All that a summary needs of one entry.
struct Digest {
    overview: Option<Overview>,
    workers: Vec<WorkerRow>,
    profile: Option<RankProfile>,
    findings: Vec<Finding>,
}

impl Digest {
    fn of(entry: &RunEntry, palette: &Palette) -> Digest {
        let mut findings = entry.graph_findings();
        // With edges missing, tasks would seem to have waited for no reason.
        let schedule = entry.schedule().ok().filter(|schedule| schedule.has_whole_graph());
        findings.extend(schedule.and_then(|schedule| schedule.edges_against_time()));
        findings.extend(entry.run().into_iter().flat_map(|run| diagnosis::diagnose(run, schedule)));
        findings.extend(entry.device.scopes.as_ref().and_then(|scopes| open_scopes(&entry.name, scopes)));
        let mut of_pipes = Vec::new();
        Pipes::default().add(entry, &mut of_pipes);
        findings.extend(of_pipes.into_iter().filter(|finding| finding.code != Code::NotAnalysed));
        findings.extend(entry.gpu_report(palette).into_iter().flat_map(|report| report.findings.clone()));
        let subject = entry.subject.as_ref();
        Digest {
            overview: entry.overview(palette).ok(),
            workers: subject.map(|subject| worker_rows(subject, palette)).unwrap_or_default(),
            profile: entry.run().filter(|_| !entry.dispatch.is_empty()).map(|run| RankProfile::of(run)),
            findings,
        }
    }
}

impl Request for SummaryRequest {
    type Answer = Reply<Summary>;
    const IN_PAGE: InPage<Self> = InPage::Listed { what: "findings", list: |_| vec![Self {}] };
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let mut digests = Vec::new();
        job.begin("Analysing runs", workspace.runs.len() as u64);
        for entry in &workspace.runs {
            job.check()?;
            digests.push(Digest::of(entry, workspace.palette()));
            job.advance(1);
        }
        Ok(summary_of(workspace, digests, job)?)
    }
}

impl SummaryRequest {
    /// Gives the same answer from files that are not open yet, and holds only a few runs at a time.
    pub fn answer_streaming(
        &self,
        inputs: &Inputs,
        options: OpenOptions,
        job: &Job,
    ) -> Result<Reply<Summary>, OpenError> {
        let digest = |_: &_, entry: &RunEntry| Digest::of(entry, &Palette::new(entry.subject.as_slice()));
        let (mut workspace, digests) = open_streaming(inputs, options.clone(), job, digest)?;
        // A failure takes its names from the run beside it, if that is the only one. Those are no longer held.
        let has_failed = workspace.runs.iter().flat_map(|entry| &entry.device.log).any(|log| !log.failures.is_empty());
        if has_failed && workspace.runs.iter().filter(|entry| !entry.is_trace()).count() == 1 {
            workspace = open(inputs, options, job)?;
        }
        Ok(summary_of(&workspace, digests, job)?)
    }
}

fn summary_of(workspace: &Workspace, digests: Vec<Digest>, job: &Job) -> Result<Reply<Summary>, Cancelled> {
    let mut runs = Vec::new();
    let mut workers = Vec::new();
    let mut profiles = FxHashMap::default();
    let mut findings = workspace.input_findings.clone();
    for digest in digests {
        runs.extend(digest.overview);
        workers.extend(digest.workers);
        profiles.extend(digest.profile.map(|profile| (profile.name.clone(), profile)));
        findings.extend(digest.findings);
    }

    let mut dispatches = Vec::new();
    for group in workspace.timelines.iter().filter(|group| group.subjects.len() > 1) {
        let ranks = Vec::from_iter(group.subjects.iter().filter_map(|subject| profiles.get(subject.name())));
        let straggler = diagnosis::straggler(&ranks);
        dispatches.push(rank_table(&group.id, &ranks, straggler.as_ref().and_then(|finding| finding.run.as_deref())));
        findings.extend(straggler);
    }

    let gpu_ranks = runs.iter().filter_map(|run| GpuRank::of(&run.name, run.gpu.as_ref()?));
    let gpu_jobs = jobs(gpu_ranks.collect(), &mut findings);

    let mut builds = Vec::new();
    job.begin("Analysing builds", workspace.builds.len() as u64);
    for build in &workspace.builds {
        job.check()?;
        findings.extend(build.all_findings(&workspace.options));
        builds.extend(build.open().ok().map(|open| open.overview()));
        job.advance(1);
    }

    let untimed = workspace.runs.iter().filter(|entry| entry.subject.is_none()).map(RunEntry::info).collect();
    let diagnosis = failures_in(workspace, &crate::ProgramChoice::default(), job);
    findings.splice(0..0, diagnosis.findings);
    let answer = Summary {
        artifacts: workspace.artifacts.clone(),
        runs,
        dispatches,
        gpu_jobs,
        workers,
        untimed,
        failures: diagnosis.answer.failures,
        calls: Calls::of(&workspace.runs),
        builds,
    };
    Ok(Reply { answer, findings: ranked(findings) })
}

/// One run's part of the summary. It does not wait for any finding.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct OverviewRequest {
    pub run: String,
}

impl Request for OverviewRequest {
    type Answer = Overview;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "overviews of runs",
        list: |workspace| workspace.runs.iter().map(|run| Self { run: run.name.clone() }).collect(),
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        workspace.run(&self.run)?.overview(workspace.palette())
    }
}
