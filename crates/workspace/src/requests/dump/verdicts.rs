//! Holds each task of a dump to its function in the program.

use tilescope_ir::data::{TensorPair, shape};
use tilescope_ir::{Kind, Scope, ScopeKind};
use tilescope_model::device::{ArgumentRecord, DumpStage, Payload, TaskState};
use tilescope_model::{Job, Platform, Provenance, TaskId};
use tilescope_semantics::Limits;
use tilescope_semantics::replay::{DumpedTask, Output, Signature, replay};

use super::NO_DUMP;
use super::answer::{ArgumentOfTask, ChangedTensor, CheckedDump, CheckedTask, DumpedArgument, FirstNan, WrongOutput};
use super::tasks::{DumpedRun, Task};
use super::values::{read_bytes, read_tensor, statistics_of, unnamed};
use crate::requests::verify::Judgement;
use crate::{ChipProgram, RequestError, RunEntry, Workspace};

pub(super) struct Judge<'a> {
    pub run: DumpedRun<'a>,
    pub program: Option<&'a ChipProgram<'a>>,
    /// Those that a log says were still running when the runtime gave up.
    stuck: Vec<TaskId>,
    limits: Limits,
    job: &'a Job,
}

fn signature_of<'p>(program: &'p ChipProgram, entry: &RunEntry, task: &Task) -> Option<Signature<'p>> {
    let names: Option<Vec<&str>> = task.functions.iter().map(|id| entry.function_name(*id)).collect();
    Signature::find(&program.program, &names?)
}

/// A `pl.at` becomes a function only in a pass, which also chooses the order of its arguments.
fn has_unnamed_kernels(program: &ChipProgram) -> bool {
    let mut instructions = program.program.functions.iter().flat_map(|function| function.body.walk());
    instructions.any(|instruction| matches!(instruction.kind, Kind::Scope(Scope { kind: ScopeKind::Task(_), .. })))
}

/// Why the dump cannot be of this program, if it cannot.
fn mismatch(program: &ChipProgram, run: &DumpedRun) -> Option<String> {
    let may_lack_functions = has_unnamed_kernels(program);
    let has_names = |task: &&Task| {
        !task.functions.is_empty() && task.functions.iter().all(|id| run.entry.function_name(*id).is_some())
    };
    run.tasks.iter().filter(has_names).find_map(|task| match signature_of(program, run.entry, task) {
        Some(signature) => Some(format!("in task {}, {}", task.label, signature.mismatch(task.records)?)),
        None if may_lack_functions => None,
        None => Some(format!("task {} runs `{}`, and the program has no such kernel", task.label, task.function)),
    })
}

