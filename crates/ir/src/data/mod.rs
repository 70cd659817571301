//! The data that an operation's reference meaning works on: numbers, whole arrays of them, and views of bytes.

mod array;
mod dense;
pub mod numbers;
pub mod shape;
mod storage;

pub use array::{Array, Region};
pub use dense::Dense;
pub use numbers::{Elements, Rounding};
pub use storage::{Content, Fill, Heap, PAGE, Pages, Storage, UNDEFINED};
