//! The order that the device's runtime infers by itself, for a run whose graph is not the device's.
//!
//! A task there waits for the earlier writers of its tensors, and never for their readers. The runtime looks at
//! regions, and this at whole tensors. So two tasks that are not ordered here are certainly not ordered there.

use rustc_hash::FxHashMap;

use super::record::Record;

/// A bit for each task.
type TaskSet = Vec<u64>;

pub struct DeviceOrder {
    /// By task, itself and those that end before it starts.
    ancestors: Vec<TaskSet>,
}

fn add_all(set: &mut TaskSet, other: &TaskSet) {
    set.resize(set.len().max(other.len()), 0);
    for (word, other_word) in set.iter_mut().zip(other) {
        *word |= other_word;
    }
}

impl DeviceOrder {
    pub fn of(record: &Record) -> DeviceOrder {
        let mut ancestors = Vec::new();
        // By storage, its writers and their ancestors.
        let mut writers = FxHashMap::<usize, TaskSet>::default();
        // The entry waits for a tensor's writers before it touches the tensor, and submits nothing meanwhile.
        let mut ended = TaskSet::new();
        for (position, task) in record.tasks.iter().enumerate() {
            for awaited in task.tensors.awaited.iter().filter_map(|storage| writers.get(storage)) {
                add_all(&mut ended, awaited);
            }
            let mut own = ended.clone();
            for earlier in task.tensors.given.iter().filter_map(|storage| writers.get(storage)) {
                add_all(&mut own, earlier);
            }
            own.resize(position / 64 + 1, 0);
            own[position / 64] |= 1 << (position % 64);
            for storage in &task.tensors.outputs {
                add_all(writers.entry(*storage).or_default(), &own);
            }
            ancestors.push(own);
        }
        DeviceOrder { ancestors }
    }

    /// It takes positions among the tasks.
    pub fn is_ordered(&self, earlier: usize, later: usize) -> bool {
        self.ancestors[later][earlier / 64] >> (earlier % 64) & 1 == 1
    }
}
