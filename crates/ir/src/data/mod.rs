//! The data that an operation's reference meaning works on: numbers, whole arrays of them, and views of bytes.

mod array;
mod dense;
pub mod numbers;
mod paged;
mod pages;
pub mod shape;
mod storage;

pub use array::{Array, HALF_A_BYTE, Region, require_defined_bits};
pub use dense::Dense;
pub use numbers::{Elements, Rounding};
pub use paged::{PagedTensor, TensorPair};
pub use pages::{Fill, PAGE, Page, Pages, SharedBytes, UNDEFINED};
pub use storage::{Content, Heap, Storage};
