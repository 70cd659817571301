use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use tilescope_analysis::compare::{Change, Comparison, FunctionChange, GraphChange, PathChange, Side, Spread, Verdict};
use tilescope_model::Severity;
use tilescope_model::device::DumpStage;
use tilescope_model::wording::{counted, listed};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::compare::{
    CompareRequest, Comparisons, DumpComparison, LaunchComparison, NamedComparison,
};

use crate::arguments::{Shared, Window};
use crate::command::{Absent, Ask, Question, Run, Tool, ToolPath};
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, decimal, exact};

const MAX_NAMED: usize = 8;

#[derive(Args)]
pub struct Sides {
    before: PathBuf,
    #[arg(required_unless_present = "kernels")]
    after: Option<PathBuf>,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    request: CompareRequest,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with_all = ["json", "csv"])]
    markdown: bool,
    /// The most rows in each table
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
}

#[derive(Args)]
pub struct CompareCommand {
    #[command(flatten)]
    ask: Ask<Compare>,
    /// Show both side by side in the browser
    #[arg(long, conflicts_with_all = ["fail_above", "fail_on", "markdown", "kernels"])]
    open: bool,
    #[command(flatten)]
    window: Window,
}

impl Run for CompareCommand {
    const TOOL: Option<Tool> = Ask::<Compare>::TOOL;

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        if !self.open {
            return self.ask.run(shared);
        }
        let Sides { before, after } = self.ask.paths;
        super::window::open_alone(
            &Vec::from_iter([before].into_iter().chain(after)),
            "#view=compare",
            &self.window,
            shared,
        )
    }
}

impl Question for Compare {
    type Paths = Sides;
    type Answer = Comparisons;
    const TOOL_PATHS: &'static [ToolPath] = &[
        ToolPath {
            name: "before",
            help: "A run, a folder of repeated runs, a log, a dump or a build",
            when_absent: Absent::Refused,
        },
        ToolPath {
            name: "after",
            help: "The same, after the change. With `kernels` it may be left out",
            when_absent: Absent::AllowedWith("kernels"),
        },
    ];

    fn ask(&self, sides: &Sides, opener: &Opener) -> Result<Reply<Comparisons>> {
        let open = |path: &PathBuf| opener.open(std::slice::from_ref(path), Needs::Everything);
        let before = open(&sides.before)?;
        let after = sides.after.as_ref().map_or(Ok(before.clone()), open)?;
        Ok(self.request.answer([&before, &after], opener.job)?)
    }

    fn write(&self, page: &mut Page, _: &Sides, reply: &Reply<Comparisons>) {
        if self.markdown { write_markdown(page, reply, self.top) } else { write(page, &reply.answer, self.top) }
    }

    fn has_passed(&self, reply: &Reply<Comparisons>) -> bool {
        self.request.has_passed(reply)
    }
}

fn write(page: &mut Page, answer: &Comparisons, most: usize) {
    for NamedComparison { name, comparison } in &answer.comparisons {
        let side = |side: &Side| match &side.runs[..] {
            [run] => side.provenance.label(run),
            runs => side.provenance.label(&counted(runs.len(), "run")),
        };
        let prefix = if name.is_empty() { String::new() } else { format!("{name}: ") };
        page.heading(&format!("{prefix}{} → {}", side(&comparison.before), side(&comparison.after)));
        if let Some(gpu) = &comparison.gpu {
            page.prose(&verdict_on("GPU busy time", &gpu.busy_us, comparison));
        }
        page.prose(&headline(comparison));
        page.gap();
        page.table(&change_table("", &totals(comparison)));
        if let Some(gpu) = &comparison.gpu {
            write_functions(page, "GPU time by kernel, µs", &gpu.kernels, most);
            write_changes(page, "GPU time by operator, µs", total_rows(&gpu.operators), most);
        }
        write_functions(page, "Total time by function, µs", &comparison.functions, most);
        comparison.critical_path.iter().for_each(|path| write_path(page, path, most));
        comparison.graph.iter().for_each(|graph| write_dependencies(page, graph));
    }
    write_launches(page, &answer.launches);
    answer.dumps.iter().for_each(|dumps| write_dumps(page, dumps));
    answer.builds.iter().for_each(|builds| super::compare_builds::write(page, builds, most));
}

