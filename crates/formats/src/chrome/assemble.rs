//! Sorts events into processes, threads and counters.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilescope_model::{
    Code, Counter, Finding, FlowPoint, GroupRole, NameId, Names, Shape, Span, Spans, Ticks, Trace, Track, TrackGroup,
    Tracks,
};

use super::event::{Event, Events, Kind, Step};
use super::flows::{FlowEvent, pair_flows};
use super::functions::Functions;
use super::operations::Operation;
use super::pairing::{Edge, Unmatched, pair_edges};
use super::untimed::{self, Extent};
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
    /// The spans of asynchronous operations, by the name of their lane.
    asynchronous: BTreeMap<String, Spans>,
    counters: BTreeMap<NameId, Vec<(Ticks, f64)>>,
}

struct Thread {
    pid: NameId,
    tid: NameId,
    name: String,
    order: i64,
    spans: Spans,
    edges: Vec<Edge>,
    /// Which of the file's documents has its slices.
    document: Option<u32>,
}

#[derive(Default)]
pub(super) struct Assembler {
    names: Names,
    keys: Names,
    processes: FxHashMap<NameId, Process>,
    threads: Vec<Thread>,
    thread_numbers: FxHashMap<(NameId, NameId), u32>,
    flows: Vec<FlowEvent>,
    operations: BTreeMap<NameId, Operation>,
    functions: Functions,
    extent: Extent,
    document: u32,
    has_thread_in_two_documents: bool,
    tally: Tally,
}

impl Assembler {
    pub fn add(&mut self, events: Events) {
        let names = self.names.absorb(&events.names);
        let keys = self.keys.absorb(&events.keys);
        let key = |local: NameId| keys[local.0 as usize];
        let no_name = self.names.find("");
        self.tally.absorb(events.tally);
        for Event { kind, name, category, pid, tid, time, record } in events.rows {
            let name = names[name.0 as usize];
            let pid = key(pid);
            let number = self.thread_number(pid, key(tid));
            let thread = &mut self.threads[number as usize];
            let mut label = name;
            if matches!(kind, Kind::Complete { .. } | Kind::Begin { .. } | Kind::Async { step: Step::Begin, .. }) {
                label = self.functions.label(name, key(category), &mut self.names, &self.keys);
                self.has_thread_in_two_documents |= *thread.document.get_or_insert(self.document) != self.document;
            }
            match kind {
                Kind::Complete { end } | Kind::Recording { end } if end < Ticks::MAX => self.extent.add(time, end),
                Kind::Instant { .. } | Kind::Flow { .. } | Kind::Counter(_) => self.extent.add(time, time),
                Kind::Complete { .. } | Kind::Begin { .. } | Kind::End { .. } | Kind::Async { .. } => {
                    self.extent.add_edge(time)
                }
                _ => {}
            }
            let own_name = Some(name).filter(|&name| Some(name) != no_name);
            let edge = |step, scope| Edge { step, name: own_name, label, scope, time, record };
            let instant = Span { shape: Shape::Instant, ..Span::new(name, time, time, record) };
            match kind {
                Kind::Complete { end } => thread.spans.push(Span::new(label, time, end, record)),
                Kind::Recording { end } => thread.spans.push(Span { shape: Shape::Recording, end, ..instant }),
                Kind::Begin { id } => thread.edges.push(edge(Step::Begin, id.map(key))),
                Kind::End { id } => thread.edges.push(edge(Step::End, id.map(key))),
                Kind::Instant { is_on_thread: true } => thread.spans.push(instant),
                Kind::Instant { is_on_thread: false } => self.process(pid).marks.push(instant),
                Kind::Async { step, key: id, is_global } => {
                    let operation = self.operations.entry(key(id)).or_default();
                    operation.is_global |= is_global;
                    operation.edges.push(edge(step, Some(pid)));
                }
                Kind::Flow { step, key: id, binds_next } => {
                    let point = FlowPoint { group: 0, track: number, time, binds_next };
                    self.flows.push(FlowEvent { key: key(id), step, name, point, record });
                }
                Kind::Counter(value) => self.process(pid).counters.entry(name).or_default().push((time, value)),
                Kind::ProcessName => self.process(pid).name = self.names[name].to_owned(),
                Kind::ProcessLabel => self.process(pid).label = self.names[name].to_owned(),
                Kind::ThreadName => thread.name = self.names[name].to_owned(),
                Kind::ProcessOrder(order) => self.process(pid).order = order,
                Kind::ThreadOrder(order) => thread.order = order,
            }
        }
    }

