//! One condition on a launch: how it is spelt, and how its value compares with a recorded one.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use serde_json::{Map, Value as Json};

use super::{Column, at_outer_commas};

const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("!=", &[Less, Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("==", &[Equal]),
    ("=", &[Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];
const OPERATOR_SIGNS: [char; 4] = ['!', '<', '>', '='];

pub(super) struct Condition {
    pub text: String,
    /// `x.shape[0]`, and its first part `x`.
    pub path: String,
    pub name: String,
    /// The way down from the named field, as a JSON pointer.
    pointer: String,
    orderings: &'static [Ordering],
    /// Without quotes.
    pub wanted: String,
}

/// Splits at commas, `and` and `&&`. The comma in `bytes>2,048` is part of the number, as it is in the table.
pub(super) fn at_separators(text: &str) -> Vec<String> {
    let text = text.replace("&&", ",").replace(" and ", ", ").replace(" AND ", ", ");
    let mut parts: Vec<String> = Vec::new();
    for part in at_outer_commas(&text) {
        let digits = part.trim_end();
        let is_digit_group = digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit());
        match parts.last_mut() {
            Some(last) if is_digit_group && has_digit_groups(last) => last.push_str(digits),
            _ if part.trim().is_empty() => {}
            _ => parts.push(part.trim().to_owned()),
        }
    }
    parts
}

fn has_digit_groups(condition: &str) -> bool {
    let path = condition.split(OPERATOR_SIGNS).next().unwrap_or_default();
    matches!(Column::named(path.trim()), Some(Column::Position | Column::Bytes | Column::Flops))
}

fn unquoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

impl Condition {
    pub fn parse(text: &str) -> Result<Condition, String> {
        let malformed = || format!("`{text}` is not a condition such as `n=128` or `x.shape[0]>8`");
        let (path, rest) = text.split_at(text.find(OPERATOR_SIGNS).ok_or_else(malformed)?);
        let &(sign, orderings) = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign)).ok_or_else(malformed)?;
        let path = path.trim();
        let wanted = rest[sign.len()..].trim();
        if path.is_empty() || wanted.is_empty() {
            return Err(malformed());
        }
        let has_or = wanted.split_whitespace().any(|word| word.eq_ignore_ascii_case("or"));
        if unquoted(wanted).is_none() && (has_or || wanted.contains(OPERATOR_SIGNS)) {
            return Err(format!(
                "`{text}` is not one condition; put a comma or `and` between conditions, which must all hold"
            ));
        }
        let (name, below) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        Ok(Condition {
            text: text.into(),
            path: path.into(),
            name: name.into(),
            pointer: below.replace(['.', '['], "/").replace(']', ""),
            orderings,
            wanted: unquoted(wanted).unwrap_or(wanted).into(),
        })
    }

    /// The part of the named field that the path leads to. A scalar argument stands for its value.
    pub fn descend<'a>(&self, field: &'a Json) -> Option<&'a Json> {
        // A tensor descriptor has its type in the tensor that it describes.
        let found = field.pointer(&self.pointer).or_else(|| field.get("base")?.pointer(&self.pointer))?;
        Some(found.get("value").unwrap_or(found))
    }

    pub fn accepts(&self, ordering: Ordering) -> bool {
        self.orderings.contains(&ordering)
    }

    fn asks_for_order(&self) -> bool {
        self.accepts(Less) != self.accepts(Greater)
    }

    /// For values that are equal or not, but have no order.
    fn accepts_equality(&self, is_equal: bool) -> Option<bool> {
        if self.asks_for_order() {
            return None;
        }
        Some(is_equal == self.accepts(Equal))
    }

    /// `None` if the two cannot be compared.
    pub fn holds_for(&self, actual: &Json) -> Option<bool> {
        if matches!(&self.wanted[..], "None" | "null") {
            let is_none = actual.is_null() || *actual == "None" || actual["repr"] == "None";
            return self.accepts_equality(is_none);
        }
        match actual {
            Json::Null => Some(self.accepts_equality(false).unwrap_or(false)),
            Json::Bool(flag) => self.accepts_equality(*flag == self.wanted.to_lowercase().parse::<bool>().ok()?),
            Json::Number(number) => {
                let ordering = match (number.as_i64(), self.wanted.parse::<i64>()) {
                    (Some(actual), Ok(wanted)) => actual.cmp(&wanted),
                    _ => number.as_f64()?.partial_cmp(&self.wanted.parse().ok()?)?,
                };
                Some(self.accepts(ordering))
            }
            Json::String(text) => self.accepts_equality(is_same_text(text, &self.wanted)),
            Json::Array(_) => self.accepts_equality(*actual == parse_list(&self.wanted)?),
            Json::Object(argument) => self.accepts_equality(self.matches_argument(argument)?),
        }
    }

    /// `grid=4` holds for 4×1×1, and `grid>4` counts programs.
    pub fn holds_for_grid(&self, grid: &[i64]) -> Option<bool> {
        let wanted = parse_extents(&self.wanted)?;
        if self.asks_for_order() {
            let programs = |extents: &[i64]| extents.iter().map(|&extent| extent as f64).product::<f64>();
            return Some(self.accepts(programs(grid).total_cmp(&programs(&wanted))));
        }
        let extent = |extents: &[i64], axis: usize| extents.get(axis).copied().unwrap_or(1);
        self.accepts_equality((0..grid.len().max(wanted.len())).all(|axis| extent(grid, axis) == extent(&wanted, axis)))
    }

    /// A tensor is spelt as in its cell, `float16 128×64`, or by either half of that.
    fn matches_argument(&self, argument: &Map<String, Json>) -> Option<bool> {
        let dtype = argument.get("dtype").or_else(|| argument.get("base")?.get("dtype"));
        let (Some(dtype), Some(shape)) = (dtype, argument.get("shape")) else {
            let shown = argument.get("repr").or(argument.get("type"))?;
            return Some(*shown == self.wanted);
        };
        if let Some(wanted_shape) = parse_list(&self.wanted) {
            return Some(*shape == wanted_shape);
        }
        match self.wanted.split_once(' ') {
            Some((wanted_dtype, wanted_shape)) => {
                Some(*shape == parse_list(wanted_shape)? && is_same_text(dtype.as_str()?, wanted_dtype))
            }
            None => Some(is_same_text(dtype.as_str()?, &self.wanted)),
        }
    }
}

/// `torch.float16` is also `float16`, as the table spells it, and `fp16`, as Triton does.
fn is_same_text(actual: &str, wanted: &str) -> bool {
    let Some(dtype) = actual.strip_prefix("torch.") else { return actual == wanted };
    wanted == actual || wanted == dtype || wanted == dtype.replace("bfloat", "bf").replace("float", "fp")
}

/// `128×64`, `128x64`, `[128, 64]` or `(128, 64)`.
fn parse_extents(text: &str) -> Option<Vec<i64>> {
    let extents = text.trim_matches(['[', ']', '(', ')']).trim_end_matches(',').split(['×', 'x', ',']);
    extents.map(|extent| extent.trim().parse().ok()).collect()
}

fn parse_list(text: &str) -> Option<Json> {
    match parse_extents(text) {
        Some(extents) => Some(extents.into()),
        None => text.parse().ok().filter(Json::is_array),
    }
}
