//! Whether two results agree, and how they differ. Every comparison of values goes through [`Comparison`].

mod accuracy;
mod defaults;
mod gates;
mod roundings;

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_ir::data::numbers::bounds;
use tilescope_ir::data::{Dense, Elements, PagedTensor, Rounding, shape};
use tilescope_ir::{DataType, Fault};
use tilescope_model::wording::{counted, grouped, listed, significant};
use ts_rs::TS;

use crate::Result;
use crate::inputs::GivenArray;
use accuracy::{AccuracySums, WrongPlaces};
use gates::{GateCounts, Rule, relative_difference};

pub use accuracy::{Accuracy, ShareOver, WrongIndices};
pub(crate) use defaults::{mean_size, precision, rounds};
pub use gates::Gate;
pub(crate) use roundings::Roundings;

/// A value agrees if it is within `absolute + relative × |expected|`. Without a gate, every value must.
#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    /// By default, a few units in the last place of the coarsest type that the output was computed in.
    pub relative: Option<f64>,
    /// By default, `relative` times the mean size of the expected values: a sum's error goes by its terms.
    pub absolute: Option<f64>,
    pub gates: Vec<Gate>,
}

impl Tolerance {
    pub(crate) fn gate_of(&self, output: &str) -> Option<&Gate> {
        let stated = |wanted: Option<&str>| self.gates.iter().rfind(|gate| gate.output.as_deref() == wanted);
        stated(Some(output)).or(stated(None))
    }

    pub(crate) fn is_default(&self) -> bool {
        self.relative.is_none() && self.absolute.is_none() && self.gates.is_empty()
    }

    /// Whether the verdict on this output depends on the types that it was computed in.
    pub(crate) fn goes_by_types(&self, output: &str) -> bool {
        let rule = self.gate_of(output).map(|gate| gate.rule);
        self.relative.is_none() && matches!(rule, None | Some(Rule::Close { relative: None, .. }))
    }

    /// A gate for a misspelt name would go unused.
    pub fn require_outputs(&self, outputs: &[String]) -> Result<()> {
        match self.gates.iter().flat_map(|gate| &gate.output).find(|name| !outputs.contains(name)) {
            Some(name) => {
                Err(Fault::invalid(format!("--gate names `{name}`, and the outputs are {}", listed(outputs, 12))))
            }
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Difference {
    pub output: String,
    pub wrong: usize,
    pub compared: usize,
    /// It is `null` in JSON if the value is not finite.
    pub largest_error: f64,
    /// Where that is, and the two values there.
    pub at: Vec<usize>,
    pub expected: f64,
    pub found: f64,
    /// Where all the wrong values lie, by axis.
    pub axes: Vec<WrongIndices>,
    pub accuracy: Accuracy,
    /// Why its gate fails, if it has one.
    pub gate: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Compared {
    pub accuracy: Accuracy,
    /// `None` if the two agree.
    pub difference: Option<Difference>,
}

/// What a NaN among the expected values means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ExpectedNan {
    /// The user gave it, so only a NaN agrees with it.
    Literal,
    /// The interpreter left it where nothing is defined, as in padding, so anything agrees with it.
    Undefined,
}

/// What is compared.
pub(crate) struct Subject<'a> {
    pub output: &'a str,
    pub data_type: DataType,
    pub shape: &'a [usize],
    /// The [`precision`] of what the values were computed in.
    pub coarsest: f64,
    /// Of the expected values.
    pub mean_size: f64,
}

struct Worst {
    error: f64,
    position: usize,
    expected: f64,
    found: f64,
}

/// Gathers a verdict part by part.
pub(crate) struct Comparison<'a> {
    subject: Subject<'a>,
    gate: Option<&'a Gate>,
    relative: f64,
    absolute: f64,
    /// Of each run of `period` positions, the first `kept` are compared.
    kept: usize,
    period: usize,
    wrong: usize,
    compared: usize,
    worst: Option<Worst>,
    counts: GateCounts,
    sums: AccuracySums,
    places: WrongPlaces,
}

/// The `kept` and `period` of a [`Comparison`].
fn valid_positions(gate: Option<&Gate>, subject: &Subject) -> Result<(usize, usize)> {
    let Some((rows, axis)) = gate.and_then(|gate| Some((gate.valid_rows?, gate.valid_axis))) else { return Ok((1, 1)) };
    let Subject { output, shape, .. } = subject;
    match shape::axis(axis, shape.len()).map(|position| &shape[position..]) {
        Some([extent, inner @ ..]) if rows <= *extent => Ok((rows * shape::count(inner), extent * shape::count(inner))),
        _ => Err(Fault::invalid(format!("--gate takes {rows} rows of axis {axis}, and `{output}` has {shape:?}"))),
    }
}

impl<'a> Comparison<'a> {
    pub fn new(tolerance: &'a Tolerance, subject: Subject<'a>) -> Result<Comparison<'a>> {
        let gate = tolerance.gate_of(subject.output);
        let (own_absolute, own_relative) = match gate.map(|gate| gate.rule) {
            Some(Rule::Close { absolute, relative }) => (absolute, relative),
            _ => (None, None),
        };
        let by_types =
            if subject.data_type.is_float() { precision(subject.data_type).max(subject.coarsest) } else { 0.0 };
        let relative = own_relative.or(tolerance.relative).unwrap_or(by_types);
        let absolute = own_absolute.or(tolerance.absolute).unwrap_or(relative * subject.mean_size);
        let (kept, period) = valid_positions(gate, &subject)?;
        Ok(Comparison {
            places: WrongPlaces::new(subject.shape),
            subject,
            gate,
            relative,
            absolute,
            kept,
            period,
            wrong: 0,
            compared: 0,
            worst: None,
            counts: GateCounts::default(),
            sums: AccuracySums::default(),
        })
    }

