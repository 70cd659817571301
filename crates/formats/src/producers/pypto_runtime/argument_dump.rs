//! `args_dump/args_dump.json`, which lists the arguments of each task. Their bytes lie in `args.bin` beside it.

use crate::arrays::USUAL_BYTES_FILE;
use std::path::{Path, PathBuf};
use tilescope_syntax::respelt;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;
use tilescope_model::device::{ArgumentDump, ArgumentRecord, ArgumentRole, DumpStage, Payload};
use tilescope_model::paths::folder_of;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, FunctionId};
use tilescope_syntax::DataType;

use crate::json::{self, Ending, Id, Int, Record, RecordError, Stop};
use crate::{Result, Source};

const CUT_OFF: &str = "lies past the end of `args.bin`";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RawStage {
    BeforeDispatch,
    AfterCompletion,
}

/// Older runtimes name one function, and newer ones a list.
#[derive(Deserialize)]
#[serde(untagged)]
enum RawFunctions {
    Many(Vec<i64>),
    One(i64),
}

#[derive(Deserialize)]
#[serde(expecting = "a record of an argument")]
struct RawRecord {
    task_id: Id,
    func_id: Option<RawFunctions>,
    arg_index: u16,
    role: ArgumentRole,
    stage: RawStage,
    kind: Option<String>,
    dtype: String,
    #[serde(default)]
    value: Value,
    #[serde(default)]
    shape: Vec<u32>,
    #[serde(default)]
    strides: Vec<u32>,
    start_offset: Option<Int>,
    #[serde(default)]
    bin_offset: u64,
    #[serde(default)]
    bin_size: u64,
    #[serde(default)]
    truncated: bool,
    #[serde(default)]
    overwritten: bool,
}

impl RawRecord {
    fn scalar(&self) -> Option<Payload> {
        let is_float = self.dtype.to_uppercase().contains("FLOAT");
        Some(match &self.value {
            Value::Null => Payload::Float(f64::NAN),
            Value::Bool(value) => Payload::Integer((*value).into()),
            Value::String(text) if text == "$Inf" => Payload::Float(f64::INFINITY),
            Value::String(text) if text == "-$Inf" => Payload::Float(f64::NEG_INFINITY),
            Value::Number(number) if is_float => Payload::Float(number.as_f64()?),
            Value::Number(number) => Payload::Integer(number.as_i128()?),
            _ => return None,
        })
    }

    /// `None` if its type is not known.
    fn whole_size(&self) -> Option<u64> {
        let bits = DataType::in_any_spelling(&self.dtype)?.bits();
        Some(self.shape.iter().fold(bits, |all, extent| all.saturating_mul((*extent).into())).div_ceil(8))
    }

    fn tensor(&self) -> Payload {
        if self.overwritten {
            Payload::Missing("was overwritten before it was saved")
        } else if self.truncated {
            Payload::Missing("is truncated")
        } else if self.bin_size == 0 && !self.shape.contains(&0) {
            Payload::Missing("has no bytes")
        } else if self.whole_size().is_none() {
            Payload::Missing("has a type that is not known")
        } else if self.whole_size() != Some(self.bin_size) {
            Payload::Missing("has another size than its shape calls for")
        } else {
            Payload::Bytes { offset: self.bin_offset, size: self.bin_size }
        }
    }
}

fn parse(record: Record) -> Result<ArgumentRecord, RecordError> {
    let raw: RawRecord = record.parse()?;
    let payload = match raw.kind.as_deref() {
        Some("scalar") => raw.scalar().ok_or_else(|| RecordError::new("a scalar's `value` is not a number"))?,
        _ => raw.tensor(),
    };
    let functions = match raw.func_id {
        Some(RawFunctions::Many(ids)) => ids,
        Some(RawFunctions::One(id)) => vec![id],
        None => Vec::new(),
    };
    Ok(ArgumentRecord {
        task: raw.task_id.0,
        functions: functions.into_iter().filter_map(|id| id.try_into().ok()).map(FunctionId).collect(),
        index: raw.arg_index,
        role: raw.role,
        stage: match raw.stage {
            RawStage::BeforeDispatch => DumpStage::Before,
            RawStage::AfterCompletion => DumpStage::After,
        },
        data_type: respelt(&raw.dtype),
        shape: raw.shape.into_iter().map(|extent| extent as usize).collect(),
        strides: raw.strides.into_iter().map(|stride| stride as usize).collect(),
        offset: raw.start_offset.and_then(Int::to::<u32>).unwrap_or(0) as usize,
        tensor: None,
        payload,
    })
}

