//! Decides which runs and builds to compare with which.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use tilescope_analysis::compare::{Comparison, Sample, Verdict, compare};
use tilescope_analysis::passes::{BuildComparison, Kernel, compare_builds, compare_pair};
use tilescope_analysis::{Palette, Subject};
use tilescope_model::wording::{duration, listed};
use tilescope_model::{Code, Finding, Severity};
use ts_rs::TS;

use crate::builds::BuildEntry;
use crate::entry::Entry;
use crate::studies::ranked;
use crate::{QueryError, Selection, Workspace};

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
    /// With `fail_above`, a makespan that rose by more than that share is an error finding.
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
            _ => compare_entries(self.select(None)?, after.select(None)?, self.palette())?,
        };
        for [before, after] in pairs {
            answer.builds.extend(before.open().ok().zip(after.open().ok()).map(|(old, new)| compare_builds(old, new)));
            let faults = [before, after].into_iter().flat_map(BuildEntry::all_findings);
            answer.findings.extend(faults.filter(|finding| finding.severity != Severity::Note));
        }
        let regressions = answer.comparisons.iter().filter_map(|named| regression(named, fail_above?));
        let faults = [self, after].into_iter().flat_map(|side| {
            side.input_findings().iter().cloned().chain(side.entries.iter().flat_map(Entry::graph_findings))
        });
        answer.findings = ranked(regressions.chain(faults).chain(answer.findings).collect());
        Ok(answer)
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
        let entries = |id: &str| {
            let set = sets
                .iter()
                .find(|set| set.id == id)
                .ok_or_else(|| QueryError::Invalid(format!("`{id}` is not open")))?;
            Ok::<_, QueryError>(self.entries.iter().filter(|entry| set.runs.contains(&entry.name)).collect())
        };
        compare_entries(entries(before)?, entries(after)?, self.palette())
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

/// Runs of one rank and dispatch are repeats. Traces count only where there is no run.
fn repeats(mut entries: Vec<&Entry>) -> BTreeMap<&str, Vec<&Entry>> {
    let rank = |entry: &Entry| entry.subject.as_ref().map(Subject::kind);
    entries.retain(|entry| entry.subject.is_some());
    // A run that went wrong or is not all there would look faster.
    let is_sound = |entry: &&Entry| entry.cycles().is_none_or(|(_, run)| !run.is_wrong() && !run.is_partial);
    entries.retain(is_sound);
    let best = entries.iter().filter_map(|entry| rank(entry)).min();
    let mut groups: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    entries
        .into_iter()
        .filter(|entry| rank(entry) == best)
        .for_each(|entry| groups.entry(&entry.dispatch).or_default().push(entry));
    groups
}

/// A log that ends after a few blocks has nothing in it to say so, but beside another it shows.
fn stops_early(before: &BTreeMap<&str, Vec<&Entry>>, after: &BTreeMap<&str, Vec<&Entry>>) -> Option<Finding> {
    let [first, second] = [before, after].map(|side| side.values().flatten().find_map(|it| Some(it.cycles()?.0)));
    let mut sides = [first?, second?];
    sides.sort_by_key(|it| it.blocks.len());
    let [short, long] = sides;
    let is_start = short.blocks.iter().zip(&long.blocks).all(|(a, b)| a.label == b.label);
    let has_end = short.runs.iter().any(|it| it.stated_cycles.or(it.cycles).is_some());
    let missing = long.blocks.get(short.blocks.len()).filter(|_| is_start && !has_end)?;
    Some(
        Finding::new(
            Code::UnmatchedRuns,
            format!("This log ends before `{}`, where the other goes on.", missing.label),
        )
        .in_file(&short.file),
    )
}

fn compare_entries<'a>(
    before: Vec<&'a Entry>,
    after: Vec<&'a Entry>,
    palette: &Palette,
) -> Result<Comparisons, QueryError> {
    let has_cycles = before.iter().chain(&after).any(|it| it.cycles().is_some());
    let (before, mut after) = (repeats(before), repeats(after));
    if has_cycles && (before.is_empty() || after.is_empty()) {
        return Err(QueryError::Unavailable("one side has no run that is whole and whose outputs are right".into()));
    }
    if before.is_empty() || after.is_empty() {
        return Err(QueryError::Unavailable("both sides need timing; record with `enable_chip_swimlane=4`".into()));
    }
    let samples = |entries: &[&'a Entry]| {
        let sample = |entry: &&'a Entry| {
            let graph = entry.graph().ok().filter(|_| !entry.has_foreign_graph).map(|graph| &**graph);
            Some(Sample { table: entry.function_table(palette)?, graph, schedule: entry.schedule().ok() })
        };
        entries.iter().filter_map(sample).collect()
    };
    let stops_early = stops_early(&before, &after);
    let is_one_to_one = before.len() == 1 && after.len() == 1;
    let (mut comparisons, mut unmatched) = (Vec::new(), Vec::new());
    for (name, own) in &before {
        match if is_one_to_one { after.pop_first() } else { after.remove_entry(name) } {
            Some((_, other)) => {
                comparisons.push(NamedComparison {
                    name: (*name).to_owned(),
                    comparison: compare(samples(own), samples(&other), palette),
                });
            }
            None => unmatched.push(own[0].name.as_str()),
        }
    }
    unmatched.extend(after.values().map(|entries| entries[0].name.as_str()));
    if comparisons.is_empty() {
        return Err(QueryError::Invalid(format!(
            "the sides have no rank and dispatch in common; found {}",
            listed(&unmatched, 8)
        )));
    }
    let mut findings = Vec::new();
    findings.extend(stops_early);
    if !unmatched.is_empty() {
        let message = format!("Only one side has {}, so nothing is said of that.", listed(&unmatched, 6));
        findings.push(Finding::new(Code::UnmatchedRuns, message).counting(unmatched.len()));
    }
    if comparisons.iter().any(|it| it.comparison.makespan_us.verdict == Verdict::Unconfirmed) {
        let finding = Finding::new(Code::SingleRuns, "With so few runs, the change cannot be told from noise.");
        findings.push(
            finding.remedy("Give each side a folder of three or more runs. Identical code can differ by over 10%."),
        );
    }
    Ok(Comparisons { comparisons, builds: Vec::new(), findings })
}

fn regression(named: &NamedComparison, share: f64) -> Option<Finding> {
    let change = Some(named.comparison.makespan_us).filter(|change| change.exceeds(share))?;
    let (before, after) = (duration(change.before?.mean), duration(change.after?.mean));
    let (rise, allowed) = (change.relative? * 100.0, (share * 1e8).round() / 1e6);
    let finding = Finding::new(
        Code::Regression,
        format!("The makespan rose by {rise:.1}%, from {before} to {after}; {allowed}% is allowed."),
    );
    Some(Finding { run: Some(named.name.clone()).filter(|name| !name.is_empty()), ..finding })
}
