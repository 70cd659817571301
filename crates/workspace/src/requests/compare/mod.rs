//! `compare`: what changed between two sets of runs, two builds or two kernels.
//!
//! A command opens each side on its own. The window has both in one workspace, and names them.

mod changes;
mod completeness;
mod dumps;
mod gate;
mod launches;
mod logs;
mod matching;
mod resource_gate;

use crate::loading::traces_from;
use std::path::PathBuf;
use std::sync::Arc;
use tilescope_model::paths::lies_in;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::compare::builds::{BuildComparison, compare_builds, compare_pair};
use tilescope_analysis::compare::{Comparison, Sample, Verdict, compare};
use tilescope_analysis::passes::Kernel;
use tilescope_analysis::{Palette, Subject};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, Job, Severity, ranked};
use ts_rs::TS;

use crate::values::{pair, percentage};
use crate::{BuildEntry, InPage, KernelRef, Reply, Request, RequestError, RunEntry, Selection, Workspace};
use completeness::Faults;
pub use dumps::DumpComparison;
use dumps::compare_dumps;
use gate::{Gate, incomplete_runs};
pub use launches::{CompareLaunchesRequest, LaunchComparison};
use launches::{LaunchTolerance, compare_launches};
use logs::{compare_logs, has_only_logs};
use matching::{Side, match_runs};
use resource_gate::AllowedRise;

