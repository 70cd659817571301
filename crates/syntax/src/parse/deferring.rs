//! Cuts a module's plain functions out of its text, to be parsed if they are ever called. In a model's files they are
//! references and test inputs, and half of the text.
//!
//! It goes by indentation alone, which a string of several lines can mislead. The parser then finds an error in what is
//! left, or misses a stub, and takes the whole text instead.

use std::collections::BTreeMap;

pub(super) struct Outline<'t> {
    /// With a stub of as many lines for each function that is cut out.
    pub text: String,
    /// The text of each, by the offset of its stub.
    pub functions: BTreeMap<usize, &'t str>,
}

fn starts_statement(line: &str) -> bool {
    !line.starts_with([' ', '\t', '\n', '#', ')', ']', '}'])
}

/// The statements at the top level. A decorator is one of its own.
fn statements(text: &str) -> Vec<&str> {
    let (mut statements, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        if starts_statement(line) && end > start {
            statements.push(&text[start..end]);
            start = end;
        }
        end += line.len();
    }
    statements.push(&text[start..]);
    statements
}

/// Whether a line of a function may matter though nothing calls that: a kernel's decorator, a name that it may set, or
/// another name for the language.
fn matters_outside(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('@')
        || line.starts_with("global ")
        || line.starts_with("def ") && line.contains("global ")
        || line.starts_with(['f', 'i']) && (line.contains(".language") || line.contains("import jit"))
}

pub(super) fn outline(text: &str) -> Outline<'_> {
    let mut outline = Outline { text: String::new(), functions: BTreeMap::new() };
    let mut is_decorated = false;
    for statement in statements(text) {
        let heading = statement.split_once('(').filter(|_| statement.starts_with("def ") && !is_decorated);
        match heading.filter(|_| !statement.lines().any(matters_outside)) {
            Some((heading, rest)) => {
                outline.functions.insert(outline.text.len(), statement);
                outline.text.extend([heading, "(): ..."]);
                outline.text.extend(rest.matches('\n'));
            }
            None => outline.text.push_str(statement),
        }
        is_decorated = statement.starts_with('@');
    }
    outline
}
