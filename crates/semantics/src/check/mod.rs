//! The checker. Lowering has typed each operation; this adds what PyPTO refuses later, and the faults that it accepts.

mod capacity;
mod dry_run;
mod misuse;
mod mixed_types;
mod outputs;
mod provenance;
mod refusals;
mod report;
mod walk;

pub(crate) use dry_run::{Audit, Gap, dry_run, dry_run_settings};
pub(crate) use misuse::check_calls_from_python;
pub(crate) use outputs::check_outputs;
pub(crate) use report::{Findings, Reports};
pub(crate) use walk::check_operations;
