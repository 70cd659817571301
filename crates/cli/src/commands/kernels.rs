use anyhow::Result;
use tilescope_analysis::kernels::{
    KernelDetails, KernelReport, KernelRow, LaunchField, LaunchPage, LineTable, TuningReport, short_place,
};
use tilescope_model::paths::file_name_in;
use tilescope_model::wording::{counted, duration, grouped, listed};
use tilescope_model::{GpuTarget, LaunchRole, Status};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::kernels::Kernels;
use tilescope_workspace::requests::kernels::KernelsRequest;

use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, decimal};

impl Question for KernelsRequest {
    type Paths = Input;
    type Answer = Kernels;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        opener.ask(self, &input.paths, Needs::OnlyBuilds)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer, self);
    }

    fn shorten_for_text(&mut self) {
        self.top.get_or_insert(40);
    }
}

fn write(page: &mut Page, answer: &Kernels, request: &KernelsRequest) {
    let most = request.top.unwrap_or(usize::MAX);
    if answer.kernels.iter().any(|it| it.launch_table.is_some()) {
        let listed = Vec::from_iter(
            answer.kernels.iter().filter_map(|it| Some((&it.row, it.launch_table.as_ref().filter(|it| it.total > 0)?))),
        );
        for (row, launches) in listed.iter().take(most) {
            write_launches(
                page,
                &answer.provenance.label(format!("{} {} {}", row.compilation + 1, row.name, row.variant).trim_end()),
                launches,
            );
        }
        if listed.is_empty() {
            page.line(
                "No launch matches. One that lacks a field never does; --launches alone shows the arguments' names.",
            );
        }
        return page.more(listed.len(), most);
    }
    let rows = Vec::from_iter(answer.kernels.iter().map(|it| &it.row));
    let launches = counted(rows.iter().map(|it| it.launches).sum(), "launch");
    page.heading(&answer.provenance.label(&format!("{}, {launches}", counted(rows.len(), "kernel"))));
    if !rows.is_empty() {
        page.table(&table(&rows[..rows.len().min(most)]));
        page.more(rows.len(), most);
    }
    if request.kernel.is_none() {
        write_unknown_targets(page, &rows);
    }
    for kernel in answer.kernels.iter().take(most).filter(|_| !request.lines) {
        if let Some(details) = &kernel.details {
            write_report(page, &kernel.row, &details.report, most);
        }
    }
    answer.tunings.iter().take(most).for_each(|tuning| write_tuning(page, tuning, most));
    for kernel in answer.kernels.iter().take(most) {
        let name = format!("{} {}", kernel.row.compilation + 1, kernel.row.name);
        match (&kernel.line_map, &kernel.details) {
            (Some(lines), _) => write_lines(page, &name, lines, kernel.inlined_at.as_ref()),
            (None, Some(details)) => write_details(page, &name, details, request.settings),
            _ => {}
        }
    }
}

fn table(rows: &[&KernelRow]) -> Table {
    let number = |value: fn(&KernelRow) -> Option<u64>| rows.iter().map(move |row| value(row).map(grouped));
    let name = |row: &&KernelRow| {
        if row.status == Status::Succeeded {
            row.name.clone()
        } else {
            format!("{} ({})", row.name, row.status.as_str())
        }
    };
    let mut table = Table::default();
    table
        .numbers("#", rows.iter().map(|row| Some((row.compilation + 1).to_string())))
        .text("Kernel", rows.iter().map(name));
    if rows.iter().any(|row| row.build != rows[0].build) {
        table.text("In", rows.iter().map(|row| &row.build));
    }
    table
        .text("Hash", rows.iter().map(|row| format!("{:.8}", row.hash.as_deref().unwrap_or("unknown"))))
        .numbers("Rank", number(|row| row.rank.map(Into::into)))
        .counts("Launches", rows.iter().map(|row| rows.iter().any(|it| it.launches > 0).then_some(row.launches)));
    if rows.iter().any(|row| !row.variant.is_empty()) {
        table.text("Variant", rows.iter().map(|row| &row.variant));
    }
    table
        .numbers("Warps", number(|row| row.num_warps))
        .numbers("Shared B", number(|row| row.shared_bytes))
        .numbers("Registers", number(|row| row.resources.registers))
        .numbers("Spills", number(|row| row.resources.spills))
        .numbers("Blocks/SM", number(|row| Some(row.residency?.blocks_per_unit)));
    if rows.iter().any(|row| row.residency.is_some()) {
        table.text("Limit", rows.iter().map(|row| row.residency.map_or("", |residency| residency.limited_by.as_str())));
    }
    table
        .numbers("Compile ms", rows.iter().map(|row| Some(decimal(row.compile_ms?, 0))))
        .numbers("Cache hits", number(|row| (row.cache_hits > 0).then_some(row.cache_hits.into())));
    if rows.iter().any(|row| row.torch_frame.is_some()) {
        table.text("Frame", rows.iter().map(|row| row.torch_frame.as_deref().unwrap_or_default()));
    }
    table
}

