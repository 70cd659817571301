//! The floats of 8 and 4 bits: their tables, which are worked out by the interpreter's own rules, and quantization.

use tilescope_ir::data::Rounding;
use tilescope_ir::data::numbers::{FloatFormat, small_float, small_float_table};
use tilescope_ir::ops::{Quantize, ScaleRule};
use tilescope_ir::{DataType, Expr};

use super::elements::{Element, stored};
use super::emitter::Emitter;
use super::results::Outcome;
use super::text::{listed, real};
use super::values::{Value, View};
use crate::refusal::Result;

pub(super) fn header() -> String {
    let mut header = String::from(
        "/* For each float of 8 or 4 bits: its format, its values by code, and the codes of its numbers in order. */\n",
    );
    for data_type in [DataType::Fp8E4m3, DataType::Fp8E5m2, DataType::Fp8E8m0, DataType::Hf8, DataType::Fp4] {
        let (table, nan) = small_float_table(data_type);
        let numbers = Vec::from_iter(table.into_iter().map(|(_, code)| code));
        let codes = 0..=(u8::MAX >> (8 - data_type.bits()));

        let FloatFormat { digits, least_exponent, greatest, overflow } = FloatFormat::of(data_type);
        let digits = if data_type == DataType::Hf8 { "TS_TAPERED".into() } else { digits.to_string() };
        let format = listed([digits, least_exponent.to_string(), real(greatest), real(overflow)]);
        let values = listed(codes.map(|code| real(small_float(code, data_type).into())));
        let (name, count) = (stored(data_type), numbers.len());
        header += &format!("TS_SMALL_FLOAT({name}, {format}, {nan}, {count}, {{{values}}}, {{{}}})\n", listed(numbers));
    }
    header
}

impl Emitter<'_> {
    pub(super) fn quantize(&mut self, quantize: &Quantize, outcome: &Outcome) -> Result<View> {
        let input = self.view(quantize.input)?;
        let (values, exponents) = (self.room(outcome, 0)?, self.room(outcome, 1)?);
        self.spoil(&values.result, &Expr::Bool(true));
        self.spoil(&exponents.result, &Expr::Bool(true));
        let exponent = match quantize.quant_scale_alg {
            ScaleRule::Ocp => "ts_min(ts_max((int64_t)ilogbf(greatest) + 119, 0), 247)",
            ScaleRule::Nvidia => {
                "ts_min(ts_max((int64_t)ilogbf(nextafterf(greatest * (1.0f / 448), 0)) + 128, 0), 254)"
            }
        };
        let (grid, member) = (quantize.grid(&input.filled()), self.variables.add("at", false));
        self.each(&grid, |variables, group| {
            let index = quantize.member_index(group, member);
            let element = input.read(variables, &index).code;
            let scaled = format!("ts_lesser(ts_greater(ldexpf({element}, 127 - exponent), -448), 448)");
            let bits = Element::new(scaled, DataType::Fp32).encoded(DataType::Fp8E4m3, Rounding::Even);
            let set_value = values.view.set_bits(variables, &index, &bits);
            let set_exponent = exponents.view.set_bits(variables, &quantize.exponent_index(&grid, group), "exponent");
            let members = format!("EACH(at, {})", Quantize::GROUP);
            Ok(format!(
                "{{ float greatest = 0; {members} greatest = fmaxf(greatest, fabsf({element})); \
                 int exponent = {exponent}; {set_exponent} {members} {set_value} }}"
            ))
        })?;
        self.values.insert(outcome.instruction.results[1], Value::View(exponents.result));
        Ok(values.result)
    }
}
