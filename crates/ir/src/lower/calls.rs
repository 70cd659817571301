//! Calls of the user's own functions, of Python's, and of those in `pl` that work on scalars.

use super::context::Returned;
use tilescope_model::Code;
use tilescope_model::wording::counted;
use tilescope_syntax::{
    self as syntax, BinaryOperator, Callee, DataType, Direction, Expression, FunctionKind, keyword,
};

use super::context::{Body, Lowering, Outcome, Symbol};
use super::environment::{Definition, DefinitionId, Dialect, Global};
use super::functions::Given;
use super::operations::Usage;
use crate::diagnostic::Diagnostic;
use crate::ops::{Argument, Create};
use crate::program::{Call, Kind, Placement};
use crate::scalar::{Expr, ScalarOp, ScalarUnary};
use crate::types::{ArrayType, Level, Type};

/// Of calls within calls.
const MAX_CALL_DEPTH: usize = 24;
/// Each set of argument types makes a function of its own.
const MAX_FUNCTIONS: usize = 2000;

/// The keywords that say how a call is run, and are not its callee's parameters.
const CALL_OPTIONS: [&str; 3] = ["attrs", "device", "deps"];

/// No task waits for another here, so all ids are the same.
pub(super) fn task_id() -> Argument {
    Argument::Operand(Expr::ZERO.cast(DataType::TaskId))
}

/// `a.b.c` as an expression.
pub(super) fn dotted(path: &str) -> Expression {
    let mut parts = path.split('.');
    let first = Expression::Name(parts.next().unwrap_or_default().into());
    parts.fold(first, |owner, name| Expression::Attribute(owner.into(), name.into()))
}

fn bound_late(name: &str) -> Diagnostic {
    let message = format!("`{name}` is given its kernel only when the file runs, so its calls are not checked.");
    Diagnostic::new(Code::NotChecked, message).remedy("Check the file that defines that kernel.")
}

impl Lowering<'_> {
    /// The kernel that a call names, if it names one.
    pub(super) fn callee_of(&self, from: DefinitionId, call: &syntax::Call) -> Option<DefinitionId> {
        let named = match &call.callee {
            Callee::Builtin(_) if call.is_submission() => call.arguments.first()?.clone(),
            Callee::Function(_) | Callee::Other(_) => dotted(&call.callee.to_string()),
            _ => return None,
        };
        if let Global::Function(id) = self.environment.lookup(from, &named) { Some(id) } else { None }
    }
}