/// A comment on a pull request is read without standard error, so it starts with what went wrong.
fn write_markdown(page: &mut Page, Reply { answer, findings }: &Reply<Comparisons>, most: usize) {
    page.use_markdown();
    let faults: Vec<_> = findings.iter().filter(|finding| finding.severity != Severity::Note).collect();
    for finding in faults.iter().take(most) {
        let sign = if finding.severity == Severity::Error { "❌" } else { "⚠️" };
        let place = finding.run.as_ref().or(finding.location.as_ref().map(|at| &at.file));
        page.prose(&format!("{sign} {}{}", place.map_or(String::new(), |it| format!("{it}: ")), finding.message));
    }
    page.more(faults.len(), most);
    write(page, answer, most);
}

fn write_launches(page: &mut Page, launches: &LaunchComparison) {
    let Some(first) = &launches.first_different_launch else {
        if launches.equal_launches > 0 {
            page.heading("Tensors");
            page.prose(&format!("{} wrote the same numbers.", counted(launches.equal_launches, "launch")));
        }
        return;
    };
    let rank = first.rank.map_or(String::new(), |rank| format!(" on rank {rank}"));
    let inputs = match (&first.different_input, first.inputs_equal) {
        (Some(input), _) => format!("Its input `{input}` differed already."),
        (None, Some(_)) => "Its inputs were equal.".into(),
        (None, None) => "Whether its inputs were equal cannot be told.".into(),
    };
    page.heading("Tensors");
    page.prose(&format!("The first launch that differs is {}{rank}, of `{}`. {inputs}", first.position, first.kernel));
    page.prose(&match &first.difference {
        Some(difference) => difference.in_full(),
        None => format!("`{}` has another size or type.", first.argument),
    });
}

fn write_dumps(page: &mut Page, dumps: &DumpComparison) {
    page.heading(&format!("Arguments: {} → {}", dumps.before, dumps.after));
    let compared = counted(dumps.compared, "record");
    match &dumps.first_different {
        Some(first) => {
            let when = if first.stage == DumpStage::Before { "an input" } else { "an output" };
            let order = if dumps.is_in_order { "" } else { " by id, as there is no task graph to give their order," };
            let task = format!("`{}` ({})", first.function, first.label);
            page.prose(&format!(
                "The dumps differ in {} of {compared}. The first{order} is {when} of {task}.",
                dumps.differing
            ));
            page.prose(&first.message);
        }
        None => page.prose(&format!("The dumps agree in {compared}.")),
    }
    if dumps.not_compared > 0 {
        page.prose(&format!("One side lacks the values of {}.", counted(dumps.not_compared, "further record")));
    }
}

fn headline(comparison: &Comparison) -> String {
    match &comparison.effective_us {
        Some(effective) => verdict_on("Effective time", effective, comparison),
        None => verdict_on("Makespan", &comparison.makespan_us, comparison),
    }
}

fn verdict_on(name: &str, time: &Change, comparison: &Comparison) -> String {
    let (Some(before), Some(after)) = (time.before, time.after) else {
        return "One side has no slices.".into();
    };
    let direction = if time.difference > 0.0 { "slower" } else { "faster" };
    let size = format!("{:.1}% {direction}", time.relative.unwrap_or(0.0).abs() * 100.0);
    let verdict = match time.verdict {
        _ if comparison.before.is_incomplete || comparison.after.is_incomplete => {
            "no change can be shown, as a run is incomplete".into()
        }
        Verdict::Same => "the same".into(),
        Verdict::Noise => format!("no change can be shown; {size} is within the spread of the runs"),
        Verdict::Unconfirmed => format!("{size}, in too few runs to rule out noise"),
        _ => size,
    };
    format!("{name} {} → {}: {verdict}.", exact(before.mean), exact(after.mean))
}

/// A name, its change, and its decimals.
type Row<'a> = (&'a str, &'a Change, usize);

