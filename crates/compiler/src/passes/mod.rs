//! The passes, in order. Each leaves a program that the interpreter runs to the same result. Those that do what one of
//! PyPTO's does have its name.

mod addresses;
mod builder;
mod carries;
mod coalescing;
mod dead_code;
mod exits;
mod inlining;
mod interference;
mod lanes;
mod matmuls;
mod memrefs;
mod mirroring;
mod mixed;
mod naming;
mod outlining;
mod overlaps;
mod pipeline;
pub(crate) mod planned;
mod returning;
mod reuse;
mod sequence;
mod shadows;
mod sharing;
mod simplify;
mod slices;
mod spaces;
mod splitting;
mod tiles;
mod unrolling;

pub use addresses::peak_bytes;
pub(crate) use addresses::ring_of;
pub(crate) use naming::make_names_unique;
pub use pipeline::Pass;
pub(crate) use splitting::obstacle;
