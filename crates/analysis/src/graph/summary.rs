//! Counts and lists of the whole graph.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Code, Evidence, Finding, TaskKind};
use ts_rs::TS;

use super::picture::MAX_NODES;
use super::{EdgeDetails, EdgeMode, Family, Fate, Graph, TaskName};
use crate::search::words;

const MAX_NAMED_IN_CYCLE: usize = 12;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct GraphSummary {
    /// Allocations count.
    pub tasks: usize,
    pub edges: usize,
    /// The file's rows, of which an edge can have many.
    pub edge_rows: usize,
    /// Edges that a longer path implies. With a cycle, this and the next three are null.
    pub implied_edges: Option<usize>,
    /// Implied, and keeping no buffer alive: the mode Omitted.
    pub redundant_edges: Option<usize>,
    /// The mode Omitted DF.
    pub redundant_dataflow_edges: Option<usize>,
    /// Implied, but left in the mode Reduced for the buffers that they keep alive.
    pub kept_for_lifetime: Option<usize>,
    pub cycle: Option<Vec<TaskName>>,
    pub kinds: Vec<KindCount>,
    /// Tasks with more than one block, of any kind.
    pub spmd_tasks: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct KindCount {
    pub kind: TaskKind,
    pub count: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct EdgeList {
    pub mode: EdgeMode,
    pub total: usize,
    pub edges: Vec<EdgeDetails>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct TaskMatches {
    pub total: usize,
    pub tasks: Vec<TaskName>,
    /// Of all that match, each once.
    pub names: Vec<String>,
}

impl Graph {
    pub fn summary(&self) -> GraphSummary {
        let count =
            |is_counted: &dyn Fn(Fate) -> bool| Some(self.fates()?.iter().filter(|&&it| is_counted(it)).count());
        let mut kinds = std::collections::BTreeMap::new();
        self.nodes().for_each(|node| *kinds.entry(self.data.kind(node)).or_default() += 1);
        GraphSummary {
            tasks: self.nodes().len(),
            edges: self.edges.len(),
            edge_rows: self.data.rows.len(),
            implied_edges: count(&|fate| fate != Fate::Needed),
            redundant_edges: count(&|fate| EdgeMode::Omitted.shows(fate)),
            redundant_dataflow_edges: count(&|fate| EdgeMode::OmittedDf.shows(fate)),
            kept_for_lifetime: count(&|fate| !matches!(fate, Fate::Needed | Fate::Redundant)),
            cycle: self.order().err().map(|cycle| cycle.iter().map(|&node| self.task_name(node)).collect()),
            kinds: kinds.into_iter().map(|(kind, count)| KindCount { kind, count }).collect(),
            spmd_tasks: self.data.listed.tasks().iter().filter(|task| task.blocks.is_some_and(|it| it > 1)).count(),
        }
    }

    pub fn cycle_finding(&self) -> Option<Finding> {
        let cycle = self.order().err()?;
        let label = |&node: &u32| self.task_name(node).label;
        let mut labels: Vec<String> = cycle.iter().take(MAX_NAMED_IN_CYCLE).map(label).collect();
        labels.extend((cycle.len() > labels.len()).then(|| "…".into()).into_iter().chain([label(&cycle[0])]));
        let message = format!("The task graph has a cycle: {}. No edge can be called redundant.", labels.join(" → "));
        let tasks = cycle.iter().take(Evidence::MAX_TASKS).map(|&node| self.data.id(node)).collect();
        let finding = Finding::new(Code::DependencyCycle, message).counting(cycle.len());
        let remedy = "A program that ran has no cycle. Check its `deps=`, and that the file is of one run.";
        Some(finding.remedy(remedy).evidence(Evidence { tasks, ..Evidence::default() }))
    }

    /// The first `most` edges of a mode. With a cycle, only Full has any.
    pub fn list_edges(&self, mode: EdgeMode, most: usize) -> EdgeList {
        let shown = || (0..self.edges.len() as u32).filter(|&edge| self.shows(mode, edge));
        EdgeList {
            mode,
            total: shown().count(),
            edges: shown().take(most).map(|edge| self.edge_details(edge, true)).collect(),
        }
    }

    pub(super) fn shows(&self, mode: EdgeMode, edge: u32) -> bool {
        mode == EdgeMode::Full || self.fates().is_some_and(|fates| mode.shows(fates[edge as usize]))
    }

    /// The tasks that each word of `text` matches.
    pub fn find_tasks(&self, text: &str) -> TaskMatches {
        let mut found = Vec::from_iter(self.nodes());
        for word in words(text) {
            let tasks = word.tasks_among(|| self.nodes().map(|node| self.data.id(node)), self.id_layout);
            let matches = word.test_for(self.families.iter().flat_map(names_of), !tasks.is_empty());
            let is_named = Vec::from_iter(self.families.iter().map(|family| names_of(family).any(&matches)));
            found.retain(|&node| {
                is_named[self.family_of[node as usize] as usize] || tasks.contains(&self.data.id(node))
            });
        }
        let names = BTreeSet::from_iter(found.iter().map(|&node| &self.family(node).name));
        TaskMatches {
            total: found.len(),
            tasks: found.iter().take(MAX_NODES).map(|&node| self.task_name(node)).collect(),
            names: names.into_iter().cloned().collect(),
        }
    }

    /// Runs of edges that are each the only one out of their predecessor and into their successor: tasks that could
    /// be merged. An allocation is not a member.
    pub(crate) fn chains(&self) -> Vec<Vec<u32>> {
        let next = |&node: &u32| match self.outgoing[node] {
            [edge] if self.data.kind(node) != TaskKind::Allocation => {
                Some(self.edges[edge as usize].1).filter(|&succ| self.incoming[succ].len() == 1)
            }
            _ => None,
        };
        let is_first =
            |&node: &u32| next(&node).is_some() && !self.predecessors(node).any(|pred| next(&pred).is_some());
        self.nodes().filter(is_first).map(|first| std::iter::successors(Some(first), next).collect()).collect()
    }

    /// Which functions wait directly for which, by name.
    pub(crate) fn function_edges(&self) -> BTreeSet<(String, String)> {
        let families =
            self.edges.iter().map(|&(pred, succ)| [pred, succ].map(|node| self.family_of[node as usize] as usize));
        let pairs: rustc_hash::FxHashSet<_> = families.collect();
        pairs.into_iter().map(|pair| pair.map(|family| self.families[family].name.clone()).into()).collect()
    }
}

fn names_of(family: &Family) -> impl Iterator<Item = &str> {
    family.functions.iter().chain([&family.name]).map(String::as_str)
}
