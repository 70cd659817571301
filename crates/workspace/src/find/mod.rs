//! From the paths that a user gave to *captures*: a timed file or a task graph, with the files that complete it.
//! And to builds.

mod builds;
mod dumps;
mod listing;
mod naming;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tilescope_formats::{Error, FileKind, ReadOptions, Recognition, Source, recognise};

use crate::OpenError;
pub(crate) use builds::FoundBuild;
pub(crate) use listing::{File, FolderStamp, folder_of, walk_error, walk_visible};
use listing::{Listings, above};
pub(crate) use naming::Place;

/// What is open.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    pub paths: Vec<PathBuf>,
    /// A timed file, and a folder of companions for it that came later.
    pub attached: Vec<(PathBuf, PathBuf)>,
    /// Whether a path with nothing readable is only reported. One that was open may have been deleted since.
    pub is_lenient: bool,
}

#[derive(Debug)]
pub(crate) struct Capture {
    pub name: String,
    pub place: Place,
    /// Records or a trace. Without one, the capture is its task graph.
    pub timed: Option<File>,
    /// A merged trace to read if the records cannot be.
    pub fallback: Option<File>,
    /// Those that the user named come first.
    pub companions: Vec<File>,
}

#[derive(Debug, Default)]
pub(crate) struct Found {
    pub captures: Vec<Capture>,
    pub builds: Vec<FoundBuild>,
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

    /// Those files, and the builds'.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let of_builds = self.builds.iter().flat_map(|build| build.files.stages.iter().chain(&build.files.companions));
        self.files().into_iter().map(|file| &file.source).chain(of_builds)
    }
}

fn is_timed(kind: FileKind) -> bool {
    matches!(kind, FileKind::SwimlaneRecords | FileKind::DerivedTrace) || kind.stands_alone()
}

/// Whether a folder's files only complete a run. A task graph does so only for a run that has none.
pub(crate) fn holds_only_companions(folder: &Path, has_graph: bool, options: &ReadOptions, most_files: usize) -> bool {
    let mut listings = Listings::new(options, most_files);
    let files = listings.files_in(folder).unwrap_or_default();
    let stands_alone =
        |kind: FileKind| is_timed(kind) || kind.is_of_compiler() || (has_graph && kind == FileKind::Deps);
    !files.is_empty() && !files.iter().any(|file| stands_alone(file.kind))
}

pub(crate) fn find(inputs: &Inputs, options: &ReadOptions, most_files: usize) -> Result<Found, OpenError> {
    let paths = &inputs.paths;
    let mut finder = Finder {
        listings: Listings::new(options, most_files),
        named: Vec::new(),
        of_compilers: Vec::new(),
        found: Found::default(),
    };
    for path in paths.iter().filter(|path| !path.is_dir()) {
        let file = Source::new(path, options).and_then(|source| match recognise(&source) {
            Recognition::Known(kind) => Ok(File { source, kind, is_named: true }),
            Recognition::Broken(_, error) | Recognition::Foreign(error) => Err(error),
        });
        match file {
            Ok(file) => finder.named.push(file),
            Err(error) if inputs.is_lenient => finder.listings.errors.push(error),
            Err(error) => return Err(error.into()),
        }
    }
    for file in finder.named.clone() {
        finder.add_named(file)?;
    }
    for root in paths.iter().filter(|path| path.is_dir()) {
        let folders = finder.listings.walk(root)?;
        let before = finder.found.captures.len() + finder.of_compilers.len();
        folders.iter().try_for_each(|folder| finder.add_folder(folder, root))?;
        finder.add_dumps_beside(root)?;
        if finder.found.captures.len() + finder.of_compilers.len() == before && finder.listings.errors.is_empty() {
            if !inputs.is_lenient {
                return Err(OpenError::NothingFound(root.clone()));
            }
            finder.listings.errors.push(Error::new(root, "it holds no swimlane records, task graph, trace or dump"));
        }
    }
    finder.add_rest_of_builds()?;
    for (timed, folder) in &inputs.attached {
        let files = finder.listings.files_in(folder)?.into_iter().map(|file| File { is_named: true, ..file });
        if let Some(capture) =
            finder.found.captures.iter_mut().find(|it| it.timed.as_ref().is_some_and(|it| it.source.path() == timed))
        {
            let files: Vec<File> = files.collect();
            capture.companions.retain(|old| !old.is_named || files.iter().all(|new| new.kind != old.kind));
            capture.companions.extend(files);
        }
    }
    let Finder { mut listings, mut found, of_compilers, .. } = finder;
    found.builds = builds::group(of_compilers, options, &mut listings.stamps);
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
    of_compilers: Vec<File>,
    found: Found,
}

