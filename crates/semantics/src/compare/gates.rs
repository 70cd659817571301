//! The gates of pypto-lib's `golden/validation.py`, which let a share of the values be wrong.
//!
//! They compute in FP32, as they do there, so that both count the same values.

use std::str::FromStr;

use tilescope_model::wording::{counted, significant};

#[derive(Clone, Debug)]
pub struct Gate {
    /// `None` for every output that has no other.
    pub output: Option<String>,
    pub(super) rule: Rule,
    /// The share of the values that may be wrong.
    allowed_share: f64,
    /// Only so many leading indices of `valid_axis` are compared.
    pub(super) valid_rows: Option<usize>,
    pub(super) valid_axis: i64,
    /// Whether the others must hold zeros.
    pub(super) zero_tail: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Rule {
    /// What is not stated is as without a gate.
    Close { absolute: Option<f64>, relative: Option<f64> },
    /// No value's difference may reach `cap`.
    RelativeDifference { threshold: f64, cap: f64 },
}

/// A difference below the threshold counts as it is, since values near 0 would make any seem large.
pub(super) fn relative_difference(expected: f64, found: f64, threshold: f64) -> f32 {
    let (expected, found) = (expected as f32, found as f32);
    let difference = (found - expected).abs();
    if difference < threshold as f32 {
        return difference;
    }
    let floor = (1.0 / 16384.0 / threshold) as f32;
    difference / (found.abs().max(expected.abs()).max(floor) + 1e-9)
}

/// What a gate asks besides the number of wrong values.
#[derive(Default)]
pub(super) struct GateCounts {
    pub not_finite: usize,
    pub in_tail: usize,
    pub largest_difference: f32,
}

impl Gate {
    /// Why it fails, if it does.
    pub(super) fn failure(&self, wrong: usize, compared: usize, counts: &GateCounts) -> Option<String> {
        let allowed = (self.allowed_share * compared as f64).round_ties_even() as usize;
        let (name, cap) = match self.rule {
            Rule::Close { .. } => ("ratio_allclose", f64::INFINITY),
            Rule::RelativeDifference { cap, .. } => ("ratio_reldiff", cap),
        };
        let largest = f64::from(counts.largest_difference);
        if counts.in_tail > 0 {
            Some(format!(
                "`{name}` wants zeros past the valid rows, and finds {}",
                counted(counts.in_tail, "other value")
            ))
        } else if counts.not_finite > 0 {
            Some(format!("`{name}` allows no NaN or infinity, found or expected"))
        } else if wrong > allowed {
            Some(format!("`{name}` allows {}", counted(allowed, "wrong value")))
        } else if largest >= cap {
            Some(format!("`{name}` allows no relative difference of {cap}, and finds {}", significant(largest, 3)))
        } else {
            None
        }
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let number = |is_allowed: fn(f64) -> bool, wanted: &str| {
            let (dividend, divisor) = value.split_once('/').unwrap_or((value, "1"));
            let parts = dividend.trim().parse::<f64>().ok().zip(divisor.trim().parse::<f64>().ok());
            let number = parts.map(|(dividend, divisor)| dividend / divisor).filter(|number| is_allowed(*number));
            number.ok_or_else(|| format!("`{key}` must be {wanted}"))
        };
        let tolerance = || number(|it| it.is_finite() && it >= 0.0, "a number that is not negative");
        let share = || number(|it| (0.0..=1.0).contains(&it), "from 0 to 1");
        match (key, &mut self.rule) {
            ("atol", Rule::Close { absolute, .. }) => *absolute = Some(tolerance()?),
            ("rtol", Rule::Close { relative, .. }) => *relative = Some(tolerance()?),
            ("max_error_ratio", Rule::Close { .. }) | ("pct_thd", Rule::RelativeDifference { .. }) => {
                self.allowed_share = share()?;
            }
            ("diff_thd", Rule::RelativeDifference { threshold, .. }) => {
                *threshold = number(|it| it.is_finite() && it > 0.0, "above 0")?;
            }
            ("max_diff_hd", Rule::RelativeDifference { cap, .. }) => *cap = number(|it| it > 0.0, "above 0")?,
            // With no row, nothing would be compared.
            ("valid_rows", _) => {
                self.valid_rows = Some(number(|it| it >= 1.0 && it.fract() == 0.0, "a whole number from 1")? as usize);
            }
            ("valid_axis", _) => self.valid_axis = number(|it| it.fract() == 0.0, "a whole number")? as i64,
            ("zero_tail", _) => {
                self.zero_tail = value.to_lowercase().parse().map_err(|_| "`zero_tail` must be True or False")?;
            }
            _ => return Err(format!("this gate has no option `{key}`")),
        }
        Ok(())
    }
}

/// As a script spells it, perhaps after an output's name: `out=ratio_allclose(atol=1e-4, rtol=1/128)`.
impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Gate, String> {
        let (head, options) = text.trim().split_once('(').unwrap_or((text, ")"));
        let (output, name) = head.split_once('=').map_or((None, head), |(output, name)| (Some(output.trim()), name));
        let (rule, allowed_share) = match name.trim() {
            "ratio_allclose" => (Rule::Close { absolute: None, relative: None }, 0.005),
            "ratio_reldiff" => (Rule::RelativeDifference { threshold: 0.01, cap: f64::INFINITY }, 0.05),
            _ => return Err("expected ratio_allclose or ratio_reldiff, as in out=ratio_allclose(atol=1e-4)".into()),
        };
        let output = output.map(str::to_owned);
        let mut gate = Gate { output, rule, allowed_share, valid_rows: None, valid_axis: 0, zero_tail: false };
        let options = options.strip_suffix(')').ok_or("its bracket is not closed")?;
        for option in options.split(',').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option.split_once('=').ok_or("give each option by its name, as in atol=1e-4")?;
            gate.set(key.trim(), value.trim())?;
        }
        Ok(gate)
    }
}
