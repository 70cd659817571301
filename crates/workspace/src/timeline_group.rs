//! What is shown on one timeline: a run, a trace, or the ranks of one dispatch. Links call it a *board*.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use tilescope_analysis::timeline::{Alignment, Timeline};
use tilescope_analysis::{Palette, Subject};
use tilescope_formats::producer::Place;
use tilescope_model::{Code, Finding, Run};
use ts_rs::TS;

pub struct TimelineGroup {
    pub id: String,
    pub subjects: Vec<Subject>,
    timeline: OnceLock<Timeline>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct BoardInfo {
    pub id: String,
    pub runs: Vec<String>,
}

impl TimelineGroup {
    pub fn new(id: String, subjects: Vec<Subject>) -> TimelineGroup {
        TimelineGroup { id, subjects, timeline: OnceLock::new() }
    }

    pub fn info(&self) -> BoardInfo {
        BoardInfo { id: self.id.clone(), runs: self.subjects.iter().map(|it| it.name().to_owned()).collect() }
    }

    pub fn runs(&self) -> Vec<&Run> {
        self.subjects.iter().filter_map(|subject| Some(&**subject.run()?)).collect()
    }

    pub fn timeline(&self, palette: &Arc<Palette>) -> &Timeline {
        self.timeline.get_or_init(|| Timeline::new(&self.subjects, palette.clone()))
    }

    pub fn unaligned_clocks(&self) -> Option<Finding> {
        let Alignment::Unaligned { note } = Timeline::alignment_of(&self.subjects) else { return None };
        Some(Finding::new(Code::UnalignedClocks, note).in_run(&self.id))
    }
}

/// A subject, with what says which dispatch it belongs to.
pub(crate) struct Member<'a> {
    pub subject: &'a Subject,
    pub place: &'a Place,
    pub group: Option<(i64, i64)>,
}

/// A group for each dispatch that ran on several ranks.
///
/// `d<k>` only counts one rank's captures, so dispatches go by their identity files where they have them,
/// and otherwise must agree on the program as well.
pub(crate) fn groups_of_ranks(members: &[Member]) -> Vec<TimelineGroup> {
    let mut dispatches: BTreeMap<_, Vec<(usize, String, String)>> = BTreeMap::new();
    for (index, member) in members.iter().enumerate() {
        if let (Some(run), Some((rank, dispatch))) = (member.subject.run(), member.place.rank_and_dispatch()) {
            let has_epochs =
                members.iter().filter_map(|it| it.subject.run()).filter(|it| it.file == run.file).count() > 1;
            let by_folder = member.group.is_none().then(|| (dispatch.clone(), &run.program));
            let key = (member.place.build(), member.group, by_folder, run.epoch.filter(|_| has_epochs));
            dispatches.entry(key).or_default().push((index, rank, dispatch));
        }
    }
    let mut dispatches: Vec<_> =
        dispatches.into_values().filter(|it| it.iter().any(|other| other.1 != it[0].1)).collect();
    dispatches.sort();
    let mut groups: Vec<TimelineGroup> = Vec::new();
    for ranks in dispatches {
        let (first, rank, _) = &ranks[0];
        let name = members[*first].subject.name();
        let mut id =
            if name.contains(rank) { name.replacen(rank, "all ranks", 1) } else { format!("all ranks/{name}") };
        while groups.iter().any(|group| group.id == id) {
            id.push('′');
        }
        groups.push(TimelineGroup::new(id, ranks.iter().map(|(index, ..)| members[*index].subject.clone()).collect()));
    }
    groups
}
