//! The operations that give each element from the elements at the same place. They compute padding too.

use tilescope_model::Code;
use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::Effects;
use super::evaluation::{Evaluated, Evaluation};
use super::fields::CallSite;
use super::signature::*;
use super::typing::*;
use crate::data::{Dense, Elements, Rounding, numbers, shape};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Axis, Dimension, Level, format_shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryFunction {
    Negate,
    Absolute,
    Not,
    Exp,
    Log,
    Sin,
    Cos,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Relu,
}

operation! {
    pub struct Unary(function: UnaryFunction) { input: ValueId, tmp: Option<ValueId> }
    signatures {
        use UnaryFunction::*;
        [
            variant(ANYWHERE, "neg(input)", Negate, "−input"),
            variant(ANYWHERE, "abs(input)", Absolute, "The absolute value"),
            variant(ANYWHERE, "not_(input)", Not, "Bitwise not"),
            variant(ANYWHERE, "exp(input)", Exp, "e to the input"),
            variant(ANYWHERE, "log(input, high_precision=)", Log, "The natural logarithm"),
            variant(ANYWHERE, "sin(input)", Sin, "The sine"),
            variant(ANYWHERE, "cos(input)", Cos, "The cosine"),
            variant(ANYWHERE, "sqrt(input)", Sqrt, "The square root"),
            variant(ON_TENSORS, "rsqrt(input, high_precision=)", Rsqrt, "1 / sqrt"),
            variant(IN_TILE, "rsqrt(input, tmp=)", Rsqrt, "1 / sqrt"),
            variant(ANYWHERE, "recip(input, high_precision=)", Reciprocal, "1 / input"),
            variant(ON_TILES, "relu(input)", Relu, "The greater of input and 0"),
        ]
    }
}

impl UnaryFunction {
    /// `None` if it needs floats.
    fn on_integers(self) -> Option<fn(i64) -> i64> {
        Some(match self {
            UnaryFunction::Negate => i64::wrapping_neg,
            UnaryFunction::Absolute => i64::wrapping_abs,
            UnaryFunction::Not => |value| !value,
            UnaryFunction::Relu => |value| value.max(0),
            _ => return None,
        })
    }

    fn on_floats(self, value: f32) -> f32 {
        match self {
            UnaryFunction::Negate => -value,
            UnaryFunction::Absolute => value.abs(),
            UnaryFunction::Not => f32::NAN,
            UnaryFunction::Exp => value.exp(),
            UnaryFunction::Log => value.ln(),
            UnaryFunction::Sin => value.sin(),
            UnaryFunction::Cos => value.cos(),
            UnaryFunction::Sqrt => value.sqrt(),
            UnaryFunction::Rsqrt => value.sqrt().recip(),
            UnaryFunction::Reciprocal => value.recip(),
            UnaryFunction::Relu if value < 0.0 => 0.0,
            UnaryFunction::Relu => value,
        }
    }
}

