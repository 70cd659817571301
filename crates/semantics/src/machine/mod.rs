//! The interpreter. It runs any stage of a program: by value, with each tile in its planned bytes, or as a rehearsal
//! that follows indices and computes no floats.

mod array;
mod calls;
mod expressions;
mod movement;
mod operations;
mod prediction;
mod queues;
mod results;
mod slices;
mod statements;
mod storage;
mod value;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tilescope_ir::operations::Meaning;
use tilescope_ir::{Function, Program};

use crate::compute::Dense;
use crate::fault::{Cause, Fault, Result, Site};
use crate::inputs::{Fill, Input};
use crate::numbers::{Elements, require_supported};
use crate::shape;
pub(crate) use array::{Array, Region};
pub use prediction::{literal_of, result_of};
pub(crate) use storage::{Content, PAGE, Pages, Storage, UNDEFINED};
pub(crate) use value::Value;

/// Of calls and blocks together. It keeps the interpreter's own stack small.
const DEEPEST: usize = 100;
const ELEMENTS_IN_A_STEP: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory: usize,
    /// A step is a statement, 64 elements read or written, or 1,024 multiplications.
    pub steps: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { memory: 4 << 30, steps: 200_000_000 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Value,
    /// Each tile lies in its MemRef's buffer.
    Buffers,
    /// Each tile lies at its MemRef's address.
    Addresses,
    Rehearsal,
}

