use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use tilescope_formats::arrays::{npy_type, write_npy};
use tilescope_model::device::DumpStage;
use tilescope_model::wording::{counted, grouped, listed, significant};
use tilescope_output::{refuse_input, write_whole};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::dump::{CheckedDump, CheckedTask, DumpRequest, DumpedArgument, Dumps};
use tilescope_workspace::requests::verify::Judgement;

use super::accuracy;
use crate::arguments::{Input, ProgramOptions, Shared};
use crate::command::{Ask, Question, Run, Tool};
use crate::opener::{Needs, Opener};
use crate::progress::with_progress_bar;
use crate::reply;
use crate::terminal::{Page, Table, dimensions};

#[derive(Args)]
pub struct Dump {
    #[command(flatten)]
    request: DumpRequest,
    /// The most rows in each table
    #[arg(long, value_name = "N", default_value_t = 30)]
    top: usize,
    #[command(flatten)]
    program: ProgramOptions,
}

#[derive(Args)]
pub struct DumpCommand {
    #[command(flatten)]
    ask: Ask<Dump>,
    /// Instead, save one argument of --task as it was after the task. BF16 and FP8 become float32
    #[arg(long, value_name = "FILE.npy", requires_all = ["task", "argument"])]
    save: Option<PathBuf>,
    /// The number of that argument
    #[arg(long, value_name = "N", requires = "save")]
    argument: Option<u16>,
    /// Save it as it was before the task
    #[arg(long, requires = "save")]
    before: bool,
}

impl Run for DumpCommand {
    const TOOL: Option<Tool> = Ask::<Dump>::TOOL;

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let (Some(out), Some(task), Some(argument)) = (self.save, self.ask.question.request.task, self.argument) else {
            return self.ask.run(shared);
        };
        let open =
            |job: &_| Opener::new(shared.open_options(), None, job).open(&self.ask.paths.paths, Needs::Everything);
        let workspace = with_progress_bar(open)?;
        refuse_input(&out, workspace.input_files())?;
        let tensor = self
            .ask
            .question
            .request
            .tensor(&workspace, task, argument, self.before.then_some(DumpStage::Before))?
            .found;
        let data_type = npy_type(tensor.data_type);
        let bytes = tensor.elements(0..tensor.count()).encode(data_type);
        write_whole(&out, |writer| write_npy(writer, data_type, &tensor.shape, &bytes))?;

        let answer =
            json!({ "file": out.display().to_string(), "shape": tensor.shape, "data_type": data_type.as_str() });
        let message = format!("Saved {} {} to {}.", dimensions(&tensor.shape), data_type.as_str(), out.display());
        reply::print(&answer, &workspace.input_findings, shared, |page| page.prose(&message))
    }
}

impl Question for Dump {
    type Paths = Input;
    type Answer = Dumps;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Dumps>> {
        let workspace = opener.open(&input.paths, Needs::Everything)?;
        self.program.with_choice(&[], opener, |choice| Ok(self.request.answer_for(&workspace, choice, opener.job)?))
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Dumps>) {
        for dump in &reply.answer.runs {
            page.heading(&dump.name);
            if dump.tasks.is_empty() {
                page.prose("It has no tasks.");
                continue;
            }
            page.prose(&headline(dump));
            page.gap();
            if dump.program.is_some() {
                write_verdicts(page, dump, self.top);
            }
            if dump.program.is_none() || self.request.task.is_some() {
                page.gap();
                write_arguments(page, &dump.tasks, self.top);
            }
        }
    }

    fn shorten_for_tool(&self, answer: &mut Dumps) {
        for dump in answer.runs.iter_mut().filter(|dump| self.request.task.is_none() && dump.program.is_some()) {
            dump.tasks.iter_mut().for_each(|task| task.arguments.clear());
        }
    }

    fn has_passed(&self, reply: &Reply<Dumps>) -> bool {
        reply.has_passed()
    }
}

const VERDICTS: [(Judgement, &str); 3] =
    [(Judgement::Right, "right"), (Judgement::Wrong, "wrong"), (Judgement::Unchecked, "unchecked")];

