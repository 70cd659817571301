//! The times in the runtime's logs: of each call, and of each benchmark.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_model::Job;
use tilescope_model::device::{Benchmark, Invocation};
use ts_rs::TS;

use crate::{InPage, Request, RequestError, RunEntry, Workspace};

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Calls {
    pub invocations: Vec<InLog<Invocation>>,
    pub benchmarks: Vec<InLog<Benchmark>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct InLog<T> {
    pub run: String,
    #[serde(flatten)]
    pub times: T,
}

impl Calls {
    pub(super) fn of<'a>(entries: impl IntoIterator<Item = &'a RunEntry>) -> Calls {
        let mut calls = Calls::default();
        for entry in entries {
            let Some(log) = &entry.device.log else { continue };
            calls
                .invocations
                .extend(log.invocations.iter().map(|it| InLog { run: entry.name.clone(), times: it.clone() }));
            calls
                .benchmarks
                .extend(log.benchmarks.iter().map(|it| InLog { run: entry.name.clone(), times: it.clone() }));
        }
        calls
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CallsRequest {
    pub run: String,
}

impl Request for CallsRequest {
    type Answer = Calls;

    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "times of calls",
        list: |workspace| {
            workspace.runs.iter().filter(|run| run.is_log()).map(|run| Self { run: run.name.clone() }).collect()
        },
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(Calls::of([workspace.run(&self.run)?]))
    }
}
