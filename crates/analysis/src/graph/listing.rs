//! Every task and edge, for an export.

use tilescope_model::{EdgeSource, TaskId, TaskKind};

use super::{EdgeMode, Fate, Graph, TaskName};

pub struct ListedTask {
    pub task: TaskName,
    pub kind: TaskKind,
    pub blocks: Option<u32>,
    pub predecessors: usize,
    pub successors: usize,
}

pub struct ListedEdge {
    pub pred: TaskId,
    pub succ: TaskId,
    /// Each once, in order.
    pub sources: Vec<EdgeSource>,
    /// `None` in a graph with a cycle.
    pub fate: Option<Fate>,
}

impl Graph {
    pub fn listed_tasks(&self) -> impl ExactSizeIterator<Item = ListedTask> {
        self.nodes().map(|node| ListedTask {
            task: self.task_name(node),
            kind: self.data.kind(node),
            blocks: self.data.task(node).and_then(|task| task.blocks),
            predecessors: self.incoming[node].len(),
            successors: self.outgoing[node].len(),
        })
    }

    pub fn listed_edges(&self, mode: EdgeMode) -> impl Iterator<Item = ListedEdge> {
        (0..).zip(&self.edges).filter(move |(edge, _)| self.shows(mode, *edge)).map(|(edge, &(pred, succ))| {
            let mut sources = Vec::from_iter(self.rows_of(edge).map(|row| row.source));
            sources.sort();
            sources.dedup();
            let fate = self.fates().map(|fates| fates[edge as usize]);
            ListedEdge { pred: self.data.id(pred), succ: self.data.id(succ), sources, fate }
        })
    }
}
