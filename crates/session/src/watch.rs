//! Notices when the open files change. It polls, because runs often lie on network file systems, which send no events.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tilescope_discovery::{FolderStamp, Inputs, find};
use tilescope_formats::Source;
use tilescope_workspace::{OpenOptions, Workspace};

pub(super) struct Watch {
    sources: Vec<Source>,
    folders: Vec<FolderStamp>,
    added: BTreeSet<PathBuf>,
}

impl Watch {
    pub fn new(workspace: &Workspace) -> Watch {
        Watch { sources: workspace.sources.clone(), folders: workspace.folders.clone(), added: BTreeSet::new() }
    }

    /// The files that have been written, removed or added since they were opened.
    pub fn changed_files(&mut self, inputs: &Inputs, options: &OpenOptions) -> Vec<String> {
        // Any file changes its folder's time, so only a new search can tell whether it was one of ours.
        if self.folders.iter().any(FolderStamp::has_changed)
            && let Ok(found) = find(inputs, &options.limits.into(), options.max_files)
        {
            let known: BTreeSet<&Path> = self.sources.iter().map(Source::path).collect();
            let paths = found.sources().map(Source::path);
            self.added = paths.filter(|path| !known.contains(path)).map(Path::to_owned).collect();
            // A file that has just been created is still empty, and must be looked at again.
            if found.errors.is_empty() || !self.added.is_empty() {
                self.folders = found.folders;
            }
        }
        let written = self.sources.iter().filter(|source| source.has_changed()).map(Source::path);
        written.chain(self.added.iter().map(PathBuf::as_path)).map(|path| path.display().to_string()).collect()
    }
}
