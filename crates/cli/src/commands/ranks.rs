//! Rank against function, for each dispatch that ran on several ranks.

use tilescope_analysis::ranks::RankTable;
use tilescope_model::wording::counted;

use crate::terminal::{Page, Table, Unit};

pub const MAX_RANKS: usize = 8;
const MAX_DISPATCHES: usize = 3;
const MAX_FUNCTIONS: usize = 5;

/// Those with a straggler come first.
pub fn write(page: &mut Page, dispatches: &[RankTable]) {
    let mut ordered = Vec::from_iter(dispatches);
    ordered.sort_by_key(|dispatch| !dispatch.ranks.iter().any(|rank| rank.is_straggler));
    ordered.into_iter().take(MAX_DISPATCHES).for_each(|dispatch| write_one(page, dispatch));
    page.rest(dispatches.len().saturating_sub(MAX_DISPATCHES), "more dispatch");
}

fn write_one(page: &mut Page, RankTable { name, functions, ranks }: &RankTable) {
    page.heading(&format!("{name}: {}, by the time that each function ran", counted(ranks.len(), "rank")));
    let (rows, functions) = (&ranks[..ranks.len().min(MAX_RANKS)], &functions[..functions.len().min(MAX_FUNCTIONS)]);
    let unit = Unit::fitting(functions.iter().map(|function| function.median_us));
    let names = rows.iter().map(|rank| format!("{}{}", rank.name, if rank.is_straggler { " (straggler)" } else { "" }));
    let mut table = Table::default();
    table.text("Rank", names.chain(["median".into()]));
    table.times("Excess", unit, rows.iter().map(|rank| rank.excess_us).chain([None]));
    for (at, function) in functions.iter().enumerate() {
        table.times(
            &function.name,
            unit,
            rows.iter().map(|rank| rank.function_us[at]).chain([Some(function.median_us)]),
        );
    }
    table.times("Makespan", unit, rows.iter().map(|rank| rank.makespan_us).chain([None]));
    page.table(&table);
    page.rest(ranks.len().saturating_sub(rows.len()), "more rank");
}
