//! Which assignments to one name PyPTO's parser takes for one variable, which must then keep its type.
//!
//! `@pl.jit` renames a name that is set again at the depth of its first assignment:
//!
//! ```text
//! x = pl.exp(a)          # version 0
//! x = pl.row_sum(x)      # version 1, so it may have another shape
//! for i in pl.range(2):
//!     x = pl.exp(a)      # still version 1, so this is refused
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_syntax::{Call, Function, Statement, StatementKind, statements_in};

use super::environment::Dialect;

/// For each assignment, by its line and its name, the version that it sets. A parameter is version 0.
pub(super) type Versions<'e> = FxHashMap<(u32, &'e str), u32>;

#[derive(Clone, Copy)]
struct Binding {
    depth: usize,
    version: u32,
}

#[derive(Default)]
struct Renamer<'e> {
    renames: bool,
    bindings: FxHashMap<&'e str, Binding>,
    last_version: u32,
    versions: Versions<'e>,
}

pub(super) fn versions(function: &Function, dialect: Dialect) -> Versions<'_> {
    let mut renamer = Renamer { renames: dialect == Dialect::Jit, ..Renamer::default() };
    if dialect != Dialect::Printed {
        for parameter in &function.parameters {
            renamer.bindings.insert(&parameter.name, Binding { depth: 0, version: 0 });
        }
        renamer.block(&function.body, 0);
    }
    renamer.versions
}

/// `x[…] = y` is parsed as an assignment to `x`, but it sets no name.
fn assigned_names(statement: &Statement) -> Vec<&str> {
    let writes_window = statement.call().is_some_and(|call| call.builtin() == Some(Call::SUBSCRIPT_WRITE));
    match statement.kind {
        StatementKind::Assign { .. } if !writes_window => statement.names_bound(),
        _ => Vec::new(),
    }
}

fn is_read_before_set(name: &str, body: &[Statement]) -> bool {
    for statement in statements_in(body) {
        if statement.names_read().contains(&name) {
            return true;
        }
        if statement.names_bound().contains(&name) {
            return false;
        }
    }
    false
}

impl<'e> Renamer<'e> {
    fn rename(&mut self, name: &'e str, depth: usize) {
        self.last_version += 1;
        self.bindings.insert(name, Binding { depth, version: self.last_version });
    }

    fn block(&mut self, statements: &'e [Statement], depth: usize) {
        for statement in statements {
            match &statement.kind {
                StatementKind::Assign { .. } => self.assignment(statement, depth),
                StatementKind::For(looped) => {
                    // A loop's own names may hide any other.
                    for name in statement.names_bound() {
                        self.rename(name, depth + 1);
                    }
                    self.enter_loop(&looped.body, depth);
                    self.block(&looped.body, depth + 1);
                }
                StatementKind::If { then, otherwise, .. } => self.branch(then, otherwise, depth + 1),
                StatementKind::With { body, .. } => self.block(body, depth + 1),
                StatementKind::While { body, .. } => self.block(body, depth),
                _ => {}
            }
        }
    }

    fn assignment(&mut self, statement: &'e Statement, depth: usize) {
        let names = assigned_names(statement);
        let is_renamable = self.renames && names.len() == 1;
        for name in names {
            match self.bindings.get(name) {
                None => _ = self.bindings.insert(name, Binding { depth, version: 0 }),
                Some(first) if is_renamable && first.depth == depth => self.rename(name, depth),
                Some(_) => {}
            }
            self.versions.insert((statement.lines.first, name), self.bindings[name].version);
        }
    }

    /// A loop does not rename what an earlier block of its depth has set. It either carries it, or sets it afresh.
    fn enter_loop(&mut self, body: &'e [Statement], depth: usize) {
        for name in body.iter().flat_map(assigned_names) {
            let Some(binding) = self.bindings.get_mut(name).filter(|binding| binding.depth == depth + 1) else {
                continue;
            };
            if is_read_before_set(name, body) {
                binding.depth = depth;
            } else {
                self.bindings.remove(name);
            }
        }
    }

    /// The second arm does not rename what the first has brought in.
    fn branch(&mut self, then: &'e [Statement], otherwise: &'e [Statement], depth: usize) {
        if otherwise.is_empty() {
            return self.block(then, depth);
        }
        let assigned = statements_in(then).flat_map(assigned_names);
        let brought_in = FxHashSet::from_iter(assigned.filter(|name| !self.bindings.contains_key(name)));
        self.block(then, depth);
        for name in brought_in {
            self.bindings.remove(name);
        }
        self.block(otherwise, depth);
    }
}
