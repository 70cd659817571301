//! A run, a trace or a task graph, with the analyses of it that have been asked for so far.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::functions::{FunctionTable, function_table};
use tilescope_analysis::gpu::{self, GpuReport};
use tilescope_analysis::graph::{Graph, task_function};
use tilescope_analysis::overview::{Overview, overview};
use tilescope_analysis::schedule::Schedule;
use tilescope_analysis::{Palette, Subject, SubjectKind};
use tilescope_formats::producer::GraphFile;
use tilescope_model::device::DeviceRecords;
use tilescope_model::{CycleProfile, CycleRun, Finding, FunctionId, IdLayout, Provenance, Run, TaskGraph};
use ts_rs::TS;

use crate::RequestError;

pub const NO_TIMING: &str = "there is no timing; record with `enable_chip_swimlane=4`";

#[derive(Default)]
pub struct RunEntry {
    pub name: String,
    pub subject: Option<Subject>,
    /// Its rank and dispatch. Runs that share them are repeats of each other.
    pub dispatch: String,
    pub rank: Option<u32>,
    pub graph_file: Option<Arc<GraphFile>>,
    /// Whether the graph was found to be another run's.
    pub has_foreign_graph: bool,
    /// For files without a run.
    pub function_names: BTreeMap<FunctionId, String>,
    pub device: Arc<DeviceRecords>,
    /// The name of the build that it is a run of.
    pub build: Option<String>,
    pub analyses: Analyses,
}

#[derive(Default)]
pub struct Analyses {
    table: OnceLock<FunctionTable>,
    gpu: OnceLock<Option<GpuReport>>,
    graph: OnceLock<Result<Arc<Graph>, RequestError>>,
    schedule: OnceLock<Result<Schedule, RequestError>>,
}

impl Analyses {
    pub(crate) fn function_table(&self, subject: &Subject, palette: &Palette) -> &FunctionTable {
        self.table.get_or_init(|| function_table(subject, palette))
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EntryInfo {
    pub name: String,
    /// `None` if it has no times.
    pub kind: Option<SubjectKind>,
    pub provenance: Provenance,
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub file: String,
    pub has_graph: bool,
    pub build: Option<String>,
    /// What it has of the device's other records.
    pub has_dump: bool,
    pub has_scopes: bool,
    pub has_pipes: bool,
    pub is_log: bool,
    pub has_gpu_events: bool,
    /// The function that it is an in-core trace of.
    pub traced_function: Option<String>,
}

fn unavailable<T>(reason: &str) -> Result<T, RequestError> {
    Err(RequestError::Unavailable(reason.into()))
}

impl RunEntry {
    pub fn run(&self) -> Option<&Arc<Run>> {
        self.subject.as_ref()?.run()
    }

    /// The profile that it is a run of, and that run.
    pub fn cycles(&self) -> Option<(&CycleProfile, &CycleRun)> {
        let Some(Subject::Trace(trace)) = &self.subject else { return None };
        trace.cycles.as_ref().map(|(profile, run)| (&**profile, &profile.runs[*run]))
    }

    pub fn is_trace(&self) -> bool {
        matches!(self.subject, Some(Subject::Trace(_))) || self.is_log()
    }

    /// Whether it is what a script printed, which may have no times.
    pub fn is_log(&self) -> bool {
        self.device.log.is_some()
    }

    /// Whether it has timing of its own, which a log's totals are not.
    pub(crate) fn has_timeline(&self) -> bool {
        self.subject.is_some() && !self.is_log()
    }

    pub fn function_name(&self, function: FunctionId) -> Option<&str> {
        let of_run = self.run().and_then(|run| run.function_name(Some(function)));
        of_run.or(self.function_names.get(&function).map(String::as_str))
    }

    /// The name of a task that runs these functions.
    pub fn task_function(&self, functions: &[FunctionId]) -> String {
        let label = |id: &FunctionId| self.function_name(*id).map_or(id.stand_in(), str::to_owned);
        task_function(functions.iter().map(label).collect())
    }

    pub fn id_layout(&self) -> IdLayout {
        let of_graph = self.graph_file.as_ref().and_then(|graph| graph.tasks.id_layout);
        self.run().map(|run| run.id_layout).or(of_graph).unwrap_or_default()
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.subject {
            Some(Subject::Run(run)) => Some(&run.file),
            Some(Subject::Trace(trace)) => Some(&trace.file),
            None => self.graph_file.as_ref().map(|graph| graph.source.path()).or(self.device.file()),
        }
    }

    pub fn provenance(&self) -> Provenance {
        self.subject.as_ref().map(Subject::provenance).unwrap_or_default()
    }

    pub fn has_graph(&self) -> bool {
        self.graph_file.is_some() || self.run().is_some_and(|run| run.stated_edges.is_some())
    }

    /// No option of its producer's would give it a task graph, so none is advised.
    pub(crate) fn not_a_run(&self) -> RequestError {
        let noun = match self.cycles() {
            Some(_) => "a log of cycles",
            None if self.is_log() => "a log",
            None => "a trace",
        };
        RequestError::Unavailable(format!("{noun} has no task graph; this needs a PyPTO run"))
    }

    pub(crate) fn timing(&self) -> Result<&Subject, RequestError> {
        self.subject.as_ref().ok_or_else(|| RequestError::Unavailable(NO_TIMING.into()))
    }

    pub fn info(&self) -> EntryInfo {
        EntryInfo {
            name: self.name.clone(),
            kind: self.subject.as_ref().map(Subject::kind),
            provenance: self.provenance(),
            file: self.file().map(|file| file.display().to_string()).unwrap_or_default(),
            has_graph: self.has_graph(),
            build: self.build.clone(),
            has_dump: self.device.dump.is_some(),
            has_scopes: self.device.scopes.is_some(),
            has_pipes: self.device.pmu.is_some() || self.device.pipes.is_some(),
            is_log: self.is_log(),
            has_gpu_events: self.has_gpu_events(),
            traced_function: self.device.pipes.as_ref().and_then(|pipes| pipes.function.clone()),
        }
    }

    pub fn function_table(&self, palette: &Palette) -> Option<&FunctionTable> {
        Some(self.analyses.function_table(self.subject.as_ref()?, palette))
    }

    pub fn has_gpu_events(&self) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.gpu().is_some())
    }

