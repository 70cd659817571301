//! Lists folders and recognises their files, each folder once.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use tilescope_formats::producer::{File, FileKind, Folders};
use tilescope_formats::{Error, ReadOptions, Recognition, Source, is_numbered, recognise};
use walkdir::WalkDir;

/// Not worth opening to see what they are. A file that the user names is opened whatever it is called.
const SKIPPED_EXTENSIONS: [&str; 26] = [
    "a",
    "bin",
    "c",
    "cc",
    "cpp",
    "cubin",
    "d",
    "h",
    "hpp",
    "hsaco",
    "html",
    "jpg",
    "js",
    "md",
    "npy",
    "o",
    "png",
    "pt",
    "py",
    "pyc",
    "rlib",
    "rmeta",
    "rs",
    "safetensors",
    "so",
    "ts",
];

/// Tells when a file has come into a folder or left it.
#[derive(Clone, Debug)]
pub struct FolderStamp(PathBuf, Option<SystemTime>);

impl FolderStamp {
    fn of(folder: &Path) -> FolderStamp {
        FolderStamp(folder.to_owned(), folder.metadata().and_then(|metadata| metadata.modified()).ok())
    }

    pub fn has_changed(&self) -> bool {
        FolderStamp::of(&self.0).1 != self.1
    }
}

/// Whether a search passes over it: it is hidden, or holds installed packages.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "node_modules" | "__pycache__" | "site-packages")
}

/// Passes over hidden folders, but for the one in which TileLang keeps its traces.
pub fn walk_visible(
    root: &Path,
    follows_links: bool,
) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> + use<> {
    WalkDir::new(root).follow_links(follows_links).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name == ".run_records" || !is_hidden(&name)
    })
}

fn unreachable(path: &Path, error: &io::Error) -> Error {
    if path.is_dir() {
        Error::new(path, format!("the folder cannot be listed ({})", error.kind()))
    } else if path.is_symlink() && !path.exists() {
        Error::new(path, format!("the link cannot be followed ({})", error.kind()))
    } else {
        Error::new(path, error.kind())
    }
}

/// `None` for a loop of links, which hides nothing.
pub fn walk_error(error: &walkdir::Error, root: &Path) -> Option<Error> {
    Some(unreachable(error.path().unwrap_or(root), error.io_error()?))
}

pub(super) struct Listings {
    options: ReadOptions,
    max_files: usize,
    by_folder: BTreeMap<PathBuf, Vec<File>>,
    /// The files that cannot be read, by their folders and kinds.
    broken: Vec<(PathBuf, &'static FileKind)>,
    /// By folder, the files that cannot be opened and whose names do not say what they are. They count as errors only
    /// under a folder that the user gave, and not beside a file that the user named.
    unopened: BTreeMap<PathBuf, Vec<Error>>,
    pub errors: Vec<Error>,
    pub stamps: Vec<FolderStamp>,
}

pub fn too_many_files(folder: &Path, limit: usize) -> Error {
    Error::new(folder, format!("it holds more than {limit} files (--max-files); name a folder further down"))
}

impl Folders for Listings {
    fn walk(&mut self, root: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut folders = Vec::new();
        for (count, entry) in walk_visible(root, true).enumerate() {
            if count > self.max_files {
                return Err(too_many_files(root, self.max_files));
            }
            // What cannot be reached is reported when the folder that holds it is listed.
            folders.extend(entry.ok().filter(|entry| entry.file_type().is_dir()).map(walkdir::DirEntry::into_path));
        }
        let mut with_files = Vec::new();
        for folder in folders {
            let is_empty = self.files_in(&folder)?.is_empty();
            self.errors.extend(self.unopened.remove(&folder).unwrap_or_default());
            if !is_empty {
                with_files.push(folder);
            }
        }
        Ok(with_files)
    }

    fn files_in(&mut self, folder: &Path) -> Result<Vec<File>, Error> {
        if !self.by_folder.contains_key(folder) {
            let files = self.list(folder)?;
            self.by_folder.insert(folder.to_owned(), files);
        }
        Ok(self.by_folder[folder].clone())
    }

