//! Tasks, or blocks of one task, that touch the same bytes and that nothing orders.

mod blocks;
mod device;
mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub use device::DeviceOrder;
use record::Touch;
pub use record::{Access, Record, Task};
use tilescope_ir::Place;

/// All between two functions on one tensor.
#[derive(Debug)]
pub struct Race {
    pub tensor: String,
    /// The one that was submitted first, and the other.
    pub sides: [Side; 2],
    /// Of tasks. In a race between blocks, a pair has one task twice.
    pub pairs: BTreeSet<[usize; 2]>,
    /// For a race between blocks, two of them that meet.
    pub blocks: Option<[i64; 2]>,
    /// Summed over the pairs.
    pub bytes: u64,
}

#[derive(Debug)]
pub struct Side {
    pub function: String,
    pub access: Access,
    /// One of the statements that do it.
    pub place: Place,
}

impl Access {
    const ALL: [Access; 3] = [Access::Read, Access::Write, Access::Add];

    fn conflicts_with(self, other: Access) -> bool {
        self != other || self == Access::Write
    }
}

/// In the order of their starts. Those of one owner and kind do not overlap.
fn merged_runs<'a, 'p, Owner: Ord>(
    touches: &'a [Touch<'p>],
    owner: impl Fn(&Touch) -> Owner,
) -> Vec<(Range<usize>, &'a Touch<'p>)> {
    let mut runs = Vec::from_iter(touches.iter().flat_map(|touch| touch.region.runs().map(move |run| (run, touch))));
    runs.sort_unstable_by_key(|(run, touch)| (owner(touch), touch.access, run.start));
    runs.dedup_by(|(next_run, next), (kept_run, kept)| {
        let joins = owner(next) == owner(kept) && next.access == kept.access && next_run.start < kept_run.end;
        if joins {
            kept_run.end = kept_run.end.max(next_run.end);
        }
        joins
    });
    runs.sort_by_key(|it| it.0.start);
    runs
}

impl Record<'_> {
    /// A race with no bytes yet.
    fn new_race(&self, tensor: &str, touches: [&Touch; 2]) -> Race {
        let side = |touch: &Touch| Side {
            function: self.tasks[touch.task].function.clone(),
            access: touch.access,
            place: touch.site.place(),
        };
        Race { tensor: tensor.into(), sides: touches.map(side), pairs: BTreeSet::new(), blocks: None, bytes: 0 }
    }

    /// Those between tasks. `is_ordered` takes two positions among the tasks, the earlier first.
    pub fn races(&self, is_ordered: impl Fn(usize, usize) -> bool) -> Vec<Race> {
        let mut races = BTreeMap::new();
        for (tensor, touches) in self.touches.values().filter(|it| it.1.iter().any(|it| it.access != Access::Read)) {
            let mut open: [Vec<(Range<usize>, &Touch)>; 3] = Default::default();
            for (run, touch) in merged_runs(touches, |touch| touch.task) {
                for access in Access::ALL.into_iter().filter(|access| access.conflicts_with(touch.access)) {
                    open[access as usize].retain(|it| it.0.end > run.start);
                    for (other_run, other) in open[access as usize].iter().filter(|it| it.1.task != touch.task) {
                        let pair = if other.task < touch.task { [other, touch] } else { [touch, other] };
                        if is_ordered(pair[0].task, pair[1].task) {
                            continue;
                        }
                        let function = |it: &Touch| &self.tasks[it.task].function;
                        let key = (pair.map(|touch| (function(touch), touch.access)), tensor);
                        let race = races.entry(key).or_insert_with(|| self.new_race(tensor, pair));
                        race.pairs.insert(pair.map(|it| it.task));
                        race.bytes += (run.end.min(other_run.end) - run.start) as u64;
                    }
                }
                open[touch.access as usize].push((run, touch));
            }
        }
        races.into_values().collect()
    }
}
