//! The interpreter's state: that of a whole run, and that of one function on one core.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::data::{Array, Content, Dense, Elements, Fill, Heap, Pages, Storage, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{Cause, DataType, Expr, Fault, Function, Instruction, Number, Program, ValueId};
use tilescope_model::{Job, Platform};

use super::records::{Fingerprints, Reuse};
use super::scheduling::{CoreGroup, Meeting, MeetingPlace, Scheduler, Share};
use super::watcher::{Site, Watcher};
use crate::Result;

const ELEMENTS_IN_A_STEP: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory: usize,
    /// A step is an instruction, 64 elements read or written, or 1,024 multiplications.
    pub steps: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        // WebAssembly has 4 GiB in all.
        let gibibytes = if usize::BITS == 64 { 4 } else { 1 };
        Limits { memory: gibibytes << 30, steps: 200_000_000 }
    }
}

/// What every run of one program shares.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'j> {
    pub limits: Limits,
    pub platform: Platform,
    /// Cancelling it ends each run at its next instruction, as a limit does.
    pub job: Option<&'j Job>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Value,
    /// Each tile lies in its MemRef's buffer.
    Buffers,
    /// Each tile lies at its MemRef's address.
    Addresses,
    DryRun,
}

impl Mode {
    /// Whether the function's tiles lie where its memory plan puts them.
    pub(super) fn uses_plan(self, function: &Function) -> bool {
        matches!(self, Mode::Buffers | Mode::Addresses) || (self == Mode::Value && function.attributes.has_buffer_ir)
    }
}

/// An argument of the entry.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    pub data_type: DataType,
    pub shape: Vec<usize>,
    pub is_scalar: bool,
    pub is_generated: bool,
    pub fill: Fill,
}

/// Bytes of which each rank has a copy.
#[derive(Default)]
pub(super) struct WindowBuffer {
    /// By chip. A chip's rank is its place among these.
    pub copies: std::collections::BTreeMap<i64, Rc<Storage>>,
    pub ranks_meet: MeetingPlace,
}

/// Work that the host has given to a chip, and that has not run yet.
pub(super) struct ChipWork<'p> {
    /// `None` for every chip that shares the instruction's window.
    pub device: Option<i64>,
    pub frame: Frame<'p>,
    pub instruction: &'p Instruction,
}

/// What is worked out once for each function.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub has_partner: bool,
    pub has_queue: bool,
    pub lanes: usize,
    /// Whether one of its blocks may wait for another, so that they cannot run in turn.
    pub blocks_wait: bool,
}

pub(crate) struct Interpreter<'p, 'w> {
    pub(super) mode: Mode,
    /// Whether tasks are only submitted, and never run.
    pub(super) is_skimming: bool,
    pub(super) settings: Settings<'w>,
    pub(super) heap: Rc<Heap>,
    pub(super) watcher: RefCell<&'w mut dyn Watcher<'p>>,
    pub(super) scheduler: Scheduler,
    pub(super) functions: FxHashMap<&'p str, &'p Function>,
    pub(super) traits: RefCell<FxHashMap<&'p str, Traits>>,
    pub(super) windows: RefCell<Vec<WindowBuffer>>,
    pub(super) queued: RefCell<Vec<ChipWork<'p>>>,
    /// How many tasks and chips' entries were started, and how many slices the cores have taken.
    pub(super) tasks: Cell<usize>,
    pub(super) chip_calls: Cell<i64>,
    pub(super) slices: Cell<u64>,
    /// Whether code was left out that another core may wait for, so that a deadlock proves nothing.
    pub(super) has_skipped_signals: Cell<bool>,
    pub(super) reuse: Option<Reuse<'w>>,
    pub(super) fingerprints: RefCell<Fingerprints>,
    steps: Cell<u64>,
}

