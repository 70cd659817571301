//! The bytes that each task reads, writes and adds to, from a rehearsal of the whole program.

use std::collections::{BTreeMap, BTreeSet};

use tilescope_ir::operations::Meaning;
use tilescope_ir::{Direction, Function, Program};

use crate::compute::Dense;
use crate::fault::{Cause, Fault, Result, Site};
use crate::inputs::{Supplied, entry_of};
use crate::machine::{Array, Limits, Machine, Mode, Region, Value, Watcher};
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
    pub(super) tensors: TaskTensors,
}

/// What the device's runtime knows of a task, by storage.
#[derive(Debug, Default)]
pub(super) struct TaskTensors {
    /// Its arguments.
    pub given: BTreeSet<usize>,
    /// Those that the entry itself touched just before it submitted the task.
    pub awaited: BTreeSet<usize>,
    /// Those that it writes, or declares as outputs.
    pub outputs: BTreeSet<usize>,
}

pub(super) struct Touch<'p> {
    pub task: usize,
    pub block: i64,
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
    block: i64,
    next_tensors: TaskTensors,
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
        if !array.storage.is_global {
            return;
        }
        let Some(own) = self.tasks.last_mut().filter(|_| self.is_in_task) else {
            self.next_tensors.awaited.insert(array.storage.id);
            return;
        };
        let bytes = (shape::count(&array.backed) * array.data_type.bytes()) as u64;
        if access == Access::Read {
            own.read_bytes += bytes;
        } else {
            own.written_bytes += bytes;
            own.tensors.outputs.insert(array.storage.id);
        }
        let task = self.tasks.len() - 1;
        let touches = self.touches.entry(array.storage.id).or_insert_with(|| (array.storage.name.clone(), Vec::new()));
        touches.1.push(Touch { task, block: self.block, access, region: array.region(), site });
    }
}

impl<'p> Watcher<'p> for Record<'p> {
    fn read(&mut self, site: Site<'p>, array: &Array, _: &Dense) {
        self.touch(site, array, Access::Read);
    }

    fn write(&mut self, site: Site<'p>, _: Meaning, array: &Array, _: &Dense, is_atomic: bool) {
        self.touch(site, array, if is_atomic { Access::Add } else { Access::Write });
    }

    fn call(&mut self, function: &'p Function, arguments: &[Value], _: i64) {
        if self.is_in_task {
            return;
        }
        let tensors = &mut self.next_tensors;
        tensors.given.clear();
        tensors.outputs.clear();
        for (argument, parameter) in arguments.iter().zip(&function.parameters) {
            let Value::Array(array) = argument else { continue };
            tensors.given.insert(array.storage.id);
            if parameter.direction != Direction::In {
                tensors.outputs.insert(array.storage.id);
            }
        }
    }

    fn task(&mut self, function: Option<&'p Function>) {
        self.is_in_task = function.is_some();
        self.block = 0;
        if let Some(function) = function {
            let tensors = std::mem::take(&mut self.next_tensors);
            self.tasks.push(Task { function: function.name.clone(), read_bytes: 0, written_bytes: 0, tensors });
        }
    }

    fn block(&mut self, index: i64) {
        self.block = index;
    }
}