    fn is_wrong(&mut self, expected: f64, found: f64, error: f64) -> bool {
        let Some(gate) = self.gate else {
            return error == f64::INFINITY || error > self.absolute + self.relative * expected.abs();
        };
        if !expected.is_finite() || !found.is_finite() {
            self.counts.not_finite += 1;
            return true;
        }
        let Rule::RelativeDifference { threshold, .. } = gate.rule else {
            let (expected, found) = (expected as f32, found as f32);
            return (found - expected).abs() > self.absolute as f32 + self.relative as f32 * expected.abs();
        };
        let difference = relative_difference(expected, found, threshold);
        let is_over = difference > threshold as f32;
        if is_over {
            self.counts.largest_difference = self.counts.largest_difference.max(difference);
        }
        is_over
    }

    fn add_wrong(&mut self, value: Worst) {
        self.wrong += 1;
        self.places.add(value.position);
        if self.worst.as_ref().is_none_or(|worst| value.error > worst.error) {
            self.worst = Some(value);
        }
    }

    /// `first` is the position in its output of the first of `expected`, and `skipped` its position in `found`.
    pub fn add(&mut self, first: usize, expected: &Elements, (found, skipped): (&Elements, usize), nan: ExpectedNan) {
        for at in 0..expected.len() {
            let (position, expected_value, found_value) = (first + at, expected.get(at), found.get(skipped + at));
            if self.kept < self.period && position % self.period >= self.kept {
                if found_value != 0.0 && self.gate.is_some_and(|gate| gate.zero_tail) {
                    self.counts.in_tail += 1;
                    self.compared += 1;
                    self.add_wrong(Worst {
                        error: distance(0.0, found_value),
                        position,
                        expected: 0.0,
                        found: found_value,
                    });
                }
                continue;
            }
            let error = match (expected, found) {
                // Large integers that differ may be the same as floats.
                (Elements::Integers(expected), Elements::Integers(found)) => {
                    expected[at].abs_diff(found[skipped + at]) as f64
                }
                _ if expected_value.is_nan() && nan == ExpectedNan::Undefined => continue,
                _ => distance(expected_value, found_value),
            };
            self.compared += 1;
            self.sums.add(expected_value, found_value, error);
            if self.is_wrong(expected_value, found_value, error) {
                self.add_wrong(Worst { error, position, expected: expected_value, found: found_value });
            }
        }
    }

    pub fn finish(self) -> Compared {
        let accuracy = self.sums.finish(self.compared);
        let gate = self.gate.and_then(|gate| gate.failure(self.wrong, self.compared, &self.counts));
        let worst = self.worst.filter(|_| self.gate.is_none() || gate.is_some());
        let difference = worst.map(|worst| Difference {
            output: self.subject.output.into(),
            wrong: self.wrong,
            compared: self.compared,
            largest_error: worst.error,
            at: shape::index_of(worst.position, self.subject.shape),
            expected: worst.expected,
            found: worst.found,
            axes: self.places.finish(),
            accuracy: accuracy.clone(),
            gate,
        });
        Compared { accuracy, difference }
    }
}

/// PyTorch saves an unsigned type as the signed type of the same width.
fn is_signed_twin(expected: &GivenArray, of: DataType) -> bool {
    of.is_unsigned() && of.bits() == expected.data_type.bits()
}

/// Whether an expected file can be compared with an output of this type and shape.
pub(crate) fn require_comparable(
    name: &str,
    expected: &GivenArray,
    data_type: DataType,
    shape: &[usize],
) -> Result<()> {
    let file = &expected.file;
    if expected.shape != shape {
        let own = &expected.shape;
        return Err(Fault::invalid(format!("the expected {file} has the shape {own:?}, and `{name}` has {shape:?}")));
    }
    // A reference is often computed in a wider type, so only a float and an integer cannot be compared.
    if expected.data_type.is_float() != data_type.is_float() {
        return expected.require_type(name, data_type);
    }
    if data_type.is_float() || expected.data_type == data_type || is_signed_twin(expected, data_type) {
        return Ok(());
    }
    let (least, greatest) = bounds(data_type);
    for (_, part) in expected.parts() {
        let Elements::Integers(integers) = part else { continue };
        if let Some(value) = integers.iter().find(|value| !(least..=greatest).contains(value)) {
            let wanted = data_type.as_str();
            return Err(Fault::invalid(format!("the expected {file} holds {value}, and `{name}` is {wanted}")));
        }
    }
    Ok(())
}

