//! GPU time by kernel.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::gpu::{GpuEvent, GpuWork, InductorKernel, LaunchConfig};
use tilescope_model::{Clock, NameId};
use ts_rs::TS;

use super::{Profile, micros, short_name};
use crate::statistics::{Statistics, fraction};
use crate::{Hue, Palette};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct KernelTime {
    /// Whole, as in the trace.
    pub name: String,
    pub short_name: String,
    /// What the timeline calls it, if that is not its name.
    #[schemars(skip)]
    pub label: Option<String>,
    #[schemars(skip)]
    pub hue: Hue,
    pub kind: GpuWork,
    #[serde(flatten)]
    pub statistics: Statistics,
    /// Of the time of all GPU events.
    pub share: f64,
    /// The operator that launched most of its time.
    pub operator: Option<String>,
    /// By total time. Copies and fills have none.
    pub launch_shapes: Vec<LaunchShape>,
}

/// The launches of one kernel that look alike. They tell the variants of a Triton kernel apart, which share a name.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct LaunchShape {
    #[serde(flatten)]
    pub config: LaunchConfig,
    pub inductor: Option<InductorKernel>,
    pub count: usize,
    pub total_us: f64,
}

fn total(events: &[&GpuEvent]) -> i128 {
    events.iter().map(|event| i128::from(event.end - event.start)).sum()
}

pub(super) fn by_kernel(profile: Profile, palette: &Palette) -> Vec<KernelTime> {
    let mut by_label: FxHashMap<NameId, Vec<&GpuEvent>> = FxHashMap::default();
    for event in profile.activity.events() {
        by_label.entry(event.label).or_default().push(event);
    }
    let all_us = micros(by_label.values().map(|events| total(events)).sum::<i128>());

    let mut rows = Vec::new();
    for (label, events) in by_label {
        let mut durations = Vec::from_iter(events.iter().map(|event| event.end - event.start));
        let statistics = Statistics::of(&mut durations, Clock::NANOSECONDS);
        let name = profile.name(label);
        let kind = events[0].work;
        rows.push(KernelTime {
            name: name.to_owned(),
            short_name: short_name(name),
            label: Some(profile.label(label)).filter(|label| *label != name).map(str::to_owned),
            hue: palette.hue(profile.label(label)),
            kind,
            share: fraction(statistics.total_us, all_us),
            statistics,
            operator: chief_operator(profile, &events),
            launch_shapes: if kind.is_kernel() { launch_shapes(profile, &events) } else { Vec::new() },
        });
    }
    rows.sort_by(|a, b| b.statistics.total_us.total_cmp(&a.statistics.total_us).then_with(|| a.name.cmp(&b.name)));
    rows
}

fn chief_operator(profile: Profile, events: &[&GpuEvent]) -> Option<String> {
    let label_and_time =
        |event: &&GpuEvent| Some((profile.activity.operator_of(event)?.label, event.end - event.start));
    let (label, _) = super::findings::greatest(events.iter().filter_map(label_and_time))?;
    Some(profile.name(label).to_owned())
}

fn launch_shapes(profile: Profile, events: &[&GpuEvent]) -> Vec<LaunchShape> {
    let activity = profile.activity;
    let mut by_shape: FxHashMap<(u32, Option<u32>), Vec<&GpuEvent>> = FxHashMap::default();
    for &event in events {
        let inductor_kernel = activity.operator_of(event).and_then(|operator| operator.inductor_kernel);
        by_shape.entry((event.config, inductor_kernel)).or_default().push(event);
    }
    let mut shapes = Vec::from_iter(by_shape);
    shapes.sort_by_cached_key(|(shape, events)| (Reverse(total(events)), *shape));

    let mut rows = Vec::new();
    for ((config, inductor_kernel), events) in shapes {
        rows.push(LaunchShape {
            config: activity.configs[config as usize],
            inductor: inductor_kernel.map(|index| activity.inductor_kernels[index as usize].clone()),
            count: events.len(),
            total_us: micros(total(&events)),
        });
    }
    rows
}