impl Operation for Unary {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        if self.function == UnaryFunction::Not {
            require_integers(&input)?;
        }
        let keeps_type = input.data_type.is_float() || self.function.on_integers().is_some();
        one(input.with_data_type(if keeps_type { input.data_type } else { DataType::Fp32 }))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.input]).and_scratch(self.tmp)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.read(self.input)?;
        run.produce(|_| {
            Ok(match (&input.elements, self.function.on_integers()) {
                (Elements::Integers(values), Some(apply)) => {
                    Elements::Integers(values.iter().copied().map(apply).collect())
                }
                (values, _) => {
                    Elements::Floats(values.iter().map(|value| self.function.on_floats(value as f32)).collect())
                }
            })
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryFunction {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// With the sign of the dividend.
    Fmod,
    /// With the sign of the divisor.
    Remainder,
    Maximum,
    Minimum,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ExpOfDifference,
    /// The first if it is positive, and else the product.
    LeakyRelu,
    /// The second. The first gives only its shape.
    Second,
}

impl BinaryFunction {
    pub fn is_bitwise(self) -> bool {
        use BinaryFunction::*;
        matches!(self, And | Or | Xor | ShiftLeft | ShiftRight)
    }

    #[inline(always)]
    pub(super) fn on_floats(self) -> Result<fn(f32, f32) -> f32, Fault> {
        use BinaryFunction::*;
        Ok(match self {
            Add => |a, b| a + b,
            Subtract => |a, b| a - b,
            Multiply => |a, b| a * b,
            Divide => |a, b| a / b,
            // The device rounds each step, so neither remainder is exact.
            Fmod => |a, b| a - (a / b).trunc() * b,
            Remainder => |a, b| {
                let rest = a - (a / b).floor() * b;
                if rest * b < 0.0 { rest + b } else { rest }
            },
            // Rust's own would drop a NaN.
            Maximum => |a, b| if a.is_nan() || a >= b { a } else { b },
            Minimum => |a, b| if a.is_nan() || a <= b { a } else { b },
            ExpOfDifference => |a, b| (a - b).exp(),
            LeakyRelu => |a, b| if a > 0.0 { a } else { a * b },
            Second => |_, b| b,
            And | Or | Xor | ShiftLeft | ShiftRight => {
                return Err(Fault::invalid("a bitwise operation needs integers"));
            }
        })
    }

    #[inline(always)]
    fn on_pairs(self, left: &[f32], right: &[f32]) -> Result<Vec<f32>, Fault> {
        let apply = self.on_floats()?;
        let mut results = left.to_vec();
        for (result, other) in results.iter_mut().zip(right) {
            *result = apply(*result, *other);
        }
        Ok(results)
    }

    /// Padding may hold any divisor or shift, so none of these fails.
    pub(super) fn on_integers(self) -> Result<fn(i64, i64) -> i64, Fault> {
        use BinaryFunction::*;
        Ok(match self {
            Add => i64::wrapping_add,
            Subtract => i64::wrapping_sub,
            Multiply => i64::wrapping_mul,
            Divide => |a, b| a.checked_div(b).unwrap_or(-1),
            Fmod => |a, b| a.checked_rem(b).unwrap_or(-1),
            Remainder => |a, b| {
                a.checked_rem(b).map_or(-1, |rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest })
            },
            Maximum => i64::max,
            Minimum => i64::min,
            And => |a, b| a & b,
            Or => |a, b| a | b,
            Xor => |a, b| a ^ b,
            ShiftLeft => |a, b| a.unbounded_shl(b as u32),
            ShiftRight => |a, b| a.unbounded_shr(b as u32),
            LeakyRelu => |a, b| if a > 0 { a } else { a.wrapping_mul(b) },
            Second => |_, b| b,
            ExpOfDifference => return Err(Fault::invalid("`exp` needs floats")),
        })
    }

    /// Both are brought to one type, and to `shape`.
    pub(super) fn apply(self, left: Dense, right: Dense, shape: &[usize]) -> Result<Dense, Fault> {
        let [left, right] = aligned(left, right, shape);
        let data_type = left.data_type;
        Ok(left.holding(match (&left.elements, &right.elements) {
            // The device rounds the difference to its type before it takes the power.
            (Elements::Floats(left), Elements::Floats(right)) if self == BinaryFunction::ExpOfDifference => {
                let differences =
                    left.iter().zip(right).map(|(a, b)| Rounding::Even.to_float((a - b).into(), data_type));
                Elements::Floats(differences.map(f32::exp).collect())
            }
            (Elements::Floats(left), Elements::Floats(right)) => {
                // The commonest get loops of their own, which become vector instructions.
                Elements::Floats(match self {
                    BinaryFunction::Add => BinaryFunction::Add.on_pairs(left, right)?,
                    BinaryFunction::Subtract => BinaryFunction::Subtract.on_pairs(left, right)?,
                    BinaryFunction::Multiply => BinaryFunction::Multiply.on_pairs(left, right)?,
                    _ => self.on_pairs(left, right)?,
                })
            }
            (Elements::Integers(first), Elements::Integers(second)) => {
                let apply = self.on_integers()?;
                let results = first.iter().zip(second).map(|(&a, &b)| numbers::wrap(apply(a, b), data_type));
                Elements::Integers(results.collect())
            }
            _ => Elements::Unknown,
        }))
    }
}

pub(super) fn aligned(left: Dense, right: Dense, shape: &[usize]) -> [Dense; 2] {
    let data_type = left.data_type.promoted(right.data_type);
    [left, right].map(|operand| operand.cast(data_type, Rounding::Even).broadcast_to(shape))
}

/// As NumPy broadcasts. Each axis is as valid as that of the first operand which has all of it.
pub(super) fn broadcast(left: &[Dimension], right: &[Dimension]) -> Option<Vec<Dimension>> {
    let rank = left.len().max(right.len());
    let at = |dimensions: &[Dimension], axis: usize| {
        (axis + dimensions.len()).checked_sub(rank).map_or(Dimension::ONE, |own| dimensions[own].clone())
    };
    let mut dimensions = Vec::new();
    for axis in 0..rank {
        let (left, right) = (at(left, axis), at(right, axis));
        dimensions.push(match (left.extent.is(1), right.extent.is(1)) {
            (true, false) => right,
            (false, false) if left.extent.differs(&right.extent) => return None,
            _ => left,
        });
    }
    Some(dimensions)
}

/// The type of a result from `left` and another operand, which may be a scalar. `may_broadcast` says that PyPTO has an
/// instruction for unequal shapes.
pub(super) fn combined(
    typing: &Typing,
    left: &ArrayType,
    right: &Expr,
    may_broadcast: impl Fn(&ArrayType) -> bool,
) -> Result<ArrayType, Diagnostic> {
    let Some(right) = typing.array_operand(right) else { return Ok(left.with_data_type(left.data_type)) };
    let shapes = || format!("{} and {}", format_shape(&left.shape()), format_shape(&right.shape()));
    let Some(dimensions) = broadcast(&left.dimensions, &right.dimensions) else {
        return Err(wrong_shape(format!("The operands are {}, which do not match.", shapes())));
    };
    let rank = dimensions.len();
    let is_broadcast = left.has_other_shape(&right) && left.with_rank(rank).has_other_shape(&right.with_rank(rank));
    if is_broadcast && !may_broadcast(&right) {
        let message = format!("The operands are {}, and the device's instruction does not broadcast.", shapes());
        typing.hazard(message, "Use a `pl.row_expand_…` or `pl.col_expand_…` operation.");
    }
    Ok(ArrayType::new(left.level, left.data_type.promoted(right.data_type), dimensions))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BinaryKind {
    pub function: BinaryFunction,
    /// The axis that the second operand has one value for each index of.
    pub expand: Option<Axis>,
}

impl BinaryKind {
    pub const fn plain(function: BinaryFunction) -> BinaryKind {
        BinaryKind { function, expand: None }
    }
}

const fn by_row(function: BinaryFunction) -> BinaryKind {
    BinaryKind { function, expand: Some(Axis::Rows) }
}

const fn by_column(function: BinaryFunction) -> BinaryKind {
    BinaryKind { function, expand: Some(Axis::Columns) }
}

const fn plain(function: BinaryFunction) -> BinaryKind {
    BinaryKind::plain(function)
}

operation! {
    pub struct Binary(kind: BinaryKind) {
        lhs: ValueId,
        /// A scalar takes the type of `lhs`.
        rhs: Expr,
        tmp: Option<ValueId>,
    }
    signatures {
        use BinaryFunction::*;
        [
            variant(ANYWHERE, "add(lhs, rhs)", plain(Add), "lhs + rhs"),
            variant(ANYWHERE, "sub(lhs, rhs)", plain(Subtract), "lhs − rhs"),
            variant(ANYWHERE, "mul(lhs, rhs)", plain(Multiply), "lhs × rhs"),
            variant(
                ANYWHERE,
                "div(lhs, rhs, high_precision=)",
                plain(Divide),
                "lhs / rhs; integers round towards zero",
            ),
            variant(ANYWHERE, "fmod(lhs, rhs)", plain(Fmod), "The remainder, with the sign of lhs"),
            variant(ON_TILES, "rem(lhs, rhs, tmp)", plain(Remainder), "The remainder, with the sign of rhs"),
            variant(ANYWHERE, "maximum(lhs, rhs)", plain(Maximum), "The greater"),
            variant(ANYWHERE, "minimum(lhs, rhs)", plain(Minimum), "The lesser"),
            variant(ANYWHERE, "and_(lhs, rhs)", plain(And), "Bitwise and"),
            variant(ANYWHERE, "or_(lhs, rhs)", plain(Or), "Bitwise or"),
            variant(ANYWHERE, "xor(lhs, rhs, tmp=)", plain(Xor), "Bitwise exclusive or"),
            variant(ANYWHERE, "shl(lhs, rhs)", plain(ShiftLeft), "lhs shifted left"),
            variant(ANYWHERE, "shr(lhs, rhs)", plain(ShiftRight), "lhs shifted right, keeping its sign"),
            variant(IN_BOTH, "adds(lhs, rhs)", plain(Add), "add with a scalar"),
            variant(IN_BOTH, "subs(lhs, rhs)", plain(Subtract), "sub with a scalar"),
            variant(IN_BOTH, "muls(lhs, rhs)", plain(Multiply), "mul with a scalar"),
            variant(IN_BOTH, "divs(lhs, rhs)", plain(Divide), "div with a scalar"),
            variant(ANYWHERE, "fmods(lhs, rhs)", plain(Fmod), "fmod with a scalar"),
            variant(ON_TILES, "rems(lhs, rhs, tmp)", plain(Remainder), "rem with a scalar"),
            variant(ON_TILES, "maximums(lhs, rhs)", plain(Maximum), "maximum with a scalar"),
            variant(ON_TILES, "minimums(lhs, rhs)", plain(Minimum), "minimum with a scalar"),
            variant(ANYWHERE, "ands(lhs, rhs)", plain(And), "and_ with a scalar"),
            variant(ANYWHERE, "ors(lhs, rhs)", plain(Or), "or_ with a scalar"),
            variant(ANYWHERE, "xors(lhs, rhs, tmp=)", plain(Xor), "xor with a scalar"),
            variant(ANYWHERE, "shls(lhs, rhs)", plain(ShiftLeft), "shl with a scalar"),
            variant(ANYWHERE, "shrs(lhs, rhs)", plain(ShiftRight), "shr with a scalar"),
            variant(
                ON_TILES,
                "lrelu(lhs, rhs)",
                plain(LeakyRelu),
                "lhs where it is positive, else lhs × the scalar rhs",
            ),
            variant(ON_TILES, "prelu(lhs, rhs, tmp)", plain(LeakyRelu), "lhs where it is positive, else lhs × rhs"),
            variant(ANYWHERE, "expands(lhs, rhs)", plain(Second), "The scalar rhs, in the shape of lhs"),
            variant(ANYWHERE, "row_expand(lhs, rhs)", by_row(Second), "rhs[i, 0], in the shape of lhs"),
            variant(ANYWHERE, "row_expand_add(lhs, rhs, tmp=)", by_row(Add), "lhs[i, j] + rhs[i, 0]"),
            variant(ANYWHERE, "row_expand_sub(lhs, rhs)", by_row(Subtract), "lhs[i, j] − rhs[i, 0]"),
            variant(ANYWHERE, "row_expand_mul(lhs, rhs)", by_row(Multiply), "lhs[i, j] × rhs[i, 0]"),
            variant(ANYWHERE, "row_expand_div(lhs, rhs)", by_row(Divide), "lhs[i, j] / rhs[i, 0]"),
            variant(ANYWHERE, "row_expand_max(lhs, rhs)", by_row(Maximum), "The greater of lhs[i, j] and rhs[i, 0]"),
            variant(ANYWHERE, "row_expand_min(lhs, rhs)", by_row(Minimum), "The lesser of lhs[i, j] and rhs[i, 0]"),
            variant(ANYWHERE, "row_expand_expdif(lhs, rhs)", by_row(ExpOfDifference), "exp(lhs[i, j] − rhs[i, 0])"),
            variant(ANYWHERE, "col_expand(lhs, rhs)", by_column(Second), "rhs[0, j], in the shape of lhs"),
            variant(ANYWHERE, "col_expand_add(lhs, rhs)", by_column(Add), "lhs[i, j] + rhs[0, j]"),
            variant(ANYWHERE, "col_expand_sub(lhs, rhs)", by_column(Subtract), "lhs[i, j] − rhs[0, j]"),
            variant(ANYWHERE, "col_expand_mul(lhs, rhs)", by_column(Multiply), "lhs[i, j] × rhs[0, j]"),
            variant(ANYWHERE, "col_expand_div(lhs, rhs)", by_column(Divide), "lhs[i, j] / rhs[0, j]"),
            variant(ANYWHERE, "col_expand_max(lhs, rhs)", by_column(Maximum), "The greater of lhs[i, j] and rhs[0, j]"),
            variant(ANYWHERE, "col_expand_min(lhs, rhs)", by_column(Minimum), "The lesser of lhs[i, j] and rhs[0, j]"),
            variant(ANYWHERE, "col_expand_expdif(lhs, rhs)", by_column(ExpOfDifference), "exp(lhs[i, j] − rhs[0, j])"),
        ]
    }
}

/// How the second operand of an expansion lines up with the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expansion {
    /// As NumPy would broadcast it.
    Broadcast,
    /// Each row is a block of 32 bytes, with so many elements, which is repeated.
    RepeatedBlock(i64),
    /// The values for the rows come as one row.
    RowAsColumn,
    /// Only its first row counts.
    FirstRow,
}

impl Binary {
    pub fn expansion(&self, left: &ArrayType, right: &ArrayType) -> Expansion {
        let block = 32 / right.data_type.bytes() as i64;
        match (self.kind.expand, &left.shape()[..], &right.shape()[..]) {
            (Some(Axis::Rows), [rows, _], [own, width]) if own.is_same(rows) && width.is(block) => {
                Expansion::RepeatedBlock(block)
            }
            (Some(Axis::Rows), [rows, _], [one, own]) if one.is(1) && own.is_same(rows) && !own.is(1) => {
                Expansion::RowAsColumn
            }
            (Some(Axis::Columns), [_, columns], [rows, own]) if own.is_same(columns) && !rows.is(1) => {
                Expansion::FirstRow
            }
            _ => Expansion::Broadcast,
        }
    }

    /// PyPTO turns arithmetic between a matrix and a column into an expansion, on tensors alone.
    fn becomes_expansion(&self, left: &ArrayType, right: &ArrayType) -> bool {
        use BinaryFunction::*;
        let [left_is_column, right_is_column] = [left, right].map(|side| side.dimension(Axis::Columns).extent.is(1));
        matches!(self.kind.function, Add | Subtract | Multiply | Divide)
            && (left.level, left.rank(), right.rank()) == (Level::Tensor, 2, 2)
            && left_is_column != right_is_column
            && !left.dimensions[0].extent.differs(&right.dimensions[0].extent)
    }
}

impl Operation for Binary {
    fn infer(&self, typing: &Typing) -> Inferred {
        let left = typing.array(self.lhs)?;
        if self.kind.function.is_bitwise() {
            require_integers(&left)?;
        }
        let Some((axis, right)) = self.kind.expand.zip(typing.array_operand(&self.rhs)) else {
            return one(combined(typing, &left, &self.rhs, |right| self.becomes_expansion(&left, right))?);
        };
        if self.expansion(&left, &right) != Expansion::Broadcast {
            return one(left.with_data_type(left.data_type.promoted(right.data_type)));
        }
        if axis == Axis::Rows && right.dimension(Axis::Columns).extent.differs(&Expr::ONE) {
            let shape = format_shape(&right.shape());
            return Err(wrong_shape(format!("This needs a column, and its second operand is {shape}.")));
        }
        one(combined(typing, &left, &self.rhs, |_| true)?)
    }

    fn effects(&self, types: &dyn TypeTable) -> Effects {
        let right = self.rhs.as_value().filter(|right| types.type_of(*right).level().is_some());
        let left = (self.kind.function != BinaryFunction::Second).then_some(self.lhs);
        Effects::reading(left.into_iter().chain(right)).and_scratch(self.tmp)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let left_array = run.array(self.lhs)?;
        let left = (self.kind.function != BinaryFunction::Second).then(|| run.read(self.lhs)).transpose()?;
        let right = run.read_operand(&self.rhs, left_array.data_type)?;
        let expansion = match self.rhs.as_value().and_then(|right| run.array(right).ok()) {
            Some(right) if self.kind.expand.is_some() => {
                self.expansion(&super::evaluation::array_type(&left_array), &super::evaluation::array_type(&right))
            }
            _ => Expansion::Broadcast,
        };
        run.produce(|shape| {
            let right = match expansion {
                Expansion::Broadcast => right,
                Expansion::RowAsColumn => right.reshaped(&[shape[0], 1]),
                Expansion::FirstRow => right.resized(&[1, shape[1]]),
                Expansion::RepeatedBlock(block) => {
                    let (columns, block) = (shape[1], block as usize);
                    let positions =
                        (0..shape::count(shape)).map(|at| Some(at / columns * block + at % columns % block));
                    Dense::new(right.data_type, shape, right.elements.picked(positions))
                }
            };
            Ok(match left {
                Some(left) => self.kind.function.apply(left, right, shape)?.elements,
                None => right.broadcast_to(shape).elements,
            })
        })
    }

    fn canonicalize(&mut self, site: &CallSite) -> Option<Diagnostic> {
        let other = self.rhs.as_value().filter(|_| self.kind.expand.is_none())?;
        let (left, right) = ((site.type_of)(self.lhs).as_array()?, (site.type_of)(other).as_array()?);
        if !self.becomes_expansion(left, right) || left.count() == Expr::Unknown || right.count() == Expr::Unknown {
            return None;
        }
        if !left.dimension(Axis::Columns).extent.is(1) {
            self.kind.expand = Some(Axis::Rows);
            return None;
        }
        // PyPTO refuses to divide a column by a matrix.
        if self.kind.function == BinaryFunction::Divide {
            return None;
        }
        (self.lhs, self.rhs, self.kind.expand) = (other, self.lhs.into(), Some(Axis::Rows));
        (self.kind.function == BinaryFunction::Subtract).then(|| {
            let message = "PyPTO swaps these operands, so the device takes the column from the matrix.";
            Diagnostic::new(Code::UndefinedResult, message).remedy("Write `pl.neg(pl.row_expand_sub(matrix, column))`.")
        })
    }
}

operation! {
    /// PyPTO's manual has `subc` take away both. Its code generator and the instruction set add the third.
    pub struct Ternary(function: BinaryFunction) { lhs: ValueId, rhs: Expr, rhs2: ValueId }
    signatures [
        variant(ON_TILES, "addc(lhs, rhs, rhs2)", BinaryFunction::Add, "lhs + rhs + rhs2"),
        variant(ON_TILES, "subc(lhs, rhs, rhs2)", BinaryFunction::Subtract, "lhs − rhs + rhs2"),
        variant(ON_TILES, "addsc(lhs, rhs, rhs2)", BinaryFunction::Add, "addc with a scalar rhs"),
        variant(ON_TILES, "subsc(lhs, rhs, rhs2)", BinaryFunction::Subtract, "subc with a scalar rhs"),
    ]
}

impl Operation for Ternary {
    fn infer(&self, typing: &Typing) -> Inferred {
        let first_two = combined(typing, &typing.array(self.lhs)?, &self.rhs, |_| false)?;
        one(combined(typing, &first_two, &self.rhs2.into(), |_| false)?)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let first = run.read(self.lhs)?;
        let second = run.read_operand(&self.rhs, first.data_type)?;
        let third = run.read(self.rhs2)?;
        run.produce(|shape| {
            Ok(BinaryFunction::Add.apply(self.function.apply(first, second, shape)?, third, shape)?.elements)
        })
    }
}

operation! {
    pub struct Partial(function: BinaryFunction) { lhs: ValueId, rhs: ValueId }
    signatures [
        variant(ANYWHERE, "part_add(lhs, rhs)", BinaryFunction::Add, "add where both are valid, else lhs"),
        variant(ANYWHERE, "part_mul(lhs, rhs)", BinaryFunction::Multiply, "mul, likewise"),
        variant(ANYWHERE, "part_max(lhs, rhs)", BinaryFunction::Maximum, "maximum, likewise"),
        variant(ANYWHERE, "part_min(lhs, rhs)", BinaryFunction::Minimum, "minimum, likewise"),
    ]
}

impl Operation for Partial {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (left, right) = (typing.array(self.lhs)?, typing.array(self.rhs)?);
        if left.has_other_shape(&right) {
            let [left, right] = [left, right].map(|side| format_shape(&side.shape()));
            return Err(wrong_shape(format!("The operands are {left} and {right}, which do not match.")));
        }
        if left.dimensions.iter().zip(&right.dimensions).any(|(left, right)| right.valid().exceeds(left.valid())) {
            let message = "More of the second operand is valid than of the first, which the device leaves undefined.";
            typing.hazard(message.into(), "Swap the operands: the result is as valid as the first.");
        }
        one(left.with_data_type(left.data_type.promoted(right.data_type)))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (left, right) = (run.read(self.lhs)?, run.read(self.rhs)?);
        run.produce(|shape| {
            let in_right = shape::within(shape, &right.valid, shape);
            let both = self.function.apply(left.clone(), right, shape)?;
            let alone = left.cast(both.data_type, Rounding::Even);
            let positions = in_right.iter().enumerate().map(|(at, inside)| inside.or(Some(in_right.len() + at)));
            Ok(both.elements.followed_by(&alone.elements).picked(positions))
        })
    }
}
