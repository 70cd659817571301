//! Python's own functions and methods, and those of a few of its modules.

use std::f64::consts;

use tilescope_syntax::{BinaryOperator, Expression, UnaryOperator, keyword, literals};

use super::containers::{dictionary_of, get_item, position, set_item};
use super::value::{MAX_SIZE, Sequence, Value, Walk};

pub(super) const MODULES: [&str; 5] = ["math", "dataclasses", "typing", "sys", "os"];

const FUNCTIONS: [&str; 38] = [
    "abs",
    "all",
    "any",
    "bool",
    "dict",
    "divmod",
    "enumerate",
    "exec",
    "filter",
    "float",
    "frozenset",
    "getattr",
    "globals",
    "int",
    "isinstance",
    "iter",
    "len",
    "list",
    "locals",
    "map",
    "max",
    "min",
    "next",
    "object",
    "pow",
    "print",
    "range",
    "reversed",
    "round",
    "set",
    "setattr",
    "sorted",
    "str",
    "sum",
    "tuple",
    "type",
    "vars",
    "zip",
];

/// Those of a list or a dictionary that leave it as it is.
pub(super) const READING_METHODS: [&str; 7] = ["copy", "count", "get", "index", "items", "keys", "values"];
/// Those that give an item, or else their second argument.
pub(super) const ITEM_METHODS: [&str; 3] = ["get", "pop", "setdefault"];

pub(super) fn named(name: &str) -> Option<Value> {
    FUNCTIONS.contains(&name).then(|| Value::Builtin(name.into()))
}

fn float(value: f64) -> Value {
    Value::Literal(Expression::Float(value))
}

pub(super) fn member(module: &str, name: &str) -> Value {
    match (module, name) {
        ("math", "pi") => float(consts::PI),
        ("math", "e") => float(consts::E),
        ("math", "tau") => float(consts::TAU),
        ("math", "inf") => float(f64::INFINITY),
        ("math", "nan") => float(f64::NAN),
        ("typing", "TYPE_CHECKING") => Value::truth(false),
        ("sys", "argv") => Value::list(vec![Value::text("kernel.py")]),
        _ => Value::Builtin(format!("{module}.{name}").into()),
    }
}

fn arithmetic(operator: BinaryOperator, left: &Value, right: &Value) -> Option<Value> {
    literals::binary(operator, left.as_literal()?, right.as_literal()?).map(Value::Literal)
}

fn whole(value: f64) -> Option<Value> {
    (value.abs() < 9e18).then(|| Value::integer(value as i64))
}

fn sorted(items: Vec<Value>) -> Option<Vec<Value>> {
    let mut keyed: Vec<(f64, Value)> =
        items.into_iter().map(|item| Some((item.as_number()?, item))).collect::<Option<_>>()?;
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(keyed.into_iter().map(|(_, item)| item).collect())
}

fn range(bounds: &[Value]) -> Option<Value> {
    let (start, stop, step) = match bounds.iter().map(Value::as_integer).collect::<Option<Vec<_>>>()?[..] {
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [start, stop, step] => (start, stop, step),
        _ => return None,
    };
    let trips = tilescope_ir::Range::count_trips(start, stop, step).filter(|trips| *trips <= MAX_SIZE as u64)?;
    Some(Value::list((0..trips as i64).map(|trip| Value::integer(start + trip * step)).collect()))
}

