//! `events.jsonl`: what the DevKit's collector writes as it goes, one object a line.

use crate::Limits;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tilescope_model::{Build, Code, Compilation, Finding, LogEntry, Status};

use super::record::{finish, read_field, read_kernel_field};
use super::schema::{ErrorRecord, StageRecord, set_environment};
use crate::json::{self, Stop, Stream};
use crate::tally::{Fault, Tally};
use crate::{Error, Result, Source};

const UNKNOWN: Fault = Fault { code: Code::UnknownRecords, noun: "event", fate: "of an unknown type left out" };
const ORPHANED: Fault = Fault::invalid("event", "left out for naming a kernel that never began");
const NOISE: Fault = Fault { code: Code::TextAroundData, noun: "line", fate: "of other text ignored" };

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(borrow, alias = "kernel", alias = "patch")]
    record: Option<&'a RawValue>,
    kernel_id: Option<String>,
    stage: Option<StageRecord>,
    environment: Option<Value>,
    log: Option<LogEntry>,
    status: Option<Status>,
    duration_ms: Option<f64>,
    error: Option<ErrorRecord>,
}

#[derive(Default)]
struct Folding {
    build: Build,
    kernels: HashMap<String, usize>,
    /// By kernel and id. A stage comes again when it has ended.
    stages: HashMap<(usize, String), usize>,
    tally: Tally,
}

pub(in crate::producers) fn read_events(source: &Source, findings: &mut Vec<Finding>) -> Result<Build> {
    let mut folding = Folding::default();
    folding.build.status = Status::Running;
    let (mut number, mut first_fault) = (0, None);
    let was_cut_off = source.for_each_line(|line| {
        number += 1;
        let record = match json::record_in(line) {
            Ok(Some(record)) => record,
            Ok(None) => return,
            Err(_) => return folding.tally.add_many(NOISE, 1, None),
        };
        let fault = match serde_json::from_str(record) {
            Ok(event) => {
                folding.apply(event, source.limits()).err().map(|stop| (false, 1, stop.into_error(source).cause))
            }
            Err(error) => {
                let cause = json::cause_of(&error);
                Some((error.is_eof(), (line.find(record).unwrap_or(0) + error.column()) as u64, cause))
            }
        };
        if first_fault.is_none() {
            first_fault = fault.map(|(is_short, column, cause)| (is_short, (number, column), cause));
        }
    })?;
    let is_cut_off = match first_fault {
        Some((true, (line, _), _)) if line == number => true,
        Some((_, place, cause)) => return Err(Error { place: Some(place), ..source.error(cause) }),
        None => was_cut_off,
    };
    findings.extend(is_cut_off.then(|| json::cut_off(source)));
    let Folding { mut build, tally, .. } = folding;
    tally.report(source, findings);
    finish(&mut build);
    Ok(build)
}

impl Folding {
    fn apply(&mut self, event: Event, limits: Limits) -> Result<(), Stop> {
        let mut fields = Stream::over(event.record.map_or("null", RawValue::get).into(), limits);
        let build = &mut self.build;
        match (&event.kind[..], event.kernel_id.and_then(|id| self.kernels.get(&id).copied())) {
            ("record", _) => fields.object(|stream, key| read_field(stream, key, build))?,
            ("environment", _) => set_environment(build, &event.environment.unwrap_or_default()),
            ("log", _) => build.logs.extend(event.log),
            ("kernel", _) => {
                let (mut kernel, mut id) = (Compilation::default(), None);
                fields.object(|stream, key| match key {
                    "id" => stream.value().map(|it| id = Some(it)),
                    _ => read_kernel_field(stream, key, &mut kernel, &mut build.texts),
                })?;
                self.kernels.extend(id.map(|id| (id, build.compilations.len())));
                build.compilations.push(kernel);
            }
            ("kernel-update", Some(at)) => {
                fields.object(|stream, key| {
                    read_kernel_field(stream, key, &mut build.compilations[at], &mut build.texts)
                })?;
            }
            ("stage", Some(at)) => {
                let (record, stages) =
                    (event.stage.ok_or(fields.invalid("it has no `stage`"))?, &mut build.compilations[at].stages);
                let place = *self.stages.entry((at, record.id.clone())).or_insert(stages.len());
                stages.splice(place..stages.len().min(place + 1), [record.into_stage(&mut build.texts)]);
            }
            ("stage" | "kernel-update", None) => self.tally.add(ORPHANED, None),
            ("finish", _) => {
                build.status = event.status.ok_or(fields.invalid("it has no `status`"))?;
                (build.duration_ms, build.error) = (event.duration_ms, event.error.map(Into::into));
            }
            _ => self.tally.add(UNKNOWN, None),
        }
        Ok(())
    }
}
