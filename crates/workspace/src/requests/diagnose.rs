//! `diagnose`: why a call hung or died, from its log and from whatever of its run and its program is open.

use crate::ProgramChoice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::device::failures::{explain, name_of, resource_of};
use tilescope_model::device::{Resource, RuntimeFailure, RuntimeLog, TaskState};
use tilescope_model::kernel_names::without_spmd;
use tilescope_model::wording::listed;
use tilescope_model::{Code, Evidence, Finding, FunctionId, Job, SourcePlace, TaskId, ranked};
use tilescope_semantics::rings::{Demand, RingDemand, least_window};
use ts_rs::TS;

use crate::{ChipProgram, InPage, Reply, Request, RequestError, RunEntry, Workspace};

const NO_LOG: &str =
    "there is no log of PyPTO's runtime; save the script's output, as in `python run.py > run.log 2>&1`";

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct DiagnoseRequest {}

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Diagnosis {
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
#[ts(rename = "CallFailure")]
pub struct Failure {
    /// The log's name, and the line of the first cause.
    pub log: String,
    pub line: u64,
    /// The runtime's own. On a chip, Python raises another.
    pub code: u32,
    pub name: Option<&'static str>,
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub cause: String,
    pub remedy: String,
    /// The run whose files named the tasks.
    pub run: Option<String>,
    pub stuck: Option<NamedTask>,
    /// Where its function is.
    pub source: Option<SourcePlace>,
    /// Those that cannot start before it ends, as far as the log or a task graph says.
    pub waiting: Vec<NamedTask>,
    /// What was full.
    pub ring: Option<u8>,
    pub resource: Option<Resource>,
    pub capacity: Option<u64>,
    pub requested: Option<u64>,
    /// What the program needs of that at least.
    pub needed: Option<u64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct NamedTask {
    pub id: TaskId,
    pub label: String,
    pub function: Option<String>,
}

impl NamedTask {
    pub fn in_words(&self) -> String {
        self.function.as_ref().map_or(format!("task {}", self.label), |name| format!("`{name}` ({})", self.label))
    }
}

/// What is open beside the logs. Ids and names hold only within one program, so with several nothing is taken.
struct Context<'a> {
    run: Option<&'a RunEntry>,
    program: Option<&'a ChipProgram<'a>>,
    demand: Option<Demand>,
}

impl Context<'_> {
    fn function_of(&self, id: TaskId, failure: &RuntimeFailure) -> Option<String> {
        let of_run = |run: &RunEntry| {
            let logged = failure.stalled.iter().find(|task| task.id == id).map(|task| task.functions.clone());
            let dumped = || Some(run.device.dump.as_ref()?.records_of(id).first()?.functions.clone());
            let in_graph = || Some(run.graph_file.as_ref()?.tasks.get(id)?.kernels?.0.into_iter().flatten().collect());
            let functions: Vec<FunctionId> = logged.or_else(dumped).or_else(in_graph)?;
            run.function_name(*functions.first()?).map(|_| run.task_function(&functions))
        };
        let submitted = || {
            let function = &self.demand.as_ref()?.tasks.iter().find(|task| task.id == id)?.function;
            Some(without_spmd(function).to_owned()).filter(|name| !name.is_empty())
        };
        self.run.and_then(of_run).or_else(submitted)
    }

    fn named(&self, id: TaskId, failure: &RuntimeFailure) -> NamedTask {
        let label = self.run.map(RunEntry::id_layout).unwrap_or_default().label(id);
        NamedTask { id, label, function: self.function_of(id, failure) }
    }

    fn waiting_for(&self, stuck: Option<TaskId>, failure: &RuntimeFailure) -> Vec<TaskId> {
        let graph = self.run.and_then(|run| run.graph().ok());
        if let Some((graph, stuck)) = graph.zip(stuck) {
            return graph.held_up_by(stuck).into_iter().map(|task| task.id).collect();
        }
        // The runtime lists the tasks again and again while it waits.
        let mut seen = rustc_hash::FxHashSet::default();
        let waiting = failure.stalled.iter().filter(|task| task.state == TaskState::Waiting && seen.insert(task.id));
        waiting.map(|task| task.id).collect()
    }

    /// The least size of what was full.
    fn needed(&self, failure: &RuntimeFailure) -> Option<u64> {
        let ring = self.demand.as_ref()?.rings.get(usize::from(failure.ring?))?;
        match resource_of(failure.code)? {
            Resource::TaskWindow => Some(least_window(ring.slots.amount)),
            Resource::Heap => Some(ring.heap_bytes.amount),
            Resource::DepPool => None,
        }
    }

    /// Only if the program explains the failure. If the ring was as large already, this is another program, or its
    /// kernels were too slow to free the ring in time.
    fn run_config(&self, failure: &RuntimeFailure) -> Option<String> {
        let demand = self.demand.as_ref().filter(|demand| demand.gaps.is_empty())?;
        let is_short = |ring: &RingDemand| match resource_of(failure.code) {
            Some(Resource::Heap) => failure.capacity < Some(ring.enough_heap_bytes),
            _ => failure.capacity < Some(least_window(ring.enough_slots)),
        };
        let mut rings = demand.rings.iter().enumerate();
        rings
            .any(|(number, ring)| failure.ring.is_none_or(|own| usize::from(own) == number) && is_short(ring))
            .then(|| demand.run_config())
    }

    fn failure(&self, log: &str, failure: &RuntimeFailure) -> Failure {
        let running = failure.stalled.iter().find(|task| task.state == TaskState::Running).map(|task| task.id);
        let stuck = failure.stuck_task.or(running).map(|id| self.named(id, failure));
        let waiting = self.waiting_for(stuck.as_ref().map(|task| task.id), failure);
        let in_words = stuck.as_ref().map(NamedTask::in_words);
        let (cause, remedy) = explain(failure, in_words.as_deref(), self.run_config(failure).as_deref());
        Failure {
            log: log.into(),
            line: failure.line,
            code: failure.code,
            name: name_of(failure.code),
            cause,
            remedy,
            run: self.run.map(|run| run.name.clone()),
            waiting: waiting.into_iter().map(|id| self.named(id, failure)).collect(),
            source: stuck.as_ref().and_then(|task| self.program?.source_of_function(task.function.as_ref()?)),
            stuck,
            ring: failure.ring,
            resource: resource_of(failure.code),
            capacity: failure.capacity,
            requested: failure.requested,
            needed: self.needed(failure),
        }
    }
}

