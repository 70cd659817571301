//! Chooses the arms of `#if` that a build for the chip compiles, and expands the file's own macros. It reads no header.

use rustc_hash::FxHashMap;

use super::expressions::parse_arguments;
use super::macros::{Macros, split_word, words};
use crate::instructions::may_touch_pipes;
use crate::kind::{Kind, fold};
use crate::limits::Unchecked;
use crate::syntax::{Expression, Line};

/// These mark a function that runs on the chip.
pub const DEVICE_MARKERS: [&str; 3] = ["AICORE", "__aicore__", "__global__"];

/// The chip's compiler knows these as keywords, and the grammar of C++ does not.
const QUALIFIERS: [&str; 6] = ["__gm__", "__tf__", "__in__", "__out__", "__restrict__", "PTO_INTERNAL"];

/// Whether a build for the chip defines these is known without reading a header.
const KNOWN_MACROS: [&str; 6] =
    ["__CPU_SIM", "__COSTMODEL", "PTO_CPUSTUB_HPP", "__DAV_VEC__", "__DAV_CUBE__", "__PTO_AUTO__"];

/// Each build for the chip defines it, but its value depends on the chip.
const CORE_VERSION: &str = "__CCE_AICORE__";

pub struct Source {
    /// Each line is still at its number.
    pub text: String,
    /// The lines with one of the `DEVICE_MARKERS`.
    pub marked_lines: Vec<Line>,
    /// Set if pipe work was left out because of a macro that a header or the build may define.
    pub doubt: Option<Unchecked>,
    /// The words of the lines that such a macro decides about. One may name a function of the file.
    pub doubtful_words: FxHashMap<String, Unchecked>,
}

/// An open `#if`.
struct Group {
    is_active: bool,
    /// Whether no later arm can be chosen.
    is_done: bool,
    unknown_macro: Option<Unchecked>,
    /// Whether a condition reads the value of [`CORE_VERSION`], so that even the chosen arm is a guess.
    is_guessed: bool,
}

/// `core` is the macro that names the kind of core. The text has no comments.
pub fn preprocess(text: &str, core: &str) -> Result<Source, Unchecked> {
    let mut macros = Macros::default();
    for name in DEVICE_MARKERS.iter().chain(&QUALIFIERS) {
        macros.define(name);
    }
    macros.define(&format!("{core} 1"));
    macros.define(&format!("{CORE_VERSION} 1"));

    let mut source =
        Source { text: String::new(), marked_lines: Vec::new(), doubt: None, doubtful_words: FxHashMap::default() };
    let mut groups: Vec<Group> = Vec::new();
    let mut code = String::new();
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let Some(directive) = line.trim_start().strip_prefix('#') else {
            if groups.last().is_none_or(|group| group.is_active) {
                code.push_str(line);
                if DEVICE_MARKERS.iter().any(|marker| line.contains(marker)) {
                    source.marked_lines.push(number);
                }
            }
            let doubtful =
                groups.last().filter(|group| !group.is_active).or(groups.iter().find(|group| group.is_guessed));
            if let Some(doubt) = doubtful.and_then(|group| group.unknown_macro.as_ref()) {
                for word in words(line) {
                    if may_touch_pipes(word) {
                        source.doubt.get_or_insert_with(|| doubt.clone());
                    }
                    source.doubtful_words.entry(word.into()).or_insert_with(|| doubt.clone());
                }
            }
            code.push('\n');
            continue;
        };
        source.text += &macros.expand(&code).ok_or_else(|| cannot_expand(number))?;
        code = "\n".to_owned();
        let mut directive = directive.trim().to_owned();
        while directive.ends_with('\\') {
            directive.pop();
            directive += lines.next().map_or("", |(line, _)| line.trim_end());
            code.push('\n');
        }
        obey(&directive, number, &mut groups, &mut macros)?;
    }
    let last_line = text.lines().count() as Line;
    source.text += &macros.expand(&code).ok_or_else(|| cannot_expand(last_line))?;
    if !groups.is_empty() {
        source.doubt = Some(Unchecked::new(last_line, "the file ends inside an `#if`"));
    }
    Ok(source)
}

fn cannot_expand(line: Line) -> Unchecked {
    Unchecked::new(line, "the macros up to this line could not be expanded")
}

