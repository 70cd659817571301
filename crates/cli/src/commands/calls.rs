//! The times in the runtime's logs, for `summary`.

use tilescope_model::device::Invocation;
use tilescope_model::wording::counted;
use tilescope_workspace::requests::calls::Calls;

use crate::terminal::{Page, Table, Unit, exact};

const MAX_CALLS: usize = 12;

pub fn write(page: &mut Page, calls: &Calls) {
    for benchmark in &calls.benchmarks {
        page.gap();
        let place = format!("{}:{}", benchmark.run, benchmark.times.line);
        page.prose(&match benchmark.times.effective_us {
            Some(it) => {
                let [mean, median, min, max] = [it.mean, it.median, it.min, it.max].map(exact);
                let rounds = counted(it.rounds, "round");
                format!("{place}: the effective time is {mean}, as the mean of {rounds}. The median is {median}, and the range {min} to {max}.")
            }
            None => format!("{place}: the benchmark measured nothing."),
        });
    }
    let shown = &calls.invocations[..calls.invocations.len().min(MAX_CALLS)];
    if shown.is_empty() {
        return;
    }
    let unit = Unit::fitting(shown.iter().filter_map(|call| call.times.effective_us));
    let times = |of: fn(&Invocation) -> Option<f64>| shown.iter().map(move |call| of(&call.times));
    let mut table = Table::default();
    table
        .text("Call", shown.iter().map(|call| format!("{} of pid {}", call.times.number, call.times.pid)))
        .times("Host", unit, times(|call| call.host_us))
        .times("Device", unit, times(|call| call.device_us))
        .times("Effective", unit, times(|call| call.effective_us))
        .times("Binding", unit, times(|call| call.bind_us));
    page.gap();
    page.table(&table);
    page.rest(calls.invocations.len().saturating_sub(shown.len()), "more call");
}
