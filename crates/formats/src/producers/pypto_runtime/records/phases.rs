//! What the schedulers, the orchestrator and the host were doing.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use tilescope_model::{
    Code, Counter, GroupRole, Names, RecordRef, Run, Shape, Span, Spans, TaskId, Ticks, Track, TrackGroup,
};

use super::Epoch;
use crate::json::{Id, Int, Ints, Micros, Record, Stop, Stream, Time};
use crate::tally::{Fault, Tally};

const UNTIMED: Fault = Fault::invalid("phase record", "left out for want of a start before its end");
const DROPPED: Fault = Fault {
    code: Code::DroppedRecords,
    noun: "scheduler record",
    fate: "dropped by the runtime while it was profiling",
};
const TRUNCATED: Fault =
    Fault { code: Code::DroppedRecords, noun: "scheduler stream", fate: "truncated by the runtime" };

const QUEUES: [&str; 3] = ["ready AIC", "ready AIV", "ready MIX"];

/// In the order in which work passes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LaneKind {
    HostOrchestrator,
    Uploads,
    Lifecycle,
    AicpuOrchestrator,
    AicpuScheduler,
    AicoreScheduler,
}

impl LaneKind {
    /// The group's name, a track's name, and the group's role.
    fn describe(self) -> (&'static str, &'static str, GroupRole) {
        match self {
            LaneKind::HostOrchestrator => ("Host Orchestrator", "Orchestrator", GroupRole::Orchestrator),
            LaneKind::Uploads => ("H2D", "Uploads", GroupRole::Support),
            LaneKind::Lifecycle => ("AICPU Lifecycle", "Thread", GroupRole::Support),
            LaneKind::AicpuOrchestrator => ("AICPU Orchestrator", "Orchestrator", GroupRole::Orchestrator),
            LaneKind::AicpuScheduler => ("AICPU Scheduler", "Scheduler", GroupRole::Scheduler),
            LaneKind::AicoreScheduler => ("AICore Scheduler", "Scheduler", GroupRole::Scheduler),
        }
    }
}

type Depths = [u32; 3];

fn depths(queues: Option<Ints<3>>) -> Option<Depths> {
    queues.map(|queues| queues.values.map(|depth| depth.and_then(Int::to).unwrap_or(0)))
}

