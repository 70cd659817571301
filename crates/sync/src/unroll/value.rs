//! What a variable can hold while a kernel is unrolled.

use std::rc::Rc;

use crate::integer::{Integer, Scalar};
use crate::kind::Kind;
use crate::region::{Memory, Region};
use crate::syntax::Struct;

/// The position of a variable among those in scope.
pub type Slot = usize;

/// Where code stands in the file, which decides the globals that it sees.
#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    pub namespace: &'a str,
    /// How many of the program's globals stand before it.
    pub position: usize,
}

impl<'a> Place<'a> {
    /// Its namespace and those around it, from the inside out.
    pub fn enclosing(self) -> impl Iterator<Item = &'a str> {
        self.namespace.rmatch_indices("::").map(move |(at, _)| &self.namespace[..at + 2]).chain([""])
    }
}

#[derive(Clone, PartialEq)]
pub enum Value<'a> {
    /// Also a pointer, counted in elements, and anything else whose content is not followed.
    /// A variable keeps its kind, so an assignment knows what to convert to.
    Integer(Integer, Kind),
    /// A name from a header, such as `PIPE_V` or `RowMajor`.
    Name(&'a str),
    /// One of the file's own, by its path.
    Namespace(&'a str),
    /// A `using` declaration, which stands for the member of the same name in this namespace.
    Import(&'a str),
    Type(Type<'a>),
    Tile(Rc<Tile>),
    Tensor(Rc<Tensor>),
    Queue(Queue),
    /// A `Shape` or a `Stride`.
    Extents(Extents),
    Array {
        first: Slot,
        length: usize,
    },
    Reference(Slot),
}

/// None where an extent is not known.
pub type Extents = Rc<[Option<i64>]>;

#[derive(Clone, PartialEq)]
pub enum Type<'a> {
    /// Also a pointer, and with `Kind::Unknown` any type from a header that is not known here.
    Integer(Kind),
    Enum {
        kind: Kind,
        constants: Rc<[(&'a str, Value<'a>)]>,
    },
    Float {
        bytes: i64,
    },
    /// With `auto`, a value keeps what it is.
    Other,
    /// A tile, a tensor, a queue or extents, as they are before the constructor's arguments are applied.
    Object(Rc<Value<'a>>),
    Template(StructRef<'a>),
    Struct {
        constants: Rc<[(&'a str, Value<'a>)]>,
        has_methods: bool,
    },
}

#[derive(Clone, Copy)]
pub struct StructRef<'a>(pub &'a Struct, pub Place<'a>);

impl PartialEq for StructRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

#[derive(Clone, PartialEq)]
pub struct Tile {
    pub buffer: &'static str,
    pub element_bytes: i64,
    /// Rows and columns.
    pub shape: [i64; 2],
    pub valid: [Option<i64>; 2],
    pub is_row_major: bool,
    /// Whether it is stored in fractal blocks.
    pub is_boxed: bool,
    pub address: Option<i64>,
}

impl Tile {
    pub fn unplaced(&self) -> Tile {
        Tile { address: None, ..*self }
    }

    pub fn region(&self, is_whole: bool) -> Option<Region> {
        let mut used = self.shape;
        if !is_whole && !self.is_boxed && self.buffer == "Vec" {
            for (extent, valid) in used.iter_mut().zip(self.valid) {
                *extent = valid.filter(|valid| (1..*extent).contains(valid)).unwrap_or(*extent);
            }
        }
        let (outer, inner) = if self.is_row_major { (0, 1) } else { (1, 0) };
        let bytes = |elements: i64| elements.checked_mul(self.element_bytes);
        Region::new(self.address?, used[outer], bytes(self.shape[inner])?, bytes(used[inner])?)
    }
}

/// A `GlobalTensor`.
#[derive(Clone, PartialEq)]
pub struct Tensor {
    pub element_bytes: i64,
    pub shape: Extents,
    pub strides: Extents,
    pub address: Integer,
}

impl Tensor {
    pub fn memory(&self) -> Memory {
        Memory::Global { base: self.address.terms.clone(), element_bytes: self.element_bytes }
    }

    /// A part that the window is sure to cover: its first element, and the axes that are known and fit a region.
    pub fn region(&self) -> Option<Region> {
        let mut axes = Vec::new();
        for (extent, stride) in self.shape.iter().zip(self.strides.iter()) {
            if let (Some(extent @ 2..), Some(stride @ 1..)) = (*extent, *stride) {
                axes.push((stride, extent));
            }
        }
        axes.sort();
        let mut length: i64 = 1;
        let mut rows = (1, 1);
        for (stride, extent) in axes {
            if stride != length {
                rows = (stride, extent);
                break;
            }
            length = length.checked_mul(extent)?;
        }
        let bytes = |elements: i64| elements.checked_mul(self.element_bytes);
        Region::new(bytes(self.address.offset)?, rows.1, bytes(rows.0)?, bytes(length)?)
    }
}

/// A `TPipe`, which carries tiles between the cube and the vector cores.
#[derive(Clone, Copy, PartialEq)]
pub struct Queue {
    pub slot_bytes: i64,
    pub local_slots: i64,
    pub vec_base: Option<i64>,
    pub mat_base: Option<i64>,
    pub next_slot: i64,
}

impl<'a> Value<'a> {
    pub fn constant(&self) -> Option<i64> {
        match self {
            Value::Integer(integer, _) => integer.constant(),
            _ => None,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Value::Integer(_, kind) => *kind,
            _ => Kind::Unknown,
        }
    }

    pub fn int(constant: i64) -> Self {
        Value::Integer(constant.into(), Kind::INT)
    }

    pub fn name(&self) -> Option<&'a str> {
        match self {
            Value::Name(name) => Some(name),
            _ => None,
        }
    }
}

impl From<Scalar> for Value<'_> {
    fn from((value, kind): Scalar) -> Self {
        Value::Integer(value, kind)
    }
}

/// A count or an address from a header, whose type is not known.
impl From<i64> for Value<'_> {
    fn from(constant: i64) -> Self {
        Value::Integer(constant.into(), Kind::Unknown)
    }
}
