use tilescope_analysis::compare::builds::{BuildComparison, KernelComparison, MemoryChange, StageDifference};
use tilescope_analysis::kernels::{JitChanges, ReportChange, ResourceChanges, short_place};
use tilescope_model::wording::{counted, grouped, listed};

use crate::terminal::{Page, Table};

pub fn write(page: &mut Page, comparison: &BuildComparison, most: usize) {
    let is_same = |it: &&KernelComparison| {
        comparison.compilations.len() > 1
            && it.first_difference.is_none()
            && lacking_text(it) == 0
            && !it.stages.is_empty()
            && it.jit.as_ref().is_some_and(|it| {
                it.edited_lines.as_ref().is_none_or(|lines| lines.is_empty())
                    && it.metadata.is_empty()
                    && it.launch_fields.is_empty()
                    && it.launches[0] == it.launches[1]
            })
    };
    let (same, different): (Vec<_>, Vec<_>) = comparison.compilations.iter().partition(is_same);
    for kernel in different {
        let sides = match &kernel.jit {
            Some(jit) => [0, 1].map(|side| {
                format!("#{} {:.8}", kernel.positions[side] + 1, jit.hashes[side].as_deref().unwrap_or_default())
            }),
            None => [comparison.before.clone(), comparison.after.clone()],
        };
        page.heading(&format!("{}: {}", kernel.name, sides.join(" → ")));
        if let Some(jit) = &kernel.jit {
            write_edited_lines(page, jit, most);
            write_resources(page, &jit.resources);
            write_report(page, &jit.report, most);
            page.gap();
        }
        page.prose(&headline(kernel));
        kernel.jit.iter().for_each(|jit| write_jit(page, jit, most));
        if !kernel.memory.is_empty() {
            page.gap();
            page.table(&memory_table(&kernel.memory[..kernel.memory.len().min(most)]));
            page.more(kernel.memory.len(), most);
        }
    }
    if !same.is_empty() {
        page.gap();
        page.prose(&format!("No difference in {}.", counted(same.len(), "kernel")));
    }
    for (word, names) in [("New", &comparison.new_compilations), ("Vanished", &comparison.vanished_compilations)] {
        if !names.is_empty() {
            page.gap();
            page.prose(&format!("{word} compilations: {}.", listed(names, 8)));
        }
    }
}

fn write_edited_lines(page: &mut Page, jit: &JitChanges, most: usize) {
    let Some(edited) = &jit.edited_lines else {
        return page.prose("A side holds no source, so edits cannot be shown. `tilescope capture` records it.");
    };
    if edited.is_empty() {
        return page.prose("The Python source is the same.");
    }
    let lines = || edited.iter().take(most);
    let mut table = Table::default();
    table
        .text("Edited", lines().map(|line| short_place(&line.place)))
        .text("", lines().map(|line| if line.is_added { "+" } else { "-" }))
        .text("Source", lines().map(|line| line.text.as_deref().map_or("", |text| text.trim())));
    page.table(&table);
    page.more(edited.len(), most);
}

fn write_resources(page: &mut Page, resources: &ResourceChanges) {
    let mut rows = vec![
        ("Registers", resources.registers),
        ("Spills", resources.spills),
        ("Shared B", resources.shared_bytes),
        ("Blocks/SM", resources.blocks_per_unit),
    ];
    rows.retain(|(_, values)| *values != [None, None]);
    if rows.is_empty() {
        return;
    }
    let mut table = Table::default();
    table
        .text("Resource", rows.iter().map(|(name, _)| name))
        .numbers("Before", rows.iter().map(|(_, values)| values[0].map(grouped)))
        .numbers("After", rows.iter().map(|(_, values)| values[1].map(grouped)))
        .numbers("Change", rows.iter().map(|(_, values)| Some(signed(values[0]?, values[1]?))));
    page.gap();
    page.table(&table);
}

