//! Which parameters of a Triton kernel are only stored to, so that what they held before a launch cannot matter.
//!
//! It follows the pointer through the kernel's own text. Any use that is not understood counts as a read.

use rustc_hash::FxHashSet;

/// These make a pointer of a pointer, and read nothing.
const POINTER_CALLS: [&str; 8] =
    ["make_block_ptr", "make_tensor_descriptor", "advance", "multiple_of", "max_contiguous", "where", "store", "to"];

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Each on one line, without comments.
fn statements(lines: &[&str]) -> Vec<String> {
    let mut statements = vec![String::new()];
    let mut depth = 0;
    for line in lines {
        let code = line.split('#').next().unwrap_or_default().trim();
        depth += code.matches(['(', '[', '{']).count() as i64 - code.matches([')', ']', '}']).count() as i64;
        statements.last_mut().into_iter().for_each(|statement| statement.extend([code, " "]));
        if depth <= 0 && !code.ends_with('\\') {
            statements.push(String::new());
        }
    }
    statements
}

/// `None` if the code may read through one of the pointers. Otherwise, whether it mentions one.
fn mentions_without_reading(code: &str, pointers: &FxHashSet<String>) -> Option<bool> {
    let pieces = Vec::from_iter(code.split_inclusive(|letter| !is_in_name(letter)));
    let name_at = |position: usize| pieces.get(position).unwrap_or(&"").trim_end_matches(|letter| !is_in_name(letter));
    let mut calls = Vec::new();
    let mut is_mentioned = false;
    for (position, piece) in pieces.iter().enumerate() {
        let is_member = position > 0 && pieces[position - 1].ends_with('.');
        let member = piece.ends_with('.').then(|| name_at(position + 1));
        // Its type reads nothing, as in `value.to(out.dtype.element_ty)`.
        if pointers.contains(name_at(position)) && !is_member && !matches!(member, Some("dtype" | "type")) {
            if calls.iter().chain(&member).any(|call| !call.is_empty() && !POINTER_CALLS.contains(call)) {
                return None;
            }
            is_mentioned = true;
        }
        if piece.ends_with('(') {
            calls.push(name_at(position));
        } else if piece.ends_with(')') {
            calls.pop();
        }
    }
    Some(is_mentioned)
}

/// `lines` are those of the kernel's function, from its decorators on.
pub fn is_only_stored_to(lines: &[&str], parameter: &str) -> bool {
    let statements = statements(lines);
    let Some(heading) = statements.iter().position(|statement| statement.starts_with("def ")) else { return false };
    let mut pointers = FxHashSet::from_iter([parameter.to_owned()]);
    // A second round follows what a loop carries back to its start.
    for statement in [&statements[heading + 1..]; 2].into_iter().flatten() {
        let assignment = statement.split_once('=').filter(|(targets, _)| !targets.contains('('));
        let (targets, code) = assignment.unwrap_or(("", statement));
        match mentions_without_reading(code, &pointers) {
            None => return false,
            Some(true) => pointers
                .extend(targets.split(|letter| !is_in_name(letter)).filter(|name| !name.is_empty()).map(String::from)),
            Some(false) => {}
        }
    }
    true
}
