use tilescope_ir::operations::Meaning;
use tilescope_ir::{
    Block, Call, Carry, Expression, FunctionKind, Keyword, Lines, Loop, Statement, StatementKind, Target, Type,
    keyword, statements_in,
};
use tilescope_model::{Code, SourcePlace};

use super::{Body, Outcome, Plane, kind_of};
use crate::source::report::Mistake;
use crate::source::sort::{Grid, Sort, Typed};

const OPTIONS_OF_AT: [&str; 10] = [
    "level",
    "name_hint",
    "optimizations",
    "deps",
    "role",
    "no_dep_args",
    "dumps",
    "allow_early_resolve",
    "windowize",
    "attrs",
];
const LOOPS: [&str; 7] = ["range", "parallel", "unroll", "pipeline", "spmd", "while_", "split_aiv"];

fn yielded(block: &[Statement]) -> Vec<&str> {
    let yields = statements_in(block).filter(|it| matches!(it.kind, StatementKind::Yield { .. }));
    yields.flat_map(Statement::targets).map(|it| &it.name[..]).collect()
}

/// A name for a tensor that was there before a loop outlives it: PyPTO starts its carry from that tensor.
fn written_tensors(block: &[Statement]) -> Vec<&str> {
    let gives_back =
        |it: &Call| it.builtin().is_none() || matches!(it.meaning(), Some(Meaning::Store | Meaning::Assemble));
    let writes = statements_in(block).filter(|it| it.call().is_some_and(gives_back));
    writes.flat_map(Statement::targets).map(|it| &it.name[..]).collect()
}

/// Whether it leaves the loop whose body it is.
fn breaks(block: &[Statement]) -> bool {
    let is_loop = |it: &Statement| matches!(it.kind, StatementKind::For(_) | StatementKind::While { .. });
    block
        .iter()
        .any(|it| it.kind == StatementKind::Break || !is_loop(it) && it.blocks().into_iter().any(|it| breaks(it)))
}

