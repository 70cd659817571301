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
use tilescope_syntax::{Call, Function, Loop, Statement, StatementKind, statements_in};

use super::blocks::{bound_in, yields};
use super::environment::Dialect;
use super::stale_reads::{Read, StaleReads};

#[derive(Default)]
pub(super) struct Renaming<'e> {
    /// For each assignment, by its line and its name, the version that it sets. A parameter is version 0.
    pub versions: FxHashMap<(u32, &'e str), u32>,
    /// The versions that are counters of loops, and so scalars.
    pub counters: FxHashSet<u32>,
    pub stale_reads: Vec<Read<'e>>,
}

#[derive(Clone, Copy)]
struct Binding {
    depth: usize,
    version: u32,
}

#[derive(Default)]
struct Renamer<'e> {
    renames: bool,
    bindings: FxHashMap<&'e str, Binding>,
    /// The names that more than one statement sets. No other can be renamed.
    repeated: FxHashSet<&'e str>,
    /// The counters and carries in the parser's scope. Each is a variable of its own, which hides version 0 of its name.
    loop_variables: FxHashMap<&'e str, u32>,
    counters: FxHashSet<u32>,
    last_version: u32,
    versions: FxHashMap<(u32, &'e str), u32>,
    stale: StaleReads<'e>,
}

pub(super) fn renaming(function: &Function, dialect: Dialect) -> Renaming<'_> {
    if dialect == Dialect::Printed {
        return Renaming::default();
    }
    let mut renamer = Renamer { renames: dialect == Dialect::Jit, ..Renamer::default() };
    let mut seen = FxHashSet::default();
    for parameter in &function.parameters {
        seen.insert(&parameter.name[..]);
        renamer.bindings.insert(&parameter.name, Binding { depth: 0, version: 0 });
        renamer.stale.write(&parameter.name, 0, function.lines.first);
    }
    if renamer.renames {
        renamer.repeated.extend(function.statements().flat_map(assigned_names).filter(|name| !seen.insert(name)));
    }
    renamer.block(&function.body, 0);
    Renaming { versions: renamer.versions, counters: renamer.counters, stale_reads: renamer.stale.found }
}

