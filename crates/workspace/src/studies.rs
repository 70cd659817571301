//! Answers that need the task graph, for every run that has one.

use serde::Serialize;
use serde_json::Value;
use tilescope_analysis::graph::{Argument, EdgeList, EdgeMode, Graph, GraphSummary, TaskDetails};
use tilescope_analysis::schedule::{CriticalPath, Limits, PathOptions, Reports, Scale, WhatIf, reports};
use tilescope_formats::read_record;
use tilescope_model::{Code, Finding, Provenance, TaskId};

use crate::entry::Entry;
use crate::{QueryError, Workspace};

/// One answer for each run, and what the user should know about them.
#[derive(Clone, Debug, Serialize)]
pub struct Study<Answer> {
    pub runs: Vec<OfRun<Answer>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
pub struct OfRun<Answer> {
    pub name: String,
    pub provenance: Provenance,
    #[serde(flatten)]
    pub answer: Answer,
}

#[derive(Clone, Debug, Serialize)]
pub struct Deps {
    #[serde(flatten)]
    pub summary: GraphSummary,
    pub listed: Option<EdgeList>,
    pub task: Option<TaskDetails>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathStudy {
    #[serde(flatten)]
    pub path: CriticalPath,
    pub limits: Limits,
    pub what_if: Option<WhatIf>,
}

impl Workspace {
    /// `list` is a mode and how many of its edges to give.
    pub fn deps(
        &self,
        run: Option<&str>,
        list: Option<(EdgeMode, usize)>,
        task: Option<&str>,
    ) -> Result<Study<Deps>, QueryError> {
        let task_id = task
            .map(|text| TaskId::parse(text).ok_or_else(|| invalid(format!("`{text}` is not a task's label or id"))));
        let task_id = task_id.transpose()?;
        let study = self.study(run, |entry, _| {
            let graph = entry.graph()?;
            let listed = list.map(|(mode, most)| graph.list_edges(mode, most));
            Ok(Deps {
                summary: graph.summary(),
                listed,
                task: task_id.and_then(|id| self.task_details(entry, id).ok()),
            })
        })?;
        match task {
            Some(text) if study.runs.iter().all(|run| run.answer.task.is_none()) => {
                Err(invalid(format!("no task is called `{text}`")))
            }
            _ => Ok(study),
        }
    }

    pub fn critical_path(
        &self,
        run: Option<&str>,
        options: PathOptions,
        scales: &[Scale],
    ) -> Result<Study<PathStudy>, QueryError> {
        let study = self.study(run, |entry, findings| {
            let schedule = entry.schedule()?;
            let (path, limits) =
                rayon::join(|| schedule.critical_path(options, self.palette()), || schedule.limits().clone());
            findings.extend(schedule.edges_against_time());
            findings.extend(needs_level_two(entry, "Splitting gaps into detection, scheduling and pickup"));
            let what_if = (!scales.is_empty()).then(|| schedule.what_if(scales).map_err(invalid)).transpose()?;
            Ok(PathStudy { path, limits, what_if })
        })?;
        let schedules: Vec<_> = self.select(run)?.into_iter().filter_map(|entry| entry.schedule().ok()).collect();
        match scales.iter().find(|scale| !schedules.iter().any(|schedule| schedule.has_function(&scale.function))) {
            Some(scale) => Err(invalid(format!(
                "no function is called `{}`; there are {}",
                scale.function,
                schedules[0].function_names()
            ))),
            None => Ok(study),
        }
    }

    pub fn scheduling(&self, run: Option<&str>, most: usize) -> Result<Study<Reports>, QueryError> {
        self.study(run, |entry, findings| {
            if entry.is_trace() {
                return Err(QueryError::Unavailable("these reports need a PyPTO run, not a trace".into()));
            }
            let note =
                |reason: QueryError| Finding::new(Code::NotAnalysed, format!("Some reports are missing: {reason}."));
            findings.extend(entry.schedule().err().map(|reason| note(reason).in_run(&entry.name)));
            findings.extend(needs_level_two(entry, "Measuring early dispatch and scheduler overhead"));
            Ok(entry.reports(most))
        })
    }