fn not_in_the_language(text: &str) -> Mistake {
    let word = text.split(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
    let first = text.lines().next().unwrap_or_default();
    let in_place = ["+=", "-=", "*=", "/=", "%=", "|=", "&="].into_iter().find(|it| first.contains(it));
    let (message, remedy) = match (word, in_place) {
        ("assert", _) => (
            "`assert` is not part of the language: a kernel is parsed, and never run by Python.".into(),
            "Use `pl.static_assert` for what is known when it compiles.",
        ),
        ("for", _) => (
            "A loop takes one counter, and with `init_values` a name for each.".into(),
            "Write `for i in pl.range(n):`, or `for i, (a,) in pl.range(n, init_values=(a0,)):`.",
        ),
        (_, Some(operator)) => (
            format!("`{operator}` is not part of the language."),
            "Write `x = x + 1` for a scalar, and `x = pl.add(x, y)` for a tensor or a tile.",
        ),
        _ => (
            "This statement is not part of the language.".into(),
            "A kernel has assignments to one name or one window, calls, `for`, `while`, `if`, `with` and `return`.",
        ),
    };
    Mistake::new(Code::UnsupportedSyntax, message).about(in_place.unwrap_or_default()).fix(remedy)
}

impl Body<'_, '_> {
    pub(super) fn block(&mut self, block: &[Statement]) -> Block {
        self.names.depth += 1;
        let lowered = block.iter().map(|statement| {
            let last = statement
                .blocks()
                .first()
                .and_then(|it| it.first())
                .map_or(statement.lines.last, |it| it.lines.first.saturating_sub(1));
            self.lines = Lines { first: statement.lines.first, last: last.max(statement.lines.first) };
            let source = Some(SourcePlace { file: self.at.file.path.clone(), line: statement.lines.first });
            Statement { kind: self.statement(&statement.kind), lines: statement.lines, source, comments: Vec::new() }
        });
        let lowered = lowered.collect();
        self.names.depth -= 1;
        lowered
    }

    /// The keywords of a scope, a loop or a decorator. Those that say how to compile are left as they are.
    pub(super) fn options(&mut self, keywords: &[Keyword]) -> Vec<Keyword> {
        let option = |(key, value): &Keyword| {
            (
                key.clone(),
                if matches!(&key[..], "core_num" | "deps" | "predicate" | "level" | "device") {
                    self.expression(value).expression
                } else {
                    self.folded(value)
                },
            )
        };
        keywords.iter().map(option).collect()
    }

    fn statement(&mut self, kind: &StatementKind) -> StatementKind {
        match kind {
            StatementKind::Assign { targets, value } => self.assignment(targets, value),
            StatementKind::Evaluate(Expression::Text(_)) => StatementKind::Pass,
            StatementKind::Evaluate(value) => self
                .dynamic_binding(value)
                .unwrap_or_else(|| StatementKind::Evaluate(self.expression(value).expression)),
            StatementKind::Yield { targets, values } => {
                let values = self.expressions(values);
                targets.iter().zip(&values).for_each(|(target, it)| self.names.define(&target.name, it.sort.clone()));
                let targets = targets.iter().map(|it| Target { name: it.name.clone(), annotation: None }).collect();
                StatementKind::Yield { targets, values: values.into_iter().map(|it| it.expression).collect() }
            }
            StatementKind::Return(values) => {
                let (values, mut sorts): (_, Vec<_>) =
                    self.expressions(values).into_iter().map(|it| (it.expression, it.sort)).unzip();
                let sort = if sorts.len() == 1 { sorts.remove(0) } else { Sort::Items(sorts) };
                self.returns = Some(self.returns.take().map_or(sort.clone(), |it| it.or(&sort)));
                StatementKind::Return(values)
            }
            StatementKind::If { condition, then, otherwise } => {
                let (condition, before) = (self.condition(condition), self.names.clone());
                let (truth, was_dead) = (condition.constant().map(|it| it != 0), self.is_dead);
                self.is_dead = was_dead || truth == Some(false);
                let lowered = self.block(then);
                let first = std::mem::replace(&mut self.names, before);
                self.is_dead = was_dead || truth == Some(true);
                let kind = StatementKind::If { condition, then: lowered, otherwise: self.block(otherwise) };
                self.is_dead = was_dead;
                self.names.join(first, "one arm of an `if`", &[yielded(then), yielded(otherwise)].concat());
                kind
            }
            StatementKind::While { condition, body } => {
                let (condition, before) = (self.condition(condition), self.names.clone());
                let body = self.block(body);
                self.names.join(before, "a loop", &written_tensors(&body));
                StatementKind::While { condition, body }
            }
            StatementKind::For(looped) => StatementKind::For(self.within_plane(|body| body.repetition(looped)).into()),
            StatementKind::With { scope, task, body } => {
                let (scope, body) = self.within_plane(|it| (it.scope(scope, body), it.block(body)));
                // What a scope sets holds after it, as if it had been set outside.
                self.names.variables.values_mut().for_each(|it| it.depth = it.depth.min(self.names.depth));
                task.iter().for_each(|name| self.names.define(name, Sort::Scalar(None)));
                StatementKind::With { scope, task: task.clone(), body }
            }
            StatementKind::Unparsed(text) => {
                self.report(not_in_the_language(text));
                self.usages.iter_mut().for_each(|it| it.escapes = true);
                kind.clone()
            }
            StatementKind::Break | StatementKind::Continue | StatementKind::Pass => kind.clone(),
        }
    }

    fn within_plane<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (before, lowered) = ((self.plane, self.is_split), lower(self));
        (self.plane, self.is_split) = before;
        lowered
    }

    /// `x.bind_dynamic(0, M)` names an extent.
    fn dynamic_binding(&mut self, value: &Expression) -> Option<StatementKind> {
        let call = value.as_call()?;
        let (tensor, [axis, Expression::Name(symbol)]) =
            (call.callee.to_string().strip_suffix(".bind_dynamic")?.to_owned(), &call.arguments[..])
        else {
            return None;
        };
        self.names.define(symbol, Sort::INDEX);
        let value = super::expressions::builtin("tensor.dim", vec![Expression::Name(tensor), axis.clone()]);
        Some(StatementKind::Assign { targets: vec![Target { name: symbol.clone(), annotation: None }], value })
    }

    fn assignment(&mut self, targets: &[Target], source: &Expression) -> StatementKind {
        let Typed { expression: value, sort } = self.expression(source);
        let sorts = match (targets.len(), sort) {
            (1, sort) => vec![sort],
            (count, Sort::Items(sorts)) if sorts.len() == count => sorts,
            (count, Sort::Unknown) => vec![Sort::Unknown; count],
            (count, sort) => {
                let found = if let Sort::Items(sorts) = &sort { sorts.len() } else { 1 };
                self.report(Mistake::new(
                    Code::TypeMismatch,
                    format!("{count} names are given {}.", tilescope_model::wording::counted(found, "value")),
                ));
                vec![Sort::Unknown; count]
            }
        };
        // `@pl.jit` puts in a tensor's shape and type before it parses.
        let is_of_tensor = [".shape", ".dtype"].iter().any(|it| source.to_string().contains(it));
        let mut lowered = Vec::new();
        for (at, (target, sort)) in targets.iter().zip(sorts).enumerate() {
            let stated =
                target.annotation.as_ref().map(|it| self.annotation(it)).filter(|it| !matches!(it, Type::Other(_)));
            let sort = stated.as_ref().map_or(sort.clone(), |it| self.as_stated(&target.name, Sort::of(it), sort));
            self.assign(&target.name, sort);
            let own = if targets.len() == 1 { Some(&value) } else { value.as_items().and_then(|it| it.get(at)) };
            let constant = own.filter(|it| {
                is_of_tensor
                    && self.names.is_set_once(&target.name)
                    && it.names().is_empty()
                    && **it != Expression::Ellipsis
                    && it.as_call().is_none()
            });
            self.names.variables.entry(target.name.clone()).and_modify(|it| it.constant = constant.cloned());
            lowered.push(Target { name: target.name.clone(), annotation: stated });
        }
        StatementKind::Assign { targets: lowered, value }
    }

    fn as_stated(&mut self, name: &str, stated: Sort, found: Sort) -> Sort {
        match (stated, found) {
            (Sort::Grid(stated), Sort::Grid(found)) => {
                // The compiler flattens tiles, and lets an annotation say so.
                let is_flattened = stated.is_tile
                    && stated.count() == found.count()
                    && stated.shape.as_ref().map(Vec::len) != found.shape.as_ref().map(Vec::len);
                let [a, b] = [&stated, &found].map(|it| Sort::Grid(it.clone()));
                if a.conflicts_with(&b) && !is_flattened {
                    self.report(
                        Mistake::new(Code::TypeMismatch, format!("`{name}` is declared as {a}, and its value is {b}."))
                            .about(name),
                    );
                    return Sort::Unknown;
                }
                Sort::Grid(Grid {
                    parameter: found.parameter,
                    buffer: found.buffer,
                    space: stated.space.or(found.space),
                    is_narrowed: stated.is_narrowed || found.is_narrowed,
                    is_computed: found.is_computed,
                    ..stated
                })
            }
            (Sort::Items(_), found @ Sort::Items(_)) => found,
            (stated, _) => stated,
        }
    }

    fn condition(&mut self, condition: &Expression) -> Expression {
        let Typed { expression, sort } = self.expression(condition);
        if matches!(sort, Sort::Grid(_)) || matches!(sort, Sort::Scalar(Some(it)) if it != tilescope_ir::DataType::Bool)
        {
            self.report(
                Mistake::new(Code::TypeMismatch, format!("A condition must be true or false, and this is {sort}."))
                    .about(condition)
                    .fix("Compare a scalar: `x != 0`."),
            );
        }
        expression
    }

    fn enter_core(&mut self, scope: &Call) {
        if self.plane == Plane::Core {
            self.report(
                Mistake::new(Code::MisplacedOperation, "This code runs on a core already, and cannot start a task.")
                    .about(&scope.callee)
                    .fix("Close the outer scope first."),
            );
        }
        self.plane = Plane::Core;
        self.is_split =
            ["optimizations", "split", "optimization"].iter().any(|it| keyword(&scope.keywords, it).is_some());
    }

    fn lowered_header(&mut self, call: &Call) -> (Call, Vec<Typed>) {
        let arguments = self.expressions(&call.arguments);
        (
            Call {
                callee: call.callee.clone(),
                arguments: arguments.iter().map(|it| it.expression.clone()).collect(),
                keywords: self.options(&call.keywords),
            },
            arguments,
        )
    }

    fn scope(&mut self, scope: &Call, body: &[Statement]) -> Call {
        let (lowered, _) = self.lowered_header(scope);
        let level = lowered.arguments.first().or(keyword(&lowered.keywords, "level")).and_then(Expression::as_member);
        let dispatches =
            || statements_in(body).flat_map(Statement::calls).any(|it| it.builtin().is_none() || it.is_submission());
        let strange =
            scope.keywords.iter().find(|it| scope.builtin() == Some("at") && !OPTIONS_OF_AT.contains(&&it.0[..]));
        if let Some((key, _)) = strange {
            let mistake = Mistake::new(Code::BadArguments, format!("`pl.at` has no parameter `{key}`.")).about(key);
            self.report(mistake.fix(format!("It has {}.", OPTIONS_OF_AT.join(", "))));
        }
        match scope.builtin() {
            Some("at") if level == Some("CORE_GROUP") => self.enter_core(scope),
            Some("spmd") if !dispatches() => self.enter_core(scope),
            Some("spmd" | "scope" | "manual_scope" | "cluster") => {}
            Some("at") => self.plane = Plane::Unknown,
            _ => {
                let mistake = Mistake::new(Code::UnsupportedSyntax, format!("`{}` is not a scope.", scope.callee))
                    .about(&scope.callee);
                self.report(mistake.fix("Use `pl.at`, `pl.spmd`, `pl.cluster`, `pl.scope` or `pl.manual_scope`."));
                self.plane = Plane::Unknown;
            }
        }
        lowered
    }

    fn check_range(&self, range: &Call, bounds: &[Typed]) -> Outcome<()> {
        let bad = |message: &str| Mistake::new(Code::BadArguments, message);
        let Some(name) = range.builtin().filter(|it| LOOPS.contains(it)) else {
            let mistake = Mistake::new(Code::UnsupportedSyntax, format!("A loop cannot run over `{}`.", range.callee));
            return Err(mistake.fix("Use `pl.range`, `pl.parallel`, `pl.unroll`, `pl.pipeline` or `pl.spmd`."));
        };
        if matches!(name, "while_" | "split_aiv" | "spmd") {
            return Ok(());
        }
        if !(1..=3).contains(&bounds.len()) {
            return Err(bad("A loop takes a stop, and may take a start before it and a step after it."));
        }
        if let Some(bound) = bounds.iter().find(|it| {
            matches!(it.sort, Sort::Grid(_) | Sort::Items(_)) || matches!(it.expression, Expression::Float(_))
        }) {
            return Err(Mistake::new(
                Code::TypeMismatch,
                format!("A loop's bound must be an integer, and this is {}.", bound.sort),
            )
            .about(&bound.expression));
        }
        let is_variable = |it: &Typed| {
            it.sort != Sort::Unknown && it.expression.constant().is_none() && it.expression.as_call().is_none()
        };
        match (name, bounds.get(2).and_then(|it| it.expression.constant())) {
            (_, Some(0)) => Err(bad("A loop's step cannot be 0.")),
            ("range", Some(..0)) if self.plane == Plane::Core => Err(bad("On a core a loop's step must be positive.")
                .fix("Count upwards, and subtract the counter from the last index.")),
            ("unroll", _) if bounds.iter().any(is_variable) && kind_of(self.at.kernel()) != FunctionKind::Inline => {
                Err(bad("The bounds of `pl.unroll` must be known when it compiles.")
                    .fix("Use constants, or `pl.range`."))
            }
            ("pipeline", _) if keyword(&range.keywords, "stage").is_none() => {
                Err(bad("`pl.pipeline` needs `stage`.").fix("Add `stage=2`."))
            }
            _ => Ok(()),
        }
    }

    fn repetition(&mut self, looped: &Loop) -> Loop {
        let (range, bounds) = self.lowered_header(&looped.range);
        self.check_range(&range, &bounds).unwrap_or_else(|it| self.report(it.about(&range.callee)));
        let initial = Vec::from_iter(looped.carries.iter().map(|it| self.expression(&it.initial)));
        match range.builtin() {
            Some("spmd") => self.enter_core(&range),
            Some("split_aiv") => (self.is_split, self.plane) = (true, Plane::Core),
            _ => {}
        }
        if range.builtin() == Some("parallel") && breaks(&looped.body) {
            self.report(
                Mistake::new(
                    Code::UnsupportedSyntax,
                    "The trips of `pl.parallel` are independent, so none can `break`.",
                )
                .about(&range.callee)
                .fix("Use `pl.range`."),
            );
        }
        let before = self.names.clone();
        self.names.depth += 1;
        looped.counter.iter().for_each(|name| self.names.define(name, Sort::INDEX));
        looped.carries.iter().zip(&initial).for_each(|(carry, it)| self.names.define(&carry.name, it.sort.clone()));
        self.names
            .variables
            .values_mut()
            .filter(|it| it.line == 0 && it.depth > before.depth)
            .for_each(|it| it.line = self.lines.first);
        self.names.depth -= 1;
        let body = self.block(&looped.body);
        let all = Vec::from_iter(self.names.variables.keys().cloned());
        let holds = match range.builtin() {
            Some("unroll" | "spmd" | "split_aiv") => all.iter().map(String::as_str).collect(),
            _ => {
                [yielded(&looped.body), written_tensors(&body), looped.carries.iter().map(|it| &it.name[..]).collect()]
                    .concat()
            }
        };
        self.names.join(before, "a loop", &holds);
        let carries = looped
            .carries
            .iter()
            .zip(initial)
            .map(|(carry, it)| Carry { name: carry.name.clone(), initial: it.expression })
            .collect();
        Loop { counter: looped.counter.clone(), carries, range, body }
    }
}
