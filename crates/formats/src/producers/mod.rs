//! The list of producers. Nothing outside a producer's folder names its kinds of file, unless it reads them too.

pub mod capture;
mod deeploy;
mod operator_simulator;
mod pass_log;
mod profilers;
mod pypto_compiler;
mod pypto_runtime;
mod snitch;
pub mod tilelang;
pub mod triton;

use crate::producer::{FileKind, Producer};

/// Where two would both take a file, the earlier does.
pub const PRODUCERS: &[&dyn Producer] = &[
    &pypto_runtime::PyptoRuntime,
    &operator_simulator::OperatorSimulator,
    &profilers::Profilers,
    &pass_log::PassLogs,
    &pypto_compiler::PyptoCompiler,
    &deeploy::Deeploy,
    &snitch::Snitch,
    &tilelang::Tilelang,
    &capture::Capture,
    &triton::Triton,
];

pub fn kinds() -> impl Iterator<Item = &'static FileKind> {
    PRODUCERS.iter().flat_map(|producer| producer.kinds().iter().copied())
}
