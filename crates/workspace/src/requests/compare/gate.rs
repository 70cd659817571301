//! `--fail-above`: an error for each reason why a comparison does not pass. What was not compared never passes.

use tilescope_analysis::compare::{Change, Outcome, judge};
use tilescope_analysis::gpu::DeviceTime;
use tilescope_analysis::{Palette, Subject};
use tilescope_model::wording::{duration, listed};
use tilescope_model::{Code, Finding};

use super::NamedComparison;
use super::completeness::Faults;
use super::matching::{Match, Side, is_left_out};
use crate::RunEntry;

pub(super) struct Gate<'a> {
    /// The share by which a time may rise.
    pub limit: f64,
    pub palette: &'a Palette,
}

pub(super) fn undecided(reason: String) -> Finding {
    Finding::new(Code::Undecided, format!("The gate cannot pass: {reason}."))
}

fn is_unclosed(entry: &&RunEntry) -> bool {
    matches!(&entry.subject, Some(Subject::Trace(trace)) if trace.is_unclosed)
}

/// One error for each side and reason, at the first run that it applies to.
pub(super) fn incomplete_runs(sides: &[Side; 2], faults: &[Faults; 2]) -> Vec<Finding> {
    let untimed_count = |side: &Side| side.entries.iter().filter(|entry| entry.subject.is_none()).count();
    let mut findings = Vec::new();
    for (index, word) in ["before", "after"].into_iter().enumerate() {
        let other = &sides[1 - index];
        // A graph may be recorded apart from its timing, and some producers never close their array.
        let has_more_untimed = untimed_count(&sides[index]) > untimed_count(other);
        let other_is_unclosed = other.entries.iter().any(is_unclosed);
        let mut by_reason = std::collections::BTreeMap::<_, Vec<&RunEntry>>::new();
        for entry in &sides[index].entries {
            let reason = if entry.subject.is_none() {
                has_more_untimed.then_some(if entry.has_graph() {
                    "it has a task graph but no timing"
                } else {
                    "it has no timing"
                })
            } else if is_unclosed(entry) && !other_is_unclosed {
                Some("its file is cut off, as its array is not closed like the other side's")
            } else {
                faults[index].of(entry).or(is_left_out(entry).then_some("it is cut off, or its outputs are wrong"))
            };
            if let Some(reason) = reason {
                by_reason.entry(reason).or_default().push(entry);
            }
        }
        for (reason, entries) in by_reason {
            let names = listed(&Vec::from_iter(entries.iter().map(|entry| &entry.name)), 3);
            let finding = undecided(format!("a run {word} the change is incomplete ({names}); {reason}"));
            let finding = finding.counting(entries.len()).remedy("Record it again. A part of a run looks too fast.");
            findings.push(entries[0].file().into_iter().fold(finding, Finding::in_file));
        }
    }
    findings
}

impl Gate<'_> {
    pub fn check(&self, matched: &Match, compared: &NamedComparison) -> Option<Finding> {
        let finding = self.unlike_sides(matched).or_else(|| self.check_makespans(matched, compared));
        let finding = finding.or_else(|| self.check_gpu_times(matched))?;
        Some(Finding { run: Some(compared.name.clone()).filter(|name| !name.is_empty()), ..finding })
    }

    fn unlike_sides(&self, matched: &Match) -> Option<Finding> {
        if let Some([before, after]) = matched.other_place() {
            return Some(undecided(format!("one side has only {before}, and the other only {after}")));
        }
        let first = matched.sides[0][0];
        let other = matched.sides.iter().flatten().find(|entry| entry.provenance() != first.provenance())?;
        let [first, other] = [first, other].map(|entry| entry.provenance().label(&entry.name));
        Some(undecided(format!("the times of {first} and {other} were not taken in the same way")))
    }

    fn check_makespans(&self, matched: &Match, compared: &NamedComparison) -> Option<Finding> {
        let makespans = matched.sides.each_ref().map(|side| {
            side.iter().map(|entry| entry.function_table(self.palette)?.makespan_us).collect::<Option<Vec<f64>>>()
        });
        let change = compared.comparison.makespan_us;
        let ([Some(earlier), Some(later)], Some(_), Some(_)) = (makespans, change.before, change.after) else {
            return Some(undecided("a run has no slices, and so no makespan".into()));
        };
        failed_gate("makespan", judge(&earlier, &later, self.limit), change, self.limit)
    }

    /// The host's time can hide a slower GPU: one that mostly idles may work twice as long within the same makespan.
    fn check_gpu_times(&self, matched: &Match) -> Option<Finding> {
        let entries = || matched.sides.iter().flatten();
        let with_events = entries().find(|entry| entry.has_gpu_events())?;
        if let Some(without) = entries().find(|entry| !entry.has_gpu_events()) {
            return Some(undecided(format!("{} has GPU events, and {} has none", with_events.name, without.name)));
        }
        let check = |name: &str, quantity: fn(&DeviceTime) -> f64| {
            let [earlier, later] = matched.sides.each_ref().map(|side| {
                let reports = side.iter().filter_map(|entry| entry.gpu_report(self.palette));
                Vec::from_iter(reports.map(|report| report.time.total(quantity)))
            });
            failed_gate(name, judge(&earlier, &later, self.limit), Change::measured(&earlier, &later), self.limit)
        };
        check("GPU's span", |device| device.span_us).or_else(|| check("GPU's busy time", |device| device.busy_us))
    }
}

/// `None` if it passed.
pub(super) fn failed_gate(time: &str, outcome: Option<Outcome>, change: Change, limit: f64) -> Option<Finding> {
    let Some((before, after)) = change.before.zip(change.after) else {
        return Some(undecided(format!("a side has no {time}")));
    };
    let allowed = format!("{}%", (limit * 1e8).round() / 1e6);
    let ranges = format!(
        "{} to {} before, and {} to {} after",
        duration(before.min),
        duration(before.max),
        duration(after.min),
        duration(after.max)
    );
    let regression = |message| Finding::new(Code::Regression, message);
    match outcome {
        Some(Outcome::Passed) => None,
        Some(Outcome::MeanRose) => {
            let rise = change.relative.map_or(String::new(), |share| format!(" by {:.1}%", share * 100.0));
            let [before, after] = [before.mean, after.mean].map(duration);
            Some(regression(format!("The {time} rose{rise}, from {before} to {after}; {allowed} is allowed.")))
        }
        Some(Outcome::MostPairsRose) => Some(regression(format!(
            "The {time} rose by more than {allowed} in at least half of the pairs of runs: they take {ranges}."
        ))),
        Some(Outcome::SlowestRose) => Some(
            undecided(format!("the slowest run rose by more than {allowed}; the runs take {ranges}"))
                .remedy("Find out why that run is slow, or record it again."),
        ),
        Some(Outcome::TooNoisy) | None => Some(
            undecided(format!("the runs vary too much to rule out a rise of {allowed}; they take {ranges}"))
                .remedy("Add runs to both sides, or allow a greater rise."),
        ),
    }
}
