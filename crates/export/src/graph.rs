//! A run's task graph, as DOT.

use std::path::Path;

use anyhow::Result;
use tilescope_analysis::graph::{EdgeMode, Fate, ListedEdge, ListedTask};
use tilescope_formats::exports::{DotEdge, DotNode, write_dot};
use tilescope_model::wording::{counted, duration};

use crate::{Exported, Exporter, only};

impl Exporter<'_> {
    pub fn dot(&self, run: Option<&str>, mode: EdgeMode, out: &Path) -> Result<Exported> {
        let mut entries = self.workspace.select_runs(run)?;
        if entries.iter().any(|entry| entry.has_graph()) {
            entries.retain(|entry| entry.has_graph());
        } else {
            entries.truncate(1);
        }
        let entry = only(entries, |entry| &entry.name, "a DOT file holds one graph", "--run")?;
        let (graph, schedule) = (entry.graph()?, entry.schedule().ok());
        let node = |ListedTask { task, kind, blocks, .. }| {
            let facts = [
                Some(task.label),
                Some(kind.as_str().into()).filter(|kind| *kind != task.name),
                blocks.filter(|&blocks| blocks > 1).map(|blocks| counted(blocks as usize, "block")),
                schedule.and_then(|it| it.task_timing(task.id)).map(|timing| duration(timing.span_us)),
            ];
            let facts = Vec::from_iter(facts.into_iter().flatten()).join(" · ");
            DotNode { id: task.id, kind, lines: vec![task.name, facts] }
        };
        let edge = |ListedEdge { pred, succ, fate, .. }| DotEdge {
            pred,
            succ,
            is_implied: fate.is_some_and(|it| it != Fate::Needed),
        };
        let (nodes, edges) = (graph.listed_tasks().map(node), graph.listed_edges(mode).map(edge));
        let title = entry.provenance().label(&entry.name);
        let mut exported = self.write(out, |writer| write_dot(&title, nodes, edges, writer).map(|()| None))?;
        exported.findings.extend(entry.graph_findings());
        Ok(exported)
    }
}
