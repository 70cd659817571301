//! A task runs once, however many snapshots have it.
//!
//! A task is its code, its arguments and the bytes of the tensors behind them. If an earlier run had the same task,
//! its pages and results are taken over. That gives every bit that running it would, so no verdict depends on this.
//! The code that submits tasks always runs, and a task whose input has changed is another task.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use tilescope_ir::Number;
use tilescope_ir::data::{Array, Content, Pages, Storage};
use tilescope_ir::ops::Value;

use super::records::{Portable, Record, Reuse, View};
use super::scheduling::Running;
use super::state::Interpreter;
use crate::Result;

/// Those that a task can reach.
#[derive(Default)]
struct Tensors(Vec<Rc<Storage>>);

impl Tensors {
    fn add(&mut self, value: &Value) {
        match value {
            Value::Array(array) if self.position(array).is_none() => self.0.push(array.storage.clone()),
            Value::List(items) => items.iter().for_each(|item| self.add(item)),
            _ => {}
        }
    }

    fn position(&self, array: &Array) -> Option<usize> {
        self.0.iter().position(|storage| storage.id == array.storage.id)
    }

    /// `None` if one of them is on a core.
    fn each<T>(&self, mut ask: impl FnMut(usize, &mut Pages) -> T) -> Option<Vec<T>> {
        let of_tensor = |(position, storage): (usize, &Rc<Storage>)| {
            storage
                .change(|content| if let Content::Pages(pages) = content { Some(ask(position, pages)) } else { None })
        };
        self.0.iter().enumerate().map(of_tensor).collect()
    }

    /// `None` if one lies in other bytes than these, or is a core's slice, which keeps the content that it had.
    fn detach(&self, values: &[Value]) -> Option<Vec<Portable>> {
        let detached = |value: &Value| {
            Some(match value {
                Value::Number(Number::Integer(number)) => Portable::Integer(*number),
                Value::Number(Number::Float(number)) => Portable::Float(number.to_bits()),
                Value::Array(array) if array.is_tile || !array.slices.is_empty() => return None,
                Value::Array(array) => {
                    let Array { data_type, offset, shape, strides, valid, backed, overrun, .. } = (**array).clone();
                    let (tensor, overrun) = (self.position(array)?, overrun.map(|text| text.to_string()));
                    Portable::View(View { tensor, data_type, offset, shape, strides, valid, backed, overrun }.into())
                }
                Value::List(items) => Portable::List(self.detach(items)?),
                Value::Unknown => Portable::Unknown,
                Value::Unset => Portable::Unset,
            })
        };
        values.iter().map(detached).collect()
    }

    fn attach(&self, values: &[Portable]) -> Vec<Value> {
        let attached = |value: &Portable| match value {
            Portable::Integer(number) => Value::from(*number),
            Portable::Float(bits) => Value::Number(Number::Float(f64::from_bits(*bits))),
            Portable::View(view) => Value::from(Array {
                offset: view.offset,
                strides: view.strides.clone(),
                valid: view.valid.clone(),
                backed: view.backed.clone(),
                overrun: view.overrun.as_deref().map(Rc::from),
                ..Array::new(self.0[view.tensor].clone(), view.data_type, &view.shape, false)
            }),
            Portable::List(items) => Value::List(self.attach(items).into()),
            Portable::Unknown => Value::Unknown,
            Portable::Unset => Value::Unset,
        };
        values.iter().map(attached).collect()
    }
}

/// Keeps what is hashed, for a digest of 128 bits.
#[derive(Default)]
struct Hashed(Vec<u8>);

impl Hasher for Hashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        tilescope_simd::digest(&self.0, 0) as u64
    }
}

impl Interpreter<'_, '_> {
    /// Runs a task, unless an earlier run has. `code` is its fingerprint, and `inputs` are all that it is given.
    pub(super) async fn once(
        &self,
        code: u128,
        blocks: Option<i64>,
        inputs: &[Value],
        task: Running<'_, Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let Some(Reuse { records, takes_over }) = self.reuse else { return task.await };
        let mut tensors = Tensors::default();
        inputs.iter().for_each(|input| tensors.add(input));
        let Some(given) = tensors.detach(inputs).zip(tensors.each(|_, pages| pages.digest())) else {
            return task.await;
        };
        let mut hashed = Hashed::default();
        (code, blocks, given).hash(&mut hashed);
        let key = tilescope_simd::digest(&hashed.0, 0);

        if let Some(record) = records.find(key).filter(|_| takes_over) {
            tensors.each(|position, pages| {
                record.pages[position].iter().for_each(|(number, page)| pages.replace(*number, page.clone()));
            });
            return self.spend(record.steps, 0).map(|()| tensors.attach(&record.results));
        }
        // It waits for no other task. So no other rank gets a turn before it ends, and all new pages are its own.
        let steps_before = self.steps();
        let results = self.scheduler.run(task)?;
        if let Some((pages, kept)) = tensors.each(|_, pages| pages.settle()).zip(tensors.detach(&results)) {
            records.keep(key, Record { pages, results: kept, steps: self.steps() - steps_before });
        }
        Ok(results)
    }
}
