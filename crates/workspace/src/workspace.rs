//! Everything that is open. It never changes: reloading makes another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;
use tilescope_analysis::overview::{Overview, overview};
use tilescope_analysis::timeline::Timeline;
use tilescope_analysis::{Palette, SubjectKind};
use tilescope_formats::{Error, Limits, ReadOptions, Source};
use tilescope_model::Finding;
use tilescope_model::wording::listed;
use ts_rs::TS;

use crate::boards::{Board, BoardInfo, Member, rank_boards};
use crate::builds::{BuildEntry, BuildInfo, build_of};
use crate::comparing::RunSet;
use crate::entry::{Entry, EntryInfo};
use crate::find::{Capture, FolderStamp, Found, FoundBuild, Inputs, find};
use crate::load::{Loaded, load};
use crate::opened_sides::OpenedSides;
use crate::session::Attachment;
use crate::studies::ranked;
use crate::{Artifact, ArtifactKind, OpenError, QueryError};

const PROGRESS_EVERY: Duration = Duration::from_millis(150);

#[derive(Clone, Debug)]
pub struct OpenOptions {
    pub limits: Limits,
    /// Files and folders looked at under one path.
    pub most_files: usize,
    /// More folders in which to look for source files.
    pub source_roots: Vec<PathBuf>,
    /// Whether to leave runs unread, for a question that is only about builds.
    pub skips_runs: bool,
    /// Whether what a process traced before it had a rank belongs to that rank.
    pub joins_early_files: bool,
    /// The rate at which a log's cycles were counted.
    pub clock_hz: Option<f64>,
    /// What keeps private data out of an export.
    pub redactor: Option<Arc<crate::Redactor>>,
}

impl Default for OpenOptions {
    fn default() -> OpenOptions {
        OpenOptions {
            limits: Limits::default(),
            most_files: 500_000,
            source_roots: Vec::new(),
            skips_runs: false,
            joins_early_files: true,
            clock_hz: None,
            redactor: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Progress {
    pub done_bytes: u64,
    pub total_bytes: u64,
}

pub struct Workspace {
    pub(crate) paths: Vec<PathBuf>,
    /// A run's records, and a folder that was added to that run.
    pub(crate) attached: Vec<(PathBuf, PathBuf)>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) builds: Vec<BuildEntry>,
    pub(crate) options: OpenOptions,
    pub(crate) boards: Vec<Board>,
    pub(crate) artifacts: Vec<Artifact>,
    pub(crate) sources: Vec<Source>,
    pub(crate) folders: Vec<FolderStamp>,
    pub(crate) errors: Vec<Error>,
    input_findings: Vec<Finding>,
    all_findings: OnceLock<Vec<Finding>>,
    palette: OnceLock<Arc<Palette>>,
}

/// What is open, without any analysis.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Catalog {
    pub artifacts: Vec<Artifact>,
    pub entries: Vec<EntryInfo>,
    /// Those of several ranks come first.
    pub boards: Vec<BoardInfo>,
    pub run_sets: Vec<RunSet>,
    pub builds: Vec<BuildInfo>,
    pub opened_sides: OpenedSides,
    pub attachments: Vec<Attachment>,
}

impl Workspace {
    /// Opens all that lies under `paths`. `progress` is called a few times a second, from another thread.
    pub fn open(
        paths: &[PathBuf],
        options: OpenOptions,
        progress: impl Fn(Progress) + Send,
    ) -> Result<Workspace, OpenError> {
        Workspace::open_inputs(&Inputs { paths: paths.to_vec(), ..Inputs::default() }, options, progress)
    }

    pub(crate) fn open_inputs(
        inputs: &Inputs,
        options: OpenOptions,
        progress: impl Fn(Progress) + Send,
    ) -> Result<Workspace, OpenError> {
        let clock_hz = options.clock_hz;
        Workspace::open_with(inputs, options, progress, |all| all.par_iter().map(|it| load(it, clock_hz)).collect())
    }

