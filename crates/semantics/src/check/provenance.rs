//! Where a value will lie, once PyPTO has turned a core's tensors into tiles.

use tilescope_ir::ops::{Aliasing, CoreQuery, Effects, Op};
use tilescope_ir::{Axis, DataType, Expr, Function, Placement, ScalarOp, ScalarUnary, ValueId};
use tilescope_model::Space;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Provenance {
    /// Values with one number share their bytes on the core. A slice of a tensor is loaded, and so has its own.
    pub buffer: usize,
    /// For a tensor in global memory, a number that its later versions share.
    pub tensor: Option<usize>,
    /// Whether an operation on a core made it.
    pub is_computed: bool,
    pub space: Option<Space>,
    /// If it is a slice of a tile: its offset in that, and that tile's shape.
    pub slice_of: Option<(Vec<Expr>, Vec<Expr>)>,
    /// Whether `pl.full` made it.
    pub is_filled: bool,
    /// Whether a load made it, which leaves the space to PyPTO unless it names one.
    pub is_loaded: bool,
    /// The number of the task that made it, if one did.
    pub task: Option<usize>,
    /// The type that PyPTO's front end gives it, where that is certain. The device may compute in another.
    pub declared_type: Option<DataType>,
    /// For a scalar, how little PyPTO can know of it as it compiles.
    pub variation: Variation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variation {
    /// PyPTO may fold it to a constant.
    #[default]
    MayBeConstant,
    /// It follows a loop's counter or a block's number, whose bounds are known.
    Bounded,
    /// It follows an element of a tensor.
    Unbounded,
}

impl Variation {
    /// It errs towards a constant wherever terms may cancel.
    pub fn of(scalar: &Expr, known: &dyn Fn(ValueId) -> Provenance) -> Variation {
        match scalar {
            Expr::Value(value) => known(*value).variation,
            Expr::Unary(ScalarUnary::Cast(_) | ScalarUnary::Negate, operand) => Variation::of(operand, known),
            Expr::Binary(operator, sides) => {
                let [left, right] = sides.each_ref().map(|side| Variation::of(side, known));
                let has_factor = sides.iter().any(|side| side.number().is_some_and(|factor| factor.is_true()));
                match operator {
                    ScalarOp::Add | ScalarOp::Subtract if left != right => left.max(right),
                    ScalarOp::Multiply if has_factor => left.max(right),
                    ScalarOp::Min | ScalarOp::Max if left != right && left.max(right) == Variation::Unbounded => {
                        Variation::Unbounded
                    }
                    _ => Variation::MayBeConstant,
                }
            }
            _ => Variation::MayBeConstant,
        }
    }
}

/// Where code stands towards the `pl.split_aiv` regions of its task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lanes {
    NoRegion,
    Outside,
    /// With the axis that the lanes share.
    Inside(Option<Axis>),
}

impl Provenance {
    pub fn global(number: usize) -> Provenance {
        Provenance { buffer: number, tensor: Some(number), ..Provenance::default() }
    }

    pub fn is_in_vec(&self) -> bool {
        self.space == Some(Space::Vec) || (self.is_loaded && self.space.is_none())
    }

    pub fn scalar(variation: Variation) -> Provenance {
        Provenance { variation, ..Provenance::default() }
    }

