//! What an operation's reference meaning may ask of the interpreter.

use std::rc::Rc;

use tilescope_model::{Code, Platform};
use tilescope_syntax::DataType;

use super::typing::{TypeTable, Typing};
use crate::data::shape::Extents;
use crate::data::{Array, Dense, Elements, Fill, shape};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, Number, ValueId};
use crate::types::{ArrayType, Dimension, Level, Type};

pub(super) type Evaluated = Result<Value, Fault>;

#[derive(Clone, Default)]
pub enum Value {
    Number(Number),
    Array(Rc<Array>),
    /// A `pl.Array`, or the results of an operation that has several.
    List(Rc<Vec<Value>>),
    /// A dry run does not know it.
    #[default]
    Unknown,
    /// No statement that ran has set it.
    Unset,
}

impl From<Array> for Value {
    fn from(array: Array) -> Value {
        Value::Array(array.into())
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Value {
        Value::Number(Number::Integer(value))
    }
}

impl Value {
    /// The result of an operation that has none to speak of.
    pub const NOTHING: Value = Value::Number(Number::Integer(0));

    pub fn first_of(elements: &Elements) -> Value {
        match elements {
            Elements::Floats(values) if !values.is_empty() => Value::Number(Number::Float(values[0].into())),
            Elements::Integers(values) if !values.is_empty() => values[0].into(),
            _ => Value::Unknown,
        }
    }

    pub fn as_array(&self) -> Option<&Rc<Array>> {
        if let Value::Array(array) = self { Some(array) } else { None }
    }

