//! One value from the valid part of each row or column.

use tilescope_ir::operations::{Binary, Each, Meaning};
use tilescope_ir::{Call, DataType, Target};
use tilescope_semantics::Rounding;

use super::Emitter;
use super::numbers::{Number, computed};
use super::term::Term;
use super::values::View;
use crate::refusal::{Result, refuse};

/// A column that is summed in pairs lies on a thread's stack.
const MOST_PAIRED: i64 = 1 << 16;

/// Statements that leave the line's value in `all`, and that value. `element` takes a position on the line.
fn line(
    call: &Call,
    function: Binary,
    input: &View,
    axis: usize,
    element: impl Fn(Term) -> Number,
) -> Result<(String, Number)> {
    let (length, data_type) = (&input.valid[axis], input.data_type);
    let (first, next, all) = (element(0.into()), element(Term("at".into())), Number::new("all", data_type));
    let (nothing, is_row) = (if data_type.is_float() { "NAN" } else { "-1" }, axis + 1 == input.rank());
    let start = |empty: &str| {
        format!(
            "{} all = {} > 0 ? {} : {empty}; for (int64_t at = 1; at < {length}; at++)",
            computed(data_type),
            length.operand(),
            first.code
        )
    };
    let sum =
        |a: &str, b: Number| Ok(Number::new(a, data_type).zip(Binary::Add, b)?.rounded(data_type, Rounding::Even).code);
    let code = match (call.meaning(), function) {
        (Some(Meaning::Locate(..)), _) => {
            let sign = if function == Binary::Maximum { ">" } else { "<" };
            let code = format!(
                "int64_t best = {} > 0 ? 0 : -1; {} if ({} {sign} all) all = {2}, best = at;",
                length.operand(),
                start("0"),
                next.code
            );
            return Ok((code, Number::new("best", DataType::Int64)));
        }
        (_, Binary::Add) if data_type.is_float() && is_row => {
            format!("double all = 0; EACH(at, {length}) all += {};", next.code)
        }
        // The device adds whole rows, and rounds after each: one by one, or in pairs if it has room to work in.
        (_, Binary::Add) if data_type.is_float() && call.operand("tmp").is_some() => {
            let Some(most) = input.shape[axis].known().filter(|it| *it <= MOST_PAIRED) else {
                return refuse("this column is too long to be summed in pairs");
            };
            let (pair, odd): (Result<Term>, Result<Term>) = (
                sum("sums[2 * at]", Number::new("sums[2 * at + 1]", data_type)),
                sum("sums[0]", Number::new("sums[left - 1]", data_type)),
            );
            format!(
                "float sums[{most} + 1]; sums[0] = 0; EACH(at, {length}) sums[at] = {}; for (int64_t left = {length}; left > 1; left /= 2) {{ EACH(at, left / 2) sums[at] = {}; if (left % 2) sums[0] = {}; }} const float all = sums[0];",
                next.code, pair?, odd?
            )
        }
        (_, Binary::Add) if data_type.is_float() => format!("{} all = {};", start("0"), sum("all", next)?),
        _ => format!("{} all = {};", start(nothing), all.clone().zip(function, next)?.code),
    };
    Ok((code, all))
}

impl Emitter<'_> {
    pub(super) fn reduce(&mut self, target: &Target, call: &Call, each: Each, function: Binary) -> Result<View> {
        let input = self.view(call, "input")?;
        let Some(axis) = each.axis(input.rank()) else { return refuse("it has too few axes to be reduced") };
        let [mut shape, mut valid, mut lines] = [&input.shape, &input.valid, input.reach()].map(<[Term]>::to_vec);
        (shape[axis], valid[axis], lines[axis]) = (1.into(), input.valid[axis].least(&1.into()), 1.into());
        let room = self.room(target, &shape)?;
        let is_plain = input.data_type == DataType::Fp32
            && input.strides[axis].is(1)
            && call.meaning() == Some(Meaning::Fold(Each::Row, function));
        let vectorised = [(Binary::Add, "sum"), (Binary::Maximum, "max"), (Binary::Minimum, "min")]
            .into_iter()
            .find(|it| it.0 == function && is_plain);
        self.each(&lines, |at| {
            if let Some((_, name)) = vectorised {
                return Ok(room.write(
                    at,
                    &Number::new(format!("ts_row_{name}(&{}, {})", input.at(at), input.valid[axis]), DataType::Fp32),
                ));
            }
            let (code, value) = line(call, function, &input, axis, |position| {
                input.read(&[&at[..axis], &[position], &at[axis + 1..]].concat())
            })?;
            Ok(format!("{{ {code} {} }}", room.write(at, &value)))
        })?;
        self.settled(target, room, valid)
    }
}
