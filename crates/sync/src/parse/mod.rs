//! From text to the syntax tree: our own preprocessor, and then tree-sitter's grammar of C++.

mod aliases;
mod declarations;
mod expressions;
mod macros;
mod preprocess;
mod statements;

use rustc_hash::FxHashSet;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub use macros::{without_comments, words};
pub use preprocess::{DEVICE_MARKERS, Source, preprocess};

use crate::limits::{MAX_FUNCTIONS, MAX_NESTING, MAX_PARSER_ROUNDS, Unchecked};
use crate::syntax::{Global, Line, Program, StatementKind};

pub fn parse(text: &str) -> Result<Program, Unchecked> {
    let text = &aliases::with_aliases(text);
    let Some(tree) = syntax_tree(text) else {
        return Err(Unchecked::new(1, "the file takes too long to parse"));
    };
    let mut program = Program::default();
    Lowering { text, depth: 0 }.items(tree.root_node(), "", &mut program);
    if let Some(function) = program.functions.get(MAX_FUNCTIONS) {
        return Err(Unchecked::new(function.line, format!("the file has more than {MAX_FUNCTIONS} functions")));
    }
    drop_prototypes(&mut program);
    Ok(program)
}

/// A prototype is read as a variable, which would hide its own function.
fn drop_prototypes(program: &mut Program) {
    let defined: FxHashSet<_> =
        program.functions.iter().map(|function| (&function.namespace, &function.name)).collect();
    for Global { namespace, statement } in &mut program.globals {
        let is_prototype = |name: &String| defined.contains(&(&*namespace, name));
        match &mut statement.kind {
            StatementKind::Declare(variables) => variables.retain(|variable| !is_prototype(&variable.name)),
            StatementKind::Struct(template) if is_prototype(&template.name) => {
                statement.kind = StatementKind::Declare(Vec::new());
            }
            _ => {}
        }
    }
}

fn syntax_tree(text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).ok()?;
    let mut rounds = 0;
    let mut should_stop = |state: &ParseState| {
        // Recovery from an error is far slower than parsing.
        rounds += if state.has_error() { 20 } else { 1 };
        rounds > MAX_PARSER_ROUNDS
    };
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut should_stop)))
}

/// Turns tree-sitter's nodes into ours.
#[derive(Clone, Copy)]
struct Lowering<'a> {
    text: &'a str,
    depth: usize,
}

impl<'a> Lowering<'a> {
    fn text_of(self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn deeper(self) -> Option<Self> {
        (self.depth < MAX_NESTING).then_some(Lowering { depth: self.depth + 1, ..self })
    }

    fn has_keyword(self, node: Node, keyword: &str) -> bool {
        children(node).into_iter().any(|child| self.text_of(child) == keyword)
    }
}

const TOO_DEEP: &str = "nesting this deep";
const UNPARSED: &str = "text that could not be parsed";

fn line_of(node: Node) -> Line {
    node.start_position().row as Line + 1
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// The grammar's name for a construct, as words.
fn describe(node: Node) -> String {
    format!("the {}", node.kind().replace('_', " "))
}

fn first_error(mut node: Node) -> Line {
    while !node.is_error() {
        match node.children(&mut node.walk()).find(|child| child.has_error()) {
            Some(child) => node = child,
            None => break,
        }
    }
    line_of(node)
}
