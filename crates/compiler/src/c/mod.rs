//! C from the last snapshot. Each tile lies at its MemRef's address, and each operation is a loop with constant bounds.
//!
//! An operation's own `infer` gives the shape and the valid part of its result, as expressions over C's variables.
//! Nothing in the snapshot is trusted: an address or a window is proved to lie inside, or is checked as the code runs.

mod control;
mod cores;
mod elements;
mod elementwise;
mod emitter;
mod files;
mod fills;
mod footprints;
mod indexed;
mod loops;
mod operations;
mod products;
mod ranks;
mod reductions;
mod results;
mod scalars;
mod small_floats;
mod sorting;
mod tasks;
mod text;
mod transfers;
mod values;
mod windows;

pub use files::File;
pub(crate) use files::generate;
