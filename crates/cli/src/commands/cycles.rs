use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tilescope_model::counts_nanoseconds;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tilescope_analysis::cycles::{CycleGroup, CycleTable};
use tilescope_driver::Instrumented;
use tilescope_model::wording::{counted, grouped};
use tilescope_output::TemporaryFolder;
use tilescope_workspace::Reply;
use tilescope_workspace::requests::cycles::{Cycles, of_log};

use crate::arguments::{InstrumentOptions, Shared};
use crate::command::{Absent, Question, Run, SchemaOf, ToolPath, schema_of};
use crate::opener::Opener;
use crate::reply;
use crate::terminal::{Page, Table, Unit, decimal};

fn counts<T>(rows: &[T], count: impl Fn(&T) -> u64) -> Vec<Option<String>> {
    rows.iter().map(|it| Some(grouped(count(it)))).collect()
}

fn write_operations(page: &mut Page, answer: &CycleTable, most: usize) {
    let mut rows = Vec::from_iter(&answer.operations);
    rows.sort_by_key(|it| std::cmp::Reverse(it.total_cycles));
    rows.truncate(most);
    let mut table = Table::default();
    table.text("Operation", rows.iter().map(|it| &it.label));
    if rows.iter().any(|it| it.op.is_some()) {
        table.text("Type", rows.iter().map(|it| it.op.as_deref().unwrap_or_default()));
    }
    let nests = rows.iter().any(|it| it.self_cycles != it.total_cycles);
    table
        .counts("Count", rows.iter().map(|it| it.count))
        .numbers("Total", counts(&rows, |it| it.total_cycles))
        .numbers("Self", rows.iter().map(|it| nests.then(|| grouped(it.self_cycles))))
        .shares(if nests { "Self share" } else { "Share" }, rows.iter().map(|it| it.share))
        .numbers("Min", counts(&rows, |it| it.min_cycles))
        .numbers("Median", rows.iter().map(|it| Some(decimal(it.median_cycles, 0))))
        .numbers("Max", counts(&rows, |it| it.max_cycles))
        .times("Total", Unit::fitting(rows.iter().filter_map(|it| it.total_us)), rows.iter().map(|it| it.total_us));
    page.table(&table);
    page.more(answer.operations.len(), most);
}

fn write_groups(page: &mut Page, heading: &str, all: &[CycleGroup], most: usize) {
    let (rows, mut table) = (&all[..all.len().min(most)], Table::default());
    table
        .text(heading, rows.iter().map(|it| it.name.as_deref().unwrap_or("(unknown)")))
        .numbers("Total", counts(rows, |it| it.total_cycles))
        .shares("Share", rows.iter().map(|it| it.share));
    page.gap();
    page.table(&table);
    page.more(all.len(), most);
}

fn write_tiles(page: &mut Page, answer: &CycleTable, most: usize) {
    let (mut rows, mut table) = (Vec::from_iter(&answer.tiled), Table::default());
    rows.sort_by_key(|it| std::cmp::Reverse(it.pre_cycles.saturating_add(it.post_cycles)));
    rows.truncate(most);
    table
        .text("Tiles", rows.iter().map(|it| &it.name))
        .text("Buffering", rows.iter().map(|it| if it.buffering == "DB" { "double" } else { "single" }))
        .numbers("DMA before", counts(&rows, |it| it.pre_cycles))
        .numbers("Kernel", counts(&rows, |it| it.kernel_cycles))
        .numbers("DMA after", counts(&rows, |it| it.post_cycles))
        .shares("DMA share", rows.iter().map(|it| it.dma_share));
    page.gap();
    page.table(&table);
    page.more(answer.tiled.len(), most);
}

