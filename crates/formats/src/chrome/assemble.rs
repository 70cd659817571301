//! Sorts events into processes, threads and counters.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilescope_model::{
    Code, Counter, Finding, FlowPoint, GroupRole, NameId, Names, Shape, Span, Spans, Ticks, Trace, Track, TrackGroup,
    Tracks,
};

use super::event::{Event, Events, Kind, Step};
use super::pairing::{Edge, FlowEvent, pair_edges, pair_flows};
use crate::Source;
use crate::tally::{Fault, Tally};

const UNFINISHED: Fault = Fault {
    code: Code::UnfinishedSlices,
    noun: "slice",
    fate: "never ended: drawn to the end of the trace, and left out of the statistics",
};

#[derive(Default)]
struct Process {
    name: String,
    label: String,
    order: i64,
    /// Instants that belong to no thread.
    marks: Spans,
    operations: BTreeMap<NameId, Vec<Edge>>,
    counters: BTreeMap<NameId, Vec<(Ticks, f64)>>,
}

struct Thread {
    pid: NameId,
    tid: NameId,
    name: String,
    order: i64,
    spans: Spans,
    edges: Vec<Edge>,
}

#[derive(Default)]
pub(super) struct Assembler {
    names: Names,
    keys: Names,
    processes: FxHashMap<NameId, Process>,
    threads: Vec<Thread>,
    thread_numbers: FxHashMap<(NameId, NameId), u32>,
    flows: Vec<FlowEvent>,
    latest: Option<Ticks>,
    tally: Tally,
}

impl Assembler {
    pub fn add(&mut self, events: Events) {
        let (names, keys) = (self.names.absorb(&events.names), self.keys.absorb(&events.keys));
        let key = |local: NameId| keys[local.0 as usize];
        self.tally.absorb(events.tally);
        for Event { kind, name, pid, tid, time, record } in events.rows {
            let (name, pid) = (names[name.0 as usize], key(pid));
            let number = self.thread_number(pid, key(tid));
            let thread = &mut self.threads[number as usize];
            let process = self.processes.entry(pid).or_default();
            let edge = |step| Edge { step, name, time, record };
            let instant = Span { shape: Shape::Instant, ..Span::new(name, time, time, record) };
            self.latest = self.latest.max(match kind {
                Kind::Complete { end } if end < Ticks::MAX => Some(end),
                _ => Some(time),
            });
            match kind {
                Kind::Complete { end } => thread.spans.push(Span::new(name, time, end, record)),
                Kind::Recording { end } => thread.spans.push(Span { shape: Shape::Recording, end, ..instant }),
                Kind::Begin => thread.edges.push(edge(Step::Begin)),
                Kind::End => thread.edges.push(edge(Step::End)),
                Kind::Instant { is_on_thread: true } => thread.spans.push(instant),
                Kind::Instant { is_on_thread: false } => process.marks.push(instant),
                Kind::Async { step, key: id } => process.operations.entry(key(id)).or_default().push(edge(step)),
                Kind::Flow { step, key: id, binds_next } => {
                    let point = FlowPoint { group: 0, track: number, time, binds_next };
                    self.flows.push(FlowEvent { key: key(id), step, name, point, record });
                }
                Kind::Counter(value) => process.counters.entry(name).or_default().push((time, value)),
                Kind::ProcessName => process.name = self.names[name].to_owned(),
                Kind::ProcessLabel => process.label = self.names[name].to_owned(),
                Kind::ThreadName => thread.name = self.names[name].to_owned(),
                Kind::ProcessOrder(order) => process.order = order,
                Kind::ThreadOrder(order) => thread.order = order,
            }
        }
    }

    fn thread_number(&mut self, pid: NameId, tid: NameId) -> u32 {
        *self.thread_numbers.entry((pid, tid)).or_insert_with(|| {
            let (name, order, spans, edges) = Default::default();
            self.threads.push(Thread { pid, tid, name, order, spans, edges });
            self.threads.len() as u32 - 1
        })
    }

