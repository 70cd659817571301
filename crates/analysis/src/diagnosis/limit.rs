use tilescope_model::wording::{duration, percent};
use tilescope_model::{Code, Evidence, Finding};

use super::quoted;
use crate::ranks::is_waiting;
use crate::schedule::{Limit, Schedule};

/// A bound that is below this share of the makespan does not explain it.
const BINDING: f64 = 0.5;

/// The greater lower bound, and the longest phase that it holds up.
pub(super) fn limit(schedule: &Schedule) -> Option<Finding> {
    let limits = schedule.limits();
    if limits.binding == Limit::Scheduling
        || schedule.makespan == 0
        || limits.bound_us < BINDING * schedule.micros(schedule.makespan)
    {
        return None;
    }
    let work_us = limits.engine_bounds.iter().map(|engine| engine.bound_us).fold(0.0, f64::max);
    let (work, path) = (duration(work_us), duration(limits.dependency_bound_us));
    if limits.binding == Limit::Dependencies {
        let longest = schedule.longest_on_static_path();
        let message = format!(
            "Bound by dependencies: a path of {path}, against {work} of work a core. {} has the most time on it.",
            quoted(&longest)
        );
        let remedy = if longest.as_deref().is_some_and(is_waiting) {
            "By its name, that is a wait for other ranks: look at the rank that arrives last."
        } else {
            "More cores will not help. Split the path's longest tasks over more blocks with `pl.spmd`, or drop \
             orderings that the data does not need, with `no_dep_args` or `pl.manual_scope()`."
        };
        let evidence = Evidence { static_path: true, ..Evidence::default() };
        return Some(
            Finding::new(Code::BoundByDependencies, message)
                .lower_bound(limits.bound_us)
                .remedy(remedy)
                .evidence(evidence),
        );
    }
    let path = match limits.is_path_queued {
        true => format!("{} if no block waited for a core", duration(limits.unqueued_path_us)),
        false => path,
    };
    if limits.binding == Limit::Threads {
        let message = format!("Bound by this CPU's threads: {work} of work a thread, against a path of {path}.");
        let remedy = "An NPU has many more cores, so look at the critical path, which they cannot shorten.";
        return Some(Finding::new(Code::BoundByCores, message).lower_bound(limits.bound_us).remedy(remedy));
    }
    let is_cube = limits.binding == Limit::CubeCores;
    let (engine, other) = if is_cube { ("cube", "vector") } else { ("vector", "cube") };
    let own_phases = limits.phases.iter().filter(|phase| phase.limit == limits.binding);
    let phase = own_phases.max_by(|a, b| a.total_us.total_cmp(&b.total_us));
    let phase_text = phase.map_or(String::new(), |phase| {
        let verb = if phase.names.len() == 1 { "forms" } else { "form" };
        let what = match (phase.count, duration(phase.total_us)) {
            (1, length) => format!("a phase of {length}"),
            (count, length) => format!("{count} phases, {length} in all,"),
        };
        let usage = percent(if is_cube { phase.cube_use } else { phase.vector_use });
        format!(" {} {verb} {what} at {usage} {engine} use.", quoted(&phase.names))
    });
    let message = format!("Bound by {engine} capacity: {work} of work a core, against a path of {path}.{phase_text}");
    let remedy = format!(
        "A better order gains little here. Give the {engine} cores less to do: tune the tiling and `pl.pipeline` of these \
         kernels, use a narrower type, or move work to the {other} cores."
    );
    let evidence = phase.map(|it| Evidence {
        functions: it.functions.clone(),
        window_us: Some(it.window_us),
        ..Evidence::default()
    });
    Some(Finding { evidence, ..Finding::new(Code::BoundByCores, message).lower_bound(limits.bound_us).remedy(remedy) })
}
