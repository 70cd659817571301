//! Writes files into a folder that may also hold the user's.
//!
//! Files are first written aside, each under the name of a [`Record`], such as `build`. [`OutputFolder::commit`] then
//! decides for each path, and changes nothing if it refuses any:
//!
//! | At that path there is | Then |
//! | --- | --- |
//! | Nothing | The file is added |
//! | What the record says we wrote | It is replaced, or deleted if it belongs to a result that is replaced as a whole |
//! | Another file with the new content | It stays, and stays the user's |
//! | Anything else, or an input | The commit is refused |

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::file::{fill, follow_links, inherit_access};
use super::record::{self, Record, digest_of};
use super::{TemporaryFolder, WriteError, Writer, cleanup};
use tilescope_model::lock;
use tilescope_model::paths::folder_of;

const STAGED_FILES: &str = "files";
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct OutputFolder {
    root: PathBuf,
    /// Canonical paths.
    inputs: BTreeSet<PathBuf>,
    /// It is made when the first file comes.
    staging: Mutex<Option<TemporaryFolder>>,
    /// By the name of their record.
    batches: Mutex<BTreeMap<String, Batch>>,
}

#[derive(Default)]
struct Batch {
    /// Each staged file's digest, by its path.
    files: BTreeMap<String, String>,
    replaces_all: bool,
}

/// What a commit does for one record.
struct Plan {
    record_name: String,
    /// Each with the file that it replaces.
    moves: Vec<(String, Option<Metadata>)>,
    deletions: Vec<String>,
    /// It is true at any moment of the commit, as it has both the old files and the new.
    interim_record: Record,
    final_record: Record,
}

/// What lies at a path of the folder.
enum Found {
    Nothing,
    Replaceable(Metadata),
    Protected { digest: Option<String>, refusal: WriteError },
}

