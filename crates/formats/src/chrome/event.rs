//! One event, from its text to a small row. Arguments stay in the file.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value};
use tilescope_model::{Code, MAX_TICKS, NameId, Names, RecordRef, Ticks};

use super::untimed::{UNTIMED, lacks_start};
use crate::json::{Micros, Raw, Record, RecordError, for_each_field, split_fields};
use crate::tally::{Fault, Tally};

const NO_TIME: Fault = Fault::invalid("event", "left out for want of a usable `ts`");
const NO_DURATION: Fault = Fault::invalid("event", "left out for a `dur` that is negative or not a number");
const NO_VALUE: Fault = Fault::invalid("counter event", "left out for want of a numeric value");
const NO_PHASE: Fault = Fault::invalid("event", "left out for want of a `ph`");
const UNSHOWN: Fault = Fault {
    code: Code::UnknownRecords,
    noun: "event",
    fate: "of a kind that is not shown, such as samples, objects and memory dumps",
};

/// Every field is raw, because producers disagree on types: ids and times come as numbers and as strings.
#[derive(Default, Deserialize)]
#[serde(expecting = "an event object")]
pub(crate) struct RawEvent<'a> {
    #[serde(borrow)]
    ph: Option<Raw<'a>>,
    name: Option<Raw<'a>>,
    cat: Option<Raw<'a>>,
    pid: Option<Raw<'a>>,
    tid: Option<Raw<'a>>,
    ts: Option<Raw<'a>>,
    dur: Option<Raw<'a>>,
    id: Option<Raw<'a>>,
    id2: Option<Raw<'a>>,
    scope: Option<Raw<'a>>,
    s: Option<Raw<'a>>,
    bp: Option<Raw<'a>>,
    bind_id: Option<Raw<'a>>,
    flow_in: Option<Raw<'a>>,
    flow_out: Option<Raw<'a>>,
    args: Option<Raw<'a>>,
}

fn text(value: Option<Raw<'_>>) -> Cow<'_, str> {
    value.map_or(Cow::Borrowed(""), Raw::text)
}

fn is_misread_path(name: &str) -> bool {
    let Some((path, _)) = name.split_once(".py(") else { return false };
    path.contains(['\u{8}', '\u{c}', '\n', '\r', '\t']) && !path.contains(['/', '\\', '"'])
}

impl<'a> RawEvent<'a> {
    pub fn parse(record: Record<'a>) -> Result<RawEvent<'a>, RecordError> {
        let mut event = RawEvent::default();
        let split = split_fields(record.text(), |key, value| {
            match key {
                "ph" => event.ph = value,
                "name" => event.name = value,
                "cat" => event.cat = value,
                "pid" => event.pid = value,
                "tid" => event.tid = value,
                "ts" => event.ts = value,
                "dur" => event.dur = value,
                "id" => event.id = value,
                "id2" => event.id2 = value,
                "scope" => event.scope = value,
                "s" => event.s = value,
                "bp" => event.bp = value,
                "bind_id" => event.bind_id = value,
                "flow_in" => event.flow_in = value,
                "flow_out" => event.flow_out = value,
                "args" => event.args = value,
                _ => {}
            }
            Some(())
        });
        split.map_or_else(|| record.parse(), |()| Ok(event))
    }

    pub fn is_complete(&self) -> bool {
        text(self.ph) == "X"
    }

    pub fn category(&self) -> Cow<'a, str> {
        text(self.cat)
    }

    /// The name. On Windows, Kineto leaves the backslashes in `torch\nn\functional.py(9): relu` unescaped, and there they
    /// happen to be valid escapes.
    fn name(&self) -> Cow<'a, str> {
        match (text(self.name), self.name) {
            (Cow::Owned(name), Some(Raw(written))) if is_misread_path(&name) => written.trim_matches('"').into(),
            (name, _) => name,
        }
    }

    pub fn args<T: Deserialize<'a>>(&self) -> Option<T> {
        serde_json::from_str(self.args?.0).ok()
    }

    /// For the few arguments of very many events.
    pub(super) fn for_each_argument(&self, visit: impl FnMut(&str, Raw)) {
        if let Some(args) = self.args {
            for_each_field(args, visit);
        }
    }

    fn asynchronous(&self, step: Step, keys: &mut Names) -> Kind {
        let (key, is_global) = self.link_key("async");
        Kind::Async { step, key: keys.intern(&key), is_global }
    }

    fn flow(&self, step: Step, keys: &mut Names) -> Kind {
        let binds_next = step == Step::End && text(self.bp) != "e";
        Kind::Flow { step, key: keys.intern(&self.link_key("flow").0), binds_next }
    }

    /// What ties the events of one flow or asynchronous operation together, and whether the id says that it is global.
    fn link_key(&self, family: &str) -> (String, bool) {
        let id2: Id2 = self.id2.and_then(|id2| serde_json::from_str(id2.0).ok()).unwrap_or_default();
        let id = text(id2.local.or(id2.global).or(self.id));
        let process = text(self.pid.filter(|_| id2.local.is_some()));
        let key = format!("{family}\0{}\0{}\0{process}\0{id}", self.category(), text(self.scope));
        (key, id2.global.is_some())
    }
}

#[derive(Default, Deserialize)]
struct Id2<'a> {
    #[serde(borrow)]
    local: Option<Raw<'a>>,
    global: Option<Raw<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Begin,
    Middle,
    End,
}

#[derive(Debug)]
pub(super) enum Kind {
    Complete { end: Ticks },
    Recording { end: Ticks },
    Begin { id: Option<NameId> },
    End { id: Option<NameId> },
    Instant { is_on_thread: bool },
    Async { step: Step, key: NameId, is_global: bool },
    Flow { step: Step, key: NameId, binds_next: bool },
    Counter(f64),
    ProcessName,
    ProcessLabel,
    ThreadName,
    ProcessOrder(i64),
    ThreadOrder(i64),
}

