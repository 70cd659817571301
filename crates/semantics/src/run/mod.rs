//! Runs one program by value, and explains its outputs.

mod compiled;
mod interpreted;
mod origins;

pub use compiled::{Argument, Arguments};
pub use interpreted::{NotFinite, Options, Outcome, Output, Printed, run};
pub use origins::Birth;