fn obey(directive: &str, line: Line, groups: &mut Vec<Group>, macros: &mut Macros) -> Result<(), Unchecked> {
    let (keyword, rest) = split_word(directive);
    let rest = rest.trim();
    let is_active = groups.last().is_none_or(|group| group.is_active);
    if matches!(keyword, "if" | "ifdef" | "ifndef") {
        let unknown_macro = groups.last().filter(|_| !is_active).and_then(|group| group.unknown_macro.clone());
        groups.push(Group { is_active: false, is_done: !is_active, unknown_macro, is_guessed: false });
    }
    let condition = match keyword {
        "if" | "elif" => rest.to_owned(),
        "ifdef" => format!("defined {rest}"),
        "ifndef" => format!("!defined {rest}"),
        "else" => "1".to_owned(),
        "endif" => {
            groups.pop();
            return Ok(());
        }
        "define" | "undef" if is_active => {
            let (name, _) = split_word(rest);
            if !DEVICE_MARKERS.contains(&name) && !QUALIFIERS.contains(&name) {
                macros.undefine(name);
                if keyword == "define" {
                    macros.define(rest);
                }
            }
            return Ok(());
        }
        _ => return Ok(()),
    };
    let Some(group) = groups.last_mut() else {
        return Err(Unchecked::new(line, format!("`#{keyword}` has no `#if`")));
    };
    group.is_active = false;
    if group.is_done {
        return Ok(());
    }
    let mut previous = "";
    for word in words(&condition) {
        if word == CORE_VERSION && previous != "defined" && condition != CORE_VERSION {
            group.is_guessed = true;
            group.unknown_macro = Some(Unchecked::new(line, format!("the value of `{word}` is not known")));
        }
        previous = word;
        let is_number = word.starts_with(|first: char| first.is_ascii_digit());
        if !is_number && word != "defined" && !macros.is_defined(word) && !KNOWN_MACROS.contains(&word) {
            group.unknown_macro = Some(Unchecked::new(line, format!("whether `{word}` is defined is not known")));
        }
    }
    let Some(value) = evaluate_condition(&condition, macros) else {
        return Err(Unchecked::new(line, format!("the condition of this `#{keyword}` is not understood")));
    };
    group.is_active = value != 0;
    group.is_done = group.is_active;
    Ok(())
}

fn evaluate_condition(condition: &str, macros: &mut Macros) -> Option<i64> {
    let mut text = String::new();
    let mut rest = condition;
    while let Some((before, after)) = rest.split_once("defined") {
        let operand = after.trim_start_matches([' ', '\t', '(']);
        let (name, tail) = split_word(operand);
        text += before;
        text += &after[..after.len() - operand.len()];
        text += if macros.is_defined(name) { "1" } else { "0" };
        rest = tail;
    }
    let expanded = macros.expand(&(text + rest))?;
    constant(parse_arguments(&format!("({expanded})"), 0)?.first()?).map(|(value, _)| value)
}

/// The preprocessor works in 64 bits.
fn constant(expression: &Expression) -> Option<(i64, Kind)> {
    let zero = (0, Kind::LONG);
    let (operator, left, right) = match expression {
        Expression::Integer(value, Kind::UNSIGNED_LONG) => return Some((*value, Kind::UNSIGNED_LONG)),
        // Only a suffix would make this literal unsigned here, and its type does not tell whether it has one.
        Expression::Integer(value, Kind::UNSIGNED) if *value > i32::MAX.into() => return Some((*value, Kind::Unknown)),
        Expression::Integer(value, Kind::UNSIGNED) => return Some((*value, Kind::UNSIGNED_LONG)),
        Expression::Integer(value, _) => return Some((*value, Kind::LONG)),
        Expression::Name(_) => return Some(zero),
        Expression::Unary("!", operand) => ("==", constant(operand)?, zero),
        Expression::Unary(operator @ ("-" | "+"), operand) => (*operator, zero, constant(operand)?),
        Expression::Binary(operator, left, right) => (*operator, constant(left)?, constant(right)?),
        _ => return None,
    };
    Some((fold(operator, left, right)?, Kind::of_result(operator, left.1, right.1).common(Kind::LONG)))
}
