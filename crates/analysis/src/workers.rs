//! Time by serving worker and task.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Clock, Provenance, Shape};
use ts_rs::TS;

use crate::statistics::{Distribution, Samples};
use crate::{Hue, Palette, Subject};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct WorkerRow {
    /// The worker's process.
    pub name: String,
    pub task: String,
    /// The trace that it is from.
    pub run: String,
    pub provenance: Provenance,
    #[schemars(skip)]
    pub hue: Hue,
    #[serde(flatten)]
    pub durations: Distribution,
}

/// In order of worker and task. Empty unless the subject is a serving trace.
pub fn worker_rows(subject: &Subject, palette: &Palette) -> Vec<WorkerRow> {
    let Subject::Trace(trace) = subject else { return Vec::new() };
    let mut samples: BTreeMap<(&str, &str), Samples> = BTreeMap::new();
    for (number, group, track) in subject.numbered_tracks() {
        for (index, span) in track.spans.iter().enumerate() {
            if span.shape == Shape::Interval && trace.worker_tasks.binary_search(&span.name).is_ok() {
                let key = (group.name.as_str(), &trace.tracks.names[span.name]);
                samples.entry(key).or_default().add(span.end - span.start, number, index);
            }
        }
    }
    let row = |((name, task), samples): ((&str, &str), Samples)| WorkerRow {
        name: name.to_owned(),
        task: task.to_owned(),
        run: trace.name.clone(),
        provenance: trace.provenance,
        hue: palette.hue(task),
        durations: samples.distribution(&trace.name, Clock::NANOSECONDS),
    };
    samples.into_iter().map(row).collect()
}
