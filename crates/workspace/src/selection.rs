//! From the names in a request to the runs, builds and kernels that they mean.

use std::path::Path;

use clap::Args;
use serde::{Deserialize, Serialize};
use tilescope_analysis::kernels::Jitted;
use tilescope_analysis::passes::{Kernel, OpenBuild};
use tilescope_analysis::timeline::Timeline;
use tilescope_model::wording::listed;
use tilescope_model::{Code, Compiler, Finding, Job, ranked};
use ts_rs::TS;

use crate::{BuildEntry, RequestError, RunEntry, Workspace};

const NO_TRITON: &str = "there is no Triton trace or cache. Triton keeps its kernels in `~/.triton/cache`; for other compilers, see `tilescope passes`";

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct KernelRef {
    pub build: String,
    /// Its position, from 0.
    pub compilation: usize,
}

impl From<Kernel<'_>> for KernelRef {
    fn from(kernel: Kernel) -> KernelRef {
        KernelRef { build: kernel.open.name.clone(), compilation: kernel.position }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct StageRef {
    #[serde(flatten)]
    pub kernel: KernelRef,
    pub stage: usize,
}

/// Which compilations a request is about.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct Selection {
    /// Only this build
    #[arg(long, value_name = "NAME")]
    pub build: Option<String>,
    /// Only this kernel, by name, by its number from 1, or by the start of its hash
    #[arg(long, value_name = "KERNEL")]
    pub kernel: Option<String>,
    /// Only the kernel at this position, from 0.
    #[arg(skip)]
    pub compilation: Option<usize>,
    /// Only this function, followed through outlining and splitting
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
}

impl From<Kernel<'_>> for Selection {
    fn from(kernel: Kernel) -> Selection {
        Selection { build: Some(kernel.open.name.clone()), compilation: Some(kernel.position), ..Selection::default() }
    }
}

impl Workspace {
    /// The runs called `name` or lying below it (`rank0` for `rank0/d1`); all of them without a name.
    pub fn select_runs(&self, name: Option<&str>) -> Result<Vec<&RunEntry>, RequestError> {
        if self.runs.is_empty() {
            return Err(RequestError::Unavailable(self.why_no_run()));
        }
        let Some(name) = name.map(|name| name.trim_end_matches('/')) else { return Ok(self.runs.iter().collect()) };
        if let Some(run) = self.runs.iter().find(|run| run.name == name) {
            return Ok(vec![run]);
        }
        let below = Vec::from_iter(self.runs.iter().filter(|run| Path::new(&run.name).starts_with(name)));
        if below.is_empty() {
            let names = Vec::from_iter(self.runs.iter().map(|run| &run.name));
            return Err(RequestError::Invalid(format!("no run is called `{name}`; found {}", listed(&names, 8))));
        }
        Ok(below)
    }

    /// Those of [`Workspace::select_runs`] that have what a request needs. `reason` is the error if none has.
    pub(crate) fn runs_with(
        &self,
        name: Option<&str>,
        has_it: impl Fn(&RunEntry) -> bool,
        reason: &str,
    ) -> Result<Vec<&RunEntry>, RequestError> {
        let mut runs = if self.runs.is_empty() { Vec::new() } else { self.select_runs(name)? };
        runs.retain(|run| has_it(run));
        if runs.is_empty() { Err(RequestError::Unavailable(reason.into())) } else { Ok(runs) }
    }

    /// The advice is for the compiler whose output is open.
    fn why_no_run(&self) -> String {
        let advice = match self.builds.first().map(BuildEntry::compiler) {
            Some(Compiler::Pypto) => "; record one with `RunConfig(enable_chip_swimlane=4)`",
            Some(Compiler::Triton | Compiler::Tilelang) => {
                "; for its kernels' times, open a trace from PyTorch's profiler"
            }
            Some(Compiler::Llvm | Compiler::Mlir | Compiler::Python) | None => "",
        };
        format!("there is no run, only a compiler's output, which `tilescope passes` shows{advice}")
    }

    pub fn run(&self, name: &str) -> Result<&RunEntry, RequestError> {
        Ok(self.select_runs(Some(name))?[0])
    }

    pub fn timeline(&self, id: &str) -> Result<&Timeline, RequestError> {
        match self.timelines.iter().find(|group| group.id == id) {
            Some(group) => Ok(group.timeline(self.palette())),
            None => Err(RequestError::Invalid(format!("no timeline is called `{id}`"))),
        }
    }

