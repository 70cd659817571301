//! Gathers: each element of the result comes from a place that an index or a pattern names.

use tilescope_model::Space;
use tilescope_syntax::DataType;

use super::compare::Comparison;
use super::definition::{Indexed, Operation};
use super::effects::{AccessMode, Aliasing, Effects, Window};
use super::evaluation::{Evaluated, Evaluation, Value};
use super::fields::enumeration;
use super::indexed::{Background, IndexedCopy, counters, flat};
use super::signature::*;
use super::typing::*;
use crate::data::{Elements, shape};
use crate::diagnostic::Diagnostic;
use crate::scalar::{Expr, ScalarOp, ValueId};
use crate::types::{ArrayType, Axis, Dimension, Level, format_shape};

pub(super) type Plan = Result<(ArrayType, IndexedCopy), Diagnostic>;

/// The axis that `dim` names, along which `index` selects from `array`.
pub(super) fn indexed_axis(dim: i64, array: &ArrayType, index: &ArrayType) -> Result<usize, Diagnostic> {
    let Some(axis) = shape::axis(dim, array.rank()) else {
        return Err(wrong_shape(format!("{} has no axis {dim}.", format_shape(&array.shape()))));
    };
    let is_too_long =
        |other: usize| other != axis && index.dimensions[other].extent.exceeds(&array.dimensions[other].extent);
    if index.rank() != array.rank() || (0..array.rank()).any(is_too_long) {
        let [index, array] = [index, array].map(|side| format_shape(&side.shape()));
        return Err(wrong_shape(format!("Indices of {index} do not fit {array}.")));
    }
    Ok(axis)
}

operation! {
    pub struct GatherAlong { input: ValueId, index: ValueId, dim: i64 }
    signatures [
        signature(ON_TENSORS, "gather(input, dim, index)", "input at these indices along one axis, as `torch.gather`"),
        signature(IN_TENSOR, "gather(input, index, dim)", "The same, as the compiler prints it"),
    ]
}

impl Indexed for GatherAlong {
    fn plan(&self, typing: &Typing) -> Plan {
        let (input, index) = (typing.array(self.input)?, typing.array(self.index)?);
        let axis = indexed_axis(self.dim, &input, &index)?;
        let result = ArrayType::whole(input.level, input.data_type, index.shape());
        let (point, mut picked) = (flat(&index, &counters(index.rank())), counters(index.rank()));
        picked[axis] = IndexedCopy::found(0);
        let copy =
            IndexedCopy::new(Background::Undefined, index.shape(), self.input, flat(&input, &picked), point.clone());
        Ok((
            result,
            copy.looking_up(self.index, point).within(IndexedCopy::found(0), input.dimensions[axis].extent.clone()),
        ))
    }
}

operation! {
    pub struct GatherFlat { input: ValueId, index: ValueId, tmp: ValueId }
    signatures [
        signature(IN_TILE, "gather(input, index, tmp)", "input at these positions, which count through all its rows"),
    ]
}

impl Indexed for GatherFlat {
    fn plan(&self, typing: &Typing) -> Plan {
        let (input, index) = (typing.array(self.input)?, typing.array(self.index)?);
        let point = IndexedCopy::counter(0);
        let copy = IndexedCopy::new(
            Background::Undefined,
            vec![index.count()],
            self.input,
            IndexedCopy::found(0),
            point.clone(),
        );
        Ok((ArrayType::whole(input.level, input.data_type, index.shape()), copy.looking_up(self.index, point)))
    }

    fn effects(&self, _: Vec<ValueId>) -> Effects {
        Effects::reading([self.input, self.index]).and_scratch(Some(self.tmp))
    }
}

operation! {
    pub struct GatherBlocks { input: ValueId, index: ValueId, output_dtype: Option<DataType> }
    signatures [
        signature(ON_TILES, "gatherb(input, index, output_dtype=)", "The 32 bytes at each of these byte offsets"),
    ]
}

