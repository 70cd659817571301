//! NumPy's `.npy` files of plain numbers. One that holds objects is a pickle, and is refused.

use std::io::{self, Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use tilescope_syntax::DataType;

use super::{Reading, Room, StoredArray, damaged, in_row_order, read_up_to};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own is a little over a hundred bytes, and has one pair of brackets.
const LONGEST_HEADER: usize = 4096;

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
fn read_header(start: &mut &[u8]) -> Reading<NpyHeader> {
    if start.starts_with(b"PK") {
        return Err("it is an archive; name it .npz if `numpy.savez` wrote it, or .pt if `torch.save` did".into());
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
fn refuse_costly_header(start: &[u8]) -> Result<(), &'static str> {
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

pub(super) fn read(mut file: impl Read, room: &mut Room) -> Reading<StoredArray> {
    let mut start = Vec::new();
    (&mut file).take(LONGEST_HEADER as u64).read_to_end(&mut start).map_err(damaged)?;
    let mut unread = &start[..];
    let header = read_header(&mut unread)?;
    let DType::Plain(stated) = header.dtype() else {
        return Err("it holds records, and not plain numbers".into());
    };
    let (kind, width) = (stated.type_char(), stated.num_bytes().unwrap_or(0));
    let data_type = TYPES.iter().find(|it| (it.1, it.0.bytes()) == (kind, width)).map(|it| it.0);
    if data_type.is_none() && (kind, width) != (TypeChar::Float, 8) {
        return Err(format!("its type, `{stated}`, is none of PyPTO's; save BF16, FP8 and FP4 as float32"));
    }
    let shape = Vec::from_iter(header.shape().iter().map(|it| *it as usize));
    let size = room.take(&shape, width)?;
    let mut bytes = read_up_to(unread.chain(file), size)?;
    if bytes.len() < size {
        return Err(format!("it is cut off: {shape:?} takes {size} bytes, and it has {}", bytes.len()));
    }
    if stated.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        let strides = Vec::from_iter((0..shape.len()).map(|axis| shape[..axis].iter().product()));
        bytes = in_row_order(&bytes, &shape, &strides, width);
    }
    Ok(StoredArray::new(data_type, shape, bytes))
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
