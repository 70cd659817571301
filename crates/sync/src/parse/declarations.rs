//! Functions, variables, aliases, enums and structs.

use tree_sitter::Node;

use super::{Lowering, UNPARSED, children, field, first_error, line_of, words};
use crate::limits::MAX_NAMESPACE_BYTES;
use crate::syntax::{
    Enum, Expression, Function, Global, Line, Parameter, Program, Statement, StatementKind, Struct, USING_DIRECTIVE,
    Variable,
};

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

/// Gives a name a value that is not known, so that it still hides the same name further out.
fn placeholder(name: &str, node: Node) -> Statement {
    let unknown = constant(name, Expression::Unsupported("this member".to_owned()));
    Statement { line: line_of(node), kind: StatementKind::Declare(vec![unknown]) }
}

/// The enum or the struct that a declaration defines on its way, as in `typedef enum { A } E;`.
fn defined_type(declaration: Node) -> Option<Node> {
    field(declaration, "type").filter(|of_type| field(*of_type, "body").is_some())
}

fn function_declarator(definition: Node) -> Option<Node> {
    let mut declarator = field(definition, "declarator")?;
    while declarator.kind() != "function_declarator" {
        declarator = inner_declarator(declarator)?;
    }
    Some(declarator)
}

impl Lowering<'_> {
    /// Reads what stands outside functions.
    pub fn items(self, parent: Node, namespace: &str, program: &mut Program) {
        if parent.is_error() {
            program.unparsed.get_or_insert(first_error(parent));
        }
        for node in children(parent) {
            self.item(node, namespace, Vec::new(), program);
        }
    }

    fn item(self, node: Node, namespace: &str, template: Vec<Parameter>, program: &mut Program) {
        let Some(inner) = self.deeper() else {
            program.unparsed.get_or_insert(line_of(node));
            return;
        };
        match (node.kind(), children(node).last()) {
            ("namespace_definition", Some(body)) => match inner.open_namespace(node, namespace, program) {
                Some(opened) => inner.item(*body, &opened, template, program),
                None => _ = program.unparsed.get_or_insert(line_of(node)),
            },
            ("linkage_specification", Some(body)) => inner.item(*body, namespace, template, program),
            ("declaration_list", _) => inner.items(node, namespace, program),
            ("template_declaration", Some(declared)) => {
                let template = inner.parameters(field(node, "parameters"));
                inner.item(*declared, namespace, template, program);
            }
            ("function_definition", _) => match inner.function(node, namespace, program.globals.len(), template) {
                Some(function) => program.functions.push(function),
                None => _ = program.unparsed.get_or_insert(line_of(node)),
            },
            _ if node.has_error() => _ = program.unparsed.get_or_insert(first_error(node)),
            _ => {
                if let Some(defined) = defined_type(node) {
                    inner.item(defined, namespace, Vec::new(), program);
                }
                let mut statement = inner.statement(node);
                let is_named_struct = field(node, "body").and(field(node, "name")).is_some();
                let may_define = is_named_struct || matches!(node.kind(), "declaration" | "using_declaration");
                match &mut statement.kind {
                    // It may hide or specialise a name that is known.
                    StatementKind::Unsupported(_) if may_define => _ = program.unparsed.get_or_insert(line_of(node)),
                    StatementKind::Struct(declared) => declared.template = template,
                    StatementKind::Declare(variables) if !template.is_empty() && variables.len() == 1 => {
                        let name = variables[0].name.clone();
                        let declared = Struct { name, template, constants: vec![statement], has_methods: false };
                        statement = Statement { line: line_of(node), kind: StatementKind::Struct(declared) };
                    }
                    _ => {}
                }
                program.globals.push(Global { namespace: namespace.to_owned(), statement });
            }
        }
    }

    /// Declares a namespace, and gives the path of its members. Those of an unnamed or inline one join its parent.
    fn open_namespace(self, node: Node, parent: &str, program: &mut Program) -> Option<String> {
        let mut path = parent.to_owned();
        let mut is_inline = node.child(0)?.kind() == "inline";
        for word in words(field(node, "name").map_or("", |name| self.text_of(name))) {
            if word == "inline" {
                is_inline = true;
                continue;
            }
            let namespace = path.clone();
            if !std::mem::take(&mut is_inline) {
                path = format!("{path}{word}::");
            }
            if path.len() > MAX_NAMESPACE_BYTES {
                return None;
            }
            let kind = StatementKind::Declare(vec![constant(word, Expression::Namespace(path.clone()))]);
            program.globals.push(Global { namespace, statement: Statement { line: line_of(node), kind } });
        }
        Some(path)
    }

    fn function(self, node: Node, namespace: &str, position: usize, template: Vec<Parameter>) -> Option<Function> {
        let declarator = function_declarator(node)?;
        let mut name = field(declarator, "declarator")?;
        let mut namespace = namespace.to_owned();
        while name.kind() == "qualified_identifier" {
            namespace =
                field(name, "scope").map_or(String::new(), |scope| format!("{namespace}{}::", self.text_of(scope)));
            name = field(name, "name").filter(|_| namespace.len() <= MAX_NAMESPACE_BYTES)?;
        }
        // A specialisation goes by its template's name, so that a call sees that there are several.
        let name = field(name, "name").filter(|_| name.kind() == "template_function").unwrap_or(name);
        let trailing = children(declarator).into_iter().find(|child| child.kind() == "trailing_return_type");
        let returns = match trailing.and_then(|trailing| trailing.named_child(0)).or(field(node, "type")) {
            _ if field(node, "declarator")?.kind() == "pointer_declarator" => Expression::PointerType,
            Some(of_type) => self.expression(of_type),
            None => Expression::name("void"),
        };
        let block = field(node, "body")?;
        let body = if node.has_error() {
            Statement { line: first_error(node), kind: StatementKind::Unsupported(UNPARSED.to_owned()) }
        } else {
            self.statement(block)
        };
        let line = line_of(node);
        Some(Function {
            name: self.text_of(name).to_owned(),
            namespace,
            position,
            returns,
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
            "enum_specifier" => return self.enumeration(node),
            "struct_specifier" | "class_specifier" | "union_specifier" => return self.structure(node),
            "using_declaration" => {
                let name = self.name(*children(node).last()?)?;
                match node.child(1)?.kind() {
                    "namespace" => variables.push(constant(USING_DIRECTIVE, Expression::Name(name))),
                    "enum" => return None,
                    _ => return Some(StatementKind::Import(name)),
                }
            }
            "namespace_alias_definition" => {
                variables.push(constant(self.text_of(field(node, "name")?), self.expression(*children(node).last()?)));
            }
            "static_assert_declaration" => {}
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

    fn enumeration(self, node: Node) -> Option<StatementKind> {
        let mut enumerators = Vec::new();
        for enumerator in children(field(node, "body")?) {
            enumerators.push((self.text_of(field(enumerator, "name")?).to_owned(), self.optional(enumerator, "value")));
        }
        Some(StatementKind::Enum(Enum {
            name: field(node, "name").map_or("", |name| self.text_of(name)).to_owned(),
            is_scoped: matches!(node.child(1)?.kind(), "class" | "struct"),
            base: self.optional(node, "base"),
            enumerators,
        }))
    }

    /// Adds what one member of a struct declares.
    fn member(self, mut member: Node, constants: &mut Vec<Statement>) {
        let is_template = member.kind() == "template_declaration";
        if is_template {
            member = children(member).pop().unwrap_or(member);
        }
        constants.extend(defined_type(member).map(|defined| self.statement(defined)));
        let is_constant = self.has_keyword(member, "static")
            && (self.has_keyword(member, "const") || self.has_keyword(member, "constexpr"))
            && function_declarator(member).is_none();
        if !is_template && (is_constant || matches!(member.kind(), "alias_declaration" | "type_definition")) {
            constants.push(self.statement(member));
        } else if let Some(mut name) = field(member, "declarator").or(field(member, "name")) {
            while let Some(inner) = inner_declarator(name) {
                name = inner;
            }
            constants.push(placeholder(self.text_of(name), member));
        }
    }

    fn structure(self, node: Node) -> Option<StatementKind> {
        let members = children(field(node, "body")?);
        let mut constants = Vec::new();
        // What a base class declares is not followed, and any name in a constant could be from there.
        if !children(node).iter().any(|child| child.kind() == "base_class_clause") {
            members.into_iter().for_each(|member| self.member(member, &mut constants));
        }
        let name = field(node, "name").filter(|name| name.kind() != "qualified_identifier")?;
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
