//! How tiles flow through a function: a graph of steps, and which tiles each step leaves to be read later.
//!
//! Passing a tile on, as `x = y`, a view, a carry or a yield does, moves no data and is not a read.

mod build;
mod graph;
mod liveness;

pub use graph::{Definition, Flow, Node, Step, StepId, Storage, Tile, TileId};
pub use liveness::{Change, Liveness, Point, Sweep};