    /// The one called `name`; all of them without a name.
    pub fn select_builds(&self, name: Option<&str>) -> Result<Vec<&BuildEntry>, RequestError> {
        if self.builds.is_empty() {
            let reason = "there is no compiler output. PyPTO writes it with `RunConfig(dump_passes=True)`, TileLang with \
                          `TL_LOWER_TRACE=both`, LLVM with `-print-after-all`, and Triton keeps it in `~/.triton/cache`";
            return Err(RequestError::Unavailable(reason.into()));
        }
        let Some(name) = name else { return Ok(self.builds.iter().collect()) };
        let found = Vec::from_iter(self.builds.iter().filter(|build| build.files.name == name.trim_end_matches('/')));
        if found.is_empty() {
            let names = Vec::from_iter(self.builds.iter().map(|build| &build.files.name));
            return Err(RequestError::Invalid(format!("no build is called `{name}`; found {}", listed(&names, 8))));
        }
        Ok(found)
    }

    pub fn build(&self, name: &str) -> Result<(&BuildEntry, &OpenBuild), RequestError> {
        let entry = self.select_builds(Some(name))?[0];
        Ok((entry, entry.open().map_err(Clone::clone)?))
    }

    /// What is wrong with that build, or with all. It may explain why a question about them has no answer.
    pub fn build_findings(&self, name: Option<&str>) -> Vec<Finding> {
        let unreadable = self.input_findings.iter().filter(|finding| finding.code == Code::UnreadableFile).cloned();
        let entries = self.select_builds(name).unwrap_or_default();
        ranked(unreadable.chain(entries.into_iter().flat_map(BuildEntry::findings)).collect())
    }

    pub fn all_kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        self.builds.iter().flat_map(BuildEntry::kernels)
    }

    pub fn select_kernels(
        &self,
        selection: &Selection,
        job: &Job,
    ) -> Result<Vec<(&BuildEntry, Kernel<'_>)>, RequestError> {
        let entries = self.select_builds(selection.build.as_deref())?;
        let mut kernels = Vec::new();
        job.begin("Reading builds", entries.len() as u64);
        for &entry in &entries {
            job.check()?;
            kernels.extend(entry.kernels().map(|kernel| (entry, kernel)));
            job.advance(1);
        }
        if let (Err(error), true) = (entries[0].open(), entries.iter().all(|entry| entry.open().is_err())) {
            return Err(error.clone().into());
        }

        kernels.retain(|(_, kernel)| selection.compilation.is_none_or(|position| position == kernel.position));
        if let Some(wanted) = &selection.kernel {
            let names =
                Vec::from_iter(kernels.iter().map(|(_, kernel)| format!("{} `{}`", kernel.position + 1, kernel.name)));
            kernels.retain(|(_, kernel)| kernel.is_called(wanted));
            if kernels.is_empty() {
                return Err(RequestError::Invalid(format!("no kernel is `{wanted}`; found {}", listed(&names, 8))));
            }
        }
        if let Some(wanted) = &selection.function {
            let mut names = Vec::from_iter(kernels.iter().flat_map(|(_, kernel)| kernel.functions()));
            kernels.retain(|(_, kernel)| kernel.functions().contains(wanted));
            if kernels.is_empty() {
                names.sort_by_key(|name| !name.to_lowercase().contains(&wanted.to_lowercase()));
                let names = listed(&names, 8);
                return Err(RequestError::Invalid(format!("no function is called `{wanted}`; found {names}")));
            }
        }
        Ok(kernels)
    }

    pub fn kernel(&self, kernel: &KernelRef) -> Result<Kernel<'_>, RequestError> {
        let found = self.build(&kernel.build)?.1.kernels().nth(kernel.compilation);
        found.ok_or_else(|| RequestError::Unavailable("no such compilation was recorded".into()))
    }

    /// The kernel that has this stage.
    pub fn kernel_with(&self, at: &StageRef) -> Result<Kernel<'_>, RequestError> {
        let kernel = Some(self.kernel(&at.kernel)?).filter(|kernel| at.stage < kernel.stages.len());
        kernel.ok_or_else(|| RequestError::Invalid("that stage is not in this compilation".into()))
    }

    pub fn triton_kernel(&self, kernel: &KernelRef) -> Result<Jitted<'_>, RequestError> {
        self.kernel(kernel)?.jitted().ok_or(RequestError::Unavailable(NO_TRITON.into()))
    }

    pub fn select_triton_kernels(&self, selection: &Selection, job: &Job) -> Result<Vec<Jitted<'_>>, RequestError> {
        let kernels = if self.builds.is_empty() { Vec::new() } else { self.select_kernels(selection, job)? };
        let jitted = Vec::from_iter(kernels.into_iter().filter_map(|(_, kernel)| kernel.jitted()));
        if jitted.is_empty() { Err(RequestError::Unavailable(NO_TRITON.into())) } else { Ok(jitted) }
    }
}
