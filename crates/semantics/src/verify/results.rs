//! What a run left in its tensors. Only the pages that it wrote are kept or compared.

use crate::observer::Observer;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use tilescope_ir::data::{Content, Elements, Fill, PAGE, PagedTensor, Pages, TensorPair, numbers, shape};
use tilescope_ir::{DataType, Fault, Function, Program};
use tilescope_model::Code;

use super::cases::Case;
use crate::Result;
use crate::compare::{Comparison, Difference, ExpectedNan, Subject, Tolerance, mean_size, require_comparable};
use crate::inputs::{GivenArray, is_output};
use crate::interpreter::{Interpreter, Mode, Reuse, Settings, Watcher};

struct Tensor {
    data_type: DataType,
    shape: Vec<usize>,
    pages: Pages,
    storage: usize,
    coarsest: f64,
    /// Whether it is declared as one, is returned, or was written.
    is_output: bool,
    /// Of what the run changed.
    mean_size: f64,
    /// Whether the run left nothing but NaNs where it changed the tensor.
    is_all_nan: bool,
    /// Whether it holds an expected file in place of what the run computed.
    is_given: bool,
}

#[derive(Default)]
pub(super) struct Results {
    tensors: BTreeMap<String, Tensor>,
    /// The lines of the statements that ran.
    pub reached: FxHashSet<u32>,
    pub reads_outside: bool,
    pub steps: u64,
    /// Of the values that it stored to tensors.
    pub finite: usize,
    pub not_finite: usize,
}

fn pages_of(bytes: &[u8]) -> Pages {
    let mut pages = Pages::new(Fill::Undefined);
    pages.write(0, bytes);
    pages
}

impl Tensor {
    fn page(&self, number: usize, from: impl Fn(usize, &mut [u8])) -> Elements {
        let size = numbers::byte_count(shape::count(&self.shape), self.data_type);
        let mut bytes = vec![0; size.saturating_sub(number * PAGE).min(PAGE)];
        from(number * PAGE, &mut bytes);
        Elements::decode(&bytes, self.data_type)
    }

    fn values(&self, number: usize) -> Elements {
        self.page(number, |start, into| self.pages.read(start, into))
    }

    fn changed_values(&self) -> impl Iterator<Item = f64> {
        self.pages.written().keys().flat_map(|&number| {
            let before = self.page(number, |start, into| self.pages.fill.read(start, into));
            let after = self.values(number);
            Vec::from_iter(before.iter().zip(after.iter()).filter(|(before, after)| before != after).map(|it| it.1))
        })
    }
}

impl Results {
    pub fn of(
        program: &Program,
        function: &Function,
        case: &Case,
        mode: Mode,
        settings: Settings,
        reuse: Option<Reuse>,
    ) -> Result<Results> {
        let (mut observer, mut tensors) = (Observer::default(), BTreeMap::new());
        let inputs = case.inputs_for(function)?;
        // What the observer learns is needed only of a reference.
        let watcher: &mut dyn Watcher = if reuse.is_some_and(|it| it.takes_over) { &mut () } else { &mut observer };
        let machine = Interpreter::new(program, mode, settings, watcher).with_reuse(reuse);
        let arrays = machine.run(function, &inputs, case.blocks)?;
        for (name, array) in arrays.iter().cloned() {
            let own = array.storage.change(|content| match content {
                Content::Pages(pages) if inputs.iter().any(|it| it.name == name) => Some(pages.clone()),
                _ => None,
            });
            let pages = own.map_or_else(|| machine.read_whole(&array).map(|it| pages_of(&it.bytes())), Ok)?;
            let is_output = is_output(function, &inputs, &name, !pages.written().is_empty());
            tensors.insert(
                name,
                Tensor {
                    data_type: array.data_type,
                    shape: array.shape.to_vec(),
                    pages,
                    storage: array.storage.id,
                    coarsest: 0.0,
                    is_output,
                    mean_size: 0.0,
                    is_all_nan: false,
                    is_given: false,
                },
            );
        }
        let steps = machine.steps();
        drop(machine);
        arrays.iter().for_each(|(name, array)| {
            _ = tensors.entry(name.clone()).and_modify(|it| it.coarsest = observer.roundings.of(array))
        });
        Ok(Results {
            tensors,
            reached: observer.reached,
            reads_outside: observer.hazards.iter().any(|(_, hazard)| hazard.code == Code::IndexPastEnd),
            steps,
            ..Results::default()
        })
    }

