//! Tasks that touch the same bytes, and that nothing orders.

mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::fault::Place;
use record::Touch;
pub use record::{Access, Record, Task};

/// All between two functions on one tensor.
#[derive(Debug)]
pub struct Race {
    pub tensor: String,
    /// The one that was submitted first, and the other.
    pub sides: [Side; 2],
    /// Of tasks.
    pub pairs: BTreeSet<[usize; 2]>,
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
    fn conflicts_with(self, other: Access) -> bool {
        self != other || self == Access::Write
    }
}

/// In the order of their starts. Those of one task and kind do not overlap.
fn merged_runs<'a, 'p>(touches: &'a [Touch<'p>]) -> Vec<(Range<usize>, &'a Touch<'p>)> {
    let mut runs = Vec::from_iter(touches.iter().flat_map(|touch| touch.region.runs().map(move |run| (run, touch))));
    runs.sort_unstable_by_key(|(run, touch)| (touch.task, touch.access, run.start));
    runs.dedup_by(|next, kept| {
        let joins = (next.1.task, next.1.access) == (kept.1.task, kept.1.access) && next.0.start < kept.0.end;
        kept.0.end = if joins { kept.0.end.max(next.0.end) } else { kept.0.end };
        joins
    });
    runs.sort_by_key(|it| it.0.start);
    runs
}

impl Record<'_> {
    /// `is_ordered` takes two positions among the tasks, the earlier first.
    pub fn races(&self, is_ordered: impl Fn(usize, usize) -> bool) -> Vec<Race> {
        let mut races = BTreeMap::new();
        for (tensor, touches) in self.touches.values().filter(|it| it.1.iter().any(|it| it.access != Access::Read)) {
            let mut open: [Vec<(Range<usize>, &Touch)>; 3] = Default::default();
            for (run, touch) in merged_runs(touches) {
                for access in
                    [Access::Read, Access::Write, Access::Add].into_iter().filter(|it| it.conflicts_with(touch.access))
                {
                    open[access as usize].retain(|it| it.0.end > run.start);
                    for (other_run, other) in open[access as usize].iter().filter(|it| it.1.task != touch.task) {
                        let pair = if other.task < touch.task { [other, touch] } else { [touch, other] };
                        if is_ordered(pair[0].task, pair[1].task) {
                            continue;
                        }
                        let function = |it: &Touch| &self.tasks[it.task].function;
                        let race =
                            races.entry((pair.map(|it| (function(it), it.access)), tensor)).or_insert_with(|| Race {
                                tensor: tensor.clone(),
                                sides: pair.map(|it| Side {
                                    function: function(it).clone(),
                                    access: it.access,
                                    place: it.site.place(),
                                }),
                                pairs: BTreeSet::new(),
                                bytes: 0,
                            });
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
