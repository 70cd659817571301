use rustc_hash::FxHashMap;

use crate::TaskId;

const PAGE: usize = 32;
const ABSENT: u32 = u32::MAX;

/// A number for each task id. Ids come in runs and are looked up in about that order, so neighbours share a page.
/// In a plain hash table, each look-up in a large run would miss the processor's cache.
#[derive(Clone, Debug, Default)]
pub(crate) struct TaskIndex {
    page_numbers: FxHashMap<u64, u32>,
    pages: Vec<[u32; PAGE]>,
}

impl TaskIndex {
    pub fn get(&self, TaskId(id): TaskId) -> Option<u32> {
        let page = *self.page_numbers.get(&(id / PAGE as u64))?;
        Some(self.pages[page as usize][id as usize % PAGE]).filter(|&number| number != ABSENT)
    }

    /// Gives it `number` unless it has one, and returns the one that it has.
    pub fn get_or_insert(&mut self, TaskId(id): TaskId, number: u32) -> u32 {
        let page = *self.page_numbers.entry(id / PAGE as u64).or_insert_with(|| {
            self.pages.push([ABSENT; PAGE]);
            self.pages.len() as u32 - 1
        });
        let own = &mut self.pages[page as usize][id as usize % PAGE];
        if *own == ABSENT {
            *own = number;
        }
        *own
    }
}
