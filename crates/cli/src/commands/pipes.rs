use std::collections::BTreeSet;

use anyhow::Result;
use tilescope_analysis::device::pipes::{CorePipes, FunctionPipes, PipeUse};
use tilescope_model::Provenance;
use tilescope_model::wording::grouped;
use tilescope_workspace::Reply;
use tilescope_workspace::requests::pipes::{Pipes, PipesRequest};

use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, decimal};

impl Question for PipesRequest {
    type Paths = Input;
    type Answer = Pipes;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Pipes>> {
        opener.ask(self, &input.paths, Needs::Everything)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Pipes>) {
        reply.answer.cores.iter().for_each(|core| write_core(page, core));
        for functions in reply.answer.functions.chunk_by(|a, b| a.run == b.run) {
            page.heading(&functions[0].run);
            page.table(&counters_table(functions));
        }
    }
}

/// An instruction takes a few nanoseconds.
fn micros(time: f64) -> String {
    decimal(time, 3)
}

fn write_core(page: &mut Page, core: &CorePipes) {
    let subject = format!("{} on {}", core.function.as_ref().unwrap_or(&core.run), core.name);
    page.heading(&Provenance::Simulated.label(&subject));
    let waiting = match core.cross_core_wait_us {
        0.0 => String::new(),
        time => format!(", of which it waits {} µs for other cores", micros(time)),
    };
    page.prose(&format!("It takes {} µs{waiting}.", micros(core.span_us)));
    if core.pipes.is_empty() {
        return;
    }
    let waits = |pipe: &PipeUse| {
        Vec::from_iter(pipe.waited_us.iter().map(|(source, time)| format!("{source} {}", micros(*time)))).join(", ")
    };
    let mut table = Table::default();
    table
        .text("Pipe", core.pipes.iter().map(|pipe| &pipe.name))
        .counts("Instructions", core.pipes.iter().map(|pipe| pipe.instructions))
        .numbers("Busy µs", core.pipes.iter().map(|pipe| Some(micros(pipe.busy_us))))
        .shares("Busy", core.pipes.iter().map(|pipe| pipe.busy_share))
        .text("Waits for, µs", core.pipes.iter().map(waits));
    page.table(&table);
}

fn counters_table(functions: &[FunctionPipes]) -> Table {
    let mut table = Table::default();
    table
        .text("Function", functions.iter().map(|function| &function.name))
        .counts("Slices", functions.iter().map(|function| function.slices))
        .numbers("Cycles", functions.iter().map(|function| Some(grouped(function.total_cycles))));
    let pipes =
        BTreeSet::from_iter(functions.iter().flat_map(|function| &function.busy_share).flat_map(|it| it.keys()));
    if pipes.is_empty() {
        for counter in functions[0].counters.keys() {
            table.numbers(
                counter,
                functions.iter().map(|function| function.counters.get(counter).copied().map(grouped)),
            );
        }
        return table;
    }
    table.text("Busiest", functions.iter().map(|function| function.busiest.as_deref().unwrap_or_default()));
    for pipe in pipes {
        table.shares(pipe, functions.iter().map(|function| function.busy_share.as_ref()?.get(pipe).copied()));
    }
    table
}
