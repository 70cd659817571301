use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_model::gpu::GpuActivity;
use tilescope_model::{Clock, Provenance, Run, Trace, TraceKind, Track, TrackGroup, Tracks};
use ts_rs::TS;

/// Anything that has a timeline.
#[derive(Clone, Debug)]
pub enum Subject {
    Run(Arc<Run>),
    Trace(Arc<Trace>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum SubjectKind {
    Run,
    Trace,
    Serving,
    Cycles,
    /// The spans in the runtime's log.
    Log,
    /// The pipes within a core.
    Pipes,
}

/// One slice, on whichever timeline it is shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SliceRef {
    pub run: String,
    /// [`SliceRef::WORKER_VIEW`], [`SliceRef::SCHEDULER_VIEW`], or a number from [`Subject::numbered_tracks`].
    pub track: u32,
    pub index: u32,
}

impl SliceRef {
    pub const WORKER_VIEW: u32 = 0;
    pub const SCHEDULER_VIEW: u32 = 1;
    const FIRST_TRACK: u32 = 2;
}

impl Subject {
    pub fn name(&self) -> &str {
        match self {
            Subject::Run(run) => &run.name,
            Subject::Trace(trace) => &trace.name,
        }
    }

    pub fn kind(&self) -> SubjectKind {
        match self {
            Subject::Run(_) => SubjectKind::Run,
            Subject::Trace(trace) if trace.kind == TraceKind::RuntimeLog => SubjectKind::Log,
            Subject::Trace(trace) if trace.kind == TraceKind::InCore => SubjectKind::Pipes,
            Subject::Trace(trace) if trace.cycles.is_some() => SubjectKind::Cycles,
            Subject::Trace(trace) if trace.worker_tasks.is_empty() => SubjectKind::Trace,
            Subject::Trace(_) => SubjectKind::Serving,
        }
    }

    pub fn provenance(&self) -> Provenance {
        match self {
            Subject::Run(run) => run.provenance,
            Subject::Trace(trace) => trace.provenance,
        }
    }

    pub fn run(&self) -> Option<&Arc<Run>> {
        match self {
            Subject::Run(run) => Some(run),
            Subject::Trace(_) => None,
        }
    }

    pub fn gpu(&self) -> Option<&GpuActivity> {
        match self {
            Subject::Run(_) => None,
            Subject::Trace(trace) => trace.gpu.as_deref(),
        }
    }

    pub fn clock(&self) -> Clock {
        self.run().map_or(Clock::NANOSECONDS, |run| run.clock)
    }

    pub fn tracks(&self) -> &Tracks {
        match self {
            Subject::Run(run) => &run.tracks,
            Subject::Trace(trace) => &trace.tracks,
        }
    }

    /// Each group, with the number that a [`SliceRef`] gives its first track.
    pub(crate) fn numbered_groups(&self) -> impl Iterator<Item = (u32, &TrackGroup)> {
        self.tracks().groups.iter().scan(SliceRef::FIRST_TRACK, |next, group| {
            Some((std::mem::replace(next, *next + group.tracks.len() as u32), group))
        })
    }

    pub(crate) fn numbered_tracks(&self) -> impl Iterator<Item = (u32, &TrackGroup, &Track)> {
        let groups = self.numbered_groups();
        groups
            .flat_map(|(first, group)| (first..).zip(&group.tracks).map(move |(number, track)| (number, group, track)))
    }
}
