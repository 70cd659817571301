//! The arguments of a run: what the user gave, and seeded values for the rest.

mod draw;
mod given;
mod saved_call;
mod supplied;

pub(crate) use draw::Draw;
pub use given::GivenArray;
pub use saved_call::{SavedArguments, SavedCall};
pub use supplied::{StatedShape, Supplied, entry_of, given_scalar};
pub(crate) use supplied::{fill_with, forget_narrow_elements, is_output, parameter_keys};
