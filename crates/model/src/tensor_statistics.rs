//! Statistics of values that come in pieces.

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct TensorStatistics {
    /// These three are of the finite values.
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub mean: Option<f64>,
    pub nan: usize,
    pub infinite: usize,
}

#[derive(Default)]
pub struct TensorSums {
    so_far: TensorStatistics,
    sum: f64,
    finite: usize,
}

impl TensorSums {
    pub fn add(&mut self, value: f64) {
        let known = &mut self.so_far;
        if value.is_nan() {
            known.nan += 1;
        } else if value.is_infinite() {
            known.infinite += 1;
        } else {
            known.min = Some(known.min.map_or(value, |least| least.min(value)));
            known.max = Some(known.max.map_or(value, |most| most.max(value)));
            self.sum += value;
            self.finite += 1;
        }
    }

    pub fn finish(self) -> TensorStatistics {
        TensorStatistics { mean: (self.finite > 0).then(|| self.sum / self.finite as f64), ..self.so_far }
    }
}
