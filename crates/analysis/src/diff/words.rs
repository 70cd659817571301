use std::ops::Range;

use super::edits;

pub(super) fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Words, runs of spaces, and single other characters.
pub(super) fn tokens(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = line.chars().next()?;
        let length = match first {
            ' ' => line.find(|it| it != ' '),
            _ if is_word(first) => line.find(|it| !is_word(it)),
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, line) = line.split_at(length.unwrap_or(line.len()));
        Some(token)
    })
}

/// The stretches of each line that the other lacks, in UTF-16 units, as the page counts them.
pub(super) fn marks(old: &str, new: &str) -> [Vec<[u32; 2]>; 2] {
    let sides = [old, new].map(|line| tokens(line).collect::<Vec<_>>());
    let edits = edits(&sides[0], &sides[1]);
    let old_ranges = edits.iter().map(|edit| edit.old.clone()).collect();
    let new_ranges = edits.iter().map(|edit| edit.new.clone()).collect();
    [stretches(&sides[0], old_ranges), stretches(&sides[1], new_ranges)]
}

fn stretches(tokens: &[&str], ranges: Vec<Range<usize>>) -> Vec<[u32; 2]> {
    /// Marks that only a comma or a bracket parts are easier to read as one.
    const SHORTEST_GAP: u32 = 3;
    let mut starts = vec![0];
    for token in tokens {
        let length = if token.is_ascii() { token.len() } else { token.encode_utf16().count() };
        starts.push(starts[starts.len() - 1] + length as u32);
    }
    let is_indentation = |range: &Range<usize>| *range == (0..1) && tokens[0].starts_with(' ');
    let mut marks: Vec<[u32; 2]> = Vec::new();
    for range in ranges.into_iter().filter(|range| !range.is_empty() && !is_indentation(range)) {
        match marks.last_mut() {
            Some(last) if starts[range.start] - last[1] < SHORTEST_GAP => last[1] = starts[range.end],
            _ => marks.push([starts[range.start], starts[range.end]]),
        }
    }
    marks
}
