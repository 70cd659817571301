//! From the events of either version of the trace to instructions, each on its core and pipe.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;
use tilescope_model::{Finding, RecordRef};

use crate::json::{self, Record};
use crate::tally::{Fault, Tally};
use crate::{Result, Source};

const UNTIMED: Fault = Fault::invalid("instruction", "left out for want of a usable start or end");
/// Far more than any simulation takes. It keeps sums of picoseconds from overflowing.
const MAX_MICROS: f64 = 1e9;

#[derive(Default, Deserialize)]
struct Arguments {
    /// Of a flag: `PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0,`.
    detail: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an event object")]
struct Event {
    #[serde(default)]
    ph: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    pid: Value,
    #[serde(default)]
    tid: Value,
    #[serde(default)]
    id: Value,
    ts: Option<f64>,
    dur: Option<f64>,
    #[serde(default)]
    args: Arguments,
}

pub(super) struct Instruction {
    pub core: String,
    pub pipe: String,
    pub name: String,
    /// Only that of a flag is kept.
    pub detail: String,
    /// In picoseconds.
    pub start: i64,
    pub end: i64,
    pub record: Option<RecordRef>,
}

/// An id is a number in some events, and the same number as a text in others.
fn text_of(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

fn picoseconds(micros: Option<f64>) -> Option<i64> {
    micros.filter(|micros| (0.0..MAX_MICROS).contains(micros)).map(|micros| (micros * 1e6).round() as i64)
}

#[derive(Default)]
struct Reader {
    instructions: Vec<Instruction>,
    /// The flags that have begun, by their process, thread, name and id.
    open_flags: FxHashMap<[String; 4], Instruction>,
    /// In the trace of one core, a process is a pipe.
    process_names: FxHashMap<String, String>,
    tally: Tally,
}

impl Reader {
    fn add(&mut self, event: Event, record: Option<RecordRef>) {
        let (process, thread) = (text_of(&event.pid), text_of(&event.tid));
        if event.ph == "M" && event.name == "process_name" {
            self.process_names.extend(event.args.name.map(|name| (process, name)));
            return;
        }
        if !matches!(event.ph.as_str(), "X" | "B" | "E") {
            return;
        }
        let Some(time) = picoseconds(event.ts) else { return self.tally.add(UNTIMED, record) };
        let key = [process.clone(), thread.clone(), event.name.clone(), text_of(&event.id)];
        let detail = event.args.detail.filter(|_| event.name.ends_with("_FLAG")).unwrap_or_default();
        let begun =
            Instruction { core: process, pipe: thread, name: event.name, detail, start: time, end: time, record };
        let ended = match event.ph.as_str() {
            "B" => match self.open_flags.insert(key, begun) {
                Some(_) => None,
                None => return,
            },
            "E" => self.open_flags.remove(&key).map(|flag| Instruction { end: time, ..flag }),
            _ => picoseconds(event.dur).map(|length| Instruction { end: time + length, ..begun }),
        };
        match ended.filter(|instruction| instruction.start <= instruction.end) {
            Some(instruction) => self.instructions.push(instruction),
            None => self.tally.add(UNTIMED, record),
        }
    }
}

/// `only_core` is the name for the core of a trace that has one.
pub(super) fn read(source: &Source, only_core: &str, findings: &mut Vec<Finding>) -> Result<Vec<Instruction>> {
    let mut reader = Reader::default();
    let parse = |record: Record| record.parse::<Event>().map(|event| (event, record.handle()));
    json::read_document(source, findings, |stream| {
        stream.object(|stream, key| match key {
            "traceEvents" => stream.rows(parse, |(event, record)| reader.add(event, record)),
            _ => stream.skip(),
        })
    })?;
    let first_open = reader.open_flags.values().filter_map(|flag| flag.record).min();
    reader.tally.add_many(UNTIMED, reader.open_flags.len(), first_open);
    reader.tally.report(source, findings);

    for instruction in reader.instructions.iter_mut().filter(|instruction| instruction.core.parse::<u32>().is_ok()) {
        let process = std::mem::replace(&mut instruction.core, only_core.into());
        instruction.pipe = reader.process_names.get(&process).cloned().unwrap_or(format!("pipe {process}"));
    }
    Ok(reader.instructions)
}
