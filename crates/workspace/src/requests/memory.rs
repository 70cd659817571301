//! `memory`: where a PyPTO build's tiles and a GPU kernel's shared buffers lie, and what overflows or is overwritten.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::memory::{MemoryOptions, MemoryPlan, SpaceMap};
use tilescope_model::kernel_names::is_part;
use tilescope_model::{Code, Job, Platform, Space, ranked};
use ts_rs::TS;

use crate::sources::placed_in_source;
use crate::values::{platform, space};
use crate::{InPage, Reply, Request, RequestError, Selection, Workspace};

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct MemoryRequest {
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
    /// Map this snapshot [default: the one that gave addresses, or else the last]
    #[arg(long, value_name = "STAGE")]
    pub stage: Option<String>,
    /// The same, by its position among the stages, from 0.
    #[arg(skip)]
    pub position: Option<usize>,
    /// Only this space: Vec, Mat, Left, Right, Acc, Bias, LeftScale, RightScale or Shared
    #[arg(long, value_parser = space)]
    pub space: Option<Space>,
    /// Take the capacities of a2a3 or a5 [default: the build's]
    #[arg(long, value_parser = platform)]
    pub platform: Option<Platform>,
    /// The most rows in the overview
    #[arg(long, value_name = "N", default_value_t = 24)]
    #[serde(skip)]
    pub top: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Memory {
    pub plans: Vec<MemoryPlan>,
    pub memory: Vec<BuildMap>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct BuildMap {
    pub build: String,
    pub compilation: usize,
    #[serde(flatten)]
    pub map: SpaceMap,
}

impl Request for MemoryRequest {
    type Answer = Reply<Memory>;
    const IN_PAGE: InPage<Self> = InPage::Ranked;
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let kernels = workspace.select_kernels(&self.selection, job)?;
        let mut findings = workspace.build_findings(self.selection.build.as_deref());
        findings.retain(|finding| !matches!(finding.code, Code::PerfHint | Code::CompilerWarning));

        let mut answer = Memory { plans: Vec::new(), memory: Vec::new() };
        let mut why_no_plan = "no compilation was recorded".to_owned();
        job.begin("Mapping memory", kernels.len() as u64);
        for (entry, kernel) in kernels {
            job.check()?;
            let stage = match &self.stage {
                Some(name) => Some(kernel.stage_called(name).map_err(RequestError::Invalid)?),
                None => self.position.or(entry.named_stage(kernel).filter(|_| !kernel.is_for_gpu())),
            };
            let plan = kernel.memory(MemoryOptions { stage, platform: self.platform });
            findings.extend(placed_in_source(
                kernel.memory_findings(plan.as_ref().ok()),
                entry,
                kernel,
                &workspace.options,
            ));
            match plan {
                Ok(mut plan) => {
                    let maps = plan.memory.drain(..).filter(|map| self.keeps(map));
                    answer.memory.extend(maps.map(|map| BuildMap {
                        build: kernel.open.name.clone(),
                        compilation: kernel.position,
                        map,
                    }));
                    answer.plans.push(plan);
                }
                Err(reason) => why_no_plan = reason,
            }
            job.advance(1);
        }
        if answer.plans.is_empty() {
            return Err(RequestError::Unavailable(why_no_plan));
        }
        Ok(Reply { answer, findings: ranked(findings) })
    }
}

impl MemoryRequest {
    fn keeps(&self, map: &SpaceMap) -> bool {
        let is_of_function = self.selection.function.as_ref().is_none_or(|function| is_part(&map.function, function));
        is_of_function && self.space.is_none_or(|space| space == map.space)
    }
}
