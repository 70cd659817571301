//! Findings about why a run is slow, one rule to a file. `docs/reference/findings.md` states each rule.

mod idle_while_ready;
mod last_wave;
mod limit;
mod overlap;
mod serial_chain;
mod stalls;
mod straggler;
mod tiny_tasks;
mod uneven_blocks;
mod vector_halves;

use tilescope_model::wording::listed;
use tilescope_model::{Evidence, Finding, Run, Stretches, Ticks};

use crate::schedule::Schedule;
pub(crate) use straggler::stands_out;
pub use straggler::straggler;

/// A finding must have at least this share of the makespan at stake.
const WORTH_TELLING: f64 = 0.02;
const MAX_NAMED: usize = 3;

/// Most rules need to know what each task waited for.
pub fn diagnose(run: &Run, schedule: Option<&Schedule>) -> Vec<Finding> {
    let rules: [fn(&Schedule) -> Option<Finding>; _] = [
        limit::limit,
        last_wave::last_waves,
        // The first says why the path stalls, so it leaves the second nothing to add.
        |schedule| idle_while_ready::idle_while_ready(schedule).or_else(|| stalls::stalls(schedule)),
        tiny_tasks::tiny_tasks,
        serial_chain::serial_chain,
        uneven_blocks::uneven_blocks,
    ];
    let findings = overlap::overlapping_slices(run).into_iter().chain(vector_halves::uneven_vector_halves(run));
    let findings = findings.chain(rules.into_iter().filter_map(|rule| rule(schedule?)));
    findings.map(|finding| finding.in_run(&run.name)).collect()
}

fn is_worth_telling(schedule: &Schedule, ticks: f64) -> bool {
    ticks > 0.0 && ticks >= WORTH_TELLING * schedule.makespan as f64
}

/// `` `a`, `b` and `c` ``.
fn quoted<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    listed(&names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>(), MAX_NAMED)
}

/// Lights the functions of these families, and marks a stretch of time.
fn evidence(schedule: &Schedule, families: impl IntoIterator<Item = u32>, window: Option<(Ticks, Ticks)>) -> Evidence {
    let functions = families.into_iter().flat_map(|family| schedule.families[family as usize].functions.clone());
    let window_us = window.map(|(start, end)| [schedule.since_start(start), schedule.since_start(end)]);
    Evidence { functions: functions.collect(), window_us, ..Evidence::default() }
}

fn stretches(schedule: &Schedule, all: impl IntoIterator<Item = (Ticks, Ticks)>) -> Option<Stretches> {
    Stretches::of(all.into_iter().map(|(start, end)| [schedule.since_start(start), schedule.since_start(end)]))
}
