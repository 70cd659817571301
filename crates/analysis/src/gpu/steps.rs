//! GPU time by the profiler's step in which it was launched.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::gpu::GpuEvent;
use ts_rs::TS;

use super::devices::Occupied;
use super::{Profile, micros};

/// One step on one device. A step that launched nothing has no row.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct StepTime {
    pub name: String,
    pub device: u32,
    /// The step's length on the host.
    pub host_us: f64,
    pub events: usize,
    /// Of its first GPU event, from the start of the trace.
    pub start_us: f64,
    /// These are as for a device, but of the step's events alone.
    pub span_us: f64,
    pub busy_us: f64,
    pub idle_us: f64,
    pub exposed_communication_us: f64,
}

pub(super) fn by_step(profile: Profile) -> Vec<StepTime> {
    let activity = profile.activity;
    let mut by_step: BTreeMap<(usize, u32), Vec<GpuEvent>> = BTreeMap::new();
    for device in &activity.devices {
        for event in &device.events {
            if let Some(step) = activity.step_of(event) {
                by_step.entry((step, device.id)).or_default().push(*event);
            }
        }
    }

    let mut rows = Vec::new();
    for ((step, device), events) in by_step {
        let step = activity.steps[step];
        let Occupied { start, span, busy, exposed_communication, .. } = Occupied::by(&events);
        rows.push(StepTime {
            name: profile.name(step.label).to_owned(),
            device,
            host_us: micros(step.end - step.start),
            events: events.len(),
            start_us: profile.on_axis(start),
            span_us: micros(span),
            busy_us: micros(busy),
            idle_us: micros(span - busy),
            exposed_communication_us: micros(exposed_communication),
        });
    }
    rows
}
