//! Refuses text whose tree would be deep enough to overflow the stack of whatever walks it.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, lexer};

use crate::Problem;

/// Of blocks, brackets and chained operators together. Real snapshots stay below 40.
const DEEPEST: usize = 150;

pub fn too_deep(text: &str) -> Option<Problem> {
    let mut tokens = lexer::lex(text, Mode::Module);
    // For each open block or bracket, how many operators have been chained in it since the last comma.
    let (mut chains, mut depth, mut line) = (vec![0_usize], 1, 1);
    // Each `elif` lies within the one before it.
    let (mut branches, mut starts_line) = (vec![0_usize], true);
    loop {
        let token = tokens.next_token();
        match token {
            TokenKind::EndOfFile => return None,
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                *chains.last_mut()? += 1;
                chains.push(0);
                depth += 1;
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace if chains.len() > 1 => depth -= chains.pop()?,
            TokenKind::Comma => depth -= std::mem::take(chains.last_mut()?),
            TokenKind::Newline => {
                depth -= chains.drain(..).sum::<usize>();
                chains.push(0);
            }
            TokenKind::Indent => {
                branches.push(0);
                depth += 1;
            }
            TokenKind::Dedent if branches.len() > 1 => depth -= branches.pop()? + 1,
            TokenKind::If if starts_line => depth -= std::mem::take(branches.last_mut()?),
            TokenKind::Elif => {
                *branches.last_mut()? += 1;
                depth += 1;
            }
            _ if token.is_operator() || token.is_keyword() => {
                *chains.last_mut()? += 1;
                depth += 1;
            }
            _ => {}
        }
        line += u32::from(matches!(token, TokenKind::Newline | TokenKind::NonLogicalNewline));
        starts_line = matches!(token, TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent)
            || (starts_line && matches!(token, TokenKind::NonLogicalNewline | TokenKind::Comment));
        if depth > DEEPEST {
            return Some(Problem { line, message: format!("it nests past the limit of {DEEPEST} levels") });
        }
    }
}
