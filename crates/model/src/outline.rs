//! Where a text's functions lie. It goes by indentation alone, so it works on text that no parser takes.

use std::ops::Range;

use crate::Language;

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionSpan<'a> {
    pub name: &'a str,
    /// From 0, with its decorators or attribute comment.
    pub lines: Range<usize>,
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The end of the statement that starts on line `first`, with all that is nested in it.
pub fn end_of_block(lines: &[&str], first: usize) -> usize {
    let depth = indentation(lines[first]);
    // A formatter puts the closing bracket of a long heading at the heading's own depth.
    let is_outside = |line: &&str| {
        indentation(line) <= depth && !line.trim().is_empty() && !line.trim_start().starts_with([')', ']'])
    };
    let end = lines[first + 1..].iter().position(is_outside).map_or(lines.len(), |after| first + 1 + after);
    (first + 1..=end).rev().find(|&end| !lines[end - 1].trim().is_empty()).unwrap_or(end)
}

impl Language {
    pub fn functions<'a>(self, lines: &[&'a str]) -> Vec<FunctionSpan<'a>> {
        let (mut functions, mut at) = (Vec::<FunctionSpan>::new(), 0);
        while at < lines.len() {
            let Some(name) = self.function_name(lines[at]) else {
                at += 1;
                continue;
            };
            let earliest = functions.last().map_or(0, |last| last.lines.end);
            let span = self.start(lines, earliest, at)..self.end(lines, at);
            at = span.end;
            functions.push(FunctionSpan { name, lines: span });
        }
        functions
    }

    /// The function that this line starts.
    pub fn function_name(self, line: &str) -> Option<&str> {
        let name = match self {
            Language::Pypto | Language::Python => line.trim_start().strip_prefix("def ")?.split('(').next()?,
            Language::Llvm => match line.strip_prefix("# Machine code for function ") {
                Some(rest) => rest.split(": ").next()?.trim_end_matches(':'),
                None => symbol(line.strip_prefix("define ")?)?,
            },
            Language::Mlir => {
                let (operation, rest) = line.trim_start().split_once(' ')?;
                symbol(Some(rest).filter(|it| operation.ends_with(".func") && it.trim_end().ends_with('{'))?)?
            }
            Language::Cpp => {
                let is_heading = line.starts_with(char::is_alphabetic) && line.trim_end().ends_with('{');
                let calls = line.split_inclusive('(').filter(|_| is_heading).filter_map(|it| it.strip_suffix('('));
                let mut names = calls.filter_map(|it| it.rsplit([' ', '*', '&', ')']).next());
                names.find(|name| !name.is_empty() && !name.starts_with("__"))?
            }
            Language::Ptx | Language::Amdgcn => line.split_once("-- Begin function ")?.1,
            Language::Sass => {
                line.trim_start().strip_prefix("Function:").or(line.strip_prefix(".text."))?.trim_end_matches(':')
            }
            Language::Text => return None,
        };
        Some(name.trim()).filter(|name| !name.is_empty())
    }

    fn start(self, lines: &[&str], earliest: usize, heading: usize) -> usize {
        let (depth, mut start) = (indentation(lines[heading]), heading);
        for at in (earliest..heading).rev() {
            let line = lines[at].trim_start();
            match self {
                Language::Llvm if line.starts_with("; Function Attrs") => start = at,
                Language::Pypto | Language::Python if line.starts_with('@') => start = at,
                Language::Pypto | Language::Python if indentation(lines[at]) > depth || line.starts_with(')') => {}
                _ => break,
            }
        }
        start
    }

    fn end(self, lines: &[&str], heading: usize) -> usize {
        if matches!(self, Language::Pypto | Language::Python) {
            return end_of_block(lines, heading);
        }
        let depth = indentation(lines[heading]);
        // PyPTO indents an MLIR function's body no further than its heading.
        let closes = |line: &&str| {
            (indentation(line) == depth && line.trim_start().starts_with('}') && !line.trim_end().ends_with('{'))
                || line.starts_with("# End machine code")
                || line.contains("-- End function")
        };
        let rest = &lines[heading + 1..];
        let next = rest.iter().position(|line| self.function_name(line).is_some()).unwrap_or(rest.len());
        heading + 1 + rest[..next].iter().rposition(closes).map_or(next, |last| last + 1)
    }
}

/// The `name` of `@name(` or `@"name"(`.
fn symbol(text: &str) -> Option<&str> {
    let rest = text.split_once('@')?.1;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(['(', ' ']).next(),
    }
}
