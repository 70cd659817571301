//! From what the user gave to an entry's arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use tilescope_ir::data::Dense;

use rustc_hash::FxBuildHasher;
use tilescope_ir::data::{Fill, require_defined_bits, shape};
use tilescope_ir::ops::Value;
use tilescope_ir::{
    ArrayType, Cause, DataType, Diagnostic, Direction, Fault, Function, FunctionKind, Number, Parameter, Program, Type,
    format_shape,
};
use tilescope_model::Code;
use tilescope_model::wording::listed;
use tilescope_syntax::names::in_source;

use super::draw::Draw;
use super::given::GivenArray;
use crate::Result;
use crate::interpreter::{Input, Interpreter, Mode, Settings, Site, Watcher};

#[derive(Clone, Debug)]
pub struct StatedShape {
    /// `None` for every tensor that has no other.
    pub name: Option<String>,
    pub extents: Vec<usize>,
    pub data_type: Option<DataType>,
}

/// By parameter, as the user's source names it.
#[derive(Clone, Debug, Default)]
pub struct Supplied {
    pub arrays: BTreeMap<String, GivenArray>,
    /// What the outputs should be.
    pub expected: BTreeMap<String, GivenArray>,
    /// Whether the arrays and what is expected come from one file or folder.
    pub is_one_file: bool,
    pub shapes: Vec<StatedShape>,
    pub scalars: BTreeMap<String, Number>,
    pub seed: u64,
    /// Whether a capture saved the arrays, and not the user.
    pub is_saved_call: bool,
    /// The outputs that were all zeros in that call.
    pub blank_outputs: BTreeSet<String>,
}

/// A name for each parameter that stays the same from one snapshot to the next.
pub(crate) fn parameter_keys(function: &Function) -> Vec<String> {
    let stems =
        Vec::from_iter(function.parameters.iter().map(|parameter| in_source(function.name_of(parameter.value))));
    let key =
        |(position, stem): (usize, &&str)| match stems[..position].iter().filter(|earlier| *earlier == stem).count() {
            0 => (*stem).to_owned(),
            earlier => format!("{stem}#{}", earlier + 1),
        };
    stems.iter().enumerate().map(key).collect()
}

/// The function that nothing calls.
pub fn entry_of(program: &Program) -> Result<&Function> {
    if let Some(named) = program.name.strip_prefix("_jit_").and_then(|name| program.function(name)) {
        return Ok(named);
    }
    let called = Vec::from_iter(program.functions.iter().flat_map(Function::callees));
    let mut roots = Vec::from_iter(program.functions.iter().filter(|function| !called.contains(&&function.name[..])));
    if roots.iter().any(|root| !root.kind.is_on_core()) {
        roots.retain(|root| !root.kind.is_on_core() && root.kind != FunctionKind::Inline);
    }
    match roots[..] {
        [only] => Ok(only),
        [] => Err(Fault::invalid("it has no entry")),
        _ => Err(Fault::invalid(format!(
            "it has several entries: {}",
            listed(&Vec::from_iter(roots.iter().map(|root| &root.name)), 6)
        ))),
    }
}

pub(crate) fn fill_with(number: Number, data_type: DataType) -> Fill {
    Fill::of(&given_scalar(number, data_type).elements, data_type)
}

/// For a dry run. Narrow integers are mostly quantised data, whose products would take long.
pub(crate) fn forget_narrow_elements(input: &mut Input) {
    if !input.is_scalar && input.data_type.bits() < 32 {
        input.fill = Fill::Unknown;
    }
}

/// Notes whether a run reads outside a tensor.
#[derive(Default)]
struct Strays(bool);

impl<'p> Watcher<'p> for Strays {
    fn warn(&mut self, _: Site<'p>, hazard: Diagnostic) {
        self.0 |= hazard.code == Code::IndexPastEnd;
    }
}

