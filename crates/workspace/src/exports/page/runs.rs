//! What the views of runs and traces ask.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::io;

use serde_json::{Value, json};
use tilescope_analysis::SliceRef;
use tilescope_analysis::graph::EdgeMode;
use tilescope_analysis::schedule::PathOptions;
use tilescope_analysis::timeline::{TileKey, Timeline};
use tilescope_model::{Code, Finding, TaskId};

use super::recorder::Recorder;
use crate::boards::Board;
use crate::entry::Entry;
use crate::{Answer, Query, TableQuery, Workspace};

pub(super) const EDGE_MODES: [&str; 5] = ["full", "reduced", "omitted", "reduced-df", "omitted-df"];
/// Of one timeline, the slices that are ranked by their length. No page has room for more.
const MOST_RANKED: usize = 1_000_000;
/// To look at one slice for a highlight, against one step to pass over its task.
const STEPS_TO_LIGHT: usize = 4;

pub(super) struct Runs<'a> {
    workspace: &'a Workspace,
}

/// Each two, in both orders, neighbours first.
pub(super) fn pairs<T>(items: &[T]) -> impl Iterator<Item = [&T; 2]> {
    (1..items.len()).flat_map(move |apart| items.iter().zip(&items[apart..]).flat_map(|(a, b)| [[a, b], [b, a]]))
}

/// The first of each list, then the second of each, so that no list takes all the room.
fn in_turn<T>(lists: impl IntoIterator<Item = impl Iterator<Item = T>>) -> impl Iterator<Item = T> {
    let mut lists = std::collections::VecDeque::from_iter(lists);
    std::iter::from_fn(move || {
        loop {
            let mut list = lists.pop_front()?;
            if let Some(item) = list.next() {
                lists.push_back(list);
                return Some(item);
            }
        }
    })
}

fn tile_key(TileKey { band, level, column }: TileKey) -> Value {
    json!({ "band": band, "level": level, "column": column })
}

fn picture(
    entry: &Entry,
    scope: Option<&str>,
    focus: Option<TaskId>,
    depth: u32,
    mode: &str,
    allocations: Option<bool>,
) -> Value {
    let options = json!({ "scope": scope, "focus": focus, "depth": depth, "mode": mode, "allocations": allocations });
    json!({ "kind": "picture", "run": entry.name, "options": options })
}

/// As `Findings.tsx` lights it.
fn highlight_of(finding: &Finding) -> Option<Value> {
    let (evidence, run) =
        (finding.evidence.as_ref()?, finding.run.as_ref().filter(|_| finding.code != Code::StragglerRank));
    match evidence {
        _ if evidence.static_path => Some(json!({ "run": run, "path": "static" })),
        _ if !evidence.tasks.is_empty() => Some(json!({ "run": run, "tasks": evidence.tasks })),
        _ => (!evidence.functions.is_empty()).then(|| json!({ "run": run, "functions": evidence.functions })),
    }
}

/// Those on cores or threads first, and of those the longest.
fn chief_slices(timeline: &Timeline) -> impl Iterator<Item = SliceRef> {
    let (rows, mut chief) = (Vec::from_iter(timeline.listed_rows()), BinaryHeap::new());
    for row in &rows {
        for slice in timeline.slices_in(row.number) {
            chief.push((row.is_secondary, Reverse(slice.bounds_ns[1] - slice.bounds_ns[0]), row.number, slice.index));
            if chief.len() > MOST_RANKED {
                chief.pop();
            }
        }
    }
    let reference = move |(_, _, row, index): (_, _, usize, _)| {
        Some(SliceRef { run: rows[row].run.into(), track: rows[row].track?, index })
    };
    chief.into_sorted_vec().into_iter().filter_map(reference)
}

