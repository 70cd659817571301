use anyhow::Result;
use tilescope_analysis::SubjectKind;
use tilescope_analysis::functions::FunctionRow;
use tilescope_analysis::statistics::Statistics;
use tilescope_model::wording::counted;
use tilescope_workspace::Reply;
use tilescope_workspace::requests::tables::Functions;
use tilescope_workspace::requests::tables::FunctionsRequest;
use tilescope_workspace::requests::tables::SortKey;

use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, Unit, decimal, exact};

impl Question for FunctionsRequest {
    type Paths = Input;
    type Answer = Functions;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        opener.ask(self, &input.paths, Needs::Everything)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer, self.by_core_kind, self.table.sort);
        page.more(reply.answer.unlisted.map_or(0, usize::from), 0);
    }
}

fn write(page: &mut Page, answer: &Functions, by_core_kind: bool, sort: Option<SortKey>) {
    for run in &answer.runs {
        page.heading(&run.provenance.label(&run.name));
        page.prose(&size(run.kind, run.slices, run.cores, run.makespan_us));
        if run.functions.is_empty() {
            page.line("No functions to list.");
            continue;
        }
        let has_kinds = by_core_kind && run.kind == SubjectKind::Run;
        let mut table = if has_kinds { core_kind_table(&run.functions) } else { function_table(&run.functions) };
        table.kept = sort.map(|column| format!("{column:?}").to_lowercase());
        page.table(&table);
        if let Some(table) = pmu_table(&run.functions) {
            page.gap();
            page.line("PMU counters, mean for a slice");
            page.table(&table);
        }
    }
}

/// `1,204 slices on 72 cores, makespan 956.98 µs`.
pub fn size(kind: SubjectKind, slices: usize, cores: usize, makespan_us: Option<f64>) -> String {
    let cores = counted(
        cores,
        match kind {
            SubjectKind::Run => "core",
            SubjectKind::Pipes => "lane",
            _ => "thread",
        },
    );
    let makespan = makespan_us.map_or(String::new(), |micros| format!(", makespan {}", exact(micros)));
    format!("{} on {cores}{makespan}", counted(slices, "slice"))
}

/// In a trace, shares are of self time.
pub fn share_heading(self_us: Option<f64>) -> &'static str {
    if self_us.is_some() { "Self share" } else { "Share" }
}

/// Adds the columns that every table of durations has, with shares if the rows are `functions`. Returns their unit.
pub fn add_statistics(table: &mut Table, rows: &[&Statistics], functions: &[FunctionRow]) -> Unit {
    let unit = Unit::fitting(rows.iter().map(|row| row.mean_us));
    let column = |value: fn(&Statistics) -> f64| rows.iter().map(move |row| value(row));
    table
        .counts("Count", rows.iter().map(|row| row.count))
        .times("Total", unit, column(|row| row.total_us))
        .times("Self", unit, functions.iter().map(|row| row.self_us))
        .shares(share_heading(functions.first().and_then(|row| row.self_us)), functions.iter().map(|row| row.share))
        .times("Mean", unit, column(|row| row.mean_us))
        .times("Min", unit, column(|row| row.min_us))
        .times("Max", unit, column(|row| row.max_us))
        .times("p50", unit, column(|row| row.p50_us))
        .times("p95", unit, column(|row| row.p95_us));
    unit
}

fn function_table(rows: &[FunctionRow]) -> Table {
    let mut table = Table::default();
    table.text("Function", rows.iter().map(|row| &row.label));
    let statistics: Vec<_> = rows.iter().map(|row| &row.durations.statistics).collect();
    let unit = add_statistics(&mut table, &statistics, rows);
    let overhead = Unit::fitting([0.0]);
    table
        .times("With setup", unit, rows.iter().map(|row| row.total_with_setup_us))
        .times("Setup", overhead, rows.iter().map(|row| row.mean_setup_us))
        .times("Head", overhead, rows.iter().map(|row| row.mean_head_us))
        .times("Tail", overhead, rows.iter().map(|row| row.mean_tail_us));
    table
}

fn core_kind_table(rows: &[FunctionRow]) -> Table {
    let parts: Vec<_> =
        rows.iter().flat_map(|row| row.by_core_kind.iter().map(move |part| (&row.label, part))).collect();
    let mut table = Table::default();
    table.text("Function", parts.iter().map(|part| part.0)).text("Core", parts.iter().map(|part| &part.1.kind));
    add_statistics(&mut table, &parts.iter().map(|part| &part.1.statistics).collect::<Vec<_>>(), &[]);
    table
}

fn pmu_table(rows: &[FunctionRow]) -> Option<Table> {
    let rows: Vec<_> = rows.iter().filter_map(|row| Some((&row.label, row.pmu.as_ref()?))).collect();
    let mut table = Table::default();
    table.text("Function", rows.iter().map(|row| row.0));
    for (at, counter) in rows.first()?.1.counters.iter().enumerate() {
        table.numbers(&counter.name, rows.iter().map(|row| Some(decimal(row.1.counters[at].mean, 0))));
    }
    Some(table)
}
