mod accuracy;
mod capture;
mod compare;
mod compare_builds;
mod critical_path;
mod cycles;
mod deps;
mod export;
mod functions;
mod kernels;
mod memory;
mod passes;
mod programs;
mod ranks;
mod scheduling;
mod summary;
mod tritonparse;
mod verify;
mod window;
mod workers;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::CommandFactory;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tilescope_model::{Code, Finding, Severity};
use tilescope_workspace::analysis::schedule::PathOptions;
use tilescope_workspace::{
    MemoryQuery, OpenOptions, ParseQuery, PassesQuery, Progress, TableOrder, TableQuery, Workspace, summarise,
};

use crate::arguments::{Arguments, Command, Shared, TableOptions};
use crate::reply::{self, Reply};
use crate::terminal::plain;

pub fn run(Arguments { command, shared }: Arguments) -> Result<ExitCode> {
    let shared = &shared;
    let serves = matches!(command, Command::Open { .. } | Command::Demo { .. } | Command::Compare { open: true, .. });
    ensure!(!serves || shared.csv.is_none(), "--csv needs a command that prints an answer, such as `functions`");
    match command {
        Command::Open { input, window } => window::open(&input.paths, "", &window, shared),
        Command::Demo { window } => window::demo(&window, shared),
        Command::Serve { demo: true, .. } => window::serve_stdio(&[window::examples()?.path().to_owned()], shared),
        Command::Serve { paths, .. } => window::serve_stdio(&paths, shared),
        Command::Summary { input } => {
            let answer = &summarise(&input.paths, shared.open_options(), progress_bar()?)?;
            Reply { answer, findings: &answer.findings }.print_whole(shared, |page| summary::write(page, answer))
        }
        Command::Functions { input, table, by_core_kind } => {
            let workspace = open(&input.paths, shared)?;
            let sort = table.sort;
            let answer = &explained(workspace, workspace.functions(&table.into()))?;
            Reply { answer, findings: workspace.input_findings() }
                .print(shared, |page| functions::write(page, answer, by_core_kind, sort))
        }
        Command::Deps { input, rows, edges, task } => {
            let workspace = open(&input.paths, shared)?;
            let list = edges.map(|mode| (mode.into(), rows.most(shared)));
            let answer = &explained(workspace, workspace.deps(rows.run.as_deref(), list, task.as_deref()))?;
            Reply { answer, findings: &answer.findings }.print(shared, |page| deps::write(page, answer))
        }
        Command::CriticalPath { input, rows, gap, steps, slack, scale } => {
            let workspace = open(&input.paths, shared)?;
            // Whoever asks for a list of steps wants all of it.
            let most_steps = if steps.is_some() { rows.top.unwrap_or(usize::MAX) } else { rows.most(shared) };
            let options = PathOptions { gap_threshold_us: gap, most_steps, lists_slack: slack };
            let answer = &explained(workspace, workspace.critical_path(rows.run.as_deref(), options, &scale))?;
            Reply { answer, findings: &answer.findings }
                .print(shared, |page| critical_path::write(page, answer, options, steps))
        }
        Command::Scheduling { input, rows } => {
            let workspace = open(&input.paths, shared)?;
            let answer = &explained(workspace, workspace.scheduling(rows.run.as_deref(), rows.most(shared)))?;
            Reply { answer, findings: &answer.findings }.print(shared, |page| scheduling::write(page, answer))
        }
        Command::Passes { input, options } => {
            let workspace = open_builds(&input.paths, shared, options.choice.function.is_none())?;
            let answer = &workspace.passes(&PassesQuery::from(&options))?;
            let status = Reply { answer, findings: &answer.findings }
                .print(shared, |page| passes::write(page, answer, &options));
            answer
                .text
                .iter()
                .filter(|_| !shared.json || shared.csv.is_some())
                .flat_map(|text| &text.note)
                .for_each(|note| reply::remark(note));
            status
        }
        Command::Memory { input, options } => {
            let (workspace, query) = (open_builds(&input.paths, shared, true)?, MemoryQuery::from(&options));
            let explain = |_: &_| reply::warn(&workspace.build_findings(query.selection.build.as_deref()));
            let answer = &workspace.memory(&query).inspect_err(explain)?;
            let lists_tiles = options.choice.function.is_some();
            Reply { answer, findings: &answer.findings }
                .print(shared, |page| memory::write(page, answer, lists_tiles, options.top))
        }
        Command::Program(command) => programs::run(&command, shared),
        Command::Verify { input, options } => {
            let (workspace, query) = (open_builds(&input.paths, shared, !options.races)?, (&options).into());
            let answer = running(|_| {
                if options.races { workspace.races(options.run.as_deref(), &query) } else { workspace.verify(&query) }
            });
            let answer = &explained(workspace, answer)?;
            let status =
                Reply { answer, findings: &answer.findings }.print(shared, |page| verify::write(page, answer))?;
            Ok(if answer.has_passed() { status } else { reply::GATE_FAILED.into() })
        }
        Command::Kernels { input, options } => {
            let workspace = open_builds(&input.paths, shared, true)?;
            let answer = &explained(workspace, workspace.kernels(&options.query(shared.json)))?;
            Reply { answer, findings: &answer.findings }
                .print(shared, |page| kernels::write(page, answer, options.most(false)))
        }
        Command::Capture(options) => capture::run(&options, shared),
        Command::Reproduce { input, options } => {
            let answer = &open_builds(&input.paths, shared, true)?.reproduce(&options.query()?)?;
            Reply { answer, findings: &answer.findings }
                .print(shared, |page| page.line(plain(&answer.repro_script.display().to_string())))
        }
        Command::Parse(options) => {
            let opening = OpenOptions {
                skips_runs: true,
                joins_early_files: !options.no_pre_init_attribution,
                ..shared.open_options()
            };
            let workspace = Box::leak(Box::new(open_owned(std::slice::from_ref(&options.source), opening)?));
            let answer = &workspace.parse(&ParseQuery::from(&options))?;
            tritonparse::remark_on_unused(&options);
            Reply { answer, findings: &answer.findings }
                .print(shared, |page| tritonparse::write_parsed(page, answer, options.verbose))
        }
        Command::Info { input, kernel, args_list } => {
            let answer = &open_builds(&input.paths, shared, true)?
                .info(kernel.as_deref(), args_list.as_deref().unwrap_or_default())?;
            Reply { answer, findings: &answer.findings }
                .print(shared, |page| tritonparse::write_info(page, answer, &input.paths[0], args_list.as_deref()))
        }
        Command::Instrument(options) => cycles::instrument(&options, shared),
        Command::Cycles { log, top } => cycles::cycles(log.as_deref(), top, shared),
        Command::Export { input, options } => export::run(&input.paths, &options, shared),
        Command::Mcp { input } => crate::mcp::serve(input.paths, shared),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tilescope", &mut script);
            reply::write_out(&String::from_utf8(script)?).map(|()| ExitCode::SUCCESS)
        }
        Command::Compare { before, after, open: true, window, .. } => {
            window::open(&Vec::from_iter([before].into_iter().chain(after)), "#view=compare", &window, shared)
        }
        Command::Compare { before, after, kernels, fail_above, markdown, top, .. } => {
            let before = open(&[before], shared)?;
            let after = after.map_or(Ok(before), |after| open(&[after], shared))?;
            let answer = &match &kernels {
                Some([old, new]) => before.compare_kernels(after, [old, new])?,
                None => before.compare_with(after, fail_above)?,
            };
            let write = if markdown { compare::write_markdown } else { compare::write };
            let status = Reply { answer, findings: &answer.findings }.print(shared, |page| write(page, answer, top))?;
            // A run that could not be compared has not passed.
            let fails =
                |it: &Finding| (it.severity == Severity::Error && it.build.is_none()) || it.code == Code::UnmatchedRuns;
            Ok(if fail_above.is_some() && answer.findings.iter().any(fails) {
                reply::GATE_FAILED.into()
            } else {
                status
            })
        }
        Command::Workers { input, table } => {
            let workspace = open(&input.paths, shared)?;
            let answer = &explained(workspace, workspace.workers(&table.into()))?;
            Reply { answer, findings: workspace.input_findings() }.print(shared, |page| workers::write(page, answer))
        }
    }
}