impl Indexed for GatherBlocks {
    fn plan(&self, typing: &Typing) -> Plan {
        let (input, offsets) = (typing.array(self.input)?, typing.matrix(self.index)?);
        let data_type = self.output_dtype.unwrap_or(input.data_type);
        let (in_block, width) = (32 / data_type.bytes() as i64, input.data_type.bytes() as i64);
        let columns = &offsets.dimensions[1];
        let columns = Dimension::new(columns.extent.clone() * in_block, columns.valid().clone() * in_block);
        let result = ArrayType::new(input.level, data_type, vec![offsets.dimensions[0].clone(), columns]);

        let (point, from) = (flat(&offsets, &counters(2)), IndexedCopy::found(0).quotient(width));
        let copy =
            IndexedCopy::new(Background::Undefined, offsets.valid_shape(), self.input, from, point.clone() * in_block);
        Ok((result, IndexedCopy { run: Expr::Integer(32 / width), ..copy.looking_up(self.index, point) }))
    }
}

/// Every `step`th column, from `first` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaskPattern {
    pub first: i64,
    pub step: i64,
}

const fn every(step: i64, first: i64) -> MaskPattern {
    MaskPattern { first, step }
}

const PATTERNS: [(&str, MaskPattern); 7] = [
    ("P0101", every(2, 0)),
    ("P1010", every(2, 1)),
    ("P0001", every(4, 0)),
    ("P0010", every(4, 1)),
    ("P0100", every(4, 2)),
    ("P1000", every(4, 3)),
    ("P1111", every(1, 0)),
];

enumeration!(MaskPattern, prefix "tile.MaskPattern.", first 1, absent None, PATTERNS);

operation! {
    pub struct GatherMask { input: ValueId, mask_pattern: MaskPattern, output_dtype: Option<DataType> }
    signatures [
        signature(
            IN_BOTH,
            "gather_mask(input, mask_pattern, output_dtype=)",
            "The columns of a pattern, with their bits seen as output_dtype",
        ),
        signature(ON_TENSORS, "gather(input, mask_pattern, output_dtype=)", "The same"),
    ]
}

impl Indexed for GatherMask {
    /// The device packs what it picks with no padding, so rows that are valid only in part move the later ones.
    fn plan(&self, typing: &Typing) -> Plan {
        let input = typing.matrix(self.input)?;
        let MaskPattern { first, step } = self.mask_pattern;
        let data_type = self.output_dtype.unwrap_or(input.data_type);
        let (rows, columns) = (&input.dimensions[0], &input.dimensions[1]);
        if columns.extent.clone().remainder(step).differs(&Expr::ZERO) {
            return Err(wrong_shape(format!(
                "This takes one of each {step} columns, and it has {}.",
                format_shape(&input.shape())
            )));
        }
        if data_type.bits() != input.data_type.bits() {
            return Err(wrong_type(format!("{} cannot be seen as {}.", input.data_type.as_str(), data_type.as_str())));
        }
        let result =
            ArrayType::whole(input.level, data_type, [rows.extent.clone(), columns.extent.clone().quotient(step)]);
        let picked = columns.valid().clone().quotient(step);
        let (row, column) = (IndexedCopy::counter(0), IndexedCopy::counter(1));
        let from = flat(&input, &[row.clone(), column.clone() * step + first]);
        let domain = vec![rows.valid().clone(), picked.clone()];
        Ok((result, IndexedCopy::new(Background::Undefined, domain, self.input, from, row * picked + column)))
    }
}

operation! {
    pub struct GatherCompare {
        input: ValueId,
        kvalue: Expr,
        tmp: Option<ValueId>,
        cmp_mode: Comparison,
        offset: Option<i64>,
        out_cols: i64,
        count_dtype: Option<DataType>,
    }
    signatures [
        signature(
            IN_BOTH,
            "gather_compare(input, kvalue, tmp=, cmp_mode=, offset=, out_cols, count_dtype=)",
            "The positions in each row that compare so with kvalue, and how many each row has",
        ),
        signature(ON_TENSORS, "gather(input, kvalue, cmp_mode=, out_cols, offset=, count_dtype=)", "The same"),
    ]
}

