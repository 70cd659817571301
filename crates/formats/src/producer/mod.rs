//! What a producer is: it recognises its files, says which belong together, and reads them.
//!
//! Most need only list their [`FileKind`]s. The other methods are for files that complete each other.

mod content;
mod files;
mod place;
mod sample;
mod search;

use std::path::{Path, PathBuf};

pub use content::{GraphFile, RunContent, Timed};
pub use files::{BuildFiles, BuildFormat, Content, File, FileKind, Role, RunFiles};
pub use place::{OUTPUTS, Place, is_epoch_folder};
pub use sample::{Outline, Sample};
pub use search::{Folders, Search};

use crate::Result;

pub trait Producer: Sync {
    /// Where two would both take a file, the earlier does.
    fn kinds(&self) -> &'static [&'static FileKind];

    /// Adds a file of its own that the user named, with all that belongs to it.
    fn add_named(&self, file: File, search: &mut Search) -> Result<()> {
        search.add_with_siblings(file)
    }

    /// Adds its own `files`, which lie in `folder`. The user named `root`. It is called for each folder with any
    /// producer's files.
    fn add_folder(&self, files: Vec<File>, _folder: &Path, root: &Path, search: &mut Search) -> Result<()> {
        search.add_all(&files, root);
        Ok(())
    }

    /// The folders that a named one stands for, besides itself.
    fn stands_for(&self, _root: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The folders that belong with what has been found.
    fn related_folders(&self, _search: &Search) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Gives its builds their companions, once all files are grouped.
    fn complete_builds(&self, _builds: &mut Vec<BuildFiles>, _search: &mut Search) -> Result<()> {
        Ok(())
    }
}
