use tilescope_ir::DataType;
use tilescope_ir::operations::{Binary, Each, Unary};

use super::Dense;
use crate::fault::{Result, invalid};
use crate::numbers::{Elements, Rounding, wrapped};
use crate::shape;

/// A packed mask's rows are padded to this many bytes.
const MASK_ALIGNMENT: usize = 32;

pub(crate) fn map(function: Unary, input: Dense) -> Result<Dense> {
    let elements = match (&input.elements, function) {
        (Elements::Absent, _) => Elements::Absent,
        (Elements::Integers(values), Unary::Negate) => {
            Elements::Integers(values.iter().map(|it| it.wrapping_neg()).collect())
        }
        (Elements::Integers(values), Unary::Absolute) => {
            Elements::Integers(values.iter().map(|it| it.wrapping_abs()).collect())
        }
        (Elements::Integers(values), Unary::Not) => Elements::Integers(values.iter().map(|it| !it).collect()),
        (Elements::Integers(values), Unary::Relu) => Elements::Integers(values.iter().map(|it| *it.max(&0)).collect()),
        (Elements::Integers(_), _) => return map(function, input.cast(DataType::Fp32, Rounding::Even)),
        (Elements::Floats(values), _) => {
            let apply: fn(f32) -> f32 = match function {
                Unary::Negate => |it| -it,
                Unary::Absolute => f32::abs,
                Unary::Exp => f32::exp,
                Unary::Log => f32::ln,
                Unary::Sin => f32::sin,
                Unary::Cos => f32::cos,
                Unary::Sqrt => f32::sqrt,
                Unary::Rsqrt => |it| it.sqrt().recip(),
                Unary::Reciprocal => f32::recip,
                Unary::Relu => |it| if it < 0.0 { 0.0 } else { it },
                Unary::Not => return invalid("a bitwise operation needs integers"),
            };
            Elements::Floats(values.iter().map(|&it| apply(it)).collect())
        }
    };
    Ok(input.holding(elements))
}

pub(super) fn on_floats(function: Binary) -> Result<fn(f32, f32) -> f32> {
    Ok(match function {
        Binary::Add => |a, b| a + b,
        Binary::Subtract => |a, b| a - b,
        Binary::Multiply => |a, b| a * b,
        Binary::Divide => |a, b| a / b,
        Binary::Fmod => |a, b| a % b,
        // Rust's own would drop a NaN.
        Binary::Maximum => |a, b| if a.is_nan() || a >= b { a } else { b },
        Binary::Minimum => |a, b| if a.is_nan() || a <= b { a } else { b },
        Binary::ExpOfDifference => |a, b| (a - b).exp(),
        Binary::Leak => |a, b| if a > 0.0 { a } else { a * b },
        Binary::Second => |_, b| b,
        _ => return invalid("a bitwise operation needs integers"),
    })
}

/// Padding may hold any divisor or shift, so none of these fails.
pub(super) fn on_integers(function: Binary) -> Result<fn(i64, i64) -> i64> {
    Ok(match function {
        Binary::Add => i64::wrapping_add,
        Binary::Subtract => i64::wrapping_sub,
        Binary::Multiply => i64::wrapping_mul,
        Binary::Divide => |a, b| a.checked_div(b).unwrap_or(-1),
        Binary::Fmod => |a, b| a.checked_rem(b).unwrap_or(-1),
        Binary::Maximum => i64::max,
        Binary::Minimum => i64::min,
        Binary::And => |a, b| a & b,
        Binary::Or => |a, b| a | b,
        Binary::Xor => |a, b| a ^ b,
        Binary::ShiftLeft => |a, b| a.unbounded_shl(b as u32),
        Binary::ShiftRight => |a, b| a.unbounded_shr(b as u32),
        Binary::Leak => |a, b| if a > 0 { a } else { a.wrapping_mul(b) },
        Binary::Second => |_, b| b,
        Binary::ExpOfDifference => return invalid("`exp` needs floats"),
    })
}

/// Both in one type and shape. Each axis is as valid as that of the first which has all of it.
fn aligned(a: Dense, b: Dense) -> Result<[Dense; 2]> {
    let Some(shape) = shape::broadcast(&a.shape, &b.shape) else {
        return invalid(format!("the shapes {:?} and {:?} do not match", a.shape, b.shape));
    };
    let [own, first, second] = [&a.shape, &a.valid, &b.valid].map(|it| shape::with_rank(it, shape.len()));
    let valid =
        Vec::from_iter((0..shape.len()).map(|axis| if own[axis] == shape[axis] { first[axis] } else { second[axis] }));
    let data_type = a.data_type.promoted(b.data_type);
    Ok([a, b].map(|it| Dense { valid: valid.clone(), ..it.cast(data_type, Rounding::Even).broadcast_to(&shape) }))
}

