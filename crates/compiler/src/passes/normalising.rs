//! Leaves one way to say each thing. Carries and yields become plain assignments, a scalar's annotation becomes a
//! cast, and what only orders tasks goes: the runtime orders them by the bytes that they touch.

use tilescope_ir::{
    BinaryOperator, Block, Call, Expression, Function, Loop, Statement, StatementKind, Target, Type, keyword,
};

use crate::refusal::{Result, refuse};
use crate::writing::{
    Rewrite, Writer, assignment, assignments, binary, builtin, data_type, integer, name, open, statement, target, value,
};

/// The operands that analyses find by their position.
const POSITIONAL: [&str; 12] =
    ["input", "lhs", "rhs", "rhs2", "acc", "bias", "mask", "target", "source", "offset", "shape", "tmp"];

pub(super) fn run(function: &mut Function) -> Result<()> {
    function.returns = None;
    Normaliser(Writer::new(function)).block(&mut function.body)
}

/// Whether the scope's body is one task.
pub(super) fn is_task(scope: &Call, body: &[Statement]) -> bool {
    let level = scope.arguments.first().or(keyword(&scope.keywords, "level")).and_then(Expression::as_member);
    match scope.builtin() {
        Some("at") => level == Some("CORE_GROUP"),
        Some("spmd") => tilescope_ir::statements_in(body).flat_map(Statement::calls).all(|it| it.function().is_none()),
        other => matches!(other, Some("incore" | "auto_incore")),
    }
}

/// From a keyword, or from `attrs`.
pub(crate) fn option<'a>(call: &'a Call, key: &str) -> Option<&'a Expression> {
    let given = keyword(&call.keywords, key).or_else(|| keyword(&call.keywords, "attrs")?.entry(key));
    given.filter(|it| **it != Expression::None)
}

fn keep_options(call: &mut Call, kept: &[&str]) {
    call.keywords = kept.iter().filter_map(|key| Some((key.to_string(), option(call, key)?.clone()))).collect();
}

fn normalise_call(call: &mut Call) {
    if call.function().is_some() {
        return keep_options(call, &["core_num", "predicate", "device"]);
    }
    let Some(operation) = call.operation() else { return };
    call.keywords.retain(|it| it.0 != "attrs" && it.0 != "deps");
    if operation.name == "matmul_acc" && call.arguments.len() == 4 {
        call.keywords.extend(call.arguments.pop().map(|it| ("init_cond".into(), it)));
    }
    for (parameter, _) in
        operation.parameters.iter().skip(call.arguments.len()).take_while(|it| POSITIONAL.contains(&it.0))
    {
        let given = call.operand(parameter).map(std::ptr::from_ref);
        let Some(at) = call.keywords.iter().position(|it| Some(&raw const it.1) == given) else { break };
        call.arguments.push(call.keywords.remove(at).1);
    }
}

/// The value as its target's annotation has it, and the target with what is left to say.
fn annotated(mut target: Target, given: Expression) -> (Target, Expression) {
    match target.annotation.take() {
        Some(Type::Scalar(to)) => return (target, value(builtin("cast", [given, data_type(to)], []))),
        Some(mut stated @ (Type::Tensor(_) | Type::Tile(_)))
            if given.as_call().is_some_and(|it| it.operation().is_some()) =>
        {
            if let Type::Tensor(shaped) | Type::Tile(shaped) = &mut stated {
                (shaped.memref, shaped.space, shaped.others) = (None, None, Vec::new());
                shaped.view.iter_mut().for_each(|it| keep_options(it, &["valid_shape", "pad"]));
                shaped.view.take_if(|it| it.keywords.is_empty());
            }
            target.annotation = Some(stated);
        }
        _ => {}
    }
    (target, given)
}

/// A yield may stand in a scope that ends the block.
fn take_yield(block: &mut Block) -> Vec<(Target, Expression)> {
    match block.last_mut().map(|it| &mut it.kind) {
        Some(StatementKind::With { body, .. }) => take_yield(body),
        Some(StatementKind::Yield { targets, values }) if targets.is_empty() => {
            *targets = vec![target("_"); values.len()];
            open(block)
        }
        _ => open(block),
    }
}

struct Normaliser(Writer);

impl Normaliser {
    fn assign(&mut self, pairs: impl IntoIterator<Item = (Target, Expression)>) -> Statement {
        let (targets, values) = pairs.into_iter().map(|(target, value)| annotated(target, value)).unzip();
        statement(assignments(targets, values), &self.0.source)
    }

