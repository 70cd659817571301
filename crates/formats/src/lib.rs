//! Bytes to model. Each producer has a folder; `input` and `json` lie under all of them.
//!
//! A reader returns what the file holds, and pushes a counted finding for whatever it skipped or repaired.
//! It returns an [`Error`] only when going on would mean guessing.

pub mod arrays;
pub mod builds;
mod chrome;
mod cycles;
mod error;
pub mod exports;
mod input;
mod json;
pub mod pypto;
mod recognise;
mod tally;

pub use cycles::read_cycles;
pub use error::{Error, Result};
pub use input::{Limits, ReadOptions, Source, decode_python};
pub use json::read_record;
pub use recognise::{FileKind, READABLE, Recognition, recognise};