    pub fn gpu_report(&self, palette: &Palette) -> Option<&GpuReport> {
        let Some(Subject::Trace(trace)) = &self.subject else { return None };
        self.analyses.gpu.get_or_init(|| gpu::report(trace, palette)).as_ref()
    }

    pub(crate) fn overview(&self, palette: &Palette) -> Result<Overview, RequestError> {
        let subject = self.timing()?;
        let gpu = self.gpu_report(palette).map(|report| &report.time);
        Ok(overview(subject, self.analyses.function_table(subject, palette), gpu))
    }

    pub fn graph(&self) -> Result<&Arc<Graph>, RequestError> {
        let build = || {
            let data = match (&self.graph_file, self.run().and_then(|run| TaskGraph::stated_by(run))) {
                (Some(file), _) => file.whole().0.clone()?,
                (None, Some(stated)) => Arc::new(stated),
                (None, None) if self.is_trace() => return Err(self.not_a_run()),
                (None, None) => {
                    return unavailable(
                        "there is no task graph; record with `enable_dep_gen=True` to get a `deps.json`",
                    );
                }
            };
            let names =
                self.run().filter(|_| !self.has_foreign_graph).map_or(&self.function_names, |run| &run.function_names);
            Ok(Arc::new(Graph::new(data, names, self.id_layout())))
        };
        self.analyses.graph.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    pub fn schedule(&self) -> Result<&Schedule, RequestError> {
        let build = || match self.run() {
            _ if self.is_trace() => Err(self.not_a_run()),
            None => unavailable(NO_TIMING),
            Some(_) if self.has_foreign_graph => unavailable("the task graph is of another run"),
            Some(run) => {
                Schedule::new(run.clone(), self.graph()?.clone()).map_or_else(|| unavailable("no kernel ran"), Ok)
            }
        };
        self.analyses.schedule.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// What is wrong with the edges. Reads them, if that has not been done.
    pub fn graph_findings(&self) -> Vec<Finding> {
        let of_file = self.graph_file.iter().flat_map(|file| file.whole().1.clone());
        let cycle = self.graph().ok().and_then(|graph| graph.cycle_finding());
        let cycle =
            cycle.map(|finding| self.graph_file.iter().fold(finding, |it, graph| it.in_file(graph.source.path())));
        of_file.chain(cycle).map(|finding| finding.in_run(&self.name)).collect()
    }
}
