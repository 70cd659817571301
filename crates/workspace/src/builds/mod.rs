//! The builds that were found. Each is read when it is first asked about, so that a folder of hundreds opens at once.

mod joins;
mod kernels;
mod marks;
mod parsed;
mod races;
mod reports;
mod reproducing;
mod saved_calls;
mod snapshots;
mod source_files;
mod source_search;
mod stages;
mod verifying;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use tilescope_analysis::passes::{Kernel, OpenBuild};
use tilescope_formats::{Error, FileKind};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, Producer};
use ts_rs::TS;

use crate::find::FoundBuild;
use crate::{OpenOptions, QueryError, Redactor, Workspace};
pub use joins::CompiledFunction;
pub(crate) use joins::build_of;
pub use kernels::{Info, KernelList, Kernels, KernelsQuery};
pub use marks::Marks;
pub use parsed::{ParseQuery, Parsed};
pub use races::Races;
pub use reports::{Memory, MemoryQuery, Passes, PassesQuery, Selection, StageChoice};
pub use reproducing::{ReproduceQuery, ReproducerScript};
pub use source_files::SourceFile;
pub use stages::{Baseline, BuildDetails, StageRef};
pub use verifying::{Culprit, Judgement, StageVerdict, Verified, VerifiedSubject, VerifyQuery};

pub(crate) struct BuildEntry {
    pub found: FoundBuild,
    /// What `capture --host` compiles lies in folders of its own, inside the capture's.
    holds_builds: bool,
    redactor: Option<Arc<Redactor>>,
    reading: OnceLock<(Result<OpenBuild, Error>, Vec<Finding>)>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct BuildInfo {
    pub name: String,
    pub producer: Producer,
    pub path: String,
    pub has_triton: bool,
}

#[derive(Clone, Debug, Deserialize, TS)]
pub struct KernelRef {
    pub build: String,
    /// Its position, from 0.
    pub compilation: usize,
}

impl BuildEntry {
    pub fn new(found: &FoundBuild, all: &[FoundBuild], options: &OpenOptions) -> BuildEntry {
        let is_inside =
            |it: &FoundBuild| it.files.path != found.files.path && it.files.path.starts_with(&found.files.path);
        let holds_builds = found.files.kind == FileKind::Capture && all.iter().any(is_inside);
        BuildEntry { found: found.clone(), holds_builds, redactor: options.redactor.clone(), reading: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        &self.found.files.path
    }

    /// Only reading a capture tells which compilers it saw.
    fn capture(&self) -> Option<&OpenBuild> {
        (self.found.files.kind == FileKind::Capture).then(|| self.open().ok()).flatten()
    }

    pub fn producer(&self) -> Producer {
        self.capture().map_or(self.found.files.producer(), |open| open.build.producer)
    }

    pub fn info(&self) -> BuildInfo {
        BuildInfo {
            name: self.found.name.clone(),
            producer: self.producer(),
            has_triton: self.producer() == Producer::Triton
                || self.capture().is_some_and(|it| it.kernels().any(|it| it.jit.is_some())),
            path: self.path().display().to_string(),
        }
    }

    fn reading(&self) -> &(Result<OpenBuild, Error>, Vec<Finding>) {
        self.reading.get_or_init(|| {
            let mut findings = Vec::new();
            let mut build = self.found.files.read(&mut findings);
            if let (Some(redactor), Ok(build)) = (&self.redactor, &mut build) {
                redactor.redact_build(build, &mut findings);
            }
            let open = build.map(|build| OpenBuild::new(self.found.name.clone(), build));
            findings.extend(open.as_ref().map_or_else(|error| vec![error.to_finding()], OpenBuild::findings));
            findings.retain(|it| !(self.holds_builds && it.code == Code::NoPasses));
            (open, findings.into_iter().map(|finding| finding.in_build(&self.found.name)).collect())
        })
    }

    pub fn open(&self) -> Result<&OpenBuild, &Error> {
        self.reading().0.as_ref()
    }

    /// About its files and its outcome.
    pub fn findings(&self) -> Vec<Finding> {
        self.reading().1.clone()
    }

    /// Those, and what is wrong with its memory.
    pub fn all_findings(&self) -> Vec<Finding> {
        let kernels = self.open().into_iter().flat_map(OpenBuild::kernels);
        self.findings().into_iter().chain(kernels.flat_map(|kernel| kernel.default_memory_findings())).collect()
    }

    /// The stage whose file the user named.
    fn named_stage(&self, kernel: Kernel) -> Option<usize> {
        let named = self.found.named.as_ref().filter(|named| *named != self.path())?.file_name()?;
        kernel
            .stages
            .iter()
            .position(|stage| stage.location.as_ref().is_some_and(|it| Path::new(&it.file).ends_with(named)))
    }
}

impl Workspace {
    /// The one called `name`; all of them without a name.
    pub(crate) fn select_builds(&self, name: Option<&str>) -> Result<Vec<&BuildEntry>, QueryError> {
        if self.builds.is_empty() {
            let reason = "there is no compiler output. PyPTO writes it with `RunConfig(dump_passes=True)`, TileLang with \
                          `TL_LOWER_TRACE=both`, LLVM with `-print-after-all`, and Triton keeps it in `~/.triton/cache`";
            return Err(QueryError::Unavailable(reason.into()));
        }
        let is_meant = |entry: &&BuildEntry| name.is_none_or(|name| entry.found.name == name.trim_end_matches('/'));
        Some(Vec::from_iter(self.builds.iter().filter(is_meant))).filter(|found| !found.is_empty()).ok_or_else(|| {
            let names = Vec::from_iter(self.builds.iter().map(|entry| &entry.found.name));
            QueryError::Invalid(format!(
                "no build is called `{}`; found {}",
                name.unwrap_or_default(),
                listed(&names, 8)
            ))
        })
    }

    pub(crate) fn build(&self, name: &str) -> Result<(&BuildEntry, &OpenBuild), QueryError> {
        let entry = self.select_builds(Some(name))?[0];
        Ok((entry, entry.open().map_err(|error| QueryError::Invalid(error.to_string()))?))
    }

    pub(crate) fn kernel(&self, kernel: &KernelRef) -> Result<Kernel<'_>, QueryError> {
        let found = self.build(&kernel.build)?.1.kernels().nth(kernel.compilation);
        found.ok_or_else(|| QueryError::Unavailable("no such compilation was recorded".into()))
    }
}
