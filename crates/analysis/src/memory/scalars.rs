//! The integers that are known at one moment of a kernel: constants, loop counters, and what is computed from them.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::flow::Flow;
use tilescope_ir::{Expression, Loop, Statement, StatementKind};

#[derive(Default)]
pub(super) struct Scalars<'a> {
    values: FxHashMap<&'a str, i64>,
    /// The value of a name that is assigned twice depends on the way taken, so it is never known.
    reassigned: FxHashSet<&'a str>,
}

/// What is known of a loop's range.
#[derive(Clone, Copy, Default)]
pub(super) struct KnownRange {
    pub start_and_step: Option<(i64, i64)>,
    pub trips: Option<u64>,
}

impl<'a> Scalars<'a> {
    pub fn of(flow: &Flow<'a>) -> Scalars<'a> {
        let mut scalars = Scalars::default();
        let mut assigned = FxHashSet::default();
        for target in flow.steps.iter().filter_map(|step| step.statement).flat_map(Statement::targets) {
            if !assigned.insert(target.name.as_str()) {
                scalars.reassigned.insert(&target.name);
            }
        }
        scalars
    }

    pub fn set(&mut self, name: &'a str, value: Option<i64>) {
        match value {
            Some(value) if !self.reassigned.contains(name) => self.values.insert(name, value),
            _ => self.values.remove(name),
        };
    }

    pub fn assign(&mut self, statement: &'a Statement) {
        if let StatementKind::Assign { targets, value } = &statement.kind
            && let [target] = &targets[..]
        {
            self.set(&target.name, self.evaluate(value));
        }
    }

    pub fn evaluate(&self, expression: &Expression) -> Option<i64> {
        expression.evaluate(&|leaf| {
            let Some(call) = leaf.as_call() else { return self.values.get(leaf.as_name()?).copied() };
            match (call.builtin()?, &call.arguments[..]) {
                ("cast", [value, ..]) => self.evaluate(value),
                ("min", [left, right]) => Some(self.evaluate(left)?.min(self.evaluate(right)?)),
                ("max", [left, right]) => Some(self.evaluate(left)?.max(self.evaluate(right)?)),
                _ => None,
            }
        })
    }

    pub fn offsets<'e>(&self, expressions: impl IntoIterator<Item = &'e Expression>) -> Option<Vec<u64>> {
        expressions.into_iter().map(|expression| self.evaluate(expression)?.try_into().ok()).collect()
    }

    pub fn range_of(&self, header: &Loop) -> KnownRange {
        let Some(arguments) = header.bounds() else { return KnownRange::default() };
        let bounds: Vec<Option<i64>> = arguments.iter().map(|bound| self.evaluate(bound)).collect();
        let start_and_step = match bounds[..] {
            [_] => Some((0, 1)),
            [start, _] => start.zip(Some(1)),
            [start, _, step] => start.zip(step),
            _ => None,
        };
        let known_bounds: Option<Vec<i64>> = bounds.into_iter().collect();
        KnownRange { start_and_step, trips: known_bounds.and_then(|bounds| Loop::trips_within(&bounds)) }
    }
}
