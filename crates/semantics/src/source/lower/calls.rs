//! Calls of the user's own functions, of Python's, and of those in `pl` that are no operation.

use tilescope_ir::{Call, Callee, Direction, Expression, FunctionKind, Keyword};
use tilescope_model::Code;

use super::expressions::builtin;
use super::names::State;
use super::{Body, Outcome, Plane, kind_of};
use crate::source::constants;
use crate::source::modules::{Global, KernelAt, WORLD_SIZE};
use crate::source::report::Mistake;
use crate::source::sort::{Grid, Sort, Typed};

/// Of calls within calls.
const DEEPEST: usize = 24;
/// Each set of argument types makes a function of its own.
const MOST_FUNCTIONS: usize = 2000;

/// What a call gives, in the caller's terms.
fn returned(sort: &Sort, arguments: &[Typed]) -> Sort {
    match sort {
        Sort::Grid(Grid { parameter: Some(at), shape, .. }) => match &arguments[*at].sort {
            Sort::Grid(given) => Sort::Grid(Grid { shape: shape.clone().or(given.shape.clone()), ..given.clone() }),
            _ => Sort::Unknown,
        },
        Sort::Items(items) => Sort::Items(items.iter().map(|it| returned(it, arguments)).collect()),
        other => other.clone(),
    }
}

impl Body<'_, '_> {
    pub(super) fn call(&mut self, call: &Call) -> Outcome<Typed> {
        let name = match (&call.callee, &call.arguments[..]) {
            (Callee::Builtin(name), [target, index, source]) if name == Call::SUBSCRIPT_WRITE => {
                return self.subscript_write(target, index, source).map_err(|it| it.about(target));
            }
            (Callee::Builtin(_), [function, arguments @ ..]) if call.is_submission() => {
                return self.submission(call, function, arguments);
            }
            (Callee::Builtin(name), _) => name,
            _ => return self.function_call(&call.callee.to_string(), &call.arguments, &call.keywords),
        };
        match &name[..] {
            "static_print" => return Ok(Typed::integer(0)),
            "func_attr" => return Ok(Typed { expression: Expression::Call(call.clone().into()), sort: Sort::Option }),
            "dynamic" => return Ok(Typed { expression: Expression::Ellipsis, sort: Sort::INDEX }),
            _ => {}
        }
        let arguments = self.expressions(&call.arguments);
        let keywords = Vec::from_iter(
            call.keywords.iter().filter(|it| it.0 != "attrs").map(|(key, it)| (key.clone(), self.expression(it))),
        );
        let as_it_is = |sort| {
            Ok(Typed {
                expression: builtin(
                    name,
                    arguments.iter().chain(keywords.iter().map(|it| &it.1)).map(|it| it.expression.clone()).collect(),
                ),
                sort,
            })
        };
        let are_scalars = arguments.first().is_some_and(|it| matches!(it.sort, Sort::Scalar(_)))
            && arguments.iter().all(|it| it.sort.grid().is_none());
        match (&name[..], &arguments[..]) {
            ("static_assert", [truth, reason @ ..]) if truth.expression.constant() == Some(0) => {
                let reason =
                    reason.first().and_then(|it| it.expression.as_text()).map_or(String::new(), |it| format!(": {it}"));
                Err(Mistake::new(Code::FailedAssertion, format!("This assertion fails{reason}.")))
            }
            ("static_assert", _) => Ok(Typed::integer(0)),
            ("cond", _) => as_it_is(Sort::TRUTH),
            ("const" | "cast", [_, rest @ ..]) if are_scalars => {
                as_it_is(Sort::Scalar(rest.first().or(keywords.first().map(|it| &it.1)).and_then(Typed::data_type)))
            }
            ("const", _) => Ok(Typed::UNKNOWN),
            ("min" | "max" | "tile.min" | "tile.max", [a, b]) if a.sort.grid().is_none() && b.sort.grid().is_none() => {
                let known = constants::call(&name[name.len() - 3..], &[a.expression.clone(), b.expression.clone()]);
                known.map_or_else(|| as_it_is(a.sort.clone().or(&b.sort)), |it| Ok(Typed::constant(it)))
            }
            ("min" | "max", _) => Err(Mistake::new(Code::TypeMismatch, format!("`pl.{name}` takes two scalars."))
                .fix(format!("Use `pl.{name}imum` for two operands, or `pl.row_{name}` for one."))),
            ("add" | "sub" | "mul" | "div", [a, b]) if are_scalars => {
                let at = ["add", "sub", "mul", "div"].iter().position(|it| it == name).unwrap_or(0);
                tilescope_ir::BinaryOperator::spelt(["+", "-", "*", "/"][at])
                    .map_or(Ok(Typed::UNKNOWN), |it| super::expressions::binary(it, a.clone(), b.clone()))
            }
            _ => self.operation(name, arguments, keywords),
        }
    }

