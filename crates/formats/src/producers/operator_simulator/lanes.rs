//! Lays instructions out: a lane for each pipe's work, one for its waits, and an arrow from each set to its wait.

use std::collections::BTreeMap;
use std::path::Path;

use tilescope_model::device::{Activity, CoreTrace, PipeEvent, PipeTrace};
use tilescope_model::{Flow, FlowPoint, GroupRole, Provenance, Span, Ticks, Trace, TraceKind, Track, TrackGroup};

use super::events::Instruction;

/// In the order in which data passes through them. Any others follow.
const PIPES: [&str; 7] = ["MTE2", "MTE1", "CUBE", "VECTOR", "FIXP", "MTE3", "SCALAR"];

/// The pipe that sets a flag, the one that waits for it, and its number.
fn flag_of(instruction: &Instruction) -> Option<[&str; 3]> {
    let part = |key: &str| {
        let value = instruction.detail.split(',').find_map(|part| part.trim().strip_prefix(key))?;
        Some(if value == "VEC" { "VECTOR" } else { value })
    };
    Some([part("PIPE:")?, part("TRIGGERPIPE:")?, part("FLAGID:")?])
}

fn index_of(pipe: &str, pipes: &mut Vec<String>) -> usize {
    pipes.iter().position(|known| known == pipe).unwrap_or_else(|| {
        pipes.push(pipe.into());
        pipes.len() - 1
    })
}

fn activity_of(instruction: &Instruction, pipes: &mut Vec<String>) -> Activity {
    match instruction.name.as_str() {
        _ if instruction.pipe == "CACHEMISS" => Activity::CacheMiss,
        "WAIT_FLAG" => Activity::WaitForPipe(flag_of(instruction).map(|[source, ..]| index_of(source, pipes))),
        "WAIT_FLAG_DEV" | "WAIT_FLAG_DEVI" => Activity::WaitForCore,
        "SET_FLAG" | "SET_CROSS_CORE" | "BAR" => Activity::Signal,
        _ => Activity::Work,
    }
}

/// By pipe, with its work before its waits.
fn lane_of(event: &PipeEvent) -> (usize, bool) {
    (event.pipe, matches!(event.activity, Activity::WaitForPipe(_)))
}

fn nanoseconds(picoseconds: i64) -> Ticks {
    (picoseconds + 500) / 1000
}

/// `events` has one for each instruction, and both are in order of time.
fn add_core(trace: &mut Trace, pipes: &[String], instructions: &[Instruction], events: &[PipeEvent]) {
    let mut lanes: BTreeMap<(usize, bool), Track> = BTreeMap::new();
    for (instruction, event) in instructions.iter().zip(events) {
        let label = match event.activity {
            Activity::WaitForPipe(Some(source)) => format!("WAIT_FLAG for {}", pipes[source]),
            Activity::CacheMiss => "cache miss".into(),
            _ => instruction.name.clone(),
        };
        let name = trace.tracks.names.intern(&label);
        let span = Span::new(name, nanoseconds(event.start), nanoseconds(event.end), instruction.record);
        lanes.entry(lane_of(event)).or_default().spans.push(span);
    }

    // The sets and the waits of one flag take turns, so the nth of each belong together.
    let lane_keys = Vec::from_iter(lanes.keys().copied());
    let mut flags: BTreeMap<[&str; 3], [Vec<FlowPoint>; 2]> = BTreeMap::new();
    for (instruction, event) in instructions.iter().zip(events) {
        let Some(flag) = flag_of(instruction) else { continue };
        let point = FlowPoint {
            group: trace.tracks.groups.len() as u32,
            track: lane_keys.partition_point(|key| *key < lane_of(event)) as u32,
            time: nanoseconds(event.end).saturating_sub(1).max(nanoseconds(event.start)),
            binds_next: false,
        };
        flags.entry(flag).or_default()[usize::from(lane_of(event).1)].push(point);
    }
    for ([source, waiter, id], [sets, waits]) in flags {
        let name = trace.tracks.names.intern(&format!("{source} to {waiter}, flag {id}"));
        trace.flows.extend(sets.into_iter().zip(waits).map(|(from, to)| Flow { name, from, to }));
    }

    let mut group = TrackGroup::new(&instructions[0].core, GroupRole::Process, trace.file.clone());
    for ((pipe, is_waits), mut track) in lanes {
        track.spans.sort();
        track.name = if is_waits { format!("{} waits", pipes[pipe]) } else { pipes[pipe].clone() };
        group.tracks.push(track);
    }
    trace.tracks.groups.push(group);
}

pub(super) fn lay_out(mut instructions: Vec<Instruction>, file: &Path) -> (Trace, PipeTrace) {
    let mut trace =
        Trace { file: file.into(), kind: TraceKind::InCore, provenance: Provenance::Simulated, ..Trace::default() };
    let mut pipes = Vec::from(PIPES.map(String::from));
    let mut cores = Vec::new();
    instructions.sort_by(|a, b| (&a.core, a.start, a.end).cmp(&(&b.core, b.start, b.end)));
    for of_core in instructions.chunk_by(|a, b| a.core == b.core) {
        let mut events = Vec::new();
        for instruction in of_core {
            let pipe = index_of(&instruction.pipe, &mut pipes);
            let activity = activity_of(instruction, &mut pipes);
            events.push(PipeEvent { pipe, activity, start: instruction.start, end: instruction.end });
        }
        add_core(&mut trace, &pipes, of_core, &events);
        cores.push(CoreTrace { name: of_core[0].core.clone(), events });
    }
    (trace, PipeTrace { file: file.into(), function: None, pipes, cores })
}
