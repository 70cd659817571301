//! Runs one program by value, and explains its outputs.

mod compiled;
mod interpreted;
mod origins;

pub use crate::observer::Printed;
pub use compiled::{Argument, Arguments};
pub use interpreted::{NotFinite, Options, Outcome, Output, run};
pub use origins::Birth;
