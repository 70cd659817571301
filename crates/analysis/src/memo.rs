use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

/// Keeps the last few results of something costly.
pub(crate) struct Memo<Key, Value>(Mutex<FxHashMap<Key, Arc<Value>>>, usize);

impl<Key: Hash + Eq, Value> Memo<Key, Value> {
    pub fn holding(most: usize) -> Self {
        Memo(Mutex::default(), most)
    }

    pub fn get(&self, key: Key, make: impl FnOnce() -> Value) -> Arc<Value> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let (value, mut values) = (Arc::new(make()), lock());
            if values.len() >= self.1 {
                values.clear();
            }
            values.insert(key, value.clone());
            value
        })
    }
}
