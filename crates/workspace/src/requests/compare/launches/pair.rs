//! Whether two launches wrote the same numbers. In this file, an error says why that cannot be told.

use tilescope_formats::arrays::CapturedTensor;
use tilescope_ir::data::TensorPair;
use tilescope_semantics::{Difference, difference_beyond};

use super::side::{Argument, Side, paged};
use super::{DifferentLaunch, LaunchTolerance};
use crate::requests::compare::changes::ranges_of;

pub(super) struct Pair<'a> {
    pub sides: [Side<'a>; 2],
    pub tolerance: LaunchTolerance,
}

/// How two tensors differ. Without a difference, they are unlike in size or type.
type Mismatch = (Option<Difference>, TensorPair);

impl Pair<'_> {
    /// `choose` marks the elements that count.
    fn compare(
        &self,
        name: &str,
        [old, new]: [&CapturedTensor; 2],
        choose: impl FnOnce(&mut [bool]) -> Result<(), String>,
    ) -> Result<Option<Mismatch>, String> {
        if old == new {
            return Ok(None);
        }
        let (expected, mut found) = (self.sides[0].read(old)?, self.sides[1].read(new)?);
        if old.dtype != new.dtype || expected.bytes.len() != found.bytes.len() {
            return Ok(Some((None, TensorPair { name: name.into(), found: paged(found), expected: None })));
        }
        // A kernel does not see a tensor's shape.
        found.shape = expected.shape.clone();
        let LaunchTolerance { rtol, atol } = self.tolerance;
        let needs_all_digits = expected.was_double && rtol < f64::from(f32::EPSILON);
        let has_lost_range = expected.has_lost_range || found.has_lost_range;
        let (expected, found) = (paged(expected), paged(found));

        let mut is_compared = vec![false; found.count()];
        choose(&mut is_compared)?;
        let Some(difference) = difference_beyond(name, [&expected, &found], &ranges_of(&is_compared), rtol, atol)
        else {
            if needs_all_digits || has_lost_range {
                return Err(format!("`{name}` is float64, and is compared only with the digits and range of float32"));
            }
            return Ok(None);
        };
        Ok(Some((Some(difference), TensorPair { name: name.into(), found, expected: Some(expected) })))
    }

    /// Only where at least one side changed something.
    fn compare_written(&self, old: &Argument, new: &Argument) -> Result<Option<Mismatch>, String> {
        if old.after.is_some() && old.after == new.after {
            return Ok(None);
        }
        let ([old_before, old_after], [new_before, new_after]) = (old.saved()?, new.saved()?);
        if old_before == old_after && new_before == new_after {
            return Ok(None);
        }
        self.compare(&old.name, [old_after, new_after], |marks| {
            self.sides[0].mark_written(old, marks)?;
            self.sides[1].mark_written(new, marks)
        })
    }

    fn compare_written_beyond_views(&self, old: &Argument, new: &Argument) -> Result<Option<Mismatch>, String> {
        if old.after == new.after {
            return Ok(None);
        }
        let storages = [self.sides[0].storage(old), self.sides[1].storage(new)];
        let mut goes_beyond = false;
        for ((side, view), storage) in self.sides.iter().zip([old, new]).zip(&storages) {
            if let Some(storage) = storage {
                goes_beyond |= side.count_written(storage)? > side.count_written(view)?;
            }
        }
        if !goes_beyond {
            return Ok(None);
        }
        let starts_alike = old.saved()?[0].storage_offset == new.saved()?[0].storage_offset;
        match &storages {
            [Some(old), Some(new)] if starts_alike && old.saved()?[0].shape == new.saved()?[0].shape => {
                self.compare_written(old, new)
            }
            _ => Err(format!("the kernel writes beyond the view `{}`, into storages that are not alike", old.name)),
        }
    }

    fn has_hidden_tensors(&self) -> bool {
        self.sides.iter().any(Side::has_hidden_tensors)
    }

    fn compare_before(&self, old: &Argument, new: &Argument) -> Result<Option<Mismatch>, String> {
        let (Some(old_values), Some(new_values)) = (&old.before, &new.before) else { return Err(old.unsaved()) };
        self.compare(&old.name, [old_values, new_values], |marks| {
            marks.fill(true);
            Ok(())
        })
    }

    fn different_input(&self, tensors: &[(Argument, Argument)]) -> Result<Option<String>, String> {
        let [old, new] = self.sides.map(|side| side.scalars());
        let differs = |(name, value): &&(String, String)| new.iter().any(|other| other.0 == *name && other.1 != *value);
        if let Some((name, _)) = old.iter().find(differs) {
            return Ok(Some(name.clone()));
        }
        if self.sides[0].grid() != self.sides[1].grid() {
            return Ok(Some("grid".into()));
        }
        // A table of addresses differs in every run.
        if self.has_hidden_tensors() {
            return Err("it reads through addresses".into());
        }
        let mut doubt = None;
        for (old, new) in tensors {
            if let (Some(old_view), Some(new_view)) = (&old.before, &new.before)
                && old_view.shape == new_view.shape
                && old_view.stride != new_view.stride
            {
                return Ok(Some(format!("{}.stride", old.name)));
            }
            if !self.sides.iter().any(|side| side.may_read(&old.name)) {
                continue;
            }
            if self.compare_before(old, new)?.is_some() {
                return Ok(Some(old.name.clone()));
            }
            let has_more = self.sides[0].storage(old).is_some() || self.sides[1].storage(new).is_some();
            if has_more && old.before != new.before {
                doubt = Some(format!("it may read beyond the view `{}`", old.name));
            }
        }
        doubt.map_or(Ok(None), Err)
    }

    fn first_mismatch(&self, tensors: &[(Argument, Argument)]) -> Result<Option<Mismatch>, String> {
        let mut doubt = None;
        // Two views may share a storage, so all views come before any storage.
        for compare in [Self::compare_written, Self::compare_written_beyond_views] {
            for (old, new) in tensors {
                match compare(self, old, new) {
                    Ok(None) => {}
                    Ok(mismatch) => return Ok(mismatch),
                    Err(reason) => doubt = doubt.or(Some(reason)),
                }
            }
        }
        if self.has_hidden_tensors() {
            return Err("the kernel makes pointers of integers, and what they point to was not saved".into());
        }
        doubt.map_or(Ok(None), Err)
    }

    pub fn difference(&self, tensors: &[(Argument, Argument)]) -> Result<Option<DifferentLaunch>, String> {
        let Some((difference, values)) = self.first_mismatch(tensors)? else { return Ok(None) };
        let input = self.different_input(tensors);
        let Side { kernel, position, .. } = self.sides[0];
        Ok(Some(DifferentLaunch {
            position,
            rank: kernel.jit.as_ref().and_then(|jit| jit.rank),
            kernel: kernel.name.clone(),
            argument: values.name.clone(),
            inputs_equal: input.as_ref().ok().map(Option::is_none),
            different_input: input.ok().flatten(),
            difference,
            values: Some(values),
        }))
    }
}