    pub(crate) fn open_with(
        inputs: &Inputs,
        options: OpenOptions,
        progress: impl Fn(Progress) + Send,
        load_all: impl FnOnce(&[Capture]) -> Vec<Loaded>,
    ) -> Result<Workspace, OpenError> {
        let reading = ReadOptions { limits: options.limits, ..ReadOptions::default() };
        let mut found = find(inputs, &reading, options.most_files)?;
        found.captures.retain(|_| !options.skips_runs || found.builds.is_empty());
        found.builds.iter_mut().for_each(|build| build.files.joins_early_files = options.joins_early_files);
        let builds: Vec<BuildEntry> =
            found.builds.iter().map(|it| BuildEntry::new(it, &found.builds, &options)).collect();
        // Other builds can wait, but with no run there must be one that can be read.
        let needed = &builds[..if found.captures.is_empty() { builds.len() } else { 0 }];
        let to_read = found.captures.iter().flat_map(|capture| capture.timed.iter().chain(&capture.companions));
        let first_build = needed.iter().take(1).flat_map(|build| &build.found.files.stages);
        let total_bytes = to_read.map(|file| &file.source).chain(first_build).map(Source::size).sum();
        reading.bytes_read.store(0, Ordering::Relaxed);
        let loaded = std::thread::scope(|scope| {
            let (_finishes_when_dropped, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                while finished.recv_timeout(PROGRESS_EVERY) == Err(RecvTimeoutError::Timeout) {
                    progress(Progress {
                        done_bytes: reading.bytes_read.load(Ordering::Relaxed).min(total_bytes),
                        total_bytes,
                    });
                }
            });
            needed.iter().find(|build| build.open().is_ok());
            load_all(&found.captures)
        });
        Workspace::assemble(inputs, found, loaded, builds, options)
    }

    fn assemble(
        inputs: &Inputs,
        found: Found,
        loaded: Vec<Loaded>,
        builds: Vec<BuildEntry>,
        options: OpenOptions,
    ) -> Result<Workspace, OpenError> {
        let captures = || found.captures.iter().zip(&loaded);
        let mut entries: Vec<Entry> = captures().flat_map(|(capture, loaded)| entries_of(capture, loaded)).collect();
        let errors: Vec<_> = loaded.iter().flat_map(|loaded| &loaded.errors).chain(&found.errors).cloned().collect();
        if entries.is_empty() && builds.iter().all(|build| build.open().is_err()) {
            let of_builds = builds.iter().filter_map(|build| build.open().err().cloned());
            return Err(OpenError::Unreadable(errors.into_iter().chain(of_builds).collect()));
        }
        build_of(&entries, &builds).into_iter().zip(&mut entries).for_each(|(build, entry)| entry.build = build);
        let members = captures().flat_map(|(capture, loaded)| {
            loaded.subjects.iter().map(|subject| Member { subject, place: &capture.place, group: loaded.group })
        });
        let members: Vec<Member> = members.collect();
        let mut boards = rank_boards(&members);
        boards.extend(
            members.iter().map(|member| Board::new(member.subject.name().into(), vec![member.subject.clone()])),
        );

        let mut findings: Vec<Finding> = errors.iter().map(Error::to_finding).collect();
        findings.extend(loaded.iter().flat_map(|loaded| loaded.findings.iter().cloned()));
        findings.extend(boards.iter().filter_map(Board::unaligned_clocks));

        Ok(Workspace {
            paths: inputs.paths.clone(),
            attached: inputs.attached.clone(),
            artifacts: artifacts(&found, &loaded, &entries),
            sources: found.sources().cloned().collect(),
            folders: found.folders,
            entries,
            builds,
            options,
            boards,
            errors,
            input_findings: ranked(findings),
            all_findings: OnceLock::new(),
            palette: OnceLock::new(),
        })
    }

    pub(crate) fn expect_something_under(&self, path: &Path) -> Result<(), OpenError> {
        let builds = || self.builds.iter().filter(|build| build.path().starts_with(path)).map(BuildEntry::open);
        if self.entries.iter().filter_map(Entry::file).any(|file| file.starts_with(path))
            || builds().any(|it| it.is_ok())
        {
            return Ok(());
        }
        let errors: Vec<Error> = self
            .errors
            .iter()
            .chain(builds().filter_map(Result::err))
            .filter(|error| error.file.starts_with(path) && error.file != path)
            .cloned()
            .collect();
        Err(if errors.is_empty() { OpenError::NothingFound(path.into()) } else { OpenError::Unreadable(errors) })
    }

    /// What was wrong with the files, or missing from them.
    pub fn input_findings(&self) -> &[Finding] {
        &self.input_findings
    }

    /// The input's findings and those about speed and builds, the most important first.
    pub fn findings(&self) -> &[Finding] {
        self.all_findings.get_or_init(|| self.summary().findings)
    }

