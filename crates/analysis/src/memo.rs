use std::hash::Hash;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

/// Keeps the results of something costly. When it is full, the one that was used longest ago goes.
pub(crate) struct Memo<Key, Value> {
    kept: Mutex<Kept<Key, Value>>,
    capacity: usize,
}

struct Kept<Key, Value> {
    /// Each with the count of uses at its own last use.
    values: FxHashMap<Key, (Arc<Value>, u64)>,
    uses: u64,
}

impl<Key: Hash + Eq, Value> Memo<Key, Value> {
    pub fn holding(capacity: usize) -> Self {
        Memo { kept: Mutex::new(Kept { values: FxHashMap::default(), uses: 0 }), capacity }
    }

    pub fn holding_all() -> Self {
        Memo::holding(usize::MAX)
    }

    /// No lock is held while `make` runs, so it may use a thread pool or this memo.
    pub fn get(&self, key: Key, make: impl FnOnce() -> Value) -> Arc<Value> {
        let lock = || tilescope_model::lock(&self.kept);
        let now = {
            let kept = &mut *lock();
            kept.uses += 1;
            if let Some((value, last_use)) = kept.values.get_mut(&key) {
                *last_use = kept.uses;
                return value.clone();
            }
            kept.uses
        };

        let value = Arc::new(make());
        let values = &mut lock().values;
        if values.len() >= self.capacity {
            let oldest = values.values().map(|&(_, last_use)| last_use).min();
            values.retain(|_, &mut (_, last_use)| Some(last_use) != oldest);
        }
        values.insert(key, (value.clone(), now));
        value
    }
}
