//! From the IR to a syntax tree, which prints as PyPTO prints its own. Lowering that text gives the same program.

use crate::FunctionKind;
use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_syntax::{
    self as syntax, BinaryOperator, Callee, DataType, Expression, Shaped, Statement, StatementKind, Target,
    UnaryOperator,
};

use crate::ops::{Argument, Op, Split};
use crate::program::{
    Block, Call, Exit, Function, Instruction, Kind, Loop, LoopKind, Placement, Program, RangeStyle, Scope, ScopeKind,
    Span,
};
use crate::scalar::{Expr, ScalarOp, ScalarUnary, ValueId};
use crate::types::{ArrayType, Axis, Level, Pad, TensorLayout, Type};

pub fn to_syntax(program: &Program) -> syntax::Program {
    syntax::Program {
        name: program.name.clone(),
        imports: vec!["import pypto.language as pl".into()],
        functions: program
            .functions
            .iter()
            .map(|function| Printer::new(function, Reader::of(function, program)).function())
            .collect(),
        ..syntax::Program::default()
    }
}

/// As the text has it, with the names of its values.
pub fn expression_text(function: &Function, expression: &Expr) -> String {
    Printer { function, names: FxHashMap::default(), reader: Reader::User }.expression(expression).to_string()
}

fn call(path: &str, arguments: Vec<Expression>, keywords: Vec<(&str, Expression)>) -> syntax::Call {
    let keywords = keywords.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    syntax::Call { keywords, ..syntax::Call::of_language(path, arguments) }
}

fn value_of(call: syntax::Call) -> Expression {
    Expression::Call(call.into())
}

fn symbol(path: impl Into<String>) -> Expression {
    Expression::Symbol(path.into())
}

fn split_mode(split: Option<Axis>) -> Expression {
    symbol(format!("SplitMode.{}", Split::NAMES[Split(split).number()].0))
}

fn statement(kind: StatementKind, span: &Span) -> Statement {
    Statement { kind, lines: syntax::Lines::default(), source: span.source(), comments: Vec::new() }
}

