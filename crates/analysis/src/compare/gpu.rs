//! What changed on the GPUs, between two sets of profiler traces.

use std::collections::{BTreeMap, BTreeSet};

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
    let times = || sides.iter().flatten();
    let kernel_labels = times().flat_map(|time| &time.kernels).map(|row| (&row.name, &row.label));
    let operator_labels = times().flat_map(|time| &time.operators).map(|row| (&row.name, &row.label));
    GpuChange {
        span_us: change(|device| device.span_us),
        busy_us: change(|device| device.busy_us),
        idle_us: change(|device| device.idle_us),
        exposed_communication_us: change(|device| device.exposed_communication_us),
        kernels: changes_by_name(&totals(kernel_totals), kernel_labels, short_name, palette),
        operators: changes_by_name(&totals(operator_totals), operator_labels, str::to_owned, palette),
    }
}

/// `on_timelines` has each name with its label in one trace, if that is not the name.
fn changes_by_name<'a>(
    sides: &[Vec<Totals>; 2],
    on_timelines: impl Iterator<Item = (&'a String, &'a Option<String>)>,
    label: fn(&str) -> String,
    palette: &Palette,
) -> Vec<FunctionChange> {
    let mut labels_by_name = BTreeMap::<_, BTreeSet<String>>::new();
    for (name, own) in on_timelines {
        labels_by_name.entry(name.as_str()).or_default().insert(own.as_ref().unwrap_or(name).clone());
    }
    let hue = |name: &str| palette.hue(labels_by_name.get(name).and_then(BTreeSet::first).map_or(name, String::as_str));
    let mut changes = super::changes_of(sides, |name| (Some(name.to_string()), label(name), hue(name)));
    for change in &mut changes {
        change.timeline_labels = change.name.as_deref().and_then(|name| labels_by_name.remove(name));
    }
    changes
}