    pub fn catalog(&self) -> Catalog {
        let run_sets = self.run_sets();
        Catalog {
            artifacts: self.artifacts.clone(),
            entries: self.entries.iter().map(Entry::info).collect(),
            boards: self.boards.iter().map(Board::info).collect(),
            opened_sides: self.opened_sides(&run_sets),
            attachments: self.attachments(),
            run_sets,
            builds: self.builds.iter().map(BuildEntry::info).collect(),
        }
    }

    pub(crate) fn overview(&self, entry: &Entry) -> Option<Overview> {
        Some(overview(entry.subject.as_ref()?, entry.function_table(self.palette())?))
    }

    pub(crate) fn palette(&self) -> &Arc<Palette> {
        let subjects = || self.entries.iter().filter_map(|entry| entry.subject.clone()).collect::<Vec<_>>();
        self.palette.get_or_init(|| Arc::new(Palette::new(&subjects())))
    }

    /// The entries called `name` or lying below it (`rank0` for `rank0/d1`); all of them without a name.
    pub(crate) fn select(&self, name: Option<&str>) -> Result<Vec<&Entry>, QueryError> {
        if self.entries.is_empty() {
            let reason = "there is no run, only a compiler's output, which `tilescope passes` shows; \
                          record one with `RunConfig(enable_chip_swimlane=4)`";
            return Err(QueryError::Unavailable(reason.into()));
        }
        let Some(name) = name.map(|name| name.trim_end_matches('/')) else { return Ok(self.entries.iter().collect()) };
        if let Some(entry) = self.entries.iter().find(|entry| entry.name == name) {
            return Ok(vec![entry]);
        }
        let below: Vec<_> = self.entries.iter().filter(|entry| Path::new(&entry.name).starts_with(name)).collect();
        if below.is_empty() {
            let names: Vec<&str> = self.entries.iter().map(|entry| entry.name.as_str()).collect();
            return Err(QueryError::Invalid(format!("no run is called `{name}`; found {}", listed(&names, 8))));
        }
        Ok(below)
    }

    pub(crate) fn entry(&self, name: &str) -> Result<&Entry, QueryError> {
        Ok(self.select(Some(name))?[0])
    }

    pub(crate) fn timeline(&self, id: &str) -> Result<&Timeline, QueryError> {
        let board = self.boards.iter().find(|board| board.id == id);
        Ok(board.ok_or_else(|| QueryError::Invalid(format!("no timeline is called `{id}`")))?.timeline(self.palette()))
    }
}

pub(crate) fn entries_of(capture: &Capture, loaded: &Loaded) -> Vec<Entry> {
    let entry = |name: &str| Entry {
        name: name.into(),
        dispatch: capture.place.dispatch(),
        rank: capture.place.rank(),
        graph_file: loaded.graph.clone(),
        has_foreign_graph: loaded.with_foreign_graph.iter().any(|run| run == name),
        function_names: loaded.graph_names.clone(),
        ..Entry::default()
    };
    let timed = loaded.subjects.iter().map(|subject| Entry { subject: Some(subject.clone()), ..entry(subject.name()) });
    timed.chain((loaded.subjects.is_empty() && loaded.graph.is_some()).then(|| entry(&capture.name))).collect()
}

fn artifacts(found: &Found, loaded: &[Loaded], entries: &[Entry]) -> Vec<Artifact> {
    let used: BTreeSet<&Path> = loaded.iter().flat_map(|loaded| &loaded.used).map(PathBuf::as_path).collect();
    let is_serving = |entry: &&Entry| entry.subject.as_ref().is_some_and(|it| it.kind() == SubjectKind::Serving);
    let serving: BTreeSet<&Path> = entries.iter().filter(is_serving).filter_map(Entry::file).collect();
    let artifacts = found.files().into_iter().map(|file| {
        let path = file.source.path();
        let kind = if serving.contains(path) { ArtifactKind::ServingTrace } else { file.kind.into() };
        Artifact { kind, path: path.display().to_string(), bytes: file.source.size(), used: used.contains(path) }
    });
    let of_builds = found.builds.iter().map(|FoundBuild { files, .. }| Artifact {
        kind: files.kind.into(),
        path: files.path.display().to_string(),
        bytes: files.stages.iter().map(Source::size).sum(),
        used: true,
    });
    artifacts.chain(of_builds).collect()
}
