//! The Trace Event format of Chrome and Perfetto, which PyTorch's profiler and many others write.

mod assemble;
mod event;
mod flows;
mod functions;
mod gpu;
mod operations;
mod pairing;
mod untimed;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use tilescope_model::gpu::GpuModel;
use tilescope_model::{Code, Finding, Provenance, RecordRef, Trace};

use crate::json::{self, Int, Quoting, Record, Stop, Stream};
use crate::tally::Tally;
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
    json::with_any_quoting(|quoting| read_as(source, quoting, findings, &note))
}

fn read_as<Note: Send>(
    source: &Source,
    quoting: Quoting,
    findings: &mut Vec<Finding>,
    note: &(dyn Fn(&RawEvent) -> Option<Note> + Sync),
) -> Result<(Trace, Notes<Note>)> {
    let mut reader = Reader {
        assembler: Assembler::default(),
        note,
        notes: Vec::new(),
        gpu_arguments: gpu::Arguments::default(),
        gpu_models: BTreeMap::new(),
        has_events: false,
        facts: Trace::default(),
    };
    let ending = json::read_document(source, findings, |stream| {
        stream.quoting = quoting;
        if stream.peek()? == b'[' { reader.read_bare_array(stream) } else { reader.read_objects(stream) }
    })?;
    if !reader.has_events {
        return Err(source.error(ending.explain("it has no `traceEvents`")));
    }
    let Trace { provenance, rank, is_unclosed, .. } = reader.facts;
    let mut trace = Trace { provenance, rank, is_unclosed, ..reader.assembler.finish(source, findings) };
    if trace.tracks.groups.is_empty() {
        findings.push(Finding::new(Code::NoSlices, "The trace has no timed events.").in_file(source.path()));
    }
    let mut tally = Tally::default();
    trace.gpu = gpu::link(&trace, &reader.gpu_arguments, &reader.gpu_models, &mut tally).map(Arc::new);
    tally.report(source, findings);
    Ok((trace, reader.notes))
}

struct Reader<'a, Note> {
    assembler: Assembler,
    note: &'a (dyn Fn(&RawEvent) -> Option<Note> + Sync),
    notes: Notes<Note>,
    gpu_arguments: gpu::Arguments,
    gpu_models: BTreeMap<u32, GpuModel>,
    has_events: bool,
    /// What the file says outside its events.
    facts: Trace,
}

impl<Note: Send> Reader<'_, Note> {
    fn read_bare_array(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        match self.read_events(stream) {
            // The format lets a bare array go without its `]`, so only half an event is a cut.
            Err(Stop::CutOff) if stream.is_spent() => {
                self.facts.is_unclosed = true;
                Err(Stop::Enough)
            }
            outcome => outcome,
        }
    }

    /// Proton writes one document for each stream. Documents that share a thread are separate recordings.
    fn read_objects(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        stream.object(|stream, key| self.read_field(stream, key))?;
        while stream.is_before_object()? {
            let refusal = stream.second_document();
            self.assembler.begin_document();
            let mut has_events = false;
            stream.object(|stream, key| {
                has_events |= key == "traceEvents";
                self.read_field(stream, key)
            })?;
            if !has_events || self.assembler.has_thread_in_two_documents() {
                return Err(refusal);
            }
        }
        Ok(())
    }

    fn read_field(&mut self, stream: &mut Stream, key: &str) -> Result<(), Stop> {
        match key {
            "traceEvents" => self.read_events(stream),
            "metadata" => {
                if stream.value::<Value>()?["synthetic"] == true {
                    self.facts.provenance = Provenance::Synthetic;
                }
                Ok(())
            }
            "deviceProperties" => {
                for device in stream.value::<Value>()?.as_array().into_iter().flatten() {
                    let number = |key: &str| serde_json::from_value::<Int>(device[key].clone()).ok()?.to::<u32>();
                    let model = GpuModel {
                        name: device["name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
                        capability: number("computeMajor").zip(number("computeMinor")).map(Into::into),
                        warp_size: number("warpSize"),
                    };
                    self.gpu_models.extend(number("id").zip(Some(model)));
                }
                Ok(())
            }
            "distributedInfo" if stream.peek()? == b'{' => stream.object(|stream, key| {
                if key != "rank" {
                    return stream.skip();
                }
                self.facts.rank = serde_json::from_value::<Int>(stream.value()?).ok().and_then(Int::to);
                Ok(())
            }),
            _ => stream.skip(),
        }
    }

    fn read_events(&mut self, stream: &mut Stream) -> Result<(), Stop> {
        self.has_events = true;
        let note = self.note;
        let parse = |(events, notes, gpu_arguments): &mut (Events, Notes<Note>, gpu::Arguments), record: Record| {
            let event = RawEvent::parse(record)?;
            if let Some(handle) = record.handle().filter(|_| event.is_complete()) {
                notes.extend(note(&event).map(|note| (handle, note)));
                gpu_arguments.add(&event, handle);
            }
            events.add(&event, record.handle());
            Ok(())
        };
        stream.records(parse, |(events, notes, gpu_arguments)| {
            self.assembler.add(events);
            self.notes.extend(notes);
            self.gpu_arguments.append(gpu_arguments);
        })
    }
}

pub(crate) fn is_trace(outline: &crate::producer::Outline) -> bool {
    outline.has_any(&["traceEvents"]) || (outline.has_any(&[".ph"]) && outline.has_any(&[".pid", ".ts", ".name"]))
}