    pub fn finish(self, source: &Source, findings: &mut Vec<Finding>) -> Trace {
        let Assembler { names, keys, processes, threads, flows, latest, mut tally, .. } = self;
        // Numeric ids in their order, then the others by text.
        let id_order = |id: NameId| (keys[id].parse::<i128>().unwrap_or(i128::MAX), keys[id].to_owned());
        let mut threads: Vec<(u32, Thread)> = (0..).zip(threads).collect();
        threads.sort_by_cached_key(|(_, thread)| (thread.order, id_order(thread.tid)));
        let mut threads_of: FxHashMap<NameId, Vec<(u32, Thread)>> = FxHashMap::default();
        threads.into_iter().for_each(|entry| threads_of.entry(entry.1.pid).or_default().push(entry));
        let mut processes: Vec<_> = processes.into_iter().collect();
        processes.sort_by_cached_key(|(pid, process)| (process.order, id_order(*pid)));

        let mut groups: Vec<TrackGroup> = Vec::new();
        let mut places = FxHashMap::default();
        for (pid, process) in processes {
            let mut tracks = Vec::new();
            for (number, Thread { tid, name, mut spans, edges, .. }) in threads_of.remove(&pid).unwrap_or_default() {
                pair_edges(edges, None, &mut tally).into_iter().for_each(|span| spans.push(span));
                if !spans.is_empty() {
                    places.insert(number, (groups.len() as u32, tracks.len() as u32));
                    let name = name_or_id(name, "thread", &keys[tid]);
                    tracks.push(Track { name, id: None, nests: true, spans });
                }
            }
            let group = process.into_group(&keys[pid], tracks, &names, source, &mut tally);
            if !group.tracks.is_empty() || !group.counters.is_empty() {
                groups.push(group);
            }
        }
        let mut tracks: Vec<&mut Track> = groups.iter_mut().flat_map(|group| &mut group.tracks).collect();
        tracks.iter_mut().for_each(|track| close_unfinished(&mut track.spans, latest.unwrap_or(0), &mut tally));
        tracks.into_par_iter().for_each(|track| track.spans.sort());
        let flows = pair_flows(flows, |number| places.get(&number).copied(), &mut tally);
        tally.report(source, findings);
        Trace { file: source.path().to_owned(), tracks: Tracks { names, groups }, flows, ..Trace::default() }
    }
}

impl Process {
    fn into_group(
        self,
        pid: &str,
        tracks: Vec<Track>,
        names: &Names,
        source: &Source,
        tally: &mut Tally,
    ) -> TrackGroup {
        let detail = [self.label, if self.name.is_empty() { String::new() } else { format!("pid {pid}") }];
        let detail: Vec<String> = detail.into_iter().filter(|part| !part.is_empty()).collect();
        let mut group =
            TrackGroup::new(name_or_id(self.name, "process", pid), GroupRole::Process, source.path().into());
        group.detail = Some(detail.join(", ")).filter(|detail| !detail.is_empty());
        group.tracks = tracks;
        // An operation's spans go on the track named after its first, so that like operations share a lane.
        let mut asynchronous: BTreeMap<&str, Spans> = BTreeMap::new();
        for edges in self.operations.into_values() {
            let spans = pair_edges(edges, Some(names), tally);
            if let Some(first) = spans.first() {
                let track = asynchronous.entry(&names[first.name]).or_default();
                spans.into_iter().for_each(|span| track.push(span));
            }
        }
        let loose = asynchronous.into_iter().chain((!self.marks.is_empty()).then_some(("marks", self.marks)));
        group.tracks.extend(loose.map(|(name, spans)| Track { name: name.into(), id: None, nests: false, spans }));
        let counters = self.counters.into_iter();
        group.counters = counters.map(|(name, samples)| Counter::from_samples(names[name].into(), samples)).collect();
        group
    }
}

fn name_or_id(name: String, noun: &str, id: &str) -> String {
    match name.is_empty() {
        false => name,
        true if id.is_empty() || id.parse::<i128>().is_ok() => format!("{noun} {id}").trim_end().to_owned(),
        true => id.to_owned(),
    }
}

fn close_unfinished(spans: &mut Spans, trace_end: Ticks, tally: &mut Tally) {
    for index in 0..spans.len() {
        if spans.end[index] == Ticks::MAX {
            (spans.end[index], spans.shape[index]) = (trace_end, Shape::Unfinished);
            tally.add(UNFINISHED, spans.get(index).record);
        }
    }
}
