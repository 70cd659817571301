//! Runs every snapshot of a build on the same inputs, and finds the first that gives another result.

mod blame;
mod cases;
mod drift;
mod not_modelled;
mod references;
mod results;
mod series;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use tilescope_syntax::names;

use tilescope_ir::data::TensorPair;
use tilescope_ir::{Cause, Direction, Fault, Function, FunctionKind, Program};

use crate::Result;
use crate::compare::{Difference, Tolerance};
use crate::inputs::{Draw, Supplied, entry_of};
use crate::interpreter::{Input, Mode, Settings, TaskRecords};
use cases::CallSites;
use series::Series;

pub use blame::Blame;
pub use not_modelled::{NotModelled, not_modelled};

pub struct Snapshot<'a> {
    pub program: Arc<Program>,
    /// The first part of its text that was not understood.
    pub problem: Option<String>,
    pub lines: Vec<&'a str>,
    /// How its tiles lie in memory, once they share any.
    pub memory: Option<Mode>,
    /// How many chips its host has, if that is known.
    pub world_size: Option<usize>,
    /// Whether its file ends early or has no text. Its program is then empty.
    pub is_cut_off: bool,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Right,
    Wrong {
        mode: Mode,
        difference: Difference,
        /// Whether it is wrong only by FP32's tolerance, which holds for a pass that changes no rounding.
        is_drift: bool,
    },
    Unchecked(String),
    /// It does not hold the function.
    Absent,
}

#[derive(Debug, Default)]
pub struct Verification {
    /// By snapshot.
    pub verdicts: Vec<Verdict>,
    /// The snapshot whose result the others were held to, unless that was given.
    pub reference: Option<usize>,
    /// For the first wrong one.
    pub blame: Option<Blame>,
    pub wrong_values: Option<TensorPair>,
    /// The lines of the reference's operations that no input reached.
    pub unreached: Vec<u32>,
    /// The inputs that nobody gave.
    pub generated: Vec<String>,
    /// How many runs it took.
    pub runs: usize,
    /// How many tasks those could share, and how many of them differ and so had to be run.
    pub tasks: usize,
    pub distinct_tasks: usize,
}

pub struct Verifier<'a> {
    snapshots: &'a [Snapshot<'a>],
    supplied: &'a Supplied,
    tolerance: &'a Tolerance,
    settings: Settings<'a>,
    records: TaskRecords,
    /// By snapshot. One dry run serves all its functions.
    calls: Mutex<BTreeMap<usize, Arc<CallSites>>>,
}

impl Snapshot<'_> {
    /// `None` if it does not hold the function.
    fn subject(&self, function: Option<&str>) -> Option<Result<&Function>> {
        if self.is_cut_off {
            return Some(Err(Fault::invalid("its file is cut off, or cannot be read")));
        }
        if let Some(problem) = self.problem.as_ref().filter(|_| function.is_none() && self.program.functions.is_empty())
        {
            return Some(Err(Fault::invalid(problem)));
        }
        function.map_or_else(|| Some(entry_of(&self.program)), |name| self.program.function(name).map(Ok))
    }

    /// Whether all of its text was understood.
    fn is_whole(&self) -> bool {
        self.problem.is_none() && !self.program.functions.is_empty()
    }

    /// The functions that run on cores, with a cube and its vector half as one.
    fn kernels(&self) -> impl Iterator<Item = &str> {
        let functions = &self.program.functions;
        let groups = functions.iter().filter(|function| function.kind == FunctionKind::Group);
        let halves = Vec::from_iter(groups.flat_map(Function::callees));
        let on_cores = functions.iter().filter(|function| function.kind.is_on_core());
        on_cores.map(|function| function.name.as_str()).filter(move |name| !halves.contains(name))
    }

    fn text_of(&self, function: &Function) -> Vec<&[&str]> {
        self.program
            .with_callees(function)
            .iter()
            .filter_map(|it| self.lines.get(it.span.lines.first as usize - 1..it.span.lines.last as usize))
            .collect()
    }
}

impl<'a> Verifier<'a> {
    pub fn new(
        snapshots: &'a [Snapshot<'a>],
        supplied: &'a Supplied,
        tolerance: &'a Tolerance,
        settings: Settings<'a>,
    ) -> Self {
        let records = TaskRecords::new(settings.limits.memory / 2);
        Verifier { snapshots, supplied, tolerance, settings, records, calls: Mutex::default() }
    }

    /// Those of the last snapshot. A damaged one may have lost some, so the snapshots before it then count too.
    pub fn kernels(&self) -> Vec<String> {
        let mut kernels = Vec::new();
        for snapshot in self.snapshots.iter().rev() {
            for name in snapshot.kernels() {
                let whole = self.whole_of(name);
                if !kernels.contains(&whole) {
                    kernels.push(whole);
                }
            }
            if snapshot.is_whole() {
                break;
            }
        }
        kernels
    }

    /// A cube's or a vector's half cannot run without the other.
    pub fn whole_of(&self, function: &str) -> String {
        let mut groups = self
            .snapshots
            .iter()
            .rev()
            .flat_map(|it| &it.program.functions)
            .filter(|it| it.kind == FunctionKind::Group);
        groups.find(|it| it.callees().any(|callee| callee == function)).map_or(function, |it| &it.name).into()
    }

    /// Whether what the user gave fits the entry.
    pub fn check_inputs(&self) -> Result<()> {
        let Some(Ok(entry)) = self.snapshots.first().and_then(|it| it.subject(None)) else { return Ok(()) };
        self.supplied.require_known_names(entry)?;
        let inputs = match self.supplied.inputs(entry, Draw::FIRST, true) {
            Err(fault) if fault.cause == Cause::Invalid => return Err(fault),
            inputs => inputs.unwrap_or_default(),
        };
        let names_where = |is_wanted: &dyn Fn(&Input, Direction) -> bool| {
            let chosen =
                inputs.iter().zip(&entry.parameters).filter(|(input, parameter)| is_wanted(input, parameter.direction));
            Vec::from_iter(chosen.map(|(input, _)| &input.name))
        };
        let returned = Vec::from_iter((0..entry.body.longest_return().len()).map(names::of_returned));
        let tensors = inputs.iter().filter(|input| !input.is_scalar).map(|input| input.name.clone());
        if !inputs.is_empty() {
            self.tolerance.require_outputs(&Vec::from_iter(tensors.chain(returned.clone())))?;
        }
        if self.supplied.expected.is_empty() {
            return Ok(());
        }
        let mut outputs = names_where(&|_, direction| direction != Direction::In);
        let declares_none = outputs.is_empty();
        // Only a run shows whether the kernel writes a tensor that it does not declare as an output.
        let may_be_written = names_where(&|input, direction| {
            direction != Direction::In || (!input.is_scalar && (declares_none || !input.is_generated))
        });
        let is_compared = |name: &String| returned.contains(name) || may_be_written.contains(&name);
        if declares_none {
            outputs = if returned.is_empty() { may_be_written.clone() } else { returned.iter().collect() };
        }
        self.supplied.require_expectable(is_compared, &outputs, &names_where(&|input, _| input.is_generated))
    }

    /// The whole program, or one function from the first snapshot that holds it.
    pub fn verify(&self, function: Option<&str>) -> Verification {
        let (tasks_before, distinct_tasks_before) = self.records.counts();
        let verification = Series::new(self, function).verify();
        let (tasks, distinct_tasks) = self.records.counts();
        Verification {
            tasks: tasks - tasks_before,
            distinct_tasks: distinct_tasks - distinct_tasks_before,
            ..verification
        }
    }
}
