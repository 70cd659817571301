//! The tables of the floats of 8 and 4 bits. They are worked out by the interpreter's own rules.

use tilescope_ir::DataType;
use tilescope_ir::data::numbers::{FloatFormat, small_float};

use super::elements::stored;
use super::text::{listed, real};

pub(super) fn header() -> String {
    let mut header = String::from(
        "/* For each float of 8 or 4 bits: its format, its values by code, and the codes of its numbers in order. */\n",
    );
    for data_type in [DataType::Fp8E4m3, DataType::Fp8E5m2, DataType::Fp8E8m0, DataType::Hf8, DataType::Fp4] {
        let value_of = |code: &u8| small_float(*code, data_type);
        let codes = Vec::from_iter(0..=(u8::MAX >> (8 - data_type.bits())));
        let (nans, mut numbers): (Vec<u8>, Vec<u8>) = codes.iter().partition(|code| value_of(code).is_nan());
        numbers.sort_by(|first, second| value_of(first).total_cmp(&value_of(second)));

        let FloatFormat { digits, least_exponent, greatest, overflow } = FloatFormat::of(data_type);
        let digits = if data_type == DataType::Hf8 { "TS_TAPERED".into() } else { digits.to_string() };
        let format = listed([digits, least_exponent.to_string(), real(greatest), real(overflow)]);
        let values = listed(codes.iter().map(|code| real(value_of(code).into())));
        let (name, nan, count) = (stored(data_type), nans.first().unwrap_or(&0), numbers.len());
        header += &format!("TS_SMALL_FLOAT({name}, {format}, {nan}, {count}, {{{values}}}, {{{}}})\n", listed(numbers));
    }
    header
}
