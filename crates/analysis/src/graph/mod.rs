//! The task graph: its edges, which of them are needless, and pictures of it. Nothing here needs timing.
//!
//! An *edge* is a distinct pair of tasks, however many rows the file has for it.

mod dataflow;
mod layering;
mod listing;
mod neighbours;
mod order;
mod picture;
mod reach;
mod reduction;
mod regions;
mod summary;
mod task;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_model::kernel_names::mix_stem;
use tilescope_model::{EdgeRow, EdgeSource, FunctionId, IdLayout, TaskGraph, TaskId, TaskKind};
use ts_rs::TS;

use crate::grouping::Lists;
use crate::{Hue, Palette};
pub use listing::{ListedEdge, ListedTask};
pub use neighbours::task_function;
pub use picture::{Picture, PictureOptions, Scope};
pub use reach::Reach;
pub use summary::{EdgeList, GraphSummary, TaskMatches};
pub use task::{Argument, EdgeDetails, TaskDetails, TaskTiming};

#[derive(Debug)]
pub struct Graph {
    pub(crate) data: Arc<TaskGraph>,
    id_layout: IdLayout,
    /// Predecessor and successor.
    pub(crate) edges: Vec<(u32, u32)>,
    rows: Lists,
    /// Each node's edges, in the file's order.
    pub(crate) incoming: Lists,
    pub(crate) outgoing: Lists,
    families: Vec<Family>,
    family_of: Vec<u32>,
    /// The nodes with predecessors first, or else a cycle.
    order: OnceLock<Result<Vec<u32>, Vec<u32>>>,
    fates: OnceLock<Option<Vec<Fate>>>,
}

/// Tasks that run the same functions.
#[derive(Clone, Debug)]
pub(crate) struct Family {
    pub name: String,
    pub functions: Vec<String>,
}

/// What reduction makes of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// No other path leads from its predecessor to its successor.
    Needed,
    /// A longer path implies it.
    Redundant,
    /// Implied, and it keeps a buffer alive, but so do the updates before and after.
    RedundantByDataflow,
    /// Implied, but it keeps a buffer alive.
    KeptForLifetime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeMode {
    /// All edges
    Full,
    /// All but the omitted ones
    Reduced,
    /// Implied edges that keep no buffer alive
    Omitted,
    /// All but those of omitted-df
    ReducedDf,
    /// The omitted ones, and creator edges in the middle of a chain of in-place updates
    OmittedDf,
}

impl EdgeMode {
    pub fn all() -> impl Iterator<Item = EdgeMode> {
        <EdgeMode as clap::ValueEnum>::value_variants().iter().copied()
    }

    fn shows(self, fate: Fate) -> bool {
        let is_omitted = fate == Fate::Redundant;
        let is_omitted_by_dataflow = is_omitted || fate == Fate::RedundantByDataflow;
        match self {
            EdgeMode::Full => true,
            EdgeMode::Reduced => !is_omitted,
            EdgeMode::Omitted => is_omitted,
            EdgeMode::ReducedDf => !is_omitted_by_dataflow,
            EdgeMode::OmittedDf => is_omitted_by_dataflow,
        }
    }
}

/// A task, as it is shown in lists.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct TaskName {
    pub id: TaskId,
    pub label: String,
    /// Its function, or what it is if it has none.
    pub name: String,
}

impl Family {
    /// The halves `attention_aic` and `attention_aiv` make `attention`; other functions are joined with `+`.
    pub fn of(mut functions: Vec<String>, otherwise: &str) -> Family {
        functions.dedup();
        let name = match &functions[..] {
            [] => otherwise.to_owned(),
            [cube, vector] if mix_stem(cube).is_some() && mix_stem(cube) == mix_stem(vector) => {
                mix_stem(cube).unwrap_or(cube).to_owned()
            }
            all => all.join("+"),
        };
        Family { name, functions }
    }

    pub fn hue(&self, palette: &Palette) -> Hue {
        self.functions.first().map_or(Hue::NEUTRAL, |function| palette.hue(function))
    }
}

