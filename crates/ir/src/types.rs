//! The types of values.
//!
//! An extent is an [`Expr`], so that one rule gives a result's shape wherever it is asked: from constants as the
//! interpreter runs, and from variables as C is written. In a function's own table of types, each extent is a constant
//! or [`Expr::Unknown`].

use std::fmt;

use tilescope_model::Space;
use tilescope_syntax::DataType;

use crate::data::shape::Extents;
use crate::scalar::{Expr, ScalarUnary, ValueId};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(DataType),
    Array(ArrayType),
    /// A `pl.Array` of scalars, with its length.
    List(Expr, DataType),
    /// A bare `pl.Tensor` or `pl.Tile`, whose shape nobody gave.
    Unranked(Level),
    /// Something that only operations pass to each other: a buffer's base, a communicator.
    Handle,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Tensor,
    Tile,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Level::Tensor => "tensor",
            Level::Tile => "tile",
        }
    }
}

/// One of the last two axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The second last, which counts the rows.
    Rows,
    /// The last, which counts the columns.
    Columns,
}

impl Axis {
    pub fn position(self, rank: usize) -> Option<usize> {
        rank.checked_sub(if self == Axis::Rows { 2 } else { 1 })
    }
}

/// An axis: its extent, and how much of that holds data.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub extent: Expr,
    /// `None` if all of it is valid.
    valid: Option<Expr>,
}

impl Dimension {
    pub const ONE: Dimension = Dimension { extent: Expr::ONE, valid: None };

    pub fn whole(extent: impl Into<Expr>) -> Dimension {
        Dimension { extent: extent.into(), valid: None }
    }

    pub fn new(extent: Expr, valid: Expr) -> Dimension {
        let valid = (!valid.is_same(&extent)).then_some(valid);
        Dimension { extent, valid }
    }

    pub fn valid(&self) -> &Expr {
        self.valid.as_ref().unwrap_or(&self.extent)
    }

    pub fn is_whole(&self) -> bool {
        self.valid.is_none()
    }

