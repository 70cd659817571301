use std::fmt::{self, Display, Formatter};

use super::joined;
use crate::{BinaryOperator, Call, Callee, Expression, UnaryOperator};

const NOT: u8 = 3;
const SIGN: u8 = 11;
const ATOM: u8 = u8::MAX;

impl Expression {
    fn precedence(&self) -> u8 {
        match self {
            Expression::Binary(operator, _) => operator.precedence(),
            Expression::Unary(UnaryOperator::Not, _) => NOT,
            Expression::Unary(..) => SIGN,
            Expression::Integer(value) if *value < 0 => SIGN,
            Expression::Float(value) if value.is_sign_negative() => SIGN,
            _ => ATOM,
        }
    }

    /// In brackets, if it binds less tightly than `least`.
    fn within(&self, least: u8) -> String {
        if self.precedence() < least { format!("({self})") } else { self.to_string() }
    }
}

impl Display for Expression {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Expression::Name(text) | Expression::Unparsed(text) => out.write_str(text),
            Expression::Lambda(lambda) => out.write_str(&lambda.text),
            Expression::Symbol(path) => write_path(out, path),
            Expression::Integer(value) => write!(out, "{value}"),
            Expression::Float(value) => out.write_str(&float(*value)),
            Expression::Boolean(value) => out.write_str(if *value { "True" } else { "False" }),
            Expression::Text(text) => out.write_str(&quoted(text, '"')),
            Expression::None => out.write_str("None"),
            Expression::Ellipsis => out.write_str("..."),
            Expression::List(items) => write!(out, "[{}]", joined(items)),
            Expression::Tuple(items) => write!(out, "({}{})", joined(items), if items.len() == 1 { "," } else { "" }),
            Expression::Dictionary(pairs) => {
                write!(out, "{{{}}}", joined(pairs.iter().map(|(key, value)| format!("{key}: {value}"))))
            }
            Expression::Unary(UnaryOperator::Not, operand) => write!(out, "not {}", operand.within(NOT)),
            Expression::Unary(UnaryOperator::Negate, operand) => write!(out, "-{}", operand.within(SIGN)),
            Expression::Unary(UnaryOperator::Invert, operand) => write!(out, "~{}", operand.within(SIGN)),
            Expression::Binary(operator, sides) => {
                let own = operator.precedence();
                let (left, right) = match operator {
                    BinaryOperator::Power => (own + 1, own),
                    // Python would read `a < b < c` as two comparisons.
                    _ if own == BinaryOperator::Equal.precedence() => (own + 1, own + 1),
                    _ => (own, own + 1),
                };
                write!(out, "{} {} {}", sides[0].within(left), operator.as_str(), sides[1].within(right))
            }
            Expression::Attribute(owner, name) => write!(out, "{}.{name}", owner.within(ATOM)),
            Expression::Index(parts) => match &parts[1] {
                Expression::Tuple(items) if items.len() > 1 => {
                    write!(out, "{}[{}]", parts[0].within(ATOM), joined(items))
                }
                index => write!(out, "{}[{index}]", parts[0].within(ATOM)),
            },
            Expression::Slice(bounds) => {
                let [start, stop, step] = bounds.each_ref().map(|it| it.as_ref().map(ToString::to_string));
                write!(out, "{}:{}", start.unwrap_or_default(), stop.unwrap_or_default())?;
                step.iter().try_for_each(|step| write!(out, ":{step}"))
            }
            Expression::Call(call) => call.fmt(out),
            Expression::Conditional(parts) => write!(out, "({} if {} else {})", parts[1], parts[0], parts[2]),
            Expression::Comparisons(links) => {
                write!(out, "({})", Vec::from_iter(links.iter().map(ToString::to_string)).join(" and "))
            }
            Expression::Comprehension(comprehension) => {
                match &comprehension.key {
                    Some(key) => write!(out, "{{{key}: {}", comprehension.element)?,
                    None => write!(out, "[{}", comprehension.element)?,
                }
                for clause in &comprehension.clauses {
                    write!(out, " for {} in {}", clause.target, clause.iterable)?;
                    clause.conditions.iter().try_for_each(|condition| write!(out, " if {condition}"))?;
                }
                out.write_str(if comprehension.key.is_some() { "}" } else { "]" })
            }
            Expression::Formatted(parts) => write!(out, "\"\".join(map(str, [{}]))", joined(parts)),
            Expression::Starred(inner) => write!(out, "*{}", inner.within(ATOM)),
        }
    }
}

fn write_path(out: &mut Formatter, path: &str) -> fmt::Result {
    if path.starts_with("pld.") { out.write_str(path) } else { write!(out, "pl.{path}") }
}

impl Display for Callee {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Callee::Builtin(path) => write_path(out, path),
            Callee::Method(owner, name) => write!(out, "{}.{name}", owner.within(ATOM)),
            Callee::Function(name) => write!(out, "self.{name}"),
            Callee::Other(path) => out.write_str(path),
        }
    }
}

impl Display for Call {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_operation = self.builtin().is_some_and(|name| name.contains('.'));
        let keywords = self.keywords.iter().map(|(key, value)| match value {
            Expression::Text(text) if is_operation => format!("{key}={}", quoted(text, '\'')),
            value => format!("{key}={value}"),
        });
        write!(out, "{}({})", self.callee, joined(self.arguments.iter().map(ToString::to_string).chain(keywords)))
    }
}

fn quoted(text: &str, quote: char) -> String {
    let escaped = text.chars().map(|it| match it {
        '\n' => "\\n".into(),
        _ if it == '\\' || it == quote => format!("\\{it}"),
        _ if it.is_control() => format!("\\x{:02x}", it as u32),
        _ => it.to_string(),
    });
    format!("{quote}{}{quote}", escaped.collect::<String>())
}

/// As C's `%.17g`, which loses nothing, and with a point in a whole number.
fn float(value: f64) -> String {
    let scientific = format!("{value:.16e}");
    let Some((digits, Ok(exponent))) = scientific.split_once('e').map(|(digits, it)| (digits, it.parse::<i32>()))
    else {
        return if value.is_nan() {
            "float(\"nan\")"
        } else if value < 0.0 {
            "-1e999"
        } else {
            "1e999"
        }
        .into();
    };
    let trimmed = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent {
        _ if value.fract() == 0.0 => format!("{value:.1}"),
        -4..17 => trimmed(&format!("{value:.*}", (16 - exponent) as usize)),
        _ => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}
