//! Parameters and calls. A kernel is written for what all its callers pass, and reads only the rest from its arguments.

use tilescope_ir::ops::{EventReceivers, Op};
use tilescope_ir::{Call, Direction, Expr, Function, FunctionKind, Program, Type, ValueId};

use super::elements::{Element, stored};
use super::emitter::{Argument, Emitter, Role};
use super::text::ascii;
use super::values::{MAX_AXES, Value, View};
use crate::refusal::{Result, refuse};

/// Tells the runtime of a function that is submitted, and how many cubes and lanes run it.
pub(super) fn kernel_record(program: &Program, function: &Function, number: usize) -> String {
    let mut parts = program.with_callees(function);
    parts.drain(..usize::from(parts.len() > 1));
    let cubes = u8::from(parts.iter().any(|part| part.kind == FunctionKind::Aic));
    let lanes = parts.iter().filter(|part| part.kind != FunctionKind::Aic).map(|part| part.lanes()).max().unwrap_or(0);
    let waits = |op: &Op| {
        matches!(op, Op::Barrier(_)) || matches!(op, Op::SetEvent(event) if event.ffts_mode == EventReceivers::SameKind)
    };
    let blocks_wait = u8::from(parts.iter().any(|part| part.body.ops().any(waits)));
    let [kernel, footprint] = [Role::Kernel, Role::Footprint].map(|role| role.symbol(&function.name));
    let fields = format!(
        ".number = {number}, .run = {kernel}, .footprint = {footprint}, .cubes = {cubes}, .lanes = {lanes}, .blocks_wait = {blocks_wait}"
    );
    format!("static const ts_kernel {}_task = {{{fields}}};\n", ascii(&function.name))
}

pub(super) fn parameter_table(entry: &Function) -> Result<String> {
    let mut rows = String::new();
    for parameter in &entry.parameters {
        let name = entry.name_of(parameter.value);
        let (data_type, bytes) = match entry.ty(parameter.value) {
            Type::Scalar(data_type) => (data_type, data_type.bytes() as u64),
            Type::Array(tensor) if let Some(bytes) = tensor.bytes() => (&tensor.data_type, bytes),
            _ => return refuse(format!("the shape of `{name}` is not stated")),
        };
        let is_output = u8::from(parameter.direction != Direction::In);
        rows += &format!("  {{TS_{}, {bytes}, {is_output}}},\n", data_type.as_str());
    }
    let count = entry.parameters.len();
    Ok(format!(
        "const int ts_parameter_count = {count};\nconst ts_parameter ts_parameters[] = {{\n{rows}  {{0}},\n}};\n"
    ))
}

impl Argument {
    /// Only what is constant can be counted on.
    pub(super) fn of(given: &Value) -> Argument {
        let mut value = given.clone();
        let is_whole = match &mut value {
            Value::View(view) => {
                view.valid = view.filled();
                view.shape.iter().zip(&view.valid).map(|(extent, valid)| extent == valid).collect()
            }
            _ => Vec::new(),
        };
        let is_view = matches!(value, Value::View(_));
        for slot in value.slots().into_iter().filter(|slot| !is_view || slot.term.known().is_none()) {
            *slot.term = Expr::Unknown;
        }
        Argument { value, is_whole }
    }

    /// Keeps only what holds of both.
    fn meet(&mut self, other: &Argument) {
        for (slot, _) in
            self.value.slots().into_iter().zip(other.value.terms()).filter(|(slot, other)| slot.term != other)
        {
            *slot.term = Expr::Unknown;
        }
        self.is_whole.iter_mut().zip(&other.is_whole).for_each(|(own, other)| *own &= other);
    }
}

