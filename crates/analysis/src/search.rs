//! What a search for a function or a task means, on the timeline and in the graph alike.
//!
//! Each word must match. A word matches the names that contain it, and the task that it names. If it matches nothing
//! so, its letters in order will do: `qproj` finds `q_proj`, but `q_proj` does not find `qkv_proj`.

use rustc_hash::FxHashSet;
use tilescope_model::{IdLayout, TaskId};

/// In lower case.
pub(crate) struct Word(String);

pub(crate) fn words(text: &str) -> impl Iterator<Item = Word> {
    text.split([' ', '\t', '(', ')']).filter(|word| !word.is_empty()).map(|word| Word(word.to_lowercase()))
}

impl Word {
    /// Tells which of `names` it matches.
    pub fn test_for<Names: Iterator<Item: AsRef<str>>>(
        &self,
        mut names: Names,
        names_a_task: bool,
    ) -> impl Fn(&str) -> bool + use<'_, Names> {
        let is_found_whole = names_a_task || names.any(|name| self.is_part_of(name.as_ref()));
        move |name| if is_found_whole { self.is_part_of(name) } else { self.is_spread_over(name) }
    }

    fn is_part_of(&self, name: &str) -> bool {
        name.to_lowercase().contains(&self.0)
    }

    fn is_spread_over(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let mut rest = name.chars();
        self.0.chars().all(|letter| rest.any(|other| other == letter))
    }

    /// The task that it names exactly, or else those whose label contains it.
    pub fn tasks_among<Tasks: Iterator<Item = TaskId>>(
        &self,
        tasks: impl Fn() -> Tasks,
        ids: IdLayout,
    ) -> FxHashSet<TaskId> {
        let word = &self.0;
        if let Some(task) = TaskId::parse(word).filter(|&wanted| tasks().any(|task| task == wanted)) {
            return FxHashSet::from_iter([task]);
        }
        let has_digit = word.contains(|letter: char| letter.is_ascii_digit());
        if !has_digit || !word.chars().all(|letter| "rgtp0123456789".contains(letter)) {
            return FxHashSet::default();
        }
        tasks().filter(|&task| ids.label(task).contains(word)).collect()
    }
}
