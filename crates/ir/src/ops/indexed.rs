//! The one primitive that gathers and scatters are lowered to, before both engines.
//!
//! `gather(x, dim=-1, index=at)`, with `x` of [8, 32] and `at` of [8, 16], is:
//!
//! ```text
//! for i in 0..8, j in 0..16:                    the domain
//!     k = at.flat[i * 16 + j]                   a lookup
//!     result.flat[i * 16 + j] = x.flat[i * 32 + k]     if 0 <= k < 32
//! ```

use tilescope_model::Code;

use super::evaluation::{Evaluated, Evaluation, Value};
use crate::data::{Array, Dense, Elements, UNDEFINED, shape};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, Number, ScalarOp, ValueId};
use crate::types::ArrayType;

/// What the destination holds where nothing is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// It is the result, and the rest is undefined.
    Undefined,
    /// It is the result, and the rest is zero.
    Zero,
    /// It is the result, which starts as a copy of this.
    CopyOf(ValueId),
    /// It is this tile, which is cleared first.
    Cleared(ValueId),
    /// It is this tensor.
    InPlace(ValueId),
}

/// An element of an array of indices.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub array: ValueId,
    pub position: Expr,
}

/// Positions count elements row by row. Their expressions name [`IndexedCopy::counter`] and [`IndexedCopy::found`].
#[derive(Clone, Debug)]
pub struct IndexedCopy {
    pub background: Background,
    pub domain: Vec<Expr>,
    pub lookups: Vec<Lookup>,
    pub source: ValueId,
    pub from: Expr,
    pub to: Expr,
    /// How many elements in a row each point of the domain copies.
    pub run: Expr,
    /// A point at which this fails is left out, as is one that would leave either array.
    pub condition: Expr,
    /// Whether such a point is the program's mistake.
    pub warns: bool,
}

impl IndexedCopy {
    pub(super) const MAX_AXES: u32 = 16;

    pub fn counter(axis: usize) -> Expr {
        ValueId(u32::MAX - axis as u32).into()
    }

    /// The value of a lookup.
    pub fn found(lookup: usize) -> Expr {
        ValueId(u32::MAX - IndexedCopy::MAX_AXES - lookup as u32).into()
    }

    /// Its place among the counters and then the lookups, if it is one of them.
    pub fn variable(&self, value: ValueId) -> Option<usize> {
        match u32::MAX - value.0 {
            axis if axis < IndexedCopy::MAX_AXES => Some(axis as usize),
            later => Some((later - IndexedCopy::MAX_AXES) as usize)
                .filter(|lookup| *lookup < self.lookups.len())
                .map(|lookup| self.domain.len() + lookup),
        }
    }

    /// One element for each point of `domain`, with nothing looked up yet.
    pub(super) fn new(background: Background, domain: Vec<Expr>, source: ValueId, from: Expr, to: Expr) -> IndexedCopy {
        let (run, condition) = (Expr::ONE, Expr::Bool(true));
        IndexedCopy { background, domain, lookups: Vec::new(), source, from, to, run, condition, warns: true }
    }

    pub(super) fn looking_up(mut self, array: ValueId, position: Expr) -> IndexedCopy {
        self.lookups.push(Lookup { array, position });
        self
    }

    /// Leaves out the points at which `index` is not from 0 up to `end`.
    pub(super) fn within(mut self, index: Expr, end: Expr) -> IndexedCopy {
        let is_past_start = Expr::binary(ScalarOp::GreaterOrEqual, index.clone(), Expr::ZERO);
        let is_inside = Expr::binary(ScalarOp::And, is_past_start, Expr::binary(ScalarOp::Less, index, end));
        self.condition = Expr::binary(ScalarOp::And, self.condition, is_inside);
        self
    }

    /// Each point as the position that it copies from and the one that it copies to, or `None` if it is left out.
    fn points(&self, domain: &[usize], tables: &[Dense]) -> impl Iterator<Item = Option<[usize; 2]>> {
        let mut variables = vec![0; domain.len() + tables.len()];
        (0..shape::count(domain)).map(move |mut point| {
            for (counter, extent) in variables.iter_mut().zip(domain).rev() {
                (*counter, point) = ((point % extent) as i64, point / extent);
            }
            let number = |expression: &Expr, variables: &[i64]| {
                let found = expression.evaluate(&|value| Some(Number::Integer(variables[self.variable(value)?])))?;
                if let Number::Integer(value) = found { usize::try_from(value).ok() } else { None }
            };
            for (lookup, table) in tables.iter().enumerate() {
                let Elements::Integers(indices) = &table.elements else { return None };
                variables[domain.len() + lookup] = *indices.get(number(&self.lookups[lookup].position, &variables)?)?;
            }
            let is_wanted = number(&self.condition, &variables)? != 0;
            is_wanted.then_some([number(&self.from, &variables)?, number(&self.to, &variables)?])
        })
    }