fn write_report(page: &mut Page, changes: &[ReportChange], most: usize) {
    if changes.is_empty() {
        return;
    }
    let rows = || changes.iter().take(most);
    let place = |row: &ReportChange| row.places.iter().flatten().next_back().map(short_place).unwrap_or_default();
    let findings = |row: &ReportChange| {
        let new = row.new_findings.iter().map(|code| format!("+{}", code.as_str()));
        let vanished = row.vanished_findings.iter().map(|code| format!("-{}", code.as_str()));
        Vec::from_iter(new.chain(vanished)).join(" ")
    };
    let mut table = Table::default();
    table.text("Line", rows().map(place));
    for (side, heading) in ["Before", "After"].into_iter().enumerate() {
        table.text(heading, rows().map(|row| row.summaries[side].as_deref().unwrap_or("–")));
    }
    if rows().any(|row| !findings(row).is_empty()) {
        table.text("Findings", rows().map(findings));
    }
    page.gap();
    page.table(&table);
    page.more(changes.len(), most);
}

fn signed(before: u64, after: u64) -> String {
    let sign = match after.cmp(&before) {
        std::cmp::Ordering::Less => "-",
        std::cmp::Ordering::Equal => "",
        std::cmp::Ordering::Greater => "+",
    };
    format!("{sign}{}", grouped(before.abs_diff(after)))
}

fn write_jit(page: &mut Page, jit: &JitChanges, most: usize) {
    if jit.launches[0] != jit.launches[1] {
        page.prose(&format!(
            "The first has {}, and the second {}.",
            counted(jit.launches[0], "launch"),
            grouped(jit.launches[1] as u64)
        ));
    }
    let mut write = |table: &mut Table, count: usize| {
        if count > 0 {
            page.gap();
            page.table(table);
            page.more(count, most);
        }
    };
    // The table of resources has these.
    let is_resource = |path: &str| ["registers", "spills", "shared"].contains(&path);
    let settings = Vec::from_iter(jit.metadata.iter().filter(|change| !is_resource(&change.path)).cloned());
    for (heading, changes) in [("Setting", &settings), ("In launches", &jit.launch_fields)] {
        let side = |side: usize| changes.iter().take(most).map(move |it| it.values[side].as_deref().unwrap_or("–"));
        write(
            Table::default()
                .text(heading, changes.iter().take(most).map(|it| &it.path))
                .text("Before", side(0))
                .text("After", side(1)),
            changes.len(),
        );
    }
    let lines = || jit.source_lines.iter().take(most);
    let mut table = Table::default();
    table
        .text("Stage", lines().map(|it| &it.stage))
        .counts("Instructions before", lines().map(|it| it.instructions[0]))
        .counts("After", lines().map(|it| it.instructions[1]))
        .text("Source line", lines().map(|it| &it.text));
    write(&mut table, jit.source_lines.len());
}

/// How many of a Triton kernel's stages could not be compared, because the tracer left out their text.
fn lacking_text(kernel: &KernelComparison) -> usize {
    kernel.stages.iter().filter(|stage| kernel.jit.is_some() && stage.added.is_none()).count()
}

fn without_difference(kernel: &KernelComparison) -> String {
    let lacking = lacking_text(kernel);
    match kernel.stages.len() - lacking {
        0 => "No stage has a text on both sides, so no code was compared.".into(),
        compared if lacking > 0 => format!(
            "No difference in {}. {} could not be compared, for lack of text.",
            counted(compared, "stage"),
            counted(lacking, "stage")
        ),
        1 => format!("Their one stage, {}, is the same.", kernel.stages[0].name),
        compared => format!("All {compared} stages give the same result."),
    }
}

fn headline(kernel: &KernelComparison) -> String {
    let [before, after] = kernel.statuses.map(|status| status.as_str());
    let outcome = if before == after { String::new() } else { format!("The first {before}, and the second {after}. ") };
    let Some(first @ StageDifference { name, numbers, .. }) = &kernel.first_difference else {
        return outcome + &without_difference(kernel);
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
    let change = |[before, after]: [Option<u64>; 2]| Some(signed(before.unwrap_or(0), after.unwrap_or(0)));
    let mut table = Table::default();
    table
        .text("Function", changes.iter().map(|it| &it.function))
        .text("Space", changes.iter().map(|it| it.space.as_str()))
        .numbers("Before bytes", changes.iter().map(|it| it.peak_bytes[0].map(grouped)))
        .numbers("After bytes", changes.iter().map(|it| it.peak_bytes[1].map(grouped)))
        .numbers("Change", changes.iter().map(|it| change(it.peak_bytes)))
        .numbers("Live change", changes.iter().map(|it| change(it.peak_live_bytes)))
        .shares("Full", changes.iter().map(|it| Some(it.peak_bytes[1]? as f64 / it.limit_bytes? as f64)));
    table
}
