//! Follows each NaN and infinity back to the statement that made it.

use rustc_hash::FxHashMap;
use tilescope_ir::Axis;
use tilescope_ir::data::{Array, Dense, Rounding, shape};
use tilescope_ir::ops::Op;

use crate::interpreter::{Site, Watcher};

#[derive(Clone, Debug, PartialEq)]
pub enum Birth {
    Computed,
    /// A `fillpad` or a `full` put it there.
    Filled,
    /// The name of a tensor or tile that was read where nothing had been written.
    Unwritten(String),
    Padding,
    /// The name of a tensor or tile that was read past its end.
    Outside(String),
    Input(String),
}

pub(super) type Origin<'p> = (Site<'p>, Birth);

struct Operand {
    shape: Vec<usize>,
    /// By position: whether it is a NaN, and an index into the origins.
    marks: FxHashMap<usize, (bool, usize)>,
    /// The first of each kind in the valid part, by row, by column, and anywhere.
    firsts: FxHashMap<(bool, Option<Axis>, usize), usize>,
}

#[derive(Default)]
pub(super) struct Origins<'p> {
    origins: Vec<Origin<'p>>,
    /// By storage and address.
    marks: FxHashMap<(usize, usize), usize>,
    operands: Vec<Operand>,
}

impl<'p> Origins<'p> {
    fn intern(&mut self, site: Site<'p>, birth: Birth) -> usize {
        let is_same =
            |it: &Origin| it.0.line() == site.line() && std::ptr::eq(it.0.function, site.function) && it.1 == birth;
        self.origins.iter().rposition(is_same).unwrap_or_else(|| {
            self.origins.push((site, birth));
            self.origins.len() - 1
        })
    }

    pub fn of(&self, array: &Array, position: usize) -> Option<&Origin<'p>> {
        Some(&self.origins[*self.marks.get(&(array.storage.id, array.region().addresses().nth(position)?))?])
    }

    /// A NaN comes only from a NaN: where two infinities meet, that statement made it.
    fn inherited(&self, op: Option<&Op>, shape: &[usize], position: usize, is_nan: bool) -> Option<usize> {
        let width = shape.last().map_or(1, |it| *it.max(&1));
        let from = |operand: &Operand| {
            let first = |each, at| operand.firsts.get(&(is_nan, each, at)).copied();
            let (row, column) =
                (first(Some(Axis::Rows), position / width), first(Some(Axis::Columns), position % width));
            match op {
                Some(Op::Reduce(reduce)) if reduce.kind.axis == Axis::Columns => row,
                Some(Op::Reduce(_)) => column,
                Some(Op::Matmul(_) | Op::Concat(_)) => row.or(column).or(first(None, 0)),
                _ if shape::count(&operand.shape) == shape::count(shape) => {
                    operand.marks.get(&position).filter(|it| it.0 == is_nan).map(|it| it.1)
                }
                Some(Op::Binary(_)) if operand.shape.last() == Some(&1) => row,
                Some(Op::Binary(_)) => column,
                _ => row.or(first(None, 0)),
            }
        };
        self.operands.iter().find_map(from)
    }
}

impl<'p> Watcher<'p> for Origins<'p> {
    fn read(&mut self, site: Site<'p>, array: &Array, dense: &Dense) {
        if dense.elements.iter().all(f64::is_finite) {
            return;
        }
        let addresses = Vec::from_iter(array.region().addresses());
        let [backed, valid] = [&array.backed, &array.valid].map(|part| shape::within(&dense.shape, part, part));
        let mut operand =
            Operand { shape: dense.shape.to_vec(), marks: Default::default(), firsts: Default::default() };
        let (storage, width) = (&array.storage, dense.shape.last().map_or(1, |it| *it.max(&1)));
        for (position, value) in dense.elements.iter().enumerate().filter(|it| !it.1.is_finite()) {
            let known = backed[position].and_then(|at| self.marks.get(&(storage.id, addresses[at])).copied());
            let origin = known.unwrap_or_else(|| match valid[position] {
                None => self.intern(site, Birth::Padding),
                Some(_) if backed[position].is_none() && array.overrun.is_some() => {
                    self.intern(site, Birth::Outside(storage.name.clone()))
                }
                Some(_) if storage.is_global && !storage.starts_undefined.get() => {
                    self.intern(site, Birth::Input(storage.name.clone()))
                }
                Some(_) => self.intern(site, Birth::Unwritten(storage.name.clone())),
            });
            operand.marks.insert(position, (value.is_nan(), origin));
            if valid[position].is_some() {
                for (each, at) in
                    [(Some(Axis::Rows), position / width), (Some(Axis::Columns), position % width), (None, 0)]
                {
                    operand.firsts.entry((value.is_nan(), each, at)).or_insert(origin);
                }
            }
        }
        self.operands.push(operand);
    }

    fn write(&mut self, site: Site<'p>, array: &Array, dense: &Dense, is_atomic: bool) {
        // The value before rounding may be finite where the stored one is not.
        let stored = dense.elements.cast(array.data_type, Rounding::Even);
        for (position, (value, address)) in stored.iter().zip(array.region().addresses()).enumerate() {
            let key = (array.storage.id, address);
            if value.is_finite() {
                self.marks.remove(&key);
            } else if !(is_atomic && self.marks.contains_key(&key)) {
                let inherited = self.inherited(site.op(), &dense.shape, position, value.is_nan());
                let origin = inherited.unwrap_or_else(|| match site.op() {
                    Some(Op::FillPad(_) | Op::Full(_)) => self.intern(site, Birth::Filled),
                    _ if is_atomic && array.storage.starts_undefined.get() => {
                        self.intern(site, Birth::Unwritten(array.storage.name.clone()))
                    }
                    _ => self.intern(site, Birth::Computed),
                });
                self.marks.insert(key, origin);
            }
        }
        self.operands.clear();
    }

    fn end_operation(&mut self) {
        self.operands.clear();
    }
}