    /// A scalar as a value with no axes.
    pub fn to_dense(&self, data_type: DataType) -> Dense {
        let elements = match self {
            Value::Number(number) => match number.converted(data_type) {
                Number::Integer(value) => Elements::Integers(vec![value]),
                Number::Float(value) => Elements::Floats(vec![value as f32]),
            },
            _ => Elements::Unknown,
        };
        Dense::new(data_type, &[], elements)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreQuery {
    BlockIndex,
    BlockCount,
    Lane,
    /// How many vector lanes run this code.
    LaneCount,
    ClusterCount,
    VectorCoreCount,
    /// How many chips the host has.
    WorldSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CoreKind {
    Cube,
    Vector,
    Both,
}

/// Those who meet in [`Machine::exchange`].
#[derive(Clone, Copy)]
pub enum Party<'a> {
    /// The vector lanes of this block.
    Lanes,
    /// The cores of this kind, in every block of the task.
    Cores(CoreKind),
    /// The ranks that share this window.
    Ranks(&'a Array),
}

/// The room in one direction of a pipe between a cube and its lanes.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    pub slots: usize,
    pub slot_bytes: Option<usize>,
}

/// The interpreter, as one operation sees it. What must wait faults with `Cause::Deadlock`.
pub trait Machine {
    fn value(&self, value: ValueId) -> &Value;
    /// A scalar operand, or [`Value::Unknown`].
    fn evaluate(&self, operand: &Expr) -> Result<Value, Fault>;
    fn platform(&self) -> Platform;
    fn is_on_core(&self) -> bool;
    /// Whether elements of this type go uncomputed, as floats do in a dry run.
    fn skips(&self, data_type: DataType) -> bool;
    fn query(&self, what: CoreQuery) -> Value;

    /// Counts work against the limits, before it is done.
    fn spend(&mut self, steps: u64, elements: usize) -> Result<(), Fault>;
    fn warn(&mut self, hazard: Diagnostic);
    fn read(&mut self, array: &Array) -> Result<Dense, Fault>;
    fn write(&mut self, array: &Array, values: Dense, is_atomic: bool) -> Result<(), Fault>;
    /// Whether nothing needs this array's elements as numbers, so that its bytes can be carried as they are.
    fn carries_bytes(&self, array: &Array) -> bool;
    fn read_bytes(&mut self, array: &Array) -> Result<Vec<u8>, Fault>;
    fn write_bytes(&mut self, array: &Array, bytes: Vec<u8>) -> Result<(), Fault>;
    /// Room on the core, where the plan puts the result at this position. With `None` it has bytes of its own.
    fn allocate(&mut self, result: Option<usize>, of: &ArrayType, shape: &[usize]) -> Result<Array, Fault>;
    fn create_tensor(&mut self, data_type: DataType, shape: &[usize], fill: Fill) -> Result<Array, Fault>;
    /// A core's slice of a tensor keeps the content that it is taken with.
    fn take_slice(&mut self, slice: Array) -> Array;

    fn set_up_pipe(&mut self, pipe: i64, ring: Ring);
    /// Waits until the ring has room for a tile like this one.
    fn require_slot(&self, is_to_cube: bool, pipe: i64, tile: &Array) -> Result<(), Fault>;
    /// Frees the slot of a tile that was popped: without a pipe, that of the oldest.
    fn free_slot(&mut self, is_to_cube: bool, pipe: Option<i64>);
    fn push(&mut self, is_to_cube: bool, pipe: i64, tile: Array) -> Result<(), Fault>;
    /// The next tile from each sender: from the cube, or from each lane.
    fn pop(&mut self, is_to_cube: bool, pipe: i64) -> Result<Vec<Array>, Fault>;
    /// Gives each member's values once all have come, in the members' order.
    fn exchange(&mut self, party: Party, own: Vec<Dense>) -> Result<Vec<Vec<Dense>>, Fault>;
    fn set_event(&mut self, event: i64, receivers: EventReceivers) -> Result<(), Fault>;
    fn wait_event(&mut self, event: i64) -> Result<(), Fault>;

    /// Bytes of which each rank gets a copy.
    fn create_window(&mut self, bytes: usize) -> Result<Array, Fault>;
    /// This rank, and how many share the window. `None` in a dry run of one rank alone.
    fn rank(&self, window: &Array) -> Option<(i64, i64)>;
    /// The same part of another rank's copy.
    fn peer(&mut self, window: &Array, rank: i64) -> Result<Array, Fault>;
    /// The task that runs now does not end before this instruction has run again without waiting.
    fn defer(&mut self) -> bool;
}

/// Who gets a cross-core event. Each waits until all who send to it have set it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventReceivers {
    /// All the task's cores of the sender's kind.
    SameKind,
    /// The two lanes of the sender's block.
    Lanes,
    /// The other half of the sender's block.
    OtherHalf,
}

/// The type of a value at hand, in which every extent is a constant.
pub fn array_type(array: &Array) -> ArrayType {
    let extents = array.shape.iter().zip(&array.valid);
    let dimensions = extents.map(|(&extent, &valid)| Dimension::new(Expr::of_count(extent), Expr::of_count(valid)));
    ArrayType::new(if array.is_tile { Level::Tile } else { Level::Tensor }, array.data_type, dimensions.collect())
}

pub(super) fn known_shapes(of: &ArrayType) -> Result<(Extents, Extents), Fault> {
    of.known_shape().zip(of.known_valid_shape()).ok_or_else(Fault::unknown)
}

/// The same bytes in another shape. `None` if that takes a copy.
pub fn reshaped_view(array: &Array, shape: &[usize]) -> Option<Array> {
    let reshape = |part: &[usize]| {
        if *part == *array.shape {
            return Some(shape.into());
        }
        let extents = Vec::from_iter(shape.iter().map(|extent| Expr::of_count(*extent)));
        let own = Array { valid: part.into(), ..array.clone() };
        array_type(&own).reshaped(&extents).known_valid_shape()
    };
    let view = array.reshaped(shape, &reshape(&array.backed)?)?;
    Some(Array { valid: reshape(&array.valid)?, ..view })
}

/// One operation, while it runs.
pub struct Evaluation<'a> {
    pub machine: &'a mut dyn Machine,
    table: &'a dyn TypeTable,
    /// What was inferred for the operands at hand.
    inferred: Vec<Type>,
    /// For each result of the instruction, the type that its annotation states.
    stated: Vec<Option<&'a ArrayType>>,
    valid_limit: Option<Vec<usize>>,
    /// Whether an operand's content is not known, so that the result's is not either.
    is_unknown: bool,
}

impl<'a> Evaluation<'a> {
    /// Starts by inferring the results' types from the operands at hand.
    pub fn new(
        machine: &'a mut dyn Machine,
        table: &'a dyn TypeTable,
        stated: Vec<Option<&'a ArrayType>>,
        valid_limit: Option<Vec<usize>>,
        infer: impl FnOnce(&Typing) -> Result<Vec<Type>, Diagnostic>,
    ) -> Result<Evaluation<'a>, Fault> {
        let mut run = Evaluation { machine, table, inferred: Vec::new(), stated, valid_limit, is_unknown: false };
        let (inferred, hazards) = run.with_typing(|typing| (infer(typing), typing.take_hazards()));
        run.inferred = inferred?;
        hazards.into_iter().for_each(|hazard| run.machine.warn(hazard));
        Ok(run)
    }

