//! The first launch whose numbers differ between two captures.
//!
//! A launch differs if something that it wrote does. Memory that it leaves alone is often left over from earlier use.

mod pair;
mod side;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::passes::OpenBuild;
use tilescope_ir::data::TensorPair;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, Job, LaunchRole};
use tilescope_semantics::Difference;
use ts_rs::TS;

use crate::values::not_negative;
use crate::{InPage, Reply, Request, RequestError, Workspace};
use pair::Pair;
use side::Side;

#[derive(Clone, Copy, Debug, Default, Args)]
pub struct LaunchTolerance {
    /// Between two captures with tensors, let values differ by this share
    #[arg(long, value_name = "R", value_parser = not_negative, default_value_t = 0.0)]
    rtol: f64,
    /// And by this much more
    #[arg(long, value_name = "A", value_parser = not_negative, default_value_t = 0.0)]
    atol: f64,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct LaunchComparison {
    /// How many pairs of launches wrote the same numbers, before the first that did not.
    pub equal_launches: usize,
    pub first_different_launch: Option<DifferentLaunch>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct DifferentLaunch {
    /// Among all launches of its rank in the first capture, from 0.
    pub position: usize,
    pub rank: Option<u32>,
    pub kernel: String,
    /// The first tensor in its signature to which it wrote other numbers.
    pub argument: String,
    /// Whether its grid, its scalars, and the tensors that it may read, were equal before. `None` if that cannot be told.
    pub inputs_equal: Option<bool>,
    /// The first input that was not.
    pub different_input: Option<String>,
    /// The first capture stands for the expected values. `None` if the two differ in size or type.
    pub difference: Option<Difference>,
    #[serde(skip)]
    pub values: Option<TensorPair>,
}

impl DifferentLaunch {
    /// So that `--strict` fails on it.
    pub(super) fn finding(&self) -> Finding {
        let DifferentLaunch { position, kernel, argument, .. } = self;
        Finding::new(
            Code::DifferentLaunch,
            format!("Launch {position}, of `{kernel}`, wrote other numbers to `{argument}`."),
        )
    }
}

/// In their order. How often the autotuner times a kernel varies from run to run, so those launches are left out.
fn launches_of(open: &OpenBuild, rank: Option<u32>) -> Vec<Side<'_>> {
    let mut launches = Vec::new();
    for kernel in open.kernels() {
        let jit = open.build.compilations[kernel.position].jit.as_ref().filter(|jit| jit.rank == rank);
        launches.extend(jit.into_iter().flat_map(|jit| &jit.launches).map(|launch| Side {
            kernel,
            launch,
            position: 0,
        }));
    }
    launches.sort_by_key(|side| side.launch.order);
    let numbered = launches.into_iter().enumerate().map(|(position, side)| Side { position, ..side });
    numbered.filter(|side| side.launch.role != LaunchRole::Benchmark).collect()
}

fn has_results(open: &OpenBuild) -> bool {
    let kernels = open.build.compilations.iter().filter_map(|compilation| compilation.jit.as_ref());
    kernels.flat_map(|jit| &jit.launches).any(|launch| launch.arguments_after.is_some())
}

/// `None` if neither capture saved what its launches left.
pub(super) fn compare_launches(
    builds: [&OpenBuild; 2],
    tolerance: LaunchTolerance,
    job: &Job,
) -> Result<Option<Reply<LaunchComparison>>, RequestError> {
    if !builds.into_iter().any(has_results) {
        return Ok(None);
    }
    let kernels = builds.into_iter().flat_map(|open| &open.build.compilations);
    let ranks = std::collections::BTreeSet::from_iter(kernels.filter_map(|kernel| Some(kernel.jit.as_ref()?.rank)));
    let mut reply = Reply::<LaunchComparison>::default();
    let mut warn = |message: String| reply.findings.push(Finding::new(Code::UncheckedOutput, message));
    let mut answer = LaunchComparison::default();
    let mut doubts = Vec::new();
    for rank in ranks {
        let [before, after] = builds.map(|open| launches_of(open, rank));
        // On another rank, only an earlier launch can be the first.
        let limit = answer.first_different_launch.as_ref().map_or(usize::MAX, |first| first.position);
        let mut is_at_end = true;
        job.begin("Comparing launches", before.len() as u64);
        for (old, new) in before.iter().zip(&after) {
            job.check()?;
            let [old_tensors, new_tensors] = [old, new].map(Side::tensors);
            let is_alike = old_tensors.iter().map(|it| &it.name).eq(new_tensors.iter().map(|it| &it.name));
            if !is_alike && old.position < limit {
                warn(format!(
                    "Launch {} is of `{}` in one capture and of `{}` in the other, with other tensors. The launches from \
                     there on are not compared.",
                    old.position, old.kernel.name, new.kernel.name
                ));
            }
            is_at_end = is_alike && old.position < limit;
            if !is_at_end {
                break;
            }
            let tensors = Vec::from_iter(old_tensors.into_iter().zip(new_tensors));
            match (Pair { sides: [*old, *new], tolerance }).difference(&tensors) {
                Ok(None) => answer.equal_launches += 1,
                Ok(different) => {
                    answer.first_different_launch = different;
                    is_at_end = false;
                    break;
                }
                Err(reason) => doubts.push(format!("In launch {} of `{}`, {reason}.", old.position, old.kernel.name)),
            }
            job.advance(1);
        }
        if is_at_end && before.len() != after.len() {
            warn(format!("One capture has {}, and the other {}.", counted(before.len(), "launch"), after.len()));
        }
    }
    if let Some(first) = doubts.first() {
        warn(format!("{} could not be compared. {first}", counted(doubts.len(), "launch")));
    }
    Ok(Some(Reply { answer, ..reply }))
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CompareLaunchesRequest {
    pub before: String,
    pub after: String,
}

impl Request for CompareLaunchesRequest {
    /// `None` if neither saved its tensors.
    type Answer = Option<Reply<LaunchComparison>>;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Comparing the tensors of launches");
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let builds = [workspace.build(&self.before)?.1, workspace.build(&self.after)?.1];
        compare_launches(builds, LaunchTolerance::default(), job)
    }
}
