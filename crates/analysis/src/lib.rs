//! Model to answers. Nothing here does I/O; every answer is plain data that serialises as it is.

pub mod compare;
pub mod cycles;
pub mod device;
pub mod diagnosis;
pub mod diff;
pub mod functions;
pub mod gpu;
pub mod graph;
mod grouping;
mod intervals;
mod kernel_report;
pub mod kernels;
pub mod layouts;
mod memo;
pub mod memory;
mod mlir;
pub mod overview;
mod palette;
pub mod passes;
pub mod ranks;
pub mod schedule;
mod search;
mod shared_memory;
pub mod source_maps;
mod space_map;
pub mod statistics;
mod subject;
pub mod tensors;
pub mod timeline;
pub mod workers;

pub use palette::{Hue, Palette};
pub use subject::{SliceRef, Subject, SubjectKind};