impl<'e> Body<'_, 'e> {
    pub(super) fn call(&mut self, call: &syntax::Call, usage: Option<Usage>) -> Outcome<Argument> {
        let path = match (&call.callee, &call.arguments[..]) {
            (Callee::Builtin(path), [target, index, source]) if path == syntax::Call::SUBSCRIPT_WRITE => {
                return self.subscript_write(target, index, source).map_err(|error| error.about(target));
            }
            (Callee::Builtin(_), [function, arguments @ ..]) if call.is_submission() => {
                return self.submission(call, function, arguments);
            }
            (Callee::Builtin(path), _) => path.as_str(),
            _ => return self.named_call(call, usage),
        };
        let nothing = Ok(Argument::Literal(Expression::None));
        let last_part = path.rsplit('.').next().unwrap_or_default();
        match path {
            "static_print" | "func_attr" => return nothing,
            "cond" if self.is_source() => {
                let message = "`pl.cond` can only be the first statement of a `pl.while_` loop.";
                return Err(Diagnostic::new(Code::UnsupportedSyntax, message));
            }
            "system.syncall" => self.require_full_launch(call)?,
            "aiv_shard" | "aic_gather" => self.require_lanes(call)?,
            "dynamic" => return Ok(Argument::UNKNOWN),
            // Such as `pl.MemRef(…)`, which makes something for the compiler.
            _ if last_part.starts_with(char::is_uppercase) => return nothing,
            _ if last_part.starts_with("get_b")
                && DataType::named(path.split('.').next().unwrap_or_default()).is_some() =>
            {
                let global = self.all.environment.lookup(self.id, &Expression::Call(call.clone().into()));
                return self.global(global, &dotted(path));
            }
            _ => {}
        }
        self.refuse_python_calls(&call.arguments);
        let positional = self.expressions(&call.arguments);
        self.require_precise_type(call, positional.first())?;
        match self.scalar_call(call, path, &positional)? {
            Some(result) => Ok(result),
            None => self.operation(call, path, positional, usage),
        }
    }

    /// `high_precision` changes no value here, so the operations do not keep it.
    fn require_precise_type(&self, call: &syntax::Call, operand: Option<&Argument>) -> Outcome<()> {
        if !self.is_source() || keyword(&call.keywords, "high_precision") != Some(&Expression::Boolean(true)) {
            return Ok(());
        }
        match operand.map(|operand| self.type_of(operand)) {
            Some(Type::Array(array)) if !array.data_type.is_float() => {
                let message =
                    format!("`high_precision` is for FP16 and FP32, and this is {}.", array.data_type.as_str());
                Err(Diagnostic::new(Code::TypeMismatch, message).about("high_precision").remedy("Leave it out."))
            }
            _ => Ok(()),
        }
    }

    /// `None` if it is not one on scalars.
    fn scalar_call(&mut self, call: &syntax::Call, path: &str, given: &[Argument]) -> Outcome<Option<Argument>> {
        let as_scalar = |argument: &Argument| {
            let is_scalar = matches!(self.type_of(argument), Type::Scalar(_));
            argument.to_expr().filter(|operand| is_scalar || operand.as_value().is_none())
        };
        let first = given.first().and_then(as_scalar);
        let scalar = match (path, first, given) {
            ("static_assert", Some(truth), [_, reason @ ..]) if truth.is(0) => {
                let reason =
                    reason.first().and_then(Argument::as_text).map_or(String::new(), |text| format!(": {text}"));
                self.report(
                    Diagnostic::new(Code::FailedAssertion, format!("This assertion fails{reason}."))
                        .about(&call.callee),
                );
                Expr::ZERO
            }
            ("static_assert" | "const", Some(value), _) if self.is_source() && self.is_variable(&value) => {
                let message = format!("`pl.{path}` needs a value that is known when the kernel compiles.");
                return Err(Diagnostic::new(Code::BadArguments, message));
            }
            ("static_assert", ..) => Expr::ZERO,
            ("cast", Some(_), _)
                if self.is_source()
                    && keyword(&call.keywords, "mode")
                        .and_then(Expression::as_text)
                        .is_some_and(|mode| mode != "round") =>
            {
                let diagnostic = Diagnostic::new(Code::BadArguments, "The cast of a scalar takes no `mode`.");
                return Err(diagnostic.about("mode"));
            }
            ("cond", _, [condition]) => condition.to_expr().unwrap_or(Expr::Unknown),
            ("const" | "cast", Some(value), [_, rest @ ..]) => {
                let named = keyword(&call.keywords, "target_type").or(keyword(&call.keywords, "dtype"));
                let named = rest.first().cloned().or_else(|| named.map(|to| self.expression(to)));
                let to = named.as_ref().and_then(Argument::as_member).and_then(DataType::named);
                to.map_or(Expr::Unknown, |to| value.cast(to))
            }
            ("const", ..) => Expr::Unknown,
            ("abs", Some(value), [_]) => Expr::unary(ScalarUnary::Absolute, value),
            ("min" | "max" | "tile.min" | "tile.max", _, [left, right])
                if [left, right].iter().all(|side| self.type_of(side).level().is_none()) =>
            {
                let operator = if path.ends_with("min") { ScalarOp::Min } else { ScalarOp::Max };
                let [left, right] = [left, right].map(|side| side.to_expr().unwrap_or(Expr::Unknown));
                self.require_one_category(&format!("pl.{path}"), &left, &right)?;
                Expr::binary(operator, left, right)
            }
            ("min" | "max", ..) => {
                let remedy = format!("Use `pl.{path}imum` for two operands, or `pl.row_{path}` for one.");
                return Err(
                    Diagnostic::new(Code::TypeMismatch, format!("`pl.{path}` takes two scalars.")).remedy(remedy)
                );
            }
            ("add" | "sub" | "mul" | "div", Some(left), [_, right]) if as_scalar(right).is_some() => {
                let operator = match path {
                    "add" => BinaryOperator::Add,
                    "sub" => BinaryOperator::Subtract,
                    "mul" => BinaryOperator::Multiply,
                    _ => BinaryOperator::Divide,
                };
                return self.binary(operator, Argument::Operand(left), right.clone()).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(Argument::Operand(scalar)))
    }

    fn named_call(&mut self, call: &syntax::Call, usage: Option<Usage>) -> Outcome<Argument> {
        let path = call.callee.to_string();
        if let Some(callee) = self.all.callee_of(self.id, call) {
            let mut results = self.kernel_call(callee, call, &call.arguments)?;
            return Ok(if results.len() == 1 { results.remove(0) } else { Argument::List(results) });
        }
        if let (Some(tensor), [axis, symbol]) = (path.strip_suffix(".bind_dynamic"), &call.arguments[..]) {
            let array = self.expression(&dotted(tensor)).values().pop();
            if let (Some(array), Some(axis), Expression::Name(symbol)) =
                (array, self.scalar(axis).count(), self.fold(symbol))
            {
                self.symbols.insert(symbol, Symbol { array, axis, is_valid_extent: false });
            }
            return Ok(Argument::UNKNOWN);
        }
        if !self.is_source() {
            return self.printed_python_call(call, &path, usage);
        }

        let whole = Expression::Call(call.clone().into());
        let on_locals = self.has_locals(&whole);
        let remedy = match &path[..] {
            "print" => "See a value with `tilescope run --print NAME`, or a type with `pl.static_print`.".into(),
            "min" | "max" | "abs" if on_locals => format!("Use `pl.{path}`."),
            "int" | "float" if on_locals => "Use `pl.cast`.".into(),
            "len" if on_locals => "Use `pl.tensor.dim`.".into(),
            _ => match (on_locals, self.all.environment.lookup(self.id, &dotted(&path))) {
                (false, Global::Unknown(_)) => {
                    let global = self.all.environment.lookup(self.id, &whole);
                    return self.global(global, &dotted(&path));
                }
                (_, Global::Constant(Expression::None)) => return Err(bound_late(&path)),
                (_, Global::Missing) if !self.has_locals(&dotted(&path)) => return Err(self.undefined(&path)),
                _ => {
                    let message = format!(
                        "`{path}` is not a kernel that is known here: its result is not checked, and it cannot be run."
                    );
                    return Err(Diagnostic::new(Code::UnsupportedOperation, message));
                }
            },
        };
        let message = format!("`{path}` is not part of the language: a kernel is parsed, and never run by Python.");
        Err(Diagnostic::new(Code::UnsupportedSyntax, message).remedy(remedy))
    }

    /// PyPTO lets Python work out a list or a keyword's value, but it parses a plain operand itself.
    pub(super) fn refuse_python_calls(&mut self, operands: &[Expression]) {
        for operand in operands {
            match operand {
                Expression::Call(call) if self.dialect == Dialect::Jit && !self.has_locals(operand) => {
                    let Callee::Other(name) = &call.callee else { continue };
                    if matches!(&name[..], "float" | "int" | "min" | "max" | "abs" | "len" | "round") {
                        let message = format!(
                            "`{name}` is not part of the language: a kernel is parsed, and never run by Python."
                        );
                        let remedy = "Give the value a name at the top of the file, and use that name here.";
                        self.report(Diagnostic::new(Code::UnsupportedSyntax, message).about(name).remedy(remedy));
                    }
                }
                Expression::Binary(_, sides) => self.refuse_python_calls(&sides[..]),
                Expression::Unary(_, inner) => self.refuse_python_calls(std::slice::from_ref(inner)),
                Expression::Index(parts) => self.refuse_python_calls(&parts[1..]),
                Expression::Tuple(indices) if indices.iter().any(|index| matches!(index, Expression::Slice(_))) => {
                    self.refuse_python_calls(indices);
                }
                Expression::Slice(bounds) => {
                    bounds.iter().flatten().for_each(|bound| self.refuse_python_calls(std::slice::from_ref(bound)));
                }
                _ => {}
            }
        }
    }

    /// The compiler prints a few operations on scalars as Python's own functions.
    fn printed_python_call(&mut self, call: &syntax::Call, path: &str, usage: Option<Usage>) -> Outcome<Argument> {
        match (path, &call.arguments[..], &call.callee) {
            ("float", [Expression::Text(text)], _) if text.parse::<f64>().is_ok() => {
                Ok(Argument::Literal(Expression::Float(text.parse().unwrap_or(f64::NAN))))
            }
            ("min" | "max" | "abs", ..) => {
                self.call(&syntax::Call { callee: Callee::Builtin(path.into()), ..call.clone() }, usage)
            }
            (_, _, Callee::Function(name)) => {
                Err(Diagnostic::new(Code::UndefinedName, format!("There is no function `{name}`.")))
            }
            _ => Err(Diagnostic::new(Code::UnsupportedOperation, format!("The operation `{path}` is not supported."))),
        }
    }

    /// Its results end with the task's id.
    fn submission(
        &mut self,
        call: &syntax::Call,
        function: &Expression,
        arguments: &[Expression],
    ) -> Outcome<Argument> {
        let callee = self.all.callee_of(self.id, call).ok_or_else(|| self.undefined(&function.to_string()))?;
        let mut results = self.kernel_call(callee, call, arguments)?;
        results.push(task_id());
        Ok(Argument::List(results))
    }

    fn check_callee(&mut self, id: DefinitionId, callee: &Definition) -> Outcome<()> {
        let name = &callee.syntax.name;
        let misplaced =
            |message: String, remedy: &str| Err(Diagnostic::new(Code::MisplacedOperation, message).remedy(remedy));
        if self.all.open.contains(&id) {
            return misplaced(format!("`{name}` calls itself."), "Use a loop.");
        }
        if callee.decorator == "jit" && self.placement != Placement::Host {
            let message = format!("`{name}` is an entry, which only Python can call.");
            return misplaced(message, "Make it `@pl.jit.inline` or `@pl.jit.incore`.");
        }
        if callee.kind() == FunctionKind::InCore && self.placement == Placement::Core && self.dialect == Dialect::Jit {
            let message = format!("`{name}` is a task, and code on a core cannot start one.");
            return misplaced(message, "Call it outside `pl.at`, or make it `@pl.jit.inline`.");
        }
        if callee.decorator == "jit.opaque" {
            let message = format!("PyPTO fails to generate code for a call of `{name}`, which is `@pl.jit.opaque`.");
            self.report(Diagnostic::new(Code::OpaqueCall, message).about(name).remedy("Make it `@pl.jit.inline`."));
        }
        let limit = if self.all.open.len() >= MAX_CALL_DEPTH {
            format!("calls nest past the limit of {MAX_CALL_DEPTH}")
        } else if self.is_source() && self.all.functions.len() - self.all.earlier_functions >= MAX_FUNCTIONS {
            format!("the program passes the limit of {MAX_FUNCTIONS} functions")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(
            Code::UnsupportedOperation,
            format!("This call of `{name}` is not followed, since {limit}."),
        ))
    }

    /// In the order of the parameters.
    fn bind_arguments(
        &mut self,
        id: DefinitionId,
        call: &syntax::Call,
        positional: &[Expression],
    ) -> Outcome<Vec<Argument>> {
        let callee = self.all.environment.definition(id);
        let (name, parameters) = (&callee.syntax.name, &callee.syntax.parameters);
        if positional.len() > parameters.len() {
            let message =
                format!("`{name}` takes {}, not {}.", counted(parameters.len(), "argument"), positional.len());
            return Err(Diagnostic::new(Code::BadArguments, message));
        }
        let is_known =
            |key: &str| parameters.iter().any(|parameter| parameter.name == key) || CALL_OPTIONS.contains(&key);
        if let Some((key, _)) =
            call.keywords.iter().find(|(key, _)| self.is_source() && !call.is_submission() && !is_known(key))
        {
            return Err(Diagnostic::new(Code::BadArguments, format!("`{name}` has no parameter `{key}`.")).about(key));
        }
        let mut arguments = self.expressions(positional);
        for parameter in &parameters[positional.len()..] {
            let is_made = parameter.direction == Direction::Out && callee.dialect() != Dialect::Jit;
            let argument = match (keyword(&call.keywords, &parameter.name), keyword(callee.defaults, &parameter.name)) {
                (Some(value), _) => Some(self.expression(value)),
                (_, Some(default)) => Some(self.global(self.all.environment.lookup(id, default), default)?),
                // The runtime makes the outputs that a call leaves out.
                _ if is_made => self.make_output(parameter),
                _ => None,
            };
            let missing = || Diagnostic::new(Code::BadArguments, format!("`{name}` needs `{}`.", parameter.name));
            arguments.push(argument.ok_or_else(missing)?);
        }
        Ok(arguments)
    }

    fn make_output(&mut self, parameter: &syntax::Parameter) -> Option<Argument> {
        let annotation = self.resolve(parameter.annotation.as_ref()?);
        let Type::Array(stated) = self.annotated_type(&annotation) else { return None };
        let create = Create::like(Level::Tensor, stated.data_type, stated.shape());
        let made = self.push_op(create, ArrayType::whole(Level::Tensor, stated.data_type, stated.shape()).into());
        self.function.values[made.index()].name = syntax::names::in_source(&parameter.name).into();
        Some(Argument::Operand(made.into()))
    }

    fn given(&self, argument: &Argument, callee: &Definition) -> Given {
        if argument.to_expr().is_none() && argument.values().is_empty() && callee.dialect() != Dialect::Printed {
            return Given::Constant(argument.clone());
        }
        let is_integer = matches!(self.type_of(argument), Type::Scalar(of) if !of.is_float());
        let is_inlined_integer = is_integer && callee.kind() == FunctionKind::Inline;
        if is_inlined_integer && argument.to_expr().is_some_and(|scalar| self.is_unrolled(&scalar)) {
            return Given::Unrolled(self.type_of(argument));
        }
        Given::Value(match self.type_of(argument) {
            Type::Array(array) if callee.kind() == FunctionKind::Inline => array.view().into(),
            Type::Array(array) => {
                array.viewed_as(array.shape().into_iter().map(crate::Dimension::whole).collect()).into()
            }
            other => other,
        })
    }

    fn kernel_call(
        &mut self,
        id: DefinitionId,
        call: &syntax::Call,
        positional: &[Expression],
    ) -> Outcome<Vec<Argument>> {
        let callee = self.all.environment.definition(id);
        let arguments = self.bind_arguments(id, call, positional)?;
        self.check_callee(id, &callee)?;
        self.check_helper_call(id, call, positional);
        let given = Vec::from_iter(arguments.iter().map(|argument| self.given(argument, &callee)));
        let signature = self.all.function(id, Some(&given), self.placement);

        let is_own_option = |name: &str| callee.syntax.parameters.iter().all(|parameter| parameter.name != name);
        let mut option = |name: &str| call.option(name).filter(|_| is_own_option(name)).map(|value| self.scalar(value));
        let (blocks, predicate, device) = (option("core_num"), option("predicate"), option("device"));
        let blocks = blocks.or_else(|| callee.syntax.attribute("core_num").map(|count| self.scalar(count)));
        if let Some(dependencies) = call.option("deps").filter(|_| is_own_option("deps")) {
            self.dependencies(dependencies);
        }

        let passed = arguments.iter().zip(&given).filter(|(_, given)| !matches!(given, Given::Constant(_)));
        let passed = Vec::from_iter(passed.map(|(argument, _)| argument.to_expr().unwrap_or(Expr::Unknown)));
        let mut results = Vec::new();
        for Returned { ty, parameter, is_unrolled } in &signature.results {
            let same = parameter.and_then(|position| passed.get(position)?.as_value());
            let own = same.map(|same| self.function.ty(same).clone());
            let rank = |ty: &Type| ty.as_array().map(ArrayType::rank);
            let is_same = own.as_ref().is_some_and(|own| rank(own) == rank(ty) || rank(ty).is_none());
            let ty = own.filter(|_| is_same).unwrap_or(ty.clone());
            let result = self.function.add_value("", ty.as_array().map_or(ty.clone(), |of| of.view().into()));
            self.same_as.extend(same.filter(|_| is_same && ty.as_tile().is_none()).map(|same| (result, same)));
            self.unrolled.extend(is_unrolled.then_some(result));
            results.push(result);
        }
        let returned = signature.results.iter().map(|result| result.parameter).collect();
        let lowered = Call { callee: signature.name, arguments: passed, returned, blocks, predicate, device };
        self.push(Kind::Call(lowered), results.clone());

        if callee.decorator.starts_with("jit.") && callee.kind() != FunctionKind::Inline && !call.is_submission() {
            self.spend_outputs(&callee, positional);
        }
        Ok(results.into_iter().map(|result| Argument::Operand(result.into())).collect())
    }

    /// PyPTO refuses to read a name after it went to a function as an output.
    fn spend_outputs(&mut self, callee: &Definition, positional: &[Expression]) {
        for (argument, parameter) in positional.iter().zip(&callee.syntax.parameters) {
            let variable = argument.as_name().and_then(|name| self.variables.get_key_value(name));
            if let Some((name, _)) = variable.filter(|_| parameter.direction != Direction::In) {
                self.spent.insert(*name, (callee.syntax.name.clone(), self.heading.first));
            }
        }
    }
}