impl<'a> Judge<'a> {
    pub fn new(
        workspace: &Workspace,
        entry: &'a RunEntry,
        programs: &'a [ChipProgram<'a>],
        limits: Limits,
        job: &'a Job,
    ) -> Result<Judge<'a>, RequestError> {
        let dump = entry.device.dump.as_ref().ok_or_else(|| RequestError::Unavailable(NO_DUMP.into()))?;
        let by_id = DumpedRun::new(entry, dump, Vec::new);
        let program = programs.iter().rev().find(|program| mismatch(program, &by_id).is_none());
        if let Some(other) = programs.first().filter(|_| program.is_none()) {
            let reason = mismatch(other, &by_id).unwrap_or_default();
            return Err(RequestError::Invalid(format!(
                "the dump of `{}` is not of `{}`: {reason}",
                entry.name, other.name
            )));
        }
        let submitted = || program.and_then(|program| program.demand(limits, job)).unwrap_or_default().tasks;
        let run = if by_id.is_in_order { by_id } else { DumpedRun::new(entry, dump, submitted) };

        let mut stuck = Vec::new();
        for failure in workspace.runs.iter().flat_map(|entry| &entry.device.log).flat_map(|log| &log.failures) {
            stuck.extend(failure.stuck_task);
            stuck.extend(failure.stalled.iter().filter(|task| task.state == TaskState::Running).map(|task| task.id));
        }
        Ok(Judge { run, program, stuck, limits, job })
    }

    fn signature(&self, task: &Task) -> Option<Signature<'a>> {
        signature_of(self.program?, self.run.entry, task)
    }

    fn parameter(&self, task: &Task, record: &ArgumentRecord) -> Option<String> {
        Some(self.signature(task)?.name_of(record, task.records)?.to_owned())
    }

    fn argument_of(&self, task: &Task, argument: u16) -> ArgumentOfTask {
        let record = task.records.iter().find(|record| record.index == argument);
        let parameter = record.and_then(|record| self.parameter(task, record)).unwrap_or_else(|| unnamed(argument));
        ArgumentOfTask { id: task.id, label: task.label.clone(), function: task.function.clone(), argument, parameter }
    }

    /// The error says why the task is unchecked.
    fn replay(&self, task: &Task<'a>) -> Result<Vec<Output>, String> {
        let program = self.program.ok_or("there is no program to hold it to")?;
        if task.records.is_empty() {
            return Err("the dump has no record of it".into());
        }
        if task.functions.iter().any(|id| self.run.entry.function_name(*id).is_none()) {
            return Err("nothing names its function; put the `name_map*.json` beside `args_dump`".into());
        }
        let signature = self.signature(task).ok_or("its code is a scope in the source; give the build in its place")?;
        let written = task.records.iter().filter(|record| !record.is_before() && self.run.is_undisturbed(record));
        let dumped = DumpedTask {
            records: task.records,
            blocks: task.blocks,
            undisturbed: &Vec::from_iter(
                written.map(|record| record.index).filter(|_| !self.run.may_start_early(task.id)),
            ),
            read: &|record| read_bytes(self.run.dump, record),
        };
        replay(&program.program, &signature, &dumped, program.settings(self.limits, self.job))
            .map_err(|fault| fault.to_string())
    }

    fn is_of_a5_runtime(&self) -> bool {
        let is_for_a5 = self.program.is_some_and(|program| program.platform == Platform::A5);
        is_for_a5 && self.run.entry.info().provenance != Provenance::Cpu
    }

    /// Why a task whose outputs differ may be right all the same.
    fn excuse(&self, task: &Task) -> Option<&'static str> {
        if self.stuck.contains(&task.id) || self.run.is_last_of_unfinished_run(task.id) {
            Some("its outputs differ, but the run failed, and they may have been dumped before it ended")
        } else if self.is_of_a5_runtime() {
            Some("its outputs differ, but the runtime for a5 does not dump tensors reliably")
        } else if self.run.may_start_early(task.id) {
            Some(
                "its outputs differ, but it may be dispatched early, and so its inputs dumped before they were written",
            )
        } else {
            None
        }
    }

    fn wrong_output(&self, task: &Task, output: &Output) -> Option<WrongOutput> {
        let (program, statement) = (self.program?, output.statement.as_ref());
        Some(WrongOutput {
            of: self.argument_of(task, output.argument),
            difference: output.difference.clone()?,
            source: statement
                .and_then(|place| program.source_of(place))
                .or_else(|| program.source_of_function(&task.function)),
            place: statement.and_then(|place| program.in_build(place)),
            location: statement.and_then(|place| program.locate(place)),
        })
    }

    fn listed(&self, task: &Task, record: &ArgumentRecord) -> DumpedArgument {
        let value = match record.payload {
            Payload::Integer(value) => Some(value.to_string()),
            Payload::Float(value) => Some(value.to_string()),
            Payload::Bytes { .. } | Payload::Missing(_) => None,
        };
        let statistics = value.is_none().then(|| statistics_of(self.run.dump, record));
        DumpedArgument {
            argument: record.index,
            parameter: self.parameter(task, record),
            role: record.role,
            stage: record.stage,
            data_type: record.data_type.clone(),
            shape: record.shape.clone(),
            value,
            missing: statistics.clone().and_then(Result::err),
            statistics: statistics.and_then(Result::ok),
        }
    }

    /// Without a replay: the argument, and the count and first position of the NaNs that were not there before.
    fn new_nans(&self, task: &Task, arguments: &[DumpedArgument]) -> Option<(u16, (usize, usize))> {
        let has_nans = |listed: &DumpedArgument| listed.statistics.as_ref().is_some_and(|it| it.nan > 0);
        task.records.iter().zip(arguments).filter(|(record, listed)| !record.is_before() && has_nans(listed)).find_map(
            |(after, _)| {
                let values =
                    |record| read_tensor(self.run.dump, record).ok().map(|tensor| tensor.elements(0..tensor.count()));
                let before = task
                    .records
                    .iter()
                    .find(|it| it.is_before() && (it.index, &it.shape) == (after.index, &after.shape));
                let (before, left) = (before.and_then(values), values(after)?);
                let is_new = |at: &usize| {
                    left.get(*at).is_nan() && before.as_ref().is_none_or(|before| !before.get(*at).is_nan())
                };
                Some((after.index, ((0..left.len()).filter(is_new).count(), (0..left.len()).find(is_new)?)))
            },
        )
    }

    fn first_nan(&self, task: &Task, outputs: Option<&[Output]>, arguments: &[DumpedArgument]) -> Option<FirstNan> {
        let (argument, (count, position)) = match outputs {
            Some(outputs) => outputs.iter().find_map(|output| Some((output.argument, output.nans?)))?,
            None => self.new_nans(task, arguments)?,
        };
        let is_source = |it: &&DumpedArgument| {
            it.stage == DumpStage::Before
                && it.argument != argument
                && it.statistics.as_ref().is_some_and(|it| it.nan > 0)
        };
        Some(FirstNan {
            of: self.argument_of(task, argument),
            count,
            at: shape::index_of(position, &task.records.iter().find(|record| record.index == argument)?.shape),
            from_input: arguments.iter().find(is_source).map(|input| self.argument_of(task, input.argument).parameter),
            is_written: outputs.is_some(),
        })
    }

    fn changes(&self, task: &Task<'a>) -> Vec<ChangedTensor> {
        let mut changes = Vec::new();
        for record in task.records.iter().filter(|_| !self.run.may_start_early(task.id) && !self.is_of_a5_runtime()) {
            let of = self.argument_of(task, record.index);
            let Some(handover) = self.run.change_before(record, &of.parameter) else { continue };
            let Some(writer) = self.run.task(handover.changed_from) else { continue };
            changes.push(ChangedTensor {
                writer: writer.label.clone(),
                writer_function: writer.function.clone(),
                reader: task.label.clone(),
                of,
                difference: handover.difference,
            });
        }
        changes
    }

    pub fn check(&self, task: &Task<'a>) -> CheckedTask {
        let outputs = self.replay(task);
        let wrong = outputs.iter().flatten().find_map(|output| self.wrong_output(task, output));
        let reason =
            outputs.as_ref().err().cloned().or(wrong.as_ref().and_then(|_| self.excuse(task)).map(String::from));
        let verdict = match (&reason, &wrong) {
            (Some(_), _) => Judgement::Unchecked,
            (None, Some(_)) => Judgement::Wrong,
            (None, None) => Judgement::Right,
        };
        let arguments = Vec::from_iter(task.records.iter().map(|record| self.listed(task, record)));
        CheckedTask {
            id: task.id,
            label: task.label.clone(),
            function: task.function.clone(),
            verdict,
            reason,
            wrong: wrong.filter(|_| verdict == Judgement::Wrong),
            changed: self.changes(task),
            nan: self.first_nan(task, outputs.as_deref().ok(), &arguments),
            arguments,
        }
    }

    /// A record under its name. Beside an output stands what the replay gives, and beside an input that changed what
    /// its writer had left.
    pub fn expected_values(&self, id: TaskId, argument: u16, stage: DumpStage) -> Option<TensorPair> {
        let task = self.run.task(id)?;
        let record = task.records.iter().rfind(|record| (record.index, record.stage) == (argument, stage))?;
        let name = self.argument_of(task, argument).parameter;
        let compared = match stage {
            DumpStage::Before => self.run.change_before(record, &name).map(|handover| handover.values),
            DumpStage::After => {
                self.replay(task).into_iter().flatten().find(|it| it.argument == argument).map(|it| it.values)
            }
        };
        compared.or_else(|| Some(TensorPair { name, found: read_tensor(self.run.dump, record).ok()?, expected: None }))
    }
}

impl CheckedDump {
    pub(super) fn new(judge: &Judge, mut tasks: Vec<CheckedTask>) -> CheckedDump {
        CheckedDump {
            name: judge.run.entry.name.clone(),
            level: judge.run.dump.level,
            program: judge.program.map(|program| program.name.clone()),
            is_in_order: judge.run.is_in_order,
            first_wrong: tasks.iter().find_map(|task| task.wrong.clone()),
            first_nan: tasks.iter().find_map(|task| task.nan.clone()),
            changed_between: tasks.iter_mut().flat_map(|task| std::mem::take(&mut task.changed)).collect(),
            tasks,
        }
    }
}
