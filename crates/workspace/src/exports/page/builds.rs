//! What the views of builds ask.

use std::io;

use serde_json::{Value, json};
use tilescope_analysis::passes::{BuildComparison, Kernel};
use tilescope_model::{Document, Language};

use super::recorder::Recorder;
use super::sources::source_texts;
use crate::{Answer, QueryError, Workspace};

/// As `LaunchesPanel.tsx` pages.
const LAUNCH_STEP: usize = 128;
/// To find, compare and store one line of text.
const STEPS_PER_LINE: usize = 40;
const SIDES: [&str; 2] = ["output", "input"];

pub(super) struct Builds<'a> {
    workspace: &'a Workspace,
    pub kernels: Vec<Kernel<'a>>,
}

#[derive(Clone, Copy)]
enum Against<'a> {
    Nothing,
    Input,
    Previous,
    Stage(Kernel<'a>, usize),
}

/// A function to follow, and whether to ignore numbering.
type Focus<'a> = (Option<&'a str>, bool);

pub(super) fn reference(kernel: Kernel) -> Value {
    json!({ "build": kernel.open.name, "compilation": kernel.position })
}

fn at(kernel: Kernel, stage: usize) -> Value {
    json!({ "build": kernel.open.name, "compilation": kernel.position, "stage": stage })
}

fn focus((function, ignores_numbering): Focus) -> Value {
    json!({ "function": function, "ignores_numbering": ignores_numbering })
}

fn record_text(recorder: &mut Recorder, kernel: Kernel, stage: usize, against: Against, on: Focus) -> io::Result<()> {
    let (baseline, other) = match against {
        Against::Nothing => ("nothing".into(), None),
        Against::Input => ("input".into(), kernel.stages[stage].input.map(|text| (kernel, text))),
        Against::Previous => {
            ("previous".into(), kernel.stages[..stage].iter().rev().find_map(|it| Some((kernel, it.output?))))
        }
        Against::Stage(other, stage) => (at(other, stage), other.stages[stage].shown().map(|text| (other, text))),
    };
    let query = json!({ "kind": "text", "at": at(kernel, stage), "baseline": baseline, "focus": focus(on) });
    let mut shown = kernel.stages[stage].shown().map(|text| (kernel, text)).into_iter().chain(other);
    let is_source = |(kernel, text): (Kernel, Document)| source_texts(kernel).iter().any(|it| it.text == text.text);
    if recorder.leaves_out_source() && shown.any(is_source) {
        let reason = "this would show source, which the page was exported without";
        return recorder.tell(&query, &Err(QueryError::Unavailable(reason.into())));
    }
    if let Some(Answer::Text(text)) = recorder.ask(query)? {
        recorder.spend(text.rows.len() * STEPS_PER_LINE);
    }
    Ok(())
}

fn record_stage_list(recorder: &mut Recorder, kernel: Kernel, on: Focus) -> io::Result<()> {
    recorder.ask(json!({ "kind": "stages", "kernel": reference(kernel), "focus": focus(on) })).map(drop)
}

fn record_memory(
    recorder: &mut Recorder,
    kernel: Kernel,
    stage: Option<usize>,
    platform: Option<&str>,
) -> io::Result<Option<usize>> {
    let query =
        json!({ "kind": "memory", "kernel": reference(kernel), "options": { "stage": stage, "platform": platform } });
    let Some(Answer::Memory(plan)) = recorder.ask(query)? else { return Ok(None) };
    recorder.spend(plan.memory.iter().map(|map| map.buffers.len()).sum::<usize>() * 10 * STEPS_PER_LINE);
    Ok(Some(plan.stage))
}

/// What lies behind a stage's lines: their source, and the tiles that they define.
fn record_lines(recorder: &mut Recorder, kernel: Kernel, stage: usize) -> io::Result<()> {
    let own = &kernel.stages[stage];
    for (side, text) in SIDES.into_iter().zip([own.output, own.input]) {
        recorder.spend(text.map_or(0, |text| kernel.open.lines(text).len()) * STEPS_PER_LINE);
        recorder.ask(json!({ "kind": "source_map", "at": at(kernel, stage), "side": side }))?;
        if text.is_some_and(|text| text.language == Language::Pypto) {
            recorder.ask(json!({ "kind": "tiles", "at": at(kernel, stage), "side": side }))?;
        }
    }
    Ok(())
}

