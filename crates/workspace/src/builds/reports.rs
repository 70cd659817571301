//! The commands' questions, which may be about many builds at once.

use serde::Serialize;
use tilescope_analysis::diff::TextDiff;
use tilescope_analysis::memory::{MemoryOptions, MemoryPlan, SpaceMap};
use tilescope_analysis::passes::{Against, BuildOverview, Finds, Focus, Kernel, StageList};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, LogEntry, Platform, Space, Status};

use super::{BuildEntry, CompiledFunction};
use crate::studies::ranked;
use crate::{QueryError, Workspace};

/// Which compilations a command is about.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub build: Option<String>,
    /// A name, a number from 1, or the start of a hash.
    pub kernel: Option<String>,
    pub function: Option<String>,
}

#[derive(Clone, Debug)]
pub enum StageChoice {
    Show(String),
    /// A stage, and `input`, `previous` or another stage.
    Diff(String, String),
}

#[derive(Clone, Debug, Default)]
pub struct PassesQuery {
    pub selection: Selection,
    pub ignores_numbering: bool,
    pub stage: Option<StageChoice>,
    pub find: Option<String>,
    pub wants_logs: bool,
}

#[derive(Debug, Serialize)]
pub struct Passes {
    /// The worst of the builds'.
    pub status: Status,
    pub builds: Vec<BuildOverview>,
    pub compilations: Vec<StageList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<TextDiff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<Vec<Finds>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub function: Vec<CompiledFunction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logs: Option<Vec<LogEntry>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Default)]
pub struct MemoryQuery {
    pub selection: Selection,
    pub stage: Option<String>,
    pub space: Option<Space>,
    pub platform: Option<Platform>,
}

#[derive(Debug, Serialize)]
pub struct Memory {
    /// Their maps are in `memory`.
    pub plans: Vec<MemoryPlan>,
    pub memory: Vec<BuildMap>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct BuildMap {
    pub build: String,
    #[serde(flatten)]
    pub map: SpaceMap,
}

impl Workspace {
    pub(crate) fn select_kernels(&self, selection: &Selection) -> Result<Vec<(&BuildEntry, Kernel<'_>)>, QueryError> {
        let entries = self.select_builds(selection.build.as_deref())?;
        if let (Err(error), true) = (entries[0].open(), entries.iter().all(|entry| entry.open().is_err())) {
            return Err(QueryError::Invalid(error.to_string()));
        }
        let of_entry =
            |entry| BuildEntry::open(entry).into_iter().flat_map(|open| open.kernels()).map(move |it| (entry, it));
        let mut kernels: Vec<_> = entries.into_iter().flat_map(of_entry).collect();
        if let Some(wanted) = &selection.kernel {
            let names = Vec::from_iter(kernels.iter().map(|(_, it)| format!("{} `{}`", it.position + 1, it.name)));
            kernels.retain(|(_, kernel)| kernel.is_called(wanted));
            if kernels.is_empty() {
                return Err(QueryError::Invalid(format!("no kernel is `{wanted}`; found {}", listed(&names, 8))));
            }
        }
        if let Some(wanted) = &selection.function {
            let mut names = Vec::from_iter(kernels.iter().flat_map(|(_, kernel)| kernel.functions()));
            kernels.retain(|(_, kernel)| kernel.functions().contains(wanted));
            if kernels.is_empty() {
                names.sort_by_key(|name| !name.to_lowercase().contains(&wanted.to_lowercase()));
                return Err(QueryError::Invalid(format!(
                    "no function is called `{wanted}`; found {}",
                    listed(&names, 8)
                )));
            }
        }
        Ok(kernels)
    }

    /// What may explain why a question about builds has no answer.
    pub fn build_findings(&self, name: Option<&str>) -> Vec<Finding> {
        let entries = self.select_builds(name).unwrap_or_default();
        ranked(self.build_errors().chain(entries.into_iter().flat_map(BuildEntry::findings)).collect())
    }

    fn build_errors(&self) -> impl Iterator<Item = Finding> {
        self.input_findings().iter().filter(|finding| finding.code == Code::UnreadableFile).cloned()
    }

