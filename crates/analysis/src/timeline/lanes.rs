//! Decides which lanes a part has, and fills their rows.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tilescope_model::gpu::Gpu;
use tilescope_model::wording::percent;
use tilescope_model::{Engine, GroupRole, Run};

use super::row::{CounterRow, Entry, Row, pack};
use super::{Group, Lane, Part, Source};
use crate::gpu::busy_intervals;
use crate::overview::core_use;

#[derive(Default)]
struct Plan {
    groups: Vec<Group>,
    lanes: Vec<Lane>,
}

pub(super) fn build(parts: &[Part]) -> (Vec<Group>, Vec<Lane>, Vec<Row>) {
    let mut plan = Plan::default();
    let mut slices_by_core: Vec<Vec<Vec<u32>>> = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        plan.add_tracks(index, part);
        slices_by_core.push(part.subject.run().map(|run| plan.add_cores(index, run)).unwrap_or_default());
    }
    let Plan { groups, mut lanes } = plan;
    let rows_of = |lane: &Lane| rows_of(&parts[lane.part], &lane.source, &slices_by_core[lane.part]);
    let packed: Vec<Vec<Row>> = lanes.par_iter().map(rows_of).collect();
    let mut rows = Vec::new();
    for (lane, own) in lanes.iter_mut().zip(packed) {
        lane.rows = rows.len()..rows.len() + own.len();
        rows.extend(own);
    }
    (groups, lanes, rows)
}

impl Plan {
    /// `lanes` gives each one's name, detail and source. A group without lanes is left out.
    fn add_group(&mut self, group: Group, lanes: impl IntoIterator<Item = (String, Option<String>, Source)>) {
        let (first, part, index) = (self.lanes.len(), group.part, self.groups.len());
        let lane = |(name, detail, source)| Lane {
            part,
            group: index,
            name,
            detail,
            source,
            rows: 0..0,
            flow_ends: OnceLock::new(),
        };
        self.lanes.extend(lanes.into_iter().map(lane));
        if self.lanes.len() > first {
            self.groups.push(Group { lanes: first..self.lanes.len(), ..group });
        }
    }

    /// Adds a group for each GPU's streams, and returns their tracks' numbers.
    ///
    /// The profiler may put a thread of Python in a GPU's process, so a stream is known by its events.
    fn add_gpus(&mut self, index: usize, part: &Part) -> FxHashSet<u32> {
        let mut streams = FxHashSet::default();
        let groups = Vec::from_iter(part.subject.numbered_groups());
        for gpu in part.subject.gpu().into_iter().flat_map(|activity| &activity.devices) {
            let labels = FxHashSet::from_iter(gpu.events.iter().map(|event| event.label));
            let (first, group) = groups[gpu.group];
            let mut lanes = Vec::new();
            for (track, own) in group.tracks.iter().enumerate() {
                let number = first + track as u32;
                if own.spans.name.iter().any(|label| labels.contains(label)) && streams.insert(number) {
                    lanes.push((own.name.clone(), None, Source::Track { group: gpu.group, track, number }));
                }
            }
            let group = Group {
                part: index,
                name: format!("GPU {}", gpu.id),
                detail: gpu.model.name.clone(),
                is_secondary: false,
                starts_folded: false,
                gpu_busy: Some(busy_row(part, gpu)),
                lanes: 0..0,
            };
            self.add_group(group, lanes);
        }
        streams
    }

