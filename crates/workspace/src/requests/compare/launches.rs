//! The first launch whose numbers differ between two captures.
//!
//! A launch differs if something that it wrote does. Memory that it leaves alone is often left over from earlier use.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::passes::{Kernel, OpenBuild};
use tilescope_analysis::tensors::is_only_stored_to;
use tilescope_formats::arrays::CapturedTensor;
use tilescope_ir::data::{PagedTensor, TensorPair};
use tilescope_model::paths::folder_of;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, Job, Launch, LaunchRole, Value};
use tilescope_semantics::{Difference, Limits, difference_beyond};
use ts_rs::TS;

use super::changes::{mark_changes, ranges_of};
use crate::values::not_negative;
use crate::{InPage, Reply, Request, RequestError, Workspace};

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
    /// The first tensor in its signature that differs after it ran.
    pub argument: String,
    /// Whether its scalars, and the tensors that it may read, were equal before. `None` if some were not saved.
    pub inputs_equal: Option<bool>,
    /// The first input that was not.
    pub different_input: Option<String>,
    /// The first capture stands for the expected values. `None` if the two differ in shape or type.
    pub difference: Option<Difference>,
    #[serde(skip)]
    pub values: Option<TensorPair>,
}

/// One launch of one capture.
#[derive(Clone, Copy)]
struct Side<'a> {
    kernel: Kernel<'a>,
    launch: &'a Launch,
    position: usize,
}

/// A tensor among a launch's arguments, before and after.
struct Argument {
    name: String,
    before: Option<CapturedTensor>,
    after: Option<CapturedTensor>,
}

impl<'a> Side<'a> {
    /// The tensors and the other values below `value`, each with its path. A tuple or a descriptor holds several.
    fn leaves(&self, name: &str, value: Value, found: &mut Vec<(String, Value)>) {
        let values = &self.kernel.open.build.values;
        if let Some(items) = values.get(value, "items") {
            values.entries(Some(items)).for_each(|(key, item)| self.leaves(&format!("{name}.{key}"), item, found));
        } else {
            found.push((name.into(), values.get(value, "base").unwrap_or(value)));
        }
    }

    fn arguments(&self, all: Option<Value>) -> Vec<(String, Value)> {
        let mut found = Vec::new();
        self.kernel.open.build.values.entries(all).for_each(|(name, value)| self.leaves(name, value, &mut found));
        found
    }

    fn given(&self) -> Vec<(String, Value)> {
        self.arguments(self.kernel.open.build.values.get(self.launch.fields, "extracted_args"))
    }

    fn tensor(&self, value: Value) -> Option<CapturedTensor> {
        serde_json::from_str(&self.kernel.open.build.values.json(value)).ok()
    }

    /// In the order of the signature.
    fn tensors(&self) -> Vec<Argument> {
        let left = self.arguments(self.launch.arguments_after);
        let saved = |tensor: Option<CapturedTensor>| tensor.filter(|tensor| tensor.contents.is_some());
        let mut tensors = Vec::new();
        for (name, value) in self.given() {
            let Some(before) = self.tensor(value) else { continue };
            let after = left.iter().find(|(other, _)| *other == name).and_then(|(_, value)| self.tensor(*value));
            tensors.push(Argument { name, before: saved(Some(before)), after: saved(after) });
        }
        tensors
    }

    fn scalars(&self) -> Vec<(String, String)> {
        let values = &self.kernel.open.build.values;
        let scalar = |(name, value): (String, Value)| Some((name, values.json(values.get(value, "value")?)));
        self.given().into_iter().filter_map(scalar).collect()
    }

    fn may_read(&self, tensor: &str) -> bool {
        let Some(source) = self.kernel.jit.as_ref().and_then(|jit| jit.source.as_ref()) else { return true };
        let lines = self.kernel.open.lines(source.text);
        let [start, end] =
            [source.function.start, source.function.end].map(|line| line.saturating_sub(source.first_line));
        let own = lines.get(start as usize..lines.len().min(end as usize)).unwrap_or_default();
        !is_only_stored_to(own, tensor.split('.').next().unwrap_or(tensor))
    }