    /// Works out what it takes to judge other runs by this one.
    pub fn into_reference(mut self) -> Results {
        (self.finite, self.not_finite) = (0, 0);
        for tensor in self.tensors.values_mut() {
            let (mut finite, mut nan, mut infinite) = (0, 0, 0);
            tensor.mean_size = mean_size(tensor.changed_values().inspect(|value| match value {
                _ if value.is_finite() => finite += 1,
                _ if value.is_nan() => nan += 1,
                _ => infinite += 1,
            }));
            tensor.is_all_nan = nan > 0 && finite + infinite == 0;
            self.finite += finite;
            self.not_finite += nan + infinite;
        }
        self
    }

    /// With these in place of what the run computed.
    pub fn corrected(mut self, expected: &BTreeMap<String, GivenArray>) -> Result<Results> {
        for (name, tensor, given) in
            self.tensors.iter_mut().filter_map(|(name, it)| Some((name, it, expected.get(name)?)))
        {
            require_comparable(name, given, tensor.data_type, &tensor.shape)?;
            tensor.pages = pages_of(&given.bytes_as(tensor.data_type));
            tensor.is_given = true;
        }
        Ok(self.into_reference())
    }

    /// Whether it wrote nothing but zeros and NaNs, with which most faults would agree.
    pub fn is_blank(&self) -> bool {
        self.tensors.values().all(|tensor| tensor.mean_size == 0.0)
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub fn has_output(&self, name: &str) -> bool {
        self.tensors.get(name).is_some_and(|tensor| tensor.is_output)
    }

    /// The tensors that the run wrote, and that no expected file stands in for.
    pub fn computed(&self) -> impl Iterator<Item = &str> {
        let computed = self.tensors.iter().filter(|(_, tensor)| !tensor.is_given && !tensor.pages.written().is_empty());
        computed.map(|(name, _)| name.as_str())
    }

    /// Whether the run wrote some value other than NaN to the tensor.
    pub fn defines(&self, name: &str) -> bool {
        self.tensors.get(name).is_some_and(|tensor| !tensor.pages.written().is_empty() && !tensor.is_all_nan)
    }

    /// The tensor in which this run differs from the reference.
    pub fn beside(&self, reference: &Results, name: &str) -> Option<TensorPair> {
        let wanted = reference.tensors.get(name)?;
        let paged = |tensor: &Tensor| PagedTensor {
            data_type: tensor.data_type,
            shape: wanted.shape.clone(),
            pages: tensor.pages.clone(),
        };
        Some(TensorPair { name: name.into(), found: paged(self.tensors.get(name)?), expected: Some(paged(wanted)) })
    }

    /// The storage and the address of the worst element.
    pub fn address_of(&self, difference: &Difference) -> (usize, usize) {
        let tensor = &self.tensors[&difference.output];
        let position = shape::position_of(difference.at.iter().copied(), &tensor.shape);
        (tensor.storage, position * tensor.data_type.bits() as usize / 8)
    }

    /// The first tensor's difference that counts.
    pub fn first_difference(
        &self,
        reference: &Results,
        tolerance: &Tolerance,
        counts: impl Fn(&Difference) -> bool,
    ) -> Result<Option<Difference>> {
        for (name, wanted) in &reference.tensors {
            let is_alike = |it: &&Tensor| {
                it.data_type == wanted.data_type && shape::count(&it.shape) == shape::count(&wanted.shape)
            };
            let Some(found) = self.tensors.get(name).filter(is_alike) else {
                if wanted.pages.written().is_empty() {
                    continue;
                }
                return Err(Fault::invalid(format!("it has no result like `{name}` to compare")));
            };
            if wanted.pages.written() == found.pages.written()
                && !(wanted.is_given && tolerance.gate_of(name).is_some())
            {
                continue;
            }
            let Tensor { data_type, ref shape, coarsest, mean_size, .. } = *wanted;
            let mut comparison =
                Comparison::new(tolerance, Subject { output: name, data_type, shape, coarsest, mean_size })?;
            let nan = if wanted.is_given { ExpectedNan::Literal } else { ExpectedNan::Undefined };
            for &number in BTreeSet::from_iter(wanted.pages.written().keys().chain(found.pages.written().keys())) {
                let first = number * PAGE * 8 / wanted.data_type.bits() as usize;
                comparison.add(first, &wanted.values(number), (&found.values(number), 0), nan);
            }
            if let Some(difference) = comparison.finish().difference.filter(&counts) {
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }
}
