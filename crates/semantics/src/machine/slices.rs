//! A core loads a tensor's slice where it takes it, so a later write to the tensor does not change the slice:
//!
//! ```text
//! old = y[0:8, :]
//! y[:] = pl.neg(x)
//! z[0:8, :] = old     # what `y` held before
//! ```
//!
//! Here a slice stays a view, which can be written through, until such a write comes. It is copied then.

use super::operations::Step;
use super::{Array, Value};
use crate::fault::{Result, unsupported};

impl Step<'_, '_, '_> {
    /// Marks a slice that a core takes of a tensor.
    pub(super) fn numbered(&self, mut slice: Array) -> Array {
        if self.frame.seat.is_on_core && slice.storage.is_global && !self.is_tile {
            slice.slices.push(self.machine.slices.replace(self.machine.slices.get() + 1));
            slice.storage.is_sliced.set(true);
        }
        slice
    }

    /// Copies the slices that the write would change, other than those that it goes through.
    pub(super) fn before_write(&mut self, written: &Array) -> Result<()> {
        let storage = &written.storage;
        if storage.is_old_slice.get() {
            // The write would go to the copy, and never reach the tensor.
            return unsupported(
                "a write through a slice whose elements were written by another name since it was taken",
            );
        }
        if self.is_tile || !self.frame.seat.is_on_core || !storage.is_sliced.get() || storage.is_hollow() {
            return Ok(());
        }
        let region = written.region();
        let mut changed = Vec::new();
        for (name, value) in &self.frame.names {
            if let Value::Array(slice) = value
                && slice.storage.id == storage.id
                && slice.slices.last().is_some_and(|number| !written.slices.contains(number))
                && slice.region().overlaps(&region)
            {
                changed.push((*name, slice.clone()));
            }
        }
        for (name, slice) in changed {
            let content = self.machine.read(self.frame.site, &slice)?;
            let copy = self.copy(content)?;
            copy.storage.is_old_slice.set(true);
            self.frame.names.insert(name, copy.into());
        }
        Ok(())
    }
}
