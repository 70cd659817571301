//! The tasks of a dump in the order of submission, and which of them may have run at the same time.
//!
//! A dump is sorted by id, and so by ring. The order, the blocks and the tensors' identities are in `deps.json`.

use rustc_hash::FxHashMap;
use tilescope_analysis::graph::{Graph, Reach};
use tilescope_model::device::{ArgumentDump, ArgumentRecord, ArgumentRole};
use tilescope_model::kernel_names::is_part;
use tilescope_model::{FunctionId, TaskId};
use tilescope_semantics::rings::SubmittedTask;

use crate::RunEntry;

pub(in crate::requests) struct Task<'a> {
    pub id: TaskId,
    pub label: String,
    /// One for each of its cores.
    pub functions: Vec<FunctionId>,
    pub function: String,
    pub blocks: Option<i64>,
    /// It has none if only the task graph or the program knows of it.
    pub records: &'a [ArgumentRecord],
}

pub(in crate::requests) struct DumpedRun<'a> {
    pub entry: &'a RunEntry,
    pub dump: &'a ArgumentDump,
    pub tasks: Vec<Task<'a>>,
    pub is_in_order: bool,
    /// `None` if there is none, or if it is of another run.
    pub graph: Option<&'a Graph>,
    reach: Option<(Reach, FxHashMap<TaskId, usize>)>,
    /// By tensor and in the order of submission, what each task left in it.
    writers: FxHashMap<u64, Vec<&'a ArgumentRecord>>,
}

impl<'a> DumpedRun<'a> {
    /// `submitted` gives the program's own tasks, and is asked only if there is no task graph.
    pub fn new(entry: &'a RunEntry, dump: &'a ArgumentDump, submitted: impl FnOnce() -> Vec<SubmittedTask>) -> Self {
        let task = |id: TaskId, functions: Vec<FunctionId>, blocks| Task {
            id,
            label: entry.id_layout().label(id),
            function: entry.task_function(&functions),
            functions,
            blocks,
            records: dump.records_of(id),
        };
        let dumped = dump.records.chunk_by(|a, b| a.task == b.task);
        let by_id = Vec::from_iter(dumped.map(|records| task(records[0].task, records[0].functions.clone(), None)));
        let mut run = DumpedRun {
            entry,
            dump,
            tasks: by_id,
            is_in_order: false,
            graph: None,
            reach: None,
            writers: FxHashMap::default(),
        };

        let mut listed = Vec::new();
        let skipped = entry.run().map_or(&[][..], |run| &run.skipped_tasks);
        for own in entry.graph_file.iter().flat_map(|graph| graph.tasks.tasks()) {
            let functions = Vec::from_iter(own.kernels.unwrap_or_default().0.into_iter().flatten());
            if !functions.is_empty() && !skipped.contains(&own.id) {
                listed.push(task(own.id, functions, own.blocks.map(i64::from)));
            }
        }
        let has_own_functions =
            |task: &Task| task.records.iter().flat_map(|it| &it.functions).all(|id| task.functions.contains(id));
        if run.is_covered_by(&listed) && listed.iter().all(has_own_functions) {
            run.take_graph(listed);
            return run;
        }

        let mut predicted = Vec::new();
        for own in submitted() {
            let functions = dump.records_of(own.id).first().map(|record| record.functions.clone());
            predicted.push(match functions {
                Some(functions) => (task(own.id, functions, own.blocks), own.function),
                None => (Task { function: own.function.clone(), ..task(own.id, Vec::new(), own.blocks) }, own.function),
            });
        }
        let agrees = predicted.iter().all(|(task, function)| is_part(&task.function, function));
        let predicted = Vec::from_iter(predicted.into_iter().map(|(task, _)| task));
        if agrees && run.is_covered_by(&predicted) {
            run.tasks = predicted;
            run.is_in_order = true;
        }
        run
    }

    fn is_covered_by(&self, tasks: &[Task]) -> bool {
        !tasks.is_empty() && tasks.iter().filter(|task| !task.records.is_empty()).count() == self.tasks.len()
    }

    fn take_graph(&mut self, tasks: Vec<Task<'a>>) {
        self.tasks = tasks;
        self.is_in_order = true;
        self.graph = self.entry.graph().ok().map(AsRef::as_ref);
        self.reach = self.graph.and_then(|graph| graph.reach().ok()).map(|reach| {
            let positions = reach.tasks.iter().enumerate().map(|(position, task)| (task.id, position)).collect();
            (reach, positions)
        });
        for record in self.tasks.iter().flat_map(|task| task.records) {
            if let Some(tensor) = record.tensor.filter(|_| !record.is_before() && record.role != ArgumentRole::Input) {
                self.writers.entry(tensor).or_default().push(record);
            }
        }
    }

    pub fn task(&self, id: TaskId) -> Option<&Task<'a>> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// Whether the dump has a record of each argument of each task. If not, any writer may be missing.
    fn has_all_records(&self) -> bool {
        self.dump.level != Some(1) && !self.dump.is_incomplete
    }

    pub(super) fn writers_of(&self, view: &'a ArgumentRecord) -> impl DoubleEndedIterator<Item = &'a ArgumentRecord> {
        let of_tensor = view.tensor.and_then(|tensor| self.writers.get(&tensor));
        of_tensor.into_iter().flatten().copied().filter(move |writer| writer.may_overlap(view))
    }

    /// Whether the first task was submitted before the second.
    pub(super) fn is_earlier(&self, first: TaskId, second: TaskId) -> bool {
        self.reach.as_ref().is_some_and(|(_, positions)| positions.get(&first) < positions.get(&second))
    }

    /// Whether the graph proves that no other task can have written this view while its own task ran.
    pub(super) fn is_undisturbed(&self, view: &'a ArgumentRecord) -> bool {
        let Some((reach, positions)) = &self.reach else { return false };
        let is_apart = |other: TaskId| {
            let pair = positions.get(&view.task).zip(positions.get(&other));
            other == view.task || pair.is_some_and(|(own, other)| reach.is_ordered(*own, *other))
        };
        view.tensor.is_some() && self.has_all_records() && self.writers_of(view).all(|writer| is_apart(writer.task))
    }

    /// The runtime dumps such a task's inputs when it stages the task, which is before its producers have ended.
    pub(super) fn may_start_early(&self, task: TaskId) -> bool {
        self.graph.is_some_and(|graph| graph.may_start_early(task))
    }

    /// Whether it is the last task with records in a run that did not get to its end.
    pub(super) fn is_last_of_unfinished_run(&self, id: TaskId) -> bool {
        let last = self.tasks.iter().rposition(|task| !task.records.is_empty());
        self.has_all_records() && last.is_some_and(|last| self.tasks[last].id == id && last + 1 < self.tasks.len())
    }
}