pub(crate) fn zip(function: Binary, a: Dense, b: Dense) -> Result<Dense> {
    let [a, b] = aligned(a, b)?;
    Ok(a.holding(match (&a.elements, &b.elements) {
        (Elements::Floats(a), Elements::Floats(b)) => {
            let apply = on_floats(function)?;
            Elements::Floats(a.iter().zip(b).map(|(&a, &b)| apply(a, b)).collect())
        }
        (Elements::Integers(first), Elements::Integers(second)) => {
            let apply = on_integers(function)?;
            Elements::Integers(first.iter().zip(second).map(|(&x, &y)| wrapped(apply(x, y), a.data_type)).collect())
        }
        _ => Elements::Absent,
    }))
}

pub(crate) fn expand(each: Each, function: Binary, a: Dense, b: Dense) -> Result<Dense> {
    let b = match (each, &a.shape[..], &b.shape[..]) {
        // A row may come as a block of 32 bytes, which is repeated.
        (Each::Row, &[rows, columns], &[own, block])
            if own == rows && block > 1 && block * b.data_type.bytes() == 32 =>
        {
            b.picking(&a.shape, || (0..rows * columns).map(|at| Some(at / columns * block + at % columns % block)))
        }
        (Each::Row, &[rows, _], &[1, own]) if own == rows => b.reshaped(&[rows, 1]),
        (Each::Column, &[_, columns], &[rows, own]) if own == columns && rows > 1 => b.resized(&[1, columns]),
        _ => b,
    };
    zip(function, a, b)
}

pub(crate) fn partial(function: Binary, a: Dense, b: Dense) -> Result<Dense> {
    if a.shape != b.shape {
        return invalid(format!("the shapes {:?} and {:?} do not match", a.shape, b.shape));
    }
    let (both, count) = (zip(function, a.clone(), b.clone())?, shape::count(&a.shape));
    let all = both.holding(both.elements.followed_by(&a.elements).followed_by(&b.elements));
    let positions = || {
        let [first, second] = [&a, &b].map(|it| shape::within(&it.shape, &it.valid, &it.shape));
        first.into_iter().zip(second).map(|pair| match pair {
            (Some(at), Some(_)) => Some(at),
            (first, second) => first.map(|at| count + at).or(second.map(|at| 2 * count + at)),
        })
    };
    Ok(Dense {
        valid: a.valid.iter().zip(&b.valid).map(|(a, b)| *a.max(b)).collect(),
        ..all.picking(&a.shape, positions)
    })
}

/// `kind` is 0 to 5, for =, ≠, <, ≤, > and ≥.
pub(crate) fn compare(kind: i64, a: Dense, b: Dense, is_packed: bool) -> Result<Dense> {
    let tests: [fn(&f64, &f64) -> bool; 6] = [f64::eq, f64::ne, f64::lt, f64::le, f64::gt, f64::ge];
    let Some(test) = tests.get(kind as usize) else { return invalid("`cmp_type` is from 0 to 5") };
    let [a, b] = aligned(a, b)?;
    let bits = Vec::from_iter(a.elements.iter().zip(b.elements.iter()).map(|(a, b)| i64::from(test(&a, &b))));
    let known = |bits| if a.is_absent() || b.is_absent() { Elements::Absent } else { Elements::Integers(bits) };
    let (Some((&columns, leading)), true) = (a.shape.split_last(), is_packed) else {
        return Ok(a.holding(known(bits).cast(a.data_type, Rounding::Even)));
    };
    let width = columns.div_ceil(8).next_multiple_of(MASK_ALIGNMENT);
    let mut mask = vec![0; bits.len() / columns.max(1) * width];
    bits.iter()
        .enumerate()
        .for_each(|(at, bit)| mask[at / columns * width + at % columns / 8] |= bit << (at % columns % 8));
    let valid = [&a.valid[..leading.len()], &[a.valid[leading.len()].div_ceil(8)]].concat();
    Ok(Dense { valid, ..Dense::new(DataType::Uint8, &[leading, &[width]].concat(), known(mask)) })
}

pub(crate) fn select(mask: Dense, a: Dense, b: Dense) -> Result<Dense> {
    let [a, b] = aligned(a, b)?;
    let (count, columns) = (shape::count(&a.shape), a.shape.last().map_or(1, |it| *it.max(&1)));
    let width = mask.shape.last().copied().unwrap_or(1) * mask.data_type.bytes();
    if width * 8 < columns || shape::count(&mask.shape) * mask.data_type.bytes() < count / columns * width {
        return invalid(format!("a mask of {:?} is too small for {:?}", mask.shape, a.shape));
    }
    let bytes = mask.elements.encode(mask.data_type);
    let both = a.holding(if mask.is_absent() { Elements::Absent } else { a.elements.followed_by(&b.elements) });
    let is_set = |at: usize| bytes[at / columns * width + at % columns / 8] >> (at % columns % 8) & 1 == 1;
    Ok(Dense {
        valid: a.valid.clone(),
        ..both.picking(&a.shape, || (0..count).map(|at| Some(if is_set(at) { at } else { count + at })))
    })
}
