//! The finder's work on compilers' files, and on the folders of a build that lie beside the one that was named.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tilescope_formats::FileKind;
use tilescope_formats::builds::is_log_of_a_capture;

use super::Finder;
use super::builds::{dumps_in, is_dump, name_of, path_of_build};
use super::listing::{File, above, folder_of};
use super::naming::OUTPUTS;
use crate::OpenError;

impl Finder {
    pub(super) fn add_dumps(&mut self, files: &[File]) {
        let has_record = files.iter().any(|file| file.kind == FileKind::CompileRecord);
        for file in files.iter().filter(|file| file.kind.is_of_compiler()) {
            let is_spare = file.is_copy_among(files) || (has_record && file.kind == FileKind::CompileEvents);
            (if is_spare { &mut self.found.passed_over } else { &mut self.of_compilers }).push(file.clone());
        }
    }

    /// The other files of the build that `path` stands for.
    pub(super) fn add_dumps_under(&mut self, path: &Path) -> Result<(), OpenError> {
        let is_tree = self.of_compilers.last().is_some_and(|file| file.kind == FileKind::LowerTraceDump);
        for folder in if is_tree { self.listings.walk(path)? } else { vec![path.to_owned()] } {
            let mut files = self.listings.files_in(&folder)?;
            files.retain(|file| path_of_build(file).is_dir() || is_log_of_a_capture(file.source.path()));
            self.add_dumps(&files);
        }
        Ok(())
    }

    /// A build's `kernels` or `report` folder stands for the build.
    pub(super) fn add_dumps_beside(&mut self, folder: &Path) -> Result<(), OpenError> {
        let is_output = tilescope_formats::builds::OUTPUT_FOLDERS.contains(&&name_of(folder)[..]);
        if is_output { self.add_dumps_of(&above(folder, 1)) } else { Ok(()) }
    }

    fn add_dumps_of(&mut self, build: &Path) -> Result<(), OpenError> {
        for dump in dumps_in(build) {
            let files = self.listings.files_in(&dump)?;
            self.add_dumps(&files);
        }
        Ok(())
    }

    /// A run brings its build's dumps, and a dump its build's runs unless others were found.
    pub(super) fn add_rest_of_builds(&mut self) -> Result<(), OpenError> {
        let dumps = self.of_compilers.iter().map(|file| folder_of(file.source.path())).collect::<BTreeSet<_>>();
        let outputs: Vec<PathBuf> =
            dumps.into_iter().filter(|it| is_dump(it)).map(|it| above(it, 1).join(OUTPUTS)).collect();
        let runs = self.found.captures.iter().filter_map(|capture| {
            let file = capture.timed.iter().chain(&capture.companions).next()?;
            let outputs = above(folder_of(file.source.path()), capture.place.levels_to_build());
            (name_of(&outputs) == OUTPUTS).then(|| above(&outputs, 1))
        });
        for build in runs.collect::<BTreeSet<_>>() {
            self.add_dumps_of(&build)?;
        }
        let has_runs = !self.found.captures.is_empty();
        for root in outputs.into_iter().filter(|root| !has_runs && root.is_dir()) {
            self.listings.walk(&root)?.iter().try_for_each(|folder| self.add_folder(folder, &root))?;
        }
        Ok(())
    }
}