/// Where code runs.
#[derive(Clone, Default)]
pub(super) struct ExecContext {
    pub device: Option<i64>,
    /// Within a `pl.spmd` that starts tasks, the number of blocks for each.
    pub next_blocks: Option<i64>,
    pub task: Option<usize>,
    pub is_on_core: bool,
    pub block: i64,
    /// 0 outside any SPMD task.
    pub blocks: i64,
    pub lane: usize,
    pub group: Option<Rc<CoreGroup>>,
    /// What this code stands for, and what all the parts of its block do.
    pub share: Share,
    pub block_share: Share,
    /// The task's barriers: of cubes, of lanes, and of both.
    pub barriers: Option<Rc<[MeetingPlace; 3]>>,
    pub depth: usize,
}

#[derive(Clone)]
pub(super) struct Frame<'p> {
    pub function: &'p Function,
    pub instruction: Option<&'p Instruction>,
    pub context: ExecContext,
    /// By [`ValueId`].
    pub values: Vec<Value>,
    /// By space, or before there are addresses by buffer.
    pub memories: FxHashMap<&'p str, Rc<Storage>>,
    /// The values that are a core's slices of tensors.
    pub slice_holders: FxHashSet<ValueId>,
    /// The meeting that the instruction at hand has come to.
    pub meeting: Option<Rc<Meeting>>,
    /// The waits that the task does not end before, each with the values that it had.
    pub deferred: Vec<(&'p Instruction, Vec<Value>)>,
    pub is_ending: bool,
}

impl<'p> Frame<'p> {
    pub fn new(function: &'p Function, context: ExecContext) -> Frame<'p> {
        Frame {
            function,
            instruction: None,
            context,
            values: vec![Value::Unset; function.values.len()],
            memories: FxHashMap::default(),
            slice_holders: FxHashSet::default(),
            meeting: None,
            deferred: Vec::new(),
            is_ending: false,
        }
    }

    pub fn site(&self) -> Site<'p> {
        Site {
            function: self.function,
            instruction: self.instruction,
            task: self.context.task,
            block: self.context.block,
        }
    }

    pub fn set(&mut self, id: ValueId, value: Value) {
        if value.as_array().is_some_and(|array| !array.slices.is_empty()) {
            self.slice_holders.insert(id);
        }
        self.values[id.index()] = value;
    }

    pub fn require_set(&self, id: ValueId) -> Result<&Value> {
        match &self.values[id.index()] {
            Value::Unset => Err(Fault::invalid(format!("`{}` has no value here", self.function.name_of(id)))),
            value => Ok(value),
        }
    }

    /// What is not set stays so, which is a fault only where it is used.
    pub fn hand_on(&self, operand: &Expr) -> Result<Value> {
        match operand {
            Expr::Value(id) => Ok(self.values[id.index()].clone()),
            Expr::Unset => Ok(Value::Unset),
            _ => self.evaluate(operand),
        }
    }

    pub fn evaluate(&self, operand: &Expr) -> Result<Value> {
        if let Expr::Value(id) = operand {
            return self.require_set(*id).cloned();
        }
        let number_of =
            |id: ValueId| if let Value::Number(number) = self.values[id.index()] { Some(number) } else { None };
        if let Some(number) = operand.evaluate(&number_of) {
            return Ok(Value::Number(number));
        }
        let mut is_known = *operand != Expr::Unknown;
        for id in operand.values() {
            is_known &= matches!(self.require_set(id)?, Value::Number(_));
        }
        if is_known {
            Err(Fault::invalid("it divides by 0, or its arithmetic has no result"))
        } else {
            Ok(Value::Unknown)
        }
    }

    pub fn number(&self, operand: &Expr) -> Result<Number> {
        if let Value::Number(number) = self.evaluate(operand)? { Ok(number) } else { Err(Fault::unknown()) }
    }

    pub fn integer(&self, operand: &Expr) -> Result<i64> {
        match self.number(operand)? {
            Number::Integer(value) => Ok(value),
            Number::Float(_) => Err(Fault::invalid("an integer is needed, and this is a float")),
        }
    }
}