#[derive(Debug)]
pub(super) struct Event {
    pub kind: Kind,
    pub name: NameId,
    pub category: NameId,
    pub pid: NameId,
    pub tid: NameId,
    pub time: Ticks,
    pub record: Option<RecordRef>,
}

/// Neighbouring events, with strings interned among themselves.
#[derive(Default)]
pub(super) struct Events {
    pub rows: Vec<Event>,
    pub names: Names,
    /// Categories, process and thread ids, and link keys.
    pub keys: Names,
    pub tally: Tally,
}

impl Events {
    pub fn add(&mut self, raw: &RawEvent, record: Option<RecordRef>) {
        if let Err(fault) = self.try_add(raw, record) {
            self.tally.add(fault, record);
        }
    }

    fn try_add(&mut self, raw: &RawEvent, record: Option<RecordRef>) -> Result<(), Fault> {
        let phase = text(raw.ph);
        let time = match &*phase {
            "M" => 0,
            // Writers that cannot take back a comma close the array with `{}`.
            "" if raw.ts.or(raw.name).is_none() => return Ok(()),
            "" => return Err(NO_PHASE),
            _ => raw.ts.and_then(|ts| Micros::parse(ts.0)).ok_or(NO_TIME)?.0,
        };
        let Events { rows, names, keys, .. } = self;
        let (pid, tid) = (keys.intern(&text(raw.pid)), keys.intern(&text(raw.tid)));
        let category = match raw.cat {
            // PyTorch's older profiler has no categories, and names each kernel after its operator.
            None if text(raw.pid) == "CUDA functions" => keys.intern("kernel"),
            _ => keys.intern(&raw.category()),
        };
        let mut push =
            |kind, name: &str| rows.push(Event { kind, name: names.intern(name), category, pid, tid, time, record });
        let name = raw.name();
        let kind = match &*phase {
            "X" => match raw.dur.map(|dur| Micros::parse(dur.0)) {
                Some(Some(Micros(duration))) if lacks_start(time, duration) => return Err(UNTIMED),
                Some(Some(Micros(duration @ 0..))) => Kind::Complete { end: (time + duration).min(MAX_TICKS) },
                // Chrome writes an event that was still running like this.
                None | Some(Some(Micros(-1000))) => Kind::Complete { end: Ticks::MAX },
                _ => return Err(NO_DURATION),
            },
            "B" => Kind::Begin { id: raw.id.map(|id| keys.intern(&id.text())) },
            "E" => Kind::End { id: raw.id.map(|id| keys.intern(&id.text())) },
            "i" | "I" | "R" => Kind::Instant { is_on_thread: !matches!(&*text(raw.s), "g" | "p") },
            "b" | "S" => raw.asynchronous(Step::Begin, keys),
            "n" | "T" | "p" => raw.asynchronous(Step::Middle, keys),
            "e" | "F" => raw.asynchronous(Step::End, keys),
            "s" => raw.flow(Step::Begin, keys),
            "t" => raw.flow(Step::Middle, keys),
            "f" => raw.flow(Step::End, keys),
            "C" => return add_counters(raw, &name, push),
            "M" => {
                add_metadata(raw, &name, push);
                return Ok(());
            }
            _ => return Err(UNSHOWN),
        };
        let kind = match kind {
            // PyTorch's profiler wraps its whole recording in one span.
            Kind::Complete { end } if end < Ticks::MAX && text(raw.pid) == "Spans" && raw.category() == "Trace" => {
                Kind::Recording { end }
            }
            kind => kind,
        };
        push(kind, &name);
        if let Some(id) = raw.bind_id.filter(|_| matches!(&*phase, "X" | "B")) {
            let step = match [raw.flow_in, raw.flow_out].map(|flag| text(flag) == "true") {
                [false, true] => Step::Begin,
                [true, true] => Step::Middle,
                [true, false] => Step::End,
                [false, false] => return Ok(()),
            };
            push(Kind::Flow { step, key: keys.intern(&format!("bound\0{}", id.text())), binds_next: false }, "flow");
        }
        Ok(())
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}

fn add_counters(raw: &RawEvent, name: &str, mut push: impl FnMut(Kind, &str)) -> Result<(), Fault> {
    let series: Map<String, Value> = raw.args().unwrap_or_default();
    let id = raw.id.map_or(String::new(), |id| format!(" {}", id.text()));
    let values = series.iter().filter_map(|(series, value)| Some((series, number(value)?)));
    let added = values.map(|(series, value)| push(Kind::Counter(value), &format!("{name}{id} {series}"))).count();
    if added == 0 { Err(NO_VALUE) } else { Ok(()) }
}

fn add_metadata(raw: &RawEvent, name: &str, mut push: impl FnMut(Kind, &str)) {
    let args: Value = raw.args().unwrap_or_default();
    let order = number(&args["sort_index"]).unwrap_or(0.0) as i64;
    let (kind, value) = match name {
        "process_name" => (Kind::ProcessName, &args["name"]),
        "process_labels" => (Kind::ProcessLabel, &args["labels"]),
        "thread_name" => (Kind::ThreadName, &args["name"]),
        "process_sort_index" => (Kind::ProcessOrder(order), &Value::Null),
        "thread_sort_index" => (Kind::ThreadOrder(order), &Value::Null),
        _ => return,
    };
    push(kind, &value.as_number().map_or(value.as_str().unwrap_or_default().to_owned(), ToString::to_string));
}