    /// It fails only if no run can answer. A run that cannot, beside others that can, gets a note.
    fn study<Answer>(
        &self,
        run: Option<&str>,
        answer: impl Fn(&Entry, &mut Vec<Finding>) -> Result<Answer, QueryError>,
    ) -> Result<Study<Answer>, QueryError> {
        self.palette();
        let mut study = Study { runs: Vec::new(), findings: self.input_findings().to_vec() };
        let mut first_failure = None;
        for entry in self.select(run)? {
            match answer(entry, &mut study.findings) {
                Ok(answer) => {
                    study.runs.push(OfRun { name: entry.name.clone(), provenance: entry.provenance(), answer })
                }
                Err(reason) => {
                    let note = Finding::new(Code::NotAnalysed, format!("{} is left out: {reason}.", entry.name));
                    study.findings.extend((!entry.is_trace()).then(|| note.in_run(&entry.name)));
                    first_failure.get_or_insert(reason);
                }
            }
            study.findings.extend(entry.graph_findings());
        }
        study.findings = ranked(study.findings);
        first_failure.filter(|_| study.runs.is_empty()).map_or(Ok(study), Err)
    }

    pub(crate) fn task_details(&self, entry: &Entry, id: TaskId) -> Result<TaskDetails, QueryError> {
        let graph = entry.graph()?;
        let missing = || QueryError::Unavailable("the task graph does not have this task".into());
        let mut details = graph.task_details(id, self.palette()).ok_or_else(missing)?;
        details.timing = entry.schedule().ok().and_then(|schedule| schedule.task_timing(id));
        let record = entry
            .graph_file
            .as_ref()
            .zip(details.record)
            .and_then(|(it, record)| read_record(&it.file.source, record).ok());
        details.arguments = arguments(graph, id, &record.unwrap_or_default()["args"]);
        Ok(details)
    }
}

impl Entry {
    pub(crate) fn reports(&self, most: usize) -> Reports {
        reports(self.run().map(|run| &**run), self.graph().ok().map(|graph| &**graph), self.schedule().ok(), most)
    }
}

/// The most important first, and each once: two passes over a file find the same faults.
pub(crate) fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = rustc_hash::FxHashSet::default();
    findings.retain(|it| {
        seen.insert((
            it.code,
            it.message.clone(),
            it.location.as_ref().map(|at| at.file.clone()),
            it.run.clone(),
            it.build.as_ref().map(|at| at.compilation),
        ))
    });
    findings.sort_by(Finding::by_importance);
    findings
}

fn invalid(reason: String) -> QueryError {
    QueryError::Invalid(reason)
}

fn needs_level_two(entry: &Entry, what: &str) -> Option<Finding> {
    let run = entry.run().filter(|run| run.slices.handoff.iter().all(Option::is_none))?;
    let finding = Finding::new(
        Code::LevelTooLow,
        format!("{what} needs dispatch and finish times, which collection level 2 adds."),
    );
    Some(finding.in_run(&run.name).in_file(&run.file).remedy("Record with `enable_chip_swimlane=2` or higher."))
}

fn arguments(graph: &Graph, task: TaskId, recorded: &Value) -> Vec<Argument> {
    let recorded = recorded.as_array().map(Vec::as_slice).unwrap_or_default();
    let text = |value: &Value| value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string));
    let numbers = |value: &Value| value.as_array()?.iter().map(Value::as_i64).collect();
    // The runtime allocates an `OUTPUT`, so only the edges say which tensor it became.
    let is_allocated = |argument: &Value| argument["type"] == "OUTPUT";
    let created = graph.created_tensor(task).filter(|_| recorded.iter().filter(|it| is_allocated(it)).count() == 1);
    let argument = |(position, it): (usize, &Value)| Argument {
        index: it["idx"].as_u64().map_or(position, |index| index as usize),
        direction: text(&it["type"]).unwrap_or_default(),
        tensor: text(&it["tensor_id"])
            .and_then(|id| graph.tensor_name(id.parse().ok()?))
            .or(created.clone().filter(|_| is_allocated(it))),
        data_type: text(&it["dtype"]),
        shape: numbers(&it["shape"]),
        strides: numbers(&it["strides"]),
        offset: text(&it["start_offset"]),
    };
    recorded.iter().enumerate().map(argument).collect()
}
