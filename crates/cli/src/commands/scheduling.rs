use anyhow::Result;
use tilescope_analysis::schedule::{Chain, EarlyDispatch, Overhead, Ranked, Reports, Setup};
use tilescope_model::wording::{counted, listed};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::per_run::PerRun;
use tilescope_workspace::requests::scheduling::SchedulingRequest;

use super::deps::named;
use crate::arguments::Input;
use crate::command::{Question, USUAL_ROWS};
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, Unit, exact};

const MAX_NAMED: usize = 4;

impl Question for SchedulingRequest {
    type Paths = Input;
    type Answer = PerRun<Reports>;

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

fn write(page: &mut Page, answer: &PerRun<Reports>) {
    for run in &answer.runs {
        let Reports { chains, early_dispatch, longest_setups, largest_setup_shares, overhead } = &run.answer;
        page.heading(&run.provenance.label(&run.name));
        overhead.iter().for_each(|overhead| write_overhead(page, overhead));
        write_ranked(page, chains, |total| counted(total, "single-dependency chain"), chain_table);
        write_ranked(
            page,
            early_dispatch,
            |total| counted(total, "task") + " eligible for early dispatch",
            early_table,
        );
        write_ranked(page, longest_setups, |_| "Longest setups".into(), setup_table);
        write_ranked(page, largest_setup_shares, |_| "Largest shares of setup".into(), setup_table);
    }
}

fn write_ranked<Row>(
    page: &mut Page,
    report: &Option<Ranked<Row>>,
    heading: fn(usize) -> String,
    table: fn(&[Row], Unit) -> Table,
) {
    let Some(Ranked { total, rows }) = report else { return };
    page.heading(&heading(*total));
    if !rows.is_empty() {
        page.table(&table(rows, Unit::fitting([0.0])));
    }
    page.more(*total, rows.len());
}

fn write_overhead(page: &mut Page, overhead: &Overhead) {
    let share = |share: f64| format!("{:.1}%", share * 100.0);
    let engines: Vec<_> =
        overhead.engines.iter().map(|it| format!("{} {}", it.engine.as_str(), share(it.share))).collect();
    page.prose(&format!(
        "Scheduler overhead, as the time in which a task waited beside an idle core: {}; on every engine at once {}; \
         on every engine with waiting work {}.",
        engines.join(", "),
        share(overhead.all_overhead),
        share(overhead.has_overhead)
    ));
    if let Some(worst) = overhead.switches.iter().max_by(|a, b| a.total_us.total_cmp(&b.total_us)) {
        let (total, mean) = (exact(worst.total_us), exact(worst.mean_us));
        page.prose(&format!("Switching to a queued slice cost {} the most: {total}, at {mean} a time.", worst.label));
    }
}

fn chain_table(rows: &[Chain], unit: Unit) -> Table {
    let mut table = Table::default();
    table
        .counts("Tasks", rows.iter().map(|it| it.length))
        .times("Gaps", unit, rows.iter().map(|it| it.gaps_us))
        .text("Chain", rows.iter().map(|it| listed(&it.tasks.iter().map(named).collect::<Vec<_>>(), MAX_NAMED)));
    table
}

fn early_table(rows: &[EarlyDispatch], unit: Unit) -> Table {
    let early = |it: &EarlyDispatch| {
        Some(it.early_slices.map_or("unknown".into(), |early| format!("{early} of {}", it.slices)))
    };
    let mut table = Table::default();
    table.text("Task", rows.iter().map(|it| named(&it.task))).numbers("Early slices", rows.iter().map(early)).times(
        "Lead",
        unit,
        rows.iter().map(|it| it.lead_us),
    );
    table
}

fn setup_table(rows: &[Setup], unit: Unit) -> Table {
    let mut table = Table::default();
    table
        .text("Task", rows.iter().map(|it| named(&it.task)))
        .text("Core", rows.iter().map(|it| &it.core))
        .times("Setup", unit, rows.iter().map(|it| it.setup_us))
        .times("Duration", unit, rows.iter().map(|it| it.duration_us))
        .shares("Share", rows.iter().map(|it| it.share));
    table
}
