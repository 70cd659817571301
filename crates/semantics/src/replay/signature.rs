//! From the functions that a task names, and the numbers of its arguments, to parameters in the program.

use tilescope_ir::data::shape;
use tilescope_ir::ops::{CoreQuery, Op, Value};
use tilescope_ir::{DataType, Fault, Function, Parameter, Program, Type, format_shape};
use tilescope_model::device::ArgumentRecord;
use tilescope_model::kernel_names::mix_stem;
use tilescope_model::wording::counted;
use tilescope_syntax::names::in_source;

use crate::Result;

/// PyPTO gives a mixed kernel this further tensor for its queues.
pub(super) const QUEUE_BUFFER: &str = "__gm_pipe_buffer";

pub struct Signature<'p> {
    /// One function, or the two halves of a mixed kernel. Both take the same list.
    parts: Vec<&'p Function>,
    /// Whether the device ran two halves where the program has one function, as its source does.
    is_before_split: bool,
}

/// The runtime takes tensors first and then scalars, each in their own order.
fn in_dump_order(function: &Function) -> Vec<(usize, &Parameter)> {
    let mut parameters = Vec::from_iter(function.parameters.iter().enumerate());
    parameters
        .sort_by_key(|(_, parameter)| !matches!(function.ty(parameter.value), Type::Array(_) | Type::Unranked(_)));
    parameters
}

impl<'p> Signature<'p> {
    /// `names` has one for each of the task's cores. `None` if the program has no such kernel.
    pub fn find(program: &'p Program, names: &[&str]) -> Option<Signature<'p>> {
        let kernel = |name: &str| program.function(name).filter(|function| function.kind.is_on_core());
        let mut names = names.to_vec();
        names.dedup();
        if let Some(parts) = names.iter().map(|name| kernel(name)).collect::<Option<Vec<_>>>() {
            return (!parts.is_empty()).then_some(Signature { parts, is_before_split: false });
        }
        let whole = mix_stem(names[0])?;
        Some(Signature { parts: vec![kernel(whole)?], is_before_split: true })
    }

    pub fn function(&self) -> &'p Function {
        self.parts[0]
    }

    pub(super) fn parameters(&self) -> Vec<&'p Parameter> {
        in_dump_order(self.function()).into_iter().map(|(_, parameter)| parameter).collect()
    }

    /// The position of a record's parameter among [`Signature::parameters`]. `None` for a buffer that a pass added.
    pub(super) fn position_of(&self, record: &ArgumentRecord, all: &[ArgumentRecord]) -> Option<usize> {
        let function = self.function();
        let tensors = self.parameters().iter().filter(|it| !matches!(function.ty(it.value), Type::Scalar(_))).count();
        let index = usize::from(record.index);
        let has_added_buffer =
            self.is_before_split && all.iter().any(|other| usize::from(other.index) == tensors && !other.is_scalar());
        match has_added_buffer && index >= tensors {
            true => (index > tensors).then(|| index - 1),
            false => Some(index),
        }
    }

    pub fn name_of(&self, record: &ArgumentRecord, all: &[ArgumentRecord]) -> Option<&'p str> {
        let Some(position) = self.position_of(record, all) else { return Some(QUEUE_BUFFER) };
        let name = self.function().name_of(self.parameters().get(position)?.value);
        Some(if name == QUEUE_BUFFER { name } else { in_source(name) })
    }

    /// Other ranks write its windows while it runs, and the runtime gives it arguments that its text does not have.
    pub(super) fn is_distributed(&self) -> bool {
        let function = self.function();
        function.parameters.iter().any(|it| function.array(it.value).is_some_and(|array| array.is_distributed))
    }

    /// Why these cannot be the records of this function, if they cannot.
    pub fn mismatch(&self, records: &[ArgumentRecord]) -> Option<String> {
        let (function, parameters) = (self.function(), self.parameters());
        for record in records.iter().filter(|_| !self.is_distributed()) {
            let Some(position) = self.position_of(record, records) else { continue };
            let Some(parameter) = parameters.get(position) else {
                let count = counted(parameters.len(), "parameter");
                return Some(format!("it has an argument {}, and `{}` has {count}", record.index, function.name));
            };
            let name = in_source(function.name_of(parameter.value));
            let dumped = match record.is_scalar() {
                true => "a scalar".to_owned(),
                false => format!("{:?} of {}", record.shape, record.data_type),
            };
            let declared = match function.ty(parameter.value) {
                Type::Array(_) if function.name_of(parameter.value) == QUEUE_BUFFER => continue,
                Type::Array(array) => {
                    let fits =
                        array.known_shape().is_none_or(|declared| view_shape(&record.shape, &declared).is_some());
                    let has_type = DataType::named(&record.data_type).is_none_or(|own| own == array.data_type);
                    if fits && has_type && !record.is_scalar() {
                        continue;
                    }
                    format!("{} of {}", format_shape(&array.shape()), array.data_type.as_str())
                }
                Type::Scalar(_) if !record.is_scalar() => "a scalar".to_owned(),
                _ => continue,
            };
            return Some(format!(
                "its argument {} is {dumped}, and `{name}` of `{}` is {declared}",
                record.index, function.name
            ));
        }
        None
    }

    pub(super) fn blocks(&self, program: &Program, known: Option<i64>) -> Result<i64> {
        let asks = |op: &Op| matches!(op, Op::Query(query) if matches!(query.what, CoreQuery::BlockIndex | CoreQuery::BlockCount));
        let mut functions = self.parts.iter().flat_map(|part| program.with_callees(part));
        match known {
            Some(blocks) => Ok(blocks.max(1)),
            None if functions.any(|function| function.body.ops().any(asks)) => {
                Err(Fault::invalid("nothing says on how many blocks it ran; record with `enable_dep_gen=True`"))
            }
            None => Ok(1),
        }
    }

    /// Each part, with the values in the order of its own parameters.
    pub(super) fn calls(&self, values: &[Value]) -> Vec<(&'p Function, Vec<Value>)> {
        let mut calls = Vec::new();
        for part in &self.parts {
            let mut arguments = vec![Value::Unset; part.parameters.len()];
            for ((position, _), value) in in_dump_order(part).into_iter().zip(values) {
                arguments[position] = value.clone();
            }
            calls.push((*part, arguments));
        }
        calls
    }
}

/// The dumped shape in the declared axes. A view at the edge of its tensor is smaller than its parameter.
pub(super) fn view_shape(dumped: &[usize], declared: &[usize]) -> Option<Vec<usize>> {
    let seen = shape::with_rank(dumped, declared.len());
    if seen.len() == declared.len() {
        seen.iter().zip(declared).all(|(own, most)| own <= most).then(|| seen.to_vec())
    } else {
        (shape::count(dumped) == shape::count(declared)).then(|| declared.to_vec())
    }
}
