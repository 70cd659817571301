//! Folds constants, follows aliases and types every name. A function is compiled for the shapes that it is called with.
//!
//! A tensor is a reference, so what writes one gives no new value: its result is an alias too.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{
    BinaryOperator, Call, Callee, DataType, Expression, Function, Program, Statement, StatementKind, Target, Type,
};

use super::{Context, dead_code};
use crate::refusal::{Refusal, Result, refuse};
use crate::types::{Types, is_on_tiles, wide};
use crate::writing::{Rewrite, Writer, integer, returned, substitute, value};

/// In characters. Sums of sums would grow without end.
const LONGEST_SUM: usize = 200;

pub(super) fn run(program: &mut Program, context: &Context) -> Result<()> {
    let mut functions = Functions { old: std::mem::take(&mut program.functions), ..Functions::default() };
    functions.specialised(context.entry, None)?;
    program.functions = functions.new.into_iter().map(|it| it.function).collect();
    Ok(())
}

/// Works out what depends on no name.
pub(super) fn fold(expression: &mut Expression) {
    use BinaryOperator::{Add, Multiply, Subtract};
    let is_literal = |it: &Expression| {
        matches!(it, Expression::Integer(_) | Expression::Float(_) | Expression::Boolean(_) | Expression::Symbol(_))
    };
    expression.rewrite(&mut |it| {
        let is_scalar = match &*it {
            Expression::Call(call) => call.operation().is_none() && call.function().is_none(),
            other => matches!(other, Expression::Unary(..) | Expression::Binary(..)),
        };
        let literal =
            (is_scalar && it.parts().into_iter().all(is_literal)).then(|| tilescope_semantics::literal_of(it));
        let simpler = literal.flatten().or_else(|| match it {
            Expression::Binary(operator, sides) => match (*operator, &sides[..]) {
                (Add | Subtract, [only, Expression::Integer(0)]) | (Add, [Expression::Integer(0), only]) => {
                    Some(only.clone())
                }
                (Multiply, [only, Expression::Integer(1)] | [Expression::Integer(1), only]) => Some(only.clone()),
                _ => None,
            },
            _ => None,
        });
        simpler.into_iter().for_each(|simpler| *it = simpler);
    });
}

struct Specialised {
    of: String,
    given: Option<Vec<Type>>,
    function: Function,
    returns: Vec<Type>,
}

#[derive(Default)]
struct Functions {
    old: Vec<Function>,
    /// Each after those that it calls.
    new: Vec<Specialised>,
}

/// Gives the parameters the shapes of the arguments, and says what their symbols stand for.
fn adopt_shapes(function: &mut Function, given: &[Type]) -> Result<FxHashMap<String, Expression>> {
    let (mut extents, symbols) =
        (FxHashMap::default(), Vec::from_iter(function.symbols().into_iter().map(String::from)));
    for (parameter, given) in function.parameters.iter_mut().zip(given) {
        let stated = parameter.annotation.as_ref().and_then(Type::as_shaped);
        let mut own = match (&parameter.annotation, given) {
            (Some(Type::Scalar(_)), Type::Scalar(_)) => continue,
            (_, Type::Scalar(own)) => wide(own.is_float()),
            (_, Type::Tensor(own) | Type::Tile(own)) => Type::Tensor(own.clone()),
            _ => return refuse(format!("a task takes tensors and scalars, and `{}` is neither", parameter.name)),
        };
        if let (Type::Tensor(own), Some(stated)) = (&mut own, stated) {
            // A window of a larger tensor may come with leading axes of one.
            let spare = own
                .shape
                .iter()
                .take(own.shape.len().saturating_sub(stated.shape.len()))
                .take_while(|it| it.count() == Some(1))
                .count();
            own.shape.splice(..spare, vec![Expression::Integer(1); stated.shape.len().saturating_sub(own.shape.len())]);
            for (extent, symbol) in
                own.shape.iter_mut().zip(&stated.shape).filter(|it| symbols.contains(&it.1.to_string()))
            {
                match extent.count() {
                    Some(_) => _ = extents.entry(symbol.to_string()).or_insert(extent.clone()),
                    None => *extent = symbol.clone(),
                }
            }
            own.view = stated.view.clone().filter(|_| stated.viewed("valid_shape").is_some());
            own.view.iter_mut().for_each(|it| it.keywords.retain(|it| it.0 == "valid_shape"));
            own.view.iter_mut().flat_map(Call::parts_mut).for_each(|it| substitute(it, &extents));
        }
        parameter.annotation = Some(own);
    }
    Ok(extents)
}