    fn has_below(&self, folder: &Path, kind: &'static FileKind) -> bool {
        let below = self.by_folder.range(folder.to_owned()..).take_while(|(other, _)| other.starts_with(folder));
        below.flat_map(|(_, files)| files).any(|file| file.kind == kind) || self.broken.contains(&(folder.into(), kind))
    }

    fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    fn watch(&mut self, folder: &Path) {
        self.stamps.push(FolderStamp::of(folder));
    }
}

impl Listings {
    pub fn new(options: &ReadOptions, max_files: usize) -> Listings {
        Listings {
            options: options.clone(),
            max_files,
            by_folder: BTreeMap::new(),
            broken: Vec::new(),
            unopened: BTreeMap::new(),
            errors: Vec::new(),
            stamps: Vec::new(),
        }
    }

    fn list(&mut self, folder: &Path) -> Result<Vec<File>, Error> {
        self.watch(folder);
        let entries = match folder.read_dir() {
            Ok(entries) => entries.filter_map(|entry| Some(entry.ok()?.path())),
            Err(error) => {
                self.errors.push(unreachable(folder, &error));
                return Ok(Vec::new());
            }
        };
        let mut paths: Vec<PathBuf> = entries.filter(|path| is_worth_opening(path)).take(self.max_files + 1).collect();
        if paths.len() > self.max_files {
            return Err(too_many_files(folder, self.max_files));
        }
        paths.sort();
        let inspect = |path: &PathBuf| {
            let path = path.strip_prefix(".").unwrap_or(path);
            match Source::new(path, &self.options) {
                Ok(source) => Ok((recognise(&source), source)),
                Err(_) => Err(why_unreachable(path)),
            }
        };
        let mut files = Vec::new();
        let mut unopened = Vec::new();
        for inspected in paths.par_iter().map(inspect).collect::<Vec<_>>() {
            let (recognition, source) = match inspected {
                Ok(inspected) => inspected,
                Err(Some(error)) if is_numbered(&error.file) => {
                    self.errors.push(error);
                    continue;
                }
                Err(error) => {
                    unopened.extend(error);
                    continue;
                }
            };
            match recognition {
                Recognition::Known(kind) => files.push(File { source, kind, is_named: false }),
                Recognition::Broken(kind, error) => {
                    self.broken.push((folder.to_owned(), kind));
                    self.errors.push(error);
                }
                Recognition::Foreign(error) if std::fs::File::open(source.path()).is_err() => unopened.push(error),
                Recognition::Foreign(_) => {}
            }
        }
        self.unopened.insert(folder.to_owned(), unopened);
        Ok(files)
    }
}

/// For a path that is no regular file. A pipe or a device hides nothing, and a real folder is listed in its own turn.
fn why_unreachable(path: &Path) -> Option<Error> {
    let error = match path.metadata() {
        Ok(metadata) if metadata.is_dir() && path.is_symlink() => path.read_dir().err()?,
        outcome => outcome.err()?,
    };
    Some(unreachable(path, &error))
}

fn is_worth_opening(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let has_ending = |endings: &[&str]| path.extension().is_some_and(|own| endings.iter().any(|it| own == *it));
    !is_hidden && (!has_ending(&SKIPPED_EXTENSIONS) || (has_ending(&["py", "cpp"]) && is_numbered(path)))
}

/// A file's path, size and time. While they stay the same, so does what is read from it.
pub type FileStamp = (PathBuf, u64, Option<SystemTime>);

/// Of a file, and of the bytes beside an argument dump, which a search passes over.
pub fn stamps_of(source: &Source) -> Vec<FileStamp> {
    let mut stamps = vec![(source.path().to_owned(), source.size(), source.modified())];
    if let Some(path) = tilescope_formats::arrays::dumped_bytes_beside(source.path())
        && let Ok(metadata) = path.metadata()
    {
        stamps.push((path, metadata.len(), metadata.modified().ok()));
    }
    stamps
}
