//! All that a click on a finding or on a row can light on a timeline.

use rustc_hash::FxHashSet;
use tilescope_analysis::schedule::{PathKind, PathOptions};
use tilescope_analysis::timeline::Highlight;
use tilescope_analysis::workers::worker_rows;
use tilescope_model::{Code, Finding, Job, TaskId};
use tilescope_workspace::requests::scheduling::SchedulingRequest;
use tilescope_workspace::{Request, RunEntry, TimelineGroup, Workspace};

const PATHS: [PathKind; 2] = [PathKind::Static, PathKind::Observed];

fn of_functions(functions: &[String]) -> Highlight {
    Highlight { functions: Some(functions.to_vec()), ..Highlight::default() }
}

pub(super) fn of_tasks(run: &str, tasks: Vec<TaskId>) -> Highlight {
    Highlight { run: Some(run.into()), tasks: Some(tasks), ..Highlight::default() }
}

fn of_path(run: &str, path: PathKind) -> Highlight {
    Highlight { run: Some(run.into()), path: Some(path), ..Highlight::default() }
}

/// As `showFinding` in the window lights it.
fn of_finding(finding: &Finding) -> Option<Highlight> {
    let evidence = finding.evidence.as_ref()?;
    let highlight = if evidence.static_path {
        Highlight { path: Some(PathKind::Static), ..Highlight::default() }
    } else if !evidence.tasks.is_empty() {
        Highlight { tasks: Some(evidence.tasks.clone()), ..Highlight::default() }
    } else if !evidence.functions.is_empty() {
        of_functions(&evidence.functions)
    } else {
        return None;
    };
    Some(Highlight { run: finding.run.clone().filter(|_| finding.code != Code::StragglerRank), ..highlight })
}

fn of_tables(workspace: &Workspace, entry: &RunEntry) -> Vec<Highlight> {
    let rows = entry.function_table(workspace.palette()).into_iter().flat_map(|table| &table.functions);
    let mut highlights = Vec::from_iter(rows.map(|row| of_functions(std::slice::from_ref(&row.label))));
    for worker in entry.subject.iter().flat_map(|subject| worker_rows(subject, workspace.palette())) {
        highlights.push(Highlight { group: Some(worker.name), ..of_functions(&[worker.task]) });
    }
    highlights
}

/// The cells of its row in the table of ranks.
fn of_rank(workspace: &Workspace, entry: &RunEntry) -> Vec<Highlight> {
    let in_rank = |highlight| Highlight { run: Some(entry.name.clone()), ..highlight };
    of_tables(workspace, entry).into_iter().chain([Highlight::default()]).map(in_rank).collect()
}

fn of_reports(workspace: &Workspace, entry: &RunEntry) -> Vec<Highlight> {
    let Ok(schedule) = entry.schedule() else { return Vec::new() };
    let mut highlights = Vec::new();
    let options = PathOptions { gap_threshold_us: 0.0, max_steps: 0, lists_slack: false };
    for row in schedule.critical_path(options, workspace.palette()).functions {
        highlights.push(of_functions(&row.functions));
        highlights.extend(
            PATHS.map(|path| Highlight { functions: Some(row.functions.clone()), ..of_path(&entry.name, path) }),
        );
    }
    for phase in &schedule.limits().phases {
        highlights.push(Highlight { run: Some(entry.name.clone()), ..of_functions(&phase.functions) });
    }
    let reports = SchedulingRequest::of_run(&entry.name).answer(workspace, &Job::default());
    for chains in reports.into_iter().flat_map(|reply| reply.answer.runs).filter_map(|run| run.answer.chains) {
        let tasks = chains.rows.iter().map(|chain| chain.tasks.iter().map(|task| task.id).collect());
        highlights.extend(tasks.map(|tasks| of_tasks(&entry.name, tasks)));
    }
    highlights
}

/// The most important first.
pub(super) fn of_timeline(workspace: &Workspace, group: &TimelineGroup, findings: &[Finding]) -> Vec<Highlight> {
    let entries = Vec::from_iter(group.subjects.iter().filter_map(|subject| workspace.run(subject.name()).ok()));
    let mut all = Vec::new();
    for entry in entries.iter().filter(|entry| entry.schedule().is_ok()) {
        all.extend(PATHS.map(|path| of_path(&entry.name, path)));
    }
    let is_here = |finding: &&Finding| entries.iter().any(|entry| finding.run.as_ref() == Some(&entry.name));
    all.extend(findings.iter().filter(is_here).filter_map(of_finding));
    all.extend(entries.iter().flat_map(|entry| of_tables(workspace, entry)));
    all.extend(entries.iter().flat_map(|entry| of_reports(workspace, entry)));
    if entries.len() > 1 {
        all.extend(entries.iter().flat_map(|entry| of_rank(workspace, entry)));
    }

    let mut seen = FxHashSet::default();
    all.retain(|highlight| seen.insert(highlight.clone()));
    all
}
