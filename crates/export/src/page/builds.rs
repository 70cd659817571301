//! The requests of the views of builds, ranked.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Mutex, PoisonError};

use tilescope_analysis::compare::builds::BuildComparison;
use tilescope_analysis::passes::{Focus, Kernel, Side};
use tilescope_model::{Document, Language, Platform, lock};
use tilescope_workspace::requests::compare::{CompareBuildsRequest, CompareKernelsRequest};
use tilescope_workspace::requests::function::FunctionRequest;
use tilescope_workspace::requests::launches::{LaunchRequest, LaunchesRequest};
use tilescope_workspace::requests::memory::MemoryRequest;
use tilescope_workspace::requests::stages::{Baseline, SourceMapRequest, StagesRequest, TextRequest, TilesRequest};
use tilescope_workspace::{Answer, Query, RequestError, StageRef, Workspace};

use super::ordering::{pairs, round_robin};
use super::recorder::{Batch, Recorder};
use super::sources::source_texts;

/// As `LaunchesPanel.tsx` pages.
const LAUNCH_STEP: usize = 128;
/// To find, compare and store one line of text.
const STEPS_PER_LINE: usize = 40;
pub(super) const USUAL_BASELINES: [Baseline; 3] = [Baseline::Input, Baseline::Nothing, Baseline::Previous];
const WHOLE: Focus = Focus { function: None, ignores_numbering: false };
const WITHOUT_NUMBERING: Focus = Focus { function: None, ignores_numbering: true };

pub(super) struct Builds<'a> {
    workspace: &'a Workspace,
    kernels: Vec<Kernel<'a>>,
    /// With the names under which runs know them, which a build may lack.
    functions: Vec<(Kernel<'a>, String)>,
}

fn at(kernel: Kernel, stage: usize) -> StageRef {
    StageRef { kernel: kernel.into(), stage }
}

fn ask_stage_list(batch: &mut Batch, kernel: Kernel, focus: &Focus) {
    batch.ask(StagesRequest { kernel: kernel.into(), focus: focus.clone() });
}

/// Returns the position of the stage that was mapped.
fn ask_memory(batch: &mut Batch, kernel: Kernel, position: Option<usize>, platform: Option<Platform>) -> Option<usize> {
    let request = MemoryRequest { selection: kernel.into(), position, platform, ..MemoryRequest::default() };
    let Some(Answer::Memory(reply)) = batch.ask(request) else { return None };
    batch.spend(reply.answer.memory.iter().map(|own| own.map.buffers.len()).sum::<usize>() * 10 * STEPS_PER_LINE);
    Some(reply.answer.plans.first()?.stage)
}

/// What lies behind a stage's lines: their source, and the tiles that they define.
fn ask_lines(batch: &mut Batch, kernel: Kernel, position: usize) {
    let stage = &kernel.stages[position];
    for (side, text) in [(Side::Output, stage.output), (Side::Input, stage.input)] {
        batch.spend(text.map_or(0, |text| kernel.open.build.texts.line_ids(text).len()) * STEPS_PER_LINE);
        batch.ask(SourceMapRequest { at: at(kernel, position), side });
        if text.is_some_and(|text| text.language == Language::Pypto) {
            batch.ask(TilesRequest { at: at(kernel, position), side });
        }
    }
}

fn function_names(workspace: &Workspace, kernel: Kernel) -> BTreeSet<String> {
    let mut names = BTreeSet::from_iter(kernel.functions());
    for entry in
        workspace.runs.iter().filter(|entry| kernel.position == 0 && entry.build.as_ref() == Some(&kernel.open.name))
    {
        names.extend(entry.run().map_or(&entry.function_names, |run| &run.function_names).values().cloned());
    }
    names
}

