//! Python's statements.

use std::rc::Rc;
use std::sync::Arc;

use tilescope_syntax::script::{Decorator, Kernel, Statement};
use tilescope_syntax::{BinaryOperator, Expression};

use super::arguments::Arguments;
use super::containers;
use super::expressions::operate;
use super::modules::{KernelAt, Modules};
use super::value::{Namespace, Unknown, Value};

/// These are read where a class gives its member.
const BINDING_DECORATORS: [&str; 4] = ["property", "cached_property", "staticmethod", "classmethod"];
pub(super) const CACHE_DECORATORS: [&str; 2] = ["cache", "lru_cache"];

/// Such a decorator wraps nothing here. A cache is seen where its function is called, and a dataclass where its class
/// is made.
fn is_plain_decorator(name: &str) -> bool {
    CACHE_DECORATORS.contains(&name) || matches!(name, "wraps" | "dataclass")
}

pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
    /// A `return` may or may not have run. The value stands for all that it may have given.
    MayReturn(Value),
    /// A `break` or a `continue` may or may not have run.
    Lost,
}

impl Flow {
    /// How code ends that may end in either way.
    fn or(self, other: Flow) -> Flow {
        let returned = Vec::from_iter([&self, &other].into_iter().filter_map(Flow::returned));
        match (&self, &other) {
            _ if !returned.is_empty() => Flow::MayReturn(Unknown::one_of(returned)),
            (Flow::Next, Flow::Next) => Flow::Next,
            _ => Flow::Lost,
        }
    }

    pub fn returned(&self) -> Option<&Value> {
        if let Flow::Return(value) | Flow::MayReturn(value) = self { Some(value) } else { None }
    }
}

