//! Differences between texts: which lines changed, which old line became which new one, and in which words.

mod pairing;
mod renumbering;
mod rows;
mod words;

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Interner};
use tilescope_model::{Language, locations};

pub use rows::{Change, Excerpt, Row, TextDiff};

/// Items of the old list that were replaced by items of the new one. Either may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leniency {
    /// Lines that differ only in the numbers of temporaries, or in source locations, count as the same.
    pub numbering: bool,
    pub indentation: bool,
}

/// By Myers' algorithm with git's heuristics: a common item, such as a blank line, is not matched amid changes.
pub fn edits<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Edit> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(old.len() - start) };
    input.update_before(old[start..].iter());
    input.update_after(new[start..].iter());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let shifted = |range: Range<u32>| range.start as usize + start..range.end as usize + start;
    diff.hunks().map(|hunk| Edit { old: shifted(hunk.before), new: shifted(hunk.after) }).collect()
}

/// The positions that lie outside the edits, in pairs.
pub fn matches(edits: &[Edit], old_length: usize) -> impl Iterator<Item = (usize, usize)> {
    let starts = [(0, 0)].into_iter().chain(edits.iter().map(|edit| (edit.old.end, edit.new.end)));
    let ends = edits.iter().map(|edit| edit.old.start).chain([old_length]);
    starts.zip(ends).flat_map(|((old, new), end)| (old..end).zip(new..))
}

/// Lines added and lines removed. A replaced line counts in both.
pub fn counts(edits: &[Edit]) -> (u32, u32) {
    edits.iter().fold((0, 0), |(added, removed), it| (added + it.new.len() as u32, removed + it.old.len() as u32))
}

pub fn line_edits(old: &[&str], new: &[&str], language: Language, leniency: Leniency) -> Vec<Edit> {
    fn shown<'a>(lines: &[&'a str], leniency: Leniency) -> Vec<&'a str> {
        lines.iter().map(|line| if leniency.indentation { line.trim_start() } else { line }).collect()
    }
    let (old, new) = (shown(old, leniency), shown(new, leniency));
    if !leniency.numbering || old == new {
        return edits(&old, &new);
    }
    let bare = [old, new].map(|lines| {
        Vec::from_iter(lines.into_iter().map(|it| locations::stripped(it, language).unwrap_or(it.into())))
    });
    let [old, new] = bare.each_ref().map(|lines| Vec::from_iter(lines.iter().map(|line| &line[..])));
    renumbering::edits(&old, &new, language)
}

/// One row of a diff: the positions of a line on each side that has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub is_same: bool,
}

/// Every line of both sides once and in order, with a changed line beside the one that it came from.
pub fn align(old: &[&str], new: &[&str]) -> Vec<Pair> {
    align_by(old, new, &edits(old, new))
}

/// For a caller that has the edits already.
fn align_by(old: &[&str], new: &[&str], edits: &[Edit]) -> Vec<Pair> {
    let same = matches(edits, old.len()).map(|(old, new)| (old, new, true));
    let changed = edits.iter().flat_map(|edit| {
        let pairs = pairing::pairs(&old[edit.old.clone()], &new[edit.new.clone()]);
        pairs.into_iter().map(|(old, new)| (old + edit.old.start, new + edit.new.start, false))
    });
    let mut anchors: Vec<_> = same.chain(changed).collect();
    anchors.sort();
    around(anchors, [old.len(), new.len()])
}

/// Every position of both sides once and in order. An anchor is two positions that pair up, and whether they are equal.
pub(crate) fn around(anchors: impl IntoIterator<Item = (usize, usize, bool)>, lengths: [usize; 2]) -> Vec<Pair> {
    let (mut pairs, mut next) = (Vec::new(), (0, 0));
    for (old, new, is_same) in anchors.into_iter().chain([(lengths[0], lengths[1], true)]) {
        pairs.extend((next.0..old).map(|old| Pair { old: Some(old), new: None, is_same: false }));
        pairs.extend((next.1..new).map(|new| Pair { old: None, new: Some(new), is_same: false }));
        pairs.push(Pair { old: Some(old), new: Some(new), is_same });
        next = (old + 1, new + 1);
    }
    pairs.pop();
    pairs
}
