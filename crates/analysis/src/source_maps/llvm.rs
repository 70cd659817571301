//! `!dbg !N`, which names a `DILocation` or, on a definition, a `DISubprogram`.

use std::iter::successors;

use rustc_hash::FxHashMap;
use tilescope_model::Frames;

use super::{MAX_FRAMES, frame};

fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let start = node
        .match_indices(name)
        .find(|&(at, _)| node[..at].ends_with(['(', ' ']) && node[at + name.len()..].starts_with(": "))?
        .0;
    let value = &node[start + name.len() + 2..];
    value.strip_prefix('"').map_or(value.split([',', ')']).next(), |quoted| quoted.split('"').next())
}

pub(super) fn chains(lines: &[&str]) -> Vec<(usize, Frames)> {
    let nodes: FxHashMap<&str, &str> =
        lines.iter().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = ")).collect();
    let follow = |node: &str, name: &str| nodes.get(field(node, name)?).copied();
    let file_of = |node: &str| {
        let file = successors(Some(node), |node| follow(node, "scope"))
            .take(MAX_FRAMES)
            .find_map(|node| follow(node, "file"))?;
        let (name, folder) = (field(file, "filename")?, field(file, "directory").unwrap_or_default());
        Some(if name.starts_with('/') || folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") })
    };
    let chain = |id: &str| -> Frames {
        let number = |node, name| field(node, name).and_then(|it| it.parse().ok()).unwrap_or(0);
        let nodes = successors(nodes.get(id).copied(), |node| follow(node, "inlinedAt")).take(MAX_FRAMES);
        nodes.filter_map(|node| frame(&file_of(node)?, number(node, "line"), number(node, "column"))).collect()
    };
    let mut known = FxHashMap::default();
    let placed = |(at, line): (usize, &&str)| {
        let id = line.rsplit_once("!dbg ")?.1.split([',', ' ']).next()?.to_owned();
        Some((at, Frames::clone(known.entry(id).or_insert_with_key(|id: &String| chain(id)))))
    };
    lines.iter().enumerate().filter_map(placed).collect()
}
