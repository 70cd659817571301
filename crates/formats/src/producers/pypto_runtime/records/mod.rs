//! The swimlane records file. It has no schema version, so each key is read for what it is and the shapes mix freely:
//!
//! - *joined*: `tasks`, objects in µs;
//! - *arrays*: `aicore_tasks` and `aicpu_tasks`, rows of ticks, with a list of phases for each thread;
//! - *streams*: `scheduler_tasks` and `scheduler_records`, later with an epoch on every record.

mod metadata;
mod phases;
mod slices;

use std::collections::BTreeSet;

use tilescope_model::{Clock, Code, Finding, Provenance, Run};

use crate::json::{self, Ending, Int, Stop, Stream};
use crate::tally::Tally;
use crate::{Result, Source};
use metadata::Metadata;
use phases::{LaneKind, Phases};
use slices::SliceRows;

type Epoch = Option<u64>;

#[derive(Default)]
struct Document {
    level: Option<u8>,
    metadata: Metadata,
    rows: SliceRows,
    phases: Phases,
    has_slice_list: bool,
    is_joined: bool,
    has_streams: bool,
}

/// Reads one run for each epoch in the file.
pub fn read_records(source: &Source, findings: &mut Vec<Finding>) -> Result<Vec<Run>> {
    let mut document = Document::default();
    let ending =
        json::read_document(source, findings, |stream| stream.object(|stream, key| document.read(stream, key)))?;
    let format = document.format();
    let Document { level, metadata, mut rows, mut phases, has_slice_list, is_joined, .. } = document;
    if !has_slice_list {
        return Err(source.error(ending.explain("it has neither `aicore_tasks` nor `tasks`")));
    }
    let clock = if is_joined { Some(Clock::NANOSECONDS) } else { metadata.clock() };
    let no_clock = || source.error(ending.explain("without `metadata.clock_freq_hz` its ticks have no length"));
    let mut blank = Run::new(source.path().to_owned(), format, clock.ok_or_else(no_clock)?);
    blank.level = level;
    metadata.describe(&mut blank);
    if phases.are_simulated && blank.provenance == Provenance::Recorded {
        blank.provenance = Provenance::Simulated;
    }

    let mut tally = Tally::default();
    let expects_handoffs = ending == Ending::Complete && level.map_or(rows.has_handoffs(), |level| level >= 2);
    rows.join(expects_handoffs, ending, &mut blank, &mut tally);
    metadata.count_dropped(&mut tally);
    tally.absorb(std::mem::take(&mut phases.tally));
    blank.incomplete = ending == Ending::CutOff || tally.has(Code::DroppedRecords) || tally.has(Code::InvalidRecords);
    tally.report(source, findings);

    let mut epochs: BTreeSet<Epoch> = rows.epochs().chain(phases.epochs()).flatten().map(Some).collect();
    if epochs.is_empty() || rows.epochs().any(|epoch| epoch.is_none()) {
        epochs.insert(None);
    }
    let mut slices = rows.by_epoch();
    let runs = epochs.into_iter().map(|epoch| {
        let mut run = Run { epoch, slices: slices.remove(&epoch).unwrap_or_default(), ..blank.clone() };
        phases.move_into(&mut run);
        run.host_link = metadata.host_link(&run);
        run
    });
    Ok(runs.collect())
}

impl Document {
    fn read(&mut self, stream: &mut Stream, key: &str) -> Result<(), Stop> {
        self.has_slice_list |= matches!(key, "tasks" | "aicore_tasks");
        self.is_joined |= key == "tasks";
        self.has_streams |= matches!(key, "scheduler_tasks" | "scheduler_records");
        match key {
            // Despite its name, `version` is the collection level too.
            "chip_swimlane_level" | "l2_swimlane_level" | "l2_perf_level" | "version" => {
                let level = stream.value::<serde_json::Value>()?;
                let level = serde_json::from_value::<Int>(level).ok().and_then(Int::to);
                self.level = if key == "version" { self.level.or(level) } else { level };
                Ok(())
            }
            "metadata" => stream.value::<Option<Metadata>>().map(|metadata| self.metadata.replace(metadata)),
            "core_to_thread" => stream.value().map(|threads| self.metadata.core_to_thread = threads),
            "tasks" => self.rows.read_joined(stream),
            "aicore_tasks" => self.rows.read_slices(stream),
            "aicpu_tasks" => self.rows.read_handoffs(stream),
            "scheduler_tasks" => stream.object(|stream, key| match key {
                "records" => self.rows.read_handoffs(stream),
                _ => stream.skip(),
            }),
            "scheduler_records" => stream.object(|stream, key| match key {
                "streams" => stream.array(|stream| self.phases.read_stream(stream)),
                _ => stream.skip(),
            }),
            "aicpu_scheduler_phases" => self.phases.read_lists(stream, LaneKind::AicpuScheduler),
            "aicpu_orchestrator_phases" => self.phases.read_lists(stream, LaneKind::AicpuOrchestrator),
            "host_orchestrator_phases" => self.phases.read_lists(stream, LaneKind::HostOrchestrator),
            "host_device_uploads" => self.phases.read_lists(stream, LaneKind::Uploads),
            "aicpu_lifecycle_records" => self.phases.read_lifecycles(stream),
            _ => stream.skip(),
        }
    }

    fn format(&self) -> &'static str {
        match (self.is_joined, self.has_streams, self.rows.columns) {
            (true, ..) => "joined records",
            (_, true, 7..) => "streams, 7 columns",
            (_, true, _) => "streams",
            (_, _, 5) => "arrays, 5 columns",
            _ => "arrays",
        }
    }
}
