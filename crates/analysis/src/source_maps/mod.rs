//! Reads the source positions that a text carries, each with the whole chain of calls that it was inlined through.

mod assembly;
mod llvm;
mod mlir;

use serde::Serialize;
use tilescope_model::{Frames, Language, SourceMap, SourcePlace};
use ts_rs::TS;

pub(crate) use assembly::ptx_line_in;

/// Longer chains are a damaged file's cycles.
const MAX_FRAMES: usize = 64;

type Frame = (SourcePlace, u32);

/// Line 0 means that there is no line.
fn frame(file: &str, line: u32, column: u32) -> Option<Frame> {
    (line > 0).then(|| (SourcePlace { file: file.into(), line }, column))
}

pub fn stated_in(lines: &[&str], language: Language) -> SourceMap {
    let chains: Vec<(usize, Frames)> = match language {
        Language::Mlir => mlir::chains(lines),
        Language::Llvm => llvm::chains(lines),
        Language::Ptx | Language::Amdgcn => assembly::by_directives(lines),
        Language::Sass => assembly::by_comments(lines, &[]),
        Language::Cpp => by_line_directives(lines),
        Language::Pypto | Language::Python | Language::Text => Vec::new(),
    };
    numbered(chains)
}

/// SASS inherits wrong lines from inline assembly in its PTX, and that PTX has the right ones.
pub fn stated_in_sass(sass: &[&str], ptx: &[&str]) -> SourceMap {
    numbered(assembly::by_comments(sass, ptx))
}

fn numbered(chains: Vec<(usize, Frames)>) -> SourceMap {
    chains.into_iter().filter(|(_, frames)| !frames.is_empty()).map(|(at, frames)| (at as u32 + 1, frames)).collect()
}

/// Generators write a directive for each statement, so one says nothing of the lines after the next.
fn by_line_directives(lines: &[&str]) -> Vec<(usize, Frames)> {
    let directive = |line: &str| {
        let (number, file) = line.trim().strip_prefix("#line ")?.split_once(' ')?;
        frame(file.trim_matches('"'), number.parse().ok()?, 0)
    };
    let placed = |(at, pair): (usize, &[&str])| {
        Some((at + 1, [directive(pair[0]).filter(|_| directive(pair[1]).is_none())?].into()))
    };
    lines.windows(2).enumerate().filter_map(placed).collect()
}

/// Whether a line is an operation or an instruction, and not a label, a directive or a position.
pub fn is_instruction(line: &str, language: Language) -> bool {
    let code = line.trim();
    match language {
        Language::Sass => code.starts_with("/*"),
        Language::Mlir | Language::Llvm => {
            line.starts_with(' ') && !code.starts_with(['}', '#', '^']) && language.function_name(line).is_none()
        }
        Language::Ptx | Language::Amdgcn => {
            !code.starts_with(['.', '}', '/', ';', ')'])
                && code != "{"
                && code.split_whitespace().next().is_some_and(|it| !it.ends_with(':'))
        }
        _ => true,
    }
}

/// A source map, with each distinct chain once.
#[derive(Clone, Debug, Serialize, TS)]
pub struct LineLinks {
    /// The innermost frame comes first.
    pub chains: Vec<Vec<SourcePlace>>,
    /// A line from 1, the position of its chain, and whether it is an instruction.
    pub lines: Vec<(u32, usize, bool)>,
}

impl LineLinks {
    pub fn new(map: &SourceMap, text: &[&str], language: Language) -> LineLinks {
        let (mut positions, mut chains) = (rustc_hash::FxHashMap::default(), Vec::new());
        let link = |(&line, frames): (&u32, &Frames)| {
            let chain = Vec::from_iter(frames.iter().map(|it| it.0.clone()));
            let position = *positions.entry(chain.clone()).or_insert(chains.len());
            chains.extend((position == chains.len()).then_some(chain));
            (line, position, is_instruction(text[line as usize - 1], language))
        };
        let lines = map.iter().map(link).collect();
        LineLinks { chains, lines }
    }
}