    fn warn_of_stray(&self, run: &mut Evaluation) {
        // An index that a dry run has only by chance, as in padding, proves nothing.
        if self.warns {
            let message = "An index lies outside what it selects from, so an element of the result is undefined.";
            run.machine.warn(Diagnostic::new(Code::IndexPastEnd, message).remedy("Keep each index within its axis."));
        }
    }

    pub(super) fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let tables: Vec<Dense> = self.lookups.iter().map(|lookup| run.read(lookup.array)).collect::<Result<_, _>>()?;
        let (domain, length) = (run.extents(&self.domain)?, run.extents(std::slice::from_ref(&self.run))?[0]);
        run.machine.spend(0, shape::count(&domain))?;
        if let Background::InPlace(target) = self.background {
            return self.scatter_to_tensor(run, target, &domain, &tables);
        }

        // Only the parts that are picked are read from a tensor that may be far larger than a core's memory.
        let source = run.array(self.source)?;
        let reads_parts = length > 1 && source.storage.is_global && !tables.iter().any(Dense::is_unknown);
        let whole = (!reads_parts).then(|| run.read_array(&source)).transpose()?;
        let mut parts = Vec::new();
        for point in self.points(&domain, &tables).filter(|_| reads_parts) {
            let part = point.and_then(|[from, _]| flat_window(&source, from, length));
            parts.push(part.map(|part| run.read_array(&part)).transpose()?);
        }
        let old = match self.background {
            Background::CopyOf(old) => Some(run.read(old)?),
            _ => None,
        };

        let result_type = match self.background {
            Background::Cleared(target) => run.array(target)?.data_type,
            _ => run.inferred(0).as_array().map_or(source.data_type, |result| result.data_type),
        };
        let mut has_stray = false;
        let copied = |shape: &[usize]| {
            let (width, run_bytes) = (result_type.bytes(), length * source.data_type.bytes());
            let mut bytes = match (self.background, old) {
                (_, Some(old)) => old.bytes(),
                (Background::Undefined, _) => vec![UNDEFINED; shape::count(shape) * width],
                _ => vec![0; shape::count(shape) * width],
            };
            let whole = whole.map(|whole| whole.bytes());
            for (number, point) in self.points(&domain, &tables).enumerate() {
                let part = parts.get(number).and_then(Option::as_ref).map(Dense::bytes);
                let moved = point.and_then(|[from, to]| {
                    let from = from.checked_mul(source.data_type.bytes())?;
                    let part = part.as_deref().or_else(|| whole.as_ref()?.get(from..)?.get(..run_bytes))?;
                    bytes.get_mut(to.checked_mul(width)?..)?.get_mut(..run_bytes)?.copy_from_slice(part);
                    Some(())
                });
                has_stray |= moved.is_none();
            }
            Ok(Elements::decode(&bytes, result_type))
        };
        let result = match self.background {
            Background::Cleared(target) => {
                let target = run.array(target)?;
                let values = run.compute(result_type, &target.shape, copied)?;
                run.machine.write(&target, values, false)?;
                run.give((*target).clone())?
            }
            _ => run.produce(copied)?,
        };
        // A gather's indices often run on into padding whose result nothing uses, and its NaNs show where one does.
        if has_stray && self.background != Background::Undefined {
            self.warn_of_stray(run);
        }
        Ok(result)
    }

    fn scatter_to_tensor(
        &self,
        run: &mut Evaluation,
        target: ValueId,
        domain: &[usize],
        tables: &[Dense],
    ) -> Evaluated {
        let (target, source) = (run.array(target)?, run.read(self.source)?);
        if tables.iter().any(Dense::is_unknown) {
            return Err(Fault::unknown());
        }
        for point in self.points(domain, tables) {
            let Some((from, element)) = point.and_then(|[from, to]| Some((from, flat_window(&target, to, 1)?))) else {
                return Err(Fault::new(
                    crate::Cause::OutOfBounds,
                    format!("an index lies outside `{}`", target.storage.name),
                ));
            };
            let value = Dense::new(source.data_type, &element.shape, source.elements.picked([Some(from)]));
            run.machine.write(&element, value, false)?;
        }
        Ok(Value::Array(target))
    }
}

/// So many elements of one row, from a position that counts row by row.
fn flat_window(array: &Array, position: usize, length: usize) -> Option<Array> {
    if position >= shape::count(&array.shape) {
        return None;
    }
    let offset = Vec::from_iter(shape::index_of(position, &array.shape).into_iter().map(|index| index as i64));
    let mut shape = vec![1; array.shape.len()];
    *shape.last_mut()? = length;
    array.window(&offset, &shape, &shape).ok().filter(|window| window.overrun.is_none())
}

/// The position of an index in an array.
pub(super) fn flat(array: &ArrayType, index: &[Expr]) -> Expr {
    Expr::position_in(&array.shape(), index)
}

/// A counter for each axis.
pub(super) fn counters(rank: usize) -> Vec<Expr> {
    (0..rank).map(IndexedCopy::counter).collect()
}
