//! The Trace Event format of Chrome and Perfetto, which PyTorch's profiler and many others write.

mod assemble;
mod event;
mod pairing;

use serde_json::Value;
use tilescope_model::{Code, Finding, Provenance, RecordRef, Trace};

use crate::json::{self, Record, Stop, Stream};
use crate::{Result, Source};
use assemble::Assembler;
use event::Events;
pub(crate) use event::RawEvent;

/// What a producer's reader took from single events, ordered by record.
pub(crate) type Notes<Note> = Vec<(RecordRef, Note)>;

/// Reads a trace. `note` sees each complete event, and may keep something from its arguments.
pub(crate) fn read<Note: Send>(
    source: &Source,
    findings: &mut Vec<Finding>,
    note: impl Fn(&RawEvent) -> Option<Note> + Sync,
) -> Result<(Trace, Notes<Note>)> {
    let mut assembler = Assembler::default();
    let mut notes = Vec::new();
    let mut read_events = |stream: &mut Stream| {
        let parse = |(events, notes): &mut (Events, Notes<Note>), record: Record| {
            let event = RawEvent::parse(record)?;
            if event.is_complete() {
                notes.extend(record.handle().zip(note(&event)));
            }
            events.add(&event, record.handle());
            Ok(())
        };
        stream.records(parse, |(events, chunk_notes)| {
            assembler.add(events);
            notes.extend(chunk_notes);
        })
    };
    let (mut has_events, mut provenance) = (false, Provenance::Recorded);
    let ending = json::read_document(source, findings, |stream| {
        if stream.peek()? == b'[' {
            has_events = true;
            // The format lets a bare array go without its `]`, so only half an event is a cut.
            return match read_events(stream) {
                Err(Stop::CutOff) if stream.is_spent() => Err(Stop::Enough),
                outcome => outcome,
            };
        }
        stream.object(|stream, key| match key {
            "traceEvents" => {
                has_events = true;
                read_events(stream)
            }
            "metadata" => stream.value::<Value>().map(|metadata| {
                if metadata["synthetic"] == true {
                    provenance = Provenance::Synthetic;
                }
            }),
            _ => stream.skip(),
        })
    })?;
    if !has_events {
        return Err(source.error(ending.explain("it has no `traceEvents`")));
    }
    let trace = Trace { provenance, ..assembler.finish(source, findings) };
    if trace.tracks.groups.is_empty() {
        findings.push(Finding::new(Code::NoSlices, "The trace has no timed events.").in_file(source.path()));
    }
    Ok((trace, notes))
}
