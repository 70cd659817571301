//! `loc(L)`, where `L = unknown | "file":line:column | #alias | "name"(L) | callsite(L at L) | fused[L, …]`.

use rustc_hash::FxHashMap;
use tilescope_model::Frames;
use tilescope_model::locations::bracketed;

use super::{Frame, MAX_FRAMES, frame};

struct Aliases<'a> {
    texts: FxHashMap<&'a str, &'a str>,
    resolved: FxHashMap<&'a str, Vec<Frame>>,
}

pub(super) fn chains(lines: &[&str]) -> Vec<(usize, Frames)> {
    let texts =
        lines.iter().filter(|line| line.starts_with('#')).filter_map(|line| line.split_once(" = loc(")).collect();
    let (mut aliases, mut by_text) =
        (Aliases { texts, resolved: FxHashMap::default() }, FxHashMap::<&str, Frames>::default());
    let (mut chains, mut open): (Vec<(usize, Frames)>, Vec<usize>) = (Vec::new(), Vec::new());
    for (at, line) in lines.iter().enumerate() {
        let code = line.trim();
        let opened = code.starts_with('}').then(|| open.pop()).flatten();
        let own = code.rfind(" loc(").map(|start| &code[start + 1..]);
        let own =
            own.map(|text| by_text.entry(text).or_insert_with(|| aliases.location(&text[4..], 0).0.into()).clone());
        // An operation with a region has its location after the last brace. A function's heading has its arguments'.
        if code.ends_with('{') {
            open.push(opened.unwrap_or(at));
        } else if let Some((start, frames)) = opened.zip(own.clone()) {
            chains.push((start, frames));
        }
        chains.extend(own.map(|frames| (at, frames)));
    }
    // Of two for one line, the one that it states itself was found first, and must be the one to stay.
    chains.reverse();
    chains
}

impl<'a> Aliases<'a> {
    /// The frames of the location that `text` starts with, and what follows it.
    fn location(&mut self, text: &'a str, depth: usize) -> (Vec<Frame>, &'a str) {
        let after_bracket = || &text[bracketed(text).unwrap_or(text.len())..];
        if depth > MAX_FRAMES {
            return (Vec::new(), "");
        }
        if let Some(inner) = text.strip_prefix("callsite(") {
            let (callee, rest) = self.location(inner, depth + 1);
            let (caller, _) = self.location(rest.trim_start_matches(" at "), depth + 1);
            return (callee.into_iter().chain(caller).take(MAX_FRAMES).collect(), after_bracket());
        }
        if text.starts_with("fused") {
            let mut rest = text.split_once('[').map_or("", |(_, rest)| rest);
            loop {
                let (frames, after) = self.location(rest, depth + 1);
                match after.strip_prefix(", ").filter(|_| frames.is_empty()) {
                    Some(next) => rest = next,
                    None => return (frames, after_bracket()),
                }
            }
        }
        if let Some((name, rest)) = text.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
            if let Some(inner) = rest.strip_prefix('(') {
                return (self.location(inner, depth + 1).0, after_bracket());
            }
            let end = rest.find(|it: char| !it.is_ascii_digit() && it != ':').unwrap_or(rest.len());
            let mut numbers = rest[..end].split(':').skip(1).map(|number| number.parse().unwrap_or(0));
            let found = frame(&name.replace("\\\\", "\\"), numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
            return (found.into_iter().collect(), &rest[end..]);
        }
        let (alias, rest) = text.split_at(text.find([' ', ',', ')', ']']).unwrap_or(text.len()));
        if let Some(&definition) = self.texts.get(alias).filter(|_| !self.resolved.contains_key(alias)) {
            self.resolved.insert(alias, Vec::new());
            let frames = self.location(definition, depth + 1).0;
            self.resolved.insert(alias, frames);
        }
        (self.resolved.get(alias).cloned().unwrap_or_default(), rest)
    }
}