fn write(page: &mut Page, name: &str, Cycles { table: answer, source, .. }: &Cycles, most: usize) {
    page.heading(&answer.provenance.label(name));
    let whole = match (answer.runtime_cycles.iter().min(), answer.runtime_cycles.iter().max()) {
        (Some(least), Some(most)) if least != most => format!(" of {} to {}", grouped(*least), grouped(*most)),
        (Some(only), _) => format!(" of {}", grouped(*only)),
        _ => String::new(),
    };
    let unit = if counts_nanoseconds(answer.counter.as_deref()) { "nanoseconds" } else { "cycles" };
    let cost = answer.probe_cycles.map_or(String::new(), |it| format!(" A probe takes {it}, which is taken off."));
    page.prose(&format!(
        "{}{whole}; {} in blocks. Counts are {unit}.{cost}",
        counted(answer.runs, "run"),
        grouped(answer.total_cycles)
    ));
    if answer.operations.is_empty() {
        return page.line("No block was measured.");
    }
    page.gap();
    write_operations(page, answer, most);
    if answer.nodes.len() < answer.operations.len() {
        write_groups(page, "Node", &answer.nodes, most);
    }
    if !answer.tiled.is_empty() {
        write_tiles(page, answer, most);
    }
    if answer.types.iter().any(|it| it.name.is_some()) {
        write_groups(page, "Type", &answer.types, most);
        source.iter().filter(|_| answer.is_reconstructed).for_each(|it| page.prose(&format!("Types are from {it}.")));
    }
}

#[derive(Args)]
pub struct Log {
    /// [default: standard input]
    log: Option<PathBuf>,
}

impl Log {
    fn path(&self) -> Option<&Path> {
        self.log.as_deref().filter(|path| *path != Path::new("-"))
    }
}

#[derive(Args)]
pub struct CyclesOfLog {
    /// The most rows in each table
    #[arg(long, value_name = "N", default_value_t = 24)]
    top: usize,
}

impl Question for CyclesOfLog {
    type Paths = Log;
    type Answer = Cycles;
    const TOOL_PATHS: &'static [ToolPath] =
        &[ToolPath { name: "log", help: "A log of cycles", when_absent: Absent::Refused }];
    const TOOL_SHARED_OPTIONS: &'static [&'static str] = &["clock-hz"];

    fn ask(&self, log: &Log, Opener { options, job, .. }: &Opener) -> Result<Reply<Cycles>> {
        if let Some(path) = log.path() {
            return Ok(of_log(path, false, options, job)?);
        }
        ensure!(!std::io::stdin().is_terminal(), "name a log, or pipe one in");
        let folder = TemporaryFolder::new().context("cannot keep standard input")?;
        let spooled = folder.path().join("standard-input");
        let mut input = std::io::stdin().take(options.limits.file_size + 1);
        File::create_new(&spooled)
            .and_then(|mut file| std::io::copy(&mut input, &mut file))
            .context("cannot keep standard input")?;
        Ok(of_log(&spooled, true, options, job)?)
    }

    fn write(&self, page: &mut Page, log: &Log, reply: &Reply<Cycles>) {
        let name = log.path().map_or("standard input".into(), |path| path.display().to_string());
        write(page, &name, &reply.answer, self.top);
    }

    fn shorten_for_tool(&self, answer: &mut Cycles) {
        answer.table.operations.sort_by_key(|operation| std::cmp::Reverse(operation.total_cycles));
    }
}

fn write_blocks(page: &mut Page, answer: &Instrumented) {
    let (blocks, mut table) = (&answer.blocks, Table::default());
    table.text("Block", blocks.iter().map(|it| if it.name.is_empty() { "(unnamed)" } else { &it.name }));
    if blocks.iter().any(|it| it.op.is_some()) {
        table.text("Type", blocks.iter().map(|it| it.op.as_deref().unwrap_or_default()));
    }
    page.table(table.numbers("Lines", blocks.iter().map(|it| Some(format!("{}–{}", it.first_line, it.last_line)))));
    page.gap();
    let [events, narrow, wide] = [answer.capacity.into(), answer.buffer_bytes, answer.buffer_bytes_64].map(grouped);
    page.prose(&format!("Wrote {}. The probes keep {events} events a core, in {narrow} bytes of static memory; {wide} with 64-bit pointers.", answer.out));
}

impl Run for InstrumentOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<tilescope_driver::Instrumented>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let answer = &tilescope_driver::instrument(&self.path, &(&self).into(), &shared.open_options())?;
        reply::print(answer, &answer.findings, shared, |page| match self.remove {
            true => page.prose(&format!("Wrote {}, without probes.", answer.out)),
            false => write_blocks(page, answer),
        })
    }
}

#[derive(Args)]
pub struct ProbesRuntime {}

impl Run for ProbesRuntime {
    fn run(self, _: &Shared) -> Result<ExitCode> {
        reply::write_out(tilescope_probes::RUNTIME).map(|()| ExitCode::SUCCESS)
    }
}