impl Functions {
    fn specialised(&mut self, of: &str, given: Option<Vec<Type>>) -> Result<&Specialised> {
        if let Some(at) = self.new.iter().position(|it| it.of == of && it.given == given) {
            return Ok(&self.new[at]);
        }
        let found = self.old.iter().find(|it| it.name == of).cloned();
        let mut function = found.ok_or_else(|| Refusal::new(format!("there is no function `{of}`")))?;
        let values = given.as_ref().map_or(Ok(FxHashMap::default()), |it| adopt_shapes(&mut function, it))?;
        let mut writer = Writer::new(&function);
        writer.types = Types::of(&Function { body: Vec::new(), ..function.clone() });
        let (windows, sums) = Default::default();
        let mut simplifier = Simplifier { writer, functions: self, values, windows, sums };
        simplifier.block(&mut function.body)?;
        let returns =
            returned(&function).iter().map(|it| simplifier.writer.types.of_value(it)).collect::<Result<_>>()?;
        dead_code::remove(&mut function);
        if self.new.iter().any(|it| it.of == of) {
            function.name =
                super::outlining::free_name(of, self.old.iter().chain(self.new.iter().map(|it| &it.function)));
        }
        Ok(self.new.push_mut(Specialised { of: of.into(), given, function, returns }))
    }
}

pub(super) struct Simplifier<'a> {
    pub writer: Writer,
    functions: &'a mut Functions,
    /// The names that stand for another, or for a constant.
    pub values: FxHashMap<String, Expression>,
    /// The tiles that are part of another.
    windows: FxHashSet<String>,
    /// The integers that are short sums and products of others, written out.
    sums: FxHashMap<String, Expression>,
}

