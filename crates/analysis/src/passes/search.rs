//! Which stages introduced or removed a text.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Document, InputBasis, Stage};
use ts_rs::TS;

use super::{Focus, Kernel, StageRow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// It is in a text whose input is not known, and in none before.
    Present,
    Introduced,
    More,
    Fewer,
    Removed,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct TextFind {
    /// The stage's position, from 0.
    pub stage: usize,
    pub number: u32,
    pub name: String,
    pub unit: Option<String>,
    pub event: Presence,
    /// False where the stage's true input is not on record, so that an earlier pass may have done it.
    pub is_certain: bool,
    /// How many lines hold the text.
    pub before: Option<usize>,
    pub after: usize,
    /// The first line that came, or else the first that went, which is then one of the input.
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Finds {
    pub kernel: String,
    pub finds: Vec<TextFind>,
}

impl Kernel<'_> {
    pub fn find(&self, text: &str, focus: &Focus) -> Finds {
        let texts = &self.open.build.texts;
        let holds: Vec<bool> = texts.distinct_lines().map(|line| line.contains(text)).collect();
        let lines_with = |stage: &Stage, document: Document| {
            let ids = texts.line_ids(document);
            let mut found =
                Vec::from_iter((1..).zip(ids).filter(|(_, id)| holds[id.0 as usize]).map(|(at, &id)| (at, id)));
            if focus.function.is_some() && !found.is_empty() {
                let kept = self.excerpt(stage, document, focus).numbers;
                found.retain(|(number, _)| kept.binary_search(number).is_ok());
            }
            found
        };
        let mut finds: Vec<TextFind> = Vec::new();
        for (at, (stage, StageRow { number, .. })) in self.stages.iter().zip(self.rows()).enumerate() {
            let Some(output) = stage.output.filter(|&output| stage.input != Some(output) || finds.is_empty()) else {
                continue;
            };
            let (old, new) = (stage.input.map(|input| lines_with(stage, input)), lines_with(stage, output));
            // How many lines hold a text in two different languages says nothing.
            let is_translation = stage.input.is_some_and(|input| input.language != output.language);
            let event = match (old.as_ref().map(Vec::len), new.len()) {
                (Some(1..), 1..) if self.is_one_half_of_a_split(at) && finds.is_empty() => Presence::Present,
                (Some(1..), _) if self.is_one_half_of_a_split(at) => continue,
                (Some(0), 1..) => Presence::Introduced,
                (Some(1..), 0) => Presence::Removed,
                (Some(_), _) if is_translation && !finds.is_empty() => continue,
                (Some(old), new) if new > old => Presence::More,
                (Some(old), new) if new < old => Presence::Fewer,
                (_, 1..) if finds.is_empty() => Presence::Present,
                (None, 1..) if stage.kind == tilescope_model::StageKind::Codegen => Presence::Introduced,
                _ => continue,
            };
            let (before, after, old) = (old.as_ref().map(Vec::len), new.len(), old.unwrap_or_default());
            let (own, other) = if after < old.len() { (old, new) } else { (new, old) };
            let others: rustc_hash::FxHashSet<_> = other.iter().map(|it| it.1).collect();
            let (line, id) = *own.iter().find(|it| !others.contains(&it.1)).unwrap_or(&own[0]);
            let (name, unit) = (stage.name.clone(), stage.unit.clone());
            finds.push(TextFind {
                stage: at,
                number,
                name,
                unit,
                event,
                is_certain: stage.input_basis != InputBasis::Stale,
                before,
                after,
                line,
                text: texts.line(id).trim().into(),
            });
        }
        Finds { kernel: self.name.clone(), finds }
    }
}
