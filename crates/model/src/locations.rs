//! The parts of a text that only say where its code came from.

use std::borrow::Cow;

use crate::Language;

/// The length of what `text` starts with, up to the bracket that closes its first.
pub fn bracketed(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    let closes = |byte: u8| {
        match byte {
            b'"' if !is_escaped => in_string = !in_string,
            b'(' | b'[' if !in_string => depth += 1,
            b')' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
        depth == 0 && !in_string && matches!(byte, b')' | b']')
    };
    text.bytes().position(closes).map(|at| at + 1)
}

/// A line without them; `None` if it holds nothing else.
pub fn stripped(line: &str, language: Language) -> Option<Cow<'_, str>> {
    let code = line.trim_start();
    let starts = |starts: &[&str]| starts.iter().any(|start| code.starts_with(start));
    match language {
        Language::Mlir if starts(&["#loc"]) => None,
        Language::Mlir => {
            let (mut kept, mut rest) = (String::new(), line);
            while let Some((at, length)) = rest.find(" loc(").and_then(|at| Some((at, bracketed(&rest[at..])?))) {
                kept += &rest[..at];
                rest = &rest[at + length..];
            }
            Some(if rest.len() == line.len() { line.into() } else { (kept + rest).into() })
        }
        Language::Llvm
            if starts(&["#dbg_"]) || (starts(&["!"]) && (line.contains(" !DI") || line.contains(" = !{!"))) =>
        {
            None
        }
        Language::Llvm => Some(line.split_once(" !dbg !").map_or(line.into(), |(code, rest)| {
            format!("{}{}", code.trim_end_matches(','), rest.trim_start_matches(|it: char| it.is_ascii_digit())).into()
        })),
        // Debug sections spell paths as bytes.
        Language::Ptx if starts(&[".loc\t", ".loc ", ".file", "$L__tmp", "$L__info", ".b8 ", ".b32 ", ".b64 "]) => None,
        Language::Amdgcn
            if starts(&[".loc\t", ".loc ", ".file", ".Ltmp", ".byte", ".asciz", ".long", ".quad", ".short"]) =>
        {
            None
        }
        Language::Sass if starts(&["//##"]) => None,
        Language::Sass if starts(&["/*"]) => {
            Some(code.split_once("*/").map_or(code, |(_, rest)| rest.trim_start()).into())
        }
        Language::Cpp if starts(&["#line "]) => None,
        _ => Some(line.into()),
    }
}