impl OutputFolder {
    /// Nothing is made before the commit, not even the folder.
    pub fn new<'a>(root: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> OutputFolder {
        OutputFolder {
            root: follow_links(root),
            inputs: inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect(),
            staging: Mutex::default(),
            batches: Mutex::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The commit will delete the files of this record that are not written again.
    pub fn replace_all(&self, record_name: &str) {
        lock(&self.batches).entry(record_name.into()).or_default().replaces_all = true;
    }

    /// Makes a folder within the staging folder.
    fn staging_folder(&self, below: &Path) -> io::Result<PathBuf> {
        let mut staging = lock(&self.staging);
        let staging = match &mut *staging {
            Some(staging) => staging,
            unmade => unmade.insert(TemporaryFolder::near(&self.root)?),
        };
        staging.fill(|path| fs::create_dir_all(path.join(below)))?;
        Ok(staging.path().join(below))
    }

    /// Where files wait for the commit. What is written there directly must be named to [`OutputFolder::add_staged`].
    pub fn staged_root(&self) -> Result<PathBuf, WriteError> {
        self.staging_folder(Path::new(STAGED_FILES)).map_err(WriteError::at(&self.root))
    }

    pub fn add_staged(&self, record_name: &str, path: &str) -> Result<(), WriteError> {
        let digest = digest_of(&self.staged_root()?.join(path)).map_err(WriteError::at(&self.root.join(path)))?;
        lock(&self.batches).entry(record_name.into()).or_default().files.insert(path.into(), digest);
        Ok(())
    }

    fn stage<T>(
        &self,
        record_name: &str,
        path: &str,
        create: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T, WriteError> {
        let target = self.root.join(path);
        if !record::stays_inside(path) {
            return Err(WriteError::Io(target, io::ErrorKind::InvalidFilename));
        }
        self.staging_folder(folder_of(&Path::new(STAGED_FILES).join(path))).map_err(WriteError::at(&target))?;
        let created = create(&self.staged_root()?.join(path)).map_err(WriteError::at(&target))?;
        self.add_staged(record_name, path)?;
        Ok(created)
    }

    /// `path` is within the folder, with `/`. Returns the number of bytes written.
    pub fn write(
        &self,
        record_name: &str,
        path: &str,
        write: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) -> Result<u64, WriteError> {
        self.stage(record_name, path, |staged| fill(File::create(staged)?, write))
    }

    pub fn write_text(&self, record_name: &str, path: &str, text: &str) -> Result<PathBuf, WriteError> {
        self.write(record_name, path, |writer| writer.write_all(text.as_bytes()))?;
        Ok(self.root.join(path))
    }

    /// The copy is as private as the original.
    pub fn copy(&self, record_name: &str, path: &str, original: &Path) -> Result<PathBuf, WriteError> {
        self.stage(record_name, path, |staged| fs::copy(original, staged))?;
        Ok(self.root.join(path))
    }

    fn inspect(&self, path: &str, record: &Record) -> Result<Found, WriteError> {
        let target = self.root.join(path);
        let metadata = match target.symlink_metadata() {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Found::Nothing),
            Err(error) => return Err(WriteError::Io(target, error.kind())),
        };
        let digest = if metadata.is_file() { digest_of(&target).ok() } else { None };
        let is_input = target.canonicalize().is_ok_and(|real| self.inputs.contains(&real));
        let refusal = match record.files.get(path) {
            _ if is_input => WriteError::Input(target),
            None => WriteError::Foreign(target),
            Some(ours) if !digest.as_ref().is_some_and(|digest| ours.contains(digest)) => WriteError::Changed(target),
            Some(_) if metadata.permissions().readonly() => WriteError::ReadOnly(target),
            Some(_) => return Ok(Found::Replaceable(metadata)),
        };
        Ok(Found::Protected { digest, refusal })
    }

    /// A link to a folder elsewhere does not make that folder ours.
    fn is_really_inside(&self, path: &str) -> bool {
        match (self.root.join(path).canonicalize(), self.root.canonicalize()) {
            (Ok(file), Ok(root)) => file.starts_with(root),
            _ => false,
        }
    }

    fn plan(&self, record_name: &str, batch: &Batch) -> Result<Plan, WriteError> {
        let record = Record::read(&self.root, record_name)?;
        let mut plan = Plan {
            record_name: record_name.into(),
            moves: Vec::new(),
            deletions: Vec::new(),
            interim_record: record.clone(),
            final_record: record.clone(),
        };
        for (path, new_digest) in &batch.files {
            let replaced = match self.inspect(path, &record)? {
                Found::Nothing => None,
                Found::Replaceable(metadata) => Some(metadata),
                Found::Protected { digest, .. } if digest.as_ref() == Some(new_digest) => continue,
                Found::Protected { refusal, .. } => return Err(refusal),
            };
            plan.moves.push((path.clone(), replaced));
            plan.interim_record.files.entry(path.clone()).or_default().insert(new_digest.clone());
            plan.final_record.files.insert(path.clone(), [new_digest.clone()].into());
        }
        if !batch.replaces_all {
            return Ok(plan);
        }
        for path in record.files.keys().filter(|path| !batch.files.contains_key(*path)) {
            match self.inspect(path, &record)? {
                Found::Replaceable(_) if self.is_really_inside(path) => plan.deletions.push(path.clone()),
                Found::Replaceable(_) | Found::Nothing => {}
                Found::Protected { refusal, .. } => return Err(refusal),
            }
            plan.final_record.files.remove(path);
        }
        Ok(plan)
    }

    fn plan_all(&self) -> Result<Vec<Plan>, WriteError> {
        lock(&self.batches).iter().map(|(record_name, batch)| self.plan(record_name, batch)).collect()
    }

    /// Runs `work` while no other process commits to this folder, and lets no signal cut it short.
    fn exclusively(&self, work: impl FnOnce() -> Result<(), WriteError>) -> Result<(), WriteError> {
        let records = self.root.join(record::FOLDER);
        loop {
            let hold = cleanup::hold();
            fs::create_dir_all(&records).map_err(WriteError::at(&self.root))?;
            // Where a folder cannot be locked, we go on without. Nodes that write different files need no lock.
            let folder_lock = File::open(&records);
            if !folder_lock.as_ref().is_ok_and(|folder| matches!(folder.try_lock(), Err(TryLockError::WouldBlock))) {
                let outcome = work();
                // This succeeds only if no record is there.
                let _ = fs::remove_dir(&records);
                return outcome;
            }
            drop(hold);
            std::thread::sleep(LOCK_POLL_INTERVAL);
        }
    }

    /// Refuses now what the commit is sure to refuse, before a long job starts.
    pub fn check(&self) -> Result<(), WriteError> {
        if !self.root.join(record::FOLDER).exists() {
            return Ok(());
        }
        self.exclusively(|| self.plan_all().map(drop))
    }

    pub fn commit(&self) -> Result<(), WriteError> {
        let staged_files = self.staged_root()?;
        let staged_records = self.staging_folder(Path::new("records")).map_err(WriteError::at(&self.root))?;
        self.exclusively(|| {
            let plans = self.plan_all()?;
            self.apply(&plans, &staged_files, &staged_records).map_err(WriteError::at(&self.root))
        })?;
        lock(&self.batches).clear();
        lock(&self.staging).take();
        Ok(())
    }

    fn apply(&self, plans: &[Plan], staged_files: &Path, staged_records: &Path) -> io::Result<()> {
        let staged_record = |plan: &Plan, stage: &str| staged_records.join(format!("{}.{stage}", plan.record_name));
        let plans = Vec::from_iter(plans.iter().filter(|plan| !plan.interim_record.files.is_empty()));
        // All that needs room on the disk comes first, so that a full disk leaves the old files as they were.
        for plan in &plans {
            plan.interim_record.write(&staged_record(plan, "interim"))?;
            plan.final_record.write(&staged_record(plan, "final"))?;
            for (path, replaced) in &plan.moves {
                fs::create_dir_all(folder_of(&self.root.join(path)))?;
                if let Some(replaced) = replaced {
                    inherit_access(&staged_files.join(path), replaced)?;
                }
            }
        }
        for plan in &plans {
            let record_path = record::path_of(&self.root, &plan.record_name);
            fs::create_dir_all(folder_of(&record_path))?;
            move_file(&staged_record(plan, "interim"), &record_path)?;
            for (path, replaced) in &plan.moves {
                let place = if replaced.is_some() { move_file } else { move_new_file };
                place(&staged_files.join(path), &self.root.join(path))?;
            }
            for path in &plan.deletions {
                self.delete(path)?;
            }
            if plan.final_record.files.is_empty() {
                fs::remove_file(&record_path)?;
            } else if plan.final_record != plan.interim_record {
                move_file(&staged_record(plan, "final"), &record_path)?;
            }
        }
        Ok(())
    }

    /// The folders that this leaves empty go too.
    fn delete(&self, path: &str) -> io::Result<()> {
        fs::remove_file(self.root.join(path))?;
        for folder in Path::new(path).ancestors().skip(1) {
            if folder.as_os_str().is_empty() || fs::remove_dir(self.root.join(folder)).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// A part of the folder may be a link to another file system.
fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            let copy = tempfile::NamedTempFile::new_in(folder_of(to))?;
            fs::copy(from, copy.path())?;
            copy.persist(to)?;
            Ok(())
        }
        outcome => outcome,
    }
}

/// Unlike a rename, a hard link fails if another machine has just taken the name. Not every file system has them.
fn move_new_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(from, to) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => move_file(from, to),
        outcome => outcome,
    }
}
