//! Numbers as producers and the tools between really write them, read without passing through a double.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;
use tilescope_model::{MAX_TICKS, TaskId, Ticks};

use super::Raw;

/// A whole number, written as a number or a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Int(pub i128);

impl Int {
    /// `None` if it does not fit, as with the -1 that stands for "unused".
    pub fn to<T: TryFrom<i128>>(self) -> Option<T> {
        self.0.try_into().ok()
    }

    /// The usual spellings only: digits, perhaps in quotes.
    pub fn plain(value: Raw) -> Option<Int> {
        let (digits, sign) = match value.0.as_bytes() {
            [b'"', b'-', digits @ .., b'"'] | [b'-', digits @ ..] => (digits, -1),
            [b'"', digits @ .., b'"'] | digits => (digits, 1),
        };
        let (eights, rest) = digits.as_chunks::<8>();
        let number = eights
            .iter()
            .try_fold(0u64, |sum, eight| sum.checked_mul(100_000_000)?.checked_add(eight_digits(*eight)?))?;
        let number = rest
            .iter()
            .try_fold(number, |sum, byte| sum.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?.into()))?;
        (!digits.is_empty() && (sign == 1 || number <= 1 << 63)).then(|| Int(i128::from(number) * sign))
    }

    /// A clock reading. Producers write 0 for one that was not taken.
    pub fn to_time(self) -> Option<Ticks> {
        self.to().filter(|ticks| (1..=MAX_TICKS).contains(ticks))
    }
}

/// Ids have up to twenty digits. Each step joins neighbouring groups: into pairs, fours, and all eight.
fn eight_digits(text: [u8; 8]) -> Option<u64> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let digits = u64::from_le_bytes(text) ^ each(b'0');
    ((digits | digits.wrapping_add(each(6))) & each(0xF0) == 0).then(|| {
        let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
        (fours & 0xFFFF) * 10_000 + (fours >> 32)
    })
}

impl<'de> Deserialize<'de> for Int {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Int, D::Error> {
        deserializer.deserialize_any(IntVisitor)
    }
}

struct IntVisitor;

impl Visitor<'_> for IntVisitor {
    type Value = Int;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a whole number")
    }

    fn visit_u64<E>(self, number: u64) -> Result<Int, E> {
        Ok(Int(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Int, E> {
        Ok(Int(number.into()))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Int, E> {
        match number {
            _ if number.fract() != 0.0 => Err(E::custom(format!("expected a whole number, found {number}"))),
            _ if number.abs() > (1u64 << 53) as f64 => {
                Err(E::custom(format!("{number:e} has lost digits; a tool that reads numbers as doubles rewrote it")))
            }
            _ => Ok(Int(number as i128)),
        }
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Int, E> {
        let number = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).map(i128::from),
            None => text.parse::<u64>().map(i128::from).or_else(|_| text.parse::<i64>().map(i128::from)),
        };
        number.map(Int).map_err(|_| E::invalid_value(serde::de::Unexpected::Str(text), &self))
    }
}

/// The first `N` numbers of an array of any length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ints<const N: usize> {
    pub values: [Option<Int>; N],
    pub length: usize,
}

impl<const N: usize> Ints<N> {
    /// The usual spelling only: bare numbers, with no null among them.
    pub fn plain(list: Raw) -> Option<Ints<N>> {
        let (mut ints, mut rest) = (Ints { values: [None; N], length: 0 }, list.0.strip_prefix('[')?);
        loop {
            let end = rest.bytes().position(|byte| byte == b',' || byte == b']')?;
            *ints.values.get_mut(ints.length)? = Some(Int::plain(Raw(rest[..end].trim_ascii()))?);
            ints.length += 1;
            if rest.as_bytes()[end] == b']' {
                return (end + 1 == rest.len()).then_some(ints);
            }
            rest = &rest[end + 1..];
        }
    }
}

impl<'de, const N: usize> Deserialize<'de> for Ints<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Ints { values: [None; N], length: 0 })
    }
}

impl<'de, const N: usize> Visitor<'de> for Ints<N> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array of whole numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<Self, A::Error> {
        while self.length < N {
            let Some(value) = elements.next_element()? else { return Ok(self) };
            self.values[self.length] = value;
            self.length += 1;
        }
        while elements.next_element::<IgnoredAny>()?.is_some() {
            self.length += 1;
        }
        Ok(self)
    }
}

