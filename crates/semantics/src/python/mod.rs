//! Works out a file's constants, by following its Python without running any.
//!
//! It knows numbers, texts, containers, plain functions and classes, dataclasses, and imports of the user's own files.
//! It has no way to do anything: all else is an unknown value, and so is whatever an unknown condition guards. The
//! script is taken to start with no arguments and no environment variables but its own.

mod arguments;
mod attributes;
mod builtins;
mod calls;
mod classes;
mod comprehensions;
mod containers;
mod contents;
mod expressions;
mod forgetting;
mod iteration;
mod modules;
mod parsing;
mod statements;
mod unfollowed;
mod unknown;
mod value;

pub(crate) use modules::{KernelAt, Modules};
pub use parsing::{Importer, SourceFile};
pub(crate) use value::File;
