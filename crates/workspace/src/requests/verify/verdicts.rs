//! The verdict on each snapshot, and where the first wrong one goes wrong.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::passes::Kernel;
use tilescope_ir::Place;
use tilescope_model::wording::{counted, listed};
use tilescope_model::{BuildPlace, Code, Document, Finding, SourcePlace};
use tilescope_semantics::verify::{Blame, NotModelled, Snapshot, Verdict, Verification};
use tilescope_semantics::{Difference, Mode, SavedArguments};
use ts_rs::TS;

use super::races::Races;
use super::snapshots::Dumped;
use crate::Reply;

#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Verified {
    /// The earliest of any subject.
    pub first_wrong: Option<FirstWrong>,
    pub unchecked: Vec<Unchecked>,
    pub subjects: Vec<VerifiedSubject>,
    /// What even a snapshot that is right may still get wrong on the device.
    pub not_modelled: Vec<NotModelled>,
    /// By run, with `--races`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Races>>", optional)]
    pub runs: Vec<Races>,
}

/// A whole program, or one function.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct VerifiedSubject {
    pub build: String,
    pub kernel: String,
    pub function: Option<String>,
    /// The stage whose result the others were held to; `None` if that was given, or if none ran.
    pub truth: Option<String>,
    pub runs: usize,
    /// How many tasks those could share, and how many of them differ and so had to be run.
    pub tasks: usize,
    pub distinct_tasks: usize,
    /// `None` unless the inputs are those of a call that a capture saved.
    pub saved_arguments: Option<SavedArguments>,
    /// The inputs that nobody gave.
    pub generated: Vec<String>,
    /// The lines of the truth's operations that no input reached.
    pub unreached: Vec<u32>,
    pub stages: Vec<StageVerdict>,
    pub first_wrong: Option<FirstWrong>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Judgement {
    Right,
    Wrong,
    Unchecked,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct StageVerdict {
    /// Among the compilation's stages, from 0.
    pub position: usize,
    pub index: Option<u32>,
    pub name: String,
    pub verdict: Judgement,
    /// Whether it also ran with each tile in its planned bytes.
    pub in_memory: bool,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Unchecked {
    pub index: Option<u32>,
    pub name: String,
    pub function: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct FirstWrong {
    pub index: Option<u32>,
    pub name: String,
    #[ts(type = "\"value\" | \"memory\"")]
    pub mode: &'static str,
    pub difference: Difference,
    pub message: String,
    /// The one whose value went wrong, or that overwrote live data.
    pub statement: Option<Culprit>,
    /// The one that then read that data.
    pub reader: Option<Culprit>,
    pub place: BuildPlace,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Culprit {
    pub function: String,
    /// In the snapshot.
    pub line: u32,
    pub text: String,
    /// What it sets or, for a reader, what it reads.
    pub name: Option<String>,
    pub source: Option<SourcePlace>,
}

fn first_wrong(
    kernel: Kernel,
    (at, document): (usize, Document),
    mode: Mode,
    difference: &Difference,
    is_drift: bool,
    blame: Option<&Blame>,
) -> FirstWrong {
    let (sources, lines) = (kernel.source_map(document), kernel.open.lines(document));
    let culprit = |place: &Place, name: &Option<String>| Culprit {
        function: place.function.clone(),
        line: place.line,
        text: lines.get(place.line as usize - 1).map_or("", |it| it.trim()).into(),
        name: name.clone(),
        source: sources.get(&place.line).and_then(|frames| Some(frames.last()?.0.clone())),
    };
    let (statement, reader) = match blame {
        Some(Blame::Value(place)) => (Some(culprit(place, &place.target)), None),
        Some(Blame::Overwritten { reader, operand, writer }) => {
            (writer.as_ref().map(|it| culprit(it, &it.target)), Some(culprit(reader, operand)))
        }
        Some(Blame::Unmoved { reader, operand, producer }) => {
            (Some(culprit(producer, &producer.target)), Some(culprit(reader, operand)))
        }
        Some(Blame::Unwritten) | None => (None, None),
    };
    let named = |before: &str, it: &Culprit| it.name.as_ref().map_or(String::new(), |name| format!("{before}`{name}`"));
    let cause = match (&statement, &reader, blame) {
        (Some(producer), Some(reader), Some(Blame::Unmoved { .. })) => format!(
            " Line {} reads old bytes{}: the result of line {} lies elsewhere, and nothing moves it there.",
            reader.line,
            named(" as ", reader),
            producer.line
        ),
        (Some(writer), Some(reader), _) => format!(
            " Line {}{} overwrites bytes that line {} still reads{}.",
            writer.line,
            named(", ", writer) + if writer.name.is_some() { "," } else { "" },
            reader.line,
            named(" as ", reader)
        ),
        (None, Some(reader), _) => {
            format!(" Line {} reads bytes{} that nothing has written.", reader.line, named(" as ", reader))
        }
        (Some(it), None, _) => format!(" The first value to go wrong is that of line {}{}.", it.line, named(", ", it)),
        (None, None, Some(Blame::Unwritten)) => " Nothing writes that element.".into(),
        _ => String::new(),
    };
    let (stage, is_value) = (&kernel.stages[at], mode == Mode::Value);
    let how = if is_value { "the result is wrong" } else { "the result is right by value and wrong in memory" };
    let culprits = || statement.iter().chain(&reader);
    let program = kernel.open.program(document).unwrap_or_default();
    let mut statements = program
        .functions
        .iter()
        .flat_map(|it| it.statements())
        .filter(|it| culprits().any(|own| own.line == it.lines.first));
    let space = statements.find_map(|it| it.targets().first()?.annotation.as_ref()?.as_tile()?.space);
    let place = BuildPlace {
        function: culprits().next().map(|it| it.function.clone()),
        space,
        lines: culprits().map(|it| it.line).collect(),
        ..kernel.place(Some(at))
    };
    let tolerance = if is_drift {
        " The pass keeps every rounding, so it is held to FP32's tolerance, unless you give --rtol."
    } else {
        ""
    };
    let message = format!("After `{}` {how}. {}{tolerance}{cause}", stage.name, difference.in_full());
    FirstWrong {
        index: stage.index,
        name: stage.name.clone(),
        mode: if is_value { "value" } else { "memory" },
        difference: difference.clone(),
        message,
        statement,
        reader,
        place,
    }
}

pub(super) fn subject(
    kernel: Kernel,
    stages: &[Dumped],
    snapshots: &[Snapshot],
    function: Option<&str>,
    found: Verification,
) -> VerifiedSubject {
    let all = || stages.iter().zip(snapshots).zip(&found.verdicts);
    let stage = |((&(position, _), snapshot), verdict): ((&Dumped, &Snapshot), &Verdict)| {
        let (verdict, reason) = match verdict {
            Verdict::Absent => return None,
            Verdict::Right => (Judgement::Right, None),
            Verdict::Wrong { difference, .. } => (Judgement::Wrong, Some(difference.to_string())),
            Verdict::Unchecked(reason) => (Judgement::Unchecked, Some(reason.clone())),
        };
        let (own, in_memory) = (&kernel.stages[position], snapshot.memory.is_some() && verdict != Judgement::Unchecked);
        Some(StageVerdict { position, index: own.index, name: own.name.clone(), verdict, in_memory, reason })
    };
    let wrong = |((&(position, document), _), verdict): ((&Dumped, _), &Verdict)| match verdict {
        Verdict::Wrong { mode, difference, is_drift } => {
            Some(first_wrong(kernel, (position, document?), *mode, difference, *is_drift, found.blame.as_ref()))
        }
        _ => None,
    };
    VerifiedSubject {
        build: kernel.open.name.clone(),
        kernel: kernel.name.clone(),
        function: function.map(str::to_owned),
        truth: found.reference.map(|at| kernel.stages[stages[at].0].name.clone()),
        runs: found.runs,
        tasks: found.tasks,
        distinct_tasks: found.distinct_tasks,
        saved_arguments: None,
        generated: found.generated.clone(),
        unreached: found.unreached.clone(),
        stages: all().filter_map(stage).collect(),
        first_wrong: all().find_map(wrong),
    }
}

/// With the findings that its verdicts call for.
pub(super) fn add_subject(reply: &mut Reply<Verified>, kernel: Kernel, subject: VerifiedSubject) {
    let whose = subject.function.as_ref().map_or(String::new(), |name| format!(" of `{name}`"));
    if let Some(wrong) = &subject.first_wrong {
        let message =
            subject.function.as_ref().map_or(wrong.message.clone(), |name| format!("`{name}`: {}", wrong.message));
        reply.findings.push(kernel.locate(Finding::new(Code::WrongPass, message), wrong.place.clone()));
        reply.answer.first_wrong =
            reply.answer.first_wrong.take().into_iter().chain([wrong.clone()]).min_by_key(|it| it.index);
    }
    let first_number = kernel.snapshots().next().and_then(|(at, _)| kernel.stages[at].index);
    if let Some(number) = first_number.filter(|&number| number > 0)
        && subject.truth.is_some()
        && subject.function.is_none()
    {
        let message = format!("The snapshots before number {number} are missing, so their passes are not checked.");
        let finding = Finding::new(Code::UncheckedStage, message).remedy("Give `--inputs` and `--expect`.");
        reply.findings.push(kernel.locate(finding, kernel.place(None)));
    }
    let truth = subject.stages.iter().find(|it| it.verdict != Judgement::Unchecked);
    if let Some(truth) = truth.filter(|_| !subject.unreached.is_empty()) {
        let lines = listed(&Vec::from_iter(subject.unreached.iter().map(u32::to_string)), 6);
        let message = format!(
            "No input reached {}{whose}, so a fault there would not show. After `{}` the lines are {lines}.",
            counted(subject.unreached.len(), "statement"),
            truth.name
        );
        let finding = Finding::new(Code::NotChecked, message)
            .counting(subject.unreached.len())
            .remedy("Give --inputs or --scalar that lead there.");
        reply.findings.push(
            kernel
                .locate(finding, BuildPlace { lines: subject.unreached.clone(), ..kernel.place(Some(truth.position)) }),
        );
    }
    let unchecked = Vec::from_iter(subject.stages.iter().filter(|it| it.verdict == Judgement::Unchecked));
    if let Some(first) = unchecked.first() {
        let message = format!(
            "{}{whose} could not be checked. After `{}`: {}.",
            counted(unchecked.len(), "snapshot"),
            first.name,
            first.reason.as_deref().unwrap_or_default()
        );
        reply.findings.push(kernel.locate(
            Finding::new(Code::UncheckedStage, message).counting(unchecked.len()),
            kernel.place(Some(first.position)),
        ));
    }
    let row = |it: &&StageVerdict| Unchecked {
        index: it.index,
        name: it.name.clone(),
        function: subject.function.clone(),
        reason: it.reason.clone().unwrap_or_default(),
    };
    reply.answer.unchecked.extend(unchecked.iter().map(row));
    reply.answer.subjects.push(subject);
}