/// Holds a whole output to an expected file.
pub(crate) fn compare(
    output: &str,
    found: &Dense,
    expected: &GivenArray,
    tolerance: &Tolerance,
    coarsest: f64,
) -> Result<Compared> {
    let Dense { data_type, ref shape, .. } = *found;
    require_comparable(output, expected, data_type, shape)?;
    let subject = Subject { output, data_type, shape, coarsest, mean_size: mean_size(expected.values()) };
    let mut comparison = Comparison::new(tolerance, subject)?;
    for (first, mut part) in expected.parts() {
        if is_signed_twin(expected, data_type) {
            part = part.cast(data_type, Rounding::Even);
        }
        comparison.add(first, &part, (&found.elements, first), ExpectedNan::Literal);
    }
    Ok(comparison.finish())
}

/// How two tensors of one type and shape differ at these positions, where they must be equal.
pub fn exact_difference(
    name: &str,
    [expected, found]: [&PagedTensor; 2],
    positions: &[Range<usize>],
) -> Option<Difference> {
    difference_beyond(name, [expected, found], positions, 0.0, 0.0)
}

/// The same, where they must agree within this tolerance.
pub fn difference_beyond(
    name: &str,
    pair: [&PagedTensor; 2],
    positions: &[Range<usize>],
    relative: f64,
    absolute: f64,
) -> Option<Difference> {
    let tolerance = Tolerance { relative: Some(relative), absolute: Some(absolute), gates: Vec::new() };
    difference_at(name, pair, positions, &tolerance, ExpectedNan::Literal).1
}

/// The ranges, cut so that the values of each take little memory.
pub(crate) fn in_pieces(positions: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    const PIECE: usize = 1 << 16;
    positions.iter().flat_map(|range| range.clone().step_by(PIECE).map(|start| start..range.end.min(start + PIECE)))
}

/// Also says how many values were compared. The tolerance must state both its parts, and have no gate.
pub(crate) fn difference_at(
    name: &str,
    [expected, found]: [&PagedTensor; 2],
    positions: &[Range<usize>],
    tolerance: &Tolerance,
    nan: ExpectedNan,
) -> (usize, Option<Difference>) {
    let subject =
        Subject { output: name, data_type: found.data_type, shape: &found.shape, coarsest: 0.0, mean_size: 0.0 };
    let Ok(mut comparison) = Comparison::new(tolerance, subject) else { return (0, None) };
    for piece in in_pieces(positions) {
        comparison.add(piece.start, &expected.elements(piece.clone()), (&found.elements(piece), 0), nan);
    }
    (comparison.compared, comparison.finish().difference)
}

/// A NaN or an infinity is infinitely far from everything but itself.
fn distance(expected: f64, found: f64) -> f64 {
    if expected == found || (expected.is_nan() && found.is_nan()) {
        0.0
    } else if expected.is_finite() && found.is_finite() {
        (expected - found).abs()
    } else {
        f64::INFINITY
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (wrong, all) = (grouped(self.wrong as u64), counted(self.compared, "value"));
        write!(out, "`{}` differs in {wrong} of {all}", self.output)?;
        if self.largest_error.is_finite() {
            write!(out, ", by up to {}", significant(self.largest_error, 3))?;
        }
        write!(
            out,
            ": at {:?} it is {} and should be {}",
            self.at,
            significant(self.found, 5),
            significant(self.expected, 5)
        )
    }
}

impl Difference {
    /// With why its gate fails, where the wrong values lie, and how large the error is.
    pub fn in_full(&self) -> String {
        let mut sentences = vec![format!("{self}.")];
        sentences.extend(self.gate.iter().map(|reason| format!("{reason}.")));
        if self.wrong > 1 {
            let window = Vec::from_iter(self.axes.iter().map(|axis| format!("{}:{}", axis.first, axis.last + 1)));
            let mut sentence = format!("The wrong values lie in [{}]", window.join(", "));
            for (number, axis) in self.axes.iter().enumerate().filter(|(_, axis)| axis.count <= axis.last - axis.first)
            {
                sentence += &format!(", at {} of the indices on axis {number}", grouped(axis.count as u64));
            }
            sentences.push(sentence + ".");
        }
        if let Some((error, cosine)) = self.accuracy.relative_l2.zip(self.accuracy.cosine) {
            sentences.push(format!("The relative L2 error is {}, and the cosine {cosine:.7}.", significant(error, 3)));
        }
        sentences.join(" ")
    }
}
