//! The blocks of one SPMD task run at the same time, so nothing orders any two of them.
//!
//! All of a thousand blocks may write one row, so pairs of blocks are not listed. One sweep over the addresses finds
//! the bytes at which any two meet.

use std::collections::BTreeMap;
use std::ops::Range;

use super::record::Touch;
use super::{Access, Race, Record, merged_runs};

/// Where the blocks of one task meet on one tensor, for one pair of accesses.
struct Conflict<'a, 'p> {
    example: [&'a Touch<'p>; 2],
    bytes: u64,
    /// The bytes before this address have been counted.
    counted_to: usize,
}

fn conflicts<'a, 'p>(touches: &'a [Touch<'p>]) -> impl Iterator<Item = Conflict<'a, 'p>> {
    let mut found = BTreeMap::new();
    // By access, the two runs that reach furthest. A block's own runs do not overlap, so if a run of any other block
    // is still open, one of these is.
    let mut furthest: [Vec<(Range<usize>, &Touch)>; 3] = Default::default();
    for (run, touch) in merged_runs(touches, |touch| touch.block) {
        for access in Access::ALL.into_iter().filter(|access| access.conflicts_with(touch.access)) {
            let rival = furthest[access as usize].iter().find(|(_, other)| other.block != touch.block);
            let Some((other_run, other)) = rival.filter(|(other_run, _)| other_run.end > run.start) else { continue };
            let mut example = [*other, touch];
            example.sort_by_key(|side| (side.access, side.block));
            let key = example.map(|side| side.access);
            let conflict = found.entry(key).or_insert(Conflict { example, bytes: 0, counted_to: 0 });
            let end = run.end.min(other_run.end);
            conflict.bytes += end.saturating_sub(run.start.max(conflict.counted_to)) as u64;
            conflict.counted_to = conflict.counted_to.max(end);
        }
        let own = &mut furthest[touch.access as usize];
        own.push((run, touch));
        own.sort_by_key(|(run, _)| std::cmp::Reverse(run.end));
        own.truncate(2);
    }
    found.into_values()
}

impl Record<'_> {
    pub fn races_between_blocks(&self) -> Vec<Race> {
        let mut races = BTreeMap::new();
        for (tensor, touches) in self.touches.values() {
            for of_task in touches.chunk_by(|a, b| (a.task, a.phase) == (b.task, b.phase)) {
                let has_several_blocks = of_task.iter().any(|touch| touch.block != of_task[0].block);
                if !has_several_blocks || of_task.iter().all(|touch| touch.access == Access::Read) {
                    continue;
                }
                let task = of_task[0].task;
                for Conflict { example, bytes, .. } in conflicts(of_task) {
                    let key = (&self.tasks[task].function, example.map(|side| side.access), tensor);
                    let race = races.entry(key).or_insert_with(|| self.new_race(tensor, example));
                    race.blocks.get_or_insert(example.map(|side| side.block));
                    race.pairs.insert([task, task]);
                    race.bytes += bytes;
                }
            }
        }
        races.into_values().collect()
    }
}
