//! Says which thread and register, or which byte of shared memory, holds each element of a tensor in Triton's TTGIR.
//!
//! ```
//! use tilescope_layouts::{Aliases, Layout, types_on};
//!
//! let lines = [
//!     "#blocked = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [2], order = [0]}>",
//!     "%x = tt.load %pointers : tensor<256x!tt.ptr<f32>, #blocked>",
//! ];
//! let types = types_on(lines[1], &Aliases::of(&lines));
//! let Ok(Layout::Distributed(layout)) = types[0].layout() else { panic!() };
//! let holder = layout.holder(&[133]).unwrap();
//! assert_eq!((holder.thread, holder.register), (33, 1));
//! ```
//!
//! Every layout becomes a linear map over bits, from a place in the hardware to an element. Its inverse answers the
//! lookups. An error is a sentence for the user, which names what cannot be drawn.

mod aliases;
mod attribute;
mod distributed;
mod fields;
mod linear;
mod shared;
mod types;

pub use aliases::Aliases;
pub use distributed::{DistributedLayout, Holder, Run, blocked_run};
pub use shared::{SharedLayout, stored_elements};
pub use types::{LaidOutType, Layout, element_bits, split_shape, types_on};

type Result<T> = std::result::Result<T, String>;
