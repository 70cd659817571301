//! The arguments of a run: what the user gave, and seeded values for the rest.

mod fill;

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tilescope_ir::{DataType, Direction, Function, Parameter, Program, Shaped, Type, names};
use tilescope_model::wording::listed;

use crate::compute::Dense;
use crate::fault::{Cause, Result, invalid};
use crate::machine::{Limits, Machine, Mode};
use crate::numbers::{Elements, require_supported};
use crate::shape;
pub(crate) use fill::{Draw, Fill};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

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
    pub arrays: BTreeMap<String, Dense>,
    /// What the outputs should be.
    pub expected: BTreeMap<String, Dense>,
    pub shapes: Vec<StatedShape>,
    pub scalars: BTreeMap<String, Number>,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    pub data_type: DataType,
    pub shape: Vec<usize>,
    pub is_scalar: bool,
    pub is_generated: bool,
    pub fill: Fill,
}

/// A name for each parameter that stays the same from one snapshot to the next.
pub(crate) fn parameter_keys(function: &Function) -> Vec<String> {
    let stems = Vec::from_iter(function.parameters.iter().map(|it| names::in_source(&it.name).to_owned()));
    let key = |(at, stem): (usize, &String)| match stems[..at].iter().filter(|it| *it == stem).count() {
        0 => stem.clone(),
        earlier => format!("{stem}#{}", earlier + 1),
    };
    stems.iter().enumerate().map(key).collect()
}

/// The function that nothing calls.
pub(crate) fn entry_of(program: &Program) -> Result<&Function> {
    if let Some(named) = program.name.strip_prefix("_jit_").and_then(|name| program.function(name)) {
        return Ok(named);
    }
    let called = Vec::from_iter(program.functions.iter().flat_map(Function::callees));
    let mut roots = Vec::from_iter(program.functions.iter().filter(|it| !called.contains(&&it.name[..])));
    if roots.iter().any(|it| !it.kind.is_on_core()) {
        roots.retain(|it| !it.kind.is_on_core() && it.kind != tilescope_ir::FunctionKind::Inline);
    }
    match roots[..] {
        [only] => Ok(only),
        [] => invalid(
            program.problems.first().map_or("it has no entry".into(), |it| format!("line {}: {}", it.line, it.message)),
        ),
        _ => {
            invalid(format!("it has several entries: {}", listed(&Vec::from_iter(roots.iter().map(|it| &it.name)), 6)))
        }
    }
}

impl Number {
    pub(crate) fn fill(self, data_type: DataType) -> Fill {
        match self {
            Number::Integer(value) => Fill::of(&Elements::Integers(vec![value]), data_type),
            Number::Float(value) => Fill::of(&Elements::Floats(vec![value as f32]), data_type),
        }
    }
}

/// BF16 travels as FP32, and from torch an unsigned integer as a signed one.
pub(crate) fn require_type(name: &str, given: &Dense, wanted: DataType) -> Result<()> {
    let is_carrier = matches!((given.data_type, wanted), (DataType::Fp32, DataType::Bf16))
        || !given.data_type.is_float()
            && (wanted.is_unsigned() || wanted == DataType::Index)
            && given.data_type.bits() == wanted.bits();
    match given.data_type == wanted || is_carrier {
        true => Ok(()),
        false => invalid(format!("{name}.npy holds {}, and `{name}` is {}", given.data_type.as_str(), wanted.as_str())),
    }
}

impl Supplied {
    /// For a parameter whose annotation does not say.
    pub(crate) fn type_of(&self, name: &str) -> Option<(Vec<usize>, DataType)> {
        let stated = |wanted: Option<&str>| self.shapes.iter().rfind(|it| it.name.as_deref() == wanted);
        let given = self.arrays.get(name).or(self.expected.get(name));
        let (own, common) = (stated(Some(name)), stated(None));
        let extents = own.map(|it| &it.extents).or(given.map(|it| &it.shape)).or(common.map(|it| &it.extents))?;
        let data_type =
            own.and_then(|it| it.data_type).or(given.map(|it| it.data_type)).or(common.and_then(|it| it.data_type));
        Some((extents.clone(), data_type.unwrap_or(DataType::Fp32)))
    }

