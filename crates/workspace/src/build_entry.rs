//! A build that was found. It is read when it is first asked about, so that a folder of hundreds opens at once.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use tilescope_model::paths::lies_in;

use serde::Serialize;
use tilescope_analysis::passes::{Kernel, OpenBuild};
use tilescope_formats::Error;
use tilescope_formats::producer::BuildFiles;
use tilescope_model::{Build, Code, Compiler, Finding};
use ts_rs::TS;

use crate::OpenOptions;
use crate::sources::placed_in_source;

/// Changes each build as it is read, so that no answer can quote what it removes.
pub trait BuildFilter: Send + Sync {
    /// `findings` are those that came from reading the build.
    fn filter(&self, build: &mut Build, findings: &mut [Finding]);
}

pub struct BuildEntry {
    pub files: BuildFiles,
    /// What `capture --host` compiles lies in folders of its own, inside the capture's.
    holds_builds: bool,
    filter: Option<Arc<dyn BuildFilter>>,
    reading: OnceLock<(Result<OpenBuild, Error>, Vec<Finding>)>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct BuildInfo {
    pub name: String,
    pub producer: Compiler,
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub path: String,
    pub has_triton: bool,
}

impl BuildEntry {
    pub(crate) fn new(files: &BuildFiles, all: &[BuildFiles], filter: Option<Arc<dyn BuildFilter>>) -> BuildEntry {
        let is_inside = |other: &BuildFiles| other.path != files.path && lies_in(&other.path, &files.path);
        let holds_builds = files.format.grows && all.iter().any(is_inside);
        BuildEntry { files: files.clone(), holds_builds, filter, reading: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        &self.files.path
    }

    /// Reads the build only if its format does not tell.
    pub fn compiler(&self) -> Compiler {
        self.files.format.compiler.unwrap_or_else(|| self.open().map_or(Compiler::Python, |open| open.build.producer))
    }

    pub fn info(&self) -> BuildInfo {
        let has_triton = match self.files.format.compiler {
            Some(compiler) => compiler == Compiler::Triton,
            None => self.kernels().any(|kernel| kernel.jit.is_some()),
        };
        let path = self.path().display().to_string();
        BuildInfo { name: self.files.name.clone(), producer: self.compiler(), has_triton, path }
    }

    fn reading(&self) -> &(Result<OpenBuild, Error>, Vec<Finding>) {
        self.reading.get_or_init(|| {
            let mut findings = Vec::new();
            let mut build = self.files.read(&mut findings);
            if let (Some(filter), Ok(build)) = (&self.filter, &mut build) {
                filter.filter(build, &mut findings);
            }
            let open = build.map(|build| OpenBuild::new(self.files.name.clone(), build));
            findings.extend(open.as_ref().map_or_else(|error| vec![error.to_finding()], OpenBuild::findings));
            findings.retain(|finding| !(self.holds_builds && finding.code == Code::NoPasses));
            (open, findings.into_iter().map(|finding| finding.in_build(&self.files.name)).collect())
        })
    }

    pub fn open(&self) -> Result<&OpenBuild, &Error> {
        self.reading().0.as_ref()
    }

    /// None if it cannot be read.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        self.open().into_iter().flat_map(OpenBuild::kernels)
    }

    /// About its files and its outcome.
    pub fn findings(&self) -> Vec<Finding> {
        self.reading().1.clone()
    }

    /// Those, and what is wrong with its Triton kernels' code, with its memory and with the synchronisation of its C++.
    pub fn all_findings(&self, options: &OpenOptions) -> Vec<Finding> {
        let mut findings = self.findings();
        findings.extend(self.open().into_iter().flat_map(OpenBuild::report_findings));
        for kernel in self.kernels() {
            let (of_memory, of_code) = rayon::join(|| kernel.default_memory_findings(), || kernel.sync_findings());
            findings.extend(placed_in_source(of_memory, self, kernel, options).into_iter().chain(of_code));
        }
        findings
    }

    /// The stage whose file the user named.
    pub(crate) fn named_stage(&self, kernel: Kernel) -> Option<usize> {
        let named = self.files.named.as_ref().filter(|named| *named != self.path())?.file_name()?;
        let mut locations = kernel.stages.iter().map(|stage| stage.location.as_ref());
        locations.position(|location| location.is_some_and(|location| Path::new(&location.file).ends_with(named)))
    }
}
