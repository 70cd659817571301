//! The critical paths as an answer: their steps, their gaps, and their time by function.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::wording::{counted, duration};
use tilescope_model::{Code, Evidence, Finding, Ticks};
use ts_rs::TS;

use super::paths::ObservedStep;
use super::{Schedule, Wait};
use crate::graph::TaskName;
use crate::statistics::fraction;
use crate::{Hue, Palette, SliceRef};

const MAX_EVIDENCE: usize = 50;

#[derive(Clone, Copy, Debug)]
pub struct PathOptions {
    /// A longer stall is listed as a gap.
    pub gap_threshold_us: f64,
    /// In each list.
    pub max_steps: usize,
    pub lists_slack: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CriticalPath {
    pub makespan_us: f64,
    pub static_us: f64,
    /// With the stall, it makes up the makespan.
    pub observed_compute_us: f64,
    pub observed_stall_us: f64,
    pub stall: Stall,
    /// Dependencies that the timing does not bear out, and that are on neither path.
    pub dropped_edges: usize,
    pub functions: Vec<TimeOnPath>,
    pub static_steps: usize,
    pub static_path: Vec<Step>,
    pub observed_steps: usize,
    pub observed_path: Vec<Step>,
    pub gap_count: usize,
    /// Longest first.
    pub gaps: Vec<Step>,
    pub timed_tasks: usize,
    /// Every timed task, least slack first, if asked for.
    pub tasks: Option<Vec<Step>>,
}

/// The observed stall, by what was waited for and by where the time went.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Stall {
    pub data_wait_us: f64,
    pub core_wait_us: f64,
    pub front_gap_us: f64,
    #[serde(flatten)]
    pub split: Split,
}

