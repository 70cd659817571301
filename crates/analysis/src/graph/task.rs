//! One task with its neighbours, and why each edge exists.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{EdgeRow, EdgeSource, RecordRef, TaskId, TaskKind};
use ts_rs::TS;

use super::{Fate, Graph, TaskName};
use crate::{Hue, Palette};

const MAX_NEIGHBOURS: usize = 100;
/// Each takes a search.
const MAX_DETOURS: usize = 25;
const MAX_REASONS: usize = 20;
const LONGEST_DETOUR: usize = 30;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TaskDetails {
    #[serde(flatten)]
    pub task: TaskName,
    #[schemars(skip)]
    pub hue: Hue,
    pub kind: TaskKind,
    pub functions: Vec<String>,
    pub blocks: Option<u32>,
    pub manual_scope: bool,
    /// Whether its consumers may be staged before it finishes.
    pub allows_early_dispatch: bool,
    pub eligible_for_early_dispatch: bool,
    /// Filled in by a caller that can read `record`.
    pub arguments: Vec<Argument>,
    #[serde(skip)]
    pub record: Option<RecordRef>,
    /// Filled in by a caller that has the run.
    pub timing: Option<TaskTiming>,
    pub predecessor_count: usize,
    pub predecessors: Vec<EdgeDetails>,
    pub successor_count: usize,
    pub successors: Vec<EdgeDetails>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Argument {
    pub index: usize,
    pub direction: String,
    /// `T3`, by its position in the file.
    pub tensor: Option<String>,
    pub data_type: Option<String>,
    pub shape: Option<Vec<i64>>,
    pub strides: Option<Vec<i64>>,
    pub offset: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EdgeDetails {
    pub pred: TaskName,
    pub succ: TaskName,
    pub reasons: Vec<Reason>,
    /// Null in a graph with a cycle.
    pub fate: Option<Fate>,
    /// For an implied edge, the tasks between its ends on a shortest other path.
    pub implied_by: Option<Vec<TaskName>>,
    /// Those cut from the middle of a long `implied_by`.
    pub implied_by_left_out: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Reason {
    pub source: EdgeSource,
    pub argument: Option<u16>,
    pub tensor: Option<String>,
    pub text: String,
}

impl Graph {
    pub fn task_details(&self, id: TaskId, palette: &Palette) -> Option<TaskDetails> {
        let node = self.data.node(id)?;
        let task = self.data.task(node);
        let describe = |edges: &[u32]| {
            let is_implied = |edge: u32| self.fates().is_some_and(|fates| fates[edge as usize] != Fate::Needed);
            let mut detours = 0;
            let details = edges.iter().take(MAX_NEIGHBOURS).map(|&edge| {
                detours += usize::from(is_implied(edge));
                self.edge_details(edge, detours <= MAX_DETOURS)
            });
            details.collect()
        };
        Some(TaskDetails {
            task: self.task_name(node),
            hue: self.family(node).hue(palette),
            kind: self.data.kind(node),
            functions: self.family(node).functions.clone(),
            blocks: task.and_then(|task| task.blocks),
            manual_scope: task.is_some_and(|task| task.manual_scope),
            allows_early_dispatch: self.allows_early_dispatch(node),
            eligible_for_early_dispatch: self.is_eligible_for_early_dispatch(node),
            arguments: Vec::new(),
            record: task.and_then(|task| task.record),
            timing: None,
            predecessor_count: self.incoming[node].len(),
            predecessors: describe(&self.incoming[node]),
            successor_count: self.outgoing[node].len(),
            successors: describe(&self.outgoing[node]),
        })
    }

    pub fn edge_between(&self, pred: TaskId, succ: TaskId) -> Option<EdgeDetails> {
        let (pred, succ) = (self.data.node(pred)?, self.data.node(succ)?);
        self.incoming[succ]
            .iter()
            .find(|&&edge| self.edges[edge as usize].0 == pred)
            .map(|&edge| self.edge_details(edge, true))
    }

    pub fn tensor_name(&self, id: u64) -> Option<String> {
        self.name_of_tensor(self.data.tensors.iter().position(|tensor| tensor.id == id)? as u32)
    }

    /// The tensor that the runtime allocated for a task, if its creator edges name just one.
    pub fn created_tensor(&self, id: TaskId) -> Option<String> {
        let rows = self.outgoing[self.data.node(id)?].iter().flat_map(|&edge| self.rows_of(edge));
        let mut tensors = rows.filter(|row| row.source == EdgeSource::Creator).filter_map(|row| row.tensor);
        let first = tensors.next()?;
        self.name_of_tensor(first).filter(|_| tensors.all(|other| other == first))
    }

    fn name_of_tensor(&self, index: u32) -> Option<String> {
        Some(format!("T{}", self.data.tensors[index as usize].buffer.as_ref()?.position))
    }

    pub(super) fn edge_details(&self, edge: u32, finds_detour: bool) -> EdgeDetails {
        let (pred, succ) = self.edges[edge as usize];
        let fate = self.fates().map(|fates| fates[edge as usize]);
        let mut reasons: Vec<Reason> = self.rows_of(edge).take(MAX_REASONS).map(|row| self.reason(row)).collect();
        reasons.dedup();
        let mut detour =
            fate.filter(|&fate| fate != Fate::Needed && finds_detour).and_then(|_| self.detour(pred, succ));
        let left_out = detour.as_ref().map_or(0, |nodes| nodes.len().saturating_sub(LONGEST_DETOUR));
        if let Some(nodes) = detour.as_mut().filter(|_| left_out > 0) {
            nodes.drain(LONGEST_DETOUR / 2..LONGEST_DETOUR / 2 + left_out);
        }
        EdgeDetails {
            pred: self.task_name(pred),
            succ: self.task_name(succ),
            reasons,
            fate,
            implied_by: detour.map(|nodes| nodes.into_iter().map(|node| self.task_name(node)).collect()),
            implied_by_left_out: left_out,
        }
    }

    fn reason(&self, row: &EdgeRow) -> Reason {
        let tensor = row.tensor.and_then(|index| self.name_of_tensor(index));
        let name = tensor.as_deref().unwrap_or("a tensor");
        let argument = row.argument.map_or("an argument".into(), |argument| format!("argument {argument}"));
        let part = |view: Option<u32>| {
            let view = view.map(|view| &self.data.views[view as usize]).filter(|view| !view.shape.is_empty());
            view.map_or(String::new(), |view| format!(" {:?} at {}", view.shape, view.offset.unwrap_or(0)))
        };
        let text = match row.source {
            EdgeSource::Explicit => "declared by the program".to_owned(),
            EdgeSource::Creator => format!("owns {name}, used as {argument}"),
            EdgeSource::Tensormap => {
                format!("wrote {name}{}, which overlaps {argument}{}", part(row.producer_view), part(row.consumer_view))
            }
            EdgeSource::Unknown => "the file does not say why".to_owned(),
        };
        Reason { source: row.source, argument: row.argument, tensor, text }
    }

    /// The nodes between the two on a shortest path that is not their own edge.
    fn detour(&self, from: u32, to: u32) -> Option<Vec<u32>> {
        let mut leads_to = FxHashMap::default();
        let mut waiting = VecDeque::from([to]);
        while let Some(node) = waiting.pop_front() {
            for pred in self.predecessors(node) {
                if pred == from && node != to {
                    return Some(
                        std::iter::successors(Some(node), |node| leads_to.get(node).copied().filter(|&it| it != to))
                            .collect(),
                    );
                }
                if pred != from && !leads_to.contains_key(&pred) {
                    leads_to.insert(pred, node);
                    waiting.push_back(pred);
                }
            }
        }
        None
    }
}

/// A run's schedule gives it.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TaskTiming {
    #[schemars(skip)]
    pub first_slice: crate::SliceRef,
    pub slices: usize,
    pub start_us: f64,
    pub span_us: f64,
    /// How much longer it could take before it lengthened the static path.
    pub slack_us: f64,
    pub is_on_static_path: bool,
    pub is_on_observed_path: bool,
}