/// The name is data, so it can only name a file beside the manifest.
fn bytes_file(manifest: &Path, name: Option<&str>) -> PathBuf {
    let name = name.and_then(|name| Path::new(name).file_name()).unwrap_or(USUAL_BYTES_FILE.as_ref());
    folder_of(manifest).join(name)
}

/// Marks the records whose bytes the file does not hold.
fn check_bytes(dump: &mut ArgumentDump, path: PathBuf) -> Option<Finding> {
    let length = path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    let mut lost = 0;
    for record in &mut dump.records {
        if let Payload::Bytes { offset, size } = record.payload
            && offset.saturating_add(size) > length.unwrap_or(0)
        {
            record.payload = Payload::Missing(if length.is_some() { CUT_OFF } else { "has no `args.bin`" });
            lost += 1;
        }
    }
    dump.bytes_file = length.map(|_| path.clone());
    if lost == 0 {
        return None;
    }
    let tensors = counted(lost, "tensor");
    let finding = match length {
        Some(_) => Finding::new(Code::CutOff, format!("The file is cut off, so it lacks the bytes of {tensors}."))
            .remedy("Copy it again."),
        None => Finding::new(Code::UnreadableFile, format!("The file with the bytes of {tensors} is missing."))
            .remedy("Put it beside `args_dump.json`. If it is compressed, unpack it."),
    };
    Some(finding.in_file(&path).counting(lost))
}

pub(super) fn read_argument_dump(source: &Source, findings: &mut Vec<Finding>) -> Result<ArgumentDump> {
    let mut dump = ArgumentDump { file: source.path().into(), ..ArgumentDump::default() };
    let mut bytes_name = None;
    let mut dropped: usize = 0;
    let mut has_records = false;
    let ending = json::read_document(source, findings, |stream| {
        stream.object(|stream, key| match key {
            "dump_args_level" => stream.value().map(|level: Option<Int>| dump.level = level.and_then(Int::to)),
            "bin_file" => stream.value().map(|name: Option<String>| bytes_name = name),
            "dropped_records" => stream.value().map(|count: usize| dropped = count),
            "args" => {
                has_records = true;
                stream.rows(parse, |record| dump.records.push(record))
            }
            _ => stream.skip(),
        })
    })?;
    if !has_records {
        return Err(source.error(ending.explain("it has no `args`")));
    }
    if dropped > 0 {
        let message = format!("The runtime dropped {} of this dump.", counted(dropped, "record"));
        findings.push(Finding::new(Code::DroppedRecords, message).in_file(source.path()).counting(dropped));
    }
    dump.is_incomplete = dropped > 0 || ending == Ending::CutOff;
    dump.records.sort_by_key(|record| (record.task, record.index, record.stage));
    findings.extend(check_bytes(&mut dump, bytes_file(source.path(), bytes_name.as_deref())));
    Ok(dump)
}

#[derive(Deserialize)]
struct GraphArgument {
    idx: Option<u16>,
    tensor_id: Option<Int>,
}

#[derive(Deserialize)]
struct GraphTask {
    task_id: Id,
    #[serde(default)]
    args: Vec<GraphArgument>,
}

/// A dump has no addresses, so only `deps.json` says which of its records are views of one tensor.
pub(super) fn identify_tensors(dump: &mut ArgumentDump, graph: &Source) -> Result<()> {
    let mut tensors = FxHashMap::default();
    let mut add = |task: GraphTask| {
        for argument in task.args {
            if let Some((index, tensor)) = argument.idx.zip(argument.tensor_id) {
                tensors.insert((task.task_id.0, index), tensor.0 as u64);
            }
        }
    };
    // What is wrong with that file is reported when its graph is read.
    json::read_document(graph, &mut Vec::new(), |stream| {
        stream.object(|stream, key| match key {
            "tasks" => {
                stream.rows(|record: Record| record.parse(), &mut add)?;
                Err(Stop::Enough)
            }
            _ => stream.skip(),
        })
    })?;
    for record in &mut dump.records {
        record.tensor = tensors.get(&(record.task, record.index)).copied();
    }
    Ok(())
}
