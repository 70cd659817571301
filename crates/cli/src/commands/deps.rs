use anyhow::Result;
use tilescope_analysis::graph::{EdgeDetails, Fate, GraphSummary, TaskDetails, TaskName};
use tilescope_model::wording::{counted, grouped, listed};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::deps::Deps;
use tilescope_workspace::requests::deps::DepsRequest;
use tilescope_workspace::requests::per_run::PerRun;

use crate::arguments::Input;
use crate::command::{Question, USUAL_ROWS};
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, exact};

impl Question for DepsRequest {
    type Paths = Input;
    type Answer = PerRun<Deps>;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        opener.ask(self, &input.paths, Needs::Everything)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer);
    }

    fn shorten_for_text(&mut self) {
        self.rows.top.get_or_insert(USUAL_ROWS);
    }
}

fn write(page: &mut Page, answer: &PerRun<Deps>) {
    for run in &answer.runs {
        page.heading(&run.provenance.label(&run.name));
        write_counts(page, &run.answer.summary);
        if let Some(list) = &run.answer.listed {
            page.heading(&counted(list.total, "edge"));
            list.edges.iter().for_each(|edge| write_edge(page, edge));
            page.more(list.total, list.edges.len());
        }
        run.answer.task.iter().for_each(|task| write_task(page, task));
    }
}

/// `q_proj (r2t13)`.
pub fn named(task: &TaskName) -> String {
    format!("{} ({})", task.name, task.label)
}

fn write_counts(page: &mut Page, graph: &GraphSummary) {
    let kinds: Vec<_> =
        graph.kinds.iter().map(|it| format!("{} {}", grouped(it.count as u64), it.kind.as_str())).collect();
    let spmd =
        if graph.spmd_tasks > 0 { format!("; {} SPMD", grouped(graph.spmd_tasks as u64)) } else { String::new() };
    page.prose(&format!(
        "{} ({}{spmd}), {}",
        counted(graph.tasks, "task"),
        kinds.join(", "),
        counted(graph.edges, "edge")
    ));
    let (Some(implied), Some(omitted), Some(by_dataflow), Some(kept)) =
        (graph.implied_edges, graph.redundant_edges, graph.redundant_dataflow_edges, graph.kept_for_lifetime)
    else {
        return page.prose("It has a cycle, so there are no counts of redundant edges.");
    };
    let [omitted_text, kept_text] = [omitted, kept].map(|count| grouped(count as u64));
    page.prose(&format!(
        "{} implied by longer paths: {omitted_text} redundant, and {kept_text} kept for the lifetime of a buffer.",
        counted(implied, "edge")
    ));
    let mut table = Table::default();
    table.text("Mode", ["full", "reduced", "omitted", "reduced-df", "omitted-df"]);
    table.counts("Edges", [graph.edges, graph.edges - omitted, omitted, graph.edges - by_dataflow, by_dataflow]);
    page.gap();
    page.table(&table);
}

fn write_edge(page: &mut Page, edge: &EdgeDetails) {
    let fate = match edge.fate {
        Some(Fate::Redundant) => ": redundant",
        Some(Fate::RedundantByDataflow) => ": redundant by dataflow",
        Some(Fate::KeptForLifetime) => ": implied, kept for lifetime",
        Some(Fate::Needed) | None => "",
    };
    page.prose(&format!("{} → {}{fate}", named(&edge.pred), named(&edge.succ)));
    edge.reasons.iter().for_each(|reason| page.prose(&format!("    {}", reason.text)));
    if let Some(between) = &edge.implied_by {
        let mut labels: Vec<&str> =
            [&edge.pred].into_iter().chain(between).chain([&edge.succ]).map(|it| it.label.as_str()).collect();
        if edge.implied_by_left_out > 0 {
            labels.insert(labels.len() / 2, "…");
        }
        page.prose(&format!("    implied by {}", labels.join(" → ")));
    }
}

fn write_task(page: &mut Page, task: &TaskDetails) {
    page.heading(&named(&task.task));
    let facts = [
        Some(task.kind.as_str().to_owned()),
        task.blocks.filter(|&blocks| blocks > 1).map(|blocks| format!("{blocks} blocks")),
        task.manual_scope.then(|| "in a manual scope".into()),
        task.allows_early_dispatch.then(|| "lets its consumers be dispatched early".into()),
        task.eligible_for_early_dispatch.then(|| "eligible for early dispatch".into()),
        task.timing
            .as_ref()
            .map(|it| format!("a span of {} with a slack of {}", exact(it.span_us), exact(it.slack_us))),
    ];
    page.prose(&listed(&facts.into_iter().flatten().collect::<Vec<_>>(), usize::MAX));
    if !task.arguments.is_empty() {
        let arguments = || task.arguments.iter();
        let mut table = Table::default();
        table
            .counts("Argument", arguments().map(|it| it.index))
            .text("Direction", arguments().map(|it| &it.direction))
            .text("Tensor", arguments().map(|it| it.tensor.as_deref().unwrap_or("–")))
            .text("Type", arguments().map(|it| it.data_type.as_deref().unwrap_or("–")))
            .text("Shape", arguments().map(|it| it.shape.as_ref().map_or("–".into(), |shape| format!("{shape:?}"))))
            .numbers("Offset", arguments().map(|it| it.offset.clone()));
        page.gap();
        page.table(&table);
    }
    for (noun, count, edges) in [
        ("predecessor", task.predecessor_count, &task.predecessors),
        ("successor", task.successor_count, &task.successors),
    ] {
        page.heading(
            &(counted(count, noun)
                + &if count > edges.len() { format!(", of which the first {}", edges.len()) } else { String::new() }),
        );
        edges.iter().for_each(|edge| write_edge(page, edge));
    }
}
