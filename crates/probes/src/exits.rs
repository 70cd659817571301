//! The jumps that leave a block early. Each must end the blocks that it leaves.

use std::ops::Range;

use tree_sitter::Node;

use crate::Refusal;
use crate::insertions::Insertions;
use crate::syntax::{Parsed, children, descendants, signature};

const RESULT: &str = "tilescope_result";

/// A variable of the type that the function returns, such as `char *tilescope_result`. `None` for `void`.
fn result_declaration(parsed: &Parsed, function: Node) -> Option<String> {
    let (declarator, signature) = (function.child_by_field_name("declarator")?, signature(function)?);
    let is_plain = declarator == signature;
    let is_part = |it: &Node| {
        Some(*it) == function.child_by_field_name("type")
            || !is_plain && matches!(&*parsed.of(*it), "const" | "volatile")
    };
    let base = Vec::from_iter(children(function).into_iter().filter(is_part).map(|it| parsed.of(it))).join(" ");
    let [before, after] =
        [declarator.start_byte()..signature.start_byte(), signature.end_byte()..declarator.end_byte()]
            .map(|it| String::from_utf8_lossy(&parsed.text[it]));
    let declaration = format!("{base} {} {RESULT}{after}", before.trim_end().trim_end_matches("const"));
    (base != "void" || !is_plain).then(|| Vec::from_iter(declaration.split_whitespace()).join(" "))
}

/// Where a jump lands, near enough to tell which blocks hold that place.
fn landing(parsed: &Parsed, jump: Node, body: Node) -> Option<usize> {
    let around =
        |kinds: &[&str]| std::iter::successors(jump.parent(), Node::parent).find(|it| kinds.contains(&it.kind()));
    let label = |it: Node| it.child_by_field_name("label").map(|it| parsed.of(it));
    let target = match jump.kind() {
        "break_statement" => around(&["for_statement", "while_statement", "do_statement", "switch_statement"]),
        "continue_statement" => around(&["for_statement", "while_statement", "do_statement"]),
        _ => descendants(body).find(|it| it.kind() == "labeled_statement" && label(*it) == label(jump)),
    };
    target.map(|it| it.start_byte())
}

/// `blocks` are those within the function, which is left too by a `return`.
pub(crate) fn wrap(
    parsed: &Parsed,
    function: Node,
    body: Node,
    blocks: &[Range<usize>],
    insertions: &mut Insertions,
) -> Result<(), Refusal> {
    for jump in descendants(body) {
        let (start, end) = (jump.start_byte(), jump.end_byte());
        let around = || blocks.iter().filter(|it| it.contains(&start));
        let (before, after) = match jump.kind() {
            "return_statement" => {
                let ends = "tilescope_event(0), ".repeat(around().count()) + "tilescope_leave()";
                let value = children(jump).into_iter().find(|it| it.kind() != "comment");
                // The value is worked out first, as that may be the work.
                match (value, result_declaration(parsed, function)) {
                    (None, _) => (format!("{{ {ends}; "), " }"),
                    (Some(value), declaration) => {
                        let (keep, give) = declaration
                            .as_ref()
                            .map_or_else(Default::default, |_| (format!("{RESULT} = "), format!(", {RESULT}")));
                        insertions.open(value.start_byte(), format!(" ({keep}("));
                        insertions.close(value.end_byte(), format!("), {ends}{give})"));
                        (declaration.map_or("{ ".into(), |it| format!("{{ {it}; ")), " }")
                    }
                }
            }
            "break_statement" | "continue_statement" | "goto_statement" | "case_statement" => {
                let switch =
                    || std::iter::successors(jump.parent(), Node::parent).find(|it| it.kind() == "switch_statement");
                let other = if jump.kind() == "case_statement" {
                    switch().map(|it| it.start_byte())
                } else {
                    landing(parsed, jump, body)
                };
                let Some(other) = other else { continue };
                let (from, to) = if jump.kind() == "case_statement" { (other, start) } else { (start, other) };
                if blocks.iter().any(|it| it.contains(&to) && !it.contains(&from)) {
                    return Err(parsed.refusal(jump, "this leads into the middle of a block, past its first probe"));
                }
                match blocks.iter().filter(|it| it.contains(&from) && !it.contains(&to)).count() {
                    0 => continue,
                    left => (format!("{{ {}", "tilescope_event(0); ".repeat(left)), " }"),
                }
            }
            _ => continue,
        };
        insertions.open(start, before);
        insertions.close_first(end, after);
    }
    Ok(())
}
