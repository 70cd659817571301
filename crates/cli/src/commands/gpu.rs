use anyhow::Result;
use tilescope_analysis::gpu::compiled::{Candidate, CompiledLaunches};
use tilescope_analysis::gpu::ranks::GpuJob;
use tilescope_analysis::gpu::{DeviceTime, GpuGap, GpuTime, IdleCause, KernelTime, OperatorTime, StepTime};
use tilescope_discovery::Inputs;
use tilescope_model::wording::{counted, duration, listed, percent};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::gpu::{GpuRequest, GpuRun, GpuTimes};

use crate::arguments::Input;
use crate::command::{Question, USUAL_ROWS};
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, Unit, decimal, dim, exact};

/// Of more traces than this, only the first is written out.
const MAX_SECTIONS: usize = 2;
const MAX_TRACES: usize = 16;
const MAX_FINDINGS: usize = 6;

impl Question for GpuRequest {
    type Paths = Input;
    type Answer = GpuTimes;
    const WRITES_FINDINGS: bool = true;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<GpuTimes>> {
        match opener.cache {
            Some(_) => opener.ask(self, &input.paths, Needs::Everything),
            None => Ok(self.answer_streaming(&Inputs::new(&input.paths), opener.options.clone(), opener.job)??),
        }
    }

    fn shorten_for_text(&mut self) {
        self.rows.top.get_or_insert(USUAL_ROWS);
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<GpuTimes>) {
        let GpuTimes { runs, jobs } = &reply.answer;
        write_jobs(page, jobs);
        let sections = if runs.len() > MAX_SECTIONS { 1 } else { runs.len() };
        for run in &runs[..sections] {
            page.heading(&run.provenance.label(&run.name));
            write_run(page, &run.answer.time, self.rows.top.unwrap_or(USUAL_ROWS));
            write_compiled(page, &run.answer);
        }
        if runs.len() > sections {
            let rows = Vec::from_iter(runs.iter().map(|run| (run.provenance.label(&run.name), &run.answer.time)));
            write_runs(page, &rows);
            page.line(dim("Only the first trace is shown in full; choose another with --run."));
        }
        page.gap();
        page.findings(&reply.findings, MAX_FINDINGS);
    }
}

fn first<T>(rows: &[T], most: usize) -> &[T] {
    &rows[..rows.len().min(most)]
}

fn write_run(page: &mut Page, time: &GpuTime, most: usize) {
    write_devices(page, &time.devices);
    let gap_count = time.devices.iter().map(|device| device.gap_count).sum();
    if !time.gaps.is_empty() {
        page.heading(&format!("The longest of {}", counted(gap_count, "gap")));
        page.table(&gaps_table(first(&time.gaps, most), time.devices.len() > 1));
    }
    if !time.kernels.is_empty() {
        page.gap();
        page.table(&kernels_table(first(&time.kernels, most)));
        page.more(time.kernel_count, most);
    }
    if !time.operators.is_empty() {
        page.gap();
        page.table(&operators_table(first(&time.operators, most)));
        page.more(time.operator_count, most);
    }
    if time.without_operator_us > 0.0 {
        let unlaunched = match time.events_without_launch {
            0 => String::new(),
            count => format!(" The trace lacks the launch of {}.", counted(count, "event")),
        };
        page.gap();
        page.prose(&format!("{} of GPU time has no operator.{unlaunched}", duration(time.without_operator_us)));
    }
    write_shapes(page, &time.operators, most);
    if !time.steps.is_empty() {
        page.gap();
        page.table(&steps_table(first(&time.steps, most), time.devices.len() > 1));
        page.more(time.step_count, most);
    }
}

