//! Folds constants, follows aliases and types every value anew. A function is compiled for the types that it is called
//! with.
//!
//! A tensor is a reference, so what writes one gives no new value: its result is an alias too.

mod joins;
mod operations;
mod simplifier;

pub(super) use simplifier::run;
