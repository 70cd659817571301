//! A function: its parameters, its attributes and what it returns.

use super::context::Returned;
use tilescope_model::Code;
use tilescope_syntax::names::unused_name;
use tilescope_syntax::{self as syntax, DataType, Direction, Expression, FunctionKind, StatementKind, keyword};

use super::context::{Body, Lowering, PassedOn, Signature};
use super::environment::{DefinitionId, Dialect, Global};
use super::headers::{scope_kind, split_axis};
use crate::diagnostic::Diagnostic;
use crate::ops::{Alias, Argument};
use crate::program::{Attributes, Exit, Parameter, Placement};
use crate::scalar::Expr;
use crate::types::{ArrayType, Dimension, Level, Type};

/// Of those that one argument is passed on to, when looking for a dynamic extent.
const MAX_FOLLOWED_PARAMETERS: usize = 256;

/// What a call gives for a parameter.
#[derive(Clone, Debug)]
pub(super) enum Given {
    Value(Type),
    /// A scalar that PyPTO knows once it has inlined the function and unrolled the loops.
    Unrolled(Type),
    /// Something that only Python holds, such as a type. The function is lowered for it, and has no such parameter.
    Constant(Argument),
}

impl Given {
    fn as_type(&self) -> Option<&Type> {
        if let Given::Value(ty) | Given::Unrolled(ty) = self { Some(ty) } else { None }
    }
}

/// All but the plain values. As a text it tells -0.0 from 0.0, which comparing would not.
fn described(placement: Placement, given: &[Given]) -> String {
    let constants = given.iter().enumerate().filter(|(_, given)| !matches!(given, Given::Value(_)));
    format!("{placement:?} {:?}", Vec::from_iter(constants))
}

impl<'e> Lowering<'e> {
    /// `given` is `None` where the user calls it.
    pub(super) fn function(&mut self, id: DefinitionId, given: Option<&[Given]>, caller: Placement) -> Signature {
        let definition = self.environment.definition(id);
        let placement = match definition.kind() {
            _ if definition.is_on_host() => Placement::Host,
            FunctionKind::Inline => caller,
            FunctionKind::Orchestration => Placement::Control,
            kind if kind.is_on_core() => Placement::Core,
            _ => Placement::Unknown,
        };
        let given = given.filter(|_| definition.dialect() != Dialect::Printed);
        let key = (id, given.map_or(String::new(), |given| described(placement, given)));
        let types = given.unwrap_or_default().iter().filter_map(Given::as_type);
        let mut lowered = self.signatures.get(&key).into_iter().flatten();
        if let Some((_, known)) = lowered.find(|(own, _)| own.iter().eq(types.clone())) {
            return known.clone();
        }

        self.open.push(id);
        let mut body = Body::new(self, id, placement);
        body.lower(given);
        let results = body.results();
        let mut function = body.function;
        self.open.pop();

        function.name = unused_name(&function.name, self.functions.iter().map(|(_, other)| &other.name[..]));
        let signature = Signature { name: function.name.clone(), results };
        self.functions.push((id, function));
        self.signatures.entry(key).or_default().push((types.cloned().collect(), signature.clone()));
        signature
    }

    /// `@pl.jit` makes an extent dynamic if a function that the parameter is passed on to has a `pl.dynamic` there.
    fn is_dynamic(
        &mut self,
        id: DefinitionId,
        name: &str,
        axis: usize,
        seen: &mut Vec<(DefinitionId, String)>,
    ) -> bool {
        if seen.len() >= MAX_FOLLOWED_PARAMETERS || seen.contains(&(id, name.into())) {
            return false;
        }
        seen.push((id, name.into()));
        let function = self.environment.definition(id).syntax;
        let parameter = function.parameters.iter().find(|parameter| parameter.name == name);
        let extent = parameter.and_then(|parameter| parameter.annotation.as_ref()?.as_shaped()?.shape.get(axis));
        if extent
            .is_some_and(|extent| matches!(self.environment.lookup(id, extent), Global::Constant(Expression::Name(_))))
        {
            return true;
        }
        let passed_on = self.passed_on(id).iter().filter(|passed| passed.name == name);
        let receivers = Vec::from_iter(passed_on.map(|passed| (passed.callee, passed.parameter)));
        receivers.into_iter().any(|(callee, parameter)| self.is_dynamic(callee, parameter, axis, seen))
    }