impl Supplied {
    /// Refuses an `--expect` that says nothing of a run. `outputs` are the names to suggest, and `generated` those of the
    /// inputs that should have been given.
    pub fn require_expectable(
        &self,
        is_compared: impl Fn(&String) -> bool,
        outputs: &[&String],
        generated: &[&String],
    ) -> Result<()> {
        if !self.expected.keys().any(is_compared) {
            return Err(Fault::invalid(format!("--expect has none of {}", self.files_for(outputs))));
        }
        if !generated.is_empty() {
            let missing = self.files_for(generated);
            return Err(Fault::invalid(format!("--inputs lacks {missing}, so the outputs cannot be as expected")));
        }
        Ok(())
    }

    /// What is wrong, if a file of `--expect` is named after nothing while some outputs have none.
    pub fn misnamed_file<Name: std::fmt::Display>(
        &self,
        uncompared: impl IntoIterator<Item = Name>,
        is_known: impl Fn(&String) -> bool,
    ) -> Option<String> {
        let uncompared = Vec::from_iter(uncompared);
        let (_, stray) = self.expected.iter().find(|(name, _)| !uncompared.is_empty() && !is_known(name))?;
        Some(format!(
            "--expect lacks {}, and its {} is named after no parameter",
            self.files_for(uncompared),
            stray.file
        ))
    }

    /// For messages: the files that the user would add for these names, of the kind that they gave already.
    pub fn files_for(&self, names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
        let is_torch = self.expected.values().chain(self.arrays.values()).any(|given| given.file.ends_with(".pt"));
        let extension = if is_torch { "pt" } else { "npy" };
        listed(&Vec::from_iter(names.into_iter().map(|name| format!("{name}.{extension}"))), 8)
    }

    /// For a parameter whose annotation does not say.
    pub(crate) fn type_of(&self, name: &str) -> Option<(Vec<usize>, DataType)> {
        let stated = |wanted: Option<&str>| self.shapes.iter().rfind(|shape| shape.name.as_deref() == wanted);
        let (own, common) = (stated(Some(name)), stated(None));
        let given = self.arrays.get(name).or(self.expected.get(name));
        let extents =
            own.map(|own| &own.extents).or(given.map(|given| &given.shape)).or(common.map(|common| &common.extents))?;
        let data_type = own
            .and_then(|own| own.data_type)
            .or(given.map(|given| given.data_type))
            .or(common.and_then(|common| common.data_type));
        Some((extents.clone(), data_type.unwrap_or(DataType::Fp32)))
    }

    /// The extents of a tensor parameter, as far as anything says. PyPTO does not make two tensors agree on a dynamic
    /// extent, so another's counts only for one that has none of its own.
    pub(crate) fn extents(&self, function: &Function, key: &str, parameter: &Parameter) -> Vec<Option<usize>> {
        let given = |key: &str, axis: usize| self.type_of(key)?.0.get(axis).copied();
        let of_symbol = |symbol: &String| {
            let mut all = parameter_keys(function).into_iter().zip(&function.parameters);
            all.find_map(|(key, other)| given(&key, other.symbols.iter().position(|own| own.as_ref() == Some(symbol))?))
        };
        let stated = function.array(parameter.value).map_or(Vec::new(), ArrayType::shape);
        let extent = |axis: usize| {
            stated[axis]
                .count()
                .or_else(|| given(key, axis))
                .or_else(|| of_symbol(parameter.symbols.get(axis)?.as_ref()?))
        };
        (0..stated.len()).map(extent).collect()
    }

    pub(crate) fn require_known_names(&self, function: &Function) -> Result<()> {
        let keys = parameter_keys(function);
        // A file of arrays may hold more than the kernel takes, but it is a mistake if none of them is used.
        let is_any_used = self.arrays.keys().any(|name| keys.contains(name));
        let unused_arrays = self.arrays.keys().filter(|_| !is_any_used);
        let mut names =
            self.scalars.keys().chain(self.shapes.iter().flat_map(|shape| &shape.name)).chain(unused_arrays);
        match names.find(|name| !keys.contains(name)) {
            Some(name) => Err(Fault::invalid(format!(
                "`{}` has no parameter `{name}`; it has {}",
                function.name,
                listed(&keys, 12)
            ))),
            None => Ok(()),
        }
    }

