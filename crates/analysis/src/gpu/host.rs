//! What the host was doing in some stretches of time.

use std::collections::BTreeSet;

use tilescope_model::gpu::HostThread;
use tilescope_model::{NameId, Shape, Spans, Ticks};

use super::Profile;

const MAX_DEPTH: usize = 4;

pub(super) struct Stretch {
    /// The thread to look at first.
    pub thread: Option<HostThread>,
    pub start: Ticks,
    pub end: Ticks,
}

impl Stretch {
    fn middle(&self) -> Ticks {
        self.start + (self.end - self.start) / 2
    }

    fn is_mostly_within(&self, start: Ticks, end: Ticks) -> bool {
        end.min(self.end) - start.max(self.start) > (self.end - self.start) / 2
    }
}

/// For each stretch, the innermost slices that cover more than half of it, from the inside out.
///
/// If its own thread has none, another thread that launches work is taken. The backward pass, for example, has a thread
/// of its own, which does nothing until the main thread starts it.
pub(super) fn activities(profile: Profile, stretches: &[Stretch]) -> Vec<Vec<NameId>> {
    let mut threads = BTreeSet::new();
    for launch in profile.activity.events().filter_map(|event| profile.activity.launch_of(event)) {
        threads.insert(launch.thread);
    }
    let mut in_order = Vec::from_iter(0..stretches.len());
    in_order.sort_by_key(|&at| stretches[at].middle());

    let mut found = vec![Vec::new(); stretches.len()];
    for thread in threads {
        let spans = &profile.trace.tracks.groups[thread.group as usize].tracks[thread.track as usize].spans;
        let mut open = OpenSpans { spans, next: 0, indexes: Vec::new() };
        for &at in &in_order {
            let stretch = &stretches[at];
            // A slice that covers more than half of a stretch covers its middle.
            open.advance_to(stretch.middle());
            let inside_out = open.indexes.iter().rev();
            let covering = inside_out.filter(|&&index| stretch.is_mostly_within(spans.start[index], spans.end[index]));
            let labels = Vec::from_iter(covering.take(MAX_DEPTH).map(|&index| spans.name[index]));
            if !labels.is_empty() && (found[at].is_empty() || stretch.thread == Some(thread)) {
                found[at] = labels;
            }
        }
    }
    found
}

/// The spans of a thread that cover one moment, from the outside in.
struct OpenSpans<'a> {
    spans: &'a Spans,
    next: usize,
    indexes: Vec<usize>,
}

impl OpenSpans<'_> {
    fn advance_to(&mut self, time: Ticks) {
        let spans = self.spans;
        let started = spans.start.partition_point(|&start| start <= time);
        self.indexes.extend(self.next..started);
        self.indexes.retain(|&index| spans.end[index] >= time && spans.shape[index] == Shape::Interval);
        self.next = started;
    }
}
