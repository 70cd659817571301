//! Launches that were asked for and never ran, and signs of launches that ran and were never recorded.

use rustc_hash::FxHashSet;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, LaunchRole};

use super::{Jitted, names};

/// Inductor names its kernels by their kind: pointwise, reduction, persistent, template and foreach.
const INDUCTOR_PREFIXES: [&str; 5] = ["triton_poi_", "triton_red_", "triton_per_", "triton_tem_", "triton_for_"];

/// The autotuner expects some of its configurations to be refused, so those are left out.
pub(super) fn refused(kernel: &Jitted) -> Option<Finding> {
    let refusals = Vec::from_iter(kernel.jit.refusals.iter().filter(|refusal| refusal.role != LaunchRole::Benchmark));
    let reason = refusals.first()?.reason.lines().next().unwrap_or_default();
    let message = format!("{} of `{}` did not run. {reason}", counted(refusals.len(), "launch"), kernel.kernel.name);
    let finding = Finding::new(Code::RefusedLaunch, message.trim_end()).counting(refusals.len());
    Some(kernel.kernel.locate(finding, kernel.kernel.place(None)))
}

/// TritonParse writes a note in place of the arguments while a CUDA graph is recorded.
pub(super) fn in_graphs(kernels: &[Jitted]) -> Option<Finding> {
    let is_in_graph = |kernel: &&Jitted| {
        !kernel.kernel.open.build.is_capture
            && kernel
                .jit
                .launches
                .iter()
                .any(|launch| kernel.values.get(launch.fields, "extracted_args._note").is_some())
    };
    let in_graphs = Vec::from_iter(kernels.iter().filter(is_in_graph));
    let first = in_graphs.first()?.kernel;
    let message = format!(
        "Launches of {} may be missing. A launch in a CUDA graph counts once, however often the graph is replayed.",
        names(&in_graphs)
    );
    Some(first.locate(Finding::new(Code::MissingLaunches, message), first.place(None)))
}

/// Inductor compiles a kernel in order to launch it. If other launches were recorded and none of its own, it went
/// around Triton's hooks.
pub(super) fn of_inductor(namesakes: &[Vec<Jitted>]) -> Option<Finding> {
    let launched = namesakes.iter().flatten().filter(|kernel| !kernel.jit.launches.is_empty());
    let launched_names = FxHashSet::from_iter(launched.map(|kernel| &kernel.kernel.name));
    if launched_names.is_empty() {
        return None;
    }
    let is_unseen = |kernel: &&Jitted| {
        let name = &kernel.kernel.name;
        INDUCTOR_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !launched_names.contains(name)
    };
    let unseen = Vec::from_iter(namesakes.iter().map(|group| &group[0]).filter(is_unseen));
    let first = unseen.first()?.kernel;
    let message = format!(
        "Launches of {} may be missing. Inductor's static launcher and its C++ wrapper do not call Triton's hooks.",
        names(&unseen)
    );
    let remedy = "Set `TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER=0` before Python starts.";
    Some(first.locate(Finding::new(Code::MissingLaunches, message).remedy(remedy), first.place(None)))
}
