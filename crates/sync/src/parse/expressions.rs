//! Expressions, names and types.

use tree_sitter::Node;

use super::{Lowering, TOO_DEEP, UNPARSED, children, describe, field, syntax_tree};
use crate::kind::Kind;
use crate::syntax::{Expression, Name};

const CASTS: [&str; 3] = ["static_cast", "reinterpret_cast", "const_cast"];

/// Parses a list in round brackets as the arguments of a call.
pub fn parse_arguments(list: &str, depth: usize) -> Option<Vec<Expression>> {
    let text = format!("int x = f{list};");
    let tree = syntax_tree(&text)?;
    if tree.root_node().has_error() {
        return None;
    }
    let call = field(field(tree.root_node().named_child(0)?, "declarator")?, "value")?;
    Some(Lowering { text: &text, depth }.list(field(call, "arguments")?))
}

/// A literal has the first type that holds it, of those that its base and its suffix allow.
fn integer(literal: &str) -> Option<Expression> {
    let literal = literal.to_ascii_lowercase().replace('\'', "");
    let digits = literal.trim_start_matches(['-', '+']).trim_end_matches(['u', 'l']);
    let (digits, radix) = match (digits.strip_prefix("0x"), digits.strip_prefix("0b")) {
        (Some(digits), _) => (digits, 16),
        (_, Some(digits)) => (digits, 2),
        _ => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let kind = Kind::PROMOTED.into_iter().skip(if literal.contains('l') { 2 } else { 0 }).find(|kind| {
        let is_signed = kind.holds(-1);
        kind.holds(value.into()) && if literal.contains('u') { !is_signed } else { is_signed || radix != 10 }
    })?;
    let magnitude = Expression::Integer(value as i64, kind);
    // The grammar takes the sign for a part of the literal, and C++ does not.
    Some(if literal.starts_with('-') { Expression::Unary("-", Box::new(magnitude)) } else { magnitude })
}

impl Lowering<'_> {
    pub fn expression(self, node: Node) -> Expression {
        match self.deeper() {
            Some(inner) => inner.try_expression(node).unwrap_or_else(|| Expression::Unsupported(describe(node))),
            None => Expression::Unsupported(TOO_DEEP.to_owned()),
        }
    }

    pub fn list(self, node: Node) -> Vec<Expression> {
        children(node).into_iter().map(|child| self.expression(child)).collect()
    }

    pub fn optional(self, node: Node, name: &str) -> Option<Expression> {
        field(node, name).map(|child| self.expression(child))
    }

    /// The grammar reads `T x(a, b)` as the declaration of a function, which it never is inside a kernel.
    pub fn constructor_arguments(self, parameters: Node) -> Expression {
        match parse_arguments(self.text_of(parameters), self.depth) {
            Some(arguments) => Expression::List(arguments),
            None => Expression::Unsupported(UNPARSED.to_owned()),
        }
    }

    fn try_expression(self, node: Node) -> Option<Expression> {
        let part = |name: &str| self.optional(node, name).map(Box::new);
        let operator = || field(node, "operator").map(|operator| operator.kind());
        Some(match node.kind() {
            "number_literal" => integer(self.text_of(node)).unwrap_or(Expression::Opaque),
            "true" => Expression::Integer(1, Kind::Bool),
            "false" => Expression::Integer(0, Kind::Bool),
            "null" => Expression::Integer(0, Kind::LONG),
            "string_literal" | "concatenated_string" | "char_literal" => Expression::Opaque,
            "parenthesized_expression" | "dependent_type" | "decltype" | "subscript_argument_list" => {
                self.expression(node.named_child(0)?)
            }
            "condition_clause" if field(node, "initializer").is_none() => *part("value")?,
            "type_descriptor" => match field(node, "declarator").map(|declarator| declarator.kind()) {
                None | Some("abstract_reference_declarator") => *part("type")?,
                Some("abstract_pointer_declarator") => Expression::PointerType,
                // The grammar takes the `f(n)` of `Shape<f(n)>` for a type.
                Some(_) => parse_arguments(&format!("({})", self.text_of(node)), self.depth)?.pop()?,
            },
            "struct_specifier" | "union_specifier" if !self.has_methods(node) => Expression::name("struct"),
            "unary_expression" | "pointer_expression" => Expression::Unary(operator()?, part("argument")?),
            "binary_expression" => Expression::Binary(operator()?, part("left")?, part("right")?),
            "comma_expression" => Expression::Binary(",", part("left")?, part("right")?),
            "conditional_expression" => {
                Expression::Conditional(Box::new([*part("condition")?, *part("consequence")?, *part("alternative")?]))
            }
            "assignment_expression" => Expression::Assign {
                operator: Some(operator()?.strip_suffix('=')?).filter(|operator| !operator.is_empty()),
                target: part("left")?,
                value: part("right")?,
                gives_old: false,
            },
            "update_expression" => Expression::Assign {
                operator: operator()?.get(..1),
                target: part("argument")?,
                value: Box::new(Expression::Integer(1, Kind::INT)),
                gives_old: node.child(0)?.is_named(),
            },
            "cast_expression" => Expression::Cast { to: part("type")?, value: part("value")? },
            "sizeof_expression" => Expression::SizeOf(part("type").or_else(|| part("value"))?),
            "subscript_expression" => Expression::Index(part("argument")?, part("indices")?),
            "field_expression" => Expression::Member(part("argument")?, self.name(field(node, "field")?)?.text),
            "initializer_list" | "argument_list" => Expression::List(self.list(node)),
            "compound_literal_expression" => {
                Expression::Call { callee: part("type")?, arguments: self.list(field(node, "value")?) }
            }
            "call_expression" => call(part("function")?, self.list(field(node, "arguments")?)),
            _ => Expression::Name(self.name(node)?),
        })
    }

    pub fn name(self, node: Node) -> Option<Name> {
        let inner = self.deeper()?;
        match node.kind() {
            "identifier"
            | "type_identifier"
            | "field_identifier"
            | "namespace_identifier"
            | "primitive_type"
            | "sized_type_specifier"
            | "placeholder_type_specifier" => Some(Name::new(self.text_of(node))),
            "template_type" | "template_function" | "template_method" => {
                let name = inner.name(field(node, "name")?)?;
                Some(Name { arguments: inner.list(field(node, "arguments")?), ..name })
            }
            "dependent_name" => inner.name(node.named_child(0)?),
            "qualified_identifier" => {
                let scope = field(node, "scope").map_or(Some(Name::new("")), |scope| inner.name(scope))?;
                Some(inner.name(field(node, "name")?)?.within(scope))
            }
            "nested_namespace_specifier" => {
                let mut parts = children(node).into_iter().map(|part| inner.name(part));
                let first = if self.text_of(node).starts_with("::") { Name::new("") } else { parts.next()?? };
                parts.try_fold(first, |outer, part| Some(part?.within(outer)))
            }
            _ => None,
        }
    }
}

fn call(mut callee: Box<Expression>, mut arguments: Vec<Expression>) -> Expression {
    if let Expression::Name(name) = &mut *callee
        && CASTS.contains(&name.text.as_str())
        && let (Some(to), Some(value)) = (name.arguments.pop(), arguments.pop())
    {
        return Expression::Cast { to: Box::new(to), value: Box::new(value) };
    }
    Expression::Call { callee, arguments }
}
