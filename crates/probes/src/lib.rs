//! Cycle probes for C. Text is only ever inserted, between two marks, so that taking it out gives back every byte.
//!
//! Their runtime is `probes.h`.

mod deeploy;
mod exits;
mod insertions;
mod markers;
mod runtime;
mod syntax;

use std::ops::Range;

use serde::Serialize;
use tree_sitter::Node;

use insertions::Insertions;
pub use insertions::remove;
pub use runtime::{Counter, RUNTIME, Settings, c_string, fingerprint};
use syntax::Parsed;

/// Why a file cannot be instrumented.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub line: Option<u32>,
    pub cause: String,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Block {
    pub name: String,
    pub op: Option<String>,
    /// In the file without probes.
    pub first_line: u32,
    pub last_line: u32,
}

/// One of the functions that Deeploy puts a node's work in. Its block only calls them.
#[derive(Clone, Copy, Debug)]
pub struct Closure {
    /// The first and the last.
    pub lines: [u32; 2],
    /// The level of memory that it moves tiles from, and the line of that loop.
    pub tile_loop: Option<(u32, u32)>,
}

#[derive(Debug)]
pub struct Instrumented {
    pub text: Vec<u8>,
    pub blocks: Vec<Block>,
    /// Events, for each core.
    pub capacity: u32,
    /// The lines outside what is measured that could not be parsed.
    pub unparsed: Vec<u32>,
}

/// A block, in the tree.
struct Span<'t> {
    name: String,
    op: Option<String>,
    function: Node<'t>,
    /// Where its two probes go.
    gaps: Range<usize>,
    /// Its own text.
    bytes: Range<usize>,
    ends_in_jump: bool,
}

impl Span<'_> {
    fn is_function(&self) -> bool {
        self.bytes == self.function.byte_range()
    }

    fn block(&self, parsed: &Parsed) -> Block {
        let (first_line, last_line) =
            (parsed.line_at(self.bytes.start), parsed.line_at(self.bytes.end.saturating_sub(1)));
        Block { name: self.name.clone(), op: self.op.clone(), first_line, last_line }
    }
}

/// In the order of the text, the outer first. Also whether they are Deeploy's, which each run once.
fn spans<'t>(parsed: &'t Parsed, functions: &[glob::Pattern]) -> Result<(Vec<Span<'t>>, bool), Refusal> {
    let definitions = parsed.functions();
    let mut spans = markers::spans(parsed)?;
    let is_deeploy = spans.is_empty() && functions.is_empty();
    for &(ref name, function, body) in &definitions {
        if functions.iter().any(|it| it.matches(name)) {
            spans.push(Span {
                name: name.clone(),
                op: None,
                function,
                gaps: body.start_byte() + 1..body.end_byte() - 1,
                bytes: function.byte_range(),
                ends_in_jump: false,
            });
        } else if is_deeploy && name == "RunNetwork" {
            spans.extend(deeploy::spans(parsed, function, body, &definitions));
        }
    }
    parsed.require_sound(spans.iter().map(|it| it.function))?;
    let unmatched = functions.iter().find(|pattern| !definitions.iter().any(|it| pattern.matches(&it.0)));
    if spans.is_empty() || unmatched.is_some() {
        parsed.require_sound([parsed.root()])?;
        let names = Vec::from_iter(definitions.iter().take(8).map(|it| &it.0[..])).join(", ");
        let cause = match unmatched {
            Some(pattern) => format!("no function that is defined here matches `{pattern}`; it has {}", if names.is_empty() { "none" } else { &names }),
            None => "it has no blocks of Deeploy's in a `RunNetwork`. Give --function, or mark blocks with `// tilescope: begin NAME` and `// tilescope: end`".into(),
        };
        let home = definitions.iter().find(|it| it.0 == "RunNetwork").or(definitions.first());
        return Err(Refusal { line: Some(home.map_or(1, |it| parsed.line_at(it.1.start_byte()))), cause });
    }
    spans.sort_by_key(|it| (it.bytes.start, std::cmp::Reverse(it.bytes.end)));
    Ok((spans, is_deeploy))
}

/// As late as every measured function still sees it, so that the file's own declarations come first. It goes just after
/// what precedes a definition, as that may start with a macro which the parser was not shown.
fn place_for_runtime(spans: &[Span]) -> usize {
    let last = spans.last().map_or(0, |it| it.function.start_byte());
    let holds_all = |it: Node| last < it.child_by_field_name("alternative").map_or(it.end_byte(), |it| it.start_byte());
    let mut around = std::iter::successors(spans.first().map(|it| it.function), Node::parent);
    around.find(|it| it.parent().is_none_or(holds_all)).and_then(|it| it.prev_sibling()).map_or(0, |it| it.end_byte())
}

/// Those that `instrument` would find with no function named.
pub fn blocks(text: &[u8]) -> Result<Vec<Block>, Refusal> {
    let original = remove(text)?;
    let parsed = Parsed::new(&original)?;
    Ok(spans(&parsed, &[])?.0.iter().map(|it| it.block(&parsed)).collect())
}

/// `text` has no probes.
pub fn closures(text: &[u8], node: &str) -> Result<Vec<Closure>, Refusal> {
    Ok(deeploy::closures(&Parsed::new(text)?, node))
}

/// Probes that are there already are replaced.
pub fn instrument(text: &[u8], functions: &[glob::Pattern], settings: &Settings) -> Result<Instrumented, Refusal> {
    let original = remove(text)?;
    let parsed = Parsed::new(&original)?;
    let (spans, runs_once) = spans(&parsed, functions)?;
    let blocks = Vec::from_iter(spans.iter().map(|it| it.block(&parsed)));
    let capacity = settings.capacity(runs_once.then_some(blocks.len()));

    let mut insertions = Insertions::new(&original);
    let name = runtime::recorded_name(text).unwrap_or_else(|| runtime::percent_encoded(&settings.file_name));
    settings.insert_runtime(&mut insertions, place_for_runtime(&spans), &parsed, capacity, &name);
    let mut numbered = (1..).zip(&blocks).map(|(number, block)| settings.text_of(number, block));
    for own in spans.chunk_by(|a, b| a.function == b.function) {
        let (function, texts) = (own[0].function, Vec::from_iter(numbered.by_ref().take(own.len())));
        let body = function.child_by_field_name("body").unwrap_or(function);
        let (frame, skipped) = if own[0].is_function() { (&texts[0][..], 1) } else { ("\"\"", 0) };
        let inner = &own[skipped..];
        insertions.open(body.start_byte() + 1, format!("tilescope_enter({frame});"));
        for (span, text) in inner.iter().zip(&texts[skipped..]) {
            insertions.open(span.gaps.start, format!("tilescope_event({text});"));
            // After a jump it would seem to fall through to the next `case`.
            insertions.close(span.gaps.end, if span.ends_in_jump { "" } else { "tilescope_event(0);" });
        }
        exits::wrap(&parsed, function, body, &Vec::from_iter(inner.iter().map(|it| it.gaps.clone())), &mut insertions)?;
        insertions.finish(body.end_byte() - 1, "tilescope_leave();");
    }
    Ok(Instrumented { text: insertions.apply(), blocks, capacity, unparsed: parsed.error_lines() })
}
