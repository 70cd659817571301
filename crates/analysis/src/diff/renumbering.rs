//! A diff that sees through renumbered temporaries. Blanking the numbers alone would hide swapped operands, so a line
//! counts as the same only if its names also correspond as they did where they were defined.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilescope_model::Language;
use tilescope_syntax::names::stem;

use super::words::is_word;
use super::{Edit, matches};

struct Line<'a> {
    blanked: String,
    names: Vec<Name<'a>>,
    /// Whether it defines its first name.
    defines: bool,
}

/// With its sigil.
type Name<'a> = (char, &'a str);

/// A function's or an operation's name is never a temporary's.
fn blank(line: &str, language: Language) -> Line<'_> {
    let has_sigils = matches!(language, Language::Llvm | Language::Mlir);
    let is_part = |it: char| is_word(it) || (has_sigils && it == '.');
    let (mut blanked, mut names, mut defines, mut rest) = (String::with_capacity(line.len()), Vec::new(), false, line);
    while let Some(start) = rest.find(is_part) {
        let is_first = rest.len() == line.len();
        let (before, word) = rest.split_at(start);
        let (word, after) = word.split_at(word.find(|it| !is_part(it)).unwrap_or(word.len()));
        let is_label = has_sigils && is_first && before.is_empty() && after.starts_with(':');
        let sigil = if is_label { '%' } else { before.chars().next_back().unwrap_or(' ') };
        blanked += before;
        if has_sigils && "%!#^".contains(sigil) {
            blanked += word.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.' || it == '_');
            names.push((sigil, word));
        } else if !has_sigils
            && !word.starts_with(|it: char| it.is_ascii_digit())
            && sigil != '.'
            && !after.starts_with('(')
        {
            let stem = stem(word);
            blanked.extend(stem.chars().chain(word[stem.len()..].chars().filter(|it| it.is_alphabetic())));
            names.push((' ', word));
        } else {
            blanked += word;
        }
        // A label is used before it is defined, so its definition must agree with those uses.
        defines |= is_first && !is_label && !names.is_empty() && (after.starts_with(" =") || after.starts_with(':'));
        rest = after;
    }
    // LLVM pads a label to a column.
    let blanked = if line.contains("; preds") { (blanked + rest).replace(' ', "") } else { blanked + rest };
    Line { blanked, names, defines }
}

#[derive(Default)]
struct Renaming<'a> {
    forward: FxHashMap<Name<'a>, Name<'a>>,
    backward: FxHashMap<Name<'a>, Name<'a>>,
}

impl<'a> Renaming<'a> {
    fn bind(&mut self, old: Name<'a>, new: Name<'a>) {
        self.forward.insert(old, new);
        self.backward.insert(new, old);
    }

    fn agrees(&mut self, old: &Line<'a>, new: &Line<'a>) -> bool {
        let mut pairs = old.names.iter().copied().zip(new.names.iter().copied());
        let defined = if old.defines { pairs.next() } else { None };
        let mut agrees = true;
        for (old, new) in pairs {
            match (self.forward.get(&old), self.backward.get(&new)) {
                (None, None) => self.bind(old, new),
                known => agrees &= known == (Some(&new), Some(&old)),
            }
        }
        defined.into_iter().for_each(|(old, new)| self.bind(old, new));
        agrees
    }
}

pub(super) fn edits(old: &[&str], new: &[&str], language: Language) -> Vec<Edit> {
    let [before, after] = [old, new].map(|lines| lines.par_iter().map(|it| blank(it, language)).collect::<Vec<_>>());
    let [old_shapes, new_shapes] = [&before, &after].map(|lines| Vec::from_iter(lines.iter().map(|it| &it.blanked)));
    let loose = super::edits(&old_shapes, &new_shapes);
    let starts = (0..new.len()).filter(|&at| language.function_name(new[at]).is_some()).collect::<Vec<_>>();
    let (mut renaming, mut function) = (Renaming::default(), 0);
    let same = matches(&loose, old.len()).filter(|&(a, b)| {
        if std::mem::replace(&mut function, starts.partition_point(|&start| start <= b)) != function {
            renaming = Renaming::default();
        }
        renaming.agrees(&before[a], &after[b]) || old[a] == new[b]
    });
    let (mut edits, mut next) = (Vec::new(), (0, 0));
    for (a, b) in same.chain([(old.len(), new.len())]) {
        edits.extend(((a, b) != next).then_some(Edit { old: next.0..a, new: next.1..b }));
        next = (a + 1, b + 1);
    }
    edits
}