fn write_unknown_targets(page: &mut Page, rows: &[&KernelRow]) {
    let targets = std::collections::BTreeSet::from_iter(rows.iter().filter_map(|row| row.target.as_deref()));
    let unknown = Vec::from_iter(targets.into_iter().filter(|target| GpuTarget::named(target).is_none()));
    if !unknown.is_empty() {
        page.prose(&format!("The limits of {} are not known.", listed(&unknown, 3)));
    }
}

fn write_report(page: &mut Page, row: &KernelRow, report: &KernelReport, most: usize) {
    page.heading(format!("Report of {} {} {}", row.compilation + 1, row.name, row.variant).trim_end());
    if !report.headline.is_empty() {
        page.prose(&report.headline);
    }
    if !report.lines.is_empty() {
        let lines = || report.lines.iter().take(most);
        let mut table = Table::default();
        table.text("Line", lines().map(|line| short_place(&line.place)));
        if lines().any(|line| !line.findings.is_empty()) {
            table.text("", lines().map(|line| if line.findings.is_empty() { "" } else { "!" }));
        }
        table.text("Became", lines().map(|line| &line.summary));
        if lines().any(|line| line.text.is_some()) {
            table.text("Source", lines().map(|line| line.text.as_deref().map_or("", String::as_str)));
        }
        page.gap();
        page.table(&table);
        page.more(report.lines.len(), most);
    }
    if !report.unknown.is_empty() {
        page.gap();
        page.prose(&report.unknown.join(" "));
    }
}

fn write_tuning(page: &mut Page, tuning: &TuningReport, most: usize) {
    let key = tuning.key.as_ref().map_or(String::new(), |key| format!(" for {key}"));
    let cost = if tuning.is_cached {
        Some(", from the cache".into())
    } else {
        tuning.duration_ms.map(|it| format!(", in {}", duration(it * 1e3)))
    };
    page.heading(&format!("Tuning of {}{key}{}", tuning.name, cost.unwrap_or_default()));
    let configs = || tuning.configs.iter().take(most);
    let mut table = Table::default();
    table
        .numbers("#", configs().map(|it| Some((it.compilation? + 1).to_string())))
        .text("Configuration", configs().map(|it| &it.config))
        .numbers("Median ms", configs().map(|it| Some(decimal(it.median_ms?, 4))))
        .text("", configs().map(|it| if it.is_winner { "winner" } else { "" }));
    page.table(&table);
    page.more(tuning.configs.len(), most);
}

