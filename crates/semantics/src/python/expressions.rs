//! Python's expressions.

use std::rc::Rc;

use tilescope_syntax::{BinaryOperator, Expression, UnaryOperator, literals};

use super::arguments::Arguments;
use super::comprehensions::Until;
use super::containers;
use super::modules::Modules;
use super::value::{MAX_SIZE, Namespace, Sequence, Unknown, Value};

pub(super) fn operate(operator: BinaryOperator, left: &Value, right: &Value) -> Value {
    binary(operator, left, right).unwrap_or_else(|| {
        let joins = matches!(operator, BinaryOperator::Add | BinaryOperator::Multiply | BinaryOperator::BitOr);
        Unknown::result_of([left, right], joins.then(|| Unknown::part_of([left, right])).as_ref())
    })
}

fn binary(operator: BinaryOperator, left: &Value, right: &Value) -> Option<Value> {
    use BinaryOperator::*;
    if let (Value::Literal(left), Value::Literal(right)) = (left, right)
        && let Some(number) = literals::binary(operator, left, right)
    {
        return Some(Value::Literal(number));
    }
    Some(match (operator, left.as_text(), right.as_text()) {
        (Equal | NotEqual, ..) => Value::truth(left.equals(right)? == (operator == Equal)),
        (Is | IsNot, ..) => Value::truth(left.is_identical(right)? == (operator == Is)),
        (In | NotIn, Some(part), Some(whole)) => Value::truth(whole.contains(part) == (operator == In)),
        (In | NotIn, ..) => Value::truth(containers::position(&right.members()?, left)?.is_some() == (operator == In)),
        (Add, Some(first), Some(second)) => Value::text(format!("{first}{second}")),
        (Add, None, None) => Value::sequence([left.items()?, right.items()?].concat(), left.kind_of_parts()),
        (BitOr, None, None) => containers::dictionary_of([left.pairs()?, right.pairs()?].concat())?,
        (Multiply, None, None) => {
            let (repeated, count) = if left.as_integer().is_some() { (right, left) } else { (left, right) };
            let (items, count) = (repeated.items()?, count.as_integer()?);
            let length = items.len().checked_mul(count.max(0) as usize).filter(|length| *length <= MAX_SIZE)?;
            Value::sequence(items.into_iter().cycle().take(length).collect(), repeated.kind_of_parts())
        }
        _ => return None,
    })
}

/// The items that `start:stop` takes.
fn slice(items: &[Value], [start, stop]: [Option<i64>; 2]) -> Vec<Value> {
    let length = items.len() as i64;
    let place = |bound: i64| (if bound < 0 { bound + length } else { bound }).clamp(0, length) as usize;
    items.get(start.map_or(0, place)..stop.map_or(items.len(), place)).unwrap_or_default().to_vec()
}

