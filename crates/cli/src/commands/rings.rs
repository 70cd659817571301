use anyhow::Result;
use clap::Args;
use tilescope_analysis::device::scopes::RingUse;
use tilescope_model::Location;
use tilescope_model::paths::file_name_in;
use tilescope_model::wording::grouped;
use tilescope_workspace::Reply;
use tilescope_workspace::requests::rings::{Ring, Rings, RingsRequest, rings_of};

use crate::arguments::{Input, ProgramOptions};
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table};

#[derive(Args)]
pub struct RingSizes {
    #[command(flatten)]
    request: RingsRequest,
    #[command(flatten)]
    program: ProgramOptions,
}

impl Question for RingSizes {
    type Paths = Input;
    type Answer = Rings;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Rings>> {
        let is_kernel = |path: &std::path::PathBuf| tilescope_formats::plain_name(path).ends_with(".py");
        let (kernels, others): (Vec<_>, Vec<_>) = input.paths.iter().cloned().partition(is_kernel);
        self.program.with_choice(&kernels, opener, |choice| {
            if others.is_empty() {
                return Ok(rings_of(choice.given.unwrap_or_default(), choice.limits, opener.job)?);
            }
            let workspace = opener.open(&others, Needs::Everything)?;
            let builds = if choice.given.is_some() { Vec::new() } else { self.request.builds(&workspace)? };
            let programs = choice.or_open(|| builds);
            Ok(self.request.answer_for(&workspace, &programs, choice.limits, opener.job)?)
        })
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Rings>) {
        let Rings { rings, run_config, recorded, .. } = &reply.answer;
        if !rings.is_empty() {
            page.heading("What the program needs");
            page.table(&demand_table(rings));
        }
        if let Some(config) = run_config {
            page.gap();
            page.prose(
                "These sizes are enough. None is below its default, since smaller rings let fewer tasks overlap:",
            );
            page.prose(config);
        }
        for of_run in recorded.chunk_by(|a, b| a.run == b.run) {
            page.heading(&format!("The most that one scope took in {}", of_run[0].run));
            page.table(&use_table(of_run));
        }
    }
}

fn amounts(all: impl Iterator<Item = u64>) -> impl Iterator<Item = Option<String>> {
    all.map(|amount| Some(grouped(amount)))
}

fn demand_table(rings: &[Ring]) -> Table {
    let short = |scope: &Location| format!("{}:{}", file_name_in(&scope.file), scope.line.unwrap_or(0));
    let scopes = |ring: &Ring| {
        let mut scopes = Vec::from_iter(ring.scope_of_slots.iter().chain(&ring.scope_of_heap).map(short));
        scopes.dedup();
        scopes.join(", and for the heap ")
    };
    let mut table = Table::default();
    table
        .counts("Ring", rings.iter().map(|ring| ring.ring))
        .numbers("Slots", amounts(rings.iter().map(|ring| ring.slots)))
        .numbers("Least window", amounts(rings.iter().map(|ring| ring.least_window)))
        .numbers("Heap bytes", amounts(rings.iter().map(|ring| ring.heap_bytes)))
        .numbers("Always enough", amounts(rings.iter().map(|ring| ring.enough_heap_bytes)))
        .text("Scope", rings.iter().map(scopes));
    table
}

fn use_table(rings: &[RingUse]) -> Table {
    let share = |used: u64, capacity: u64| (capacity > 0).then(|| used as f64 / capacity as f64);
    let mut table = Table::default();
    table
        .counts("Ring", rings.iter().map(|ring| ring.ring))
        .counts("Scopes", rings.iter().map(|ring| ring.scopes))
        .numbers("Slots", amounts(rings.iter().map(|ring| ring.most_slots)))
        .numbers("Window", amounts(rings.iter().map(|ring| ring.capacity.task_window)))
        .shares("Full", rings.iter().map(|ring| share(ring.most_slots, ring.window_slots)))
        .numbers("Heap bytes", amounts(rings.iter().map(|ring| ring.most_heap_bytes)))
        .numbers("Heap", amounts(rings.iter().map(|ring| ring.capacity.heap_bytes)))
        .shares("Full", rings.iter().map(|ring| share(ring.most_heap_bytes, ring.capacity.heap_bytes)));
    table
}
