//! From the paths that a user gave to the files of runs and builds. Each producer says which of its files belong
//! together; this crate lists folders, and names what was found.

mod builds;
mod listing;
mod run_names;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tilescope_formats::READABLE;

use tilescope_formats::producer::{BuildFiles, File, Folders, Role, RunFiles, Search};
use tilescope_formats::producers::PRODUCERS;
use tilescope_formats::{Error, ReadOptions, Recognition, Source, recognise};

use listing::Listings;
pub use listing::{FileStamp, FolderStamp, is_hidden, stamps_of, too_many_files, walk_error, walk_visible};

/// What is open.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub paths: Vec<PathBuf>,
    /// Those of the paths that hold copies of files which were opened from the window.
    pub added: Vec<PathBuf>,
    /// A timed file, and a folder of companions for it that came later.
    pub attached: Vec<(PathBuf, PathBuf)>,
    /// Whether a path with nothing readable is only reported. One that was open may have been deleted since.
    pub is_lenient: bool,
}

impl Inputs {
    pub fn new(paths: &[PathBuf]) -> Inputs {
        Inputs { paths: paths.to_vec(), ..Inputs::default() }
    }
}

#[derive(Debug)]
pub enum FindError {
    Unreadable(Error),
    /// The folder holds no producer's files.
    NothingFound(PathBuf),
}

impl From<Error> for FindError {
    fn from(error: Error) -> FindError {
        FindError::Unreadable(error)
    }
}

pub struct Found {
    pub runs: Vec<RunFiles>,
    pub builds: Vec<BuildFiles>,
    passed_over: Vec<File>,
    pub errors: Vec<Error>,
    pub folders: Vec<FolderStamp>,
}

impl Found {
    /// Those of the runs and those that were passed over: each once, in order of path.
    pub fn files(&self) -> Vec<&File> {
        let in_runs = self.runs.iter().flat_map(|run| run.timed.iter().chain(&run.companions));
        let mut files: Vec<&File> = in_runs.chain(&self.passed_over).collect();
        files.sort_by_key(|file| file.path());
        files.dedup_by_key(|file| file.path());
        files
    }

    /// Those files, and the builds'.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let of_builds = self.builds.iter().flat_map(|build| build.stages.iter().chain(&build.companions));
        self.files().into_iter().map(|file| &file.source).chain(of_builds)
    }
}

/// Whether a folder's files only complete a run. A task graph does so only for a run that has none.
pub fn holds_only_companions(folder: &Path, has_graph: bool, options: &ReadOptions, max_files: usize) -> bool {
    let files = Listings::new(options, max_files).files_in(folder).unwrap_or_default();
    let completes = |file: &File| {
        matches!(file.kind.role, Role::Companion | Role::Untimed(_)) || (file.kind.is_task_graph() && !has_graph)
    };
    !files.is_empty() && files.iter().all(completes)
}

/// `max_files` bounds the files and folders under one path.
pub fn find(inputs: &Inputs, options: &ReadOptions, max_files: usize) -> Result<Found, FindError> {
    let mut listings = Listings::new(options, max_files);
    let mut named = Vec::new();
    for path in inputs.paths.iter().filter(|path| !path.is_dir()) {
        match named_file(path, options) {
            Ok(file) => named.push(file),
            Err(error) if inputs.is_lenient => listings.errors.push(error),
            Err(error) => return Err(error.into()),
        }
    }

    let mut search = Search {
        folders: &mut listings,
        options,
        named,
        runs: Vec::new(),
        build_files: Vec::new(),
        passed_over: Vec::new(),
    };
    let empty_roots = add_paths(inputs, &mut search)?;
    for (timed, folder) in &inputs.attached {
        attach(timed, folder, &mut search)?;
    }
    let builds = builds::group(&mut search)?;

    let Search { mut runs, passed_over, .. } = search;
    let mut seen = BTreeSet::new();
    runs.retain(|run| seen.insert(run.main_file().and_then(|file| file.path().canonicalize().ok())));
    run_names::name_runs(&mut runs);

    let mut errors = listings.errors;
    errors.extend(empty_roots.iter().map(|root| Error::new(root, format!("nothing in it is {READABLE}"))));
    Ok(Found { runs, builds, passed_over, errors, folders: listings.stamps })
}

fn named_file(path: &Path, options: &ReadOptions) -> Result<File, Error> {
    let source = Source::new(path, options)?;
    match recognise(&source) {
        Recognition::Known(kind) => Ok(File { source, kind, is_named: true }),
        Recognition::Broken(_, error) | Recognition::Foreign(error) => Err(error),
    }
}

/// Returns the folders that hold nothing, if the search is lenient.
fn add_paths<'a>(inputs: &'a Inputs, search: &mut Search) -> Result<Vec<&'a PathBuf>, FindError> {
    for file in search.named.clone() {
        for producer in PRODUCERS.iter().filter(|producer| producer.kinds().contains(&file.kind)) {
            producer.add_named(file.clone(), search)?;
        }
    }

    let mut empty_roots = Vec::new();
    for root in inputs.paths.iter().filter(|path| path.is_dir()) {
        let count_before = search.runs.len() + search.build_files.len();
        add_tree(root, search)?;
        for folder in PRODUCERS.iter().flat_map(|producer| producer.stands_for(root)) {
            add_tree(&folder, search)?;
        }
        if search.runs.len() + search.build_files.len() == count_before && !search.folders.has_errors() {
            if !inputs.is_lenient {
                return Err(FindError::NothingFound(root.clone()));
            }
            empty_roots.push(root);
        }
    }

    for producer in PRODUCERS {
        for folder in producer.related_folders(search) {
            add_tree(&folder, search)?;
        }
    }
    Ok(empty_roots)
}

fn add_tree(root: &Path, search: &mut Search) -> Result<(), Error> {
    for folder in search.folders.walk(root)? {
        let files = search.folders.files_in(&folder)?;
        for producer in PRODUCERS {
            let own = files.iter().filter(|file| producer.kinds().contains(&file.kind)).cloned().collect();
            producer.add_folder(own, &folder, root, search)?;
        }
    }
    Ok(())
}

/// The folder's files count as named, and replace those of their kinds that were named before.
fn attach(timed: &Path, folder: &Path, search: &mut Search) -> Result<(), Error> {
    let files = search.folders.files_in(folder)?;
    let is_meant = |run: &&mut RunFiles| run.timed.as_ref().is_some_and(|file| file.path() == timed);
    if let Some(run) = search.runs.iter_mut().find(is_meant) {
        run.companions.retain(|old| !old.is_named || files.iter().all(|new| new.kind != old.kind));
        run.companions.extend(files.into_iter().map(|file| File { is_named: true, ..file }));
    }
    Ok(())
}