    /// Also says whether float64 was rounded for it.
    fn read(&self, tensor: &CapturedTensor) -> Result<(PagedTensor, bool), String> {
        let path = &self.kernel.open.build.path;
        let folder = if path.is_dir() { path } else { folder_of(path) };
        let array = tensor.read(folder, Limits::default().memory).map_err(|error| error.to_string())?;
        Ok((PagedTensor::of_bytes(array.data_type, &array.shape, array.bytes.into()), array.was_double))
    }
}

struct Pair<'a> {
    sides: [Side<'a>; 2],
    tolerance: LaunchTolerance,
}

/// How two tensors differ. Without a difference, they are unlike in shape or type.
type Mismatch = (Option<Difference>, TensorPair);

impl Pair<'_> {
    /// With `earlier`, only where at least one side has changed since then. The error says why they cannot be compared.
    fn compare(
        &self,
        name: &str,
        tensors: [&Option<CapturedTensor>; 2],
        earlier: Option<[&Option<CapturedTensor>; 2]>,
    ) -> Result<Option<Mismatch>, String> {
        let unsaved = || format!("`{name}` was not saved");
        let [Some(old), Some(new)] = tensors else { return Err(unsaved()) };
        if old == new || earlier == Some(tensors) {
            return Ok(None);
        }
        let ((expected, was_double), (found, _)) = (self.sides[0].read(old)?, self.sides[1].read(new)?);
        if (&old.shape, &old.dtype) != (&new.shape, &new.dtype) {
            return Ok(Some((None, TensorPair { name: name.into(), found, expected: None })));
        }
        let mut is_compared = vec![earlier.is_none(); found.count()];
        for (side, before) in earlier.into_iter().flatten().enumerate() {
            let (before, _) = self.sides[side].read(before.as_ref().ok_or_else(unsaved)?)?;
            mark_changes(&before, [&expected, &found][side], &mut is_compared);
        }
        let LaunchTolerance { rtol, atol } = self.tolerance;
        let difference = difference_beyond(name, [&expected, &found], &ranges_of(&is_compared), rtol, atol);
        if difference.is_none() && was_double && rtol < f64::from(f32::EPSILON) {
            return Err(format!("`{name}` is float64, and only its first 7 digits are compared"));
        }
        let values = TensorPair { name: name.into(), found, expected: Some(expected) };
        Ok(difference.map(|difference| (Some(difference), values)))
    }

    fn may_read(&self, tensor: &str) -> bool {
        self.sides.iter().any(|side| side.may_read(tensor))
    }

    fn different_input(&self, tensors: &[(Argument, Argument)]) -> Result<Option<String>, String> {
        let [old, new] = self.sides.map(|side| side.scalars());
        let differs = |(name, value): &&(String, String)| new.iter().any(|other| other.0 == *name && other.1 != *value);
        if let Some((name, _)) = old.iter().find(differs) {
            return Ok(Some(name.clone()));
        }
        for (old, new) in tensors.iter().filter(|(old, _)| self.may_read(&old.name)) {
            if self.compare(&old.name, [&old.before, &new.before], None)?.is_some() {
                return Ok(Some(old.name.clone()));
            }
        }
        Ok(None)
    }

    /// The error says why it cannot be told.
    fn difference(&self, tensors: &[(Argument, Argument)]) -> Result<Option<DifferentLaunch>, String> {
        let after = |(old, new): &(Argument, Argument), only_written: bool| {
            self.compare(&old.name, [&old.after, &new.after], only_written.then_some([&old.before, &new.before]))
        };
        let mut doubt = None;
        let mut differs =
            |outcome: Result<Option<Mismatch>, String>| outcome.map_err(|reason| doubt = Some(reason)).ok()?;
        if tensors.iter().find_map(|pair| differs(after(pair, true))).is_none() {
            return doubt.map_or(Ok(None), Err);
        }
        let first = tensors.iter().find_map(|pair| differs(after(pair, !self.may_read(&pair.0.name))));
        let input = self.different_input(tensors);
        let Side { kernel, position, .. } = self.sides[0];
        Ok(first.map(|(difference, values)| DifferentLaunch {
            position,
            rank: kernel.jit.as_ref().and_then(|jit| jit.rank),
            kernel: kernel.name.clone(),
            argument: values.name.clone(),
            inputs_equal: input.as_ref().ok().map(Option::is_none),
            different_input: input.ok().flatten(),
            difference,
            values: Some(values),
        }))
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
