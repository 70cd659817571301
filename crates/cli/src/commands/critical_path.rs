use anyhow::Result;
use tilescope_analysis::schedule::{Blocker, CriticalPath, Limit, Limits, PathKind, Step, WhatIf};
use tilescope_model::wording::{counted, duration, listed};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::critical_path::CriticalPathRequest;
use tilescope_workspace::requests::critical_path::PathReport;
use tilescope_workspace::requests::per_run::PerRun;

use super::deps::named;
use crate::arguments::Input;
use crate::command::{Question, USUAL_ROWS};
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, Unit, exact};

impl Question for CriticalPathRequest {
    type Paths = Input;
    type Answer = PerRun<PathReport>;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        opener.ask(self, &input.paths, Needs::Everything)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer, self);
    }

    fn shorten_for_text(&mut self) {
        // Whoever asks for a list of steps wants all of it.
        if self.steps.is_none() {
            self.rows.top.get_or_insert(USUAL_ROWS);
        }
    }
}

fn write(page: &mut Page, answer: &PerRun<PathReport>, request: &CriticalPathRequest) {
    for run in &answer.runs {
        let PathReport { path, limits, what_if } = &run.answer;
        page.heading(&run.provenance.label(&run.name));
        write_lengths(page, path, limits);
        match (what_if, request.steps, &path.tasks) {
            (Some(what_if), ..) => write_what_if(page, what_if),
            (_, Some(PathKind::Static), _) => write_steps(page, "Static path", path.static_steps, &path.static_path),
            (_, Some(PathKind::Observed), _) => {
                write_steps(page, "Observed path", path.observed_steps, &path.observed_path)
            }
            (_, _, Some(tasks)) => write_steps(page, "Tasks by slack", path.timed_tasks, tasks),
            _ => {
                write_phases(page, limits, request.rows.limit());
                write_functions(page, path, request.rows.limit());
                let heading = format!("{} over {}", counted(path.gap_count, "gap"), duration(request.gap));
                write_steps(page, &heading, path.gap_count, &path.gaps);
            }
        }
    }
}

fn write_lengths(page: &mut Page, path: &CriticalPath, limits: &Limits) {
    page.prose(&format!(
        "Makespan {}. The observed path has {}: {} of compute and {} of stall.",
        exact(path.makespan_us),
        counted(path.observed_steps, "task"),
        exact(path.observed_compute_us),
        exact(path.observed_stall_us)
    ));
    let dependencies = if limits.is_path_queued {
        page.prose(&format!("The static path takes {}, but its blocks wait for cores.", exact(path.static_us)));
        ("Path if no block waited for a core".into(), Limit::Dependencies, limits.unqueued_path_us)
    } else {
        (
            format!("Static path of {}", counted(path.static_steps, "task")),
            Limit::Dependencies,
            limits.dependency_bound_us,
        )
    };
    let engines = limits.engine_bounds.iter().map(|bound| {
        let cores = counted(bound.cores, if bound.limit == Limit::Threads { "thread" } else { "core" });
        (format!("{} work over {cores}", bound.engine.as_str()), bound.limit, bound.bound_us)
    });
    let bounds: Vec<_> = [dependencies].into_iter().chain(engines).collect();
    let mut table = Table::default();
    table
        .text("Lower bound", bounds.iter().map(|it| &it.0))
        .times("Time", Unit::fitting([path.makespan_us / 100.0]), bounds.iter().map(|it| it.2))
        .shares("Of makespan", bounds.iter().map(|it| (path.makespan_us > 0.0).then(|| it.2 / path.makespan_us)))
        .text("", bounds.iter().map(|it| if it.1 == limits.binding { "binds" } else { "" }));
    page.gap();
    page.table(&table);
}

