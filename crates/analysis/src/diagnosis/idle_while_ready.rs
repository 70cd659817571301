use super::evidence;
use tilescope_model::wording::{duration, percent};
use tilescope_model::{Code, Evidence, Finding, Provenance};

use super::stretches;
use crate::schedule::Schedule;

/// Every dependency costs a little, so only this share of the makespan is a problem.
const LEAST_SHARE: f64 = 0.1;

pub(super) fn idle_while_ready(schedule: &Schedule) -> Option<Finding> {
    let (start, makespan) = (schedule.first_start, schedule.makespan);
    let lost = schedule.waiting().lost((start, start + makespan));
    if lost == 0.0 || lost < LEAST_SHARE * makespan as f64 {
        return None;
    }
    let step = schedule.paths.observed.iter().max_by_key(|step| step.stall)?;
    let lost_us = schedule.run.clock.fractional_micros(lost);
    let message = format!(
        "Cores stood idle while work was ready, which cost about {}, {} of the run.",
        duration(lost_us),
        percent(lost / makespan as f64)
    );
    let unknown = if schedule.run.level == Some(4) {
        ""
    } else {
        " Record at level 4 to see whether the orchestrator submits them late."
    };
    let remedy = match schedule.run.provenance {
        Provenance::Cpu => {
            "These are this CPU's threads, which wake slowly and share their cores with the entry and with \
                            other programs. It says nothing of an NPU's scheduler."
                .into()
        }
        _ => format!(
            "Give the scheduler less to do: one `pl.spmd` in place of many tasks, and `allow_early_resolve=True` on the \
             producers along the critical path.{unknown}"
        ),
    };
    let stretches = stretches(schedule, schedule.waiting().stretches());
    let evidence = Evidence {
        tasks: vec![schedule.id(step.node)],
        stretches,
        ..evidence(schedule, [], schedule.stall_before(step))
    };
    Some(Finding::new(Code::IdleWhileReady, message).at_stake(lost_us).remedy(remedy).evidence(evidence))
}
