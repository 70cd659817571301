//! Which values are equal, and so where an item is in a list or a dictionary.

use std::rc::Rc;
use std::sync::Arc;

use tilescope_ir::data::shape;
use tilescope_syntax::{BinaryOperator, Expression, literals};

use super::value::{MAX_SIZE, Sequence, Value};

impl Value {
    /// `None` if it cannot be told.
    pub fn equals(&self, other: &Value) -> Option<bool> {
        match (self, other) {
            (Value::Instance(_, own), Value::Instance(_, other)) if Rc::ptr_eq(own, other) => Some(true),
            (Value::Unknown(_) | Value::Builtin(_), _) | (_, Value::Unknown(_) | Value::Builtin(_)) => None,
            (Value::Literal(Expression::None), other) | (other, Value::Literal(Expression::None)) => {
                Some(other.as_literal() == Some(&Expression::None))
            }
            (Value::Literal(own), Value::Literal(other)) => match literals::binary(BinaryOperator::Equal, own, other) {
                Some(is_equal) => Some(is_equal == Expression::Boolean(true)),
                None => Some(own == other),
            },
            _ => {
                // This also bounds the depth of what follows.
                let is_written_alike = self.to_expression()? == other.to_expression()?;
                match (self, other) {
                    (Value::List(..), Value::List(..)) | (Value::Dictionary(_), Value::Dictionary(_)) => {
                        self.has_contents_of(other)
                    }
                    _ => Some(is_written_alike),
                }
            }
        }
    }

    /// As `is` has it. `None` if it cannot be told.
    pub fn is_identical(&self, other: &Value) -> Option<bool> {
        match (self, other) {
            (Value::List(own, Sequence::List | Sequence::Set), Value::List(other, _)) => Some(Rc::ptr_eq(own, other)),
            (Value::Dictionary(own), Value::Dictionary(other)) => Some(Rc::ptr_eq(own, other)),
            (Value::Literal(own), Value::Literal(other)) => Some(own == other),
            _ => self.equals(other),
        }
    }

    fn has_contents_of(&self, other: &Value) -> Option<bool> {
        let (own_members, other_members) = (self.members()?, other.members()?);
        if own_members.len() != other_members.len() {
            return Some(false);
        }
        for (member, beside) in own_members.iter().zip(&other_members) {
            let is_matched = match self {
                Value::Dictionary(_) => match get_item(self, member)?.zip(get_item(other, member)?) {
                    Some((own, other)) => own.equals(&other)?,
                    None => false,
                },
                Value::List(_, Sequence::Set) => position(&other_members, member)?.is_some(),
                _ => member.equals(beside)?,
            };
            if !is_matched {
                return Some(false);
            }
        }
        // A list differs from a tuple, but not each sequence's kind is known exactly.
        (self.kind_of_parts() == other.kind_of_parts()).then_some(true)
    }

    /// Whether the two are certainly the same thing.
    pub fn is_same_as(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Module(_, own), Value::Module(_, other)) => own == other,
            (Value::Function(own, around, _), Value::Function(other, beside, _)) => {
                Arc::ptr_eq(own, other) && Rc::ptr_eq(around, beside)
            }
            (Value::Class(own), Value::Class(other)) => Rc::ptr_eq(own, other),
            (Value::Kernel(own), Value::Kernel(other)) => own == other,
            (Value::Builtin(own), Value::Builtin(other)) => own == other,
            _ => self.equals(other) == Some(true),
        }
    }
}

/// The outer `None` says that it cannot be told.
pub(super) fn position<'a>(items: impl IntoIterator<Item = &'a Value>, wanted: &Value) -> Option<Option<usize>> {
    for (position, item) in items.into_iter().enumerate() {
        if item.equals(wanted)? {
            return Some(Some(position));
        }
    }
    Some(None)
}

fn list_position(length: usize, index: &Value) -> Option<usize> {
    shape::axis(index.as_integer()?, length)
}

/// The outer `None` says that it cannot be told.
pub(super) fn get_item(container: &Value, key: &Value) -> Option<Option<Value>> {
    if let Value::Dictionary(pairs) = container {
        let pairs = pairs.borrow();
        let pairs = pairs.as_ref()?;
        return Some(position(pairs.iter().map(|(key, _)| key), key)?.map(|position| pairs[position].1.clone()));
    }
    key.as_integer()?;
    let mut items = container.items()?;
    Some(list_position(items.len(), key).map(|position| items.swap_remove(position)))
}

/// Of two pairs with one key, the later gives the value.
pub(super) fn dictionary_of(pairs: impl IntoIterator<Item = (Value, Value)>) -> Option<Value> {
    let dictionary = Value::dictionary(Vec::new());
    pairs.into_iter().try_for_each(|(key, value)| set_item(&dictionary, key, value))?;
    Some(dictionary)
}

pub(super) fn set_item(container: &Value, key: Value, value: Value) -> Option<()> {
    match container {
        Value::Dictionary(pairs) => {
            key.equals(&key)?;
            let known = position(pairs.borrow().as_ref()?.iter().map(|(key, _)| key), &key)?;
            let mut pairs = pairs.borrow_mut();
            let pairs = pairs.as_mut().filter(|pairs| pairs.len() < MAX_SIZE / 16)?;
            match known {
                Some(position) => pairs[position].1 = value,
                None => pairs.push((key, value)),
            }
        }
        Value::List(items, _) => {
            let mut items = items.borrow_mut();
            let items = items.as_mut()?;
            let position = list_position(items.len(), &key)?;
            items[position] = value;
        }
        _ => return None,
    }
    Some(())
}