fn on_numbers(name: &str, arguments: &[Value]) -> Option<Value> {
    let first = arguments.first()?;
    let number = first.as_number()?;
    match (name, &arguments[1..]) {
        ("int" | "round" | "math.ceil" | "math.floor" | "math.trunc", []) if first.as_integer().is_some() => {
            first.as_integer().map(Value::integer)
        }
        ("int" | "math.trunc", []) => whole(number.trunc()),
        ("round", []) => whole(number.round_ties_even()),
        ("math.ceil", []) => whole(number.ceil()),
        ("math.floor", []) => whole(number.floor()),
        ("math.isqrt", []) => first.as_integer()?.checked_isqrt().map(Value::integer),
        ("abs", []) if number < 0.0 => literals::unary(UnaryOperator::Negate, first.as_literal()?).map(Value::Literal),
        ("abs", []) => Some(first.clone()),
        ("float", []) => Some(float(number)),
        ("math.sqrt", []) => Some(float(number.sqrt())),
        ("math.exp", []) => Some(float(number.exp())),
        ("math.log", []) => Some(float(number.ln())),
        ("math.log2", []) => Some(float(number.log2())),
        ("math.log10", []) => Some(float(number.log10())),
        ("math.pow", [exponent]) => Some(float(number.powf(exponent.as_number()?))),
        ("pow", [exponent]) => arithmetic(BinaryOperator::Power, first, exponent),
        ("divmod", [divisor]) => {
            let parts = [BinaryOperator::FloorDivide, BinaryOperator::Modulo]
                .map(|operator| arithmetic(operator, first, divisor));
            parts.into_iter().collect::<Option<_>>().map(Value::tuple)
        }
        ("math.gcd" | "math.lcm", [other]) => {
            let (a, b) = (first.as_integer()?.checked_abs()?, other.as_integer()?.checked_abs()?);
            let (mut divisor, mut rest) = (a, b);
            while rest != 0 {
                (divisor, rest) = (rest, divisor % rest);
            }
            Some(Value::integer(if name == "math.gcd" { divisor } else { a.checked_div(divisor)?.checked_mul(b)? }))
        }
        _ => None,
    }
}

/// Of a dictionary, or of a sequence of pairs.
fn pairs_in(source: &Value) -> Option<Vec<(Value, Value)>> {
    if let Value::Dictionary(_) = source {
        return source.pairs();
    }
    source.items()?.iter().map(|pair| <[Value; 2]>::try_from(pair.items()?).ok().map(Into::into)).collect()
}

pub(super) fn function(name: &str, arguments: &[Value], keywords: &[(String, Value)]) -> Option<Value> {
    match (name, keywords) {
        ("dict", _) if arguments.len() <= 1 => {
            let named = keywords.iter().map(|(key, value)| (Value::text(key), value.clone()));
            return dictionary_of(arguments.first().map_or(Some(Vec::new()), pairs_in)?.into_iter().chain(named));
        }
        ("dataclasses.field", _) => return keyword(keywords, "default").cloned(),
        (_, []) => {}
        _ => return None,
    }
    let members = || if let [only] = arguments { only.members() } else { Some(arguments.to_vec()) };
    let items = || arguments.first().map_or(Some(Vec::new()), Value::items);
    let truths = || members()?.iter().map(Value::is_true).collect::<Option<Vec<bool>>>();
    Some(match (name, arguments) {
        ("range", _) => range(arguments)?,
        ("typing.cast", [_, value]) => value.clone(),
        ("len", [_]) => Value::integer(members()?.len() as i64),
        ("list", [] | [_]) => Value::list(items()?),
        ("tuple", [] | [_]) => Value::tuple(items()?),
        ("set" | "frozenset", [] | [_]) => {
            let mut distinct = Vec::new();
            for item in members().filter(|items| items.len() < MAX_SIZE / 64)? {
                if position(&distinct, &item)?.is_none() {
                    distinct.push(item);
                }
            }
            Value::sequence(distinct, Sequence::Set)
        }
        ("sorted", [_]) => Value::list(sorted(members()?)?),
        ("iter", [only]) => Value::lazy(Walk::Forward(only.walkable()?)),
        ("next", [Value::Lazy(_), default @ ..]) => arguments[0].item_at(0)?.or(default.first().cloned())?,
        ("reversed", [only]) => Value::lazy(Walk::Reversed(only.walkable()?, only.items()?.len())),
        ("enumerate", [only]) => Value::lazy(Walk::Enumerate(only.walkable()?, 0)),
        ("enumerate", [only, first]) => Value::lazy(Walk::Enumerate(only.walkable()?, first.as_integer()?)),
        ("zip", [_, ..]) => Value::lazy(Walk::Zip(arguments.iter().map(Value::walkable).collect::<Option<_>>()?)),
        ("min", _) => sorted(members()?)?.first()?.clone(),
        ("max", _) => sorted(members()?)?.pop()?,
        ("sum", [only]) => only
            .members()?
            .iter()
            .try_fold(Value::integer(0), |sum, item| arithmetic(BinaryOperator::Add, &sum, item))?,
        ("math.prod", [only]) => only
            .items()?
            .iter()
            .try_fold(Value::integer(1), |all, item| arithmetic(BinaryOperator::Multiply, &all, item))?,
        ("any", [_]) => Value::truth(truths()?.contains(&true)),
        ("all", [_]) => Value::truth(!truths()?.contains(&false)),
        ("bool", [only]) => Value::truth(only.is_true()?),
        ("str", [only]) => Value::text(only.to_text()?),
        ("int", [Value::Literal(Expression::Text(text))]) => Value::integer(text.trim().parse().ok()?),
        ("float", [Value::Literal(Expression::Text(text))]) => float(text.trim().parse().ok()?),
        _ => on_numbers(name, arguments)?,
    })
}

