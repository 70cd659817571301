//! Where an operation's result goes: into bytes of its own, or into those that its MemRef names.

use tilescope_ir::{DataType, Expression, Shaped, Type};

use super::operations::Step;
use super::{Array, Content, Frame, Machine, Mode, Storage, UNDEFINED, Value};
use crate::compute::Dense;
use crate::fault::{Result, invalid, unknown};
use crate::numbers::Elements;
use crate::shape;

impl<'p> Machine<'p, '_> {
    /// The compiler may know of a smaller valid part than an operation's arguments say.
    pub(super) fn narrowed(&self, frame: &mut Frame<'p>, array: Array, stated: &'p Shaped) -> Array {
        let valid =
            stated.viewed("valid_shape").and_then(Expression::as_items).and_then(|it| self.extents(frame, it).ok());
        match valid.filter(|it| it.len() == array.valid.len()) {
            Some(valid) => {
                let valid = shape::lesser(&valid, &array.valid);
                array.with_valid(&valid)
            }
            None => array,
        }
    }
}

impl<'p> Step<'_, 'p, '_> {
    pub(super) fn stated(&self) -> Option<&'p Shaped> {
        self.target?.annotation.as_ref().and_then(Type::as_shaped)
    }

    fn stated_shape(&self) -> Option<Vec<usize>> {
        Some(self.stated()?.extents()?.into_iter().map(|it| it as usize).collect())
    }

    pub(super) fn name(&self) -> &'p str {
        self.target.map_or("", |it| tilescope_ir::names::in_source(&it.name))
    }

    /// A view, as its annotation has it: a flattened tile keeps the arguments that it had before.
    pub(super) fn adopt(&mut self, array: Array) -> Array {
        let other = self
            .stated_shape()
            .filter(|it| it.len() != array.shape.len() && shape::count(it) == shape::count(&array.shape));
        let array = other.and_then(|it| array.reshaped(&it)).unwrap_or(array);
        match self.stated() {
            Some(stated) => self.machine.narrowed(self.frame, array, stated),
            None => array,
        }
    }

    fn own_bytes(&self, data_type: DataType, shape: &[usize]) -> Array {
        let is_hollow = self.machine.mode == Mode::Rehearsal && data_type.is_float();
        let content = if is_hollow { Content::Hollow } else { Content::Bytes(Vec::new()) };
        Array::new(Storage::new(&self.machine.heap, self.name(), false, content), data_type, shape, self.is_tile)
    }

    /// Room for the result, with whatever it held before.
    pub(super) fn allocate(&mut self, data_type: DataType, shape: &[usize]) -> Result<Array> {
        let planned = self.stated().filter(|_| self.is_tile).and_then(|it| it.memref.as_ref().zip(it.space));
        let (memref, key) = match (self.machine.mode, planned) {
            (Mode::Buffers, Some((memref, _))) => (memref, &memref.base[..]),
            (Mode::Addresses, Some((memref, space))) => (memref, space.as_str()),
            _ => return Ok(self.own_bytes(data_type, shape)),
        };
        let Ok(offset) = usize::try_from(self.machine.evaluate(self.frame, &memref.offset)?.integer()?) else {
            return invalid("its address is negative");
        };
        self.machine.heap.require_room(offset)?;
        let fresh = || Storage::new(&self.machine.heap, key, false, Content::Bytes(Vec::new()));
        let storage = self.frame.memories.entry(key).or_insert_with(fresh).clone();
        Ok(Array { offset, ..Array::new(storage, data_type, shape, true) })
    }

    pub(super) fn write(&mut self, array: &Array, dense: Dense, is_atomic: bool) -> Result<()> {
        if dense.is_absent() && self.machine.mode != Mode::Rehearsal {
            return unknown();
        }
        self.machine.afford(&array.backed, dense.is_absent())?;
        let dense = dense.resized(&array.backed);
        self.machine.watcher.borrow_mut().write(
            self.frame.site,
            self.arguments.operation.meaning,
            array,
            &dense,
            is_atomic,
        );
        array.write(&dense.elements);
        Ok(())
    }

    /// In bytes of its own, whatever its annotation says.
    pub(super) fn copy(&mut self, dense: Dense) -> Result<Array> {
        let array = self.own_bytes(dense.data_type, &dense.shape).with_valid(&dense.valid);
        self.write(&array, dense, false).map(|()| array)
    }

    pub(super) fn produce(&mut self, mut dense: Dense) -> Result<Array> {
        match self.stated_shape() {
            Some(stated)
                if stated.len() != dense.shape.len() && shape::count(&stated) == shape::count(&dense.shape) =>
            {
                dense = dense.reshaped(&stated)
            }
            Some(stated)
                if stated.len() == dense.shape.len() && shape::lesser(&stated, &dense.shape) == dense.shape =>
            {
                self.machine.afford(&stated, dense.is_absent())?;
                dense = dense.resized(&stated);
            }
            _ => {}
        }
        let data_type =
            self.stated().map_or(Ok(dense.data_type), |it| crate::numbers::require_supported(it.data_type))?;
        let array = self.allocate(data_type, &dense.shape)?.with_valid(&dense.valid);
        let array = self.adopt(array);
        self.write(&array, dense, false).map(|()| array)
    }

    /// Room to work in is overwritten, which matters only where it shares its bytes.
    pub(super) fn spoil_scratch(&mut self) -> Result<()> {
        if let (Mode::Buffers | Mode::Addresses, Some(Value::Array(scratch))) =
            (self.machine.mode, self.optional("tmp"))
        {
            self.machine.afford(&scratch.backed, false)?;
            let junk = Elements::decode(
                &vec![UNDEFINED; shape::count(&scratch.backed) * scratch.data_type.bytes()],
                scratch.data_type,
            );
            self.machine.watcher.borrow_mut().spoil(self.frame.site, scratch);
            scratch.write(&junk);
        }
        Ok(())
    }
}
