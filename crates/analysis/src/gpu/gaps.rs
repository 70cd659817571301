//! The longest gaps, each with what the host was doing.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use super::host::{Stretch, activities};
use super::{Gap, IdleCause, IdleParts, Profile, micros, short_name};

const MAX_GAPS: usize = 100;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuGap {
    pub device: u32,
    /// From the start of the trace.
    pub start_us: f64,
    pub duration_us: f64,
    /// The greatest of its parts.
    pub cause: IdleCause,
    #[serde(flatten)]
    pub parts: IdleParts,
    /// The short name of the event that ends it.
    pub next_kernel: String,
    /// The operator that launched that event.
    pub next_operator: Option<String>,
    /// The call in which the host had waited for the GPU.
    pub synchronising_call: Option<String>,
    /// The innermost slices of the host that cover most of its part of the gap, from the inside out.
    pub host: Vec<String>,
}

/// `gaps` has a list for each device.
pub(super) fn longest(profile: Profile, gaps: &[Vec<Gap>]) -> Vec<GpuGap> {
    let activity = profile.activity;
    let mut longest = Vec::new();
    for (device, gaps) in activity.devices.iter().zip(gaps) {
        longest.extend(gaps.iter().map(|gap| (device, gap)));
    }
    longest.sort_by_key(|(_, gap)| Reverse(gap.length()));
    longest.truncate(MAX_GAPS);

    let mut stretches = Vec::new();
    for (device, gap) in &longest {
        let thread = activity.launch_of(&device.events[gap.next_event]).map(|launch| launch.thread);
        stretches.push(Stretch { thread, start: gap.start, end: gap.queued.unwrap_or(gap.start) });
    }

    let mut rows = Vec::new();
    for ((device, gap), host) in longest.into_iter().zip(activities(profile, &stretches)) {
        let next = &device.events[gap.next_event];
        rows.push(GpuGap {
            device: device.id,
            start_us: profile.on_axis(gap.start),
            duration_us: micros(gap.length()),
            cause: gap.chief_cause(),
            parts: IdleParts::of(std::slice::from_ref(gap)),
            next_kernel: short_name(profile.name(next.label)),
            next_operator: activity.operator_of(next).map(|operator| profile.name(operator.label).to_owned()),
            synchronising_call: gap.synchronisation.map(|call| profile.name(call.label).to_owned()),
            host: host.into_iter().map(|label| profile.name(label).to_owned()).collect(),
        });
    }
    rows
}
