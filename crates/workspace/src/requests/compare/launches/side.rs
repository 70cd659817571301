//! What one capture saved of one launch.

use std::path::Path;
use tilescope_model::paths::nearest_folder;

use tilescope_analysis::passes::Kernel;
use tilescope_analysis::tensors::is_only_stored_to;
use tilescope_formats::arrays::{CapturedTensor, StoredArray};
use tilescope_ir::data::PagedTensor;
use tilescope_model::{Launch, Value};
use tilescope_semantics::Limits;

use crate::requests::compare::changes::mark_changes;

/// One launch of one capture.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub kernel: Kernel<'a>,
    pub launch: &'a Launch,
    pub position: usize,
}

/// A tensor among a launch's arguments, before and after.
pub(super) struct Argument {
    pub name: String,
    pub before: Option<CapturedTensor>,
    pub after: Option<CapturedTensor>,
}

impl<'a> Side<'a> {
    /// The tensors and the other values below `value`, each with its path. A tuple or a descriptor holds several.
    fn leaves(&self, name: &str, value: Value, found: &mut Vec<(String, Value)>) {
        let values = &self.kernel.open.build.values;
        if let Some(items) = values.get(value, "items") {
            values.entries(Some(items)).for_each(|(key, item)| self.leaves(&format!("{name}.{key}"), item, found));
        } else {
            found.push((name.into(), values.get(value, "base").unwrap_or(value)));
        }
    }

    fn arguments(&self, all: Option<Value>) -> Vec<(String, Value)> {
        let mut found = Vec::new();
        self.kernel.open.build.values.entries(all).for_each(|(name, value)| self.leaves(name, value, &mut found));
        found
    }

    fn given(&self) -> Vec<(String, Value)> {
        self.arguments(self.launch.arguments(&self.kernel.open.build.values))
    }

    fn tensor(&self, value: Value) -> Option<CapturedTensor> {
        serde_json::from_str(&self.kernel.open.build.values.json(value)).ok()
    }

    /// In the order of the signature.
    pub fn tensors(&self) -> Vec<Argument> {
        let left = self.arguments(self.launch.arguments_after);
        let saved = |tensor: Option<CapturedTensor>| tensor.filter(|tensor| tensor.contents.is_some());
        let mut tensors = Vec::new();
        for (name, value) in self.given() {
            let Some(before) = self.tensor(value) else { continue };
            let after = left.iter().find(|(other, _)| *other == name).and_then(|(_, value)| self.tensor(*value));
            tensors.push(Argument { name, before: saved(Some(before)), after: saved(after) });
        }
        tensors
    }

    pub fn scalars(&self) -> Vec<(String, String)> {
        let values = &self.kernel.open.build.values;
        let scalar = |(name, value): (String, Value)| Some((name, values.json(values.get(value, "value")?)));
        self.given().into_iter().filter_map(scalar).collect()
    }

    pub fn may_read(&self, tensor: &str) -> bool {
        let Some(source) = self.kernel.jit.as_ref().and_then(|jit| jit.source.as_ref()) else { return true };
        let own = source.own_lines(&self.kernel.open.build.texts);
        !is_only_stored_to(&own, tensor.split('.').next().unwrap_or(tensor))
    }

    pub fn grid(&self) -> Option<[i64; 3]> {
        self.kernel.jitted()?.grid_of(self.launch)
    }

    /// Such a kernel reaches memory that is not among its arguments, and so was not saved.
    pub fn has_hidden_tensors(&self) -> bool {
        self.kernel.jitted().is_some_and(|kernel| kernel.makes_pointers_from_integers())
    }

    fn folder(&self) -> &Path {
        let path = &self.kernel.open.build.path;
        nearest_folder(path)
    }

    pub fn read(&self, tensor: &CapturedTensor) -> Result<StoredArray, String> {
        tensor.read(self.folder(), Limits::default().memory).map_err(|error| error.to_string())
    }

    /// The storage of a view. A kernel gets only an address, so it can reach all of it.
    pub fn storage(&self, view: &Argument) -> Option<Argument> {
        let whole = |tensor: &Option<CapturedTensor>| tensor.as_ref()?.larger_storage(self.folder());
        let name = format!("{}.storage", view.name);
        Some(Argument { name, before: Some(whole(&view.before)?), after: whole(&view.after) })
    }

    /// Marks the elements that the launch changed.
    pub fn mark_written(&self, tensor: &Argument, marks: &mut [bool]) -> Result<(), String> {
        let [before, after] = tensor.saved()?;
        if before != after {
            mark_changes(&paged(self.read(before)?), &paged(self.read(after)?), marks);
        }
        Ok(())
    }

    pub fn count_written(&self, tensor: &Argument) -> Result<usize, String> {
        let [before, after] = tensor.saved()?;
        if before == after {
            return Ok(0);
        }
        let [before, after] = [paged(self.read(before)?), paged(self.read(after)?)];
        let mut marks = vec![false; after.count()];
        mark_changes(&before, &after, &mut marks);
        Ok(marks.into_iter().filter(|is_written| *is_written).count())
    }
}

impl Argument {
    pub fn unsaved(&self) -> String {
        format!("`{}` was not saved", self.name)
    }

    /// Before and after.
    pub fn saved(&self) -> Result<[&CapturedTensor; 2], String> {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) if before.shape == after.shape && before.dtype == after.dtype => {
                Ok([before, after])
            }
            _ => Err(self.unsaved()),
        }
    }
}

pub(super) fn paged(array: StoredArray) -> PagedTensor {
    PagedTensor::of_bytes(array.data_type, &array.shape, array.bytes.into())
}