    pub(super) fn with_typing<T>(&self, ask: impl FnOnce(&Typing) -> T) -> T {
        let arrays = |value: ValueId| {
            let mut array = array_type(self.machine.value(value).as_array()?);
            array.layout = self.operand_type(value).map_or(array.layout, |stated| stated.layout);
            Some(array)
        };
        let scalars = |operand: &Expr| match self.machine.evaluate(operand) {
            Ok(Value::Number(number)) => number.into(),
            _ => Expr::Unknown,
        };
        ask(&Typing::new(self.table, self.machine.platform(), &arrays, &scalars))
    }

    /// As the function's table has it, which alone knows a layout.
    pub(super) fn operand_type(&self, value: ValueId) -> Option<&'a ArrayType> {
        self.table.type_of(value).as_array()
    }

    pub(super) fn has_result(&self) -> bool {
        !self.stated.is_empty()
    }

    pub(super) fn inferred(&self, position: usize) -> &Type {
        &self.inferred[position]
    }

    /// The shape and the valid shape of the first result.
    pub(super) fn result_shapes(&self) -> Result<(Extents, Extents), Fault> {
        known_shapes(self.inferred[0].as_array().ok_or_else(Fault::unknown)?)
    }

    pub(super) fn array(&self, value: ValueId) -> Result<Rc<Array>, Fault> {
        self.machine.value(value).as_array().cloned().ok_or_else(Fault::unknown)
    }

    pub(super) fn integer(&self, operand: &Expr) -> Result<i64, Fault> {
        match self.machine.evaluate(operand)? {
            Value::Number(Number::Integer(value)) => Ok(value),
            Value::Unknown => Err(Fault::unknown()),
            _ => Err(Fault::invalid("an integer is needed here")),
        }
    }

    pub(super) fn integers(&self, operands: &[Expr]) -> Result<Vec<i64>, Fault> {
        operands.iter().map(|operand| self.integer(operand)).collect()
    }

    /// What is negative counts as nothing.
    pub(super) fn extents(&self, operands: &[Expr]) -> Result<Extents, Fault> {
        operands.iter().map(|operand| Ok(self.integer(operand)?.max(0) as usize)).collect()
    }

    /// PyPTO raises a core's negative offset into global memory to 0, so the window moves and keeps its size.
    pub(super) fn offset_into(&mut self, array: &Array, offset: &[Expr]) -> Result<Vec<i64>, Fault> {
        let mut offset = self.integers(offset)?;
        if !array.storage.is_global || !self.machine.is_on_core() {
            return Ok(offset);
        }
        for (axis, start) in offset.iter_mut().enumerate().filter(|(_, start)| **start < 0) {
            let name = &array.storage.name;
            let message =
                format!("It starts at {start} on axis {axis} of `{name}`, and the device starts at 0 instead.");
            let remedy = "Keep the offset from being negative. On the device, `%` has the sign of its left side.";
            self.machine.warn(Diagnostic::new(Code::IndexPastEnd, message).remedy(remedy));
            *start = 0;
        }
        Ok(offset)
    }

    pub(super) fn read_array(&mut self, array: &Array) -> Result<Dense, Fault> {
        let values = self.machine.read(array)?;
        self.is_unknown |= values.is_unknown();
        Ok(values)
    }

    pub(super) fn read(&mut self, value: ValueId) -> Result<Dense, Fault> {
        self.read_array(&*self.array(value)?)
    }

    /// A tensor or a tile, or else a scalar in the type of the elements beside it.
    pub(super) fn read_operand(&mut self, operand: &Expr, beside: DataType) -> Result<Dense, Fault> {
        match self.machine.evaluate(operand)? {
            Value::Array(array) => self.read_array(&array),
            scalar => {
                let values = scalar.to_dense(beside);
                self.is_unknown |= values.is_unknown();
                Ok(values)
            }
        }
    }

    /// Works out elements, unless they could not be known or are not wanted.
    pub(super) fn compute(
        &mut self,
        data_type: DataType,
        shape: &[usize],
        elements: impl FnOnce(&[usize]) -> Result<Elements, Fault>,
    ) -> Result<Dense, Fault> {
        if self.is_unknown || self.machine.skips(data_type) {
            return Ok(Dense::new(data_type, shape, Elements::Unknown));
        }
        self.machine.spend(0, shape::count(shape))?;
        Ok(Dense::new(data_type, shape, elements(shape)?))
    }

    /// Gives the only result. `elements` gets its shape.
    pub(super) fn produce(
        &mut self,
        elements: impl FnOnce(&[usize]) -> Result<Elements, Fault>,
    ) -> Result<Value, Fault> {
        self.produce_at(0, elements).map(Value::from)
    }

    pub(super) fn produce_at(
        &mut self,
        position: usize,
        elements: impl FnOnce(&[usize]) -> Result<Elements, Fault>,
    ) -> Result<Array, Fault> {
        let inferred = self.inferred[position].as_array().ok_or_else(Fault::unknown)?;
        let shape = inferred.known_shape().ok_or_else(Fault::unknown)?;
        let values = self.compute(inferred.data_type, &shape, elements)?;
        let room = self.room(position)?;
        self.place(room, values)
    }

    /// Gives the elements of `from` as the only result.
    pub(super) fn produce_copy(&mut self, from: &Array) -> Result<Value, Fault> {
        let shape = self.inferred[0].as_array().and_then(ArrayType::known_shape);
        let Some(shape) = shape.filter(|shape| *shape == from.shape && self.machine.carries_bytes(from)) else {
            let values = self.read_array(from)?;
            return self.produce(|_| Ok(values.elements));
        };
        let bytes = self.machine.read_bytes(from)?;
        let room = self.room(0)?;
        if room.data_type == from.data_type && room.backed == shape {
            return self.machine.write_bytes(&room, bytes).map(|()| room.into());
        }
        let values = Dense::new(from.data_type, &shape, Elements::decode(&bytes, from.data_type));
        self.place(room, values).map(Value::from)
    }

    fn place(&mut self, room: Array, values: Dense) -> Result<Array, Fault> {
        let is_padded = room.shape.len() == values.shape.len();
        let values = if is_padded { values.resized(&room.shape) } else { values.reshaped(&room.shape) };
        self.machine.write(&room, Dense { valid: room.valid.clone(), ..values }, false)?;
        Ok(room)
    }

    /// Where a result goes, with whatever was there before.
    pub(super) fn room(&mut self, position: usize) -> Result<Array, Fault> {
        let inferred = self.inferred[position].as_array().ok_or_else(Fault::unknown)?;
        let stated = self.stated.get(position).copied().flatten();
        let conformed = stated.map(|stated| inferred.conformed_to(stated));
        let of = conformed.as_ref().unwrap_or(inferred);
        let (shape, valid) = known_shapes(of)?;
        let room = self.machine.allocate(stated.map(|_| position), of, &shape)?;
        Ok(self.limited(room.with_valid(&valid), position))
    }

    /// Gives a value that lies in bytes which are there already, as its annotation has it.
    pub(super) fn give(&self, mut array: Array) -> Result<Value, Fault> {
        let stated = self.stated.first().copied().flatten().filter(|stated| stated.rank() != array.shape.len());
        if let Some(shape) = stated.and_then(ArrayType::known_shape)
            && shape::count(&shape) == shape::count(&array.shape)
            && let Some(flattened) = reshaped_view(&array, &shape)
        {
            array = flattened;
        }
        Ok(self.limited(array, 0).into())
    }

    fn limited(&self, array: Array, position: usize) -> Array {
        match &self.valid_limit {
            Some(limit) if position == 0 && limit.len() == array.valid.len() => {
                let valid = shape::lesser(limit, &array.valid);
                array.with_valid(&valid)
            }
            _ => array,
        }
    }

    /// Puts values into bytes of their own, wherever the plan has the result.
    pub(super) fn copy(&mut self, values: Dense, level: Level) -> Result<Array, Fault> {
        let of = ArrayType::new(level, values.data_type, Vec::new());
        let copy = self.machine.allocate(None, &of, &values.shape)?.with_valid(&values.valid);
        self.machine.write(&copy, values, false)?;
        Ok(copy)
    }
}