    fn seed_for(&self, name: &str) -> u64 {
        FxBuildHasher.hash_one((name, self.seed))
    }

    pub(crate) fn scalar(&self, name: &str, data_type: DataType, draw: Draw) -> Result<Input> {
        require_defined_bits(data_type)?;
        let given = match (self.scalars.get(name), self.arrays.get(name)) {
            (Some(Number::Float(value)), _) if !data_type.is_float() => {
                return Err(Fault::invalid(format!("`{name}` is an integer, and {value} is not")));
            }
            (Some(number), _) => Some(fill_with(*number, data_type)),
            (_, Some(array)) if array.count() == 1 => {
                // Python's numbers are saved in its own widths, so only a float for an integer is refused.
                if array.data_type.is_float() && !data_type.is_float() {
                    array.require_type(name, data_type)?;
                }
                Some(Fill::of_bytes(array.bytes_as(data_type)))
            }
            (_, Some(array)) => {
                return Err(Fault::invalid(format!(
                    "{} has the shape {:?}, and `{name}` is a scalar",
                    array.file, array.shape
                )));
            }
            _ => None,
        };
        let is_generated = given.is_none();
        let fill = given.unwrap_or_else(|| draw.fill(data_type, 1, self.seed_for(name)));
        Ok(Input { name: name.into(), data_type, shape: Vec::new(), is_scalar: true, is_generated, fill })
    }

    pub(crate) fn tensor(&self, name: &str, data_type: DataType, shape: Vec<usize>, draw: Draw) -> Result<Input> {
        require_defined_bits(data_type)?;
        let given = self.arrays.get(name).filter(|_| !(draw.replaces_saved_floats && data_type.is_float()));
        let fill = match given {
            Some(given) if given.shape != shape => {
                return Err(Fault::invalid(format!(
                    "{} has the shape {:?}, and `{name}` has {shape:?}",
                    given.file, given.shape
                )));
            }
            Some(given) => given.require_type(name, data_type).map(|()| Fill::of_bytes(given.bytes_as(data_type)))?,
            None => draw.fill(data_type, shape::count(&shape), self.seed_for(name)),
        };
        Ok(Input { name: name.into(), data_type, shape, is_scalar: false, is_generated: given.is_none(), fill })
    }

    pub(crate) fn input(&self, function: &Function, key: &str, parameter: &Parameter, draw: Draw) -> Result<Input> {
        let stated = match function.ty(parameter.value) {
            Type::Scalar(data_type) => return self.scalar(key, *data_type, draw),
            Type::Array(stated) if !stated.is_tile() => stated,
            Type::Unranked(_) | Type::Unknown => {
                return Err(Fault::invalid(format!(
                    "the shape of `{key}` is not stated; give --shape {key}=64x64, or {key}.npy in --inputs"
                )));
            }
            other => {
                return Err(Fault::new(
                    Cause::Unsupported,
                    format!("the parameter `{key}` is {other}, and neither a tensor nor a scalar"),
                ));
            }
        };
        let extents = Vec::from_iter(
            self.extents(function, key, parameter).into_iter().map(|extent| extent.unwrap_or(draw.extent)),
        );
        let disagrees =
            |given: &&StatedShape| given.extents != extents || given.data_type.is_some_and(|of| of != stated.data_type);
        if let Some(given) = self.shapes.iter().filter(|given| given.name.as_deref() == Some(key)).find(disagrees) {
            let of = given.data_type.map_or(String::new(), |of| format!(" of {}", of.as_str()));
            let declared = format!("{} of {}", format_shape(&stated.shape()), stated.data_type.as_str());
            return Err(Fault::invalid(format!(
                "--shape gives {:?}{of}, and `{key}` is declared as {declared}",
                given.extents
            )));
        }
        self.tensor(key, stated.data_type, extents, draw)
    }

