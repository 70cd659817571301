use std::rc::Rc;

use tilescope_ir::DataType;

use super::Array;
use crate::compute::Dense;
use crate::fault::{Result, invalid, unknown};
use crate::numbers::{Elements, Rounding, wrapped};

#[derive(Clone)]
pub(crate) enum Value {
    /// Also a truth, and a task's id.
    Integer(i64),
    Float(f64),
    Array(Rc<Array>),
    /// A list, a tuple or a `pl.Array`.
    List(Rc<Vec<Value>>),
    Unknown,
}

impl From<Array> for Value {
    fn from(array: Array) -> Value {
        Value::Array(array.into())
    }
}

impl Value {
    pub const NOTHING: Value = Value::Integer(0);

    pub fn first_of(elements: &Elements) -> Value {
        match elements {
            Elements::Floats(values) => values.first().map(|&it| Value::Float(it.into())),
            Elements::Integers(values) => values.first().map(|&it| Value::Integer(it)),
            Elements::Absent => None,
        }
        .unwrap_or(Value::Unknown)
    }

    fn expected<T>(&self, wanted: &str) -> Result<T> {
        let found = match self {
            Value::Integer(_) => "an integer",
            Value::Float(_) => "a float",
            Value::Array(array) if array.is_tile => "a tile",
            Value::Array(_) => "a tensor",
            Value::List(_) => "a list",
            Value::Unknown => return unknown(),
        };
        invalid(format!("{wanted} is needed, and this is {found}"))
    }

    pub fn integer(&self) -> Result<i64> {
        if let Value::Integer(value) = self { Ok(*value) } else { self.expected("an integer") }
    }

    pub fn number(&self) -> Result<f64> {
        match self {
            Value::Integer(value) => Ok(*value as f64),
            Value::Float(value) => Ok(*value),
            _ => self.expected("a number"),
        }
    }

    pub fn array(&self) -> Result<Rc<Array>> {
        if let Value::Array(array) = self { Ok(array.clone()) } else { self.expected("a tensor or a tile") }
    }

    pub fn list(&self) -> Result<Rc<Vec<Value>>> {
        if let Value::List(items) = self { Ok(items.clone()) } else { self.expected("a list") }
    }

    /// A scalar as another type; anything else as it is.
    pub fn converted(self, to: DataType) -> Value {
        match (&self, to.is_float()) {
            (Value::Integer(value), true) => Value::Float(Rounding::Even.to_float(*value as f64, to).into()),
            (Value::Float(value), true) => Value::Float(Rounding::Even.to_float(*value, to).into()),
            (Value::Integer(value), false) => Value::Integer(wrapped(*value, to)),
            (Value::Float(value), false) => Value::Integer(wrapped(*value as i64, to)),
            _ => self,
        }
    }

    /// A scalar, as a value with no axes.
    pub fn dense(&self, data_type: DataType) -> Result<Dense> {
        let elements = match self.clone().converted(data_type) {
            Value::Integer(value) => Elements::Integers(vec![value]),
            Value::Float(value) => Elements::Floats(vec![value as f32]),
            Value::Unknown => Elements::Absent,
            _ => return self.expected("a scalar"),
        };
        Ok(Dense::new(data_type, &[], elements))
    }
}
