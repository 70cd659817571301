//! Reads a capture's place in its build off its path, and names it: `<build>/dfx_outputs/node0/rank1/d2/swimlane-0`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Capture;

pub(super) const OUTPUTS: &str = "dfx_outputs";

#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// The folder's absolute path, in parts.
    parts: Vec<String>,
    /// How many of the last parts say which node, rank and dispatch it is.
    levels: usize,
    /// How many of the last parts lie below the path that the user gave.
    below_root: usize,
}

fn is_numbered(part: &str, prefix: &str) -> bool {
    part.strip_prefix(prefix).is_some_and(|digits| digits.parse::<u32>().is_ok())
}

impl Place {
    pub(super) fn new(folder: &Path, root: &Path) -> Place {
        let below: Vec<_> = folder.strip_prefix(root).unwrap_or(Path::new("")).iter().collect();
        // Links below the root keep the names that the user sees.
        let absolute = root.canonicalize().unwrap_or_else(|_| root.to_owned()).join(PathBuf::from_iter(&below));
        let parts: Vec<String> = absolute.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        let mut rest = parts.iter().rev().peekable();
        let is_level =
            |prefix| rest.next_if(|it| is_numbered(it, prefix) || (prefix == "rank" && *it == "rank_local")).is_some();
        let levels = ["swimlane-", "d", "rank", "node"].map(is_level).into_iter().filter(|&is_there| is_there).count();
        Place { parts, levels, below_root: below.len() }
    }

    pub(super) fn levels_to_build(&self) -> usize {
        self.levels
    }

    /// The records of each epoch lie one folder below the rest of their capture.
    pub(super) fn levels_to_dispatch(&self) -> usize {
        usize::from(self.parts.last().is_some_and(|part| is_numbered(part, "swimlane-")))
    }

    /// The folder that all ranks of a build share.
    pub fn build(&self) -> &[String] {
        &self.parts[..self.parts.len() - self.levels]
    }

    /// For a capture of one rank: which rank, and the folders below the rank's.
    pub fn rank_and_dispatch(&self) -> Option<(String, String)> {
        let own = &self.parts[self.parts.len() - self.levels..];
        let (rank, dispatch) = own.split_at(own.iter().position(|part| is_numbered(part, "rank"))? + 1);
        Some((rank.join("/"), dispatch.join("/")))
    }

    pub fn rank(&self) -> Option<u32> {
        self.parts[self.parts.len() - self.levels..].iter().find_map(|part| part.strip_prefix("rank")?.parse().ok())
    }

    /// `rank1/d2`, or nothing on one chip.
    pub fn dispatch(&self) -> String {
        self.parts[self.parts.len() - self.levels..self.parts.len() - self.levels_to_dispatch()].join("/")
    }

    fn last(&self, count: usize) -> String {
        let parts = self.parts[self.parts.len().saturating_sub(count)..].iter().filter(|part| *part != OUTPUTS);
        parts.map(|part| part.trim_matches('/')).collect::<Vec<_>>().join("/")
    }

    /// How many of the last parts make the shortest name.
    fn shortest(&self) -> usize {
        let below_outputs = self.parts.iter().rev().position(|part| part == OUTPUTS);
        match below_outputs {
            Some(0) => 2,
            Some(below) => below,
            None => self.below_root.max(self.levels).max(1),
        }
    }
}

/// Orders the captures, and gives each the shortest name that tells it from the others.
pub(super) fn name(captures: &mut [Capture]) {
    let is_trace = |capture: &Capture| capture.timed.as_ref().is_some_and(|file| file.kind.stands_alone());
    let file_name = |capture: &Capture| capture.timed.as_ref().map(|file| file.name()).unwrap_or_default();
    captures.sort_by_cached_key(|capture| {
        let parts = capture.place.parts.iter().cloned().chain([file_name(capture)]);
        (is_trace(capture), parts.map(|part| natural_key(&part)).collect::<Vec<_>>())
    });
    let mut runs_in: BTreeMap<Vec<String>, usize> = BTreeMap::new();
    for capture in captures.iter().filter(|capture| !is_trace(capture)) {
        *runs_in.entry(capture.place.parts.clone()).or_default() += 1;
    }
    let name = |capture: &Capture, extra: usize| match (is_trace(capture), capture.place.shortest() + extra) {
        (true, _) if extra == 0 => file_name(capture),
        (true, _) => format!("{}/{}", capture.place.last(extra), file_name(capture)),
        (false, count) if runs_in[&capture.place.parts] > 1 => {
            format!("{}/{}", capture.place.last(count), file_name(capture))
        }
        (false, count) => capture.place.last(count),
    };
    let mut extras = vec![0; captures.len()];
    for _ in 0..=captures.iter().map(|capture| capture.place.parts.len()).max().unwrap_or(0) {
        captures.iter_mut().zip(&extras).for_each(|(capture, &extra)| capture.name = name(capture, extra));
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        captures.iter().for_each(|capture| *uses.entry(&capture.name).or_default() += 1);
        // The captures of one build grow their names together.
        let family = |capture: &Capture| (capture.place.build().to_vec(), is_trace(capture));
        let clashing: BTreeSet<_> = captures.iter().filter(|capture| uses[&*capture.name] > 1).map(family).collect();
        if clashing.is_empty() {
            break;
        }
        captures.iter().zip(&mut extras).for_each(|(it, extra)| *extra += usize::from(clashing.contains(&family(it))));
    }
}

/// Puts `rank2` before `rank10`.
fn natural_key(text: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}
