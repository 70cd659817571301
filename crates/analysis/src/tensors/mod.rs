//! The values of one tensor: their statistics, a picture of them, and where two views of it overlap.

mod overlap;
mod picture;
mod stored_only;

pub use overlap::{SharedRun, shared_runs};
pub use picture::{Layer, PictureOptions, TensorPicture, picture};
pub use stored_only::is_only_stored_to;
