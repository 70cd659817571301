//! `.loc` in PTX and AMDGCN, and `//## File` in SASS. Each holds until the next.

use rustc_hash::FxHashMap;
use tilescope_model::Frames;

use super::{Frame, MOST_FRAMES, frame};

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
    for (at, line) in lines.iter().enumerate() {
        if let Some((own, text)) = directive(line, ".loc").and_then(|text| Some((position(text)?, text))) {
            let callers: Vec<Frame> = match text.split_once("inlined_at").and_then(|(_, caller)| position(caller)) {
                Some(caller) => latest.get(&caller).map_or(frame_at(caller).into_iter().collect(), |it| it.to_vec()),
                None => text.split("@[").skip(1).filter_map(commented).collect(),
            };
            let frames: Frames = frame_at(own).into_iter().chain(callers).take(MOST_FRAMES).collect();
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

pub(super) fn by_comments(lines: &[&str]) -> Vec<(usize, Frames)> {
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
        if code.starts_with("//## File") && !code.contains(".nv_debug_ptx_txt") {
            group.extend(Some((at, places(code))).filter(|it| !it.1.is_empty()));
        } else if code.starts_with("Function:") {
            current = Frames::from([]);
        } else if code.starts_with("/*") {
            // Each comment of a group names one frame and its caller, from the innermost outwards.
            let mut outer: Vec<Frame> = Vec::new();
            for (at, own) in group.drain(..).rev() {
                outer = if own.get(1).is_some_and(|caller| outer.first() == Some(caller)) {
                    [&own[..1], &outer].concat()
                } else {
                    own
                };
                outer.truncate(MOST_FRAMES);
                current = outer[..].into();
                chains.push((at, current.clone()));
            }
            chains.push((at, current.clone()));
        }
    }
    chains
}
