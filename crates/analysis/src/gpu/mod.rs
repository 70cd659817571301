//! Where a GPU's time goes, from a profiler's trace. `docs/concepts/gpu-time.md` defines each quantity.

pub mod compiled;
mod devices;
mod findings;
mod gaps;
mod host;
mod idle;
mod kernels;
mod operators;
pub mod ranks;
mod short_names;
mod steps;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::gpu::GpuActivity;
use tilescope_model::{Clock, Finding, NameId, Ticks, Trace};
use ts_rs::TS;

use crate::Palette;
pub use devices::DeviceTime;
pub(crate) use devices::busy_intervals;
pub use gaps::GpuGap;
pub use idle::{Gap, IdleCause, IdleParts, Synchronisations};
pub use kernels::{KernelTime, LaunchShape};
pub use operators::{InputsTime, OperatorTime};
pub use short_names::short_name;
pub use steps::StepTime;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuTime {
    /// As the trace states it, in a distributed job.
    pub rank: Option<u32>,
    /// Those with a GPU event, by id.
    pub devices: Vec<DeviceTime>,
    /// The longest, from all devices.
    pub gaps: Vec<GpuGap>,
    /// With the copies and fills, by total time.
    pub kernels: Vec<KernelTime>,
    pub kernel_count: usize,
    /// By the GPU time that they launched.
    pub operators: Vec<OperatorTime>,
    pub operator_count: usize,
    /// The GPU time that no operator launched, such as a graph's replay.
    pub without_operator_us: f64,
    /// GPU events whose launch is not in the trace.
    pub events_without_launch: usize,
    pub steps: Vec<StepTime>,
    pub step_count: usize,
}

impl GpuTime {
    /// The sum of one quantity over the devices.
    pub fn total(&self, quantity: impl Fn(&DeviceTime) -> f64) -> f64 {
        round_to_nanos(self.devices.iter().map(quantity).sum())
    }

    /// A copy with at most so many rows in each list.
    pub fn top(&self, rows: usize) -> GpuTime {
        fn first<T: Clone>(list: &[T], rows: usize) -> Vec<T> {
            list.iter().take(rows).cloned().collect()
        }
        let mut top = GpuTime {
            devices: self.devices.clone(),
            gaps: first(&self.gaps, rows),
            kernels: first(&self.kernels, rows),
            operators: first(&self.operators, rows),
            steps: first(&self.steps, rows),
            ..*self
        };
        for kernel in &mut top.kernels {
            kernel.launch_shapes.truncate(rows);
        }
        for operator in &mut top.operators {
            operator.shapes.truncate(rows);
        }
        top
    }
}

pub struct GpuReport {
    pub time: GpuTime,
    pub findings: Vec<Finding>,
}

/// A trace that has GPU events.
#[derive(Clone, Copy)]
struct Profile<'a> {
    trace: &'a Trace,
    activity: &'a GpuActivity,
    /// The time that the timeline shows as 0.
    origin: Ticks,
}

impl<'a> Profile<'a> {
    /// As the file has it.
    fn name(self, label: NameId) -> &'a str {
        self.trace.function(label).0
    }

    /// As the timeline has it.
    fn label(self, label: NameId) -> &'a str {
        &self.trace.tracks.names[label]
    }

    fn on_axis(self, time: Ticks) -> f64 {
        micros(time - self.origin)
    }
}

fn micros(nanos: impl Into<i128>) -> f64 {
    Clock::NANOSECONDS.micros(nanos)
}

fn round_to_nanos(micros: f64) -> f64 {
    (micros * 1e3).round() / 1e3
}

/// `None` if the trace has no GPU event.
pub fn report(trace: &Trace, palette: &Palette) -> Option<GpuReport> {
    let activity = trace.gpu.as_deref()?;
    let origin = trace.tracks.groups.iter().filter_map(|group| group.extent()).map(|(start, _)| start).min()?;
    let profile = Profile { trace, activity, origin };

    let synchronisations = Synchronisations::new(activity);
    let gaps = Vec::from_iter(activity.devices.iter().map(|device| synchronisations.gaps(device)));
    let devices = activity.devices.iter().zip(&gaps).map(|(device, gaps)| DeviceTime::new(profile, device, gaps));
    let kernels = kernels::by_kernel(profile, palette);
    let operators = operators::by_operator(profile, palette);
    let steps = steps::by_step(profile);
    let without_operator = activity.events().filter(|event| activity.operator_of(event).is_none());
    let time = GpuTime {
        rank: trace.rank,
        devices: devices.collect(),
        gaps: gaps::longest(profile, &gaps),
        kernel_count: kernels.len(),
        kernels,
        operator_count: operators.len(),
        operators,
        without_operator_us: micros(without_operator.map(|event| i128::from(event.end - event.start)).sum::<i128>()),
        events_without_launch: activity.events().filter(|event| event.launch.is_none()).count(),
        step_count: steps.len(),
        steps,
    };
    Some(GpuReport { findings: findings::findings(profile, &time, &gaps), time })
}