impl<'a> Builds<'a> {
    pub fn of(workspace: &'a Workspace) -> Builds<'a> {
        let kernels = Vec::from_iter(workspace.all_kernels());
        let functions_of = |&kernel| function_names(workspace, kernel).into_iter().map(move |name| (kernel, name));
        Builds { workspace, functions: kernels.iter().flat_map(functions_of).collect(), kernels }
    }

    /// Those that changed something come first.
    fn stages(&self) -> Vec<(Kernel<'a>, usize)> {
        let stages_of = |&kernel: &Kernel<'a>| (0..kernel.stages.len()).map(move |stage| (kernel, stage));
        let mut stages = Vec::from_iter(self.kernels.iter().flat_map(stages_of));
        stages.sort_by_key(|(kernel, stage)| kernel.stages[*stage].changed() == Some(false));
        stages
    }

    fn shows_source(&self, kernel: Kernel<'a>, stage: usize, baseline: &Baseline) -> bool {
        let is_source = |kernel: Kernel, text: Option<Document>| {
            text.is_some_and(|text| source_texts(kernel).iter().any(|source| source.text == text.text))
        };
        let is_other_source = match baseline {
            Baseline::Nothing => false,
            Baseline::Input => is_source(kernel, kernel.stages[stage].input),
            Baseline::Previous => {
                is_source(kernel, kernel.previous_with_output(stage).and_then(|at| kernel.stages[at].shown()))
            }
            Baseline::Stage(at) => {
                self.workspace.kernel_with(at).is_ok_and(|other| is_source(other, other.stages[at.stage].shown()))
            }
        };
        is_other_source || is_source(kernel, kernel.stages[stage].shown())
    }

    fn ask_text(&self, batch: &mut Batch, kernel: Kernel<'a>, stage: usize, baseline: Baseline, focus: &Focus) {
        let is_withheld = batch.leaves_out_source() && self.shows_source(kernel, stage, &baseline);
        let request = TextRequest { at: at(kernel, stage), baseline, focus: focus.clone() };
        if is_withheld {
            let reason = "this would show source, which the page was exported without";
            batch.tell(request, &Err(RequestError::Unavailable(reason.into())));
        } else if let Some(Answer::Text(text)) = batch.ask(request) {
            batch.spend(text.rows.len() * STEPS_PER_LINE);
        }
    }

    pub fn record_overviews(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.part("kernels", &self.kernels, |batch, &kernel| {
            ask_stage_list(batch, kernel, &WHOLE);
            if let Some(stage) = ask_memory(batch, kernel, None, None) {
                ask_memory(batch, kernel, Some(stage), None);
                ask_lines(batch, kernel, stage);
            }
        })?;
        recorder.part("functions of builds", &self.functions, |batch, (kernel, name)| {
            let request = FunctionRequest { kernel: (*kernel).into(), name: name.clone() };
            if let Some(Answer::Function(function)) = batch.ask(request)
                && !function.memory.is_empty()
                && let Ok(plan) = kernel.memory(Default::default())
            {
                self.ask_text(
                    batch,
                    *kernel,
                    plan.stage,
                    Baseline::Nothing,
                    &Focus { function: Some(name.clone()), ..WHOLE },
                );
            }
        })
    }

    pub fn record_stages(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.part("stages' texts", self.stages(), |batch, (kernel, stage)| {
            self.ask_text(batch, kernel, stage, Baseline::Input, &WHOLE);
            self.ask_text(batch, kernel, stage, Baseline::Nothing, &WHOLE);
            ask_lines(batch, kernel, stage);
        })?;

        // Each kernel's first launches come before any kernel's later ones.
        let launches = |step: usize| {
            round_robin(self.kernels.iter().map(move |&kernel| {
                let count = kernel.jit.as_ref().map_or(0, |jit| jit.launches.len());
                (0..count).step_by(step).map(move |position| (kernel, position))
            }))
        };
        recorder.part("rows of launches", launches(LAUNCH_STEP), |batch, (kernel, start)| {
            let count = 4 * LAUNCH_STEP;
            batch.spend(count * 10 * STEPS_PER_LINE);
            batch.ask(LaunchesRequest { kernel: kernel.into(), filter: String::new(), start, count });
        })?;
        recorder.part("launches' details", launches(1), |batch, (kernel, position)| {
            batch.spend(200 * STEPS_PER_LINE);
            batch.ask(LaunchRequest { kernel: kernel.into(), position });
        })
    }

    pub fn record_comparisons(&self, recorder: &mut Recorder) -> io::Result<()> {
        let diffs = Mutex::new(Vec::new());
        let compare = |batch: &mut Batch, (position, query): (usize, Query)| {
            if let Some(Answer::CompareBuilds(comparison) | Answer::CompareKernels(comparison)) = batch.ask(query) {
                let stages = self.compared_stages(&comparison);
                batch.spend(stages.len() * 500 * STEPS_PER_LINE);
                let numbered = stages.into_iter().map(|(differs, sides)| ((!differs, position), sides));
                lock(&diffs).extend(numbered);
            }
        };

        let of_builds = pairs(&self.workspace.builds).map(|[before, after]| {
            CompareBuildsRequest { before: before.files.name.clone(), after: after.files.name.clone() }.into()
        });
        recorder.part("comparisons of builds", of_builds.enumerate(), compare)?;

        let jitted = Vec::from_iter(self.kernels.iter().copied().filter(|kernel| kernel.jit.is_some()));
        let in_one_build = |are_namesakes: bool| {
            pairs(&jitted).filter(move |[a, b]| a.open.name == b.open.name && (a.name == b.name) == are_namesakes)
        };
        let of_kernels = in_one_build(true).chain(in_one_build(false));
        let of_kernels = of_kernels
            .map(|[&before, &after]| CompareKernelsRequest { before: before.into(), after: after.into() }.into());
        recorder.part("comparisons of kernels", of_kernels.enumerate(), compare)?;

        let mut diffs = diffs.into_inner().unwrap_or_else(PoisonError::into_inner);
        diffs.sort_by_key(|(order, _)| *order);
        recorder.part("diffs between builds or kernels", diffs, |batch, (_, [before, after])| {
            self.ask_text(batch, after.0, after.1, Baseline::Stage(at(before.0, before.1)), &WITHOUT_NUMBERING);
        })
    }

    /// Whether each pair differs, and its two stages.
    fn compared_stages(&self, comparison: &BuildComparison) -> Vec<(bool, [(Kernel<'a>, usize); 2])> {
        let kernel = |build: &str, position| Some(Kernel { open: self.workspace.build(build).ok()?.1, position });
        let mut pairs = Vec::new();
        for compared in &comparison.compilations {
            let [before, after] = compared.positions;
            let Some((before, after)) = kernel(&comparison.before, before).zip(kernel(&comparison.after, after)) else {
                continue;
            };
            pairs.extend(
                compared
                    .stages
                    .iter()
                    .filter_map(|it| Some((it.differs, [(before, it.positions[0]?), (after, it.positions[1]?)]))),
            );
        }
        pairs
    }

    pub fn record_variants(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.part("lists of stages without renumbering", &self.kernels, |batch, &kernel| {
            ask_stage_list(batch, kernel, &WITHOUT_NUMBERING);
        })?;
        recorder.part("other diffs of stages", self.stages(), |batch, (kernel, stage)| {
            self.ask_text(batch, kernel, stage, Baseline::Previous, &WHOLE);
            for baseline in USUAL_BASELINES {
                self.ask_text(batch, kernel, stage, baseline, &WITHOUT_NUMBERING);
            }
        })?;

        for (what, usual) in
            [("functions' own diffs", WHOLE), ("functions' own diffs without renumbering", WITHOUT_NUMBERING)]
        {
            recorder.part(what, &self.functions, |batch, (kernel, name)| {
                let focus = Focus { function: Some(name.clone()), ..usual };
                ask_stage_list(batch, *kernel, &focus);
                for stage in 0..kernel.stages.len() {
                    for baseline in USUAL_BASELINES {
                        self.ask_text(batch, *kernel, stage, baseline, &focus);
                    }
                }
            })?;
        }

        let mut snapshots = Vec::new();
        for &kernel in self.kernels.iter().filter(|kernel| kernel.snapshots().next().is_some()) {
            snapshots.push((kernel, None));
            snapshots.extend(kernel.snapshots().rev().map(|(stage, _)| (kernel, Some(stage))));
        }
        recorder.part("memory maps of other snapshots", snapshots, |batch, (kernel, stage)| {
            for platform in [None].into_iter().chain(Platform::ALL.map(Some)) {
                ask_memory(batch, kernel, stage, platform);
            }
        })
    }
}