    /// GPUs come first, as a host has dozens of rows of calls.
    fn add_tracks(&mut self, index: usize, part: &Part) {
        let streams = self.add_gpus(index, part);
        for (at, (first, group)) in part.subject.numbered_groups().enumerate() {
            let others =
                group.tracks.iter().enumerate().filter(|(track, _)| !streams.contains(&(first + *track as u32)));
            let tracks = others.map(|(track, it)| {
                (it.name.clone(), None, Source::Track { group: at, track, number: first + track as u32 })
            });
            let counters = group.counters.iter().map(|counter| {
                let times = counter.times.iter().map(|&time| part.placement.of_group(group, time)).collect();
                (counter.name.clone(), None, Source::Counter(CounterRow::new(times, counter.values.clone())))
            });
            let (name, detail) = (group.name.clone(), group.detail.clone());
            let is_secondary = group.role != GroupRole::Process;
            self.add_group(
                Group {
                    part: index,
                    name,
                    detail,
                    is_secondary,
                    starts_folded: group.role == GroupRole::Scheduler,
                    gpu_busy: None,
                    lanes: 0..0,
                },
                tracks.chain(counters),
            );
        }
    }

    /// Returns the indexes of each core's slices.
    fn add_cores(&mut self, part: usize, run: &Run) -> Vec<Vec<u32>> {
        let mut by_core = vec![Vec::new(); run.cores.len()];
        (0..).zip(&run.slices.core).for_each(|(index, &core)| by_core[usize::from(core)].push(index));
        let cores = || (0..=u16::MAX).zip(&by_core);
        let lane = |core: u16, source: Source| {
            let half = run.core(core).vector_half.map(|_| run.core(core).kind().to_owned());
            (run.core_label(core), half, source)
        };
        let group = |name: String, detail, is_secondary| Group {
            part,
            name,
            detail,
            is_secondary,
            starts_folded: is_secondary,
            gpu_busy: None,
            lanes: 0..0,
        };

        let is_scheduled = |slices: &[u32]| slices.iter().any(|&index| run.slices.handoff[index as usize].is_some());
        let scheduled = cores().filter(|(_, slices)| is_scheduled(slices));
        let lanes = scheduled.map(|(core, _)| lane(core, Source::Handoffs { core }));
        self.add_group(group("Scheduler View".into(), Some("dispatch to finish".into()), true), lanes);

        let uses = core_use(run);
        for engine in Engine::ALL.map(Some).into_iter().chain([None]) {
            // An idle core keeps its lane: an empty lane is what the user is looking for.
            let own =
                cores().filter(|(core, it)| run.core(*core).engine == engine && (engine.is_some() || !it.is_empty()));
            let name = engine.map_or("Worker View".into(), |engine| format!("Worker View · {}", engine.as_str()));
            let usage = uses.iter().find(|usage| Some(usage.engine) == engine);
            let detail = usage.map(|usage| format!("{}, {} busy", usage.cores_in_words(), percent(usage.busy)));
            self.add_group(group(name, detail, false), own.map(|(core, _)| lane(core, Source::Worker { core })));
        }
        by_core
    }
}

fn busy_row(part: &Part, gpu: &Gpu) -> Row {
    let intervals = busy_intervals(gpu).into_iter();
    Row::new(intervals.map(|(start, end)| (part.placement.of(start), part.placement.of(end), 0)))
}

fn rows_of(part: &Part, source: &Source, slices_by_core: &[Vec<u32>]) -> Vec<Row> {
    if let Some((group, track)) = part.track(source) {
        let place = |&time| part.placement.of_group(group, time);
        let times = track.spans.start.iter().map(place).zip(track.spans.end.iter().map(place));
        return pack(times.zip(0..).map(|((start, end), index)| (start, end, index)), track.nests);
    }
    let (Some(run), &(Source::Worker { core } | Source::Handoffs { core })) = (part.subject.run(), source) else {
        return vec![Row::default()];
    };
    let entry = |&index: &u32| {
        let slice = run.slices.get(index as usize);
        let (start, end) = match source {
            Source::Handoffs { .. } => slice.handoff.map(|handoff| (handoff.dispatch, handoff.finish))?,
            _ => (slice.start, slice.end),
        };
        Some((part.placement.of(start), part.placement.of(end), index))
    };
    let mut entries: Vec<Entry> = slices_by_core[usize::from(core)].iter().filter_map(entry).collect();
    entries.sort_by_key(|&(start, end, _)| (start, -end));
    pack(entries, false)
}