    pub fn passes(&self, query: &PassesQuery) -> Result<Passes, QueryError> {
        let PassesQuery { selection, .. } = query;
        let kernels: Vec<Kernel> = self.select_kernels(selection)?.into_iter().map(|it| it.1).collect();
        let focus = &Focus { function: selection.function.clone(), ignores_numbering: query.ignores_numbering };
        let entries = self.select_builds(selection.build.as_deref())?;
        let builds = || entries.iter().filter_map(|entry| entry.open().ok());
        let mut findings = self.build_findings(selection.build.as_deref());
        // An overflow is the likeliest reason why PyPTO stopped, and its dump does not say so.
        let failed = kernels.iter().filter(|kernel| kernel.status == Status::Failed);
        findings.extend(failed.flat_map(Kernel::default_memory_findings).filter(|it| it.code == Code::MemoryOverflow));
        let joined =
            |function| kernels.iter().filter_map(|&kernel| self.compiled_function(kernel, function).ok()).collect();
        let status =
            builds().map(|open| open.build.status).max_by_key(|&it| (it == Status::Failed, it != Status::Succeeded));
        Ok(Passes {
            status: status.unwrap_or_default(),
            builds: builds().map(|open| open.overview()).collect(),
            text: query
                .stage
                .as_ref()
                .map(|choice| stage_text(&kernels, choice, focus).map_err(QueryError::Invalid))
                .transpose()?,
            compilations: kernels.iter().map(|kernel| kernel.stage_list(focus)).collect(),
            found: query.find.as_ref().map(|text| kernels.iter().map(|kernel| kernel.find(text, focus)).collect()),
            function: selection.function.as_deref().map_or(Vec::new(), joined),
            logs: query.wants_logs.then(|| builds().flat_map(|open| open.build.logs.clone()).collect()),
            findings: ranked(findings),
        })
    }

    pub fn memory(&self, query: &MemoryQuery) -> Result<Memory, QueryError> {
        let mut answer = Memory {
            plans: Vec::new(),
            memory: Vec::new(),
            findings: self.build_findings(query.selection.build.as_deref()),
        };
        answer.findings.retain(|finding| !matches!(finding.code, Code::PerfHint | Code::CompilerWarning));
        let mut reason = "no compilation was recorded".to_owned();
        for (entry, kernel) in self.select_kernels(&query.selection)? {
            let chosen = query
                .stage
                .as_ref()
                .map(|stage| kernel.stage_called(stage))
                .transpose()
                .map_err(QueryError::Invalid)?;
            let plan =
                kernel.memory(MemoryOptions { stage: chosen.or(entry.named_stage(kernel)), platform: query.platform });
            answer.findings.extend(kernel.memory_findings(plan.as_ref().ok()));
            let Ok(mut plan) = plan.map_err(|why| reason = why) else { continue };
            let is_wanted = |map: &SpaceMap| {
                query.space.is_none_or(|space| space == map.space)
                    && query
                        .selection
                        .function
                        .as_ref()
                        .is_none_or(|function| super::joins::is_part(&map.function, function))
            };
            let maps =
                plan.memory.drain(..).filter(is_wanted).map(|map| BuildMap { build: kernel.open.name.clone(), map });
            answer.memory.extend(maps);
            answer.plans.push(plan);
        }
        answer.findings = ranked(answer.findings);
        if answer.plans.is_empty() { Err(QueryError::Unavailable(reason)) } else { Ok(answer) }
    }
}

fn stage_text(kernels: &[Kernel], choice: &StageChoice, focus: &Focus) -> Result<TextDiff, String> {
    let (StageChoice::Show(stage) | StageChoice::Diff(stage, _)) = choice;
    // A cache hit has no passes, so a pass's name is often enough to tell which compilation is meant.
    let having: Vec<_> = kernels.iter().filter(|kernel| kernel.stage_called(stage).is_ok()).collect();
    let kernel = match (&having[..], kernels.first()) {
        ([], None) => return Err("no compilation was recorded".into()),
        (&[kernel], _) | ([], Some(kernel)) => kernel,
        (several, _) if several.iter().any(|it| it.open.name != several[0].open.name) => {
            let mut names = Vec::from_iter(several.iter().map(|it| &it.open.name));
            names.dedup();
            return Err(format!("several builds have that stage; choose with --build among {}", listed(&names, 8)));
        }
        (several, _) => {
            let names = Vec::from_iter(several.iter().map(|it| format!("{} `{}`", it.position + 1, it.name)));
            return Err(format!("several kernels have that stage; choose with --kernel among {}", listed(&names, 8)));
        }
    };
    let against = match choice {
        StageChoice::Show(_) => Against::Nothing,
        StageChoice::Diff(_, other) if other == "input" => Against::Input,
        StageChoice::Diff(_, other) if other == "previous" => Against::Previous,
        StageChoice::Diff(_, other) => Against::Stage(*kernel, kernel.stage_called(other)?),
    };
    kernel.view(kernel.stage_called(stage)?, against, focus)
}
