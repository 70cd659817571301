//! Finds and reads all that lies under some paths, and joins runs with each other and with their builds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use tilescope_analysis::SubjectKind;
use tilescope_discovery::{Found, Inputs, find};
use tilescope_formats::producer::RunFiles;
use tilescope_formats::{Error, ReadOptions, Source};
use tilescope_model::paths::folder_of;
use tilescope_model::{Compiler, Finding, Job, ranked};

use crate::loading::{LoadedRun, stamp_of};
use crate::timeline_group::{Member, groups_of_ranks};
use crate::{Artifact, BuildEntry, OpenError, OpenOptions, RunEntry, TimelineGroup, Workspace};

pub fn open(inputs: &Inputs, options: OpenOptions, job: &Job) -> Result<Workspace, OpenError> {
    let clock_hz = options.clock_hz;
    open_with(inputs, options, job, |runs| {
        runs.par_iter().map(|files| LoadedRun::read(files, clock_hz).into()).collect()
    })
}

impl Workspace {
    /// Opens other inputs. The runs that are open here, and whose files have not changed, are not read again.
    pub fn with_inputs(&self, inputs: &Inputs, job: &Job) -> Result<Workspace, OpenError> {
        let load = |files: &RunFiles| match self.loaded.get(&stamp_of(files)) {
            Some(known) => known.clone(),
            None => LoadedRun::read(files, self.options.clock_hz).into(),
        };
        open_with(inputs, self.options.clone(), job, |runs| runs.par_iter().map(load).collect())
    }
}

pub(crate) fn open_with(
    inputs: &Inputs,
    options: OpenOptions,
    job: &Job,
    load_all: impl FnOnce(&[RunFiles]) -> Vec<Arc<LoadedRun>>,
) -> Result<Workspace, OpenError> {
    // The files answer to the job only until this is dropped.
    let reading_job = Arc::new(job.clone());
    let reading = ReadOptions { limits: options.limits, job: Arc::downgrade(&reading_job) };

    job.begin("Finding files", 0);
    let found = find(inputs, &reading, options.max_files);
    job.check()?;
    let mut found = found?;
    if options.skips_runs && !found.builds.is_empty() {
        found.runs.clear();
    }
    for build in &mut found.builds {
        build.joins_early_files = options.joins_early_files;
    }
    let filter = &options.build_filter;
    let builds = Vec::from_iter(found.builds.iter().map(|files| BuildEntry::new(files, &found.builds, filter.clone())));

    // Other builds can wait, but with no run there must be one that can be read.
    let needed_builds = if found.runs.is_empty() { &builds[..] } else { &[] };
    let of_runs = found.runs.iter().flat_map(|run| run.timed.iter().chain(&run.companions)).map(|file| &file.source);
    let of_first_build = needed_builds.iter().take(1).flat_map(|build| &build.files.stages);
    job.begin("Reading", of_runs.chain(of_first_build).map(Source::size).sum());
    needed_builds.iter().find(|build| build.open().is_ok());
    let loaded = load_all(&found.runs);

    let workspace = assemble(inputs, found, loaded, builds, options);
    drop(reading_job);
    job.end_step();
    // A file that was not read to its end would seem damaged.
    job.check()?;
    workspace
}

fn assemble(
    inputs: &Inputs,
    found: Found,
    loaded: Vec<Arc<LoadedRun>>,
    builds: Vec<BuildEntry>,
    options: OpenOptions,
) -> Result<Workspace, OpenError> {
    let mut runs = Vec::new();
    let mut members = Vec::new();
    for (files, run) in found.runs.iter().zip(&loaded) {
        runs.extend(run.entries(files));
        members.extend(run.subjects.iter().map(|subject| Member {
            subject,
            place: &files.place,
            group: run.content.group,
        }));
    }
    let errors = Vec::from_iter(loaded.iter().flat_map(|run| &run.content.errors).chain(&found.errors).cloned());
    // The browser's viewer starts with no paths.
    if !inputs.paths.is_empty() && runs.is_empty() && builds.iter().all(|build| build.open().is_err()) {
        let of_builds = builds.iter().filter_map(|build| build.open().err().cloned());
        return Err(OpenError::Unreadable(errors.into_iter().chain(of_builds).collect()));
    }
    for (build, run) in build_of(&runs, &builds).into_iter().zip(&mut runs) {
        run.build = build;
    }

    let mut timelines = groups_of_ranks(&members);
    for Member { subject, .. } in members {
        timelines.push(TimelineGroup::new(subject.name().into(), vec![subject.clone()]));
    }

    let mut findings: Vec<Finding> = errors.iter().map(Error::to_finding).collect();
    findings.extend(loaded.iter().flat_map(|run| run.content.findings.iter().cloned()));
    findings.extend(timelines.iter().filter_map(TimelineGroup::unaligned_clocks));
    Ok(Workspace {
        inputs: inputs.clone(),
        artifacts: artifacts(&found, &loaded, &runs),
        sources: found.sources().cloned().collect(),
        loaded: found.runs.iter().map(stamp_of).zip(loaded).collect(),
        folders: found.folders,
        runs,
        builds,
        options,
        timelines,
        errors,
        input_findings: ranked(findings),
        palette: OnceLock::new(),
        last_tensor: Default::default(),
    })
}

/// For each entry, the build whose folder holds it. If none does for any, and one PyPTO build is open, that one.
fn build_of(entries: &[RunEntry], builds: &[BuildEntry]) -> Vec<Option<String>> {
    let canonical = |path: &Path| path.canonicalize().ok();
    let folders: Vec<_> =
        builds.iter().filter_map(|it| Some((canonical(it.files.folder.as_ref()?)?, &it.files.name))).collect();
    let holder = |entry: &RunEntry| {
        let folder = canonical(folder_of(entry.file().filter(|_| !entry.is_trace())?))?;
        folder.ancestors().find_map(|above| folders.iter().find(|it| it.0 == above)).map(|it| it.1.clone())
    };
    let holders: Vec<_> = entries.iter().map(holder).collect();
    let mut candidates = Vec::from_iter(builds.iter().filter(|it| it.files.format.compiler == Some(Compiler::Pypto)));
    if candidates.is_empty() && !entries.is_empty() {
        candidates.extend(builds.iter().filter(|it| it.compiler() == Compiler::Pypto));
    }
    match &candidates[..] {
        [only] if holders.iter().all(Option::is_none) => {
            entries.iter().map(|entry| (!entry.is_trace()).then(|| only.files.name.clone())).collect()
        }
        _ => holders,
    }
}

fn artifacts(found: &Found, loaded: &[Arc<LoadedRun>], runs: &[RunEntry]) -> Vec<Artifact> {
    let used = BTreeSet::from_iter(loaded.iter().flat_map(|run| &run.content.used).map(PathBuf::as_path));
    let is_serving =
        |run: &&RunEntry| run.subject.as_ref().is_some_and(|subject| subject.kind() == SubjectKind::Serving);
    let serving = BTreeSet::from_iter(runs.iter().filter(is_serving).filter_map(RunEntry::file));

    let mut artifacts = Vec::new();
    for file in found.files() {
        let mut artifact = Artifact::new(file.kind, file.path(), file.source.size(), used.contains(file.path()));
        // Only reading a trace shows that it has a server's workers.
        if serving.contains(file.path()) {
            artifact = Artifact { kind: "serving-trace", noun: "serving trace", ..artifact };
        }
        artifacts.push(artifact);
    }
    for build in &found.builds {
        artifacts.push(Artifact::new(build.kind, &build.path, build.stages.iter().map(Source::size).sum(), true));
    }
    artifacts
}