impl<'a> Builds<'a> {
    pub fn of(workspace: &'a Workspace) -> Builds<'a> {
        let open = workspace.builds.iter().filter_map(|build| build.open().ok());
        Builds { workspace, kernels: open.flat_map(|open| open.kernels()).collect() }
    }

    /// Those that changed something come first.
    fn stages(&self) -> Vec<(Kernel<'a>, usize)> {
        let mut stages =
            Vec::from_iter(self.kernels.iter().flat_map(|&it| (0..it.stages.len()).map(move |at| (it, at))));
        stages.sort_by_key(|(kernel, at)| kernel.stages[*at].changed() == Some(false));
        stages
    }

    /// With the names under which runs know them, which a build may lack.
    fn functions(&self) -> Vec<(Kernel<'a>, String)> {
        let of = |&kernel: &Kernel<'a>| {
            let is_own =
                |entry: &&crate::entry::Entry| kernel.position == 0 && entry.build.as_ref() == Some(&kernel.open.name);
            let runs = self.workspace.entries.iter().filter(is_own);
            let of_runs =
                runs.flat_map(|entry| entry.run().map_or(&entry.function_names, |run| &run.function_names).values());
            let names = std::collections::BTreeSet::from_iter(kernel.functions().into_iter().chain(of_runs.cloned()));
            names.into_iter().map(move |name| (kernel, name))
        };
        self.kernels.iter().flat_map(of).collect()
    }

    pub fn record_overviews(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.part("builds", &self.workspace.builds, |recorder, build| {
            recorder.ask(json!({ "kind": "build", "build": build.found.name }))?;
            recorder.ask(json!({ "kind": "kernels", "build": build.found.name })).map(drop)
        })?;
        recorder.part("kernels", &self.kernels, |recorder, &kernel| {
            record_stage_list(recorder, kernel, (None, false))?;
            recorder.ask(json!({ "kind": "kernel_details", "kernel": reference(kernel) }))?;
            let Some(stage) = record_memory(recorder, kernel, None, None)? else { return Ok(()) };
            record_memory(recorder, kernel, Some(stage), None)?;
            record_lines(recorder, kernel, stage)
        })?;
        recorder.part("functions of builds", self.functions(), |recorder, (kernel, name)| {
            let query = json!({ "kind": "function", "kernel": reference(kernel), "name": name });
            let Some(Answer::Function(function)) = recorder.ask(query)? else { return Ok(()) };
            let plan = (!function.memory.is_empty()).then(|| kernel.memory(Default::default()).ok()).flatten();
            plan.map_or(Ok(()), |plan| {
                record_text(recorder, kernel, plan.stage, Against::Nothing, (Some(&name), false))
            })
        })
    }

    pub fn record_stages(&self, recorder: &mut Recorder) -> io::Result<()> {
        recorder.part("stages' texts", self.stages(), |recorder, (kernel, stage)| {
            record_text(recorder, kernel, stage, Against::Input, (None, false))?;
            record_text(recorder, kernel, stage, Against::Nothing, (None, false))?;
            record_lines(recorder, kernel, stage)
        })?;
        let counts = Vec::from_iter(self.kernels.iter().filter_map(|&it| Some((it, it.jit.as_ref()?.launches.len()))));
        // Each kernel's first come before any kernel's later ones.
        let most = counts.iter().map(|it| it.1).max().unwrap_or(0);
        let positions = |step| {
            let having = |at| counts.iter().filter(move |it| at < it.1).map(move |it| (reference(it.0), at));
            (0..most).step_by(step).flat_map(having)
        };
        recorder.part("rows of launches", positions(LAUNCH_STEP), |recorder, (kernel, start)| {
            recorder.spend(4 * LAUNCH_STEP * 10 * STEPS_PER_LINE);
            let count = 4 * LAUNCH_STEP;
            recorder
                .ask(json!({ "kind": "launches", "kernel": kernel, "filter": "", "start": start, "count": count }))
                .map(drop)
        })?;
        recorder.part("launches' details", positions(1), |recorder, (kernel, position)| {
            recorder.spend(200 * STEPS_PER_LINE);
            recorder.ask(json!({ "kind": "launch", "kernel": kernel, "position": position })).map(drop)
        })
    }

