//! Joins GPU events to their launches by `correlation`, and launches to their operators by nesting.
//!
//! ```text
//! thread   [ aten::linear ──────────────────── ]
//!             [ aten::addmm ───────────────── ]       the innermost operator around the launch
//!                [ cudaLaunchKernel, 7 ]
//! stream                              [ gemm, 7 ]
//! ```
//!
//! In newer files a launch's `External id` names its operator too. In older ones it does not, so it is never used.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use tilescope_model::gpu::{
    Gpu, GpuActivity, GpuEvent, GpuModel, GpuWork, HostThread, InductorKernel, LaunchConfig, OperatorCall,
    ProfilerStep, RuntimeCall,
};
use tilescope_model::{NameId, Shape, Span, Spans, Ticks, Trace};

use super::arguments::InputTexts;
use super::{Arguments, Category, inputs};
use crate::tally::{Fault, Tally};

const NO_DEVICE: Fault = Fault::invalid("GPU event", "left out of the GPU's times for want of a `device`");

/// A kernel whose name holds one of these, in any case, is communication.
/// The last two are of PyTorch's symmetric memory. `all_reduce` alone would take in Inductor's fused kernels.
const COLLECTIVES: [&str; 5] = ["nccl", "rccl", "cross_device_reduce", "multimem_", "_shot_all_reduce"];

/// What the spans with one label are.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Work(GpuWork),
    Call { synchronises: bool },
    Operator,
    Step,
    Python,
    Other,
}

fn role_of(name: &str, category: Option<&str>) -> Role {
    match category.and_then(Category::parse) {
        Some(Category::Kernel) if is_collective(name) => Role::Work(GpuWork::Communication),
        Some(Category::Kernel) => Role::Work(GpuWork::Compute),
        Some(Category::Copy) => Role::Work(GpuWork::Copy),
        Some(Category::Fill) => Role::Work(GpuWork::Fill),
        Some(Category::RuntimeCall) => Role::Call { synchronises: synchronises(name) },
        Some(Category::Operator | Category::Annotation) if name.starts_with("ProfilerStep#") => Role::Step,
        Some(Category::Operator) => Role::Operator,
        Some(Category::Python) => Role::Python,
        Some(Category::Annotation) | None => Role::Other,
    }
}

fn is_collective(kernel: &str) -> bool {
    let kernel = kernel.to_ascii_lowercase();
    COLLECTIVES.iter().any(|word| kernel.contains(word))
}

fn synchronises(call: &str) -> bool {
    let is_blocking_copy = call.contains("Memcpy") && !call.contains("Async");
    call.contains("Synchronize") || is_blocking_copy || matches!(call, "cudaFree" | "hipFree")
}

/// Numbers values in order of first appearance.
struct Numbered<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn new() -> Self {
        Numbered { values: Vec::new(), numbers: FxHashMap::default() }
    }

    fn number(&mut self, value: &T) -> u32 {
        if let Some(&number) = self.numbers.get(value) {
            return number;
        }
        let number = self.values.len() as u32;
        self.values.push(value.clone());
        self.numbers.insert(value.clone(), number);
        number
    }
}

struct Linker<'a> {
    trace: &'a Trace,
    arguments: &'a Arguments,
    /// Indexed by label.
    roles: Vec<Role>,
    activity: GpuActivity,
    /// Each call's correlation, start and index.
    correlations: Vec<(u64, Ticks, u32)>,
    configs: Numbered<LaunchConfig>,
    inputs: Numbered<InputTexts>,
    inductor_kernels: Numbered<InductorKernel>,
}

/// `None` if the trace has no GPU event.
pub(in crate::chrome) fn link(
    trace: &Trace,
    arguments: &Arguments,
    gpu_models: &BTreeMap<u32, GpuModel>,
    tally: &mut Tally,
) -> Option<GpuActivity> {
    if !arguments.has_gpu_events() {
        return None;
    }
    let functions = (0..trace.tracks.names.iter().len() as u32).map(|label| trace.function(NameId(label)));
    let mut linker = Linker {
        trace,
        arguments,
        roles: functions.map(|(name, category)| role_of(name, category)).collect(),
        activity: GpuActivity::default(),
        correlations: Vec::new(),
        configs: Numbered::new(),
        inputs: Numbered::new(),
        inductor_kernels: Numbered::new(),
    };
    for (group, tracks) in (0..).zip(trace.tracks.groups.iter().map(|group| &group.tracks)) {
        for (track, spans) in (0..).zip(tracks.iter().map(|track| &track.spans)) {
            linker.add_thread(HostThread { group, track }, spans);
        }
    }
    linker.correlations.sort_unstable();
    linker.add_devices(gpu_models, tally);
    Some(linker.finish()).filter(|activity| !activity.devices.is_empty())
}