/// A task id. Negative ones are unsigned ids that passed through a signed type.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(from = "Int")]
pub(crate) struct Id(pub TaskId);

impl From<Int> for Id {
    fn from(number: Int) -> Id {
        Id(TaskId(number.0 as u64))
    }
}

/// A clock reading in ticks, unless it was not taken.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[serde(from = "Option<Int>")]
pub(crate) struct Time(pub Option<Ticks>);

impl From<Option<Int>> for Time {
    fn from(number: Option<Int>) -> Time {
        Time(number.and_then(Int::to_time))
    }
}

/// Decimal microseconds, held as nanoseconds. A double cannot hold the last digits of a Unix time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Micros(pub i64);

impl Micros {
    pub fn parse(text: &str) -> Option<Micros> {
        let text = text.trim_matches('"');
        let (is_negative, unsigned) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
        if let Some(nanos) = plain_nanos(unsigned) {
            return Some(Micros(if is_negative { -nanos } else { nanos }));
        }
        let (mut digits, mut exponent, mut is_fraction) = (0u128, 3i32, false);
        for (at, byte) in unsigned.bytes().enumerate() {
            match byte {
                b'0'..=b'9' if digits < 10u128.pow(30) => {
                    digits = digits * 10 + u128::from(byte - b'0');
                    exponent -= i32::from(is_fraction);
                }
                b'0'..=b'9' => exponent += i32::from(!is_fraction),
                b'.' if !is_fraction => is_fraction = true,
                b'e' | b'E' if at > 0 => {
                    exponent = exponent.checked_add(unsigned[at + 1..].parse().ok()?)?;
                    break;
                }
                _ => return None,
            }
        }
        let nanos = match 10u128.checked_pow(exponent.unsigned_abs()) {
            scale if exponent >= 0 => digits.checked_mul(scale?)?,
            Some(scale) => (digits + scale / 2) / scale,
            None => 0,
        };
        let nanos = i64::try_from(nanos).ok().filter(|&nanos| nanos <= MAX_TICKS && !unsigned.is_empty())?;
        Some(Micros(if is_negative { -nanos } else { nanos }))
    }
}

/// The common case, without wide arithmetic: up to 15 digits, and up to three decimals.
fn plain_nanos(text: &str) -> Option<i64> {
    let (whole, part) = text.as_bytes().split_at(text.bytes().position(|byte| byte == b'.').unwrap_or(text.len()));
    let part = part.get(1..).unwrap_or_default();
    if !(1..=15).contains(&whole.len()) || part.len() > 3 {
        return None;
    }
    let digits = whole
        .iter()
        .chain(part)
        .try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0')))?;
    Some(digits * [1000, 100, 10, 1][part.len()])
}

impl<'de> Deserialize<'de> for Micros {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Micros, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Micros::parse(text).ok_or_else(|| D::Error::custom(format!("expected a time in microseconds, found {text}")))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Int, MAX_TICKS, Micros, Raw};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_plain_number_is_what_the_standard_library_reads(text in "-?[0-9]{0,21}|[0-9/:é]{8,9}|1844674407370955161[56]") {
            let expected = text.parse::<u64>().map(i128::from).or(text.parse::<i64>().map(i128::from)).ok().map(Int);
            prop_assert_eq!(Int::plain(Raw(&text)), expected);
            prop_assert_eq!(Int::plain(Raw(&format!("\"{text}\""))), expected);
        }

        #[test]
        fn every_spelling_of_a_time_gives_its_nanoseconds(nanos in prop_oneof![1..MAX_TICKS, 1..1i64 << 40]) {
            let (whole, part, before) = (nanos / 1000, nanos % 1000, nanos - 1);
            let spellings = [
                format!("{whole}.{part:03}"),
                format!("\"{whole}.{part:03}0000000000000000000000000000001\""),
                format!("{}.{:03}9999999", before / 1000, before % 1000),
                format!("{nanos}e-3"),
            ];
            for text in spellings {
                prop_assert_eq!(Micros::parse(&text), Some(Micros(nanos)), "{}", text);
            }
        }
    }

    #[test]
    fn other_text_is_no_time() {
        for text in ["", "\"\"", "null", "1,5", "1.2.3", "1e400", "\"NaN\"", "e5", "9223372036854775807"] {
            assert_eq!(Micros::parse(text), None, "{text}");
        }
    }
}
