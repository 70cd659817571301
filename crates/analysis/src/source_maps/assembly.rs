//! `.loc` in PTX and AMDGCN, and `//## File` in SASS. Each holds until the next.

use rustc_hash::FxHashMap;
use tilescope_model::Frames;

use super::{Frame, MAX_FRAMES, frame};

/// A file's number, a line and a column.
type Position = [u32; 3];

fn position(text: &str) -> Option<Position> {
    let mut numbers = text.split([' ', '\t', ',']).filter(|it| !it.is_empty()).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)])
}

fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim_start().strip_prefix(name)?.strip_prefix([' ', '\t'])
}

/// `.file 1 "path"`, or `.file 1 "folder" "name"`.
fn file_entry(line: &str) -> Option<(u32, String)> {
    let mut parts = directive(line, ".file")?.split('"');
    let (number, first) = (parts.next()?.trim().parse().ok()?, parts.next()?);
    Some(match parts.nth(1) {
        Some(name) if name.starts_with('/') || first.is_empty() => (number, name.to_owned()),
        Some(name) => (number, format!("{first}/{name}")),
        None => (number, first.to_owned()),
    })
}

/// Triton 3.9 adds one to the source line for each line of inline assembly, so a `.loc` inside such a block is wrong:
///
/// ```text
/// .loc 1 8 14
/// // begin inline asm
/// mov.u32 %r1, 0x0;
/// .loc 1 9 14
/// ld.global.b32 { %r1 }, [ %rd1 + 0 ];    // This load is on line 8.
/// // end inline asm
/// ```
#[derive(Default)]
struct InlineAssembly {
    is_open: bool,
    /// Whether the latest `.loc` stood inside a block. `ptxas` goes by it, even after the block has ended.
    has_latest_loc: bool,
}

impl InlineAssembly {
    fn read(&mut self, line: &str) {
        match line.trim() {
            "// begin inline asm" => self.is_open = true,
            "// end inline asm" => self.is_open = false,
            _ if directive(line, ".loc").is_some() => self.has_latest_loc = self.is_open,
            _ => {}
        }
    }
}

pub(super) fn by_directives(lines: &[&str]) -> Vec<(usize, Frames)> {
    let files: Vec<(u32, String)> = lines.iter().filter_map(|line| file_entry(line)).collect();
    let frame_at = |[file, line, column]: Position| frame(&files.iter().find(|it| it.0 == file)?.1, line, column);
    // A comment gives callers by the file's name alone: `a.py:9:25 @[ k.py:53:17 ]`.
    let commented = |text: &str| {
        let mut parts = text.split(" ]").next()?.trim().rsplitn(3, ':');
        let (last, second) = (parts.next()?.parse().ok()?, parts.next()?);
        let (name, line, column) =
            parts.next().map_or(Some((second, last, 0)), |name| Some((name, second.parse().ok()?, last)))?;
        let path =
            files.iter().map(|it| &it.1[..]).find(|path| path.strip_suffix(name).is_some_and(|it| it.ends_with('/')));
        frame(path.unwrap_or(name), line, column)
    };
    // `inlined_at` names only the direct caller, whose own callers are those that it last appeared with.
    let mut latest = FxHashMap::<Position, Frames>::default();
    let (mut chains, mut current) = (Vec::new(), None::<Frames>);
    let mut inline_assembly = InlineAssembly::default();
    for (at, line) in lines.iter().enumerate() {
        let loc = directive(line, ".loc").filter(|_| !inline_assembly.is_open);
        inline_assembly.read(line);
        if let Some((own, text)) = loc.and_then(|text| Some((position(text)?, text))) {
            let callers: Vec<Frame> = match text.split_once("inlined_at").and_then(|(_, caller)| position(caller)) {
                Some(caller) => latest.get(&caller).map_or(frame_at(caller).into_iter().collect(), |it| it.to_vec()),
                None => text.split("@[").skip(1).filter_map(commented).collect(),
            };
            let frames: Frames = frame_at(own).into_iter().chain(callers).take(MAX_FRAMES).collect();
            latest.insert(own, frames.clone());
            current = Some(frames);
        } else if line.contains("-- End function") || line.contains("-- Begin function") {
            current = None;
        }
        let code = line.trim();
        if !code.is_empty() && !code.starts_with(';') && !code.starts_with("//") {
            chains.extend(current.clone().map(|frames| (at, frames)));
        }
    }
    chains
}

/// The line of the PTX, from 0, that a comment in SASS names.
pub(crate) fn ptx_line_in(sass_line: &str) -> Option<usize> {
    let rest = sass_line.trim().strip_prefix("//## File \".nv_debug_ptx_txt")?;
    let number: usize = rest.split_once(", line ")?.1.split_whitespace().next()?.parse().ok()?;
    number.checked_sub(1)
}

/// The right frames for each line of the PTX that `ptxas` takes a wrong place for. SASS has no columns.
fn corrections(ptx: &[&str]) -> FxHashMap<usize, Frames> {
    let right = FxHashMap::from_iter(by_directives(ptx));
    let mut corrections = FxHashMap::default();
    let mut inline_assembly = InlineAssembly::default();
    for (at, line) in ptx.iter().enumerate() {
        inline_assembly.read(line);
        if let Some(frames) = right.get(&at).filter(|_| inline_assembly.has_latest_loc) {
            corrections.insert(at, frames.iter().map(|(place, _)| (place.clone(), 0)).collect());
        }
    }
    corrections
}

/// `ptx` is what the SASS was made from, or empty.
pub(super) fn by_comments(lines: &[&str], ptx: &[&str]) -> Vec<(usize, Frames)> {
    let corrections = corrections(ptx);
    let mut correction = None;
    let places = |comment: &str| {
        let parts: Vec<&str> = comment.split('"').skip(1).collect();
        let place = |pair: &[&str]| {
            frame(pair[0], pair[1].strip_prefix(", line ")?.split_whitespace().next()?.parse().ok()?, 0)
        };
        Vec::from_iter(parts.chunks_exact(2).filter_map(place))
    };
    let (mut chains, mut current) = (Vec::new(), Frames::from([]));
    let mut group: Vec<(usize, Vec<Frame>)> = Vec::new();
    for (at, code) in lines.iter().map(|line| line.trim()).enumerate() {
        if code.starts_with("//## File") && code.contains(".nv_debug_ptx_txt") {
            correction = ptx_line_in(code).and_then(|line| corrections.get(&line));
        } else if code.starts_with("//## File") {
            group.extend(Some((at, places(code))).filter(|it| !it.1.is_empty()));
        } else if code.starts_with("Function:") {
            current = Frames::from([]);
            correction = None;
        } else if code.starts_with("/*") {
            // Each comment of a group names one frame and its caller, from the innermost outwards.
            let mut outer: Vec<Frame> = Vec::new();
            let innermost = group.first().map(|(at, _)| *at);
            for (at, own) in group.drain(..).rev() {
                outer = if own.get(1).is_some_and(|caller| outer.first() == Some(caller)) {
                    [&own[..1], &outer].concat()
                } else {
                    own
                };
                outer.truncate(MAX_FRAMES);
                current = outer[..].into();
                // The comments on the callers are right as they stand.
                let is_innermost = Some(at) == innermost;
                chains.push((at, correction.filter(|_| is_innermost).unwrap_or(&current).clone()));
            }
            chains.push((at, correction.unwrap_or(&current).clone()));
        }
    }
    chains
}
