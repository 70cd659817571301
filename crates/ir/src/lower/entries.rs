//! The entries of one file. They share their helpers, so each helper is lowered only once.

use rustc_hash::FxHashMap;
use tilescope_syntax::names::unused_name;

use super::context::{Lowering, Report};
use super::environment::{DefinitionId, Environment};
use crate::program::{Kind, Placement, Program};

pub struct Lowered {
    /// The entry, which comes last, and all that it calls.
    pub program: Program,
    /// Those that no earlier entry has raised.
    pub reports: Vec<Report>,
    /// The definitions that went into the program.
    pub reached: Vec<DefinitionId>,
}

pub struct Entries<'e>(Lowering<'e>);

impl<'e> Entries<'e> {
    pub fn new(environment: &'e dyn Environment) -> Entries<'e> {
        Entries(Lowering::new(environment))
    }

    pub fn lower(&mut self, id: DefinitionId) -> Lowered {
        self.0.earlier_functions = self.0.functions.len();
        let entry = self.0.function(id, None, Placement::Unknown).name;
        let mut lowered =
            Lowered { program: Program::default(), reports: std::mem::take(&mut self.0.reports), reached: Vec::new() };
        let name = self.copy(&entry, &mut lowered, &mut FxHashMap::default());
        lowered.program.name = format!("_jit_{name}");
        lowered
    }

    /// Copies a function after those that it calls. Gives its name in the copy, which does not depend on other entries.
    fn copy(&self, name: &str, lowered: &mut Lowered, copied: &mut FxHashMap<String, String>) -> String {
        if let Some(known) = copied.get(name) {
            return known.clone();
        }
        let Some((id, function)) = self.0.functions.iter().find(|(_, function)| function.name == name) else {
            return name.into();
        };
        let mut function = function.clone();
        function.body.walk_mut(&mut |instruction| {
            if let Kind::Call(call) = &mut instruction.kind {
                call.callee = self.copy(&call.callee, lowered, copied);
            }
        });
        let taken = lowered.program.functions.iter().map(|other| &other.name[..]);
        function.name = unused_name(&self.0.environment.definition(*id).syntax.name, taken);
        copied.insert(name.into(), function.name.clone());
        lowered.reached.push(*id);
        lowered.program.functions.push(function);
        copied[name].clone()
    }
}
