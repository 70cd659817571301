//! Findings about why a run is slow, one rule to a file.

mod overlap;
mod straggler;
mod vector_halves;

use tilescope_model::{Finding, Run};

pub use straggler::straggler;

/// A finding must have at least this share of the makespan at stake.
const WORTH_TELLING: f64 = 0.02;

pub fn diagnose(run: &Run) -> Vec<Finding> {
    let findings = overlap::overlapping_slices(run).into_iter().chain(vector_halves::uneven_vector_halves(run));
    findings.map(|finding| finding.in_run(&run.name)).collect()
}
