//! Tells apart slices that share a name but not a category.
//!
//! Inductor gives a kernel and the operator that launches it one name, and Kineto repeats each annotation on the GPU's
//! stream. Their times must not be added up, so each gets a label of its own: `[cpu_op] gelu` and `[kernel] gelu`.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tilescope_model::{NameId, Names, Shape, TraceFunction, Track};

#[derive(Clone, Copy)]
struct Function {
    name: NameId,
    category: NameId,
}

#[derive(Default)]
pub(super) struct Functions {
    /// Indexed by label. Until the end, the first function with a name has that name for its label.
    by_label: Vec<Option<Function>>,
    /// The labels of the later functions with a name, by name and category.
    namesakes: FxHashMap<(NameId, NameId), NameId>,
}

impl Functions {
    /// The label for a slice. `category` is one of `keys`.
    pub fn label(&mut self, name: NameId, category: NameId, names: &mut Names, keys: &Names) -> NameId {
        let function = Function { name, category };
        if self.slot(name).get_or_insert(function).category == category {
            return name;
        }
        if let Some(&label) = self.namesakes.get(&(name, category)) {
            return label;
        }
        let label = self.add_qualified(function, names, keys);
        self.namesakes.insert((name, category), label);
        label
    }

    fn slot(&mut self, label: NameId) -> &mut Option<Function> {
        let index = label.0 as usize;
        if index >= self.by_label.len() {
            self.by_label.resize(index + 1, None);
        }
        &mut self.by_label[index]
    }

    fn add_qualified(&mut self, function: Function, names: &mut Names, keys: &Names) -> NameId {
        let label = names.intern(&TraceFunction::qualified(&names[function.name], &keys[function.category]));
        *self.slot(label) = Some(function);
        label
    }

    /// Also labels the first function of each shared name with its category. The result is indexed by label.
    pub fn finish(mut self, tracks: &mut [&mut Track], names: &mut Names, keys: &Names) -> Vec<Option<TraceFunction>> {
        let mut shared_names = Vec::from_iter(self.namesakes.keys().map(|&(name, _)| name));
        shared_names.sort_unstable();
        shared_names.dedup();
        let mut new_labels = FxHashMap::default();
        for name in shared_names {
            if let Some(first) = self.slot(name).take() {
                new_labels.insert(name, self.add_qualified(first, names, keys));
            }
        }
        if !new_labels.is_empty() {
            for spans in tracks.iter_mut().map(|track| &mut track.spans) {
                for (label, shape) in spans.name.iter_mut().zip(&spans.shape) {
                    if *shape != Shape::Instant {
                        *label = new_labels.get(label).copied().unwrap_or(*label);
                    }
                }
            }
        }
        let mut categories: FxHashMap<NameId, Arc<str>> = FxHashMap::default();
        let describe = |function: Option<Function>| {
            let Function { name, category } = function?;
            let category = categories.entry(category).or_insert_with(|| keys[category].into()).clone();
            Some(TraceFunction { name, category })
        };
        self.by_label.into_iter().map(describe).collect()
    }
}