fn name_among<Member: PartialEq>(names: &[(&'static str, Member)], member: Member) -> &'static str {
    names.iter().find(|(_, known)| *known == member).map_or("", |(name, _)| name)
}

/// Who reads the text. `//` and `%` round down on what lowering knows to be constant, and towards zero on the rest.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    User,
    Lowering,
    /// It does not know which constants go into an inline function, or come out of one.
    LoweringAroundInline,
}

impl Reader {
    fn of(function: &Function, program: &Program) -> Reader {
        let mut involved = function.callees().filter_map(|name| program.function(name)).chain([function]);
        let is_around_inline = involved.any(|function| function.kind == FunctionKind::Inline);
        if is_around_inline && function.placement != Placement::Host {
            Reader::LoweringAroundInline
        } else {
            Reader::Lowering
        }
    }
}

struct Printer<'f> {
    function: &'f Function,
    reader: Reader,
    /// For the values that share their own name with an earlier one, or have none.
    names: FxHashMap<ValueId, String>,
}

impl<'f> Printer<'f> {
    fn new(function: &'f Function, reader: Reader) -> Printer<'f> {
        let parameters = function.parameters.iter().map(|parameter| parameter.value);
        let defined = Vec::from_iter(parameters.chain(function.body.walk().flat_map(Instruction::definitions)));
        let all_names: FxHashSet<&str> = defined.iter().map(|value| function.name_of(*value)).collect();
        let (mut seen, mut versions, mut names) =
            (FxHashSet::from_iter([""]), FxHashMap::default(), FxHashMap::default());
        for value in defined.into_iter().filter(|value| !seen.insert(function.name_of(*value))) {
            let stem =
                Some(syntax::names::in_source(function.name_of(value))).filter(|own| !own.is_empty()).unwrap_or("t");
            let version = versions.entry(stem).or_insert(0);
            let mut candidates = std::iter::repeat_with(|| {
                *version += 1;
                format!("{stem}__v{version}")
            });
            names.extend(candidates.find(|name| !all_names.contains(&name[..])).map(|name| (value, name)));
        }
        Printer { function, names, reader }
    }

    fn name(&self, value: ValueId) -> String {
        self.names.get(&value).map_or(self.function.name_of(value), String::as_str).to_owned()
    }

    fn function(&self) -> syntax::Function {
        let function = self.function;
        let parameter = |parameter: &crate::Parameter| syntax::Parameter {
            name: self.name(parameter.value),
            direction: parameter.direction,
            annotation: self.annotation(parameter.value, None),
        };
        let mut attributes = Vec::new();
        attributes.extend(function.attributes.split.map(|axis| ("split", split_mode(Some(axis)))));
        attributes.extend(function.attributes.is_dual.then_some(("dual_aiv_dispatch", Expression::Boolean(true))));
        attributes
            .extend(function.attributes.ordered_by_hand.map(|word| ("ordered_by_hand", Expression::Text(word.into()))));
        let overlapping =
            Vec::from_iter(function.attributes.overlapping.iter().map(|value| Expression::Text(self.name(*value))));
        attributes.extend((!overlapping.is_empty()).then_some(("overlapping", Expression::List(overlapping))));

        let mut body = Vec::new();
        if !attributes.is_empty() {
            let entries = attributes.into_iter().map(|(key, value)| (Expression::Text(key.into()), value));
            let stated = call("func_attr", vec![Expression::Dictionary(entries.collect())], Vec::new());
            body.push(statement(StatementKind::Evaluate(value_of(stated)), &Span::default()));
        }
        body.extend(self.block(&function.body, &[], &[]));
        body.pop_if(|last| last.kind == StatementKind::Return(Vec::new()));
        syntax::Function {
            name: function.name.clone(),
            kind: function.kind,
            options: Vec::from_iter(
                (function.placement == Placement::Host).then(|| ("level".into(), symbol("Level.HOST"))),
            ),
            takes_self: true,
            parameters: function.parameters.iter().map(parameter).collect(),
            returns: None,
            body,
            lines: syntax::Lines::default(),
            has_buffer_ir: false,
        }
    }

    fn shaped(&self, array: &ArrayType, valid_limit: Option<&Vec<Expr>>) -> Shaped {
        let mut shaped = Shaped::new(self.expressions(&array.shape()), array.data_type);
        (shaped.space, shaped.is_distributed) = (array.space, array.is_distributed);
        if array.layout != TensorLayout::Nd {
            shaped.others.push(symbol(name_among(&TensorLayout::NAMES, array.layout)));
        }
        shaped.memref = array.memref.as_ref().map(|memref| syntax::MemRef {
            base: memref.base.clone(),
            is_declared: memref.is_declared,
            offset: self.expression(&memref.offset.clone().cast(DataType::Int64)),
            size: memref.size,
        });
        let mut view =
            Vec::from_iter(valid_limit.map(|limit| ("valid_shape", Expression::List(self.expressions(limit)))));
        view.extend(array.pad.map(|pad| ("pad", symbol(format!("PadValue.{}", name_among(&Pad::NAMES, pad))))));
        shaped.view =
            (!view.is_empty()).then(|| call(if array.is_tile() { "TileView" } else { "TensorView" }, Vec::new(), view));
        shaped
    }

    fn annotation(&self, value: ValueId, valid_limit: Option<&Vec<Expr>>) -> Option<syntax::Type> {
        Some(match self.function.ty(value) {
            Type::Scalar(data_type) => syntax::Type::Scalar(*data_type),
            Type::Array(array) if array.is_tile() => syntax::Type::Tile(self.shaped(array, valid_limit).into()),
            Type::Array(array) => syntax::Type::Tensor(self.shaped(array, valid_limit).into()),
            Type::List(length, data_type) => syntax::Type::Array(self.expression(length).into(), *data_type),
            Type::Unranked(Level::Tensor) => syntax::Type::Other(symbol("Tensor").into()),
            Type::Unranked(Level::Tile) => syntax::Type::Other(symbol("Tile").into()),
            Type::Handle => syntax::Type::Pointer,
            Type::Unknown => return None,
        })
    }

    fn targets(&self, values: &[ValueId]) -> Vec<Target> {
        values
            .iter()
            .map(|value| Target { name: self.name(*value), annotation: self.annotation(*value, None) })
            .collect()
    }

    fn expressions(&self, expressions: &[Expr]) -> Vec<Expression> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn expression(&self, expression: &Expr) -> Expression {
        let (operator, sides) = match expression {
            Expr::Integer(value) => return Expression::Integer((*value).into()),
            Expr::Float(value) => return Expression::Float(*value),
            Expr::Bool(truth) => return Expression::Boolean(*truth),
            Expr::Value(value) => return Expression::Name(self.name(*value)),
            Expr::Unknown => return Expression::Ellipsis,
            Expr::Unset => return Expression::None,
            Expr::Unary(operator, operand) => return self.unary(*operator, operand),
            Expr::Binary(operator, sides) => (operator, sides.each_ref().map(|side| self.expression(side))),
        };
        let is_float = || matches!(self.function.expr_type(expression), Type::Scalar(of) if of.is_float());
        let operator = match operator {
            ScalarOp::Min => return value_of(call("min", sides.into(), Vec::new())),
            ScalarOp::Max => return value_of(call("max", sides.into(), Vec::new())),
            ScalarOp::Divide if self.reader == Reader::User && !is_float() => BinaryOperator::FloorDivide,
            ScalarOp::Divide => BinaryOperator::Divide,
            ScalarOp::FloorDivide | ScalarOp::FloorModulo if self.reader == Reader::LoweringAroundInline => {
                return rounded_down(*operator, sides);
            }
            ScalarOp::FloorDivide => BinaryOperator::FloorDivide,
            ScalarOp::Remainder | ScalarOp::FloorModulo => BinaryOperator::Modulo,
            ScalarOp::Add => BinaryOperator::Add,
            ScalarOp::Subtract => BinaryOperator::Subtract,
            ScalarOp::Multiply => BinaryOperator::Multiply,
            ScalarOp::Power => BinaryOperator::Power,
            ScalarOp::ShiftLeft => BinaryOperator::ShiftLeft,
            ScalarOp::ShiftRight => BinaryOperator::ShiftRight,
            ScalarOp::BitAnd => BinaryOperator::BitAnd,
            ScalarOp::BitOr => BinaryOperator::BitOr,
            ScalarOp::BitXor => BinaryOperator::BitXor,
            ScalarOp::And => BinaryOperator::And,
            ScalarOp::Or => BinaryOperator::Or,
            ScalarOp::Equal => BinaryOperator::Equal,
            ScalarOp::NotEqual => BinaryOperator::NotEqual,
            ScalarOp::Less => BinaryOperator::Less,
            ScalarOp::LessOrEqual => BinaryOperator::LessOrEqual,
            ScalarOp::Greater => BinaryOperator::Greater,
            ScalarOp::GreaterOrEqual => BinaryOperator::GreaterOrEqual,
        };
        Expression::Binary(operator, sides.into())
    }

    fn unary(&self, operator: ScalarUnary, operand: &Expr) -> Expression {
        let printed = self.expression(operand);
        match operator {
            ScalarUnary::Negate => Expression::Unary(UnaryOperator::Negate, printed.into()),
            ScalarUnary::Not => Expression::Unary(UnaryOperator::Not, printed.into()),
            ScalarUnary::Invert => Expression::Unary(UnaryOperator::Invert, printed.into()),
            ScalarUnary::Absolute => value_of(call("abs", vec![printed], Vec::new())),
            ScalarUnary::Cast(to) => {
                let path = if operand.number().is_some() { "const" } else { "cast" };
                value_of(call(path, vec![printed, symbol(to.as_str())], Vec::new()))
            }
        }
    }

    fn argument(&self, argument: &Argument) -> Expression {
        match argument {
            Argument::Operand(operand) => self.expression(operand),
            Argument::Literal(literal) => literal.clone(),
            Argument::List(items) => Expression::List(items.iter().map(|item| self.argument(item)).collect()),
        }
    }

    /// Operands come by position, as far as none is left out, and attributes by keyword.
    fn operation(&self, op: &Op, result: Option<ValueId>) -> Expression {
        let level = op.level(result.map(|result| self.function.ty(result)), self.function);
        let spelling = match (op, op.spelling(level)) {
            (Op::Let(named), _) => return self.expression(&named.value),
            (Op::Alias(alias), _) => return Expression::Name(self.name(alias.input)),
            (Op::Hint(hint), _) => return self.expression(&Expr::Integer(hint.value()).cast(hint.result())),
            (_, Some(spelling)) => spelling,
            (_, None) => return Expression::Ellipsis,
        };
        let own = level.map(Level::as_str).filter(|level| spelling.namespaces.contains(level));
        let namespace = own.unwrap_or(spelling.namespaces[spelling.namespaces.len() - 1]);
        let mut printed =
            call(format!("{namespace}.{}", spelling.name).trim_start_matches('.'), Vec::new(), Vec::new());
        let arguments = op.definition().arguments();
        for (position, (parameter, _)) in spelling.parameters.iter().enumerate() {
            let Some((_, argument)) = arguments.iter().find(|(name, _)| name == parameter) else { continue };
            if position == printed.arguments.len() && !matches!(argument, Argument::Literal(_)) {
                printed.arguments.push(self.argument(argument));
            } else {
                printed.keywords.push(((*parameter).into(), self.argument(argument)));
            }
        }
        value_of(printed)
    }

    fn options(&self, options: [(&'static str, &Option<Expr>); 2]) -> Vec<(&'static str, Expression)> {
        options.into_iter().filter_map(|(key, value)| Some((key, self.expression(value.as_ref()?)))).collect()
    }

    fn function_call(&self, own: &Call) -> Expression {
        let mut options = self.options([("core_num", &own.blocks), ("predicate", &own.predicate)]);
        options.extend(own.device.as_ref().map(|device| ("device", self.expression(device))));
        value_of(syntax::Call {
            callee: Callee::Function(own.callee.clone()),
            ..call("", self.expressions(&own.arguments), options)
        })
    }

    /// `results` take what it yields, and `carries` are those of the innermost loop.
    fn block(&self, block: &Block, results: &[ValueId], carries: &[ValueId]) -> Vec<Statement> {
        let mut statements = Vec::new();
        block.instructions.iter().for_each(|instruction| self.instruction(instruction, carries, &mut statements));
        let values = self.expressions(&block.values);
        let last = match block.exit {
            Exit::Yield if values.is_empty() => return statements,
            Exit::Yield => StatementKind::Yield { targets: self.targets(results), values },
            Exit::Return => StatementKind::Return(values),
            Exit::Break | Exit::Continue => {
                // These take no values in Python, so the carries' own names are set.
                if !values.is_empty() {
                    let targets =
                        carries.iter().map(|carry| Target { name: self.name(*carry), annotation: None }).collect();
                    let value = if let [only] = &values[..] { only.clone() } else { Expression::Tuple(values) };
                    statements.push(statement(StatementKind::Assign { targets, value }, &block.exit_span));
                }
                if block.exit == Exit::Break { StatementKind::Break } else { StatementKind::Continue }
            }
        };
        statements.push(statement(last, &block.exit_span));
        statements
    }

    fn instruction(&self, instruction: &Instruction, carries: &[ValueId], statements: &mut Vec<Statement>) {
        let mut add = |kind: StatementKind| statements.push(statement(kind, &instruction.span));
        let results = &instruction.results;
        let value = match &instruction.kind {
            Kind::Op(op) => self.operation(op, instruction.result()),
            Kind::Call(call) => self.function_call(call),
            Kind::If(branch) => {
                let [then, otherwise] = branch.arms.each_ref().map(|arm| self.block(arm, results, carries));
                return add(StatementKind::If { condition: self.expression(&branch.condition), then, otherwise });
            }
            Kind::Loop(looped) => {
                add(self.repetition(looped, results, &instruction.span));
                // With no yield to name them, the results are what the carries' names last stood for.
                if looped.body.exit != Exit::Yield {
                    for (target, carry) in self.targets(results).into_iter().zip(&looped.carries) {
                        add(StatementKind::Assign {
                            targets: vec![target],
                            value: Expression::Name(self.name(*carry)),
                        });
                    }
                }
                return;
            }
            Kind::Scope(scope) => return add(self.scope(scope, carries)),
        };
        match &results[..] {
            [] => add(StatementKind::Evaluate(value)),
            [only] => {
                let target = Target {
                    name: self.name(*only),
                    annotation: self.annotation(*only, instruction.valid_limit.as_ref()),
                };
                add(StatementKind::Assign { targets: vec![target], value });
            }
            _ if instruction.op().is_none() => add(StatementKind::Assign { targets: self.targets(results), value }),
            // Python cannot annotate the names of a tuple, and these need their MemRefs.
            [first, ..] => {
                let (tuple, targets) = (format!("{}_tuple", self.name(*first)), self.targets(results));
                let annotation =
                    Some(syntax::Type::Tuple(targets.iter().filter_map(|target| target.annotation.clone()).collect()));
                add(StatementKind::Assign { targets: vec![Target { name: tuple.clone(), annotation }], value });
                for (position, target) in (0..).zip(targets) {
                    let item =
                        Expression::Index([Expression::Name(tuple.clone()), Expression::Integer(position)].into());
                    add(StatementKind::Assign { targets: vec![target], value: item });
                }
            }
        }
    }

    fn repetition(&self, looped: &Loop, results: &[ValueId], span: &Span) -> StatementKind {
        let mut body = self.block(&looped.body, results, &looped.carries);
        let (counter, range) = match &looped.kind {
            LoopKind::Counted(range) => {
                let bounds = [range.start.clone(), range.stop.clone(), range.step.clone()];
                let is_plain = range.start.is(0) && range.step.is(1);
                let stage =
                    Vec::from_iter((range.style == RangeStyle::Pipeline).then_some(("stage", Expression::Integer(1))));
                let bounds = self.expressions(if is_plain { &bounds[1..2] } else { &bounds });
                (Some(self.name(range.counter)), call(name_among(&RangeStyle::NAMES, range.style), bounds, stage))
            }
            LoopKind::While(condition) => {
                let test = call("cond", vec![self.expression(condition)], Vec::new());
                body.insert(0, statement(StatementKind::Evaluate(value_of(test)), span));
                (None, call("while_", Vec::new(), Vec::new()))
            }
        };
        let carry = |(carry, initial): (&ValueId, &Expr)| syntax::Carry {
            name: self.name(*carry),
            initial: self.expression(initial),
        };
        let carries = looped.carries.iter().zip(&looped.initial).map(carry).collect();
        StatementKind::For(syntax::Loop { counter, carries, range, body }.into())
    }

    fn scope(&self, scope: &Scope, carries: &[ValueId]) -> StatementKind {
        let body = self.block(&scope.body, &[], carries);
        let header = match &scope.kind {
            ScopeKind::Task(task) => {
                let mut options = self.options([("core_num", &task.blocks), ("predicate", &task.predicate)]);
                options.extend(task.blocks.is_none().then(|| ("level", symbol("Level.CORE_GROUP"))));
                options.extend(
                    (!task.name_hint.is_empty()).then(|| ("name_hint", Expression::Text(task.name_hint.clone()))),
                );
                let split = task.split.map(|axis| value_of(call("split", vec![split_mode(Some(axis))], Vec::new())));
                options.extend(split.map(|split| ("optimizations", Expression::List(vec![split]))));
                call(if task.blocks.is_some() { "spmd" } else { "at" }, Vec::new(), options)
            }
            ScopeKind::Launch { blocks, predicate } => {
                call("spmd", Vec::new(), self.options([("core_num", &Some(blocks.clone())), ("predicate", predicate)]))
            }
            ScopeKind::Rank(device) => call("scope", Vec::new(), vec![("device", self.expression(device))]),
            ScopeKind::Lanes(split) => {
                let range = call("split_aiv", vec![Expression::Integer(2)], vec![("mode", split_mode(*split))]);
                return StatementKind::For(
                    syntax::Loop { counter: Some("_".into()), carries: Vec::new(), range, body }.into(),
                );
            }
        };
        StatementKind::With { scope: header, task: None, body }
    }
}

/// A quotient or a remainder as Python has it, spelt so that the rounding of `//` and `%` does not matter.
fn rounded_down(operator: ScalarOp, [dividend, divisor]: [Expression; 2]) -> Expression {
    use BinaryOperator::{Add, FloorDivide, Modulo, Subtract};
    let by_divisor = |operator, left| Expression::Binary(operator, [left, divisor.clone()].into());
    let remainder = by_divisor(Modulo, by_divisor(Add, by_divisor(Modulo, dividend.clone())));
    if operator == ScalarOp::FloorModulo {
        return remainder;
    }
    by_divisor(FloorDivide, Expression::Binary(Subtract, [dividend, remainder].into()))
}
