//! What a name of the IR stands for in C.

use tilescope_ir::DataType;
use tilescope_semantics::Rounding;

use super::numbers::{Number, stored};
use super::term::{Term, listed, packed_strides};

/// What the runtime's `ts_value` has room for.
pub(super) const MOST_AXES: usize = 8;

/// A tensor or a tile.
#[derive(Clone)]
pub(super) struct View {
    /// For messages.
    pub name: String,
    pub data_type: DataType,
    pub data: Term,
    /// A tensor's `ts_buffer`, and 0 for a tile.
    pub buffer: Term,
    pub shape: Vec<Term>,
    /// In elements.
    pub strides: Vec<Term>,
    pub valid: Vec<Term>,
    /// Whether only its valid part has bytes behind it.
    pub is_partial: bool,
}

impl View {
    pub fn packed(name: &str, data_type: DataType, data: Term, shape: Vec<Term>) -> View {
        let (name, strides, valid) =
            (tilescope_ir::names::in_source(name).into(), packed_strides(&shape), shape.clone());
        View { name, data_type, data, buffer: 0.into(), shape, strides, valid, is_partial: false }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn is_tile(&self) -> bool {
        self.buffer.is(0)
    }

    /// The extents that may be touched.
    pub fn reach(&self) -> &[Term] {
        if self.is_partial { &self.valid } else { &self.shape }
    }

    /// In elements. It is broadcast as NumPy would, from the last axis.
    pub fn offset(&self, indices: &[Term]) -> Term {
        let axes = self.shape.iter().zip(&self.strides).rev().zip(indices.iter().rev()).filter(|it| !it.0.0.is(1));
        axes.fold(0.into(), |inner, ((_, stride), index)| index.times(stride).plus(&inner))
    }

    pub fn at(&self, indices: &[Term]) -> String {
        format!("{}[{}]", self.data, self.offset(indices))
    }

    pub fn read(&self, indices: &[Term]) -> Number {
        Number::read(&self.at(indices), self.data_type)
    }

    pub fn write(&self, indices: &[Term], value: &Number) -> String {
        format!("{} = {};", self.at(indices), value.encoded(self.data_type, Rounding::Even))
    }

    /// Sets an element to one of `from`, bit for bit if their types are the same.
    pub fn take(&self, indices: &[Term], from: &View, at: &[Term]) -> String {
        match from.data_type == self.data_type {
            true => format!("{} = {};", self.at(indices), from.at(at)),
            false => self.write(indices, &from.read(at)),
        }
    }

    pub fn with_axes(&self, axes: &[usize]) -> View {
        let [shape, strides, valid] =
            [&self.shape, &self.strides, &self.valid].map(|it| axes.iter().map(|&axis| it[axis].clone()).collect());
        View { shape, strides, valid, ..self.clone() }
    }

    pub fn swapped(&self, [first, second]: [usize; 2]) -> View {
        let mut axes = Vec::from_iter(0..self.rank());
        axes.swap(first, second);
        self.with_axes(&axes)
    }

    /// With leading axes of one added or dropped, as far as they can be.
    pub fn with_rank(&self, rank: usize) -> View {
        let spare = self.shape.iter().take(self.rank().saturating_sub(rank)).take_while(|it| it.is(1)).count();
        let ones = vec![Term::from(1); rank.saturating_sub(self.rank())];
        let [shape, strides, mut valid] =
            [&self.shape, &self.strides, &self.valid].map(|it| [&ones, &it[spare..]].concat());
        // A dropped axis with nothing valid leaves nothing valid.
        valid.iter_mut().take(1).for_each(|it| *it = it.times(&super::term::product(&self.valid[..spare])));
        View { shape, strides, valid, ..self.clone() }
    }

    /// As the runtime takes it.
    pub fn described(&self) -> String {
        let [shape, strides, valid] =
            [&self.shape, &self.strides, &self.valid].map(|it| if it.is_empty() { "0".into() } else { listed(it) });
        format!("TENSOR({}, {}, {}, {{{shape}}}, {{{strides}}}, {{{valid}}})", self.buffer, self.data, self.rank())
    }
}

#[derive(Clone)]
pub(super) enum Value {
    /// An `int64_t`.
    Integer(Term),
    /// A `double`.
    Real(Term),
    View(View),
    /// A `ts_list`, and its length.
    List(Term, i64),
}

impl Value {
    /// Each part of it that a variable could hold, with that variable's type.
    pub fn slots(&mut self) -> Vec<(String, &mut Term)> {
        match self {
            Value::Integer(term) => vec![("int64_t ".into(), term)],
            Value::Real(term) => vec![("double ".into(), term)],
            Value::List(term, length) => vec![(format!("ts_list_{length} "), term)],
            Value::View(View { data_type, data, buffer, shape, strides, valid, .. }) => {
                let extents = shape.iter_mut().chain(strides).chain(valid).map(|it| ("int64_t ".to_owned(), it));
                [(format!("{} *", stored(*data_type)), data), ("ts_buffer *".into(), buffer)]
                    .into_iter()
                    .chain(extents)
                    .collect()
            }
        }
    }

    pub fn terms(&self) -> Vec<Term> {
        self.clone().slots().into_iter().map(|it| it.1.clone()).collect()
    }

    /// Whether one variable for each slot can hold both.
    pub fn is_like(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::View(a), Value::View(b)) => {
                (a.data_type, a.rank(), a.is_partial) == (b.data_type, b.rank(), b.is_partial)
            }
            (Value::List(_, a), Value::List(_, b)) => a == b,
            (Value::Integer(_) | Value::Real(_), Value::Integer(_)) | (Value::Real(_), Value::Real(_)) => true,
            _ => false,
        }
    }
}