impl Emitter<'_> {
    fn argument_of_entry(&mut self, position: usize, parameter: ValueId) -> Result<Value> {
        let name = self.function.name_of(parameter);
        match self.function.ty(parameter) {
            Type::Scalar(own) => {
                let element = Element::decoded(&format!("*({} *)arguments[{position}].data", stored(*own)), *own);
                let term = self.declare(if own.is_float() { "double " } else { "int64_t " }, name, &element.code);
                Ok(self.scalar(term))
            }
            Type::Array(tensor) if !tensor.is_tile() && tensor.bytes().is_some() && tensor.rank() <= MAX_AXES => {
                self.require_whole_bytes(tensor)?;
                let unset = View::packed(name, tensor, Expr::Unknown);
                self.tensor_argument(position, unset, &[]).map(Value::View)
            }
            _ => {
                refuse(format!("`{name}` must be a scalar, or a tensor with a constant shape of up to {MAX_AXES} axes"))
            }
        }
    }

    /// Reads from the arguments what is not known of the view.
    fn tensor_argument(&mut self, position: usize, mut view: View, is_whole: &[bool]) -> Result<View> {
        if view.data_type.bits() < 8
            && [&view.shape, &view.strides, &view.valid].iter().any(|terms| terms.contains(&Expr::Unknown))
        {
            return refuse(format!(
                "the shape of `{}` must be known when it compiles, since its elements have 4 bits",
                view.name
            ));
        }
        view.data =
            self.declare(&format!("{} *", stored(view.data_type)), &view.name, &format!("arguments[{position}].data"));
        view.buffer = self.variables.add(format!("arguments[{position}].buffer"), false);
        for axis in 0..view.rank() {
            let mut read = |field: &str, term: &mut Expr| {
                if *term == Expr::Unknown {
                    *term = self.declare("int64_t ", field, &format!("arguments[{position}].{field}[{axis}]"));
                }
            };
            read("shape", &mut view.shape[axis]);
            read("strides", &mut view.strides[axis]);
            if is_whole.get(axis) == Some(&true) {
                view.valid[axis] = view.shape[axis].clone();
            }
            read("valid", &mut view.valid[axis]);
        }
        Ok(View { backed: view.valid.clone(), ..view })
    }

    /// Reads from the arguments what the callers do not agree on.
    pub(super) fn received(&mut self, position: usize, parameter: ValueId, agreed: Argument) -> Result<Value> {
        let Argument { value, is_whole } = agreed;
        let name = self.function.name_of(parameter);
        let term = match value {
            Value::View(view) => {
                let view = self.tensor_argument(
                    position,
                    View { name: tilescope_syntax::names::in_source(name).into(), ..view },
                    &is_whole,
                )?;
                return Ok(Value::View(
                    view.with_rank(self.function.array(parameter).map_or(view.rank(), |stated| stated.rank())),
                ));
            }
            Value::Scalar { is_float: true, .. } => {
                self.declare("double ", name, &format!("arguments[{position}].real"))
            }
            _ => self.declare("int64_t ", name, &format!("arguments[{position}].integer")),
        };
        Ok(self.scalar(term))
    }

    pub(super) fn parameters(&mut self) -> Result<()> {
        for (position, parameter) in self.function.parameters.iter().enumerate() {
            let value = match self.role {
                Role::Entry => self.argument_of_entry(position, parameter.value)?,
                Role::Kernel | Role::Footprint => {
                    let agreed = self.agreed[&self.function.name][position].clone();
                    self.received(position, parameter.value, agreed)?
                }
            };
            self.values.insert(parameter.value, value);
        }
        Ok(())
    }

    /// Keeps of what the callee may count on only what holds for this call too.
    fn agree(&mut self, callee: &Function, given: &[Value]) -> Result<()> {
        let given = Vec::from_iter(given.iter().map(Argument::of));
        let agreed = self.agreed.entry(callee.name.clone()).or_insert_with(|| given.clone());
        for ((own, other), parameter) in agreed.iter_mut().zip(&given).zip(&callee.parameters) {
            let can_be_passed = match &other.value {
                Value::View(view) => view.is_global(),
                other => matches!(other, Value::Scalar { .. }),
            };
            if !(can_be_passed && own.value.can_hold(&other.value) && other.value.can_hold(&own.value)) {
                let name = callee.name_of(parameter.value);
                return refuse(format!(
                    "a task takes tensors and scalars of one type, and `{name}` is given something else"
                ));
            }
            own.meet(other);
        }
        Ok(())
    }

    /// Declares an array of `ts_value`, and gives its name.
    pub(super) fn argument_array(&mut self, given: &[Value]) -> String {
        let name = self.text.name("arguments");
        self.text.open(format!("const ts_value {name}[] ="));
        for value in given {
            self.text.line(match value {
                Value::View(view) => format!("{},", view.described(&self.variables)),
                Value::Scalar { term, is_float: true } => format!("{{.real = {}}},", self.code(term)),
                Value::Scalar { term, .. } | Value::List(term, _) => format!("{{.integer = {}}},", self.code(term)),
            });
        }
        self.text.depth -= 1;
        self.text.line(if given.is_empty() { "{0}};" } else { "};" });
        name
    }

    pub(super) fn call(&mut self, call: &Call, results: &[ValueId]) -> Result<()> {
        let is_allowed = |callee: &&Function| {
            let is_half = self.function.kind == FunctionKind::Group && callee.kind != FunctionKind::Group;
            callee.kind.is_on_core()
                && callee.parameters.len() == call.arguments.len()
                && (self.role == Role::Entry || is_half)
        };
        let Some(callee) = self.program.function(&call.callee).filter(is_allowed) else {
            return refuse("no C is written for this call; compile the kernel's source, or its first snapshot");
        };
        let mut given = Vec::new();
        for (argument, parameter) in call.arguments.iter().zip(&callee.parameters) {
            given.push(self.converted(self.operand(argument)?, callee.ty(parameter.value)));
        }
        self.agree(callee, &given)?;
        let arguments = self.argument_array(&given);
        if self.role == Role::Entry {
            let blocks = self.code(&self.term(call.blocks.as_ref().unwrap_or(&Expr::ONE))?);
            let predicate = self.term(call.predicate.as_ref().unwrap_or(&Expr::Bool(true)))?;
            self.guarded(
                &predicate,
                &format!("ts_submit(HERE, &{}_task, {blocks}, {arguments}, {});", ascii(&callee.name), given.len()),
            );
        } else {
            let side = if callee.kind == FunctionKind::Aic { "core->is_cube" } else { "!core->is_cube" };
            self.text.work(format!("if ({side}) {}(core, {arguments});", self.role.symbol(&callee.name)));
        }
        for (result, position) in results.iter().zip(&call.returned) {
            self.values.extend(position.map(|position| (*result, given[position].clone())));
        }
        Ok(())
    }

    pub(super) fn give_back(&mut self, values: &[Expr]) -> Result<()> {
        if self.role != Role::Entry {
            return Ok(());
        }
        for (position, value) in values.iter().enumerate() {
            if let Some(Value::View(view)) = value.as_value().and_then(|value| self.values.get(&value)) {
                self.text.work(format!(
                    "ts_return({position}, TS_{}, &{});",
                    view.data_type.as_str(),
                    view.described(&self.variables)
                ));
            }
        }
        Ok(())
    }

    /// Before the entry itself touches a tensor, the tasks that use it must have ended.
    pub(super) fn wait_for(&mut self, tensor: &View, writes: bool) {
        if self.role == Role::Entry {
            self.text.line(format!("ts_wait({}, {});", self.code(&tensor.buffer), access_name(writes)));
        }
    }
}

pub(super) fn access_name(writes: bool) -> &'static str {
    if writes { "TS_WRITES" } else { "TS_READS" }
}
