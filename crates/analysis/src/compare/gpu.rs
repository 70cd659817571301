//! What changed on the GPUs, between two sets of profiler traces.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use super::{Change, FunctionChange, measured};
use crate::Palette;
use crate::gpu::{DeviceTime, GpuTime, short_name};

/// Times are sums over a trace's devices.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuChange {
    pub span_us: Change,
    pub busy_us: Change,
    pub idle_us: Change,
    pub exposed_communication_us: Change,
    /// By the size of the change in total time. A `label` is the short name.
    pub kernels: Vec<FunctionChange>,
    /// The same, for the GPU time that each operator launched.
    pub operators: Vec<FunctionChange>,
}

/// The count and the total time of each name in one trace.
type Totals<'a> = BTreeMap<&'a str, (usize, f64)>;

fn kernel_totals(time: &GpuTime) -> Totals<'_> {
    time.kernels.iter().map(|row| (row.name.as_str(), (row.statistics.count, row.statistics.total_us))).collect()
}

fn operator_totals(time: &GpuTime) -> Totals<'_> {
    time.operators.iter().map(|row| (row.name.as_str(), (row.count, row.gpu_us))).collect()
}

pub(super) fn gpu_change(sides: &[Vec<&GpuTime>; 2], palette: &Palette) -> GpuChange {
    let change = |quantity: fn(&DeviceTime) -> f64| measured(sides, |time| Some(time.total(quantity)));
    let totals = |of: fn(&GpuTime) -> Totals| sides.each_ref().map(|side| side.iter().map(|time| of(time)).collect());
    GpuChange {
        span_us: change(|device| device.span_us),
        busy_us: change(|device| device.busy_us),
        idle_us: change(|device| device.idle_us),
        exposed_communication_us: change(|device| device.exposed_communication_us),
        kernels: changes_by_name(&totals(kernel_totals), short_name, palette),
        operators: changes_by_name(&totals(operator_totals), str::to_owned, palette),
    }
}

fn changes_by_name(sides: &[Vec<Totals>; 2], label: fn(&str) -> String, palette: &Palette) -> Vec<FunctionChange> {
    super::changes_of(sides, |name| (Some(name.to_string()), label(name), palette.hue(name)))
}
