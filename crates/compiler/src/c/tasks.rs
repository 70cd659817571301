//! Parameters and calls. A kernel is written for what all its callers pass, and reads only the rest from its arguments.

use tilescope_ir::operations::Family;
use tilescope_ir::{Call, Direction, Expression, Function, FunctionKind, Program, Target, Type};

use super::numbers::stored;
use super::results::constant_shape;
use super::term::{Term, listed};
use super::text::{ascii, string};
use super::values::{MOST_AXES, Value, View};
use super::{Emitter, Role};
use crate::links::{viewed, written};
use crate::passes::normalising::option;
use crate::refusal::{Result, refuse};
use crate::writing::returned;

fn symbol(function: &str, role: Role) -> String {
    format!("{}_{}", ascii(function), if role == Role::Kernel { "kernel" } else { "footprint" })
}

pub(super) fn heading(function: &str, role: Role) -> String {
    match role {
        Role::Entry => "void ts_orchestrate(const ts_value *arguments)".into(),
        Role::Kernel => format!("void {}(ts_core *core, const ts_value *arguments)", symbol(function, role)),
        Role::Footprint => format!("static void {}(ts_core *core, const ts_value *arguments)", symbol(function, role)),
    }
}

pub(super) fn submitted<'p>(program: &'p Program, entry: &Function) -> Vec<&'p Function> {
    let callees = entry.callees();
    program.functions.iter().filter(|it| callees.contains(&&it.name[..])).collect()
}

/// Tells the runtime of a function that is submitted, and how many cubes and lanes run it.
pub(super) fn kernel_record(program: &Program, function: &Function, number: usize) -> String {
    let halves = Vec::from_iter(function.callees().into_iter().filter_map(|it| program.function(it)));
    let parts = if halves.is_empty() { vec![function] } else { halves };
    let cubes = u8::from(parts.iter().any(|it| it.kind == FunctionKind::Aic));
    let lanes = parts.iter().filter(|it| it.kind != FunctionKind::Aic).map(|it| it.lanes()).max().unwrap_or(0);
    let [kernel, footprint] = [Role::Kernel, Role::Footprint].map(|it| symbol(&function.name, it));
    let record = format!(
        "{{.number = {number}, .run = {kernel}, .footprint = {footprint}, .cubes = {cubes}, .lanes = {lanes}}}"
    );
    format!(
        "{};\nstatic const ts_kernel {}_task = {record};\n",
        heading(&function.name, Role::Kernel),
        ascii(&function.name)
    )
}

pub(super) fn parameter_table(entry: &Function) -> Result<String> {
    let mut rows = String::new();
    for parameter in &entry.parameters {
        let (data_type, bytes) = match &parameter.annotation {
            Some(Type::Scalar(data_type)) => (data_type, Some(data_type.bytes() as u64)),
            Some(Type::Tensor(stated)) => (&stated.data_type, stated.bytes()),
            _ => return refuse(format!("`{}` is neither a tensor nor a scalar", parameter.name)),
        };
        let Some(bytes) = bytes else { return refuse(format!("the shape of `{}` is not stated", parameter.name)) };
        rows += &format!(
            "  {{{}, TS_{}, {bytes}, {}}},\n",
            string(&parameter.name),
            data_type.as_str(),
            u8::from(parameter.direction != Direction::In)
        );
    }
    Ok(format!("const ts_parameter ts_parameters[] = {{\n{rows}  {{0}},\n}};\n"))
}