#[derive(Clone, Debug, Args)]
pub struct CompareRequest {
    /// Compare one kernel of each side, by name, number or hash. Without AFTER, both are in BEFORE
    #[arg(long, value_name = "A,B", value_parser = pair, conflicts_with = "fail_above")]
    pub kernels: Option<[String; 2]>,
    /// Exit with 1 unless the runs show that the makespan, the GPU's times, or a log's effective time, rose by at most this
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub fail_above: Option<f64>,
    #[command(flatten)]
    tolerance: LaunchTolerance,
    /// Exit with 1 unless no Triton kernel takes more of these: registers, spills, shared. Allow a rise with =8 or =10%
    #[arg(long, value_name = "RESOURCES", value_delimiter = ',', value_parser = AllowedRise::parse)]
    pub fail_on: Vec<AllowedRise>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Comparisons {
    /// One for each rank and dispatch that both sides have.
    pub comparisons: Vec<NamedComparison>,
    pub builds: Vec<BuildComparison>,
    pub dumps: Vec<DumpComparison>,
    #[serde(flatten)]
    pub launches: LaunchComparison,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct NamedComparison {
    /// The rank and dispatch; empty on one chip.
    pub name: String,
    #[serde(flatten)]
    pub comparison: Comparison,
}

/// Runs that can stand on one side of a comparison: one run, or all under a path that was opened.
#[derive(Clone, Debug, Serialize, TS)]
pub struct RunSet {
    pub id: String,
    pub runs: Vec<String>,
}

impl CompareRequest {
    /// With `fail_above`, each reason why the runs do not show a rise of at most that share is an error finding.
    pub fn answer(&self, sides: [&Workspace; 2], job: &Job) -> Result<Reply<Comparisons>, RequestError> {
        let [before, after] = sides;
        if let Some([old, new]) = &self.kernels {
            let builds = vec![compare_pair([only_kernel(before, old, job)?, only_kernel(after, new, job)?])];
            let mut findings = sides.map(|side| side.build_findings(None)).concat();
            findings.retain(|finding| finding.severity != Severity::Note);
            findings.extend(self.check_resources(sides, &builds));
            return Ok(Reply { answer: Comparisons { builds, ..Comparisons::default() }, findings: ranked(findings) });
        }

        let pairs = paired_builds(&before.builds, &after.builds);
        let has_timing = |side: &Workspace| side.runs.iter().any(|entry| entry.has_timeline());
        let needs_runs = (has_timing(before) && has_timing(after)) || self.fail_above.is_some();
        let dumps = match compare_dumps(sides, job) {
            // The times of two programs can be compared, though their tensors cannot.
            Err(RequestError::Invalid(_)) if needs_runs => Vec::new(),
            dumps => dumps?,
        };
        let has_more = !dumps.is_empty() || !pairs.is_empty();
        let mut reply = if has_only_logs(sides) {
            match compare_logs(sides, self.fail_above) {
                Err(_) if has_more && self.fail_above.is_none() => Reply::default(),
                reply => reply?,
            }
        } else if !needs_runs && !dumps.is_empty() {
            Reply::default()
        } else if needs_runs || before.builds.is_empty() || after.builds.is_empty() {
            self.compare_all_runs(sides, job)?
        } else if pairs.is_empty() {
            let reason = "the sides have several builds, and no two of one name; give one each";
            return Err(RequestError::Invalid(reason.into()));
        } else {
            Reply::default()
        };

        reply.answer.dumps = dumps;
        job.begin("Comparing builds", pairs.len() as u64);
        for [old, new] in pairs {
            job.check()?;
            if let (Ok(old), Ok(new)) = (old.open(), new.open()) {
                reply.answer.builds.push(compare_builds(old, new));
                if reply.answer.launches.first_different_launch.is_none()
                    && let Some(launches) = compare_launches([old, new], self.tolerance, job)?
                {
                    reply.findings.extend(launches.answer.first_different_launch.as_ref().map(|first| first.finding()));
                    reply.answer.launches.equal_launches += launches.answer.equal_launches;
                    reply.answer.launches.first_different_launch = launches.answer.first_different_launch;
                    reply.findings.extend(launches.findings);
                }
            }
            let faults = [old, new].into_iter().flat_map(|build| build.all_findings(&before.options));
            reply.findings.extend(faults.filter(|finding| finding.severity != Severity::Note));
            job.advance(1);
        }
        reply.findings.extend(self.check_resources(sides, &reply.answer.builds));
        let faults = sides.into_iter().flat_map(|side| faults_of(side, side.runs.iter()));
        Ok(Reply { findings: ranked(faults.chain(reply.findings).collect()), ..reply })
    }

    /// A run that could not be compared has not passed.
    pub fn has_passed(&self, reply: &Reply<Comparisons>) -> bool {
        let fails = |finding: &Finding| {
            (finding.severity == Severity::Error && finding.build.is_none())
                || matches!(finding.code, Code::UnmatchedRuns | Code::UnreadableFile)
        };
        (self.fail_above.is_none() && self.fail_on.is_empty()) || !reply.findings.iter().any(fails)
    }

    fn compare_all_runs(&self, workspaces: [&Workspace; 2], job: &Job) -> Result<Reply<Comparisons>, RequestError> {
        let without_timelines = workspaces.map(runs_without_timelines);
        let side = |index: usize| {
            let mut entries = workspaces[index].select_runs(None)?;
            if entries.iter().any(|entry| !entry.is_log()) {
                entries.retain(|entry| !entry.is_log());
            }
            entries.extend(&without_timelines[index]);
            Ok::<_, RequestError>(Side { entries, roots: &workspaces[index].inputs.paths })
        };
        let faults = workspaces.map(|workspace| Faults::new(&workspace.input_findings));
        compare_runs([side(0)?, side(1)?], faults, workspaces[0].palette(), self.fail_above, job)
    }
}

/// Each side is the id of a [`RunSet`].
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CompareSetsRequest {
    pub before: String,
    pub after: String,
}

impl Request for CompareSetsRequest {
    type Answer = Reply<Comparisons>;
    const IN_PAGE: InPage<Self> = InPage::Ranked;
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let sets = run_sets(workspace);
        let side = |id: &str| {
            let Some(set) = sets.iter().find(|set| set.id == id) else {
                return Err(RequestError::Invalid(format!("`{id}` is not open")));
            };
            let entries = workspace.runs.iter().filter(|entry| set.runs.contains(&entry.name)).collect();
            Ok(Side { entries, roots: &workspace.inputs.paths })
        };
        let sides = [side(&self.before)?, side(&self.after)?];
        let mut findings = faults_of(workspace, sides.iter().flat_map(|side| side.entries.iter().copied()));
        let faults = [(); 2].map(|()| Faults::new(&workspace.input_findings));
        let reply = compare_runs(sides, faults, workspace.palette(), None, job)?;
        findings.extend(reply.findings);
        Ok(Reply { answer: reply.answer, findings: ranked(findings) })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CompareBuildsRequest {
    pub before: String,
    pub after: String,
}

impl Request for CompareBuildsRequest {
    type Answer = BuildComparison;
    const IN_PAGE: InPage<Self> = InPage::Ranked;
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(compare_builds(workspace.build(&self.before)?.1, workspace.build(&self.after)?.1))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CompareKernelsRequest {
    pub before: KernelRef,
    pub after: KernelRef,
}

impl Request for CompareKernelsRequest {
    type Answer = BuildComparison;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(compare_pair([workspace.kernel(&self.before)?, workspace.kernel(&self.after)?]))
    }
}

/// What is wrong with the files, and with these runs' graphs.
fn faults_of<'a>(workspace: &Workspace, runs: impl Iterator<Item = &'a RunEntry>) -> Vec<Finding> {
    workspace.input_findings.iter().cloned().chain(runs.flat_map(RunEntry::graph_findings)).collect()
}

fn only_kernel<'a>(workspace: &'a Workspace, name: &str, job: &Job) -> Result<Kernel<'a>, RequestError> {
    match &workspace.select_kernels(&Selection { kernel: Some(name.into()), ..Selection::default() }, job)?[..] {
        [(_, only)] => Ok(*only),
        several => {
            let numbers =
                listed(&Vec::from_iter(several.iter().map(|(_, kernel)| (kernel.position + 1).to_string())), 8);
            Err(RequestError::Invalid(format!("several kernels are `{name}`; give one of the numbers {numbers}")))
        }
    }
}

