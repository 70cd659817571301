//! Triton: TritonParse's traces, raw or parsed, and Triton's own cache and dump folders.

mod assemble;
mod cubin;
mod events;
mod folders;
mod gzip;
mod interleave;
mod interning;
mod kinds;
mod mappings;
mod ranks;
mod renamed;
mod repeats;
mod stages;
mod warps;
mod write;

pub(super) use assemble::Joining;
pub(super) use cubin::{read_cubin, unreadable_cubin};
pub(super) use events::{Content, Event};
pub(super) use interleave::add_passes;
pub(super) use interning::{Interner, split};
pub(super) use kinds::Triton;
pub(super) use stages::language_of;
pub(super) use warps::restore_warp_options;
pub use write::{Derived, FILE_LIST, Layout, ParsedFile, write_parsed};
