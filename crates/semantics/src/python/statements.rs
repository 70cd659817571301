//! Python's statements.

use std::rc::Rc;
use std::sync::Arc;

use tilescope_syntax::script::{self, Decorator, Kernel, Statement};
use tilescope_syntax::{BinaryOperator, Expression};

use super::containers;
use super::expressions::operate;
use super::modules::{KernelAt, Modules};
use super::unfollowed::wrapper_of;
use super::value::{Class, Namespace, Unknown, Value};

pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
    /// A `break` or a `continue` may or may not have run.
    Lost,
}

fn is_generator(expression: &Expression) -> bool {
    matches!(expression, Expression::Comprehension(comprehension) if comprehension.is_generator)
}

impl Modules<'_> {
    pub(super) fn follow(&self, scope: &Rc<Namespace>, statements: &[Statement]) -> Flow {
        for statement in statements {
            match self.nested(|| self.statement(scope, statement)).unwrap_or(Flow::Return(Value::UNKNOWN)) {
                Flow::Next => {}
                // At a file's top level, the kernels that come later are still wanted.
                Flow::Return(_) if scope.outer.is_none() => {}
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
            flow = match (flow, next) {
                (Flow::Return(_), _) | (_, Flow::Return(_)) => Flow::Return(Value::UNKNOWN),
                (Flow::Next, Flow::Next) => Flow::Next,
                _ => Flow::Lost,
            };
        }
        flow
    }

    /// The trips of a loop that cannot be counted.
    fn uncertain_trips(&self, scope: &Rc<Namespace>, target: Option<&Expression>, body: &[Statement]) -> Flow {
        target.into_iter().for_each(|target| self.assign(scope, target, Value::UNKNOWN));
        match self.follow_uncertain(scope, &[body, body]) {
            returned @ Flow::Return(_) => returned,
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
                // A generator that is kept reads its names later, when they may have other values.
                let value = if is_generator(value) { Value::UNKNOWN } else { self.evaluate(scope, value) };
                targets.iter().for_each(|target| self.assign(scope, target, value.clone()));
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
                let iterable = self.evaluate(scope, iterable).walkable();
                let mut trips = 0..;
                return self.repeat(scope, Some(target), body, || {
                    let item = iterable.as_ref()?.item_at(trips.next()?)?;
                    Some(item.map(|item| self.assign(scope, target, item)).is_some())
                });
            }
            Statement::While { condition, body } => {
                return self.repeat(scope, None, body, || self.evaluate(scope, condition).is_true());
            }
            Statement::Return(value) => return Flow::Return(self.evaluate(scope, value)),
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
        target: Option<&Expression>,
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

    fn decorated(&self, scope: &Rc<Namespace>, decorators: &[Decorator], mut value: Value) -> Value {
        // These are read where the class is made, or where the function is used.
        const PLAIN: [&str; 7] =
            ["dataclass", "property", "cached_property", "staticmethod", "classmethod", "cache", "lru_cache"];
        for decorator in decorators.iter().rev().filter(|decorator| !PLAIN.contains(&decorator.name.as_str())) {
            value = match self.evaluate(scope, &decorator.expression) {
                own @ Value::Function(..) => self.apply_decorator(&own, value),
                _ => wrapper_of([&value]),
            };
        }
        value
    }

    fn apply_decorator(&self, decorator: &Value, decorated: Value) -> Value {
        match self.apply(decorator, vec![decorated.clone()], Vec::new()) {
            unknown @ Value::Unknown(_) => wrapper_of([&unknown, &decorated]),
            known => known,
        }
    }

    fn class(&self, scope: &Rc<Namespace>, class: &script::Class) -> Value {
        let mut is_dataclass = class.decorators.iter().any(|decorator| decorator.name == "dataclass");
        let base = match &Vec::from_iter(class.bases.iter().map(|base| self.evaluate(scope, base)))[..] {
            [] => None,
            [Value::Class(base)] => Some(base.clone()),
            [Value::Builtin(name)] if &**name == "typing.NamedTuple" => {
                is_dataclass = true;
                None
            }
            _ => return Value::UNKNOWN,
        };
        let members = self.namespace(Some(scope), &scope.file);
        self.follow(&members, &class.body);
        // A method sees the names around its class, and not the class's own.
        for member in members.names.borrow_mut().values_mut() {
            if let Value::Function(_, closure, _) = member
                && Rc::ptr_eq(closure, &members)
            {
                *closure = scope.clone();
            }
        }
        let mut fields = base.as_ref().and_then(|base| base.fields.clone());
        if is_dataclass {
            let fields = fields.get_or_insert_default();
            fields.extend(Vec::from_iter(class.fields.iter().filter(|field| !fields.contains(field)).cloned()));
        }
        Value::Class(Rc::new(Class { members, base, fields }))
    }

    pub(super) fn assign(&self, scope: &Rc<Namespace>, target: &Expression, value: Value) {
        match target {
            Expression::Name(name) => self.bind(scope, name, value),
            Expression::Starred(inner) => self.assign(scope, inner, Value::UNKNOWN),
            Expression::List(targets) | Expression::Tuple(targets) => {
                let items = value.items().filter(|items| items.len() == targets.len());
                for (position, target) in targets.iter().enumerate() {
                    let item =
                        items.as_ref().map_or_else(|| Value::unknown_from([&value]), |items| items[position].clone());
                    self.assign(scope, target, item);
                }
            }
            Expression::Attribute(owner, name) => self.set_attribute(&self.evaluate(scope, owner), name, value),
            Expression::Index(parts) => {
                self.set_item(&self.evaluate(scope, &parts[0]), self.evaluate(scope, &parts[1]), value);
            }
            _ => {}
        }
    }

    /// The parts of the target are evaluated once, since one of them may have an effect.
    fn update(&self, scope: &Rc<Namespace>, target: &Expression, operator: BinaryOperator, operand: &Expression) {
        let updated = |old: Value| {
            let new = operate(operator, &old, &self.evaluate(scope, operand));
            // Another name may hold the same list.
            old.spoil();
            new
        };
        match target {
            Expression::Attribute(owner, name) => {
                let owner = self.evaluate(scope, owner);
                self.set_attribute(&owner, name, updated(self.attribute(&owner, name)));
            }
            Expression::Index(parts) => {
                let (container, key) = (self.evaluate(scope, &parts[0]), self.evaluate(scope, &parts[1]));
                let old = containers::get_item(&container, &key).flatten().unwrap_or(Value::UNKNOWN);
                self.set_item(&container, key, updated(old));
            }
            _ => self.assign(scope, target, updated(self.evaluate(scope, target))),
        }
    }

    pub(super) fn set_attribute(&self, owner: &Value, name: &str, value: Value) {
        match owner {
            Value::Module(names, _) | Value::Instance(_, names) => self.bind(names, name, value),
            Value::Class(class) => self.bind(&class.members, name, value),
            _ => {}
        }
    }

    fn set_item(&self, container: &Value, key: Value, value: Value) {
        if let Value::Unknown(Unknown { names_of: Some(module), .. }) = container {
            match key.as_text() {
                Some(name) => self.bind(module, name, value),
                None => self.forget_names(module, module),
            }
        } else if self.is_uncertain.get() || containers::set_item(container, key, value).is_none() {
            container.spoil();
        }
    }
}
