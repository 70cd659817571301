//! The source line of an overflow. PyPTO stops before it writes any position, so the dump names no file. But the
//! checker finds the same overflow in the kernel's file, if that lies in the build's folder.

use std::path::{Path, PathBuf};

use tilescope_analysis::passes::Kernel;
use tilescope_model::{Code, Finding, Location, Status};
use tilescope_semantics::Supplied;
use tilescope_semantics::source::{self, DryRun, SourceFile};

use super::{is_newer_than_build, read_source};
use crate::{BuildEntry, OpenOptions};

const MAX_FILES: usize = 16;

fn python_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        // A link may lead out of the folder.
        if entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().extension() == Some("py".as_ref()) {
            files.push(entry.path());
        }
    }
    files.sort();
    files.truncate(MAX_FILES);
    files
}

/// `None` unless the folder's files have just one overflow in an entry of the kernel's name.
pub fn overflow_in_source(entry: &BuildEntry, kernel: Kernel, options: &OpenOptions) -> Option<Location> {
    if kernel.status != Status::Failed || kernel.snapshots().next().is_none() {
        return None;
    }
    let reading_options = source::Options {
        importer: &|_, _| None,
        constants: &[],
        supplied: &Supplied::default(),
        platform: kernel.assumed_platform(),
        entry: Some(&kernel.name),
        dry_run: DryRun::No,
    };
    let mut overflows = Vec::new();
    for path in python_files(entry.files.folder.as_ref()?) {
        let Ok((file, text)) = read_source(options, &path) else { continue };
        if !is_newer_than_build(&file, entry) {
            let reading = source::read(SourceFile { path: path.display().to_string(), text }, &reading_options);
            overflows.extend(reading.findings().into_iter().filter(|finding| finding.code == Code::MemoryOverflow));
        }
    }
    match &overflows[..] {
        [only] => only.location.clone(),
        _ => None,
    }
}

/// With several overflows in the dump, nothing says which is the one in the source.
pub(crate) fn placed_in_source(
    mut findings: Vec<Finding>,
    entry: &BuildEntry,
    kernel: Kernel,
    options: &OpenOptions,
) -> Vec<Finding> {
    let mut overflows = findings.iter_mut().filter(|finding| finding.code == Code::MemoryOverflow);
    if let (Some(only), None) = (overflows.next(), overflows.next())
        && let Some(location) = overflow_in_source(entry, kernel, options)
    {
        only.location = Some(location);
    }
    findings
}
