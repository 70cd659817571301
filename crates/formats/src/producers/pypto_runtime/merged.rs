//! Turns `merged_swimlane*.json` and `CPM_*.json` back into the run that they were made from.

use std::collections::{BTreeSet, VecDeque};
use tilescope_model::kernel_names::without_spmd;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use tilescope_model::wording::counted;
use tilescope_model::{
    Clock, Code, Engine, Evidence, Finding, FunctionId, GroupRole, Handoff, IdLayout, Names, Run, Slice, Span, TaskId,
    Trace, TrackGroup,
};

use crate::chrome::{Notes, RawEvent};
use crate::json::{Id, Micros};

// Process ids have moved between versions, so lanes go by name.
const WORKER_VIEWS: [&str; 2] = ["Worker View", "AICore View"];
const SCHEDULER_VIEWS: [&str; 2] = ["Scheduler View", "AICPU View"];
/// In a CPM trace, the name of every bar that is off the path.
const OFF_PATH: &str = "·";

#[derive(Clone, Copy)]
pub(super) struct Note {
    task: TaskId,
    /// Set on the bars of slices, but not on those of dummies and allocations.
    core: Option<u16>,
    function: Option<FunctionId>,
    setup: Option<Micros>,
    kernel_duration: Option<Micros>,
}

#[derive(Deserialize)]
struct Args {
    #[serde(rename = "taskId", alias = "task_id")]
    task: Id,
    #[serde(rename = "event-hint", default)]
    hint: String,
    local_setup_us: Option<Micros>,
    #[serde(rename = "kernel-duration-us")]
    kernel_duration: Option<Micros>,
}

pub(super) fn note(event: &RawEvent) -> Option<Note> {
    let args: Args = matches!(&*event.category(), "event" | "orchestrator").then(|| event.args())??;
    let hinted = |key: &str| args.hint.split(',').find_map(|part| part.trim().strip_prefix(key)?.parse::<u32>().ok());
    Some(Note {
        task: args.task.0,
        core: hinted("CoreId:").and_then(|core| core.try_into().ok()),
        function: hinted("FuncId:").map(FunctionId),
        setup: args.local_setup_us,
        kernel_duration: args.kernel_duration,
    })
}

pub(super) fn is_converted_run(trace: &Trace, notes: &Notes<Note>) -> bool {
    let worker_views = trace.tracks.groups.iter().filter(|group| WORKER_VIEWS.contains(&group.name.as_str()));
    worker_views.count() == 1 && notes.iter().any(|(_, note)| note.core.is_some())
}

fn note_of(notes: &Notes<Note>, span: &Span) -> Option<Note> {
    notes.binary_search_by_key(&span.record?, |entry| entry.0).ok().map(|at| notes[at].1)
}

/// `q_proj(r2t13)` without its task; `dispatch(3)` without its count.
fn stem(name: &str) -> &str {
    name.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map_or(name, |(stem, _)| stem)
}

/// A slice's bar in one of the two views.
struct Bar<'a> {
    lane: &'a str,
    core: u16,
    span: Span,
    note: Note,
}

fn bars<'a>(trace: &'a Trace, notes: &'a Notes<Note>, view: [&'a str; 2]) -> impl Iterator<Item = Bar<'a>> {
    let groups = trace.tracks.groups.iter().filter(move |group| view.contains(&group.name.as_str()));
    groups.flat_map(|group| &group.tracks).flat_map(move |track| {
        track.spans.iter().filter_map(move |span| {
            let note = note_of(notes, &span)?;
            Some(Bar { lane: &track.name, core: note.core?, span, note })
        })
    })
}

pub(super) fn into_run(mut trace: Trace, notes: &Notes<Note>, findings: &mut Vec<Finding>) -> Run {
    let mut run = Run::new(trace.file.clone(), "merged trace", Clock::NANOSECONDS);
    run.provenance = trace.provenance;
    (run.is_derived, run.incomplete) = (true, true);
    add_slices(&trace, notes, &mut run);
    name_functions(&trace, notes, &mut run);
    findings.extend(recorded_path(&trace, notes));
    let is_view = |group: &TrackGroup| WORKER_VIEWS.iter().chain(&SCHEDULER_VIEWS).any(|name| *name == group.name);
    for group in std::mem::take(&mut trace.tracks.groups).into_iter().filter(|group| !is_view(group)) {
        let group = control_group(group, &trace, notes, &mut run.tracks.names);
        run.tracks.groups.push(group);
    }
    run
}