/// Only the first runs in a log of cycles are entries of the workspace. These are the others.
fn runs_without_timelines(workspace: &Workspace) -> Vec<RunEntry> {
    let mut entries = Vec::new();
    for of_file in workspace.runs.chunk_by(|a, b| a.file() == b.file()) {
        let last = &of_file[of_file.len() - 1];
        let Some(Subject::Trace(trace)) = &last.subject else { continue };
        let Some((profile, last_run)) = &trace.cycles else { continue };
        let log = last.name.rsplit_once('/').map_or(last.name.as_str(), |(log, _)| log);
        for trace in traces_from(last_run + 1, profile, log, workspace.options.clock_hz) {
            let name = trace.name.clone();
            let subject = Subject::Trace(Arc::new(trace));
            entries.push(RunEntry {
                name,
                subject: Some(subject),
                dispatch: last.dispatch.clone(),
                ..RunEntry::default()
            });
        }
    }
    entries
}

/// The opened paths in their order, if there are several, and then each run.
pub fn run_sets(workspace: &Workspace) -> Vec<RunSet> {
    let timed = || workspace.runs.iter().filter(|entry| entry.has_timeline());
    let under = |path: &PathBuf| {
        let runs = timed().filter(|entry| entry.file().is_some_and(|file| lies_in(file, path)));
        match runs.map(|entry| entry.name.clone()).collect::<Vec<_>>() {
            runs if runs.len() == 1 => RunSet { id: runs[0].clone(), runs },
            runs => RunSet { id: format!("{}/", path.display().to_string().trim_end_matches('/')), runs },
        }
    };
    let mut sets: Vec<RunSet> =
        workspace.inputs.paths.iter().filter(|_| workspace.inputs.paths.len() > 1).map(under).collect();
    sets.extend(timed().map(|entry| RunSet { id: entry.name.clone(), runs: vec![entry.name.clone()] }));
    let mut seen = rustc_hash::FxHashSet::default();
    sets.retain(|set| !set.runs.is_empty() && seen.insert(set.id.clone()));
    sets
}

/// The only ones, or else those of one name.
fn paired_builds<'a>(before: &'a [BuildEntry], after: &'a [BuildEntry]) -> Vec<[&'a BuildEntry; 2]> {
    let is_pair = |[old, new]: &[&BuildEntry; 2]| before.len() * after.len() == 1 || old.files.name == new.files.name;
    before.iter().flat_map(|old| after.iter().map(move |new| [old, new])).filter(is_pair).collect()
}

fn compare_runs(
    sides: [Side; 2],
    faults: [Faults; 2],
    palette: &Palette,
    fail_above: Option<f64>,
    job: &Job,
) -> Result<Reply<Comparisons>, RequestError> {
    let (matches, mut findings) = match_runs(&sides)?;
    let mut comparisons = Vec::new();
    job.begin("Comparing runs", matches.len() as u64);
    for matched in &matches {
        job.check()?;
        let [before, after] = [0, 1].map(|side| samples(&matched.sides[side], &faults[side], palette));
        let compared = NamedComparison { name: matched.name.clone(), comparison: compare(before, after, palette) };
        findings.extend(fail_above.and_then(|limit| Gate { limit, palette }.check(matched, &compared)));
        comparisons.push(compared);
        job.advance(1);
    }
    if fail_above.is_some() {
        findings.extend(incomplete_runs(&sides, &faults));
    }
    if comparisons.iter().any(|named| named.comparison.makespan_us.verdict == Verdict::Unconfirmed) {
        let finding = Finding::new(Code::SingleRuns, "With so few runs, the change cannot be told from noise.");
        findings.push(
            finding.remedy("Give each side a folder of three or more runs. Identical code can differ by over 10%."),
        );
    }
    Ok(Reply { answer: Comparisons { comparisons, ..Comparisons::default() }, findings })
}

fn samples<'a>(entries: &[&'a RunEntry], faults: &Faults, palette: &Palette) -> Vec<Sample<'a>> {
    let sample = |entry: &&'a RunEntry| {
        Some(Sample {
            table: entry.function_table(palette)?,
            graph: entry.graph().ok().filter(|_| !entry.has_foreign_graph).map(|graph| &**graph),
            schedule: entry.schedule().ok(),
            gpu: entry.gpu_report(palette).map(|report| &report.time),
            is_incomplete: faults.of(entry).is_some(),
        })
    };
    entries.iter().filter_map(sample).collect()
}
