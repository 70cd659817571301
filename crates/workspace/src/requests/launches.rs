//! The window's questions about one of Triton's kernels.

use serde::{Deserialize, Serialize};
use tilescope_analysis::kernels::{KernelDetails, LaunchDetails, LaunchFilter, LaunchPage};
use tilescope_model::Job;
use ts_rs::TS;

use crate::request::MAX_ROWS;
use crate::sources::kernel_details;
use crate::{InPage, KernelRef, Request, RequestError, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct KernelDetailsRequest {
    pub kernel: KernelRef,
}

impl Request for KernelDetailsRequest {
    type Answer = KernelDetails;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "kernels' details",
        list: |workspace| workspace.all_kernels().map(|kernel| Self { kernel: kernel.into() }).collect(),
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(kernel_details(workspace, &workspace.triton_kernel(&self.kernel)?))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LaunchesRequest {
    pub kernel: KernelRef,
    pub filter: String,
    pub start: usize,
    pub count: usize,
}

impl Request for LaunchesRequest {
    type Answer = LaunchPage;
    const IN_PAGE: InPage<Self> = InPage::Ranked;
    const NEEDS_BINARY: Option<&'static str> = Some("Filtering launches");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let kernel = workspace.triton_kernel(&self.kernel)?;
        LaunchFilter::check(&self.filter, [&kernel]).map_err(RequestError::Invalid)?;
        let end = self.start.saturating_add(self.count.min(MAX_ROWS));
        kernel.launch_page(&self.filter, self.start..end).map_err(RequestError::Invalid)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LaunchRequest {
    pub kernel: KernelRef,
    pub position: usize,
}

impl Request for LaunchRequest {
    type Answer = LaunchDetails;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let details = workspace.triton_kernel(&self.kernel)?.launch_details(self.position);
        details.ok_or_else(|| RequestError::Invalid("that launch is not in this trace".into()))
    }
}
