//! The cache of compiled objects and programs.
//!
//! An entry is a file followed by a checksum. Entries are verified and copied out before they are used, so a damaged
//! one is simply built again, and any process may evict any entry at any time.

use std::env;
use std::fs::{self, File, FileTimes};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use tilescope_output::{TemporaryFolder, private};

const SIZE_VARIABLE: &str = "TILESCOPE_CACHE_MIB";
const DEFAULT_MAX_MIB: u64 = 512;
const KEY_DIGITS: usize = 32;
const CHECKSUM_BYTES: usize = 32;

/// An entry's name, from all that went into it. An object's name also ends in `.o`.
pub(super) fn key_of<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    format!("{:x}", hasher.finalize())[..KEY_DIGITS].into()
}

fn is_entry_name(name: &str) -> bool {
    let key = name.strip_suffix(".o").unwrap_or(name);
    key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// It covers the name too, so that one entry cannot pass for another.
fn checksum(name: &str, content: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Sha256::new().chain_update(name).chain_update(content).finalize().into()
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn configured_folder() -> Option<PathBuf> {
    if let Some(root) = path_in("TILESCOPE_CACHE") {
        return Some(root.join("compiled"));
    }
    let caches = path_in("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))?;
    Some(caches.join("tilescope").join("compiled"))
}

fn configured_max_bytes() -> Result<u64, String> {
    let text = env::var(SIZE_VARIABLE).unwrap_or_default();
    if text.is_empty() {
        return Ok(DEFAULT_MAX_MIB << 20);
    }
    let mebibytes: u64 = text.parse().map_err(|_| format!("{SIZE_VARIABLE} is `{text}`, and not a whole number"))?;
    Ok(mebibytes.saturating_mul(1 << 20))
}

/// Its programs are run, so the folder must be one that nobody else can write to.
fn make_private(folder: &Path) -> io::Result<()> {
    private::create_folders(folder)?;
    private::restrict_folder(folder)
}

pub(super) struct Cache {
    /// `None` where no private cache can be made. Everything is then built afresh.
    folder: Option<PathBuf>,
    max_bytes: u64,
    /// It lies within the cache if it can, since the system's temporary folder may not allow programs to run.
    work: TemporaryFolder,
}

impl Cache {
    pub fn open() -> Result<Cache, String> {
        let max_bytes = configured_max_bytes()?;
        if let Some(folder) = configured_folder()
            && make_private(&folder).is_ok()
            && let Ok(work) = TemporaryFolder::near(&folder)
        {
            return Ok(Cache { folder: Some(folder), max_bytes, work });
        }
        let work = TemporaryFolder::new()
            .map_err(|error| format!("cannot write {}: {}", env::temp_dir().display(), error.kind()))?;
        Ok(Cache { folder: None, max_bytes, work })
    }

    /// Where entries are built and used, each under its own name.
    pub fn work_folder(&self) -> &TemporaryFolder {
        &self.work
    }

    /// Copies an entry into the work folder. Returns false if it is missing or damaged.
    pub fn fetch(&self, name: &str) -> bool {
        self.folder.as_ref().is_some_and(|folder| self.copy_out(&folder.join(name), name).is_ok())
    }

    fn copy_out(&self, entry: &Path, name: &str) -> io::Result<()> {
        let metadata = entry.symlink_metadata()?;
        if !metadata.is_file() || !private::is_own(&metadata) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut file = File::open(entry)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let (content, stored) = bytes.split_last_chunk().ok_or(io::ErrorKind::InvalidData)?;
        if *stored != checksum(name, content) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // Eviction goes by this time, which many file systems do not keep by themselves.
        let _ = file.set_times(FileTimes::new().set_accessed(SystemTime::now()));
        create_entry_file(&self.work.path().join(name), name)?.write_all(content)
    }

    /// Keeps a file of the work folder. If that fails, it is only built again next time.
    pub fn store(&self, name: &str) {
        if let Some(folder) = &self.folder {
            let _: io::Result<()> = self.copy_in(&folder.join(name), name);
        }
    }

    fn copy_in(&self, entry: &Path, name: &str) -> io::Result<()> {
        let content = fs::read(self.work.path().join(name))?;
        let partial = self.work.path().join(format!("{name}.partial"));
        let mut file = create_entry_file(&partial, name)?;
        file.write_all(&content)?;
        file.write_all(&checksum(name, &content))?;
        fs::rename(partial, entry)
    }

    /// Removes the entries that were used longest ago, until the rest fit the limit. Other files are left alone.
    pub fn evict(&self) {
        let Some(Ok(listing)) = self.folder.as_ref().map(fs::read_dir) else { return };
        let mut entries = Vec::new();
        for entry in listing.flatten() {
            if entry.file_name().to_str().is_some_and(is_entry_name)
                && let Ok(metadata) = entry.metadata()
            {
                entries.push((metadata.accessed().ok(), metadata.len(), entry.path()));
            }
        }
        entries.sort();
        let mut total_bytes: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, path) in entries {
            if total_bytes <= self.max_bytes {
                break;
            }
            // Another process may have evicted it already.
            let _ = fs::remove_file(path);
            total_bytes -= bytes;
        }
    }
}

fn create_entry_file(path: &Path, name: &str) -> io::Result<File> {
    private::create_file(path, if name.ends_with(".o") { private::Content::Data } else { private::Content::Program })
}
