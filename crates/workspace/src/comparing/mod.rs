//! Compares two sets of runs or builds.

mod completeness;
mod gate;
mod matching;

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use tilescope_analysis::compare::{Comparison, Sample, Verdict, compare};
use tilescope_analysis::cycles::trace_of;
use tilescope_analysis::passes::{BuildComparison, Kernel, compare_builds, compare_pair};
use tilescope_analysis::{Palette, Subject};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, Severity, Trace};
use ts_rs::TS;

use crate::builds::BuildEntry;
use crate::cycles::clock_of;
use crate::entry::Entry;
use crate::studies::ranked;
use crate::{QueryError, Selection, Workspace};
use completeness::Faults;
use gate::{Gate, incomplete_runs};
use matching::{Side, match_runs};

#[derive(Clone, Debug, Serialize, TS)]
pub struct Comparisons {
    /// One for each rank and dispatch that both sides have.
    pub comparisons: Vec<NamedComparison>,
    pub builds: Vec<BuildComparison>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, TS)]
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

impl Workspace {
    /// With `fail_above`, each reason why the runs do not show a rise of at most that share is an error finding.
    pub fn compare_with(&self, after: &Workspace, fail_above: Option<f64>) -> Result<Comparisons, QueryError> {
        let pairs = paired_builds(&self.builds, &after.builds);
        let has_timing = |side: &Workspace| side.entries.iter().any(|entry| entry.subject.is_some());
        let mut answer = match (has_timing(self) && has_timing(after)) || fail_above.is_some() {
            false if !pairs.is_empty() => {
                Comparisons { comparisons: Vec::new(), builds: Vec::new(), findings: Vec::new() }
            }
            false if !self.builds.is_empty() && !after.builds.is_empty() => {
                return Err(QueryError::Invalid(
                    "the sides have several builds, and no two of one name; give one each".into(),
                ));
            }
            _ => self.compare_all_runs(after, fail_above)?,
        };
        for [before, after] in pairs {
            answer.builds.extend(before.open().ok().zip(after.open().ok()).map(|(old, new)| compare_builds(old, new)));
            let faults = [before, after].into_iter().flat_map(BuildEntry::all_findings);
            answer.findings.extend(faults.filter(|finding| finding.severity != Severity::Note));
        }
        let faults = [self, after].into_iter().flat_map(|side| {
            side.input_findings().iter().cloned().chain(side.entries.iter().flat_map(Entry::graph_findings))
        });
        answer.findings = ranked(faults.chain(answer.findings).collect());
        Ok(answer)
    }

    fn compare_all_runs(&self, after: &Workspace, fail_above: Option<f64>) -> Result<Comparisons, QueryError> {
        let workspaces = [self, after];
        let without_timelines = workspaces.map(Workspace::runs_without_timelines);
        let side = |index: usize| {
            let mut entries = workspaces[index].select(None)?;
            entries.extend(&without_timelines[index]);
            Ok::<_, QueryError>(Side { entries, roots: &workspaces[index].paths })
        };
        let faults = workspaces.map(|workspace| Faults::new(workspace.input_findings()));
        compare_runs([side(0)?, side(1)?], faults, self.palette(), fail_above)
    }

    /// Only the first runs in a log of cycles are entries of the workspace. These are the others.
    fn runs_without_timelines(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for of_file in self.entries.chunk_by(|a, b| a.file() == b.file()) {
            let last = &of_file[of_file.len() - 1];
            let Some(Subject::Trace(trace)) = &last.subject else { continue };
            let Some((profile, last_run)) = &trace.cycles else { continue };
            let log = last.name.rsplit_once('/').map_or(last.name.as_str(), |(log, _)| log);
            for run in (last_run + 1..profile.runs.len()).filter(|&run| !profile.runs[run].samples.is_empty()) {
                let name = format!("{log}/run{}", run + 1);
                let trace = trace_of(profile, run, clock_of(profile, self.options.clock_hz));
                let subject = Subject::Trace(Arc::new(Trace { name: name.clone(), ..trace }));
                entries.push(Entry {
                    name,
                    subject: Some(subject),
                    dispatch: last.dispatch.clone(),
                    ..Entry::default()
                });
            }
        }
        entries
    }