fn write_phases(page: &mut Page, limits: &Limits, most: usize) {
    let mut lengths: Vec<f64> = limits.phases.iter().map(|phase| phase.total_us).collect();
    lengths.sort_by(|a, b| b.total_cmp(a));
    let shortest = lengths.get(most.saturating_sub(1)).copied().unwrap_or(0.0);
    let phases: Vec<_> = limits.phases.iter().filter(|phase| phase.total_us >= shortest).take(most).collect();
    let unit = Unit::fitting([0.0]);
    let mut table = Table::default();
    table
        .text(
            "Functions",
            phases.iter().map(|it| if it.names.is_empty() { "(idle)".into() } else { listed(&it.names, 3) }),
        )
        .text("Limit", phases.iter().map(|it| it.limit.in_words()))
        .times("Length", unit, phases.iter().map(|it| it.total_us))
        .counts("Times", phases.iter().map(|it| phases.iter().any(|it| it.count > 1).then_some(it.count)));
    if limits.engine_bounds.iter().any(|bound| bound.limit == Limit::Threads) {
        table.shares("Thread use", phases.iter().map(|phase| phase.vector_use));
    } else {
        table.shares("Cube use", phases.iter().map(|phase| phase.cube_use));
        table.shares("Vector use", phases.iter().map(|phase| phase.vector_use));
    }
    table.times("From", unit, phases.iter().map(|it| it.window_us[0]));
    page.heading("Phases");
    page.table(&table);
    page.more(limits.phases.len(), phases.len());
}

fn write_functions(page: &mut Page, path: &CriticalPath, most: usize) {
    let rows = &path.functions[..path.functions.len().min(most)];
    let unit = Unit::fitting([0.0]);
    let mut table = Table::default();
    table
        .text("Function", rows.iter().map(|it| &it.name))
        .shares("Share", rows.iter().map(|it| it.share))
        .counts("Tasks", rows.iter().map(|it| it.observed_tasks))
        .times("Compute", unit, rows.iter().map(|it| it.observed_compute_us))
        .times("Stall", unit, rows.iter().map(|it| it.observed_stall_us))
        .times("On static path", unit, rows.iter().map(|it| it.static_us));
    page.heading("Time on the observed path");
    page.table(&table);
    page.more(path.functions.len(), rows.len());
}

fn write_steps(page: &mut Page, heading: &str, total: usize, steps: &[Step]) {
    page.heading(heading);
    if steps.is_empty() {
        return;
    }
    let unit = Unit::fitting([0.0]);
    let gaps = || steps.iter().map(|step| step.gap.as_ref());
    let mut table = Table::default();
    table.text("Task", steps.iter().map(|step| named(&step.task))).times(
        "Gap",
        unit,
        gaps().map(|gap| Some(gap?.length_us)),
    );
    if steps[0].gap.is_some() {
        let waited_for = gaps().flatten().map(|gap| match (gap.kind, &gap.blocker) {
            (Blocker::DataWait, Some(blocker)) => format!("data: {}", named(blocker)),
            (Blocker::CoreWait, Some(blocker)) => format!("core: {}", named(blocker)),
            _ => "nothing known".into(),
        });
        table.text("Waited for", waited_for);
    }
    table
        .times("Detection", unit, gaps().map(|gap| gap?.split.detection_us))
        .times("Scheduling", unit, gaps().map(|gap| gap?.split.scheduling_us))
        .times("Pickup", unit, gaps().map(|gap| gap?.split.pickup_us))
        .times("Start", unit, steps.iter().map(|step| step.start_us))
        .times("Span", unit, steps.iter().map(|step| step.span_us))
        .times("Slack", unit, steps.iter().map(|step| step.slack_us));
    page.table(&table);
    page.more(total, steps.len());
}

fn write_what_if(page: &mut Page, what_if: &WhatIf) {
    let scales: Vec<_> = what_if.scales.iter().map(|scale| format!("{} × {}", scale.function, scale.factor)).collect();
    let range = |[least, most]: [f64; 2]| match [duration(least), duration(most)] {
        [least, most] if least == most => format!("about {least}"),
        [least, most] => format!("{least} to {most}"),
    };
    let [least, most] = what_if.saving_us;
    let change = if most <= 0.0 && least < 0.0 {
        format!("a loss of {}", range([-most, -least]))
    } else {
        format!("a saving of {}", range([least, most]))
    };
    page.heading(&format!("With {}", listed(&scales, usize::MAX)));
    page.prose(&format!("The makespan would be {}: {change}.", range(what_if.makespan_us)));
    page.prose(&format!("  {} with the recorded cores, order and delays", exact(what_if.same_schedule_us)));
    let error = what_if.rescheduling_error * 100.0;
    page.prose(&format!(
        "  {} rescheduled with median delays, a model that is off by {error:+.1}% on the unchanged run",
        exact(what_if.rescheduled_us)
    ));
    page.prose(&what_if.caveat);
}
