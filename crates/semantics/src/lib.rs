//! What a PyPTO program means. Nothing here does I/O, and nothing is given to Python.
//!
//! [`source`] turns a user's file into the IR and checks it. One interpreter runs that IR and every snapshot, for
//! [`run`], [`verify`] and [`races`], each of which watches it in its own way.

mod compare;
mod compute;
mod fault;
mod inputs;
mod machine;
mod numbers;
pub mod races;
pub mod run;
mod shape;
pub mod source;
pub mod verify;

pub use compare::{Difference, Tolerance};
pub use compute::Dense;
pub use fault::{Cause, Fault, Place};
pub use inputs::{Number, StatedShape, Supplied};
pub use machine::{Limits, Mode, literal_of, result_of};
pub use numbers::{Elements, Rounding, bounds, require_supported};
pub use tilescope_ir::DataType;
