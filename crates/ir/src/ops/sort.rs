//! Sorting. It works on records of 8 bytes, greatest value first: the value in the first four, and an index in the rest.

use std::cmp::Ordering;

use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::Effects;
use super::evaluation::{Evaluated, Evaluation};
use super::signature::*;
use super::typing::*;
use crate::data::{Dense, Elements, UNDEFINED, shape};
use crate::diagnostic::Diagnostic;
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Axis, Dimension};

pub const RECORD_BYTES: usize = 8;
pub const SORTED_BLOCK: usize = 32;

type Record = [u8; RECORD_BYTES];

fn require_sortable(array: &ArrayType) -> Result<(), Diagnostic> {
    if !matches!(array.data_type, DataType::Fp16 | DataType::Fp32) {
        return Err(wrong_type(format!("Only FP16 and FP32 can be sorted, and this is {}.", array.data_type.as_str())));
    }
    Ok(())
}

/// A NaN counts as the least.
fn key(record: &Record, data_type: DataType) -> f32 {
    let value = match data_type {
        DataType::Fp16 => half::f16::from_le_bytes([record[0], record[1]]).to_f32(),
        _ => f32::from_le_bytes([record[0], record[1], record[2], record[3]]),
    };
    if value.is_nan() { f32::NEG_INFINITY } else { value }
}

fn index_of(record: &Record) -> u32 {
    u32::from_le_bytes([record[4], record[5], record[6], record[7]])
}

/// Of two equal values, that of the earlier list comes first.
fn merge(mut lists: Vec<&[Record]>, data_type: DataType, stops_when_one_ends: bool) -> Vec<Record> {
    let mut merged = Vec::new();
    loop {
        let heads = lists.iter().enumerate().filter_map(|(list, rest)| Some((list, key(rest.first()?, data_type))));
        let Some((best, _)) = heads.reduce(|best, next| if next.1 > best.1 { next } else { best }) else {
            return merged;
        };
        merged.push(lists[best][0]);
        lists[best] = &lists[best][1..];
        if stops_when_one_ends && lists[best].is_empty() {
            return merged;
        }
    }
}

/// The valid records of its first row.
fn records(values: &Dense) -> Vec<Record> {
    let mut bytes = values.bytes();
    bytes.truncate(values.valid_columns() * values.data_type.bytes());
    bytes.as_chunks().0.to_vec()
}

/// The rest of the result is undefined.
fn elements_of(records: Vec<Record>, data_type: DataType, shape: &[usize]) -> Elements {
    let mut bytes = records.into_flattened();
    bytes.resize(shape::count(shape) * data_type.bytes(), UNDEFINED);
    Elements::decode(&bytes, data_type)
}

operation! {
    pub struct Sort32 { input: ValueId, index: ValueId }
    signatures [
        signature(
            ANYWHERE,
            "sort32(input, index)",
            "Each 32 of a row as records of a value and its index, greatest first",
        ),
    ]
}

impl Operation for Sort32 {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (input, index) = (typing.array(self.input)?, typing.array(self.index)?);
        require_sortable(&input)?;
        require_integers(&index)?;
        let columns = &input.dimension(Axis::Columns).extent;
        let is_ragged = columns.clone().remainder(SORTED_BLOCK as i64).differs(&Expr::ZERO);
        if is_ragged || columns.differs(&index.dimension(Axis::Columns).extent) || input.rank() == 0 {
            return Err(wrong_shape("The values and their indices need the same multiple of 32 columns."));
        }
        if input.data_type == DataType::Fp16 {
            let message = "A record takes four FP16 elements, and PyPTO makes room for two, so the device writes past the result.";
            typing.hazard(message.into(), "Cast the values to `pl.FP32` first.");
        }
        let mut result = ArrayType::whole(input.level, input.data_type, input.shape());
        result.dimensions[input.rank() - 1] = Dimension::whole(columns.clone() * 2);
        one(result)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (input, index) = (run.read(self.input)?, run.read(self.index)?);
        let data_type = input.data_type;
        run.produce(|shape| {
            let (values, indices) = (input.bytes(), index.elements.encode(DataType::Uint32));
            let (columns, width) = (input.columns(), data_type.bytes());
            // One row of indices serves all the rows.
            let has_one_row =
                shape::count(&index.valid) <= index.valid_columns() || index.elements.len() < input.elements.len();
            let record_at = |position: usize| {
                let of_index = if has_one_row { position % columns } else { position };
                let mut record = [0; RECORD_BYTES];
                record[..width].copy_from_slice(&values[position * width..][..width]);
                record[4..].copy_from_slice(&indices[of_index * 4..][..4]);
                record
            };
            let mut sorted = Vec::new();
            for start in (0..input.elements.len()).step_by(SORTED_BLOCK) {
                let mut block = Vec::from_iter((start..start + SORTED_BLOCK).map(record_at));
                // Of two equal values, that with the smaller index comes first.
                block.sort_by(|a, b| {
                    let by_value = key(b, data_type).partial_cmp(&key(a, data_type)).unwrap_or(Ordering::Equal);
                    by_value.then(index_of(a).cmp(&index_of(b)))
                });
                // The device leaves out a block that is not valid throughout.
                if start % columns + SORTED_BLOCK > input.valid_columns() {
                    block.fill([UNDEFINED; RECORD_BYTES]);
                }
                sorted.extend(block);
            }
            Ok(elements_of(sorted, data_type, shape))
        })
    }
}