impl Operation for GatherCompare {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.matrix(self.input)?;
        let rows = input.dimensions[0].extent.clone();
        let positions = ArrayType::whole(input.level, DataType::Int32, [rows.clone(), self.out_cols.max(0).into()]);
        let counts = ArrayType::whole(input.level, self.count_dtype.unwrap_or(DataType::Int32), [Expr::ONE, rows]);
        Ok(vec![positions.into(), counts.into()])
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.input]).and_scratch(self.tmp)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.read(self.input)?;
        let threshold = run.read_operand(&self.kvalue, input.data_type)?;
        let matches = |row: usize| {
            let columns = if row < input.valid[0] { input.valid_columns() } else { 0 };
            let positions = (0..columns).map(|column| row * input.columns() + column);
            Vec::from_iter(
                positions.filter(|at| self.cmp_mode.holds(input.elements.get(*at), threshold.elements.get(0))),
            )
        };
        let positions = run.produce_at(0, |shape| {
            let mut positions = vec![-1; shape::count(shape)];
            for (row, room) in positions.chunks_mut(shape[1].max(1)).enumerate() {
                for (slot, position) in room.iter_mut().zip(matches(row)) {
                    *slot = position as i64 + self.offset.unwrap_or(0);
                }
            }
            Ok(Elements::Integers(positions))
        })?;
        let counts = run.produce_at(1, |shape| {
            Ok(Elements::Integers((0..shape[1]).map(|row| matches(row).len() as i64).collect()))
        })?;
        Ok(Value::List(vec![positions.into(), counts.into()].into()))
    }

    fn result_count(&self) -> usize {
        2
    }
}

operation! {
    pub struct GatherRow {
        target: ValueId,
        source: ValueId,
        dst_offset: Vec<Expr>,
        src_offset: Vec<Expr>,
        shape: Vec<Expr>,
        transpose: bool,
        valid_shape: Option<Vec<Expr>>,
    }
    signatures [
        signature(
            ANYWHERE,
            "gather_row(target, source, dst_offset, src_offset, shape, transpose=, valid_shape=)",
            "target, with a window of a tensor loaded into it",
        ),
    ]
}

impl GatherRow {
    /// The part of the source that is copied.
    pub fn copied(&self) -> &[Expr] {
        self.valid_shape.as_ref().unwrap_or(&self.shape)
    }
}

impl Operation for GatherRow {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (target, source) = (typing.matrix(self.target)?, typing.matrix(self.source)?);
        require_rank("offset", &self.dst_offset, &target)?;
        for part in [&self.src_offset, &self.shape, self.copied()] {
            require_rank("window", part, &source)?;
        }
        one(target.view())
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        let mut written = Window { offset: self.dst_offset.clone(), shape: self.copied().to_vec() };
        if self.transpose {
            written.shape.reverse();
        }
        let read = Window { offset: self.src_offset.clone(), shape: self.shape.clone() };
        let effects = Effects::default().and(AccessMode::Write, self.target, Some(written));
        effects.and_global(AccessMode::Read, self.source, Some(read)).giving(Aliasing::InPlace(self.target))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (target, source) = (run.array(self.target)?, run.array(self.source)?);
        let copied = shape::lesser(&run.extents(self.copied())?, &run.extents(&self.shape)?);
        let window = source.window(&run.offset_into(&source, &self.src_offset)?, &copied, &copied)?;
        let part = run.read_array(&if self.transpose { window.transposed(0, 1) } else { window })?;
        super::transfer::write_window(run, &target, &self.dst_offset, part, super::fields::Atomic(false))?;
        run.give((*target).clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coalesce {
    Rows,
    Elements,
}

enumeration!(
    Coalesce, prefix "", first 0, absent Some(Coalesce::Rows),
    [("row", Coalesce::Rows), ("elem", Coalesce::Elements)]
);

/// What an index outside its tensor gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outside {
    Undefined,
    Clamp,
    Wrap,
    Zero,
}

const OUTSIDE: [(&str, Outside); 4] =
    [("undefined", Outside::Undefined), ("clamp", Outside::Clamp), ("wrap", Outside::Wrap), ("zero", Outside::Zero)];

enumeration!(Outside, prefix "", first 0, absent Some(Outside::Undefined), OUTSIDE);

operation! {
    pub struct GatherGlobal {
        input: ValueId,
        index: ValueId,
        coalesce: Coalesce,
        gather_oob: Outside,
        target_memory: Option<Space>,
        scratch: Option<ValueId>,
        valid_shape: Option<Vec<Expr>>,
    }
    signatures [
        signature(
            ON_TILES,
            "mgather(input, index, coalesce=, gather_oob=, target_memory=, scratch=, valid_shape=)",
            "These rows or elements of a tensor, as a tile",
        ),
    ]
}

impl Indexed for GatherGlobal {
    fn plan(&self, typing: &Typing) -> Plan {
        let (input, index) = (typing.array(self.input)?, typing.matrix(self.index)?);
        let width = input.dimension(Axis::Columns).extent.clone();
        let (dimensions, run) = match self.coalesce {
            Coalesce::Elements => (index.dimensions.clone(), Expr::ONE),
            Coalesce::Rows => {
                let rows = &index.dimensions[usize::from(index.dimensions[0].extent.is(1))];
                (vec![rows.clone(), Dimension::whole(width.clone())], width)
            }
        };
        let mut result =
            ArrayType { space: self.target_memory, ..ArrayType::new(Level::Tile, input.data_type, dimensions) };
        for (dimension, limit) in result.dimensions.iter_mut().zip(self.valid_shape.iter().flatten()) {
            *dimension = dimension.limited(typing.scalar(limit));
        }

        // The device reads an index as unsigned, so a negative one is past the end.
        let unsigned = Expr::binary(ScalarOp::BitAnd, IndexedCopy::found(0), Expr::Integer(u32::MAX.into()));
        let count = input.count().quotient(run.clone().max(1));
        let picked = match self.gather_oob {
            Outside::Clamp => unsigned.min(count - 1),
            Outside::Wrap => unsigned.remainder(count.max(1)),
            Outside::Undefined | Outside::Zero => unsigned,
        };
        let background = if self.gather_oob == Outside::Zero { Background::Zero } else { Background::Undefined };
        let point = flat(&index, &counters(2));
        let copy = IndexedCopy::new(
            background,
            index.valid_shape(),
            self.input,
            picked * run.clone(),
            point.clone() * run.clone(),
        );
        Ok((result, IndexedCopy { run, warns: false, ..copy.looking_up(self.index, point) }))
    }

