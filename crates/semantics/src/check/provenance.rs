//! Where a value will lie, once PyPTO has turned a core's tensors into tiles.

use tilescope_ir::ops::{Aliasing, Effects, Op};
use tilescope_ir::{Expr, Function, Placement, ValueId};
use tilescope_model::Space;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Provenance {
    /// Values with one number share their bytes on the core. A slice of a tensor is loaded, and so has its own.
    pub buffer: usize,
    /// For a tensor in global memory, a number that all its windows share.
    pub tensor: Option<usize>,
    /// Whether an operation on a core made it.
    pub is_computed: bool,
    pub space: Option<Space>,
    /// If it is a slice of a tile: its offset in that, and that tile's shape.
    pub slice_of: Option<(Vec<Expr>, Vec<Expr>)>,
    /// Whether `pl.full` made it.
    pub is_filled: bool,
}

impl Provenance {
    pub fn global(number: usize) -> Provenance {
        Provenance { buffer: number, tensor: Some(number), ..Provenance::default() }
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
            (Aliasing::Window(whole), _) => Provenance { buffer: number, ..known(whole) },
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
                    Op::Load(load) => load.target_memory,
                    Op::Move(moved) => Some(moved.target_memory),
                    Op::Create(create) => create.target_memory,
                    Op::Extract(extract) => extract.target_memory,
                    Op::Assemble(assemble) => known(assemble.target).space,
                    Op::Pop(_)
                    | Op::PagedGather(_)
                    | Op::GatherGlobal(_)
                    | Op::JoinShards(_)
                    | Op::Opaque(_)
                    | Op::Transpose(_) => None,
                    _ => Some(Space::Vec),
                };
                Provenance {
                    buffer: number,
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
}

impl Application<'_> {
    /// As a user writes it.
    pub fn spelling(&self) -> String {
        format!("pl.{}", self.op.name())
    }

    /// `None` unless both PyPTO's front end and the device take its elements to be of that type.
    pub fn data_type(&self, value: ValueId) -> Option<tilescope_ir::DataType> {
        Some(self.function.array(value)?.data_type).filter(|_| !self.function.values[value.index()].is_loosely_typed)
    }
}
