use std::ops::Range;

/// Finds the greatest of any range of values in logarithmic time. A segment tree in one array, without its leaves:
/// node `i` holds the index that wins between nodes `2i` and `2i + 1`, and node `n + i` stands for value `i`.
#[derive(Debug, Default)]
pub(super) struct Peaks(Vec<u32>);

impl Peaks {
    pub fn new<V: PartialOrd>(count: usize, value: impl Fn(usize) -> V) -> Peaks {
        let mut peaks = Peaks(vec![0; count]);
        for node in (1..count).rev() {
            peaks.0[node] = greater(peaks.winner(2 * node), peaks.winner(2 * node + 1), &value) as u32;
        }
        peaks
    }

    /// The first index with the greatest value. `range` must not be empty.
    pub fn greatest<V: PartialOrd>(&self, range: Range<usize>, value: impl Fn(usize) -> V) -> usize {
        let mut best = range.start;
        let (mut low, mut high) = (range.start + self.0.len(), range.end + self.0.len());
        while low < high {
            if low % 2 == 1 {
                best = greater(best, self.winner(low), &value);
            }
            if high % 2 == 1 {
                best = greater(best, self.winner(high - 1), &value);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        best
    }

    fn winner(&self, node: usize) -> usize {
        self.0.get(node).map_or_else(|| node - self.0.len(), |&index| index as usize)
    }
}

fn greater<V: PartialOrd>(a: usize, b: usize, value: &impl Fn(usize) -> V) -> usize {
    let (first, second) = (a.min(b), a.max(b));
    if value(second) > value(first) { second } else { first }
}
