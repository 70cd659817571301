use super::evidence;
use tilescope_model::wording::{duration, percent};
use tilescope_model::{Code, Evidence, Finding};

use super::stretches;
use crate::schedule::{Limit, Schedule};

/// The critical path spends longer stalled than either lower bound lasts.
pub(super) fn stalls(schedule: &Schedule) -> Option<Finding> {
    let limits = Some(schedule.limits()).filter(|limits| limits.binding == Limit::Scheduling)?;
    let step = schedule.paths.observed.iter().max_by_key(|step| step.stall)?;
    let ((start, end), task) = (schedule.stall_before(step)?, schedule.task_name(step.node));
    let message = format!(
        "Neither work nor dependencies explain the run: its critical path is stalled for {} of it. The longest gap, {}, \
         is before `{}` ({}).",
        percent(limits.bound_us / schedule.micros(schedule.makespan)),
        duration(schedule.micros(step.stall)),
        task.name,
        task.label
    );
    let remedy = "Faster kernels gain little. The critical path's gaps show whether the time goes to detection, \
                  scheduling or pickup; at level 4, the orchestrator's lane shows whether the task was submitted late.";
    let evidence = Evidence {
        tasks: vec![task.id],
        stretches: stretches(schedule, schedule.stalls()),
        ..evidence(schedule, [], Some((start, end)))
    };
    Some(Finding::new(Code::BoundByStalls, message).at_stake(limits.bound_us).remedy(remedy).evidence(evidence))
}
