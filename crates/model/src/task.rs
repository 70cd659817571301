//! The tasks that a program submitted.

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::task_index::TaskIndex;
use crate::{Core, Engine, FunctionId, IdLayout, RecordRef, TaskId};

/// The function for each core of a cluster: AIC, AIV0, AIV1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kernels(pub [Option<FunctionId>; 3]);

impl Kernels {
    /// The number of slices in one block.
    pub fn width(self) -> usize {
        self.0.iter().flatten().count()
    }

    pub fn uses(self, engine: Engine) -> bool {
        match engine {
            Engine::Aic => self.0[0].is_some(),
            Engine::Aiv => self.0[1].or(self.0[2]).is_some(),
            Engine::Cpu => self.width() > 0,
        }
    }

    /// The function that runs on `core`. A lone vector kernel may run on either half.
    pub fn on(self, core: Core) -> Option<FunctionId> {
        match (core.engine?, self.0) {
            (Engine::Aic, [cube, ..]) => cube,
            (Engine::Aiv, [_, Some(first), Some(second)]) if first != second => {
                core.vector_half.map(|half| if half == 0 { first } else { second })
            }
            (Engine::Aiv, [_, first, second]) => first.or(second),
            (Engine::Cpu, kernels) => kernels.into_iter().flatten().next(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    Aic,
    Aiv,
    Mix,
    /// A barrier: it has edges but no kernel.
    Dummy,
    /// Owns buffers. It is on edges but was never submitted.
    Allocation,
    /// The file does not say what it runs.
    Unknown,
}

impl TaskKind {
    pub fn as_str(self) -> &'static str {
        match self {
            TaskKind::Aic => "AIC",
            TaskKind::Aiv => "AIV",
            TaskKind::Mix => "MIX",
            TaskKind::Dummy => "dummy",
            TaskKind::Allocation => "allocation",
            TaskKind::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    pub kernels: Option<Kernels>,
    /// More than one for an SPMD task.
    pub blocks: Option<u32>,
    /// Whether its consumers may be staged before it finishes.
    pub early_dispatch: Option<bool>,
    /// In a manual scope no edges are inferred.
    pub manual_scope: bool,
    pub record: Option<RecordRef>,
}

impl Task {
    pub fn kind(&self) -> TaskKind {
        match self.kernels.map(|kernels| [Engine::Aic, Engine::Aiv].map(|engine| kernels.uses(engine))) {
            Some([true, true]) => TaskKind::Mix,
            Some([true, false]) => TaskKind::Aic,
            Some([false, true]) => TaskKind::Aiv,
            Some([false, false]) => TaskKind::Dummy,
            None => TaskKind::Unknown,
        }
    }
}

/// What a task does with an argument, as far as dependencies care.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Updates it in place.
    InOut,
    /// Overwrites a buffer that it was given.
    OutputExisting,
    #[default]
    Other,
}

/// Submitted tasks, in the order of submission.
#[derive(Clone, Debug, Default)]
pub struct TaskTable {
    tasks: Vec<Task>,
    positions: TaskIndex,
    /// Every task's arguments in order, and where each task's end.
    directions: Vec<Direction>,
    directions_end: Vec<usize>,
    pub id_layout: Option<IdLayout>,
    /// Whether the list was cut off, so that an absent task proves nothing.
    pub incomplete: bool,
}

impl TaskTable {
    /// Adds a task, unless its id is taken.
    pub fn insert(&mut self, task: Task, directions: &[Direction]) -> bool {
        let next = self.tasks.len() as u32;
        let is_new = self.positions.get_or_insert(task.id, next) == next;
        if is_new {
            self.tasks.push(task);
            self.directions.extend(directions);
            self.directions_end.push(self.directions.len());
        }
        is_new
    }

    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    pub fn position(&self, id: TaskId) -> Option<usize> {
        self.positions.get(id).map(|position| position as usize)
    }

    pub fn direction(&self, position: usize, argument: u16) -> Direction {
        let Some(&end) = self.directions_end.get(position) else { return Direction::Other };
        let start = position.checked_sub(1).map_or(0, |before| self.directions_end[before]);
        self.directions[start..end].get(usize::from(argument)).copied().unwrap_or_default()
    }

    pub fn get(&self, id: TaskId) -> Option<&Task> {
        self.position(id).map(|position| &self.tasks[position])
    }
}
