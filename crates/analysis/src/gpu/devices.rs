//! Divides a device's time into computing, exposed communication, exposed copies and idling.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::Ticks;
use tilescope_model::gpu::{Gpu, GpuEvent, GpuModel, GpuWork};
use ts_rs::TS;

use super::{Gap, IdleParts, Profile, micros};
use crate::intervals::{Interval, covered, union};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct DeviceTime {
    pub id: u32,
    #[serde(flatten)]
    pub model: GpuModel,
    pub events: usize,
    /// Of its first event, from the start of the trace.
    pub start_us: f64,
    /// From the start of its first event to the end of its last.
    pub span_us: f64,
    /// The time in which any stream works. It is the sum of the next three.
    pub busy_us: f64,
    /// A kernel that is not communication runs, or a fill.
    pub compute_us: f64,
    /// Communication runs, and nothing computes.
    pub exposed_communication_us: f64,
    /// Only copies run.
    pub exposed_copy_us: f64,
    /// Communication runs, hidden or not.
    pub communication_us: f64,
    pub communication_kernels: usize,
    /// The span less the busy time. It is the sum of the next four.
    pub idle_us: f64,
    #[serde(flatten)]
    pub idle: IdleParts,
    pub gap_count: usize,
}

/// How some events of one device fill the time from their first start to their last end.
pub(super) struct Occupied {
    pub start: Ticks,
    pub span: Ticks,
    pub busy: Ticks,
    pub compute: Ticks,
    pub exposed_communication: Ticks,
}

fn intervals(events: &[GpuEvent], is_wanted: impl Fn(GpuWork) -> bool) -> Vec<Interval> {
    events.iter().filter(|event| is_wanted(event.work)).map(|event| (event.start, event.end)).collect()
}

pub(crate) fn busy_intervals(device: &Gpu) -> Vec<Interval> {
    union(intervals(&device.events, |_| true))
}

impl Occupied {
    pub fn by(events: &[GpuEvent]) -> Occupied {
        let start = events.iter().map(|event| event.start).min().unwrap_or(0);
        let end = events.iter().map(|event| event.end).max().unwrap_or(0);
        let compute = covered(intervals(events, |work| matches!(work, GpuWork::Compute | GpuWork::Fill)));
        Occupied {
            start,
            span: end - start,
            busy: covered(intervals(events, |_| true)),
            compute,
            exposed_communication: covered(intervals(events, |work| work != GpuWork::Copy)) - compute,
        }
    }
}

impl DeviceTime {
    pub(super) fn new(profile: Profile, device: &Gpu, gaps: &[Gap]) -> DeviceTime {
        let Occupied { start, span, busy, compute, exposed_communication } = Occupied::by(&device.events);
        let communication = intervals(&device.events, |work| work == GpuWork::Communication);
        DeviceTime {
            id: device.id,
            model: device.model.clone(),
            events: device.events.len(),
            start_us: profile.on_axis(start),
            span_us: micros(span),
            busy_us: micros(busy),
            compute_us: micros(compute),
            exposed_communication_us: micros(exposed_communication),
            exposed_copy_us: micros(busy - compute - exposed_communication),
            communication_kernels: communication.len(),
            communication_us: micros(covered(communication)),
            idle_us: micros(span - busy),
            idle: IdleParts::of(gaps),
            gap_count: gaps.len(),
        }
    }
}
