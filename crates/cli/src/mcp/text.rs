//! The text of a tool's answer, in pages that an assistant can afford.

use anyhow::{Context, Result};

use crate::terminal::{GUTTER, HOW_TO_LIST_ALL, Page};

/// About 2,500 tokens.
pub const PAGE_LENGTH: usize = 8000;
pub const MAX_LINE_LENGTH: usize = 600;
/// No cell is cut to less than this, which is more than any number takes.
const MIN_CELL_LENGTH: usize = 40;

/// Without styles, and without advice that only a terminal's user can follow.
pub fn plain_text(page: &Page) -> String {
    anstream::adapter::strip_str(page.text()).to_string().replace(HOW_TO_LIST_ALL, "ask about less to see them.")
}

/// Shortens a line's longest cells, which are names, so that its numbers stay.
fn shortened_line(line: &str) -> String {
    let mut shortened = line.to_owned();
    let mut cell_length = MAX_LINE_LENGTH;
    while shortened.len() > MAX_LINE_LENGTH && cell_length >= MIN_CELL_LENGTH {
        shortened = Vec::from_iter(line.split(GUTTER).map(|cell| without_middle(cell, cell_length))).join(GUTTER);
        cell_length = cell_length * 3 / 4;
    }
    without_middle(&shortened, MAX_LINE_LENGTH)
}

/// Keeps both ends, as the names of a template's instances often differ only near the end.
pub fn without_middle(text: &str, max_length: usize) -> String {
    if text.len() <= max_length {
        return text.to_owned();
    }
    let half = (max_length - '…'.len_utf8()) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    format!("{head}…{tail}")
}

/// Whole lines, and a last one that says how to go on.
pub fn page_of(text: &str, number: usize) -> Result<String> {
    let mut pages = vec![String::new()];
    for line in text.lines() {
        let line = shortened_line(line) + "\n";
        match pages.last_mut().filter(|page| page.len() + line.len() <= PAGE_LENGTH) {
            Some(page) => *page += &line,
            None => pages.push(line),
        }
    }
    let count = pages.len();
    let page = pages.into_iter().nth(number - 1).with_context(|| format!("the last page is {count}"))?;
    Ok(if count == 1 {
        page
    } else {
        format!("{page}[Page {number} of {count}. Narrow the question, or give `page`.]")
    })
}
