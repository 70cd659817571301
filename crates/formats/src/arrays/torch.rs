//! What `torch.save` writes: an archive with a pickle that describes each tensor, and a member for each storage.

use std::io::{self, Read};
use tilescope_model::device::reach;

use tilescope_syntax::DataType;

use super::pickle::{self, Id, Object};
use super::{Archive, Reading, Room, StoredArray, damaged, in_row_order, read_up_to};

/// A tensor takes about a hundred bytes of it.
const LONGEST_PICKLE: usize = 16 << 20;
/// Containers may hold each other many times over, or hold themselves.
const MAX_OBJECTS: usize = 100_000;
const MAX_AXES: usize = 32;
const LONGEST_KEY: usize = 1000;

/// The first gives a tensor its storage's type, and the second states one.
const TENSOR: &str = "torch._utils._rebuild_tensor_v2";
const TYPED_TENSOR: &str = "torch._utils._rebuild_tensor_v3";
const PARAMETER: &str = "torch._utils._rebuild_parameter";
const UNTYPED_STORAGE: &str = "torch.storage.UntypedStorage";
const NOT_A_TENSOR: &str = "one of its tensors is not described as PyTorch describes them";

/// By the name of a storage's class, or of a newer type. `None` stands for float64.
const TYPES: [(&str, Option<DataType>); 17] = [
    ("torch.BoolStorage", Some(DataType::Bool)),
    ("torch.CharStorage", Some(DataType::Int8)),
    ("torch.ShortStorage", Some(DataType::Int16)),
    ("torch.IntStorage", Some(DataType::Int32)),
    ("torch.LongStorage", Some(DataType::Int64)),
    ("torch.ByteStorage", Some(DataType::Uint8)),
    ("torch.uint16", Some(DataType::Uint16)),
    ("torch.uint32", Some(DataType::Uint32)),
    ("torch.uint64", Some(DataType::Uint64)),
    ("torch.float4_e2m1fn_x2", Some(DataType::Fp4)),
    ("torch.float8_e4m3fn", Some(DataType::Fp8E4m3)),
    ("torch.float8_e5m2", Some(DataType::Fp8E5m2)),
    ("torch.float8_e8m0fnu", Some(DataType::Fp8E8m0)),
    ("torch.HalfStorage", Some(DataType::Fp16)),
    ("torch.BFloat16Storage", Some(DataType::Bf16)),
    ("torch.FloatStorage", Some(DataType::Fp32)),
    ("torch.DoubleStorage", None),
];

/// By its name in Python, such as `torch.float16`. The inner `None` stands for float64.
pub(super) fn type_named(name: &str) -> Option<Option<DataType>> {
    let own = name.strip_prefix("torch.")?;
    let usual = DataType::in_any_spelling(own);
    let newer = || TYPES.iter().find(|(known, _)| *known == name).map(|(_, data_type)| *data_type);
    if own == "float64" { Some(None) } else { usual.map(Some).or_else(newer) }
}

fn is_known(name: &str) -> bool {
    [TENSOR, TYPED_TENSOR, PARAMETER, UNTYPED_STORAGE].contains(&name) || TYPES.iter().any(|(own, _)| *own == name)
}

/// A tensor's place in its storage, in elements.
struct View<'a> {
    storage: &'a str,
    data_type: Option<DataType>,
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

impl View<'_> {
    fn is_in_row_order(&self) -> bool {
        let row_stride = |axis: usize| self.shape[axis + 1..].iter().product::<usize>();
        (0..self.shape.len()).all(|axis| self.shape[axis] == 1 || self.strides[axis] == row_stride(axis))
    }
}

struct Objects(Vec<Object>);

impl Objects {
    fn sequence(&self, id: Id) -> Option<&[Id]> {
        if let Object::Sequence(items) = &self.0[id] { Some(items) } else { None }
    }

    fn count(&self, id: Id) -> Option<usize> {
        if let Object::Integer(value) = self.0[id] { usize::try_from(value).ok() } else { None }
    }

    fn counts(&self, id: Id) -> Option<Vec<usize>> {
        self.sequence(id).filter(|all| all.len() <= MAX_AXES)?.iter().map(|item| self.count(*item)).collect()
    }

