//! Estimates the makespan with some functions faster or slower.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_model::Ticks;
use tilescope_model::kernel_names::mix_stem;
use tilescope_model::wording::listed;
use ts_rs::TS;

use super::Schedule;
use super::replay::{Delays, as_recorded, rescheduled};
use crate::statistics::fraction;

const GREATEST_FACTOR: f64 = 1000.0;
const CAVEAT: &str = "This is an estimate. It does not model shared memory bandwidth, through which a faster function \
                      can slow the others.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
pub struct Scale {
    /// A function, or a MIX task's two halves by their common name.
    pub function: String,
    /// On its durations: 0.5 is twice as fast.
    pub factor: f64,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct WhatIf {
    pub scales: Vec<Scale>,
    /// The least and the greatest of the two estimates.
    pub makespan_us: [f64; 2],
    pub saving_us: [f64; 2],
    /// Keeps the recorded cores, order and delays.
    pub same_schedule_us: f64,
    /// Schedules anew with median delays, and is corrected for its error on the unchanged run.
    pub rescheduled_us: f64,
    /// That error, as a share of the makespan. Negative if it was too quick.
    pub rescheduling_error: f64,
    pub caveat: String,
}

impl Schedule {
    pub fn has_function(&self, name: &str) -> bool {
        self.families.iter().flat_map(|family| &family.functions).any(|function| is_meant(name, function))
    }

    /// A scale for a function that is not in this run changes nothing.
    pub fn what_if(&self, scales: &[Scale]) -> Result<WhatIf, String> {
        if let Some(scale) = scales.iter().find(|scale| !(0.0..=GREATEST_FACTOR).contains(&scale.factor)) {
            return Err(format!("the factor for `{}` must be from 0 to {GREATEST_FACTOR}", scale.function));
        }
        let mut factors = rustc_hash::FxHashMap::default();
        let changed = self.run.slices.iter().map(|slice| {
            let factor = *factors.entry(slice.function).or_insert_with(|| {
                let name = self.run.function_label(slice.function);
                scales.iter().rfind(|scale| is_meant(&scale.function, &name)).map_or(1.0, |scale| scale.factor)
            });
            (slice.duration() as f64 * factor).round() as Ticks
        });
        let changed: Vec<Ticks> = changed.collect();
        let recorded: Vec<Ticks> = self.run.slices.iter().map(|slice| slice.duration()).collect();
        let delays = Delays::of(self);
        let anew = |durations: &[Ticks]| rescheduled(self, durations, delays) as f64;
        let (same, (before, after)) = rayon::join(|| as_recorded(self, &changed), || (anew(&recorded), anew(&changed)));
        // The error may be a fixed time or a share; the longer result is taken.
        let makespan = self.makespan as f64;
        let corrected = (makespan + after - before).max(makespan * after / before.max(1.0));
        let [least, greatest] = [corrected.min(same as f64), corrected.max(same as f64)];
        let micros = |ticks: f64| self.run.clock.fractional_micros(ticks);
        Ok(WhatIf {
            scales: scales.to_vec(),
            makespan_us: [least, greatest].map(micros),
            saving_us: [makespan - greatest, makespan - least].map(micros),
            same_schedule_us: self.micros(same),
            rescheduled_us: micros(corrected),
            rescheduling_error: fraction(before - makespan, makespan),
            caveat: CAVEAT.into(),
        })
    }

    /// For a message about a name that is not among them.
    pub fn function_names(&self) -> String {
        let mut names = Vec::new();
        for family in &self.families {
            if self.has_function(&family.name) {
                names.push(&family.name);
            } else {
                names.extend(&family.functions);
            }
        }
        names.sort();
        names.dedup();
        listed(&names, 40)
    }
}

fn is_meant(name: &str, function: &str) -> bool {
    function == name || mix_stem(function) == Some(name)
}