impl<'p, 'w> Interpreter<'p, 'w> {
    pub fn new(program: &'p Program, mode: Mode, settings: Settings<'w>, watcher: &'w mut dyn Watcher<'p>) -> Self {
        Interpreter {
            mode,
            is_skimming: watcher.wants_only_submissions(),
            settings,
            heap: Heap::new(settings.limits.memory),
            has_skipped_signals: Cell::new(watcher.wants_only_ends()),
            watcher: watcher.into(),
            scheduler: Scheduler::default(),
            functions: program.functions.iter().map(|function| (function.name.as_str(), function)).collect(),
            traits: RefCell::default(),
            windows: RefCell::default(),
            queued: RefCell::default(),
            tasks: Cell::new(0),
            chip_calls: Cell::new(0),
            slices: Cell::new(0),
            reuse: None,
            fingerprints: RefCell::default(),
            steps: Cell::new(0),
        }
    }

    pub fn with_reuse(self, reuse: Option<Reuse<'w>>) -> Self {
        Interpreter { reuse, ..self }
    }

    pub fn argument(&self, input: &Input) -> Result<Value> {
        if !input.is_scalar {
            return Ok(self.tensor(&input.name, input.data_type, &input.shape, input.fill.clone())?.into());
        }
        if matches!(input.fill, Fill::Unknown) {
            return Ok(Value::Unknown);
        }
        let mut bytes = vec![0; input.data_type.bytes()];
        input.fill.read(0, &mut bytes);
        Ok(Value::first_of(&Elements::decode(&bytes, input.data_type)))
    }

    pub(super) fn skips(&self, data_type: DataType) -> bool {
        self.mode == Mode::DryRun && data_type.is_float()
    }

    pub(super) fn tensor(&self, name: &str, data_type: DataType, shape: &[usize], fill: Fill) -> Result<Array> {
        // The bytes must have addresses, and WebAssembly's have 32 bits.
        let max_power = if usize::BITS == 64 { 48 } else { 27 };
        if shape::count(shape) >> max_power != 0 {
            return Err(Fault::new(Cause::Limit, format!("`{name}` has more than 2^{max_power} elements")));
        }
        let is_undefined = matches!(fill, Fill::Undefined);
        let is_unknown = matches!(fill, Fill::Unknown) || self.skips(data_type);
        let content = if is_unknown { Content::Unknown } else { Content::Pages(Pages::new(fill)) };
        let storage = Storage::new(&self.heap, name, true, content);
        storage.starts_undefined.set(is_undefined);
        Ok(Array::new(storage, data_type, shape, false))
    }

    pub fn require_room(&self, bytes: usize) -> Result<()> {
        self.heap.require_room(bytes)
    }

    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// Before so many steps are taken, and so many elements are made.
    pub(super) fn spend(&self, steps: u64, elements: usize) -> Result<()> {
        // An operation holds a few copies, some of them as 64-bit numbers.
        self.heap.require_room(elements.saturating_mul(16))?;
        self.steps.set(self.steps.get().saturating_add(steps).saturating_add((elements / ELEMENTS_IN_A_STEP) as u64));
        self.require_steps(0)
    }

    pub(super) fn require_steps(&self, steps: u64) -> Result<()> {
        if let Some(Err(cancelled)) = self.settings.job.map(Job::check) {
            return Err(Fault::new(Cause::Limit, cancelled.to_string()));
        }
        let limit = self.settings.limits.steps;
        if self.steps.get().saturating_add(steps) > limit {
            return Err(Fault::new(Cause::Limit, format!("it does not end within {limit} steps (--max-steps)")));
        }
        Ok(())
    }

    pub fn read_whole(&self, array: &Array) -> Result<Dense> {
        array.require_whole_bytes()?;
        self.heap.require_room(shape::count(&array.shape).saturating_mul(8))?;
        Ok(array.read())
    }
}
