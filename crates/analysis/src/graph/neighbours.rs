//! The tasks before and after one, for those who know it by its id.

use rustc_hash::FxHashSet;
use tilescope_model::{TaskId, TaskKind};

use super::{Graph, TaskName};

impl Graph {
    /// The tasks that it waits for. A dummy task stands for those that it waits for itself.
    pub fn awaited_by(&self, id: TaskId) -> FxHashSet<TaskId> {
        let mut seen = FxHashSet::default();
        let mut waiting = Vec::from_iter(self.data.node(id));
        while let Some(node) = waiting.pop() {
            for earlier in self.predecessors(node) {
                if seen.insert(self.data.id(earlier)) && self.data.kind(earlier) == TaskKind::Dummy {
                    waiting.push(earlier);
                }
            }
        }
        seen
    }

    /// The tasks with a kernel that cannot start before it ends, in the order of submission.
    pub fn held_up_by(&self, id: TaskId) -> Vec<TaskName> {
        let mut is_held = vec![false; self.data.node_count()];
        let mut waiting = Vec::from_iter(self.data.node(id));
        while let Some(node) = waiting.pop() {
            for later in self.successors(node) {
                if !std::mem::replace(&mut is_held[later as usize], true) {
                    waiting.push(later);
                }
            }
        }
        let held = self.nodes().filter(|&node| is_held[node as usize] && !self.family(node).functions.is_empty());
        held.map(|node| self.task_name(node)).collect()
    }

    /// Whether it may be dispatched while the tasks that it waits for still run.
    pub fn may_start_early(&self, id: TaskId) -> bool {
        self.data.node(id).is_some_and(|node| self.is_eligible_for_early_dispatch(node))
    }
}

/// The name of a task that runs these functions.
pub fn task_function(functions: Vec<String>) -> String {
    super::Family::of(functions, "unknown function").name
}