    pub(crate) fn require_known_names(&self, function: &Function) -> Result<()> {
        let keys = parameter_keys(function);
        match self.scalars.keys().chain(self.shapes.iter().flat_map(|it| &it.name)).find(|it| !keys.contains(it)) {
            Some(name) => {
                invalid(format!("`{}` has no parameter `{name}`; it has {}", function.name, listed(&keys, 12)))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn seed_for(&self, name: &str) -> u64 {
        FxBuildHasher.hash_one((name, self.seed))
    }

    pub(crate) fn scalar(&self, name: &str, data_type: DataType, draw: Draw) -> Result<Input> {
        let given = match (self.scalars.get(name), self.arrays.get(name)) {
            (Some(Number::Float(value)), _) if !data_type.is_float() => {
                return invalid(format!("`{name}` is an integer, and {value} is not"));
            }
            (Some(number), _) => Some(number.fill(data_type)),
            (_, Some(array)) if array.elements.len() == 1 => Some(Fill::of(&array.elements, data_type)),
            (_, Some(array)) => {
                return invalid(format!("{name}.npy has the shape {:?}, and `{name}` is a scalar", array.shape));
            }
            _ => None,
        };
        let is_generated = given.is_none();
        let fill = given.unwrap_or_else(|| {
            draw.fill(require_supported(data_type).unwrap_or(DataType::Int8), 1, self.seed_for(name))
        });
        Ok(Input { name: name.into(), data_type, shape: Vec::new(), is_scalar: true, is_generated, fill })
    }

    pub(crate) fn tensor(&self, name: &str, data_type: DataType, shape: Vec<usize>, draw: Draw) -> Result<Input> {
        let fill = match self.arrays.get(name) {
            Some(given) if given.shape != shape => {
                return invalid(format!("{name}.npy has the shape {:?}, and `{name}` has {shape:?}", given.shape));
            }
            Some(given) => require_type(name, given, data_type).map(|()| Fill::of(&given.elements, data_type))?,
            None => draw.fill(require_supported(data_type)?, shape::count(&shape), self.seed_for(name)),
        };
        Ok(Input {
            name: name.into(),
            data_type,
            shape,
            is_scalar: false,
            is_generated: !self.arrays.contains_key(name),
            fill,
        })
    }

    /// With `clears_outputs` a `pl.Out` starts as zeros. Otherwise it starts as noise, in which a missing write shows.
    pub(crate) fn inputs(&self, function: &Function, draw: Draw, clears_outputs: bool) -> Result<Vec<Input>> {
        let (keys, mut dynamic) = (parameter_keys(function), BTreeMap::new());
        let parameters = || keys.iter().zip(&function.parameters);
        for (key, stated) in parameters().filter_map(|(key, it)| Some((key, it.annotation.as_ref()?.as_shaped()?))) {
            for (symbol, extent) in stated.shape.iter().zip(self.type_of(key).map_or(Vec::new(), |it| it.0)) {
                dynamic.entry(symbol.to_string()).or_insert(extent);
            }
        }
        let extents = |key: &str, stated: &Shaped| {
            // PyPTO does not make two tensors agree on a dynamic extent.
            let own = self.type_of(key).map_or(Vec::new(), |it| it.0);
            let extent = |(axis, it): (usize, &tilescope_ir::Expression)| {
                it.count().map(|it| it as usize).or(own.get(axis).or(dynamic.get(&it.to_string())).copied())
            };
            Vec::from_iter(stated.shape.iter().enumerate().map(|it| extent(it).unwrap_or(draw.extent)))
        };
        let input = |(key, parameter): (&String, &Parameter)| match &parameter.annotation {
            Some(Type::Scalar(data_type)) => self.scalar(key, *data_type, draw),
            Some(Type::Tensor(stated)) => {
                if let Some(other) = self.shapes.iter().find(|it| {
                    it.name.as_ref() == Some(key)
                        && (it.extents != extents(key, stated) || it.data_type.is_some_and(|it| it != stated.data_type))
                }) {
                    let data_type = other.data_type.map_or(String::new(), |it| format!(" of {}", it.as_str()));
                    return invalid(format!(
                        "--shape gives {:?}{data_type}, and `{key}` is declared as {}",
                        other.extents,
                        Type::Tensor(stated.clone())
                    ));
                }
                let input = self.tensor(key, stated.data_type, extents(key, stated), draw)?;
                let is_cleared = clears_outputs && input.is_generated && parameter.direction == Direction::Out;
                Ok(if is_cleared { Input { fill: Fill::zeros(), is_generated: false, ..input } } else { input })
            }
            None => invalid(format!(
                "the shape of `{key}` is not stated; give --shape {key}=64x64, or {key}.npy in --inputs"
            )),
            Some(other) => Err(Cause::Unsupported
                .because(format!("the parameter `{key}` is a `{other}`, which is neither a tensor nor a scalar"))),
        };
        parameters().map(input).collect()
    }

    /// The widest draws of indices and extents that a rehearsal finds in range. The first, if none is.
    pub(crate) fn draw_in_range(&self, program: &Program, function: &Function, limits: Limits) -> Draw {
        let stated = function.parameters.iter().filter_map(|it| it.annotation.as_ref()?.as_shaped());
        let is_dynamic = stated.into_iter().any(|it| it.extents().is_none());
        let is_index = |it: &Input| it.is_generated && !it.data_type.is_float() && it.data_type.bits() >= 32;
        let has_indices = self.inputs(function, Draw::FIRST, true).is_ok_and(|it| it.iter().any(is_index));
        let (indices, extents) = (
            &Draw::INDICES[..if has_indices { Draw::INDICES.len() } else { 1 }],
            &Draw::EXTENTS[..if is_dynamic { Draw::EXTENTS.len() } else { 1 }],
        );
        let mut draws = indices.iter().flat_map(|&greatest_index| {
            extents.iter().map(move |&extent| Draw { greatest_index, extent, ..Draw::FIRST })
        });
        let is_in_range = |draw: &Draw| {
            let rehearse = |inputs: Vec<Input>| {
                Machine::new(program, Mode::Rehearsal, limits, &mut ()).call_with(function, &inputs, 0).map(drop)
            };
            self.inputs(function, *draw, true)
                .and_then(rehearse)
                .err()
                .is_none_or(|it| matches!(it.cause, Cause::Unknown | Cause::Unsupported))
        };
        (has_indices || is_dynamic).then(|| draws.find(is_in_range)).flatten().unwrap_or(Draw::FIRST)
    }
}