/// `x[…] = y` is parsed as an assignment to `x`, but it sets no name.
fn assigned_names(statement: &Statement) -> Vec<&str> {
    let writes_window = statement.call().is_some_and(|call| call.builtin() == Some(Call::SUBSCRIPT_WRITE));
    match statement.kind {
        StatementKind::Assign { .. } | StatementKind::Yield { .. } if !writes_window => statement.names_bound(),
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

    /// The version that a read gets.
    fn version(&self, name: &str) -> u32 {
        self.bindings.get(name).map_or(0, |binding| binding.version)
    }

    fn block(&mut self, statements: &'e [Statement], depth: usize) {
        for statement in statements {
            let line = statement.lines.first;
            if !self.repeated.is_empty() {
                for name in statement.names_read().into_iter().filter(|name| self.repeated.contains(name)) {
                    self.stale.read(name, self.version(name), line);
                }
            }
            match &statement.kind {
                StatementKind::Assign { .. } | StatementKind::Yield { .. } => self.assignment(statement, depth),
                StatementKind::For(looped) => self.for_loop(statement, looped, depth),
                StatementKind::If { then, otherwise, .. } => self.branch(then, otherwise, depth + 1),
                StatementKind::With { task, body, .. } => {
                    task.iter().for_each(|name| self.stale.write(name, 0, line));
                    self.block(body, depth + 1);
                }
                // `@pl.jit` does not count a `while` as a deeper block.
                StatementKind::While { body, .. } => {
                    let last_version = self.last_version;
                    self.block(body, depth);
                    self.stale.end_loop(line);
                    self.end_versions(&bound_in(&[body]), last_version);
                }
                _ => {}
            }
        }
    }

    /// Only a plain `name = …` sets the version that reads get. Any other assignment sets version 0, or a new one.
    fn assignment(&mut self, statement: &'e Statement, depth: usize) {
        let (names, line) = (assigned_names(statement), statement.lines.first);
        let is_single = names.len() == 1;
        let is_annotated = statement.targets().iter().any(|target| target.annotation.is_some());
        for name in names {
            let version = match self.bindings.get(name) {
                _ if !is_single => 0,
                None => {
                    self.bindings.insert(name, Binding { depth, version: 0 });
                    0
                }
                Some(first) if self.renames && first.depth == depth => {
                    self.rename(name, depth);
                    self.last_version
                }
                Some(_) if is_annotated => 0,
                Some(first) => first.version,
            };
            self.stale.write(name, version, line);
            let loop_variable = self.loop_variables.get(name).filter(|_| version == 0);
            self.versions.insert((line, name), *loop_variable.unwrap_or(&version));
        }
    }

    fn for_loop(&mut self, statement: &'e Statement, looped: &'e Loop, depth: usize) {
        self.enter_loop(&looped.body, depth, statement.lines.first);
        let has_scope = !looped.carries.is_empty() || yields(&looped.body);
        self.in_scope(has_scope, |renamer| renamer.loop_body(statement, looped, depth));
    }

    /// The parser forgets the loops' variables at the end of a block only if the block has a scope of its own.
    fn in_scope(&mut self, has_scope: bool, walk: impl FnOnce(&mut Self)) {
        let outer_variables = has_scope.then(|| self.loop_variables.clone());
        walk(self);
        if let Some(outer_variables) = outer_variables {
            self.loop_variables = outer_variables;
        }
    }

    fn loop_body(&mut self, statement: &'e Statement, looped: &'e Loop, depth: usize) {
        let line = statement.lines.first;
        let mut outer_holders = Vec::new();
        for name in statement.names_bound() {
            self.last_version += 1;
            self.loop_variables.insert(name, self.last_version);
            if looped.counter.as_deref() == Some(name) {
                self.counters.insert(self.last_version);
            }
            outer_holders.push((name, self.stale.holder(name)));
            self.stale.write(name, 0, line);
        }
        self.block(&looped.body, depth + 1);
        self.stale.end_loop(line + 1);
        for (name, holder) in outer_holders {
            self.stale.replace(name, holder);
        }
    }

    /// A loop does not rename what an earlier block of its depth has set. It either copies it to a new version that
    /// it then carries, or sets it afresh.
    fn enter_loop(&mut self, body: &'e [Statement], depth: usize, line: u32) {
        for name in body.iter().flat_map(assigned_names) {
            if !self.renames || self.bindings.get(name).is_none_or(|binding| binding.depth != depth + 1) {
                continue;
            }
            if is_read_before_set(name, body) {
                self.stale.read(name, self.version(name), line);
                self.rename(name, depth);
                self.stale.write(name, self.last_version, line);
            } else {
                self.bindings.remove(name);
            }
        }
    }

    /// The second arm does not rename what the first has brought in.
    fn branch(&mut self, then: &'e [Statement], otherwise: &'e [Statement], depth: usize) {
        let (names, last_version) = (bound_in(&[then, otherwise]), self.last_version);
        let before = Vec::from_iter(names.iter().map(|name| self.stale.holder(name)));
        let brought_in = Vec::from_iter(names.iter().filter(|name| !self.bindings.contains_key(*name)));
        self.arm(then, depth);
        let after_then = Vec::from_iter(names.iter().zip(before).map(|(name, old)| self.stale.replace(name, old)));
        if !otherwise.is_empty() {
            for name in brought_in {
                self.bindings.remove(name);
            }
            self.arm(otherwise, depth);
        }
        for (name, holder) in names.iter().zip(after_then) {
            self.stale.join(name, holder);
        }
        self.end_versions(&names, last_version);
    }

    fn arm(&mut self, statements: &'e [Statement], depth: usize) {
        self.in_scope(yields(statements), |renamer| renamer.block(statements, depth));
    }

    /// A version that a block made, after `last_version`, has no value outside that block.
    fn end_versions(&mut self, names: &[&'e str], last_version: u32) {
        for name in names {
            if self.version(name) > last_version {
                self.stale.escape(name);
            }
        }
    }
}
