//! From a task's records to the values that the interpreter runs it on.

use tilescope_ir::data::{Array, Elements, Fill, PAGE, SharedBytes, numbers};
use tilescope_ir::ops::Value;
use tilescope_ir::{DataType, Fault, Number, Type};
use tilescope_model::device::{ArgumentRecord, ArgumentRole, Payload};

use super::DumpedTask;
use super::signature::{QUEUE_BUFFER, Signature, view_shape};
use crate::Result;
use crate::interpreter::{Input, Interpreter, Limits};

pub(super) struct Argument<'a> {
    pub name: String,
    pub record: &'a ArgumentRecord,
    declared: &'a Type,
    pub before: Option<SharedBytes>,
    pub after: Option<SharedBytes>,
    /// If it overlaps another argument and one of the two is written, the first argument of their tensor.
    pub shared_with: Option<usize>,
}

impl Argument<'_> {
    pub fn is_scratch(&self) -> bool {
        self.name == QUEUE_BUFFER
    }

    pub fn is_tensor(&self) -> bool {
        !self.record.is_scalar()
    }

    fn data_type(&self) -> Result<DataType> {
        DataType::named(&self.record.data_type)
            .ok_or_else(|| Fault::unsupported(format!("the type {}", self.record.data_type)))
    }

    /// A float comes as its bits, and a negative constant as a large unsigned one.
    fn scalar(&self) -> Value {
        match (self.record.payload, self.declared) {
            (Payload::Integer(bits), Type::Scalar(data_type)) if data_type.is_float() => {
                Value::first_of(&Elements::decode(&bits.to_le_bytes()[..data_type.bytes()], *data_type))
            }
            (Payload::Integer(value), Type::Scalar(data_type)) => numbers::wrap(value as i64, *data_type).into(),
            (Payload::Float(value), _) => Value::Number(Number::Float(value)),
            _ => Value::Unknown,
        }
    }

    /// The view as the function declares it. What the dumped view lacks of that has no bytes.
    fn as_declared(&self, view: Array) -> Array {
        let declared = self.declared.as_array().and_then(|array| array.known_shape());
        let Some((seen, declared)) = declared.and_then(|it| Some((view_shape(&view.shape, &it)?, it))) else {
            return view;
        };
        match view.reshaped(&seen, &seen) {
            Some(reshaped) => Array { shape: declared[..].into(), ..reshaped },
            None => view,
        }
    }
}

fn bytes_of(name: &str, record: Option<&&ArgumentRecord>, when: &str, task: &DumpedTask) -> Result<SharedBytes> {
    let record = record.ok_or_else(|| Fault::invalid(format!("the dump has no record of `{name}` {when} it")))?;
    if let Payload::Missing(reason) = record.payload {
        return Err(Fault::invalid(format!("the record of `{name}` {when} it {reason}")));
    }
    (task.read)(record).map_err(Fault::invalid)
}

fn may_share(one: &ArgumentRecord, other: &ArgumentRecord) -> bool {
    let is_plain = |record: &ArgumentRecord| {
        let has_whole_bytes = DataType::named(&record.data_type).is_some_and(|data_type| data_type.bits() >= 8);
        has_whole_bytes && record.strides.len() == record.shape.len() && record.span().end as u64 >> 40 == 0
    };
    let is_written = one.role != ArgumentRole::Input || other.role != ArgumentRole::Input;
    one.may_overlap(other) && is_written && is_plain(one) && is_plain(other)
}

/// One for each parameter, in the dump's order.
pub(super) fn arguments_of<'a>(
    signature: &Signature<'a>,
    task: &DumpedTask<'a>,
    limits: Limits,
) -> Result<Vec<Argument<'a>>> {
    if signature.is_distributed() {
        return Err(Fault::invalid("other ranks write its windows while it runs"));
    }
    let sizes =
        task.records.iter().map(|record| if let Payload::Bytes { size, .. } = record.payload { size } else { 0 });
    // A replay holds each output about twice more.
    if sizes.fold(0, u64::saturating_add) > limits.memory as u64 / 3 {
        return Err(Fault::out_of_memory(limits.memory));
    }
    let function = signature.function();
    let mut arguments = Vec::new();
    for (position, parameter) in signature.parameters().into_iter().enumerate() {
        let own = task.records.iter().filter(|record| signature.position_of(record, task.records) == Some(position));
        let (before, after): (Vec<_>, Vec<_>) = own.partition(|record| record.is_before());
        let Some(&record) = before.first().or(after.first()) else {
            let name = tilescope_syntax::names::in_source(function.name_of(parameter.value));
            return Err(Fault::invalid(format!("the dump has no record of `{name}`")));
        };
        let name = signature.name_of(record, task.records).unwrap_or_default().to_owned();
        let declared = function.ty(parameter.value);
        let mut argument = Argument { name, record, declared, before: None, after: None, shared_with: None };
        if argument.is_tensor() && !argument.is_scratch() {
            if before
                .iter()
                .chain(&after)
                .any(|other| (&other.shape, &other.data_type) != (&record.shape, &record.data_type))
            {
                return Err(Fault::invalid(format!("the records of `{}` disagree on its shape", argument.name)));
            }
            // With a record for each block, a later one has what earlier blocks wrote, and nothing says which is first.
            let is_ambiguous = record.role == ArgumentRole::Inout && before.len() > 1;
            if record.role != ArgumentRole::Output && !is_ambiguous {
                argument.before = Some(bytes_of(&argument.name, before.first(), "before", task)?);
            }
            if record.role != ArgumentRole::Input {
                argument.after = Some(bytes_of(&argument.name, after.last(), "after", task)?);
            }
        }
        arguments.push(argument);
    }
    let records = Vec::from_iter(arguments.iter().map(|argument| argument.record));
    let is_shared = |at: usize| (0..records.len()).any(|other| other != at && may_share(records[at], records[other]));
    for (at, argument) in arguments.iter_mut().enumerate().filter(|(at, _)| is_shared(*at)) {
        argument.shared_with = (0..=at).find(|first| records[*first].tensor == records[at].tensor && is_shared(*first));
    }
    Ok(arguments)
}

pub(super) fn values_of(arguments: &[Argument], interpreter: &Interpreter) -> Result<Vec<Value>> {
    let mut values: Vec<Value> = Vec::new();
    for argument in arguments {
        if !argument.is_tensor() {
            values.push(argument.scalar());
            continue;
        }
        let (record, data_type) = (argument.record, argument.data_type()?);
        let own_bytes = argument.before.clone().filter(|_| argument.shared_with.is_none());
        let input = Input {
            name: argument.name.clone(),
            data_type,
            shape: if argument.is_scratch() { vec![1] } else { record.shape.clone() },
            is_scalar: false,
            is_generated: false,
            fill: own_bytes.map_or(Fill::Undefined, Fill::of_bytes),
        };
        let Value::Array(packed) = interpreter.argument(&input)? else { return Err(Fault::unknown()) };
        let mut view = (*packed).clone();
        // The task must see its own writes through the other argument, so both lie where they lay on the device.
        if let Some(first) = argument.shared_with {
            view.storage = values.get(first).and_then(Value::as_array).unwrap_or(&packed).storage.clone();
            view.offset = record.offset * data_type.bytes();
            view.strides = record.strides[..].into();
            if let Some(bytes) = &argument.before {
                let pages = view.region().runs().count().min(view.region().span().len() / PAGE + 1);
                interpreter.require_room(pages.saturating_mul(PAGE))?;
                view.write_bytes(bytes.to_vec());
            }
        }
        values.push(argument.as_declared(view).into());
    }
    Ok(values)
}
