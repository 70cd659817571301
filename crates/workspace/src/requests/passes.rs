//! `passes`: the stages of each compilation, and what each changed.

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::diff::TextDiff;
use tilescope_analysis::passes::StageRow;
use tilescope_analysis::passes::{Against, BuildOverview, Finds, Focus, Kernel, StageList};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Job, LogEntry, Quoted, Status, ranked};

use super::function::{CompiledFunction, compiled_function};
use crate::sources::placed_in_source;
use crate::values::line_range;
use crate::{InPage, Reply, Request, RequestError, Selection, Workspace};

#[derive(Clone, Debug, Default, Args)]
pub struct PassesRequest {
    #[command(flatten)]
    pub selection: Selection,
    /// Print what a stage changed. STAGE is its number, its name, or NAME#2 for a repeated one
    #[arg(long, value_name = "STAGE", group = "output")]
    pub diff: Option<String>,
    /// What to compare with: input, previous, or another stage [default: input]
    #[arg(long, value_name = "STAGE", requires = "diff", conflicts_with_all = ["find", "hints", "logs", "changed", "unchanged", "show"])]
    pub against: Option<String>,
    /// Unchanged lines around each change
    #[arg(long, value_name = "N", default_value_t = 3)]
    pub context: usize,
    /// Print a stage's text
    #[arg(long, value_name = "STAGE", group = "output")]
    pub show: Option<String>,
    /// With --show, only the lines that hold this text, each with its number and its source line
    #[arg(long, value_name = "TEXT", requires = "show", conflicts_with_all = ["find", "hints", "logs", "changed", "unchanged", "diff"], allow_hyphen_values = true)]
    pub search: Option<String>,
    /// With --show, only these lines, such as 100-200, each with its number and its source line
    #[arg(long, value_name = "RANGE", requires = "show", conflicts_with_all = ["find", "hints", "logs", "changed", "unchanged", "diff"], value_parser = line_range)]
    pub lines: Option<[u32; 2]>,
    /// Name the stages that introduced or removed this text
    #[arg(long, value_name = "TEXT", group = "output", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub find: Option<String>,
    /// List the compiler's performance hints and warnings
    #[arg(long, group = "output")]
    pub hints: bool,
    /// Print the recorded output and tracebacks
    #[arg(long, group = "output")]
    pub logs: bool,
    /// Leave out the stages that changed nothing
    #[arg(long, group = "output")]
    pub changed: bool,
    /// List only the stages that changed nothing
    #[arg(long, group = "output")]
    pub unchanged: bool,
    /// Do not count renumbered temporaries or source locations as a change
    #[arg(long)]
    pub ignore_numbering: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Passes {
    /// The worst of the builds'.
    pub status: Status,
    pub builds: Vec<BuildOverview>,
    pub compilations: Vec<StageList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<TextDiff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<Vec<Finds>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub function: Vec<CompiledFunction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logs: Option<Quoted<Vec<LogEntry>>>,
}

impl Request for PassesRequest {
    type Answer = Reply<Passes>;
    const IN_PAGE: InPage<Self> = InPage::NotAsked;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let selection = &self.selection;
        let kernels = Vec::from_iter(workspace.select_kernels(selection, job)?.into_iter().map(|(_, kernel)| kernel));
        let entries = workspace.select_builds(selection.build.as_deref())?;
        let builds = || entries.iter().filter_map(|entry| entry.open().ok());
        let focus = &Focus { function: selection.function.clone(), ignores_numbering: self.ignore_numbering };
        let statuses = builds().map(|open| open.build.status);