    /// One kernel of each side, by name, number or hash.
    pub fn compare_kernels(&self, after: &Workspace, names: [&str; 2]) -> Result<Comparisons, QueryError> {
        let builds = vec![compare_pair([self.only_kernel(names[0])?, after.only_kernel(names[1])?])];
        let mut findings = [self, after].map(|side| side.build_findings(None)).concat();
        findings.retain(|finding| finding.severity != Severity::Note);
        Ok(Comparisons { comparisons: Vec::new(), builds, findings: ranked(findings) })
    }

    fn only_kernel(&self, name: &str) -> Result<Kernel<'_>, QueryError> {
        match &self.select_kernels(&Selection { kernel: Some(name.into()), ..Selection::default() })?[..] {
            [(_, only)] => Ok(*only),
            several => {
                let numbers = Vec::from_iter(several.iter().map(|it| (it.1.position + 1).to_string()));
                Err(QueryError::Invalid(format!(
                    "several kernels are `{name}`; give one of the numbers {}",
                    listed(&numbers, 8)
                )))
            }
        }
    }

    pub(crate) fn compare_sets(&self, before: &str, after: &str) -> Result<Comparisons, QueryError> {
        let sets = self.run_sets();
        let side = |id: &str| {
            let set = sets
                .iter()
                .find(|set| set.id == id)
                .ok_or_else(|| QueryError::Invalid(format!("`{id}` is not open")))?;
            let entries = self.entries.iter().filter(|entry| set.runs.contains(&entry.name)).collect();
            Ok::<_, QueryError>(Side { entries, roots: &self.paths })
        };
        let faults = [(); 2].map(|()| Faults::new(self.input_findings()));
        compare_runs([side(before)?, side(after)?], faults, self.palette(), None)
    }

    /// The opened paths in their order, if there are several, and then each run.
    pub(crate) fn run_sets(&self) -> Vec<RunSet> {
        let timed = || self.entries.iter().filter(|entry| entry.subject.is_some());
        let under = |path: &PathBuf| {
            let path_to = path.strip_prefix(".").unwrap_or(path);
            let runs = timed().filter(|entry| entry.file().is_some_and(|file| file.starts_with(path_to)));
            match runs.map(|entry| entry.name.clone()).collect::<Vec<_>>() {
                runs if runs.len() == 1 => RunSet { id: runs[0].clone(), runs },
                runs => RunSet { id: format!("{}/", path.display().to_string().trim_end_matches('/')), runs },
            }
        };
        let mut sets: Vec<RunSet> = self.paths.iter().filter(|_| self.paths.len() > 1).map(under).collect();
        sets.extend(timed().map(|entry| RunSet { id: entry.name.clone(), runs: vec![entry.name.clone()] }));
        let mut seen = rustc_hash::FxHashSet::default();
        sets.retain(|set| !set.runs.is_empty() && seen.insert(set.id.clone()));
        sets
    }
}

/// The only ones, or else those of one name.
fn paired_builds<'a>(before: &'a [BuildEntry], after: &'a [BuildEntry]) -> Vec<[&'a BuildEntry; 2]> {
    let is_pair = |[old, new]: &[&BuildEntry; 2]| before.len() * after.len() == 1 || old.found.name == new.found.name;
    before.iter().flat_map(|old| after.iter().map(move |new| [old, new])).filter(is_pair).collect()
}

fn compare_runs(
    sides: [Side; 2],
    faults: [Faults; 2],
    palette: &Palette,
    fail_above: Option<f64>,
) -> Result<Comparisons, QueryError> {
    let (matches, mut findings) = match_runs(&sides)?;
    let mut comparisons = Vec::new();
    for matched in &matches {
        let [before, after] = [0, 1].map(|side| samples(&matched.sides[side], &faults[side], palette));
        let compared = NamedComparison { name: matched.name.clone(), comparison: compare(before, after, palette) };
        findings.extend(fail_above.and_then(|limit| Gate { limit, palette }.check(matched, &compared)));
        comparisons.push(compared);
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
    Ok(Comparisons { comparisons, builds: Vec::new(), findings })
}

fn samples<'a>(entries: &[&'a Entry], faults: &Faults, palette: &Palette) -> Vec<Sample<'a>> {
    let sample = |entry: &&'a Entry| {
        Some(Sample {
            table: entry.function_table(palette)?,
            graph: entry.graph().ok().filter(|_| !entry.has_foreign_graph).map(|graph| &**graph),
            schedule: entry.schedule().ok(),
            is_incomplete: faults.of(entry).is_some(),
        })
    };
    entries.iter().filter_map(sample).collect()
}