    fn passed_on(&mut self, id: DefinitionId) -> &[PassedOn<'e>] {
        if !self.passed_on.contains_key(&id) {
            let mut passed = Vec::new();
            for call in self.environment.definition(id).syntax.statements().flat_map(syntax::Statement::calls) {
                let Some(callee) = self.callee_of(id, call) else { continue };
                let parameters = &self.environment.definition(callee).syntax.parameters;
                for (argument, parameter) in call.arguments.iter().zip(parameters) {
                    passed.extend(argument.as_name().map(|name| PassedOn { name, callee, parameter: &parameter.name }));
                }
            }
            self.passed_on.insert(id, passed);
        }
        &self.passed_on[&id]
    }
}

/// A word that drops the runtime's order counts before one that adds to it.
fn ordered_by_hand(function: &syntax::Function) -> Option<&'static str> {
    let mut calls = Vec::new();
    for statement in function.statements() {
        calls.extend(statement.calls());
        match &statement.kind {
            StatementKind::With { scope, .. } => calls.push(scope),
            StatementKind::For(looped) => calls.push(&looped.range),
            _ => {}
        }
    }
    let is_used = |word: &&str| {
        let is_named = |call: &syntax::Call| scope_kind(call).rsplit('.').next() == Some(word);
        let is_set = |call: &syntax::Call| call.option(word).is_some_and(|value| value.constant() != Some(0));
        calls.iter().any(|call| is_named(call) || is_set(call))
            || function.attribute("ordered_by_hand").and_then(Expression::as_text) == Some(word)
    };
    Attributes::DROPS_ORDER.into_iter().chain(Attributes::ADDS_ORDER).find(is_used)
}

