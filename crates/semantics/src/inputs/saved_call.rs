//! The arguments that a capture saved from a real call, in place of generated ones.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_ir::{Direction, Program};
use ts_rs::TS;

use super::draw::Draw;
use super::given::GivenArray;
use super::supplied::{StatedShape, Supplied, entry_of, parameter_keys};

/// By parameter.
#[derive(Debug, Default)]
pub struct SavedCall {
    pub arrays: BTreeMap<String, GivenArray>,
    /// The shapes of those whose values were not saved.
    pub left_out: BTreeMap<String, Vec<usize>>,
}

/// What became of a saved call's arguments.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct SavedArguments {
    pub used: Vec<String>,
    /// These were not saved, or do not fit the entry.
    pub missing: Vec<String>,
}

impl Supplied {
    /// Takes each argument that fits the program's entry, unless the user gave it. `None` if none does.
    pub fn take_saved_call(&mut self, mut call: SavedCall, program: &Program) -> Option<SavedArguments> {
        let entry = entry_of(program).ok()?;
        let (mut taken, mut arguments) = (self.clone(), SavedArguments::default());
        for (key, parameter) in parameter_keys(entry).into_iter().zip(&entry.parameters) {
            if self.scalars.contains_key(&key) {
                continue;
            }
            let shape_of = |extents: Vec<usize>| StatedShape { name: Some(key.clone()), extents, data_type: None };
            let mut alone = Supplied::default();
            alone.arrays.extend(call.arrays.remove_entry(&key));
            alone.shapes.extend(call.left_out.remove(&key).filter(|extents| !extents.is_empty()).map(shape_of));
            if alone.input(entry, &key, parameter, Draw::NOTHING).is_err() {
                alone = Supplied::default();
            }
            taken.shapes.extend(alone.shapes);
            let Some(array) = alone.arrays.remove(&key) else {
                arguments.missing.push(key);
                continue;
            };
            // An output that starts as zeros would hide a missing store of zeros, so it gets other values.
            if parameter.direction == Direction::Out
                && !array.shape.is_empty()
                && array.bytes.iter().all(|byte| *byte == 0)
            {
                taken.shapes.push(shape_of(array.shape));
                taken.blank_outputs.insert(key.clone());
            } else {
                taken.arrays.insert(key.clone(), array);
            }
            arguments.used.push(key);
        }
        if arguments.used.is_empty() {
            return None;
        }
        *self = Supplied { is_saved_call: true, ..taken };
        Some(arguments)
    }

    /// A kernel's parameter may have the name of one of the entry's, and still be given something else.
    pub(crate) fn for_one_kernel(&self) -> Supplied {
        if self.is_saved_call {
            return Supplied { arrays: BTreeMap::new(), shapes: Vec::new(), is_saved_call: false, ..self.clone() };
        }
        self.clone()
    }
}