/// What one operation does: it reads, and then it writes once or gives a scalar.
#[allow(unused_variables)]
pub(crate) trait Watcher<'p> {
    fn statement(&mut self, site: Site<'p>) {}
    /// What an operation calls an operand, before it reads any.
    fn operand(&mut self, name: &'p str, array: &Array) {}
    fn read(&mut self, site: Site<'p>, array: &Array, dense: &Dense) {}
    fn write(&mut self, site: Site<'p>, meaning: Meaning, array: &Array, dense: &Dense, is_atomic: bool) {}
    /// Room to work in is overwritten.
    fn spoil(&mut self, site: Site<'p>, array: &Array) {}
    /// The reads so far gave a scalar.
    fn forget_reads(&mut self) {}
    fn bind(&mut self, site: Site<'p>, name: &str, value: &Value) {}
    /// Before the first block of each call.
    fn call(&mut self, function: &'p Function, arguments: &[Value], blocks: i64) {}
    /// Work begins on the cores or, with `None`, has ended.
    fn task(&mut self, function: Option<&'p Function>) {}
    /// A block of a launch on several cores begins.
    fn block(&mut self, index: i64) {}
    /// Whether a loop may leave out all but its first and last trips.
    fn wants_only_ends(&self) -> bool {
        false
    }
    /// Whether to go on without the statement that failed. What it names may have been written.
    fn tolerates(&mut self, fault: &Fault) -> bool {
        false
    }
}

impl Watcher<'_> for () {}

pub(crate) struct Machine<'p, 'w> {
    program: &'p Program,
    mode: Mode,
    limits: Limits,
    heap: Rc<storage::Heap>,
    watcher: RefCell<&'w mut dyn Watcher<'p>>,
    steps: Cell<u64>,
    /// How many slices the cores have taken.
    slices: Cell<u64>,
    traits: RefCell<FxHashMap<&'p str, calls::Traits>>,
}

/// Where code runs.
#[derive(Clone, Default)]
struct Seat {
    is_in_task: bool,
    is_on_core: bool,
    block: i64,
    /// 0 outside any SPMD launch.
    blocks: i64,
    lane: usize,
    queues: Option<Rc<queues::Queues>>,
    depth: usize,
}

struct Frame<'p> {
    site: Site<'p>,
    seat: Seat,
    names: FxHashMap<&'p str, Value>,
    /// By space, or before there are addresses by buffer.
    memories: FxHashMap<&'p str, Rc<Storage>>,
    /// The results of a group's calls, which ran together, by line.
    finished: FxHashMap<u32, Value>,
    /// Within `pl.split_aiv`: the split, and lane 0's halves that wait for lane 1's.
    region: Option<(i64, std::collections::VecDeque<Dense>)>,
}

impl<'p> Frame<'p> {
    fn new(function: &'p Function, seat: Seat) -> Frame<'p> {
        let (names, memories, finished) = Default::default();
        Frame { site: Site { function, statement: None }, seat, names, memories, finished, region: None }
    }
}

impl<'p, 'w> Machine<'p, 'w> {
    pub fn new(program: &'p Program, mode: Mode, limits: Limits, watcher: &'w mut dyn Watcher<'p>) -> Self {
        let heap = storage::Heap::new(limits.memory);
        Machine {
            program,
            mode,
            limits,
            heap,
            watcher: watcher.into(),
            steps: Cell::new(0),
            slices: Cell::new(0),
            traits: RefCell::default(),
        }
    }

    pub fn argument(&self, input: &Input) -> Result<Value> {
        if input.is_scalar {
            let mut bytes = vec![0; input.data_type.bytes()];
            input.fill.read(0, &mut bytes);
            let is_known = !matches!(input.fill, Fill::Unknown);
            return Ok(if is_known {
                Value::first_of(&Elements::decode(&bytes, input.data_type))
            } else {
                Value::Unknown
            });
        }
        Ok(self.tensor(&input.name, input.data_type, &input.shape, input.fill.clone())?.into())
    }

    fn tensor(&self, name: &str, data_type: tilescope_ir::DataType, shape: &[usize], fill: Fill) -> Result<Array> {
        if shape::count(shape) >> 48 != 0 {
            return Err(Cause::Limit.because(format!("`{name}` has more than 2^48 elements")));
        }
        let is_undefined = matches!(fill, Fill::Undefined);
        let content = match matches!(fill, Fill::Unknown) || self.mode == Mode::Rehearsal && data_type.is_float() {
            true => Content::Hollow,
            false => Content::Pages(Pages { fill, written: Default::default() }),
        };
        let storage = Storage::new(&self.heap, name, true, content);
        storage.starts_undefined.set(is_undefined);
        Ok(Array::new(storage, require_supported(data_type)?, shape, false))
    }

    /// `blocks` is 0 unless it is launched on several. Gives each tensor among the inputs, and then as `ret0` and so
    /// on what it returns besides, which is how the compiler comes to name those.
    pub fn call_with(&self, function: &'p Function, inputs: &[Input], blocks: i64) -> Result<Vec<(String, Rc<Array>)>> {
        let arguments: Vec<Value> = inputs.iter().map(|it| self.argument(it)).collect::<Result<_>>()?;
        let mut arrays = Vec::from_iter(
            inputs.iter().zip(&arguments).filter_map(|(input, it)| Some((input.name.clone(), it.array().ok()?))),
        );
        let result = self.launch(&Seat::default(), function, arguments, blocks)?;
        for (at, value) in result.list().map_or(vec![result], |it| it.to_vec()).iter().enumerate() {
            let own = value.array().ok().filter(|array| arrays.iter().all(|it| it.1.storage.id != array.storage.id));
            arrays.extend(own.map(|it| (format!("ret{at}"), it)));
        }
        Ok(arrays)
    }

    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    fn spend(&self, steps: u64) -> Result<()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.require_steps(0)
    }

    fn require_steps(&self, steps: u64) -> Result<()> {
        match self.steps.get().saturating_add(steps) > self.limits.steps {
            true => {
                Err(Cause::Limit.because(format!("it does not end within {} steps (--max-steps)", self.limits.steps)))
            }
            false => Ok(()),
        }
    }

    /// Before the elements of this shape are made.
    fn afford(&self, shape: &[usize], is_absent: bool) -> Result<()> {
        let count = if is_absent { shape::count(&shape[..shape.len().saturating_sub(1)]) } else { shape::count(shape) };
        // An operation holds a few copies, some of them as 64-bit numbers.
        self.heap.require_room(count.saturating_mul(16))?;
        self.spend((count / ELEMENTS_IN_A_STEP) as u64)
    }

    fn read(&self, site: Site<'p>, array: &Array) -> Result<Dense> {
        self.afford(&array.shape, array.storage.is_hollow())?;
        let dense = array.read();
        self.watcher.borrow_mut().read(site, array, &dense);
        Ok(dense)
    }

    pub fn read_whole(&self, array: &Array) -> Result<Dense> {
        self.heap.require_room(shape::count(&array.shape).saturating_mul(8))?;
        Ok(array.read())
    }
}
