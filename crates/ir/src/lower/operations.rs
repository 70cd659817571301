//! A call of an operation: which one it is, and the types of its results.

use tilescope_model::Code;
use tilescope_model::wording::sentence;
use tilescope_syntax::Call;

use super::context::{Body, Outcome};
use crate::diagnostic::Diagnostic;
use crate::infer::result_types;
use crate::ops::{Alias, Aliasing, Argument, CallSite, CoreQuery, Mismatch, Op, Overload, View};
use crate::program::{Kind, Placement};
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Axis, Level, TensorLayout, Type};

/// What other libraries have, and what to write here.
const RECIPES: [(&str, &str); 9] = [
    ("tanh", "Compute it from `pl.exp`."),
    ("sigmoid", "Write `pl.recip(pl.add(pl.exp(pl.neg(x)), 1.0))`."),
    ("softmax", "Compute it from `pl.row_max`, `pl.exp` and `pl.row_sum`."),
    ("sum", "Use `pl.row_sum` or `pl.col_sum`."),
    ("mean", "Use `pl.row_sum`, and multiply."),
    ("dot", "Use `pl.matmul`."),
    ("zeros", "Use `pl.full`."),
    ("ones", "Use `pl.full`."),
    ("where", "Use `pl.cmp` and `pl.sel`."),
];

/// What the statement around a call does with its result.
#[derive(Clone, Copy)]
pub(super) enum Usage<'a> {
    Discarded,
    Annotated(&'a ArrayType),
}

fn full_name(namespace: &str, name: &str) -> String {
    let root = if namespace.starts_with("pld") { "" } else { "pl" };
    Vec::from_iter([root, namespace, name].into_iter().filter(|part| !part.is_empty())).join(".")
}

fn unknown_operation(namespace: &str, name: &str) -> Diagnostic {
    let diagnostic =
        Diagnostic::new(Code::UnknownOperation, format!("There is no operation `{}`.", full_name(namespace, name)));
    if let Some(elsewhere) = Overload::named(name).first() {
        return diagnostic.remedy(format!("Did you mean `{}`?", full_name(elsewhere.spelling.namespaces[0], name)));
    }
    let is_near = |(known, _): &&(&str, &str)| strsim::osa_distance(known, name) <= usize::from(known.len() > 3);
    let diagnostic = RECIPES.iter().find(is_near).into_iter().fold(diagnostic, |own, (_, recipe)| own.remedy(*recipe));
    let neighbours = Overload::all().iter().filter(|overload| overload.spelling.namespaces.contains(&namespace));
    diagnostic.suggesting(name, neighbours.map(|overload| overload.spelling.name))
}