    /// With at most this many valid.
    pub fn limited(&self, limit: Expr) -> Dimension {
        if limit.is_same(&self.extent) {
            return self.clone();
        }
        Dimension::new(self.extent.clone(), self.valid().clone().min(limit.max(0)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TensorLayout {
    #[default]
    Nd,
    /// The last two axes are swapped in memory.
    Dn,
    Nz,
    /// The scales of an MX product's left operand, packed by the host.
    MxLeft,
    MxRight,
}

impl TensorLayout {
    pub const NAMES: [(&str, TensorLayout); 5] = [
        ("ND", TensorLayout::Nd),
        ("DN", TensorLayout::Dn),
        ("NZ", TensorLayout::Nz),
        ("MX_A_ZZ", TensorLayout::MxLeft),
        ("MX_B_NN", TensorLayout::MxRight),
    ];
}

/// How a tile's elements are ordered. An annotation states only what is not its space's default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TileLayout {
    /// The order of the blocks.
    pub blayout: Option<String>,
    /// The order within a block; `none_box` if there are no blocks.
    pub slayout: Option<String>,
    /// A block's bytes.
    pub fractal: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pad {
    #[default]
    Zero,
    Min,
    Max,
}

impl Pad {
    pub const NAMES: [(&str, Pad); 3] = [("zero", Pad::Zero), ("min", Pad::Min), ("max", Pad::Max)];
}

/// The bytes that hold a tile.
#[derive(Clone, Debug, PartialEq)]
pub struct MemRef {
    pub base: String,
    /// Whether the function's body declares the base.
    pub is_declared: bool,
    /// From the base until addresses are given, and then the address.
    pub offset: Expr,
    /// It may be that of a whole shared buffer.
    pub size: u64,
}

/// A tensor or a tile.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayType {
    pub level: Level,
    pub data_type: DataType,
    pub dimensions: Vec<Dimension>,
    pub layout: TensorLayout,
    /// Whether each rank has a copy of it, which the others can reach.
    pub is_distributed: bool,
    pub space: Option<Space>,
    pub memref: Option<Box<MemRef>>,
    pub tile_layout: Option<Box<TileLayout>>,
    pub pad: Option<Pad>,
}

pub fn format_shape(shape: &[Expr]) -> String {
    let extents = shape.iter().map(|extent| extent.known().map_or("?".into(), |extent| extent.to_string()));
    format!("[{}]", Vec::from_iter(extents).join(", "))
}

impl ArrayType {
    pub fn new(level: Level, data_type: DataType, dimensions: Vec<Dimension>) -> ArrayType {
        ArrayType {
            level,
            data_type,
            dimensions,
            layout: TensorLayout::Nd,
            is_distributed: false,
            space: None,
            memref: None,
            tile_layout: None,
            pad: None,
        }
    }

    /// All of it is valid.
    pub fn whole(level: Level, data_type: DataType, shape: impl IntoIterator<Item = Expr>) -> ArrayType {
        ArrayType::new(level, data_type, shape.into_iter().map(Dimension::whole).collect())
    }

    /// The type of a new value of the same level and elements.
    pub fn with_dimensions(&self, dimensions: Vec<Dimension>) -> ArrayType {
        ArrayType::new(self.level, self.data_type, dimensions)
    }

    /// The type of a new value of the same level and shape.
    pub fn with_data_type(&self, data_type: DataType) -> ArrayType {
        ArrayType::new(self.level, data_type, self.dimensions.clone())
    }

    /// The type of another view of the same bytes, with the same shape.
    pub fn view(&self) -> ArrayType {
        self.viewed_as(self.dimensions.clone())
    }

    /// The type of another view of the same bytes.
    pub fn viewed_as(&self, dimensions: Vec<Dimension>) -> ArrayType {
        let mut view = self.with_dimensions(dimensions);
        (view.layout, view.is_distributed, view.space) = (self.layout, self.is_distributed, self.space);
        view
    }

    pub fn is_tile(&self) -> bool {
        self.level == Level::Tile
    }

    pub fn rank(&self) -> usize {
        self.dimensions.len()
    }

    pub fn shape(&self) -> Vec<Expr> {
        self.dimensions.iter().map(|dimension| dimension.extent.clone()).collect()
    }

    pub fn valid_shape(&self) -> Vec<Expr> {
        self.dimensions.iter().map(|dimension| dimension.valid().clone()).collect()
    }

    pub fn known_shape(&self) -> Option<Extents> {
        self.dimensions.iter().map(|dimension| dimension.extent.count()).collect()
    }

    pub fn known_valid_shape(&self) -> Option<Extents> {
        self.dimensions.iter().map(|dimension| dimension.valid().count()).collect()
    }

    pub fn has_partial_valid_shape(&self) -> bool {
        !self.dimensions.iter().all(Dimension::is_whole)
    }

    /// An array with too few axes has one row, or one column.
    pub fn dimension(&self, axis: Axis) -> &Dimension {
        static ONE: Dimension = Dimension::ONE;
        axis.position(self.rank()).map_or(&ONE, |position| &self.dimensions[position])
    }

    pub fn count(&self) -> Expr {
        Expr::product(self.dimensions.iter().map(|dimension| &dimension.extent))
    }

    pub fn bytes(&self) -> Option<u64> {
        Some((self.count().count()? as u64).checked_mul(self.data_type.bits())?.div_ceil(8))
    }

    /// Whether the two shapes are certain to differ.
    pub fn has_other_shape(&self, other: &ArrayType) -> bool {
        let mut pairs = self.dimensions.iter().zip(&other.dimensions);
        self.rank() != other.rank() || pairs.any(|(own, other)| own.extent.differs(&other.extent))
    }

    /// With leading axes of one added or dropped, as far as they can be.
    pub fn with_rank(&self, rank: usize) -> ArrayType {
        let leading = self.dimensions.iter().take(self.rank().saturating_sub(rank));
        let spare = leading.take_while(|dimension| dimension.extent.is(1)).count();
        let mut dimensions = vec![Dimension::ONE; rank.saturating_sub(self.rank())];
        dimensions.extend_from_slice(&self.dimensions[spare..]);
        empty_with(&mut dimensions, &self.dimensions[..spare]);
        self.viewed_as(dimensions)
    }

    /// The same elements in another shape. Where no box describes the valid ones, all count as valid.
    pub fn reshaped(&self, shape: &[Expr]) -> ArrayType {
        let mut dimensions: Vec<Dimension> = shape.iter().cloned().map(Dimension::whole).collect();
        let own_shape = self.shape();
        let is_long = |extent: &&Expr| !extent.is(1);
        let keeps_axes = own_shape.iter().filter(is_long).eq(shape.iter().filter(is_long));
        let mut long_axes = (0..shape.len()).filter(|axis| !shape[*axis].is(1));

        for (axis, cut) in self.dimensions.iter().enumerate() {
            let twin = if keeps_axes && !cut.extent.is(1) { long_axes.next() } else { None };
            if cut.is_whole() {
                continue;
            }
            if let Some(twin) = twin {
                dimensions[twin] = dimensions[twin].limited(cut.valid().clone());
                continue;
            }
            // An axis that is cut short keeps a leading part of each span of its own size.
            let span = Expr::product(&own_shape[axis..]);
            let starts_span = |first: &usize| Expr::product(&shape[*first..]).is_same(&span);
            let first = if axis == 0 { Some(0) } else { (0..shape.len()).find(starts_span) };
            let kept = cut.valid().clone() * Expr::product(&own_shape[axis + 1..]);
            match first {
                Some(first) if !cut.extent.is(1) => {
                    for inner in first..shape.len() {
                        let stride = Expr::product(&shape[inner + 1..]).max(1);
                        let limit = (kept.clone() + stride.clone() - 1).quotient(stride);
                        dimensions[inner] = dimensions[inner].limited(limit);
                    }
                }
                _ => empty_with(&mut dimensions, std::slice::from_ref(cut)),
            }
        }
        self.viewed_as(dimensions)
    }

    /// As an annotation has it. PyPTO flattens tiles, pads them and types a product without changing the call.
    pub fn conformed_to(&self, stated: &ArrayType) -> ArrayType {
        let mut conformed = self.clone();
        let shape = stated.shape();
        if stated.known_shape().is_some() && stated.rank() != self.rank() {
            if stated.count().is_same(&self.count()) {
                conformed.dimensions = self.reshaped(&shape).dimensions;
            }
        } else if stated.rank() == self.rank() {
            for (own, extent) in conformed.dimensions.iter_mut().zip(shape) {
                if extent.exceeds(&own.extent) && stated.is_tile() {
                    *own = Dimension::new(extent, own.valid().clone());
                }
            }
        }
        conformed.data_type = stated.data_type;
        conformed.layout = stated.layout;
        conformed.space = stated.space.or(self.space);
        conformed.pad = stated.pad;
        conformed.memref = stated.memref.clone();
        conformed.tile_layout = stated.tile_layout.clone();
        conformed
    }

    /// With every field stated. The defaults depend on the space, so without one the layout is not known.
    pub fn full_tile_layout(&self) -> Option<(&str, &str, u64)> {
        let is_column = self.dimension(Axis::Columns).extent.is(1) && !self.dimension(Axis::Rows).extent.is(1);
        let (blayout, slayout, fractal) = match self.space? {
            Space::Mat | Space::Left => ("col_major", "row_major", 512),
            Space::Right => ("row_major", "col_major", 512),
            Space::Acc => ("col_major", "row_major", 1024),
            Space::LeftScale => ("row_major", "row_major", 32),
            Space::RightScale => ("col_major", "col_major", 32),
            Space::Ddr | Space::Shared => return None,
            _ if is_column => ("col_major", "none_box", 512),
            _ => ("row_major", "none_box", 512),
        };
        let Some(stated) = &self.tile_layout else { return Some((blayout, slayout, fractal)) };
        Some((
            stated.blayout.as_deref().unwrap_or(blayout),
            stated.slayout.as_deref().unwrap_or(slayout),
            stated.fractal.unwrap_or(fractal),
        ))
    }
}

/// An axis that is dropped, and of which nothing is valid, leaves nothing valid.
pub(crate) fn empty_with(kept: &mut [Dimension], dropped: &[Dimension]) {
    let Some(first) = kept.first_mut() else { return };
    for dimension in dropped.iter().filter(|dimension| !dimension.is_whole()) {
        let valid = first.valid().clone() * dimension.valid().clone().min(1);
        *first = Dimension::new(first.extent.clone(), valid);
    }
}

impl From<ArrayType> for Type {
    fn from(array: ArrayType) -> Type {
        Type::Array(array)
    }
}

impl Type {
    pub const INDEX: Type = Type::Scalar(DataType::Index);
    pub const BOOL: Type = Type::Scalar(DataType::Bool);

    pub fn as_array(&self) -> Option<&ArrayType> {
        if let Type::Array(array) = self { Some(array) } else { None }
    }

    pub fn as_tile(&self) -> Option<&ArrayType> {
        self.as_array().filter(|array| array.is_tile())
    }

    /// `None` unless it is a tensor or a tile.
    pub fn level(&self) -> Option<Level> {
        match self {
            Type::Array(array) => Some(array.level),
            Type::Unranked(level) => Some(*level),
            _ => None,
        }
    }

    /// As a function's table holds it: each extent is a constant, or unknown.
    pub fn erased(mut self) -> Type {
        let erase = |extent: &Expr| extent.known().map_or(Expr::Unknown, Expr::Integer);
        match &mut self {
            Type::Array(array) => {
                for dimension in &mut array.dimensions {
                    let extent = erase(&dimension.extent);
                    *dimension = match &dimension.valid {
                        Some(valid) => Dimension::new(extent, erase(valid)),
                        None => Dimension::whole(extent),
                    };
                }
            }
            Type::List(length, _) => *length = erase(length),
            _ => {}
        }
        self
    }

    /// The type of a value that may be either. `None` if one name cannot hold both.
    pub fn join(&self, other: &Type) -> Option<Type> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (Type::Scalar(a), Type::Scalar(b)) => Type::Scalar(a.promoted(*b)),
            (Type::Array(a), Type::Array(b)) if a.data_type == b.data_type && a.rank() == b.rank() => {
                let either = |a: &Expr, b: &Expr| if a == b { a.clone() } else { Expr::Unknown };
                let mut joined = a.viewed_as(Vec::new());
                for (a, b) in a.dimensions.iter().zip(&b.dimensions) {
                    let extent = either(&a.extent, &b.extent);
                    let is_whole = a.is_whole() && b.is_whole();
                    let valid = (!is_whole).then(|| either(a.valid(), b.valid()));
                    joined.dimensions.push(Dimension { extent, valid });
                }
                joined.level = if b.is_tile() { Level::Tile } else { a.level };
                joined.space = a.space.filter(|space| b.space == Some(*space));
                Type::Array(joined)
            }
            (Type::Unknown, _) | (_, Type::Unknown) => Type::Unknown,
            (Type::Unranked(level), _) | (_, Type::Unranked(level)) if self.level() == other.level() => {
                Type::Unranked(*level)
            }
            _ => return None,
        })
    }
}