    /// A call whose meaning is not known here. The interpreter refuses it by name.
    pub(super) fn unsupported(&mut self, callee: Callee, arguments: Vec<Typed>) -> Typed {
        let message = format!("`{callee}` is not supported here: its result is not checked, and it cannot be run.");
        if !self.all.report.findings.iter().any(|it| it.message == message) {
            self.report(Mistake::new(Code::UnsupportedOperation, message).about(&callee));
        }
        arguments.iter().for_each(|it| self.note_escape(&it.sort));
        let arguments = arguments.into_iter().map(|it| it.expression).collect();
        Typed {
            expression: Expression::Call(Call { callee, arguments, keywords: Vec::new() }.into()),
            sort: Sort::Unknown,
        }
    }

    fn submission(&mut self, call: &Call, function: &Expression, arguments: &[Expression]) -> Outcome<Typed> {
        let Typed { expression, sort } = self.function_call(&function.to_string(), arguments, &[])?;
        let keywords = self.options(&call.keywords);
        let Some(Call { callee: Callee::Function(name), arguments, .. }) = expression.as_call() else {
            return Ok(Typed::UNKNOWN);
        };
        let arguments = [Expression::Attribute(Expression::Name("self".into()).into(), name.clone())]
            .into_iter()
            .chain(arguments.iter().cloned())
            .collect();
        // The results may come as one tuple before the task's id, or one by one.
        let sort = if let Sort::Grid(_) = sort { Sort::Items(vec![sort, Sort::Scalar(None)]) } else { Sort::Unknown };
        Ok(Typed {
            expression: Expression::Call(Call { callee: call.callee.clone(), arguments, keywords }.into()),
            sort,
        })
    }

    fn function_call(&mut self, path: &str, arguments: &[Expression], keywords: &[Keyword]) -> Outcome<Typed> {
        let found = match path.strip_prefix("self.") {
            Some(name) => self
                .at
                .siblings()
                .iter()
                .position(|it| it.function.name == name)
                .map_or(Global::Missing, |member| Global::Kernel(KernelAt { member, ..self.at.clone() })),
            None if path.split('.').next().is_some_and(|it| self.names.variables.contains_key(it)) => Global::Opaque,
            None => self.all.modules.lookup_dotted(&self.at.file, path),
        };
        if let Global::Kernel(at) = found {
            return self.kernel_call(&at, arguments, keywords).map_err(|it| it.about(path));
        }
        if path.rsplit_once('.').is_some_and(|it| it.1 == WORLD_SIZE)
            && let Global::Constant(ranks) = self.all.modules.lookup(&self.at.file, WORLD_SIZE, usize::MAX)
        {
            return Ok(Typed::constant(ranks));
        }
        let mut given = self.expressions(arguments);
        if let Some(value) = constants::call(path, &Vec::from_iter(given.iter().map(|it| it.expression.clone()))) {
            return Ok(Typed::constant(value));
        }
        let python = |remedy: &str| {
            Err(Mistake::new(
                Code::UnsupportedSyntax,
                format!("`{path}` is not part of the language: a kernel is parsed, and never run by Python."),
            )
            .fix(remedy))
        };
        match (found, path) {
            (Global::Missing, "print") => {
                python("See a value with `tilescope run --print NAME`, or a type with `pl.static_print`.")
            }
            (Global::Missing, "min" | "max" | "abs" | "int" | "float" | "len")
                if given.iter().any(|it| it.sort == Sort::Unknown) =>
            {
                Ok(Typed::UNKNOWN)
            }
            (Global::Missing, "min" | "max" | "abs") => python(&format!("Use `pl.{path}`.")),
            (Global::Missing, "int" | "float") => python("Use `pl.cast`."),
            (Global::Missing, "len") => python("Use `pl.tensor.dim`."),
            (Global::Missing, _) => {
                let known = self
                    .at
                    .siblings()
                    .iter()
                    .map(|it| &it.function.name)
                    .chain(self.at.file.module.bindings.iter().map(|it| &it.0));
                Err(Mistake::new(Code::UndefinedName, format!("`{path}` is not defined."))
                    .suggesting(path.trim_start_matches("self."), known.map(String::as_str)))
            }
            _ => {
                given.extend(keywords.iter().flat_map(|it| it.1.names()).filter_map(|it| {
                    Some(Typed {
                        expression: Expression::Name(it.into()),
                        sort: self.names.variables.get(it)?.sort.clone(),
                    })
                }));
                Ok(self.unsupported(Callee::Other(path.into()), given))
            }
        }
    }

