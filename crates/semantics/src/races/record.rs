//! The bytes that each task reads, writes and adds to, from a rehearsal of the whole program.

use std::collections::BTreeMap;

use tilescope_ir::operations::Meaning;
use tilescope_ir::{Function, Program};

use crate::compute::Dense;
use crate::fault::{Cause, Fault, Result, Site};
use crate::inputs::{Supplied, entry_of};
use crate::machine::{Array, Limits, Machine, Mode, Region, Watcher};
use crate::shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Add,
}

#[derive(Debug)]
pub struct Task {
    pub function: String,
    pub read_bytes: u64,
    pub written_bytes: u64,
}

pub(super) struct Touch<'p> {
    pub task: usize,
    pub access: Access,
    pub region: Region,
    pub site: Site<'p>,
}

#[derive(Default)]
pub struct Record<'p> {
    /// In the order of submission.
    pub tasks: Vec<Task>,
    /// The integer inputs that nobody gave, on which the addresses may depend.
    pub generated: Vec<String>,
    /// By storage, with its name.
    pub(super) touches: BTreeMap<usize, (String, Vec<Touch<'p>>)>,
    is_in_task: bool,
}

impl<'p> Record<'p> {
    pub fn of(program: &'p Program, supplied: &Supplied, limits: Limits) -> Result<Record<'p>> {
        let entry = entry_of(program)?;
        let inputs = supplied.inputs(entry, supplied.draw_in_range(program, entry, limits), false)?;
        let record = |mode| {
            let generated = inputs
                .iter()
                .filter(|it| it.is_generated && !it.data_type.is_float())
                .map(|it| it.name.clone())
                .collect();
            let mut record = Record { generated, ..Record::default() };
            Machine::new(program, mode, limits, &mut record).call_with(entry, &inputs, 0)?;
            Ok(record)
        };
        // An index that is computed from floats takes a real run.
        record(Mode::Rehearsal)
            .or_else(|fault: Fault| if fault.cause == Cause::Unknown { record(Mode::Value) } else { Err(fault) })
    }

    fn touch(&mut self, site: Site<'p>, array: &Array, access: Access) {
        let (task, true) = (self.tasks.len().wrapping_sub(1), self.is_in_task && array.storage.is_global) else {
            return;
        };
        let (own, bytes) = (&mut self.tasks[task], (shape::count(&array.backed) * array.data_type.bytes()) as u64);
        *if access == Access::Read { &mut own.read_bytes } else { &mut own.written_bytes } += bytes;
        let touches = self.touches.entry(array.storage.id).or_insert_with(|| (array.storage.name.clone(), Vec::new()));
        touches.1.push(Touch { task, access, region: array.region(), site });
    }
}

impl<'p> Watcher<'p> for Record<'p> {
    fn read(&mut self, site: Site<'p>, array: &Array, _: &Dense) {
        self.touch(site, array, Access::Read);
    }

    fn write(&mut self, site: Site<'p>, _: Meaning, array: &Array, _: &Dense, is_atomic: bool) {
        self.touch(site, array, if is_atomic { Access::Add } else { Access::Write });
    }

    fn task(&mut self, function: Option<&'p Function>) {
        self.is_in_task = function.is_some();
        self.tasks.extend(function.map(|it| Task { function: it.name.clone(), read_bytes: 0, written_bytes: 0 }));
    }
}