impl Linker<'_> {
    fn add_thread(&mut self, thread: HostThread, spans: &Spans) {
        let mut operators = Vec::new();
        let mut calls = Vec::new();
        for index in (0..spans.len()).filter(|&index| spans.shape[index] == Shape::Interval) {
            let label = spans.name[index];
            match self.roles[label.0 as usize] {
                Role::Operator => operators.push(index),
                Role::Call { synchronises } => calls.push((index, synchronises)),
                Role::Step => {
                    self.activity.steps.push(ProfilerStep { label, start: spans.start[index], end: spans.end[index] })
                }
                Role::Python => self.activity.has_python_stacks = true,
                Role::Work(_) | Role::Other => {}
            }
        }

        let mut operators = operators.into_iter().peekable();
        // The operators that have begun, with ever earlier ends. Each gets its number with its first call.
        let mut open: Vec<(usize, Option<u32>)> = Vec::new();
        for (index, synchronises) in calls {
            let Span { name: label, start, end, record, .. } = spans.get(index);
            while let Some(next) = operators.next_if(|&next| spans.start[next] <= start) {
                while open.pop_if(|(earlier, _)| spans.end[*earlier] <= spans.end[next]).is_some() {}
                open.push((next, None));
            }
            let enclosing = open.partition_point(|&(operator, _)| spans.end[operator] >= end);
            let innermost = open[..enclosing].last_mut();
            let operator = innermost
                .map(|(operator, number)| *number.get_or_insert_with(|| self.add_operator(spans.get(*operator))));
            if let Some(&correlation) = self.arguments.correlations.get(record) {
                self.correlations.push((correlation, start, self.activity.calls.len() as u32));
            }
            self.activity.calls.push(RuntimeCall { label, thread, start, end, synchronises, operator });
        }
    }

    fn add_operator(&mut self, span: Span) -> u32 {
        let inputs = self.arguments.inputs.get(span.record).map(|texts| self.inputs.number(texts));
        let inductor_kernel =
            self.arguments.inductor_kernels.get(span.record).map(|kernel| self.inductor_kernels.number(kernel));
        self.activity.operators.push(OperatorCall { label: span.name, inputs, inductor_kernel });
        self.activity.operators.len() as u32 - 1
    }

    /// A file that was merged from several recordings repeats correlations. The last call before the event is taken.
    fn launch(&self, correlation: u64, event_start: Ticks) -> Option<u32> {
        let after =
            self.correlations.partition_point(|&(other, start, _)| (other, start) <= (correlation, event_start));
        // The GPU's clock may run ahead of the host's, so that an event seems to start before its launch.
        let candidates = [after.checked_sub(1), Some(after)].into_iter().flatten();
        let mut calls = candidates.filter_map(|at| self.correlations.get(at));
        calls.find(|call| call.0 == correlation).map(|call| call.2)
    }

    fn add_devices(&mut self, models: &BTreeMap<u32, GpuModel>, tally: &mut Tally) {
        let mut devices: BTreeMap<u32, Gpu> = BTreeMap::new();
        for (group, tracks) in self.trace.tracks.groups.iter().map(|group| &group.tracks).enumerate() {
            for span in tracks.iter().flat_map(|track| track.spans.iter()) {
                let (Role::Work(work), Shape::Interval) = (self.roles[span.name.0 as usize], span.shape) else {
                    continue;
                };
                let Some(on_device) = self.arguments.on_device.get(span.record) else {
                    tally.add(NO_DEVICE, span.record);
                    continue;
                };
                let event = GpuEvent {
                    label: span.name,
                    work,
                    stream: on_device.stream,
                    start: span.start,
                    end: span.end,
                    config: self.configs.number(&on_device.config),
                    launch: on_device.correlation.and_then(|correlation| self.launch(correlation, span.start)),
                };
                self.mark_blocking_copy(&event);
                let id = on_device.device;
                let new_device =
                    || Gpu { id, model: models.get(&id).cloned().unwrap_or_default(), group, events: Vec::new() };
                devices.entry(id).or_insert_with(new_device).events.push(event);
            }
        }
        self.activity.devices = devices.into_values().collect();
    }

    /// Even `cudaMemcpyAsync` waits for a copy into memory that is not pinned.
    fn mark_blocking_copy(&mut self, event: &GpuEvent) {
        if let (GpuWork::Copy, Some(launch)) = (event.work, event.launch)
            && self.trace.function(event.label).0.ends_with("(Device -> Pageable)")
        {
            self.activity.calls[launch as usize].synchronises = true;
        }
    }

    fn finish(self) -> GpuActivity {
        let mut activity = self.activity;
        for device in &mut activity.devices {
            device.events.sort_by_key(|event| event.start);
        }
        activity.steps.sort_by_key(|step| step.start);
        let texts = &self.arguments.texts;
        let describe =
            |input: &InputTexts| inputs::describe(&texts[input.dimensions], input.types.map(|types| &texts[types]));
        activity.inputs = self.inputs.values.iter().map(describe).collect();
        activity.configs = self.configs.values;
        activity.inductor_kernels = self.inductor_kernels.values;
        activity
    }
}
