//! Which values of a function may share bytes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Exit, Function, Kind};
use crate::scalar::ValueId;

pub type ValueSet = FxHashSet<ValueId>;

/// Each carry and each result of a loop or a branch, with a value that it may stand for.
pub fn joins(function: &Function) -> Vec<(ValueId, ValueId)> {
    let mut joins = Vec::new();
    for instruction in function.body.walk() {
        let (targets, sources) = match &instruction.kind {
            Kind::Loop(looped) => {
                for (result, carry) in instruction.results.iter().zip(&looped.carries) {
                    joins.extend([(*result, *carry), (*carry, *result)]);
                }
                let next = looped.body.loop_exits().into_iter().map(|exit| &exit.values);
                (&looped.carries, Vec::from_iter(next.chain([&looped.initial])))
            }
            Kind::If(branch) => {
                let joining = branch.arms.iter().filter(|arm| arm.exit == Exit::Yield);
                (&instruction.results, joining.map(|arm| &arm.values).collect())
            }
            _ => continue,
        };
        for values in sources {
            joins.extend(targets.iter().zip(values).filter_map(|(target, value)| Some((*target, value.as_value()?))));
        }
    }
    joins
}

/// Each view, each result of a write and each result of a call, with the operand whose bytes it lies in.
pub fn views(function: &Function) -> Vec<(ValueId, ValueId)> {
    let mut views = Vec::new();
    for instruction in function.body.walk() {
        if let Some(call) = instruction.call() {
            let returned = instruction.results.iter().zip(&call.returned);
            views.extend(
                returned.filter_map(|(result, position)| Some((*result, call.arguments[(*position)?].as_value()?))),
            );
        } else if let Some(effects) = function.effects(instruction) {
            views.extend(instruction.result().zip(effects.result.shared()));
        }
    }
    views
}

/// Edges between values.
#[derive(Default)]
pub struct Graph(FxHashMap<ValueId, Vec<ValueId>>);

impl FromIterator<(ValueId, ValueId)> for Graph {
    fn from_iter<Edges: IntoIterator<Item = (ValueId, ValueId)>>(edges: Edges) -> Graph {
        let mut graph = Graph::default();
        edges.into_iter().for_each(|(from, to)| graph.0.entry(from).or_default().push(to));
        graph
    }
}

impl Graph {
    /// The seeds, and all that the edges lead to from them.
    pub fn reachable(&self, seeds: impl IntoIterator<Item = ValueId>) -> ValueSet {
        let (mut reached, mut waiting) = (ValueSet::default(), Vec::from_iter(seeds));
        while let Some(value) = waiting.pop() {
            if reached.insert(value) {
                waiting.extend(self.0.get(&value).into_iter().flatten());
            }
        }
        reached
    }
}

pub fn reversed((from, to): (ValueId, ValueId)) -> (ValueId, ValueId) {
    (to, from)
}

pub struct Aliases<'f> {
    function: &'f Function,
    /// From a value to those whose bytes it may lie in.
    to_origins: Graph,
    from_origins: Graph,
}

impl<'f> Aliases<'f> {
    pub fn of(function: &'f Function) -> Aliases<'f> {
        let edges = [views(function), joins(function)].concat();
        Aliases {
            function,
            to_origins: edges.iter().copied().collect(),
            from_origins: edges.into_iter().map(reversed).collect(),
        }
    }

    /// These values, and those whose bytes they may lie in.
    pub fn origins(&self, values: impl IntoIterator<Item = ValueId>) -> ValueSet {
        self.to_origins.reachable(values)
    }

    /// These values, and those that may lie in their bytes.
    pub fn derived(&self, values: impl IntoIterator<Item = ValueId>) -> ValueSet {
        self.from_origins.reachable(values)
    }

    /// The values that the function's own operations write through, and those whose bytes they may lie in.
    pub fn written(&self) -> ValueSet {
        let effects = self.function.body.walk().filter_map(|instruction| self.function.effects(instruction));
        self.origins(effects.flat_map(|effects| Vec::from_iter(effects.written())))
    }

    /// The values whose content a write may change.
    pub fn may_be_mutated(&self) -> ValueSet {
        self.derived(self.written().into_iter().chain(self.function.attributes.overlapping.iter().copied()))
    }

    /// Every value that may share a byte with this one.
    pub fn class_of(&self, value: ValueId) -> ValueSet {
        let (mut origins, overlapping) = (self.origins([value]), &self.function.attributes.overlapping);
        if overlapping.iter().any(|parameter| origins.contains(parameter)) {
            origins.extend(overlapping);
        }
        self.derived(origins)
    }
}
