//! Removes from a function in SSA form what no effect depends on, carries that only feed themselves included.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{Block, Call, Function, Statement, StatementKind};

use crate::writing::{close, open, results};

pub(crate) fn remove(function: &mut Function) {
    sweep(function, true);
}

/// Only the results of loops and branches.
pub(super) fn remove_results(function: &mut Function) {
    sweep(function, false);
}

/// Whether it changes what lies under another name, or what another core sees.
fn has_effect(statement: &Statement) -> bool {
    let acts = |call: &Call| match call.operation() {
        Some(it) if it.meaning == Meaning::Assemble => {
            statement.targets().is_empty() || !crate::types::is_on_tiles(call)
        }
        Some(it) if it.family == Family::Accumulate => statement.targets().is_empty(),
        Some(it) => {
            matches!(it.family, Family::Store | Family::Push | Family::Pop | Family::Update)
                || matches!(it.meaning, Meaning::Spread | Meaning::Unsupported | Meaning::Nothing)
        }
        None => call.function().is_some() || call.builtin().is_none() || call.builtin() == Some("func_attr"),
    };
    matches!(statement.kind, StatementKind::Return(_)) || statement.call().is_some_and(acts)
}

/// What each name needs. A loop or a branch is a node too, which all within it need.
#[derive(Default)]
struct Needs<'a> {
    of: FxHashMap<Node<'a>, Vec<Node<'a>>>,
    roots: Vec<Node<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'a> {
    Name(&'a str),
    Block(*const Statement),
}

impl<'a> Needs<'a> {
    fn add(&mut self, node: Option<Node<'a>>, names: Vec<&'a str>, within: Option<Node<'a>>) {
        let list = node.map_or(&mut self.roots, |it| self.of.entry(it).or_default());
        list.extend(names.into_iter().map(Node::Name).chain(within));
    }

    fn block(&mut self, block: &'a [Statement], within: Option<Node<'a>>, drops_statements: bool) {
        for statement in block {
            let own = Some(Node::Block(statement));
            match &statement.kind {
                StatementKind::For(looped) => {
                    self.add(own, looped.range.arguments.iter().flat_map(|it| it.names()).collect(), within);
                    for (carry, (result, next)) in looped.carries.iter().zip(results(&looped.body)) {
                        self.add(Some(Node::Name(&carry.name)), [carry.initial.names(), next.names()].concat(), own);
                        self.add(Some(Node::Name(&result.name)), vec![&carry.name], own);
                    }
                }
                StatementKind::If { .. } | StatementKind::With { .. } => self.add(own, statement.names_read(), within),
                StatementKind::Yield { targets, values } => {
                    targets
                        .iter()
                        .zip(values)
                        .for_each(|(target, it)| self.add(Some(Node::Name(&target.name)), it.names(), within));
                }
                _ if is_test(statement) => self.add(within, statement.names_read(), None),
                _ if has_effect(statement) || !drops_statements => self.add(None, statement.names_read(), within),
                _ => statement
                    .targets()
                    .iter()
                    .for_each(|it| self.add(Some(Node::Name(&it.name)), statement.names_read(), within)),
            }
            statement.blocks().into_iter().for_each(|inner| self.block(inner, own, drops_statements));
        }
    }
}

fn is_test(statement: &Statement) -> bool {
    statement.call().is_some_and(|it| it.builtin() == Some("cond"))
}

fn sweep(function: &mut Function, drops_statements: bool) {
    let mut needs = Needs::default();
    needs.block(&function.body, None, drops_statements);
    let mut live = FxHashSet::default();
    while let Some(node) = needs.roots.pop() {
        if let Node::Name(name) = node {
            live.insert(name.to_owned());
        }
        needs.roots.extend(needs.of.remove(&node).unwrap_or_default());
    }
    keep_live(&mut function.body, &live, drops_statements);
}

fn keep_live(block: &mut Block, live: &FxHashSet<String>, drops_statements: bool) {
    block.retain_mut(|statement| {
        let (source, mut kept) = (statement.source.clone(), None);
        if let StatementKind::For(looped) = &mut statement.kind {
            kept = Some(Vec::from_iter(looped.carries.iter().map(|it| live.contains(&it.name))));
            looped.carries.retain(|it| live.contains(&it.name));
        }
        for inner in statement.blocks_mut() {
            let is_kept = |at: usize, name: &str| kept.as_ref().map_or(live.contains(name), |it| it[at]);
            let results = open(inner).into_iter().enumerate().filter(|(at, it)| is_kept(*at, &it.0.name));
            let results = results.map(|it| it.1).collect();
            keep_live(inner, live, drops_statements);
            close(inner, results, &source);
        }
        match &statement.blocks()[..] {
            [] => {
                let is_used = statement.targets().iter().any(|it| live.contains(&it.name));
                is_used || is_test(statement) || has_effect(statement) || !drops_statements
            }
            blocks => blocks.iter().any(|it| !it.iter().all(is_test)),
        }
    });
}
