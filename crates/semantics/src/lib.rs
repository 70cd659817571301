//! What a PyPTO program means. Nothing here does I/O, and nothing is given to Python.
//!
//! [`source`] turns a user's file into the IR and checks it. One interpreter runs that IR and every snapshot, for
//! [`run`], [`verify`], [`races`], [`replay`] and [`rings`], each of which watches it in its own way.

mod check;
mod compare;
mod inputs;
mod interpreter;
mod observer;
mod python;
pub mod races;
pub mod replay;
pub mod rings;
pub mod run;
pub mod source;
pub mod verify;

pub use compare::{
    Accuracy, Compared, Difference, Gate, ShareOver, Tolerance, WrongIndices, difference_beyond, exact_difference,
};
pub use inputs::{GivenArray, SavedArguments, SavedCall, StatedShape, Supplied, entry_of, given_scalar};
pub use interpreter::{Limits, Mode, Settings};

type Result<T> = std::result::Result<T, tilescope_ir::Fault>;
