//! The requests that the built program takes, and its replies. `runtime/main.c` is the other side.

use crate::trace::shape_in_elements;
use std::io::{self, BufRead, ErrorKind, Write};
use std::path::Path;

use tilescope_ir::DataType;
use tilescope_model::SourcePlace;

use crate::trace::{Argument, Dumped, Task, Trace};

pub const TRACE_REQUEST: &[u8] = b"t";

pub enum CallArgument {
    /// Its offset in the file that the caller shares with the program. It is written in place.
    Shared(i64),
    Bytes(Vec<u8>),
}

/// The program's first reply is empty, and comes without a request.
pub fn wait_for_start(reply: &mut dyn BufRead) -> io::Result<()> {
    if read_record(reply)?.is_some() { Err(ErrorKind::InvalidData.into()) } else { Ok(()) }
}

/// The arguments are made one by one, since each may be large. `dump` is the file for the bytes of an argument dump.
pub fn write_call(
    request: &mut dyn Write,
    dump: Option<&Path>,
    arguments: &mut dyn Iterator<Item = CallArgument>,
) -> io::Result<()> {
    request.write_all(if dump.is_some() { b"d" } else { b"c" })?;
    if let Some(path) = dump.map(|path| path.as_os_str().as_encoded_bytes()) {
        request.write_all(&(path.len() as i64).to_ne_bytes())?;
        request.write_all(path)?;
    }
    for argument in arguments {
        match argument {
            CallArgument::Shared(offset) => request.write_all(&offset.to_ne_bytes())?,
            CallArgument::Bytes(bytes) => {
                request.write_all(&(-1_i64).to_ne_bytes())?;
                request.write_all(&bytes)?;
            }
        }
    }
    request.flush()
}

/// A tensor that the entry made and returned.
pub struct Returned {
    pub position: usize,
    pub data_type: DataType,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct CallReply {
    pub tasks: usize,
    /// From before the first submission until the last task had ended.
    pub nanoseconds: i64,
    /// The position of each parameter that is a result and is not shared, with its bytes.
    pub outputs: Vec<(usize, Vec<u8>)>,
    pub returned: Vec<Returned>,
    /// Where the result on the device would be undefined.
    pub warnings: Vec<(SourcePlace, String)>,
}

/// A line of a reply.
struct Record {
    word: String,
    numbers: Vec<i64>,
    data_type: Option<DataType>,
}

/// `None` at the reply's end.
fn read_record(reply: &mut dyn BufRead) -> io::Result<Option<Record>> {
    let mut line = String::new();
    reply.read_line(&mut line)?;
    let mut words = line.strip_suffix('\n').ok_or(ErrorKind::UnexpectedEof)?.split(' ');
    let mut record = Record { word: words.next().unwrap_or_default().into(), numbers: Vec::new(), data_type: None };
    for word in words {
        match word.parse() {
            Ok(number) => record.numbers.push(number),
            Err(_) => record.data_type = DataType::named(word),
        }
    }
    Ok((record.word != "done").then_some(record))
}

fn read_bytes(reply: &mut dyn BufRead, count: i64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count as usize];
    reply.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub fn read_call_reply(reply: &mut dyn BufRead) -> io::Result<CallReply> {
    let mut call = CallReply::default();
    while let Some(Record { word, numbers, data_type }) = read_record(reply)? {
        match (&word[..], &numbers[..], data_type) {
            ("ran", &[tasks, nanoseconds], _) => (call.tasks, call.nanoseconds) = (tasks as usize, nanoseconds),
            ("warning", &[bytes, line], _) => {
                let text = String::from_utf8_lossy(&read_bytes(reply, bytes)?).into_owned();
                let (file, message) = text.split_once('\0').ok_or(ErrorKind::InvalidData)?;
                call.warnings.push((SourcePlace { file: file.into(), line: line as u32 }, message.into()));
            }
            ("output", &[bytes, position], _) => call.outputs.push((position as usize, read_bytes(reply, bytes)?)),
            ("result", [bytes, position, shape @ ..], Some(data_type)) => call.returned.push(Returned {
                position: *position as usize,
                data_type,
                shape: shape_in_elements(shape, data_type).into_iter().map(|extent| extent as usize).collect(),
                bytes: read_bytes(reply, *bytes)?,
            }),
            _ => return Err(ErrorKind::InvalidData.into()),
        }
    }
    Ok(call)
}

pub fn read_trace(reply: &mut dyn BufRead) -> io::Result<Trace> {
    let mut trace = Trace::default();
    while let Some(Record { word, numbers, data_type }) = read_record(reply)? {
        match (&word[..], &numbers[..], data_type) {
            ("threads", &[threads], _) => trace.threads = threads as usize,
            ("tensor", &[bytes], Some(data_type)) => trace.tensors.push((data_type, bytes)),
            ("task", &[kernel, blocks, rank], _) => trace.tasks.push(Task { kernel, blocks, rank, ..Task::default() }),
            ("argument", &[position, tensor, accesses, offset, ref axes @ ..], _)
                if let Some(task) = trace.tasks.last_mut() =>
            {
                let [shape, strides] = [0, 1].map(|first| axes.iter().skip(first).step_by(2).copied().collect());
                task.arguments.push(Argument {
                    position,
                    tensor: tensor as usize,
                    accesses: accesses as usize,
                    offset,
                    shape,
                    strides,
                })
            }
            ("scalar", &[integer, bits], _) if let Some(task) = trace.tasks.last_mut() => {
                task.scalars.push((integer, f64::from_bits(bits as u64)))
            }
            ("dumped", &[task, position, is_after, offset, bytes], _)
                if let Some(task) = trace.tasks.get_mut(task as usize) =>
            {
                let bytes = u64::try_from(bytes).ok().map(|bytes| offset as u64..offset as u64 + bytes);
                task.dumped.push(Dumped { position, is_after: is_after != 0, bytes })
            }
            ("edge", &[from, to, argument], _) => trace.edges.push([from, to, argument]),
            ("slice", &[thread, task, start, end], _) => trace.slices.push([thread, task, start, end]),
            _ => return Err(ErrorKind::InvalidData.into()),
        }
    }
    // The program lists them by where they start, and the device's runtime by where they end.
    trace.edges.sort_unstable_by_key(|&[from, to, _]| (to, from));
    Ok(trace)
}
