//! The calls that the headers define: flags, barriers, instructions, and the methods of tiles.

use std::rc::Rc;

use super::value::{Tensor, Tile, Value};
use super::{Path, Result, Unroller};
use crate::graph::{Flag, Pipe, Step};
use crate::instructions::{instruction, is_core_identity, is_exchange, is_scalar_work};
use crate::kind::Kind;
use crate::syntax::{Expression, Name};

const EVENT_IDS: i64 = 8;

impl<'a> Unroller<'a> {
    /// None if no header that is known here has such a function.
    pub(super) fn call_intrinsic(
        &mut self,
        name: &'a Name,
        arguments: &'a [Expression],
        path: &mut Path<'a>,
    ) -> Result<Option<Value<'a>>> {
        let text = name.text.as_str();
        if let Some(instruction) = instruction(text) {
            let template = self.evaluate_all(&name.arguments, path)?;
            // With a phase, the cube and the store are ordered by a unit flag in hardware.
            if template.iter().any(|argument| {
                matches!(argument.name().and_then(|name| name.rsplit("::").next()), Some("Partial" | "Final"))
            }) {
                return self.unsupported("a unit flag");
            }
            let operands = self.evaluate_all(arguments, path)?;
            self.issue(instruction, operands, path)?;
            return Ok(Some(0.into()));
        }
        match (text, arguments) {
            ("set_flag", [source, waiter, id]) => {
                let flag = self.flag(source, waiter, id, path)?;
                self.perform(path, Step::Set(flag));
            }
            ("wait_flag", [source, waiter, id]) => {
                let flag = self.flag(source, waiter, id, path)?;
                self.perform(path, Step::Wait(flag));
            }
            ("pipe_barrier", [pipe]) => {
                let step = match self.evaluate(pipe, path)? {
                    Value::Name("PIPE_ALL") => Step::BarrierAll,
                    pipe => Step::Barrier(self.pipe(&pipe)?),
                };
                self.perform(path, step);
            }
            // simpler's header drains the pipe that stores: MTE3 on a vector core, and FIX on the cube.
            ("pipe_sync", []) => {
                self.drain(Pipe::Mte3, Pipe::S, 7, path);
                self.drain(Pipe::Fix, Pipe::S, 7, path);
            }
            ("TASSIGN", [object, address]) => {
                let address = self.evaluate(address, path)?;
                self.place(object, address, path)?;
            }
            ("TRESHAPE", [view, source]) => {
                let address = self.tile(source, path)?.address.map_or_else(|| self.unknown(), Value::from);
                self.place(view, address, path)?;
            }
            _ if is_exchange(text) => {
                self.graph.has_other_cores = true;
                self.exchange(text, arguments, path)?;
            }
            ("min" | "max", [left, right]) => {
                let left = self.evaluate(left, path)?;
                let right = self.evaluate(right, path)?;
                return self.operate(text, left, right).map(Some);
            }
            _ if is_core_identity(text) => return Ok(Some(Value::Name(text))),
            _ if is_scalar_work(text) => {
                self.evaluate_all(arguments, path)?;
                self.memory_version += 1;
            }
            _ => return Ok(None),
        }
        Ok(Some(self.unknown()))
    }

    pub(super) fn call_method(
        &mut self,
        object: &'a Expression,
        method: &'a str,
        arguments: &'a [Expression],
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        // The offset moves a queue's entry in global memory, and no tile.
        if method == "setEntryOffset" {
            self.evaluate_all(arguments, path)?;
            return Ok(self.unknown());
        }
        let target = self.reference(object, path)?;
        let arguments = self.evaluate_all(arguments, path)?;
        match (path.read(target.clone()), method, &arguments[..]) {
            (Value::Tensor(tensor), "data", []) => return Ok(Value::Integer(tensor.address.clone(), Kind::LONG)),
            (tile @ Value::Tile(_), "GetValue", [_]) => self.touch("GetValue", Pipe::S, "r", &[tile], path)?,
            (tile @ Value::Tile(_), "SetValue", [_, _]) => self.touch("SetValue", Pipe::S, "w", &[tile], path)?,
            (Value::Tile(tile), "SetValidShape", [rows, columns]) => {
                let resized = Tile { valid: [rows.constant(), columns.constant()], ..*tile };
                self.replace(&target, Value::Tile(Rc::new(resized)), path)?;
            }
            (Value::Tile(tile), "GetValidRow" | "GetValidCol", []) => {
                if let Some(extent) = tile.valid[usize::from(method == "GetValidCol")] {
                    return Ok(extent.into());
                }
            }
            _ => return self.unchecked(format!("what the method `{method}` does is not known")),
        }
        Ok(self.unknown())
    }

    pub(super) fn perform(&mut self, path: &mut Path<'a>, step: Step) {
        self.effects += 1;
        self.emit(path, step);
    }

    /// A set and its wait, inside an instruction or a header's function.
    pub(super) fn drain(&mut self, source: Pipe, waiter: Pipe, id: u8, path: &mut Path<'a>) {
        let flag = Flag { source, waiter, id };
        self.perform(path, Step::Set(flag));
        self.perform(path, Step::Wait(flag));
    }

    fn pipe(&self, value: &Value) -> Result<Pipe> {
        let name = value.name().and_then(|name| name.strip_prefix("PIPE_"));
        match Pipe::ALL.into_iter().find(|pipe| Some(pipe.name()) == name) {
            Some(pipe) => Ok(pipe),
            None => self.unchecked("the pipe is not known"),
        }
    }

    fn flag(
        &mut self,
        source: &'a Expression,
        waiter: &'a Expression,
        id: &'a Expression,
        path: &mut Path<'a>,
    ) -> Result<Flag> {
        let source = self.evaluate(source, path)?;
        let waiter = self.evaluate(waiter, path)?;
        match self.evaluate(id, path)?.constant() {
            Some(id @ 0..EVENT_IDS) => {
                Ok(Flag { source: self.pipe(&source)?, waiter: self.pipe(&waiter)?, id: id as u8 })
            }
            _ => self.unchecked("the event is not known to be one of `EVENT_ID0` to `EVENT_ID7`"),
        }
    }

    fn tile(&mut self, expression: &'a Expression, path: &mut Path<'a>) -> Result<Rc<Tile>> {
        match self.evaluate(expression, path)? {
            Value::Tile(tile) => Ok(tile),
            _ => self.unchecked("an operand is not a tile of a known type"),
        }
    }

    pub(super) fn replace(&mut self, target: &Value<'a>, value: Value<'a>, path: &mut Path<'a>) -> Result<()> {
        let Value::Reference(slot) = target else {
            return self.unsupported("a change to a tile that is not a variable");
        };
        self.write(*slot, value, path);
        Ok(())
    }

    fn place(&mut self, object: &'a Expression, address: Value<'a>, path: &mut Path<'a>) -> Result<()> {
        let target = self.reference(object, path)?;
        let placed = match path.read(target.clone()) {
            Value::Tile(tile) => Value::Tile(Rc::new(Tile { address: address.constant(), ..*tile })),
            Value::Tensor(tensor) => {
                Value::Tensor(Rc::new(Tensor { address: self.address(address)?, ..(*tensor).clone() }))
            }
            _ => return self.unchecked("what is placed is not a tile of a known type"),
        };
        self.replace(&target, placed, path)
    }
}
