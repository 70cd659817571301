//! Makes a function of each scope that runs on a core. It takes what it reads, and returns what is read after it.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::operations::Meaning;
use tilescope_ir::{
    Block, Call, Callee, Direction, Expression, Function, FunctionKind, Parameter, Program, Statement, StatementKind,
    Target, keyword, statements_in,
};

use super::normalising::is_task;
use super::{Context, dead_code};
use crate::links::{NameSet, changed, derive_directions, unsteady, viewed};
use crate::narrowing::Narrowed;
use crate::refusal::Result;
use crate::types::plain;
use crate::writing::{Rewrite, Writer, builtin, name, statement, value};

pub(super) fn run(program: &mut Program, context: &Context) -> Result<()> {
    let Some(mut entry) = program.functions.pop() else { return Ok(()) };
    let mut reads = FxHashMap::<_, usize>::default();
    entry.statements().flat_map(Statement::names_read).for_each(|it| *reads.entry(it.to_owned()).or_default() += 1);
    let (writer, narrowed, overwritten) =
        (Writer::new(&entry), Narrowed::of(&entry), &unsteady(&entry) - &changed(&entry));
    let mut outliner = Outliner { writer, program, entry: context.entry, reads, narrowed, overwritten, unnamed: 0 };
    outliner.block(&mut entry.body)?;
    dead_code::remove(&mut entry);
    program.functions.push(entry);
    Ok(())
}

/// `wanted`, or `wanted_1` and so on.
pub(super) fn free_name<'a>(wanted: &str, functions: impl Iterator<Item = &'a Function>) -> String {
    let taken = FxHashSet::from_iter(functions.map(|it| &it.name));
    let mut names = [wanted.to_owned()].into_iter().chain((1..).map(|it| format!("{wanted}_{it}")));
    names.find(|it| !taken.contains(it)).unwrap_or_default()
}

/// Outside a function that two lanes run, the lane is the first.
pub(super) fn fix_lane(block: &mut Block) {
    tilescope_ir::for_each_statement(block, &mut |it| {
        if let StatementKind::Assign { value, .. } = &mut it.kind
            && value.as_call().and_then(Call::meaning) == Some(Meaning::Lane)
        {
            *value = Expression::Integer(0);
        }
    });
}

struct Outliner<'a> {
    writer: Writer,
    program: &'a mut Program,
    entry: &'a str,
    /// How often the entry reads each name.
    reads: FxHashMap<String, usize>,
    narrowed: Narrowed,
    /// Views of what is written by another name. A core's slice keeps the content that it was taken with.
    overwritten: NameSet,
    unnamed: usize,
}

/// The mode in `optimizations=[pl.split(mode)]`.
fn wanted_split(scope: &Call) -> Option<&Expression> {
    let mut optimisations =
        keyword(&scope.keywords, "optimizations")?.as_items()?.iter().filter_map(Expression::as_call);
    let split = optimisations.find(|it| it.builtin() == Some("split"))?;
    split.arguments.first().or(keyword(&split.keywords, "mode"))
}

impl Outliner<'_> {
    fn name_for(&mut self, scope: &Call) -> String {
        let hint = keyword(&scope.keywords, "name_hint").and_then(Expression::as_text).filter(|it| !it.is_empty());
        let wanted = match hint.map(|it| it.replace(|it: char| !it.is_alphanumeric(), "_")) {
            Some(hint) if tilescope_ir::is_identifier(&hint) && hint != self.entry => hint,
            Some(hint) => format!("{}_{hint}", self.entry),
            None => {
                self.unnamed += 1;
                format!("{}_incore_{}", self.entry, self.unnamed - 1)
            }
        };
        free_name(&wanted, self.program.functions.iter())
    }

    /// Scalars and views that need nothing from the core are worked out before the task too, so that none is returned.
    fn hoist(&mut self, body: &Block) -> FxHashSet<String> {
        let mut inside = FxHashSet::from_iter(statements_in(body).flat_map(Statement::names_bound));
        let mut hoisted = FxHashSet::default();
        for own in body.iter().filter(|it| matches!(it.kind, StatementKind::Assign { .. })) {
            let is_free = own.call().is_none_or(|it| {
                let is_copy = it.meaning() == Some(Meaning::Slice) && self.overwritten.contains(&own.targets()[0].name);
                it.operation().is_none() || viewed(it).is_some() && !is_copy || it.meaning() == Some(Meaning::Extent)
            });
            if is_free && own.names_read().iter().all(|it| !inside.contains(it)) {
                inside.remove(&own.targets()[0].name[..]);
                hoisted.insert(own.targets()[0].name.clone());
                self.writer.append(vec![own.clone()]);
            }
        }
        hoisted
    }

    fn outline(&mut self, scope: &Call, mut body: Block) -> Result<()> {
        let (hoisted, types) = (self.hoist(&body), &self.writer.types);
        let bound = Vec::from_iter(statements_in(&body).flat_map(Statement::names_bound));
        let (inside, mut reads, mut parameters) =
            (FxHashSet::from_iter(&bound), FxHashMap::<_, usize>::default(), Vec::new());
        for read in statements_in(&body).flat_map(Statement::names_read) {
            let count = reads.entry(read).or_default();
            if *count == 0 && !inside.contains(&read) {
                parameters.push(Parameter {
                    name: read.into(),
                    direction: Direction::In,
                    annotation: types.get(read).map(plain),
                });
            }
            *count += 1;
        }
        parameters.sort_by_key(|it| it.annotation.as_ref().is_none_or(|it| it.as_shaped().is_none()));
        let mut seen = FxHashSet::default();
        let escapes =
            |it: &&str| self.reads.get(*it) > reads.get(it) && !hoisted.contains(*it) && seen.insert(it.to_string());
        let target = |it: &str| Target { name: it.into(), annotation: types.get(it).map(plain) };
        let targets = Vec::from_iter(bound.iter().copied().filter(escapes).map(target));
        targets.iter().try_for_each(|it| self.narrowed.require_whole(&it.name))?;

        let source = self.writer.source.clone();
        let returned = StatementKind::Return(targets.iter().map(|it| name(&it.name)).collect());
        body.extend((!targets.is_empty()).then(|| statement(returned, &source)));
        fix_lane(&mut body);
        let split =
            wanted_split(scope).map(|it| Expression::Dictionary(vec![(Expression::Text("split".into()), it.clone())]));
        body.splice(
            0..0,
            split.map(|it| statement(StatementKind::Evaluate(value(builtin("func_attr", [it], []))), &source)),
        );
        let blocks = scope.arguments.first().filter(|_| scope.builtin() == Some("spmd"));
        let mut function = Function::new(&self.name_for(scope), FunctionKind::InCore, parameters, body);
        derive_directions(&mut function);
        let call = value(Call {
            callee: Callee::Function(function.name.clone()),
            arguments: function.parameters.iter().map(|it| name(&it.name)).collect(),
            keywords: blocks.into_iter().map(|it| ("core_num".into(), it.clone())).collect(),
        });
        self.program.functions.push(function);
        self.writer.push(if targets.is_empty() {
            StatementKind::Evaluate(call)
        } else {
            StatementKind::Assign { targets, value: call }
        });
        Ok(())
    }
}

impl Rewrite for Outliner<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn statement(&mut self, own: Statement) -> Result<()> {
        match own.kind {
            StatementKind::With { scope, body, .. } if is_task(&scope, &body) => self.outline(&scope, body),
            _ => self.keep(own),
        }
    }
}
