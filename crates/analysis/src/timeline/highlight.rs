//! Which slices are lit: by function, by task, or by a search.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tilescope_model::{NameId, TaskId, lock};
use ts_rs::TS;

use super::row::Row;
use super::{Item, Label, Lane, Part, Placed, Timeline};
use crate::schedule::PathKind;
use crate::search::{Word, words};

/// A slice is lit if it meets every condition that is given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Highlight {
    pub run: Option<String>,
    /// The name of a group of lanes, such as a serving worker.
    pub group: Option<String>,
    pub functions: Option<Vec<String>>,
    pub tasks: Option<Vec<TaskId>>,
    /// The tasks on a critical path of `run`. Whoever knows the path puts them in `tasks`.
    pub path: Option<PathKind>,
    /// Words, each of which must match the slice's name or its task.
    pub search: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SearchHit {
    pub total: usize,
    /// From 0, in order of time.
    pub position: usize,
    pub hit: Option<Placed>,
}

/// The slices that a highlight lights.
pub struct Lit {
    pub(super) rows: Vec<Row>,
    /// Row and position in `rows`, in order of time. Sorted when first asked for.
    hits: std::sync::OnceLock<Vec<(u32, u32)>>,
}

/// One condition, as the labels and tasks of one part that meet it.
#[derive(Default)]
struct Condition {
    labels: FxHashSet<Label>,
    tasks: FxHashSet<TaskId>,
}

impl Condition {
    fn holds(&self, item: Item) -> bool {
        self.labels.contains(&item.label) || item.task.is_some_and(|task| self.tasks.contains(&task))
    }
}

impl Timeline {
    /// It is not worked out again while it is the latest, or while anyone holds it.
    pub fn lit(&self, highlight: &Highlight) -> Arc<Lit> {
        let mut known = lock(&self.lit);
        if let Some((_, lit)) = known.iter().find(|(own, _)| own == highlight) {
            return lit.clone();
        }
        known.retain(|(_, lit)| Arc::strong_count(lit) > 1);
        let conditions = self.conditions(highlight);
        let filter = |(number, row): (usize, &Row)| {
            let lane = self.lane_of_row(number);
            let part = &self.parts[lane.part];
            let is_in_scope = highlight.run.as_ref().is_none_or(|run| run == part.subject.name())
                && highlight.group.as_ref().is_none_or(|group| *group == self.groups[lane.group].name);
            let entries = (0..if is_in_scope { row.len() } else { 0 }).map(|at| row.entry(at));
            Row::new(entries.filter(|entry| {
                let item = part.item(&lane.source, entry.2);
                conditions.iter().all(|by_part| by_part[lane.part].holds(item))
            }))
        };
        let lit = Arc::new(Lit { rows: self.rows.iter().enumerate().map(filter).collect(), hits: Default::default() });
        known.push((highlight.clone(), lit.clone()));
        lit
    }

    /// Each condition, for each part.
    fn conditions(&self, highlight: &Highlight) -> Vec<Vec<Condition>> {
        let by_name = |matches: &dyn Fn(&str) -> bool| -> Vec<Condition> {
            let labels = |part: &Part| labels(part).filter(|&label| matches(&part.text(label))).collect();
            self.parts.iter().map(|part| Condition { labels: labels(part), ..Condition::default() }).collect()
        };
        let mut conditions = Vec::new();
        if let Some(names) = &highlight.functions {
            let wanted = FxHashSet::from_iter(names.iter().map(String::as_str));
            conditions.push(by_name(&|name| wanted.contains(name)));
        }
        if let Some(tasks) = &highlight.tasks {
            let condition = |_| Condition { tasks: tasks.iter().copied().collect(), ..Condition::default() };
            conditions.push(self.parts.iter().map(condition).collect());
        }
        for word in highlight.search.iter().flat_map(|text| words(text)) {
            let tasks_by_part = Vec::from_iter(self.parts.iter().map(|part| tasks_called(part, &word)));
            let names = self.parts.iter().flat_map(|part| labels(part).map(|label| part.text(label)));
            let mut by_part = by_name(&word.test_for(names, tasks_by_part.iter().any(|tasks| !tasks.is_empty())));
            for (condition, tasks) in by_part.iter_mut().zip(tasks_by_part) {
                condition.tasks = tasks;
            }
            conditions.push(by_part);
        }
        conditions
    }

    /// The lit slice at `position` in order of time, wrapping round at both ends.
    pub fn search(&self, highlight: &Highlight, position: i64) -> SearchHit {
        let lit = self.lit(highlight);
        let hits = lit.hits.get_or_init(|| {
            let hits_in = |lane: &Lane| {
                lane.rows.clone().flat_map(|row| (0..lit.rows[row].len()).map(move |at| (row as u32, at as u32)))
            };
            // A task shows in the scheduler's lanes too, but is counted where it ran.
            let mut hits: Vec<(u32, u32)> = self.primary_lanes().flat_map(hits_in).collect();
            if hits.is_empty() {
                hits = self.lanes.iter().flat_map(hits_in).collect();
            }
            hits.sort_by_key(|&(row, at)| lit.rows[row as usize].start[at as usize]);
            hits
        });
        let position = position.checked_rem_euclid(hits.len() as i64).unwrap_or(0) as usize;
        let hit = hits.get(position).map(|&(row, at)| (row as usize, at as usize));
        let hit = hit.map(|(row, at)| self.placed(self.lane_of_row(row), row, &lit.rows[row], at));
        SearchHit { total: hits.len(), position, hit }
    }
}

fn labels(part: &Part) -> impl Iterator<Item = Label> {
    let functions: FxHashSet<_> =
        part.subject.run().iter().flat_map(|run| run.slices.function.iter().copied()).collect();
    let names = (0..part.subject.tracks().names.iter().len() as u32).map(|id| Label::Name(NameId(id)));
    functions.into_iter().map(Label::Function).chain(names)
}

fn tasks_called(part: &Part, word: &Word) -> FxHashSet<TaskId> {
    let Some(run) = part.subject.run() else { return FxHashSet::default() };
    let tracks = || part.subject.numbered_tracks().map(|(_, _, track)| &track.spans);
    let on_tracks = || tracks().flat_map(|spans| (0..spans.len()).filter_map(|index| spans.task(index)));
    let tasks = || run.slices.task.iter().copied().chain(on_tracks());
    word.tasks_among(tasks, run.id_layout)
}
