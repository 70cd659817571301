//! The dependencies between tasks, as the runtime recorded them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::task_index::TaskIndex;
use crate::{Kernels, Run, Task, TaskId, TaskKind, TaskTable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum EdgeSource {
    /// The program declared it.
    Explicit,
    /// The predecessor owns a buffer that the successor uses, and stays alive for it.
    Creator,
    /// The successor's argument overlaps an earlier write.
    Tensormap,
    Unknown,
}

/// One reason for a dependency. A pair of tasks can have many.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EdgeRow {
    /// Nodes of the graph.
    pub pred: u32,
    pub succ: u32,
    pub source: EdgeSource,
    /// The successor's.
    pub argument: Option<u16>,
    /// Indexes into the graph's tensors and views.
    pub tensor: Option<u32>,
    pub consumer_view: Option<u32>,
    pub producer_view: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub id: u64,
    /// `None` for one that an edge names but the file does not list.
    pub buffer: Option<Buffer>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// In the file's list. Tensors have no names, so this serves as one.
    pub position: u32,
    pub address: u64,
    pub dtype: String,
    pub elements: u64,
}

/// A strided part of a tensor, in elements.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub dtype: Option<String>,
    pub offset: Option<u64>,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
}

/// Its *nodes* are the listed tasks, followed by the ids that only edges name.
#[derive(Clone, Debug, Default)]
pub struct TaskGraph {
    pub listed: Arc<TaskTable>,
    unlisted: Vec<TaskId>,
    unlisted_nodes: TaskIndex,
    pub rows: Vec<EdgeRow>,
    pub tensors: Vec<Tensor>,
    pub views: Vec<View>,
    /// Whether edges are missing, because the file was cut off.
    pub incomplete: bool,
}

impl TaskGraph {
    pub fn new(listed: Arc<TaskTable>) -> TaskGraph {
        TaskGraph { listed, ..TaskGraph::default() }
    }

    /// The graph that a run's own records state, if they do.
    pub fn stated_by(run: &Run) -> Option<TaskGraph> {
        let edges = run.stated_edges.as_ref()?;
        let mut kernels: Vec<(TaskId, Kernels)> = Vec::new();
        let mut slices: Vec<_> = run.slices.iter().collect();
        slices.sort_by_key(|slice| slice.task);
        for own in slices.chunk_by(|a, b| a.task == b.task) {
            let on = |engine| own.iter().find(|slice| run.core(slice.core).engine == Some(engine))?.function;
            kernels.push((own[0].task, Kernels([on(crate::Engine::Aic), on(crate::Engine::Aiv), None])));
        }
        // Only tasks that ran are known, so the others cannot be called allocations.
        let mut table = TaskTable::default();
        table.incomplete = true;
        for (id, kernels) in kernels {
            let kernels = Some(kernels).filter(|kernels| kernels.width() > 0);
            table.insert(
                Task { id, kernels, blocks: None, early_dispatch: None, manual_scope: false, record: None },
                &[],
            );
        }
        let mut graph = TaskGraph::new(Arc::new(table));
        edges.iter().for_each(|&(pred, succ)| _ = graph.add_row(pred, succ, EdgeSource::Unknown));
        Some(graph)
    }

    pub fn node_count(&self) -> usize {
        self.listed.tasks().len() + self.unlisted.len()
    }

    pub fn node(&self, id: TaskId) -> Option<u32> {
        self.listed.position(id).map(|position| position as u32).or_else(|| self.unlisted_nodes.get(id))
    }

    pub fn task(&self, node: u32) -> Option<&Task> {
        self.listed.tasks().get(node as usize)
    }

    pub fn id(&self, node: u32) -> TaskId {
        self.task(node).map_or_else(|| self.unlisted[node as usize - self.listed.tasks().len()], |task| task.id)
    }

    pub fn kind(&self, node: u32) -> TaskKind {
        let lists_all = !self.listed.incomplete && !self.listed.tasks().is_empty();
        self.task(node).map_or(if lists_all { TaskKind::Allocation } else { TaskKind::Unknown }, Task::kind)
    }

    /// Adds a row, for the caller to complete.
    pub fn add_row(&mut self, pred: TaskId, succ: TaskId, source: EdgeSource) -> &mut EdgeRow {
        let [pred, succ] = [pred, succ].map(|id| {
            self.node(id).unwrap_or_else(|| {
                let node = self.node_count() as u32;
                self.unlisted.push(id);
                self.unlisted_nodes.get_or_insert(id, node)
            })
        });
        let (argument, tensor, consumer_view, producer_view) = Default::default();
        self.rows.push_mut(EdgeRow { pred, succ, source, argument, tensor, consumer_view, producer_view })
    }
}
