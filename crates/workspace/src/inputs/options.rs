//! The options that say what a program is run on.

use std::path::PathBuf;

use clap::Args;
use tilescope_ir::Number;
use tilescope_semantics::{Gate, Limits, StatedShape, Tolerance};

use super::InputQuery;
use crate::values::{existing, not_negative, scalar, shape, size};

#[derive(Clone, Debug, Default, Args)]
pub struct GivenInputs {
    /// A folder of <parameter>.npy or <parameter>.pt, or one .npz or .pt with them all
    #[arg(long, value_name = "PATH", value_parser = existing)]
    inputs: Option<PathBuf>,
    /// The shape of a bare pl.Tensor, such as x=16x64:FP16; without a name, of all others. May be repeated
    #[arg(long, value_name = "[NAME=]DIMS[:TYPE]", value_parser = shape)]
    shape: Vec<StatedShape>,
    /// The value of a scalar parameter. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = scalar)]
    scalar: Vec<(String, Number)>,
}

#[derive(Clone, Debug, Default, Args)]
pub struct RunningOptions {
    /// Compare the outputs with these arrays, which are given as for --inputs
    #[arg(long, value_name = "PATH", value_parser = existing)]
    expect: Option<PathBuf>,
    /// The relative tolerance [default: by type]
    #[arg(long, value_name = "SHARE", value_parser = not_negative)]
    rtol: Option<f64>,
    /// The absolute tolerance [default: the relative one, times the mean size of the expected values]
    #[arg(long, value_name = "VALUE", value_parser = not_negative)]
    atol: Option<f64>,
    /// Let a share of the values be wrong, as pypto-lib does: 'out=ratio_allclose(atol=1e-4, rtol=1/128)', or
    /// 'ratio_reldiff(diff_thd=0.01, pct_thd=0.05)' for all other outputs. May be repeated
    #[arg(long, value_name = "[NAME=]GATE")]
    gate: Vec<Gate>,
    /// For the inputs that are generated
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    limits: LimitOptions,
}

#[derive(Clone, Debug, Default, Args)]
pub struct LimitOptions {
    /// Stop a run that needs more memory [default: 4G]
    #[arg(long, help_heading = "Limits", value_name = "SIZE", value_parser = size)]
    max_memory: Option<u64>,
    /// Stop a run that takes more steps. Compiled code counts only the iterations of `while` [default: 200000000]
    #[arg(long, help_heading = "Limits", value_name = "N")]
    max_steps: Option<u64>,
}

impl LimitOptions {
    pub fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            memory: self.max_memory.map_or(usual.memory, |bytes| bytes as usize),
            steps: self.max_steps.unwrap_or(usual.steps),
        }
    }
}

impl GivenInputs {
    pub fn query(&self, running: Option<&RunningOptions>) -> InputQuery {
        let given = InputQuery {
            inputs: self.inputs.clone(),
            shapes: self.shape.clone(),
            scalars: self.scalar.clone(),
            ..InputQuery::default()
        };
        let Some(it) = running else { return given };
        InputQuery {
            expect: it.expect.clone(),
            seed: it.seed,
            tolerance: Tolerance { relative: it.rtol, absolute: it.atol, gates: it.gate.clone() },
            limits: it.limits.limits(),
            ..given
        }
    }
}
