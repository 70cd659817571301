//! A search for runs and builds, to which each producer adds its own files.

use std::path::{Path, PathBuf};

use tilescope_model::paths::folder_of;

use super::files::{File, FileKind, Role, RunFiles};
use super::place::Place;
use crate::{ReadOptions, Result};

/// Lists folders and recognises their files. It fails only past the limit on files.
pub trait Folders {
    fn files_in(&mut self, folder: &Path) -> Result<Vec<File>>;

    /// `root` and the folders below it, as far as they hold any producer's files.
    fn walk(&mut self, root: &Path) -> Result<Vec<PathBuf>>;

    /// Among the folders listed so far. One in `folder` itself counts even if it cannot be read.
    fn has_below(&self, folder: &Path, kind: &'static FileKind) -> bool;

    /// Whether some file could not be read, which the user will be told.
    fn has_errors(&self) -> bool;

    /// Notes a folder that a producer has listed by itself, so that a new file there is noticed.
    fn watch(&mut self, folder: &Path);
}

pub struct Search<'a> {
    pub folders: &'a mut dyn Folders,
    pub options: &'a ReadOptions,
    /// The files that the user named one by one.
    pub named: Vec<File>,
    pub runs: Vec<RunFiles>,
    /// They are grouped into builds at the end.
    pub build_files: Vec<File>,
    /// Such as a merged trace beside its records, or a compressed copy beside its original.
    pub passed_over: Vec<File>,
}

impl Search<'_> {
    /// Adds a file that needs no companions to be found. The user named `root`.
    pub fn add(&mut self, file: File, root: &Path) {
        match file.kind.role {
            Role::Build(_) => self.build_files.push(file),
            Role::Records(_) | Role::Trace(_) | Role::CycleLog(_) => {
                let place = Place::new(folder_of(file.path()), root);
                self.add_run(Some(file), place, Vec::new());
            }
            Role::TaskGraph(_) | Role::Untimed(_) | Role::Companion => self.passed_over.push(file),
        }
    }

    pub fn add_run(&mut self, timed: Option<File>, place: Place, companions: Vec<File>) {
        self.runs.push(RunFiles { name: String::new(), place, timed, fallback: None, companions });
    }

    /// Adds the files of one folder, except for compressed copies.
    pub fn add_all(&mut self, files: &[File], root: &Path) {
        for file in files {
            if file.is_copy_among(files) {
                self.passed_over.push(file.clone());
            } else {
                self.add(file.clone(), root);
            }
        }
    }

    /// Adds a named file and, if its build is a folder, the other files of its kind there.
    pub fn add_with_siblings(&mut self, file: File) -> Result<()> {
        let kind = file.kind;
        let folder = folder_of(file.path()).to_owned();
        self.add(file.clone(), &folder);
        let Some(format) = kind.build_format() else { return Ok(()) };
        let build = (format.path_of_build)(&file);
        if !build.is_dir() {
            return Ok(());
        }
        let folders = if build == folder { vec![folder] } else { self.folders.walk(&build)? };
        for folder in folders {
            let mut siblings = self.folders.files_in(&folder)?;
            siblings.retain(|sibling| sibling.kind == kind && (format.path_of_build)(sibling).is_dir());
            self.add_all(&siblings, &build);
        }
        Ok(())
    }
}
