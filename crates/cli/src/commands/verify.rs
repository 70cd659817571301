use anyhow::Result;
use tilescope_model::wording::{counted, grouped, listed, significant};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::verify::VerifyRequest;
use tilescope_workspace::requests::verify::{Culprit, Judgement, Races, StageVerdict, Verified, VerifiedSubject};

use super::accuracy;
use crate::arguments::Input;
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::terminal::{Page, Table, dim, plain};

impl Question for VerifyRequest {
    type Paths = Input;
    type Answer = Verified;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Self::Answer>> {
        opener.ask(self, &input.paths, if self.races { Needs::Everything } else { Needs::OnlyBuilds })
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Self::Answer>) {
        write(page, &reply.answer);
    }

    fn has_passed(&self, reply: &Reply<Verified>) -> bool {
        reply.has_passed()
    }
}

fn stage_range(stages: &[StageVerdict]) -> String {
    let named = |it: &StageVerdict| it.index.map_or(it.name.clone(), |index| format!("{index} {}", it.name));
    match stages {
        [first, .., last] => format!("{} to {}", named(first), named(last)),
        _ => stages.iter().map(named).collect(),
    }
}

fn write_culprit(page: &mut Page, it: &Culprit) {
    // The annotation is most of a snapshot's line, and says the least.
    let text = it
        .text
        .split_once(": pl.")
        .zip(it.text.split_once("] = "))
        .map_or(it.text.clone(), |(name, value)| format!("{} = {}", name.0, value.1));
    page.line(format!("{:>6} | {}", it.line, plain(&text)));
    it.source
        .iter()
        .for_each(|source| page.line(format!("       {}", dim(&format!("from {}:{}", source.file, source.line)))));
}

fn write_subject(page: &mut Page, subject: &VerifiedSubject) {
    page.heading(&subject.function.as_ref().map_or(subject.kernel.clone(), |name| format!("{name}, alone")));
    let truth = subject.truth.as_ref().map_or("the expected files".into(), |name| format!("the result of `{name}`"));
    if subject.stages.iter().any(|stage| stage.verdict != Judgement::Unchecked) {
        let synthetic = if subject.generated.is_empty() {
            String::new()
        } else {
            format!(" Synthetic inputs: {}.", listed(&subject.generated, 6))
        };
        page.prose(&format!(
            "{} in {}, held to {truth}.{synthetic}",
            counted(subject.stages.len(), "snapshot"),
            counted(subject.runs, "run")
        ));
    }
    page.gap();
    let spans = Vec::from_iter(subject.stages.chunk_by(|a, b| (a.verdict, a.in_memory) == (b.verdict, b.in_memory)));
    let ran = |it: &StageVerdict| match (it.verdict, it.in_memory) {
        (Judgement::Unchecked, _) => "",
        (_, true) => "by value and in memory",
        _ => "by value",
    };
    let mut table = Table::default();
    table
        .text("Snapshots", spans.iter().map(|it| stage_range(it)))
        .text("Verdict", spans.iter().map(|it| format!("{:?}", it[0].verdict).to_lowercase()))
        .text("Run", spans.iter().map(|it| ran(&it[0])));
    page.table(&table);
    if let Some(wrong) = &subject.first_wrong {
        accuracy::write(page, &[(&wrong.difference.output, &wrong.difference.accuracy)]);
        page.gap();
        wrong.statement.iter().chain(&wrong.reader).for_each(|it| write_culprit(page, it));
    }
}

fn write_overview(page: &mut Page, subjects: &[VerifiedSubject]) {
    let count = |verdict| subjects.iter().map(move |it| it.stages.iter().filter(|it| it.verdict == verdict).count());
    let mut table = Table::default();
    let is_one_build = subjects.iter().all(|it| it.build == subjects[0].build);
    let name = |it: &VerifiedSubject| match &it.function {
        Some(function) => function.clone(),
        None if is_one_build => it.kernel.clone(),
        None => format!("{}: {}", it.build, it.kernel),
    };
    table
        .text("Kernel", subjects.iter().map(name))
        .counts("Right", count(Judgement::Right))
        .counts("Wrong", count(Judgement::Wrong))
        .counts("Unchecked", count(Judgement::Unchecked))
        .text("First wrong", subjects.iter().map(|it| it.first_wrong.as_ref().map_or("", |it| &it.name)));
    page.table(&table);
    page.gap();
    let right = subjects.iter().filter(|it| it.stages.iter().all(|it| it.verdict == Judgement::Right)).count();
    page.prose(&format!(
        "{} of {} are right in every snapshot.",
        grouped(right as u64),
        counted(subjects.len(), "kernel")
    ));
}

fn write_races(page: &mut Page, run: &Races) {
    page.heading(&if run.name == run.build { run.name.clone() } else { format!("{}, of {}", run.name, run.build) });
    let races = match (run.races.len(), &run.unchecked) {
        (0, None) => "no race".into(),
        (0, Some(_)) => "their order is unchecked".into(),
        (count, _) => counted(count, "race"),
    };
    page.prose(&format!(
        "{}: {races}. Bytes go to or from global memory; GB/s is over the time of the slices, so for one core.",
        counted(run.tasks, "task")
    ));
    page.gap();
    let mut table = Table::default();
    table
        .text("Function", run.traffic.iter().map(|it| &it.function))
        .counts("Tasks", run.traffic.iter().map(|it| it.tasks))
        .numbers("Bytes read", run.traffic.iter().map(|it| Some(grouped(it.read_bytes))))
        .numbers("Bytes written", run.traffic.iter().map(|it| Some(grouped(it.written_bytes))))
        .numbers(
            "GB/s",
            run.traffic
                .iter()
                .map(|it| it.gb_per_s.map(|it| if it < 0.1 { significant(it, 1) } else { format!("{it:.1}") })),
        );
    page.table(&table);
}

fn write(page: &mut Page, answer: &Verified) {
    match &answer.subjects[..] {
        [] => answer.runs.iter().for_each(|run| write_races(page, run)),
        [only] => write_subject(page, only),
        all => write_overview(page, all),
    }
    if !answer.not_modelled.is_empty() {
        let descriptions = Vec::from_iter(answer.not_modelled.iter().map(|it| it.description));
        page.gap();
        page.prose(&format!("Not modelled: {}.", descriptions.join("; ")));
    }
}