impl Emitter<'_> {
    fn argument_of_entry(&mut self, at: usize) -> Result<Value> {
        let parameter = &self.function.parameters[at];
        match (&parameter.annotation, parameter.annotation.as_ref().and_then(Type::as_shaped).and_then(constant_shape))
        {
            (Some(Type::Scalar(own)), _) => {
                let value =
                    super::numbers::Number::read(&format!("*({} *)arguments[{at}].data", stored(*own)), *own).code;
                Ok(if own.is_float() { Value::Real(value) } else { Value::Integer(value) })
            }
            (Some(Type::Tensor(stated)), Some(shape)) if shape.len() <= MOST_AXES => {
                let view = View::packed(
                    &parameter.name,
                    tilescope_semantics::require_supported(stated.data_type)?,
                    Term(String::new()),
                    shape,
                );
                Ok(Value::View(View { buffer: Term(String::new()), is_partial: true, ..view }))
            }
            _ => refuse(format!("`{}` needs a constant shape of up to 8 axes", parameter.name)),
        }
    }

    pub(super) fn parameters(&mut self) -> Result<()> {
        let function = self.function;
        for (at, parameter) in function.parameters.iter().enumerate() {
            let mut value = if self.role == Role::Entry {
                self.argument_of_entry(at)?
            } else {
                self.agreed[&function.name][at].clone()
            };
            let fields = match &mut value {
                Value::View(view) => {
                    view.name = tilescope_ir::names::in_source(&parameter.name).into();
                    let extents = ["shape", "strides", "valid"]
                        .into_iter()
                        .flat_map(|it| (0..view.rank()).map(move |axis| format!("{it}[{axis}]")));
                    ["data".to_owned(), "buffer".into()].into_iter().chain(extents).collect()
                }
                Value::Real(_) => vec!["real".to_owned()],
                _ => vec!["integer".into()],
            };
            for ((kind, term), field) in value.slots().into_iter().zip(fields).filter(|it| it.0.1.known().is_none()) {
                let given = if term.0.is_empty() { format!("arguments[{at}].{field}") } else { term.0.clone() };
                if field == "buffer" {
                    *term = Term(given);
                    continue;
                }
                *term = Term(self.text.name(if field.ends_with(']') {
                    field.split('[').next().unwrap_or_default()
                } else {
                    &parameter.name
                }));
                self.text.line(format!("{kind}const {term} = {given};"));
            }
            let value =
                if let Some(Type::Scalar(to)) = parameter.annotation { self.converted(value, to)? } else { value };
            self.values.insert(parameter.name.clone(), value);
        }
        for parameter in &function.parameters {
            let (Some(Type::Tensor(stated)), Some(Value::View(view))) =
                (&parameter.annotation, self.values.get(&parameter.name).cloned())
            else {
                continue;
            };
            let (view, valid) = (
                view.with_rank(stated.shape.len()),
                stated.viewed("valid_shape").and_then(Expression::as_items).unwrap_or_default(),
            );
            for (symbol, extent) in stated.shape.iter().zip(&view.shape).chain(valid.iter().zip(&view.valid)) {
                symbol
                    .as_name()
                    .into_iter()
                    .for_each(|it| _ = self.values.entry(it.into()).or_insert(Value::Integer(extent.clone())));
            }
            let view = self.narrowed(view, stated)?;
            self.values.insert(parameter.name.clone(), Value::View(view));
        }
        Ok(())
    }

    /// Keeps of what the callee may count on only what holds for this call too.
    fn agree(&mut self, callee: &Function, given: &[Value]) -> Result<()> {
        let agreed = self.agreed.entry(callee.name.clone()).or_insert_with(|| given.to_vec());
        for ((own, other), parameter) in agreed.iter_mut().zip(given).zip(&callee.parameters) {
            if !own.is_like(other)
                || !other.is_like(own)
                || matches!(own, Value::List(..))
                || matches!(own, Value::View(it) if it.is_tile())
            {
                return refuse(format!(
                    "a task takes tensors and scalars of one type, and `{}` is given something else",
                    parameter.name
                ));
            }
            let is_view = matches!(own, Value::View(_));
            own.slots()
                .into_iter()
                .zip(other.terms())
                .filter(|(own, other)| !is_view || *own.1 != *other || other.known().is_none())
                .for_each(|it| it.0.1.0.clear());
        }
        Ok(())
    }

    pub(super) fn call(&mut self, targets: &[Target], call: &Call) -> Result<()> {
        let is_allowed = |it: &&Function| {
            it.kind.is_on_core()
                && it.parameters.len() == call.arguments.len()
                && (self.role == Role::Entry
                    || self.function.kind == FunctionKind::Group && it.kind != FunctionKind::Group)
        };
        let Some(callee) = call.function().and_then(|it| self.program.function(it)).filter(is_allowed) else {
            return refuse("no C is written for this call; compile the kernel's source, or its first snapshot");
        };
        let mut given: Vec<Value> = call.arguments.iter().map(|it| self.evaluate(it)).collect::<Result<_>>()?;
        for (value, parameter) in given.iter_mut().zip(&callee.parameters) {
            if let Some(Type::Scalar(to)) = parameter.annotation {
                *value = self.converted(value.clone(), to)?;
            }
        }
        self.agree(callee, &given)?;
        let described = given.iter().map(|it| match it {
            Value::View(view) => view.described(),
            Value::Real(term) => format!("{{.real = {term}}}"),
            Value::Integer(term) | Value::List(term, _) => format!("{{.integer = {term}}}"),
        });
        let (arguments, indent) = (self.text.name("arguments"), "  ".repeat(self.text.depth + 1));
        let described = String::from_iter(
            described.chain(given.is_empty().then(|| "{0}".into())).map(|it| format!("{indent}{it},\n")),
        );
        self.text.line(format!("const ts_value {arguments}[] = {{\n{described}{}}};", &indent[2..]));
        let line = match self.role {
            Role::Entry => {
                let blocks = option(call, "core_num").map_or(Ok(1.into()), |it| self.integer(it))?;
                let guard = option(call, "predicate")
                    .map(|it| self.scalar(it))
                    .transpose()?
                    .map_or(String::new(), |it| format!("if ({}) ", it.0));
                format!(
                    "{guard}ts_submit(HERE, &{}_task, {}, {arguments}, {});",
                    ascii(&callee.name),
                    blocks.greatest(&1.into()),
                    given.len()
                )
            }
            role => format!(
                "if ({}core->is_cube) {}(core, {arguments});",
                if callee.kind == FunctionKind::Aic { "" } else { "!" },
                symbol(&callee.name, role)
            ),
        };
        self.text.work(line);
        for (target, result) in targets.iter().zip(returned(callee)) {
            let at = callee.parameters.iter().position(|it| Some(&it.name[..]) == result.as_name());
            self.values.extend(at.map(|it| (target.name.clone(), given[it].clone())));
        }
        Ok(())
    }

    pub(super) fn give_back(&mut self, values: &[Expression]) -> Result<()> {
        for (at, value) in values.iter().enumerate().filter(|_| self.role == Role::Entry).collect::<Vec<_>>() {
            if let Some(Value::View(view)) = value.as_name().and_then(|it| self.values.get(it)) {
                self.text.work(format!("ts_return({at}, TS_{}, &{});", view.data_type.as_str(), view.described()));
            }
        }
        Ok(())
    }

    pub(super) fn wait_for(&mut self, view: &View, writes: bool) {
        if self.role == Role::Entry {
            self.text.line(format!(
                "ts_wait({});",
                listed([&view.buffer.0[..], if writes { "TS_WRITES" } else { "TS_READS" }])
            ));
        }
    }

    /// Before the entry itself touches a tensor, the tasks that use it must have ended.
    pub(super) fn wait_for_operands(&mut self, call: &Call) {
        let only_looks =
            viewed(call).is_some() && call.family() != Some(Family::Update) || call.operation_name() == Some("dim");
        for name in call
            .operands()
            .into_iter()
            .flat_map(|it| it.into_pairs())
            .filter_map(|it| it.1.as_name())
            .filter(|_| !only_looks)
        {
            if let Some(Value::View(view)) = self.values.get(name).cloned() {
                self.wait_for(
                    &view,
                    written(call) == Some(name)
                        || matches!(call.family(), Some(Family::Update | Family::Accumulate))
                            && call.operand_name("source") != Some(name),
                );
            }
        }
    }
}
