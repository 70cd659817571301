//! The bytes that each task reads, writes and adds to, from a dry run of the whole program.

use std::collections::{BTreeMap, BTreeSet};

use tilescope_ir::data::{Array, Dense, Region, numbers, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{Cause, Direction, Function, Program};

use crate::Result;
use crate::inputs::{Supplied, entry_of};
use crate::interpreter::{Interpreter, Mode, Settings, Site, Watcher};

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
    /// How many barriers the task had passed. They order what its blocks do.
    pub phase: usize,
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
    /// By task, how many barriers it has passed.
    barriers: BTreeMap<usize, usize>,
    next_tensors: TaskTensors,
}

impl<'p> Record<'p> {
    pub fn of(program: &'p Program, supplied: &Supplied, settings: Settings) -> Result<Record<'p>> {
        let entry = entry_of(program)?;
        let inputs = supplied.inputs(entry, supplied.draw_in_range(program, entry, settings), false)?;
        let record = |mode| -> Result<Record<'p>> {
            let generated = inputs.iter().filter(|input| input.is_generated && !input.data_type.is_float());
            let mut record =
                Record { generated: generated.map(|input| input.name.clone()).collect(), ..Record::default() };
            Interpreter::new(program, mode, settings, &mut record).run(entry, &inputs, 0)?;
            record.touches.values_mut().for_each(|(_, touches)| touches.sort_by_key(|touch| (touch.task, touch.phase)));
            Ok(record)
        };
        // An index that is computed from floats takes a real run.
        record(Mode::DryRun)
            .or_else(|fault| if fault.cause == Cause::Unknown { record(Mode::Value) } else { Err(fault) })
    }

    fn touch(&mut self, site: Site<'p>, array: &Array, access: Access) {
        // The kernels' own signals order the use of a window.
        if !array.storage.is_global || array.storage.window.get().is_some() {
            return;
        }
        let Some(task) = site.task else {
            self.next_tensors.awaited.insert(array.storage.id);
            return;
        };
        let (own, bytes) =
            (&mut self.tasks[task], numbers::byte_count(shape::count(&array.backed), array.data_type) as u64);
        if access == Access::Read {
            own.read_bytes += bytes;
        } else {
            own.written_bytes += bytes;
            own.tensors.outputs.insert(array.storage.id);
        }
        let (_, touches) =
            self.touches.entry(array.storage.id).or_insert_with(|| (array.storage.name.clone(), Vec::new()));
        let phase = self.barriers.get(&task).copied().unwrap_or(0);
        touches.push(Touch { task, block: site.block, phase, access, region: array.region(), site });
    }
}

impl<'p> Watcher<'p> for Record<'p> {
    fn read(&mut self, site: Site<'p>, array: &Array, _: &Dense) {
        self.touch(site, array, Access::Read);
    }

    fn write(&mut self, site: Site<'p>, array: &Array, _: &Dense, is_atomic: bool) {
        self.touch(site, array, if is_atomic { Access::Add } else { Access::Write });
    }

    fn barrier(&mut self, site: Site<'p>) {
        site.task.into_iter().for_each(|task| *self.barriers.entry(task).or_default() += 1);
    }

    fn call(&mut self, function: &'p Function, arguments: &[Value], _: i64, is_in_task: bool) {
        if is_in_task {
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

    fn task(&mut self, name: &str) {
        let tensors = std::mem::take(&mut self.next_tensors);
        self.tasks.push(Task { function: name.into(), read_bytes: 0, written_bytes: 0, tensors });
    }
}
