//! Triton: TritonParse's traces, raw or parsed, and Triton's own cache and dump folders.

mod assemble;
mod events;
mod folders;
mod gzip;
mod interleave;
mod interning;
mod mappings;
mod ranks;
mod repeats;
mod stages;
mod write;

pub(super) use assemble::{Joining, read_traces};
pub(super) use events::{Content, Event};
pub(super) use folders::read_folders;
pub(super) use interleave::add_passes;
pub(super) use interning::{Interner, split};
pub use ranks::TraceName;
pub(super) use stages::language_of;
pub use write::{Derived, Layout, ParsedFile, write_parsed};
