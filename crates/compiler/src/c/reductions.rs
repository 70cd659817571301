//! One value from the valid part of each row or column.

use tilescope_ir::data::Rounding;
use tilescope_ir::ops::{BinaryFunction, Reduce, Reduction};
use tilescope_ir::{Axis, DataType, Expr};

use super::elements::{Element, computed};
use super::emitter::Emitter;
use super::results::Outcome;
use super::text::operand;
use super::values::View;
use crate::refusal::{Result, refuse};

/// A column that is summed in pairs lies on a thread's stack.
const MAX_PAIRED: i64 = 1 << 16;

/// A row or a column, as C.
struct Line {
    length: String,
    /// The most that `length` can be.
    extent: Option<i64>,
    first: Element,
    /// The element that the counter `at` names.
    next: Element,
}

impl Line {
    fn rounded_sum(&self, first: &str, second: &str) -> Result<String> {
        let [first, second] = [first, second].map(|code| Element::new(code, self.next.data_type));
        Ok(first.zip(BinaryFunction::Add, second)?.rounded(self.next.data_type, Rounding::Even).code)
    }

    /// Declares `all` as the first element, and opens a loop over the others.
    fn start(&self, if_empty: &str) -> String {
        let (c_type, length) = (computed(self.first.data_type), operand(&self.length));
        format!(
            "{c_type} all = {length} > 0 ? {} : {if_empty}; for (int64_t at = 1; at < {length}; at++)",
            self.first.code
        )
    }

    /// The device adds whole rows, and rounds after each. With room to work in, it adds them in pairs.
    fn sum_in_pairs(&self) -> Result<String> {
        let Some(extent) = self.extent.filter(|extent| *extent <= MAX_PAIRED) else {
            return refuse("this column is too long to be summed in pairs");
        };
        let (pair, odd) =
            (self.rounded_sum("sums[2 * at]", "sums[2 * at + 1]")?, self.rounded_sum("sums[0]", "sums[left - 1]")?);
        let (length, next) = (&self.length, &self.next.code);
        Ok([
            format!("float sums[{extent} + 1]; sums[0] = 0; EACH(at, {length}) sums[at] = {next};"),
            format!("for (int64_t left = {length}; left > 1; left /= 2) {{"),
            format!("EACH(at, left / 2) sums[at] = {pair}; if (left % 2) sums[0] = {odd};"),
            "} const float all = sums[0];".into(),
        ]
        .join(" "))
    }

    /// Statements that work the line's value out, and that value.
    fn reduced(&self, reduce: &Reduce) -> Result<(String, Element)> {
        let Reduction { axis, function, gives_position } = reduce.kind;
        let (data_type, next) = (self.next.data_type, &self.next.code);
        if gives_position {
            let sign = if function == BinaryFunction::Maximum { ">" } else { "<" };
            let code = format!(
                "int64_t best = {} > 0 ? 0 : -1; {} if ({next} {sign} all) all = {next}, best = at;",
                operand(&self.length),
                self.start("0")
            );
            return Ok((code, Element::new("best", DataType::Int64)));
        }
        let all = Element::new("all", data_type);
        let code = match (function == BinaryFunction::Add && data_type.is_float(), axis) {
            (true, Axis::Columns) => format!("double all = 0; EACH(at, {}) all += {next};", self.length),
            (true, Axis::Rows) if reduce.tmp.is_some() => self.sum_in_pairs()?,
            (true, Axis::Rows) => format!("{} all = {};", self.start("0"), self.rounded_sum("all", next)?),
            (false, _) => {
                let if_empty = if data_type.is_float() { "NAN" } else { "-1" };
                format!("{} all = {};", self.start(if_empty), all.clone().zip(function, self.next.clone())?.code)
            }
        };
        Ok((code, all))
    }
}

/// The runtime's function for an unbroken row of FP32, which uses the vector registers.
fn row_function(kind: Reduction) -> Option<&'static str> {
    match kind.function {
        _ if kind.gives_position || kind.axis != Axis::Columns => None,
        BinaryFunction::Add => Some("ts_row_sum"),
        BinaryFunction::Maximum => Some("ts_row_max"),
        BinaryFunction::Minimum => Some("ts_row_min"),
        _ => None,
    }
}

impl Emitter<'_> {
    pub(super) fn reduce(&mut self, reduce: &Reduce, outcome: &Outcome) -> Result<View> {
        let (input, room) = (self.view(reduce.input)?, self.room(outcome, 0)?);
        let axis = reduce.kind.axis.position(input.rank()).unwrap_or(0);
        let length = self.code(&input.filled()[axis]);
        let mut lines = input.backed.clone();
        lines[axis] = Expr::ONE;
        let counter = self.variables.add("at", false);
        self.each(&lines, |variables, index| {
            if let Some(name) =
                row_function(reduce.kind).filter(|_| input.data_type == DataType::Fp32 && input.strides[axis].is(1))
            {
                let value = Element::new(format!("{name}(&{}, {length})", input.at(variables, index)), DataType::Fp32);
                return Ok(room.view.write(variables, index, &value));
            }
            let next = input.read(variables, &[&index[..axis], &[counter], &index[axis + 1..]].concat());
            let line = Line { length, extent: input.shape[axis].known(), first: input.read(variables, index), next };
            let (code, value) = line.reduced(reduce)?;
            Ok(format!("{{ {code} {} }}", room.view.write(variables, index, &value)))
        })?;
        Ok(room.result)
    }
}