impl Graph {
    pub fn new(data: Arc<TaskGraph>, names: &BTreeMap<FunctionId, String>, id_layout: IdLayout) -> Graph {
        let count = data.node_count();
        let rows_into = Lists::group(count, data.rows.iter().zip(0..).map(|(row, index)| (row.succ, index)));
        let (mut edges, mut edge_of_row) = (Vec::new(), vec![0; data.rows.len()]);
        let mut last_edge_from = vec![u32::MAX; count];
        for succ in 0..count as u32 {
            for &row in &rows_into[succ] {
                let pred = data.rows[row as usize].pred;
                let edge = &mut last_edge_from[pred as usize];
                if edges.get(*edge as usize) != Some(&(pred, succ)) {
                    *edge = edges.len() as u32;
                    edges.push((pred, succ));
                }
                edge_of_row[row as usize] = *edge;
            }
        }
        let (mut families, mut numbers) = (Vec::new(), FxHashMap::default());
        let family_of = (0..count as u32).map(|node| {
            let (kernels, kind) = (data.task(node).and_then(|task| task.kernels).unwrap_or_default(), data.kind(node));
            *numbers.entry((kernels, kind)).or_insert_with(|| {
                let name = |id: &FunctionId| names.get(id).cloned().unwrap_or_else(|| id.stand_in());
                let otherwise = if kind == TaskKind::Unknown { "task" } else { kind.as_str() };
                families.push(Family::of(kernels.0.iter().flatten().map(name).collect(), otherwise));
                families.len() as u32 - 1
            })
        });
        Graph {
            family_of: family_of.collect(),
            families,
            rows: Lists::group(edges.len(), edge_of_row.iter().copied().zip(0..)),
            incoming: Lists::group(count, edges.iter().map(|edge| edge.1).zip(0..)),
            outgoing: Lists::group(count, edges.iter().map(|edge| edge.0).zip(0..)),
            edges,
            data,
            id_layout,
            order: OnceLock::new(),
            fates: OnceLock::new(),
        }
    }

    pub(crate) fn nodes(&self) -> std::ops::Range<u32> {
        0..self.data.node_count() as u32
    }

    pub(crate) fn predecessors(&self, node: u32) -> impl DoubleEndedIterator<Item = u32> + Clone {
        self.incoming[node].iter().map(|&edge| self.edges[edge as usize].0)
    }

    pub(crate) fn successors(&self, node: u32) -> impl Iterator<Item = u32> + Clone {
        self.outgoing[node].iter().map(|&edge| self.edges[edge as usize].1)
    }

    fn rows_of(&self, edge: u32) -> impl Iterator<Item = &EdgeRow> {
        self.rows[edge].iter().map(|&row| &self.data.rows[row as usize])
    }

    pub(crate) fn family(&self, node: u32) -> &Family {
        &self.families[self.family_of[node as usize] as usize]
    }

    pub(crate) fn task_name(&self, node: u32) -> TaskName {
        let id = self.data.id(node);
        TaskName { id, label: self.id_layout.label(id), name: self.family(node).name.clone() }
    }

    /// Whether its consumers may be staged before it finishes. An allocation never holds them up.
    fn allows_early_dispatch(&self, node: u32) -> bool {
        self.data.kind(node) == TaskKind::Allocation
            || self.data.task(node).is_some_and(|it| it.early_dispatch == Some(true))
    }

    pub(crate) fn is_eligible_for_early_dispatch(&self, node: u32) -> bool {
        self.predecessors(node).all(|pred| self.allows_early_dispatch(pred))
            && self.predecessors(node).any(|pred| self.data.kind(pred) != TaskKind::Allocation)
    }

    fn order(&self) -> Result<&[u32], &[u32]> {
        self.order.get_or_init(|| order::topological(self)).as_deref().map_err(Vec::as_slice)
    }

    /// By edge. With a cycle, nothing is reduced.
    pub fn fates(&self) -> Option<&[Fate]> {
        let fates = self.fates.get_or_init(|| {
            let implied = reduction::implied_edges(self, self.order().ok()?);
            let fate = |(edge, is_implied): (u32, bool)| match is_implied {
                false => Fate::Needed,
                true if self.rows_of(edge).all(|row| row.source != EdgeSource::Creator) => Fate::Redundant,
                true if dataflow::is_inside_update_chain(self, edge) => Fate::RedundantByDataflow,
                true => Fate::KeptForLifetime,
            };
            Some((0..).zip(implied).map(fate).collect())
        });
        fates.as_deref()
    }
}
