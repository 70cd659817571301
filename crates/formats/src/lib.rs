//! Bytes to model. Each producer has a folder in [`producers`]; `input` and `json` lie under all of them.
//!
//! A reader returns what the file holds, and pushes a counted finding for whatever it skipped or repaired.
//! It returns an [`Error`] only when going on would mean guessing.

pub mod arrays;
mod chrome;
mod cycle_log;
mod dumps;
mod error;
pub mod exports;
mod file_names;
mod input;
mod json;
mod log_lines;
pub mod producer;
pub mod producers;
mod recognise;
mod skipped;
mod tally;

pub use error::{Error, Result};
pub use file_names::{canonical, is_compressed, is_numbered, plain_name};
pub use input::{Limits, ReadOptions, Source, decode_python};
pub use json::read_record;
pub use recognise::{READABLE, Recognition, read_cycles, recognise};
