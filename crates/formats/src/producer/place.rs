//! Reads a run's place in its build off its path: `<build>/dfx_outputs/node0/rank1/d2/swimlane-0`.

use std::path::{Path, PathBuf};

pub const OUTPUTS: &str = "dfx_outputs";
const EPOCH: &str = "swimlane-";

#[derive(Clone, Debug)]
pub struct Place {
    /// The folder's absolute path, in parts.
    pub parts: Vec<String>,
    /// How many of the last parts say which node, rank and dispatch it is.
    levels: usize,
    /// How many of the last parts lie below the path that the user gave.
    below_root: usize,
}

fn is_numbered(part: &str, prefix: &str) -> bool {
    part.strip_prefix(prefix).is_some_and(|digits| digits.parse::<u32>().is_ok())
}

impl Place {
    pub fn new(folder: &Path, root: &Path) -> Place {
        let below: Vec<_> = folder.strip_prefix(root).unwrap_or(Path::new("")).iter().collect();
        // Links below the root keep the names that the user sees.
        let absolute = crate::canonical(root).join(PathBuf::from_iter(&below));
        let parts: Vec<String> = absolute.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        let mut rest = parts.iter().rev().peekable();
        let is_level =
            |prefix| rest.next_if(|it| is_numbered(it, prefix) || (prefix == "rank" && *it == "rank_local")).is_some();
        let levels = [EPOCH, "d", "rank", "node"].map(is_level).into_iter().filter(|&is_there| is_there).count();
        Place { parts, levels, below_root: below.len() }
    }

    pub fn levels_to_build(&self) -> usize {
        self.levels
    }

    /// The records of each epoch lie one folder below the rest of their run.
    pub fn levels_to_dispatch(&self) -> usize {
        usize::from(self.parts.last().is_some_and(|part| is_epoch_folder(part)))
    }

    /// The folder that all ranks of a build share.
    pub fn build(&self) -> &[String] {
        &self.parts[..self.parts.len() - self.levels]
    }

    /// For a run of one rank: which rank, and the folders below the rank's.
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

    pub fn last(&self, count: usize) -> String {
        let parts = self.parts[self.parts.len().saturating_sub(count)..].iter().filter(|part| *part != OUTPUTS);
        parts.map(|part| part.trim_matches('/')).collect::<Vec<_>>().join("/")
    }

    /// How many of the last parts make the shortest name.
    pub fn shortest(&self) -> usize {
        let below_outputs = self.parts.iter().rev().position(|part| part == OUTPUTS);
        match below_outputs {
            Some(0) => 2,
            Some(below) => below,
            None => self.below_root.max(self.levels).max(1),
        }
    }
}

pub fn is_epoch_folder(name: &str) -> bool {
    is_numbered(name, EPOCH)
}
