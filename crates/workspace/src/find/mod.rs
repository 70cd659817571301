//! From the paths that a user gave to *captures*: a timed file or a task graph, with the files that complete it.

mod listing;
mod naming;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tilescope_formats::{Error, FileKind, ReadOptions, Recognition, Source, recognise};

use crate::OpenError;
pub(crate) use listing::{File, FolderStamp};
use listing::{Listings, folder_of};
pub(crate) use naming::Place;

#[derive(Debug)]
pub(crate) struct Capture {
    pub name: String,
    pub place: Place,
    /// Records or a trace. Without one, the capture is its task graph.
    pub timed: Option<File>,
    /// Those that the user named come first.
    pub companions: Vec<File>,
}

#[derive(Debug, Default)]
pub(crate) struct Found {
    pub captures: Vec<Capture>,
    /// Derived traces beside their records, and compressed copies beside their originals.
    pub passed_over: Vec<File>,
    pub errors: Vec<Error>,
    pub folders: Vec<FolderStamp>,
}

impl Found {
    /// Each file once, in order of path.
    pub fn files(&self) -> Vec<&File> {
        let in_captures = self.captures.iter().flat_map(|capture| capture.timed.iter().chain(&capture.companions));
        let mut files: Vec<&File> = in_captures.chain(&self.passed_over).collect();
        files.sort_by_key(|file| file.source.path());
        files.dedup_by_key(|file| file.source.path());
        files
    }
}

fn is_timed(kind: FileKind) -> bool {
    matches!(kind, FileKind::SwimlaneRecords | FileKind::DerivedTrace | FileKind::ChromeTrace)
}

pub(crate) fn find(paths: &[PathBuf], options: &ReadOptions, most_files: usize) -> Result<Found, OpenError> {
    let mut finder =
        Finder { listings: Listings::new(options, most_files), named: Vec::new(), found: Found::default() };
    for path in paths.iter().filter(|path| !path.is_dir()) {
        let source = Source::new(path, options)?;
        match recognise(&source) {
            Recognition::Known(kind) => finder.named.push(File { source, kind, is_named: true }),
            Recognition::Broken(_, error) | Recognition::Foreign(error) => return Err(error.into()),
        }
    }
    for file in finder.named.clone() {
        finder.add_named(file)?;
    }
    for root in paths.iter().filter(|path| path.is_dir()) {
        let folders = finder.listings.walk(root)?;
        let before = finder.found.captures.len();
        folders.iter().try_for_each(|folder| finder.add_folder(folder, root))?;
        if finder.found.captures.len() == before && finder.listings.errors.is_empty() {
            return Err(OpenError::NothingFound(root.clone()));
        }
    }
    let Finder { listings, mut found, .. } = finder;
    let mut seen = BTreeSet::new();
    found.captures.retain(|capture| {
        let file = capture.timed.as_ref().or(capture.companions.iter().find(|file| file.kind == FileKind::Deps));
        seen.insert(file.and_then(|file| file.source.path().canonicalize().ok()))
    });
    naming::name(&mut found.captures);
    Ok(Found { errors: listings.errors, folders: listings.stamps, ..found })
}

struct Finder {
    listings: Listings,
    /// The files that the user named one by one.
    named: Vec<File>,
    found: Found,
}

impl Finder {
    fn add_named(&mut self, file: File) -> Result<(), OpenError> {
        let folder = folder_of(file.source.path()).to_owned();
        if is_timed(file.kind) {
            return self.add_capture(Some(file), &folder, &folder);
        }
        // Beside a named timed file, it only completes that one. Alone, it stands for its folder.
        if !self.named.iter().any(|other| is_timed(other.kind) && other.kind != FileKind::ChromeTrace) {
            let before = self.found.captures.len();
            self.add_folder(&folder, &folder)?;
            if self.found.captures.len() == before && self.listings.errors.is_empty() {
                let cause = "it only completes a run, and no swimlane records or `deps.json` are beside it";
                return Err(Error::new(file.source.path(), cause).into());
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, root: &Path) -> Result<(), OpenError> {
        let files = self.listings.files_in(folder)?;
        let has_records = self.listings.has_records_below(folder);
        let has_own_records = files.iter().any(|file| file.kind == FileKind::SwimlaneRecords);
        let is_cpm = |file: &File| file.name().starts_with("CPM_");
        let derived = || files.iter().filter(|file| file.kind == FileKind::DerivedTrace);
        let best_derived = derived().find(|file| !is_cpm(file)).or(derived().next()).map(File::name);
        let mut has_run = has_records;
        for file in files.iter().filter(|file| is_timed(file.kind)) {
            let is_copy = |other: &File| [".gz", ".zst"].iter().any(|suffix| other.name() + suffix == file.name());
            let is_spare = file.kind == FileKind::DerivedTrace
                && (has_own_records
                    || (has_records && file.name().starts_with("l3_"))
                    || (is_cpm(file) && Some(file.name()) != best_derived));
            if is_spare || files.iter().any(is_copy) {
                self.found.passed_over.push(file.clone());
            } else {
                has_run |= file.kind != FileKind::ChromeTrace;
                self.add_capture(Some(file.clone()), folder, root)?;
            }
        }
        let named_here = self.named.iter().filter(|file| folder_of(file.source.path()) == folder);
        let has_graph = files.iter().chain(named_here).any(|file| file.kind == FileKind::Deps);
        if has_graph && !has_run {
            self.add_capture(None, folder, root)?;
        }
        Ok(())
    }

    fn add_capture(&mut self, timed: Option<File>, folder: &Path, root: &Path) -> Result<(), OpenError> {
        let place = Place::new(folder, root);
        let mut companions = Vec::new();
        if timed.as_ref().is_none_or(|file| file.kind != FileKind::ChromeTrace) {
            // A named companion goes with the named records wherever it lies, and otherwise with its own folder.
            let goes_here =
                |file: &&File| timed.as_ref().is_some_and(|it| it.is_named) || folder_of(file.source.path()) == folder;
            companions.extend(self.named.iter().filter(goes_here).cloned());
            companions.extend(self.listings.files_in(folder)?);
            for levels in 1..=place.levels_to_build() {
                let above = self.listings.files_in(&listing::above(folder, levels))?;
                let is_own = |file: &File| file.kind == FileKind::HostLog || levels <= place.levels_to_dispatch();
                companions.extend(above.into_iter().filter(is_own));
            }
            let mut seen = BTreeSet::new();
            companions.retain(|file| !is_timed(file.kind) && seen.insert(file.source.path().canonicalize().ok()));
        }
        self.found.captures.push(Capture { name: String::new(), place, timed, companions });
        Ok(())
    }
}
