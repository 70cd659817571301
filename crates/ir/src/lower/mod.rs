//! From a syntax tree to the typed IR.
//!
//! A name that is bound again becomes a new value, a loop's carry or a branch's result. Lists, tuples and what Python
//! itself holds exist only here. A function is lowered once for each set of argument types that it is called with.
//!
//! Lowering never fails. What cannot be given a meaning becomes an [`crate::ops::Opaque`] operation, and in a user's
//! file also a [`Report`].

mod annotations;
mod assignments;
mod blocks;
mod calls;
mod context;
mod control;
mod entries;
mod environment;
mod expressions;
mod functions;
mod headers;
mod helpers;
mod loops;
mod operations;
mod renaming;
mod scopes;
mod snapshot;
mod stale_reads;
mod stale_reports;
mod subscripts;

pub use context::Report;
pub use entries::{Entries, Lowered};
pub use environment::{Definition, DefinitionId, Dialect, Environment, Global};
pub use snapshot::lower_snapshot;
