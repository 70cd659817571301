//! All that the page needs before it asks for tiles: the lanes, and the minimap.

use serde::Serialize;
use tilescope_model::{Engine, Provenance};
use ts_rs::TS;

use super::{Alignment, Lane, Source, Timeline};

const MINIMAP_BUCKETS: i64 = 600;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Layout {
    pub duration_ns: i64,
    pub alignment: Alignment,
    pub parts: Vec<PartLayout>,
    pub groups: Vec<GroupLayout>,
    pub minimap: Vec<UseSeries>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PartLayout {
    pub run: String,
    pub provenance: Provenance,
    /// Times in findings and reports count from here.
    pub first_slice_ns: i64,
    pub has_tasks: bool,
    pub has_setup: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct GroupLayout {
    pub run: String,
    pub name: String,
    pub detail: Option<String>,
    pub starts_folded: bool,
    pub lanes: Vec<LaneLayout>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct LaneLayout {
    pub name: String,
    pub detail: Option<String>,
    /// For a reference to one of its slices. A counter has none.
    pub track: Option<u32>,
    pub first_row: usize,
    pub rows: usize,
    /// A counter's least and greatest value, with zero among them.
    pub scale: Option<[f64; 2]>,
}

/// How busy some lanes are over the whole timeline, in percent.
#[derive(Clone, Debug, Serialize, TS)]
pub struct UseSeries {
    pub name: String,
    pub percent: Vec<u8>,
}

impl Timeline {
    pub fn layout(&self) -> Layout {
        let parts = self.parts.iter().map(|part| {
            let run = part.subject.run();
            PartLayout {
                run: part.subject.name().to_owned(),
                provenance: part.subject.provenance(),
                first_slice_ns: run.and_then(|run| run.slices.extent()).map_or(0, |it| part.placement.of(it.0)),
                has_tasks: run.is_some(),
                has_setup: run.is_some_and(|run| run.slices.setup.iter().any(Option::is_some)),
            }
        });
        let groups = self.groups.iter().map(|group| GroupLayout {
            run: self.parts[group.part].subject.name().to_owned(),
            name: group.name.clone(),
            detail: group.detail.clone(),
            starts_folded: group.starts_folded,
            lanes: self.lanes[group.lanes.clone()].iter().map(lane_layout).collect(),
        });
        let all: Vec<&Lane> = self.primary_lanes().collect();
        let minimap = self.by_resource(&all).into_iter().map(|(name, lanes)| self.use_series(name, &lanes));
        Layout {
            duration_ns: self.duration,
            alignment: self.alignment.clone(),
            parts: parts.collect(),
            groups: groups.collect(),
            minimap: minimap.collect(),
        }
    }

    /// Cores, or a trace's threads.
    pub(super) fn primary_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().filter(|lane| !self.groups[lane.group].is_secondary)
    }

    /// Sorts lanes into each kind of core, GPUs and threads, leaving out the rest.
    pub(super) fn by_resource<'a>(&self, lanes: &[&'a Lane]) -> Vec<(&'static str, Vec<&'a Lane>)> {
        let resource = |lane: &Lane| match (&lane.source, self.parts[lane.part].subject.run()) {
            (&Source::Worker { core }, Some(run)) => Some(run.core(core).engine.map_or("Cores", Engine::as_str)),
            (Source::Track { .. }, None) if self.groups[lane.group].gpu_busy.is_some() => Some("GPU"),
            (Source::Track { .. }, None) => Some("Threads"),
            _ => None,
        };
        let members = |name| lanes.iter().copied().filter(|lane| resource(lane) == Some(name)).collect::<Vec<_>>();
        let names = Engine::ALL.map(Engine::as_str).into_iter().chain(["Cores", "GPU", "Threads"]);
        names.map(|name| (name, members(name))).filter(|(_, lanes)| !lanes.is_empty()).collect()
    }

    /// The share of `start..end` in which the lanes' top rows are busy. A GPU's streams count as one.
    pub(super) fn use_of(&self, lanes: &[&Lane], start: i64, end: i64) -> f64 {
        let row_of = |lane: &&Lane| self.groups[lane.group].gpu_busy.as_ref().unwrap_or(&self.rows[lane.rows.start]);
        let mut rows = Vec::from_iter(lanes.iter().map(row_of));
        rows.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let busy: f64 = rows.iter().map(|row| row.busy_between(start, end) as f64).sum();
        crate::statistics::fraction(busy, (end - start) as f64 * rows.len() as f64)
    }

    fn use_series(&self, name: &str, lanes: &[&Lane]) -> UseSeries {
        let buckets = MINIMAP_BUCKETS.min(self.duration);
        let edge = |bucket: i64| (i128::from(self.duration) * i128::from(bucket) / i128::from(buckets)) as i64;
        let percent = |bucket| (self.use_of(lanes, edge(bucket), edge(bucket + 1)) * 100.0).ceil() as u8;
        UseSeries { name: name.to_owned(), percent: (0..buckets).map(percent).collect() }
    }
}

fn lane_layout(lane: &Lane) -> LaneLayout {
    let scale = match &lane.source {
        Source::Counter(counter) => {
            Some(counter.values.iter().fold([0.0, 0.0], |[low, high], &value| [value.min(low), value.max(high)]))
        }
        _ => None,
    };
    LaneLayout {
        name: lane.name.clone(),
        detail: lane.detail.clone(),
        track: lane.source.track_number(),
        first_row: lane.rows.start,
        rows: lane.rows.len(),
        scale,
    }
}