    fn effects(&self, _: Vec<ValueId>) -> Effects {
        let effects = Effects::default().and_global(AccessMode::Read, self.input, None);
        // The cube's indices stay in global memory too.
        let effects = match self.target_memory {
            Some(Space::Mat) => effects.and_global(AccessMode::Read, self.index, None),
            _ => effects.and(AccessMode::Read, self.index, None),
        };
        self.scratch
            .into_iter()
            .fold(effects, |effects, scratch| effects.and_global(AccessMode::Scratch, scratch, None))
    }
}

operation! {
    pub struct PagedGather {
        input: ValueId,
        index: ValueId,
        block_table: ValueId,
        block_size: i64,
        size: i64,
        max_indices: i64,
        col_off: Option<i64>,
        is_trans: bool,
        level: Level,
    }
    signatures [
        signature(
            ANYWHERE,
            "paged_gather(input, index, block_table, block_size, size, max_indices, space=, col_off=, is_trans=, \
             is_b_matrix=)",
            "These rows of a paged tensor, found through its table of blocks",
        ),
    ]
}

impl Indexed for PagedGather {
    fn plan(&self, typing: &Typing) -> Plan {
        let (input, index) = (typing.matrix(self.input)?, typing.array(self.index)?);
        let start = self.col_off.unwrap_or(0);
        let is_too_wide = Expr::Integer(start.saturating_add(self.size)).exceeds(&input.dimensions[1].extent);
        if is_too_wide || self.block_size < 1 || self.size < 1 || self.max_indices < 1 || start < 0 {
            return Err(wrong_shape(format!("These columns and blocks do not fit {}.", format_shape(&input.shape()))));
        }
        let (token, block) = (IndexedCopy::found(0), IndexedCopy::found(1));
        let row = block * self.block_size + token.clone().remainder(self.block_size);
        let (rows, position) = (index.count().min(self.max_indices), IndexedCopy::counter(0));

        let (shape, copy) = if self.is_trans {
            let column = IndexedCopy::counter(1);
            let (from, to) =
                (flat(&input, &[row, column.clone() + start]), column * self.max_indices + position.clone());
            let copy = IndexedCopy::new(Background::Undefined, vec![rows, self.size.into()], self.input, from, to);
            ([self.size, self.max_indices], copy)
        } else {
            let (from, to) = (flat(&input, &[row, start.into()]), position.clone() * self.size);
            let copy = IndexedCopy::new(Background::Undefined, vec![rows], self.input, from, to);
            ([self.max_indices, self.size], IndexedCopy { run: self.size.into(), ..copy })
        };
        let copy = copy.looking_up(self.index, position).looking_up(self.block_table, token.quotient(self.block_size));
        Ok((ArrayType::whole(self.level, input.data_type, shape.map(Expr::Integer)), copy))
    }

    fn effects(&self, arrays: Vec<ValueId>) -> Effects {
        arrays.into_iter().fold(Effects::default(), |effects, array| effects.and_global(AccessMode::Read, array, None))
    }
}
