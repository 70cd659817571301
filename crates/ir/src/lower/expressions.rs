//! Names, literals and arithmetic on scalars.

use tilescope_model::Code;
use tilescope_syntax::{BinaryOperator, Comprehension, DataType, Expression, UnaryOperator, literals};

use super::context::{Body, Outcome, Symbol};
use super::environment::{Dialect, Global};
use crate::diagnostic::Diagnostic;
use crate::ops::{Argument, Dim};
use crate::program::Placement;
use crate::scalar::{Affine, Expr, ScalarOp, ScalarUnary, ValueId};
use crate::types::Type;

const TYPES: &str = "FP16 FP32 BF16 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 BOOL INDEX";
const SPACES: &str = "Vec Mat Left Right Acc Bias DDR LeftScale RightScale ScalarLocal";
const LEVELS: &str = "CORE_GROUP AIV AIC CHIP_DIE CHIP HOST CLUSTER_0 CLUSTER_1 CLUSTER_2 GLOBAL L2CACHE PROCESSOR UMA NODE POD CLOS1 CLOS2";
const ENUMERATIONS: [(&str, &str); 7] = [
    ("Level", LEVELS),
    ("Mem", SPACES),
    ("MemorySpace", SPACES),
    ("PadValue", "zero min max null"),
    ("AtomicType", "Add None_"),
    ("SplitMode", "NONE UP_DOWN LEFT_RIGHT"),
    ("ScopeMode", "AUTO MANUAL"),
];

/// `path` is without `pl.`.
fn require_known_symbol(path: &str) -> Outcome<()> {
    let family = path.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_uppercase();
    let looks_like_type =
        family.len() < path.len() && ["FP", "BF", "INT", "UINT", "FLOAT", "F", "BFLOAT"].contains(&&family[..]);
    let (member, known) = match path.split_once('.') {
        Some((owner, member)) => {
            (member, ENUMERATIONS.iter().find(|(name, _)| *name == owner).map(|(_, known)| *known))
        }
        None => (path, (looks_like_type && DataType::named(path).is_none()).then_some(TYPES)),
    };
    let known = Vec::from_iter(known.into_iter().flat_map(|known| known.split(' ')));
    if known.is_empty() || known.contains(&member) {
        return Ok(());
    }
    let diagnostic = Diagnostic::new(Code::UndefinedName, format!("There is no `pl.{path}`.")).about(member);
    Err(diagnostic.remedy(format!("Use one of {}.", known.join(", "))).suggesting(member, known))
}

fn not_in_the_language(expression: &Expression) -> Diagnostic {
    let diagnostic = Diagnostic::new(Code::UnsupportedSyntax, "This expression is not part of the language.");
    match expression {
        Expression::Conditional(_) => {
            diagnostic.about("if").remedy("Use an `if` statement that sets the name in both arms.")
        }
        Expression::Comparisons(_) => diagnostic.remedy("Join two comparisons with `and`."),
        _ => diagnostic.about(expression),
    }
}

