//! Which of the lines that an edit removed became which of those that it added. A pass may rewrite every line of a
//! function and add some, so position says nothing.

use tilescope_syntax::names::stem;

use super::words::{is_word, tokens};
use super::{Edit, edits, matches};

/// Lines are compared each with each only up to this many pairs.
const MAX_COMPARISONS: usize = 10_000;
const LEAST_LIKENESS: f32 = 0.5;

/// In rising order on both sides.
pub(super) fn pairs(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let unlike = edits(&Vec::from_iter(old.iter().map(|it| gist(it))), &Vec::from_iter(new.iter().map(|it| gist(it))));
    let by_likeness = unlike.iter().flat_map(|Edit { old: from, new: to }| {
        likest(&old[from.clone()], &new[to.clone()]).into_iter().map(|(old, new)| (old + from.start, new + to.start))
    });
    let mut pairs: Vec<_> = matches(&unlike, old.len()).chain(by_likeness).collect();
    pairs.sort_unstable();
    pairs
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    tokens(line).filter(|token| token.starts_with(is_word))
}

/// What a statement defines and which operation it uses, without the parts that passes rewrite.
fn gist(line: &str) -> (&str, &str) {
    let first =
        words(line).next().map_or(line.trim(), |word| stem(word).trim_end_matches(|it: char| it.is_ascii_digit()));
    let operation = match line.split_once(" = ") {
        Some((_, value)) => value.split(['(', ' ']).next().and_then(|callee| callee.rsplit('.').next()),
        None => words(line).nth(1),
    };
    (first, stem(operation.unwrap_or_default()))
}

/// The pairs in order whose likenesses have the greatest sum.
fn likest(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if !(1..=MAX_COMPARISONS).contains(&(old.len() * new.len())) {
        return Vec::new();
    }
    fn vocabulary<'a>(line: &&'a str) -> Vec<&'a str> {
        let mut words: Vec<_> = words(line).map(stem).filter(|&word| word != "pl").collect();
        words.sort_unstable();
        words.dedup();
        words
    }
    let (old, new): (Vec<_>, Vec<_>) = (old.iter().map(vocabulary).collect(), new.iter().map(vocabulary).collect());
    let likeness = |a: &[&str], b: &[&str]| {
        let shared = a.iter().filter(|word| b.binary_search(word).is_ok()).count();
        Some(2.0 * shared as f32 / (a.len() + b.len()).max(1) as f32).filter(|&likeness| likeness >= LEAST_LIKENESS)
    };
    let mut best = vec![vec![0.0_f32; new.len() + 1]; old.len() + 1];
    for a in (0..old.len()).rev() {
        for b in (0..new.len()).rev() {
            let paired = likeness(&old[a], &new[b]).map_or(0.0, |likeness| likeness + best[a + 1][b + 1]);
            best[a][b] = paired.max(best[a + 1][b]).max(best[a][b + 1]);
        }
    }
    let (mut pairs, mut a, mut b) = (Vec::new(), 0, 0);
    while a < old.len() && b < new.len() {
        if best[a][b] == best[a + 1][b] {
            a += 1;
        } else if best[a][b] == best[a][b + 1] {
            b += 1;
        } else {
            pairs.push((a, b));
            (a, b) = (a + 1, b + 1);
        }
    }
    pairs
}
