//! `gpu`: where the GPUs' time goes, in traces from PyTorch's profiler.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::Palette;
use tilescope_analysis::gpu::GpuTime;
use tilescope_analysis::gpu::compiled::{Compilations, CompiledLaunches};
use tilescope_analysis::gpu::ranks::{GpuJob, GpuRank, jobs};
use tilescope_discovery::Inputs;
use tilescope_model::{Code, Finding, Job, ranked};
use ts_rs::TS;

use super::per_run::{OfRun, Rows};
use crate::request::MAX_ROWS;
use crate::{InPage, OpenError, OpenOptions, Reply, Request, RequestError, RunEntry, Workspace, open_streaming};

const HOW_TO_RECORD: &str =
    "record with `torch.profiler.profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA])`";

#[derive(Clone, Debug, Args, Serialize, Deserialize, TS)]
pub struct GpuRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub rows: Rows,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuTimes {
    /// The ranks of a job are in the order of its table.
    pub runs: Vec<OfRun<GpuRun>>,
    /// Those with several ranks.
    pub jobs: Vec<GpuJob>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuRun {
    #[serde(flatten)]
    pub time: GpuTime,
    /// The kernels whose names an open build has, by total time.
    pub compiled: Vec<CompiledLaunches>,
    pub compiled_count: usize,
}

/// All that the answer needs of one trace.
struct Digest {
    run: OfRun<GpuTime>,
    findings: Vec<Finding>,
}

impl Request for GpuRequest {
    type Answer = Reply<GpuTimes>;

    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "tables of GPU time",
        list: |workspace| {
            let traces = workspace.runs.iter().filter(|entry| entry.has_gpu_events());
            let mut rows =
                Vec::from_iter(traces.map(|entry| Rows { run: Some(entry.name.clone()), top: Some(MAX_ROWS) }));
            if rows.len() > 1 {
                // The table of ranks asks about all traces, and needs none of their lists.
                rows.push(Rows { run: None, top: Some(0) });
            }
            rows.into_iter().map(|rows| Self { rows }).collect()
        },
    };

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let mut digests = Vec::new();
        for entry in self.chosen(workspace)? {
            job.check()?;
            digests.extend(self.digest(entry, workspace.palette()));
        }
        self.reply(workspace, digests)
    }
}

impl GpuRequest {
    /// Gives the same answer from files that are not open yet, and holds only a few traces at a time.
    pub fn answer_streaming(
        &self,
        inputs: &Inputs,
        options: OpenOptions,
        job: &Job,
    ) -> Result<Result<Reply<GpuTimes>, RequestError>, OpenError> {
        let digest = |_: &_, entry: &RunEntry| self.digest(entry, &Palette::new(entry.subject.as_slice()));
        let (workspace, digests) = open_streaming(inputs, options, job, digest)?;
        Ok(self.reply(&workspace, digests.into_iter().flatten().collect()))
    }

    fn chosen<'a>(&self, workspace: &'a Workspace) -> Result<Vec<&'a RunEntry>, RequestError> {
        let reason = format!("there is no trace from PyTorch's profiler; {HOW_TO_RECORD}");
        workspace.runs_with(self.rows.run.as_deref(), RunEntry::is_trace, &reason)
    }

    fn digest(&self, entry: &RunEntry, palette: &Palette) -> Option<Digest> {
        let report = entry.gpu_report(palette)?;
        let answer = report.time.clone();
        let run = OfRun { name: entry.name.clone(), provenance: entry.provenance(), answer };
        Some(Digest { run, findings: report.findings.clone() })
    }

    fn reply(&self, workspace: &Workspace, digests: Vec<Digest>) -> Result<Reply<GpuTimes>, RequestError> {
        let mut digests = rustc_hash::FxHashMap::from_iter(digests.into_iter().map(|it| (it.run.name.clone(), it)));
        let compilations = Compilations::of(workspace.builds.iter().filter_map(|build| build.open().ok()));
        let mut runs = Vec::new();
        let mut findings = workspace.input_findings.clone();
        for entry in self.chosen(workspace)? {
            if let Some(digest) = digests.remove(&entry.name) {
                let OfRun { name, provenance, answer: time } = digest.run;
                let mut compiled = compilations.launched_in(&time);
                let compiled_count = compiled.len();
                compiled.truncate(self.rows.limit());
                let answer = GpuRun { time: time.top(self.rows.limit()), compiled, compiled_count };
                runs.push(OfRun { name, provenance, answer });
                findings.extend(digest.findings);
            } else {
                let message = format!("{} is left out: it has no GPU events.", entry.name);
                findings.push(Finding::new(Code::NotAnalysed, message).in_run(&entry.name));
            }
        }
        if runs.is_empty() {
            return Err(RequestError::Unavailable(why_no_events(&findings)));
        }

        let jobs =
            jobs(runs.iter().filter_map(|run| GpuRank::of(&run.name, &run.answer.time)).collect(), &mut findings);
        let in_tables = jobs.iter().flat_map(|job| &job.ranks).map(|rank| rank.name.as_str());
        let positions = rustc_hash::FxHashMap::from_iter(in_tables.zip(0..));
        runs.sort_by_key(|run| positions.get(run.name.as_str()).copied().unwrap_or(usize::MAX));
        Ok(Reply { answer: GpuTimes { runs, jobs }, findings: ranked(findings) })
    }
}

fn why_no_events(findings: &[Finding]) -> String {
    // The profiler writes the GPU's events after the host's.
    if findings.iter().any(|finding| finding.code == Code::CutOff) {
        return "the trace is cut off, and has no GPU events before the cut; copy it again".into();
    }
    format!("the trace has no GPU events; {HOW_TO_RECORD}")
}
