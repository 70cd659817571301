//! One value from the valid part of each row or column.

use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::Effects;
use super::elementwise::BinaryFunction;
use super::evaluation::{Evaluated, Evaluation};
use super::signature::*;
use super::typing::*;
use crate::data::{Dense, Elements, Rounding, shape};
use crate::diagnostic::Fault;
use crate::scalar::{Expr, ValueId};
use crate::types::{Axis, Dimension};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// The axis that shrinks to one. A row's sum reduces the columns.
    pub axis: Axis,
    pub function: BinaryFunction,
    /// Whether it gives the position of the first greatest or least, and not its value.
    pub gives_position: bool,
}

const fn of_row(function: BinaryFunction) -> Reduction {
    Reduction { axis: Axis::Columns, function, gives_position: false }
}

const fn of_column(function: BinaryFunction) -> Reduction {
    Reduction { axis: Axis::Rows, function, gives_position: false }
}

const fn position(reduction: Reduction) -> Reduction {
    Reduction { gives_position: true, ..reduction }
}

operation! {
    pub struct Reduce(kind: Reduction) { input: ValueId, tmp: Option<ValueId> }
    signatures {
        use BinaryFunction::*;
        [
            variant(ANYWHERE, "row_sum(input, tmp=)", of_row(Add), "The sum of each row's valid part"),
            variant(ANYWHERE, "row_prod(input, tmp=)", of_row(Multiply), "Its product"),
            variant(ANYWHERE, "row_max(input, tmp=)", of_row(Maximum), "Its greatest"),
            variant(ANYWHERE, "row_min(input, tmp=)", of_row(Minimum), "Its least"),
            variant(
                ANYWHERE,
                "row_argmax(input, tmp=)",
                position(of_row(Maximum)),
                "The position of its first greatest",
            ),
            variant(ANYWHERE, "row_argmin(input, tmp=)", position(of_row(Minimum)), "The position of its first least"),
            variant(
                ANYWHERE,
                "col_sum(input, tmp=)",
                of_column(Add),
                "The sum of each column's valid part; in pairs with tmp",
            ),
            variant(ANYWHERE, "col_prod(input)", of_column(Multiply), "Its product"),
            variant(ANYWHERE, "col_max(input)", of_column(Maximum), "Its greatest"),
            variant(ANYWHERE, "col_min(input)", of_column(Minimum), "Its least"),
            variant(
                ANYWHERE,
                "col_argmax(input, tmp=)",
                position(of_column(Maximum)),
                "The position of its first greatest",
            ),
            variant(
                ANYWHERE,
                "col_argmin(input, tmp=)",
                position(of_column(Minimum)),
                "The position of its first least",
            ),
        ]
    }
}

/// The device adds whole rows, and rounds after each: one by one, or in pairs if it has room to work in.
fn column_sum(mut values: Vec<f32>, data_type: DataType, in_pairs: bool) -> f32 {
    let add = |a: f32, b: f32| Rounding::Even.to_float(f64::from(a) + f64::from(b), data_type);
    while in_pairs && values.len() > 1 {
        let (pairs, odd) = values.as_chunks();
        let mut sums = Vec::from_iter(pairs.iter().map(|&[a, b]| add(a, b)));
        if let [last] = odd {
            sums[0] = add(sums[0], *last);
        }
        values = sums;
    }
    values.into_iter().reduce(add).unwrap_or(0.0)
}

impl Reduce {
    fn reduce(&self, input: &Dense, result_shape: &[usize]) -> Result<Elements, Fault> {
        let Reduction { axis, function, gives_position } = self.kind;
        let position = axis.position(input.shape.len()).unwrap_or(0);
        let strides = shape::strides(&input.shape);
        let (step, length) = (strides[position].max(1), input.valid[position]);
        let lines = shape::positions(result_shape, &strides).map(|start| (start..).step_by(step).take(length));

        if gives_position {
            let sign = if function == BinaryFunction::Maximum { 1.0 } else { -1.0 };
            let first_best = lines.map(|line| {
                let values = line.map(|at| sign * input.elements.get(at)).enumerate();
                values.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(-1, |best| best.0 as i64)
            });
            return Ok(Elements::Integers(first_best.collect()));
        }
        Ok(match (&input.elements, function, axis) {
            (Elements::Floats(values), BinaryFunction::Add, Axis::Rows) => {
                let columns = lines.map(|line| line.map(|at| values[at]).collect());
                Elements::Floats(
                    columns.map(|column| column_sum(column, input.data_type, self.tmp.is_some())).collect(),
                )
            }
            // The device sums a row in a tree, which loses less than a running FP32 sum would.
            (Elements::Floats(values), BinaryFunction::Add, Axis::Columns) => {
                Elements::Floats(lines.map(|line| line.map(|at| f64::from(values[at])).sum::<f64>() as f32).collect())
            }
            (Elements::Floats(values), ..) => {
                let apply = function.on_floats()?;
                Elements::Floats(
                    lines.map(|line| line.map(|at| values[at]).reduce(apply).unwrap_or(f32::NAN)).collect(),
                )
            }
            (Elements::Integers(values), ..) => {
                let apply = function.on_integers()?;
                Elements::Integers(lines.map(|line| line.map(|at| values[at]).reduce(apply).unwrap_or(-1)).collect())
            }
            (Elements::Unknown, ..) => Elements::Unknown,
        })
    }
}

impl Operation for Reduce {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        let Some(axis) = self.kind.axis.position(input.rank()) else {
            return Err(wrong_shape("It has too few axes to be reduced."));
        };
        let mut result = input.with_data_type(if self.kind.gives_position { DataType::Int32 } else { input.data_type });
        // PyPTO takes the result for valid even where no element was.
        result.dimensions[axis] = Dimension::whole(Expr::ONE);
        one(result)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.input]).and_scratch(self.tmp)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.read(self.input)?;
        run.produce(|shape| self.reduce(&input, shape))
    }
}
