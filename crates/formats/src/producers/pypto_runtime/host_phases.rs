//! `host_phase_records.jsonl`: how the host prepared each invocation, one on a line.

use std::collections::BTreeMap;

use serde::Deserialize;
use tilescope_model::{Code, Finding, GroupRole, RecordRef, Run, Span, Spans, Ticks, Track, TrackGroup};

use crate::json::{self, Int, Record, Stop, Time};
use crate::tally::{Fault, Tally};
use crate::{Result, Source};

const DROPPED: Fault =
    Fault { code: Code::DroppedRecords, noun: "host phase", fate: "dropped by the runtime while it was profiling" };
const UNTIMED: Fault = Fault::invalid("host phase", "left out for want of a start before its end");

#[derive(Deserialize)]
struct RawPhase {
    phase: String,
    start_ns: Time,
    end_ns: Time,
    #[serde(default)]
    tid: Int,
}

struct Phase {
    name: String,
    thread: i128,
    start: Ticks,
    end: Ticks,
    record: Option<RecordRef>,
}

pub struct HostPhases {
    source: Source,
    invocations: Vec<Vec<Phase>>,
}

pub fn read_host_phases(source: &Source, findings: &mut Vec<Finding>) -> Result<HostPhases> {
    let mut invocations: Vec<Vec<Phase>> = Vec::new();
    let mut tally = Tally::default();
    json::read_document(source, findings, |stream| {
        while !matches!(stream.peek(), Err(Stop::CutOff)) {
            let mut phases = Vec::new();
            let outcome = stream.object(|stream, key| match key {
                "dropped" => stream.value::<Int>().map(|count| tally.add_many(DROPPED, count.to().unwrap_or(0), None)),
                "records" => stream.rows(
                    |record: Record| Ok((record.parse::<RawPhase>()?, record.handle())),
                    |(raw, record)| match raw.start_ns.0.zip(raw.end_ns.0).filter(|(start, end)| start <= end) {
                        Some((start, end)) => {
                            phases.push(Phase { name: raw.phase, thread: raw.tid.0, start, end, record })
                        }
                        None => tally.add(UNTIMED, record),
                    },
                ),
                _ => stream.skip(),
            });
            invocations.push(phases);
            outcome?;
        }
        Err(if stream.is_spent() { Stop::Enough } else { Stop::CutOff })
    })?;
    tally.report(source, findings);
    Ok(HostPhases { source: source.clone(), invocations })
}

impl HostPhases {
    /// Adds the phases of the invocations during which the run's own host records were taken.
    pub fn add_to(&self, run: &mut Run) {
        let own = run.tracks.groups.iter().filter(|group| group.on_host_clock).find_map(TrackGroup::extent);
        let is_own = |phases: &&Vec<Phase>| match own {
            Some((start, end)) => phases.iter().any(|it| it.start <= end) && phases.iter().any(|it| it.end >= start),
            None => self.invocations.len() == 1,
        };
        let mut threads: BTreeMap<i128, Spans> = BTreeMap::new();
        for phase in self.invocations.iter().filter(is_own).flatten() {
            let span = Span::new(run.tracks.names.intern(&phase.name), phase.start, phase.end, phase.record);
            threads.entry(phase.thread).or_default().push(span);
        }
        let mut group = TrackGroup::new("Host Phases", GroupRole::Support, self.source.path().into());
        group.on_host_clock = true;
        for (thread, mut spans) in threads {
            spans.sort();
            group.tracks.push(Track { name: format!("Thread {thread}"), id: None, nests: true, spans });
        }
        if !group.tracks.is_empty() {
            run.tracks.groups.insert(0, group);
        }
    }
}