impl Modules<'_> {
    pub(super) fn follow(&self, scope: &Rc<Namespace>, statements: &[Statement]) -> Flow {
        for (position, statement) in statements.iter().enumerate() {
            match self.nested(|| self.statement(scope, statement)).unwrap_or(Flow::Return(Value::UNKNOWN)) {
                Flow::Next => {}
                // At a file's top level, the kernels that come later are still wanted.
                Flow::Return(_) | Flow::MayReturn(_) if scope.outer.is_none() => {}
                flow @ Flow::MayReturn(_) => {
                    return flow.or(self.follow_uncertain(scope, &[&statements[position + 1..]]));
                }
                other => return other,
            }
        }
        Flow::Next
    }

    /// Follows what may or may not run.
    pub(super) fn follow_uncertain(&self, scope: &Rc<Namespace>, blocks: &[&[Statement]]) -> Flow {
        let mut flow = Flow::Next;
        for statement in blocks.iter().copied().flatten() {
            let next = self.with_uncertainty(true, || self.follow(scope, std::slice::from_ref(statement)));
            flow = flow.or(next);
        }
        flow
    }

    /// The trips of a loop that cannot be counted. A `for` has a target, which takes the items of a value.
    fn uncertain_trips(
        &self,
        scope: &Rc<Namespace>,
        target: Option<(&Expression, &Value)>,
        body: &[Statement],
    ) -> Flow {
        target.into_iter().for_each(|(target, source)| self.assign(scope, target, Unknown::element_of(source)));
        match self.follow_uncertain(scope, &[body, body]) {
            returned @ Flow::MayReturn(_) => returned,
            _ => Flow::Next,
        }
    }

    fn statement(&self, scope: &Rc<Namespace>, statement: &Statement) -> Flow {
        match statement {
            Statement::Import { module, member, name } => {
                let imported = self.package(scope, module);
                let value = member.as_ref().map_or(imported.clone(), |member| self.attribute(&imported, member));
                let value = self.imported_as(scope, name, value);
                self.with_uncertainty(false, || self.bind(scope, name, value));
            }
            Statement::ImportAll(path) => {
                if let Some(Value::Module(module, _)) = self.import(scope, path) {
                    let names = module.names.borrow().clone();
                    names
                        .into_iter()
                        .filter(|(name, _)| !name.starts_with('_'))
                        .for_each(|(name, value)| scope.set(&name, self.imported_as(scope, &name, value)));
                }
            }
            Statement::Assign { targets, value } => {
                let is_unpacked = matches!(&targets[..], [Expression::Tuple(_) | Expression::List(_)]);
                let value = if is_unpacked { self.evaluate(scope, value) } else { self.evaluate_kept(scope, value) };
                targets.iter().for_each(|target| self.assign(scope, target, value.clone()));
            }
            Statement::Capture { names, subject } => {
                let part = Unknown::sharing([&self.evaluate(scope, subject)]);
                names.iter().for_each(|name| self.bind(scope, name, part.clone()));
            }
            Statement::Update { target, operator, operand } => self.update(scope, target, *operator, operand),
            Statement::Global(names) => {
                let module = scope.outwards().skip(1).last();
                names.iter().for_each(|name| scope.leave_to(name, module));
            }
            Statement::Nonlocal(names) => {
                for name in names {
                    let mut around = scope.outwards().skip(1);
                    scope.leave_to(name, around.find(|outer| outer.own(name).is_some()));
                }
            }
            Statement::Evaluate(Expression::Call(call)) => self.perform(scope, call),
            Statement::Evaluate(expression) => _ = self.evaluate(scope, expression),
            Statement::If { condition, then, otherwise } => {
                return match self.evaluate(scope, condition).is_true() {
                    Some(holds) => self.follow(scope, if holds { then } else { otherwise }),
                    None => self.follow_uncertain(scope, &[then, otherwise]),
                };
            }
            Statement::For { target, iterable, body } => {
                let source = self.evaluate(scope, iterable);
                let (items, read_at_first) = (source.walkable(), self.read_by_generator(scope, iterable, target));
                let mut trips = 0..;
                return self.repeat(scope, Some((target, &source)), body, || {
                    if self.read_by_generator(scope, iterable, target) != read_at_first {
                        return None;
                    }
                    let item = items.as_ref()?.item_at(trips.next()?)?;
                    Some(item.map(|item| self.assign(scope, target, item)).is_some())
                });
            }
            Statement::While { condition, body } => {
                return self.repeat(scope, None, body, || self.evaluate(scope, condition).is_true());
            }
            Statement::Return(value) => return Flow::Return(self.evaluate_kept(scope, value)),
            Statement::Break => return Flow::Break,
            Statement::Continue => return Flow::Continue,
            // A script that raises compiles nothing, so a check that may fail is taken to pass.
            Statement::Raise if self.is_uncertain.get() => {}
            Statement::Raise => return Flow::Return(Value::UNKNOWN),
            Statement::Def(def) => {
                self.bind(scope, &def.name, self.decorated(scope, &def.decorators, self.function(scope, def)));
            }
            Statement::Class(class) => {
                self.bind(scope, &class.name, self.decorated(scope, &class.decorators, self.class(scope, class)));
            }
            Statement::Kernel(kernel) => self.bind(
                scope,
                &kernel.function.name,
                Value::Kernel(self.add_kernels(scope, None, std::slice::from_ref(kernel))),
            ),
            Statement::Program { name, kernels } => {
                self.add_kernels(scope, Some(name), kernels);
                self.bind(scope, name, Value::UNKNOWN);
            }
            Statement::Uncertain(statements) => return self.follow_uncertain(scope, &[statements]),
        }
        Flow::Next
    }

    /// An import that may not run still gives the only value that the name can have, unless it has another already.
    fn imported_as(&self, scope: &Namespace, name: &str, value: Value) -> Value {
        let has_rival = self.is_uncertain.get() && scope.own(name).is_some_and(|known| !known.is_same_as(&value));
        if has_rival { Value::UNKNOWN } else { value }
    }

    /// `goes_on` starts each trip, and gives `None` if it cannot tell whether there is one.
    fn repeat(
        &self,
        scope: &Rc<Namespace>,
        target: Option<(&Expression, &Value)>,
        body: &[Statement],
        mut goes_on: impl FnMut() -> Option<bool>,
    ) -> Flow {
        loop {
            let flow = match goes_on().filter(|_| self.spend(1)) {
                Some(true) => self.follow(scope, body),
                Some(false) => Flow::Break,
                None => Flow::Lost,
            };
            match flow {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Flow::Next,
                Flow::Lost => return self.uncertain_trips(scope, target, body),
                flow @ Flow::MayReturn(_) => return flow.or(self.uncertain_trips(scope, target, body)),
                returned @ Flow::Return(_) => return returned,
            }
        }
    }

    /// Gives the id of the first.
    fn add_kernels(&self, scope: &Rc<Namespace>, class: Option<&str>, added: &[Arc<Kernel>]) -> usize {
        let mut kernels = self.kernels.borrow_mut();
        let first = kernels.len();
        self.spend(100 * added.len());
        for kernel in added {
            let class = class.map(|name| (name.to_owned(), first..first + added.len()));
            kernels.push(KernelAt { kernel: kernel.clone(), file: scope.file.clone(), class, scope: scope.clone() });
        }
        first
    }

    fn decorated(&self, scope: &Rc<Namespace>, decorators: &[Decorator], original: Value) -> Value {
        let mut value = original.clone();
        let mut is_wrapped = false;
        for Decorator { name, expression } in decorators.iter().rev() {
            let is_own =
                expression.as_name().is_some_and(|name| matches!(self.find(scope, name), Some(Value::Function(..))));
            if is_wrapped && name != "wraps" && is_plain_decorator(name) {
                // It would be taken to apply to the original, and not to the wrapper.
                value = Unknown::one_of([&value]);
            }
            if !is_own && (BINDING_DECORATORS.contains(&&name[..]) || is_plain_decorator(name)) {
                continue;
            }
            is_wrapped = true;
            let result = match self.evaluate(scope, expression) {
                Value::Unknown(_) | Value::Builtin(_) => Value::UNKNOWN,
                own => self.apply(&own, Arguments::of(vec![value.clone()])),
            };
            value = if result.as_unknown().is_some() { Unknown::one_of([&result, &value]) } else { result };
        }
        // `class_member` cannot see `@property` or the like through a wrapper, so the member is unknown.
        let is_bound = decorators.iter().any(|decorator| BINDING_DECORATORS.contains(&&decorator.name[..]));
        if is_wrapped && is_bound { Unknown::one_of([&value, &original]) } else { value }
    }

    pub(super) fn assign(&self, scope: &Rc<Namespace>, target: &Expression, value: Value) {
        match target {
            Expression::Name(name) => self.bind(scope, name, value),
            Expression::Starred(inner) => self.assign(scope, inner, Unknown::result_of([&value], [&value])),
            Expression::List(targets) | Expression::Tuple(targets) => {
                let items = value.unpacked().filter(|items| items.len() == targets.len());
                for (position, target) in targets.iter().enumerate() {
                    let item = items.as_ref().map_or_else(|| Unknown::item_of(&value), |items| items[position].clone());
                    self.assign(scope, target, item);
                }
            }
            Expression::Attribute(owner, name) => self.set_attribute(&self.evaluate(scope, owner), name, value),
            Expression::Index(parts) => {
                let item = if let Expression::Slice(_) = parts[1] { Unknown::item_of(&value) } else { value };
                self.set_item(&self.evaluate(scope, &parts[0]), self.evaluate(scope, &parts[1]), item);
            }
            _ => {}
        }
    }

    /// The parts of the target are evaluated once, since one of them may have an effect.
    fn update(&self, scope: &Rc<Namespace>, target: &Expression, operator: BinaryOperator, operand: &Expression) {
        let updated = |old: Value| {
            let operand = self.evaluate(scope, operand);
            let new = operate(operator, &old, &operand);
            self.forget_hooked(&old);
            // Another name may hold the same list. Of these operators, a container takes a number only with `*=`.
            if operator == BinaryOperator::Multiply || operand.as_number().is_none() {
                self.change(&old, &[Unknown::item_of(&operand)]);
            }
            new
        };
        match target {
            Expression::Attribute(owner, name) => {
                let owner = self.evaluate(scope, owner);
                self.set_attribute(&owner, name, updated(self.attribute(&owner, name)));
            }
            Expression::Index(parts) => {
                let (container, key) = (self.evaluate(scope, &parts[0]), self.evaluate(scope, &parts[1]));
                let old = containers::get_item(&container, &key)
                    .flatten()
                    .unwrap_or_else(|| Unknown::item_under(&container, &key));
                self.set_item(&container, key, updated(old));
            }
            _ => self.assign(scope, target, updated(self.evaluate(scope, target))),
        }
    }

    pub(super) fn set_attribute(&self, owner: &Value, name: &str, value: Value) {
        match owner {
            Value::Instance(class, names) => match class.member(name) {
                // It may be a property with a setter.
                Some(Value::Unknown(decorated)) if !decorated.functions().is_empty() => {
                    self.pass_over(&Value::Unknown(decorated), &Arguments::of(vec![owner.clone(), value]));
                }
                _ if self.is_handed_over(owner) => {
                    self.hand_over(&value);
                    self.bind(names, name, Unknown::one_of([&value]));
                }
                _ => self.bind(names, name, value),
            },
            Value::Module(names, _) => self.bind(names, name, value),
            Value::Class(class) => self.bind(&class.members, name, value),
            Value::Unknown(_) => {
                self.store_in_unknown(owner, &value, |alias| self.set_attribute(alias, name, value.clone()))
            }
            _ => {}
        }
    }

    /// As `setattr` does.
    pub(super) fn set_attribute_named(&self, owner: &Value, name: &Value, value: Value) {
        match name.as_text() {
            Some(name) => self.set_attribute(owner, name, value),
            None => {
                self.forget_attributes(owner);
                self.hand_over(&value);
            }
        }
    }

    /// The owner may be one of its aliases, or something of a library's.
    fn store_in_unknown(&self, owner: &Value, value: &Value, store: impl Fn(&Value)) {
        self.with_uncertainty(true, || owner.candidates().iter().for_each(|alias| _ = self.nested(|| store(alias))));
        self.forget_hooked(owner);
        self.hand_over(value);
    }

    fn set_item(&self, container: &Value, key: Value, value: Value) {
        match container {
            Value::Names(owner) => self.set_attribute_named(owner, &key, value),
            Value::Instance(..) => {
                self.apply(&self.attribute(container, "__setitem__"), Arguments::of(vec![key, value]));
            }
            Value::Unknown(_) => {
                self.store_in_unknown(container, &value, |alias| self.set_item(alias, key.clone(), value.clone()))
            }
            _ => {
                if self.is_uncertain.get() || containers::set_item(container, key, value.clone()).is_none() {
                    self.change(container, &[value]);
                }
            }
        }
    }
}