fn totals(comparison: &Comparison) -> Vec<Row<'_>> {
    if comparison.effective_us.is_some() {
        let times = [
            ("Effective µs", &comparison.effective_us),
            ("Device µs", &comparison.device_us),
            ("Host µs", &comparison.host_us),
        ];
        return times.into_iter().filter_map(|(name, change)| Some((name, change.as_ref()?, 2))).collect();
    }
    let mut rows = vec![("Makespan µs", &comparison.makespan_us, 2)];
    if let Some(gpu) = &comparison.gpu {
        rows.extend([
            ("GPU span µs", &gpu.span_us, 2),
            ("GPU busy µs", &gpu.busy_us, 2),
            ("GPU idle µs", &gpu.idle_us, 2),
            ("Exposed communication µs", &gpu.exposed_communication_us, 2),
        ]);
    }
    if let Some(path) = &comparison.critical_path {
        rows.extend([
            ("Static path µs", &path.static_us, 2),
            ("Observed compute µs", &path.observed_compute_us, 2),
            ("Observed stall µs", &path.observed_stall_us, 2),
        ]);
    }
    rows.push(("Slices", &comparison.slices, 0));
    if let Some(graph) = &comparison.graph {
        rows.extend([("Tasks", &graph.tasks, 0), ("Edges", &graph.edges, 0)]);
        rows.extend(graph.redundant_edges.as_ref().map(|change| ("Redundant edges", change, 0)));
    }
    rows
}

fn change_table(heading: &str, rows: &[Row]) -> Table {
    let side = |pick: fn(&Change) -> Option<Spread>| {
        rows.iter().map(move |&(_, change, decimals)| {
            let Spread { mean, min, max, .. } = pick(change)?;
            let [mean, low, high] = [mean, min, max].map(|value| decimal(value, decimals));
            Some(if min == max { mean } else { format!("({low} to {high}) {mean}") })
        })
    };
    let verdict = |change: &Change| match change.verdict {
        Verdict::Noise => "noise",
        Verdict::Lower => "lower",
        Verdict::Higher => "higher",
        Verdict::New => "new",
        Verdict::Vanished => "vanished",
        Verdict::Same | Verdict::Unconfirmed => "",
    };
    let signed = |&(_, change, decimals): &Row| {
        format!("{}{}", if change.difference > 0.0 { "+" } else { "" }, decimal(change.difference, decimals))
    };
    let mut table = Table::default();
    table.kept = Some("verdict".into());
    table
        .text(heading, rows.iter().map(|row| row.0))
        .numbers("Before", side(|change| change.before))
        .numbers("After", side(|change| change.after))
        .numbers("Change", rows.iter().map(|row| Some(signed(row))))
        .numbers("%", rows.iter().map(|row| Some(format!("{:+.1}%", row.1.relative? * 100.0))));
    if rows.iter().any(|row| !verdict(row.1).is_empty()) {
        table.text("Verdict", rows.iter().map(|row| verdict(row.1)));
    }
    table
}

fn write_changes(page: &mut Page, heading: &str, mut rows: Vec<Row>, most: usize) {
    rows.retain(|row| row.1.verdict != Verdict::Same);
    if !rows.is_empty() {
        page.heading(heading);
        page.table(&change_table("Function", &rows[..rows.len().min(most)]));
        page.more(rows.len(), most);
    }
}

fn total_rows(functions: &[FunctionChange]) -> Vec<Row<'_>> {
    functions.iter().map(|function| (function.label.as_str(), &function.total_us, 2)).collect()
}

fn write_functions(page: &mut Page, heading: &str, functions: &[FunctionChange], most: usize) {
    let rows = total_rows(functions);
    write_changes(page, heading, rows.clone(), most);
    for (word, verdict) in [("New", Verdict::New), ("Vanished", Verdict::Vanished)] {
        let names: Vec<&str> = rows.iter().filter(|row| row.1.verdict == verdict).map(|row| row.0).collect();
        if !names.is_empty() {
            page.prose(&format!("{word}: {}.", listed(&names, MAX_NAMED)));
        }
    }
}

fn write_path(page: &mut Page, path: &PathChange, most: usize) {
    let rows = path.functions.iter().map(|it| (it.name.as_str(), &it.time_us, 2)).collect();
    write_changes(page, "Time on the observed path, µs", rows, most);
    if let [before, after] = path.binding
        && before != after
    {
        page.prose(&format!("The limit moved from {} to {}.", before.in_words(), after.in_words()));
    }
}

fn write_dependencies(page: &mut Page, graph: &GraphChange) {
    for (word, pairs) in [("New", &graph.new_dependencies), ("Vanished", &graph.vanished_dependencies)] {
        let pairs: Vec<String> = pairs.iter().map(|(pred, succ)| format!("{pred} → {succ}")).collect();
        if !pairs.is_empty() {
            page.gap();
            page.prose(&format!("{word} dependencies: {}.", listed(&pairs, MAX_NAMED)));
        }
    }
}
