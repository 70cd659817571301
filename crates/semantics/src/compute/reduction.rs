use tilescope_ir::DataType;
use tilescope_ir::operations::{Binary, Each};

use super::Dense;
use super::elementwise::{on_floats, on_integers};
use crate::fault::{Result, invalid};
use crate::numbers::{Elements, Rounding};
use crate::shape;

type Line = std::iter::Take<std::iter::StepBy<std::ops::RangeFrom<usize>>>;

/// The result without its elements, and for each of those the positions of the valid elements that it is made of.
fn lines(each: Each, input: &Dense) -> Result<(Dense, impl Iterator<Item = Line> + use<>)> {
    let Some(axis) = each.axis(input.shape.len()) else { return invalid("it has too few axes to be reduced") };
    let (mut result, strides, length) =
        (input.holding(Elements::Absent), shape::strides(&input.shape), input.valid[axis]);
    (result.shape[axis], result.valid[axis]) = (1, length.min(1));
    let (starts, step) = (shape::positions(&result.shape, &strides), strides[axis].max(1));
    Ok((result, starts.map(move |start| (start..).step_by(step).take(length))))
}

/// The device adds whole rows, and rounds after each: one by one, or in pairs if it has room to work in.
fn column_sum(mut values: Vec<f32>, data_type: DataType, in_pairs: bool) -> f32 {
    let add = |a: f32, b: f32| Rounding::Even.to_float(f64::from(a) + f64::from(b), data_type);
    while in_pairs && values.len() > 1 {
        let (pairs, odd) = values.as_chunks();
        let mut sums = Vec::from_iter(pairs.iter().map(|&[a, b]| add(a, b)));
        odd.iter().for_each(|&last| sums[0] = add(sums[0], last));
        values = sums;
    }
    values.into_iter().reduce(add).unwrap_or(0.0)
}

pub(crate) fn fold(each: Each, function: Binary, input: Dense, has_scratch: bool) -> Result<Dense> {
    let (result, lines) = lines(each, &input)?;
    let elements = match &input.elements {
        Elements::Floats(values) if (each, function) == (Each::Column, Binary::Add) => Elements::Floats(
            lines.map(|line| column_sum(line.map(|at| values[at]).collect(), input.data_type, has_scratch)).collect(),
        ),
        // The device sums a row in a tree, which loses less than a running FP32 sum would.
        Elements::Floats(values) if function == Binary::Add => {
            Elements::Floats(lines.map(|line| line.map(|at| f64::from(values[at])).sum::<f64>() as f32).collect())
        }
        Elements::Floats(values) => {
            let apply = on_floats(function)?;
            Elements::Floats(lines.map(|line| line.map(|at| values[at]).reduce(apply).unwrap_or(f32::NAN)).collect())
        }
        Elements::Integers(values) => {
            let apply = on_integers(function)?;
            Elements::Integers(lines.map(|line| line.map(|at| values[at]).reduce(apply).unwrap_or(-1)).collect())
        }
        Elements::Absent => Elements::Absent,
    };
    Ok(Dense { elements, ..result })
}

pub(crate) fn locate(each: Each, function: Binary, input: Dense) -> Result<Dense> {
    let (result, lines) = lines(each, &input)?;
    let sign = if function == Binary::Maximum { 1.0 } else { -1.0 };
    let best = |line: Line| {
        line.map(|at| sign * input.elements.get(at))
            .enumerate()
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
    };
    let elements = match input.is_absent() {
        true => Elements::Absent,
        false => Elements::Integers(lines.map(|line| best(line).map_or(-1, |it| it.0 as i64)).collect()),
    };
    Ok(Dense { data_type: DataType::Int32, elements, ..result })
}
