//! The requests of the views of runs and traces, ranked.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::io;
use std::path::Path;

use tilescope_analysis::SliceRef;
use tilescope_analysis::graph::{EdgeMode, PictureOptions, Scope};
use tilescope_analysis::timeline::{Highlight, Timeline};
use tilescope_model::{Finding, TaskId};
use tilescope_workspace::requests::compare::{CompareSetsRequest, run_sets};
use tilescope_workspace::requests::graph::{EdgeRequest, PictureRequest, TaskRequest};
use tilescope_workspace::requests::timeline::{
    ArrowsRequest, LitTileRequest, PathArrowsRequest, SearchRequest, SliceRequest, TileRequest, with_path_tasks,
};
use tilescope_workspace::{Answer, RunEntry, TimelineGroup, Workspace};

use super::highlights;
use super::ordering::{pairs, round_robin};
use super::recorder::{Batch, Recorder};

/// A task graph as the view first shows it.
const USUAL_PICTURE: PictureOptions =
    PictureOptions { scope: None, focus: None, depth: 1, mode: EdgeMode::Full, allocations: None };
/// Of one timeline, the slices that are ranked by their length. No page has room for more.
const MAX_RANKED: usize = 1_000_000;
/// To look at one slice for a highlight, against one step to pass over its task.
const STEPS_TO_LIGHT: usize = 4;

pub(super) struct Runs<'a> {
    workspace: &'a Workspace,
    highlights: Vec<(&'a TimelineGroup, Highlight)>,
}

/// Those on cores or threads first, and of those the longest.
fn chief_slices(timeline: &Timeline) -> impl Iterator<Item = SliceRef> {
    let (rows, mut chief) = (Vec::from_iter(timeline.listed_rows()), BinaryHeap::new());
    for row in &rows {
        for slice in timeline.slices_in(row.number) {
            chief.push((row.is_secondary, Reverse(slice.bounds_ns[1] - slice.bounds_ns[0]), row.number, slice.index));
            if chief.len() > MAX_RANKED {
                chief.pop();
            }
        }
    }
    let reference = move |(_, _, row, index): (_, _, usize, _)| {
        Some(SliceRef { run: rows[row].run.into(), track: rows[row].track?, index })
    };
    chief.into_sorted_vec().into_iter().filter_map(reference)
}

/// A record in a compressed file is found by unpacking all that lies before it.
fn steps_to_read(file: Option<&Path>) -> usize {
    let packed = file.filter(|file| tilescope_formats::is_compressed(file));
    packed.and_then(|file| file.metadata().ok()).map_or(0, |metadata| metadata.len() as usize / 4)
}

fn picture(entry: &RunEntry, options: PictureOptions) -> PictureRequest {
    PictureRequest { run: entry.name.clone(), options }
}

fn search(group: &TimelineGroup, highlight: &Highlight, position: usize) -> SearchRequest {
    SearchRequest { board: group.id.clone(), highlight: highlight.clone(), position: position as i64 }
}

fn ask_neighbourhood(batch: &mut Batch, entry: &RunEntry, task: TaskId, depth: u32, mode: EdgeMode) {
    batch.spend(entry.graph().map_or(0, |graph| graph.listed_tasks().len() * 20));
    batch.ask(picture(
        entry,
        PictureOptions { scope: Some(Scope::Around), focus: Some(task), depth, mode, allocations: None },
    ));
}