impl<'e> Body<'_, 'e> {
    /// After a mistake its value is unknown, so that one mistake makes one finding.
    pub(super) fn expression(&mut self, expression: &Expression) -> Argument {
        let outcome = self.try_expression(expression);
        outcome.unwrap_or_else(|diagnostic| self.recover(expression, diagnostic))
    }

    pub(super) fn recover(&mut self, expression: &Expression, diagnostic: Diagnostic) -> Argument {
        let named = expression.names().into_iter().filter_map(|name| self.variables.get(name));
        let operands = named.flat_map(|variable| variable.value.values()).collect();
        let name = expression.as_call().map_or(String::new(), |call| call.callee.to_string());
        let reason = diagnostic.clause();
        self.report(diagnostic);
        self.push_opaque(&name, Some(reason), operands)
    }

    pub(super) fn expressions(&mut self, expressions: &[Expression]) -> Vec<Argument> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    /// An operand that must be a scalar.
    pub(super) fn scalar(&mut self, expression: &Expression) -> Expr {
        let argument = self.expression(expression);
        match argument.to_expr().filter(|_| matches!(self.type_of(&argument), Type::Scalar(_) | Type::Unknown)) {
            Some(scalar) => scalar,
            None => {
                let message = format!("A scalar is needed, and this is {}.", self.describe(&argument));
                self.report(Diagnostic::new(Code::TypeMismatch, message).about(expression));
                Expr::Unknown
            }
        }
    }

    pub(super) fn has_locals(&self, expression: &Expression) -> bool {
        let is_local = |name: &str| self.variables.contains_key(name);
        let method_owner = expression.as_call().and_then(|call| match &call.callee {
            tilescope_syntax::Callee::Other(path) => path.split('.').next(),
            _ => None,
        });
        expression.names().into_iter().chain(method_owner).any(is_local)
    }

    pub(super) fn try_expression(&mut self, expression: &Expression) -> Outcome<Argument> {
        match expression {
            Expression::Name(name) => self.name(name),
            Expression::Integer(_)
            | Expression::Float(_)
            | Expression::Boolean(_)
            | Expression::Text(_)
            | Expression::None => Ok(Argument::Literal(expression.clone())),
            Expression::Symbol(path) => {
                if self.is_source() {
                    require_known_symbol(path)?;
                }
                Ok(Argument::Literal(expression.clone()))
            }
            Expression::List(items) | Expression::Tuple(items) => Ok(Argument::List(self.expressions(items))),
            Expression::Unary(operator, operand) => {
                let operand = self.expression(operand);
                self.unary(*operator, operand)
            }
            Expression::Binary(operator, sides) => {
                let [left, right] = sides.each_ref().map(|side| self.expression(side));
                self.binary(*operator, left, right)
            }
            Expression::Attribute(owner, name) => self.attribute(expression, owner, name),
            Expression::Index(parts) => {
                let window = self.subscript(&parts[0], &parts[1]);
                window
                    .and_then(|window| self.require_constant_start(window, &parts[1]))
                    .map_err(|error| error.about(&parts[0]))
            }
            Expression::Call(call) => self.call(call, None).map_err(|error| error.about(&call.callee)),
            Expression::Comprehension(comprehension) if comprehension.key.is_none() => {
                self.comprehension(comprehension)
            }
            Expression::Dictionary(_) => Ok(Argument::Literal(self.fold(expression))),
            Expression::Formatted(_) => Ok(Argument::Literal(match self.fold(expression) {
                text @ Expression::Text(_) => text,
                _ => Expression::Text(String::new()),
            })),
            Expression::Ellipsis => Ok(Argument::UNKNOWN),
            _ => Err(not_in_the_language(expression)),
        }
    }

    /// A slice of a tile must start at a constant that the parser sees. An index may vary.
    fn require_constant_start(&self, window: Argument, index: &Expression) -> Outcome<Argument> {
        if !self.is_source() || self.type_of(&window).as_tile().is_none() {
            return Ok(window);
        }
        let is_variable = |name: &&str| {
            let value = self.variables.get(name).and_then(|variable| variable.value.to_expr());
            value.is_some_and(|value| {
                value.as_value().is_some_and(|value| self.function.parameter_position(value).is_none())
            })
        };
        for part in index.as_items().unwrap_or(std::slice::from_ref(index)) {
            if let Expression::Slice(bounds) = part
                && bounds[0].as_ref().is_some_and(|start| start.names().iter().any(is_variable))
            {
                let diagnostic =
                    Diagnostic::new(Code::UnsupportedSyntax, "A slice of a tile must start at a constant.");
                return Err(diagnostic.remedy("Use `pl.slice(tile, shape, offset)`."));
            }
        }
        Ok(window)
    }

    /// PyPTO converts no integer to a float, and does no arithmetic on a truth.
    pub(super) fn require_one_category(&self, symbol: &str, left: &Expr, right: &Expr) -> Outcome<()> {
        let is_parameter =
            |side: &Expr| side.as_value().is_some_and(|value| self.function.parameter_position(value).is_some());
        // `@pl.jit` may put a number in place of a parameter, and Python then does the arithmetic.
        let may_be_folded = |side: &Expr| side.number().is_some() || self.dialect == Dialect::Jit && is_parameter(side);
        if !self.is_source() || may_be_folded(left) && may_be_folded(right) {
            return Ok(());
        }
        let (Type::Scalar(left), Type::Scalar(right)) = (self.function.expr_type(left), self.function.expr_type(right))
        else {
            return Ok(());
        };
        let (message, remedy) = if left == DataType::Bool || right == DataType::Bool {
            (format!("`{symbol}` works on numbers, and this is true or false."), "Use an `if`.")
        } else if left.is_float() != right.is_float() {
            let message = format!("`{symbol}` cannot mix {} and {}.", left.as_str(), right.as_str());
            (message, "Write a constant as the other side's kind, such as `2.0` for `2`, or use `pl.cast`.")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(Code::TypeMismatch, message).about(symbol).remedy(remedy))
    }

    pub(super) fn note_unknown(&mut self, cause: &str, expression: &Expression) {
        let message = format!("`{cause}` is known only when the file runs, so what depends on it is not checked.");
        let remedy = format!("If it is a number, give --constant {cause}=VALUE.");
        self.report(Diagnostic::new(Code::NotChecked, message).about(expression).remedy(remedy));
    }

    fn name(&mut self, name: &str) -> Outcome<Argument> {
        // One complaint about a name is enough.
        if let Some((function, line)) = self.spent.remove(name) {
            let message = format!(
                "`{name}` went to `{function}` as an output at line {line}, and this name still stands for it as it was before."
            );
            let remedy = format!("Take the result: `{name} = {function}(…)`.");
            self.report(Diagnostic::new(Code::StaleOutput, message).about(name).remedy(remedy));
        }
        if let Some(variable) = self.variables.get_mut(name) {
            let value = variable.value.clone();
            if let Some((block, line)) = variable.escaped.take() {
                let message = format!("`{name}` is first set inside {block}, at line {line}, so it has no value here.");
                let before = if block == "a loop" { "the loop" } else { "the `if`" };
                let remedy = format!("Give `{name}` a value before {before}.");
                self.report(Diagnostic::new(Code::EscapedName, message).about(name).remedy(remedy));
            }
            return Ok(value);
        }

        let expression = Expression::Name(name.into());
        let global = self.all.environment.lookup(self.id, &expression);
        if let Global::Constant(
            value @ (Expression::List(_)
            | Expression::Tuple(_)
            | Expression::Text(_)
            | Expression::Dictionary(_)
            | Expression::Symbol(_)),
        ) = &global
            && self.dialect == Dialect::Jit
        {
            let message = format!("`{name}` is not a number, and `@pl.jit` takes only numbers from the module.");
            return Err(Diagnostic::new(Code::UndefinedName, message)
                .about(name)
                .remedy(format!("Write `{value}` here.")));
        }
        self.global(global, &expression)
    }

    pub(super) fn global(&mut self, global: Global, expression: &Expression) -> Outcome<Argument> {
        match global {
            Global::Constant(value) => self.constant(value),
            Global::Unknown(cause) => {
                if !cause.is_empty() {
                    self.note_unknown(&cause, expression);
                }
                Ok(Argument::UNKNOWN)
            }
            Global::Function(_) => Ok(Argument::UNKNOWN),
            Global::Missing => Err(self.undefined(&expression.to_string())),
        }
    }

    pub(super) fn undefined(&self, name: &str) -> Diagnostic {
        let globals = self.all.environment.names(self.id);
        let known = self.variables.keys().copied().chain(globals.iter().map(String::as_str));
        let diagnostic = Diagnostic::new(Code::UndefinedName, format!("`{name}` is not defined."));
        diagnostic.about(name).suggesting(name.trim_start_matches("self."), known)
    }

    fn constant(&mut self, value: Expression) -> Outcome<Argument> {
        match value {
            Expression::List(items) | Expression::Tuple(items) => {
                items.into_iter().map(|item| self.constant(item)).collect::<Outcome<_>>().map(Argument::List)
            }
            Expression::Name(symbol) => match self.symbols.get(&symbol) {
                Some(known) => Ok(Argument::Operand(self.extent_of(*known))),
                None if self.is_source() => Ok(Argument::UNKNOWN),
                None => Err(Diagnostic::new(Code::UndefinedName, format!("`{symbol}` has no value here."))),
            },
            literal => Ok(Argument::Literal(literal)),
        }
    }

    /// A constant if the type says, and else it asks the tensor.
    pub(super) fn extent_of(&mut self, Symbol { array, axis, is_valid_extent }: Symbol) -> Expr {
        let stated = self.function.array(array).and_then(|of| of.dimensions.get(axis)?.extent.known());
        match stated.filter(|_| !is_valid_extent) {
            Some(extent) => extent.into(),
            None => self.push_op(Dim { input: array, axis: axis as i64, valid: is_valid_extent }, Type::INDEX).into(),
        }
    }

    /// `None` if its rank is not known.
    pub(super) fn shape_of(&mut self, array: ValueId) -> Option<Vec<Expr>> {
        let rank = self.function.array(array)?.rank();
        Some((0..rank).map(|axis| self.extent_of(Symbol { array, axis, is_valid_extent: false })).collect())
    }

    fn attribute(&mut self, whole: &Expression, owner: &Expression, name: &str) -> Outcome<Argument> {
        if !self.has_locals(owner) {
            return match self.all.environment.lookup(self.id, whole) {
                Global::Constant(_) if self.dialect == Dialect::Jit => {
                    let message = format!("`@pl.jit` takes only plain names from the module, and not `{whole}`.");
                    let remedy =
                        format!("Write `{} = {whole}` at the top of the file, and use that name.", name.to_uppercase());
                    Err(Diagnostic::new(Code::UndefinedName, message).about(whole).remedy(remedy))
                }
                Global::Missing => self.try_expression(owner).map(|_| Argument::UNKNOWN),
                global => self.global(global, whole),
            };
        }
        let array = self.expression(owner).to_expr().and_then(|owner| owner.as_value());
        let known = match name {
            "shape" => array.and_then(|array| self.shape_of(array)).map(|shape| {
                let extent = |extent: Expr| match extent.known() {
                    Some(known) => Argument::Literal(Expression::Integer(known.into())),
                    None => Argument::Operand(extent),
                };
                Argument::List(shape.into_iter().map(extent).collect())
            }),
            "dtype" => array.and_then(|array| Some(Argument::symbol(self.function.array(array)?.data_type.as_str()))),
            _ => None,
        };
        Ok(known.unwrap_or(Argument::UNKNOWN))
    }

    /// As in `deps=[done[i] for i in range(4)]`. It is written out.
    fn comprehension(&mut self, comprehension: &Comprehension) -> Outcome<Argument> {
        let [clause] = &comprehension.clauses[..] else { return Ok(Argument::UNKNOWN) };
        let counter =
            clause.target.as_name().and_then(|name| self.last_reads.get_key_value(name)).map(|(name, _)| *name);
        let items = match self.fold(&clause.iterable) {
            Expression::List(items) | Expression::Tuple(items) if clause.conditions.is_empty() => items,
            _ => return Ok(Argument::UNKNOWN),
        };
        let outer = counter.and_then(|name| self.variables.remove(name));
        let mut elements = Vec::new();
        for item in items {
            let item = self.constant(item)?;
            counter.into_iter().for_each(|name| self.define(name, item.clone()));
            elements.push(self.expression(&comprehension.element));
        }
        if let Some(name) = counter {
            self.variables.remove(name);
            self.variables.extend(outer.map(|variable| (name, variable)));
        }
        Ok(Argument::List(elements))
    }

    /// `instead` is the operation that does the same on tensors and tiles.
    fn scalar_operand(&self, operand: &Argument, symbol: &str, instead: Option<&str>) -> Outcome<Expr> {
        let scalar = operand.to_expr().filter(|_| matches!(self.type_of(operand), Type::Scalar(_) | Type::Unknown));
        scalar.ok_or_else(|| {
            let message = format!("`{symbol}` works on scalars, and this is {}.", self.describe(operand));
            let diagnostic = Diagnostic::new(Code::TypeMismatch, message).about(symbol);
            instead.into_iter().fold(diagnostic, |diagnostic, name| diagnostic.remedy(format!("Use `pl.{name}`.")))
        })
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Argument) -> Outcome<Argument> {
        if let Argument::Literal(literal) = &operand
            && let Some(value) = literals::unary(operator, literal)
        {
            return Ok(Argument::Literal(value));
        }
        let (operator, symbol, instead) = match operator {
            UnaryOperator::Negate => (ScalarUnary::Negate, "-", Some("neg")),
            UnaryOperator::Not => (ScalarUnary::Not, "not", None),
            UnaryOperator::Invert => (ScalarUnary::Invert, "~", Some("not_")),
        };
        let operand = self.scalar_operand(&operand, symbol, instead)?;
        Ok(self.keeping_type(Expr::unary(operator, operand.clone()), [&operand, &operand]))
    }

    /// Folding gives a plain number, but arithmetic on constants of one type keeps that type.
    fn keeping_type(&self, result: Expr, operands: [&Expr; 2]) -> Argument {
        Argument::Operand(match (&result, operands.map(|operand| self.function.expr_type(operand))) {
            (Expr::Integer(_) | Expr::Float(_), [Type::Scalar(left), Type::Scalar(right)])
                if left == right && !matches!(left, DataType::Bool | DataType::Index | DataType::Fp32) =>
            {
                result.cast(left)
            }
            _ => result,
        })
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, left: Argument, right: Argument) -> Outcome<Argument> {
        use BinaryOperator::*;
        // The compiler prints its own arithmetic, in which `/` of two integers is an integer.
        if let (Argument::Literal(left), Argument::Literal(right)) = (&left, &right)
            && (self.dialect != Dialect::Printed || operator != Divide)
            && let Some(value) = literals::binary(operator, left, right)
        {
            return Ok(Argument::Literal(value));
        }
        let instead = match operator {
            Add => Some("add"),
            Subtract => Some("sub"),
            Multiply => Some("mul"),
            Divide => Some("div"),
            MatrixMultiply => Some("matmul"),
            BitAnd => Some("and_"),
            BitOr => Some("or_"),
            _ => operator.gives_truth().then_some("cmp"),
        };
        let left = self.scalar_operand(&left, operator.as_str(), instead)?;
        let right = self.scalar_operand(&right, operator.as_str(), instead)?;
        if matches!(operator, Power | BitAnd | BitOr | BitXor)
            && self.is_source()
            && (self.is_variable(&left) || self.is_variable(&right))
        {
            let message = format!("`{}` works only on constants.", operator.as_str());
            let remedy = "Use `*`, `//`, `%` or a shift. Join conditions with `and` or `or`.";
            return Err(Diagnostic::new(Code::UnsupportedSyntax, message).about(operator.as_str()).remedy(remedy));
        }
        if !matches!(operator, And | Or) {
            self.require_one_category(operator.as_str(), &left, &right)?;
        }

        let (left, right) = (self.literal_beside(&left, &right), self.literal_beside(&right, &left));

        // PyPTO rounds down where it folds integers as it compiles, and on the host. The device cuts towards zero.
        let is_integer = |side: &Expr| matches!(self.function.expr_type(side), Type::Scalar(of) if !of.is_float());
        let is_folded = [&left, &right].into_iter().all(|side| is_integer(side) && self.is_unrolled(side));
        let rounds_down = is_folded || self.placement == Placement::Host;
        let operator = match operator {
            FloorDivide if rounds_down => ScalarOp::FloorDivide,
            Modulo if rounds_down => ScalarOp::FloorModulo,
            Divide | FloorDivide => ScalarOp::Divide,
            Modulo => ScalarOp::Remainder,
            Subtract => {
                return Ok(
                    self.keeping_type(self.rounded(self.difference(left.clone(), right.clone())), [&left, &right])
                );
            }
            Add => ScalarOp::Add,
            Multiply => ScalarOp::Multiply,
            Power => ScalarOp::Power,
            ShiftLeft => ScalarOp::ShiftLeft,
            ShiftRight => ScalarOp::ShiftRight,
            BitAnd => ScalarOp::BitAnd,
            BitOr => ScalarOp::BitOr,
            BitXor => ScalarOp::BitXor,
            And => ScalarOp::And,
            Or => ScalarOp::Or,
            Equal => ScalarOp::Equal,
            NotEqual => ScalarOp::NotEqual,
            Less => ScalarOp::Less,
            LessOrEqual => ScalarOp::LessOrEqual,
            Greater => ScalarOp::Greater,
            GreaterOrEqual => ScalarOp::GreaterOrEqual,
            MatrixMultiply | In | NotIn | Is | IsNot => {
                let message = format!("`{}` is not part of the language.", operator.as_str());
                return Err(Diagnostic::new(Code::UnsupportedSyntax, message).about(operator.as_str()));
            }
        };
        Ok(self.keeping_type(self.rounded(Expr::binary(operator, left.clone(), right.clone())), [&left, &right]))
    }

    /// The device has a float literal only as FP32.
    fn literal_beside(&self, operand: &Expr, other: &Expr) -> Expr {
        let is_computed = matches!(operand, Expr::Float(_)) && other.number().is_none();
        if is_computed && self.placement != Placement::Host {
            operand.clone().cast(DataType::Fp32)
        } else {
            operand.clone()
        }
    }

    /// An expression is worked out in 64 bits, and the device rounds or wraps after each step.
    fn rounded(&self, step: Expr) -> Expr {
        let can_grow = matches!(step, Expr::Binary(operator, _) if !operator.gives_truth());
        match self.function.expr_type(&step) {
            Type::Scalar(own)
                if can_grow && own.bits() < 64 && own != DataType::Bool && self.placement != Placement::Host =>
            {
                step.cast(own)
            }
            _ => step,
        }
    }

    pub(super) fn is_unrolled(&self, scalar: &Expr) -> bool {
        let mut is_unrolled = *scalar != Expr::Unknown;
        scalar.for_each_value(&mut |value| is_unrolled &= self.unrolled.contains(&value));
        is_unrolled
    }

    pub(super) fn sum_of(&self, scalar: &Expr) -> Option<Affine> {
        self.function.sum_of(scalar, &self.sums)
    }

    /// A constant if the names cancel, as from `i * 8` to `(i + 1) * 8`.
    pub(super) fn difference(&self, high: Expr, low: Expr) -> Expr {
        let difference = high - low;
        self.sum_of(&difference).and_then(|sum| sum.as_constant()).map_or(difference, Expr::Integer)
    }
}
