//! `pipes`: which pipe limits each core or function.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::device::pipes::{CorePipes, FunctionPipes, of_counters, of_trace};
use tilescope_model::{Finding, Job, ranked};
use ts_rs::TS;

use crate::{InPage, Reply, Request, RequestError, RunEntry, Workspace};

#[derive(Clone, Debug, Args, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct PipesRequest {
    /// Only this run, or those below it
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Pipes {
    /// From in-core traces, which are simulated.
    pub cores: Vec<CorePipes>,
    /// From `pmu.csv`.
    pub functions: Vec<FunctionPipes>,
}

impl Pipes {
    pub(super) fn add(&mut self, entry: &RunEntry, findings: &mut Vec<Finding>) {
        if let Some(trace) = &entry.device.pipes {
            self.cores.extend(of_trace(&entry.name, trace, findings));
        }
        if let Some(pmu) = &entry.device.pmu {
            self.functions.extend(of_counters(&entry.name, pmu, |id| entry.task_function(id.as_slice()), findings));
        }
    }
}

impl Request for PipesRequest {
    type Answer = Reply<Pipes>;

    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "tables of pipes",
        list: |workspace| {
            let runs = workspace.runs.iter().filter(|run| run.info().has_pipes);
            runs.map(|run| Self { run: Some(run.name.clone()) }).collect()
        },
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let reason = "there is no in-core trace and no `pmu.csv`; record the counters with `RunConfig(enable_pmu=2)`";
        let mut reply = Reply { answer: Pipes::default(), findings: workspace.input_findings.clone() };
        for entry in workspace.runs_with(self.run.as_deref(), |entry| entry.info().has_pipes, reason)? {
            reply.answer.add(entry, &mut reply.findings);
        }
        Ok(Reply { findings: ranked(reply.findings), ..reply })
    }
}
