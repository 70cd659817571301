use anyhow::Result;
use tilescope_analysis::diff::Change;
use tilescope_analysis::passes::{BuildOverview, Finds, KernelOverview, Presence, StageList, StageRow};
use tilescope_model::wording::{counted, duration, grouped, percent};
use tilescope_model::{Cache, Diagnostic, InputBasis, Provenance, StageKind, Status};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::function::CompiledFunction;
use tilescope_workspace::requests::passes::Passes;
use tilescope_workspace::requests::passes::PassesRequest;

use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, bold, decimal, dim, plain};

impl Question for PassesRequest {
    type Paths = Input;
    type Answer = Passes;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        // A function's times come from the build's runs.
        let needs = if self.selection.function.is_some() { Needs::Everything } else { Needs::OnlyBuilds };
        opener.ask(self, &input.paths, needs)
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer, self);
    }

    fn shorten_for_tool(&self, answer: &mut Passes) {
        if let Some(text) = answer.text.as_mut().filter(|text| text.before.is_some()) {
            text.rows.retain(|row| row.change != Change::Same);
        }
        if answer.text.is_some() || answer.found.is_some() || answer.logs.is_some() {
            answer.compilations.clear();
        }
    }

    fn remark<'a>(&self, answer: &'a Passes) -> Option<&'a str> {
        answer.text.as_ref()?.note.as_deref()
    }
}

fn write(page: &mut Page, answer: &Passes, request: &PassesRequest) {
    if let Some(text) = &answer.text {
        return if request.selects_lines() { page.numbered_code(text) } else { page.code(text, request.context) };
    }
    if let Some(logs) = &answer.logs {
        let text: String = logs.iter().map(|entry| &entry.text[..]).collect();
        let errors = answer.builds.iter().filter_map(|it| it.error.as_ref());
        let errors =
            errors.chain(answer.compilations.iter().flat_map(|it| &it.stages).filter_map(|it| it.error.as_ref()));
        let mut errors: Vec<_> = errors.filter_map(|error| error.traceback.as_deref().map(String::as_str)).collect();
        errors.dedup();
        return [&text[..]].into_iter().chain(errors).flat_map(str::lines).for_each(|line| page.line(plain(line)));
    }
    if answer.compilations.is_empty() {
        page.line("No compilation was recorded.");
    }
    for (at, compilation) in answer.compilations.iter().enumerate() {
        let build = answer.builds.iter().find(|build| build.name == compilation.build);
        let shown_build = if answer.builds.len() > 1 { format!("{}: ", compilation.build) } else { String::new() };
        let provenance = build.map_or(Provenance::Recorded, |build| build.provenance);
        page.heading(&provenance.label(&format!("{shown_build}{}", compilation.kernel.name)));
        page.prose(&outcome(&compilation.kernel, build));
        page.gap();
        match &answer.found {
            Some(found) => write_finds(page, &found[at]),
            None if request.hints => write_hints(page, compilation, answer.function.get(at)),
            None => write_stages(page, compilation),
        }
        answer.function.get(at).filter(|_| !request.hints).into_iter().for_each(|it| write_function(page, it));
    }
}

pub fn outcome(kernel: &KernelOverview, build: Option<&BuildOverview>) -> String {
    let cache = match (kernel.cache, &kernel.cache_source) {
        (Cache::Hit, Some(layer)) => format!(", {layer} cache hit"),
        (Cache::Hit, None) => ", cache hit".into(),
        (Cache::Miss, _) => ", cache miss".into(),
        (Cache::Disabled, _) => ", cache disabled".into(),
        _ => String::new(),
    };
    let producer = build.map_or("", |build| build.producer.as_str());
    let passes = match kernel.passes {
        0 | 1 if kernel.launches.is_some() => counted(kernel.launches.unwrap_or(0), "launch"),
        0 => "no pass ran".into(),
        1 => format!("1 pass, {} with a change", kernel.changing_passes),
        all => format!("{} passes, {} with a change", grouped(all as u64), grouped(kernel.changing_passes as u64)),
    };
    format!("{producer}, {}{cache}: {passes}.", kernel.status.as_str())
}

