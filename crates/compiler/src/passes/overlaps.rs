//! Tells each task which of its tensors a caller may give the same bytes for, as in `step(y, y)`. Later passes would
//! take such a tensor to stay as it is while the other is written.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use tilescope_ir::{Call, Expression, Function, Program, Statement, StatementKind};

use crate::links::{OVERLAPPING, changed, families, overlapping};
use crate::writing::{builtin, statement, value};

pub(super) fn run(program: &mut Program) {
    // Each function comes after those that it calls.
    for at in (0..program.functions.len()).rev() {
        let (callees, [caller, ..]) = program.functions.split_at_mut(at) else { continue };
        let (families, mut wanted) = (families(caller), FxHashMap::<_, BTreeSet<_>>::default());
        for (call, callee) in
            caller.statements().filter_map(Statement::call).filter_map(|it| Some((it, it.function()?)))
        {
            wanted.entry(callee).or_default().extend(pairs(call, &families));
        }
        for callee in callees {
            wanted.remove(&callee.name[..]).into_iter().for_each(|pairs| mark(callee, &pairs));
        }
    }
}

/// The positions of the arguments that are of one family.
fn pairs(call: &Call, families: &FxHashMap<&str, &str>) -> Vec<[usize; 2]> {
    let own = Vec::from_iter(call.arguments.iter().map(|it| it.as_name().map(|it| *families.get(it).unwrap_or(&it))));
    let all = (0..own.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    all.filter(|&[first, second]| own[first].is_some() && own[first] == own[second]).collect()
}

fn mark(callee: &mut Function, pairs: &BTreeSet<[usize; 2]>) {
    let (changed, is_group) = (changed(callee), !callee.callees().is_empty());
    let named = pairs.iter().filter_map(|it| Some([callee.parameters.get(it[0])?, callee.parameters.get(it[1])?]));
    let at_risk = named.filter(|pair| is_group || pair.iter().any(|it| changed.contains(&it.name)));
    let names = BTreeSet::from_iter(at_risk.flatten().map(|it| &it.name[..]).chain(overlapping(callee)));
    if names.is_empty() {
        return;
    }
    let names = Expression::List(names.into_iter().map(|it| Expression::Text(it.into())).collect());
    let attribute = Expression::Dictionary(vec![(Expression::Text(OVERLAPPING.into()), names)]);
    let source = callee.body.first().and_then(|it| it.source.clone());
    callee.body.insert(0, statement(StatementKind::Evaluate(value(builtin("func_attr", [attribute], []))), &source));
}
