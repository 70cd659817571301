//! The folder that `compile` and `run` write: a build, the timeline of its latest run, and arrays.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tilescope_compiler::File;
use tilescope_formats::arrays::{npy_type, write_npy};
use tilescope_ir::data::Dense;
use tilescope_model::{Code, Finding};

use super::SourceQuery;
use super::process::Recording;
use tilescope_output::{OutputFolder, WriteError, has_record, private};

/// The names of the folder's records. A new build replaces the first two as a whole. Arrays are never deleted.
const BUILD: &str = "build";
const TIMELINE: &str = "timeline";
const ARRAYS: &str = "arrays";

/// A folder with any of these holds a build.
const BUILD_PARTS: [&str; 7] =
    ["passes_dump", "kernels", "orchestration", "runtime", "report", "debug", "compiled_meta.json"];
const HARNESS: &str = include_str!("run_build.py");

pub(super) struct BuildFolder(OutputFolder);

impl BuildFolder {
    pub fn new(out: &Path, kernel: &Path, query: &SourceQuery) -> BuildFolder {
        let arrays = query.inputs.array_files();
        BuildFolder(OutputFolder::new(out, arrays.iter().map(PathBuf::as_path).chain([kernel])))
    }

    pub fn path(&self) -> &Path {
        self.0.root()
    }

    /// Refuses a folder whose build cannot be replaced.
    pub fn start_build(&self) -> Result<()> {
        // Mixed with another compiler's snapshots and code, ours would be read as one build.
        let mut parts = BUILD_PARTS.iter().map(|part| self.path().join(part));
        if let Some(part) = parts.find(|part| holds_anything(part))
            && !has_record(self.path(), BUILD)
        {
            bail!(
                "{} is not from `tilescope compile`, or is from a version that did not record its files, and so is \
                 not replaced; move it away, or choose another --out",
                part.display()
            );
        }
        self.0.replace_all(BUILD);
        self.0.replace_all(TIMELINE);
        Ok(self.0.check()?)
    }

    pub fn add_build(&self, files: &[File]) -> Result<(), WriteError> {
        for file in files {
            self.0.write_text(BUILD, &file.path, &file.text)?;
        }
        self.0.write_text(BUILD, "debug/run.py", HARNESS)?;
        Ok(())
    }

    pub fn add_timeline(&self, recording: &Recording) -> Result<(), WriteError> {
        self.0.replace_all(TIMELINE);
        for file in &recording.files {
            self.0.write_text(TIMELINE, &file.path, &file.text)?;
        }
        for dump in &recording.dumps {
            self.0.write_text(TIMELINE, &format!("{}/args_dump.json", dump.folder), &dump.manifest())?;
            self.0.write(TIMELINE, &format!("{}/args.bin", dump.folder), |writer| {
                let mut bytes = std::fs::File::open(&recording.dumped_bytes)?;
                for part in &dump.parts {
                    bytes.seek(SeekFrom::Start(part.start))?;
                    io::copy(&mut (&mut bytes).take(part.end - part.start), writer)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// `prefix` is empty, or a folder with its `/`. Returns the file's path.
    pub fn add_array(&self, prefix: &str, name: &str, values: &Dense) -> Result<String, WriteError> {
        let path = format!("{prefix}{name}.npy");
        let data_type = npy_type(values.data_type);
        let bytes = values.elements.encode(data_type);
        self.0.write(ARRAYS, &path, |writer| write_npy(writer, data_type, &values.shape, &bytes))?;
        Ok(self.path().join(path).display().to_string())
    }

    pub fn commit(&self) -> Result<(), WriteError> {
        self.0.commit()
    }
}

/// A kill may leave empty folders.
fn holds_anything(part: &Path) -> bool {
    walkdir::WalkDir::new(part).into_iter().flatten().any(|entry| !entry.file_type().is_dir())
}

/// For the Python API, which compiles once and runs many times. A call's results do not depend on this.
pub(super) fn replace_timeline(build: &Path, recording: &Recording) -> Option<Finding> {
    let folder = BuildFolder(OutputFolder::new(build, []));
    let error = folder.add_timeline(recording).and_then(|()| folder.commit()).err()?;
    let reason = error.to_string();
    // The rest of the message advises a flag, which a caller in Python does not have.
    let reason = reason.split("; ").next().unwrap_or_default();
    let finding = Finding::new(Code::TimelineNotSaved, format!("The timeline of this call was not saved: {reason}."));
    Some(finding.remedy("Move that file away, or choose another `save_kernels_dir`."))
}

/// Makes a new folder, where PyPTO would.
pub(super) fn create_default(program: &str) -> Result<PathBuf, WriteError> {
    let configured = std::env::var_os("PYPTO_PROG_BUILD_DIR").filter(|value| !value.is_empty());
    let parent = PathBuf::from(configured.unwrap_or("build_output".into()));
    std::fs::create_dir_all(&parent).map_err(WriteError::at(&parent))?;
    // Under `capture --host`, the build is a part of the capture.
    let is_captured = std::env::var_os("TILESCOPE_CAPTURE").is_some();
    let name = format!("{program}_{}", jiff::Zoned::now().strftime("%Y%m%d_%H%M%S"));
    let mut folder = parent.join(&name);
    for count in 2.. {
        // Making the folder is what keeps two compiles apart.
        match if is_captured { private::create_folder(&folder) } else { std::fs::create_dir(&folder) } {
            Ok(()) => break,
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                folder = parent.join(format!("{name}_{count}"));
            }
            Err(error) => return Err(WriteError::Io(folder, error.kind())),
        }
    }
    Ok(folder)
}
