//! Seeded values for the inputs that nobody gave.

use tilescope_ir::DataType;
use tilescope_ir::data::numbers::bounds;
use tilescope_ir::data::{Elements, Fill};

/// A larger tensor repeats its values. A prime lines up with no stride, so a wrong offset still shows.
const PERIOD: usize = 131_071;

/// How the values that nobody gave are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Draw {
    pub floats: (f32, f32),
    /// For integers that are wide enough to be indices.
    pub greatest_index: i64,
    /// For an axis of `pl.dynamic`.
    pub extent: usize,
    /// Whether floats are drawn even for the tensors that a capture saved.
    pub replaces_saved_floats: bool,
}

impl Draw {
    /// Signs show the most faults. The others keep roots, logarithms and exponentials finite.
    pub const FLOATS: [(f32, f32); 3] = [(-1.0, 1.0), (0.25, 1.25), (0.001, 0.03)];
    /// A wrong maximum shows only among negative values, and a wrong clamp only among large ones.
    pub const EXTREMES: [(f32, f32); 2] = [(-1.25, -0.25), (-8.0, 8.0)];
    pub const INDICES: [i64; 7] = [300, 60, 15, 7, 3, 1, 0];
    pub const EXTENTS: [usize; 4] = [128, 64, 256, 16];
    pub const FIRST: Draw = Draw {
        floats: Draw::FLOATS[0],
        greatest_index: Draw::INDICES[0],
        extent: Draw::EXTENTS[0],
        replaces_saved_floats: false,
    };

    /// Draws no values at all.
    pub const NOTHING: Draw = Draw { extent: 0, ..Draw::FIRST };

    /// Integers of 16 bits are mostly data. They are taken for indices once the widest draw has been given up.
    fn takes_for_index(self, data_type: DataType) -> bool {
        data_type.bits() >= if self.greatest_index == Draw::INDICES[0] { 32 } else { 16 }
    }

    pub fn fill(self, data_type: DataType, count: usize, seed: u64) -> Fill {
        if self == Draw::NOTHING {
            return Fill::Unknown;
        }
        let (mut random, count) = (fastrand::Rng::with_seed(seed), count.clamp(1, PERIOD));
        // Two 4-bit elements share a byte.
        let count = if data_type.bits() < 8 { count.next_multiple_of(2) } else { count };
        let elements = if data_type.is_float() {
            let (least, greatest) = self.floats;
            Elements::Floats((0..count).map(|_| least + (greatest - least) * random.f32()).collect())
        } else if !self.takes_for_index(data_type) {
            let (least, greatest) = if data_type == DataType::Bool { (0, 1) } else { bounds(data_type) };
            Elements::Integers((0..count).map(|_| random.i64(least.max(-127)..=greatest.min(127))).collect())
        } else {
            // Indices repeat only when they must, and 0 would leave a loop over a length empty.
            let mut pool = Vec::from_iter(self.greatest_index.min(1)..=self.greatest_index);
            random.shuffle(&mut pool);
            Elements::Integers(pool.into_iter().cycle().take(count).collect())
        };
        Fill::of(&elements, data_type)
    }
}
