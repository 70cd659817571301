//! C's syntax tree, without a preprocessor. What would trip the parser is masked first, byte for byte, so that every
//! position holds for the real text.

use std::borrow::Cow;

use memchr::memmem;
use tree_sitter::{Node, Parser, Tree};

use crate::Refusal;

/// Deeploy's bare macros, as what they stand for on a platform with several cores.
const MACROS: [(&str, &str); 3] = [
    ("BEGIN_SINGLE_CORE", "{                "),
    ("END_SINGLE_CORE", "              }"),
    ("SINGLE_CORE", "if(1)      "),
];

pub(crate) struct Parsed<'a> {
    pub text: &'a [u8],
    tree: Tree,
    line_starts: Vec<usize>,
}

/// A function's name, its definition and its body.
pub(crate) type Definition<'t> = (String, Node<'t>, Node<'t>);

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn masked(text: &[u8]) -> Vec<u8> {
    let mut masked = text.to_vec();
    for (name, meaning) in MACROS {
        for at in memmem::find_iter(text, name).filter(|&at| {
            !text[..at].last().is_some_and(|it| is_word(*it))
                && !text.get(at + name.len()).is_some_and(|it| is_word(*it))
        }) {
            masked[at..at + name.len()].copy_from_slice(meaning.as_bytes());
        }
    }
    // Weights are most of a file, and would be most of its tree.
    for start in memchr::memchr_iter(b'{', text).map(|it| it + 1) {
        let length = text[start..]
            .iter()
            .take_while(|it| it.is_ascii_hexdigit() || it.is_ascii_whitespace() || b".,+-xXuUlL".contains(it))
            .count();
        if length > 1000 && text.get(start + length) == Some(&b'}') {
            masked[start..start + length].fill(b' ');
        }
    }
    masked
}

/// Every node, in the order of the text. It does not recurse, as C may nest without end.
pub(crate) fn descendants(of: Node) -> impl Iterator<Item = Node> {
    let (mut cursor, mut is_done) = (of.walk(), false);
    std::iter::from_fn(move || {
        let node = Some(cursor.node()).filter(|_| !is_done)?;
        if !cursor.goto_first_child() {
            while !is_done && !cursor.goto_next_sibling() {
                is_done = !cursor.goto_parent();
            }
        }
        Some(node)
    })
}

pub(crate) fn children(of: Node) -> Vec<Node> {
    of.named_children(&mut of.walk()).collect()
}

/// The declarator of the function's parameters. It is the innermost, as the function may return a pointer to another.
pub(crate) fn signature(function: Node) -> Option<Node> {
    let declarators = std::iter::successors(function.child_by_field_name("declarator"), |it| {
        it.child_by_field_name("declarator")
            .or_else(|| children(*it).into_iter().find(|it| it.kind().ends_with("declarator")))
    });
    declarators.filter(|it| it.kind() == "function_declarator").last()
}

fn errors(within: Node) -> impl Iterator<Item = Node> {
    within.has_error().then(|| descendants(within).filter(|it| it.is_error() || it.is_missing())).into_iter().flatten()
}

/// Blanks the `PI_L2` of `static PI_L2 float weights[8]`, which is a macro for an attribute.
fn mask_attribute(line: &mut [u8]) {
    let starts = Vec::from_iter((0..line.len()).filter(|&at| is_word(line[at]) && (at == 0 || !is_word(line[at - 1]))));
    for at in starts.into_iter().filter(|_| !line.trim_ascii_start().starts_with(b"#")).collect::<Vec<_>>() {
        let (word, rest) = line[at..].split_at(line[at..].iter().take_while(|it| is_word(**it)).count());
        let is_macro = word.len() > 2 && !word[0].is_ascii_digit() && !word.iter().any(u8::is_ascii_lowercase);
        if is_macro && rest.trim_ascii_start().first().is_some_and(|it| is_word(*it)) {
            let end = at + word.len();
            return line[at..end].fill(b' ');
        }
    }
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a [u8]) -> Result<Parsed<'a>, Refusal> {
        let refuse = |cause: &str| Refusal { line: None, cause: cause.into() };
        if text.starts_with(&[0x1F, 0x8B]) || text.contains(&0) {
            return Err(refuse("it is compressed, UTF-16 or not text; give the file that the C compiler reads"));
        }
        let line_starts = Vec::from_iter([0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|it| it + 1)));
        let (mut parser, mut masked) = (Parser::new(), masked(text));
        parser.set_language(&tree_sitter_c::LANGUAGE.into()).map_err(|it| refuse(&it.to_string()))?;
        let mut parse = |text: &[u8]| parser.parse(text, None).ok_or_else(|| refuse("the parser gave up"));
        let mut parsed = Parsed { text, tree: parse(&masked)?, line_starts };
        if parsed.root().has_error() {
            for line in parsed.error_lines() {
                mask_attribute(
                    &mut masked[parsed.line_starts[line as usize - 1]
                        ..parsed.line_starts.get(line as usize).copied().unwrap_or(text.len())],
                );
            }
            parsed.tree = parse(&masked)?;
        }
        parsed.require_balance().map(|()| parsed)
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn line_at(&self, byte: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= byte) as u32
    }

    pub fn of(&self, node: Node) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.text[node.byte_range()])
    }

    pub fn refusal(&self, node: Node, cause: impl Into<String>) -> Refusal {
        Refusal { line: Some(self.line_at(node.start_byte())), cause: cause.into() }
    }

    pub fn error_lines(&self) -> Vec<u32> {
        let mut lines = Vec::from_iter(errors(self.root()).map(|it| self.line_at(it.start_byte())));
        lines.dedup();
        lines
    }

    /// With a brace too few or too many, no function can be trusted to end where it seems to.
    fn require_balance(&self) -> Result<(), Refusal> {
        let mut open = Vec::new();
        for brace in self
            .root()
            .has_error()
            .then(|| descendants(self.root()).filter(|it| !it.is_missing()))
            .into_iter()
            .flatten()
        {
            match brace.kind() {
                "{" => open.push(brace),
                "}" if open.pop().is_none() => return Err(self.refusal(brace, "this `}` closes nothing")),
                _ => {}
            }
        }
        open.last().map_or(Ok(()), |it| Err(self.refusal(*it, "this `{` is never closed; is the file cut off?")))
    }

    pub fn require_sound<'t>(&self, nodes: impl IntoIterator<Item = Node<'t>>) -> Result<(), Refusal> {
        let Some(error) = nodes.into_iter().flat_map(errors).min_by_key(|it| it.end_byte()) else { return Ok(()) };
        let what = match error.is_missing() {
            true => format!("`{}` is missing", error.kind()),
            false => format!("`{:.40}` cannot be parsed", self.of(error).lines().next().unwrap_or_default().trim()),
        };
        Err(self.refusal(
            error,
            format!("{what}. If a macro makes this valid, instrument the preprocessor's output (cc -E -C)"),
        ))
    }

    pub fn functions(&self) -> Vec<Definition<'_>> {
        let name = |function| {
            descendants(signature(function)?.child_by_field_name("declarator")?).find(|it| it.kind() == "identifier")
        };
        let definitions = descendants(self.root()).filter(|it| it.kind() == "function_definition");
        definitions
            .filter_map(|it| Some((self.of(name(it)?).into_owned(), it, it.child_by_field_name("body")?)))
            .collect()
    }
}
