//! `rings`: how large each of the runtime's rings must be, and how full a recorded run made them.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::device::scopes::{RingUse, ScopeUse, open_scopes, scope_uses};
use tilescope_model::wording::sentence;
use tilescope_model::{Code, Finding, Job, Location, ranked};
use tilescope_semantics::Limits;
use tilescope_semantics::rings::{Demand, Peak, RingDemand, Script, least_window};
use ts_rs::TS;

use crate::{ChipProgram, InPage, Reply, Request, RequestError, Workspace};

const NOTHING: &str = "there is no build that PyPTO itself made with snapshots, and no `scope_stats.jsonl`; name the kernel's file, or record \
    with `RunConfig(enable_scope_stats=True)`";

#[derive(Clone, Debug, Args, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct RingsRequest {
    /// Only this run and its build
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Rings {
    /// From the program: one for each of the four, or none without a program. For several programs, the greatest.
    pub rings: Vec<Ring>,
    /// Sizes that are enough. `None` without a program, or if its demand depends on what is not known.
    pub run_config: Option<String>,
    /// From scope statistics: each ring of each run, and each scope that ended.
    pub recorded: Vec<RingUse>,
    pub scopes: Vec<ScopeUse>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Ring {
    pub ring: usize,
    /// The most tasks and allocations that it holds at once, and the smallest window for that.
    pub slots: u64,
    pub least_window: u64,
    /// A smaller heap fails. With the second figure, the tensors fit wherever in the ring they begin.
    pub heap_bytes: u64,
    pub enough_heap_bytes: u64,
    /// The scopes that then hold it.
    pub scope_of_slots: Option<Location>,
    pub scope_of_heap: Option<Location>,
}

/// `of_programs` has the demands of which `greatest` is the greatest.
fn rings_for(greatest: &Demand, of_programs: &[(&ChipProgram, Demand)]) -> Vec<Ring> {
    let mut rings = Vec::new();
    for (number, ring) in greatest.rings.iter().enumerate() {
        let scope_of = |peak: fn(&RingDemand) -> &Peak| {
            let has_it = |(_, own): &&(_, Demand)| peak(&own.rings[number]).amount == peak(ring).amount;
            let (program, own) = of_programs.iter().find(has_it)?;
            program.locate(peak(&own.rings[number]).scope.as_ref()?)
        };
        rings.push(Ring {
            ring: number,
            slots: ring.slots.amount,
            least_window: least_window(ring.slots.amount),
            heap_bytes: ring.heap_bytes.amount,
            enough_heap_bytes: ring.enough_heap_bytes,
            scope_of_slots: scope_of(|ring| &ring.slots),
            scope_of_heap: scope_of(|ring| &ring.heap_bytes),
        });
    }
    rings
}

fn add_findings(program: &ChipProgram, demand: &Demand, findings: &mut Vec<Finding>) {
    for (place, warning) in demand.past_defaults(Script::default()) {
        let finding = Finding::new(warning.code, warning.message);
        findings.push(Finding { location: program.locate(&place), remedy: warning.remedy, ..finding });
    }
    for (place, reason) in &demand.gaps {
        let message =
            format!("The demand may be larger, from line {} of `{}`. {}", place.line, place.function, sentence(reason));
        let finding = Finding::new(Code::UnknownDemand, message).remedy("Give --shape, --scalar or --inputs.");
        findings.push(Finding { location: program.locate(place), ..finding });
    }
}

/// Of programs alone, with no workspace.
pub fn rings_of(programs: &[ChipProgram], limits: Limits, job: &Job) -> Result<Reply<Rings>, RequestError> {
    let mut reply = Reply::<Rings>::default();
    let mut demands = Vec::new();
    job.begin("Following the orchestration", 0);
    for program in programs {
        let Some(demand) = program.demand(limits, job) else { continue };
        job.check()?;
        add_findings(program, &demand, &mut reply.findings);
        demands.push((program, demand));
    }
    if let Some(greatest) = demands.iter().map(|(_, demand)| demand.clone()).reduce(Demand::greater) {
        reply.answer.rings = rings_for(&greatest, &demands);
        reply.answer.run_config = greatest.gaps.is_empty().then(|| greatest.run_config());
    }
    Ok(reply)
}

impl RingsRequest {
    /// `programs` stand in for the builds.
    pub fn answer_for(
        &self,
        workspace: &Workspace,
        programs: &[ChipProgram],
        limits: Limits,
        job: &Job,
    ) -> Result<Reply<Rings>, RequestError> {
        let Reply { mut answer, mut findings } = rings_of(programs, limits, job)?;
        let runs = match workspace.runs_with(self.run.as_deref(), |run| run.device.scopes.is_some(), NOTHING) {
            Err(RequestError::Unavailable(_)) if !answer.rings.is_empty() => Vec::new(),
            runs => runs?,
        };
        for (run, statistics) in runs.iter().filter_map(|run| Some((&run.name, run.device.scopes.as_ref()?))) {
            let (scopes, rings) = scope_uses(run, statistics);
            answer.scopes.extend(scopes);
            answer.recorded.extend(rings);
            findings.extend(open_scopes(run, statistics));
        }
        findings.extend(workspace.input_findings.iter().cloned());
        Ok(Reply { answer, findings: ranked(findings) })
    }

    pub fn builds<'a>(&self, workspace: &'a Workspace) -> Result<Vec<ChipProgram<'a>>, RequestError> {
        Ok(match &self.run {
            Some(run) => ChipProgram::of_run(workspace, workspace.run(run)?),
            None => ChipProgram::all_in(workspace),
        })
    }
}

impl Request for RingsRequest {
    type Answer = Reply<Rings>;

    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "tables of rings",
        list: |workspace| {
            let runs = workspace.runs.iter().filter(|run| run.device.scopes.is_some());
            runs.map(|run| Self { run: Some(run.name.clone()) }).collect()
        },
    };
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        self.answer_for(workspace, &self.builds(workspace)?, Limits::default(), job)
    }
}
