//! What a value of the IR stands for in C.

use tilescope_ir::data::Rounding;
use tilescope_ir::{ArrayType, DataType, Dimension, Expr, Level};
use tilescope_syntax::names::in_source;

use super::elements::{Element, stored};
use super::scalars::{Variables, all, less, lesser, packed_strides, scaled};

/// What the runtime's `ts_value` has room for.
pub(super) const MAX_AXES: usize = 8;

/// A tensor or a tile. All its expressions are terms.
#[derive(Clone)]
pub(super) struct View {
    /// For messages.
    pub name: String,
    pub level: Level,
    pub data_type: DataType,
    /// A pointer to its first element.
    pub data: Expr,
    /// A tensor's `ts_buffer`, and 0 for what lies on a core.
    pub buffer: Expr,
    pub shape: Vec<Expr>,
    /// In elements.
    pub strides: Vec<Expr>,
    pub valid: Vec<Expr>,
    /// The part that has bytes behind it. Nothing else is ever touched.
    pub backed: Vec<Expr>,
}

impl View {
    /// All of it is valid, and it lies on a core.
    pub fn packed(name: &str, of: &ArrayType, data: Expr) -> View {
        let shape = of.shape();
        View {
            name: in_source(name).into(),
            level: of.level,
            data_type: of.data_type,
            data,
            buffer: Expr::ZERO,
            strides: packed_strides(&shape),
            valid: shape.clone(),
            backed: shape.clone(),
            shape,
        }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn is_global(&self) -> bool {
        !self.buffer.is(0)
    }

    fn with_part(&self, part: &[Expr]) -> ArrayType {
        let dimensions =
            self.shape.iter().zip(part).map(|(extent, valid)| Dimension::new(extent.clone(), valid.clone()));
        ArrayType::new(self.level, self.data_type, dimensions.collect())
    }

    pub fn ty(&self) -> ArrayType {
        self.with_part(&self.valid)
    }

    /// Its type, if all that is backed were valid.
    pub fn backed_type(&self) -> ArrayType {
        self.with_part(&self.backed)
    }

    /// The part that is both valid and backed.
    pub fn filled(&self) -> Vec<Expr> {
        lesser(&self.valid, &self.backed)
    }

    /// A tensor's padding has no bytes behind it.
    pub fn with_valid(mut self, valid: Vec<Expr>) -> View {
        if self.is_global() {
            self.backed = lesser(&self.backed, &valid);
        }
        View { valid, ..self }
    }

    /// In elements. It is broadcast as NumPy would, from the last axis.
    pub fn offset(&self, index: &[Expr]) -> Expr {
        let mut offset = Expr::ZERO;
        for ((extent, stride), index) in self.shape.iter().zip(&self.strides).rev().zip(index.iter().rev()).rev() {
            if !extent.is(1) {
                offset = offset + scaled(index, stride);
            }
        }
        offset
    }

    /// The bits of an element.
    pub fn at(&self, variables: &Variables, index: &[Expr]) -> String {
        let (data, offset) = (variables.code(&self.data), variables.code(&self.offset(index)));
        if self.data_type.bits() < 8 { format!("ts_nibble({data}, {offset})") } else { format!("{data}[{offset}]") }
    }

    pub fn read(&self, variables: &Variables, index: &[Expr]) -> Element {
        Element::decoded(&self.at(variables, index), self.data_type)
    }

    pub fn set_bits(&self, variables: &Variables, index: &[Expr], bits: &str) -> String {
        if self.data_type.bits() < 8 {
            return format!(
                "ts_set_nibble({}, {}, {bits});",
                variables.code(&self.data),
                variables.code(&self.offset(index))
            );
        }
        format!("{} = {bits};", self.at(variables, index))
    }

    pub fn write(&self, variables: &Variables, index: &[Expr], element: &Element) -> String {
        self.set_bits(variables, index, &element.encoded(self.data_type, Rounding::Even))
    }

    /// Sets an element to one of `from`, bit for bit if their types are the same.
    pub fn take(&self, variables: &Variables, index: &[Expr], from: &View, at: &[Expr]) -> String {
        if from.data_type == self.data_type {
            self.set_bits(variables, index, &from.at(variables, at))
        } else {
            self.write(variables, index, &from.read(variables, at))
        }
    }

    /// An axis that is left out, and of which nothing is valid or backed, leaves nothing so.
    pub fn with_axes(&self, axes: &[usize]) -> View {
        let [shape, strides, mut valid, mut backed] = [&self.shape, &self.strides, &self.valid, &self.backed]
            .map(|all| Vec::from_iter(axes.iter().map(|&axis| all[axis].clone())));
        for (kept, all) in [(&mut valid, &self.valid), (&mut backed, &self.backed)] {
            for axis in (0..self.rank()).filter(|axis| !axes.contains(axis) && !all[*axis].is(1)) {
                if let Some(first) = kept.first_mut() {
                    *first = first.clone() * all[axis].clone().min(1);
                }
            }
        }
        View { shape, strides, valid, backed, ..self.clone() }
    }

    pub fn swapped(&self, [first, second]: [usize; 2]) -> View {
        let mut axes = Vec::from_iter(0..self.rank());
        axes.swap(first, second);
        self.with_axes(&axes)
    }

    /// With its last two axes swapped, if that is asked for.
    pub fn transposed_if(&self, is_transposed: bool) -> View {
        if is_transposed { self.swapped([self.rank() - 2, self.rank() - 1]) } else { self.clone() }
    }

    /// With leading axes of one added or dropped, as far as they can be.
    pub fn with_rank(&self, rank: usize) -> View {
        let spare = self.shape.iter().take(self.rank().saturating_sub(rank)).take_while(|extent| extent.is(1)).count();
        let mut view = self.with_axes(&Vec::from_iter(spare..self.rank()));
        for extents in [&mut view.shape, &mut view.strides, &mut view.valid, &mut view.backed] {
            extents.splice(0..0, vec![Expr::ONE; rank.saturating_sub(self.rank())]);
        }
        view
    }

    /// As the runtime takes it, which sees pairs of 4-bit elements as bytes.
    pub fn described(&self, variables: &Variables) -> String {
        let (mut shape, mut strides, mut filled) = (self.shape.clone(), self.strides.clone(), self.filled());
        if self.data_type.bits() < 8 {
            let of_rows = strides.iter_mut().rev().skip(1);
            for count in shape.last_mut().into_iter().chain(filled.last_mut()).chain(of_rows) {
                *count = count.clone().div_ceil(2);
            }
        }
        let [shape, strides, filled] =
            [shape, strides, filled].map(|terms| if terms.is_empty() { "0".into() } else { variables.listed(&terms) });
        let (buffer, data) = (variables.code(&self.buffer), variables.code(&self.data));
        format!("TENSOR({buffer}, {data}, {}, {{{shape}}}, {{{strides}}}, {{{filled}}})", self.rank())
    }
}

#[derive(Clone)]
pub(super) enum Value {
    Scalar {
        term: Expr,
        is_float: bool,
    },
    View(View),
    /// A `ts_list`, and its length.
    List(Expr, i64),
}

/// A part of a value that a variable could hold.
pub(super) struct Slot<'a> {
    /// As it stands before the variable's name.
    pub c_type: String,
    pub term: &'a mut Expr,
    /// Whether it says where the bytes are, and not how much of them is valid.
    pub is_place: bool,
}

