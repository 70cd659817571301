//! Gives slices their hardware counters. A row names its core and task; a task's visits to a core go in order of time.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding, PmuCounters, Run, TaskId};

use crate::producers::pypto_runtime::pmu::{PmuRow, PmuTable};

pub(super) fn attach(runs: &mut [Run], table: PmuTable) -> Option<Finding> {
    let mut rows: FxHashMap<(Option<u64>, u16, TaskId), VecDeque<PmuRow>> = FxHashMap::default();
    table.rows.into_iter().for_each(|row| rows.entry((row.epoch, row.core, row.task)).or_default().push_back(row));
    let mut contradicting = 0;
    for run in runs.iter_mut() {
        let mut pmu = PmuCounters { names: table.counters.clone(), ..PmuCounters::default() };
        let mut order: Vec<usize> = (0..run.slices.len()).collect();
        order.sort_by_key(|&index| run.slices.start[index]);
        for index in order {
            let slice = run.slices.get(index);
            let next_row = |epoch| rows.get_mut(&(epoch, slice.core, slice.task))?.pop_front();
            if let Some(row) = [run.epoch, None].into_iter().find_map(next_row) {
                if slice.function.zip(row.function).is_some_and(|(known, stated)| known != stated) {
                    contradicting += 1;
                    continue;
                }
                run.slices.function[index] = slice.function.or(row.function);
                pmu.values.insert(index as u32, row.values);
            }
        }
        run.pmu = Some(pmu).filter(|pmu| !pmu.values.is_empty());
    }
    let unmatched = contradicting + rows.values().map(VecDeque::len).sum::<usize>();
    let message =
        format!("{} of counters matched no slice of that function, and went unused.", counted(unmatched, "row"));
    let finding = Finding::new(Code::PmuMismatch, message).counting(unmatched);
    let is_explained = runs.is_empty() || (contradicting == 0 && runs.iter().any(|run| run.incomplete));
    (unmatched > 0 && !is_explained).then(|| finding.remedy("Record the counters and the swimlane in the same run."))
}