        let mut findings = workspace.build_findings(selection.build.as_deref());
        let mut answer = Passes {
            status: statuses
                .max_by_key(|&status| (status == Status::Failed, status != Status::Succeeded))
                .unwrap_or_default(),
            builds: builds().map(|open| open.overview()).collect(),
            compilations: Vec::new(),
            text: self.stage_text(&kernels, focus).map_err(RequestError::Invalid)?,
            found: self.find.as_ref().map(|_| Vec::new()),
            function: Vec::new(),
            logs: self.logs.then(|| Quoted(builds().flat_map(|open| open.build.logs.clone()).collect())),
        };
        job.begin("Comparing stages", kernels.len() as u64);
        for kernel in kernels {
            job.check()?;
            let mut list = kernel.stage_list(focus);
            list.stages.retain(|stage| self.lists(stage));
            answer.compilations.push(list);
            if let Some((found, text)) = answer.found.as_mut().zip(self.find.as_ref()) {
                found.push(kernel.find(text, focus));
            }
            if let Some(function) = &selection.function {
                answer.function.extend(compiled_function(workspace, kernel, function).ok());
            }
            // An overflow is the likeliest reason why PyPTO stopped, and its dump does not say so.
            if kernel.status == Status::Failed {
                let (entry, _) = workspace.build(&kernel.open.name)?;
                let of_memory = placed_in_source(kernel.default_memory_findings(), entry, kernel, &workspace.options);
                findings.extend(of_memory.into_iter().filter(|finding| finding.code == Code::MemoryOverflow));
            }
            job.advance(1);
        }
        Ok(Reply { answer, findings: ranked(findings) })
    }
}

impl PassesRequest {
    /// Whether `--show` is to give only some lines.
    pub fn selects_lines(&self) -> bool {
        self.search.is_some() || self.lines.is_some()
    }

    fn lists(&self, stage: &StageRow) -> bool {
        match stage.changed {
            Some(false) => !self.changed || stage.status != Status::Succeeded,
            _ => !self.unchanged,
        }
    }

    fn stage_text(&self, kernels: &[Kernel], focus: &Focus) -> Result<Option<TextDiff>, String> {
        let Some(stage) = self.diff.as_ref().or(self.show.as_ref()) else { return Ok(None) };
        let kernel = kernel_with_stage(kernels, stage)?;
        let against = match self.against.as_deref() {
            _ if self.diff.is_none() => return self.shown(kernel, kernel.stage_called(stage)?, focus).map(Some),
            None | Some("input") => Against::Input,
            Some("previous") => Against::Previous,
            Some(other) => Against::Stage(kernel, kernel.stage_called(other)?),
        };
        kernel.view(kernel.stage_called(stage)?, against, focus).map(Some)
    }

    fn shown(&self, kernel: Kernel, stage: usize, focus: &Focus) -> Result<TextDiff, String> {
        let mut text = kernel.view(stage, Against::Nothing, focus)?;
        let [first, last] = self.lines.unwrap_or([1, u32::MAX]);
        let numbers = text.rows.first().and_then(|row| row.after).zip(text.rows.last().and_then(|row| row.after));
        if let Some((own_first, own_last)) = numbers
            && (last < own_first || first > own_last)
        {
            return Err(format!("it has the lines {own_first}-{own_last}, and none of those that --lines names"));
        }
        let search = self.search.as_deref().unwrap_or_default();
        text.rows
            .retain(|row| row.after.is_some_and(|line| (first..=last).contains(&line)) && row.text.contains(search));

        let sources = kernel.stages[stage].shown().map(|document| kernel.source_map(document)).unwrap_or_default();
        for row in &mut text.rows {
            let outermost_frame = row.after.and_then(|line| sources.get(&line)?.last());
            row.source = outermost_frame.map(|(place, _)| place.clone());
        }
        Ok(text)
    }
}

/// A cache hit has no passes, so a pass's name is often enough to tell which compilation is meant.
fn kernel_with_stage<'a>(kernels: &[Kernel<'a>], stage: &str) -> Result<Kernel<'a>, String> {
    let having = Vec::from_iter(kernels.iter().filter(|kernel| kernel.stage_called(stage).is_ok()));
    match &having[..] {
        [] => kernels.first().copied().ok_or_else(|| "no compilation was recorded".into()),
        [only] => Ok(**only),
        several if several.iter().any(|kernel| kernel.open.name != several[0].open.name) => {
            let mut names = Vec::from_iter(several.iter().map(|kernel| &kernel.open.name));
            names.dedup();
            Err(format!("several builds have that stage; choose with --build among {}", listed(&names, 8)))
        }
        several => {
            let names =
                Vec::from_iter(several.iter().map(|kernel| format!("{} `{}`", kernel.position + 1, kernel.name)));
            Err(format!("several kernels have that stage; choose with --kernel among {}", listed(&names, 8)))
        }
    }
}
