//! Counts the bytes that lie in at least one of a changing set of runs. It is a segment tree over the runs' ends, so
//! that adding or removing a run takes logarithmic time.

use super::region::Run;

pub(super) struct Coverage {
    /// Every address at which a run starts or ends, in order.
    bounds: Vec<u64>,
    /// The children of node `n` are `2n` and `2n + 1`, and the root is 1.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// How many runs cover all of this node's bytes, and not all of its parent's.
    covering_runs: i32,
    covered_bytes: u64,
}

impl Coverage {
    /// Only these runs may be added later.
    pub fn for_runs(runs: impl Iterator<Item = Run>) -> Coverage {
        let mut bounds: Vec<u64> = runs.flat_map(|(start, end)| [start, end]).chain([0]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        Coverage { nodes: vec![Node::default(); 4 * bounds.len()], bounds }
    }

    pub fn covered_bytes(&self) -> u64 {
        self.nodes[1].covered_bytes
    }

    /// Adds a run with a `change` of 1, and removes it again with −1.
    pub fn change(&mut self, run: Run, change: i32) {
        self.change_below(1, 0, self.bounds.len() - 1, run, change);
    }

    /// The node stands for the bytes from `bounds[low]` up to `bounds[high]`.
    fn change_below(&mut self, node: usize, low: usize, high: usize, run: Run, change: i32) {
        let (start, end) = (self.bounds[low], self.bounds[high]);
        if run.1 <= start || end <= run.0 {
            return;
        }
        if run.0 <= start && end <= run.1 {
            self.nodes[node].covering_runs += change;
        } else {
            let middle = low.midpoint(high);
            self.change_below(2 * node, low, middle, run, change);
            self.change_below(2 * node + 1, middle, high, run, change);
        }
        self.nodes[node].covered_bytes = if self.nodes[node].covering_runs > 0 {
            end - start
        } else if high - low > 1 {
            self.nodes[2 * node].covered_bytes + self.nodes[2 * node + 1].covered_bytes
        } else {
            0
        };
    }
}
