//! Triton: TritonParse's traces, raw or parsed, and Triton's own cache and dump folders.

mod assemble;
mod events;
mod folders;
mod gzip;
mod interleave;
mod interning;
mod mappings;
mod ranks;
mod stages;
mod write;

pub(super) use assemble::read_traces;
pub(super) use folders::read_folders;
pub use ranks::TraceName;
pub use write::{Derived, ParsedFile, write_parsed};
