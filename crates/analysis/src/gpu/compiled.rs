//! Leads from a trace's kernels to their compilations, and from there to the rates that they reached.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::gpu::GpuModel;
use tilescope_model::{Language, Status, Work};
use ts_rs::TS;

use super::{GpuTime, KernelTime, LaunchShape};
use crate::passes::{Kernel, OpenBuild};

/// Launches that look alike, of a kernel whose name some open build has.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CompiledLaunches {
    pub name: String,
    /// What the timeline calls it, if that is not its name.
    #[schemars(skip)]
    pub label: Option<String>,
    #[serde(flatten)]
    pub shape: LaunchShape,
    pub mean_us: f64,
    /// The compilations that it can be. With several, the trace does not tell which.
    pub candidates: Vec<Candidate>,
    /// With no candidate, the traits in which the nearest compilation of its name differs.
    pub differs_in: Vec<&'static str>,
    /// What a launch asks for, over the mean time. They are null unless all candidates and launches agree on the work.
    pub gigabytes_per_second: Option<f64>,
    pub teraflops: Option<f64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Candidate {
    pub build: String,
    /// Its position, from 0.
    pub compilation: usize,
    pub hash: Option<String>,
    /// The traits that were compared, besides the name.
    pub agrees_in: Vec<&'static str>,
}

/// The compilations of the open builds, by the names that a profiler gives their kernels.
pub struct Compilations<'a>(FxHashMap<String, Vec<Kernel<'a>>>);

/// TileLang names its kernels in the code that it generates: `__global__ void __launch_bounds__(128) gemm_kernel(`.
fn device_names(kernel: Kernel) -> FxHashSet<String> {
    if let Some(jitted) = kernel.jitted() {
        return FxHashSet::from_iter([jitted.device_name()]);
    }
    let mut names = FxHashSet::default();
    for code in kernel.stages.iter().filter_map(|stage| stage.output).filter(|text| text.language == Language::Cpp) {
        for line in kernel.open.lines(code).into_iter().filter(|line| line.contains("__global__")) {
            let before_parameters = line.split('(').find(|part| !part.ends_with("__launch_bounds__"));
            names.extend(before_parameters.and_then(|part| part.split_whitespace().next_back()).map(String::from));
        }
    }
    names
}

impl<'a> Compilations<'a> {
    pub fn of(builds: impl IntoIterator<Item = &'a OpenBuild>) -> Compilations<'a> {
        let mut by_name: FxHashMap<String, Vec<Kernel>> = FxHashMap::default();
        for kernel in builds.into_iter().flat_map(OpenBuild::kernels) {
            if kernel.status == Status::Succeeded {
                for name in device_names(kernel) {
                    by_name.entry(name).or_default().push(kernel);
                }
            }
        }
        Compilations(by_name)
    }

    /// A cache and a capture may hold the same compilation. The one with more launches tells more.
    fn named(&self, name: &str, rank: Option<u32>) -> Vec<Kernel<'a>> {
        let mut kernels = self.0.get(name).cloned().unwrap_or_default();
        let rank_of = |kernel: &Kernel| kernel.jit.as_ref().and_then(|jit| jit.rank);
        kernels.retain(|kernel| rank_of(kernel).zip(rank).is_none_or(|(own, of_trace)| own == of_trace));
        kernels.sort_by_key(|kernel| Reverse(kernel.jit.as_ref().map_or(0, |jit| jit.launches.len())));
        let mut hashes = FxHashSet::default();
        kernels.retain(|kernel| kernel.hash().is_none_or(|hash| hashes.insert(hash.to_owned())));
        kernels
    }

    /// By total time.
    pub fn launched_in(&self, time: &GpuTime) -> Vec<CompiledLaunches> {
        let gpus = Vec::from_iter(time.devices.iter().map(|device| &device.model));
        let mut rows = Vec::new();
        for kernel in &time.kernels {
            let namesakes = self.named(&kernel.name, time.rank);
            if !namesakes.is_empty() {
                rows.extend(kernel.launch_shapes.iter().map(|shape| joined(kernel, shape, &gpus, &namesakes)));
            }
        }
        rows.sort_by(|a, b| b.shape.total_us.total_cmp(&a.shape.total_us));
        rows
    }
}

fn joined(timed: &KernelTime, shape: &LaunchShape, gpus: &[&GpuModel], namesakes: &[Kernel]) -> CompiledLaunches {
    let mut matches = Vec::new();
    let mut mismatches = Vec::new();
    for &kernel in namesakes {
        let traits = kernel.jitted().map(|it| it.agreement(gpus, &shape.config, shape.inductor.as_ref()));
        let names_where = |wanted: bool| -> Vec<&'static str> {
            traits.iter().flatten().filter(|(_, agrees)| *agrees == wanted).map(|(name, _)| *name).collect()
        };
        let differences = names_where(false);
        if differences.is_empty() {
            matches.push((kernel, names_where(true)));
        } else {
            mismatches.push(differences);
        }
    }

    let mut works = Vec::new();
    if let Some(grid) = shape.config.grid {
        // A capture may be of a run with other sizes, so a grid that it lacks rules nothing out by itself.
        let had_grid = |kernel: &Kernel| kernel.jitted().is_some_and(|it| !it.launches_of(grid).is_empty());
        if matches.iter().any(|(kernel, _)| had_grid(kernel)) {
            matches.retain(|(kernel, _)| had_grid(kernel));
            matches.iter_mut().for_each(|(_, traits)| traits.push("grid"));
        }
        for (kernel, _) in &matches {
            works.extend(kernel.jitted().map_or(vec![Work::default()], |it| it.work_of_grid(grid)));
        }
    }
    let mean_us = shape.total_us / shape.count as f64;
    let per_microsecond = |amount: fn(&Work) -> Option<f64>| {
        let first = amount(works.first()?)?;
        let is_agreed = works.iter().all(|work| amount(work) == Some(first));
        (is_agreed && first > 0.0 && mean_us > 0.0).then(|| first / mean_us)
    };

    let nearest = mismatches.into_iter().min_by_key(Vec::len).filter(|_| matches.is_empty());
    let candidate = |(kernel, agrees_in): (Kernel, _)| Candidate {
        build: kernel.open.name.clone(),
        compilation: kernel.position,
        hash: kernel.hash().map(str::to_owned),
        agrees_in,
    };
    CompiledLaunches {
        name: timed.name.clone(),
        label: timed.label.clone(),
        shape: shape.clone(),
        mean_us,
        candidates: matches.into_iter().map(candidate).collect(),
        differs_in: nearest.unwrap_or_default(),
        gigabytes_per_second: per_microsecond(|work| work.bytes).map(|bytes| bytes / 1e3),
        teraflops: per_microsecond(|work| work.flops).map(|flops| flops / 1e6),
    }
}