    fn repetition(&mut self, mut looped: Loop) -> Result<()> {
        let (carries, results) = (std::mem::take(&mut looped.carries), take_yield(&mut looped.body));
        let names = Vec::from_iter(carries.iter().map(|it| it.name.clone()));
        let (results, next): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        let before = self.assign(carries.into_iter().map(|it| (target(&it.name), it.initial)));
        looped.body.push(self.assign(names.iter().map(|it| target(it)).zip(next)));
        let after = self.assign(results.into_iter().zip(names.iter().map(|it| name(it))));
        let source = self.0.source.clone();
        let kind = match looped.range.builtin() {
            Some("while_") => {
                let test = looped.body.first().and_then(Statement::call).filter(|it| it.builtin() == Some("cond"));
                let condition = test.and_then(|it| it.arguments.first()).cloned();
                let body = looped.body.split_off(condition.is_some().into());
                StatementKind::While { condition: condition.unwrap_or(Expression::Boolean(true)), body }
            }
            Some("spmd") => {
                let index = looped.counter.map(|it| assignment(&it, value(builtin("tile.get_block_idx", [], []))));
                looped.body.splice(0..0, index.map(|it| statement(it, &source)));
                StatementKind::With { scope: looped.range, task: None, body: looped.body }
            }
            _ => StatementKind::For(looped.into()),
        };
        self.statement(before)?;
        match statement(kind, &source) {
            looped @ Statement { kind: StatementKind::For(_), .. } => self.keep(looped)?,
            other => self.statement(other)?,
        }
        self.statement(after)
    }

    fn scope(&mut self, mut scope: Call, mut body: Block) -> Result<()> {
        let count =
            scope.arguments.first().or(option(&scope, "core_num")).filter(|_| scope.builtin() == Some("spmd")).cloned();
        if count.is_none() && !is_task(&scope, &body) {
            if !matches!(scope.builtin(), Some("at" | "scope" | "manual_scope" | "cluster")) {
                return refuse(format!("`with {}` is not supported", scope.callee));
            }
            self.block(&mut body)?;
            self.0.append(body);
            return Ok(());
        }
        let may_be_empty = count.clone().filter(|it| it.constant().is_none_or(|it| it < 1));
        let conditions = [
            may_be_empty.map(|it| binary(BinaryOperator::Greater, it, integer(0))),
            option(&scope, "predicate").cloned(),
        ];
        keep_options(&mut scope, &["level", "name_hint", "optimizations"]);
        scope.arguments = count.map_or(scope.arguments, |it| vec![it]);
        self.block(&mut body)?;
        let guarded = |inner, condition| StatementKind::If {
            condition,
            then: vec![statement(inner, &self.0.source)],
            otherwise: Vec::new(),
        };
        let kind = conditions.into_iter().flatten().fold(StatementKind::With { scope, task: None, body }, guarded);
        self.0.push(kind);
        Ok(())
    }
}

impl Rewrite for Normaliser {
    fn writer(&mut self) -> &mut Writer {
        &mut self.0
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        for input in own.inputs_mut() {
            input.rewrite(&mut |it| {
                if let Expression::Call(call) = it {
                    normalise_call(call);
                }
            });
        }
        let is_bookkeeping = own.call().and_then(Call::meaning) == Some(tilescope_ir::operations::Meaning::Nothing);
        match own.kind {
            StatementKind::Assign { targets, .. } if is_bookkeeping => {
                targets.iter().for_each(|it| self.0.push(assignment(&it.name, integer(0))));
            }
            StatementKind::Pass => {}
            _ if is_bookkeeping => {}
            StatementKind::Assign { mut targets, value } if targets.len() == 1 => {
                let (target, value) = annotated(targets.remove(0), value);
                self.0.push(StatementKind::Assign { targets: vec![target], value });
            }
            StatementKind::Yield { targets, values } => {
                let assigned = self.assign(targets.into_iter().zip(values));
                self.statement(assigned)?;
            }
            StatementKind::For(looped) => self.repetition(*looped)?,
            StatementKind::With { scope, task, body } => {
                task.iter().for_each(|it| self.0.push(assignment(it, integer(0))));
                self.scope(scope, body)?;
            }
            StatementKind::Unparsed(_) => return refuse("this statement is not part of the language"),
            _ => self.keep(own)?,
        }
        Ok(())
    }
}