impl Modules<'_> {
    pub(super) fn evaluate(&self, scope: &Rc<Namespace>, expression: &Expression) -> Value {
        // Past the limit a name or a literal still has its value, so that the rest of the file keeps most of its.
        let is_cheap = expression.parts().is_empty() && expression.as_call().is_none();
        if !self.spend(1) && !is_cheap {
            return Value::UNKNOWN;
        }
        let value =
            self.nested(|| self.try_evaluate(scope, expression)).flatten().map_or(Value::UNKNOWN, Value::claimed);
        self.spend(value.weight() / 4);
        value
    }

    /// A list or a tuple, with each `*items` written out.
    fn sequence(&self, scope: &Rc<Namespace>, expressions: &[Expression], kind: Sequence) -> Value {
        let (mut items, mut unknown_items) = (Vec::new(), Vec::new());
        for expression in expressions {
            let Expression::Starred(inner) = expression else {
                items.push(self.evaluate(scope, expression));
                continue;
            };
            let source = self.evaluate(scope, inner);
            match source.unpacked() {
                Some(unpacked) => items.extend(unpacked),
                None => unknown_items.push(Unknown::item_of(&source)),
            }
        }
        if unknown_items.is_empty() {
            return Value::sequence(items, kind);
        }
        Unknown::holding(items.iter().chain(&unknown_items))
    }

    fn try_evaluate(&self, scope: &Rc<Namespace>, expression: &Expression) -> Option<Value> {
        let evaluate = |part: &Expression| self.evaluate(scope, part);
        Some(match expression {
            Expression::Name(name) => self.find(scope, name)?,
            Expression::List(items) => self.sequence(scope, items, Sequence::List),
            Expression::Tuple(items) => self.sequence(scope, items, Sequence::Tuple),
            Expression::Dictionary(pairs) => {
                let pairs = Vec::from_iter(pairs.iter().map(|(key, value)| (evaluate(key), evaluate(value))));
                containers::dictionary_of(pairs.iter().cloned()).unwrap_or_else(|| {
                    let dictionary = Value::dictionary(pairs);
                    dictionary.spoil(&[]);
                    Unknown::one_of([&dictionary])
                })
            }
            Expression::Unary(UnaryOperator::Not, operand) => Value::truth(!evaluate(operand).is_true()?),
            Expression::Unary(operator, operand) => {
                let operand = evaluate(operand);
                let result = operand.as_literal().and_then(|literal| literals::unary(*operator, literal));
                result.map_or_else(|| Unknown::result_of([&operand], []), Value::Literal)
            }
            Expression::Binary(operator @ (BinaryOperator::And | BinaryOperator::Or), sides) => {
                let left = evaluate(&sides[0]);
                let Some(holds) = left.is_true() else {
                    return Some(Unknown::one_of(self.undecided(scope, &sides[1..]).iter().chain([&left])));
                };
                if holds == (*operator == BinaryOperator::And) { evaluate(&sides[1]) } else { left }
            }
            Expression::Binary(operator, sides) => {
                let [left, right] = sides.each_ref().map(evaluate);
                operate(*operator, &left, &right)
            }
            Expression::Comparisons(links) => {
                Value::truth(links.iter().try_fold(true, |holds, link| Some(holds && evaluate(link).is_true()?))?)
            }
            Expression::Conditional(parts) => {
                let Some(holds) = evaluate(&parts[0]).is_true() else {
                    return Some(Unknown::one_of(&self.undecided(scope, &parts[1..])));
                };
                evaluate(&parts[if holds { 1 } else { 2 }])
            }
            Expression::Attribute(owner, name) => self.attribute(&evaluate(owner), name),
            Expression::Index(parts) => {
                let container = evaluate(&parts[0]);
                self.item(scope, &container, &parts[1]).unwrap_or_else(|| match &parts[1] {
                    Expression::Slice(_) => Unknown::result_of([&container], [&Unknown::item_of(&container)]),
                    _ => Unknown::item_of(&container),
                })
            }
            Expression::Call(call) => self.call(scope, call)?,
            Expression::Comprehension(comprehension) => self.comprehension(scope, comprehension, Until::End),
            Expression::Formatted(parts) => {
                Value::text(parts.iter().map(|part| evaluate(part).to_text()).collect::<Option<String>>()?)
            }
            Expression::Lambda(lambda) => self.function(scope, &lambda.def),
            Expression::Slice(_) | Expression::Starred(_) | Expression::Ellipsis | Expression::Unparsed(_) => {
                return None;
            }
            literal => Value::Literal(literal.clone()),
        })
    }

    /// If the condition is not known, any of the arms may have its effects, and may be the result.
    pub(super) fn undecided(&self, scope: &Rc<Namespace>, arms: &[Expression]) -> Vec<Value> {
        self.with_uncertainty(true, || arms.iter().map(|arm| self.evaluate(scope, arm)).collect())
    }

    fn item(&self, scope: &Rc<Namespace>, container: &Value, index: &Expression) -> Option<Value> {
        match (container, index) {
            (Value::Names(owner), _) => Some(self.attribute(owner, self.evaluate(scope, index).as_text()?)),
            (Value::Instance(class, _), _) if class.member("__getitem__").is_some() => {
                let key = self.evaluate(scope, index);
                Some(self.apply(&self.attribute(container, "__getitem__"), Arguments::of(vec![key])))
            }
            (Value::Unknown(_), Expression::Slice(_)) => None,
            (Value::Unknown(_), _) => Some(Unknown::item_under(container, &self.evaluate(scope, index))),
            (Value::Builtin(name), Expression::Name(key)) if &**name == "sys.modules" && key == "__name__" => {
                Some(scope.module())
            }
            // A slot of a declared buffer: `pl.MemRef("name", slots=2)[1]`.
            (Value::Literal(buffer @ Expression::Call(_)), _) => Some(Value::Literal(Expression::Index(
                [buffer.clone(), self.evaluate(scope, index).to_expression()?].into(),
            ))),
            // A type, such as `pl.Tensor[[ROWS, 64], pl.FP32]`.
            (Value::Literal(name @ Expression::Symbol(_)), _) => {
                let fields = self.evaluate(scope, index).to_expression()?;
                let fields = if let (Expression::Tuple(_), Expression::List(items)) = (index, &fields) {
                    Expression::Tuple(items.clone())
                } else {
                    fields
                };
                Some(Value::Literal(Expression::Index([name.clone(), fields].into())))
            }
            (_, Expression::Slice(bounds)) if bounds[2].is_none() => {
                let bound = |bound: &Option<Expression>| {
                    bound.as_ref().map_or(Some(None), |own| self.evaluate(scope, own).as_integer().map(Some))
                };
                let items = slice(&container.items()?, [bound(&bounds[0])?, bound(&bounds[1])?]);
                Some(if container.as_text().is_some() {
                    Value::text(String::from_iter(items.iter().filter_map(Value::as_text)))
                } else {
                    Value::sequence(items, container.kind_of_parts())
                })
            }
            _ => containers::get_item(container, &self.evaluate(scope, index))?,
        }
    }
}
