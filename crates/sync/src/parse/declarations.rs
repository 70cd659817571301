//! Functions, variables, aliases, enums and structs.

use tree_sitter::Node;

use super::{Lowering, UNPARSED, children, field, first_error, line_of};
use crate::syntax::{Expression, Function, Line, Parameter, Program, Statement, StatementKind, Struct, Variable};

fn constant(name: &str, value: Expression) -> Variable {
    let of_type = Expression::name("auto");
    Variable { name: name.to_owned(), of_type, is_reference: false, extents: Vec::new(), initial: Some(value) }
}

/// What a declarator such as `*name` or `name[2]` is wrapped around.
fn inner_declarator(node: Node) -> Option<Node> {
    match node.kind() {
        "reference_declarator" => node.named_child(0),
        _ => field(node, "declarator"),
    }
}

impl Lowering<'_> {
    /// Reads what stands outside functions. Namespaces are flattened.
    pub fn items(self, parent: Node, program: &mut Program) {
        if parent.is_error() {
            program.unparsed.get_or_insert(first_error(parent));
        }
        for node in children(parent) {
            self.item(node, Vec::new(), program);
        }
    }

    fn item(self, node: Node, template: Vec<Parameter>, program: &mut Program) {
        let Some(inner) = self.deeper() else {
            program.unparsed.get_or_insert(line_of(node));
            return;
        };
        match (node.kind(), children(node).last()) {
            ("namespace_definition" | "linkage_specification", Some(body)) => inner.item(*body, template, program),
            ("declaration_list", _) => inner.items(node, program),
            ("template_declaration", Some(declared)) => {
                let template = inner.parameters(field(node, "parameters"));
                inner.item(*declared, template, program);
            }
            ("function_definition", _) => match inner.function(node, template) {
                Some(function) => program.functions.push(function),
                None => _ = program.unparsed.get_or_insert(line_of(node)),
            },
            _ if node.has_error() => _ = program.unparsed.get_or_insert(first_error(node)),
            _ => {
                let mut statement = inner.statement(node);
                match &mut statement.kind {
                    StatementKind::Struct(declared) => declared.template = template,
                    StatementKind::Declare(variables) if !template.is_empty() && variables.len() == 1 => {
                        let name = variables[0].name.clone();
                        let declared = Struct { name, template, constants: vec![statement], has_methods: false };
                        statement = Statement { line: line_of(node), kind: StatementKind::Struct(declared) };
                    }
                    _ => {}
                }
                program.globals.push(statement);
            }
        }
    }

    fn function(self, node: Node, template: Vec<Parameter>) -> Option<Function> {
        let mut declarator = field(node, "declarator")?;
        while declarator.kind() != "function_declarator" {
            declarator = inner_declarator(declarator)?;
        }
        let name = field(declarator, "declarator")?;
        // A specialisation goes by its template's name, so that a call sees that there are several.
        let name = field(name, "name").filter(|_| name.kind() == "template_function").unwrap_or(name);
        let block = field(node, "body")?;
        let body = if node.has_error() {
            Statement { line: first_error(node), kind: StatementKind::Unsupported(UNPARSED.to_owned()) }
        } else {
            self.statement(block)
        };
        let line = line_of(node);
        Some(Function {
            name: self.text_of(name).to_owned(),
            line,
            body_line: line_of(block),
            last_line: node.end_position().row as Line + 1,
            is_inline: self.has_keyword(node, "inline"),
            template,
            parameters: self.parameters(field(declarator, "parameters")),
            body,
        })
    }

    fn parameters(self, list: Option<Node>) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for node in list.map(children).unwrap_or_default() {
            if self.text_of(node) == "void" {
                continue;
            }
            let mut variable = constant("", Expression::Opaque);
            if node.kind().contains("type_parameter") {
                variable.name = node.named_child(0).map_or("", |name| self.text_of(name)).to_owned();
            } else if let Some(declared) = field(node, "declarator").and_then(|name| self.variable(node, name)) {
                variable = declared;
            }
            parameters.push(Parameter {
                name: variable.name,
                is_reference: variable.is_reference,
                of_type: if variable.extents.is_empty() { variable.of_type } else { Expression::PointerType },
                default: self.optional(node, "default_value").or_else(|| self.optional(node, "default_type")),
            });
        }
        parameters
    }

    pub fn declaration(self, node: Node) -> Option<StatementKind> {
        let mut variables = Vec::new();
        match node.kind() {
            "declaration" | "field_declaration" | "type_definition" => {
                // A static variable keeps its value from one call to the next.
                let is_constant = self.has_keyword(node, "const") || self.has_keyword(node, "constexpr");
                if !is_constant && self.has_keyword(node, "static") && node.parent()?.kind() == "compound_statement" {
                    return Some(StatementKind::Unsupported("a static variable".to_owned()));
                }
                for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
                    let mut variable = self.variable(node, declarator)?;
                    if node.kind() == "type_definition" {
                        variable = constant(&variable.name, variable.of_type);
                    } else if node.kind() == "field_declaration" {
                        variable.initial = self.optional(node, "default_value");
                    }
                    variables.push(variable);
                }
            }
            "alias_declaration" => {
                variables.push(constant(self.text_of(field(node, "name")?), self.optional(node, "type")?));
            }
            "enum_specifier" => {
                let mut next = Expression::Integer(0);
                for enumerator in children(field(node, "body")?) {
                    let name = self.text_of(field(enumerator, "name")?);
                    variables.push(constant(name, self.optional(enumerator, "value").unwrap_or(next)));
                    next = Expression::Binary("+", Box::new(Expression::name(name)), Box::new(Expression::Integer(1)));
                }
            }
            "struct_specifier" | "class_specifier" | "union_specifier" => return self.structure(node),
            "using_declaration" | "static_assert_declaration" | "namespace_alias_definition" => {}
            _ => return None,
        }
        Some(StatementKind::Declare(variables))
    }

    fn variable(self, declaration: Node, mut declarator: Node) -> Option<Variable> {
        let mut variable = constant("", Expression::Opaque);
        variable.of_type = self.optional(declaration, "type")?;
        variable.initial = None;
        loop {
            match declarator.kind() {
                "identifier" | "field_identifier" | "type_identifier" => break,
                "init_declarator" => variable.initial = self.optional(declarator, "value"),
                "pointer_declarator" => variable.of_type = Expression::PointerType,
                "reference_declarator" => variable.is_reference = true,
                "array_declarator" => variable.extents.insert(0, self.optional(declarator, "size")),
                "function_declarator" => {
                    variable.initial = Some(self.constructor_arguments(field(declarator, "parameters")?));
                }
                _ => return None,
            }
            declarator = inner_declarator(declarator)?;
        }
        variable.name = self.text_of(declarator).to_owned();
        Some(variable)
    }

    fn structure(self, node: Node) -> Option<StatementKind> {
        let mut constants = Vec::new();
        for member in children(field(node, "body")?) {
            let is_constant = member.kind() == "field_declaration" && self.has_keyword(member, "static");
            if is_constant || matches!(member.kind(), "alias_declaration" | "type_definition") {
                constants.push(self.statement(member));
            }
        }
        let name = field(node, "name")?;
        let name = self.text_of(field(name, "name").unwrap_or(name)).to_owned();
        Some(StatementKind::Struct(Struct {
            name,
            template: Vec::new(),
            constants,
            has_methods: self.has_methods(node),
        }))
    }

    pub fn has_methods(self, structure: Node) -> bool {
        let members = field(structure, "body").map(children).unwrap_or_default();
        members
            .iter()
            .any(|member| matches!(member.kind(), "function_definition" | "template_declaration" | "declaration"))
    }
}