fn text_method(text: &str, name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments.first().and_then(Value::as_text), arguments) {
        ("lower", _, []) => Value::text(text.to_lowercase()),
        ("upper", _, []) => Value::text(text.to_uppercase()),
        ("strip", _, []) => Value::text(text.trim()),
        ("startswith", Some(start), [_]) => Value::truth(text.starts_with(start)),
        ("endswith", Some(end), [_]) => Value::truth(text.ends_with(end)),
        ("split", Some(separator), [_]) if !separator.is_empty() => {
            Value::list(text.split(separator).map(Value::text).collect())
        }
        ("join", _, [parts]) => {
            let parts = parts.items().filter(|parts| parts.len() <= MAX_SIZE / 64)?;
            Value::text(parts.iter().map(Value::as_text).collect::<Option<Vec<_>>>()?.join(text))
        }
        _ => return None,
    })
}

/// Changes a list or a dictionary.
fn change(owner: &Value, name: &str, arguments: &[Value]) -> Option<Value> {
    match (owner, name, arguments) {
        (Value::List(items, _), "append" | "extend", [added]) => {
            let added = if name == "append" { vec![added.clone()] } else { added.items()? };
            items.borrow_mut().as_mut().filter(|items| items.len() + added.len() <= MAX_SIZE)?.extend(added);
            Some(Value::NONE)
        }
        (Value::Dictionary(pairs), "pop", [key, default @ ..]) => {
            let Some(found) = get_item(owner, key)? else { return default.first().cloned() };
            let at = position(&owner.items()?, key)??;
            pairs.borrow_mut().as_mut()?.remove(at);
            Some(found)
        }
        (Value::Dictionary(_), "setdefault", [key, default]) => match get_item(owner, key)? {
            Some(known) => Some(known),
            None => set_item(owner, key.clone(), default.clone()).map(|()| default.clone()),
        },
        _ => None,
    }
}

pub(super) fn method(owner: &Value, name: &str, arguments: &[Value], is_uncertain: bool) -> Option<Value> {
    if let Some(text) = owner.as_text() {
        return text_method(text, name, arguments);
    }
    Some(match (name, arguments) {
        ("bit_length", []) => Value::integer((u64::BITS - owner.as_integer()?.unsigned_abs().leading_zeros()).into()),
        ("get", [key, default @ ..]) => get_item(owner, key)?.or(default.first().cloned()).unwrap_or(Value::NONE),
        ("keys", []) => Value::lazy(Walk::Keys(owner.clone())),
        ("values", []) => Value::lazy(Walk::Values(owner.clone())),
        ("items", []) => Value::lazy(Walk::Items(owner.clone())),
        ("index", [wanted]) => Value::integer(position(&owner.items()?, wanted)?? as i64),
        ("count", [wanted]) => {
            Value::integer(owner.items()?.iter().map(|item| item.equals(wanted).map(i64::from)).sum::<Option<i64>>()?)
        }
        ("copy", []) => owner
            .pairs()
            .map(Value::dictionary)
            .or_else(|| Some(Value::sequence(owner.members()?, owner.kind_of_parts())))?,
        _ if is_uncertain => return None,
        _ => change(owner, name, arguments)?,
    })
}
