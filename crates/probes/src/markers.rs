//! Blocks between `// tilescope: begin NAME` and `// tilescope: end`.

use tree_sitter::Node;

use crate::syntax::{Parsed, children, descendants};
use crate::{Refusal, Span};

fn holds_statements(node: Node) -> bool {
    matches!(node.kind(), "compound_statement" | "case_statement")
        || node.kind().starts_with("preproc_") && node.parent().is_some_and(holds_statements)
}

fn follows_jump(comment: Node) -> bool {
    let before = std::iter::successors(comment.prev_named_sibling(), |it| {
        children(*it).pop().filter(|_| it.kind() == "case_statement")
    });
    before.last().is_some_and(|it| {
        matches!(it.kind(), "break_statement" | "continue_statement" | "goto_statement" | "return_statement")
    })
}

pub(crate) fn spans<'t>(parsed: &'t Parsed) -> Result<Vec<Span<'t>>, Refusal> {
    let (mut spans, mut open) = (Vec::new(), Vec::<(Node, String)>::new());
    for comment in descendants(parsed.root()).filter(|it| it.kind() == "comment") {
        let text = parsed.of(comment);
        let inner = text.strip_prefix("/*").map_or(text.trim_start_matches('/'), |it| it.trim_end_matches("*/"));
        let Some(marker) = inner.trim().strip_prefix("tilescope:").map(str::trim) else { continue };
        let (word, name) = marker.split_once(char::is_whitespace).unwrap_or((marker, ""));
        let function =
            std::iter::successors(comment.parent(), Node::parent).find(|it| it.kind() == "function_definition");
        let (Some(function), true) = (function, comment.parent().is_some_and(holds_statements)) else {
            return Err(parsed.refusal(comment, "a marker must stand between two statements, within braces"));
        };
        let is_loop = comment
            .next_named_sibling()
            .is_some_and(|it| matches!(it.kind(), "for_statement" | "while_statement" | "do_statement"));
        if is_loop && comment.prev_named_sibling().is_some_and(|it| parsed.of(it).starts_with("#pragma")) {
            return Err(
                parsed.refusal(comment, "a probe here would part the `#pragma` from its loop; put the marker above it")
            );
        }
        // A comment at the end of a `case` is put in the `switch` around it.
        let level =
            |it: Node<'t>| it.parent().map(|it| if it.kind() == "case_statement" { it.parent() } else { Some(it) });
        match (word, open.pop_if(|_| word == "end")) {
            ("begin", _) => open.push((comment, name.trim().into())),
            ("end", Some((begin, name))) if level(begin) == level(comment) => {
                spans.push(Span {
                    name,
                    op: None,
                    function,
                    gaps: begin.start_byte()..comment.start_byte(),
                    bytes: begin.start_byte()..comment.end_byte(),
                    ends_in_jump: follows_jump(comment),
                });
            }
            ("end", Some((begin, _))) => {
                return Err(parsed.refusal(
                    comment,
                    format!(
                        "this marker is not within the same braces as that of line {}",
                        parsed.line_at(begin.start_byte())
                    ),
                ));
            }
            ("end", None) => return Err(parsed.refusal(comment, "this marker ends no block")),
            _ => return Err(parsed.refusal(comment, "a marker is `tilescope: begin NAME` or `tilescope: end`")),
        }
    }
    open.last().map_or(Ok(spans), |it| Err(parsed.refusal(it.0, "this block has no `// tilescope: end`")))
}