impl Body<'_, '_> {
    /// The compiler has a few operations in namespaces in which a user does not find them.
    fn overloads(&self, namespace: &str, name: &str) -> Vec<&'static Overload> {
        let named = Overload::named(name).iter().copied();
        let (mut own, others): (Vec<_>, Vec<_>) =
            named.partition(|overload| overload.spelling.namespaces.contains(&namespace));
        let is_plain = |namespace: &&str| ["", "tensor", "tile", "system"].contains(namespace);
        if !self.is_source() && is_plain(&namespace) {
            own.extend(others.into_iter().filter(|overload| overload.spelling.namespaces.iter().any(is_plain)));
        }
        own
    }

    /// `path` is without `pl.`.
    pub(super) fn operation(
        &mut self,
        call: &Call,
        path: &str,
        positional: Vec<Argument>,
        usage: Option<Usage>,
    ) -> Outcome<Argument> {
        let path = path.trim_start_matches("op.");
        let (namespace, name) = path.rsplit_once('.').unwrap_or(("", path));
        let overloads = self.overloads(namespace, name);
        if overloads.is_empty() {
            return Err(match self.is_source() {
                true => unknown_operation(namespace, name),
                false => Diagnostic::new(
                    Code::UnsupportedOperation,
                    format!("The operation `{}` is not supported.", call.callee),
                ),
            });
        }
        let mut keywords = Vec::new();
        for (key, value) in call.keywords.iter().filter(|(key, _)| key != "attrs") {
            keywords.push((key.as_str(), self.expression(value)));
        }
        let all_arguments = || positional.iter().chain(keywords.iter().map(|(_, value)| value));
        let first_level = all_arguments().find_map(|argument| self.type_of(argument).level());

        let mut mismatches = Vec::new();
        for overload in overloads {
            let namespaces = overload.spelling.namespaces;
            let level = match namespace {
                "tile" => Level::Tile,
                "tensor" => Level::Tensor,
                _ if namespaces.contains(&"tile") && !namespaces.contains(&"tensor") => Level::Tile,
                _ => first_level.unwrap_or(Level::Tensor),
            };
            let type_of = |value| self.function.ty(value);
            let stated = if let Some(Usage::Annotated(stated)) = usage { Some(stated) } else { None };
            let site = CallSite {
                type_of: &type_of,
                level,
                is_on_core: self.placement == Placement::Core,
                split: self.split,
                stated,
            };
            let mut op =
                match overload.spelling.bind(&positional, &keywords).and_then(|bound| overload.build(&bound, &site)) {
                    Ok(op) => op,
                    Err(mismatch) => {
                        mismatches.push((overload, mismatch));
                        continue;
                    }
                };
            let hazard = op.canonicalize(&site);
            hazard.into_iter().for_each(|hazard| self.report(hazard.about(&call.callee)));
            if !namespace.starts_with("pld") {
                self.require_level(&op, level, &format!("`{}`", call.callee))?;
            }
            if let Op::View(view) = op {
                return self.emit_view(view, usage);
            }
            return self.emit_host_call(call, op, usage);
        }

        // An argument that is not known may fit. A signature that the arguments were bound to is likelier to be meant.
        mismatches.sort_by_key(|(_, mismatch)| match mismatch {
            Mismatch::Unknown => 0,
            Mismatch::Argument { .. } => 1,
            Mismatch::Call(_) => 2,
        });
        let (overload, mismatch) = mismatches.swap_remove(0);
        if let Some(refusal) = self.explain(call, overload, mismatch) {
            return Err(refusal);
        }
        let operands = all_arguments().flat_map(Argument::values).collect();
        Ok(self.push_opaque(&call.callee.to_string(), None, operands))
    }

    fn explain(&self, call: &Call, overload: &Overload, mismatch: Mismatch) -> Option<Diagnostic> {
        let usage = format!("It is `{}`.", overload.spelling.text);
        Some(match mismatch {
            Mismatch::Argument { parameter, wanted, found } => {
                let message = format!(
                    "`{}` needs {wanted} as `{parameter}`, and this is {}.",
                    call.callee,
                    self.describe(&found)
                );
                match (wanted == "a tensor or a tile", parameter) {
                    (true, "lhs") => Diagnostic::new(Code::TypeMismatch, message).remedy("Put the scalar second."),
                    (true, _) => Diagnostic::new(Code::TypeMismatch, message),
                    (false, _) => Diagnostic::new(Code::BadArguments, message).remedy(usage),
                }
            }
            Mismatch::Call(reason) => Diagnostic::new(Code::BadArguments, sentence(&reason)).remedy(usage),
            Mismatch::Unknown => return None,
        })
    }

    /// Tensors and tiles meet only where an operation moves data between global memory and a core.
    pub(super) fn require_level(&self, op: &Op, level: Level, what: &str) -> Outcome<()> {
        if !self.is_source() || matches!(op, Op::Read(_) | Op::Write(_) | Op::Dim(_) | Op::Alias(_) | Op::ListSet(_)) {
            return Ok(());
        }
        let effects = op.effects(&self.function);
        for operand in op.definition().arrays(&self.function) {
            let is_global = effects.accesses.iter().any(|access| access.value == operand && access.is_global);
            let wanted = if is_global { Level::Tensor } else { level };
            let Some(found) = self.function.ty(operand).level().filter(|found| *found != wanted) else { continue };
            let name = self.function.name_of(operand);
            let subject = if name.is_empty() { "this".into() } else { format!("`{name}`") };
            let remedy = match found {
                Level::Tile => "Write a tile to a tensor with `pl.store`.",
                Level::Tensor => "Load it with `pl.load` first.",
            };
            let message = format!("{what} needs a {} here, and {subject} is a {}.", wanted.as_str(), found.as_str());
            return Err(Diagnostic::new(Code::TypeMismatch, message).about(name).remedy(remedy));
        }
        Ok(())
    }

    /// A view gives the bytes a new shape in the order in which they lie. In the layout DN that is column by column, so
    /// there the new shape is given between two swaps of the last axes.
    fn emit_view(&mut self, mut view: View, usage: Option<Usage>) -> Outcome<Argument> {
        let own_layout = self.function.array(view.input).map_or(TensorLayout::Nd, |input| input.layout);
        let layout = view.layout.unwrap_or(own_layout);
        let Some(mut shape) = view.shape.clone() else { return self.emit(view.into(), usage) };
        if own_layout == TensorLayout::Dn {
            view.input = self.plain_view(view.input, None)?;
        }
        if let (TensorLayout::Dn, Some(rows)) = (layout, Axis::Rows.position(shape.len())) {
            shape.swap(rows, rows + 1);
            view.input = self.plain_view(view.input, Some(shape))?;
            (view.shape, view.layout) = (None, Some(layout));
        }
        self.emit(view.into(), usage)
    }

    /// A view in the layout ND.
    fn plain_view(&mut self, input: ValueId, shape: Option<Vec<Expr>>) -> Outcome<ValueId> {
        let view = View { input, shape, valid_shape: None, layout: Some(TensorLayout::Nd) };
        Ok(self.emit(view.into(), None)?.values().pop().unwrap_or(input))
    }

    /// The compiler gives a host's collective to each chip in a call of its own.
    fn emit_host_call(&mut self, call: &Call, op: Op, usage: Option<Usage>) -> Outcome<Argument> {
        if let (Op::Query(query), Some(ranks)) = (&op, self.all.environment.world_size())
            && query.what == CoreQuery::WorldSize
        {
            return Ok(Argument::Operand(ranks.into()));
        }
        let Some(device) = call.option("device") else { return self.emit(op, usage) };
        let kind = crate::ScopeKind::Rank(self.scalar(device));
        let mut result = Ok(Argument::UNKNOWN);
        let body = self.nested(|body| result = body.emit(op, usage));
        self.push(Kind::Scope(crate::Scope { kind, body }), Vec::new());
        result
    }

    /// Adds an operation to the block at hand, and gives its results.
    pub(super) fn emit(&mut self, op: Op, usage: Option<Usage>) -> Outcome<Argument> {
        let types = match result_types(&op, &self.function, self.all.environment.platform()) {
            Ok(inferred) => {
                let culprit = format!("pl.{}", if inferred.hazards.is_empty() { "" } else { op.name() });
                inferred.hazards.into_iter().for_each(|hazard| self.report(hazard.about(&culprit)));
                inferred.results
            }
            // The annotation still gives the type, and a run that gets here says what is wrong.
            Err(_) if !self.is_source() => vec![Type::Unknown; op.definition().result_count()],
            Err(diagnostic) => return Err(diagnostic),
        };
        let aliasing = op.effects(&self.function).result;
        if matches!(usage, Some(Usage::Discarded)) {
            self.push(Kind::Op(op), Vec::new());
            return Ok(Argument::UNKNOWN);
        }
        // The cube adds in place, which shows where the accumulator is a part of a larger tile.
        if let (Op::Matmul(_), Aliasing::Tied(accumulator)) = (&op, aliasing)
            && self.windows.contains(&accumulator)
        {
            self.push(Kind::Op(op), Vec::new());
            return self.emit(Alias { input: accumulator }.into(), usage);
        }

        let is_loose = self.is_loosely_typed(&op);
        let results = Vec::from_iter(types.into_iter().map(|ty| self.function.add_value("", ty)));
        self.function.values[results[0].index()].is_loosely_typed = is_loose;
        self.note_aliasing(results[0], &op, aliasing);
        self.push(Kind::Op(op), results.clone());
        let mut arguments = Vec::from_iter(results.into_iter().map(|result| Argument::Operand(result.into())));
        Ok(if arguments.len() == 1 { arguments.remove(0) } else { Argument::List(arguments) })
    }

    fn note_aliasing(&mut self, result: ValueId, op: &Op, aliasing: Aliasing) {
        match aliasing {
            Aliasing::Window(whole) if self.function.tile(whole).is_some() => _ = self.windows.insert(result),
            Aliasing::View(whole) | Aliasing::InPlace(whole) if self.windows.contains(&whole) => {
                _ = self.windows.insert(result)
            }
            _ => {}
        }
        let Some(operand) = aliasing.shared() else { return };
        let own = self.function.ty(operand);
        if *self.function.ty(result) == Type::Unknown
            && matches!(op, Op::Alias(_) | Op::Assemble(_) | Op::Store(_) | Op::Write(_))
        {
            self.function.values[result.index()].ty = own.clone();
        }
        // A write can make more of a core's own tensor valid, and then the result is not the same.
        let own = self.function.ty(operand);
        let keeps_valid =
            !matches!(op, Op::Assemble(_)) || own.as_array().is_none_or(|own| !own.has_partial_valid_shape());
        let is_same = matches!(op, Op::Alias(_)) || matches!(aliasing, Aliasing::InPlace(_));
        if is_same && keeps_valid && own.level() != Some(Level::Tile) {
            self.same_as.insert(result, operand);
        }
    }

    /// PyPTO types a tensor's product by `out_dtype`, and a tensor with a wider scalar by that scalar. Then it lowers
    /// both to tiles of another type, and adds no cast.
    fn is_loosely_typed(&self, op: &Op) -> bool {
        let tensor_type =
            |value: ValueId| self.function.array(value).filter(|array| !array.is_tile()).map(|array| array.data_type);
        let mut inherits = false;
        op.for_each_array(&self.function, &mut |operand| {
            inherits |= self.function.values[operand.index()].is_loosely_typed
        });
        match op {
            Op::Cast(_) | Op::Store(_) => false,
            Op::Assemble(assemble) => self.function.values[assemble.target.index()].is_loosely_typed,
            Op::Matmul(product) => match (product.acc, tensor_type(product.lhs)) {
                (Some(accumulator), _) => self.function.values[accumulator.index()].is_loosely_typed,
                (None, own) => own.is_some_and(|own| product.out_dtype.unwrap_or(own) != own.accumulator()),
            },
            Op::Binary(binary) => match (tensor_type(binary.lhs), self.function.expr_type(&binary.rhs)) {
                (Some(own), Type::Scalar(scalar)) if !matches!(binary.rhs, Expr::Integer(_)) => {
                    inherits || own.promoted(scalar) != own
                }
                _ => inherits,
            },
            _ => inherits,
        }
    }
}
