//! `[STRACE]` lines: the stages of each call on the host, and those on the device with a clock of their own.

use super::spans_in;
use std::collections::BTreeMap;
use std::path::Path;

use tilescope_model::device::Invocation;
use tilescope_model::{Clock, GroupRole, MAX_TICKS, Span, Ticks, Trace, TraceKind, Track, TrackGroup};

use super::{field, number};

/// The span of a whole call has had these names.
const ROOTS: [&str; 3] = ["chip.run", "simpler_run", "run_prepared"];

pub(super) struct LoggedSpan {
    pid: i64,
    tid: i64,
    invocation: i64,
    program: String,
    name: String,
    start: Ticks,
    end: Ticks,
    is_on_device: bool,
}

pub(super) fn parse(fields: &str) -> Option<LoggedSpan> {
    let time = |key| number(fields, key).filter(|time| (0..=MAX_TICKS / 4).contains(time));
    let start = time("ts")?;
    Some(LoggedSpan {
        pid: number(fields, "pid")?,
        tid: number(fields, "tid")?,
        invocation: number(fields, "inv")?,
        program: field(fields, "hid").unwrap_or_default().into(),
        name: field(fields, "name")?.into(),
        start,
        end: start + time("dur")?,
        is_on_device: field(fields, "clk") == Some("dev"),
    })
}

/// The name of a span below its call's, such as `bind.args`. It is empty for the call itself.
pub(in crate::producers::pypto_runtime) fn stage_of(name: &str) -> Option<&str> {
    let rest = ROOTS.iter().find_map(|root| name.strip_prefix(root))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

impl LoggedSpan {
    fn stage(&self) -> Option<&str> {
        stage_of(&self.name)
    }

    /// The orchestrator and the schedulers run side by side, so each has a lane.
    fn lane(&self) -> String {
        match self.name.rsplit('.').next() {
            _ if !self.is_on_device => format!("thread {}", self.tid),
            Some("orch") => "orchestrator".into(),
            Some("sched") => "schedulers".into(),
            _ => "call".into(),
        }
    }
}

#[derive(Default)]
pub(super) struct Spans {
    /// By process and call. Those of call 0 belong to none.
    calls: BTreeMap<(i64, i64), Vec<LoggedSpan>>,
    pub damaged_lines: Vec<u64>,
}

fn find<'a>(spans: &'a [LoggedSpan], stage: &str) -> Option<&'a LoggedSpan> {
    spans.iter().find(|span| span.stage() == Some(stage))
}

fn invocation_of(spans: &[LoggedSpan]) -> Invocation {
    let micros = |span: Option<&LoggedSpan>| span.map(|span| Clock::NANOSECONDS.micros(span.end - span.start));
    let orchestrator = find(spans, "runner_run.device_wall.orch");
    let schedulers = find(spans, "runner_run.device_wall.sched");
    let first_start = orchestrator.into_iter().chain(schedulers).map(|span| span.start).min();
    let last_end = orchestrator.into_iter().chain(schedulers).map(|span| span.end).max();
    // The call's own span is printed last, so without it one of the two may be missing.
    let whole = find(spans, "");
    let effective = first_start.zip(last_end).filter(|_| whole.is_some() || orchestrator.and(schedulers).is_some());
    Invocation {
        pid: spans[0].pid,
        number: spans[0].invocation,
        program: whole.unwrap_or(&spans[0]).program.clone(),
        host_us: micros(whole),
        device_us: micros(find(spans, "runner_run.device_wall")),
        effective_us: effective.map(|(start, end)| Clock::NANOSECONDS.micros(end - start)),
        bind_us: micros(find(spans, "bind")),
        orch_us: micros(orchestrator),
        sched_us: micros(schedulers),
    }
}

impl Spans {
    pub fn read(&mut self, line: &str, number: u64) {
        for fields in spans_in(line) {
            match parse(fields) {
                Some(span) => self.calls.entry((span.pid, span.invocation)).or_default().push(span),
                None => self.damaged_lines.push(number),
            }
        }
    }

    pub fn invocations(&self) -> Vec<Invocation> {
        let calls = self.calls.iter().filter(|((_, number), _)| *number != 0).map(|(_, spans)| spans);
        let whole_calls = calls.filter(|spans| spans.iter().any(|span| span.stage().is_some()));
        whole_calls.map(|spans| invocation_of(spans)).collect()
    }

    /// The device's clock starts from 0 in each call. Its spans are drawn from where the host handed the call over.
    pub fn trace(&self, file: &Path) -> Option<Trace> {
        let mut trace = Trace { file: file.into(), kind: TraceKind::RuntimeLog, ..Trace::default() };
        // By process, the host before the device, and then by lane.
        let mut lanes: BTreeMap<(i64, bool), BTreeMap<String, Track>> = BTreeMap::new();
        for spans in self.calls.values() {
            let handover = find(spans, "runner_run").map(|span| span.start);
            for span in spans {
                let Some(shift) = (if span.is_on_device { handover } else { Some(0) }) else { continue };
                let stage = span.stage().filter(|stage| !stage.is_empty()).unwrap_or(&span.name);
                let name = trace.tracks.names.intern(stage.strip_prefix("runner_run.").unwrap_or(stage));
                let lane = lanes.entry((span.pid, span.is_on_device)).or_default().entry(span.lane()).or_default();
                lane.spans.push(Span::new(name, span.start + shift, span.end + shift, None));
            }
        }
        for ((pid, is_on_device), tracks) in lanes {
            let name = if is_on_device { "Device" } else { "Host" };
            let mut group = TrackGroup::new(name, GroupRole::Process, file.into());
            group.detail = Some(format!("pid {pid}"));
            for (name, mut track) in tracks {
                track.spans.sort();
                group.tracks.push(Track { name, nests: true, ..track });
            }
            trace.tracks.groups.push(group);
        }
        (!trace.tracks.groups.is_empty()).then_some(trace)
    }
}