impl Value {
    pub fn slots(&mut self) -> Vec<Slot<'_>> {
        let slot = |c_type: &str, term, is_place| Slot { c_type: c_type.into(), term, is_place };
        match self {
            Value::Scalar { term, is_float } => vec![slot(if *is_float { "double " } else { "int64_t " }, term, false)],
            Value::List(term, length) => vec![slot(&format!("ts_list_{length} "), term, false)],
            Value::View(View { data_type, data, buffer, shape, strides, valid, backed, .. }) => {
                let mut slots =
                    vec![slot(&format!("{} *", stored(*data_type)), data, true), slot("ts_buffer *", buffer, true)];
                slots.extend(shape.iter_mut().chain(strides).chain(backed).map(|term| slot("int64_t ", term, true)));
                slots.extend(valid.iter_mut().map(|term| slot("int64_t ", term, false)));
                slots
            }
        }
    }

    pub fn terms(&self) -> Vec<Expr> {
        self.clone().slots().into_iter().map(|slot| slot.term.clone()).collect()
    }

    /// Whether its variables can hold the other too.
    pub fn can_hold(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::View(own), Value::View(other)) => {
                (own.data_type, own.rank(), own.is_global()) == (other.data_type, other.rank(), other.is_global())
            }
            (Value::List(_, own), Value::List(_, other)) => own == other,
            (Value::Scalar { is_float, .. }, Value::Scalar { is_float: other, .. }) => *is_float || !other,
            _ => false,
        }
    }
}

impl View {
    /// The index of a position that counts row by row, and whether that has bytes behind it.
    pub fn unflattened(&self, position: &Expr) -> (Vec<Expr>, Expr) {
        let mut index = Vec::new();
        for (axis, (extent, stride)) in self.shape.iter().zip(packed_strides(&self.shape)).enumerate() {
            let outer = position.clone().quotient(stride.max(1));
            index.push(if axis == 0 { outer } else { outer.remainder(extent.clone().max(1)) });
        }
        let cut_axes = (0..self.rank()).filter(|axis| *axis == 0 || self.backed[*axis] != self.shape[*axis]);
        let conditions = cut_axes.map(|axis| less(&index[axis], &self.backed[axis]));
        let is_backed = all([less(&Expr::Integer(-1), position)].into_iter().chain(conditions));
        (index, is_backed)
    }
}