#[derive(Deserialize)]
#[serde(expecting = "a phase record")]
struct RawPhase<'a> {
    #[serde(borrow)]
    kind: Option<Name<'a>>,
    #[serde(borrow)]
    phase: Option<Name<'a>>,
    #[serde(default, alias = "start_host_ns")]
    start_cycles: Time,
    #[serde(default, alias = "end_host_ns")]
    end_cycles: Time,
    start_time_us: Option<Micros>,
    end_time_us: Option<Micros>,
    task_id: Option<Id>,
    run_epoch: Option<Int>,
    shared_at_end: Option<Ints<3>>,
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct RawMetrics {
    record_index: Int,
    shared_at_end: Option<Ints<3>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Capture {
    dropped: Int,
    truncated: bool,
}

struct Phase {
    /// `None` if its times are unusable. It keeps its place, because metrics refer to records by index.
    span: Option<Span>,
    epoch: Epoch,
    depths: Option<Depths>,
}

#[derive(Default)]
struct Lanes {
    tracks: BTreeMap<(LaneKind, u32), Spans>,
    depths: Vec<(Ticks, Depths)>,
}

#[derive(Default)]
pub(super) struct Phases {
    names: Names,
    by_epoch: BTreeMap<Epoch, Lanes>,
    pub are_simulated: bool,
    pub tally: Tally,
}

impl Phases {
    /// Reads a list of records for each thread, where position is the thread's id, or one flat list.
    pub fn read_lists(&mut self, stream: &mut Stream, kind: LaneKind) -> Result<(), Stop> {
        if stream.peek_first_element()? == Some(b'{') {
            return self.read_list(stream, kind, 0);
        }
        let mut threads = 0..;
        stream.array(|stream| self.read_list(stream, kind, threads.next().unwrap_or_default()))
    }

    fn read_list(&mut self, stream: &mut Stream, kind: LaneKind, thread: u32) -> Result<(), Stop> {
        let mut phases = Vec::new();
        let outcome = self.read_phases(stream, &mut phases);
        self.add(kind, thread, phases);
        outcome
    }

    /// Reads one scheduler's stream. Idle schedulers are left out of the file, so position is not the id.
    pub fn read_stream(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        let (mut phases, mut metrics) = (Vec::new(), Vec::new());
        let (mut id, mut kind) = (None, LaneKind::AicpuScheduler);
        let outcome = stream.object(|stream, key| match key {
            "scheduler_id" => stream.value::<Int>().map(|read| id = read.to()),
            "producer" => stream.value::<String>().map(|producer| {
                kind = if producer == "aicore" { LaneKind::AicoreScheduler } else { kind };
            }),
            "platform" => stream.value::<String>().map(|platform| self.are_simulated |= platform.ends_with("sim")),
            "capture" => stream.value::<Capture>().map(|capture| match capture.dropped.to().unwrap_or(0) {
                0 if capture.truncated => self.tally.add(TRUNCATED, None),
                dropped => self.tally.add_many(DROPPED, dropped, None),
            }),
            "records" => self.read_phases(stream, &mut phases),
            "metrics" => {
                let parse = |record: Record| {
                    let raw: RawMetrics = record.parse()?;
                    Ok((raw.record_index.to::<usize>(), depths(raw.shared_at_end), record.handle()))
                };
                stream.rows(parse, |row| metrics.push(row))
            }
            _ => stream.skip(),
        });
        for (index, depths, record) in metrics {
            if let Some(phase) = index.and_then(|index| phases.get_mut(index)) {
                phase.depths = depths;
                phase.span = phase.span.map(|span| Span { second_record: record, ..span });
            }
        }
        match id {
            Some(id) => self.add(kind, id, phases),
            None if outcome.is_ok() => return Err(stream.invalid("this stream has no `scheduler_id`")),
            None => {}
        }
        outcome
    }

    fn read_phases(&mut self, stream: &mut Stream, phases: &mut Vec<Phase>) -> Result<(), Stop> {
        let parse = |(names, phases, tally): &mut (Names, Vec<Phase>, Tally), record: Record| {
            let raw: RawPhase = record.parse()?;
            let start = raw.start_cycles.0.or(raw.start_time_us.map(|time| time.0));
            let end = raw.end_cycles.0.or(raw.end_time_us.map(|time| time.0));
            let name = names.intern(raw.kind.as_ref().or(raw.phase.as_ref()).map_or("submit", |name| &name.0));
            let span = start.zip(end).filter(|(start, end)| start <= end).map(|(start, end)| Span {
                shape: if start == end { Shape::Instant } else { Shape::Interval },
                task: raw.task_id.map(|id| id.0).filter(|&id| id != TaskId(u64::MAX)),
                ..Span::new(name, start, end, record.handle())
            });
            tally.add_many(UNTIMED, usize::from(span.is_none()), record.handle());
            phases.push(Phase { span, epoch: raw.run_epoch.and_then(Int::to), depths: depths(raw.shared_at_end) });
            Ok(())
        };
        stream.records(parse, |(names, chunk, tally)| {
            let ids = self.names.absorb(&names);
            let renamed = |span: Span| Span { name: ids[span.name.0 as usize], ..span };
            phases.extend(chunk.into_iter().map(|phase| Phase { span: phase.span.map(renamed), ..phase }));
            self.tally.absorb(tally);
        })
    }

    /// A lifecycle record holds many steps, each as `<step>_start_cycles` and a field for its end.
    pub fn read_lifecycles(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        let parse = |record: Record| Ok((record.parse::<Map<String, Value>>()?, record.handle()));
        stream.rows(parse, |(fields, record): (_, Option<RecordRef>)| {
            let number = |key: &str| Int::deserialize(fields.get(key)?).ok();
            let epoch = number("run_epoch").and_then(Int::to);
            let steps =
                fields.keys().filter_map(|key| Some((key.strip_suffix("_start_cycles")?, number(key)?.to_time()?)));
            let phases = steps.filter_map(|(step, start)| {
                let stem = match step {
                    "config" => "topology",
                    "bootstrap_wait" => "bootstrap",
                    step => step,
                };
                let end = number(&format!("{step}_end_cycles")).or(number(&format!("{stem}_complete_cycles")));
                let end = end?.to_time().filter(|&end| end >= start)?;
                Some(Phase { span: Some(Span::new(self.names.intern(step), start, end, record)), epoch, depths: None })
            });
            let phases = phases.collect();
            self.add(LaneKind::Lifecycle, number("aicpu_thread_id").and_then(Int::to).unwrap_or(0), phases);
        })
    }

    fn add(&mut self, kind: LaneKind, thread: u32, phases: Vec<Phase>) {
        for batch in phases.chunk_by(|a, b| a.epoch == b.epoch) {
            let lanes = self.by_epoch.entry(batch[0].epoch).or_default();
            let spans = lanes.tracks.entry((kind, thread)).or_default();
            for (span, depths) in batch.iter().filter_map(|phase| Some((phase.span?, phase.depths))) {
                spans.push(span);
                lanes.depths.extend(depths.map(|depths| (span.end, depths)));
            }
        }
    }

    pub fn epochs(&self) -> impl Iterator<Item = Epoch> + '_ {
        self.by_epoch.keys().copied()
    }

    /// Gives a run the lanes of its epoch, and a copy of those that name none.
    pub fn move_into(&mut self, run: &mut Run) {
        let is_last = self.by_epoch.len() == 1;
        let own = (run.epoch.is_some() || is_last).then(|| self.by_epoch.remove(&run.epoch)).flatten();
        let Lanes { mut tracks, mut depths } = own.unwrap_or_default();
        if let Some(shared) = self.by_epoch.get(&None) {
            for (key, spans) in &shared.tracks {
                let track = tracks.entry(*key).or_default();
                spans.iter().for_each(|span| track.push(span));
            }
            depths.extend(&shared.depths);
        }
        let skip = self.names.find("predicated_skip");
        for ((kind, id), mut spans) in tracks.into_iter().filter(|(_, spans)| !spans.is_empty()) {
            let (group_name, noun, role) = kind.describe();
            let groups = &mut run.tracks.groups;
            if groups.last().is_none_or(|group| group.name != group_name) {
                let on_host_clock = matches!(kind, LaneKind::HostOrchestrator | LaneKind::Uploads);
                groups.push(TrackGroup { on_host_clock, ..TrackGroup::new(group_name, role, run.file.clone()) });
            }
            spans.sort();
            run.skipped_tasks.extend(spans.iter().filter(|span| Some(span.name) == skip).filter_map(|span| span.task));
            let name = if kind == LaneKind::Uploads { noun.to_owned() } else { format!("{noun} {id}") };
            let last = groups.len() - 1;
            groups[last].tracks.push(Track { name, id: Some(id), nests: true, spans });
        }
        let scheduler = run.tracks.groups.iter_mut().find(|group| group.role == GroupRole::Scheduler);
        if let Some(group) = scheduler.filter(|_| !depths.is_empty()) {
            depths.sort_by_key(|sample| sample.0);
            let samples = |queue: usize| depths.iter().map(|&(time, depths)| (time, depths[queue].into())).collect();
            group.counters = (0..3).map(|queue| Counter::from_samples(QUEUES[queue].into(), samples(queue))).collect();
        }
        run.tracks.names = self.names.clone();
    }
}