impl Finder {
    fn add_named(&mut self, file: File) -> Result<(), OpenError> {
        let folder = folder_of(file.source.path()).to_owned();
        if is_timed(file.kind) {
            return self.add_capture(Some(file), &folder, &folder);
        }
        if file.kind.is_of_compiler() {
            let build = builds::path_of_build(&file);
            self.of_compilers.push(file);
            return if build.is_dir() { self.add_dumps_under(&build) } else { Ok(()) };
        }
        // Beside a named timed file, it only completes that one. Alone, it stands for its folder.
        if !self.named.iter().any(|other| is_timed(other.kind) && !other.kind.stands_alone()) {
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
        self.add_dumps(&files);
        let has_records = self.listings.has_records_below(folder);
        let has_own_records = files.iter().any(|file| file.kind == FileKind::SwimlaneRecords);
        let is_cpm = |file: &File| file.name().starts_with("CPM_");
        let derived = || files.iter().filter(|file| file.kind == FileKind::DerivedTrace);
        let best_derived = derived().find(|file| !is_cpm(file)).or(derived().next()).map(File::name);
        let mut has_run = has_records;
        for file in files.iter().filter(|file| is_timed(file.kind)) {
            let is_spare = file.kind == FileKind::DerivedTrace
                && (has_own_records
                    || (has_records && file.name().starts_with("l3_"))
                    || (is_cpm(file) && Some(file.name()) != best_derived));
            if is_spare || file.is_copy_among(&files) {
                self.found.passed_over.push(file.clone());
            } else {
                has_run |= !file.kind.stands_alone();
                self.add_capture(Some(file.clone()), folder, root)?;
                if let Some(capture) = self.found.captures.last_mut().filter(|_| file.kind == FileKind::SwimlaneRecords)
                {
                    capture.fallback = derived().find(|it| Some(it.name()) == best_derived).cloned();
                }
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
        if timed.as_ref().is_none_or(|file| !file.kind.stands_alone()) {
            // A named companion goes with its own folder, or with the named records if none are named there.
            let has_named_run =
                |folder: &Path| self.named.iter().any(|it| is_timed(it.kind) && folder_of(it.source.path()) == folder);
            let goes_here = |file: &&File| {
                let own = folder_of(file.source.path());
                own == folder || (timed.as_ref().is_some_and(|it| it.is_named) && !has_named_run(own))
            };
            companions.extend(self.named.iter().filter(goes_here).cloned());
            companions.extend(self.listings.files_in(folder)?);
            for levels in 1..=place.levels_to_build() {
                let above = self.listings.files_in(&above(folder, levels))?;
                let is_own = |file: &File| file.kind == FileKind::HostLog || levels <= place.levels_to_dispatch();
                companions.extend(above.into_iter().filter(is_own));
            }
            let mut seen = BTreeSet::new();
            let all = companions.clone();
            companions.retain(|file| {
                !is_timed(file.kind)
                    && !file.kind.is_of_compiler()
                    && (file.is_named || !file.is_copy_among(&all))
                    && seen.insert(file.source.path().canonicalize().ok())
            });
        }
        self.found.captures.push(Capture { name: String::new(), place, timed, fallback: None, companions });
        Ok(())
    }
}