impl Simplifier<'_> {
    fn written_out(&self, expression: &Expression) -> Option<Expression> {
        let is_integer =
            matches!(expression, Expression::Binary(..)) && self.writer.types.of_value(expression).ok()? == wide(false);
        let mut whole = is_integer.then(|| expression.clone())?;
        substitute(&mut whole, &self.sums);
        Some(whole)
    }

    /// Of `high - low`, after `high = low + 8`.
    fn constant_difference(&self, expression: &Expression) -> Option<i64> {
        matches!(expression, Expression::Binary(BinaryOperator::Subtract, _)).then_some(())?;
        tilescope_ir::constant_distance(&Expression::Integer(0), &self.written_out(expression)?)
    }

    fn simplify(&self, expression: &mut Expression) {
        substitute(expression, &self.values);
        expression.rewrite(&mut |it| {
            self.constant_difference(it).into_iter().for_each(|difference| *it = integer(difference));
            let Expression::Call(call) = it else { return };
            let (types, first) = (&self.writer.types, call.arguments.first());
            let simpler = match (call.builtin(), call.meaning(), first) {
                (_, Some(Meaning::Same), _) => first,
                (_, Some(Meaning::Extent), Some(input)) => types
                    .shaped(input)
                    .zip(call.operand("axis").and_then(Expression::constant))
                    .and_then(|(input, axis)| {
                        input
                            .shape
                            .get(if axis < 0 {
                                input.shape.len().checked_sub(axis.unsigned_abs() as usize)?
                            } else {
                                axis as usize
                            })
                            .filter(|it| it.count().is_some())
                    }),
                (Some("cast" | "const"), _, Some(input)) => {
                    match (types.of_value(input), types.of_value(&value((**call).clone()))) {
                        (Ok(Type::Scalar(from)), Ok(Type::Scalar(to))) => {
                            // A literal has more digits than its type.
                            let is_same = from == to && (input.as_name().is_some() || !to.is_float());
                            first.filter(|_| {
                                is_same || !from.is_float() && matches!(to, DataType::Index | DataType::TaskId)
                            })
                        }
                        _ => None,
                    }
                }
                _ => None,
            };
            simpler.cloned().into_iter().for_each(|simpler| *it = simpler);
        });
        fold(expression);
    }

    /// The operand that an operation changes and gives back.
    fn changed_in_place<'c>(&self, call: &'c Call) -> Option<&'c Expression> {
        match call.operation()? {
            it if it.family == Family::Accumulate => call
                .operand("acc")
                .filter(|it| is_on_tiles(call) && it.as_name().is_some_and(|it| self.windows.contains(it))),
            it => match it.meaning {
                Meaning::Assemble => call.operand("target").filter(|it| self.writer.types.tile(it).is_none()),
                Meaning::Store | Meaning::Spread => call.operand("target"),
                Meaning::Write => call.operand("input"),
                _ => None,
            },
        }
    }

    fn assignment(&mut self, mut target: Target, given: Expression) -> Result<()> {
        if let Some((call, changed)) = given.as_call().and_then(|it| Some((it, self.changed_in_place(it)?))) {
            self.values.insert(target.name, changed.clone());
            self.writer.perform(call.clone());
            return Ok(());
        }
        if given.parts().is_empty() && given.as_call().is_none() && given != Expression::Ellipsis {
            self.values.insert(target.name, given);
            return Ok(());
        }
        match self.written_out(&given).filter(|it| it.to_string().len() <= LONGEST_SUM) {
            Some(sum) => self.sums.insert(target.name.clone(), sum),
            None => self.sums.remove(&target.name),
        };
        let family = given.as_call().and_then(Call::family);
        if family == Some(Family::Window)
            || family == Some(Family::View) && given.names().iter().any(|it| self.windows.contains(*it))
        {
            self.windows.insert(target.name.clone());
        }
        let found = self.writer.types.infer(&given, &target)?;
        self.writer.types.set(&target.name, found.clone());
        target.annotation = Some(found);
        self.writer.push(StatementKind::Assign { targets: vec![target], value: given });
        Ok(())
    }

    fn call(&mut self, mut own: Statement, call: &Call, callee: &str) -> Result<()> {
        let given = call.arguments.iter().map(|it| self.writer.types.carried(it)).collect::<Result<_>>()?;
        let Specialised { function, returns, .. } = self.functions.specialised(callee, Some(given))?;
        for ((target, result), found) in own.targets_mut().iter_mut().zip(returned(function)).zip(returns) {
            match function
                .parameters
                .iter()
                .position(|it| Some(&it.name[..]) == result.as_name() && found.as_shaped().is_some())
            {
                Some(at) => _ = self.values.insert(target.name.clone(), call.arguments[at].clone()),
                None => self.writer.types.set(&target.name, found.clone()),
            }
            target.annotation = Some(found.clone());
        }
        own.call_mut().into_iter().for_each(|it| it.callee = Callee::Function(function.name.clone()));
        self.writer.push(own.kind);
        Ok(())
    }
}

impl Rewrite for Simplifier<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        own.inputs_mut().into_iter().for_each(|it| self.simplify(it));
        if let Some((call, callee)) = own.call().and_then(|it| Some((it.clone(), it.function()?.to_owned()))) {
            return self.call(own, &call, &callee);
        }
        match own.kind {
            StatementKind::Assign { mut targets, value } if targets.len() == 1 => {
                self.assignment(targets.remove(0), value)
            }
            StatementKind::Assign { value, .. } => self
                .writer
                .types
                .infer(&value, &crate::writing::target(""))
                .and_then(|_| refuse("an operation has one result")),
            StatementKind::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            StatementKind::For(looped) => self.repetition(*looped),
            _ => self.keep(own),
        }
    }
}
