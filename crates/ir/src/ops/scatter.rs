//! Scatters: each element of the source goes to a place that an index or a pattern names. Of two that go to one
//! place, the later stays.

use super::definition::Indexed;
use super::effects::{AccessMode, Aliasing, Effects};
use super::gather::{MaskPattern, Plan, indexed_axis};
use super::indexed::{Background, IndexedCopy, counters, flat};
use super::signature::*;
use super::typing::*;
use crate::diagnostic::Diagnostic;
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Axis, format_shape};

fn require_one_type(source: &ArrayType, target: &ArrayType) -> Result<(), Diagnostic> {
    if source.data_type != target.data_type {
        let (from, to) = (source.data_type.as_str(), target.data_type.as_str());
        return Err(wrong_type(format!("Elements of {from} cannot be scattered among those of {to}.")));
    }
    Ok(())
}

/// The source and the indices of a scatter that has an index for each element.
fn paired(typing: &Typing, source: ValueId, index: ValueId, target: &ArrayType) -> Result<ArrayType, Diagnostic> {
    let (source, index) = (typing.array(source)?, typing.array(index)?);
    require_one_type(&source, target)?;
    if source.has_other_shape(&index) {
        let [source, index] = [source, index].map(|side| format_shape(&side.shape()));
        return Err(wrong_shape(format!("The values are {source}, and their indices are {index}.")));
    }
    Ok(index)
}

operation! {
    pub struct ScatterAlong { input: ValueId, index: ValueId, source: ValueId, dim: i64 }
    signatures [
        signature(
            ON_TENSORS,
            "scatter(input, dim, index, source)",
            "A copy of input, with source at these indices along one axis",
        ),
        signature(IN_TENSOR, "scatter(input, index, source, dim)", "The same, as the compiler prints it"),
    ]
}

impl Indexed for ScatterAlong {
    fn plan(&self, typing: &Typing) -> Plan {
        let input = typing.array(self.input)?;
        let index = paired(typing, self.source, self.index, &input)?;
        let axis = indexed_axis(self.dim, &input, &index)?;
        let (point, mut place) = (flat(&index, &counters(index.rank())), counters(index.rank()));
        place[axis] = IndexedCopy::found(0);
        let background = Background::CopyOf(self.input);
        let copy = IndexedCopy::new(background, index.valid_shape(), self.source, point.clone(), flat(&input, &place));
        let copy =
            copy.looking_up(self.index, point).within(IndexedCopy::found(0), input.dimensions[axis].extent.clone());
        Ok((input.with_data_type(input.data_type), copy))
    }
}

operation! {
    pub struct ScatterFlat { target: ValueId, source: ValueId, index: ValueId }
    signatures [
        signature(
            IN_TILE,
            "scatter(target, source, index)",
            "target, cleared, with source at these positions, which count through all its rows",
        ),
    ]
}

fn clearing(target: ValueId, others: impl IntoIterator<Item = ValueId>) -> Effects {
    Effects::reading(others).and(AccessMode::Write, target, None).giving(Aliasing::InPlace(target))
}

impl Indexed for ScatterFlat {
    fn plan(&self, typing: &Typing) -> Plan {
        let target = typing.array(self.target)?;
        let index = paired(typing, self.source, self.index, &target)?;
        let (point, background) = (flat(&index, &counters(index.rank())), Background::Cleared(self.target));
        let copy = IndexedCopy::new(background, index.valid_shape(), self.source, point.clone(), IndexedCopy::found(0));
        Ok((target.view(), copy.looking_up(self.index, point)))
    }

    fn effects(&self, _: Vec<ValueId>) -> Effects {
        clearing(self.target, [self.source, self.index])
    }
}

operation! {
    /// The instruction clears its target. On tensors, PyPTO puts the other columns back.
    pub struct ScatterMask(keeps_the_rest: bool) { source: ValueId, target: ValueId, mask_pattern: MaskPattern }
    signatures [
        variant(
            IN_TENSOR,
            "scatter_mask(source, target, mask_pattern)",
            true,
            "A copy of target, with source in the columns of a pattern",
        ),
        variant(ON_TENSORS, "scatter(source, mask_pattern, target)", true, "The same"),
        variant(
            IN_TILE,
            "scatter_mask(target, source, mask_pattern)",
            false,
            "target, cleared, with source in the columns of a pattern",
        ),
    ]
}

