//! What a profiler's trace says about GPUs: their work, and the host's calls that launched it.

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::{NameId, Ticks};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum GpuWork {
    /// Any kernel that is not communication.
    Compute,
    Communication,
    Copy,
    Fill,
}

impl GpuWork {
    pub fn is_kernel(self) -> bool {
        matches!(self, GpuWork::Compute | GpuWork::Communication)
    }
}

/// How a kernel was launched. AMD's traces have no registers and no shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema, TS)]
pub struct LaunchConfig {
    pub grid: Option<[u32; 3]>,
    pub block: Option<[u32; 3]>,
    /// Of one thread.
    pub registers: Option<u32>,
    /// Of one block, static and dynamic together.
    pub shared_bytes: Option<u32>,
}

/// What Inductor records on the operator that launches one of its Triton kernels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema, TS)]
pub struct InductorKernel {
    #[serde(serialize_with = "crate::marking::prose")]
    pub kernel_file: Option<String>,
    pub num_warps: Option<u32>,
    pub num_stages: Option<u32>,
    /// Such as `XBLOCK=2,R0_BLOCK=2048`.
    pub kernel_kwargs: Option<String>,
}

/// A kernel, a copy or a fill. Each `label` in this module is that of a span of the trace.
#[derive(Clone, Copy, Debug)]
pub struct GpuEvent {
    pub label: NameId,
    pub work: GpuWork,
    pub stream: Option<i64>,
    pub start: Ticks,
    pub end: Ticks,
    /// An index into [`GpuActivity::configs`].
    pub config: u32,
    /// An index into [`GpuActivity::calls`]. What was queued before the recording began has no launch.
    pub launch: Option<u32>,
}

/// What kind of GPU a trace says that it is.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct GpuModel {
    pub name: Option<String>,
    /// Major and minor: 9 and 0 for `sm_90`, and 9 and 4 for `gfx942`.
    pub capability: Option<[u32; 2]>,
    pub warp_size: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Gpu {
    pub id: u32,
    pub model: GpuModel,
    /// The group of tracks that has its streams.
    pub group: usize,
    /// In order of their start. There is at least one.
    pub events: Vec<GpuEvent>,
}

/// A track of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostThread {
    pub group: u32,
    pub track: u32,
}

/// A call of the GPU's runtime or driver.
#[derive(Clone, Copy, Debug)]
pub struct RuntimeCall {
    pub label: NameId,
    pub thread: HostThread,
    pub start: Ticks,
    pub end: Ticks,
    /// Whether it returns only when the GPU has finished earlier work.
    pub synchronises: bool,
    /// The innermost operator that encloses it, as an index into [`GpuActivity::operators`].
    pub operator: Option<u32>,
}

/// One call of an operator, such as `aten::mm`.
#[derive(Clone, Copy, Debug)]
pub struct OperatorCall {
    pub label: NameId,
    /// An index into [`GpuActivity::inputs`], if shapes were recorded.
    pub inputs: Option<u32>,
    /// An index into [`GpuActivity::inductor_kernels`].
    pub inductor_kernel: Option<u32>,
}

/// One step of the profiler's schedule, on the host.
#[derive(Clone, Copy, Debug)]
pub struct ProfilerStep {
    pub label: NameId,
    pub start: Ticks,
    pub end: Ticks,
}

#[derive(Clone, Debug, Default)]
pub struct GpuActivity {
    /// Those with an event, by id.
    pub devices: Vec<Gpu>,
    /// By thread, and then in order of their start.
    pub calls: Vec<RuntimeCall>,
    /// Only those that made a call.
    pub operators: Vec<OperatorCall>,
    /// In order of their start.
    pub steps: Vec<ProfilerStep>,
    pub configs: Vec<LaunchConfig>,
    /// The types and shapes of an operator's tensors, such as `float[8, 64], float[64]`.
    pub inputs: Vec<String>,
    pub inductor_kernels: Vec<InductorKernel>,
    /// Whether Python's calls were recorded, which slows the host down.
    pub has_python_stacks: bool,
}

impl GpuActivity {
    pub fn events(&self) -> impl Iterator<Item = &GpuEvent> {
        self.devices.iter().flat_map(|device| &device.events)
    }

    pub fn launch_of(&self, event: &GpuEvent) -> Option<&RuntimeCall> {
        Some(&self.calls[event.launch? as usize])
    }

    pub fn operator_of(&self, event: &GpuEvent) -> Option<&OperatorCall> {
        Some(&self.operators[self.launch_of(event)?.operator? as usize])
    }

    /// The index of the step in which the event was launched. The GPU may run it much later.
    pub fn step_of(&self, event: &GpuEvent) -> Option<usize> {
        let launched = self.launch_of(event)?.start;
        let step = self.steps.partition_point(|step| step.start <= launched).checked_sub(1)?;
        (launched <= self.steps[step].end).then_some(step)
    }
}
