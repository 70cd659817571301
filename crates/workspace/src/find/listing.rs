//! Lists folders and recognises their files, each folder once.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use tilescope_formats::{Error, FileKind, ReadOptions, Recognition, Source, builds, recognise};
use walkdir::WalkDir;

use crate::OpenError;

/// Folders of tools and packages, which hold no runs but can hold millions of files.
const SKIPPED_FOLDERS: [&str; 3] = ["node_modules", "__pycache__", "site-packages"];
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

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub source: Source,
    pub kind: FileKind,
    /// Whether the user gave this very path.
    pub is_named: bool,
}

impl File {
    pub fn name(&self) -> String {
        self.source.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether it is a compressed copy of one of these.
    pub fn is_copy_among(&self, files: &[File]) -> bool {
        let path = self.source.path();
        let is_compressed = path.extension().is_some_and(|extension| extension == "gz" || extension == "zst");
        is_compressed && files.iter().any(|other| other.source.path() == path.with_extension(""))
    }
}

/// Tells when a file has come into a folder or left it.
#[derive(Clone, Debug)]
pub(crate) struct FolderStamp(PathBuf, Option<SystemTime>);

impl FolderStamp {
    pub(super) fn of(folder: &Path) -> FolderStamp {
        FolderStamp(folder.to_owned(), folder.metadata().and_then(|metadata| metadata.modified()).ok())
    }

    pub fn has_changed(&self) -> bool {
        FolderStamp::of(&self.0).1 != self.1
    }
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The folder `levels` up, spelt as the user spelt the rest.
pub(super) fn above(folder: &Path, levels: usize) -> PathBuf {
    let up = |folder: PathBuf, _| {
        if folder.file_name().is_some() { folder_of(&folder).to_owned() } else { folder.join("..") }
    };
    (0..levels).fold(folder.to_owned(), up)
}

/// Passes over hidden folders, but for the one in which TileLang keeps its traces.
pub(crate) fn walk_visible(
    root: &Path,
    follows_links: bool,
) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> + use<> {
    WalkDir::new(root).follow_links(follows_links).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name == ".run_records" || !(name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name))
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
pub(crate) fn walk_error(error: &walkdir::Error, root: &Path) -> Option<Error> {
    Some(unreachable(error.path().unwrap_or(root), error.io_error()?))
}

pub(super) struct Listings {
    options: ReadOptions,
    most_files: usize,
    by_folder: BTreeMap<PathBuf, Vec<File>>,
    /// Folders whose records are there but cannot be read.
    broken_records: Vec<PathBuf>,
    /// By folder, the files that cannot be opened and whose names do not say what they are. They count as errors only
    /// under a folder that the user gave, and not beside a file that the user named.
    unopened: BTreeMap<PathBuf, Vec<Error>>,
    pub errors: Vec<Error>,
    pub stamps: Vec<FolderStamp>,
}

impl Listings {
    pub fn new(options: &ReadOptions, most_files: usize) -> Listings {
        let (by_folder, broken_records, unopened, errors, stamps) = Default::default();
        Listings { options: options.clone(), most_files, by_folder, broken_records, unopened, errors, stamps }
    }

    /// Lists `root` and every folder below it, and returns those that hold something of ours.
    pub fn walk(&mut self, root: &Path) -> Result<Vec<PathBuf>, OpenError> {
        let mut folders = Vec::new();
        for (count, entry) in walk_visible(root, true).enumerate() {
            if count > self.most_files {
                return Err(OpenError::TooManyFiles { folder: root.to_owned(), limit: self.most_files });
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

    pub fn files_in(&mut self, folder: &Path) -> Result<Vec<File>, OpenError> {
        if !self.by_folder.contains_key(folder) {
            let files = self.list(folder)?;
            self.by_folder.insert(folder.to_owned(), files);
        }
        Ok(self.by_folder[folder].clone())
    }

    /// Among the folders listed so far.
    pub fn has_records_below(&self, folder: &Path) -> bool {
        let below = self.by_folder.range(folder.to_owned()..).take_while(|(other, _)| other.starts_with(folder));
        below.flat_map(|(_, files)| files).any(|file| file.kind == FileKind::SwimlaneRecords)
            || self.broken_records.iter().any(|other| other == folder)
    }

    fn list(&mut self, folder: &Path) -> Result<Vec<File>, OpenError> {
        self.stamps.push(FolderStamp::of(folder));
        let entries = match folder.read_dir() {
            Ok(entries) => entries.filter_map(|entry| Some(entry.ok()?.path())),
            Err(error) => {
                self.errors.push(unreachable(folder, &error));
                return Ok(Vec::new());
            }
        };
        let mut paths: Vec<PathBuf> = entries.filter(|path| is_worth_opening(path)).take(self.most_files + 1).collect();
        if paths.len() > self.most_files {
            return Err(OpenError::TooManyFiles { folder: folder.to_owned(), limit: self.most_files });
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
                Err(Some(error)) if builds::is_numbered(&error.file) => {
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
                    self.broken_records.extend((kind == FileKind::SwimlaneRecords).then(|| folder.to_owned()));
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
    // Compilers number their dumps.
    !is_hidden && (!has_ending(&SKIPPED_EXTENSIONS) || (has_ending(&["py", "cpp"]) && builds::is_numbered(path)))
}
