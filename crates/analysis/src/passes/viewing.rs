//! A stage's text, alone or against another.

use std::hash::Hash;
use std::sync::Arc;

use tilescope_model::{Document, InputBasis, Language, Stage, Status, locations};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Focus, Kernel, OpenBuild};
use crate::diff::{self, Edit, Excerpt, TextDiff};

#[derive(Clone, Copy)]
pub enum Against<'a> {
    Nothing,
    /// What the stage was really given.
    Input,
    /// The output of the stage before it in the list.
    Previous,
    Stage(Kernel<'a>, usize),
}

impl OpenBuild {
    /// The list of stages and each baseline ask for the same ones, and those that ignore numbering are costly.
    pub(super) fn edits(&self, old: &Excerpt, new: &Excerpt, focus: &Focus) -> Arc<Vec<Edit>> {
        let leniency = focus.leniency();
        let mut digest = Xxh3Default::new();
        (&old.lines, &new.lines, new.language, leniency).hash(&mut digest);
        self.edits.get(digest.digest128(), || diff::line_edits(&old.lines, &new.lines, new.language, leniency))
    }
}

impl<'a> Kernel<'a> {
    /// The stage that [`Against::Previous`] means.
    pub fn previous_with_output(&self, at: usize) -> Option<usize> {
        self.stages[..at].iter().rposition(|stage| stage.output.is_some())
    }

    pub(super) fn excerpt(&self, stage: &Stage, document: Document, focus: &Focus) -> Excerpt<'a> {
        let texts = &self.open.build.texts;
        let ids = texts.line_ids(document);
        let kept: Vec<usize> = match &focus.function {
            Some(function) => {
                self.open.outline(document).lines_in_stage(function, stage).into_iter().flatten().collect()
            }
            None => (0..ids.len()).collect(),
        };
        let is_code = |&at: &usize| {
            !focus.ignores_numbering || locations::stripped(texts.line(ids[at]), document.language).is_some()
        };
        let (lines, numbers) = kept.into_iter().filter(is_code).map(|at| (texts.line(ids[at]), at as u32 + 1)).unzip();
        Excerpt { label: String::new(), language: document.language, lines, numbers }
    }

    fn shown(&self, at: usize, focus: &Focus) -> Option<Excerpt<'a>> {
        let (stage, name) = (&self.stages[at], self.label_of(at));
        let label = if stage.output.is_some() { name } else { format!("Input of {name}") };
        Some(Excerpt { label, ..self.excerpt(stage, stage.shown()?, focus) })
    }

    pub fn view(&self, at: usize, against: Against, focus: &Focus) -> Result<TextDiff, String> {
        let stage = &self.stages[at];
        let after = self.shown(at, focus).ok_or(match stage.changed() {
            Some(false) => "this stage changed nothing, and the log does not repeat the text",
            _ => "no text of this stage was recorded",
        })?;
        if stage.output.is_none() {
            let why = match stage.status {
                Status::Succeeded => "The stage's result was not recorded".to_owned(),
                Status::Failed => "The stage failed".to_owned(),
                Status::Running => "The stage has not ended".to_owned(),
                status => format!("The stage was {}", status.as_str()),
            };
            return Ok(TextDiff {
                note: Some(why + ", so this is its input."),
                is_input: true,
                ..TextDiff::of_one(after)
            });
        }
        let previous_stage = self.previous_with_output(at).filter(|_| matches!(against, Against::Previous));
        let before = match against {
            Against::Nothing => None,
            Against::Input => {
                stage.input.map(|input| Excerpt { label: "Input".into(), ..self.excerpt(stage, input, focus) })
            }
            Against::Previous => previous_stage.and_then(|it| self.shown(it, focus)),
            Against::Stage(other, at) => {
                let before = other.shown(at, focus).ok_or("no text of the other stage was recorded")?;
                let is_own = other.open.name == self.open.name && other.position == self.position;
                let owner = if other.open.name == self.open.name {
                    format!("Kernel {}", other.position + 1)
                } else {
                    other.open.name.clone()
                };
                Some(if is_own { before } else { Excerpt { label: format!("{owner}: {}", before.label), ..before } })
            }
        };
        let defined = || after.lines.iter().filter_map(|line| after.language.function_name(line));
        let is_elsewhere =
            |function: &str| after.language == Language::Pypto && !defined().any(|name| name == function);
        let note = match (against, &before, stage.input_basis) {
            _ if after.lines.is_empty() && before.as_ref().is_none_or(|it| it.lines.is_empty()) => {
                focus.function.as_ref().map(|function| format!("`{function}` is not in this stage."))
            }
            _ if focus.function.as_ref().is_some_and(|function| is_elsewhere(function)) => focus
                .function
                .as_ref()
                .map(|it| format!("`{it}` is not a function yet. It is made from this code, or a part of it.")),
            (Against::Input, None, _) if stage.kind == tilescope_model::StageKind::Pass => {
                Some("The stage's input was not recorded.".into())
            }
            (Against::Input, Some(_), InputBasis::Previous) => {
                Some("The input was not recorded. This compares with the text before it.".into())
            }
            (Against::Input, Some(_), InputBasis::Stale) => {
                Some("The input was not recorded. Earlier passes may have made some of these changes.".into())
            }
            _ => None,
        };
        let diff = match before {
            Some(before) => {
                let edits = self.open.edits(&before, &after, focus);
                TextDiff::between(before, after, &edits)
            }
            None => TextDiff::of_one(after),
        };
        Ok(TextDiff { note, previous_stage, ..diff })
    }
}
