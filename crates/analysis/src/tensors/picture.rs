//! A heat map of a part of a tensor. The last axis runs across, and all others down.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tilescope_ir::data::{PagedTensor, TensorPair};
use tilescope_model::{Cancelled, Job, TensorStatistics, TensorSums};
use ts_rs::TS;

/// Of the cells, down and across.
const MAX_CELLS: [usize; 2] = [128, 192];
const BINS: usize = 48;
const COLUMNS_AT_ONCE: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Values,
    Expected,
    /// The value less the expected one.
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(rename = "TensorOptions")]
pub struct PictureOptions {
    /// By default the error, if the tensor has one.
    pub layer: Option<Layer>,
    /// The rows and the columns that are shown, each with its start and its end. By default, all.
    pub part: Option<[[usize; 2]; 2]>,
}

/// JSON has no NaN and no infinity.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(untagged)]
pub enum ShownNumber {
    Finite(f64),
    Other(&'static str),
}

impl From<f64> for ShownNumber {
    fn from(value: f64) -> ShownNumber {
        match value {
            f64::INFINITY => ShownNumber::Other("inf"),
            f64::NEG_INFINITY => ShownNumber::Other("-inf"),
            _ if value.is_nan() => ShownNumber::Other("NaN"),
            _ => ShownNumber::Finite(value),
        }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct TensorPicture {
    pub name: String,
    pub data_type: &'static str,
    pub shape: Vec<usize>,
    pub layer: Layer,
    /// The rows and columns of the whole tensor, of the part that is shown, and of one cell.
    pub size: [usize; 2],
    pub part: [[usize; 2]; 2],
    pub cell: [usize; 2],
    /// Row by row, each cell stands for its element that lies furthest from 0 in the layer, so that no zoom hides a
    /// fault. These lists have that element's position, its two values, and its shade: from -1 to 1, or `null` if it
    /// is not finite.
    pub positions: Vec<usize>,
    pub found: Vec<ShownNumber>,
    pub expected: Option<Vec<ShownNumber>>,
    pub shades: Vec<Option<f32>>,
    /// What a shade of 1 stands for.
    pub full_shade: f64,
    /// These two are of the layer in the part that is shown. The bins run from its least value to its greatest.
    pub statistics: TensorStatistics,
    pub histogram: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Element {
    position: usize,
    found: f64,
    expected: f64,
}

impl Element {
    fn in_layer(self, layer: Layer) -> f64 {
        match layer {
            Layer::Values => self.found,
            Layer::Expected => self.expected,
            // The interpreter leaves a NaN where nothing is defined.
            Layer::Error if self.found == self.expected || self.expected.is_nan() => 0.0,
            Layer::Error => self.found - self.expected,
        }
    }
}

fn for_each_element(
    pair: &TensorPair,
    [rows, columns]: &[Range<usize>; 2],
    job: &Job,
    mut visit: impl FnMut([usize; 2], Element),
) -> Result<(), Cancelled> {
    let width = width_of(&pair.found);
    for row in rows.clone() {
        job.check()?;
        for first in columns.clone().step_by(COLUMNS_AT_ONCE) {
            let positions = row * width + first..row * width + columns.end.min(first + COLUMNS_AT_ONCE);
            let found = pair.found.elements(positions.clone());
            let expected = pair.expected.as_ref().map(|tensor| tensor.elements(positions.clone()));
            for (at, position) in positions.enumerate() {
                let expected = expected.as_ref().unwrap_or(&found).get(at);
                visit([row, first + at], Element { position, found: found.get(at), expected });
            }
        }
        job.advance(1);
    }
    Ok(())
}

fn width_of(tensor: &PagedTensor) -> usize {
    tensor.shape.last().copied().unwrap_or(1)
}

pub fn picture(pair: &TensorPair, options: &PictureOptions, job: &Job) -> Result<TensorPicture, Cancelled> {
    let width = width_of(&pair.found);
    let size = [pair.found.count() / width.max(1), width];
    let layer = if pair.expected.is_some() { options.layer.unwrap_or(Layer::Error) } else { Layer::Values };
    let part = [0, 1].map(|axis| {
        let [start, end] = options.part.map_or([0, size[axis]], |part| part[axis]);
        let start = start.min(size[axis].saturating_sub(1));
        start..end.max(start + 1).min(size[axis])
    });
    let cell = [0, 1].map(|axis| part[axis].len().div_ceil(MAX_CELLS[axis]).max(1));
    let [down, across] = [0, 1].map(|axis| part[axis].len().div_ceil(cell[axis]));
    job.begin("Reading the tensor", 2 * part[0].len() as u64);

    let mut cells: Vec<Option<Element>> = vec![None; down * across];
    let mut sums = TensorSums::default();
    // A NaN is greater than any other size in this order.
    let is_further =
        |one: Element, other: Element| one.in_layer(layer).abs().total_cmp(&other.in_layer(layer).abs()).is_gt();
    for_each_element(pair, &part, job, |[row, column], element| {
        sums.add(element.in_layer(layer));
        let own = &mut cells[(row - part[0].start) / cell[0] * across + (column - part[1].start) / cell[1]];
        if own.is_none_or(|known| is_further(element, known)) {
            *own = Some(element);
        }
    })?;
    let statistics = sums.finish();

    let (least, greatest) = (statistics.min.unwrap_or(0.0), statistics.max.unwrap_or(0.0));
    let mut histogram = vec![0; BINS];
    for_each_element(pair, &part, job, |_, element| {
        let value = element.in_layer(layer);
        if value.is_finite() {
            let along = if greatest > least { (value - least) / (greatest - least) } else { 0.5 };
            histogram[((along * BINS as f64) as usize).min(BINS - 1)] += 1;
        }
    })?;

    let full_shade = least.abs().max(greatest.abs());
    let cells = Vec::from_iter(cells.into_iter().flatten());
    let shade = |element: &Element| {
        let value = element.in_layer(layer);
        value.is_finite().then(|| if value == 0.0 { 0.0 } else { (value / full_shade) as f32 })
    };
    Ok(TensorPicture {
        name: pair.name.clone(),
        data_type: pair.found.data_type.as_str(),
        shape: pair.found.shape.clone(),
        layer,
        size,
        part: part.map(|range| [range.start, range.end]),
        cell,
        positions: cells.iter().map(|element| element.position).collect(),
        found: cells.iter().map(|element| element.found.into()).collect(),
        expected: pair.expected.as_ref().map(|_| cells.iter().map(|element| element.expected.into()).collect()),
        shades: cells.iter().map(shade).collect(),
        full_shade,
        statistics,
        histogram,
    })
}