    /// With `clears_outputs` a `pl.Out` starts as zeros. Otherwise it starts as noise, in which a missing write shows.
    pub(crate) fn inputs(&self, function: &Function, draw: Draw, clears_outputs: bool) -> Result<Vec<Input>> {
        let mut inputs = Vec::new();
        for (key, parameter) in parameter_keys(function).iter().zip(&function.parameters) {
            let mut input = self.input(function, key, parameter, draw)?;
            let is_output = !input.is_scalar && parameter.direction == Direction::Out;
            // An output that started as its own answer would pass unwritten.
            let is_answer = self.is_one_file && self.expected.contains_key(key);
            if is_output && (is_answer || (clears_outputs && input.is_generated)) {
                (input.fill, input.is_generated) = (Fill::zeros(), false);
            } else if self.blank_outputs.contains(key) {
                // The kernel may use the integers that it leaves unwritten as indices.
                if !input.data_type.is_float() {
                    input.fill = fill_with(Number::Integer(1), input.data_type);
                }
                input.is_generated = false;
            }
            inputs.push(input);
        }
        Ok(inputs)
    }

    /// The widest draws of indices and extents that a dry run finds in range. The first, if none is.
    pub(crate) fn draw_in_range(&self, program: &Program, function: &Function, settings: Settings) -> Draw {
        let is_dynamic = function
            .parameters
            .iter()
            .any(|own| function.array(own.value).is_some_and(|array| array.known_shape().is_none()));
        let is_index =
            |input: &Input| input.is_generated && !input.data_type.is_float() && input.data_type.bits() >= 32;
        let has_indices = self.inputs(function, Draw::FIRST, true).is_ok_and(|inputs| inputs.iter().any(is_index));
        if !has_indices && !is_dynamic {
            return Draw::FIRST;
        }
        // A kernel may read past an end on purpose. Then the first draw that it survives is taken.
        let mut survived = None;
        for &greatest_index in &Draw::INDICES[..if has_indices { Draw::INDICES.len() } else { 1 }] {
            for &extent in &Draw::EXTENTS[..if is_dynamic { Draw::EXTENTS.len() } else { 1 }] {
                let (draw, mut strays) = (Draw { greatest_index, extent, ..Draw::FIRST }, Strays::default());
                let run = |mut inputs: Vec<Input>| {
                    inputs.iter_mut().for_each(forget_narrow_elements);
                    Interpreter::new(program, Mode::DryRun, settings, &mut strays).run(function, &inputs, 0)
                };
                let fault = self.inputs(function, draw, true).and_then(run).err();
                match (fault.is_none_or(|fault| matches!(fault.cause, Cause::Unknown | Cause::Unsupported)), strays.0) {
                    (true, false) => return draw,
                    (true, true) => survived = survived.or(Some(draw)),
                    (false, _) => {}
                }
            }
        }
        survived.unwrap_or(Draw::FIRST)
    }
}

/// A number that the user gives, in a parameter's type. As in Python, each number but 0 is true.
pub fn given_scalar(number: Number, data_type: DataType) -> Dense {
    let number = if data_type == DataType::Bool { Number::Integer(number.is_true().into()) } else { number };
    Value::Number(number).to_dense(data_type)
}

/// Whether a tensor of a run counts as an output. An input does if the run wrote it, though it is not declared so.
pub(crate) fn is_output(function: &Function, inputs: &[Input], name: &str, is_written: bool) -> bool {
    let mut declared = inputs.iter().zip(&function.parameters);
    is_written || !declared.any(|(input, parameter)| input.name == name && parameter.direction == Direction::In)
}
