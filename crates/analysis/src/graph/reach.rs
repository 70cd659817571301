//! Which tasks are ordered, by an edge or by a longer path.

use super::{Graph, TaskName};

/// The table takes the square of this in bits.
const MAX_TASKS: usize = 20_000;

pub struct Reach {
    /// Those that run a kernel, in the order of submission.
    pub tasks: Vec<TaskName>,
    /// By task, a bit for each task that must end before it starts.
    ancestors: Vec<Vec<u64>>,
}

impl Reach {
    /// Takes positions among the tasks.
    pub fn is_ordered(&self, a: usize, b: usize) -> bool {
        [(a, b), (b, a)].iter().any(|&(first, later)| {
            self.ancestors[later].get(first / 64).is_some_and(|word| word >> (first % 64) & 1 == 1)
        })
    }
}

impl Graph {
    pub fn reach(&self) -> Result<Reach, String> {
        if self.data.incomplete || self.data.listed.incomplete {
            return Err("the task graph is not whole, so any two tasks might be ordered".into());
        }
        let nodes = Vec::from_iter(self.nodes().filter(|&node| !self.family(node).functions.is_empty()));
        if nodes.len() > MAX_TASKS {
            return Err(format!("the task graph has more than {MAX_TASKS} tasks; record fewer layers or steps"));
        }
        let mut ancestors = vec![Vec::<u64>::new(); self.nodes().len()];
        for &node in self.order().map_err(|_| "the task graph has a cycle")? {
            let mut own = Vec::new();
            for earlier in self.predecessors(node) {
                let (inherited, position) = (&ancestors[earlier as usize], nodes.binary_search(&earlier).ok());
                own.resize(own.len().max(inherited.len()).max(position.map_or(0, |it| it / 64 + 1)), 0);
                own.iter_mut().zip(inherited).for_each(|(own, it)| *own |= it);
                position.into_iter().for_each(|it| own[it / 64] |= 1 << (it % 64));
            }
            ancestors[node as usize] = own;
        }
        let tasks = nodes.iter().map(|&node| self.task_name(node)).collect();
        Ok(Reach {
            tasks,
            ancestors: nodes.iter().map(|&node| std::mem::take(&mut ancestors[node as usize])).collect(),
        })
    }
}