fn write_launches(page: &mut Page, name: &str, LaunchPage { total, arguments, rows }: &LaunchPage) {
    page.heading(&format!("Launches of {name}"));
    let mut table = Table::default();
    table
        .counts("#", rows.iter().map(|row| row.position))
        .text("Grid", rows.iter().map(|row| row.grid.as_deref().unwrap_or_default()))
        .numbers("Bytes", rows.iter().map(|row| Some(decimal(row.work.bytes?, 0))))
        .numbers("Flops", rows.iter().map(|row| Some(decimal(row.work.flops.filter(|&it| it > 0.0)?, 0))));
    if rows.iter().any(|row| row.role != LaunchRole::Plain) {
        table.text("Role", rows.iter().map(|row| format!("{:?}", row.role).to_lowercase()));
    }
    for (at, name) in arguments.iter().enumerate() {
        table.text(name, rows.iter().map(|row| format!("{:.40}", row.arguments[at].as_deref().unwrap_or_default())));
    }
    page.table(&table);
    page.more(*total, rows.len());
}

/// How many lines of each stage a source line became, with inlined code counted at its call.
fn write_lines(page: &mut Page, name: &str, lines: &LineTable, calls: Option<&LineTable>) {
    let mut counts = std::collections::BTreeMap::<_, Vec<Option<usize>>>::new();
    for (at, (stage, own)) in lines.iter().enumerate() {
        for (line, place) in own {
            let place = calls.and_then(|calls| calls.get(stage)?.get(line)).unwrap_or(place);
            *counts.entry(place).or_insert(vec![None; lines.len()])[at].get_or_insert(0) += 1;
        }
    }
    page.heading(&format!("Lines of {name}"));
    let mut table = Table::default();
    table.text("Source", counts.keys().map(|(file, line)| format!("{}:{line}", file_name_in(file))));
    for (at, stage) in lines.keys().enumerate() {
        table.counts(stage, counts.values().map(|own| own[at]));
    }
    page.table(&table);
}

fn spread(field: &LaunchField) -> String {
    match field.range {
        Some([least, most]) if field.distinct > 3 => format!("{least} to {most}"),
        _ => {
            let values = field
                .values
                .iter()
                .take(3)
                .map(|(value, count)| format!("{} ×{count}", value.as_deref().unwrap_or("absent")));
            values.chain((field.distinct > 3).then(|| "…".into())).collect::<Vec<_>>().join(", ")
        }
    }
}

fn write_details(page: &mut Page, name: &str, details: &KernelDetails, shows_settings: bool) {
    page.heading(name);
    if shows_settings && !details.metadata.is_empty() {
        let mut table = Table::default();
        table
            .text("Setting", details.metadata.iter().map(|it| &it.0))
            .text("Value", details.metadata.iter().map(|it| &it.1));
        page.table(&table);
    } else if !details.metadata.is_empty() {
        page.prose(&format!("It has {}; see --settings.", counted(details.metadata.len(), "setting")));
    }
    let varying = Vec::from_iter(details.launch_fields.iter().filter(|field| field.distinct > 1));
    if !varying.is_empty() {
        let mut table = Table::default();
        table
            .text("Varies between launches", varying.iter().map(|it| it.path.trim_start_matches("extracted_args.")))
            .counts("Values", varying.iter().map(|it| it.distinct))
            .text("", varying.iter().map(|it| spread(it)));
        page.gap();
        page.table(&table);
    }
    page.gap();
    for schedule in details.loop_schedules.iter() {
        let [before, inside, after] = [&schedule.prologue, &schedule.loop_body, &schedule.epilogue].map(Vec::len);
        page.prose(&format!(
            "Loads and dots of a loop: {inside} inside it, {before} moved before it, {after} after it."
        ));
    }
    if let Some(it) = &details.buffer_operations {
        let (buffer, global) = (
            it.buffer_load_count + it.buffer_store_count + it.buffer_atomic_count,
            it.global_load_count + it.global_store_count + it.global_atomic_count,
        );
        page.prose(&format!(
            "{buffer} of {} to global memory use buffer instructions.",
            counted(buffer + global, "access")
        ));
    }
    let callers =
        details.stack.iter().filter(|frame| frame.is_users()).map(|it| format!("{}:{}", it.filename, it.line));
    if let Some(callers) = Some(Vec::from_iter(callers.rev())).filter(|it| !it.is_empty()) {
        page.prose(&format!("Compiled from {}.", listed(&callers, 3)));
    }
}