impl<'a> Runs<'a> {
    pub fn of(workspace: &'a Workspace, findings: &[Finding]) -> Runs<'a> {
        let of_group = |group| {
            highlights::of_timeline(workspace, group, findings).into_iter().map(move |highlight| (group, highlight))
        };
        Runs { workspace, highlights: round_robin(workspace.timelines.iter().map(of_group)).collect() }
    }

    fn timeline(&self, group: &'a TimelineGroup) -> &'a Timeline {
        group.timeline(self.workspace.palette())
    }

    /// Those on the critical path first.
    fn tasks(&self) -> Vec<(&'a RunEntry, TaskId)> {
        let of = |entry: &'a RunEntry| {
            let mut tasks =
                Vec::from_iter(entry.graph().into_iter().flat_map(|it| it.listed_tasks()).map(|it| it.task.id));
            let timing = |task| entry.schedule().ok()?.task_timing(task);
            tasks.sort_by_cached_key(|&task| {
                !timing(task).is_some_and(|it| it.is_on_observed_path || it.is_on_static_path)
            });
            tasks.into_iter().map(move |task| (entry, task))
        };
        round_robin(self.workspace.runs.iter().map(of)).collect()
    }

    pub fn record_overviews(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.all("task graphs", self.workspace.runs.iter().map(|entry| picture(entry, USUAL_PICTURE)))
    }

    pub fn record_timelines(&self, recorder: &mut Recorder) -> io::Result<()> {
        let levels = |group: &'a TimelineGroup| self.timeline(group).tile_levels(None).map(move |keys| (group, keys));
        let levels = round_robin(self.workspace.timelines.iter().map(levels));
        let tiles =
            levels.flat_map(|(group, keys)| keys.into_iter().map(|key| TileRequest { board: group.id.clone(), key }));
        recorder.all("close zooms of timelines", tiles)?;

        recorder.part("highlights of findings, paths and functions", &self.highlights, |batch, (group, highlight)| {
            if let Some((run, path)) = highlight.run.clone().zip(highlight.path) {
                batch.ask(PathArrowsRequest { board: group.id.clone(), run, path });
            }
            self.ask_highlight(batch, group, highlight);
        })
    }

    fn ask_highlight(&self, batch: &mut Batch, group: &'a TimelineGroup, highlight: &Highlight) {
        let timeline = self.timeline(group);
        batch.spend(timeline.slice_count() * STEPS_TO_LIGHT);
        let with_tasks = with_path_tasks(self.workspace, highlight).ok();
        // Holding it keeps other threads' highlights from taking its place.
        let _lit = with_tasks.as_ref().map(|highlight| timeline.lit(highlight));
        batch.ask(search(group, highlight, 0));

        let Some(with_tasks) = with_tasks else { return };
        for mut keys in timeline.tile_levels(Some(&with_tasks)) {
            // Closer than the timeline's own tiles go, there is nothing to light.
            keys.retain(|&key| batch.has(TileRequest { board: group.id.clone(), key }));
            if keys.is_empty() {
                break;
            }
            for key in keys {
                batch.ask(LitTileRequest { board: group.id.clone(), key, highlight: highlight.clone() });
            }
        }
    }

    fn ask_arrows(&self, batch: &mut Batch, entry: &RunEntry, task: TaskId, depth: u32) {
        let shows_it = |group: &&TimelineGroup| group.subjects.iter().any(|subject| subject.name() == entry.name);
        for group in self.workspace.timelines.iter().filter(shows_it) {
            let request = ArrowsRequest { board: group.id.clone(), run: entry.name.clone(), task, depth };
            if let Some(Answer::Arrows(arrows)) = batch.ask(request) {
                batch.spend(arrows.len() * 200);
            }
        }
    }

    pub fn record_details(&self, recorder: &mut Recorder) -> io::Result<()> {
        let groups = &self.workspace.timelines;
        let slices_of = |group| chief_slices(self.timeline(group)).map(move |slice| (group, slice));
        let total = groups.iter().map(|group| self.timeline(group).slice_count()).sum();
        let slices = round_robin(groups.iter().map(slices_of));
        recorder.counted_part("slices' details", slices, Some(total), |batch, (group, slice)| {
            let entry = self.workspace.run(&slice.run).ok();
            batch.spend(entry.and_then(RunEntry::run).map_or(0, |run| run.slices.len() / 8));
            batch.spend(steps_to_read(entry.and_then(RunEntry::file)));
            batch.ask(SliceRequest { board: group.id.clone(), slice });
        })?;

        let tasks = self.tasks();
        recorder.part("tasks' details", &tasks, |batch, &(entry, task)| {
            batch.spend(steps_to_read(entry.graph_file.as_ref().map(|graph| graph.source.path())));
            if let Some(Answer::Task(details)) = batch.ask(TaskRequest { run: entry.name.clone(), task }) {
                batch.spend((details.predecessors.len() + details.successors.len()) * 1000);
            }
            self.ask_arrows(batch, entry, task, 1);
        })?;

        let mut shown_tasks = Vec::new();
        for group in groups {
            for run in group.runs() {
                shown_tasks.extend(BTreeSet::from_iter(&run.slices.task).into_iter().map(|&task| (group, run, task)));
            }
        }
        recorder.part("highlights of tasks", shown_tasks, |batch, (group, run, task)| {
            self.ask_highlight(batch, group, &highlights::of_tasks(&run.name, vec![task]));
        })?;
        recorder.part("tasks' neighbourhoods", &tasks, |batch, &(entry, task)| {
            ask_neighbourhood(batch, entry, task, 1, EdgeMode::Full);
        })?;

        let sets = run_sets(self.workspace);
        recorder.part("comparisons of runs", pairs(&sets), |batch, [before, after]| {
            let runs = before.runs.iter().chain(&after.runs).filter_map(|name| self.workspace.run(name).ok()?.run());
            batch.spend(runs.map(|run| run.slices.len() * 100).sum());
            batch.ask(CompareSetsRequest { before: before.id.clone(), after: after.id.clone() });
        })
    }

    pub fn record_variants(&self, recorder: &mut Recorder) -> io::Result<()> {
        let with_graphs = || self.workspace.runs.iter().filter_map(|entry| Some((entry, entry.graph().ok()?)));
        let graphs = Vec::from_iter(
            with_graphs().flat_map(|(entry, graph)| EdgeMode::all().map(move |mode| (entry, graph, mode))),
        );
        recorder.part("other forms of task graphs", graphs, |batch, (entry, graph, mode)| {
            for scope in [None, Some(Scope::Functions), Some(Scope::Tasks)] {
                for allocations in [None, Some(true), Some(false)] {
                    batch.spend(graph.listed_tasks().len() * 200);
                    batch.ask(picture(entry, PictureOptions { scope, mode, allocations, ..USUAL_PICTURE }));
                }
            }
        })?;

        let edges = with_graphs().flat_map(|(entry, graph)| {
            let edges = graph.listed_edges(EdgeMode::Full);
            edges.map(|edge| EdgeRequest { run: entry.name.clone(), pred: edge.pred, succ: edge.succ })
        });
        recorder.all("edges' details", edges)?;

        let later_matches = self.highlights.iter().flat_map(|(group, highlight)| {
            let with_tasks = with_path_tasks(self.workspace, highlight).ok();
            let total = with_tasks.as_ref().map_or(0, |lit| self.timeline(group).search(lit, 0).total);
            let lit = with_tasks.map(|highlight| self.timeline(group).lit(&highlight));
            (1..total).map(move |position| (lit.clone(), search(group, highlight, position)))
        });
        recorder.part("steps through highlights", later_matches, |batch, (_lit, request)| drop(batch.ask(request)))?;

        recorder.part("tasks' wider neighbourhoods", self.tasks(), |batch, (entry, task)| {
            self.ask_arrows(batch, entry, task, 2);
            ask_neighbourhood(batch, entry, task, 2, EdgeMode::Full);
            ask_neighbourhood(batch, entry, task, 1, EdgeMode::Reduced);
        })
    }
}