    /// Says that the next events are from another document in the same file.
    pub fn begin_document(&mut self) {
        self.document += 1;
    }

    pub fn has_thread_in_two_documents(&self) -> bool {
        self.has_thread_in_two_documents
    }

    fn process(&mut self, pid: NameId) -> &mut Process {
        self.processes.entry(pid).or_default()
    }

    fn thread_number(&mut self, pid: NameId, tid: NameId) -> u32 {
        *self.thread_numbers.entry((pid, tid)).or_insert_with(|| {
            self.processes.entry(pid).or_default();
            let spans = Spans::default();
            self.threads.push(Thread {
                pid,
                tid,
                name: String::new(),
                order: 0,
                spans,
                edges: Vec::new(),
                document: None,
            });
            self.threads.len() as u32 - 1
        })
    }

    /// An operation's spans go on the lane named after its first, so that like operations share a lane.
    fn pair_operations(&mut self) {
        for operation in std::mem::take(&mut self.operations).into_values() {
            operation.pair(&mut self.tally, |pid, spans| {
                let Some(first) = spans.first() else { return };
                let lanes = &mut self.processes.entry(pid).or_default().asynchronous;
                let lane = lanes.entry(self.names[first.name].to_owned()).or_default();
                spans.into_iter().for_each(|span| lane.push(span));
            });
        }
    }

    fn remove_untimed(&mut self) {
        for thread in &mut self.threads {
            untimed::remove_spans(&mut thread.spans, &mut self.tally);
        }
        for process in self.processes.values_mut() {
            untimed::remove_spans(&mut process.marks, &mut self.tally);
            for samples in process.counters.values_mut() {
                untimed::remove_samples(samples, &mut self.tally);
            }
            process.counters.retain(|_, samples| !samples.is_empty());
        }
        self.flows.retain(|event| !untimed::is_at_zero(event.point.time));
    }

    pub fn finish(mut self, source: &Source, findings: &mut Vec<Finding>) -> Trace {
        self.pair_operations();
        if self.extent.is_zero_untimed() {
            self.remove_untimed();
        }
        let Assembler { mut names, keys, processes, threads, flows, functions, extent, mut tally, .. } = self;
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
                pair_edges(edges, Unmatched::ClosesInnermost, &mut tally).into_iter().for_each(|span| spans.push(span));
                if !spans.is_empty() {
                    places.insert(number, (groups.len() as u32, tracks.len() as u32));
                    let name = name_or_id(name, "thread", &keys[tid]);
                    tracks.push(Track { name, id: None, nests: true, spans });
                }
            }
            let group = process.into_group(&keys[pid], tracks, &names, source);
            if !group.tracks.is_empty() || !group.counters.is_empty() {
                groups.push(group);
            }
        }
        let mut tracks: Vec<&mut Track> = groups.iter_mut().flat_map(|group| &mut group.tracks).collect();
        tracks.iter_mut().for_each(|track| close_unfinished(&mut track.spans, extent.end(), &mut tally));
        let functions = functions.finish(&mut tracks, &mut names, &keys);
        tracks.into_par_iter().for_each(|track| track.spans.sort());
        let flows = pair_flows(flows, |number| places.get(&number).copied(), &mut tally);
        tally.report(source, findings);
        Trace { file: source.path().to_owned(), tracks: Tracks { names, groups }, functions, flows, ..Trace::default() }
    }
}

impl Process {
    fn into_group(self, pid: &str, tracks: Vec<Track>, names: &Names, source: &Source) -> TrackGroup {
        let detail = [self.label, if self.name.is_empty() { String::new() } else { format!("pid {pid}") }];
        let detail: Vec<String> = detail.into_iter().filter(|part| !part.is_empty()).collect();
        let mut group =
            TrackGroup::new(name_or_id(self.name, "process", pid), GroupRole::Process, source.path().into());
        group.detail = Some(detail.join(", ")).filter(|detail| !detail.is_empty());
        group.tracks = tracks;
        let marks = (!self.marks.is_empty()).then(|| ("marks".to_owned(), self.marks));
        let loose = self.asynchronous.into_iter().chain(marks);
        group.tracks.extend(loose.map(|(name, spans)| Track { name, id: None, nests: false, spans }));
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
