//! Where a result goes: at its MemRef's address on a core, and into a new tensor on the control plane.

use tilescope_ir::ScalarOp;
use tilescope_ir::data::{HALF_A_BYTE, require_defined_bits};
use tilescope_ir::{ArrayType, Expr, Instruction, Type};
use tilescope_model::Space;
use tilescope_model::wording::grouped;

use super::elements::stored;
use super::emitter::{Emitter, Role};
use super::scalars::{lesser, packed_strides};
use super::values::{MAX_AXES, View};
use crate::refusal::{Refusal, Result, refuse};

/// An operation's instruction, and the types that its definition gives for the operands at hand.
pub(super) struct Outcome<'a> {
    pub instruction: &'a Instruction,
    pub inferred: Vec<Type>,
}

impl Outcome<'_> {
    pub fn array(&self, position: usize) -> Result<&ArrayType> {
        self.inferred[position].as_array().ok_or_else(|| Refusal::new("the type of its result is not known"))
    }
}

/// The bytes for a result.
pub(super) struct Room {
    /// In the shape that the operation gives.
    pub view: View,
    /// As its annotation has it, which may add padding or have another number of axes.
    pub result: View,
}

impl Emitter<'_> {
    pub(super) fn tile_at(&mut self, name: &str, of: &ArrayType, space: Space, address: u64) -> Result<View> {
        let Some(bytes) = of.bytes().filter(|_| of.rank() <= MAX_AXES) else {
            return refuse(format!("`{name}` needs a constant shape of up to {MAX_AXES} axes"));
        };
        let capacity = self.platform.capacity(space).unwrap_or(0);
        if address.saturating_add(bytes) > capacity || !address.is_multiple_of(of.data_type.bytes() as u64) {
            return refuse(format!(
                "`{name}` cannot lie at {} in {}, which has {} bytes",
                grouped(address),
                space.as_str(),
                grouped(capacity)
            ));
        }
        self.require_whole_bytes(of)?;
        self.spaces.insert(space);
        let element = stored(of.data_type);
        let pointer = self.text.variable(&format!("{element} *"), name);
        let shape = self.variables.listed(&of.shape());
        self.text.line(format!(
            "{element} *const {pointer} = ({element} *)({} + {address}); /* [{shape}] */",
            space.as_str()
        ));
        Ok(View::packed(name, of, self.variables.add(pointer, false)))
    }

    pub(super) fn require_whole_bytes(&mut self, of: &ArrayType) -> Result<()> {
        require_defined_bits(of.data_type).or_else(|fault| refuse(fault.message))?;
        if let Some(columns) = of.shape().pop().filter(|_| of.data_type.bits() < 8) {
            self.require(&Expr::binary(ScalarOp::Equal, columns.remainder(2), Expr::ZERO), HALF_A_BYTE)?;
        }
        Ok(())
    }

    pub(super) fn new_tensor(&mut self, name: &str, of: &ArrayType) -> Result<View> {
        if self.role != Role::Entry || of.rank() > MAX_AXES {
            return refuse(format!("`{name}` has no place in the memory plan, or has more than {MAX_AXES} axes"));
        }
        self.require_whole_bytes(of)?;
        let mut factors = vec![Expr::of_count(of.data_type.bytes())];
        factors.extend(of.shape());
        if of.data_type.bits() < 8 {
            factors = vec![Expr::product(&factors).div_ceil(2)];
        }
        let create = format!(
            "ts_create(HERE, TS_{}, {}, (int64_t[]){{{}}})",
            of.data_type.as_str(),
            factors.len(),
            self.variables.listed(&factors)
        );
        let buffer = self.declare("ts_buffer *", "buffer", &create);
        let data =
            self.declare(&format!("{} *", stored(of.data_type)), name, &format!("ts_data({})", self.code(&buffer)));
        Ok(View { buffer, ..View::packed(name, of, data) })
    }

    pub(super) fn room(&mut self, outcome: &Outcome, position: usize) -> Result<Room> {
        let function = self.function;
        let Some(&result) = outcome.instruction.results.get(position) else {
            return refuse("nothing takes its result");
        };
        let (name, inferred, stated) = (function.name_of(result), outcome.array(position)?, function.array(result));
        let mut of = stated.map_or(inferred.clone(), |stated| inferred.conformed_to(stated));
        of.level = stated.map_or(of.level, |stated| stated.level);
        let address = of.memref.as_ref().and_then(|memref| memref.offset.count());
        let whole = match address.zip(of.space) {
            Some((address, space)) if self.role == Role::Kernel => {
                if stated.and_then(ArrayType::bytes) < of.bytes() {
                    return refuse(format!(
                        "`{name}` is declared as {}, and its value is {}",
                        function.ty(result),
                        Type::from(of)
                    ));
                }
                self.tile_at(name, &of, space, address as u64)?
            }
            _ => self.new_tensor(name, &of)?,
        };
        let shape = inferred.shape();
        let strides = if shape.len() == whole.rank() { whole.strides.clone() } else { packed_strides(&shape) };
        let view = View { strides, valid: shape.clone(), backed: shape.clone(), shape, ..whole.clone() };
        Ok(Room { view, result: View { valid: of.valid_shape(), ..whole } })
    }

    /// An annotation may give a view another number of axes, and any result a smaller valid part.
    pub(super) fn adopted(&mut self, mut view: View, outcome: &Outcome) -> Result<View> {
        let Some(result) = outcome.instruction.result() else { return Ok(view) };
        if let Some(stated) = self.function.array(result).filter(|stated| stated.rank() != view.rank()) {
            let conformed = view.ty().conformed_to(stated);
            if conformed.rank() != view.rank() {
                view = self.reshaped(view, &conformed)?;
            }
        }
        if let Some(limit) = outcome.instruction.valid_limit.as_ref().filter(|limit| limit.len() == view.rank()) {
            let valid = lesser(&view.valid, &self.extents(limit)?);
            view = view.with_valid(valid);
        }
        Ok(self.with_names(view))
    }

    /// With variables for its extents, so that terms do not grow from one operation to the next.
    pub(super) fn with_names(&mut self, mut view: View) -> View {
        for axis in 0..view.rank() {
            let mut known: Vec<(Expr, Expr)> = Vec::new();
            for (name, term) in [
                ("extent", &mut view.shape[axis]),
                ("valid", &mut view.valid[axis]),
                ("backed", &mut view.backed[axis]),
            ] {
                let same = known.iter().find(|(earlier, _)| earlier == term).map(|(_, variable)| variable.clone());
                let variable = same.unwrap_or_else(|| self.named(name, term.clone()));
                known.push((std::mem::replace(term, variable.clone()), variable));
            }
        }
        view
    }
}
