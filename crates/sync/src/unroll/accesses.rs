//! From an instruction's operands to its pipe and its accesses.

use std::rc::Rc;

use smallvec::SmallVec;

use super::value::{Queue, Tile, Value};
use super::{Path, Result, Unroller};
use crate::graph::{Access, Pipe, Step};
use crate::instructions::{Instruction, Unit, copy_pipe};
use crate::region::Memory;
use crate::syntax::Expression;
use tilescope_model::Platform;

/// None for a tensor in global memory.
fn buffer(operand: &Value) -> Option<&'static str> {
    match operand {
        Value::Tile(tile) => Some(tile.buffer),
        _ => None,
    }
}

impl<'a> Unroller<'a> {
    /// The instructions that reach other cores, as this core's pipes see them.
    pub(super) fn exchange(&mut self, name: &str, arguments: &'a [Expression], path: &mut Path<'a>) -> Result<()> {
        let operands = self.evaluate_all(arguments, path)?;
        match (name, &operands[..]) {
            // There the other core writes straight into this core's buffer, and other pipes wait for it.
            ("TPUSH" | "TPOP", _) if self.platform == Platform::A5 => return self.unsupported("a `TPipe` on a5"),
            ("TPUSH", [Value::Queue(_), tile @ Value::Tile(_), ..]) => match copy_pipe(None, buffer(tile)) {
                Some(pipe) => self.touch("TPUSH", pipe, "r", &operands[1..2], path)?,
                None => return self.unsupported("a push from this buffer"),
            },
            ("TPOP", [Value::Queue(queue), Value::Tile(tile), ..]) => {
                let base = if tile.buffer == "Vec" { queue.vec_base } else { queue.mat_base };
                let address = base.map(|base| base.saturating_add(queue.next_slot.saturating_mul(queue.slot_bytes)));
                let placed = Value::Tile(Rc::new(Tile { address, ..**tile }));
                let advanced = Queue { next_slot: (queue.next_slot + 1) % queue.local_slots, ..*queue };
                self.note_rotation(queue.local_slots);
                self.touch("TPOP", Pipe::Mte2, "f", std::slice::from_ref(&placed), path)?;
                for (argument, value) in arguments.iter().zip([Value::Queue(advanced), placed]) {
                    let target = self.without_effects("an operand", |this| this.reference(argument, path))?;
                    self.replace(&target, value, path)?;
                }
            }
            ("TFREE", [Value::Queue(_)]) | ("TWAIT", _) => {}
            ("TNOTIFY", _) => self.perform(path, Step::BarrierAll),
            ("TPUT" | "TGET", [to @ Value::Tensor(_), from @ Value::Tensor(_), stages @ ..])
                if stages.first().and_then(buffer).is_some() =>
            {
                let name = if name == "TPUT" { "TPUT" } else { "TGET" };
                for stage in stages.iter().filter(|stage| buffer(stage).is_some()) {
                    self.touch(name, Pipe::Mte2, "wr", &[stage.clone(), from.clone()], path)?;
                    self.perform(path, Step::BarrierAll);
                    self.touch(name, Pipe::Mte3, "wr", &[to.clone(), stage.clone()], path)?;
                    self.drain(Pipe::Mte3, Pipe::Mte2, 0, path);
                }
            }
            _ => return self.unsupported(&format!("this form of `{name}`")),
        }
        Ok(())
    }

    pub(super) fn issue(
        &mut self,
        instruction: Instruction,
        mut operands: Vec<Value<'a>>,
        path: &mut Path<'a>,
    ) -> Result<()> {
        let name = instruction.name;
        operands.retain(|operand| matches!(operand, Value::Tile(_) | Value::Tensor(_)));
        let Some(form) = instruction.forms.iter().find(|form| form.len() == operands.len()) else {
            return self.unchecked(format!("the operands of `{name}` are not tiles and tensors of known types"));
        };
        let pipe = match instruction.unit {
            Unit::Fixed(pipe) => Some(pipe).filter(|_| operands.iter().all(|operand| buffer(operand).is_some())),
            Unit::Copy => copy_pipe(buffer(&operands[0]), buffer(&operands[1])),
            Unit::Fill if buffer(&operands[0]) == Some("Mat") => Some(Pipe::Mte2),
            Unit::Fill => Some(Pipe::V),
        };
        match pipe {
            Some(pipe) => self.touch(name, pipe, form, &operands, path),
            None => self.unchecked(format!("the pipe of `{name}` is not known for these operands")),
        }
    }

    /// Adds an instruction. The form has a letter for each operand, as in the table of instructions.
    pub(super) fn touch(
        &mut self,
        instruction: &'static str,
        pipe: Pipe,
        form: &str,
        operands: &[Value],
        path: &mut Path<'a>,
    ) -> Result<()> {
        let mut accesses: SmallVec<[Access; 4]> = SmallVec::new();
        for (role, operand) in form.chars().zip(operands) {
            let (memory, region) = match operand {
                Value::Tile(tile) => (Memory::Local(tile.buffer), tile.region(role == 'f')),
                Value::Tensor(tensor) => (tensor.memory(), tensor.region()),
                _ => continue,
            };
            let Some(region) = region else {
                self.perform(path, Step::Unplaced(instruction));
                return Ok(());
            };
            let is_empty = matches!(operand, Value::Tile(tile) if tile.valid.contains(&Some(0)));
            let (reads, writes) = (matches!(role, 'r' | 'u'), role != 'r');
            match accesses.iter_mut().find(|access| access.memory == memory && access.region == region) {
                Some(same) => (same.reads, same.writes) = (same.reads || reads, same.writes || writes),
                None => accesses.push(Access {
                    line: self.line,
                    instruction,
                    pipe,
                    memory,
                    region,
                    reads,
                    writes,
                    is_empty,
                }),
            }
        }
        let mut ids = SmallVec::new();
        for access in accesses {
            ids.push(*self.access_ids.entry(access).or_insert_with_key(|access| {
                self.graph.accesses.push(access.clone());
                self.graph.accesses.len() - 1
            }));
        }
        self.perform(path, Step::Instruction(ids));
        Ok(())
    }
}
