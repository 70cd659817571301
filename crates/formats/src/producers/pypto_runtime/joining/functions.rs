//! Finds each slice's function through `deps.json`, after checking that the graph is this run's.
//!
//! On hardware PyPTO runs the program twice, once for each file, and ids restart in every program. So a graph of
//! another run fits the ids well enough to give every slice a wrong name.

use rustc_hash::FxHashSet;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Evidence, Finding, IdLayout, Run, Task, TaskId};

use crate::producer::GraphFile;

/// Data-dependent control flow changes a few tasks. Beyond these shares the graph is taken to be another program's.
const MAX_CONTRADICTED: f64 = 0.1;
const MAX_ABSENT: f64 = 0.5;

#[derive(Default)]
struct Fit {
    ran: usize,
    absent: Vec<TaskId>,
    /// Ran on another engine, or on more or fewer cores, than the graph says.
    contradicted: Vec<TaskId>,
    /// Have kernels, but neither ran nor were skipped.
    idle: usize,
}

/// Also returns whether the graph is of another run.
pub(super) fn assign(run: &mut Run, graph: &GraphFile) -> (bool, Option<Finding>) {
    if run.id_layout == IdLayout::default() {
        run.id_layout = graph.tasks.id_layout.unwrap_or_default();
    }
    if graph.tasks.tasks().is_empty() {
        return (false, None);
    }
    let fit = Fit::of(run, graph);
    if !fit.is_foreign() {
        let contradicted: FxHashSet<_> = fit.contradicted.iter().collect();
        for index in (0..run.slices.len()).filter(|&index| !contradicted.contains(&run.slices.task[index])) {
            let kernels = graph.tasks.get(run.slices.task[index]).and_then(|task| task.kernels);
            let function = kernels.and_then(|kernels| kernels.on(run.cores[usize::from(run.slices.core[index])]));
            run.slices.function[index] = run.slices.function[index].or(function);
        }
    }
    (fit.is_foreign(), fit.finding().map(|finding| finding.in_file(graph.source.path())))
}

pub(super) fn missing_deps(run: &Run, graph: Option<&GraphFile>) -> Option<Finding> {
    let reason = match graph {
        _ if !run.slices.function.contains(&None) => return None,
        None => "no `deps.json` is beside them",
        Some(graph) if graph.tasks.tasks().iter().all(|task| task.kernels.is_none()) => {
            "this `deps.json` has no `kernel_ids`"
        }
        Some(_) => return None,
    };
    let finding =
        Finding::new(Code::MissingDeps, format!("The records do not say which function each task ran, and {reason}."));
    let remedy = "Record with `enable_dep_gen=True`, and keep `deps.json` and `name_map*.json` beside the records.";
    Some(finding.in_file(&run.file).remedy(remedy))
}

impl Fit {
    fn of(run: &Run, graph: &GraphFile) -> Fit {
        let tasks = graph.tasks.tasks();
        // For each task, its slices and whether any is on an engine that it has no kernel for.
        let mut seen = vec![(0, false); tasks.len()];
        let mut absent = FxHashSet::default();
        for slice in run.slices.iter() {
            let Some(position) = graph.tasks.position(slice.task) else {
                absent.insert(slice.task);
                continue;
            };
            let stated = tasks[position].kernels.zip(run.core(slice.core).engine);
            seen[position].0 += 1;
            seen[position].1 |= stated.is_some_and(|(kernels, engine)| !kernels.uses(engine));
        }
        let skipped: FxHashSet<_> = run.skipped_tasks.iter().collect();
        // Below level 3 a skipped task leaves no trace.
        let shows_skips = !run.incomplete && run.level.is_some_and(|level| level >= 3);
        let mut fit = Fit { ran: absent.len(), ..Fit::default() };
        if !graph.tasks.incomplete {
            fit.absent = absent.into_iter().collect();
            fit.absent.sort();
        }
        for (task, (slices, is_misplaced)) in tasks.iter().zip(seen) {
            let is_miscounted = expected_slices(task).is_some_and(|it| slices > it || (slices < it && !run.incomplete));
            let has_kernels = task.kernels.is_some_and(|kernels| kernels.width() > 0);
            fit.ran += usize::from(slices > 0);
            fit.idle += usize::from(slices == 0 && has_kernels && shows_skips && !skipped.contains(&task.id));
            fit.contradicted.extend((slices > 0 && (is_misplaced || is_miscounted)).then_some(task.id));
        }
        fit
    }

    fn is_foreign(&self) -> bool {
        let ran = self.ran as f64;
        self.contradicted.len() as f64 > MAX_CONTRADICTED * ran || self.absent.len() as f64 > MAX_ABSENT * ran
    }

    fn finding(&self) -> Option<Finding> {
        let kinds = [
            (self.absent.len(), "that ran but that it does not list"),
            (self.contradicted.len(), "that ran on other cores, or on more or fewer, than it says"),
            (self.idle, "that it lists but that never ran"),
        ];
        let kinds = kinds.iter().filter(|(count, _)| *count > 0);
        let reasons: Vec<String> = kinds.map(|(count, what)| format!("{} {what}", counted(*count, "task"))).collect();
        let verdict = match self.is_foreign() {
            true => "It is of another run, so no names were taken from it",
            false if self.absent.len() + self.contradicted.len() == 0 => {
                "It may be of another run, and names may be wrong"
            }
            false => "Tasks that do not fit are left unnamed, and other names may be wrong",
        };
        let message = format!("The task graph does not fit the records: {}. {verdict}.", reasons.join("; "));
        let tasks = self.contradicted.iter().chain(&self.absent).take(Evidence::MAX_TASKS).copied().collect::<Vec<_>>();
        let finding = Finding::new(Code::DepsMismatch, message)
            .counting(self.absent.len() + self.contradicted.len() + self.idle)
            .remedy(
                "Use the `deps.json` that was recorded with these records. On hardware the two come from separate \
                 executions, which differ if control flow depends on data.",
            );
        let finding =
            if tasks.is_empty() { finding } else { finding.evidence(Evidence { tasks, ..Evidence::default() }) };
        (!reasons.is_empty()).then_some(finding)
    }
}

fn expected_slices(task: &Task) -> Option<usize> {
    Some(task.blocks? as usize * task.kernels?.width())
}
