//! NumPy's `.npy` files of plain numbers. One that holds objects is a pickle, and is refused.

use std::fs::File;
use std::io::{self, Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use tilescope_syntax::DataType;

use crate::{Result, Source};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own is a little over a hundred bytes, and has one pair of brackets.
const LONGEST_HEADER: usize = 4096;

/// Row by row, and little-endian.
pub struct Npy {
    pub data_type: DataType,
    /// Whether the file has float64, which is rounded to FP32 here.
    pub was_double: bool,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

const TYPES: [(DataType, TypeChar); 11] = [
    (DataType::Bool, TypeChar::Bool),
    (DataType::Int8, TypeChar::Int),
    (DataType::Int16, TypeChar::Int),
    (DataType::Int32, TypeChar::Int),
    (DataType::Int64, TypeChar::Int),
    (DataType::Uint8, TypeChar::Uint),
    (DataType::Uint16, TypeChar::Uint),
    (DataType::Uint32, TypeChar::Uint),
    (DataType::Uint64, TypeChar::Uint),
    (DataType::Fp16, TypeChar::Float),
    (DataType::Fp32, TypeChar::Float),
];

/// Leaves `start` at the first element.
fn read_header(start: &mut &[u8]) -> std::result::Result<NpyHeader, String> {
    if start.starts_with(b"PK") {
        return Err("it is an archive; save each array with `numpy.save`".into());
    }
    if !start.starts_with(MAGIC) {
        return Err("it is not a .npy file".into());
    }
    refuse_costly_header(start)?;
    NpyHeader::from_reader(start)
        .map_err(|error| format!("its header cannot be read: {}", error.to_string().lines().next().unwrap_or_default()))
}

/// The library trusts a header: it reserves the stated length, takes exponential time over nested brackets, and
/// multiplies the extents without a check.
fn refuse_costly_header(start: &[u8]) -> std::result::Result<(), &'static str> {
    let (length, rest) = match start[MAGIC.len()..] {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return Err("it ends within its header"),
    };
    let text = rest.get(..length as usize).ok_or("its header is cut off, or too long for an array of numbers")?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err("it holds records, and not plain numbers");
    }
    let text = String::from_utf8_lossy(text);
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<f64>().ok());
    if numbers.map(|number| number.max(1.0)).product::<f64>() > 1e18 {
        return Err("its shape is too large");
    }
    Ok(())
}

/// The first axis varies fastest in `bytes`.
fn from_fortran_order(bytes: &[u8], shape: &[usize], width: usize) -> Vec<u8> {
    let (mut starts, mut stride) = (vec![0], width);
    for &extent in shape {
        starts = starts.iter().flat_map(|start| (0..extent).map(move |at| start + at * stride)).collect();
        stride *= extent;
    }
    starts.into_iter().flat_map(|at| &bytes[at..at + width]).copied().collect()
}

/// `most_bytes` is the interpreter's memory.
pub fn read_npy(source: &Source, most_bytes: usize) -> Result<Npy> {
    let mut file = File::open(source.path()).map_err(|error| source.io_error(&error))?;
    let mut bytes = Vec::new();
    (&mut file).take(LONGEST_HEADER as u64).read_to_end(&mut bytes).map_err(|error| source.io_error(&error))?;
    let mut unread = &bytes[..];
    let header = read_header(&mut unread).map_err(|cause| source.error(cause))?;
    let start = bytes.len() - unread.len();
    let DType::Plain(stated) = header.dtype() else {
        return Err(source.error("it holds records, and not plain numbers"));
    };
    let (kind, width) = (stated.type_char(), stated.num_bytes().unwrap_or(0));
    let was_double = (kind, width) == (TypeChar::Float, 8);
    let known = TYPES
        .iter()
        .find(|it| (it.1, it.0.bytes()) == (kind, width))
        .map(|it| it.0)
        .or(was_double.then_some(DataType::Fp32));
    let data_type = known.ok_or_else(|| {
        source.error(format!("its type, `{stated}`, is none of PyPTO's; save BF16, FP8 and FP4 as float32"))
    })?;
    let shape = Vec::from_iter(header.shape().iter().map(|it| *it as usize));
    let size = shape.iter().fold(width, |all, it| all.saturating_mul(*it));
    if size > most_bytes {
        return Err(source.error(format!("it needs more than {most_bytes} bytes of memory (--max-memory)")));
    }
    bytes.drain(..start);
    file.take(size as u64).read_to_end(&mut bytes).map_err(|error| source.io_error(&error))?;
    if bytes.len() < size {
        return Err(source.error(format!("it is cut off: {shape:?} takes {size} bytes, and it has {}", bytes.len())));
    }
    bytes.truncate(size);
    if stated.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran && size > 0 {
        bytes = from_fortran_order(&bytes, &shape, width);
    }
    if was_double {
        bytes = bytes.as_chunks().0.iter().flat_map(|it| (f64::from_le_bytes(*it) as f32).to_le_bytes()).collect();
    }
    Ok(Npy { data_type, was_double, shape, bytes })
}

/// The type in which values of this one are saved. It holds each of them exactly.
pub fn npy_type(of: DataType) -> DataType {
    let otherwise = match of {
        DataType::Int4 => DataType::Int8,
        DataType::Uint4 => DataType::Uint8,
        _ if of.is_float() => DataType::Fp32,
        _ => DataType::Int64,
    };
    TYPES.iter().find(|it| it.0 == of).map_or(otherwise, |it| it.0)
}

/// `bytes` are little-endian and row by row, of a type that [`npy_type`] gives.
pub fn write_npy(out: impl Write, data_type: DataType, shape: &[usize], bytes: &[u8]) -> io::Result<()> {
    let Some((_, kind)) = TYPES.iter().find(|(known, _)| *known == data_type) else {
        return Err(io::Error::other(format!("NumPy has no type for {data_type:?}")));
    };
    let order = if data_type.bytes() == 1 { Endianness::Irrelevant } else { Endianness::Little };
    let type_name = format!("{}{}{}", order.to_str(), kind.to_str(), data_type.bytes());
    let dtype = DType::Plain(type_name.parse().map_err(io::Error::other)?);
    let shape: Vec<u64> = shape.iter().map(|&extent| extent as u64).collect();
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(out).write_header_only()?.write_all(bytes)
}
