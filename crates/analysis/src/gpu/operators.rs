//! GPU time by the operator that launched it, and by that operator's input shapes.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::NameId;
use ts_rs::TS;

use super::{Profile, micros};
use crate::statistics::fraction;
use crate::{Hue, Palette};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct OperatorTime {
    pub name: String,
    /// What the timeline calls it, if that is not its name.
    #[schemars(skip)]
    pub label: Option<String>,
    #[schemars(skip)]
    pub hue: Hue,
    /// The calls that launched at least one GPU event.
    pub count: usize,
    pub events: usize,
    /// The sum of those events' durations.
    pub gpu_us: f64,
    /// Of the time of all GPU events.
    pub share: f64,
    /// By GPU time. It is empty unless the profiler recorded shapes.
    pub shapes: Vec<InputsTime>,
}

/// The calls of one operator with like inputs.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct InputsTime {
    /// The type and shape of each tensor, such as `float[8, 64], float[64]`.
    pub inputs: String,
    pub count: usize,
    pub gpu_us: f64,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    calls: usize,
    events: usize,
    nanos: i128,
}

impl Sums {
    fn add_call(&mut self, call: Sums) {
        self.calls += 1;
        self.events += call.events;
        self.nanos += call.nanos;
    }
}

pub(super) fn by_operator(profile: Profile, palette: &Palette) -> Vec<OperatorTime> {
    let activity = profile.activity;
    let mut by_call = vec![Sums::default(); activity.operators.len()];
    let mut all_nanos = 0;
    for event in activity.events() {
        let nanos = i128::from(event.end - event.start);
        all_nanos += nanos;
        if let Some(call) = activity.launch_of(event).and_then(|launch| launch.operator) {
            by_call[call as usize].events += 1;
            by_call[call as usize].nanos += nanos;
        }
    }

    let mut by_label: FxHashMap<NameId, (Sums, FxHashMap<&str, Sums>)> = FxHashMap::default();
    for (call, sums) in activity.operators.iter().zip(by_call).filter(|(_, sums)| sums.events > 0) {
        let (of_operator, by_inputs) = by_label.entry(call.label).or_default();
        of_operator.add_call(sums);
        if let Some(inputs) = call.inputs {
            by_inputs.entry(&activity.inputs[inputs as usize]).or_default().add_call(sums);
        }
    }

    let mut rows = Vec::new();
    for (label, (sums, by_inputs)) in by_label {
        let name = profile.name(label);
        rows.push(OperatorTime {
            name: name.to_owned(),
            label: Some(profile.label(label)).filter(|label| *label != name).map(str::to_owned),
            hue: palette.hue(profile.label(label)),
            count: sums.calls,
            events: sums.events,
            gpu_us: micros(sums.nanos),
            share: fraction(sums.nanos as f64, all_nanos as f64),
            shapes: shape_rows(by_inputs),
        });
    }
    rows.sort_by(|a, b| b.gpu_us.total_cmp(&a.gpu_us).then_with(|| a.name.cmp(&b.name)));
    rows
}

fn shape_rows(by_inputs: FxHashMap<&str, Sums>) -> Vec<InputsTime> {
    let mut rows = Vec::new();
    for (inputs, sums) in by_inputs {
        rows.push(InputsTime { inputs: inputs.to_owned(), count: sums.calls, gpu_us: micros(sums.nanos) });
    }
    rows.sort_by(|a, b| b.gpu_us.total_cmp(&a.gpu_us).then_with(|| a.inputs.cmp(&b.inputs)));
    rows
}