    /// `number` has not been used yet.
    pub fn of_result(
        function: &Function,
        (op, effects): (&Op, &Effects),
        known: &dyn Fn(ValueId) -> Provenance,
        placement: Placement,
        number: usize,
    ) -> Provenance {
        match (effects.result, op) {
            (_, Op::Let(scalar)) => Provenance::scalar(Variation::of(&scalar.value, known)),
            (_, Op::Read(_)) => Provenance::scalar(Variation::Unbounded),
            (_, Op::Query(query)) if query.what == CoreQuery::BlockIndex => Provenance::scalar(Variation::Bounded),
            (Aliasing::Window(whole), _) if known(whole).is_computed => {
                let (mut slice, offset) =
                    (known(whole), effects.window.as_ref().map_or(Vec::new(), |window| window.offset.clone()));
                slice.slice_of = match slice.slice_of {
                    Some((outer, shape)) if outer.len() == offset.len() => {
                        Some((outer.into_iter().zip(offset).map(|(a, b)| a + b).collect(), shape))
                    }
                    _ => function.array(whole).map(|whole| (offset, whole.shape())),
                };
                slice
            }
            // A core loads a slice, so a write to it stays on the core. Elsewhere it is an argument of its own.
            (Aliasing::Window(_), _) if placement == Placement::Core => {
                Provenance { buffer: number, ..Provenance::default() }
            }
            (Aliasing::Window(_), _) => Provenance::global(number),
            (
                Aliasing::View(same) | Aliasing::InPlace(same),
                Op::Alias(_) | Op::Assemble(_) | Op::Store(_) | Op::Write(_),
            ) => known(same),
            // PyPTO does not follow a tensor through a reshape.
            (Aliasing::View(same), Op::Reshape(_)) => {
                Provenance { tensor: known(same).tensor.map(|_| number), slice_of: None, ..known(same) }
            }
            (Aliasing::View(same) | Aliasing::InPlace(same), _) => Provenance { slice_of: None, ..known(same) },
            (_, Op::Create(_)) if placement != Placement::Core => Provenance::global(number),
            _ => {
                let space = match op {
                    Op::Matmul(_) => Some(Space::Acc),
                    Op::Load(_) | Op::Move(_) | Op::Create(_) | Op::Extract(_) => op.stated_space(),
                    Op::Assemble(assemble) => known(assemble.target).space,
                    Op::Pop(_)
                    | Op::PagedGather(_)
                    | Op::GatherGlobal(_)
                    | Op::JoinShards(_)
                    | Op::Opaque(_)
                    | Op::Transpose(_) => None,
                    _ => Some(Space::Vec),
                };
                let declared_type = match op {
                    Op::Matmul(product) if product.acc.is_none() => {
                        let factor = function.array(product.lhs).filter(|factor| !factor.is_tile());
                        factor.map(|factor| product.out_dtype.unwrap_or(factor.data_type))
                    }
                    Op::Binary(binary)
                        if matches!(binary.rhs, Expr::Float(_)) && function.tile(binary.lhs).is_none() =>
                    {
                        function.array(binary.lhs).filter(|lhs| lhs.data_type.is_float()).map(|_| DataType::Fp32)
                    }
                    Op::Create(create) => Some(create.dtype),
                    _ => None,
                };
                Provenance {
                    buffer: number,
                    declared_type,
                    is_loaded: matches!(op, Op::Load(_)),
                    is_computed: true,
                    space,
                    is_filled: matches!(op, Op::Full(_)),
                    ..Provenance::default()
                }
            }
        }
    }
}

/// One operation, with what is known around it.
pub(super) struct Application<'a> {
    pub function: &'a Function,
    pub op: &'a Op,
    pub effects: &'a Effects,
    pub result: Option<ValueId>,
    pub provenance: &'a dyn Fn(ValueId) -> Provenance,
    pub placement: Placement,
    pub platform: tilescope_model::Platform,
    /// Whether two vector lanes share the work, so that each tile may be half its size.
    pub is_split: bool,
    pub lanes: Lanes,
    /// The number of the task at hand.
    pub task: usize,
}

impl Application<'_> {
    /// As a user writes it.
    pub fn spelling(&self) -> String {
        format!("pl.{}", self.op.name())
    }

    /// Whether a scalar is certain to be no constant for PyPTO.
    pub fn varies(&self, scalar: &Expr) -> bool {
        Variation::of(scalar, self.provenance) != Variation::MayBeConstant
    }

    /// Whether a scalar is certain to be no constant, even with the bounds of all loops at hand.
    pub fn follows_data(&self, scalar: &Expr) -> bool {
        Variation::of(scalar, self.provenance) == Variation::Unbounded
    }

    /// `None` unless both PyPTO's front end and the device take its elements to be of that type.
    pub fn data_type(&self, value: ValueId) -> Option<DataType> {
        Some(self.function.array(value)?.data_type).filter(|_| !self.function.values[value.index()].is_loosely_typed)
    }
}
