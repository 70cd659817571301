use tilescope_model::wording::{grouped, listed};
use tilescope_workspace::analysis::passes::{BuildComparison, KernelComparison, MemoryChange, StageDifference};

use crate::terminal::{Page, Table};

pub fn write(page: &mut Page, comparison: &BuildComparison, most: usize) {
    for kernel in &comparison.compilations {
        page.heading(&format!("{}: {} → {}", kernel.name, comparison.before, comparison.after));
        page.prose(&headline(kernel));
        if !kernel.memory.is_empty() {
            page.gap();
            page.table(&memory_table(&kernel.memory[..kernel.memory.len().min(most)]));
            page.more(kernel.memory.len(), most);
        }
    }
    for (word, names) in [("New", &comparison.new_compilations), ("Vanished", &comparison.vanished_compilations)] {
        if !names.is_empty() {
            page.gap();
            page.prose(&format!("{word} compilations: {}.", listed(names, 8)));
        }
    }
}

fn headline(kernel: &KernelComparison) -> String {
    let [before, after] = kernel.statuses.map(|status| status.as_str());
    let outcome = if before == after { String::new() } else { format!("The first {before}, and the second {after}. ") };
    let Some(first @ StageDifference { name, numbers, .. }) = &kernel.first_difference else {
        return format!("{outcome}All {} stages give the same result.", kernel.stages.len());
    };
    let how = match (numbers, first.added.zip(first.removed)) {
        ([None, _], _) => "which only the second has".into(),
        ([_, None], _) => "which only the first has".into(),
        (_, Some((added, removed))) if added + removed > 0 => format!("by +{added} -{removed} lines"),
        _ => "which ends differently".to_owned(),
    };
    let (number, differing) =
        (numbers[1].or(numbers[0]).unwrap_or(0), kernel.stages.iter().filter(|it| it.differs).count());
    format!(
        "{outcome}They first differ at stage {number}, {name}, {how}; {differing} of {} stages differ.",
        kernel.stages.len()
    )
}

fn memory_table(changes: &[MemoryChange]) -> Table {
    let signed = |[before, after]: [Option<u64>; 2]| {
        let (before, after) = (before.unwrap_or(0), after.unwrap_or(0));
        Some(format!("{}{}", ["-", "", "+"][(after.cmp(&before) as i8 + 1) as usize], grouped(before.abs_diff(after))))
    };
    let mut table = Table::default();
    table
        .text("Function", changes.iter().map(|it| &it.function))
        .text("Space", changes.iter().map(|it| it.space.as_str()))
        .numbers("Before bytes", changes.iter().map(|it| it.peak_bytes[0].map(grouped)))
        .numbers("After bytes", changes.iter().map(|it| it.peak_bytes[1].map(grouped)))
        .numbers("Change", changes.iter().map(|it| signed(it.peak_bytes)))
        .numbers("Live change", changes.iter().map(|it| signed(it.peak_live_bytes)))
        .shares("Full", changes.iter().map(|it| Some(it.peak_bytes[1]? as f64 / it.limit_bytes? as f64)));
    table
}
