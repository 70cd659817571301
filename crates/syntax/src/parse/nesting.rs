//! Refuses text whose tree would be deep enough to overflow the stack of whatever walks it.

use std::mem::{replace, take};

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, lexer};

use crate::Problem;

/// Of blocks, brackets and chained operators together. Real snapshots stay below 40.
const DEEPEST: usize = 150;

pub fn too_deep(text: &str) -> Option<Problem> {
    if !is_too_deep(text) {
        return None;
    }
    // The lexer does not say where a token is, and one token may have many lines.
    let ends = Vec::from_iter(text.match_indices('\n').map(|(end, _)| end));
    let line = ends.partition_point(|&end| !is_too_deep(&text[..end])) as u32 + 1;
    Some(Problem { line, message: format!("it nests past the limit of {DEEPEST} levels") })
}

fn is_too_deep(text: &str) -> bool {
    let mut tokens = lexer::lex(text, Mode::Module);
    // How many operators have been chained since the last comma, here and in each bracket around.
    let (mut chain, mut outer_chains, mut depth) = (0, Vec::new(), 1);
    // Each `elif` lies within the one before it.
    let (mut branches, mut outer_branches, mut starts_line) = (0, Vec::new(), true);
    loop {
        let token = tokens.next_token();
        match token {
            TokenKind::EndOfFile => return false,
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                outer_chains.push(take(&mut chain) + 1);
                depth += 1;
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace if let Some(outer) = outer_chains.pop() => {
                depth -= replace(&mut chain, outer);
            }
            TokenKind::Comma => depth -= take(&mut chain),
            TokenKind::Newline => depth -= take(&mut chain) + outer_chains.drain(..).sum::<usize>(),
            TokenKind::Indent => {
                outer_branches.push(take(&mut branches));
                depth += 1;
            }
            TokenKind::Dedent if let Some(outer) = outer_branches.pop() => depth -= replace(&mut branches, outer) + 1,
            TokenKind::If if starts_line => depth -= take(&mut branches),
            TokenKind::Elif => {
                branches += 1;
                depth += 1;
            }
            _ if token.is_operator() || token.is_keyword() => {
                chain += 1;
                depth += 1;
            }
            _ => {}
        }
        starts_line = matches!(token, TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent)
            || (starts_line && matches!(token, TokenKind::NonLogicalNewline | TokenKind::Comment));
        if depth > DEEPEST {
            return true;
        }
    }
}