operation! {
    pub struct MergeRuns { input: ValueId, block_len: Expr }
    signatures [
        signature(
            IN_BOTH,
            "mrgsort_format1(input, block_len)",
            "Each four sorted runs of block_len elements, merged into one",
        ),
        signature(ANYWHERE, "mrgsort(input, block_len)", "The same"),
    ]
}

impl Operation for MergeRuns {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        require_sortable(&input)?;
        if typing.array_operand(&self.block_len).is_some() {
            return Err(wrong_type("`block_len` must be a scalar."));
        }
        let length = typing.scalar(&self.block_len);
        if length.clone().remainder(64).differs(&Expr::ZERO) || Expr::ONE.exceeds(&length) {
            return Err(wrong_shape("`block_len` must be a positive multiple of 64."));
        }
        if input.count().exceeds(&input.dimension(Axis::Columns).extent) {
            typing.hazard("The device merges only the first row.".into(), "Merge one row at a time.");
        }
        one(ArrayType::whole(input.level, input.data_type, input.shape()))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.read(self.input)?;
        let length = run.integer(&self.block_len)? as usize * input.data_type.bytes() / RECORD_BYTES;
        run.produce(|shape| {
            let all = records(&input);
            let groups = all.chunks_exact(length.saturating_mul(4));
            let merged = groups.flat_map(|group| merge(group.chunks(length).collect(), input.data_type, false));
            Ok(elements_of(merged.collect(), input.data_type, shape))
        })
    }
}

operation! {
    pub struct MergeLists {
        src0: ValueId,
        src1: ValueId,
        src2: Option<ValueId>,
        src3: Option<ValueId>,
        tmp: Option<ValueId>,
        /// Whether it stops as soon as one list ends.
        exhausted: bool,
    }
    signatures [
        signature(
            ON_TENSORS,
            "mrgsort(src0, src1, src2=, src3=, tmp=, exhausted=)",
            "Two to four sorted rows, merged into one",
        ),
        signature(IN_TILE, "mrgsort(src0, src1, src2=, src3=, tmp=, exhausted=)", "The same, in the shape of tmp"),
        signature(
            IN_TENSOR,
            "mrgsort_format2(src0, src1, src2=, src3=, exhausted=)",
            "The same, as the compiler prints it",
        ),
        signature(IN_TILE, "mrgsort_format2(src0, src1, tmp, exhausted=)", "The same"),
        signature(IN_TILE, "mrgsort_format2(src0, src1, src2, tmp, exhausted=)", "The same"),
        signature(IN_TILE, "mrgsort_format2(src0, src1, src2, src3, tmp, exhausted=)", "The same"),
    ]
}

impl MergeLists {
    pub fn lists(&self) -> Vec<ValueId> {
        [self.src0, self.src1].into_iter().chain(self.src2).chain(self.src3).collect()
    }
}

impl Operation for MergeLists {
    fn infer(&self, typing: &Typing) -> Inferred {
        let first = typing.matrix(self.src0)?;
        require_sortable(&first)?;
        let mut columns = Expr::ZERO;
        for list in self.lists() {
            let list = typing.matrix(list)?;
            if list.data_type != first.data_type {
                return Err(wrong_type("The rows to merge need one type."));
            }
            columns = columns + list.dimensions[1].extent.clone();
        }
        let shape = match self.tmp {
            Some(room) => typing.matrix(room)?.shape(),
            None => vec![first.dimensions[0].extent.clone(), columns],
        };
        one(ArrayType::whole(first.level, first.data_type, shape))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading(self.lists()).and_scratch(self.tmp)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let lists: Vec<Dense> = self.lists().into_iter().map(|list| run.read(list)).collect::<Result<_, _>>()?;
        let data_type = lists[0].data_type;
        run.produce(|shape| {
            let lists = Vec::from_iter(lists.iter().map(records));
            Ok(elements_of(
                merge(lists.iter().map(Vec::as_slice).collect(), data_type, self.exhausted),
                data_type,
                shape,
            ))
        })
    }
}