impl Indexed for ScatterMask {
    fn plan(&self, typing: &Typing) -> Plan {
        let (source, target) = (typing.matrix(self.source)?, typing.matrix(self.target)?);
        require_one_type(&source, &target)?;
        let MaskPattern { first, step } = self.mask_pattern;
        let spread = [source.dimensions[0].extent.clone(), source.dimensions[1].extent.clone() * step];
        if spread.iter().zip(target.shape()).any(|(needed, own)| needed.differs(&own)) {
            let (needed, own) = (format_shape(&spread), format_shape(&target.shape()));
            return Err(wrong_shape(format!("This pattern fills {needed}, and its target is {own}.")));
        }
        let to = flat(&target, &[IndexedCopy::counter(0), IndexedCopy::counter(1) * step + first]);
        let (result, background) = match self.keeps_the_rest {
            true => (target.with_data_type(target.data_type), Background::CopyOf(self.target)),
            false => (target.view(), Background::Cleared(self.target)),
        };
        Ok((result, IndexedCopy::new(background, source.valid_shape(), self.source, flat(&source, &counters(2)), to)))
    }

    fn effects(&self, arrays: Vec<ValueId>) -> Effects {
        if self.keeps_the_rest { Effects::reading(arrays) } else { clearing(self.target, [self.source]) }
    }
}

operation! {
    pub struct ScatterRows { input: ValueId, index: ValueId, source: ValueId, dim: i64 }
    signatures [
        signature(
            ANYWHERE,
            "scatter_update(input, dim, index, source)",
            "A copy of input, with the rows of source at these rows",
        ),
        signature(ANYWHERE, "scatter_update(input, index, source, dim)", "The same"),
    ]
}

impl Indexed for ScatterRows {
    fn plan(&self, typing: &Typing) -> Plan {
        let (input, index, source) = (typing.array(self.input)?, typing.array(self.index)?, typing.array(self.source)?);
        require_one_type(&source, &input)?;
        let width = input.dimension(Axis::Columns).extent.clone();
        if self.dim != -2 || source.count().differs(&(index.count() * width.clone())) {
            return Err(wrong_shape("This needs `dim=-2`, and one row of the source for each index."));
        }
        let row = flat(&index, &counters(index.rank()));
        let (from, to) = (row.clone() * width.clone(), IndexedCopy::found(0) * width.clone());
        let copy = IndexedCopy::new(Background::CopyOf(self.input), index.valid_shape(), self.source, from, to);
        Ok((input.with_data_type(input.data_type), IndexedCopy { run: width, ..copy.looking_up(self.index, row) }))
    }
}

operation! {
    pub struct ScatterGlobal { source: ValueId, index: ValueId, target: ValueId }
    signatures [
        signature(
            ON_TILES,
            "mscatter(source, index, target)",
            "The tensor target, with source at these positions, which count through all its rows",
        ),
    ]
}

impl Indexed for ScatterGlobal {
    fn plan(&self, typing: &Typing) -> Plan {
        let target = typing.array(self.target)?;
        let index = paired(typing, self.source, self.index, &target)?;
        let domain: Vec<Expr> = typing.array(self.source)?.valid_shape();
        let (point, background) = (flat(&index, &counters(index.rank())), Background::InPlace(self.target));
        let copy = IndexedCopy::new(background, domain, self.source, point.clone(), IndexedCopy::found(0));
        Ok((target.view(), copy.looking_up(self.index, point)))
    }

    fn effects(&self, _: Vec<ValueId>) -> Effects {
        let effects = Effects::reading([self.source, self.index]).and_global(AccessMode::Write, self.target, None);
        effects.giving(Aliasing::InPlace(self.target))
    }
}