fn add_slices(trace: &Trace, notes: &Notes<Note>, run: &mut Run) {
    let mut scheduled: Vec<Bar> = bars(trace, notes, SCHEDULER_VIEWS).collect();
    scheduled.sort_by_key(|bar| bar.span.start);
    let mut handoffs: FxHashMap<(u16, TaskId), VecDeque<Handoff>> = FxHashMap::default();
    for Bar { core, span, note, .. } in scheduled {
        handoffs.entry((core, note.task)).or_default().push_back(Handoff { dispatch: span.start, finish: span.end });
    }
    for Bar { lane, core, span, note } in bars(trace, notes, WORKER_VIEWS) {
        run.core_mut(core).engine = Engine::ALL.into_iter().find(|engine| lane.starts_with(engine.as_str()));
        if note.task.0 >> 62 != 0 {
            run.id_layout = IdLayout::HostGraph;
        }
        // Since July a bar begins when the core receives the task.
        let start = match (note.kernel_duration, note.setup) {
            (Some(Micros(duration)), _) => span.end - duration,
            (None, setup) => span.start + setup.map_or(0, |setup| setup.0),
        };
        run.slices.push(Slice {
            core,
            task: note.task,
            function: note.function,
            start: start.clamp(span.start, span.end),
            end: span.end,
            setup: note.setup.and_then(|setup| setup.0.try_into().ok()),
            handoff: handoffs.get_mut(&(core, note.task)).and_then(VecDeque::pop_front),
        });
    }
}

fn name_functions(trace: &Trace, notes: &Notes<Note>, run: &mut Run) {
    // The converter appends `_spmd` to the name of a task with several blocks.
    let mut seen = FxHashSet::default();
    let repeats = run.slices.iter().filter(|slice| !seen.insert((slice.task, slice.function)));
    let spmd: FxHashSet<_> = repeats.map(|slice| slice.function).collect();
    for Bar { span, note, .. } in bars(trace, notes, WORKER_VIEWS).chain(bars(trace, notes, SCHEDULER_VIEWS)) {
        let Some(function) = note.function else { continue };
        let name = stem(trace.function(span.name).0);
        let name = if spmd.contains(&note.function) { without_spmd(name) } else { name };
        if !run.function_names.contains_key(&function) && !is_stand_in(name, function) {
            run.function_names.insert(function, name.to_owned());
        }
    }
}

/// What the converter writes when it has no name: `func_3_d`, earlier `func_d`.
fn is_stand_in(name: &str, FunctionId(id): FunctionId) -> bool {
    let letters = name.strip_prefix("func_").map(|rest| rest.strip_prefix(&format!("{id}_")).unwrap_or(rest));
    let letters_value = |letters: &str| {
        letters.bytes().try_fold(0u32, |sum, it| sum.checked_mul(26)?.checked_add(it.checked_sub(b'a' - 1)?.into()))
    };
    name == OFF_PATH || letters.and_then(letters_value) == id.checked_add(1)
}

fn recorded_path(trace: &Trace, notes: &Notes<Note>) -> Option<Finding> {
    let is_off_path = |bar: &Bar| stem(trace.function(bar.span.name).0) == OFF_PATH;
    bars(trace, notes, WORKER_VIEWS).find(is_off_path)?;
    let tasks: BTreeSet<_> =
        bars(trace, notes, WORKER_VIEWS).filter(|bar| !is_off_path(bar)).map(|bar| bar.note.task).collect();
    let message = format!("This trace marks a critical path of {}.", counted(tasks.len(), "task"));
    let finding = Finding::new(Code::RecordedPath, message).in_file(&trace.file).counting(tasks.len());
    Some(finding.evidence(Evidence { tasks: tasks.into_iter().collect(), ..Evidence::default() }))
}

fn control_group(mut group: TrackGroup, trace: &Trace, notes: &Notes<Note>, names: &mut Names) -> TrackGroup {
    group.detail = None;
    group.role = match &group.name {
        name if name.ends_with("Scheduler") => GroupRole::Scheduler,
        name if name.ends_with("Orchestrator") || name == "Host Prepare" => GroupRole::Orchestrator,
        _ => GroupRole::Support,
    };
    for track in &mut group.tracks {
        track.id = track.name.strip_prefix("Sched_").and_then(|id| id.parse().ok());
        let renamed = |span: Span| Span {
            name: names.intern(stem(trace.function(span.name).0)),
            task: note_of(notes, &span).map(|note| note.task),
            ..span
        };
        track.spans = track.spans.iter().map(renamed).collect();
    }
    group
}
