//! Everything that is open. It never changes: reloading makes another.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tilescope_analysis::Palette;
use tilescope_discovery::{FolderStamp, Inputs};
use tilescope_formats::{Error, Limits, Source};
use tilescope_ir::data::TensorPair;
use tilescope_model::Finding;

use crate::last_tensor::LastTensor;
use crate::loading::{LoadedRun, RunStamp};
use crate::{Artifact, BuildEntry, BuildFilter, RunEntry, TimelineGroup};

#[derive(Clone)]
pub struct OpenOptions {
    pub limits: Limits,
    /// Files and folders looked at under one path.
    pub max_files: usize,
    /// More folders in which to look for source files.
    pub source_roots: Vec<PathBuf>,
    /// Whether to leave runs unread, for a question that is only about builds.
    pub skips_runs: bool,
    /// Whether what a process traced before it had a rank belongs to that rank.
    pub joins_early_files: bool,
    /// The rate at which a log's cycles were counted.
    pub clock_hz: Option<f64>,
    pub build_filter: Option<Arc<dyn BuildFilter>>,
    /// The outputs of a run that has just been made, which differ from what was expected.
    pub mismatches: Vec<Arc<TensorPair>>,
}

impl Default for OpenOptions {
    fn default() -> OpenOptions {
        OpenOptions {
            limits: Limits::default(),
            max_files: 500_000,
            source_roots: Vec::new(),
            skips_runs: false,
            joins_early_files: true,
            clock_hz: None,
            build_filter: None,
            mismatches: Vec::new(),
        }
    }
}

impl OpenOptions {
    /// A further file, under these limits.
    pub fn source(&self, path: &Path) -> Result<Source, Error> {
        Source::new(path, &self.limits.into())
    }
}

pub struct Workspace {
    pub inputs: Inputs,
    pub options: OpenOptions,
    pub runs: Vec<RunEntry>,
    pub builds: Vec<BuildEntry>,
    /// Those of several ranks come first.
    pub timelines: Vec<TimelineGroup>,
    pub artifacts: Vec<Artifact>,
    pub sources: Vec<Source>,
    pub folders: Vec<FolderStamp>,
    pub errors: Vec<Error>,
    /// What was wrong with the files, or missing from them. A build has its own, since it is read later.
    pub input_findings: Vec<Finding>,
    /// For [`Workspace::with_inputs`].
    pub(crate) loaded: FxHashMap<RunStamp, Arc<LoadedRun>>,
    pub(crate) palette: OnceLock<Arc<Palette>>,
    pub(crate) last_tensor: LastTensor,
}

impl Workspace {
    /// What no command may write to. A named file that could not be read is among them.
    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        let named = self.inputs.paths.iter().map(PathBuf::as_path).filter(|path| path.is_file());
        let dumps = self.runs.iter().filter_map(|run| run.device.dump.as_ref()?.bytes_file.as_deref());
        self.sources.iter().map(Source::path).chain(named).chain(dumps)
    }

    pub fn palette(&self) -> &Arc<Palette> {
        let subjects = || Vec::from_iter(self.runs.iter().filter_map(|run| run.subject.clone()));
        self.palette.get_or_init(|| Arc::new(Palette::new(&subjects())))
    }
}