    /// In the order of the parameters. The keywords that are left are for the runtime.
    fn bound_arguments(
        &mut self,
        at: &KernelAt,
        arguments: &[Expression],
        keywords: &[Keyword],
    ) -> Outcome<Vec<Typed>> {
        let (kernel, bad) = (at.kernel(), |message| Err(Mistake::new(Code::BadArguments, message)));
        let (name, parameters) = (&kernel.function.name, &kernel.function.parameters);
        if arguments.len() > parameters.len() {
            return bad(format!(
                "`{name}` takes {}, not {}.",
                tilescope_model::wording::counted(parameters.len(), "argument"),
                arguments.len()
            ));
        }
        let mut given = self.expressions(arguments);
        for parameter in &parameters[arguments.len()..] {
            match (
                tilescope_ir::keyword(keywords, &parameter.name),
                tilescope_ir::keyword(&kernel.defaults, &parameter.name),
            ) {
                (Some(value), _) => given.push(self.expression(value)),
                (_, Some(default)) => given.push(Typed::constant(self.folded(default))),
                // The runtime makes the outputs that a call leaves out.
                _ if parameter.direction == Direction::Out && at.class().is_some() => break,
                _ => return bad(format!("`{name}` needs `{}`.", parameter.name)),
            }
        }
        Ok(given)
    }

    fn check_callee(&mut self, at: &KernelAt) -> Outcome<()> {
        let (kernel, misplaced) =
            (at.kernel(), |message: String, remedy| Err(Mistake::new(Code::MisplacedOperation, message).fix(remedy)));
        let name = &kernel.function.name;
        match (&kernel.decorator[..], kind_of(kernel)) {
            _ if self.all.open.contains(&at.id()) => {
                return misplaced(format!("`{name}` calls itself."), "Use a loop.");
            }
            ("jit", _) if self.at.kernel().decorator != "jit.host" => {
                return misplaced(
                    format!("`{name}` is an entry, which only Python can call."),
                    "Make it `@pl.jit.inline` or `@pl.jit.incore`.",
                );
            }
            (_, FunctionKind::InCore) if self.plane == Plane::Core && self.is_jit() => {
                return misplaced(
                    format!("`{name}` is a task, and code on a core cannot start one."),
                    "Call it outside `pl.at`, or make it `@pl.jit.inline`.",
                );
            }
            ("jit.opaque", _) => {
                let mistake = Mistake::new(
                    Code::OpaqueCall,
                    format!("PyPTO fails to generate code for a call of `{name}`, which is `@pl.jit.opaque`."),
                );
                self.report(mistake.about(name).fix("Make it `@pl.jit.inline`."));
            }
            _ => {}
        }
        Ok(())
    }

    fn kernel_call(&mut self, at: &KernelAt, arguments: &[Expression], keywords: &[Keyword]) -> Outcome<Typed> {
        let (function, kind) = (&at.kernel().function, kind_of(at.kernel()));
        let mut given = self.bound_arguments(at, arguments, keywords)?;
        self.check_callee(at)?;
        if self.all.open.len() >= DEEPEST
            || self.all.functions.len() >= MOST_FUNCTIONS
            || at.kernel().decorator == "jit.extern"
        {
            return Ok(self.unsupported(Callee::Other(function.name.clone()), given));
        }
        let count = given.len();
        given.resize(function.parameters.len(), Typed::UNKNOWN);
        let signature =
            self.all.function(at, Some(&Vec::from_iter(given.iter().map(|it| it.sort.clone()))), self.plane);
        for ((argument, usage), parameter) in given.iter().zip(&signature.usages).zip(&function.parameters) {
            if usage.written.is_some() {
                self.note_write(&argument.sort);
            } else if usage.escapes {
                self.note_escape(&argument.sort);
            }
            let is_spent = parameter.direction != Direction::In
                && kind != FunctionKind::Inline
                && at.kernel().decorator.starts_with("jit.");
            if let Some(variable) =
                argument.expression.as_name().filter(|_| is_spent).and_then(|it| self.names.variables.get_mut(it))
            {
                variable.state = State::Spent(function.name.clone(), self.lines.first);
            }
        }
        let sort = returned(&signature.returns, &given);
        let arguments = given.into_iter().take(count).map(|it| it.expression).collect();
        let keywords = self.options(&Vec::from_iter(
            keywords.iter().filter(|it| function.parameters.iter().all(|own| own.name != it.0)).cloned(),
        ));
        Ok(Typed {
            expression: Expression::Call(Call { callee: Callee::Function(signature.name), arguments, keywords }.into()),
            sort,
        })
    }
}
