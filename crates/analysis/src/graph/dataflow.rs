//! A creator edge keeps its buffer alive for a task. In the middle of a chain of in-place updates, the tasks before
//! and after do that already:
//!
//! ```text
//! owner ─┬─────────┬─────────┐        owner → second can go
//!        ▼         ▼         ▼
//!      first ──► second ──► third
//! ```
//!
//! The proof is made byte by byte, and whatever is not known exactly keeps the edge.

use tilescope_model::{Direction, EdgeRow, EdgeSource};

use super::Graph;
use super::regions::Region;

pub(super) fn is_inside_update_chain(graph: &Graph, edge: u32) -> bool {
    graph.rows_of(edge).filter(|row| row.source == EdgeSource::Creator).all(|row| is_handed_through(graph, row))
}

fn direction(graph: &Graph, row: &EdgeRow) -> Direction {
    row.argument.map_or(Direction::Other, |argument| graph.data.listed.direction(row.succ as usize, argument))
}

fn used_region(graph: &Graph, row: &EdgeRow) -> Option<Region> {
    Region::of(&graph.data, row.tensor, row.consumer_view)
}

fn is_handed_through(graph: &Graph, creator: &EdgeRow) -> bool {
    let is_update = direction(graph, creator) == Direction::InOut;
    let Some(region) = is_update.then(|| used_region(graph, creator)).flatten() else { return false };
    let (owner, task) = (creator.pred, creator.succ);
    let earlier = updates(graph, &graph.incoming[task]).filter(|(row, _)| row.argument == creator.argument);
    let earlier = earlier.flat_map(|(row, passed)| {
        let written = owned(graph, owner, row.pred).filter(|own| direction(graph, own) != Direction::Other);
        written.filter_map(move |own| Some(used_region(graph, own)?.shared_with(&passed)))
    });
    let later = updates(graph, &graph.outgoing[task]).flat_map(|(row, passed)| {
        let updated = owned(graph, owner, row.succ).filter(move |own| own.argument == row.argument);
        updated.filter_map(move |own| Some(used_region(graph, own)?.shared_with(&passed)))
    });
    region.is_covered_by(earlier) && region.is_covered_by(later)
}

/// The rows of these edges that pass written bytes into an in-place update, with those bytes.
fn updates<'a>(graph: &'a Graph, edges: &'a [u32]) -> impl Iterator<Item = (&'a EdgeRow, Region)> {
    let rows = edges.iter().flat_map(|&edge| graph.rows_of(edge));
    rows.filter(|row| row.source == EdgeSource::Tensormap && direction(graph, row) == Direction::InOut).filter_map(
        |row| {
            Some((row, used_region(graph, row)?.shared_with(&Region::of(&graph.data, row.tensor, row.producer_view)?)))
        },
    )
}

/// The creator rows from `owner` to `task`.
fn owned(graph: &Graph, owner: u32, task: u32) -> impl Iterator<Item = &EdgeRow> {
    let edges = graph.incoming[task].iter().filter(move |&&edge| graph.edges[edge as usize].0 == owner);
    edges.flat_map(|&edge| graph.rows_of(edge)).filter(|row| row.source == EdgeSource::Creator)
}