impl<'e> Body<'_, 'e> {
    fn lower(&mut self, given: Option<&[Given]>) {
        let syntax = self.definition.syntax;
        let split = split_axis(syntax.attribute("split").or(keyword(&syntax.options, "split")));
        self.function.attributes.split = split;
        self.function.attributes.has_buffer_ir = syntax.has_buffer_ir;
        self.function.attributes.ordered_by_hand = ordered_by_hand(syntax);
        self.function.attributes.has_only_stated_scopes = !self.has_automatic_scopes();
        let asks_lane = || {
            syntax
                .statements()
                .flat_map(|own| own.calls())
                .any(|call| call.builtin().is_some_and(|path| path.ends_with("get_subblock_idx")))
        };
        // `ExpandMixedKernel` marks a function that is not split, and only a later pass makes its second lane idle.
        let is_marked = syntax.attribute("dual_aiv_dispatch").is_some_and(|dual| dual.constant() == Some(1));
        self.function.attributes.is_dual =
            is_marked && split.is_some() || (is_marked || syntax.attribute("split_aiv").is_some()) && asks_lane();

        for (position, parameter) in syntax.parameters.iter().enumerate() {
            self.parameter(parameter, given.map(|given| &given[position]));
        }
        let overlapping = syntax.attribute("overlapping").and_then(Expression::as_items).unwrap_or_default();
        for name in overlapping.iter().filter_map(Expression::as_text) {
            let value = self.variables.get(name).and_then(|variable| variable.value.to_expr()?.as_value());
            self.function.attributes.overlapping.extend(value);
        }

        self.require_one_return();
        let language = self.definition.foreign_language();
        let mut body = self.nested(|body| {
            if let Some(problem) = body.definition.problem.clone().filter(|_| language.is_none()) {
                body.push_opaque("", Some(problem), Vec::new());
            }
            syntax.parameters.iter().for_each(|parameter| body.limit_parameter(parameter));
            match language {
                Some(language) => body.foreign_body(language),
                None => body.statements(&syntax.body),
            }
        });
        body.exit = Exit::Return;
        self.report_stale_reads();
        self.function.body = body;
    }

    /// PyPTO puts an inline function's statements in place of its call, so only the last may return.
    fn require_one_return(&mut self) {
        if self.function.kind != FunctionKind::Inline {
            return;
        }
        let nested = self.definition.syntax.body.iter().flat_map(syntax::Statement::blocks);
        let mut nested = nested.flat_map(|block| syntax::statements_in(block));
        let Some(early) = nested.find(|statement| matches!(statement.kind, syntax::StatementKind::Return(_))) else {
            return;
        };
        let heading = std::mem::replace(&mut self.heading, early.lines);
        let diagnostic = Diagnostic::new(Code::UnsupportedSyntax, "An inline function can return only at its end.");
        self.report(diagnostic.about("return").remedy("Put the rest of the function under an `if`."));
        self.heading = heading;
    }

    /// It may do anything to its parameters, and it gives back as many of its outputs as its signature says.
    fn foreign_body(&mut self, language: &str) {
        let name = &self.definition.syntax.name;
        let message =
            format!("`{name}` is written in {language}, so what it does is not checked, and it cannot be run.");
        let note = Diagnostic::new(Code::NotChecked, message).about(name);
        let parameters = &self.function.parameters;
        let outputs = parameters.iter().filter(|parameter| parameter.direction != Direction::In);
        let count = match &self.definition.syntax.returns {
            Some(syntax::Type::Tuple(members)) => members.len(),
            Some(_) => 1,
            None => usize::MAX,
        };
        let outputs = outputs.take(count).map(|parameter| parameter.value.into()).collect();
        self.push_opaque(name, Some(note.clause()), parameters.iter().map(|parameter| parameter.value).collect());
        self.report(note);
        self.exit = Some((Exit::Return, outputs, self.span.clone()));
    }

    /// `given` is `None` for an entry.
    fn parameter(&mut self, parameter: &'e syntax::Parameter, given: Option<&Given>) {
        let name = parameter.name.as_str();
        let is_entry = given.is_none();
        let is_unrolled = matches!(given, Some(Given::Unrolled(_)));
        let given = match given {
            Some(Given::Constant(constant)) => return self.define(name, constant.clone()),
            Some(Given::Value(given) | Given::Unrolled(given)) => Some(given.clone()),
            None => self.all.environment.given_type(name).map(Type::Array),
        };
        self.require_annotation(parameter);
        self.require_known_extents(parameter.annotation.as_ref());
        let annotation = parameter.annotation.as_ref().map(|annotation| self.resolve(annotation));
        let stated = annotation.as_ref().map_or(Type::Unknown, |annotation| self.annotated_type(annotation));

        let is_inline = self.function.kind == FunctionKind::Inline;
        let ty = match (&stated, given) {
            (Type::Scalar(_), _) | (_, None | Some(Type::Unknown)) => stated,
            (Type::Unknown | Type::Unranked(_), Some(given)) => given,
            // `@pl.jit` compiles a callee for what it is given, whatever its annotations say.
            (Type::Array(stated), Some(Type::Array(given)))
                if !is_entry && (is_inline || self.dialect == Dialect::Jit) =>
            {
                Type::Array(self.specialized(name, stated, given))
            }
            (Type::Array(stated), _) if is_entry && self.dialect == Dialect::Jit => {
                Type::Array(self.as_called(name, stated))
            }
            _ => stated,
        };
        let is_annotated =
            ty.as_array().is_some_and(|array| array.memref.is_some() || array.is_tile()) && !self.is_source();
        let value = self.function.add_value(name, ty);
        self.function.values[value.index()].is_annotated = is_annotated;
        self.unrolled.extend(is_unrolled.then_some(value));
        let shaped = annotation.as_ref().and_then(syntax::Type::as_shaped);
        let symbols = shaped.map_or(Vec::new(), |shaped| self.declare_symbols(value, shaped));
        self.function.parameters.push(Parameter { value, direction: parameter.direction, symbols });
        self.define(name, Argument::Operand(value.into()));
        if !matches!(self.function.ty(value), Type::Scalar(_)) {
            self.first_values.insert((name, 0), Argument::Operand(value.into()));
        }
    }

    /// The type of a parameter that is annotated as `stated`, and is `given` an argument.
    fn specialized(&mut self, name: &str, stated: &ArrayType, mut given: ArrayType) -> ArrayType {
        if given.layout == Default::default() {
            given.layout = stated.layout;
        }
        // Where the two annotations disagree, neither binds an extent that PyPTO leaves open.
        if given.has_other_shape(stated) {
            for (axis, dimension) in given.dimensions.iter_mut().enumerate() {
                if self.all.is_dynamic(self.id, name, axis, &mut Vec::new()) {
                    *dimension = Dimension::whole(Expr::Unknown);
                }
            }
        }
        given
    }

    /// `@pl.jit` compiles an entry for its arguments too. A dynamic extent stays so.
    fn as_called(&self, name: &str, stated: &ArrayType) -> ArrayType {
        let mut own = stated.clone();
        let argument = self.all.environment.argument(self.id, name).filter(|(shape, _)| shape.len() == stated.rank());
        let Some((shape, data_type)) = argument else { return own };
        own.data_type = data_type.unwrap_or(own.data_type);
        for (dimension, extent) in own.dimensions.iter_mut().zip(shape) {
            if dimension.extent.differs(&Expr::of_count(*extent)) {
                *dimension = Dimension::whole(Expr::of_count(*extent));
            }
        }
        own
    }

    fn require_annotation(&mut self, parameter: &syntax::Parameter) {
        let name = &parameter.name;
        let diagnostic = match (&parameter.annotation, self.dialect) {
            (None, Dialect::Function | Dialect::Jit) => {
                Diagnostic::new(Code::MissingAnnotation, format!("`{name}` has no type."))
                    .remedy("Write `pl.Tensor[[…], pl.FP32]` or `pl.Scalar[pl.INDEX]`.")
            }
            (Some(written @ syntax::Type::Other(alias)), Dialect::Jit)
                if alias.as_name().is_some() && matches!(self.resolve(written), syntax::Type::Tensor(_)) =>
            {
                let message =
                    format!("`{name}` is annotated through the alias `{alias}`, which `@pl.jit` does not follow.");
                Diagnostic::new(Code::MissingAnnotation, message)
                    .remedy("Write `pl.Tensor[[…], dtype]` out in the signature.")
            }
            _ => return,
        };
        self.report(diagnostic.about(name));
    }

    /// A parameter's annotation may state that less of it is valid than its caller knows.
    fn limit_parameter(&mut self, parameter: &'e syntax::Parameter) {
        let Some(annotation) = &parameter.annotation else { return };
        let Some(input) = self.variables.get(&parameter.name[..]).and_then(|own| own.value.to_expr()?.as_value())
        else {
            return;
        };
        let Some(syntax::Type::Tensor(shaped)) = Some(self.resolve(annotation)) else { return };
        let Some(limit) = self.valid_limit(&shaped) else { return };
        let limited = self.push_op(Alias { input }, self.function.ty(input).clone());
        self.function.values[limited.index()].name = parameter.name.clone();
        self.instructions.last_mut().into_iter().for_each(|alias| alias.valid_limit = Some(limit.clone()));
        self.same_as.insert(limited, input);
        self.rebind(&parameter.name, Argument::Operand(limited.into()));
    }

    fn results(&self) -> Vec<Returned> {
        let returns =
            self.function.body.all_blocks().filter(|block| block.exit == Exit::Return && !block.values.is_empty());
        let returns = Vec::from_iter(returns.map(|block| &block.values));
        let mut results = Vec::new();
        for position in 0..returns.first().map_or(0, |values| values.len()) {
            let all = Vec::from_iter(returns.iter().map(|values| values.get(position).unwrap_or(&Expr::Unknown)));
            let types = all.iter().map(|value| self.function.expr_type(value));
            let ty = types.reduce(|a, b| a.join(&b).unwrap_or(Type::Unknown)).unwrap_or(Type::Unknown);
            let original = self.original(all[0]);
            let parameter = original.as_value().and_then(|value| self.function.parameter_position(value));
            let is_always = all.iter().all(|value| self.original(value) == original) && !matches!(ty, Type::Scalar(_));
            let ty = ty.as_array().map_or(ty.clone(), |array| array.view().into());
            let is_unrolled = self.function.kind == FunctionKind::Inline && all.len() == 1 && self.is_unrolled(all[0]);
            results.push(Returned { ty, parameter: parameter.filter(|_| is_always), is_unrolled });
        }
        results
    }
}

/// The type that a bare name gives, as in `x: pl.Tensor` or `n: int`.
pub(super) fn named_type(annotation: &Expression) -> Type {
    match (annotation.as_member(), annotation.as_name()) {
        (Some("Tensor" | "DistributedTensor"), _) => Type::Unranked(Level::Tensor),
        (Some("Tile"), _) => Type::Unranked(Level::Tile),
        (Some(member), _) => DataType::named(member).map_or(Type::Unknown, Type::Scalar),
        (_, Some("int")) => Type::INDEX,
        (_, Some("float")) => Type::Scalar(DataType::Fp32),
        (_, Some("bool")) => Type::BOOL,
        _ => Type::Unknown,
    }
}