impl Expr {
    /// A literal integer is an INDEX and a literal float an FP32. Of two operands, the wider decides.
    pub fn ty<'a>(&self, type_of: &dyn Fn(ValueId) -> &'a Type) -> Type {
        match self {
            Expr::Integer(_) => Type::INDEX,
            Expr::Float(_) => Type::Scalar(DataType::Fp32),
            Expr::Bool(_) | Expr::Unary(ScalarUnary::Not, _) => Type::BOOL,
            Expr::Value(value) => type_of(*value).clone(),
            Expr::Unary(ScalarUnary::Cast(to), _) => Type::Scalar(*to),
            Expr::Unary(_, operand) => operand.ty(type_of),
            Expr::Binary(operator, _) if operator.gives_truth() => Type::BOOL,
            Expr::Binary(_, sides) => match (sides[0].ty(type_of), sides[1].ty(type_of)) {
                (Type::Scalar(left), Type::Scalar(right)) => Type::Scalar(left.promoted(right)),
                _ => Type::Unknown,
            },
            Expr::Unknown | Expr::Unset => Type::Unknown,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Scalar(data_type) => write!(out, "a scalar of {}", data_type.as_str()),
            Type::Array(array) => {
                write!(
                    out,
                    "a {} of {} {}",
                    array.level.as_str(),
                    format_shape(&array.shape()),
                    array.data_type.as_str()
                )
            }
            Type::List(..) => out.write_str("an array"),
            Type::Unranked(level) => write!(out, "a {}", level.as_str()),
            Type::Handle => out.write_str("a handle"),
            Type::Unknown => out.write_str("not known"),
        }
    }
}
