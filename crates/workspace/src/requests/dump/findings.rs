//! What a checked dump calls for.

use tilescope_model::device::DumpStage;
use tilescope_model::wording::{counted, listed, sentence};
use tilescope_model::{Code, Evidence, Finding};

use super::answer::{ArgumentOfTask, ChangedTensor, CheckedDump, FirstNan, WrongOutput};
use super::verdicts::Judge;
use crate::requests::verify::Judgement;

/// Of each kind. One faulty function can have thousands of tasks.
const MAX_FINDINGS: usize = 5;

fn showing(finding: Finding, of: &ArgumentOfTask, stage: DumpStage) -> Finding {
    finding.evidence(Evidence { tasks: vec![of.id], argument: Some((of.argument, stage)), ..Evidence::default() })
}

fn wrong_task(wrong: &WrongOutput, count: usize) -> Finding {
    let WrongOutput { of, difference, .. } = wrong;
    let others = if count > 1 { format!(", and so in {} more", counted(count - 1, "task")) } else { String::new() };
    let message =
        format!("`{}` is wrong on its own inputs in {}{others}. {}", of.function, of.label, difference.in_full());
    let finding = Finding::new(Code::WrongTask, message).counting(count).remedy(
        "The device does not do what the function's IR says. Look at its generated code: `tilescope check` finds a \
         missing wait there, and `tilescope memory` tiles that overlap.",
    );
    showing(Finding { location: wrong.location.clone(), ..finding }, of, DumpStage::After)
}

fn changed_tensor(change: &ChangedTensor) -> Finding {
    let ChangedTensor { writer, writer_function, reader, of, difference } = change;
    let message = format!(
        "A tensor changed after `{writer_function}` ({writer}) wrote it, and before `{}` ({reader}) read it. {}",
        of.function,
        difference.in_full()
    );
    let remedy = "Look for a task that writes past the end of the tensor before it in memory, or that writes an argument \
        which it declares as an input. A write by the orchestration itself looks the same.";
    showing(Finding::new(Code::ChangedTensor, message).remedy(remedy), of, DumpStage::Before)
}

fn first_nan(nan: &FirstNan) -> Finding {
    let FirstNan { of, count, at, .. } = nan;
    let mut message = format!(
        "`{}` ({}) is the first task to leave a NaN: `{}` has {}, such as at {at:?}.",
        of.function,
        of.label,
        of.parameter,
        counted(*count, "NaN")
    );
    if let Some(input) = &nan.from_input {
        message += &format!(" Its input `{input}` has NaNs too.");
    }
    if !nan.is_written {
        message += " They may be left-over memory in a part that it does not write.";
    }
    showing(Finding::new(Code::NotFinite, message).counting(*count), of, DumpStage::After)
}

fn unchecked(dump: &CheckedDump) -> Option<Finding> {
    let tasks = Vec::from_iter(dump.tasks.iter().filter(|task| task.verdict == Judgement::Unchecked));
    let first = tasks.first()?;
    let finding = if dump.program.is_none() {
        Finding::new(Code::UncheckedTask, "No task is checked, since there is no program to hold them to.")
            .remedy("Give the kernel or its build with --program. A build needs `RunConfig(dump_passes=True)`.")
    } else {
        let labels = listed(&Vec::from_iter(tasks.iter().map(|task| &task.label)), 4);
        let reason = sentence(&format!(
            "for `{}` ({}), {}",
            first.function,
            first.label,
            first.reason.as_deref().unwrap_or_default()
        ));
        let finding = Finding::new(
            Code::UncheckedTask,
            format!("{} could not be checked: {labels}. {reason}", counted(tasks.len(), "task")),
        );
        if dump.level.is_some_and(|level| level != 2) {
            finding.remedy("Record with `enable_dump_args=2`.")
        } else {
            finding
        }
    };
    let ids = tasks.iter().take(Evidence::MAX_TASKS).map(|task| task.id).collect();
    Some(finding.counting(tasks.len()).evidence(Evidence { tasks: ids, ..Evidence::default() }))
}

fn without_graph(dump: &CheckedDump, judge: &Judge) -> Option<Finding> {
    let order = if dump.is_in_order { "" } else { " Tasks go by id, which is not their order in time." };
    let finding = match &judge.run.entry.graph_file {
        _ if judge.run.graph.is_some() => return None,
        Some(_) => {
            Finding::new(Code::DepsMismatch, format!("The task graph does not fit the dump, and is not used.{order}"))
        }
        None => Finding::new(
            Code::MissingDeps,
            format!("Without a `deps.json`, no tensor is followed from task to task.{order}"),
        ),
    };
    Some(finding.remedy("Record with `enable_dep_gen=True` in the same run."))
}

pub(super) fn of(dump: &CheckedDump, judge: &Judge) -> Vec<Finding> {
    let mut by_function: Vec<(&WrongOutput, usize)> = Vec::new();
    for wrong in dump.tasks.iter().filter_map(|task| task.wrong.as_ref()) {
        match by_function.iter_mut().find(|(first, _)| first.of.function == wrong.of.function) {
            Some((_, count)) => *count += 1,
            None => by_function.push((wrong, 1)),
        }
    }
    let mut findings =
        Vec::from_iter(by_function.iter().take(MAX_FINDINGS).map(|(wrong, count)| wrong_task(wrong, *count)));
    findings.extend(dump.changed_between.iter().take(MAX_FINDINGS).map(changed_tensor));
    findings.extend(dump.first_nan.iter().map(first_nan));
    findings.extend(unchecked(dump));
    findings.extend(without_graph(dump, judge));
    if judge.run.dump.is_incomplete || dump.tasks.is_empty() {
        findings.push(Finding::new(
            Code::UncheckedTask,
            "The dump lacks records, so there may be tasks that are not listed.",
        ));
    }
    let in_dump =
        |finding: Finding| if finding.location.is_some() { finding } else { finding.in_file(&judge.run.dump.file) };
    findings.into_iter().map(in_dump).collect()
}
