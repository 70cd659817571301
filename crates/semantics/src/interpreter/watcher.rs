//! How an analysis follows a run.

use tilescope_ir::data::{Array, Dense};
use tilescope_ir::ops::{Op, Value};
use tilescope_ir::{Diagnostic, Fault, Function, Instruction, Place};

/// An instruction, while it runs.
#[derive(Clone, Copy)]
pub(crate) struct Site<'p> {
    pub function: &'p Function,
    pub instruction: Option<&'p Instruction>,
    /// Its turn among the tasks of the run. The code that submits tasks is in none.
    pub task: Option<usize>,
    pub block: i64,
}

impl<'p> Site<'p> {
    pub fn op(self) -> Option<&'p Op> {
        self.instruction?.op()
    }

    pub fn line(self) -> u32 {
        self.instruction.map_or(&self.function.span, |instruction| &instruction.span).lines.first
    }

    /// The name of the instruction's result, if it has one.
    pub fn target(self) -> Option<&'p str> {
        Some(self.function.name_of(self.instruction?.result()?)).filter(|name| !name.is_empty())
    }

    pub fn place(self) -> Place {
        Place {
            function: self.function.name.clone(),
            line: self.line(),
            source: self.instruction.and_then(|instruction| instruction.span.source()),
            target: self.target().map(str::to_owned),
        }
    }

    /// The innermost place stays.
    pub fn locate(self, fault: Fault) -> Fault {
        Fault { place: fault.place.or_else(|| Some(self.place().into())), ..fault }
    }
}

/// An operation reads, and then it writes or gives a scalar.
#[allow(unused_variables)]
pub(crate) trait Watcher<'p> {
    fn instruction(&mut self, site: Site<'p>) {}

    /// What an operation calls an operand, before it reads any.
    fn operand(&mut self, name: &'p str, array: &Array) {}

    fn read(&mut self, site: Site<'p>, array: &Array, values: &Dense) {}

    fn write(&mut self, site: Site<'p>, array: &Array, values: &Dense, is_atomic: bool) {}

    /// Room to work in is overwritten.
    fn spoil(&mut self, site: Site<'p>, array: &Array) {}

    /// The operation has ended, so its reads lead to no later write.
    fn end_operation(&mut self) {}

    fn bind(&mut self, site: Site<'p>, name: &str, value: &Value) {}

    /// The device's result is undefined here, or is not what the text suggests.
    fn warn(&mut self, site: Site<'p>, hazard: Diagnostic) {}

    /// Before the first block of each call. `blocks` is 0 unless it runs on several cores.
    fn call(&mut self, function: &'p Function, arguments: &[Value], blocks: i64, is_in_task: bool) {}

    /// The last of a task's cores has come to a barrier.
    fn barrier(&mut self, site: Site<'p>) {}

    /// A task is submitted. Its sites have the next turn.
    fn task(&mut self, name: &str) {}

    /// Whether it looks at the values of reads and writes. If not, those of a plain copy are unknown to it.
    fn wants_values(&self) -> bool {
        true
    }

    /// Whether a loop or a task may leave out all but its first and last trips.
    fn wants_only_ends(&self) -> bool {
        false
    }

    /// Whether to follow only the code that submits tasks. Only such a run calls the five methods below.
    fn wants_only_submissions(&self) -> bool {
        false
    }

    /// In place of running a task. `blocks` is `None` if it depends on data.
    fn submit(&mut self, site: Site<'p>, blocks: Option<i64>) {}

    fn enter_block(&mut self) {}

    fn leave_block(&mut self) {}

    /// So many trips are left out, between the one that has just ended and the next.
    fn skip_trips(&mut self, count: u64) {}

    /// A loop or a branch depends on data, so each of its blocks will run once.
    fn guess(&mut self) {}

    /// Whether to go on without the instruction that failed. What it could have written is then not known.
    fn tolerates(&mut self, fault: &Fault) -> bool {
        false
    }
}

impl Watcher<'_> for () {
    fn wants_values(&self) -> bool {
        false
    }
}
