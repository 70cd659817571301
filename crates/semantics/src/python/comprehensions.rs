//! Comprehensions and generator expressions.
//!
//! Python computes a generator's items as they are taken. Here they are computed where it is written, so it is unknown
//! wherever that could make a difference.

use std::ops::ControlFlow;
use std::rc::Rc;

use tilescope_syntax::{Call, Callee, Clause, Comprehension, Expression};

use super::containers;
use super::modules::Modules;
use super::value::{MAX_SIZE, Namespace, Unknown, Value, Walk};

/// How far a generator is read.
#[derive(Clone, Copy)]
pub(super) enum Until {
    End,
    FirstItem,
    /// The first item that is true, or the first that is false.
    Truth(bool),
}

impl Until {
    /// For a generator that is an argument of this call.
    pub fn of(call: &Call) -> Until {
        match &call.callee {
            Callee::Other(name) if name == "next" => Until::FirstItem,
            Callee::Other(name) if name == "any" => Until::Truth(true),
            Callee::Other(name) if name == "all" => Until::Truth(false),
            _ => Until::End,
        }
    }

    /// `None` if it cannot be told.
    fn after(self, item: &Value) -> Trip {
        let stops = match self {
            Until::End => false,
            Until::FirstItem => true,
            Until::Truth(wanted) => item.is_true()? == wanted,
        };
        Some(if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}

/// Whether more trips follow. `None` if it cannot be told.
type Trip = Option<ControlFlow<()>>;

pub(super) fn as_generator(expression: &Expression) -> Option<&Comprehension> {
    match expression {
        Expression::Comprehension(comprehension) if comprehension.is_generator => Some(comprehension),
        _ => None,
    }
}

/// Whether it is a generator, or a call such as `zip` that would hand on the items of one.
fn gives_generated_items(expression: &Expression) -> bool {
    let Some(Call { callee: Callee::Other(name), arguments, .. }) = expression.as_call() else {
        return as_generator(expression).is_some();
    };
    matches!(&name[..], "enumerate" | "iter" | "zip") && arguments.iter().any(gives_generated_items)
}

/// As in `seen.extend(x for x in sizes if x not in seen)`, where the generator sees each item that it has given.
pub(super) fn feeds_on_its_own_items(call: &Call) -> bool {
    let Callee::Other(path) = &call.callee else { return false };
    let Some(owner) = path.strip_suffix(".extend").and_then(|owner| owner.split('.').next()) else { return false };
    call.arguments.iter().any(|argument| gives_generated_items(argument) && argument.names().contains(&owner))
}

impl Modules<'_> {
    /// A generator that is kept reads its names later, when they may have other values.
    pub(super) fn evaluate_kept(&self, scope: &Rc<Namespace>, expression: &Expression) -> Value {
        if gives_generated_items(expression) {
            let generator = self.with_uncertainty(true, || self.evaluate(scope, expression));
            return Unknown::result_of([&generator], [&Unknown::item_of(&generator)]);
        }
        self.evaluate(scope, expression)
    }

    /// The values that a loop's generator reads, so that the loop can tell if its body has changed them.
    pub(super) fn read_by_generator(
        &self,
        scope: &Rc<Namespace>,
        iterable: &Expression,
        target: &Expression,
    ) -> Vec<Option<Expression>> {
        let mut names = if gives_generated_items(iterable) { iterable.names() } else { Vec::new() };
        // A name that the loop sets too is mostly the generator's own.
        names.retain(|name| !target.names().contains(name));
        let values = Vec::from_iter(names.into_iter().filter_map(|name| self.find(scope, name)));
        self.spend(values.iter().map(Value::weight).sum());
        values.iter().map(Value::to_expression).collect()
    }

    pub(super) fn comprehension(&self, scope: &Rc<Namespace>, comprehension: &Comprehension, until: Until) -> Value {
        let own = self.namespace(Some(scope), &scope.file);
        let (dictionary, mut elements) = (Value::dictionary(Vec::new()), Vec::new());
        let trips = self.clauses(&own, &comprehension.clauses, &mut || {
            let element = self.evaluate(&own, &comprehension.element);
            let next = until.after(&element);
            (elements.len() < MAX_SIZE).then(|| elements.push(element.clone()))?;
            if let Some(key) = &comprehension.key {
                containers::set_item(&dictionary, self.evaluate(&own, key), element)?;
            }
            next
        });
        if trips.is_none() {
            let names = comprehension.parts().flat_map(Expression::names);
            return Unknown::result_of(&Vec::from_iter(names.filter_map(|name| self.find(scope, name))), &elements);
        }
        match comprehension.key {
            Some(_) => dictionary,
            None if comprehension.is_generator => Value::lazy(Walk::Forward(Value::list(elements))),
            None => Value::list(elements),
        }
    }

    fn clauses(&self, scope: &Rc<Namespace>, clauses: &[Clause], add: &mut dyn FnMut() -> Trip) -> Trip {
        let [clause, inner @ ..] = clauses else { return add() };
        let source = self.evaluate(scope, &clause.iterable);
        let trips = self.counted_trips(scope, clause, &source, &mut || self.clauses(scope, inner, add));
        if trips.is_none() {
            // The trips cannot be counted, but they may have effects.
            self.assign(scope, &clause.target, Unknown::element_of(&source));
            self.undecided(scope, &clause.conditions);
            self.with_uncertainty(true, || self.clauses(scope, inner, add));
        }
        trips
    }

    fn counted_trips(
        &self,
        scope: &Rc<Namespace>,
        clause: &Clause,
        source: &Value,
        trip: &mut dyn FnMut() -> Trip,
    ) -> Trip {
        let iterable = source.walkable()?;
        for index in 0.. {
            let Some(item) = iterable.item_at(index)? else { break };
            self.spend(1).then_some(())?;
            self.assign(scope, &clause.target, item);
            let holds = |holds: bool, condition: &Expression| Some(holds && self.evaluate(scope, condition).is_true()?);
            if clause.conditions.iter().try_fold(true, holds)? && trip()?.is_break() {
                return Some(ControlFlow::Break(()));
            }
        }
        Some(ControlFlow::Continue(()))
    }
}
