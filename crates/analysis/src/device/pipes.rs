//! Which pipe limits a core, from the instructions of an in-core trace or from the counters of `pmu.csv`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::device::{Activity, CoreTrace, PipeEvent, PipeTrace, PmuTotals};
use tilescope_model::wording::percent;
use tilescope_model::{Code, Finding, FunctionId};
use ts_rs::TS;

use crate::intervals::covered;
use crate::statistics::fraction;

/// Those that move or compute data, as a trace and as the counters name them, and what each does.
const DATA_PIPES: [(&str, &str, &str); 6] = [
    ("MTE2", "mte2", "loads from global memory"),
    ("MTE1", "mte1", "moves tiles to the cube"),
    ("CUBE", "cube", "multiplies matrices"),
    ("VECTOR", "vec", "computes on vectors"),
    ("FIXP", "fix", "moves results out of the cube"),
    ("MTE3", "mte3", "stores to global memory"),
];
const SCALAR: &str = "SCALAR";
/// A pipe that is busy for this share of the time is what limits its core.
const LIMITING_SHARE: f64 = 0.7;
const TOTAL_CYCLES: &str = "pmu_total_cycles";

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct CorePipes {
    pub run: String,
    pub name: String,
    pub function: Option<String>,
    /// From its first instruction to its last.
    pub span_us: f64,
    /// `None` if no pipe moved or computed data.
    pub busiest: Option<String>,
    pub cross_core_wait_us: f64,
    pub pipes: Vec<PipeUse>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct PipeUse {
    pub name: String,
    pub instructions: usize,
    /// The time in which any of its instructions ran, and that as a share of the core's span.
    pub busy_us: f64,
    pub busy_share: f64,
    /// By the pipe whose flags it waited for.
    pub waited_us: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FunctionPipes {
    pub run: String,
    pub name: String,
    pub slices: usize,
    pub total_cycles: u64,
    /// `None` if the counters are of another event, or are all 0.
    pub busiest: Option<String>,
    pub busy_share: Option<BTreeMap<String, f64>>,
    /// The sum of each counter.
    pub counters: BTreeMap<String, u64>,
}

fn micros(picoseconds: i64) -> f64 {
    picoseconds as f64 / 1e6
}

/// The instructions of one pipe overlap, so their times cannot be added.
fn time_in<'a>(events: impl Iterator<Item = &'a PipeEvent>) -> f64 {
    micros(covered(events.map(|event| (event.start, event.end)).collect()))
}

fn core_pipes(run: &str, trace: &PipeTrace, core: &CoreTrace) -> CorePipes {
    let instructions = || core.events.iter().filter(|event| event.activity != Activity::CacheMiss);
    let ends = instructions().map(|event| event.start).min().zip(instructions().map(|event| event.end).max());
    let span_us = ends.map_or(0.0, |(start, end)| micros(end - start));
    let mut pipes = Vec::new();
    for (index, name) in trace
        .pipes
        .iter()
        .enumerate()
        .filter(|(_, name)| *name == SCALAR || DATA_PIPES.iter().any(|pipe| pipe.0 == *name))
    {
        let doing =
            |activity| core.events.iter().filter(move |event| event.pipe == index && event.activity == activity);
        let mut waited_us = BTreeMap::new();
        for (source, source_name) in trace.pipes.iter().enumerate() {
            let waited = time_in(doing(Activity::WaitForPipe(Some(source))));
            waited_us.extend((waited > 0.0).then(|| (source_name.clone(), waited)));
        }
        let (instructions, busy_us) = (doing(Activity::Work).count(), time_in(doing(Activity::Work)));
        if instructions > 0 || !waited_us.is_empty() {
            pipes.push(PipeUse {
                name: name.clone(),
                instructions,
                busy_us,
                busy_share: fraction(busy_us, span_us),
                waited_us,
            });
        }
    }
    let working = || pipes.iter().filter(|pipe| pipe.instructions > 0);
    let has_data = working().any(|pipe| pipe.name != SCALAR);
    let busiest = working().filter(|_| has_data).max_by(|a, b| a.busy_us.total_cmp(&b.busy_us));
    CorePipes {
        run: run.into(),
        name: core.name.clone(),
        function: trace.function.clone(),
        span_us,
        busiest: busiest.map(|pipe| pipe.name.clone()),
        cross_core_wait_us: time_in(core.events.iter().filter(|event| event.activity == Activity::WaitForCore)),
        pipes,
    }
}

/// `mte2` for `mte2_busy_cycles` on a2a3, and for `mte2_instr_busy` on a5.
fn pipe_of_counter(counter: &str) -> Option<&str> {
    if counter == "pmu_idc_aic_vec_busy_o" {
        return Some("vec");
    }
    let pipe = counter.strip_suffix("_busy_cycles").or(counter.strip_suffix("_instr_busy"))?;
    Some(pipe.trim_start_matches("pmu_"))
}

fn verdict(subject: &str, pipe: &str, share: f64, further: &str) -> Finding {
    let known = DATA_PIPES.iter().find(|(in_trace, in_counters, _)| [in_trace, in_counters].contains(&&pipe));
    let job = known.map_or("runs the kernel's own control and addressing", |(.., job)| job);
    let (busy, pipe) = (percent(share), pipe.to_uppercase());
    if share < LIMITING_SHARE {
        let message = format!("No pipe limits {subject}: the busiest, {pipe}, works {busy} of the time.{further}");
        let remedy = "Let loads overlap with computing, as `pl.pipeline` does, and look for barriers that can go.";
        return Finding::new(Code::IdlePipes, message).remedy(remedy);
    }
    let remedy = match &pipe[..] {
        "MTE2" | "MTE3" => "Move fewer bytes, or move them in longer rows. Faster computing would gain nothing.",
        "MTE1" | "FIX" | "FIXP" => "Use larger tiles on the cube, so that each is moved less often.",
        "SCALAR" => "Use larger tiles and fewer trips, and read fewer single elements.",
        _ => "Only less computing helps here, or more cores.",
    };
    Finding::new(Code::BoundByPipe, format!("{pipe}, which {job}, limits {subject}: it works {busy} of the time."))
        .remedy(remedy)
}

fn core_finding(core: &CorePipes) -> Option<Finding> {
    let busiest = core.pipes.iter().find(|pipe| Some(&pipe.name) == core.busiest.as_ref())?;
    let mut further = String::new();
    if let Some((source, waited)) = busiest.waited_us.iter().max_by(|a, b| a.1.total_cmp(b.1)) {
        further += &format!(" It waits for {source} {} of the time.", percent(fraction(*waited, core.span_us)));
    }
    if core.cross_core_wait_us > 0.0 {
        further +=
            &format!(" The core waits for other cores {}.", percent(fraction(core.cross_core_wait_us, core.span_us)));
    }
    Some(verdict(&format!("`{}`", core.name), &busiest.name, busiest.busy_share, &further))
}

pub fn of_trace(run: &str, trace: &PipeTrace, findings: &mut Vec<Finding>) -> Vec<CorePipes> {
    let cores = Vec::from_iter(trace.cores.iter().map(|core| core_pipes(run, trace, core)));
    let mut own = Vec::from_iter(cores.iter().filter_map(core_finding));
    if own.is_empty() {
        let finding = Finding::new(
            Code::EmptyTrace,
            "No pipe moved or computed data, so this trace says nothing of the kernel's speed.",
        );
        own.push(finding.remedy(
            "The simulator's inputs are zeros by default. Give real ones to the tensors that hold a loop's length.",
        ));
    }
    findings.extend(own.into_iter().map(|finding| finding.in_file(&trace.file).in_run(run)));
    cores
}

/// The function with the most cycles comes first.
pub fn of_counters(
    run: &str,
    pmu: &PmuTotals,
    name_of: impl Fn(Option<FunctionId>) -> String,
    findings: &mut Vec<Finding>,
) -> Vec<FunctionPipes> {
    let mut functions = Vec::new();
    for (function, slices, sums) in &pmu.functions {
        let mut counters = BTreeMap::from_iter(pmu.counters.iter().cloned().zip(sums.iter().copied()));
        let total_cycles = counters.remove(TOTAL_CYCLES).unwrap_or(0);
        let mut shares = BTreeMap::new();
        for (counter, cycles) in counters.iter().filter(|_| total_cycles > 0) {
            shares.extend(pipe_of_counter(counter).map(|pipe| (pipe.to_owned(), *cycles as f64 / total_cycles as f64)));
        }
        let busiest = shares.iter().filter(|(_, share)| **share > 0.0).max_by(|a, b| a.1.total_cmp(b.1));
        let busiest = busiest.map(|(pipe, _)| pipe.clone());
        let busy_share = busiest.is_some().then_some(shares);
        functions.push(FunctionPipes {
            run: run.into(),
            name: name_of(*function),
            slices: *slices,
            total_cycles,
            busiest,
            busy_share,
            counters,
        });
    }
    functions.sort_by_key(|function| std::cmp::Reverse(function.total_cycles));

    let finding_of = |function: &FunctionPipes| {
        let (pipe, shares) = function.busiest.as_ref().zip(function.busy_share.as_ref())?;
        Some(verdict(&format!("`{}`", function.name), pipe, shares[pipe], ""))
    };
    let mut own = Vec::from_iter(functions.iter().filter_map(finding_of).take(3));
    if own.is_empty() {
        own.push(match functions.iter().all(|function| function.total_cycles == 0) {
            true => Finding::new(Code::NotAnalysed, "All counters are 0, as they are on the simulator.")
                .remedy("Record on a chip."),
            false => Finding::new(
                Code::NotAnalysed,
                "These counters are of an event that does not show how busy each pipe was.",
            )
            .remedy("Record with `enable_pmu=2`."),
        });
    }
    findings.extend(own.into_iter().map(|finding| finding.in_file(&pmu.file).in_run(run)));
    functions
}