impl<'a> Runs<'a> {
    pub fn of(workspace: &'a Workspace) -> Runs<'a> {
        Runs { workspace }
    }

    fn timeline(&self, board: &'a Board) -> &'a Timeline {
        board.timeline(self.workspace.palette())
    }

    fn entries_on(&self, board: &'a Board) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let workspace = self.workspace;
        board.subjects.iter().filter_map(move |subject| workspace.entry(subject.name()).ok())
    }

    fn boards_of(&self, entry: &'a Entry) -> impl Iterator<Item = &'a Board> + use<'a> {
        self.workspace.boards.iter().filter(move |board| board.subjects.iter().any(|it| it.name() == entry.name))
    }

    /// Those on the critical path first.
    fn tasks(&self) -> Vec<(&'a Entry, TaskId)> {
        let of = |entry: &'a Entry| {
            let mut tasks =
                Vec::from_iter(entry.graph().into_iter().flat_map(|it| it.listed_tasks()).map(|it| it.task.id));
            let timing = |task| entry.schedule().ok()?.task_timing(task);
            tasks.sort_by_cached_key(|&task| {
                !timing(task).is_some_and(|it| it.is_on_observed_path || it.is_on_static_path)
            });
            tasks.into_iter().map(move |task| (entry, task))
        };
        in_turn(self.workspace.entries.iter().map(of)).collect()
    }

    /// A record in a compressed file is found by unpacking all that lies before it.
    fn steps_to_read(&self, file: Option<&std::path::Path>) -> usize {
        let packed = file.filter(|file| file.extension().is_some_and(|it| it == "gz" || it == "zst"));
        packed.and_then(|file| file.metadata().ok()).map_or(0, |it| it.len() as usize / 4)
    }

    pub fn record_overviews(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.ask(json!({ "kind": "catalog" }))?;
        recorder.ask(json!({ "kind": "findings" }))?;
        let boards = &self.workspace.boards;
        recorder.all("timelines", boards.iter().map(|board| json!({ "kind": "layout", "board": board.id })))?;
        let entries = &self.workspace.entries;
        let ask_all = |kinds: &'static [&str]| {
            move |recorder: &mut Recorder, entry: &Entry| {
                kinds.iter().try_for_each(|kind| recorder.ask(json!({ "kind": kind, "run": entry.name })).map(drop))
            }
        };
        recorder.part("runs' tables", entries, ask_all(&["overview", "functions", "workers", "cycles", "deps"]))?;
        recorder.part("critical paths", entries, ask_all(&["critical_path", "limits", "reports"]))?;
        recorder.all("task graphs", entries.iter().map(|entry| picture(entry, None, None, 1, "full", None)))
    }

    pub fn record_timelines(&self, recorder: &mut Recorder) -> io::Result<()> {
        let levels = |board: &'a Board| self.timeline(board).tile_levels(None).map(move |keys| (board, keys));
        let tiles = in_turn(self.workspace.boards.iter().map(levels)).flat_map(|(board, keys)| {
            keys.into_iter().map(|key| json!({ "kind": "tile", "board": board.id, "key": tile_key(key) }))
        });
        recorder.all("close zooms of timelines", tiles)?;
        let highlights = in_turn(
            self.workspace.boards.iter().map(|board| self.highlights(board).into_iter().map(move |it| (board, it))),
        );
        recorder.part(
            "highlights of findings, paths and functions",
            Vec::from_iter(highlights),
            |recorder, (board, highlight)| {
                if let (Some(run), Some(path)) = (highlight.get("run"), highlight.get("path")) {
                    recorder.ask(json!({ "kind": "path_arrows", "board": board.id, "run": run, "path": path }))?;
                }
                self.record_highlight(recorder, board, &highlight)
            },
        )
    }

