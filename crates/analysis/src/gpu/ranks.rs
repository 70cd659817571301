//! The ranks of a job side by side, and the one that the others wait for.
//!
//! A collective's kernel runs until the last rank has joined it. So the rank that arrives last spends the least time in
//! communication, and no common clock is needed to find it:
//!
//! ```text
//! rank 0   [ compute ─────────────────── ][ all-reduce ]     the straggler
//! rank 1   [ compute ][ all-reduce ─────────────────── ]
//! ```

use crate::statistics::median_without;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::wording::{duration, listed};
use tilescope_model::{Code, Finding};
use ts_rs::TS;

use super::{GpuTime, round_to_nanos};
use crate::diagnosis::stands_out;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuJob {
    /// The folder of its traces. It is empty if all traces are of one job.
    pub name: String,
    /// Those that communicate least come first, as the others wait for them.
    pub ranks: Vec<GpuRank>,
}

/// Times are sums over the rank's devices.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GpuRank {
    /// Of its run.
    pub name: String,
    pub rank: u32,
    pub is_straggler: bool,
    /// The median communication time of the other ranks, less its own. It is null unless all ranks run the same number
    /// of communication kernels.
    pub waited_for_us: Option<f64>,
    pub span_us: f64,
    pub compute_us: f64,
    pub communication_us: f64,
    pub communication_kernels: usize,
    pub exposed_communication_us: f64,
    pub idle_us: f64,
}

impl GpuRank {
    /// `None` if the trace states no rank.
    pub fn of(run: &str, time: &GpuTime) -> Option<GpuRank> {
        Some(GpuRank {
            name: run.to_owned(),
            rank: time.rank?,
            is_straggler: false,
            waited_for_us: None,
            span_us: time.total(|device| device.span_us),
            compute_us: time.total(|device| device.compute_us),
            communication_us: time.total(|device| device.communication_us),
            communication_kernels: time.devices.iter().map(|device| device.communication_kernels).sum(),
            exposed_communication_us: time.total(|device| device.exposed_communication_us),
            idle_us: time.total(|device| device.idle_us),
        })
    }
}

fn distinct_ranks(ranks: &[GpuRank]) -> usize {
    BTreeSet::from_iter(ranks.iter().map(|rank| rank.rank)).len()
}

/// The traces are one job if no rank comes twice. Otherwise each folder is a job.
pub fn jobs(ranks: Vec<GpuRank>, findings: &mut Vec<Finding>) -> Vec<GpuJob> {
    let is_one_job = distinct_ranks(&ranks) == ranks.len();
    let mut by_folder: BTreeMap<String, Vec<GpuRank>> = BTreeMap::new();
    for rank in ranks {
        let folder = rank.name.rsplit_once('/').filter(|_| !is_one_job).map_or("", |(folder, _)| folder);
        by_folder.entry(folder.to_owned()).or_default().push(rank);
    }

    let mut jobs = Vec::new();
    for (name, mut ranks) in by_folder.into_iter().filter(|(_, ranks)| distinct_ranks(ranks) > 1) {
        if distinct_ranks(&ranks) < ranks.len() {
            let traces = listed(&Vec::from_iter(ranks.iter().map(|rank| &rank.name)), 3);
            let message = format!("The ranks of {traces} are not compared, as a rank has several traces.");
            findings.push(Finding::new(Code::NotAnalysed, message).remedy("Open one trace of each rank."));
            continue;
        }
        ranks.sort_by(|a, b| a.communication_us.total_cmp(&b.communication_us).then(a.rank.cmp(&b.rank)));
        findings.extend(mark_straggler(&mut ranks));
        jobs.push(GpuJob { name, ranks });
    }
    jobs
}

/// `ranks` are at least two, in order of their communication time.
fn mark_straggler(ranks: &mut [GpuRank]) -> Option<Finding> {
    if ranks.iter().any(|rank| rank.communication_kernels != ranks[0].communication_kernels) {
        let message = "No straggler is looked for, as the ranks run different numbers of communication kernels.";
        return Some(Finding::new(Code::NotAnalysed, message).remedy("Record the same steps on each rank."));
    }
    let times = Vec::from_iter(ranks.iter().map(|rank| rank.communication_us));
    for (at, rank) in ranks.iter_mut().enumerate() {
        rank.waited_for_us = Some(round_to_nanos(median_without(&times, at)? - rank.communication_us));
    }

    let usual = |quantity: fn(&GpuRank) -> f64| {
        let mut values = Vec::from_iter(ranks.iter().map(quantity));
        values[1..].sort_by(f64::total_cmp);
        median_without(&values, 0).unwrap_or_default()
    };
    let first = &ranks[0];
    let usual_us = usual(|rank| rank.communication_us);
    if usual_us == 0.0 || !stands_out(first.communication_us, usual_us, first.span_us) {
        return None;
    }
    let more_compute_us = first.compute_us - usual(|rank| rank.compute_us);
    let more_idle_us = first.idle_us - usual(|rank| rank.idle_us);
    let (cause, remedy) = if more_compute_us.max(more_idle_us) <= 0.0 {
        (String::new(), "It neither computes nor idles longer, so look at its copies and at when its recording starts.")
    } else if more_compute_us >= more_idle_us {
        let cause = format!(" It computes {} longer.", duration(more_compute_us));
        (cause, "Even out the work between ranks. `tilescope compare` on two ranks' traces names the kernels.")
    } else {
        (format!(" It idles {} longer.", duration(more_idle_us)), "Look at this rank's host, in its longest gaps.")
    };
    let message = format!(
        "{} (rank {}) is the straggler: it communicates for {}, and the others, which wait for it, for {}.{cause}",
        first.name,
        first.rank,
        duration(first.communication_us),
        duration(usual_us)
    );
    let finding = Finding::new(Code::StragglerRank, message).in_run(&first.name);
    let finding = finding.at_stake(round_to_nanos(usual_us - first.communication_us)).remedy(remedy);
    ranks[0].is_straggler = true;
    Some(finding)
}