    pub fn record_comparisons(&self, recorder: &mut Recorder) -> io::Result<()> {
        let names = Vec::from_iter(self.workspace.builds.iter().map(|build| &build.found.name));
        let of_builds =
            super::runs::pairs(&names).map(|[a, b]| json!({ "kind": "compare_builds", "before": a, "after": b }));
        let mut comparisons = Vec::new();
        let mut compare = |recorder: &mut Recorder, query| {
            if let Some(Answer::CompareBuilds(it) | Answer::CompareKernels(it)) = recorder.ask(query)? {
                recorder.spend(it.compilations.iter().map(|it| it.stages.len()).sum::<usize>() * 500 * STEPS_PER_LINE);
                comparisons.push(it);
            }
            Ok(())
        };
        recorder.part("comparisons of builds", of_builds, &mut compare)?;
        let jitted = Vec::from_iter(self.kernels.iter().copied().filter(|kernel| kernel.jit.is_some()));
        let pairs = |are_namesakes: bool| {
            super::runs::pairs(&jitted)
                .filter(move |[a, b]| a.open.name == b.open.name && (a.name == b.name) == are_namesakes)
        };
        let of_kernels = pairs(true).chain(pairs(false));
        let query = |[a, b]: [&Kernel; 2]| json!({ "kind": "compare_kernels", "before": reference(*a), "after": reference(*b) });
        recorder.part("comparisons of kernels", of_kernels.map(query), &mut compare)?;
        let mut diffs = Vec::from_iter(comparisons.iter().flat_map(|it| self.compared_stages(it)));
        diffs.sort_by_key(|(differs, _)| !differs);
        recorder.part("diffs between builds or kernels", diffs, |recorder, (_, [before, after])| {
            record_text(recorder, after.0, after.1, Against::Stage(before.0, before.1), (None, true))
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
        recorder.part("lists of stages without renumbering", &self.kernels, |it, &kernel| {
            record_stage_list(it, kernel, (None, true))
        })?;
        recorder.part("other diffs of stages", self.stages(), |recorder, (kernel, stage)| {
            record_text(recorder, kernel, stage, Against::Previous, (None, false))?;
            let all = [Against::Input, Against::Nothing, Against::Previous];
            all.into_iter().try_for_each(|against| record_text(recorder, kernel, stage, against, (None, true)))
        })?;
        let functions = self.functions();
        for (what, ignores_numbering) in
            [("functions' own diffs", false), ("functions' own diffs without renumbering", true)]
        {
            recorder.part(what, &functions, |recorder, (kernel, name)| {
                let on = (Some(name.as_str()), ignores_numbering);
                record_stage_list(recorder, *kernel, on)?;
                let all = (0..kernel.stages.len())
                    .flat_map(|at| [Against::Input, Against::Nothing, Against::Previous].map(|it| (at, it)));
                all.into_iter().try_for_each(|(stage, against)| record_text(recorder, *kernel, stage, against, on))
            })?;
        }
        let snapshots = |&kernel: &Kernel<'a>| {
            let stages = Vec::from_iter(kernel.snapshots().map(|(stage, _)| Some(stage)).rev());
            stages.first().map(|_| None).into_iter().chain(stages).map(move |stage| (kernel, stage))
        };
        recorder.part(
            "memory maps of other snapshots",
            Vec::from_iter(self.kernels.iter().flat_map(snapshots)),
            |recorder, (kernel, stage)| {
                [None, Some("a2a3"), Some("a5")]
                    .into_iter()
                    .try_for_each(|it| record_memory(recorder, kernel, stage, it).map(drop))
            },
        )
    }
}