    /// All that a click on a finding or on a row can light.
    fn highlights(&self, board: &'a Board) -> Vec<Value> {
        let is_here = |run: &String| board.subjects.iter().any(|subject| subject.name() == run);
        let findings = self.workspace.findings().iter().filter(|it| it.run.as_ref().is_some_and(is_here));
        let mut all = Vec::from_iter(findings.filter_map(highlight_of));
        let (palette, mut later) = (self.workspace.palette(), Vec::new());
        for entry in self.entries_on(board) {
            let run = &entry.name;
            let rows = entry.function_table(palette).into_iter().flat_map(|table| &table.functions);
            all.extend(rows.map(|row| json!({ "functions": [row.label] })));
            let workers = self.workspace.workers(&TableQuery { run: Some(run.clone()), order: None });
            all.extend(
                workers.iter().flat_map(|it| &it.workers).map(|it| json!({ "group": it.name, "functions": [it.task] })),
            );
            let Ok(schedule) = entry.schedule() else { continue };
            all.splice(..0, ["static", "observed"].map(|path| json!({ "run": run, "path": path })));
            let options = PathOptions { gap_threshold_us: 0.0, most_steps: 0, lists_slack: false };
            for row in schedule.critical_path(options, palette).functions {
                later.push(json!({ "functions": row.functions }));
                later.extend(
                    ["static", "observed"].map(|path| json!({ "run": run, "path": path, "functions": row.functions })),
                );
            }
            later.extend(
                schedule.limits().phases.iter().map(|phase| json!({ "run": run, "functions": phase.functions })),
            );
            let chains = entry.reports(crate::query::MOST_ROWS).chains.into_iter().flat_map(|chains| chains.rows);
            later.extend(
                chains.map(|it| json!({ "run": run, "tasks": Vec::from_iter(it.tasks.iter().map(|task| task.id)) })),
            );
        }
        let mut seen = BTreeSet::new();
        all.into_iter().chain(later).filter(|highlight| seen.insert(highlight.to_string())).collect()
    }

    fn record_highlight(&self, recorder: &mut Recorder, board: &'a Board, highlight: &Value) -> io::Result<()> {
        let timeline = self.timeline(board);
        recorder.spend(timeline.slice_count() * STEPS_TO_LIGHT);
        recorder.ask(json!({ "kind": "search", "board": board.id, "highlight": highlight, "position": 0 }))?;
        let Ok(parsed) = self.workspace.with_path_tasks(serde_json::from_value(highlight.clone())?) else {
            return Ok(());
        };
        // Closer than the timeline's own tiles go, there is nothing to light.
        let is_kept = |recorder: &mut Recorder, key| {
            recorder.has(&json!({ "kind": "tile", "board": board.id, "key": tile_key(key) }))
        };
        for keys in timeline.tile_levels(Some(&parsed)) {
            let kept = Vec::from_iter(keys.into_iter().filter(|&key| is_kept(recorder, key)));
            if kept.is_empty() || recorder.is_full() {
                break;
            }
            for key in kept {
                recorder.ask(
                    json!({ "kind": "lit_tile", "board": board.id, "key": tile_key(key), "highlight": highlight }),
                )?;
            }
        }
        Ok(())
    }