fn headline(dump: &CheckedDump) -> String {
    let tasks = counted(dump.tasks.len(), "task");
    let Some(program) = &dump.program else { return format!("{tasks}, with no program to hold them to.") };
    let mut counts = Vec::new();
    for (verdict, word) in VERDICTS {
        let count = dump.tasks.iter().filter(|task| task.verdict == verdict).count();
        counts.extend((count > 0).then(|| format!("{} {word}", grouped(count as u64))));
    }
    format!("{tasks}, each replayed on its own inputs with {program}: {}.", listed(&counts, 3))
}

/// A row for each function, in the order of its first task, and those with a fault first.
fn write_verdicts(page: &mut Page, dump: &CheckedDump, most: usize) {
    let mut functions: Vec<Vec<&CheckedTask>> = Vec::new();
    for task in &dump.tasks {
        match functions.iter_mut().find(|tasks| tasks[0].function == task.function) {
            Some(tasks) => tasks.push(task),
            None => functions.push(vec![task]),
        }
    }
    let first = |tasks: &[&'_ CheckedTask], verdict| tasks.iter().position(|task| task.verdict == verdict);
    functions
        .sort_by_key(|tasks| [Judgement::Wrong, Judgement::Unchecked].map(|verdict| first(tasks, verdict).is_none()));
    let rows = &functions[..functions.len().min(most)];
    let fault = |tasks: &Vec<&CheckedTask>| {
        let task = tasks[first(tasks, Judgement::Wrong).or(first(tasks, Judgement::Unchecked))?];
        Some(format!(
            "{}: {}",
            task.label,
            task.reason.clone().or(task.wrong.as_ref().map(|it| it.difference.to_string()))?
        ))
    };
    let mut table = Table::default();
    table.text("Function", rows.iter().map(|tasks| &tasks[0].function));
    for ((verdict, _), heading) in VERDICTS.into_iter().zip(["Right", "Wrong", "Unchecked"]) {
        table.counts(heading, rows.iter().map(|tasks| tasks.iter().filter(|task| task.verdict == verdict).count()));
    }
    if rows.iter().any(|tasks| fault(tasks).is_some()) {
        table.text("First fault", rows.iter().map(|tasks| fault(tasks).unwrap_or_default()));
    }
    page.table(&table);
    page.more(functions.len(), rows.len());
    if let Some(wrong) = &dump.first_wrong {
        accuracy::write(page, &[(&wrong.of.parameter, &wrong.difference.accuracy)]);
    }
}

fn write_arguments(page: &mut Page, tasks: &[CheckedTask], most: usize) {
    let all = Vec::from_iter(tasks.iter().flat_map(|task| task.arguments.iter().map(move |argument| (task, argument))));
    let rows = &all[..all.len().min(most)];
    let arguments = || rows.iter().map(|(_, argument)| *argument);
    let name = |it: &DumpedArgument| format!("{} {}", it.argument, it.parameter.as_deref().unwrap_or_default());
    let figure = |value: Option<f64>| value.map(|value| significant(value, 5));
    let mut table = Table::default();
    table
        .text("Task", rows.iter().map(|(task, _)| format!("{} {}", task.function, task.label)))
        .text("Argument", arguments().map(name))
        .text("When", arguments().map(|it| if it.stage == DumpStage::Before { "before" } else { "after" }))
        .text("Type", arguments().map(|it| format!("{} {}", dimensions(&it.shape), it.data_type)))
        .numbers("Min", arguments().map(|it| figure(it.statistics.as_ref()?.min)))
        .numbers("Max", arguments().map(|it| figure(it.statistics.as_ref()?.max)))
        .numbers("Mean", arguments().map(|it| figure(it.statistics.as_ref()?.mean)))
        .counts(
            "Not finite",
            arguments().map(|it| it.statistics.as_ref().map(|it| it.nan + it.infinite).filter(|it| *it > 0)),
        );
    if arguments().any(|it| it.statistics.is_none()) {
        table.text("Value", arguments().map(|it| it.value.as_ref().or(it.missing.as_ref()).map_or("", String::as_str)));
    }
    page.table(&table);
    page.more(all.len(), rows.len());
}