fn write_stages(page: &mut Page, compilation: &StageList) {
    let stages = &compilation.stages;
    let lines = |sign: &'static str, count: fn(&StageRow) -> Option<u32>| {
        let written =
            move |lines: u32| if lines == 0 { "·".into() } else { format!("{sign}{}", grouped(lines.into())) };
        stages.iter().map(move |stage| count(stage).map(written))
    };
    let remark = |stage: &StageRow| {
        let kind = (stage.kind != StageKind::Pass).then(|| format!("{:?}", stage.kind).to_lowercase());
        let status = (stage.status != Status::Succeeded).then(|| stage.status.as_str().to_owned());
        let warnings = (!stage.warnings.is_empty()).then(|| counted(stage.warnings.len(), "warning"));
        let doubt = (stage.input_basis == Some(InputBasis::Stale) && stage.changed != Some(false))
            .then(|| "may include earlier changes".to_owned());
        let unit = stage.unit.clone().filter(|_| stage.kind == StageKind::Pass);
        [status, warnings, kind.filter(|kind| *kind != stage.name), unit, doubt]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut table = Table::default();
    table
        .numbers("#", stages.iter().map(|stage| Some(stage.number.to_string())))
        .text("Stage", stages.iter().map(|stage| "  ".repeat(stage.depth.min(8) as usize) + &stage.title()))
        .numbers("Added", lines("+", |stage| stage.added))
        .numbers("Removed", lines("-", |stage| stage.removed))
        .numbers("Time ms", stages.iter().map(|stage| Some(decimal(stage.duration_ms?, 1))))
        .text("", stages.iter().map(remark));
    page.table(&table);
}

fn write_finds(page: &mut Page, Finds { finds, .. }: &Finds) {
    if finds.is_empty() {
        return page.line("No stage has that text.");
    }
    let event = |event| match event {
        Presence::Present => "has it from the start",
        Presence::Introduced => "introduces it",
        Presence::More => "adds more",
        Presence::Fewer => "removes some",
        Presence::Removed => "removes it",
    };
    let name = |name: &str, unit: &Option<String>| {
        unit.as_ref().filter(|it| !name.starts_with(*it)).map_or(name.into(), |it| format!("{name} on {it}"))
    };
    let mut table = Table::default();
    table
        .numbers("#", finds.iter().map(|it| Some(it.number.to_string())))
        .text("Stage", finds.iter().map(|it| name(&it.name, &it.unit)))
        .text(
            "",
            finds
                .iter()
                .map(|it| format!("{}{}", if it.is_certain { "" } else { "or an earlier pass " }, event(it.event))),
        )
        .numbers(
            "Lines",
            finds
                .iter()
                .map(|it| Some(it.before.map_or(String::new(), |it| format!("{it} → ")) + &it.after.to_string())),
        )
        .text("Such as", finds.iter().map(|it| format!("{}: {}", it.line, it.text)));
    page.table(&table);
}

fn write_hints(page: &mut Page, compilation: &StageList, function: Option<&CompiledFunction>) {
    let hints = function.and_then(|function| function.hints.as_ref()).unwrap_or(&compilation.hints);
    let of_source =
        |hint: &Diagnostic| hint.source.as_ref().map(|it| format!("{}:{}", it.file, it.line)).unwrap_or_default();
    let warnings = compilation.stages.iter().flat_map(|stage| {
        stage
            .warnings
            .iter()
            .map(|it| (it.line.map_or(stage.label(), |line| format!("{}, line {line}", stage.label())), it))
    });
    let all: Vec<_> = hints.iter().map(|hint| (of_source(hint), hint)).chain(warnings).collect();
    if all.is_empty() {
        page.line("No hints or warnings.");
    }
    for (place, diagnostic) in all {
        page.line(format!("{} {}", bold(&place), dim(diagnostic.rule.as_deref().unwrap_or_default())));
        page.prose(&diagnostic.message);
    }
}

fn write_function(page: &mut Page, function: &CompiledFunction) {
    page.gap();
    if let Some(source) = &function.source {
        page.prose(&format!("Source: {}:{}", source.place.file, source.place.line));
    }
    for it in &function.memory {
        let share = it
            .limit_bytes
            .map_or(String::new(), |limit| format!(" ({})", percent(it.peak_bytes as f64 / limit as f64)));
        page.prose(&format!(
            "Memory: {} uses {} bytes of {}{share}",
            it.function,
            grouped(it.peak_bytes),
            it.space.as_str()
        ));
    }
    for it in &function.timings {
        let (slices, mean, run) = (counted(it.count, "slice"), duration(it.mean_us), it.provenance.label(&it.run));
        page.prose(&format!("Time: {} has {slices} of {mean} on average, {} of {run}", it.function, percent(it.share)));
    }
    if let Some(hints) = function.hints.as_ref().filter(|hints| !hints.is_empty()) {
        page.prose(&format!("{}; see --hints.", counted(hints.len(), "performance hint")));
    }
}