    fn view(&self, function: &str, arguments: Id) -> Option<View<'_>> {
        let &[storage, offset, shape, strides, _requires_grad, _hooks, ref rest @ ..] = self.sequence(arguments)?
        else {
            return None;
        };
        let Object::Reference(storage) = self.0[storage] else { return None };
        let &[_, class, key, _device, _count] = self.sequence(storage)? else { return None };
        // A further argument says that the values are negated or conjugated.
        let type_name = match (function, rest) {
            (TENSOR, []) => class,
            (TYPED_TENSOR, &[stated]) => stated,
            _ => return None,
        };
        let (Object::Name(type_name), Object::Text(storage)) = (&self.0[type_name], &self.0[key]) else { return None };
        let data_type = TYPES.iter().find(|(own, _)| own == type_name)?.1;
        let (offset, shape, strides) = (self.count(offset)?, self.counts(shape)?, self.counts(strides)?);
        (shape.len() == strides.len()).then_some(View { storage, data_type, offset, shape, strides })
    }

    fn key(&self, id: Id) -> Reading<String> {
        match &self.0[id] {
            Object::Text(text) => Ok(text.chars().take(LONGEST_KEY + 1).collect()),
            Object::Integer(number) => Ok(number.to_string()),
            _ => Err("it has a key that is neither a text nor an integer".into()),
        }
    }

    /// All that is in no container, each with the keys that lead to it, as in `layers.0.weight`.
    fn leaves(&self, root: Id) -> Reading<Vec<(Option<String>, &Object)>> {
        let mut leaves = Vec::new();
        let mut waiting = vec![(None::<String>, root)];
        let mut seen = 0;
        while let Some((path, id)) = waiting.pop() {
            if let Object::Sequence(items) | Object::Dictionary(items) = &self.0[id] {
                seen += items.len();
            }
            seen += 1;
            if seen > MAX_OBJECTS || path.as_ref().is_some_and(|path| path.len() > LONGEST_KEY) {
                return Err("its containers hold too many values, or nest too deep".into());
            }
            let below = |key: String| Some(path.as_ref().map_or(key.clone(), |path| format!("{path}.{key}")));
            match &self.0[id] {
                Object::Sequence(items) => {
                    waiting.extend(items.iter().enumerate().map(|(at, item)| (below(at.to_string()), *item)));
                }
                Object::Dictionary(items) => {
                    for &[key, value] in items.as_chunks().0 {
                        waiting.push((below(self.key(key)?), value));
                    }
                }
                Object::Call { name, arguments } if name == PARAMETER => {
                    waiting.push((path, *self.sequence(*arguments).and_then(<[Id]>::first).ok_or(NOT_A_TENSOR)?));
                }
                leaf => leaves.push((path, leaf)),
            }
        }
        Ok(leaves)
    }
}

/// `folder` is that of every member.
fn read_tensor(archive: &Archive, folder: &str, view: &View, room: &mut Room) -> Reading<StoredArray> {
    let width = view.data_type.map_or(8, DataType::bytes);
    let size = room.take(&view.shape, width)?;
    let (start, span) =
        (view.offset.saturating_mul(width) as u64, reach(&view.shape, &view.strides).saturating_mul(width));
    let mut bytes = Vec::new();
    if size > 0 {
        let mut storage = archive.member(&format!("{folder}data/{}", view.storage))?;
        if start.saturating_add(span as u64) > storage.size {
            return Err(format!("a tensor of {:?} reaches past the end of its storage", view.shape));
        }
        room.require(span.saturating_sub(size).saturating_add(start as usize))?;
        io::copy(&mut (&mut storage).take(start), &mut io::sink()).map_err(damaged)?;
        bytes = read_up_to(storage, span)?;
        if bytes.len() < span {
            return Err("one of its storages is cut off".into());
        }
        if !view.is_in_row_order() {
            bytes = in_row_order(&bytes, &view.shape, &view.strides, width);
        }
    }
    let mut shape = view.shape.clone();
    // PyTorch counts a pair of 4-bit values as one element.
    if view.data_type == Some(DataType::Fp4) {
        let pairs = shape.pop().unwrap_or(1);
        shape.push(pairs.saturating_mul(2));
    }
    Ok(StoredArray::new(view.data_type, shape, bytes))
}

pub(super) fn read(archive: &Archive, room: &mut Room) -> Reading<Vec<StoredArray>> {
    let folder = archive.names().find_map(|name| name.strip_suffix("data.pkl"));
    let folder = folder.ok_or("it is not what `torch.save` writes")?;
    if let Ok(order) = archive.member(&format!("{folder}byteorder"))
        && read_up_to(order, 3)? == b"big"
    {
        return Err("it was saved on a big-endian machine".into());
    }
    let pickled = archive.member(&format!("{folder}data.pkl"))?;
    if pickled.size > LONGEST_PICKLE as u64 {
        return Err(format!("its pickle has more than {LONGEST_PICKLE} bytes; save tensors, and not lists of numbers"));
    }
    let pickle = pickle::parse(&read_up_to(pickled, LONGEST_PICKLE)?, is_known)?;
    let objects = Objects(pickle.objects);

    let mut arrays = Vec::new();
    for (key, leaf) in objects.leaves(pickle.root)? {
        let scalar = |data_type, bytes: &[u8]| StoredArray::new(data_type, Vec::new(), bytes.into());
        let array = match leaf {
            Object::Call { name, arguments } => {
                read_tensor(archive, folder, &objects.view(name, *arguments).ok_or(NOT_A_TENSOR)?, room)?
            }
            Object::Bool(value) => scalar(Some(DataType::Bool), &[u8::from(*value)]),
            Object::Integer(value) => scalar(Some(DataType::Int64), &value.to_le_bytes()),
            Object::Float(value) => scalar(None, &value.to_le_bytes()),
            _ => continue,
        };
        arrays.push(StoredArray { key, ..array });
    }
    if arrays.is_empty() {
        return Err("it holds no tensor".into());
    }
    Ok(arrays)
}
