//! Where a result goes: at its MemRef's address on a core, and into a new tensor on the control plane.

use tilescope_ir::{Call, DataType, Expression, Shaped, Target, Type};
use tilescope_model::Space;
use tilescope_model::wording::grouped;

use super::numbers::stored;
use super::term::{Term, listed, product};
use super::values::{MOST_AXES, View};
use super::{Emitter, Role};
use crate::refusal::{Refusal, Result, refuse};

pub(super) fn stated(target: &Target) -> Result<&Shaped> {
    let stated = target.annotation.as_ref().and_then(Type::as_shaped);
    let stated = stated.ok_or_else(|| Refusal::new(format!("`{}` has no type", target.name)))?;
    tilescope_semantics::require_supported(stated.data_type)?;
    Ok(stated)
}

pub(super) fn constant_shape(stated: &Shaped) -> Option<Vec<Term>> {
    stated.bytes()?;
    Some(stated.extents()?.into_iter().map(|it| Term::from(it as i64)).collect())
}

impl Emitter<'_> {
    pub(super) fn tile_at(&mut self, target: &Target, space: Space, address: u64) -> Result<View> {
        let stated = stated(target)?;
        let shape = constant_shape(stated).filter(|it| it.len() <= MOST_AXES);
        let (Some(shape), Some(bytes)) = (shape, stated.bytes()) else {
            return refuse(format!("`{}` needs a constant shape of up to 8 axes", target.name));
        };
        let room = self.platform.capacity(space).unwrap_or(0);
        if address.saturating_add(bytes) > room || !address.is_multiple_of(stated.data_type.bytes() as u64) {
            let (name, space) = (&target.name, space.as_str());
            return refuse(format!(
                "`{name}` cannot lie at {} in {space}, which has {} bytes",
                grouped(address),
                grouped(room)
            ));
        }
        let (name, element) = (self.text.name(&target.name), stored(stated.data_type));
        self.spaces.insert(space);
        self.text.line(format!(
            "{element} *const {name} = ({element} *)({} + {address}); /* [{}] */",
            space.as_str(),
            listed(&shape)
        ));
        Ok(View::packed(&target.name, stated.data_type, Term(name), shape))
    }

    pub(super) fn new_tensor(&mut self, of: &str, data_type: DataType, shape: Vec<Term>) -> Result<View> {
        if self.role != Role::Entry || shape.len() > MOST_AXES {
            return refuse(format!("`{of}` has no place in the memory plan, or has more than 8 axes"));
        }
        let (buffer, name, element) = (self.text.name("buffer"), self.text.name(of), stored(data_type));
        let extents = listed([Term(format!("sizeof({element})"))].iter().chain(&shape));
        self.text.work(format!(
            "ts_buffer *const {buffer} = ts_create(HERE, TS_{}, {}, (int64_t[]){{{extents}}});",
            data_type.as_str(),
            shape.len() + 1
        ));
        self.text.line(format!("{element} *const {name} = ts_data({buffer});"));
        Ok(View { buffer: Term(buffer), is_partial: true, ..View::packed(of, data_type, Term(name), shape) })
    }

    /// Room for a result of this shape. The annotation may give it padding, or another number of axes.
    pub(super) fn room(&mut self, target: &Target, shape: &[Term]) -> Result<View> {
        let stated = stated(target)?;
        let whole = match stated.memref.as_ref().and_then(|it| it.offset.count()).zip(stated.space) {
            Some((address, space)) if self.role == Role::Kernel => self.tile_at(target, space, address)?,
            _ => self.new_tensor(&target.name, stated.data_type, constant_shape(stated).unwrap_or(shape.into()))?,
        };
        let is_within = |(own, whole): (&Term, &Term)| {
            own == whole || own.known().zip(whole.known()).is_some_and(|it| it.0 <= it.1)
        };
        let (valid, shape) = (shape.to_vec(), shape.to_vec());
        match whole.rank() == shape.len() {
            true if shape.iter().zip(&whole.shape).all(is_within) => Ok(View { shape, valid, ..whole }),
            false if product(&shape) == product(&whole.shape) => {
                Ok(View { strides: super::term::packed_strides(&shape), shape, valid, ..whole })
            }
            _ => refuse(format!(
                "`{}` is declared as [{}], and its value is [{}]",
                target.name,
                listed(&whole.shape),
                listed(&shape)
            )),
        }
    }

    /// What was written to [`Emitter::room`], as its target has it.
    pub(super) fn settled(&mut self, target: &Target, room: View, valid: Vec<Term>) -> Result<View> {
        let shape = constant_shape(stated(target)?).filter(|it| it.len() == room.rank()).unwrap_or(room.shape.clone());
        self.adopted(target, View { shape, valid, ..room })
    }

    /// An annotation may give a view another number of axes, and a smaller valid part.
    pub(super) fn adopted(&mut self, target: &Target, mut view: View) -> Result<View> {
        let stated = stated(target)?;
        if let Some(shape) =
            constant_shape(stated).filter(|it| it.len() != view.rank() && product(it) == product(&view.shape))
        {
            view = self.reshaped(view, shape)?;
        }
        self.narrowed(view, stated)
    }

    pub(super) fn narrowed(&mut self, mut view: View, stated: &Shaped) -> Result<View> {
        let narrower = stated.viewed("valid_shape").and_then(Expression::as_items).filter(|it| it.len() == view.rank());
        for (valid, extent) in view.valid.iter_mut().zip(narrower.unwrap_or_default()) {
            *valid = valid.least(&self.integer(extent)?.greatest(&0.into()));
        }
        view.valid = view.valid.into_iter().map(|it| self.named("valid", it)).collect();
        Ok(view)
    }

    /// Loops over these extents. An axis of one gets no loop.
    pub(super) fn each(&mut self, extents: &[Term], body: impl FnOnce(&[Term]) -> Result<String>) -> Result<()> {
        if extents.len() > MOST_AXES + 1 {
            return refuse("a value can have up to 8 axes");
        }
        let (mut loops, mut counters) = (String::new(), "ijklmnopq".chars());
        let index = |extent: &Term| match counters.next().filter(|_| !extent.is(1)) {
            Some(counter) => {
                loops += &format!("EACH({counter}, {extent}) ");
                Term(counter.into())
            }
            None => 0.into(),
        };
        let indices = Vec::from_iter(extents.iter().map(index));
        self.text.work(loops + &body(&indices)?);
        Ok(())
    }

    pub(super) fn create(&mut self, target: &Target, call: &Call) -> Result<View> {
        let shape = self.extents(call, "shape")?;
        let room = self.room(target, &shape)?;
        if let Some(initial) = call.operand("init_value").filter(|_| self.role == Role::Entry) {
            let initial = self.number(Some(initial), room.data_type)?;
            self.each(&shape, |at| Ok(room.write(at, &initial)))?;
        }
        self.settled(target, room, shape)
    }
}
