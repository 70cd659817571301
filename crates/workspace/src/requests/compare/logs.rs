//! Compares the effective times in two sides' logs: those of `PYPTO_BENCH`, or else those of the runtime's own spans.

use super::completeness::damage_of;
use tilescope_analysis::compare::Side;
use tilescope_analysis::compare::rounds::{Timing, compare_timings, judge_timings};
use tilescope_model::device::{Invocation, RuntimeLog};
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding};

use super::gate::{failed_gate, undecided};
use super::{Comparisons, NamedComparison};
use crate::{Reply, RequestError, RunEntry, Workspace};

type Logs<'a> = Vec<(&'a RunEntry, &'a RuntimeLog)>;

/// One for each benchmark, or else for each program in the order of its first call. `None` where nothing was measured.
fn timings_of(log: &RuntimeLog, uses_benchmarks: bool) -> Vec<Option<Timing>> {
    if uses_benchmarks {
        return log.benchmarks.iter().map(Timing::of_benchmark).collect();
    }
    let mut by_program: Vec<Vec<&Invocation>> = Vec::new();
    for call in &log.invocations {
        match by_program.iter_mut().find(|calls| calls[0].program == call.program) {
            Some(calls) => calls.push(call),
            None => by_program.push(vec![call]),
        }
    }
    by_program.iter().map(|calls| Timing::of_calls(calls)).collect()
}

fn why_incomplete(log: &RuntimeLog, workspace: &Workspace) -> Option<&'static str> {
    let is_about_it =
        |finding: &&Finding| finding.location.as_ref().is_some_and(|at| *at.file == *log.file.as_os_str());
    let mut codes = workspace.input_findings.iter().filter(is_about_it).map(|finding| finding.code);
    if !log.failures.is_empty() {
        Some("a call failed")
    } else if log.is_cut_off {
        damage_of(Code::CutOff)
    } else {
        codes.find_map(damage_of)
    }
}

fn logs_in(workspace: &Workspace) -> Logs<'_> {
    workspace.runs.iter().filter_map(|entry| Some((entry, entry.device.log.as_ref()?))).collect()
}

/// A log is compared only where a side has no other times, since it holds whatever its script called.
pub(super) fn has_only_logs(sides: [&Workspace; 2]) -> bool {
    let has_other_times = |side: &&Workspace| side.runs.iter().any(|entry| entry.has_timeline());
    sides.iter().all(|side| !logs_in(side).is_empty()) && !sides.iter().all(has_other_times)
}

pub(super) fn compare_logs(
    sides: [&Workspace; 2],
    fail_above: Option<f64>,
) -> Result<Reply<Comparisons>, RequestError> {
    let logs = sides.map(logs_in);
    // A benchmark leaves its warm-up out, and the spans do not, so the two are never mixed.
    let uses_benchmarks = logs.iter().flatten().any(|(_, log)| !log.benchmarks.is_empty());
    let noun = if uses_benchmarks { "benchmark" } else { "program" };
    let timings =
        logs.each_ref().map(|side| Vec::from_iter(side.iter().map(|(_, log)| timings_of(log, uses_benchmarks))));
    let count = timings[0][0].len();
    for ((entry, _), own) in logs.iter().flatten().zip(timings.iter().flatten()) {
        if own.is_empty() || own.iter().any(Option::is_none) {
            let reason =
                format!("`{}` has no effective time for a {noun}; run the script with `PYPTO_BENCH=1`", entry.name);
            return Err(RequestError::Unavailable(reason));
        }
        if own.len() != count {
            let (first, own) = (&logs[0][0].0.name, counted(own.len(), noun));
            return Err(RequestError::Invalid(format!(
                "`{}` times {own}, and `{first}` {count}; they cannot be paired",
                entry.name
            )));
        }
    }

    let mut reply = Reply::<Comparisons>::default();
    let described = [0, 1].map(|side| Side {
        runs: logs[side].iter().map(|(entry, _)| entry.name.clone()).collect(),
        provenance: Default::default(),
        is_incomplete: logs[side].iter().any(|(_, log)| why_incomplete(log, sides[side]).is_some()),
    });
    for position in 0..count {
        let own =
            timings.each_ref().map(|side| Vec::from_iter(side.iter().filter_map(|of_log| of_log[position].clone())));
        let name = if count > 1 { format!("{noun} {}", position + 1) } else { String::new() };
        let comparison = compare_timings(described.clone(), &own);
        if let Some((limit, change)) = fail_above.zip(comparison.effective_us) {
            let failure = failed_gate("effective time", judge_timings(&own, limit), change, limit);
            reply.findings.extend(failure.map(|finding| Finding { run: (count > 1).then(|| name.clone()), ..finding }));
        }
        reply.answer.comparisons.push(NamedComparison { name, comparison });
    }
    for (side, workspace) in logs.iter().zip(sides).filter(|_| fail_above.is_some()) {
        for (entry, log) in side {
            let reason =
                why_incomplete(log, workspace).map(|reason| format!("`{}` is incomplete: {reason}", entry.name));
            reply.findings.extend(reason.map(|reason| undecided(reason).in_file(&log.file)));
        }
    }
    Ok(reply)
}
