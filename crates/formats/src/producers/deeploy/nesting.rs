//! Deeploy prints a node's inner tiles, then its outer ones, then the node. This works out which holds which, and lays
//! them end to end.

use tilescope_model::{CycleBlock, CycleSample};

/// A sample, with those that it holds.
struct Tree(CycleSample, Vec<Tree>);

fn total(trees: &[Tree]) -> u64 {
    trees.iter().fold(0, |sum, it| sum.saturating_add(it.0.cycles))
}

/// Where a sample has room for others: a tile only in its kernel.
fn room(sample: &CycleSample) -> (u64, u64) {
    sample.parts.map_or((0, sample.cycles), |[before, kernel, _]| (before, kernel))
}

/// Each of `outer` takes as many of `inner` as fit. In the old form an outer tile has no kernel line, and so holds none.
fn nested(inner: Vec<Tree>, outer: &[CycleSample]) -> Vec<Tree> {
    let (mut inner, mut trees) = (inner.into_iter().peekable(), Vec::new());
    for sample in outer {
        let mut left = room(sample).1;
        let mut fits = |it: &Tree| left.checked_sub(it.0.cycles).map(|it| left = it).is_some();
        trees.push(Tree(*sample, std::iter::from_fn(|| inner.next_if(&mut fits)).collect()));
    }
    inner.chain(trees).collect()
}

fn place(trees: Vec<Tree>, mut start: u64, depth: u32, placed: &mut Vec<CycleSample>) {
    for Tree(sample, held) in trees {
        placed.push(CycleSample { start, depth, own_cycles: sample.cycles - total(&held), ..sample });
        place(held, start.saturating_add(room(&sample).0), depth + 1, placed);
        start = start.saturating_add(sample.cycles);
    }
}

pub(super) fn laid_out(samples: Vec<CycleSample>, blocks: &[CycleBlock]) -> Vec<CycleSample> {
    // There are few real levels, and this bounds the depth.
    let level = |it: &CycleSample| blocks[it.block].tiling.as_ref().map_or(9, |it| it.level.unwrap_or(0).min(8));
    let mut trees = Vec::new();
    for node in samples.chunk_by(|a, b| blocks[a.block].node() == blocks[b.block].node() && level(a) <= level(b)) {
        trees.extend(node.chunk_by(|a, b| level(a) == level(b)).fold(Vec::new(), nested));
    }
    let mut placed = Vec::new();
    place(trees, 0, 0, &mut placed);
    placed
}