/// It shows only on a terminal, and only if reading takes a while.
fn progress_bar() -> Result<impl Fn(Progress) + Send> {
    let style = ProgressStyle::with_template("Reading {bytes} of {total_bytes} {wide_bar}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(move |progress: Progress| {
        bar.set_length(progress.total_bytes);
        bar.set_position(progress.done_bytes);
    })
}

fn open_owned(paths: &[PathBuf], options: OpenOptions) -> Result<Workspace> {
    Ok(Workspace::open(paths, options, progress_bar()?)?)
}

/// With a spinner, which shows only on a terminal.
fn running<T>(work: impl FnOnce(&ProgressBar) -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message("Running").with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(std::time::Duration::from_millis(150));
    work(&spinner)
}

/// For a command that exits when it has answered, and so need not spend time on freeing memory.
fn open(paths: &[PathBuf], shared: &Shared) -> Result<&'static Workspace> {
    Ok(Box::leak(Box::new(open_owned(paths, shared.open_options())?)))
}

fn open_builds(paths: &[PathBuf], shared: &Shared, skips_runs: bool) -> Result<&'static Workspace> {
    Ok(Box::leak(Box::new(open_owned(paths, OpenOptions { skips_runs, ..shared.open_options() })?)))
}

/// When there is no answer, a file that could not be read is often why.
fn explained<T, E>(workspace: &Workspace, answer: Result<T, E>) -> Result<T, E> {
    answer.inspect_err(|_| reply::warn(workspace.input_findings()))
}

impl From<TableOptions> for TableQuery {
    fn from(TableOptions { run, sort, reverse, filter, top }: TableOptions) -> TableQuery {
        TableQuery { run, order: Some(TableOrder { sort: sort.map(Into::into), reverse: Some(reverse), filter, top }) }
    }
}
