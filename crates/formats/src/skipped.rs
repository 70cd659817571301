//! Counts the lines that a stream of events could not use, in the same memory however many they are.

use std::collections::BTreeMap;

use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding};

use crate::Source;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    Damaged,
    /// It stops early, as the last line of a cut-off file does.
    Short,
    Unknown,
    Noise,
}

impl From<serde_json::Error> for Skip {
    fn from(error: serde_json::Error) -> Skip {
        if error.is_eof() { Skip::Short } else { Skip::Damaged }
    }
}

#[derive(Default)]
pub(crate) struct SkippedLines {
    /// How many, and the first.
    kinds: BTreeMap<Skip, (usize, u64)>,
    /// Not counted yet, since it may be where the file was cut.
    last: Option<(u64, Skip)>,
}

impl SkippedLines {
    pub fn add(&mut self, line: u64, skip: Skip) {
        let earlier = self.last.min(Some((line, skip)));
        self.last = self.last.max(Some((line, skip)));
        earlier.into_iter().for_each(|(line, skip)| self.count(skip, 1, line));
    }

    pub fn absorb(&mut self, other: SkippedLines) {
        other.kinds.into_iter().for_each(|(skip, (count, first))| self.count(skip, count, first));
        other.last.into_iter().for_each(|(line, skip)| self.add(line, skip));
    }

    fn count(&mut self, skip: Skip, count: usize, first: u64) {
        let kind = self.kinds.entry(if skip == Skip::Short { Skip::Damaged } else { skip }).or_insert((0, first));
        *kind = (kind.0 + count, kind.1.min(first));
    }

    /// Whether the last stops early, on this line or a later one. If so, it is not counted.
    pub fn take_cut(&mut self, from_line: u64) -> bool {
        self.last.take_if(|(line, skip)| *line >= from_line && *skip == Skip::Short).is_some()
    }

    /// `damage` says why a damaged line is of no use, and `unknown` what an unknown one has.
    pub fn findings(mut self, source: &Source, damage: &str, unknown: &str) -> Vec<Finding> {
        self.last.take().into_iter().for_each(|(line, skip)| self.count(skip, 1, line));
        let finding = |(skip, (count, first))| {
            let (code, fate) = match skip {
                Skip::Noise => (Code::TextAroundData, "of other text ignored".into()),
                Skip::Unknown => (Code::UnknownRecords, format!("with an unknown {unknown} left out")),
                Skip::Damaged | Skip::Short => (Code::InvalidRecords, format!("left out for {damage}")),
            };
            Finding::new(code, format!("{} {fate}.", counted(count, "line")))
                .at(source.path(), Some(first))
                .counting(count)
        };
        self.kinds.into_iter().map(finding).collect()
    }
}