/// Null without dispatch and finish times, which level 2 adds.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema, TS)]
pub struct Split {
    /// Until the scheduler saw the blocker finish.
    pub detection_us: Option<f64>,
    /// From then until it dispatched the task.
    pub scheduling_us: Option<f64>,
    /// From then until the core started it.
    pub pickup_us: Option<f64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TimeOnPath {
    pub name: String,
    pub functions: Vec<String>,
    #[schemars(skip)]
    pub hue: Hue,
    pub static_us: f64,
    pub observed_tasks: usize,
    pub observed_compute_us: f64,
    pub observed_stall_us: f64,
    /// Compute and stall, over the makespan.
    pub share: f64,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Step {
    #[serde(flatten)]
    pub task: TaskName,
    #[schemars(skip)]
    pub hue: Hue,
    #[schemars(skip)]
    pub slice: SliceRef,
    pub start_us: f64,
    pub span_us: f64,
    pub slack_us: f64,
    /// On the observed path.
    pub gap: Option<Gap>,
}

/// The stall before a step.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Gap {
    pub length_us: f64,
    pub kind: Blocker,
    pub blocker: Option<TaskName>,
    #[serde(flatten)]
    pub split: Split,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Blocker {
    DataWait,
    CoreWait,
    /// Nothing explains why the path's first task did not start with the run.
    FrontGap,
}

impl ObservedStep {
    fn blocker(&self) -> Blocker {
        match self.wait {
            Some(Wait::Data) => Blocker::DataWait,
            Some(Wait::Core { .. }) => Blocker::CoreWait,
            None => Blocker::FrontGap,
        }
    }
}

impl Schedule {
    pub fn critical_path(&self, options: PathOptions, palette: &Palette) -> CriticalPath {
        let (observed, most) = (&self.paths.observed, options.max_steps);
        let hues: Vec<Hue> = self.families.iter().map(|family| family.hue(palette)).collect();
        let step = |node: u32| self.step(node, &hues);
        let observed_step = |at: usize| Some(Step { gap: Some(self.gap(at)), ..step(observed[at].node)? });
        let stall_of = |kind| self.micros(observed.iter().filter(|it| it.blocker() == kind).map(|it| it.stall).sum());
        let split = observed.iter().try_fold([0; 3], |sum, step| {
            self.split(step).map(|own| std::array::from_fn(|part| sum[part] + own[part]))
        });
        let mut gaps: Vec<usize> =
            (0..observed.len()).filter(|&at| self.micros(observed[at].stall) > options.gap_threshold_us).collect();
        gaps.sort_by_key(|&at| -observed[at].stall);
        let tasks = options.lists_slack.then(|| {
            let mut nodes: Vec<_> = self.timed().collect();
            nodes.sort_by_key(|(node, times)| (self.paths.slack[*node as usize], times.start));
            nodes.into_iter().take(most).filter_map(|(node, _)| step(node)).collect()
        });
        CriticalPath {
            makespan_us: self.micros(self.makespan),
            static_us: self.micros(self.paths.static_length),
            observed_compute_us: self.micros(observed.iter().map(|step| step.compute).sum()),
            observed_stall_us: self.micros(observed.iter().map(|step| step.stall).sum()),
            stall: Stall {
                data_wait_us: stall_of(Blocker::DataWait),
                core_wait_us: stall_of(Blocker::CoreWait),
                front_gap_us: stall_of(Blocker::FrontGap),
                split: self.in_micros(split),
            },
            dropped_edges: self.dependencies.dropped,
            functions: self.time_on_path(&hues),
            static_steps: self.paths.longest.len(),
            static_path: self.paths.longest.iter().take(most).filter_map(|&node| step(node)).collect(),
            observed_steps: observed.len(),
            observed_path: (0..observed.len()).take(most).filter_map(observed_step).collect(),
            gap_count: gaps.len(),
            gaps: gaps.into_iter().take(most).filter_map(observed_step).collect(),
            timed_tasks: self.timed().count(),
            tasks,
        }
    }

    fn step(&self, node: u32, hues: &[Hue]) -> Option<Step> {
        let times = self.times[node as usize]?;
        Some(Step {
            task: self.task_name(node),
            hue: hues[self.family_of[node as usize] as usize],
            slice: self.slice_ref(self.slices[node][0]),
            start_us: self.since_start(times.start),
            span_us: self.micros(times.end - times.start),
            slack_us: self.micros(self.paths.slack[node as usize]),
            gap: None,
        })
    }

    fn gap(&self, at: usize) -> Gap {
        let step = &self.paths.observed[at];
        Gap {
            length_us: self.micros(step.stall),
            kind: step.blocker(),
            blocker: at.checked_sub(1).map(|before| self.task_name(self.paths.observed[before].node)),
            split: self.in_micros(self.split(step)),
        }
    }

    /// Detection, scheduling and pickup, which add up to the stall.
    fn split(&self, step: &ObservedStep) -> Option<[Ticks; 3]> {
        let times = self.times[step.node as usize]?;
        let (from, dispatch) = (times.start - step.stall, times.dispatch?);
        // A task that is already queued on a core does not wait for the scheduler to see that core free.
        let core_seen_free = match step.wait {
            Some(Wait::Core { slice }) => self.run.slices.handoff[slice as usize].map(|it| it.finish.min(dispatch)),
            _ => None,
        };
        let seen = self.dependencies.last_finish[step.node as usize]
            .max(core_seen_free)
            .unwrap_or(from)
            .clamp(from, times.start);
        let sent = dispatch.clamp(seen, times.start);
        Some([seen - from, sent - seen, times.start - sent])
    }

    fn in_micros(&self, split: Option<[Ticks; 3]>) -> Split {
        let [detection_us, scheduling_us, pickup_us] = [0, 1, 2].map(|part| Some(self.micros(split?[part])));
        Split { detection_us, scheduling_us, pickup_us }
    }

    fn time_on_path(&self, hues: &[Hue]) -> Vec<TimeOnPath> {
        // Static time, and the observed path's tasks, compute and stall.
        let mut sums: BTreeMap<usize, (Ticks, usize, Ticks, Ticks)> = BTreeMap::new();
        let family = |node: u32| self.family_of[node as usize] as usize;
        for (&node, times) in self.paths.longest.iter().filter_map(|node| Some((node, self.times[*node as usize]?))) {
            sums.entry(family(node)).or_default().0 += times.end - times.start;
        }
        for step in &self.paths.observed {
            let sum = sums.entry(family(step.node)).or_default();
            *sum = (sum.0, sum.1 + 1, sum.2 + step.compute, sum.3 + step.stall);
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by_key(|(_, sum)| (-sum.2 - sum.3, -sum.0));
        let row = |(family, (on_static, tasks, compute, stall)): (usize, (Ticks, usize, Ticks, Ticks))| TimeOnPath {
            name: self.families[family].name.clone(),
            functions: self.families[family].functions.clone(),
            hue: hues[family],
            static_us: self.micros(on_static),
            observed_tasks: tasks,
            observed_compute_us: self.micros(compute),
            observed_stall_us: self.micros(stall),
            share: fraction((compute + stall) as f64, self.makespan as f64),
        };
        sums.into_iter().map(row).collect()
    }

    /// The name of the tasks with the most time on the static path.
    pub(crate) fn longest_on_static_path(&self) -> Option<String> {
        let rows = self.time_on_path(&vec![Hue::NEUTRAL; self.families.len()]);
        rows.into_iter().max_by(|a, b| a.static_us.total_cmp(&b.static_us)).map(|row| row.name)
    }

    pub fn edges_against_time(&self) -> Option<Finding> {
        let all = &self.dependencies.against_time;
        let count = self.dependencies.against_time_count;
        let &(pred, succ, lead) = all.iter().max_by_key(|edge| edge.2)?;
        let [first, second] =
            [pred, succ].map(|node| self.task_name(node)).map(|it| format!("`{}` ({})", it.name, it.label));
        let subject = if count == 1 {
            "An edge contradicts the timing:".into()
        } else {
            format!("{} contradict the timing. At worst,", counted(count, "edge"))
        };
        let message = format!(
            "{subject} {second} started {} before {first} ended. The critical path leaves {} out.",
            duration(self.micros(lead)),
            if count == 1 { "it" } else { "them" }
        );
        let mut tasks: Vec<_> = [(pred, succ, lead)]
            .iter()
            .chain(all)
            .take(MAX_EVIDENCE)
            .flat_map(|it| [self.id(it.0), self.id(it.1)])
            .collect();
        let mut seen = rustc_hash::FxHashSet::default();
        tasks.retain(|&task| seen.insert(task));
        let finding = Finding::new(Code::EdgeAgainstTime, message).in_run(&self.run.name).counting(count);
        let remedy =
            "Either the graph is of another execution, or the dependency was not enforced and the result may be wrong.";
        Some(finding.remedy(remedy).evidence(Evidence { tasks, ..Evidence::default() }))
    }
}