    pub fn record_details(&self, recorder: &mut Recorder) -> io::Result<()> {
        let boards = &self.workspace.boards;
        let slices = in_turn(boards.iter().map(|board| chief_slices(self.timeline(board)).map(move |it| (board, it))));
        let total = boards.iter().map(|board| self.timeline(board).slice_count()).sum();
        recorder.counted_part("slices' details", slices, Some(total), |recorder, (board, slice)| {
            let entry = self.workspace.entry(&slice.run).ok();
            recorder.spend(entry.and_then(Entry::run).map_or(0, |run| run.slices.len() / 8));
            recorder.spend(self.steps_to_read(entry.and_then(Entry::file)));
            recorder.ask(json!({ "kind": "slice", "board": board.id, "slice": slice })).map(drop)
        })?;
        recorder.part("tasks' details", self.tasks(), |recorder, (entry, task)| {
            recorder.spend(self.steps_to_read(entry.graph_file.as_ref().map(|it| it.file.source.path())));
            if let Some(Answer::Task(it)) = recorder.ask(json!({ "kind": "task", "run": entry.name, "task": task }))? {
                recorder.spend((it.predecessors.len() + it.successors.len()) * 1000);
            }
            self.record_arrows(recorder, entry, task, 1)
        })?;
        let lit = Vec::from_iter(boards.iter().flat_map(|board| {
            let of_run = move |run: &'a tilescope_model::Run| {
                BTreeSet::from_iter(&run.slices.task).into_iter().map(move |task| (board, run, task))
            };
            board.runs().into_iter().flat_map(of_run)
        }));
        recorder.part("highlights of tasks", lit, |recorder, (board, run, task)| {
            self.record_highlight(recorder, board, &json!({ "run": run.name, "tasks": [task] }))
        })?;
        recorder.part("tasks' neighbourhoods", self.tasks(), |it, (entry, task)| {
            self.record_picture(it, entry, task, 1, "full")
        })?;
        let sets = self.workspace.run_sets();
        recorder.part("comparisons of runs", pairs(&sets), |recorder, [before, after]| {
            let entries = before.runs.iter().chain(&after.runs).filter_map(|run| self.workspace.entry(run).ok()?.run());
            recorder.spend(entries.map(|run| run.slices.len() * 100).sum());
            recorder.ask(json!({ "kind": "compare", "before": before.id, "after": after.id })).map(drop)
        })
    }

    fn record_arrows(&self, recorder: &mut Recorder, entry: &'a Entry, task: TaskId, depth: u32) -> io::Result<()> {
        for board in self.boards_of(entry) {
            let query = json!({ "kind": "arrows", "board": board.id, "run": entry.name, "task": task, "depth": depth });
            if let Some(Answer::Arrows(arrows)) = recorder.ask(query)? {
                recorder.spend(arrows.len() * 200);
            }
        }
        Ok(())
    }

    fn record_picture(
        &self,
        recorder: &mut Recorder,
        entry: &Entry,
        task: TaskId,
        depth: u32,
        mode: &str,
    ) -> io::Result<()> {
        recorder.spend(entry.graph().map_or(0, |graph| graph.listed_tasks().len() * 20));
        recorder.ask(picture(entry, Some("around"), Some(task), depth, mode, None)).map(drop)
    }

    pub fn record_variants(&self, recorder: &mut Recorder) -> io::Result<()> {
        let with_graphs = || self.workspace.entries.iter().filter_map(|entry| Some((entry, entry.graph().ok()?)));
        let forms =
            [None, Some("functions"), Some("tasks")].map(|scope| [None, Some(true), Some(false)].map(|it| (scope, it)));
        let graphs = with_graphs().flat_map(|(entry, graph)| EDGE_MODES.map(|mode| (entry, graph, mode)));
        recorder.part("other forms of task graphs", Vec::from_iter(graphs), |recorder, (entry, graph, mode)| {
            forms.as_flattened().iter().try_for_each(|&(scope, allocations)| {
                recorder.spend(graph.listed_tasks().len() * 200);
                recorder.ask(picture(entry, scope, None, 1, mode, allocations)).map(drop)
            })
        })?;
        let edges =
            with_graphs().flat_map(|(entry, graph)| graph.listed_edges(EdgeMode::Full).map(move |edge| (entry, edge)));
        recorder.all(
            "edges' details",
            edges.map(|(entry, it)| json!({ "kind": "edge", "run": entry.name, "pred": it.pred, "succ": it.succ })),
        )?;
        let highlights = self
            .workspace
            .boards
            .iter()
            .flat_map(|board| self.highlights(board).into_iter().map(move |it| (board, it)));
        let matches = highlights.flat_map(|(board, highlight)| {
            let at = move |position| json!({ "kind": "search", "board": board.id, "highlight": highlight, "position": position });
            let first = serde_json::from_value::<Query>(at(0)).ok().and_then(|query| self.workspace.answer(query).ok());
            (1..if let Some(Answer::Search(found)) = first { found.total } else { 0 }).map(at)
        });
        recorder.all("steps through highlights", matches)?;
        recorder.part("tasks' wider neighbourhoods", self.tasks(), |recorder, (entry, task)| {
            self.record_arrows(recorder, entry, task, 2)?;
            self.record_picture(recorder, entry, task, 2, "full")?;
            self.record_picture(recorder, entry, task, 1, "reduced")
        })
    }
}
