//! What the tensor view asks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tilescope_analysis::tensors::{PictureOptions, TensorPicture, picture};
use tilescope_ir::data::TensorPair;
use tilescope_model::Job;
use ts_rs::TS;

use super::compare::CompareLaunchesRequest;
use super::dump::dumped_values;
use super::verify::VerifyRequest;
use crate::{InPage, Request, RequestError, Selection, TensorRef, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct TensorRequest {
    pub tensor: TensorRef,
    pub options: PictureOptions,
}

fn values_of(workspace: &Workspace, tensor: &TensorRef, job: &Job) -> Result<Arc<TensorPair>, RequestError> {
    if let Some(values) = workspace.last_tensor.get(tensor) {
        return Ok(values);
    }
    match tensor {
        TensorRef::Task { run, task, argument, stage } => {
            let values = Arc::new(dumped_values(workspace, workspace.run(run)?, *task, (*argument, *stage), job)?);
            job.check()?;
            workspace.last_tensor.set(tensor.clone(), values.clone());
            Ok(values)
        }
        TensorRef::Pass { build, compilation, function } => {
            let (build, compilation, function) = (Some(build.clone()), Some(*compilation), function.clone());
            let selection = Selection { build, compilation, function, kernel: None };
            VerifyRequest { selection, ..VerifyRequest::default() }.answer(workspace, job)?;
            let values = workspace.last_tensor.get(tensor);
            values.ok_or_else(|| RequestError::Unavailable("no pass changes the result".into()))
        }
        TensorRef::Launch { before, after } => {
            let reply =
                CompareLaunchesRequest { before: before.clone(), after: after.clone() }.answer(workspace, job)?;
            let values = reply.and_then(|reply| reply.answer.first_different_launch?.values);
            let values = Arc::new(values.ok_or_else(|| RequestError::Unavailable("no launch differs".into()))?);
            workspace.last_tensor.set(tensor.clone(), values.clone());
            Ok(values)
        }
        TensorRef::Output { name } => {
            let values = workspace.options.mismatches.iter().find(|output| output.name == *name).cloned();
            values.ok_or_else(|| RequestError::Unavailable(format!("no output `{name}` differs from `run --expect`")))
        }
    }
}

impl Request for TensorRequest {
    type Answer = TensorPicture;

    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Showing a tensor's values");
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        Ok(picture(&*values_of(workspace, &self.tensor, job)?, &self.options, job)?)
    }
}
