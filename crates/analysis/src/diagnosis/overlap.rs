use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, Run, Ticks};

use crate::overview::intervals_by_core;

/// A core runs one kernel at a time, so slices that overlap on one contradict each other.
pub(super) fn overlapping_slices(run: &Run) -> Option<Finding> {
    let mut count = 0;
    for mut slices in intervals_by_core(run) {
        slices.sort_unstable();
        let mut busy_until = Ticks::MIN;
        for (start, end) in slices {
            count += usize::from(start < busy_until);
            busy_until = busy_until.max(end);
        }
    }
    let message = format!("{} started on a core that was still running another.", counted(count, "slice"));
    let remedy = "They are drawn on extra rows. The file may mix the records of several runs.";
    (count > 0)
        .then(|| Finding::new(Code::OverlappingSlices, message).in_file(&run.file).counting(count).remedy(remedy))
}
