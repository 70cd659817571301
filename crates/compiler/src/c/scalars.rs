//! Scalars, which follow Python: an `int64_t` or a `double`.

use tilescope_ir::operations::Meaning;
use tilescope_ir::{BinaryOperator, Call, DataType, Expression, UnaryOperator, keyword};
use tilescope_semantics::Rounding;

use super::Emitter;
use super::numbers::{Number, real, stored};
use super::term::Term;
use super::values::Value;
use crate::refusal::{Refusal, Result, refuse};
use crate::types::{items, named_type};

/// It lies on a thread's stack.
const LONGEST_LIST: i64 = 4096;

fn scalar(code: String, is_float: bool) -> Value {
    (if is_float { Value::Real } else { Value::Integer })(Term(code))
}

/// C would work in 32 bits on a literal or a truth.
fn widened(term: &Term) -> String {
    if term.known().is_some() { format!("INT64_C({term})") } else { term.operand() }
}

impl Emitter<'_> {
    /// With whether it is a float.
    pub(super) fn scalar(&mut self, expression: &Expression) -> Result<(Term, bool)> {
        match self.evaluate(expression)? {
            Value::Integer(term) => Ok((term, false)),
            Value::Real(term) => Ok((term, true)),
            _ => refuse(format!("a scalar is needed, and `{expression}` is none")),
        }
    }

    pub(super) fn integer(&mut self, expression: &Expression) -> Result<Term> {
        match self.scalar(expression)? {
            (term, false) => Ok(term),
            _ => refuse(format!("an integer is needed, and `{expression}` is a float")),
        }
    }

    pub(super) fn integers(&mut self, call: &Call, parameter: &str) -> Result<Vec<Term>> {
        items(call, parameter)?.iter().map(|it| self.integer(it).map(|it| self.named(parameter, it))).collect()
    }

    /// What is negative counts as nothing.
    pub(super) fn extents(&mut self, call: &Call, parameter: &str) -> Result<Vec<Term>> {
        items(call, parameter)?
            .iter()
            .map(|it| self.integer(it).map(|it| self.named(parameter, it.greatest(&0.into()))))
            .collect()
    }

    pub(super) fn converted(&self, value: Value, to: DataType) -> Result<Value> {
        Ok(match (value, to.is_float()) {
            (Value::Integer(term) | Value::Real(term), true) if to == DataType::Fp32 => {
                scalar(format!("(double)(float){}", term.operand()), true)
            }
            (Value::Integer(term) | Value::Real(term), true) => {
                scalar(format!("(double){}_round({term}, TS_EVEN)", stored(to)), true)
            }
            (Value::Real(term), false) => {
                return self
                    .converted(scalar(format!("ts_saturate({term}, TS_TRUNCATE, INT64_MIN, INT64_MAX)"), false), to);
            }
            (Value::Integer(term), false) if to.bits() < 64 => {
                scalar(format!("(int64_t)({}){}", stored(to), term.operand()), false)
            }
            (other, _) => other,
        })
    }

    /// A scalar operand, in the type of the elements beside it.
    pub(super) fn number(&mut self, expression: Option<&Expression>, to: DataType) -> Result<Number> {
        let expression = expression.ok_or_else(|| Refusal::new("an operand is missing"))?;
        let cast = crate::writing::builtin("cast", [expression.clone(), crate::writing::data_type(to)], []);
        let code = match tilescope_semantics::literal_of(&crate::writing::value(cast.clone())) {
            Some(Expression::Float(value)) if value.is_finite() => format!("{:?}f", value as f32),
            Some(Expression::Integer(value)) => Term::from(value as i64).0,
            _ => {
                let (value, name) = (self.scalar_call(&cast)?.terms().remove(0), self.text.name("scalar"));
                self.text.line(format!("const {} {name} = {value};", super::numbers::computed(to)));
                name
            }
        };
        Ok(Number::new(code, to))
    }

    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        Ok(match expression {
            Expression::Name(name) => {
                self.values.get(name).cloned().ok_or_else(|| Refusal::new(format!("`{name}` has no value here")))?
            }
            Expression::Float(value) => scalar(real(*value), true),
            Expression::None => Value::Integer(0.into()),
            Expression::Integer(value) => Value::Integer((*value as i64).into()),
            Expression::Boolean(truth) => Value::Integer(i64::from(*truth).into()),
            Expression::Unary(operator, operand) => match (operator, self.scalar(operand)?) {
                (UnaryOperator::Negate, (term, is_float)) => scalar(format!("-{}", widened(&term)), is_float),
                (UnaryOperator::Not, (term, _)) => scalar(format!("!{}", term.operand()), false),
                (UnaryOperator::Invert, _) => scalar(format!("~{}", widened(&self.integer(operand)?)), false),
            },
            Expression::Binary(operator, sides) => self.arithmetic(*operator, sides)?,
            Expression::Call(call) => self.scalar_call(call)?,
            other => return refuse(format!("no C is written for `{other}`")),
        })
    }

    fn arithmetic(&mut self, operator: BinaryOperator, sides: &[Expression; 2]) -> Result<Value> {
        use BinaryOperator::*;
        let ((a, is_first_float), (b, is_second_float)) = (self.scalar(&sides[0])?, self.scalar(&sides[1])?);
        let (is_float, sign) = (is_first_float || is_second_float, operator.as_str());
        let (infix, checked) =
            (format!("{} {sign} {}", a.operand(), b.operand()), |name| format!("ts_{name}(HERE, {a}, {b})"));
        let code = match (operator, is_float) {
            (Add, false) => a.plus(&b).0,
            (Subtract, false) => a.minus(&b).0,
            (Multiply, false) => a.times(&b).0,
            (And, false) => format!("{} ? {} : 0", a.operand(), b.operand()),
            (Or, false) => format!("{0} ? {0} : {1}", a.operand(), b.operand()),
            (Add | Subtract | Multiply, true) | (BitAnd | BitOr | BitXor, false) => infix,
            (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, _) => return Ok(scalar(infix, false)),
            (Divide, _) => return Ok(scalar(format!("(double){infix}"), true)),
            (FloorDivide, true) => format!("floor((double){} / {})", a.operand(), b.operand()),
            (Modulo, true) => format!("ts_real_modulo({a}, {b})"),
            (Power, true) => format!("pow({a}, {b})"),
            (FloorDivide, false) => checked("floor_divide"),
            (Modulo, false) => checked("modulo"),
            (Power, false) => checked("power"),
            (ShiftLeft, false) => format!("ts_shift_left({a}, {b})"),
            (ShiftRight, false) => format!("ts_shift_right({a}, {b})"),
            _ => return refuse(format!("`{sign}` needs integers")),
        };
        Ok(scalar(code, is_float))
    }

    fn scalar_call(&mut self, call: &Call) -> Result<Value> {
        Ok(
            match (
                call.callee.to_string().rsplit('.').next().filter(|_| call.operation().is_none()),
                &call.arguments[..],
            ) {
                (Some("const" | "cast"), [value, rest @ ..]) => {
                    let value = self.evaluate(value)?;
                    self.converted(value, named_type(rest.first().or(keyword(&call.keywords, "target_type")))?)?
                }
                (Some(name @ ("min" | "max")), [a, b]) => match (self.scalar(a)?, self.scalar(b)?) {
                    ((a, false), (b, false)) => {
                        Value::Integer(if name == "min" { a.least(&b) } else { a.greatest(&b) })
                    }
                    ((a, _), (b, _)) => scalar(format!("f{name}({a}, {b})"), true),
                },
                (Some("abs"), [only]) => self.scalar(only).map(|(it, is_float)| {
                    scalar(format!("{}({it})", if is_float { "fabs" } else { "ts_abs" }), is_float)
                })?,
                (Some("float"), [Expression::Text(text)]) => {
                    scalar(real(text.parse().or_else(|_| refuse(format!("`{text}` is no number")))?), true)
                }
                _ => return refuse(format!("no C is written for `{}` here", call.callee)),
            },
        )
    }

    /// The list, its length, and the place of the item that the call names.
    fn list_item(&mut self, call: &Call) -> Result<(Term, i64, String)> {
        let (Some(Ok(Value::List(list, length))), Some(index)) =
            (call.operand("array").map(|it| self.evaluate(it)), call.operand("index"))
        else {
            return refuse(format!("`{}` needs an array and an index", call.callee));
        };
        Ok((list, length, format!("at[ts_index(HERE, {}, {length})]", self.integer(index)?)))
    }

    pub(super) fn scalar_operation(&mut self, call: &Call) -> Result<Value> {
        let of_core = |field, elsewhere: i64| {
            Value::Integer(if self.role == super::Role::Entry {
                elsewhere.into()
            } else {
                Term(format!("core->{field}"))
            })
        };
        Ok(match call.meaning() {
            Some(Meaning::BlockIndex) => of_core("block", 0),
            Some(Meaning::BlockCount) => of_core("blocks", 1),
            Some(Meaning::Lane) => of_core("lane", 0),
            Some(Meaning::Extent) => {
                let input = self.view(call, "input")?;
                let axis = call
                    .operand("axis")
                    .and_then(Expression::constant)
                    .map(|it| if it < 0 { it + input.rank() as i64 } else { it });
                Value::Integer(
                    axis.and_then(|it| input.shape.get(it as usize))
                        .cloned()
                        .ok_or_else(|| Refusal::new("`dim` needs a constant axis that there is"))?,
                )
            }
            Some(Meaning::Read) => {
                let element = self.element(call)?;
                scalar(element.read(&[]).code.0, element.data_type.is_float())
            }
            Some(Meaning::NewList) => {
                let length =
                    call.operand("extent").and_then(Expression::constant).filter(|it| (1..=LONGEST_LIST).contains(it));
                let Some(length) = length.filter(|_| named_type(call.operand("dtype")).is_ok_and(|it| !it.is_float()))
                else {
                    return refuse("an array must hold a constant number of integers, up to 4,096");
                };
                self.lists.insert(length);
                Value::List(Term(format!("((ts_list_{length}){{{{0}}}})")), length)
            }
            Some(Meaning::ListItem) => {
                self.list_item(call).map(|(list, _, item)| scalar(format!("{list}.{item}"), false))?
            }
            Some(Meaning::ListUpdate) => {
                let ((list, length, item), name) = (self.list_item(call)?, self.text.name("array"));
                let value =
                    self.number(call.operand("value"), DataType::Int64)?.encoded(DataType::Int64, Rounding::Even);
                self.text.work(format!("ts_list_{length} {name} = {list}; {name}.{item} = {value};"));
                Value::List(Term(name), length)
            }
            _ => return refuse(format!("the operation `{}` is not supported", call.callee)),
        })
    }
}
