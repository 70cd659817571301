//! A part of the graph that is small enough to read, laid out.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tilescope_model::{TaskId, TaskKind};
use ts_rs::TS;

use super::layering::lay_out;
use super::{EdgeMode, Fate, Graph, TaskName};
use crate::{Hue, Palette};

/// A larger graph opens folded.
const READABLE: usize = 80;
pub(super) const MAX_NODES: usize = 2000;
const MAX_EDGES: usize = 20_000;
/// On each side of the task in focus, at each step.
const MAX_NEIGHBOURS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// A node for each function.
    Functions,
    Tasks,
    /// The tasks within some steps of one.
    Around,
}

#[derive(Clone, Debug, serde::Serialize, Deserialize, TS)]
pub struct PictureOptions {
    /// By the graph's size, if null or impossible.
    pub scope: Option<Scope>,
    pub focus: Option<TaskId>,
    pub depth: u32,
    pub mode: EdgeMode,
    /// If null, they are shown unless the graph is folded, where they would lead everywhere.
    pub allocations: Option<bool>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Picture {
    pub scope: Scope,
    pub can_show_all_tasks: bool,
    pub shows_allocations: bool,
    pub nodes: Vec<PictureNode>,
    pub edges: Vec<PictureEdge>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PictureNode {
    /// For a folded node, its first task.
    pub task: TaskName,
    pub functions: Vec<String>,
    pub count: usize,
    pub kind: TaskKind,
    pub blocks: Option<u32>,
    pub hue: Hue,
    pub allows_early_dispatch: bool,
    pub eligible_for_early_dispatch: bool,
    /// Its edges to tasks that are not in the picture.
    pub hidden_edges: usize,
    pub layer: u32,
    pub across: f64,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PictureEdge {
    /// Indexes into the nodes.
    pub from: u32,
    pub to: u32,
    pub count: usize,
    /// Whether a longer path implies all that it stands for.
    pub is_implied: bool,
    /// Between folded nodes, the two tasks of one edge that it stands for.
    pub example: Option<[TaskId; 2]>,
}

impl Graph {
    pub fn picture(&self, options: &PictureOptions, palette: &Palette) -> Picture {
        let can_show_all_tasks = self.nodes().len() <= MAX_NODES && self.edges.len() <= MAX_EDGES;
        let focus = options.focus.and_then(|id| self.data.node(id));
        let scope = match options.scope {
            Some(Scope::Around) if focus.is_some() => Scope::Around,
            Some(Scope::Tasks) if can_show_all_tasks => Scope::Tasks,
            None | Some(Scope::Around) if self.nodes().len() <= READABLE => Scope::Tasks,
            _ => Scope::Functions,
        };
        let shows_allocations = options.allocations.unwrap_or(scope != Scope::Functions);
        let is_wanted = |node: u32| shows_allocations || self.data.kind(node) != TaskKind::Allocation;
        let near = focus.filter(|_| scope == Scope::Around).map(|focus| self.around(focus, options, is_wanted));
        let is_shown = |node: &u32| near.as_ref().map_or_else(|| is_wanted(*node), |near| near.contains(node));

        let in_order = self.order().map_or_else(|_| self.nodes().collect(), <[u32]>::to_vec);
        let (mut nodes, mut slots) = (Vec::<PictureNode>::new(), vec![None; in_order.len()]);
        let mut slot_of_key = FxHashMap::default();
        for node in in_order.into_iter().filter(is_shown) {
            let key = if scope == Scope::Functions { self.fold_key(node) } else { (node, None) };
            if nodes.len() == MAX_NODES && !slot_of_key.contains_key(&key) {
                continue;
            }
            let slot = *slot_of_key.entry(key).or_insert_with(|| {
                nodes.push(self.picture_node(node, palette));
                nodes.len() as u32 - 1
            });
            slots[node as usize] = Some(slot);
            nodes[slot as usize].count += 1;
        }

        // Every mode has the same layout, so that switching shows which edges go.
        let mut pairs: BTreeMap<(u32, u32), PictureEdge> = BTreeMap::new();
        for (edge, &(pred, succ)) in (0..).zip(&self.edges) {
            let is_in_mode = || self.shows(options.mode, edge);
            match (slots[pred as usize], slots[succ as usize]) {
                (Some(from), Some(to)) => {
                    let drawn = pairs.entry((from, to)).or_insert(PictureEdge {
                        from,
                        to,
                        count: 0,
                        is_implied: true,
                        example: None,
                    });
                    if !is_in_mode() {
                        continue;
                    }
                    let is_implied = self.fates().is_some_and(|fates| fates[edge as usize] != Fate::Needed);
                    // An edge that is needed explains more than one that is implied.
                    if scope == Scope::Functions && (drawn.count == 0 || (drawn.is_implied && !is_implied)) {
                        drawn.example = Some([pred, succ].map(|node| self.data.id(node)));
                    }
                    drawn.count += 1;
                    drawn.is_implied &= is_implied;
                }
                (Some(slot), None) | (None, Some(slot)) if is_wanted(pred) && is_in_mode() => {
                    nodes[slot as usize].hidden_edges += 1
                }
                _ => {}
            }
        }
        let places = lay_out(nodes.len(), &pairs.keys().copied().collect::<Vec<_>>());
        nodes.iter_mut().zip(places).for_each(|(node, place)| (node.layer, node.across) = place);
        let edges = pairs.into_values().filter(|edge| edge.count > 0).take(MAX_EDGES).collect();
        Picture { scope, can_show_all_tasks, shows_allocations, nodes, edges }
    }

    /// One node for all barriers would join unrelated parts, so they and allocations go by what they are next to.
    fn fold_key(&self, node: u32) -> (u32, Option<u32>) {
        let family = |node: u32| self.family_of[node as usize];
        let has_kernels = |&node: &u32| !self.family(node).functions.is_empty();
        let neighbour = || self.predecessors(node).chain(self.successors(node)).find(has_kernels).map(family);
        (family(node), if has_kernels(&node) { None } else { neighbour() })
    }

    fn around(&self, focus: u32, options: &PictureOptions, is_wanted: impl Fn(u32) -> bool) -> FxHashSet<u32> {
        let mut near = FxHashSet::from_iter([focus]);
        for lists in [&self.incoming, &self.outgoing] {
            let mut frontier = vec![focus];
            let most = near.len() + MAX_NODES / 2 - MAX_NEIGHBOURS;
            for _ in 0..options.depth {
                if frontier.is_empty() || near.len() >= most {
                    break;
                }
                let edges =
                    frontier.iter().flat_map(|&node| &lists[node]).filter(|&&edge| self.shows(options.mode, edge));
                let ends = edges.flat_map(|&edge| <[u32; 2]>::from(self.edges[edge as usize]));
                frontier = ends.filter(|&node| is_wanted(node) && near.insert(node)).take(MAX_NEIGHBOURS).collect();
            }
        }
        near
    }

    fn picture_node(&self, node: u32, palette: &Palette) -> PictureNode {
        PictureNode {
            task: self.task_name(node),
            functions: self.family(node).functions.clone(),
            count: 0,
            kind: self.data.kind(node),
            blocks: self.data.task(node).and_then(|task| task.blocks),
            hue: self.family(node).hue(palette),
            allows_early_dispatch: self.allows_early_dispatch(node),
            eligible_for_early_dispatch: self.is_eligible_for_early_dispatch(node),
            hidden_edges: 0,
            layer: 0,
            across: 0.0,
        }
    }
}