/// Names each part that is not empty, with its share of the span.
fn shares_in_words(parts: impl IntoIterator<Item = (&'static str, f64)>, span_us: f64) -> String {
    let parts = parts.into_iter().filter(|(_, time_us)| *time_us > 0.0);
    Vec::from_iter(parts.map(|(name, time_us)| format!("{name} {:.1}%", time_us / span_us * 100.0))).join(", ")
}

pub fn write_devices(page: &mut Page, devices: &[DeviceTime]) {
    for device in devices {
        let name = device.model.name.as_ref().map_or(String::new(), |name| format!(" ({name})"));
        let events = counted(device.events, "event");
        page.prose(&format!("GPU {}{name}: {events} in {}", device.id, exact(device.span_us)));
        let busy = [
            ("computing", device.compute_us),
            ("exposed communication", device.exposed_communication_us),
            ("exposed copies", device.exposed_copy_us),
        ];
        let idle = device.idle.by_cause().map(|(cause, time_us)| (cause.in_words(), time_us));
        for (word, time_us, parts) in [("Busy", device.busy_us, &busy[..]), ("Idle", device.idle_us, &idle[..])] {
            if time_us > 0.0 {
                let parts = shares_in_words(parts.iter().copied(), device.span_us);
                page.prose(&format!("{word} {}, {}: {parts}", percent(time_us / device.span_us), exact(time_us)));
            }
        }
    }
}

fn host_in_words(gap: &GpuGap) -> String {
    match (&gap.synchronising_call, gap.cause) {
        (Some(call), IdleCause::Synchronised) => format!("after {call}"),
        _ => first(&gap.host, 2).join(" in "),
    }
}

fn gaps_table(gaps: &[GpuGap], has_several_devices: bool) -> Table {
    let unit = Unit::fitting(gaps.iter().map(|gap| gap.duration_us));
    let mut table = Table::default();
    table
        .text("Cause", gaps.iter().map(|gap| gap.cause.in_words()))
        .times("Gap", unit, gaps.iter().map(|gap| gap.duration_us))
        .counts("GPU", gaps.iter().map(|gap| has_several_devices.then_some(gap.device as usize)))
        .times("At", unit, gaps.iter().map(|gap| gap.start_us))
        .text("Before", gaps.iter().map(|gap| gap.next_operator.as_ref().unwrap_or(&gap.next_kernel)))
        .text("The host was in", gaps.iter().map(host_in_words));
    table
}

pub fn kernels_table(kernels: &[KernelTime]) -> Table {
    let unit = Unit::fitting(kernels.iter().map(|row| row.statistics.mean_us));
    let mut table = Table::default();
    table
        .text("Kernel", kernels.iter().map(|row| &row.short_name))
        .shares("Share", kernels.iter().map(|row| row.share))
        .counts("Count", kernels.iter().map(|row| row.statistics.count))
        .times("Total", unit, kernels.iter().map(|row| row.statistics.total_us))
        .times("Mean", unit, kernels.iter().map(|row| row.statistics.mean_us));
    if kernels.iter().any(|row| row.operator.is_some()) {
        table.text("Operator", kernels.iter().map(|row| row.operator.as_deref().unwrap_or_default()));
    }
    table
}

/// Each is named as `kernels --kernel` takes it.
fn candidates_in_words(row: &CompiledLaunches) -> String {
    let name = |candidate: &Candidate| match &candidate.hash {
        Some(hash) => format!("{hash:.8}"),
        None => format!("{} of {}", candidate.compilation + 1, candidate.build),
    };
    match &row.candidates[..] {
        [] => format!("none: another {}", row.differs_in.join(", ")),
        [only] => name(only),
        several => format!("one of {}: {}", several.len(), listed(&Vec::from_iter(several.iter().map(name)), 3)),
    }
}

fn write_compiled(page: &mut Page, run: &GpuRun) {
    let rows = &run.compiled;
    if rows.is_empty() {
        return;
    }
    let grid = |row: &CompiledLaunches| row.shape.config.grid.map_or(String::new(), |[x, y, z]| format!("{x}×{y}×{z}"));
    let mut table = Table::default();
    table
        .text("Compiled kernel", rows.iter().map(|row| &row.name))
        .text("Grid", rows.iter().map(grid))
        .counts("Count", rows.iter().map(|row| row.shape.count))
        .times("Mean", Unit::fitting(rows.iter().map(|row| row.mean_us)), rows.iter().map(|row| row.mean_us))
        .numbers("GB/s", rows.iter().map(|row| Some(decimal(row.gigabytes_per_second?, 2))))
        .numbers("TFLOP/s", rows.iter().map(|row| Some(decimal(row.teraflops?, 2))))
        .text("Compilation", rows.iter().map(candidates_in_words));
    page.gap();
    page.table(&table);
    page.more(run.compiled_count, rows.len());
}

fn operators_table(operators: &[OperatorTime]) -> Table {
    let unit = Unit::fitting(operators.iter().map(|row| row.gpu_us));
    let mut table = Table::default();
    table
        .text("Operator", operators.iter().map(|row| &row.name))
        .shares("Share", operators.iter().map(|row| row.share))
        .counts("Calls", operators.iter().map(|row| row.count))
        .times("GPU", unit, operators.iter().map(|row| row.gpu_us))
        .counts("Events", operators.iter().map(|row| row.events));
    table
}

fn write_shapes(page: &mut Page, operators: &[OperatorTime], most: usize) {
    let mut rows = Vec::new();
    for operator in operators {
        rows.extend(operator.shapes.iter().map(|shape| (&operator.name, shape)));
    }
    rows.sort_by(|a, b| b.1.gpu_us.total_cmp(&a.1.gpu_us));
    rows.truncate(most);
    if rows.is_empty() {
        return;
    }
    let mut table = Table::default();
    table
        .text("Operator by shape", rows.iter().map(|(name, _)| name))
        .counts("Calls", rows.iter().map(|(_, shape)| shape.count))
        .times("GPU", Unit::fitting(rows.iter().map(|row| row.1.gpu_us)), rows.iter().map(|row| row.1.gpu_us))
        .text("Inputs", rows.iter().map(|(_, shape)| &shape.inputs));
    page.gap();
    page.table(&table);
}

fn steps_table(steps: &[StepTime], has_several_devices: bool) -> Table {
    let unit = Unit::fitting(steps.iter().map(|step| step.span_us));
    let mut table = Table::default();
    table
        .text("Step", steps.iter().map(|step| &step.name))
        .counts("GPU", steps.iter().map(|step| has_several_devices.then_some(step.device as usize)))
        .times("Host", unit, steps.iter().map(|step| step.host_us))
        .times("Span", unit, steps.iter().map(|step| step.span_us))
        .times("Busy", unit, steps.iter().map(|step| step.busy_us))
        .times("Idle", unit, steps.iter().map(|step| step.idle_us))
        .times("Exposed comm.", unit, steps.iter().map(|step| step.exposed_communication_us))
        .counts("Events", steps.iter().map(|step| step.events));
    table
}

/// A row for each trace, by its name.
pub fn write_runs(page: &mut Page, all: &[(String, &GpuTime)]) {
    if all.is_empty() {
        return;
    }
    let runs = first(all, MAX_TRACES);
    let column = |quantity: fn(&DeviceTime) -> f64| runs.iter().map(move |(_, time)| time.total(quantity));
    let unit = Unit::fitting(column(|device| device.span_us));
    let mut table = Table::default();
    table
        .text("Trace", runs.iter().map(|(name, _)| name))
        .times("GPU span", unit, column(|device| device.span_us))
        .times("Busy", unit, column(|device| device.busy_us))
        .times("Idle", unit, column(|device| device.idle_us))
        .times("Exposed comm.", unit, column(|device| device.exposed_communication_us))
        .text("Top kernel", runs.iter().map(|(_, time)| time.kernels.first().map_or("", |row| &row.short_name)));
    page.gap();
    page.table(&table);
    page.rest(all.len() - runs.len(), "more trace");
}

pub fn write_jobs(page: &mut Page, jobs: &[GpuJob]) {
    for GpuJob { name, ranks } in jobs {
        let prefix = if name.is_empty() { String::new() } else { format!("{name}: ") };
        page.heading(&format!("{prefix}{}, those that others wait for first", counted(ranks.len(), "rank")));
        let rows = first(ranks, MAX_TRACES);
        let unit = Unit::fitting(rows.iter().map(|rank| rank.span_us));
        let names =
            rows.iter().map(|rank| format!("{}{}", rank.rank, if rank.is_straggler { " (straggler)" } else { "" }));
        let mut table = Table::default();
        table
            .text("Rank", names)
            .times("Waited for", unit, rows.iter().map(|rank| rank.waited_for_us))
            .times("Compute", unit, rows.iter().map(|rank| rank.compute_us))
            .times("Comm.", unit, rows.iter().map(|rank| rank.communication_us))
            .times("Exposed", unit, rows.iter().map(|rank| rank.exposed_communication_us))
            .times("Idle", unit, rows.iter().map(|rank| rank.idle_us))
            .times("Span", unit, rows.iter().map(|rank| rank.span_us))
            .text("Trace", rows.iter().map(|rank| &rank.name));
        page.table(&table);
        page.rest(ranks.len() - rows.len(), "more rank");
    }
}