impl Failure {
    fn finding(&self, log: &RuntimeLog) -> Finding {
        let mut message = self.cause.clone();
        if !self.waiting.is_empty() {
            let waiting = Vec::from_iter(self.waiting.iter().map(NamedTask::in_words));
            message += &format!(" It holds up {}.", listed(&waiting, 3));
        }
        let finding = Finding::new(Code::RuntimeFailure, message).remedy(&self.remedy).at(&log.file, Some(self.line));
        let tasks = Vec::from_iter(self.stuck.iter().map(|task| task.id));
        finding.in_run(&self.log).evidence(Evidence { tasks, ..Evidence::default() })
    }
}

/// Each failure in the logs, with a finding for each.
pub(super) fn failures_in<'a>(workspace: &'a Workspace, choice: &ProgramChoice<'a>, job: &Job) -> Reply<Diagnosis> {
    let logs =
        Vec::from_iter(workspace.runs.iter().filter_map(|entry| Some((&entry.name, entry.device.log.as_ref()?))));
    let mut reply = Reply::<Diagnosis>::default();
    if logs.iter().all(|(_, log)| log.failures.is_empty()) {
        return reply;
    }
    let runs = Vec::from_iter(workspace.runs.iter().filter(|entry| !entry.is_trace()));
    let programs =
        choice.or_open(|| if workspace.builds.len() == 1 { ChipProgram::all_in(workspace) } else { Vec::new() });
    let program = if let [only] = &programs[..] { Some(only) } else { None };
    let context = Context {
        run: if let [only] = runs[..] { Some(only) } else { None },
        demand: program.and_then(|program| program.demand(choice.limits, job)),
        program,
    };
    for (name, log) in logs {
        for failure in log.failures.iter().map(|failure| context.failure(name, failure)) {
            reply.findings.push(failure.finding(log));
            reply.answer.failures.push(failure);
        }
    }
    reply
}

impl DiagnoseRequest {
    pub fn answer_for<'a>(
        &self,
        workspace: &'a Workspace,
        choice: &ProgramChoice<'a>,
        job: &Job,
    ) -> Result<Reply<Diagnosis>, RequestError> {
        workspace.runs_with(None, RunEntry::is_log, NO_LOG)?;
        let Reply { answer, findings } = failures_in(workspace, choice, job);
        Ok(Reply { answer, findings: ranked([findings, workspace.input_findings.clone()].concat()) })
    }
}

impl Request for DiagnoseRequest {
    type Answer = Reply<Diagnosis>;

    const IN_PAGE: InPage<Self> = InPage::Listed { what: "failures", list: |_| vec![Self {}] };
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        self.answer_for(workspace, &ProgramChoice::default(), job)
    }
}
